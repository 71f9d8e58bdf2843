"""Compiled loops of `mixture`, for K components, D dimensions and n points.

Points are the last axis and the innermost loop, so that the compiler vectorises across them.
"""

import math

import numpy as np

from sedcat.processors.arrays import Float32Array, Float64Array, IndexArray
from sedcat.processors.fast_math import compiled, exp

_WIDE_SCALE = 1.45
WIDE_FRACTION = 0.25
_COVARIANCE_INFLATION = 1.5
_RESPONSIBILITY_EXPONENT = 0.8
"""Below 1, components overlap more, which reduces the variance of their estimates."""
_MIN_COMPONENT_WEIGHT = 1e-5
_CHUNK_SIZE = 256


@compiled
def transform_blocks(
    normal: Float32Array, ends: IndexArray, means: Float64Array, factors: Float64Array
) -> None:
    """Block 2k of the columns, which stops at `ends[2k]`, is component k; the next is its copy."""
    start = 0
    for block in range(len(ends)):
        k, scale = block // 2, _WIDE_SCALE if block % 2 else 1.0
        for i in range(len(normal) - 1, -1, -1):
            row = normal[i, start : ends[block]]
            factor, mean = np.float32(scale * factors[k, i, i]), np.float32(means[k, i])
            for r in range(len(row)):
                row[r] = mean + factor * row[r]
            for j in range(i):
                other, factor = normal[j, start : ends[block]], np.float32(scale * factors[k, i, j])
                for r in range(len(row)):
                    row[r] += factor * other[r]
        start = ends[block]


@compiled
def invert_components(
    weights: Float64Array, means: Float64Array, factors: Float64Array
) -> tuple[Float32Array, Float32Array]:
    """Affine maps (K D, D + 1) that whiten each component, and its ln(peak density) (K,)."""
    n_components, n_dim = means.shape
    maps = np.zeros((n_components * n_dim, n_dim + 1), np.float32)
    log_peaks, inverse = np.empty(n_components, np.float32), np.zeros((n_dim, n_dim))
    for k in range(n_components):
        log_peak = math.log(weights[k])
        for i in range(n_dim):  # Forward substitution.
            log_peak -= math.log(factors[k, i, i])
            offset = 0.0
            for j in range(i + 1):
                total = 1.0 if i == j else 0.0
                for m in range(j, i):
                    total -= factors[k, i, m] * inverse[m, j]
                inverse[i, j] = total / factors[k, i, i]
                maps[k * n_dim + i, j] = inverse[i, j]
                offset -= inverse[i, j] * means[k, j]
            maps[k * n_dim + i, n_dim] = offset
        log_peaks[k] = log_peak
    return maps, log_peaks


