"""Importance weights: effective sample size, tail index and resampling."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.optimize import brentq

from sedcat.processors.arrays import Float64Array, IndexArray


def normalise_weights(log_weights: Float64Array) -> Float64Array:
    # The floor avoids slow subnormal numbers.
    weights: Float64Array = np.exp(np.maximum(log_weights - log_weights.max(), -300))
    weights /= weights.sum()
    return weights


def compute_effective_size(weights: Float64Array) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))


def find_max_power(
    compute_log_weights: Callable[[float], Float64Array], effective_size: float, min_power: float
) -> float:
    """The highest power from `min_power` to 1 at which the weights retain `effective_size`."""

    @cache
    def compute_excess(log_power: float) -> float:
        weights = normalise_weights(compute_log_weights(math.exp(log_power)))
        return math.log(compute_effective_size(weights) / effective_size)

    if min_power == 1 or compute_excess(0.0) >= 0:
        return 1.0
    if compute_excess(math.log(min_power)) <= 0:
        return min_power
    return math.exp(brentq(compute_excess, math.log(min_power), 0.0, xtol=0.03))


def resample_indices(weights: Float64Array, n: int, rng: np.random.Generator) -> IndexArray:
    """Systematic resampling, shuffled."""
    cumulative = np.cumsum(weights)
    return rng.permutation(
        np.searchsorted(cumulative, (np.arange(n) + rng.random()) / n * cumulative[-1])
    )


def estimate_pareto_k(log_weights: Float64Array) -> float:
    """The shape of a generalised Pareto distribution fitted to the largest weights.

    Their variance is finite below 0.5, and their mean converges at a useful rate below 0.7. The
    estimate is Zhang and Stephens': a likelihood-weighted mean over a grid of shape / scale.
    """
    n = int(min(len(log_weights) / 5, 3 * np.sqrt(len(log_weights))))
    top = np.sort(np.partition(normalise_weights(log_weights), -n - 1)[-n - 1 :])
    excess = top[1:] - top[0]
    if n < 5 or excess[n // 4] <= 0:
        return np.nan
    grid = (np.sqrt(40 / (np.arange(40) + 0.5)) - 1) / (3 * excess[n // 4]) - 1 / excess[-1]
    shapes = np.log1p(np.outer(grid, excess)).mean(axis=1)
    ratio = normalise_weights(n * (np.log(grid / shapes) - shapes)) @ grid
    return float(np.log1p(ratio * excess).mean())
