"""A Gaussian mixture, and its fit to weighted samples by expectation-maximisation (EM).

Points are (D, n) arrays.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sedcat.processors.arrays import Float32Array, Float64Array
from sedcat.processors.fits.sampling import mixture_kernels as kernels

_OUTLIER_SCALE = 0.8


@dataclass(frozen=True)
class GaussianMixture:
    """K Gaussians in D dimensions. As a density, each has a wider copy for heavier tails."""

    weights: Float64Array
    """(K,)"""
    means: Float64Array
    """(K, D)"""
    cholesky_factors: Float64Array
    """(K, D, D) lower-triangular factors of the covariances."""

    def transform_normal(self, selector: Float64Array, normal: Float32Array) -> None:
        """Transform standard `normal` points into draws, in place.

        `selector` (n,) is uniform on [0, 1] and ascending. It chooses each point's component.
        """
        fractions = np.outer(self.weights, [1 - kernels.WIDE_FRACTION, kernels.WIDE_FRACTION])
        ends = np.append(np.searchsorted(selector, np.cumsum(fractions)[:-1]), len(selector))
        kernels.transform_blocks(normal, ends, self.means, self.cholesky_factors)

    def compute_log_density(self, points: Float32Array) -> Float64Array:
        """(n,) ln(density), without the factor (2 pi) ** (-D / 2)."""
        distances = self._compute_distances(points)
        return kernels.compute_log_density(distances, self._whitening[1], len(points))

    @classmethod
    def initialize_from(
        cls, samples: WeightedSamples, n_components: int, rng: np.random.Generator
    ) -> GaussianMixture:
        """Assign each sample to the nearest of `n_components` random samples."""
        cumulative = np.cumsum(samples.weights)
        scaled = samples.points - samples.mean.astype("f4")[:, None]
        scaled /= np.linalg.norm(samples.cholesky_factor, axis=1).astype("f4")[:, None]
        centres = scaled[:, np.searchsorted(cumulative, rng.random(n_components) * cumulative[-1])]
        nearest = (centres.T @ scaled - 0.5 * (centres**2).sum(axis=0)[:, None]).argmax(axis=0)
        return samples.fit_mixture((nearest == np.arange(n_components)[:, None]) * samples.weights)

    def run_em_step(self, points: Float32Array, samples: WeightedSamples) -> GaussianMixture:
        """The E step is on `points`, which are `samples` in this mixture's coordinates."""
        weights = self._compute_distances(points)
        kernels.assign_weights(weights, self._whitening[1], samples.weights)
        return samples.fit_mixture(weights)

    def add_outlier_components(self, points: Float32Array, weight: float) -> GaussianMixture:
        """Add a component at each point, with the nearest one's shape. They share `weight`."""
        nearest = self._compute_distances(points).argmin(axis=0)
        return GaussianMixture(
            np.append(self.weights * (1 - weight), np.full(len(nearest), weight / len(nearest))),
            np.vstack([self.means, points.T]),
            np.vstack([self.cholesky_factors, _OUTLIER_SCALE * self.cholesky_factors[nearest]]),
        )

    @cached_property
    def _whitening(self) -> tuple[Float32Array, Float32Array]:
        return kernels.invert_components(self.weights, self.means, self.cholesky_factors)

    def _compute_distances(self, points: Float32Array) -> Float32Array:
        """(K, n) halves of the squared Mahalanobis distances."""
        return kernels.compute_distances(self._whitening[0], np.ascontiguousarray(points))


class WeightedSamples:
    """Weighted points, whitened so that float32 can hold their second moments."""

    def __init__(self, points: Float32Array, weights: Float64Array) -> None:
        weights = weights / weights.sum()
        self.points, self.weights = points, weights.astype("f4")
        centred = points.astype(float)
        self.mean = centred @ weights
        centred -= self.mean[:, None]
        covariance = (centred * weights) @ centred.T + 1e-12 * np.eye(len(points))
        self.cholesky_factor = np.linalg.cholesky(covariance)
        self._products = kernels.compute_products(np.linalg.inv(self.cholesky_factor) @ centred)

    def fit_mixture(self, weights: Float32Array) -> GaussianMixture:
        """The M step, for `weights` (K, n): each sample's weight times its responsibilities."""
        totals, means, covariances = kernels.estimate_components(
            weights @ self._products.T, weights @ self.weights, len(self.mean)
        )
        return GaussianMixture(
            totals / totals.sum(),
            means @ self.cholesky_factor.T + self.mean,
            self.cholesky_factor @ np.linalg.cholesky(covariances),
        )
