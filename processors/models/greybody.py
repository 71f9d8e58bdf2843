"""Optically thin dust at one temperature."""

from sedcat.processors.arrays import Float64Array
from sedcat.processors.models.grid import (
    SOLAR_POWER_PER_PLANCK,
    WAVELENGTH_UM,
    integrate_luminosity,
    normalise_luminosity,
)
from sedcat.processors.physics.radiation import compute_planck

FLOOR = 1e-6
"""Floor on the Wien side, as a fraction of the peak, so that log flux can be emulated."""
OPACITY_350_UM = 1.92
"""In cm2 per gram of dust, for Draine's (2003) R_V = 3.1 grains."""


def compute_greybody(temperature: Float64Array, beta: Float64Array) -> Float64Array:
    """f_nu = nu^beta B_nu(T) with shape (n, W), from parameters with shape (n, 1)."""
    f_nu = WAVELENGTH_UM**-beta * compute_planck(WAVELENGTH_UM, temperature)
    return normalise_luminosity(f_nu + FLOOR * f_nu.max(axis=1, keepdims=True))


def compute_greybody_mass(temperature: Float64Array, beta: Float64Array) -> Float64Array:
    """Return the dust mass (n, 1) in M_sun per L_sun."""
    opacity = OPACITY_350_UM * (350 / WAVELENGTH_UM) ** beta
    power = integrate_luminosity(opacity * compute_planck(WAVELENGTH_UM, temperature))
    return 1 / (SOLAR_POWER_PER_PLANCK * power)
