"""Thermal radiation."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

HC_OVER_K_UM = 14387.769
"""The second radiation constant, in um K."""


def compute_planck(wavelength_um: ArrayLike, temperature_k: ArrayLike) -> NDArray[np.float64]:
    """B_nu up to a constant factor, broadcast over both arguments."""
    wavelength = np.asarray(wavelength_um, dtype=float)
    x = HC_OVER_K_UM / (wavelength * np.asarray(temperature_k, dtype=float))
    return np.asarray(np.exp(-x) / (-np.expm1(-x) * wavelength**3))
