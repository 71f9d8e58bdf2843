"""The Bayes factor against its reference, in simulations, and on real samples."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from sedcat.processors.similarity.compare import log10_bayes_factor
from sedcat.processors.similarity.spectra import Spectra
from sedcat.schemas.settings.similarity import SimilaritySettings
from sedcat.text import format_table
from tests.conftest import SHARED
from tests.support.bayes_factor import integrate_reduced_equation
from tests.support.real_spectra import (
    build_real_catalog,
    compute_degree_by_noise,
    read_published_links,
    simulate_figure_10,
)
from tests.support.spectrum_pairs import (
    HARD_KINDS,
    compute_tolerance,
    make_hard_case,
    read_reference_pairs,
)


def measure_agreement(name, cases):
    exact = np.array([value for _, value in cases])
    error = np.abs([log10_bayes_factor(*data) - value for data, value in cases])
    near = np.abs(exact) < 100
    absolute = f"{error[near].max():.4f}" if near.any() else ""
    relative = f"{np.abs(error / exact)[~near].max():.4%}" if not near.all() else ""
    return name, str(len(cases)), absolute, relative, str((error > compute_tolerance(exact)).sum())


def compare_with_reference(n_hard):
    rows = [measure_agreement("reference pairs", read_reference_pairs(SHARED))]
    for kind in HARD_KINDS if n_hard else ():
        cases = [
            make_hard_case(kind, 100 + seed, n_bins=(24, 75)[seed % 2]) for seed in range(n_hard)
        ]
        rows.append(
            measure_agreement(kind, [(data, integrate_reduced_equation(*data)) for data in cases])
        )
    header = ("cases", "number", "worst dex, |log10 R| < 100", "worst elsewhere", "out of bounds")
    print(format_table(header, rows))


def print_figure_10(catalog, n):
    with catalog.store.open_snapshot() as snapshot:
        binned = snapshot.fetch_arrow("FROM binned_spectra ORDER BY object")
    templates, rows = Spectra.from_rows(binned, SimilaritySettings()).flux, []
    for noise in (0.02, 0.05, 0.1, 0.15, 0.25, 0.5):
        groups = simulate_figure_10(templates, noise, n, np.random.default_rng(0))
        cells = [
            (f"{(r < 0).mean():.1%}", f"{np.median(r):.0f}") if len(r) else ("", "") for r in groups
        ]
        rows.append((f"{noise:.0%}", f"{sum(map(len, groups)) / 2 / n:.0%}", *cells[0], *cells[1]))
    header = ("error", "compared", "same: linked", "median", "different: linked", "median")
    print(format_table(header, rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hard", type=int, default=6, help="cases of each hard kind")
    parser.add_argument("--simulated", type=int, default=2000, help="pairs at each error")
    options = parser.parse_args()
    compare_with_reference(options.hard)
    with tempfile.TemporaryDirectory() as scratch:
        farrah, lyu = (
            build_real_catalog(Path(scratch, s), s, SHARED) for s in ("farrah2009", "lyu2022")
        )
        print("\nThe simulation of Fig. 10")
        print_figure_10(farrah, options.simulated)
        published, found = read_published_links(farrah, SHARED)
        print(
            f"\nfarrah2009: {len(found & published)} of the paper's {len(published)} links, "
            f"and {len(found - published)} others"
        )
        n_binned = len(lyu.sql("SELECT object FROM binned_spectra"))
        print(f"\nlyu2022: {n_binned} spectra compared")
        quarters = compute_degree_by_noise(lyu).select(pl.all().round(1).cast(str))
        print(format_table(("median signal-to-noise", "median degree"), quarters.rows()))


if __name__ == "__main__":
    main()
