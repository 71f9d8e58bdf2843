"""A cheap approximation to ln R, which selects the pairs that are integrated exactly.

For two spectra, let d be the difference in ln flux and v the sum of the squared fractional errors.
Weighted least squares fits d with a constant and a multiple of the opacity. Over the n shared bins,

    score = chi² / 2 + Σ ln(2π v / 16) / 2 - 2 n ln cosh(u / 2),

where u is the fitted constant: the log of the flux ratio without dust. This is the leading part of
the Laplace approximation to ln R. The last term comes from the uniform prior on each spectrum's
fraction of the flux; without it, the ranking fails in densely sampled catalogues.
"""

import math

import numpy as np
from numba import njit

from sedcat.processors.arrays import Float32Array, IndexArray
from sedcat.processors.similarity.spectra import LogSpectra, bin_opacity
from sedcat.schemas.settings.similarity import SimilaritySettings

BLOCK_SIZE = 128
"""Spectra scored together, one in each SIMD lane. Every block is padded to this size, so that the
score of a pair does not depend on which other spectra are screened."""
GROUP_SIZE = 4
"""Bins whose variances are multiplied before one logarithm is taken."""
_F = np.float32


def select_candidates(
    queries: LogSpectra,
    targets: LogSpectra,
    self_index: IndexArray,
    count: int,
    settings: SimilaritySettings,
) -> tuple[IndexArray, Float32Array]:
    """Indices and scores (Q, `count`) of each query's best targets, in ascending order of score.

    Query i skips target `self_index[i]`. Ties go to the lower index. If too few targets share
    `min_bins` bins with a query, its row is padded with index -1 and an infinite score.
    """
    indices = np.full((len(self_index), count), -1, np.intp)
    scores = np.full(indices.shape, np.inf, _F)
    depth = (bin_opacity(settings) * settings.max_column).astype(_F)
    _screen_blocks(
        queries.log_flux,
        queries.variance,
        targets.log_flux,
        targets.variance,
        self_index,
        depth,
        settings.min_bins,
        indices,
        scores,
    )
    return indices, scores


@njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _screen_blocks(
    query_flux: Float32Array,
    query_variance: Float32Array,
    target_flux: Float32Array,
    target_variance: Float32Array,
    self_index: IndexArray,
    depth: Float32Array,
    min_bins: int,
    indices: IndexArray,
    scores: Float32Array,
) -> None:
    bin_count, last = len(depth), indices.shape[1] - 1
    # The extra bin is missing in every target, and pads a query's bins to whole groups.
    flux = np.zeros((bin_count + 1, BLOCK_SIZE), _F)
    variance = np.full((bin_count + 1, BLOCK_SIZE), np.inf, _F)
    sums = np.empty(8 * BLOCK_SIZE, _F)
    bins = np.empty(bin_count + GROUP_SIZE, np.intp)
    values = np.zeros((bin_count + GROUP_SIZE, 3), _F)
    mean_depth = _F(depth.mean())
    for start in range(0, len(target_flux), BLOCK_SIZE):
        width = min(BLOCK_SIZE, len(target_flux) - start)
        flux[:bin_count, :width] = target_flux[start : start + width].T
        variance[:bin_count, :width] = target_variance[start : start + width].T
        for query in range(len(query_flux)):
            n = 0
            for i in range(bin_count):
                if query_variance[query, i] < np.inf:
                    bins[n], values[n, 0] = i, query_flux[query, i]
                    values[n, 1], values[n, 2] = query_variance[query, i], depth[i] - mean_depth
                    n += 1
            for i in range(n, n + GROUP_SIZE):
                bins[i] = bin_count
            sums[:] = 0
            for first in range(0, n, GROUP_SIZE):
                _accumulate_group(flux, variance, bins, values, first, sums)
            _compute_scores(sums, mean_depth, _F(min_bins))
            cutoff = scores[query, last]
            for lane in range(width):
                if sums[lane] < cutoff and start + lane != self_index[query]:
                    _insert_sorted(indices[query], scores[query], start + lane, sums[lane])
                    cutoff = scores[query, last]


