"""Adaptive quadrature over x.

From a maximum, rows of constant x are evaluated about two standard deviations apart, until the
integrand is negligible or x reaches its limit. Its logarithm is nearly quadratic, so cubic Hermite
interpolation between rows is accurate, and the dust weight is applied on a finer grid.
"""

import math
from typing import NamedTuple

import numpy as np

from sedcat.processors.simd import ROOT_2_PI, compile_inline, compile_internal, exp, log
from sedcat.processors.similarity.kernel.integrands import Pair, evaluate_different, evaluate_same
from sedcat.processors.similarity.kernel.peaks import ABSENT, LOG_CUTOFF, Peaks

MAX_LAPLACE_SIGMA = 0.05
"""Below this standard deviation in u, the Laplace approximation is accurate to 0.3%."""

# Gauss-Legendre nodes, concentrated at both ends: the dust weight has a cusp at 0 and a zero at 1.
_T, _W = np.polynomial.legendre.leggauss(8)
_NODES, _WEIGHTS = 0.5 + _T * (3 - _T**2) / 4, 0.75 * _W * (1 - _T**2)
_RECIPROCALS = 1 / np.arange(1.0, 129.0)


class Row(NamedTuple):
    """ln of an integrand at one x, after any integral over u, with its derivatives in x."""

    x: float
    value: float
    slope: float
    curvature: float
    u: float
    u_slope: float
    u_half_width: float
    """Half-width of the interval in u that was integrated."""


@compile_internal
def _compute_scaled_ei(z: float) -> float:
    """exp(-z) Ei(z), for z > 0."""
    if z > 30:
        r = 1 / z
        return r * (1 + r * (1 + 2 * r * (1 + 3 * r * (1 + 4 * r * (1 + 5 * r * (1 + 6 * r))))))
    term, total = 1.0, np.euler_gamma + log(z)
    for n in range(int(10 + 2.5 * z)):
        term *= z * _RECIPROCALS[n]
        total += term * _RECIPROCALS[n]
    return total * exp(-z)


@compile_internal
def _integrate_interval(
    pair: Pair, one: Row, other: Row, top: float, low: float, high: float
) -> float:
    """∫ w(x) exp(value - top) dx from `low` to `high`, which lie between two rows.

    w(x) = ∫ exp(rate · (y - 1)) / y dy from |x| to 1 marginalises the sum of the columns.
    """
    rate, span = 0.5 * pair.n * pair.mean_depth, other.x - one.x
    rise, first, last = other.value - one.value, one.slope * span, other.slope * span
    ceiling = max(one.value, other.value) + 2
    full, total = _compute_scaled_ei(rate), 0.0
    for j in range(len(_NODES)):
        x = low + (high - low) * _NODES[j]
        t = (x - one.x) / span
        value = one.value + t * (rise + (1 - t) * ((first - rise) * (1 - t) - (last - rise) * t))
        weight = full
        if rate * (1 - abs(x)) < 15:
            weight -= exp(rate * (abs(x) - 1)) * _compute_scaled_ei(rate * abs(x) + 1e-300)
        total += _WEIGHTS[j] * max(weight, 1e-14 * full) * exp(min(value, ceiling) - top)
    return total * abs(high - low)


@compile_internal
def _evaluate_same_row(pair: Pair, u: float, x: float) -> Row:
    """Integrate over u at constant x, around the local maximum found from `u`."""
    current, reach = evaluate_same(pair, u, x, 1.0), 0.5
    for _ in range(60):
        if current.du**2 < -0.02 * current.duu:
            break
        step = current.du / max(-current.duu, abs(current.du) / reach + 1e-9)
        trial = evaluate_same(pair, u + step, x, 1.0)
        if trial.value > current.value:
            u, current = u + step, trial
        else:
            reach = 0.3 * abs(step)
    variance = 1 / max(-current.duu, 2.0)
    sigma, u_slope = math.sqrt(variance), current.dux * variance
    curvature = current.dxx + current.dux * u_slope
    if sigma < MAX_LAPLACE_SIGMA:
        shift = current.du * variance
        value = current.value + 0.5 * current.du * shift + log(ROOT_2_PI * sigma)
        return Row(
            x, value, current.dx + current.dux * shift, curvature, u + shift, u_slope, 4 * sigma
        )

    step = min(sigma, 0.3)
    top, total, slope, reach = current.value, 1.0, current.dx, 0.0
    for side in (-step, step):
        for j in range(1, 400):
            current = evaluate_same(pair, u + side * j, x, 1.0)
            height = exp(-abs(current.value - top))
            if current.value > top:
                top, total, slope, height = current.value, total * height, slope * height, 1.0
            total, slope, reach = total + height, slope + height * current.dx, max(reach, j * step)
            if current.value < max(top - LOG_CUTOFF, pair.floor):
                break
    return Row(x, top + log(total * step), slope / total, curvature, u, u_slope, reach)


