"""Dust heated by stars: a diffuse medium with PAHs, and warm clouds around the youngest stars.

The constants that fix the subcomponents' shapes were calibrated on star-forming galaxies' spectra
and on physical models of them; docs/builtin-libraries.md lists them.
"""

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.models.grid import (
    BLACKBODIES,
    EXTINCTION,
    FREQUENCY_HZ,
    OPACITY,
    TEMPERATURE_K,
    WAVELENGTH_UM,
    compute_dust_mass,
    compute_gaussian_profile,
    compute_power_law_fractions,
    compute_thermal_emission,
    integrate_luminosity,
    normalise_luminosity,
)
from sedcat.processors.models.pah import compute_pah_emission
from sedcat.processors.physics.dust import compute_absorption_opacity
from sedcat.processors.physics.radiation import HC_OVER_K_UM, compute_planck

LOCAL_TEMPERATURE_K = 18.0
"""Temperature of large grains in the radiation field near the Sun, U = 1."""
TEMPERATURE_SPREAD = 0.2
"""Scatter in ln T, from the range of grain sizes and radiation fields in the diffuse medium."""
SMALL_GRAIN_FRACTION = 0.4
"""Fraction of the warm clouds' luminosity emitted by small grains."""
MIN_HOT_K, MAX_HOT_K, HOT_SLOPE = 100.0, 800.0, 2.5
"""The hot dust's luminosity per unit ln T goes as T^-HOT_SLOPE over this range."""
HOT_OPACITY = 1 / (WAVELENGTH_UM * np.hypot(WAVELENGTH_UM, 25))
HOT_DUST_FIELD = 20.0
"""The U at which the hot dust has half of its share in `log_hot`."""
CONTINUUM_K, CONTINUUM_FRACTION = 750.0, 0.04
"""The near-infrared continuum of the smallest grains, as a fraction of the PAHs' luminosity."""
COMPACT_FIELD, MAX_COMPACT_FIELD = 50.0, 1000.0
"""The cold dust's depth is the mid-infrared's times U / COMPACT_FIELD, with U saturating at the
maximum. Intense starbursts are compact, and the most obscured are opaque even at 100 um."""
ICE = 0.14 * (compute_gaussian_profile(6.05, 0.04) + 3 * compute_gaussian_profile(3.05, 0.045))
"""The two bands of water ice, relative to the depth at 9.7 um."""
FREE_FREE_PER_HZ = 8.4e-17
"""L_nu at 1 GHz over the dust's luminosity, for the star formation that heats the dust."""
LINES = {12.81: 5e-4, 15.56: 1.5e-4, 18.71: 2e-4, 33.48: 4e-4, 34.82: 5e-4}
"""[Ne II], [Ne III], [S III] twice and [Si II]: um, and a typical share of the luminosity."""
LINE_WIDTH = 0.012


def _compute_equilibrium_temperature(log_u: Float64Array) -> Float64Array:
    """The temperature at which large grains radiate what they absorb."""
    log_t = np.log(TEMPERATURE_K)
    log_power = np.log10(integrate_luminosity(OPACITY * BLACKBODIES)[:, 0])
    local_power = np.interp(np.log(LOCAL_TEMPERATURE_K), log_t, log_power)
    return np.exp(np.interp(local_power + log_u, log_power, log_t))


def _compute_cold_fractions(cold_k: Float64Array) -> Float64Array:
    return np.exp(-((np.log(TEMPERATURE_K / cold_k) / TEMPERATURE_SPREAD) ** 2) / 2)


def _compute_cold_depth(log_u: Float64Array, log_tau: Float64Array) -> Float64Array:
    field = 1 / (10**-log_u + 1 / MAX_COMPACT_FIELD)
    return np.asarray(10**log_tau * field / COMPACT_FIELD * OPACITY)


def _compute_warm_fractions(cold_k: Float64Array) -> Float64Array:
    """Dust in a power law of stronger fields: above 45 K, and well above the cold dust."""
    return compute_power_law_fractions((45**4 + (1.5 * cold_k) ** 4) ** 0.25, 600, slope=2.2)


def _compute_warm_dust(cold_k: Float64Array) -> Float64Array:
    large_grains = compute_thermal_emission(_compute_warm_fractions(cold_k), OPACITY)
    # Small carbon grains are stochastically heated over a wide temperature range, and featureless.
    small_grain_opacity = 1 / (WAVELENGTH_UM * np.hypot(WAVELENGTH_UM, 40))
    small_grains = compute_thermal_emission(
        compute_power_law_fractions(30, 400, slope=1), small_grain_opacity
    )
    return large_grains + SMALL_GRAIN_FRACTION * (small_grains - large_grains)


