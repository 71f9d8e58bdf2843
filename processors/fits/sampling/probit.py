"""The standard normal CDF by table lookup: accurate to 2e-7, and faster than SciPy's."""

import numpy as np
from scipy.special import ndtr

from sedcat.processors.arrays import Float32Array, Float64Array
from sedcat.processors.fast_math import compiled

LIMIT = 8.0
"""Arguments are clipped to this magnitude."""

_CELL_COUNT = 8192
_CDF_TABLE = ndtr(np.linspace(-LIMIT, LIMIT, _CELL_COUNT + 1))


def to_unit(points: Float32Array) -> Float64Array:
    return _interpolate_table(points.ravel(), _CDF_TABLE).reshape(points.shape)


@compiled
def _interpolate_table(points: Float32Array, table: Float64Array) -> Float64Array:
    values = np.empty(len(points))
    for i in range(len(points)):
        position = (points[i] + LIMIT) * (_CELL_COUNT / (2 * LIMIT))
        position = min(max(position, 0.0), _CELL_COUNT - 1e-9)
        cell = np.uint32(position)
        values[i] = table[cell] + (position - cell) * (table[cell + 1] - table[cell])
    return values
