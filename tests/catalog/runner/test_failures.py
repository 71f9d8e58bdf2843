"""Jobs that raise, time out or crash their worker, on every kind of pool."""

import dataclasses
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from sedcat import SedcatError
from sedcat.processors.registry import PROCESSORS
from sedcat.runner import batches, recorder, runner
from tests.support import toy_survey as toy


@pytest.fixture
def survey(catalog):
    toy.write_settings(catalog)
    toy.add_spectra(catalog, range(8))
    return catalog


@pytest.fixture
def inject_action(monkeypatch):
    """Makes the `features` job at one position call `action` before it computes."""
    original = PROCESSORS["features"]

    def install_action(action, *, position=0, timeout=None):
        def plan_jobs(*arguments):
            for index, job in enumerate(original.plan_jobs(*arguments)):
                limit = timeout if index == position else None
                yield dataclasses.replace(job, args=(index, *job.args), timeout=limit)

        def compute(index, *arguments):
            if index == position:
                action()
            return original.compute_rows(*arguments)

        changed = dataclasses.replace(original, plan_jobs=plan_jobs, compute_rows=compute)
        monkeypatch.setitem(PROCESSORS, "features", changed)

    return install_action


@pytest.fixture
def eager_workers(monkeypatch):
    monkeypatch.setattr(runner, "MIN_PARALLEL_SECONDS", 0)


def test_a_failure_is_a_row_and_is_retried_only_when_asked(survey, inject_action):
    inject_action(lambda: 1 / 0)
    assert toy.run(survey, "features") == {"features": 7}
    [(reason, traceback)] = survey.sql("SELECT reason, traceback FROM failures").rows()
    assert reason == "ZeroDivisionError: division by zero"
    assert "test_failures.py" in traceback

    inject_action(lambda: None)
    summary = survey.run("features", workers=1)
    assert (summary.n_computed, summary.ok) == (0, False)
    assert toy.run(survey, "features", retry_failed=True) == {"features": 1}
    assert survey.sql("FROM failures").is_empty()


def test_ctrl_c_keeps_the_finished_work(survey, inject_action):
    def raise_interrupt():
        raise KeyboardInterrupt

    inject_action(raise_interrupt, position=7)
    with pytest.raises(KeyboardInterrupt):
        toy.run(survey, "features")
    n_kept = len(survey.sql("FROM features"))
    assert 4 <= n_kept < 8
    inject_action(lambda: None)
    assert toy.run(survey, "features") == {"features": 8 - n_kept}


def test_a_run_commits_allows_adding_and_blocks_a_second_run(survey, inject_action, monkeypatch):
    monkeypatch.setattr(recorder, "COMMIT_SECONDS", 0)
    reached, release = threading.Event(), threading.Event()
    inject_action(lambda: (reached.set(), release.wait(60)), position=7)
    first = threading.Thread(target=toy.run, args=(survey, "features"))
    first.start()
    try:
        assert reached.wait(60)
        assert len(survey.sql("FROM features")) >= 4
        with pytest.raises(SedcatError, match="already processing"):
            toy.run(survey)
        survey.add_objects(toy.make_objects(["G000"], redshift=0.1))
    finally:
        release.set()
        first.join()
    assert "G000" not in survey.sql("FROM features")["object"]
    assert toy.run(survey, "features") == {"features": 1}


@pytest.mark.parametrize("workers", [1, 2])
def test_a_job_that_times_out_is_aborted_and_the_others_finish(
    survey, inject_action, eager_workers, workers
):
    inject_action(lambda: time.sleep(600), timeout=5)
    assert toy.run(survey, "features", workers=workers) == {"features": 7}
    assert survey.sql("SELECT reason FROM failures").item().startswith("stopped after 5 s")


def test_a_killed_workers_task_is_retried(survey, inject_action, eager_workers, tmp_path):
    marker = str(tmp_path / "died")

    def exit_once():
        if not Path(marker).exists():
            Path(marker).touch()
            os._exit(9)

    inject_action(exit_once)
    assert toy.run(survey, "features", workers=2) == {"features": 8}
    assert Path(marker).exists()


@pytest.fixture(scope="module")
def scheduler_file(tmp_path_factory):
    """Real `dask scheduler` and `dask worker` processes."""
    directory = tmp_path_factory.mktemp("cluster")
    common = ["--scheduler-file", directory / "scheduler.json", "--host", "127.0.0.1"]
    common += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        for command in (["scheduler", "--port", "0"], ["worker", "--nthreads", "1", "--no-nanny"]):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *command, *common],
                cwd=directory,
                stderr=subprocess.DEVNULL,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
        for _ in range(600):
            if (directory / "scheduler.json").exists():
                break
            time.sleep(0.1)
        yield directory / "scheduler.json"


def test_a_cluster_gives_the_same_numbers_by_file_address_and_client(
    survey, scheduler_file, tmp_path
):
    from distributed import Client

    serial = type(survey).init(tmp_path / "serial")
    toy.write_settings(serial)
    toy.add_spectra(serial, range(8))
    toy.run(serial)
    assert toy.run(survey, "features", scheduler=scheduler_file) == {"features": 8}
    with Client(scheduler_file=str(scheduler_file)) as client:
        assert toy.run(survey, "similarity", scheduler=client.scheduler.address)["similarity"] == 28
        assert toy.run(survey, scheduler=client) == {"network": 1}
        assert client.status == "running"
    assert toy.read_contents(survey) == toy.read_contents(serial)


def test_a_worker_with_another_version_is_refused(survey, scheduler_file, monkeypatch):
    monkeypatch.setattr(batches.sedcat, "__version__", "0.0.1")
    with pytest.raises(SedcatError, match=r"this run has 0\.0\.1"):
        toy.run(survey, "features", scheduler=scheduler_file)
    assert survey.sql("FROM features").is_empty()
    assert survey.sql("FROM failures").is_empty()


def test_a_scheduler_that_is_not_there_is_named(survey, tmp_path):
    with pytest.raises(SedcatError, match="neither a scheduler file nor an address"):
        toy.run(survey, scheduler=tmp_path / "absent.json")
