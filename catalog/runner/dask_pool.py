"""Compute batches on the workers of a Dask scheduler, and monitor the cluster's health."""

import logging
import os
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, cast
from uuid import uuid4

import cloudpickle
import dask
from distributed import Client, Future, KilledWorker, Security

from sedcat.runner.batches import Batch, BatchResults, compute_batch
from sedcat.runner.local_workers import LocalWorkers
from sedcat.runner.pool import POLL_SECONDS, BatchAbortedError, FinishedBatch, make_timeout_error
from sedcat.schemas.errors import SedcatError

CONNECT_TIMEOUT_SECONDS = 10
SCHEDULER_TIMEOUT_SECONDS = 45.0
SHUTDOWN_TIMEOUT_SECONDS = 2.0
HEALTH_CHECK_INTERVAL_SECONDS = 2.0
# A worker with no heartbeat for this long is reported, or restarted if local and suspended.
HEARTBEAT_TIMEOUT_SECONDS = 30.0

_logger = logging.getLogger(__name__)


class DaskPool:
    def __init__(self, cluster: Client | str | os.PathLike[str] | int) -> None:
        """`cluster` is a client, a scheduler's address or file, or a number of local workers."""
        self._local: LocalWorkers | None = None
        with ExitStack() as stack:
            # The network's edge list is deliberately sent as one large task.
            stack.enter_context(
                dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
            )
            stack.enter_context(_disable_dask_logging())
            if isinstance(cluster, int):
                self._local = stack.enter_context(LocalWorkers(cluster))
                cluster = self._local.address
            if not isinstance(cluster, Client):
                security = self._local.security if self._local else None
                cluster = _connect_client(os.fspath(cluster), security)
                stack.callback(_close_client, cluster)
            self._client = cluster
            self._address = cluster.scheduler.address if cluster.scheduler else "?"
            self._in_flight: dict[Future[BatchResults], Batch] = {}
            self._finished: SimpleQueue[Future[BatchResults]] = SimpleQueue()
            self._thread_count = 0
            self._warning = ""
            self._check_health()
            self._exit_stack = stack.pop_all()

    def get_capacity(self) -> int:
        # Extra batches keep workers busy during a commit, and let an adaptive cluster scale up.
        return self._thread_count + max(2, self._thread_count // 2)

    def submit_batch(self, batch: Batch) -> None:
        # Dask neither traverses bytes nor deserialises them on the scheduler.
        payload = cloudpickle.dumps(batch, protocol=5)
        with self._translate_connection_errors():
            future = self._client.submit(_compute_pickled, payload, key=f"sedcat-{uuid4().hex}")
        self._in_flight[future] = batch
        future.add_done_callback(self._finished.put)

    def collect_results(self) -> list[FinishedBatch]:
        finished = []
        with suppress(Empty):
            future = self._finished.get(timeout=POLL_SECONDS)
            if future in self._in_flight:
                finished.append((self._in_flight.pop(future), self._fetch_result(future)))
        if time.monotonic() - self._last_check_time > HEALTH_CHECK_INTERVAL_SECONDS:
            finished += self._check_health()
        return finished

    def close(self) -> None:
        # Unlike `Client.cancel`, releasing a future does not wait for the scheduler.
        for future in self._in_flight:
            future.release()
        self._exit_stack.close()

    def _fetch_result(self, future: Future[BatchResults]) -> BatchResults | BatchAbortedError:
        if future.status != "error":
            with self._translate_connection_errors():
                return cast(BatchResults, self._call_scheduler(self._client.gather, future))
        error = future.exception()
        if isinstance(error, KilledWorker):
            return BatchAbortedError("its worker died on every attempt; it may need more memory")
        # A job's own exceptions are returned as results, so this one is a cluster error.
        raise SedcatError(
            f"A worker could not run the task: {error}. The scheduler and every worker need the "
            "same version of sedcat. Finished results are stored."
        ) from error

    def _check_health(self) -> list[FinishedBatch]:
        """Update the thread count, stop unresponsive workers, and return timed-out batches."""
        with self._translate_connection_errors():
            workers = self._call_scheduler(self._client.run_on_scheduler, _get_worker_states)
        self._last_check_time = time.monotonic()
        stopped_names = set()
        if self._local:
            self._thread_count = self._local.replace_dead_workers()
            stopped_names = self._local.find_stopped_workers()
        else:
            self._thread_count = sum(worker["thread_count"] for worker in workers)
        futures = {future.key: future for future in self._in_flight}
        timeouts = {key: self._in_flight[f].timeout or float("inf") for key, f in futures.items()}
        timed_out: list[FinishedBatch] = []
        unresponsive = []
        for worker in workers:
            overdue = [k for k, s in worker["executing"].items() if s > timeouts.get(k, s)]
            for key in overdue:
                if batch := self._in_flight.pop(futures[key], None):
                    futures[key].release()
                    timed_out.append((batch, make_timeout_error(batch)))
            # A task that holds the GIL suspends the heartbeat, but only until its own timeout.
            limit = max((timeouts.get(key, float("inf")) for key in worker["assigned"]), default=0)
            is_silent = worker["heartbeat_age"] > HEARTBEAT_TIMEOUT_SECONDS
            is_frozen = worker["heartbeat_age"] > limit > 0 or worker["name"] in stopped_names
            if overdue or (is_silent and is_frozen):
                self._stop_worker(worker)
            elif is_silent:
                unresponsive.append(worker["address"])
        if not self._thread_count:
            self._warn_once(f"The scheduler at {self._address} has no workers. Waiting for one.")
        elif unresponsive and not self._local:
            self._warn_once(f"No heartbeat from {', '.join(unresponsive)}: busy or frozen.")
        else:
            self._warning = ""
        return timed_out

    def _stop_worker(self, worker: dict[str, Any]) -> None:
        """Only terminating the process stops a task. Dask reschedules the worker's other tasks."""
        address = worker["address"]
        if self._local:
            self._local.kill_worker(worker["name"])
        else:
            with suppress(OSError):
                self._client.run(
                    os._exit,
                    1,
                    workers=[address],
                    on_error="ignore",
                    callback_timeout=SHUTDOWN_TIMEOUT_SECONDS,
                )
        with self._translate_connection_errors():
            self._call_scheduler(self._client.run_on_scheduler, _remove_worker, address)

    def _call_scheduler(self, method: Any, *args: Any) -> Any:
        """Call a method of the client with a timeout, which its blocking form lacks."""

        async def call_method() -> Any:
            return await method(*args)

        return self._client.sync(call_method, callback_timeout=SCHEDULER_TIMEOUT_SECONDS)

    @contextmanager
    def _translate_connection_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, TimeoutError):
                problem = f"did not respond within {SCHEDULER_TIMEOUT_SECONDS:g} s"
            elif isinstance(error, OSError | CancelledError) or self._client.status != "running":
                problem = "closed the connection"
            else:
                raise
            raise SedcatError(
                f"The Dask scheduler at {self._address} {problem}. Finished results are stored: "
                "restart the cluster and run again."
            ) from None

    def _warn_once(self, message: str) -> None:
        if message != self._warning:
            self._warning = message
            _logger.warning(message)


