"""Time `sedcat add` on a directory of real spectra and on a large table.

python -m benchmarks.inputs --spectra 10000
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from sedcat import Catalog

LYU2022 = Path(__file__).resolve().parents[2] / "shared/data/lyu2022/spectra"
N_POINTS = 370


def simulate_spectra(names):
    random = np.random.default_rng(len(names))
    flux = random.lognormal(size=len(names) * N_POINTS)
    return pl.DataFrame(
        {
            "object": pl.Series(names).gather(np.repeat(np.arange(len(names)), N_POINTS)),
            "wavelength_um": np.tile(np.geomspace(5, 38, N_POINTS), len(names)),
            "flux_jy": flux,
            "error_jy": flux / 20,
        }
    )


def time_command(label, *arguments):
    command = [sys.executable, "-c", "from sedcat.cli.main import main; main()", "add", *arguments]
    start, before = time.perf_counter(), os.times()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])
    print(f"{label:<52}{time.perf_counter() - start:>8.1f}{cpu:>8.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spectra", type=int, default=10_000)
    n_spectra = parser.parse_args().spectra
    print(f"{'whole command, start-up included':<52}{'wall s':>8}{'CPU s':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        if LYU2022.is_dir():
            units = "--wavelength-unit", "um", "--flux-unit", "Jy"
            real = Catalog.init(directory / "real").path
            time_command("363 files of lyu2022", "spectra", real, LYU2022, *units)

        large = Catalog.init(directory / "large").path
        names = [f"G{number}" for number in range(n_spectra)]
        pl.DataFrame({"object": names, "redshift": 0.1}).write_csv(directory / "objects.csv")
        simulate_spectra(names).write_csv(directory / "all.csv", float_precision=6)
        simulate_spectra(["one more"]).write_csv(directory / "one.csv", float_precision=6)
        time_command(f"{n_spectra:,} objects", "objects", large, directory / "objects.csv")
        label = f"{n_spectra:,} spectra of {N_POINTS} points, one CSV"
        time_command(label, "spectra", large, directory / "all.csv")
        time_command("the same again", "spectra", large, directory / "all.csv")
        time_command("one more spectrum", "spectra", large, directory / "one.csv")


if __name__ == "__main__":
    main()
