"""Priors on one parameter, as maps from the unit interval."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from sedcat.processors.arrays import Float64Array
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.settings.priors import PriorSettings

SHARE = "uniform_share"
"""The kind of `SharePrior`. It needs the host's luminosity, so `ParameterSpace` applies it."""

_ROUNDING = 1e-6
_MAX_SIGMAS = 6.0


@dataclass(frozen=True)
class Prior:
    kind: str
    low: float
    high: float
    mean: float = np.nan
    sigma: float = np.nan

    @classmethod
    def from_settings(cls, settings: PriorSettings, low: float, high: float, *, name: str) -> Prior:
        """The prior that a setting describes, for a parameter defined from `low` to `high`."""
        first, last = settings.bounds or (low, high)
        if settings.truncate and first < high and last > low:
            first, last = max(first, low), min(last, high)
        tolerance = _ROUNDING * max(abs(first), abs(last)) if settings.bounds else 0.0
        if first < low - tolerance or last > high + tolerance:
            raise SedcatError(
                f"The prior on {name} goes outside that parameter's range, {low:g} to {high:g}. "
                "Narrow it in sedcat.toml."
            )
        first, last = (float(bound) for bound in np.clip([first, last], low, high))
        if first == last:
            return cls("fixed", first, last)
        if settings.student_t:
            return cls("student_t", first, last, *settings.student_t)
        if settings.normal is None:
            return cls("uniform" if settings.uniform else "log_uniform", first, last)
        mean, sigma = settings.normal
        if not first - 3 * sigma <= mean <= last + 3 * sigma:
            raise SedcatError(
                f"The normal prior on {name} is centred on {mean:g}, far outside its range, "
                f"{first:g} to {last:g}. Move it in sedcat.toml."
            )
        half_width = _MAX_SIGMAS * sigma
        return cls(
            "normal", max(first, mean - half_width), min(last, mean + half_width), mean, sigma
        )

    @property
    def free(self) -> bool:
        return self.kind != "fixed"

    def from_unit(self, unit: Float64Array) -> Float64Array:
        """The inverse cumulative distribution function."""
        first, last = self._to_uniform_coordinate(self.low), self._to_uniform_coordinate(self.high)
        values: Float64Array = first + (last - first) * unit
        if self.kind == "log_uniform":
            return np.exp(values).clip(self.low, self.high)
        if self.kind == "normal":
            values = (self.mean + self.sigma * ndtri(values)).clip(self.low, self.high)
        if self.kind == "student_t":
            deviates = values * np.sqrt(2 / (1 - values**2))
            values = (self.mean + self.sigma * deviates).clip(self.low, self.high)
        return values

    def to_unit(self, values: Float64Array) -> Float64Array:
        first, last = self._to_uniform_coordinate(self.low), self._to_uniform_coordinate(self.high)
        unit: Float64Array = (self._to_uniform_coordinate(values) - first) / (last - first)
        return unit

    def log_density(self, values: Float64Array) -> Float64Array:
        """Up to a constant. A log-uniform prior is flat, as its density is per logarithm."""
        if self.kind == "normal":
            return -0.5 * ((values - self.mean) / self.sigma) ** 2
        if self.kind == "student_t":
            return -1.5 * np.log1p(((values - self.mean) / self.sigma) ** 2 / 2)
        return np.zeros_like(values)

    @cached_property
    def log_normalisation(self) -> float:
        """ln of the integral of exp(`log_density`), for a normal prior."""
        mass = self._to_uniform_coordinate(self.high) - self._to_uniform_coordinate(self.low)
        return float(np.log(mass * self.sigma * np.sqrt(2 * np.pi)))

    def _to_uniform_coordinate(self, values: Any) -> Any:
        """The coordinate in which the prior is uniform."""
        if self.kind == "log_uniform":
            return np.log(values)
        if self.kind == "student_t":
            return (values - self.mean) / np.hypot(values - self.mean, self.sigma * np.sqrt(2))
        return ndtr((values - self.mean) / self.sigma) if self.kind == "normal" else values
