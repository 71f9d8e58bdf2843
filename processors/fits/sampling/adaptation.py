"""Tempered adaptive importance sampling: a Gaussian mixture proposal is fitted to the posterior.

Each round draws from the proposal, raises the inverse temperature beta of the target
prior * likelihood ** beta as far as the effective sample size (ESS) allows, and refits the
proposal to the weighted draws of all rounds. Points are (D, n) arrays, in the space where the
prior is the standard normal distribution.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sedcat.processors.arrays import Float32Array, Float64Array
from sedcat.processors.fits.sampling.proposal import Proposal
from sedcat.processors.fits.sampling.weights import (
    compute_effective_size,
    find_max_power,
    normalise_weights,
)

_PRIOR_ROUND_SIZE, _MIN_ROUND_SIZE, _MAX_ROUND_SIZE = 2000, 1000, 20_000
_ROUND_GROWTH = 0.08
"""A round draws this fraction of all draws so far, so that hard fits get larger rounds."""
_TARGET_ESS, _ESS_EXPONENT = 120, 0.4
"""When beta rises, a round retains `_TARGET_ESS` * (size / `_MIN_ROUND_SIZE`) ** exponent."""
_MIN_BETA = 1e-30
_CLIPPED_COUNT = 12
_OUTLIER_WEIGHT, _MAX_OUTLIER_COMPONENT_WEIGHT = 0.08, 0.2
_POOL_DECAY = 0.95
_MIN_POOL_WEIGHT = 0.5
_ESS_PER_COMPONENT, _MAX_COMPONENTS = 70, 32
_REFIT_GROWTH = 1.2
"""At beta = 1, the proposal is refitted when the pool's ESS has grown by this factor."""
_REINITIALIZE_GROWTH = 2
"""The mixture is initialised afresh when the pool supports this factor more components."""
_MIN_DRAWS_FOR_TRANSPORT = 13_000
"""An easier fit ends before a transport map has repaid its cost."""


@dataclass(frozen=True)
class Draws:
    points: Float32Array
    log_likelihood: Float64Array
    log_ratio: Float64Array
    """ln(proposal density / prior density)."""

    def compute_log_weights(self, beta: float = 1.0) -> Float64Array:
        return beta * self.log_likelihood - self.log_ratio

    def compute_clipped_log_weights(self, beta: float) -> Float64Array:
        """With the `_CLIPPED_COUNT` largest made equal, so that no draw dominates the refit."""
        log_weights = self.compute_log_weights(beta)
        ceiling = float(np.partition(log_weights, -_CLIPPED_COUNT)[-_CLIPPED_COUNT])
        return np.minimum(log_weights, ceiling, out=log_weights)


@dataclass(frozen=True)
class _Pool:
    """Weighted points of all rounds. Each round's weights sum to its ESS."""

    points: Float32Array
    log_likelihood: Float64Array
    weights: Float64Array

    def reweight_points(
        self, log_factors: Float64Array, decay: float, rng: np.random.Generator
    ) -> _Pool:
        """Multiply the weights by the factors, and prune small ones by Russian roulette."""
        weights = self.weights * normalise_weights(log_factors)
        weights *= decay * min(compute_effective_size(weights), self.weights.sum()) / weights.sum()
        kept = np.flatnonzero(weights > _MIN_POOL_WEIGHT * rng.random(len(weights)))
        return _Pool(
            self.points.take(kept, axis=1),
            self.log_likelihood[kept],
            np.maximum(weights[kept], _MIN_POOL_WEIGHT),
        )

    def __add__(self, other: _Pool) -> _Pool:
        return _Pool(
            np.concatenate([self.points, other.points], axis=1),
            np.concatenate([self.log_likelihood, other.log_likelihood]),
            np.concatenate([self.weights, other.weights]),
        )


class AdaptiveImportanceSampler:
    """`compute_log_likelihood` maps points (D, n) to ln L (n,)."""

    def __init__(
        self,
        compute_log_likelihood: Callable[[Float32Array], Float64Array],
        n_dim: int,
        rng: np.random.Generator,
    ) -> None:
        self._compute_log_likelihood, self._rng = compute_log_likelihood, rng
        self.proposal = Proposal.from_prior(n_dim)
        self.beta = _MIN_BETA
        self.pool_ess = 0.0
        self._n_draws = 0
        self._pool: _Pool | None = None
        self._n_components = 0
        self._ess_at_refit = 0.0

    def draw_round(self, max_size: float = np.inf) -> Draws:
        size = min(_ROUND_GROWTH * self._n_draws, _MAX_ROUND_SIZE, max_size)
        size = int(max(size, _MIN_ROUND_SIZE)) if self._n_draws else _PRIOR_ROUND_SIZE
        self._n_draws += size
        points = self.proposal.draw_points(size, self._rng)
        log_ratio = self.proposal.compute_log_ratio(points)
        return Draws(points, self._compute_log_likelihood(points), log_ratio)

    def update_proposal(self, draws: Draws) -> None:
        n_finite = np.isfinite(draws.log_likelihood).sum()
        if n_finite < 2 * _CLIPPED_COUNT:  # Nearly all of the proposal lies in holes of the prior.
            return
        is_tempering = self.beta < 1
        pool = self._update_pool(draws, n_finite)
        weights = normalise_weights(draws.compute_log_weights(self.beta))
        outliers = np.flatnonzero(weights > _OUTLIER_WEIGHT)
        if is_tempering or len(outliers) or self.pool_ess > _REFIT_GROWTH * self._ess_at_refit:
            self._refit_proposal(pool)
        if len(outliers):
            weight = min(weights[outliers].sum(), _MAX_OUTLIER_COMPONENT_WEIGHT)
            self.proposal = self.proposal.add_outlier_components(draws.points[:, outliers], weight)

    def _update_pool(self, draws: Draws, n_finite: int) -> _Pool:
        size, previous_beta = len(draws.log_ratio), self.beta
        ess = min(_TARGET_ESS * (size / _MIN_ROUND_SIZE) ** _ESS_EXPONENT, n_finite / 2)
        self.beta = find_max_power(draws.compute_clipped_log_weights, ess, self.beta)
        log_weights = draws.compute_clipped_log_weights(self.beta)
        # If the proposal is poor even at the previous beta, flattened weights move it part way.
        log_weights *= find_max_power(lambda power: power * log_weights, ess / 2, _MIN_BETA)
        pool = _Pool(draws.points, draws.log_likelihood, np.ones(size))
        pool = pool.reweight_points(log_weights, 1, self._rng)
        if self._pool:
            log_factors = (self.beta - previous_beta) * self._pool.log_likelihood
            pool += self._pool.reweight_points(log_factors, _POOL_DECAY, self._rng)
        self._pool, self.pool_ess = pool, compute_effective_size(pool.weights)
        return pool

    def _refit_proposal(self, pool: _Pool) -> None:
        self._ess_at_refit = self.pool_ess
        n_components = min(max(int(self.pool_ess / _ESS_PER_COMPONENT), 1), _MAX_COMPONENTS)
        must_initialize = (
            n_components >= _REINITIALIZE_GROWTH * self._n_components
            or len(self.proposal.mixture.weights) > 1.5 * _MAX_COMPONENTS
        )
        if must_initialize:
            self._n_components = n_components
        self.proposal = self.proposal.refit_samples(
            pool.points,
            pool.weights,
            self._rng,
            n_components=n_components if must_initialize else None,
            uses_transport=self._n_draws >= _MIN_DRAWS_FOR_TRANSPORT,
        )
