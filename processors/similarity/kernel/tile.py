"""The loop over a block of pairs."""

import math
from typing import Any

import numpy as np

from sedcat.processors.simd import compile_entry_point, compile_inline, compile_internal
from sedcat.processors.similarity.kernel.integrands import FAINT_SNR, Pair, prepare_pair
from sedcat.processors.similarity.kernel.peaks import find_peaks, minimize_chi2
from sedcat.processors.similarity.kernel.quadrature import integrate_different, integrate_same

Records = Any
"""An array of one of the record types."""

BIN = np.dtype(
    [
        ("flux", "f8"),
        ("snr", "f8"),
        ("log_error", "f8"),
        ("covered", "i4"),
        ("ranked", "i4"),  # at position i, the bin that has the i-th lowest flux
    ]
)
RESULT = np.dtype(
    [
        ("a", "i4"),
        ("b", "i4"),
        ("n_bins", "i8"),
        ("ln_r", "f8"),
        ("chi2", "f8"),
        ("ln_ratio", "f8"),
        ("x", "f8"),
    ]
)


@compile_inline
def _compute_shared_median(bins: Records, row: int, others: Records, other: int, n: int) -> float:
    """A spectrum's median over the `n` bins that it shares with another."""
    seen, lower, upper = 0, 0, 0
    for rank in range(bins.shape[1]):
        i = bins[row, rank].ranked
        lower, upper = (i if seen <= (n - 1) // 2 else lower), i
        seen += bins[row, i].covered & others[other, i].covered
        if seen > n // 2:
            break
    return float(0.5 * (bins[row, lower].flux + bins[row, upper].flux))


@compile_inline
def _gather_shared_bins(
    pair: Pair, a: Records, row_a: int, b: Records, row_b: int, depth: Records
) -> None:
    """Copy the shared bins, the faint ones first."""
    n = n_faint = 0
    for i in range(len(depth)):
        shared = a[row_a, i].covered & b[row_b, i].covered
        n += shared
        n_faint += shared & (min(a[row_a, i].snr, b[row_b, i].snr) < FAINT_SNR)
    pair.n, pair.n_faint = n, n_faint
    next_faint, next_bright = 0, n_faint
    for i in range(len(depth)):
        one, other = a[row_a, i], b[row_b, i]
        if one.covered & other.covered:
            faint = min(one.snr, other.snr) < FAINT_SNR
            j = next_faint if faint else next_bright
            next_faint, next_bright = next_faint + faint, next_bright + (not faint)
            pair.a[j], pair.b[j], pair.depth[j] = one.snr, other.snr, depth[i]
            pair.offset[j] = other.log_error - one.log_error


@compile_internal
def _compute_signal(pair: Pair, cap: float) -> float:
    """The lower of the two spectra's means of min(snr² / mean depth, cap)."""
    total_a = total_b = depth = 0.0
    for i in range(pair.n):
        depth += pair.depth[i]
    upper_limit = cap * depth / pair.n
    for i in range(pair.n):
        total_a += min(max(pair.a[i], 0.0) ** 2, upper_limit)
        total_b += min(max(pair.b[i], 0.0) ** 2, upper_limit)
    return min(total_a, total_b) / depth


@compile_internal
def _order_pair(pair: Pair, shift: float) -> float:
    """Scale the pair and put it in canonical order, so that the result is exactly symmetric.

    Returns -1 if A and B were swapped, 0 if they are identical, and 1 otherwise.
    """
    order = 0.0
    for i in range(pair.n):
        order = pair.offset[i] if pair.offset[i] != 0 else pair.a[i] - pair.b[i]
        if order != 0:
            break
    sign = -1.0 if order < 0 else 1.0
    for i in range(pair.n):
        a, b = pair.a[i], pair.b[i]
        pair.a[i], pair.b[i] = (b if order < 0 else a), (a if order < 0 else b)
        pair.offset[i] = sign * (pair.offset[i] + shift)
    return sign if order != 0 else 0.0


@compile_entry_point
def compare_tile(
    a: Records,
    b: Records,
    n_partners: Records,
    partners: Records,
    depth: Records,
    rules: tuple[int, bool, float, float],
    pair: Pair,
    peaks: Records,
    results: Records,
) -> int:
    """Compare row i of `a` (N, B) with `n_partners[i]` rows of `b`. Returns the result count.

    `partners` lists those rows for each i in turn. If it is empty, they are the first rows of `b`.
    """
    min_bins, scale, signal_cap, min_signal = rules
    count = position = 0
    for row_a in range(len(a)):
        for j in range(n_partners[row_a]):
            row_b = partners[position] if len(partners) else j
            position += 1
            _gather_shared_bins(pair, a, row_a, b, row_b, depth)
            if pair.n < min_bins or _compute_signal(pair, signal_cap) < min_signal:
                continue
            shift = 0.0
            if scale:
                median_a = _compute_shared_median(a, row_a, b, row_b, pair.n)
                median_b = _compute_shared_median(b, row_b, a, row_a, pair.n)
                if min(median_a, median_b) <= 0:
                    continue
                shift = math.log(median_a) - math.log(median_b)
            sign = _order_pair(pair, shift)
            prepare_pair(pair)
            find_peaks(pair, peaks)
            u, x, chi2 = minimize_chi2(pair, peaks)
            denominator = integrate_same(pair, peaks)

            result = results[count]
            result.a, result.b, result.n_bins = row_a, row_b, pair.n
            result.ln_r, result.chi2 = integrate_different(pair, peaks) - denominator, chi2
            result.ln_ratio, result.x = sign * u + shift, sign * x
            count += 1
    return count
