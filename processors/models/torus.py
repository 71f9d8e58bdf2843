"""Dust heated by an active nucleus, with the tail of its accretion disc."""

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.models.grid import (
    EXTINCTION,
    OPACITY,
    TEMPERATURE_K,
    WAVELENGTH_UM,
    compute_power_law_fractions,
    compute_thermal_emission,
    integrate_luminosity,
    normalise_luminosity,
)
from sedcat.processors.physics.dust import compute_silicate_extinction

SUBLIMATION_K = 1400.0
SILICATE_LIMIT_K = 600.0
"""Hotter dust is taken to be large carbon grains, which have no features."""
DISC_RATIO = 0.4
"""The disc's nu f_nu at 1 um over the dust's at 3 um, typical of unobscured quasars."""
MAX_DISC_EXCESS = 2.5
"""A torus with little cool dust covers little of the sky, so its disc is relatively brighter."""
SCATTERED_FRACTION = 0.001
"""Fraction of the light that is scattered around the obscuring dust."""
MIN_SCREEN_K, MAX_SCREEN_K = 45.0, 170.0
"""Temperature range of the obscuring dust around the coolest torus."""


def _compute_dust_emission(fractions: Float64Array, tau_cloud: Float64Array) -> Float64Array:
    carbon_fractions = fractions / (1 + (SILICATE_LIMIT_K / TEMPERATURE_K) ** 6)
    carbon = compute_thermal_emission(carbon_fractions, 1 / (1 + (WAVELENGTH_UM / 20) ** 2))
    # The silicate features of a cloud fade as it becomes opaque.
    emissivity = -np.expm1(-tau_cloud * compute_silicate_extinction(WAVELENGTH_UM, "local"))
    silicates = compute_thermal_emission(fractions - carbon_fractions, emissivity)
    carbon_fraction = carbon_fractions.sum(1, keepdims=True) / fractions.sum(1, keepdims=True)
    return np.asarray(silicates + carbon_fraction * (carbon - silicates))


def _compute_screen_emission(log_t_out: Float64Array, log_tau: Float64Array) -> Float64Array:
    """Unit-luminosity f_nu of the obscuring dust, which lies outside the torus and is cooler."""
    coldest_k = MIN_SCREEN_K * np.sqrt(10**log_t_out / 56)
    fractions = compute_power_law_fractions(coldest_k, MAX_SCREEN_K, slope=2)
    return compute_thermal_emission(fractions, -np.expm1(-(10**log_tau) * OPACITY))


def compute_torus(
    slope: Float64Array,
    log_t_out: Float64Array,
    log_tau_cloud: Float64Array,
    log_tau: Float64Array,
    log_covering: Float64Array,
    *,
    disc_ratio: float = DISC_RATIO,
) -> Float64Array:
    """Unit-luminosity f_nu with shape (n, W), from parameters with shape (n, 1)."""
    dust = _compute_dust_emission(
        compute_power_law_fractions(10**log_t_out, SUBLIMATION_K, slope=slope), 10**log_tau_cloud
    )
    at_3_um = dust[:, [np.searchsorted(WAVELENGTH_UM, 3)]]
    # A thin disc has f_nu ~ nu^(1/3), and falls away beyond the peak of its coolest ring.
    disc_ratio_at_slope = disc_ratio * (1 + MAX_DISC_EXCESS / (1 + np.exp(4 * slope + 2)))
    disc = (
        disc_ratio_at_slope
        / 3
        * at_3_um
        * WAVELENGTH_UM ** (-1 / 3)
        / (1 + (WAVELENGTH_UM / 5) ** 3)
    )
    transmission = np.exp(-(10**log_tau) * EXTINCTION)
    # The screen intercepts a fraction of all sight lines, and re-emits isotropically.
    absorbed = 10**log_covering * integrate_luminosity((dust + disc) * (1 - transmission))
    reemitted = absorbed * _compute_screen_emission(log_t_out, log_tau)
    return normalise_luminosity((dust + disc) * (transmission + SCATTERED_FRACTION) + reemitted)
