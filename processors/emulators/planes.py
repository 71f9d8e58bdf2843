"""Interpolation targets and error estimates between the planes of a gridded library."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sedcat.processors.emulators.domain import Hole
from sedcat.processors.emulators.library import Array

Function = Callable[[Array], Array]
"""Maps the network's inputs (n, P) to values (n, K)."""

_N_PROBES = 2000


@dataclass(frozen=True, eq=False)
class Planes:
    """`positions` holds the planes of each gridded input, and `x` (N, P) the inputs of the SEDs."""

    positions: dict[int, Array]
    x: Array
    holes: tuple[Hole, ...] = ()
    """With their edges in the network's input coordinates."""

    def sample_interpolation_targets(
        self, function: Function, n: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Return about n points between planes, and `function` interpolated at them."""
        points, targets = [], []
        for axis, planes in self.positions.items():
            x = self._sample_between_planes(n // len(self.positions) + 1, rng)
            cell = (np.searchsorted(planes, x[:, axis]) - 1).clip(0, len(planes) - 2)
            knots = planes[(cell + np.arange(-1, 3)[:, None]).clip(0, len(planes) - 1)]
            points.append(x)
            targets.append(
                _interpolate_blended_hermite(
                    knots, _evaluate_along_axis(function, x, axis, knots), x[:, axis]
                )
            )
        return np.concatenate(points), np.concatenate(targets)

    def estimate_variance(self, function: Function, rng: np.random.Generator) -> Array:
        """Estimate the mean square error (K,) of `function` between planes.

        Each interior plane is held out and linearly interpolated from its neighbours. That spans
        two cells, and the error is quadratic in the span, so the residual is divided by 4.
        """
        total = np.zeros(())
        for axis, planes in self.positions.items():
            x = self.x[rng.integers(len(self.x), size=_N_PROBES)]
            if len(planes) == 2:
                # Two planes give no curvature: assume a quarter of their difference.
                low, high = _evaluate_along_axis(
                    function, x, axis, np.repeat(planes[:, None], len(x), axis=1)
                )
                residuals = (high - low) / 4
            else:
                inner = np.searchsorted(planes, x[:, axis]).clip(1, len(planes) - 2)
                knots = planes[inner + np.arange(-1, 2)[:, None]]
                # The network is unconstrained in a hole, so its values there are no evidence.
                is_valid = _evaluate_along_axis(self._is_outside_holes, x, axis, knots).all(
                    axis=(0, 2)
                )
                if is_valid.any():
                    x, knots = x[is_valid], knots[:, is_valid]
                low, middle, high = _evaluate_along_axis(function, x, axis, knots)
                t = ((knots[1] - knots[0]) / (knots[2] - knots[0]))[:, None]
                residuals = low + t * (high - low) - middle
            total = total + np.mean((residuals / 4) ** 2, axis=0)
        return total

    def _is_outside_holes(self, x: Array) -> Array:
        is_outside = np.ones(len(x), bool)
        for hole in self.holes:
            is_outside &= ~hole.contains_points(x)
        return is_outside

    def _sample_between_planes(self, n: int, rng: np.random.Generator) -> Array:
        """Draw points within half a cell of the library's SEDs, reflected at the grid's edges."""
        x = self.x[rng.integers(len(self.x), size=n)]
        for axis, planes in self.positions.items():
            index = np.arange(len(planes))
            moved = np.abs(np.interp(x[:, axis], planes, index) + rng.uniform(-0.5, 0.5, n))
            x[:, axis] = np.interp(np.minimum(moved, 2 * index[-1] - moved), index, planes)
        return x


def _evaluate_along_axis(function: Function, x: Array, axis: int, positions: Array) -> Array:
    """Evaluate `function` (m, n, K) at `x` (n, P), with `axis` set to each of `positions`."""
    moved = np.tile(x, (len(positions), 1))
    moved[:, axis] = positions.ravel()
    return function(moved).reshape(*positions.shape, -1)


def _interpolate_blended_hermite(knots: Array, y: Array, x: Array) -> Array:
    """Interpolate at `x` (n,), between the middle two of `knots` (4, n) with `y` (4, n, K).

    The result is the mean of linear interpolation, which is robust on rough grids, and a monotone
    cubic Hermite spline, which is accurate on smooth ones. At the grid's edge the outer knot
    repeats its neighbour.
    """
    width = np.diff(knots, axis=0)[..., None]
    before, slope, after = np.diff(y, axis=0) / np.where(width > 0, width, 1)

    def compute_slope_offset(other: Array) -> Array:
        """Return the harmonic mean of two slopes (0 at an extremum), minus `slope`."""
        product = np.maximum(other * slope, 0)
        return np.asarray(2 * product / np.where(product > 0, other + slope, 1) - slope)

    start, end = (
        compute_slope_offset(before) * (width[0] > 0),
        compute_slope_offset(after) * (width[2] > 0),
    )
    start, end = np.where(width[0] > 0, start, -end), np.where(width[2] > 0, end, -start)
    t = (x - knots[1])[:, None] / width[1]
    return np.asarray(y[1] + width[1] * t * (slope + (1 - t) * ((1 - t) * start - t * end) / 2))
