"""Bayes factors from arrays of binned fluxes."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sedcat.processors.arrays import Float64Array, IndexArray
from sedcat.processors.similarity.kernel.integrands import PAIR
from sedcat.processors.similarity.kernel.peaks import PEAKS
from sedcat.processors.similarity.kernel.tile import BIN, RESULT, compare_tile
from sedcat.processors.similarity.spectra import MAX_SNR, MIN_SIGNAL, SIGNAL_CAP, Spectra
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.settings.similarity import MAX_BINS, SimilaritySettings

Columns = dict[str, NDArray[Any]]


def compare_spectra(
    a: Spectra,
    b: Spectra,
    opacity: Float64Array,
    settings: SimilaritySettings,
    *,
    n_partners: IndexArray | None = None,
) -> Columns:
    """Columns of the `pairs` table, with `a` and `b` as row indices.

    Row i of `a` is compared with the first `n_partners[i]` rows of `b` (default: all). A pair is
    omitted if it shares fewer than `min_bins` bins, or fails the minimum-signal test in those.
    """
    if n_partners is None:
        n_partners = np.full(len(a.flux), len(b.flux))
    return _run_kernel(a, b, n_partners, opacity, settings.max_column, _get_rules(settings))


def compare_listed_pairs(
    spectra: Spectra, pairs: IndexArray, opacity: Float64Array, settings: SimilaritySettings
) -> Columns:
    """As `compare_spectra`, for the rows in `pairs` (P, 2), which is sorted by its first column."""
    rows_a, n_partners = np.unique(pairs[:, 0], return_counts=True)
    rows_b, partners = np.unique(pairs[:, 1], return_inverse=True)
    a, b, rules = spectra[rows_a], spectra[rows_b], _get_rules(settings)
    columns = _run_kernel(a, b, n_partners, opacity, settings.max_column, rules, partners)
    return columns | {"a": rows_a[columns["a"]], "b": rows_b[columns["b"]]}


def log10_bayes_factor(
    flux_a: ArrayLike,
    error_a: ArrayLike,
    flux_b: ArrayLike,
    error_b: ArrayLike,
    opacity: ArrayLike,
    max_column: float,
) -> float:
    """Compare two binned spectra by Farrah et al. (2009) eq. A29, with no scaling or quality cut.

    Parameters
    ----------
    flux_a, error_a, flux_b, error_b
        The flux and one-sigma error in each of B bins, in any one unit. Scalars are broadcast.
    opacity
        The dust opacity in each bin, in cm2/g.
    max_column
        The upper limit on the sum of the two dust columns, in g/cm2.

    Returns
    -------
    log10 R, which is negative if the spectra are alike.

    Examples
    --------
    >>> from sedcat.processors.similarity.compare import log10_bayes_factor
    >>> log10_bayes_factor([1, 2, 3], 0.1, [1, 2, 3], 0.1, [600, 2000, 700], max_column=0.02) < 0
    True
    """
    try:
        arrays = np.array(np.broadcast_arrays(flux_a, error_a, flux_b, error_b, opacity), float)
    except ValueError as error:
        raise SedcatError(f"arrays must be numeric and of equal length: {error}") from None
    if arrays.ndim != 2 or not 3 <= arrays.shape[1] <= MAX_BINS:
        raise SedcatError(f"array shape must be (3,) to ({MAX_BINS},), got {arrays.shape[1:]}")
    if not (np.isfinite(arrays).all() and (arrays[[1, 3, 4]] > 0).all() and max_column > 0):
        raise SedcatError("fluxes must be finite, and errors, opacities and max_column positive")
    if (np.abs(arrays[[0, 2]]) > MAX_SNR * arrays[[1, 3]]).any():
        raise SedcatError(f"signal-to-noise must not exceed {MAX_SNR:g}")
    a, b = Spectra(arrays[:1], arrays[1:2]), Spectra(arrays[2:3], arrays[3:4])
    columns = _run_kernel(a, b, np.ones(1, int), arrays[4], max_column, (1, False, 0.0, 0.0))
    return float(columns["log10_r"][0])


def log10_poisson_bayes_factor(counts_a: ArrayLike, counts_b: ArrayLike) -> float:
    """Compare two spectra of photon counts, with no dust, by Farrah et al. (2009) eq. A19.

    Parameters
    ----------
    counts_a, counts_b
        Non-negative integer counts in the same bins.

    Returns
    -------
    log10 R.

    Examples
    --------
    >>> from sedcat.processors.similarity.compare import log10_poisson_bayes_factor
    >>> round(log10_poisson_bayes_factor([1, 0], [0, 1]), 3)
    0.176
    """
    from scipy.special import betaln

    a, b = np.asarray(counts_a, dtype=float), np.asarray(counts_b, dtype=float)
    if a.ndim != 1 or a.shape != b.shape:
        raise SedcatError(f"counts must be 1-D and of equal length, got {a.shape} and {b.shape}")
    if not all((np.isfinite(n) & (n >= 0) & (n == np.round(n))).all() for n in (a, b)):
        raise SedcatError("counts_a and counts_b must be non-negative integers")
    return float(betaln(a + 1, b + 1).sum() - betaln(a.sum() + 1, b.sum() + 1)) / math.log(10)


def _get_rules(settings: SimilaritySettings) -> tuple[int, bool, float, float]:
    return settings.min_bins, settings.scale, SIGNAL_CAP, MIN_SIGNAL


def _run_kernel(
    a: Spectra,
    b: Spectra,
    n_partners: IndexArray,
    opacity: Float64Array,
    max_column: float,
    rules: tuple[int, bool, float, float],
    partners: IndexArray | None = None,
) -> Columns:
    results = np.empty(n_partners.sum(), RESULT)
    scratch = np.empty(1, PAIR)[0], np.empty(1, PEAKS)[0]
    depth = opacity * max_column
    partners = np.empty(0, np.intp) if partners is None else partners
    bins = _pack_bins(a), _pack_bins(b)
    count = compare_tile(*bins, n_partners, partners, depth, rules, *scratch, results)
    results = results[:count]
    if not np.isfinite(results["ln_r"]).all():
        raise FloatingPointError("a Bayes factor is not finite")
    return {
        "a": results["a"].copy(),
        "b": results["b"].copy(),
        "log10_r": (results["ln_r"] / math.log(10)).astype(np.float32),
        "n_bins": results["n_bins"].astype(np.int16),
        "chi2": results["chi2"].astype(np.float32),
        "log10_ratio": (results["ln_ratio"] / math.log(10)).astype(np.float32),
        "column_difference": (results["x"] * max_column).astype(np.float32),
    }


def _pack_bins(spectra: Spectra) -> NDArray[Any]:
    covered = np.isfinite(spectra.flux)
    error = np.where(covered, spectra.error, 1.0)
    bins = np.empty(covered.shape, BIN)
    bins["covered"] = covered
    bins["flux"] = np.where(covered, spectra.flux, 0.0)
    bins["snr"] = bins["flux"] / error
    bins["log_error"] = np.log(error)
    bins["ranked"] = np.argsort(spectra.flux, axis=1)
    return bins