@njit(inline="always")
def _accumulate_group(
    flux: Float32Array,
    variance: Float32Array,
    bins: IndexArray,
    values: Float32Array,
    first: int,
    sums: Float32Array,
) -> None:
    """Add `GROUP_SIZE` bins to each lane's sums of w, w k, w k², w d, w k d, w d², 1 and ln v."""
    i, j, m, p = first, first + 1, first + 2, first + 3
    # Tuples stay in registers, and unsigned indices need no check for negative values.
    rows = (np.uint64(bins[i]), np.uint64(bins[j]), np.uint64(bins[m]), np.uint64(bins[p]))
    own_flux = (values[i, 0], values[j, 0], values[m, 0], values[p, 0])
    own_variance = (values[i, 1], values[j, 1], values[m, 1], values[p, 1])
    depth = (values[i, 2], values[j, 2], values[m, 2], values[p, 2])
    for lane in range(BLOCK_SIZE):
        w1, wk, wkk = sums[lane], sums[lane + BLOCK_SIZE], sums[lane + 2 * BLOCK_SIZE]
        wd, wkd = sums[lane + 3 * BLOCK_SIZE], sums[lane + 4 * BLOCK_SIZE]
        wdd, n = sums[lane + 5 * BLOCK_SIZE], sums[lane + 6 * BLOCK_SIZE]
        product = _F(1)
        for member in range(GROUP_SIZE):
            v = own_variance[member] + variance[rows[member], lane]
            d, k = own_flux[member] - flux[rows[member], lane], depth[member]
            w = _F(1) / v
            w1, wk, wkk = w1 + w, wk + w * k, wkk + w * (k * k)
            wd, wkd, wdd = wd + w * d, wkd + w * d * k, wdd + w * d * d
            n += _F(1) if w > 0 else _F(0)
            product *= v if w > 0 else _F(1)
        sums[lane], sums[lane + BLOCK_SIZE], sums[lane + 2 * BLOCK_SIZE] = w1, wk, wkk
        sums[lane + 3 * BLOCK_SIZE], sums[lane + 4 * BLOCK_SIZE] = wd, wkd
        sums[lane + 5 * BLOCK_SIZE], sums[lane + 6 * BLOCK_SIZE] = wdd, n
        sums[lane + 7 * BLOCK_SIZE] += _approximate_log(product)


@njit(inline="always")
def _approximate_log(x: np.float32) -> np.float32:
    """ln x to 0.03: the bits of a float are a piecewise linear function of its logarithm."""
    return _F(np.int32(_F(x).view(np.int32) - 0x3F7A3000)) * _F(math.log(2) / 2**23)


@njit(inline="always")
def _compute_scores(sums: Float32Array, mean_depth: np.float32, min_bins: np.float32) -> None:
    """Replace the first `BLOCK_SIZE` elements of `sums` with the scores."""
    for lane in range(BLOCK_SIZE):
        w1, wk, wkk = sums[lane], sums[lane + BLOCK_SIZE], sums[lane + 2 * BLOCK_SIZE]
        wd, wkd = sums[lane + 3 * BLOCK_SIZE], sums[lane + 4 * BLOCK_SIZE]
        wdd, n = sums[lane + 5 * BLOCK_SIZE], sums[lane + 6 * BLOCK_SIZE]
        mean_k, mean_d = wk / w1, wd / w1
        kk, kd = wkk - wk * mean_k, wkd - wk * mean_d
        slope = min(max(kd / (kk + _F(1e-6) * wkk + _F(1e-20)), _F(-1)), _F(1))
        chi2 = wdd - wd * mean_d - slope * (_F(2) * kd - slope * kk)
        u = mean_d - slope * (mean_k + mean_depth)
        # sqrt(4 + u²) - 2 has the limits of 2 ln cosh(u / 2) at small and large u, and vectorises.
        log_cosh = _F(math.sqrt(_F(4) + u * u)) - _F(2)
        score = _F(0.5) * (chi2 + sums[lane + 7 * BLOCK_SIZE]) + n * (
            _F(0.5 * math.log(math.pi / 8)) - log_cosh
        )
        sums[lane] = score if n >= min_bins else _F(np.inf)


@njit(nogil=True)
def _insert_sorted(indices: IndexArray, scores: Float32Array, index: int, score: float) -> None:
    position = len(scores) - 1
    while position > 0 and scores[position - 1] > score:
        indices[position], scores[position] = indices[position - 1], scores[position - 1]
        position -= 1
    indices[position], scores[position] = index, score
