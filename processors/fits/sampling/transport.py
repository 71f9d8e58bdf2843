"""A triangular transport map that straightens a curved posterior before a mixture is fitted to it.

Axes that the data do not constrain are left out. The rest are ordered from the least to the most
constrained, and each is replaced by its residual from a quadratic regression on those before it.
The Jacobian is 1. Points are (D, n) arrays, in the space where the prior is standard normal.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import solve_triangular

from sedcat.processors.arrays import Float32Array, Float64Array, IndexArray
from sedcat.processors.fast_math import compiled, tanh

_MIN_CONSTRAINT = 0.2
"""An axis is active if its precision, or its squared mean, is this far from the prior's."""
_SLOPE = 0.85
"""The regressors are tanh(`_SLOPE` x), which is nearly linear in the physical parameter."""
_MAX_REGRESSOR = 4.0
_RIDGE = 1e-3
_SHRINKAGE_THRESHOLD = 4.0
"""An orthogonalised coefficient is zero if its square is below this multiple of its variance."""


@dataclass(frozen=True)
class TransportMap:
    """For A active axes and F = (A + 1)(A + 2) / 2 quadratic features."""

    axes: IndexArray
    """(A,) in order of increasing constraint."""
    whitening: Float32Array
    """(A, A + 1) lower-triangular map of the regressors to unit variance; the offset is last."""
    coefficients: Float32Array
    """(A, F)"""

    @classmethod
    def fit_points(cls, points: Float32Array, weights: Float64Array) -> Self:
        weights = weights / weights.sum()
        mean, covariance = _compute_moments(points, weights)
        precision = np.diag(np.linalg.inv(covariance))
        is_active = (np.abs(precision - 1) + mean**2 > _MIN_CONSTRAINT) | (
            precision == precision.max()
        )
        axes = np.argsort(np.where(is_active, precision, -1))[-is_active.sum() :]
        active, variances = points[axes], np.diag(covariance)[axes]

        mean, covariance = _compute_moments(np.tanh(np.float32(_SLOPE) * active), weights)
        inverse = np.linalg.inv(np.linalg.cholesky(covariance))
        whitening = np.column_stack([inverse, -inverse @ mean]).astype("f4", order="C")
        zeros = np.zeros((len(axes), (len(axes) + 1) * (len(axes) + 2) // 2), "f4")
        features = _shear_points(active, whitening, zeros, False)
        coefficients = _regress_triangular(features, active, variances, weights)
        return cls(axes, whitening, coefficients.astype("f4", order="C"))

    def straighten_points(self, points: Float32Array) -> Float32Array:
        """The residuals (A, n) of `points` (D, n)."""
        residuals = points[self.axes]
        _shear_points(residuals, self.whitening, self.coefficients, False)
        return residuals

    def restore_points(self, residuals: Float32Array) -> None:
        """Replace `residuals` (A, n) with the points' active coordinates."""
        _shear_points(residuals, self.whitening, self.coefficients, True)


def _compute_moments(
    points: Float32Array, weights: Float64Array
) -> tuple[Float64Array, Float64Array]:
    mean = points @ weights
    centred = points - mean[:, None]
    return mean, (centred * weights) @ centred.T + 1e-12 * np.eye(len(points))


def _regress_triangular(
    features: Float32Array, targets: Float32Array, variances: Float64Array, weights: Float64Array
) -> Float64Array:
    """(A, F) weighted least-squares coefficients of each axis on the features of earlier axes.

    The features are nested, so one Cholesky factor orthogonalises them for every axis.
    """
    roots = np.sqrt(weights).astype("f4")
    features = features * roots
    factor = np.linalg.cholesky(features @ features.T + _RIDGE * np.eye(len(features)))
    centred = (targets - (targets @ weights).astype("f4")[:, None]) * roots
    scores = solve_triangular(factor, features @ centred.T, lower=True, check_finite=False)
    counts = np.cumsum(np.arange(1, len(targets) + 1))
    squares = scores**2 * (np.arange(len(features))[:, None] < counts)
    effective_size = 1 / (weights @ weights)
    noise = np.maximum(variances - squares.sum(axis=0), 1e-3 * variances)
    noise /= np.maximum(effective_size - counts, effective_size / 3)
    scores *= np.maximum(1 - _SHRINKAGE_THRESHOLD * noise / (squares + 1e-100), 0)
    return np.asarray(solve_triangular(factor.T, scores, check_finite=False).T)


@compiled
def _shear_points(
    points: Float32Array, whitening: Float32Array, coefficients: Float32Array, is_inverse: bool
) -> Float32Array:
    """Subtract the regressions from `points` in place, or add them. Returns features (F, n)."""
    n_axes, n = points.shape
    features = np.ones((coefficients.shape[1], n), np.float32)
    regressors, white = np.empty((n_axes, n), np.float32), np.empty((n_axes, n), np.float32)
    count, limit = 1, np.float32(_MAX_REGRESSOR)
    for i in range(n_axes):
        shift = np.zeros(n, np.float32)
        for m in range(count):
            for r in range(n):
                shift[r] += coefficients[i, m] * features[m, r]
        for r in range(n):
            original = points[i, r] + shift[r] if is_inverse else points[i, r]
            points[i, r] = original if is_inverse else original - shift[r]
            regressors[i, r] = tanh(np.float32(_SLOPE) * original)
            white[i, r] = whitening[i, n_axes]
        for j in range(i + 1):
            for r in range(n):
                white[i, r] += whitening[i, j] * regressors[j, r]
        for r in range(n):
            white[i, r] = features[count, r] = min(max(white[i, r], -limit), limit)
        for j in range(i + 1):
            for r in range(n):
                features[count + 1 + j, r] = white[i, r] * white[j, r]
        count += i + 2
    return features