@contextmanager
def _disable_dask_logging() -> Iterator[None]:
    """Dask logs a traceback for each connection error, which `DaskPool` reports in one line."""
    logger = logging.getLogger("distributed")
    loggers = [logger, *logger.getChildren()]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def _connect_client(scheduler: str, security: Security | None) -> Client:
    is_address = ":" in scheduler and not Path(scheduler).is_file()
    if not is_address and not Path(scheduler).is_file():
        raise SedcatError(f"{scheduler} is neither a scheduler file nor an address with a port.")
    location: dict[str, Any] = {"address" if is_address else "scheduler_file": scheduler}
    try:
        return Client(
            **location, security=security, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False
        )
    except (OSError, ValueError) as error:
        raise SedcatError(f"Cannot connect to a Dask scheduler at {scheduler}: {error}") from None


def _close_client(client: Client) -> None:
    with suppress(OSError):
        client.close(timeout=SHUTDOWN_TIMEOUT_SECONDS)


def _compute_pickled(payload: bytes) -> BatchResults:
    return compute_batch(cloudpickle.loads(payload))


def _get_worker_states(dask_scheduler: Any) -> list[dict[str, Any]]:
    """Runs on the scheduler, and uses only heartbeats, so a frozen worker cannot block it."""
    return [
        {
            "address": worker.address,
            "name": worker.name,
            "thread_count": worker.nthreads,
            "heartbeat_age": time.time() - worker.last_seen,
            "assigned": [task.key for task in worker.processing],
            "executing": {task.key: seconds for task, seconds in worker.executing.items()},
        }
        for worker in dask_scheduler.workers.values()
    ]


async def _remove_worker(address: str, dask_scheduler: Any) -> None:
    # close=False leaves a nanny running, so that it starts a replacement.
    await dask_scheduler.remove_worker(address, stimulus_id=f"sedcat-{uuid4().hex}", close=False)
