"""Access control and health checks, on loopback clusters that these tests start."""

import json
import signal
import socket
import ssl
import subprocess
import sys
import time
from contextlib import closing
from urllib.parse import urlsplit

import psutil
import pytest
from distributed import Security

from sedcat import SedcatError
from sedcat.processors.contract import Job
from sedcat.runner import dask_pool, progress
from sedcat.runner.batches import Batch
from sedcat.runner.dask_pool import DaskPool


def make_batch():
    return Batch(dict, (Job("key", (), seconds=1),))


def collect_batches(pool, timeout=60):
    deadline = time.monotonic() + timeout
    while not (finished := pool.collect_results()):
        assert time.monotonic() < deadline, "no batch finished"
    return finished


@pytest.fixture(autouse=True)
def short_intervals(monkeypatch):
    monkeypatch.setattr(dask_pool, "HEALTH_CHECK_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(dask_pool, "HEARTBEAT_TIMEOUT_SECONDS", 1)


@pytest.fixture
def local_cluster():
    """A pool with one worker, that worker's process, and the sockets that the two listen on."""
    process = psutil.Process()
    earlier_children = set(process.children())
    earlier_sockets = {connection.laddr for connection in process.net_connections()}
    with closing(DaskPool(1)) as pool:
        pool._client.wait_for_workers(1, timeout=60)
        [worker] = set(process.children()) - earlier_children
        sockets = {
            connection.laddr
            for connection in (*process.net_connections(), *worker.net_connections())
            if connection.status == psutil.CONN_LISTEN
        }
        yield pool, worker, sockets - earlier_sockets
    assert not worker.is_running()


def receive_greeting(address, context):
    """A Dask server sends its handshake first, to any peer that it accepts."""
    with socket.create_connection(address, timeout=30) as connection:
        try:
            return context.wrap_socket(connection).recv(1)
        except ssl.SSLError, ConnectionError:
            return b""


def test_local_cluster_accepts_only_its_own_certificate(local_cluster):
    pool, worker, sockets = local_cluster
    # One for the scheduler and one for the worker, and so no HTTP server.
    assert [address.ip for address in sockets] == ["127.0.0.1"] * 2
    assert urlsplit(pool._client.scheduler.address).scheme == "tls"
    own_context = pool._client.security.get_connection_args("client")["ssl_context"]
    other_run_context = Security.temporary().get_connection_args("client")["ssl_context"]
    anonymous_context = ssl.create_default_context()
    for context in (other_run_context, anonymous_context):
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    for address in sockets:
        assert receive_greeting(address, own_context)
        assert not receive_greeting(address, other_run_context)
        assert not receive_greeting(address, anonymous_context)
    assert worker.cmdline()[-1].endswith("local_workers")


def test_suspended_local_worker_is_replaced(local_cluster):
    pool, worker, _ = local_cluster
    worker.suspend()
    pool.submit_batch(make_batch())
    [(_, results)] = collect_batches(pool)
    assert results.outcomes["state"].to_pylist() == ["done"]


def test_scheduler_without_workers_then_frozen_then_dead(tmp_path, monkeypatch, caplog, capfd):
    scheduler_file = tmp_path / "scheduler.json"
    options = ["--host", "127.0.0.1", "--port", "0", "--scheduler-file", scheduler_file]
    options += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(
        [sys.executable, "-m", "dask", "scheduler", *options],
        cwd=tmp_path,
        stderr=subprocess.DEVNULL,
    ) as scheduler:
        try:
            while not (scheduler_file.exists() and scheduler_file.read_text().endswith("}")):
                assert scheduler.poll() is None
                time.sleep(0.1)
            address = json.loads(scheduler_file.read_text())["address"]
            with closing(DaskPool(address)) as pool, monkeypatch.context() as patch:
                pool.submit_batch(make_batch())
                assert pool.collect_results() == []
                assert caplog.text.count("has no workers") == 1
                patch.setattr(dask_pool, "SCHEDULER_TIMEOUT_SECONDS", 1)
                scheduler.send_signal(signal.SIGSTOP)
                with pytest.raises(SedcatError, match="did not respond within 1 s"):
                    collect_batches(pool)
            scheduler.send_signal(signal.SIGCONT)
            with closing(DaskPool(address)) as pool:
                pool.submit_batch(make_batch())
                scheduler.kill()
                with pytest.raises(SedcatError, match="closed the connection"):
                    collect_batches(pool)
        finally:
            scheduler.kill()
    assert "Traceback" not in capfd.readouterr().err + caplog.text


def test_stalled_progress_gives_no_time_estimate(monkeypatch, capsys):
    monkeypatch.setattr(progress, "LOG_SECONDS", 0)
    jobs = [Job(str(index), (), seconds=1000) for index in range(900)]
    with progress.show_progress("fits", jobs, show=True) as advance:
        for job in jobs[:2]:
            time.sleep(0.01)
            advance([job])
        monkeypatch.setattr(progress, "STALL_SECONDS", 0)
        advance([])
    *_, running, stalled = capsys.readouterr().err.splitlines()
    assert running.endswith(" left")
    assert stalled == "fits: 2 of 900, no result for 0:00:00"
