"""The peak wavelength of a host galaxy's dust emission."""

import numpy as np

from sedcat.processors.arrays import Float32Array, Float64Array
from sedcat.processors.physics.sed import PhysicalProperty

PEAK_WAVELENGTH = PhysicalProperty(
    "peak_wavelength_um",
    scales_with_amplitude=False,
    is_model_level=True,
    unit="um",
    description="Rest wavelength of the maximum of the continuum's L_nu, from 20 to 1000 um",
)

_STEP = 0.08  # in ln(wavelength)
_LOG_GRID = np.arange(np.log(20) - _STEP, np.log(1000) + _STEP, _STEP)
PEAK_SEARCH_UM = np.exp(_LOG_GRID + np.array([[-0.03], [0], [0.03]])).ravel()
"""Three offset copies of one grid. Their median rejects narrow emission lines."""


def find_peak_wavelength(log_l_nu: Float32Array | Float64Array) -> Float64Array:
    """Return the peak (n,) in um of log spectra (M, n) on `PEAK_SEARCH_UM`.

    The maximum on the grid is refined by parabolic interpolation.
    """
    a, b, c = log_l_nu.reshape(3, len(_LOG_GRID), -1)
    continuum = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    index = continuum[1:-1].argmax(axis=0) + 1
    rows = index + np.array([[-1], [0], [1]])
    left, centre, right = np.take_along_axis(continuum, rows, axis=0).astype(float)
    offset = (left - right) / (2 * np.minimum(left - 2 * centre + right, -1e-9))
    peak: Float64Array = np.exp(_LOG_GRID[index] + _STEP * offset.clip(-0.5, 0.5)).clip(20, 1000)
    return peak
