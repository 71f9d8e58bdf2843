"""Simulated mid-infrared spectra, of which about 40% of pairs link, as in real samples of AGN."""

import numpy as np
import pyarrow as pa

from sedcat.processors.physics.dust import compute_absorption_opacity
from sedcat.processors.similarity.spectra import Spectra, bin_edges
from sedcat.schemas.settings.similarity import SimilaritySettings

REST_UM = np.geomspace(5.15, 35.25, 300)
"""Covers 75 of the default bins."""
PAH_BANDS = (
    (6.2, 0.12, 1.0),
    (7.7, 0.35, 1.8),
    (8.6, 0.2, 0.6),
    (11.3, 0.15, 1.1),
    (12.7, 0.2, 0.6),
)


def simulate_rest_fluxes(n, rng):
    """(n, W) fluxes and errors: AGN and starbursts behind dust, with a few buried nuclei."""
    x = REST_UM / 15
    pah = sum(h * np.exp(-0.5 * ((REST_UM - centre) / w) ** 2) for centre, w, h in PAH_BANDS)
    starburst = 0.8 * x**2.6 + 0.1 + 0.7 * pah
    slope, bend = rng.normal(1.0, 0.37, (n, 1)), rng.normal(0.2, 0.2, (n, 1))
    agn = x ** (slope - bend * np.log(x))
    share = rng.beta(0.4, 0.9, (n, 1))
    column = rng.exponential(np.where(rng.random((n, 1)) < 0.1, 1.2e-3, 1.5e-4)).clip(max=3e-3)
    flux = (share * starburst + (1 - share) * agn) * np.exp(
        -compute_absorption_opacity(REST_UM) * column
    )
    flux *= rng.lognormal(-1, 1, (n, 1))
    background = np.median(flux, axis=1, keepdims=True) / rng.uniform(10, 100, (n, 1))
    error = np.hypot(background, 0.02 * flux)
    return rng.normal(flux, error), error


def simulate_binned_spectra(n, rng):
    """The same spectra in the default bins, with the default error floor."""
    settings = SimilaritySettings()
    bins = np.searchsorted(bin_edges(settings), REST_UM) - 1
    members = (bins[:, None] == np.arange(settings.n_bins)).astype(float)
    counts = np.where(members.any(axis=0), members.sum(axis=0), np.nan)
    flux, error = simulate_rest_fluxes(n, rng)
    flux, error = flux @ members / counts, np.sqrt(error**2 @ members) / counts
    return Spectra(flux, np.maximum(error, settings.error_floor * np.abs(flux)))


def simulate_survey_tables(n, *, seed=0, prefix="S"):
    """Objects and spectra, in the plain input form."""
    rng = np.random.default_rng(seed)
    flux, error = simulate_rest_fluxes(n, rng)
    names, redshift = [f"{prefix}{i:05}" for i in range(n)], rng.uniform(0.01, 0.08, n)
    spectra = {
        "object": pa.array(names).take(np.repeat(np.arange(n), len(REST_UM))),
        "wavelength_um": np.outer(1 + redshift, REST_UM).ravel(),
        "flux_jy": flux.ravel(),
        "error_jy": error.ravel(),
    }
    return pa.table({"object": names, "redshift": redshift}), pa.table(spectra)
