"""Mean transmission of the intergalactic medium (Inoue et al. 2014, MNRAS 442, 1805)."""

from functools import cache

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.models.panchromatic.spectral_grid import (
    LOG_STEP,
    LYMAN_LIMIT_UM,
    WAVELENGTH_UM,
)

# Their Table 2 for the lowest redshift interval, by upper level from 2 to 40: the coefficients of
# the Lyman-alpha forest and of damped Lyman-alpha systems. Continuity fixes the other intervals.
_FOREST = 1e-6 * np.array([
    16900, 4692, 2239, 1319, 870.7, 617.8, 460.9, 356.9, 284.3, 231.8, 192.3, 162.2, 138.5,
    119.6, 104.3, 91.74, 81.28, 72.51, 65.05, 58.68, 53.19, 48.43, 44.27, 40.63, 37.38, 34.54,
    31.99, 29.71, 27.66, 25.82, 24.15, 22.63, 21.26, 20.00, 18.85, 17.79, 16.82, 15.93, 15.10,
])  # fmt: skip
_DAMPED = 1e-7 * np.array([
    1617, 1545, 1498, 1460, 1429, 1402, 1377, 1355, 1335, 1316, 1298, 1281, 1265,
    1250, 1236, 1222, 1209, 1197, 1185, 1173, 1162, 1151, 1140, 1130, 1120, 1110,
    1101, 1091, 1082, 1073, 1065, 1056, 1048, 1040, 1032, 1024, 1017, 1009, 1002,
])  # fmt: skip
_LINE_UM = 0.0911753 / (1 - np.arange(2, 41) ** -2.0)
_MAX_REDSHIFT = 30.0

ABSORBED_CELL_COUNT = int(np.searchsorted(WAVELENGTH_UM, _LINE_UM[0] * np.exp(LOG_STEP / 2)))
"""The number of cells of the spectral grid that the medium affects."""


def _compute_forest_density(x: Float64Array) -> Float64Array:
    """Relative number density of forest absorbers at x = 1 + z."""
    return x**1.2 * np.maximum(x / 2.2, 1) ** 2.5 * np.maximum(x / 5.7, 1) ** 1.8


def _compute_damped_density(x: Float64Array) -> Float64Array:
    return x**2 * np.maximum(x / 3, 1)


def _compute_continuum_depth(x: Float64Array, source_x: Float64Array) -> Float64Array:
    """Lyman-continuum optical depth of the absorbers between 1 + z = `x` and `source_x`.

    Their equations 25-29 are written here as the integrals that they approximate.
    """
    knots = np.geomspace(1, 1 + _MAX_REDSHIFT, 2000)

    def integrate_density(density: Float64Array, power: float) -> Float64Array:
        integral = np.cumsum(density * knots**-power) * np.log(knots[1])
        difference = np.interp(source_x, knots, integral) - np.interp(x, knots, integral)
        return np.asarray(x**power * difference)

    forest = 0.325 * 0.9 * integrate_density(_compute_forest_density(knots), 2.1)
    density = _compute_damped_density(knots)
    damped = 0.422 * integrate_density(density, 0) - 0.1762 * integrate_density(density, -0.3)
    return np.asarray(forest + damped).clip(0)


@cache
def _tabulate_transmission() -> Float64Array:
    """Transmission (Z, ABSORBED_CELL_COUNT), in steps of `LOG_STEP` in ln(1 + z)."""
    source_x = np.exp(np.arange(0, np.log1p(_MAX_REDSHIFT), LOG_STEP))[:, None]
    rest_um = WAVELENGTH_UM[:ABSORBED_CELL_COUNT]
    depth = _compute_continuum_depth((rest_um * source_x / LYMAN_LIMIT_UM).clip(1), source_x)
    depth *= rest_um < LYMAN_LIMIT_UM
    # A diagonal of the table has one observed wavelength, so evaluate each line once for each.
    observed_um = rest_um[0] * np.exp(LOG_STEP * np.arange(len(source_x) + len(rest_um)))
    x = observed_um / _LINE_UM[:, None]
    line_depth = _FOREST[:, None] * _compute_forest_density(x)
    line_depth += _DAMPED[:, None] * _compute_damped_density(x)
    line_depth = np.cumsum(np.vstack([np.zeros_like(observed_um), line_depth * (x > 1)]), axis=0)
    line_count = (rest_um[:, None] < _LINE_UM).sum(axis=1)
    depth += line_depth[line_count, np.add.outer(np.arange(len(source_x)), np.arange(len(rest_um)))]
    return np.exp(-depth)


def compute_igm_transmission(redshifts: Float64Array) -> Float64Array:
    """Return the transmission (n, ABSORBED_CELL_COUNT) in the first cells of the spectral grid."""
    table = _tabulate_transmission()
    position = (np.log1p(redshifts) / LOG_STEP).clip(0, len(table) - 1.001)
    row = position.astype(np.intp)
    return np.asarray(table[row] + (position - row)[:, None] * (table[row + 1] - table[row]))


def interpolate_igm_transmission(redshifts: Float64Array, rest_um: Float64Array) -> Float64Array:
    """Return the transmission (n, M) at `rest_um` (n, M), from the nearest cell."""
    cell = np.rint(np.log(rest_um / WAVELENGTH_UM[0]) / LOG_STEP).clip(0, ABSORBED_CELL_COUNT)
    padded = np.pad(compute_igm_transmission(redshifts), [(0, 0), (0, 1)], constant_values=1)
    return np.take_along_axis(padded, cell.astype(np.intp), axis=1)
