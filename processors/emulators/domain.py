"""The region of parameter space in which a library has models."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Self

import numpy as np

from sedcat.processors.emulators.library import Array, LibraryParameter

# A gap is a hole if it would hold this many SEDs, or this fraction of the library. Smaller gaps are
# missing files or sampling noise, and the emulator interpolates across them.
_MIN_HOLE_SED_COUNT = 30
_MIN_HOLE_FRACTION = 0.05
# Scattered samples are binned so that a cell is rarely empty by chance.
_SEDS_PER_CELL = 5
# Two values of a parameter can be one plane if their span is below this fraction of the distance to
# the nearest other value.
_MAX_PLANE_WIDTH = 0.5
# Consecutive models on a grid line are adjacent if their distance, in planes, is at most this
# multiple of the line's median step.
_MAX_STEP_RATIO = 3


@dataclass(frozen=True, eq=False)
class Hole:
    """Combinations of two or three parameters that have no models.

    `axes` indexes the parameters, `edges` holds the inner cell edges along each of them, and
    `empty` marks the cells.
    """

    axes: tuple[int, ...]
    edges: tuple[Array, ...]
    empty: Array

    def contains_points(self, values: Array) -> Array:
        """Return a mask of the rows of `values` (n, P) that are in the hole."""
        return np.asarray(self.empty[_find_cell_indices(values, self.axes, self.edges)])


@dataclass(frozen=True, eq=False)
class Domain:
    """`planes` maps the index of each gridded parameter to its grid values."""

    planes: dict[int, Array]
    holes: tuple[Hole, ...]

    @classmethod
    def from_values(cls, values: Array) -> Self:
        """Infer the domain from the parameter values (N, P) of a whole library."""
        values = np.asfortranarray(values)
        levels = [np.unique(column) for column in values.T]
        is_gridded = [2 * len(level) <= len(values) for level in levels]
        levels = _find_planes(values, levels, is_gridded)
        planes = {
            axis: level
            for axis, level in enumerate(levels)
            if is_gridded[axis] or len(levels) == 1 or len(values) < 5
        }
        return cls(planes, _find_holes(values, levels))


def _find_planes(values: Array, levels: list[Array], is_gridded: list[bool]) -> list[Array]:
    """Return `levels` with one value for the variants of a plane, such as 17.8, 17.9 and 18."""
    if math.prod(map(len, levels)) == len(values):
        return levels
    ranks = {
        axis: np.searchsorted(levels[axis], values[:, axis]) for axis in np.flatnonzero(is_gridded)
    }
    planes = list(levels)
    for axis, rank in ranks.items():
        line = np.zeros(len(values), np.int64)
        for other in ranks.keys() - {axis}:
            line = np.unique(line * len(levels[other]) + ranks[other], return_inverse=True)[1]
        level, merged = levels[axis], levels[axis].copy()
        for start, stop in _find_level_clusters(level, rank, line):
            # The first and last planes keep the extreme values, so that planes span the range.
            middle = int(np.median(rank[(rank >= start) & (rank < stop)]))
            merged[start:stop] = level[0 if start == 0 else -1 if stop == len(level) else middle]
        planes[axis] = np.unique(merged)
    return planes


def _find_level_clusters(level: Array, index: Array, line: Array) -> Iterator[tuple[int, int]]:
    """Yield the slices of `level` that are one plane, by divisive single-linkage clustering.

    Values are one plane if they are close and interchangeable: no grid line contains two of them,
    and each shares a line with another plane.
    `index` (N,) is each SED's position in `level`, and `line` (N,) identifies its grid line.
    """
    position = np.log(level) if 0 < 10 * level[0] <= level[-1] else level
    gaps = np.r_[np.inf, np.diff(position), np.inf]
    pending = [(0, len(level))]
    while pending:
        start, stop = pending.pop()
        if stop - start < 2:
            continue
        width = position[stop - 1] - position[start]
        if width < _MAX_PLANE_WIDTH * min(gaps[start], gaps[stop]) < np.inf:
            is_member = (index >= start) & (index < stop)
            lines = line[is_member]
            connected = np.unique(index[is_member][np.isin(lines, line[~is_member])])
            if len(np.unique(lines)) == len(lines) and len(connected) == stop - start:
                yield start, stop
                continue
        split = start + 1 + int(gaps[start + 1 : stop].argmax())
        pending += [(start, split), (split, stop)]


def _find_holes(values: Array, levels: list[Array]) -> tuple[Hole, ...]:
    holes: list[Hole] = []
    for axes in _iter_axis_groups(len(levels)):
        edges = _compute_cell_edges([levels[axis] for axis in axes], values[:, axes])
        shape = tuple(len(inner) + 1 for inner in edges)
        empty = np.ones(shape, bool)
        empty[_find_cell_indices(values, axes, edges)] = False
        if not empty.any():
            continue
        binned = [size < len(levels[axis]) for axis, size in zip(axes, shape, strict=True)]
        density = len(values) / (~empty).sum()
        empty = _fill_skipped_planes(empty, binned)
        hole = Hole(axes, edges, _select_large_gaps(empty, binned, density, len(values)))
        if _has_uncovered_cell(hole, holes, levels):
            holes.append(hole)
    return tuple(holes)


def select_space_filling_subset(values: Array, size: int, seed: int) -> Array:
    """Return sorted indices of the `size` rows of `values` (N, P) nearest to a Halton sequence."""
    from scipy.spatial import KDTree
    from scipy.stats import qmc

    if len(values) <= size:
        return np.arange(len(values))
    # Use ranks, so that every plane of a grid is equally likely whatever the spacing.
    ranks = [np.unique(column, return_inverse=True)[1] for column in values.T]
    position = np.column_stack([(rank + 0.5) / (rank.max() + 1) for rank in ranks])
    rng = np.random.default_rng(seed)
    targets = qmc.Halton(values.shape[1], rng=rng).random(size)
    tree = KDTree(position, balanced_tree=False, compact_nodes=False)
    nearest = np.unique(tree.query(targets, eps=0.5)[1])
    others = np.setdiff1d(np.arange(len(values)), nearest, assume_unique=True)
    extra = rng.choice(others, size - len(nearest), replace=False)
    return np.sort(np.concatenate([nearest, extra]))


def sample_parameter_box(parameters: Sequence[LibraryParameter], count: int) -> Array:
    """Return `count` points (N, P): corners of the parameters' ranges, then a Halton sequence."""
    from scipy.stats import qmc

    size = len(parameters)
    corners = np.array([[0.0] * size, [1.0] * size])
    if 2**size <= count // 4:
        corners = np.array(list(product((0.0, 1.0), repeat=size)))
    unit = np.vstack([corners, qmc.Halton(size, rng=0).random(count - len(corners))])
    return np.column_stack(
        [
            p.low ** (1 - u) * p.high**u if p.log else p.low * (1 - u) + p.high * u
            for p, u in zip(parameters, unit.T, strict=True)
        ]
    )


