"""The integrands of the two hypotheses, for one pair of spectra.

With a and b the two signal-to-noise ratios of a bin, "same" predicts that (a, b) lies along the
angle θ, where ln tan θ = u - depth · x + offset. Then chi = a cos θ - b sin θ is the bin's
residual, and `projection` = a sin θ + b cos θ its best-fit intrinsic flux. Factors common to both
hypotheses are omitted.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sedcat.processors.simd import (
    LN_2,
    ROOT_2_PI,
    compile_inline,
    compile_internal,
    exp,
    log,
    log_ndtr,
    pad_to_lanes,
)
from sedcat.schemas.settings.similarity import MAX_BINS

FAINT_SNR = 5.5
"""Below this signal-to-noise, the truncation of a bin's flux prior at zero is not negligible."""

# A faint bin is integrated over ln tan θ by the trapezoid rule on a sinh-stretched grid.
N_NODES = 32
_GRID, _STEP = np.linspace(-3.8, 3.8, N_NODES, retstep=True)
_NODES, _NODE_WIDTHS = 2 * np.sinh(_GRID), 2 * np.cosh(_GRID) * _STEP
_ROOT_HALF = math.sqrt(0.5)

Pair = Any
"""A record of `PAIR`, which numba passes as a single pointer."""

PAIR = np.dtype(
    [
        # For each shared bin, the faint ones first. Padding has `used` = 0.
        ("a", "f8", MAX_BINS),
        ("b", "f8", MAX_BINS),
        ("offset", "f8", MAX_BINS),  # ln(error of B / error of A)
        ("depth", "f8", MAX_BINS),  # optical depth at the column limit
        ("used", "f8", MAX_BINS),
        ("bright", "f8", MAX_BINS),
        ("likely_a", "f8", MAX_BINS),  # the mode of the positive flux, in units of the error
        ("likely_b", "f8", MAX_BINS),
        ("log_ratio", "f8", MAX_BINS),  # ln(A / B) of those fluxes
        ("node_weight", "f8", (MAX_BINS, N_NODES)),
        ("node_ratio", "f8", (MAX_BINS, N_NODES)),
        ("n", "i8"),
        ("n_faint", "i8"),
        ("mean_depth", "f8"),
        ("depth_spread", "f8"),
        ("log_constant", "f8"),  # the part of ln P_different that does not depend on x
        ("floor", "f8"),  # lower cutoff on the log integrand, set by the highest peak
    ]
)


class Surface(NamedTuple):
    """A function of (u, x) with its derivatives, and chi-squared there."""

    value: float
    du: float
    dx: float
    duu: float
    dux: float
    dxx: float
    chi2: float


@compile_inline
def _compute_direction(s: float) -> tuple[float, float]:
    """Sine and cosine of the angle with ln tan = s, scaled so that the larger is 1."""
    small = exp(-abs(s))
    return (1.0 if s > 0 else small), (small if s > 0 else 1.0)


@compile_inline
def _compute_flux_mode(snr: float) -> float:
    """The mode in ln(flux) of a unit Gaussian with mean `snr`, truncated at zero."""
    root = 0.5 * (abs(snr) + math.sqrt(snr * snr + 4))
    return root if snr > 0 else 1 / root


@compile_internal
def prepare_pair(pair: Pair) -> None:
    """Compute the fields derived from `a`, `b`, `offset`, `depth`, `n` and `n_faint`."""
    n, n_faint = pair.n, pair.n_faint
    for i in range(n, pad_to_lanes(n)):
        pair.a[i] = pair.b[i] = pair.offset[i] = pair.depth[i] = 0.0
    constant = total = square = 0.0
    for i in range(pad_to_lanes(n)):
        bright = (i >= n_faint) & (i < n)
        a = pair.a[i] if bright else _compute_flux_mode(pair.a[i])
        b = pair.b[i] if bright else _compute_flux_mode(pair.b[i])
        pair.used[i] = 1.0 if i < n else 0.0
        pair.bright[i] = 1.0 if bright else 0.0
        pair.log_ratio[i] = log(a / b) - pair.offset[i]
        pair.likely_a[i], pair.likely_b[i] = a, b
        constant -= (0.5 if bright else 0.0) * log(a * b)
        total += pair.depth[i]
        square += pair.depth[i] ** 2
    pair.mean_depth = total / n
    # Grey dust has no spread, but x still matters through the prior on u.
    pair.depth_spread = math.sqrt(max(square / n - (total / n) ** 2, 0.15 * square / n))
    for i in range(n_faint):
        constant += _fill_nodes(pair, i)
    pair.log_constant = constant + (n - n_faint) * math.log(ROOT_2_PI)


@compile_internal
def _fill_nodes(pair: Pair, i: int) -> float:
    """Set the quadrature weights of faint bin `i`. Returns ln of their common scale factor."""
    a, b, centre = pair.a[i], pair.b[i], pair.log_ratio[i] + pair.offset[i]
    width = math.sqrt(1 / (1 + pair.likely_a[i] ** 2) + 1 / (1 + pair.likely_b[i] ** 2))
    top = -1e300
    for j in range(N_NODES):
        shift = width * _NODES[j]
        sin, cos = _compute_direction(centre + shift)
        norm = 1 / (sin * sin + cos * cos)
        positive, _ = log_ndtr((a * sin + b * cos) * math.sqrt(norm))
        chi2 = (a * cos - b * sin) ** 2 * norm
        pair.node_weight[i, j] = positive + 0.5 * (shift - chi2 - abs(centre + shift) + log(norm))
        pair.node_ratio[i, j] = exp(shift)
    for j in range(N_NODES):
        top = max(top, pair.node_weight[i, j])
    for j in range(N_NODES):
        pair.node_weight[i, j] = exp(pair.node_weight[i, j] - top) * width * _NODE_WIDTHS[j]
    return top


