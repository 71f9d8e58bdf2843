"""The interface of a batch executor, and its in-process implementation."""

import threading
import time
from queue import Empty, SimpleQueue
from typing import Protocol

from sedcat.runner.batches import Batch, BatchResults, compute_batch

POLL_SECONDS = 0.5


class BatchAbortedError(Exception):
    """A batch timed out, or its worker died."""


def make_timeout_error(batch: Batch) -> BatchAbortedError:
    return BatchAbortedError(f"stopped after {batch.timeout:g} s without finishing")


FinishedBatch = tuple[Batch, BatchResults | BatchAbortedError]


class Pool(Protocol):
    def get_capacity(self) -> int:
        """Return the maximum number of batches in flight."""

    def submit_batch(self, batch: Batch) -> None: ...

    def collect_results(self) -> list[FinishedBatch]:
        """Return the finished batches, waiting up to `POLL_SECONDS` for one."""

    def close(self) -> None: ...


class ThreadPool:
    """Computes one batch at a time in this process, avoiding the cost of starting workers.

    A background thread leaves the main thread free to commit, show progress and handle Ctrl-C.
    """

    def __init__(self) -> None:
        self._running: tuple[Batch, float, SimpleQueue[BatchResults | BaseException]] | None = None

    def get_capacity(self) -> int:
        return 1

    def submit_batch(self, batch: Batch) -> None:
        result_queue: SimpleQueue[BatchResults | BaseException] = SimpleQueue()

        def run_batch() -> None:
            try:
                result_queue.put(compute_batch(batch))
            except BaseException as error:
                result_queue.put(error)

        self._running = (batch, time.monotonic(), result_queue)
        threading.Thread(target=run_batch, daemon=True).start()

    def collect_results(self) -> list[FinishedBatch]:
        assert self._running
        batch, started, result_queue = self._running
        try:
            result = result_queue.get(timeout=POLL_SECONDS)
        except Empty:
            # A thread cannot be killed, so one that times out is left running.
            overdue = batch.timeout and time.monotonic() - started > batch.timeout
            return [(batch, make_timeout_error(batch))] if overdue else []
        if isinstance(result, BaseException):
            raise result
        return [(batch, result)]

    def close(self) -> None:
        self._running = None
