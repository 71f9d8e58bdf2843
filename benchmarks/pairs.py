"""The rate of the pair kernel on one core, beside the vegas package on the same pairs."""

import argparse
import importlib.util
import time

import numpy as np
import pyarrow as pa
from scipy.special import logsumexp

from sedcat.processors.similarity.compare import compare_spectra
from sedcat.processors.similarity.spectra import Spectra, bin_opacity, bin_spectrum
from sedcat.schemas.settings.similarity import SimilaritySettings
from sedcat.text import format_table
from tests.conftest import SHARED
from tests.support.simulated_spectra import REST_UM, simulate_rest_fluxes

SETTINGS = SimilaritySettings()
OPACITY = bin_opacity(SETTINGS)
VEGAS_ROUNDS, VEGAS_POINTS = 10, 15_000


def load_reference_module():
    spec = importlib.util.spec_from_file_location("slow", SHARED / "reference/bayes_factor.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def simulate_spectra(n):
    flux, error = simulate_rest_fluxes(n, np.random.default_rng(0))
    rows = [
        bin_spectrum([(REST_UM, *one)], 0, SETTINGS, OPACITY)
        for one in zip(flux, error, strict=True)
    ]
    return Spectra.from_rows(pa.Table.from_pylist(rows), SETTINGS)


def time_comparison(a, b, n_partners=None):
    """The pairs, and the seconds that each took."""
    start = time.process_time()
    pairs = compare_spectra(a, b, OPACITY, SETTINGS, n_partners=n_partners)
    return pairs, (time.process_time() - start) / len(pairs["a"])


def measure_rates(spectra):
    """Rows of the table of rates, all pairs, and the mean seconds for each."""
    pairs, seconds = time_comparison(spectra, spectra, np.arange(len(spectra.flux)))
    rows = [("all", len(pairs["a"]), (pairs["log10_r"] < 0).mean(), seconds)]
    for name, sign in (("like", 1), ("unlike", -1)):
        chosen = sign * pairs["log10_r"] < 0
        hubs = np.argsort(np.bincount(pairs["a"][chosen]))[-30:]
        # Each is repeated, so that setting up a block does not weigh on so few pairs.
        partners = (spectra[pairs["b"][chosen & (pairs["a"] == a)]] for a in hubs)
        runs = [
            time_comparison(spectra[np.full(20, a)], b) for a, b in zip(hubs, partners, strict=True)
        ]
        counts = [len(found["a"]) for found, _ in runs]
        rows.append((name, sum(counts), sign > 0, np.average([s for _, s in runs], weights=counts)))
    table = [
        (name, f"{n:,}", f"{f:.0%}", f"{s * 1e6:.1f}", f"{1 / s:,.0f}") for name, n, f, s in rows
    ]
    return table, pairs, seconds


def integrate_with_vegas(slow, data, rng):
    """log10 R with only its denominator from vegas, and the seconds that this took."""
    import vegas

    *fluxes, opacity = data
    shift = 0.0

    @vegas.lbatchintegrand
    def evaluate_same(points):
        nonlocal shift
        dust_share, column, share = points.T[:, :, None]
        p = share * np.exp(-opacity * dust_share * column)
        q = (1 - share) * np.exp(-opacity * (1 - dust_share) * column)
        log_value = slow.log_over_b(p, q, *fluxes).sum(axis=1)
        shift = log_value.max()  # Each round is one batch, so it can have its own scale.
        return np.exp(log_value - shift)

    start = time.process_time()
    box = [(0, 1), (0, SETTINGS.max_column), (0, 1)]
    integrator = vegas.Integrator(box, min_neval_batch=10**6, ran_array_generator=rng.random)
    rounds = [
        np.log(integrator(evaluate_same, nitn=1, neval=VEGAS_POINTS).mean) + shift
        for _ in range(VEGAS_ROUNDS)
    ]
    seconds = time.process_time() - start
    adapted = rounds[VEGAS_ROUNDS // 2 :]

    delta, log_weight = slow.split_at_zero(200, -0.005, 0.005)
    top = slow.log_different(delta, *data) + slow.log_dust_weight(delta, opacity, box[1][1])
    different = logsumexp(top + log_weight) - np.log(2)
    return (different - logsumexp(adapted, b=1 / len(adapted))) / np.log(10), seconds


def compare_with_vegas(spectra, pairs, seconds, n):
    slow, rng = load_reference_module(), np.random.default_rng(0)
    order = np.argsort(pairs["log10_r"])
    for i in order[((np.arange(n) + 0.5) / n * len(order)).astype(int)]:
        both = spectra[[pairs["a"][i], pairs["b"][i]]]
        shared = np.isfinite(both.flux).all(axis=0)
        scale = np.median(both.flux[:, shared], axis=1, keepdims=True)
        flux, error = both.flux[:, shared] / scale, both.error[:, shared] / scale
        data = (flux[0], error[0], flux[1], error[1], OPACITY[shared])
        exact = slow.reduced(*data, SETTINGS.max_column)
        value, theirs = integrate_with_vegas(slow, data, rng)
        errors = f"{pairs['log10_r'][i] - exact:+.3f}", f"{value - exact:+.2f}"
        yield f"{exact:.2f}", *errors, f"{theirs:.2f}", f"{theirs / seconds:,.0f}x"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spectra", type=int, default=1000)
    parser.add_argument("--vegas", type=int, default=6, help="how many pairs to give to vegas")
    options = parser.parse_args()

    spectra = simulate_spectra(options.spectra)
    time_comparison(spectra[:1], spectra[:1])
    table, pairs, seconds = measure_rates(spectra)
    print(f"{pairs['n_bins'].mean():.0f} bins a pair")
    print(format_table(("pairs", "number", "linked", "µs a pair", "pairs a second"), table))
    if options.vegas and SHARED.is_dir():
        print(f"\nvegas: {VEGAS_ROUNDS * VEGAS_POINTS:,} points, on the denominator alone")
        header = ("log10 R", "our error", "vegas error", "vegas seconds", "speed-up")
        print(
            format_table(header, list(compare_with_vegas(spectra, pairs, seconds, options.vegas)))
        )


if __name__ == "__main__":
    main()