@compile_internal
def evaluate_different(pair: Pair, x: float) -> tuple[float, float, float]:
    """ln P_different(x), its first derivative, and its approximate second derivative."""
    value, slope, curvature, product = pair.log_constant, 0.0, 0.0, 1.0
    n_padded = pad_to_lanes(pair.n)
    for i in range(n_padded):
        bright, depth = pair.bright[i], pair.depth[i]
        z = depth * x + pair.log_ratio[i]
        share_a, share_b = _compute_direction(z)
        total = share_a + share_b
        share_a, share_b = share_a / total, share_b / total
        # The mean of 1 / flux, as a series in the flux's squared fractional error.
        part_a, part_b = share_a / pair.likely_a[i] ** 2, share_b / pair.likely_b[i] ** 2
        v = share_a * part_a + share_b * part_b
        value += bright * (v * (1 + v * (2.5 + v * (37 / 3 + v * 100))) - 0.5 * abs(z))
        product *= _ROOT_HALF * (1 + bright * (total - 1))
        mixed = share_a * share_b
        slope += bright * depth * (0.5 - share_a + 2 * mixed * (part_a - part_b) * (1 + 5 * v))
        curvature -= bright * depth * depth * mixed
    value -= log(product) + 0.5 * LN_2 * n_padded

    for i in range(pair.n_faint):
        depth = pair.depth[i]
        z = depth * x + pair.log_ratio[i]
        flux_a, flux_b = _compute_direction(min(max(z, -150.0), 150.0))
        total = share_b = 0.0
        for j in range(N_NODES):
            inverse = 1 / (flux_b + flux_a * pair.node_ratio[i, j])
            total += pair.node_weight[i, j] * inverse
            share_b += pair.node_weight[i, j] * inverse * inverse * flux_b
        share_b /= total
        value += log(total) - 0.5 * abs(z)
        slope += depth * (share_b - 0.5)
        curvature -= depth * depth * share_b * (1 - share_b)
    return value, slope, curvature


@compile_internal
def evaluate_same(pair: Pair, u: float, x: float, marginal: float) -> Surface:
    """ln P_same(u, x) if `marginal` is 1; -chi² / 2 at the best intrinsic fluxes if it is 0."""
    value = du = dx = duu = dux = dxx = chi2 = 0.0
    product = 1.0
    n_padded = pad_to_lanes(pair.n)
    for i in range(n_padded):
        a, b, depth, volume = pair.a[i], pair.b[i], pair.depth[i], marginal * pair.used[i]
        s = u - depth * x + pair.offset[i]
        sin, cos = _compute_direction(s)
        length = sin * sin + cos * cos
        norm = 1 / length
        chi, projection = a * cos - b * sin, a * sin + b * cos
        angle_derivative, cos_double_angle = sin * cos * norm, (cos * cos - sin * sin) * norm
        chi2_gradient = chi * projection * norm * angle_derivative
        first = chi2_gradient + 0.5 * volume * cos_double_angle
        second = (
            angle_derivative
            * angle_derivative
            * ((chi * chi - projection * projection) * norm - 2 * volume)
            + cos_double_angle * chi2_gradient
        )
        chi2 += chi * chi * norm
        value -= volume * abs(s)
        product *= _ROOT_HALF * (1 + volume * (length - 1))
        du, dx = du + first, dx - first * depth
        duu, dux, dxx = duu + second, dux - second * depth, dxx + second * depth * depth
    value = 0.5 * (value - chi2 - log(product) - 0.5 * LN_2 * n_padded)

    # Truncation at zero flux. The term is negligible in the bright bins that pad the last lanes.
    for i in range(pad_to_lanes(pair.n_faint)):
        a, b, depth = pair.a[i], pair.b[i], pair.depth[i]
        sin, cos = _compute_direction(u - depth * x + pair.offset[i])
        norm = 1 / math.sqrt(sin * sin + cos * cos)
        sin, cos = sin * norm, cos * norm
        chi, projection = a * cos - b * sin, a * sin + b * cos
        positive, hazard = log_ndtr(projection)
        volume, deficit = marginal * pair.used[i], max(-projection, 0.0)
        hazard_slope = volume * hazard * (projection + hazard) + (
            1 - marginal if projection < 0 else 0.0
        )
        hazard = volume * hazard + (1 - marginal) * deficit
        first = sin * cos * chi * hazard
        second = first * (cos * cos - sin * sin) - (sin * cos) ** 2 * (
            projection * hazard + chi**2 * hazard_slope
        )
        chi2 += deficit * deficit
        value += volume * positive - 0.5 * (1 - marginal) * deficit * deficit
        du, dx = du + first, dx - first * depth
        duu, dux, dxx = duu + second, dux - second * depth, dxx + second * depth * depth

    # Each bin contributes 1 / sqrt(f (1 - f)), and the Jacobian of u = logit f is f (1 - f).
    power = marginal * (pair.n - 2)
    f, rest = _compute_direction(u)
    total = f + rest
    value += power * (0.5 * abs(u) + log(total))
    du += power * (f / total - 0.5)
    duu += power * f * rest / total**2
    return Surface(value, du, dx, duu, dux, dxx, chi2)
