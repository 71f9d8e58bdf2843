"""Multi-start trust-region Newton search for the local maxima of the "same" integrand.

A point (u, x) is a straight line through the bins' ln flux ratios, plotted against optical depth.
A bin's chi-squared saturates far from the line, so dissimilar spectra have a maximum for each
subset of bins that some line fits. The search starts from the best of many two-bin lines.
"""

import math
from typing import Any

import numpy as np

from sedcat.processors.simd import compile_inline, compile_internal
from sedcat.processors.similarity.kernel.integrands import Pair, Surface, evaluate_same

N_LINES = 64
N_EDGE_LINES = 16
"""How many of the lines lie at a limit of x."""
MAX_SEARCHES = 12
MARGIN = 0.15
"""A line starts a search if its cost exceeds the lowest by under `MARGIN` * chi² + offset."""
EXCLUSION_RADIUS = 0.5
"""Lines within this rms ln flux ratio of a search's start or end point are discarded."""
MERGE_RADIUS = 0.2
"""A search that comes within this distance of a known maximum stops."""
ABSENT = -1e300
LOG_CUTOFF = 10.0
"""Regions this far below the maximum of the log integrand are omitted from the integrals."""

# The R2 low-discrepancy sequence spreads the lines' two bins evenly over all pairs of bins.
_FIRST, _SECOND = np.outer([0.7548776662466927, 0.5698402909980532], np.arange(N_LINES)) % 1
_FIRST[:N_EDGE_LINES] = np.repeat(np.linspace(0.01, 0.99, N_EDGE_LINES // 2), 2)
_F = np.float32

Peaks = Any
"""A record of `PEAKS`."""

PEAKS = np.dtype(
    [
        ("line_u", "f4", N_LINES),
        ("line_x", "f4", N_LINES),
        ("line_chi2", "f4", N_LINES),
        ("line_cost", "f4", N_LINES),
        ("u", "f8", MAX_SEARCHES),
        ("x", "f8", MAX_SEARCHES),
        ("value", "f8", MAX_SEARCHES),
        ("chi2", "f8", MAX_SEARCHES),
        ("n", "i8"),
    ]
)


@compile_internal
def _score_lines(pair: Pair, peaks: Peaks) -> None:
    """Approximate chi² and -ln P_same of each starting line, in single precision."""
    n = pair.n
    for m in range(N_LINES):
        i, j = int(_FIRST[m] * n), int(_SECOND[m] * n)
        rise, run = pair.log_ratio[j] - pair.log_ratio[i], pair.depth[i] - pair.depth[j]
        x = min(max(rise * run / (run * run + 1e-30), -1.0), 1.0)
        x = 1.0 - 2 * (m % 2) if m < N_EDGE_LINES else x
        peaks.line_x[m], peaks.line_u[m] = x, pair.log_ratio[i] + pair.depth[i] * x
        peaks.line_chi2[m] = 0.0
        peaks.line_cost[m] = (1 - 0.5 * n) * math.sqrt(peaks.line_u[m] ** 2 + 2.0)
    for i in range(n):
        depth, ratio = _F(pair.depth[i]), _F(pair.log_ratio[i])
        centre = _F(pair.log_ratio[i] + pair.offset[i])
        a, b = _F(pair.a[i]), _F(pair.b[i])
        total = pair.likely_a[i] + pair.likely_b[i]
        likely_a, likely_b = _F(pair.likely_a[i] / total), _F(pair.likely_b[i] / total)
        for m in range(N_LINES):
            residual = peaks.line_u[m] - depth * peaks.line_x[m] - ratio
            t = min(abs(residual), _F(20)) * _F(0.25)
            root = _F(1) + t * (_F(1) + t * (_F(0.5) + t * _F(0.2)))
            growth = (root * root) * (root * root)  # exp(|miss|)
            sin = likely_a * (growth if residual > 0 else _F(1))
            cos = likely_b * (_F(1) if residual > 0 else growth)
            chi, deficit = a * cos - b * sin, min(a * sin + b * cos, _F(0))
            peaks.line_chi2[m] += (chi * chi + deficit * deficit) / (sin * sin + cos * cos)
            peaks.line_cost[m] += _F(0.5) * max(abs(residual + centre), _F(1))
    for m in range(N_LINES):
        peaks.line_cost[m] += 0.5 * peaks.line_chi2[m]


@compile_inline
def _compute_squared_distance(pair: Pair, du: float, dx: float) -> float:
    """Mean squared distance between two lines, over the bins."""
    return float((du - pair.mean_depth * dx) ** 2 + (pair.depth_spread * dx) ** 2)


@compile_internal
def _compute_newton_step(
    pair: Pair, current: Surface, x: float, trust_radius: float
) -> tuple[float, float]:
    """Newton step in (u, x), limited to `trust_radius` on each principal axis and to |x| <= 1."""
    mean, scale = pair.mean_depth, 1 / pair.depth_spread
    # Pivot the line about the mean depth, which decorrelates and rescales the two coordinates.
    g1, g2 = current.du, (current.dx + mean * current.du) * scale
    h11, h12 = -current.duu, -(current.dux + mean * current.duu) * scale
    h22 = -(current.dxx + mean * (2 * current.dux + mean * current.duu)) * scale * scale
    half = 0.5 * (h11 - h22)
    split = math.sqrt(half * half + h12 * h12) + 1e-30
    c, s = (half + split, h12) if half >= 0 else (h12, split - half)
    norm = 1 / math.sqrt(c * c + s * s)
    c, s = c * norm, s * norm
    major_step, minor_step = c * g1 + s * g2, c * g2 - s * g1
    major_step /= max(0.5 * (h11 + h22) + split, abs(major_step) / trust_radius + 1e-9)
    minor_step /= max(0.5 * (h11 + h22) - split, abs(minor_step) / trust_radius + 1e-9)
    shift, dx = c * major_step - s * minor_step, (s * major_step + c * minor_step) * scale
    if abs(x + dx) > 1:
        dx = math.copysign(1.0, dx) - x
        g1 -= h12 * dx / scale
        shift = g1 / max(h11, abs(g1) / trust_radius + 1e-9)
    return shift + mean * dx, dx


@compile_internal
def find_local_maximum(
    pair: Pair,
    peaks: Peaks,
    n_known: np.int64,
    u: float,
    x: float,
    marginal: float,
    tolerance: float,
) -> tuple[float, float, float, float]:
    """(u, x, value, chi²) at the local maximum. The value is `ABSENT` if it is already known."""
    current, trust_radius = evaluate_same(pair, u, x, marginal), 0.7
    for _ in range(100):
        du, dx = _compute_newton_step(pair, current, x, trust_radius)
        if abs(du * current.du + dx * current.dx) < tolerance:
            break
        for known in range(n_known):
            if (
                _compute_squared_distance(pair, u + du - peaks.u[known], x + dx - peaks.x[known])
                < MERGE_RADIUS**2
            ):
                return u, x, ABSENT, 0.0
        trial = evaluate_same(pair, u + du, x + dx, marginal)
        if trial.value > current.value:
            u, x, current, trust_radius = u + du, x + dx, trial, 1.5 * trust_radius
        else:
            trust_radius = 0.3 * min(
                trust_radius, math.sqrt(_compute_squared_distance(pair, du, dx))
            )
    return u, x, current.value, current.chi2


@compile_internal
def find_peaks(pair: Pair, peaks: Peaks) -> None:
    """Store at least one local maximum in `peaks`."""
    _score_lines(pair, peaks)
    peaks.n = 0
    ceiling = 1e30
    for attempt in range(MAX_SEARCHES):
        best, cost = -1, ceiling
        for m in range(N_LINES):
            if peaks.line_cost[m] < cost:
                best, cost = m, peaks.line_cost[m]
        if best < 0:
            break
        if attempt == 0:
            ceiling = cost + MARGIN * peaks.line_chi2[best] + 2 * LOG_CUTOFF + 0.25 * pair.n
        start_u, start_x = np.float64(peaks.line_u[best]), np.float64(peaks.line_x[best])
        u, x, value, chi2 = find_local_maximum(pair, peaks, peaks.n, start_u, start_x, 1.0, 0.1)
        if value > ABSENT:
            peaks.u[peaks.n], peaks.x[peaks.n] = u, x
            peaks.value[peaks.n], peaks.chi2[peaks.n] = value, chi2
            peaks.n += 1
        for m in range(N_LINES):
            line_u, line_x = peaks.line_u[m], peaks.line_x[m]
            to_start = _compute_squared_distance(pair, line_u - start_u, line_x - start_x)
            to_end = _compute_squared_distance(pair, line_u - u, line_x - x)
            peaks.line_cost[m] = (
                _F(1e31) if min(to_start, to_end) < EXCLUSION_RADIUS**2 else peaks.line_cost[m]
            )


@compile_internal
def minimize_chi2(pair: Pair, peaks: Peaks) -> tuple[float, float, float]:
    """(u, x, chi²) at the minimum of chi², which is close to a maximum of the integrand."""
    best = 0
    for m in range(peaks.n):
        if peaks.chi2[m] < peaks.chi2[best]:
            best = m
    u, x, _, chi2 = find_local_maximum(
        pair, peaks, np.int64(0), peaks.u[best], peaks.x[best], 0.0, 1e-4
    )
    return u, x, chi2
