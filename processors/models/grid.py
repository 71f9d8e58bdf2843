"""The wavelengths and temperatures on which the built-in libraries are computed."""

import numpy as np
from numpy.typing import ArrayLike

from sedcat.processors.arrays import Float64Array
from sedcat.processors.emulators import library
from sedcat.processors.physics.dust import compute_absorption_opacity, compute_silicate_extinction
from sedcat.processors.physics.radiation import compute_planck

_CUTOFF_WIDTH = 0.2  # in ln T


def _build_wavelength_grid() -> Float64Array:
    """Steps in ln(wavelength) are finest where PAH features, lines and silicates are."""
    knots_um = [0.5, 2.8, 3.1, 3.5, 5.5, 19.0, 36.0, 60.0, 2000.0]
    steps = [0.04, 0.04, 0.008, 0.008, 0.012, 0.012, 0.016, 0.05, 0.06]
    wavelengths = [knots_um[0]]
    while wavelengths[-1] < knots_um[-1]:
        wavelengths.append(wavelengths[-1] * np.exp(np.interp(wavelengths[-1], knots_um, steps)))
    return np.array([*wavelengths[:-1], knots_um[-1]])


WAVELENGTH_UM = _build_wavelength_grid()
TEMPERATURE_K = np.geomspace(5, 2500, 120)
OPACITY = compute_absorption_opacity(WAVELENGTH_UM) / compute_absorption_opacity(9.7)
"""Opacity of emitting grains, relative to the silicate feature at 9.7 um."""
EXTINCTION = np.minimum(
    compute_silicate_extinction(WAVELENGTH_UM, "centre"),
    np.where(WAVELENGTH_UM > 12, OPACITY, np.inf),
)
"""Relative extinction: measured up to 12 um, where the model's feature is too blue."""
FREQUENCY_HZ = library.C_UM / WAVELENGTH_UM
_FREQUENCY_WIDTH_HZ = library.integrate_luminosity(WAVELENGTH_UM, np.eye(len(WAVELENGTH_UM)))


def integrate_luminosity(f_nu: Float64Array) -> Float64Array:
    """The integral over frequency of spectra (..., W), with shape (..., 1)."""
    return (f_nu @ _FREQUENCY_WIDTH_HZ)[..., None]


def normalise_luminosity(f_nu: Float64Array) -> Float64Array:
    """Spectra (..., W) scaled to unit luminosity."""
    return f_nu / integrate_luminosity(f_nu)


BLACKBODIES = compute_planck(WAVELENGTH_UM, TEMPERATURE_K[:, None])
"""Shape (T, W)."""
SOLAR_POWER_PER_PLANCK = 4 * np.pi * 3.972892e-4 * 1.98841e33 / library.L_SUN
"""4 pi times 2hc / um^3 (cgs), which `compute_planck` omits, times M_sun / L_sun (cgs)."""


def compute_gaussian_profile(centre_um: float, width: float) -> Float64Array:
    """A profile (W,) with unit peak, and a standard deviation of `width` in ln(wavelength)."""
    return np.exp(-((np.log(WAVELENGTH_UM / centre_um) / width) ** 2) / 2)


def compute_thermal_emission(fractions: Float64Array, emissivity: Float64Array) -> Float64Array:
    """Unit-luminosity spectra (..., W) of dust with an `emissivity` (..., W).

    `fractions` (..., T) is proportional to the luminosity radiated at each temperature.
    """
    power = (emissivity * _FREQUENCY_WIDTH_HZ) @ BLACKBODIES.T
    return normalise_luminosity((fractions / power) @ BLACKBODIES * emissivity)


def compute_dust_mass(fractions: Float64Array, opacity: Float64Array) -> Float64Array:
    """Return the solar masses (..., 1) of dust that radiate one solar luminosity.

    `fractions` (..., T) is as for `compute_thermal_emission`, and `opacity` (..., W) is in cm2/g.
    """
    power = (opacity * _FREQUENCY_WIDTH_HZ) @ BLACKBODIES.T * SOLAR_POWER_PER_PLANCK
    mass = (fractions / power).sum(axis=-1, keepdims=True) / fractions.sum(axis=-1, keepdims=True)
    return np.asarray(mass)


def compute_power_law_fractions(
    coldest_k: ArrayLike, hottest_k: float, *, slope: ArrayLike
) -> Float64Array:
    """Luminosity fractions (..., T) proportional to T^-slope per unit ln T, with tanh cut-offs."""
    above = 1 + np.tanh(np.log(TEMPERATURE_K / np.asarray(coldest_k)) / _CUTOFF_WIDTH)
    below = 1 + np.tanh(np.log(hottest_k / TEMPERATURE_K) / _CUTOFF_WIDTH)
    return np.asarray(above * below * TEMPERATURE_K ** -np.asarray(slope, dtype=float))
