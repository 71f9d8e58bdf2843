"""The importance sampler's proposal: a Gaussian mixture, behind a transport map in a hard fit.

Points are (D, n) arrays, in the space where the prior is the standard normal distribution.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from sedcat.processors.arrays import Float32Array, Float64Array
from sedcat.processors.fits.sampling.mixture import GaussianMixture, WeightedSamples
from sedcat.processors.fits.sampling.transport import TransportMap

_PRIOR_FRACTION = 0.02
"""The prior is a component too, which bounds the weight likelihood * prior / proposal."""


@dataclass(frozen=True)
class Proposal:
    n_dim: int
    mixture: GaussianMixture
    transport: TransportMap | None = None
    """With a map, the mixture describes its residuals, and the other axes follow the prior."""

    @classmethod
    def from_prior(cls, n_dim: int) -> Proposal:
        return cls(n_dim, GaussianMixture(np.ones(1), np.zeros((1, n_dim)), np.eye(n_dim)[None]))

    def transform_normal(self, selector: Float64Array, normal: Float32Array) -> Float32Array:
        """Transform standard `normal` points into draws, in place.

        `selector` (n,) is uniform on [0, 1] and ascending. It chooses each point's component.
        """
        count = np.searchsorted(selector, 1 - _PRIOR_FRACTION)
        axes = self.transport.axes if self.transport else slice(None)
        draws = np.ascontiguousarray(normal[axes, :count])
        self.mixture.transform_normal(selector[:count] / (1 - _PRIOR_FRACTION), draws)
        if self.transport:
            self.transport.restore_points(draws)
        normal[axes, :count] = draws
        return normal

    def draw_points(self, n: int, rng: np.random.Generator) -> Float32Array:
        """n points, stratified over the components."""
        normal = rng.standard_normal((self.n_dim, n), dtype=np.float32)
        return self.transform_normal((np.arange(n) + rng.random()) / n, normal)

    def compute_log_ratio(self, points: Float32Array) -> Float64Array:
        """(n,) ln(proposal density / prior density)."""
        active = points[self.transport.axes] if self.transport else points
        log_ratio = self.mixture.compute_log_density(self._straighten_points(points))
        log_ratio += 0.5 * np.einsum("dn,dn->n", active, active) + math.log1p(-_PRIOR_FRACTION)
        return np.logaddexp(log_ratio, math.log(_PRIOR_FRACTION), out=log_ratio)

    def refit_samples(
        self,
        points: Float32Array,
        weights: Float64Array,
        rng: np.random.Generator,
        *,
        n_components: int | None,
        uses_transport: bool,
    ) -> Proposal:
        """Take one EM step or, with `n_components`, initialise a mixture and take two."""
        transport = TransportMap.fit_points(points, weights) if uses_transport else None
        samples = WeightedSamples(
            transport.straighten_points(points) if transport else points, weights
        )
        if n_components is None:
            # The responsibilities carry the components over from the previous map's coordinates.
            mixture = self.mixture.run_em_step(self._straighten_points(points), samples)
        else:
            mixture = GaussianMixture.initialize_from(samples, n_components, rng)
            for _ in range(2 if n_components > 1 else 0):
                mixture = mixture.run_em_step(samples.points, samples)
        return Proposal(self.n_dim, mixture, transport)

    def add_outlier_components(self, points: Float32Array, weight: float) -> Proposal:
        mixture = self.mixture.add_outlier_components(self._straighten_points(points), weight)
        return replace(self, mixture=mixture)

    def _straighten_points(self, points: Float32Array) -> Float32Array:
        points = np.ascontiguousarray(points)
        return self.transport.straighten_points(points) if self.transport else points
