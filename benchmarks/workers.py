"""Fits on one worker and on two, and the CPU time that the coordinator takes.

The control splits the galaxies between two catalogues, and runs both at once with one worker each.
They share nothing but the machine, so their speed-up is all that its two cores can give.

python -m benchmarks.workers --galaxies 1500
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import polars as pl
import psutil

from sedcat import Catalog

BAT = Path(__file__).parents[2] / "shared" / "data" / "bat"


def read_replicated_table(file, times):
    """The sample again under other names, which give its fits other seeds."""
    rows = pl.read_csv(BAT / file, infer_schema_length=None)
    return pl.concat(rows.with_columns(pl.col("object") + f" copy {n}") for n in range(times))


def create_unfitted_catalog(catalog_directory, objects, photometry):
    catalog = Catalog.init(catalog_directory)
    catalog.add_objects(objects)
    catalog.add_photometry(photometry.join(objects, on="object", how="semi"))
    catalog.run("emulators", progress=False)
    return catalog_directory


def time_run(catalog_directory, workers):
    """Wall seconds, and CPU seconds of this process and of its workers."""
    before, start = psutil.Process().cpu_times(), time.perf_counter()
    Catalog(catalog_directory).run("fits", workers=workers, progress=False)
    wall, after = time.perf_counter() - start, psutil.Process().cpu_times()
    return wall, sum(after[:2]) - sum(before[:2]), sum(after[2:4]) - sum(before[2:4])


def time_concurrent_runs(catalog_directories, workers):
    """Each in a new process, so that all pay for their imports, as a user's command does."""
    with ProcessPoolExecutor(len(catalog_directories), mp_context=get_context("spawn")) as pool:
        return max(pool.map(time_run, catalog_directories, [workers] * len(catalog_directories)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--galaxies", type=int, default=1500)
    n_galaxies = parser.parse_args().galaxies
    objects = read_replicated_table("objects.csv", n_galaxies // 300 + 1).head(n_galaxies)
    photometry = read_replicated_table("photometry.csv", n_galaxies // 300 + 1)
    with tempfile.TemporaryDirectory() as scratch:

        def create_survey(name, members):
            return create_unfitted_catalog(Path(scratch) / name, members, photometry)

        time_concurrent_runs([create_survey("compiling", objects.head(1))], 1)
        one, _, _ = time_concurrent_runs([create_survey("one", objects)], 1)
        two, coordinator, workers = time_concurrent_runs([create_survey("two", objects)], 2)
        apart, _, _ = time_concurrent_runs(
            [create_survey("even", objects[::2]), create_survey("odd", objects[1::2])], 1
        )
    print(f"one worker: {one:.0f} s")
    print(f"two workers: {two:.0f} s, {one / two:.2f}x, each busy {workers / two / 2:.0%} of it")
    print(f"two separate catalogues: {apart:.0f} s, {one / apart:.2f}x")
    print(
        f"coordinator: {coordinator:.1f} of {coordinator + workers:.1f} CPU seconds "
        f"({coordinator / (coordinator + workers):.1%}); "
        f"it would fill a core at {workers / coordinator:.0f} workers"
    )


if __name__ == "__main__":
    main()
