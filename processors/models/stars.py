"""Old starlight: the atmosphere of a cool giant and its dusty wind, behind interstellar dust."""

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.models.grid import (
    WAVELENGTH_UM,
    compute_gaussian_profile,
    compute_power_law_fractions,
    compute_thermal_emission,
    normalise_luminosity,
)
from sedcat.processors.physics.dust import compute_extinction, compute_silicate_extinction
from sedcat.processors.physics.radiation import compute_planck

H_MINUS_THRESHOLD_UM = 1.644
MIN_WIND_K, MAX_WIND_K, WIND_SLOPE = 100.0, 600.0, -1.0
"""The wind's luminosity per unit ln T goes as T^-WIND_SLOPE over this range."""


def _compute_relative_opacity() -> Float64Array:
    """The gas's opacity (W,) over its mean. Its minimum makes the bump at 1.6 um."""
    x = WAVELENGTH_UM / H_MINUS_THRESHOLD_UM
    bound_free = (4 * x * (1 - x)).clip(0) ** 1.5
    free_free = 0.2 * x**2
    carbon_monoxide = 0.4 * compute_gaussian_profile(2.5, 0.05) + 6 * compute_gaussian_profile(
        4.8, 0.09
    )
    metal_lines = 0.5
    return np.asarray((bound_free + free_free + carbon_monoxide + metal_lines) / 1.1)


def _compute_circumstellar_dust() -> Float64Array:
    """Unit-luminosity f_nu (W,) of the thin silicate winds of asymptotic giant branch stars."""
    fractions = compute_power_law_fractions(MIN_WIND_K, MAX_WIND_K, slope=WIND_SLOPE)
    return compute_thermal_emission(fractions, compute_silicate_extinction(WAVELENGTH_UM, "local"))


def compute_starlight(
    temperature: Float64Array, av: Float64Array, log_dust: Float64Array
) -> Float64Array:
    """Unit-luminosity f_nu with shape (n, W), from parameters with shape (n, 1)."""
    # Each wavelength shows the layer of an Eddington atmosphere where its own depth is 2/3.
    layer_k = temperature * ((1 + 1 / _compute_relative_opacity()) / 2) ** 0.25
    photosphere = normalise_luminosity(compute_planck(WAVELENGTH_UM, layer_k))
    intrinsic = photosphere + 10**log_dust * _compute_circumstellar_dust()
    return normalise_luminosity(intrinsic * 10 ** (-0.4 * av * compute_extinction(WAVELENGTH_UM)))
