"""Start-up cost of `sedcat.fit`, and its predictions of bands withheld from BAT galaxies.

python -m benchmarks.predictions --galaxies 100

Each galaxy is fitted with one detected band withheld, cycling through the bands. The pull is
ln(observed / median prediction), over the quadrature sum of the prediction's 68% half-width in
ln(flux), the fractional observed error and `fit.error_floor`.
"""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

import sedcat

BAT = Path(__file__).parents[2] / "shared" / "data" / "bat"
IMPORT_DEPENDENCIES = (
    "import astropy.table, duckdb, matplotlib.figure, numba, polars, pyarrow.parquet, pydantic, "
    "scipy.stats"
)
FIRST_FIT = (
    "import sedcat; sedcat.fit({'band': ['W3', 'W4', 'iras_60', 'iras_100'], "
    "'flux_jy': [0.04, 0.17, 1.9, 2.6], 'error_jy': [0.004, 0.02, 0.2, 0.3]}, redshift=0.05)"
)


def measure_cpu_seconds(code):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", code], check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def compute_pulls(galaxy_count, seed):
    objects = pl.read_csv(BAT / "objects.csv").sample(fraction=1, shuffle=True, seed=seed)
    photometry = pl.read_csv(BAT / "photometry.csv", infer_schema_length=None)
    detections = photometry.filter(
        pl.col("limit_sigma").is_null(), pl.col("flux_jy") > 3 * pl.col("error_jy")
    )
    bands = detections["band"].unique(maintain_order=True).to_list()
    rows = []
    for galaxy in objects.iter_rows(named=True):
        name, band = galaxy["object"], bands[len(rows) % len(bands)]
        withheld = detections.filter(object=name, band=band)
        if withheld.is_empty() or len(detections.filter(object=name)) < 6:
            continue
        start = time.process_time()
        posterior = sedcat.fit(
            photometry.filter(pl.col("object") == name, pl.col("band") != band),
            redshift=galaxy["redshift"],
            distance_mpc=galaxy["distance_mpc"],
        )
        seconds = time.process_time() - start
        low, median, high = np.log(np.percentile(posterior.predict_flux(band), [16, 50, 84]))
        flux, error = withheld["flux_jy", "error_jy"].row(0)
        sigma = np.linalg.norm([(high - low) / 2, error / flux, posterior.settings.fit.error_floor])
        offset = np.log(flux) - median
        sampling_seconds = posterior.evidences["seconds"].sum()
        rows.append((name, band, offset / np.log(10), offset / sigma, seconds, sampling_seconds))
        if len(rows) == galaxy_count:
            break
    columns = ["object", "band", "dex", "pull", "seconds", "sampling_seconds"]
    return pl.DataFrame(rows, columns, orient="row")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--galaxies", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    results = compute_pulls(arguments.galaxies, arguments.seed)
    statistics = {
        "n": pl.len(),
        "mean_pull": pl.col("pull").mean(),
        "rms_pull": pl.col("pull").pow(2).mean().sqrt(),
        "within_1_sigma": (pl.col("pull").abs() < 1).mean(),
        "rms_dex": pl.col("dex").pow(2).mean().sqrt(),
    }
    with pl.Config(tbl_rows=-1, float_precision=2):
        print(results.group_by("band", maintain_order=True).agg(**statistics))
        print(results.select(**statistics))
    print(
        f"median CPU time of a call: {results['seconds'].median():.2f} s, "
        f"of which sampling {results['sampling_seconds'].median():.2f} s"
    )
    imports, first_fit = map(measure_cpu_seconds, (IMPORT_DEPENDENCIES, FIRST_FIT))
    print(
        f"new process: first fit {first_fit:.1f} s, importing the dependencies {imports:.1f} s, "
        f"ratio {first_fit / imports:.2f}"
    )


if __name__ == "__main__":
    main()
