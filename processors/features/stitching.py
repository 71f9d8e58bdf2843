"""Removes flux steps between overlapping segments, such as those of different slits."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from sedcat.processors.physics.binning import Segment, bin_segments, estimate_missing_errors

MIN_STEP_SIGMA = 3.0
"""A smaller step is left in, since correcting it would add more noise than it removes."""


def match_segment_scales(segments: Sequence[Segment]) -> Sequence[Segment]:
    """Rescale `segments` so that their mean fluxes agree, in least squares, where they overlap."""
    design, steps = [], []
    for i, j in combinations(range(len(segments)), 2):
        step, error = _measure_log_step(segments[i], segments[j])
        if np.isfinite(step):
            row = np.zeros(len(segments))
            row[i], row[j] = -1 / error, 1 / error
            design.append(row)
            steps.append(step / error if abs(step) > MIN_STEP_SIGMA * error else 0.0)
    if not np.any(steps):
        return segments
    scales = np.exp(np.linalg.lstsq(np.array(design), np.array(steps))[0])
    return [
        (wavelength, np.multiply(flux, scale), np.multiply(error, scale))
        for (wavelength, flux, error), scale in zip(segments, scales, strict=True)
    ]


def _measure_log_step(one: Segment, other: Segment) -> tuple[float, float]:
    """ln(`one` / `other`) over their common wavelengths, and its error; NaN if unmeasurable."""
    ranges = [np.asarray(segment[0], dtype=float) for segment in (one, other)]
    low, high = max(x.min(initial=np.inf) for x in ranges), min(x.max(initial=0) for x in ranges)
    if low < high:
        a, b = (bin_segments([estimate_missing_errors(s)], [low, high]) for s in (one, other))
        if all(mean.flux[0] > MIN_STEP_SIGMA * mean.error[0] for mean in (a, b)):
            return np.log(a.flux / b.flux)[0], np.hypot(a.error / a.flux, b.error / b.flux)[0]
    return np.nan, np.nan
