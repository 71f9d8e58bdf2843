"""Group jobs into batches, and compute a batch in a worker."""

import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

import sedcat
from sedcat.processors.contract import Job, Processor, Rows
from sedcat.processors.registry import PROCESSORS, TABLES
from sedcat.schemas.errors import SedcatError, Skip
from sedcat.store.caches import MIN_FITS_FOR_AVERAGES, compute_batch_averages
from sedcat.store.parquet import EncodedRows, cast_to_schema, encode_rows
from sedcat.store.quantization import quantize_samples

# Amortises the scheduling overhead, and bounds the work to repeat after a worker crash.
BATCH_SECONDS = 6.0
FIRST_BATCH_SECONDS = 1.0
# On a large cluster batches are longer, so that the coordinator handles at most this many.
MAX_BATCHES_PER_SECOND = 8
# A table of this size in memory makes a file that needs no merging, so the worker encodes it.
MIN_ENCODED_BYTES = 16_000_000


def get_code_version() -> str:
    methods = ", ".join(f"{name} {processor.version}" for name, processor in PROCESSORS.items())
    return f"{sedcat.__version__} ({methods})"


@dataclass(frozen=True)
class Batch:
    compute: Callable[..., Rows]
    jobs: tuple[Job, ...]
    get_required_budget: Callable[[Rows], int] | None = None
    subjects: pa.Table | None = None
    """For each job, the known columns of its ledger entry. None if results are not stored."""
    scopes: pa.Table | None = None
    version: str = field(default_factory=get_code_version)

    @cached_property
    def timeout(self) -> float | None:
        """The longest job timeout. A batch that exceeds it is split into single jobs."""
        return max((job.timeout for job in self.jobs if job.timeout), default=None)

    def select_jobs(self, start: int, end: int) -> Batch:
        # Unlike a slice, a copy does not take the whole table with it when pickled.
        subjects = self.subjects and self.subjects.take(pa.arange(start, end))
        return replace(self, jobs=self.jobs[start:end], subjects=subjects)

    def split_jobs(self) -> list[Batch]:
        return [self.select_jobs(index, index + 1) for index in range(len(self.jobs))]


class Outcome(NamedTuple):
    key: str
    state: str
    size: int
    reason: str | None = None
    traceback: str | None = None
    tables: tuple[str, ...] = ()
    required_budget: int | None = None
    seconds: float = 0.0


@dataclass(frozen=True)
class BatchResults:
    tables: dict[str, pa.Table]
    outcomes: pa.Table
    """One row for each job: the fields of `Outcome`, and those of `Batch.subjects`."""
    encoded: dict[str, EncodedRows] = field(default_factory=dict)


def make_batches(
    whole: Batch, slots: int, earlier_seconds: float = 0.0, later_seconds: float = 0.0
) -> Iterator[Batch]:
    """Split `whole`. An object's jobs stay together if they are short.

    Batches grow at the start, so that the first results come early, and shrink towards the end,
    so that all workers finish together. The last two parameters are the work around `whole`.
    """
    jobs = whole.jobs
    objects = whole.subjects["object"].to_pylist() if whole.subjects else [None] * len(jobs)
    max_seconds = max(BATCH_SECONDS, slots / MAX_BATCHES_PER_SECOND)
    remaining = sum(job.seconds for job in jobs) + later_seconds
    start, seconds = 0, 0.0
    for end, job in enumerate(jobs, 1):
        seconds += job.seconds
        ramp = FIRST_BATCH_SECONDS + earlier_seconds / slots
        target = min(max_seconds, ramp, remaining / (2 * slots))
        if seconds < target and end < len(jobs):
            continue
        continues_object = end < len(jobs) and objects[end] and objects[end] == objects[end - 1]
        if not continues_object or seconds > target + 1:
            yield whole.select_jobs(start, end)
            earlier_seconds, remaining = earlier_seconds + seconds, remaining - seconds
            start, seconds = end, 0.0