@compile_inline
def _evaluate_row(pair: Pair, is_same: np.bool_, u: float, x: float) -> Row:
    if is_same:
        return _evaluate_same_row(pair, u, x)
    value, slope, curvature = evaluate_different(pair, x)
    return Row(x, value, slope, curvature, 0.0, 0.0, 0.0)


@compile_internal
def _find_next_row(pair: Pair, is_same: np.bool_, row: Row, side: float, max_step: float) -> Row:
    """The furthest row in direction `side` for which cubic interpolation is accurate."""
    step = min(max_step, 1 / (0.42 * math.sqrt(abs(row.curvature)) + 0.04 * abs(row.slope) + 1e-9))
    step = min(step, 12 / (abs(row.slope) + 1e-9))
    for _ in range(6):
        x = min(max(row.x + side * step, -1.0), 1.0)
        span = x - row.x
        new = _evaluate_row(pair, is_same, row.u + row.u_slope * span, x)
        # The trapezoid rule on the slope is exact for a Gaussian.
        if abs(new.value - row.value - 0.5 * span * (row.slope + new.slope)) < 0.08:
            break
        step = 0.5 * abs(span)
    return new


@compile_internal
def _integrate_peak(
    pair: Pair, peaks: Peaks, is_same: np.bool_, u: float, x: float, top: float, total: float
) -> tuple[float, float]:
    """Add the integral around the maximum at (u, x) to the running sum total · exp(top)."""
    start = _evaluate_row(pair, is_same, u, x)
    # Stop a secondary peak's integral where the integrand rises toward a peak already counted.
    ceiling = start.value + 1 if total > 0 else 1e300
    for side in (-1.0, 1.0):
        row, max_step = start, 0.7 / pair.depth_spread
        for _ in range(200):
            if side * row.x >= 1 or row.value < top - LOG_CUTOFF:
                break
            new = _find_next_row(pair, is_same, row, side, max_step)
            if new.value > ceiling or new.x == row.x:
                break
            highest = max(top, max(row.value, new.value))
            top, total = highest, total * exp(top - highest)
            if row.x * new.x < 0 and pair.n * pair.mean_depth < 30:
                total += _integrate_interval(pair, row, new, top, row.x, 0.0)
                total += _integrate_interval(pair, row, new, top, 0.0, new.x)
            else:
                total += _integrate_interval(pair, row, new, top, row.x, new.x)
            _mark_crossed(peaks, row, new)
            row, max_step = new, 2 * abs(new.x - row.x)
    return top, total


@compile_inline
def _mark_crossed(peaks: Peaks, one: Row, other: Row) -> None:
    for m in range(peaks.n):
        t = (peaks.x[m] - one.x) / (other.x - one.x)
        distance = abs(peaks.u[m] - one.u - t * (other.u - one.u))
        if -1e-9 <= t <= 1 + 1e-9 and distance < max(one.u_half_width, other.u_half_width):
            peaks.value[m] = ABSENT


@compile_internal
def integrate_same(pair: Pair, peaks: Peaks) -> float:
    """ln of the denominator. Empties `peaks`."""
    top, total, pair.floor = ABSENT, 0.0, ABSENT
    while True:
        best, height = -1, pair.floor
        for m in range(peaks.n):
            if peaks.value[m] > height:
                best, height = m, peaks.value[m]
        if best < 0:
            peaks.n = 0
            return top + log(total)
        peaks.value[best] = ABSENT
        u, x = peaks.u[best], peaks.x[best]
        top, total = _integrate_peak(pair, peaks, np.bool_(True), u, x, top, total)
        pair.floor = max(pair.floor, height - LOG_CUTOFF)


@compile_internal
def integrate_different(pair: Pair, peaks: Peaks) -> float:
    """ln of the numerator, whose integrand is unimodal. `peaks` must be empty."""
    x, low, high = 0.0, -2.0, 2.0
    for _ in range(60):
        _, slope, curvature = evaluate_different(pair, x)
        low, high = (x, high) if slope > 0 else (low, x)
        step = min(max(x + slope / (1e-12 - curvature), -1.0), 1.0) - x
        if step * slope < 1:
            x += step if -step * step * curvature < 1 and abs(step) * pair.mean_depth < 1 else 0.0
            break
        x = x + step if low < x + step < high else 0.5 * (max(low, -1.0) + min(high, 1.0))
    top, total = _integrate_peak(pair, peaks, np.bool_(False), 0.0, x, ABSENT, 0.0)
    return top + log(total)
