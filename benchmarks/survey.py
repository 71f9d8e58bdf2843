"""Simulated spectra through a catalogue, from stored spectra to a stored network.

Each step is a `sedcat` command in its own process, so its time includes starting Python.
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from sedcat import Catalog
from sedcat.store.manifest import DATA_DIRECTORY
from sedcat.text import format_table
from tests.support.simulated_spectra import simulate_survey_tables


def resident_bytes(process):
    """Summed over a process and its workers, so that shared pages count more than once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += member.memory_info().rss
    return total


def measure(*arguments):
    """The seconds and peak gigabytes of one command."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "sedcat", *map(str, arguments)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, resident_bytes(process))
            time.sleep(max(0.01, min(0.25, (time.perf_counter() - start) / 100)))
    if process.returncode:
        sys.exit(f"failed: sedcat {' '.join(command[3:])}")
    return time.perf_counter() - start, peak / 1e9


def add(catalog, n, **naming):
    objects, spectra = simulate_survey_tables(n, **naming)
    catalog.add_objects(objects)
    catalog.add_spectra(spectra)


def warm_up(folder):
    """Compile the kernels, which happens once after installing."""
    catalog = Catalog.init(folder)
    add(catalog, 20)
    measure("run", folder, "--only", "network")


def survey(folder, n, workers):
    catalog = Catalog.init(folder)
    add(catalog, n)
    run = ("run", folder, *(("--workers", workers) if workers else ()), "--only")
    steps = {
        "bin and compare": measure(*run, "similarity"),
        "network": measure(*run, "network"),
        "nothing to do": measure(*run, "network"),
        "closest matches": measure("sql", folder, "closest_matches", f"object=S{n // 2:05}"),
    }
    n_pairs, linked = catalog.sql("SELECT count(*), avg((log10_r < 0)::INT) FROM similarities").row(
        0
    )
    seconds = catalog.sql("SELECT sum(seconds) FROM runs WHERE processor = 'similarity'").item()
    stored = sum(file.stat().st_size for file in (folder / DATA_DIRECTORY).glob("pair*.parquet"))
    add(catalog, 1, seed=1, prefix="NEW")
    steps["one new spectrum"] = measure(*run, "similarity")

    print(f"\n{n:,} spectra, {n_pairs:,} pairs, {linked:.0%} linked")
    print(f"{stored / n_pairs:.1f} bytes a pair on disk")
    print(
        f"{steps['bin and compare'][0] / n_pairs * 1e6:.2f} µs a pair for the whole command, "
        f"{seconds / n_pairs * 1e6:.2f} in the similarity processor"
    )
    rows = [(name, f"{wall:.2f}", f"{peak:.2f}") for name, (wall, peak) in steps.items()]
    print(format_table(("step", "seconds", "peak GB"), rows), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spectra", type=int, nargs="+", default=[1000])
    parser.add_argument("--workers", type=int, help="by default, one for each core")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the catalogues")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        warm_up(Path(scratch, "warm-up"))
        for n in options.spectra:
            survey(Path(options.keep or scratch, str(n)), n, options.workers)


if __name__ == "__main__":
    main()
