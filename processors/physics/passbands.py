"""Concatenated bands, and their weights on a library's wavelength grid."""

from dataclasses import dataclass

import numpy as np

from sedcat.processors.arrays import Float64Array, IndexArray

_MAX_HALF_CELL_WIDTH = 0.01
_MIN_HALF_CELL_WIDTH = 1e-9


@dataclass(frozen=True)
class Passbands:
    """Band b's flux is the sum of `weights * L_nu` at `log_um` (natural log) where `band == b`."""

    log_um: Float64Array
    weights: Float64Array
    band: IndexArray

    @property
    def starts(self) -> IndexArray:
        return np.flatnonzero(np.diff(self.band, prepend=-1))

    def compute_cell_edges(self) -> tuple[Float64Array, Float64Array]:
        """Return the edges of each weight's cell, halfway to its neighbours."""
        within = np.diff(self.band) == 0
        halves = np.where(within, np.diff(self.log_um) / 2, 0).clip(0, _MAX_HALF_CELL_WIDTH)
        below, above = np.append(0, halves), np.append(halves, 0)
        below, above = np.where(below, below, above), np.where(above, above, below)
        return (
            self.log_um - below - _MIN_HALF_CELL_WIDTH,
            self.log_um + above + _MIN_HALF_CELL_WIDTH,
        )

    def resample_to_grid(self, grid: Float64Array, shift: float) -> Passbands:
        """Return the bands shifted by -`shift`, for an SED that is linear between `grid` points.

        Every grid point in a band gets a weight, so that no narrow line is missed.
        """
        low, high = self.compute_cell_edges()
        cell, point, fraction = build_cell_mean_matrix(low - shift, high - shift, grid)
        keys, merged = np.unique(self.band[cell] * len(grid) + point, return_inverse=True)
        weights = np.bincount(merged, fraction * self.weights[cell]).astype(float)
        return Passbands(grid[keys % len(grid)], weights, keys // len(grid))


def build_cell_mean_matrix(
    low: Float64Array, high: Float64Array, grid: Float64Array
) -> tuple[IndexArray, IndexArray, Float64Array]:
    """Rows, columns and entries of the matrix from values on `grid` to means over cells.

    The cells run from `low` to `high`, within the grid. Repeated entries are summed.
    """
    first = np.searchsorted(grid, low, side="right") - 1
    counts = np.searchsorted(grid, high) - first
    cell = np.repeat(np.arange(len(low)), counts)
    left = np.arange(len(cell)) + (first - np.cumsum(counts) + counts)[cell]
    start, end = np.maximum(low[cell], grid[left]), np.minimum(high[cell], grid[left + 1])
    fraction = (end - start) / (high - low)[cell]
    right = fraction * ((start + end) / 2 - grid[left]) / (grid[left + 1] - grid[left])
    return np.tile(cell, 2), np.append(left, left + 1), np.append(fraction - right, right)
