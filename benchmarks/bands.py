"""Errors of the outline bands against measured curves, and of WISE W4 against IRS spectra.

python -m benchmarks.bands
"""

import argparse
from pathlib import Path

import numpy as np

from tests.support.bands import compute_outline_errors, compute_w4_ratios

SHARED = Path(__file__).resolve().parents[2] / "shared"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seds", type=int, default=500, help="from each library")
    errors = compute_outline_errors(SHARED / "data/filters", parser.parse_args().seds)
    print(f"{'band':16}{'median |error|':>16}{'95% within':>12}{'largest':>9}")
    for name, error in errors.items():
        median, p95, largest = np.percentile(np.abs(error), [50, 95, 100])
        print(f"{name:16}{median:16.1%}{p95:12.1%}{largest:9.1%}")
    ratios = compute_w4_ratios(SHARED / "data/brown2014")
    low, median, high = np.percentile(ratios, [16, 50, 84])
    print(f"W4 / MIPS 24, observed over synthetic, {len(ratios)} red galaxies: ", end="")
    print(f"{median:.3f} ({low:.3f}-{high:.3f})")


if __name__ == "__main__":
    main()
