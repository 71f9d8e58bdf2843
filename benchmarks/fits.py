"""Time 12-parameter fits of real galaxies beside MultiNest and nautilus at its defaults.

python -m benchmarks.fits [--galaxies N] [--nautilus N] [--cap FACTOR] [--keep FOLDER]

MultiNest needs its library in LD_LIBRARY_PATH: see `fit_multinest`. All times are of one core.
sedcat's cover the whole fit, from the photometry to the summaries; the others' only the sampling.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
from nautilus import Sampler
from threadpoolctl import threadpool_limits

from benchmarks.fit_multinest import SETUPS, compile_likelihood, run_multinest
from benchmarks.fit_problems import (
    BUILTIN,
    TWELVE,
    create_likelihood,
    load_problems,
    open_bat_catalog,
    select_evenly,
)
from sedcat.processors.fits.fitting import fit
from sedcat.text import format_table


def time_fit(model, source, seed=0):
    start = time.process_time()
    row = {name: values[0] for name, values in fit(model, source, seed)["evidences"].items()}
    return row | {"seconds": time.process_time() - start}


def measure_fit_times(models, photometry, with_spectra):
    rows = []
    for name in (TWELVE, BUILTIN):
        for data, sources in {"photometry": photometry, "with a spectrum": with_spectra}.items():
            fits = [time_fit(models[name], source) for source in sources.values()]
            column = {key: np.array([row[key] for row in fits]) for key in fits[0]}
            rows.append(
                (
                    f"{name}, {data}",
                    fits[0]["n_parameters"],
                    1e3 * float(np.median(column["seconds"])),
                    1e3 * float(column["seconds"].max()),
                    int(np.median(column["n_calls"])),
                    int(column["n_eff"].min()),
                    f"{column['converged'].sum()}/{len(fits)}",
                )
            )
    header = ["fit", "parameters", "median ms", "longest ms", "calls", "min N_eff", "converged"]
    return format_table(header, rows)


def compare_with_multinest(model, sources):
    """Errors are from a fit with 25 times the samples, which `fit_accuracy` checks in turn."""
    long = replace(model, fit=model.fit.model_copy(update={"n_eff": 50_000}))
    results = {name: [] for name in ("sedcat", *SETUPS)}
    for seed, source in enumerate(sources.values(), 1):
        truth, own = time_fit(long, source)["ln_z"], time_fit(model, source, seed)
        results["sedcat"].append((own["ln_z"] - truth, own["ln_z_error"], own["seconds"]))
        likelihood = create_likelihood(model, source)
        compiled = compile_likelihood(likelihood)
        for name, setup in SETUPS.items():
            ln_z, error, seconds = run_multinest(compiled, likelihood.n_dim, seed, **setup)
            results[name].append((ln_z - truth, error, seconds))
    own_seconds = np.transpose(results["sedcat"])[2]
    rows = []
    for name, runs in results.items():
        miss, error, seconds = np.transpose(runs)
        figures = np.median(seconds), np.sqrt(np.mean(miss**2)), np.median(error)
        ratio = float(np.median(seconds) / np.median(own_seconds))
        rows.append((name, ratio, *(f"{figure:.3f}" for figure in figures)))
    return format_table(
        ["sampler", "times slower", "median s", "rms miss of ln Z", "its own error"], rows
    )


def compare_with_nautilus(model, sources, cap):
    rows = []
    for name, source in sources.items():
        own, likelihood = time_fit(model, source), create_likelihood(model, source)
        sampler = Sampler(
            lambda cube: cube,
            lambda cube, likelihood=likelihood: likelihood(cube.T, mapped=False),
            n_dim=likelihood.n_dim,
            vectorized=True,
            seed=0,
        )
        start, done = time.process_time(), False
        while not done and time.process_time() - start < cap * own["seconds"]:
            done = sampler.run(timeout=1)
        seconds = time.process_time() - start
        state = f"ln Z differs by {sampler.log_z - own['ln_z']:+.2f}" if done else "unfinished"
        rows.append((name, seconds, int(seconds / own["seconds"]), state))
    return format_table(["galaxy", "nautilus s", "times slower", "state"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--galaxies", type=int, default=12)
    parser.add_argument("--nautilus", type=int, default=3, help="galaxies for plain nautilus")
    parser.add_argument("--cap", type=float, default=600, help="stop it at this multiple of ours")
    parser.add_argument("--no-multinest", action="store_true")
    parser.add_argument("--keep", help="a folder for the catalogue, to use again")
    options = parser.parse_args()
    with open_bat_catalog(options.keep) as catalog:
        models, photometry, with_spectra = load_problems(catalog)
    photometry = select_evenly(photometry, options.galaxies)
    with threadpool_limits(1):
        time_fit(models[TWELVE], next(iter(photometry.values())))  # Compiles the kernels.
        tables = [
            measure_fit_times(models, photometry, select_evenly(with_spectra, options.galaxies))
        ]
        if not options.no_multinest:
            tables.append(compare_with_multinest(models[TWELVE], photometry))
        if options.nautilus:
            few = select_evenly(photometry, options.nautilus)
            tables.append(compare_with_nautilus(models[TWELVE], few, options.cap))
    print(*tables, sep="\n\n")


if __name__ == "__main__":
    main()
