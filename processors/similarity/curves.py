"""Best-fit curves of a pair under the "same" hypothesis: Fig. 1 of Farrah et al. (2009)."""

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.similarity.compare import Columns, compare_spectra
from sedcat.processors.similarity.spectra import Spectra, bin_centres, bin_opacity
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.settings.similarity import SimilaritySettings


def compute_pair_curves(a: Spectra, b: Spectra, settings: SimilaritySettings) -> Columns:
    """One row for each bin that two spectra (1, B) share.

    Only the column difference is constrained, so the less obscured source has zero column.
    """
    opacity = bin_opacity(settings)
    shared = np.isfinite(a.flux[0] + b.flux[0])
    fit = compare_spectra(a, b, opacity, settings)
    if not len(fit["a"]):
        raise SedcatError(
            f"The two spectra share {shared.sum()} bins; similarity.min_bins is "
            f"{settings.min_bins}."
            if shared.sum() < settings.min_bins
            else "The two spectra are not compared: signal-to-noise in shared bins is too low."
        )
    flux_a, error_a, flux_b, error_b = (x[0, shared] for x in (a.flux, a.error, b.flux, b.error))
    depth = opacity[shared] * float(fit["column_difference"][0])
    log_ratio = np.log(10) * float(fit["log10_ratio"][0]) - depth
    model_a, model_b = _fit_constrained_fluxes(flux_a, error_a, flux_b, error_b, log_ratio)
    return {
        "wavelength_um": bin_centres(settings)[shared],
        "flux_a_jy": flux_a,
        "error_a_jy": error_a,
        "model_a_jy": model_a,
        "intrinsic_a_jy": model_a * np.exp(np.maximum(depth, 0)),
        "flux_b_jy": flux_b,
        "error_b_jy": error_b,
        "model_b_jy": model_b,
        "intrinsic_b_jy": model_b * np.exp(np.maximum(-depth, 0)),
        "log10_r": fit["log10_r"].repeat(len(depth)),
        "chi2": fit["chi2"].repeat(len(depth)),
    }


def _fit_constrained_fluxes(
    flux_a: Float64Array,
    error_a: Float64Array,
    flux_b: Float64Array,
    error_b: Float64Array,
    log_ratio: Float64Array,
) -> tuple[Float64Array, Float64Array]:
    """Non-negative weighted least-squares fluxes, subject to ln(A / B) = `log_ratio`."""
    p, q = np.exp(np.minimum(log_ratio, 0)), np.exp(np.minimum(-log_ratio, 0))
    projection = p * flux_a / error_a**2 + q * flux_b / error_b**2
    total = np.maximum(projection, 0) / ((p / error_a) ** 2 + (q / error_b) ** 2)
    return p * total, q * total