def _iter_axis_groups(n_parameters: int) -> Iterator[tuple[int, ...]]:
    for size in (2, 3):
        yield from combinations(range(n_parameters), size)


def _find_cell_indices(
    values: Array, axes: tuple[int, ...], edges: tuple[Array, ...]
) -> tuple[Array, ...]:
    return tuple(np.searchsorted(e, values[:, axis]) for axis, e in zip(axes, edges, strict=True))


def _compute_cell_edges(levels: list[Array], values: Array) -> tuple[Array, ...]:
    """Return inner cell edges: one cell per plane, or quantile bins if there are too many."""
    counts = np.array([len(level) for level in levels], float)
    if counts.prod() > 4 * len(values):
        while counts.prod() > max(len(values) / _SEDS_PER_CELL, 1):
            counts[counts.argmax()] = np.floor(0.9 * counts.max())
    edges = []
    for level, column, count in zip(levels, values.T, counts.astype(int), strict=True):
        middles = (level[1:] + level[:-1]) / 2
        if count < len(level):
            cuts = np.quantile(column, np.arange(1, count) / count)
            middles = np.unique(middles[np.searchsorted(middles, cuts).clip(max=len(middles) - 1)])
        edges.append(middles)
    return tuple(edges)


def _fill_skipped_planes(empty: Array, binned: list[bool]) -> Array:
    """Return the mask `empty` without the cells between adjacent models on a grid line.

    One part of a grid may be coarser than another, or skip a plane. Lines along the `binned` axes
    are left to `_large_gaps`.
    """
    while True:
        filled = empty.copy()
        for axis in np.flatnonzero(np.logical_not(binned)):
            before, after = np.moveaxis(empty, axis, -1), np.moveaxis(filled, axis, -1)
            run_counts = (np.diff(before, prepend=True, append=True)).sum(axis=-1) // 2
            for line in map(tuple, np.argwhere(run_counts > 1)):
                occupied = np.flatnonzero(~before[line])
                steps = np.diff(occupied)
                is_adjacent = steps <= _MAX_STEP_RATIO * np.median(steps)
                after[line][occupied[0] : occupied[-1]] &= ~np.repeat(is_adjacent, steps)
        if np.array_equal(filled, empty):
            return empty
        empty = filled


def _select_large_gaps(
    empty: Array, binned: list[bool], seds_per_cell: float, n_seds: int
) -> Array:
    from scipy.ndimage import binary_erosion, label

    # Lattices and low-discrepancy sequences leave empty stripes. Along a binned axis, a hole must
    # therefore survive erosion, and must not lie between models.
    for axis in np.flatnonzero(binned).tolist():
        before = np.logical_or.accumulate(~empty, axis)
        after = np.flip(np.logical_or.accumulate(np.flip(~empty, axis), axis), axis)
        empty = empty & ~(before & after)
    thick = binary_erosion(empty, np.ones([3 if b else 1 for b in binned]), border_value=1)
    gap, _ = label(empty)
    n_missing = np.bincount(gap.ravel()) * seds_per_cell
    large = n_missing[gap] >= min(_MIN_HOLE_SED_COUNT, max(_MIN_HOLE_FRACTION * n_seds, 2))
    return np.asarray(large & np.isin(gap, gap[thick]))


def _has_uncovered_cell(hole: Hole, known: list[Hole], levels: list[Array]) -> bool:
    """Return whether `hole` has a cell that no hole in `known` covers."""
    cells = np.argwhere(hole.empty)
    centres = np.zeros((len(cells), len(levels)))
    for axis, inner, cell in zip(hole.axes, hole.edges, cells.T, strict=True):
        bounds = np.r_[levels[axis][0], inner, levels[axis][-1]]
        centres[:, axis] = (bounds[cell] + bounds[cell + 1]) / 2
    covered = np.zeros(len(cells), bool)
    for other in known:
        if set(other.axes) <= set(hole.axes):
            covered |= other.contains_points(centres)
    return not covered.all()
