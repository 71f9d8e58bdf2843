"""What a sampler returns: the evidence, its diagnostics, and weighted posterior samples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from sedcat.processors.arrays import Float64Array, IndexArray
from sedcat.processors.fits.sampling.weights import estimate_pareto_k, normalise_weights

_HEAVY_TAIL = 0.7
_NEGLIGIBLE_WEIGHT = 4e-3


@dataclass(frozen=True)
class SamplerResult:
    ln_z: float
    ln_z_error: float
    n_eff: float
    pareto_k: float
    converged: bool
    weights: Float64Array
    cube: Callable[[IndexArray], Float64Array]
    """Maps indices of `weights` to points (D, n) of the likelihood's unit cube."""
    mapped: bool

    @classmethod
    def from_log_weights(
        cls,
        log_weights: Float64Array,
        cube: Callable[[IndexArray], Float64Array],
        *,
        is_complete: bool,
        mapped: bool,
    ) -> Self:
        """The exponentials of `log_weights` sum to the evidence."""
        weights, k = normalise_weights(log_weights), estimate_pareto_k(log_weights)
        peak = weights.argmax()
        ln_z, square_sum = log_weights[peak] - np.log(weights[peak]), float(weights @ weights)
        # The heavier the tail, the more of the weights' variance lies in draws that were not made.
        tail_factor = 1 + np.clip(np.nan_to_num(k), 0, 1)
        error = float(np.sqrt(max(square_sum - 1 / len(weights), 0.0)) * tail_factor)
        is_reliable = not k > _HEAVY_TAIL or weights[peak] < _NEGLIGIBLE_WEIGHT
        converged = bool(is_complete and is_reliable)
        return cls(ln_z, error, 1 / square_sum, k, converged, weights, cube, mapped)