def make_whole_batch(
    processor: Processor,
    jobs: Sequence[Job],
    subjects: pa.Table | None = None,
    scopes: pa.Table | None = None,
) -> Batch:
    """Return one batch of all `jobs`, for `make_batches` to split."""
    get_required = processor.budget.get_required if processor.budget else None
    return Batch(processor.compute_rows, tuple(jobs), get_required, subjects, scopes)


def compute_batch(batch: Batch) -> BatchResults:
    """Compute the jobs of `batch` in a worker, without access to the catalogue."""
    import scipy.linalg  # noqa: F401  (threadpoolctl limits only the libraries already loaded)
    from threadpoolctl import threadpool_limits

    if batch.version != get_code_version():
        raise SedcatError(f"it has sedcat {get_code_version()}, and this run has {batch.version}")
    outcomes = []
    pieces: dict[str, list[pa.Table]] = defaultdict(list)
    # One thread also makes floating-point sums independent of the core count.
    with threadpool_limits(1):
        for job in batch.jobs:
            start_time = time.thread_time()
            outcome, tables = _compute_job(batch, job)
            outcomes.append(outcome._replace(seconds=time.thread_time() - start_time))
            for name, rows in tables.items():
                pieces[name].append(rows)
    joined = {name: pa.concat_tables(parts).combine_chunks() for name, parts in pieces.items()}
    return pack_results(batch, outcomes, joined)


def pack_results(
    batch: Batch, outcomes: list[Outcome], tables: dict[str, pa.Table]
) -> BatchResults:
    """Bring results as close to their stored form as possible, since the coordinator is serial."""
    columns = dict(zip(Outcome._fields, zip(*outcomes, strict=True), strict=True))
    rows = pa.table(columns, _OUTCOME_SCHEMA)
    if batch.subjects is None:
        return BatchResults(tables, rows)
    for name in batch.subjects.schema.names[1:]:
        rows = rows.append_column(name, batch.subjects[name])
    if len(tables.get("evidences", ())) >= MIN_FITS_FOR_AVERAGES:
        averages = compute_batch_averages(rows, tables, batch.scopes)
        tables = tables | {"averages": averages} if len(averages) else tables
    large = {name for name, table in tables.items() if table.nbytes >= MIN_ENCODED_BYTES}
    return BatchResults(
        {name: table for name, table in tables.items() if name not in large},
        rows,
        {name: encode_rows(name, tables[name]) for name in large},
    )


_OUTCOME_SCHEMA = pa.schema(
    {
        "key": pa.string(), "state": pa.string(), "size": pa.int64(), "reason": pa.string(),
        "traceback": pa.string(), "tables": pa.list_(pa.string()), "required_budget": pa.int64(),
        "seconds": pa.float64(),
    }
)  # fmt: skip


def _compute_job(batch: Batch, job: Job) -> tuple[Outcome, dict[str, pa.Table]]:
    try:
        computed = batch.compute(*job.args)
        required = batch.get_required_budget(computed) if batch.get_required_budget else None
        tables = {name: pa.table(rows) for name, rows in computed.items()}
        tables = {
            name: _convert_rows(name, rows, job.key) for name, rows in tables.items() if len(rows)
        }
    except Skip as skip:
        return Outcome(job.key, "skipped", job.size, str(skip)), {}
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        return Outcome(job.key, "failed", job.size, reason, traceback.format_exc()), {}
    outcome = Outcome(job.key, "done", job.size, tables=tuple(tables), required_budget=required)
    return outcome, tables


def _convert_rows(table: str, rows: pa.Table, key: str) -> pa.Table:
    """Return a job's `rows` in the stored schema of `table`."""
    keys = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int32()), len(rows)), [key])
    rows = cast_to_schema(table, rows.append_column("key", keys))
    column = TABLES[table].quantized
    return quantize_samples(rows, column) if column else rows
