"""Check ln Z against quadrature and long independent runs, and the coverage of intervals.

python -m benchmarks.fit_accuracy [quadrature] [real] [repeats] [coverage] [--keep FOLDER]
"""

import argparse

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.fit_problems import (
    BUILTIN,
    TWELVE,
    create_likelihood,
    load_problems,
    open_bat_catalog,
    select_evenly,
)
from benchmarks.fit_reference import estimate_reference_ln_z
from sedcat.processors.fits.sampling.sampler import sample_posterior
from sedcat.text import format_table
from tests.support.fit_quadrature import create_cases

PARTS = ("quadrature", "real", "repeats", "coverage")


def compute_rms(values):
    return np.sqrt(np.mean(np.square(values)))


def estimate_evidences(model, source, n_seeds):
    """(3, n_seeds): ln Z, its error, and whether the fit converged."""
    fits = [
        sample_posterior(create_likelihood(model, source), np.random.default_rng(s))
        for s in range(n_seeds)
    ]
    return np.transpose([(fit.ln_z, fit.ln_z_error, fit.converged) for fit in fits])


def compare_evidences(checks, n_seeds):
    """`checks` gives a name, a model, a source, the true ln Z and that value's own error."""
    rows, misses, pulls = [], [], []
    for name, model, source, truth, truth_error in checks:
        ln_z, error, _ = estimate_evidences(model, source, n_seeds)
        misses.append(ln_z - truth)
        pulls.append(misses[-1] / error)
        figures = (
            truth,
            truth_error,
            misses[-1].mean(),
            abs(misses[-1]).max(),
            compute_rms(pulls[-1]),
        )
        rows.append((name, *(f"{figure:8.3f}" for figure in figures)))
    print(format_table(["fit", "true ln Z", "error", "mean miss", "worst miss", "rms pull"], rows))
    print(
        f"{len(rows)} fits, {n_seeds} seeds each: mean miss {np.mean(misses):+.3f}, rms "
        f"{compute_rms(misses):.3f}, worst {np.abs(misses).max():.3f}, rms pull "
        f"{compute_rms(pulls):.2f}\n",
        flush=True,
    )


def iter_real_checks(model, photometry, with_spectra, n_fits):
    chosen = select_evenly(photometry, n_fits - n_fits // 4)
    chosen |= {f"{name} + IRS": s for name, s in select_evenly(with_spectra, n_fits // 4).items()}
    for name, source in chosen.items():
        n_moves = 32 if source.segments else 16
        yield (
            name,
            model,
            source,
            *estimate_reference_ln_z(create_likelihood(model, source), n_moves=n_moves),
        )


def compare_seeds(models, photometry, with_spectra):
    """Two seeds on every galaxy: a mode that one of them misses shows as a large difference."""
    rows = []
    for name in (TWELVE, BUILTIN):
        for data, sources in {"photometry": photometry, "with a spectrum": with_spectra}.items():
            runs = [estimate_evidences(models[name], source, 2) for source in sources.values()]
            ln_z, error, converged = np.transpose(runs, (1, 2, 0))
            difference = ln_z[0] - ln_z[1]
            figures = (
                abs(difference).max(),
                compute_rms(difference / np.hypot(*error)),
                converged.mean(),
            )
            rows.append((f"{name}, {data}", len(runs), *(f"{x:.3f}" for x in figures)))
    print(
        format_table(["fit", "galaxies", "worst difference", "rms pull", "converged"], rows), "\n"
    )


def measure_coverage(catalog, n_objects):
    (catalog.path / "sedcat.toml").write_text(
        f'[models."{BUILTIN}"]\ncomponents = ["starburst", "torus", "stars"]'
    )
    recovery = catalog.recover(n_objects=n_objects, from_prior=True, workers=1, progress=False)
    is_headline = pl.col("parameter").is_in(["log_lir", "agn_fraction"])
    print(recovery.parameters.filter(is_headline))
    everything = recovery.parameters["coverage_68"]
    print(f"All {len(everything)} quantities: {everything.min():.3f} to {everything.max():.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--fits", type=int, default=20, help="real fits, a quarter with spectra")
    parser.add_argument("--seeds", type=int, default=5, help="repeats of each fit")
    parser.add_argument("--objects", type=int, default=200, help="simulated, for the coverage")
    parser.add_argument("--keep", help="a folder for the catalogue, to use again")
    options = parser.parse_args()
    parts = options.parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"unknown parts: {unknown}")
    threadpool_limits(1)
    if "quadrature" in parts:
        checks = (
            (name, c.model, c.source, c.integrate_ln_z(), 0) for name, c in create_cases().items()
        )
        compare_evidences(checks, options.seeds)
    if set(parts) == {"quadrature"}:
        return
    with open_bat_catalog(options.keep) as catalog:
        models, *galaxies = load_problems(catalog)
        if "real" in parts:
            compare_evidences(
                iter_real_checks(models[TWELVE], *galaxies, options.fits), options.seeds
            )
        if "repeats" in parts:
            compare_seeds(models, *galaxies)
        if "coverage" in parts:
            measure_coverage(catalog, options.objects)


if __name__ == "__main__":
    main()
