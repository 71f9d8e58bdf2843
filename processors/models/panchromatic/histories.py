"""Star formation histories (SFHs), integrated exactly over bins of lookback time.

Times are in Gyr. Every history starts after the Big Bang, since its onset is a fraction of the
age of the Universe at the sample's redshift.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sedcat.processors.arrays import Float32Array, Float64Array
from sedcat.processors.fast_math import compiled, exp
from sedcat.processors.physics.sed import SedParameter
from sedcat.processors.simd import compile_inline
from sedcat.schemas.settings.priors import PriorSettings

CONTINUITY_BIN_COUNT = 7
_FIRST_EDGE_GYR, _SECOND_EDGE_GYR = 0.03, 0.1
_SERIES_LIMIT = np.float32(0.25)
_ZERO, _ONE = np.float32(0), np.float32(1)
_LN_10 = np.float32(math.log(10))


@compile_inline
def _integrate_decay(start: np.float32, width: np.float32, is_delayed: bool) -> np.float32:
    """Integrate e^-x, or x e^-x if `is_delayed`, from `start` to `start + width`."""
    decay = exp(-width)
    # The closed forms cancel catastrophically in float32 for narrow bins.
    c = np.float32
    series = c(1 / 2) - width * (
        c(1 / 3) - width * (c(1 / 8) - width * (c(1 / 30) - width / c(144)))
    )
    second = width * width * series if width < _SERIES_LIMIT else _ONE - (_ONE + width) * decay
    first = second + width * decay
    return exp(-start) * (start * first + second if is_delayed else first)


@compiled
def _integrate_parametric(
    edges: Float32Array,
    age: Float32Array,
    tau: Float32Array,
    burst_age: Float32Array,
    log_burst_ratio: Float32Array,
    is_delayed: bool,
) -> Float32Array:
    """Return masses (T, n). For the last `burst_age`, the SFR is constant."""
    masses = np.empty((len(edges) - 1, len(age)), np.float32)
    rate, burst_sfr = np.empty(len(age), np.float32), np.empty(len(age), np.float32)
    for i in range(len(age)):
        rate[i] = _ONE / tau[i]
        x = (age[i] - burst_age[i]) * rate[i]
        burst_sfr[i] = exp(_LN_10 * log_burst_ratio[i] - x) * rate[i] * (x if is_delayed else _ONE)
    for t in range(len(masses)):
        recent, early, row = edges[t], edges[t + 1], masses[t]
        for i in range(len(age)):
            start = min(early, age[i])
            width = max(start - max(recent, burst_age[i]), _ZERO)
            row[i] = _integrate_decay((age[i] - start) * rate[i], width * rate[i], is_delayed)
            row[i] += burst_sfr[i] * max(min(early, burst_age[i]) - recent, _ZERO)
    return masses


@compiled
def _integrate_steps(
    edges: Float32Array, bin_edges: Float32Array, sfr: Float32Array
) -> Float32Array:
    """Return masses (T, n) for `sfr` (K, n) that is constant between `bin_edges` (K + 1, n)."""
    masses = np.zeros((len(edges) - 1, sfr.shape[1]), np.float32)
    for t in range(len(masses)):
        recent, early, row = edges[t], edges[t + 1], masses[t]
        for k in range(len(sfr)):
            lower, upper, level = bin_edges[k], bin_edges[k + 1], sfr[k]
            for i in range(len(row)):
                row[i] += level[i] * max(min(early, upper[i]) - max(recent, lower[i]), _ZERO)
    return masses


def _integrate_exponential(
    edges: Float32Array, values: Float32Array, universe_age: Float32Array
) -> Float32Array:
    zeros = np.zeros_like(universe_age)
    return _integrate_parametric(edges, values[0] * universe_age, values[1], zeros, zeros, False)


def _integrate_delayed(
    edges: Float32Array, values: Float32Array, universe_age: Float32Array
) -> Float32Array:
    zeros = np.zeros_like(universe_age)
    return _integrate_parametric(edges, values[0] * universe_age, values[1], zeros, zeros, True)


def _integrate_delayed_burst(
    edges: Float32Array, values: Float32Array, universe_age: Float32Array
) -> Float32Array:
    age = values[0] * universe_age
    burst_age = np.minimum(values[2], age / 2)
    return _integrate_parametric(edges, age, values[1], burst_age, values[3], True)


def _integrate_continuity(
    edges: Float32Array, values: Float32Array, universe_age: Float32Array
) -> Float32Array:
    """Two recent bins, then five of equal width in log time (Leja et al. 2019)."""
    bin_edges = np.zeros((CONTINUITY_BIN_COUNT + 1, len(universe_age)), np.float32)
    # Beyond z = 9 the two recent bins shrink with the Universe.
    second = np.minimum(_SECOND_EDGE_GYR, universe_age / 5)
    bin_edges[1] = second * (_FIRST_EDGE_GYR / _SECOND_EDGE_GYR)
    steps = np.linspace(0, 1, CONTINUITY_BIN_COUNT - 1, dtype=np.float32)[:, None]
    bin_edges[2:] = second * np.exp(steps * np.log(universe_age / second))
    log_sfr = np.zeros_like(bin_edges[1:])
    log_sfr[1:] = -np.cumsum(values, axis=0)
    return _integrate_steps(edges, bin_edges, np.exp(_LN_10 * (log_sfr - log_sfr.max(axis=0))))


@dataclass(frozen=True)
class History:
    """A family of SFHs."""

    parameters: tuple[SedParameter, ...]
    integrate: Callable[[Float32Array, Float32Array, Float32Array], Float32Array]

    def compute_masses(
        self, edges_gyr: Float64Array, values: Float64Array, universe_age_gyr: Float64Array
    ) -> Float32Array:
        """Return the masses (T, n) formed between `edges_gyr` (T + 1,), up to a factor per sample.

        The first columns of `values` (n, P) are `parameters`.
        """
        own_values = np.ascontiguousarray(values.T[: len(self.parameters)], np.float32)
        return self.integrate(edges_gyr.astype("f4"), own_values, universe_age_gyr.astype("f4"))


_AGE_FRACTION = SedParameter(
    "age_fraction",
    0.002,
    1,
    PriorSettings(uniform=(0.05, 1)),
    description="Time since star formation began, as a fraction of the age of the Universe",
)
_TAU = SedParameter(
    "tau", 0.01, 100, PriorSettings(log_uniform=(0.2, 20)), "Gyr", "e-folding time of the SFR"
)
_BURST_AGE = SedParameter(
    "burst_age",
    0.01,
    3,
    PriorSettings(log_uniform=(0.02, 0.5)),
    "Gyr",
    "Time since the burst or quench began; at most half of the galaxy's age",
)
_BURST_RATIO = SedParameter(
    "log_burst_ratio",
    -4,
    4,
    PriorSettings(normal=(0, 0.7)),
    description="log10 of the SFR during the burst or quench over the SFR just before it",
)
_SFR_RATIOS = tuple(
    SedParameter(
        f"log_sfr_ratio_{number}",
        -5,
        5,
        PriorSettings(student_t=(0, 0.3)),
        description=f"log10 of the SFR in time bin {number} over that in the next older bin",
    )
    for number in range(1, CONTINUITY_BIN_COUNT)
)

HISTORIES = {
    "delayed_burst": History(
        (_AGE_FRACTION, _TAU, _BURST_AGE, _BURST_RATIO), _integrate_delayed_burst
    ),
    "delayed": History((_AGE_FRACTION, _TAU), _integrate_delayed),
    "exponential": History((_AGE_FRACTION, _TAU), _integrate_exponential),
    "continuity": History(_SFR_RATIOS, _integrate_continuity),
}