def _compute_hot_fraction(log_u: Float64Array, log_hot: Float64Array) -> Float64Array:
    """Return hot dust's share of the clouds. Galaxies with weak diffuse fields have little."""
    return np.asarray(10**log_hot / (1 + HOT_DUST_FIELD / 10**log_u))


def _compute_hot_dust() -> Float64Array:
    """Dust inside the ionised gas around young clusters, which is bright at low metallicity."""
    fractions = compute_power_law_fractions(MIN_HOT_K, MAX_HOT_K, slope=HOT_SLOPE)
    return compute_thermal_emission(fractions, HOT_OPACITY)


def _compute_ionised_gas() -> Float64Array:
    """Free-free emission at 10,000 K and the brightest lines, per unit dust luminosity."""
    cutoff = np.exp(-HC_OVER_K_UM / (10_000 * WAVELENGTH_UM))
    free_free = FREE_FREE_PER_HZ * (FREQUENCY_HZ / 1e9) ** -0.1 * cutoff
    lines = [
        fraction * normalise_luminosity(compute_gaussian_profile(um, LINE_WIDTH))
        for um, fraction in LINES.items()
    ]
    return np.asarray(free_free + np.sum(lines, axis=0))


def _compute_mid_infrared(
    log_u: Float64Array,
    log_warm: Float64Array,
    log_pah: Float64Array,
    log_tau: Float64Array,
    log_hot: Float64Array,
) -> Float64Array:
    """Return the emergent f_nu of everything except the cold dust."""
    depth = 10**log_tau * (EXTINCTION + ICE)
    hot, cold_k = _compute_hot_fraction(log_u, log_hot), _compute_equilibrium_temperature(log_u)
    clouds = (1 - hot) * _compute_warm_dust(cold_k) + hot * _compute_hot_dust()
    warm = 10**log_warm * (1 - 10**log_pah) * clouds * np.exp(-depth)
    # PAHs and gas emit from all depths of the medium, so their absorption features saturate.
    continuum = normalise_luminosity(compute_planck(WAVELENGTH_UM, CONTINUUM_K) / WAVELENGTH_UM**2)
    pahs = (1 - CONTINUUM_FRACTION) * compute_pah_emission() + CONTINUUM_FRACTION * continuum
    diffuse = 10**log_pah * pahs + _compute_ionised_gas()
    return np.asarray(warm + diffuse * -np.expm1(-depth) / depth)


def compute_starburst(
    log_u: Float64Array,
    log_warm: Float64Array,
    log_pah: Float64Array,
    log_tau: Float64Array,
    log_hot: Float64Array,
) -> Float64Array:
    """Unit-luminosity f_nu with shape (n, W), from parameters with shape (n, 1)."""
    cold_k = _compute_equilibrium_temperature(log_u)
    mid_infrared = _compute_mid_infrared(log_u, log_warm, log_pah, log_tau, log_hot)
    emissivity = -np.expm1(-_compute_cold_depth(log_u, log_tau))
    cold = compute_thermal_emission(_compute_cold_fractions(cold_k), emissivity)
    # The cold dust emits the remaining luminosity, including what it absorbs from the rest.
    return np.asarray(mid_infrared + (1 - integrate_luminosity(mid_infrared)) * cold)


def compute_starburst_mass(
    log_u: Float64Array,
    log_warm: Float64Array,
    log_pah: Float64Array,
    log_tau: Float64Array,
    log_hot: Float64Array,
) -> Float64Array:
    """Return the mass (n, 1) of cold and warm large grains, in M_sun per L_sun."""
    cold_k = _compute_equilibrium_temperature(log_u)
    cold_share = 1 - integrate_luminosity(
        _compute_mid_infrared(log_u, log_warm, log_pah, log_tau, log_hot)
    )
    warm_share = (
        10**log_warm
        * (1 - 10**log_pah)
        * (1 - _compute_hot_fraction(log_u, log_hot))
        * (1 - SMALL_GRAIN_FRACTION)
    )
    opacity = compute_absorption_opacity(WAVELENGTH_UM)
    depth = _compute_cold_depth(log_u, log_tau)
    escape_fraction = -np.expm1(-depth) / depth
    cold = compute_dust_mass(_compute_cold_fractions(cold_k), opacity * escape_fraction)
    warm = compute_dust_mass(_compute_warm_fractions(cold_k), opacity)
    return np.asarray(cold_share * cold + warm_share * warm)
