"""A Dask scheduler in this process, with single-threaded worker subprocesses.

All connections use mutual TLS on the loopback interface, with a certificate generated for this
cluster alone. Workers receive it on standard input. No HTTP server is started.

`LocalCluster` would start the workers with multiprocessing, which reruns the user's script in each
unless it has a `__main__` guard. These are plain subprocesses that run this module.
"""

import asyncio
import gc
import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from typing import Any, Self

import dask
import psutil
from distributed import Scheduler, Security, SpecCluster, Worker

from sedcat.schemas.errors import SedcatError

LOOPBACK = "127.0.0.1"
SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)
# Otherwise glibc unmaps numpy's temporaries, and the next allocation page-faults them in again.
MALLOC_ENVIRONMENT = {"MALLOC_TOP_PAD_": str(64 << 20), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)}
STARTUP_FAILURE_EXIT_CODE = 3
# Dask's self-monitoring only feeds the dashboard, and costs CPU time.
NO_MONITORING_CONFIG = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "60s",
    "distributed.admin.system-monitor.gil.enabled": False,
}


class _SchedulerWithoutHttp(Scheduler):
    def start_http_server(self, *args: Any, **kwargs: Any) -> None:
        """Dask has no option that disables its unauthenticated HTTP routes."""


class _WorkerWithoutHttp(Worker):
    def start_http_server(self, *args: Any, **kwargs: Any) -> None:
        """See `_SchedulerWithoutHttp`."""


class LocalWorkers:
    """A private cluster. Each worker's Dask name is its process ID."""

    def __init__(self, n_workers: int) -> None:
        self.security = Security.temporary()
        self._processes: list[subprocess.Popen[bytes]] = []
        with ExitStack() as stack:
            # Dask puts its scratch directory on sys.path, so other users must not control it.
            self._scratch_directory = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="sedcat-", ignore_cleanup_errors=True)
            )
            options = {
                "host": LOOPBACK,
                "port": 0,
                "protocol": "tls",
                "security": self.security,
                "dashboard": False,
                "local_directory": self._scratch_directory,
                # igraph can hold the GIL for minutes, which suspends a live worker's heartbeat.
                "worker_ttl": "365 days",
            }
            with dask.config.set(NO_MONITORING_CONFIG):
                cluster = SpecCluster(
                    scheduler={"cls": _SchedulerWithoutHttp, "options": options},
                    security=self.security,
                    silence_logs=logging.CRITICAL,
                )
            stack.callback(cluster.close)
            stack.callback(self._kill_all_workers)
            self.address: str = cluster.scheduler_address
            self._processes.extend(self._start_worker() for _ in range(n_workers))
            self._exit_stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._exit_stack.close()

    def replace_dead_workers(self) -> int:
        """Return the number of workers."""
        for index, process in enumerate(self._processes):
            if process.poll() == STARTUP_FAILURE_EXIT_CODE:
                raise SedcatError("A local worker failed to start. `--workers 1` needs none.")
            if process.returncode is not None:
                process.communicate()
                self._processes[index] = self._start_worker()
        return len(self._processes)

    def find_stopped_workers(self) -> set[str]:
        """Return the names of the workers that a signal such as SIGSTOP has suspended."""
        names = set()
        for process in self._processes:
            with suppress(psutil.NoSuchProcess):
                if psutil.Process(process.pid).status() == psutil.STATUS_STOPPED:
                    names.add(str(process.pid))
        return names

    def kill_worker(self, name: str) -> None:
        for process in self._processes:
            if str(process.pid) == name:
                process.kill()

    def _kill_all_workers(self) -> None:
        for process in self._processes:
            process.kill()
            process.communicate()

    def _start_worker(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            bufsize=0,
            env=MALLOC_ENVIRONMENT | os.environ | SINGLE_THREAD_ENVIRONMENT,
            # Ctrl-C must reach only the coordinator, which commits before it stops the workers.
            start_new_session=True,
        )
        config = {
            "address": self.address,
            "scratch_directory": self._scratch_directory,
            "certificate": self.security.tls_worker_cert,
            "key": self.security.tls_worker_key,
        }
        assert process.stdin
        process.stdin.write(f"{json.dumps(config)}\n".encode())
        return process


async def _run_worker(config: dict[str, str]) -> None:
    security = Security(
        require_encryption=True,
        tls_ca_file=config["certificate"],
        tls_worker_cert=config["certificate"],
        tls_worker_key=config["key"],
    )
    async with _WorkerWithoutHttp(
        config["address"],
        name=str(os.getpid()),
        nthreads=1,
        host=LOOPBACK,
        protocol="tls",
        security=security,
        local_directory=config["scratch_directory"],
        memory_limit=0,
        silence_logs=logging.CRITICAL,
    ) as worker:
        await worker.finished()


def _exit_with_parent(scratch_directory: str) -> None:
    """Standard input closes however the coordinator exits, including on SIGKILL."""
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(scratch_directory, ignore_errors=True)
    os._exit(0)


def main() -> None:
    if not (line := sys.stdin.readline()):
        return
    config = json.loads(line)
    threading.Thread(
        target=_exit_with_parent, args=[config["scratch_directory"]], daemon=True
    ).start()
    dask.config.set(NO_MONITORING_CONFIG)
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    gc.freeze()
    try:
        asyncio.run(_run_worker(config))
    except Exception as error:
        print(error, file=sys.stderr)
        sys.exit(STARTUP_FAILURE_EXIT_CODE)


if __name__ == "__main__":
    main()
