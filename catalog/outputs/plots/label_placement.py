"""Point-feature label placement, by coordinate descent over a set of candidate positions.

All coordinates are in points.
"""

import numpy as np
from numpy.typing import NDArray

from sedcat.processors.arrays import Float64Array

_RADII = np.array([5, 9, 14, 20, 27, 36, 48, 62, 80])
_N_ANGLES = 24
_N_PASSES = 4
_PADDING = 2.0
_NEIGHBORHOOD = 8.0
# Penalties, relative to one point of leader length.
_OVERLAP_COST = 5000
_CROSSING_COST = 600
_COVERING_COST = 300
_OTHER_GROUP_COST = 40


def compute_label_positions(
    nodes: Float64Array,
    groups: NDArray[np.int64],
    labeled: NDArray[np.int64],
    sizes: Float64Array,
    frame: Float64Array,
) -> tuple[Float64Array, Float64Array]:
    """Return the centre (L, 2) of each label, and the end (L, 2) of its leader line.

    `nodes` (N, 2) belong to `groups` (N,). `labeled` (L,) indexes the nodes with labels of
    `sizes` (L, 2), which must stay between the corners `frame` (2, 2).
    """
    angles = np.linspace(0, 2 * np.pi, _N_ANGLES, endpoint=False)
    directions = np.tile(np.column_stack([np.cos(angles), np.sin(angles)]), (len(_RADII), 1))
    radii = np.repeat(_RADII, _N_ANGLES)
    starts = nodes[labeled]
    ends = starts[:, None] + radii[:, None] * directions
    half_sizes = sizes / 2
    # A leader ends on its label's boundary, on the side that faces the node.
    centers = ends + half_sizes[:, None] * directions / np.abs(directions).max(1, keepdims=True)
    half_sizes = half_sizes + _PADDING / 2

    costs = np.tile(radii.astype(float), (len(labeled), 1))
    for i, node in enumerate(labeled):
        is_outside = (centers[i] - half_sizes[i] < frame[0]) | (
            centers[i] + half_sizes[i] > frame[1]
        )
        costs[i] += _OVERLAP_COST * is_outside.any(axis=1)
        for candidate, center in enumerate(centers[i]):
            gaps = (np.abs(nodes - center) - half_sizes[i]).max(axis=1)
            costs[i, candidate] += _COVERING_COST * np.sqrt(np.sum(gaps < _PADDING))
            is_near_other = (gaps < _NEIGHBORHOOD) & (groups != groups[node])
            costs[i, candidate] += _OTHER_GROUP_COST * is_near_other.any()

    choices: dict[int, int] = {}
    for i in list(range(len(labeled))) * _N_PASSES:
        total = costs[i].copy()
        for j, choice in choices.items():
            if j == i:
                continue
            center, end = centers[j, choice], ends[j, choice]
            is_overlap = np.abs(centers[i] - center) < half_sizes[i] + half_sizes[j]
            total += _OVERLAP_COST * is_overlap.all(axis=1)
            total += _CROSSING_COST * (
                _intersect_segments(starts[i], ends[i], starts[j], end)
                | _intersect_box(starts[i], ends[i], center, half_sizes[j])
                | _intersect_box(starts[j], end, centers[i], half_sizes[i])
            )
        choices[i] = int(total.argmin())
    index = np.arange(len(labeled)), np.array(list(choices.values()), dtype=int)
    return centers[index], ends[index]


def _compute_cross_product(a: Float64Array, b: Float64Array) -> Float64Array:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def _intersect_segments(
    a: Float64Array, b: Float64Array, c: Float64Array, d: Float64Array
) -> NDArray[np.bool_]:
    """Return whether the segments ab and cd cross. The arguments broadcast."""
    cross = _compute_cross_product
    return (cross(b - a, c - a) * cross(b - a, d - a) < 0) & (
        cross(d - c, a - c) * cross(d - c, b - c) < 0
    )


def _intersect_box(
    a: Float64Array, b: Float64Array, center: Float64Array, half_size: Float64Array
) -> NDArray[np.bool_]:
    """Return whether the segment ab passes through the box, and so crosses a diagonal."""
    flipped = half_size * [1, -1]
    return _intersect_segments(a, b, center - half_size, center + half_size) | _intersect_segments(
        a, b, center - flipped, center + flipped
    )
