"""Emission of polycyclic aromatic hydrocarbons, heated by one photon at a time."""

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.models.grid import (
    WAVELENGTH_UM,
    compute_power_law_fractions,
    compute_thermal_emission,
)

# Draine & Li (2007), Table 1: wavelength (um), fractional width, and integrated cross-section per
# carbon atom (1e-20 cm) of neutral and of ionised molecules. C-H modes scale with H/C.
_CARBON_MODES = (
    (5.27, 0.034, 2.5, 20),
    (5.70, 0.035, 4, 32),
    (6.22, 0.030, 29.4, 235),
    (6.69, 0.070, 7.35, 59),
    (7.417, 0.126, 20.8, 181),
    (7.598, 0.044, 18.1, 163),
    (7.85, 0.053, 21.9, 197),
    (14.19, 0.025, 0.45, 0.45),
    (15.9, 0.020, 0.04, 0.04),
    (16.45, 0.014, 0.5, 0.5),
    (17.04, 0.065, 2.22, 2.22),
    (17.375, 0.012, 0.11, 0.11),
    (17.87, 0.016, 0.067, 0.067),
    (18.92, 0.10, 0.10, 0.17),
    (15.0, 0.8, 50, 50),
)
_HYDROGEN_MODES = (
    (3.3, 0.012, 394, 89.4),
    (8.33, 0.052, 6.94, 48),
    (8.61, 0.039, 27.8, 194),
    (10.68, 0.020, 0.3, 0.3),
    (11.23, 0.012, 18.9, 17.7),
    (11.33, 0.032, 52, 49),
    (11.99, 0.045, 24.2, 20.5),
    (12.62, 0.042, 35, 31),
    (12.69, 0.013, 1.3, 1.3),
    (13.48, 0.040, 8, 8),
)
HYDROGEN_PER_CARBON = 0.47
IONISED_FRACTION = 0.65
CONTINUUM = 20.0
"""Cross-section between the features at 5 um, in their units. It falls as 1 / wavelength."""
_MIN_FEATURE_WIDTH = 0.025  # The wavelength grid would undersample narrower features.


def _compute_cross_section(modes: tuple[tuple[float, ...], ...]) -> Float64Array:
    """A sum of Drude profiles, with shape (W,)."""
    centre, width, neutral, ionised = np.array(modes).T[..., None]
    width = width.clip(_MIN_FEATURE_WIDTH)
    strength = neutral + IONISED_FRACTION * (ionised - neutral)
    detuning = WAVELENGTH_UM / centre - centre / WAVELENGTH_UM
    return np.asarray((2 / np.pi * width * centre * strength / (detuning**2 + width**2)).sum(0))


def compute_pah_emission() -> Float64Array:
    """A unit-luminosity spectrum (W,), which does not depend on the strength of the heating."""
    features = _compute_cross_section(_CARBON_MODES) + HYDROGEN_PER_CARBON * _compute_cross_section(
        _HYDROGEN_MODES
    )
    # Each molecule radiates as it cools from a peak temperature that depends on its size.
    return compute_thermal_emission(
        compute_power_law_fractions(100, 900, slope=0), features + CONTINUUM * 5 / WAVELENGTH_UM
    )
