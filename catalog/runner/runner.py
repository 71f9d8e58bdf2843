"""One run: for each processor in turn, plan the missing rows, compute them and commit."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Self

from sedcat.processors.contract import Job, Processor
from sedcat.processors.registry import select_processors
from sedcat.runner.batches import (
    Batch,
    BatchResults,
    Outcome,
    make_batches,
    make_whole_batch,
    pack_results,
)
from sedcat.runner.estimates import estimate_remaining
from sedcat.runner.expected_keys import apply_settings_file
from sedcat.runner.planning import Planner, select_objects
from sedcat.runner.pool import BatchAbortedError, Pool, ThreadPool
from sedcat.runner.progress import show_progress
from sedcat.runner.recorder import Recorder
from sedcat.runner.summary import RunSummary, summarize_run
from sedcat.schemas.errors import SedcatError
from sedcat.store.caches import update_caches
from sedcat.store.store import Store
from sedcat.store.views import quote_list

if TYPE_CHECKING:
    from distributed import Client

# Starting the workers, including their imports, takes about half of this.
MIN_PARALLEL_SECONDS = 8.0


class Runner:
    """Keeps its workers from one `run` to the next, until the `with` block ends."""

    def __init__(
        self,
        store: Store,
        *,
        workers: int | None = None,
        scheduler: Client | str | os.PathLike[str] | None = None,
        progress: bool = True,
    ) -> None:
        if workers is not None and scheduler is not None:
            raise SedcatError("workers and scheduler are mutually exclusive; pass only one.")
        if workers is not None and workers < 1:
            raise SedcatError(f"workers must be at least 1, got {workers}.")
        self._store = store
        self._workers = workers or _count_usable_cores()
        self._scheduler = scheduler
        self._progress = progress
        self._cluster: Pool | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._cluster:
            self._cluster.close()

    def run(
        self,
        only: Sequence[str] = (),
        *,
        without: Sequence[str] = (),
        retry_failed: bool = False,
        where: str | None = None,
        limit: int | None = None,
    ) -> RunSummary:
        """`only` and `without` name steps. The caller holds `Store.acquire_run_lock`.

        `where` and `limit` select the objects of a trial, whose summary estimates the rest.
        """
        if limit is not None and limit < 1:
            raise SedcatError(f"limit must be at least 1, got {limit}.")
        processors = [p for p in select_processors(only) if p.step not in without]
        # Generated keys differ between runs, so their recorded failures are always discarded.
        retried = [p.name for p in processors if retry_failed or p.generates_keys]
        with self._store.open_transaction() as transaction:
            transaction.delete_rows(
                "ledger", f"state = 'failed' AND processor IN {quote_list(retried)}"
            )
            apply_settings_file(transaction)
        objects = None
        if where is not None or limit is not None:
            with self._store.open_snapshot() as snapshot:
                objects = select_objects(snapshot, processors, where, limit)
        planner = Planner(self._store, [p.name for p in processors if p.step in only], objects)
        recorder = Recorder(self._store)
        try:
            with planner:
                for processor in processors:
                    self._run_processor(processor, planner, recorder)
        except KeyboardInterrupt:
            recorder.commit_results(refresh=True)
            raise
        except SedcatError:
            recorder.commit_results()
            raise
        recorder.commit_results()
        update_caches(self._store)
        with self._store.open_snapshot() as snapshot:
            summary = summarize_run(snapshot, recorder.run_id, [p.name for p in processors])
            if objects is None:
                return summary
            estimate = estimate_remaining(snapshot, processors, recorder.job_seconds)
            return replace(summary, estimate=estimate)

    def compute(
        self, processor: Processor, jobs: list[Job]
    ) -> Iterator[tuple[Sequence[Job], BatchResults | None]]:
        """Compute `jobs` without storing them. Yields as `_compute_batches` does."""
        pool = self._select_pool(sum(job.seconds for job in jobs))
        batches = make_batches(make_whole_batch(processor, jobs), pool.get_capacity())
        return _compute_batches(pool, batches)

    def _run_processor(self, processor: Processor, planner: Planner, recorder: Recorder) -> None:
        get_elapsed = _start_timer()
        chunks = planner.plan_chunks(processor)
        first = next(chunks, None)
        recorder.add_time(processor.name, get_elapsed())
        if first is None:
            return
        seconds = sum(job.seconds for job in first.jobs) + first.later_seconds
        total = Job("", (), seconds, sum(job.size for job in first.jobs) + first.later_count)
        pool = self._select_pool(seconds)

        def iter_batches() -> Iterator[Batch]:
            earlier = 0.0
            printed: set[str] = set()
            for chunk in chain([first], chunks):
                for job in chunk.jobs:
                    if job.notice and job.notice not in printed:
                        printed.add(job.notice)
                        print(job.notice, file=sys.stderr)
                subjects = recorder.label_subjects(processor, chunk.subjects)
                whole = make_whole_batch(processor, chunk.jobs, subjects, chunk.scopes)
                yield from make_batches(whole, pool.get_capacity(), earlier, chunk.later_seconds)
                earlier += sum(job.seconds for job in chunk.jobs)

        with show_progress(processor.name, [total], show=self._progress) as advance:
            for finished, results in _compute_batches(pool, iter_batches()):
                if results:
                    recorder.add_results(processor, results)
                recorder.add_time(processor.name, get_elapsed())
                advance(finished)
                if recorder.is_due():
                    recorder.commit_results()
        recorder.commit_results(refresh=True)

    def _select_pool(self, seconds: float) -> Pool:
        is_large = seconds > MIN_PARALLEL_SECONDS
        use_workers = self._scheduler is not None or (is_large and self._workers > 1)
        if not self._cluster and use_workers:
            from sedcat.runner.dask_pool import DaskPool

            self._cluster = DaskPool(self._workers if self._scheduler is None else self._scheduler)
        return self._cluster or ThreadPool()


def _compute_batches(
    pool: Pool, batches: Iterator[Batch]
) -> Iterator[tuple[Sequence[Job], BatchResults | None]]:
    """Yield finished jobs with their results, and `((), None)` at every poll."""
    retries: deque[Batch] = deque()
    in_flight_count = 0
    while True:
        while in_flight_count < pool.get_capacity():
            if (batch := retries.popleft() if retries else next(batches, None)) is None:
                break
            pool.submit_batch(batch)
            in_flight_count += 1
        if not in_flight_count:
            return
        yield (), None
        for batch, result in pool.collect_results():
            in_flight_count -= 1
            if not isinstance(result, BatchAbortedError):
                yield batch.jobs, result
            elif len(batch.jobs) > 1:
                # Retry the jobs individually to isolate the failure.
                retries.extend(batch.split_jobs())
            else:
                failures = [Outcome(job.key, "failed", job.size, str(result)) for job in batch.jobs]
                yield batch.jobs, pack_results(batch, failures, {})


def _start_timer() -> Callable[[], float]:
    """Return a function that returns the seconds since its previous call."""
    last = time.monotonic()

    def get_elapsed() -> float:
        nonlocal last
        before, last = last, time.monotonic()
        return last - before

    return get_elapsed


def _count_usable_cores() -> int:
    """Return the core count, within the limits of CPU affinity and cgroups."""
    from joblib import cpu_count

    return int(cpu_count())
