"""Elementary float32 functions in plain arithmetic, so that the loops that call them vectorise.

With AVX2, numpy's `tanh` takes nine times as long as these loops, and its `exp` four times.
"""

import math

import numpy as np
from numba import njit

from sedcat.processors.arrays import Float32Array
from sedcat.processors.simd import compile_inline

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
"""For kernels whose arguments are finite: `fastmath` assumes no infinity or NaN."""

MAX_EXPONENT = 70.0
"""`exp` clips its argument to this magnitude, which avoids slow subnormal numbers."""

_LOG2_E = np.float32(1 / math.log(2))
_EXP2_TAYLOR = tuple(np.float32(math.log(2) ** n / math.factorial(n)) for n in range(7))
# The (7, 6) Padé approximant of tanh(x) / x, in powers of x².
_NUMERATOR = tuple(map(np.float32, (135135, 17325, 378, 1)))
_DENOMINATOR = tuple(map(np.float32, (135135, 62370, 3150, 28)))


@compile_inline
def exp(x: np.float32) -> np.float32:
    """e^x, with a relative error below 1e-5."""
    x = min(max(x, np.float32(-MAX_EXPONENT)), np.float32(MAX_EXPONENT)) * _LOG2_E
    power = np.floor(x + np.float32(0.5))
    r, c = x - power, _EXP2_TAYLOR
    series = c[0] + r * (c[1] + r * (c[2] + r * (c[3] + r * (c[4] + r * (c[5] + r * c[6])))))
    return np.float32(series * np.int32((np.int32(power) + 127) << 23).view(np.float32))


@compile_inline
def tanh(x: np.float32) -> np.float32:
    """tanh(x) to 3e-7, from the approximant at x / 2 and the double-angle formula."""
    half = min(max(x, np.float32(-9)), np.float32(9)) * np.float32(0.5)
    s, a, b = half * half, _NUMERATOR, _DENOMINATOR
    p = half * (a[0] + s * (a[1] + s * (a[2] + s * a[3])))
    q = b[0] + s * (b[1] + s * (b[2] + s * b[3]))
    return np.float32((p + p) * q / (p * p + q * q))


@compiled
def apply_tanh(values: Float32Array) -> None:
    """Replace the C-contiguous `values` with their tanh."""
    flat = values.reshape(-1)
    for i in range(len(flat)):
        flat[i] = tanh(flat[i])


@compiled
def apply_exp(values: Float32Array, bias: Float32Array) -> None:
    """Replace `values` (M, n) with exp(values + bias), for `bias` (M,)."""
    for m in range(len(values)):
        row, offset = values[m], bias[m]
        for i in range(len(row)):
            row[i] = exp(row[i] + offset)