@compiled
def compute_distances(maps: Float32Array, points: Float32Array) -> Float32Array:
    """(K, n) halves of the squared Mahalanobis distances, for `maps` of `invert_components`."""
    n_dim, n = points.shape
    distances = np.zeros((len(maps) // n_dim, n), np.float32)
    chunk = np.ones((n_dim + 1, _CHUNK_SIZE), np.float32)
    white = np.empty((len(maps), _CHUNK_SIZE), np.float32)
    for start in range(0, n, _CHUNK_SIZE):
        for i in range(n_dim):
            source = points[i, start : start + _CHUNK_SIZE]
            for r in range(len(source)):
                chunk[i, r] = source[r]
        np.dot(maps, chunk, white)
        for i in range(len(maps)):
            row = distances[i // n_dim, start : start + _CHUNK_SIZE]
            for r in range(len(row)):
                row[r] += np.float32(0.5) * white[i, r] * white[i, r]
    return distances


@compiled
def _find_maxima(
    distances: Float32Array, log_peaks: Float32Array, scale: np.float32
) -> Float32Array:
    """(n,) the maximum over the components of `log_peaks - scale * distances`."""
    maxima = np.full(distances.shape[1], -1e30, np.float32)
    for k in range(len(distances)):
        for r in range(len(maxima)):
            value = log_peaks[k] - scale * distances[k, r]
            maxima[r] = value if value > maxima[r] else maxima[r]
    return maxima


@compiled
def compute_log_density(
    distances: Float32Array, log_peaks: Float32Array, n_dim: int
) -> Float64Array:
    """(n,) ln of the sum over the components and their wide copies."""
    wide_scale, narrow = np.float32(_WIDE_SCALE**-2), np.float32(1 - WIDE_FRACTION)
    wide = np.float32(WIDE_FRACTION / _WIDE_SCALE**n_dim)
    shift = _find_maxima(distances, log_peaks, wide_scale)
    density, log_density = np.zeros(len(shift), np.float32), np.empty(len(shift))
    for k in range(len(distances)):
        for r in range(len(shift)):
            level, distance = log_peaks[k] - shift[r], distances[k, r]
            density[r] += narrow * exp(level - distance) + wide * exp(level - wide_scale * distance)
    for r in range(len(shift)):
        log_density[r] = math.log(density[r]) + shift[r]
    return log_density


@compiled
def assign_weights(distances: Float32Array, log_peaks: Float32Array, weights: Float32Array) -> None:
    """The E step: replace `distances` (K, n) with `weights` (n,) times the responsibilities."""
    shift = _find_maxima(distances, log_peaks, np.float32(1))
    totals = np.zeros(len(weights), np.float32)
    for k in range(len(distances)):
        row = distances[k]
        for r in range(len(row)):
            level = np.float32(_RESPONSIBILITY_EXPONENT) * (log_peaks[k] - row[r] - shift[r])
            row[r] = exp(max(level, np.float32(-30)))
            totals[r] += row[r]
    for k in range(len(distances)):
        row = distances[k]
        for r in range(len(row)):
            row[r] *= weights[r] / totals[r]


@compiled
def compute_products(white: Float64Array) -> Float32Array:
    """Rows: 1, then for each axis i its coordinate and its products with the axes up to i."""
    n_dim, n = white.shape
    products = np.empty(((n_dim + 1) * (n_dim + 2) // 2, n), np.float32)
    for r in range(n):
        products[0, r] = 1
    index = 1
    for i in range(n_dim):
        for j in range(-1, i + 1):
            for r in range(n):
                products[index, r] = white[i, r] * (1.0 if j < 0 else white[j, r])
            index += 1
    return products


@compiled
def estimate_components(
    moments: Float32Array, square_sums: Float32Array, n_dim: int
) -> tuple[Float64Array, Float64Array, Float64Array]:
    """Weights, means and covariances from the sums `moments` of `compute_products`' rows.

    A component with a small effective sample size is shrunk towards the mean covariance of all
    components, and inflated.
    """
    kept = [k for k in range(len(moments)) if moments[k, 0] > _MIN_COMPONENT_WEIGHT]
    totals, means = np.empty(len(kept)), np.empty((len(kept), n_dim))
    covariances, pooled = np.zeros((len(kept), n_dim, n_dim)), np.zeros((n_dim, n_dim))
    for k in range(len(kept)):
        sums, index = moments[kept[k]], 1
        totals[k] = sums[0]
        for i in range(n_dim):
            means[k, i] = sums[index] / totals[k]
            for j in range(i + 1):
                covariances[k, i, j] = sums[index + 1 + j] / totals[k] - means[k, i] * means[k, j]
                pooled[i, j] += totals[k] * covariances[k, i, j]
            index += i + 2
    for k in range(len(kept)):
        shrinkage = n_dim / (n_dim + totals[k] ** 2 / square_sums[kept[k]])
        for i in range(n_dim):
            for j in range(i + 1):
                shrunk = covariances[k, i, j] + shrinkage * (pooled[i, j] - covariances[k, i, j])
                covariances[k, i, j] = shrunk * (1 + _COVARIANCE_INFLATION * shrinkage)
            covariances[k, i, i] += 1e-4
    return totals, means, covariances
