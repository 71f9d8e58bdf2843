"""Flux-conserving binning of spectra, and noise estimation for spectra without errors."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from sedcat.processors.arrays import Float64Array, IndexArray

Segment = tuple[ArrayLike, ArrayLike, ArrayLike]
"""Wavelengths, fluxes and errors, each (P,), in any order. A missing error is NaN."""

GAP_STEPS = 3.0
"""A wavelength step is a gap if it exceeds half a bin and `GAP_STEPS` times the local step."""

SCATTER_POINTS = 31
"""Width of the running median that estimates missing errors."""


@dataclass(frozen=True)
class BinnedSpectrum:
    flux: Float64Array
    """(B,) mean over each bin; NaN unless the bin is fully covered."""
    error: Float64Array
    """(B,) propagated from independent points; NaN also where a segment has no errors."""
    mismatch: float
    """The largest flux ratio of two segments where they overlap, minus 1; NaN if none do."""


def bin_segments(segments: Iterable[Segment], edges: ArrayLike) -> BinnedSpectrum:
    """The mean of an object's spectra between ascending `edges` (B + 1,).

    Each segment is interpolated linearly, except across its gaps. Overlapping segments are weighted
    by inverse variance. A bin is NaN unless it contains a point and no gap.
    """
    edges = np.asarray(edges, dtype=float)
    n_bins = len(edges) - 1
    cleaned_segments = [
        clean for segment in segments if len((clean := _clean_segment(*segment))[0]) > 1
    ]
    if not cleaned_segments:
        return BinnedSpectrum(np.full(n_bins, np.nan), np.full(n_bins, np.nan), np.nan)

    # Within each interval between `cuts`, every segment is linear and the bin index is constant.
    points = np.unique(np.concatenate([wavelength for wavelength, _, _ in cleaned_segments]))
    cuts = np.union1d(edges, points[(points > edges[0]) & (points < edges[-1])])
    middle, length = (cuts[1:] + cuts[:-1]) / 2, np.diff(cuts)
    bin_index = np.searchsorted(edges, cuts[:-1], side="right") - 1
    lines = [
        _InterpolatedSegment.from_points(x, y, variance, middle, edges)
        for x, y, variance in cleaned_segments
    ]

    weights = _compute_segment_weights(lines) * length
    covered = np.bincount(bin_index, weights.sum(axis=0), n_bins)
    flux, variance = np.zeros(n_bins), np.zeros(n_bins)
    for line, weight in zip(lines, weights, strict=True):
        flux += np.bincount(bin_index, weight * line.flux, n_bins)
        variance += line.propagate_variance(weight, bin_index, n_bins)

    # A normal step from the end of one segment to the start of the next is not a gap.
    _, joined = _locate_intervals(points, middle, edges)
    missing = np.bincount(bin_index, length * ~(joined | weights.any(axis=0)), n_bins)
    width = np.diff(edges)
    n_points = np.searchsorted(points, edges[1:], "right") - np.searchsorted(points, edges[:-1])
    is_valid = (missing <= 1e-6 * width) & (covered > width / 2) & (n_points > 0)
    covered = np.where(is_valid, covered, np.nan)
    return BinnedSpectrum(
        flux / covered, np.sqrt(variance) / covered, _compute_overlap_mismatch(lines, length)
    )


def _clean_segment(
    wavelength: ArrayLike, flux: ArrayLike, error: ArrayLike
) -> tuple[Float64Array, Float64Array, Float64Array]:
    """Sorted unique wavelengths, with fluxes and variances. Duplicates are averaged."""
    x, y, sigma = (np.asarray(values, dtype=float) for values in (wavelength, flux, error))
    order = np.lexsort((sigma, y, x))
    order = order[np.isfinite(x[order]) & np.isfinite(y[order])]
    x, y, sigma = x[order], y[order], sigma[order]
    known = np.isfinite(sigma) & (sigma > 0)
    if known.any():
        sigma = np.where(known, sigma, np.interp(x, x[known], sigma[known]))
    weight = sigma**-2 if known.any() else np.ones(len(x))
    x, group = np.unique(x, return_inverse=True)
    total = np.bincount(group, weight)
    variance = 1 / total if known.any() else np.full(len(x), np.nan)
    return x, np.bincount(group, weight * y) / total, variance


def _locate_intervals(
    points: Float64Array, at: Float64Array, edges: Float64Array
) -> tuple[IndexArray, NDArray[np.bool_]]:
    """For each of `at`, the index of the point to its left, and whether it can be interpolated."""
    step = np.diff(points)
    bin_width = np.interp(points[:-1] + step / 2, edges[:-1], np.diff(edges))
    gap = step > 2 * bin_width
    wide = np.flatnonzero(step > bin_width / 2)
    # The local step is the upper quartile, since interleaved orders make half of the steps tiny.
    around = np.pad(step, 6, mode="reflect")[wide[:, None] + np.arange(13)]
    gap[wide] |= step[wide] > GAP_STEPS * np.sort(around, axis=1)[:, 9]
    left = np.clip(np.searchsorted(points, at) - 1, 0, len(step) - 1)
    return left, (at >= points[0]) & (at <= points[-1]) & ~gap[left]


@dataclass(frozen=True)
class _InterpolatedSegment:
    """One segment, interpolated to the midpoint of each integration interval."""

    left: IndexArray
    covers: NDArray[np.bool_]
    fraction: Float64Array
    flux: Float64Array
    precision: Float64Array
    """Inverse variance per unit wavelength."""
    point_variance: Float64Array

    @classmethod
    def from_points(
        cls,
        x: Float64Array,
        y: Float64Array,
        variance: Float64Array,
        at: Float64Array,
        edges: Float64Array,
    ) -> _InterpolatedSegment:
        left, covers = _locate_intervals(x, at, edges)
        step = x[left + 1] - x[left]
        fraction = (at - x[left]) / step
        flux = y[left] + fraction * (y[left + 1] - y[left])
        precision = 2 / ((variance[left] + variance[left + 1]) * step)
        return cls(left, covers, fraction, flux, precision, variance)

    def propagate_variance(
        self, weight: Float64Array, bin_index: IndexArray, n_bins: int
    ) -> Float64Array:
        """(B,) variance of each bin's sum of `weight * flux`."""
        used, n_points = weight > 0, len(self.point_variance)
        cell = (bin_index * n_points + self.left)[used]
        cells, group = np.unique(np.concatenate([cell, cell + 1]), return_inverse=True)
        right = (weight * self.fraction)[used]
        share = np.bincount(group, np.concatenate([weight[used] - right, right]))
        terms = share**2 * self.point_variance[cells % n_points]
        return np.bincount(cells // n_points, terms, n_bins).astype(float)


def _compute_segment_weights(lines: list[_InterpolatedSegment]) -> Float64Array:
    """(S, intervals) weights that sum to 1 where covered; equal if a segment lacks errors."""
    covers = np.array([line.covers for line in lines])
    weights = np.where(covers, [line.precision for line in lines], 0.0)
    weights = np.where(np.isnan(weights).any(axis=0), covers, weights)
    np.divide(weights, weights.sum(axis=0), out=weights, where=covers)
    return weights


def _compute_overlap_mismatch(lines: list[_InterpolatedSegment], length: Float64Array) -> float:
    ratios = []
    for one, other in combinations(lines, 2):
        both = length * (one.covers & other.covers)
        low, high = sorted([float(both @ one.flux), float(both @ other.flux)])
        if low > 0:
            ratios.append(high / low - 1)
    return max(ratios, default=np.nan)


def is_missing_errors(segment: Segment) -> bool:
    error = np.asarray(segment[2], dtype=float)
    return not np.any(np.isfinite(error) & (error > 0))


def estimate_missing_errors(segment: Segment) -> Segment:
    """`segment`, with errors estimated from its local scatter if it has none."""
    if not is_missing_errors(segment):
        return segment
    wavelength, flux = (np.asarray(values, dtype=float) for values in segment[:2])
    order = np.lexsort((flux, wavelength))
    order = order[np.isfinite(flux[order])]
    wavelength, flux = wavelength[order], flux[order]
    if flux.size < 5:
        return [], [], []
    # Second differences remove the slope. The lag is 2, since adjacent pixels are often correlated.
    second_difference = np.abs(2 * flux[2:-2] - flux[:-4] - flux[4:])
    padded = np.pad(second_difference, SCATTER_POINTS // 2 + 2, mode="symmetric")
    error = 1.4826 / np.sqrt(6) * np.median(sliding_window_view(padded, SCATTER_POINTS), axis=1)
    # The lower bound keeps errors positive for a noiseless model spectrum.
    return wavelength, flux, np.maximum(error, 1e-9 * np.abs(flux).max())
