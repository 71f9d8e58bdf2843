"""One importance-sampling estimate from several rounds of draws."""

from dataclasses import dataclass

import numpy as np

from sedcat.processors.arrays import Float32Array, Float64Array
from sedcat.processors.fits.sampling.adaptation import Draws

_HALF_COEFFICIENT_ESS = 1000.0
"""A round whose proposal was fitted to this effective sample size gets the coefficient 1/2."""


@dataclass(frozen=True)
class WeightedDraws:
    points: Float32Array
    """(D, n)"""
    log_weights: Float64Array
    """(n,) Their exponentials sum to the evidence."""


class PooledEstimator:
    """Averages the rounds' evidence estimates, each of which is unbiased under its own proposal.

    A round's coefficient depends only on earlier draws. Weighting by the round's own variance
    would favour rounds that missed the largest weights, and bias the evidence low. Early rounds
    are discarded where that raises the effective sample size.
    """

    def __init__(self) -> None:
        self.n_eff = 0.0
        self._rounds: list[WeightedDraws] = []
        self._log_sums: list[tuple[float, float, float]] = []
        self._first_index = 0

    def add_round(self, draws: Draws, pool_ess: float) -> None:
        """`pool_ess` is the effective sample size that the round's proposal was fitted to."""
        log_coefficient = np.log((pool_ess + 1) / (pool_ess + _HALF_COEFFICIENT_ESS))
        log_weights = draws.compute_log_weights() + log_coefficient
        peak = log_weights.max()
        if not np.isfinite(peak):
            return
        weights = np.exp(np.maximum(log_weights - peak, -300))
        self._rounds.append(WeightedDraws(draws.points, log_weights))
        log_count = np.log(len(weights)) + log_coefficient
        self._log_sums.append(
            (np.log(weights.sum()) + peak, np.log(weights @ weights) + 2 * peak, log_count)
        )
        log_sum, log_square_sum, _ = np.logaddexp.accumulate(self._log_sums[::-1]).T
        sizes = np.exp(2 * log_sum - log_square_sum)[::-1]
        self._first_index = int(sizes.argmax())
        self.n_eff = float(sizes[self._first_index])

    def collect_draws(self) -> WeightedDraws:
        rounds = self._rounds[self._first_index :]
        log_count = np.logaddexp.reduce(self._log_sums[self._first_index :])[2]
        return WeightedDraws(
            np.concatenate([part.points for part in rounds], axis=1),
            np.concatenate([part.log_weights for part in rounds]) - log_count,
        )
