"""Elementary functions in plain arithmetic, so that the loops that call them vectorise.

A call to libm would keep a loop scalar, and cost ten times as much.
"""

import math
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np

LANES = 8
"""Loops run over a multiple of this many bins, which leaves them no scalar remainder."""

LN_2 = math.log(2)
ROOT_2_PI = math.sqrt(2 * math.pi)

_EXP = tuple(1 / math.factorial(n) for n in range(9))
_ATANH = tuple(2 / n for n in range(1, 12, 2))
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD
# Chebyshev interpolant of exp(x²/2) Φ(-x) / t in t = 4 / (4 + x), lowest power first.
_TAIL = (
    0.09973556536273528,
    0.0997367137953318,
    0.09345691778174832,
    0.08172312161420603,
    0.05821393833515883,
    0.0664257305588026,
    -0.03756466222750983,
    0.10322415467133143,
    -0.08677650940155049,
    0.022253403211255882,
    -0.0004283688428007405,
)


def compile_function[F: Callable[..., object]](function: F, **options: Any) -> F:
    options |= {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(F, numba.njit(function, **options))


def compile_internal[F: Callable[..., object]](function: F) -> F:
    """For functions that only compiled code calls. Without wrappers they compile faster."""
    return compile_function(function, no_cpython_wrapper=True)


def compile_inline[F: Callable[..., object]](function: F) -> F:
    return compile_function(function, no_cpython_wrapper=True, forceinline=True)


def compile_entry_point[F: Callable[..., object]](function: F) -> F:
    """For the function that Python calls. It allocates nothing, so reference counting is off."""
    return compile_function(function, cache=True, _nrt=False)


@compile_inline
def exp(x: float) -> float:
    """e^x to 3e-10, for x below 700."""
    x = max(x, -700.0)
    power = np.floor(x / LN_2 + 0.5)
    r, c = x - power * LN_2, _EXP
    high = c[4] + r * (c[5] + r * (c[6] + r * (c[7] + r * c[8])))
    series = c[0] + r * (c[1] + r * (c[2] + r * (c[3] + r * high)))
    return float(series * np.int64((np.int32(power) + 1023) << 52).view(np.float64))


@compile_inline
def log(x: float) -> float:
    """ln x to 1e-10, for positive x."""
    bits = np.float64(x).view(np.int64)
    power = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (power << 52)).view(np.float64)
    t, c = (mantissa - 1) / (mantissa + 1), _ATANH
    r = t * t
    series = c[0] + r * (c[1] + r * (c[2] + r * (c[3] + r * (c[4] + r * c[5]))))
    return float(np.int32(power) * LN_2 + t * series)


@compile_inline
def log_ndtr(x: float) -> tuple[float, float]:
    """ln Φ(x) and its derivative, to 1e-7."""
    t, c = 4 / (4 + abs(x)), _TAIL
    high = c[5] + t * (c[6] + t * (c[7] + t * (c[8] + t * (c[9] + t * c[10]))))
    tail = t * (c[0] + t * (c[1] + t * (c[2] + t * (c[3] + t * (c[4] + t * high)))))
    exponent = -0.5 * x * x
    gaussian = exp(exponent if x > 0 else 0.0)
    scaled = 1 - tail * gaussian if x > 0 else tail
    return log(scaled) + (0.0 if x > 0 else exponent), gaussian / (ROOT_2_PI * scaled)


@compile_inline
def pad_to_lanes(n: int) -> int:
    return (n + LANES - 1) & -LANES
