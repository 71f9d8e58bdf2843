"""CPU time and peak memory of edits, planning and the first commit, against the catalogue's size.

python -m benchmarks.planning_scale --objects 1000 100000 1000000
"""

import argparse
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.import_scale import measure_command, write_survey


def measure_first_commit(catalog):
    """Return the wall and CPU seconds, and the peak GB, of a run until it has committed a fit."""
    command = [sys.executable, "-m", "sedcat", "run", catalog, "--workers", "1"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    start = time.monotonic()
    while '"evidences"' not in (catalog / "manifest.json").read_text():
        if process.poll() is not None:
            raise subprocess.CalledProcessError(process.returncode, command)
        time.sleep(0.5)
    seconds = time.monotonic() - start
    os.kill(process.pid, signal.SIGKILL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def measure_survey(directory, object_count):
    # A child's peak memory starts at its parent's, so the parent must stay small.
    writer = multiprocessing.Process(target=write_survey, args=(directory, object_count))
    writer.start()
    writer.join()
    catalog = directory / "catalog"
    measure_command("init", catalog)
    commands = {
        "add objects": ("add", "objects", catalog, directory / "objects.csv"),
        "add photometry": ("add", "photometry", catalog, directory / "wide.csv"),
        "add one object": ("add", "objects", catalog, directory / "one.csv"),
        "replace one point": ("add", "photometry", catalog, directory / "point.csv", "--replace"),
        "remove one object": ("remove", "objects", catalog, "SRC 0000008"),
        "status": ("status", catalog),
    }
    for label, arguments in commands.items():
        yield label, *measure_command(*arguments)
    wall_seconds, *usage = measure_first_commit(catalog)
    yield f"run, to the first commit ({wall_seconds:.0f} s wall)", *usage


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    parser.add_argument("--keep", type=Path, help="Keep the catalogues in this directory.")
    options = parser.parse_args()
    for object_count in options.objects:
        print(f"{f'{object_count:,} objects':<46}{'CPU s':>8}{'GB':>8}")
        with tempfile.TemporaryDirectory(dir=options.keep, delete=not options.keep) as directory:
            for label, seconds, gigabytes in measure_survey(Path(directory), object_count):
                print(f"  {label:<44}{seconds:>8.1f}{gigabytes:>8.2f}", flush=True)


if __name__ == "__main__":
    main()
