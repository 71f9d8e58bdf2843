"""CPU time and peak memory of `sedcat add` for a survey of 12 bands in 2 square degrees.

python -m benchmarks.import_scale --objects 100000 1000000
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

BANDS = ["W1", "W2", "W3", "W4", "IRAC1", "IRAC2", "MIPS24", "PACS100", "PACS160"]
BANDS += ["PSW", "PMW", "PLW"]


def write_survey(directory, n_objects):
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(0)
    ra, dec = rng.uniform(0, 2**0.5, (2, n_objects))
    names = pl.Series("object", rng.permutation(n_objects)).cast(pl.String).str.zfill(7)
    objects = pl.DataFrame({"object": "SRC " + names, "ra": 150 + ra, "dec": dec})
    objects.with_columns(redshift=rng.uniform(0.05, 3, n_objects)).write_csv(
        directory / "objects.csv", float_precision=8
    )
    # The same sources under other names, 0.001" away.
    objects.with_columns(object="ALT " + names, dec=dec + 0.001 / 3600).write_csv(
        directory / "second.csv", float_precision=8
    )
    fluxes = {band: rng.lognormal(size=n_objects) + 0.01 for band in BANDS}
    columns = {k: v for b, f in fluxes.items() for k, v in ((f"{b}_mJy", f), (f"{b}_err", f / 10))}
    wide = objects.select("object").with_columns(**columns)
    wide.write_csv(directory / "wide.csv", float_precision=5)
    long = pl.concat(
        wide.select("object", band=pl.lit(band), flux_mjy=f"{band}_mJy", error=f"{band}_err")
        for band in BANDS
    )
    long.sort("object").write_csv(directory / "long.csv", float_precision=5)
    (directory / "one.csv").write_text("object,ra,dec,redshift\nNEW 1234567,150.5,0.5,1\n")
    (directory / "point.csv").write_text("object,band,flux_mjy,error_mjy\nSRC 0000007,W1,2,0.1\n")


def measure_command(*arguments):
    """Return the CPU seconds and the peak resident GB of one command."""
    process = subprocess.Popen(
        [sys.executable, "-m", "sedcat", *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def measure_survey(directory, n_objects):
    # A child's peak memory starts at its parent's, so the parent must stay small.
    writer = multiprocessing.Process(target=write_survey, args=(directory, n_objects))
    writer.start()
    writer.join()
    catalog, other = directory / "catalog", directory / "other"
    for path in (catalog, other):
        measure_command("init", path)
    steps = {
        "add objects": ("objects", catalog, "objects.csv"),
        "add photometry, wide CSV": ("photometry", catalog, "wide.csv"),
        "the same points again, long CSV": ("photometry", catalog, "long.csv"),
        "add photometry, long CSV, no objects": ("photometry", other, "long.csv"),
        "second list, hint only": ("objects", catalog, "second.csv", "--dry-run"),
        "second list, --match-radius": ("objects", catalog, "second.csv", "--match-radius", 0.0012),
        "add one object": ("objects", catalog, "one.csv"),
        "replace one point": ("photometry", catalog, "point.csv", "--replace"),
    }
    for label, (kind, path, file, *options) in steps.items():
        yield label, *measure_command("add", kind, path, directory / file, *options)
    yield "remove one object", *measure_command("remove", "objects", catalog, "SRC 0000008")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    for n_objects in parser.parse_args().objects:
        print(f"{f'{n_objects:,} objects':<40}{'CPU s':>8}{'GB':>8}")
        with tempfile.TemporaryDirectory() as directory:
            for label, seconds, gigabytes in measure_survey(Path(directory), n_objects):
                print(f"  {label:<38}{seconds:>8.1f}{gigabytes:>8.2f}", flush=True)


if __name__ == "__main__":
    main()
