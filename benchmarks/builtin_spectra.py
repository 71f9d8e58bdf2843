"""How closely the built-in libraries can follow real Spitzer spectra, by least squares.

python -m benchmarks.builtin_spectra [--objects N]
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from tests.support.builtin_fits import bin_spectrum, fit_least_squares, read_farrah_spectra

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def read_lyu_spectra(data):
    """Those with a signal-to-noise above 20 and both IRS modules."""
    objects = pl.read_csv(data / "lyu2022/objects.csv").drop_nulls("redshift")
    for name, redshift in objects.select("object", "redshift").iter_rows():
        um, flux, error = np.loadtxt(data / f"lyu2022/spectra/{name}.dat").T
        if np.mean((flux > 20 * error) & (error > 0)) > 0.5 and np.ptp(um) > 25:
            yield bin_spectrum(um / (1 + redshift), flux)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--objects", type=int, default=400, help="the most from each sample")
    n = parser.parse_args().objects
    samples = {
        "farrah2009": [*read_farrah_spectra(DATA).values()],
        "lyu2022": [*read_lyu_spectra(DATA)],
    }
    print(f"{'rms residual':14}{'spectra':>8}{'median':>8}{'90% within':>12}{'worst':>8}")
    for name, spectra in samples.items():
        rms = [fit_least_squares(*spectrum)[0] for spectrum in spectra[:n]]
        median, p90, worst = np.percentile(rms, [50, 90, 100])
        print(f"{name:14}{len(rms):8}{median:8.1%}{p90:12.1%}{worst:8.1%}")


if __name__ == "__main__":
    main()
