"""One term of a model: an SED and the amplitude that scales it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sedcat.processors.arrays import Float64Array
from sedcat.processors.physics.priors import Prior
from sedcat.processors.physics.sed import Sed
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.settings.models import ComponentSettings
from sedcat.schemas.settings.priors import PriorSettings

_DEFAULT_LOG_L = PriorSettings(uniform=(6, 16))
_LOG_L_LIMITS = (-10.0, 20.0)
_LOG_RATIO_LIMITS = (-20.0, 20.0)


@dataclass(frozen=True)
class FreeAmplitude:
    """The luminosity is the parameter `log_l`."""

    prior: Prior
    is_default: bool
    """Whether a fit may adapt `prior` to the data and to the other components."""


@dataclass(frozen=True)
class AbsoluteAmplitude:
    """The SED sets its own luminosity."""


@dataclass(frozen=True)
class TiedAmplitude:
    """The luminosity is 10 ** `log_ratio` times a luminosity of the component `source`."""

    source: str
    luminosity_name: str
    """One of the source's `Sed.luminosity_names`. If empty, the first, or else its amplitude."""
    prior: Prior
    """On `log_ratio`."""


type Amplitude = FreeAmplitude | AbsoluteAmplitude | TiedAmplitude


@dataclass(frozen=True, eq=False)
class Component:
    name: str
    role: str
    sed: Sed
    amplitude: Amplitude

    @classmethod
    def from_settings(cls, name: str, settings: ComponentSettings, sed: Sed) -> Self:
        return cls(name, settings.role, sed, _create_amplitude(name, settings, sed))

    @property
    def is_agn(self) -> bool:
        return self.role == "agn"

    @property
    def is_host(self) -> bool:
        return self.role in ("starburst", "host")

    @property
    def log_l_name(self) -> str:
        return f"{self.name}.log_l"

    @property
    def log_ratio_name(self) -> str:
        return f"{self.name}.log_ratio"

    @property
    def sed_parameter_names(self) -> list[str]:
        """`component.parameter` for each column of the SED's `values`."""
        return [f"{self.name}.{parameter.name}" for parameter in self.sed.parameters]

    def select_values(self, samples: Mapping[str, ArrayLike], sample_count: int) -> Float64Array:
        """Return the SED's `values` (n, P) from samples named `component.parameter`."""
        values = np.empty((len(self.sed.parameters), sample_count))
        for row, name in zip(values, self.sed_parameter_names, strict=True):
            row[:] = samples[name]
        return values.T


def _create_amplitude(name: str, settings: ComponentSettings, sed: Sed) -> Amplitude:
    if sed.is_absolute:
        if settings.tied_to:
            raise SedcatError(
                f"[components.{name}] has tied_to = {settings.tied_to!r}, but library "
                f"{settings.library!r} is absolute and sets its own luminosity."
            )
        return AbsoluteAmplitude()
    reserved_name = "log_ratio" if settings.tied_to else "log_l"
    if reserved_name in sed.priors:
        raise SedcatError(
            f"Library {settings.library!r} is relative, so `{reserved_name}` names its amplitude "
            "and cannot be one of its parameters. Rename that column and add the library again."
        )
    if settings.tied_to:
        source, _, luminosity_name = settings.tied_to.partition(".")
        log_ratio = settings.priors.get("log_ratio", sed.default_log_ratio)
        prior = Prior.from_settings(log_ratio, *_LOG_RATIO_LIMITS, name=f"{name}.log_ratio")
        return TiedAmplitude(source, luminosity_name, prior)
    log_l = settings.priors.get("log_l", _DEFAULT_LOG_L)
    prior = Prior.from_settings(log_l, *_LOG_L_LIMITS, name=f"{name}.log_l")
    return FreeAmplitude(prior, is_default="log_l" not in settings.priors)
