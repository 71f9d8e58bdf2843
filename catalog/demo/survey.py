"""Simulated observations of the simulated population."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from sedcat.demo.population import draw_population
from sedcat.processors.arrays import Float64Array
from sedcat.processors.emulators.library import L_SUN
from sedcat.processors.models.grid import WAVELENGTH_UM
from sedcat.processors.physics.bands import get_builtin_band
from sedcat.processors.physics.cosmology import compute_jy_per_l_nu
from sedcat.schemas.settings.root import Settings

SPECTRUM_UM = np.geomspace(5.2, 38.0, 360)
"""The range and sampling of Spitzer's low-resolution IRS modules."""
NOISE_JY = {
    "twomass_J": 8e-5,
    "twomass_Ks": 1.3e-4,
    "wise_w1": 2e-5,
    "wise_w2": 3e-5,
    "wise_w3": 2e-4,
    "wise_w4": 1e-3,
    "herschel_pacs_70": 5e-3,
    "herschel_pacs_160": 1e-2,
    "herschel_spire_250": 7e-3,
    "herschel_spire_350": 7e-3,
    "herschel_spire_500": 8e-3,
}
CALIBRATION_ERROR = 0.04
DETECTION_SIGMA = 3.0


@dataclass(frozen=True)
class SimulatedSurvey:
    """Tables in the plain input form, for `add_objects`, `add_spectra` and `add_photometry`."""

    objects: pl.DataFrame
    spectra: pl.DataFrame
    photometry: pl.DataFrame


def simulate_survey(n: int = 100, *, n_photometry: int = 12, seed: int = 0) -> SimulatedSurvey:
    """`n` galaxies with spectra, of which `n_photometry`, of every AGN fraction, have photometry.

    The input parameters are the `true_*` columns of `objects`.
    """
    rng = np.random.default_rng(seed)
    population = draw_population(n, rng)
    redshift = rng.uniform(0.03, 0.2, n).round(4)
    flux_scale = compute_jy_per_l_nu(redshift, None, Settings.model_validate({}).cosmology)
    flux_jy = population.l_nu * L_SUN * flux_scale[:, None]
    observed_um = WAVELENGTH_UM * (1 + redshift[:, None])
    names = pl.Series("object", [f"SIM-{i:0{max(3, len(str(n)))}}" for i in range(1, n + 1)])
    truth = {f"true_{key.replace('.', '_')}": v.round(3) for key, v in population.truth.items()}
    objects = pl.DataFrame(
        {"object": names, "redshift": redshift, "simulated": True, "true_class": population.kind}
        | truth
    )
    ranks = np.linspace(0, n - 1, min(n_photometry, n)).round().astype(int)
    chosen = np.sort(np.argsort(population.truth["agn_fraction"], kind="stable")[ranks])
    return SimulatedSurvey(
        objects,
        _simulate_spectra(names, observed_um, flux_jy, rng),
        _simulate_photometry(names[chosen], observed_um[chosen], flux_jy[chosen], rng),
    )


def _interpolate_seds(
    wavelength_um: Float64Array, observed_um: Float64Array, flux_jy: Float64Array
) -> Float64Array:
    """SEDs (n, W), each on its own wavelengths, interpolated at M wavelengths: shape (n, M)."""
    rows = zip(np.log(observed_um), np.log(flux_jy), strict=True)
    log_flux = [np.interp(np.log(wavelength_um), *row) for row in rows]
    return np.exp(np.reshape(log_flux, (len(flux_jy), len(wavelength_um))))


def _simulate_spectra(
    names: pl.Series, observed_um: Float64Array, flux_jy: Float64Array, rng: np.random.Generator
) -> pl.DataFrame:
    true_jy = _interpolate_seds(SPECTRUM_UM, observed_um, flux_jy)
    # The background rises to the red, and fainter targets are given longer exposures.
    signal_to_noise = rng.uniform(25, 80, (len(names), 1))
    background = np.median(true_jy, axis=1, keepdims=True) * SPECTRUM_UM / 20 / signal_to_noise
    error_jy = np.hypot(background, 0.02 * true_jy)
    return pl.DataFrame(
        {
            "object": names.gather(np.repeat(np.arange(len(names)), len(SPECTRUM_UM))),
            "wavelength_um": np.tile(SPECTRUM_UM, len(names)),
            "flux_jy": rng.normal(true_jy, error_jy).ravel(),
            "error_jy": error_jy.ravel(),
        }
    )


def _simulate_photometry(
    names: pl.Series, observed_um: Float64Array, flux_jy: Float64Array, rng: np.random.Generator
) -> pl.DataFrame:
    tables = []
    for name, noise_jy in NOISE_JY.items():
        band = get_builtin_band(name)
        true_jy = _interpolate_seds(band.wavelength_um, observed_um, flux_jy) @ band.weights
        error_jy = np.hypot(noise_jy, CALIBRATION_ERROR * true_jy)
        measured_jy = rng.normal(true_jy, error_jy)
        is_limit = measured_jy < DETECTION_SIGMA * noise_jy
        columns = {
            "flux_jy": np.where(is_limit, DETECTION_SIGMA * noise_jy, measured_jy),
            "error_jy": np.where(is_limit, np.nan, error_jy),
            "limit_sigma": np.where(is_limit, DETECTION_SIGMA, np.nan),
        }
        table = pl.DataFrame({"object": names} | columns, nan_to_null=True)
        tables.append(table.insert_column(1, pl.lit(name).alias("band")))
    return pl.concat(tables).sort("object", maintain_order=True)
