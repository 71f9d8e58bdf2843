"""The interface through which a fit evaluates a component's spectral energy distribution (SED).

Shapes use n samples, P parameters, B bands and M wavelengths. `values` is always (n, P), with
columns in the order of `Sed.parameters`, and `redshifts` is always (n,), for a fixed redshift too.
Fluxes and luminosities are for an amplitude of one solar luminosity.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sedcat.processors.arrays import Float32Array, Float64Array
from sedcat.processors.physics.passbands import Passbands
from sedcat.processors.physics.priors import Prior
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.schemas.settings.fit import CosmologySettings
from sedcat.schemas.settings.models import ComponentSettings
from sedcat.schemas.settings.priors import PriorSettings

INFRARED_RANGES_UM = {"log_lir": (8.0, 1000.0), "log_lir_1_1000": (1.0, 1000.0)}
ABSOLUTE_LUMINOSITY = "absolute"
_OPTIONS = ("screen_av", "sfh", "attenuation", "nebular")

type Luminosities = Mapping[str, Float64Array]
"""Linear luminosities (n,) per unit amplitude, such as "absorbed", that other components can be
tied to. An absolute SED also gives its amplitude, in solar units, under `ABSOLUTE_LUMINOSITY`."""


@dataclass(frozen=True)
class SedParameter:
    """A parameter defined from `low` to `high`. Without `default_prior`, its prior is uniform."""

    name: str
    low: float
    high: float
    default_prior: PriorSettings | None = None
    unit: str = ""
    description: str = ""


@dataclass(frozen=True)
class PhysicalProperty:
    """A derived quantity, reported as `component.name`."""

    name: str
    scales_with_amplitude: bool
    """If true, its values are log10 per solar luminosity of amplitude, and the fit adds `log_l`."""
    is_model_level: bool = False
    """If true, it is also reported as `name`: the sum over components if it scales with the
    amplitude, and otherwise their mean weighted by amplitude."""
    unit: str = ""
    description: str = ""


class BandProjector(Protocol):
    """An SED projected on one object's bands. It is called for every batch of samples."""

    fractional_error: Float64Array
    """(B,) error of the SED's own approximation, such as an emulator's."""

    def compute_fluxes(
        self, values: Float64Array, redshifts: Float64Array, out: Float32Array
    ) -> Luminosities:
        """Write to `out` (B, n) each band's sum of `weights * L_nu(wavelength / (1 + z))`."""


class Sed(ABC):
    """One component's SED under its priors. Instances are pickled for worker processes."""

    parameters: tuple[SedParameter, ...]
    priors: Mapping[str, Prior]
    """By parameter name, from `resolve_priors`."""
    properties: tuple[PhysicalProperty, ...] = ()
    luminosity_names: tuple[str, ...] = ()
    """The keys of its `Luminosities`. The first is the default for a component tied to it."""
    default_log_ratio: PriorSettings = PriorSettings(normal=(0.0, 0.1))
    """The default prior on `log_ratio`, when this SED's amplitude is tied."""

    @property
    @abstractmethod
    def wavelength_range_um(self) -> tuple[float, float]:
        """The rest-frame range outside which it has no flux."""

    @property
    def is_absolute(self) -> bool:
        """Whether it sets its own amplitude."""
        return False

    @abstractmethod
    def create_projector(
        self, passbands: Passbands, min_redshift: float, max_redshift: float
    ) -> BandProjector:
        """Project on observed-frame `passbands`, once per fit. The redshifts may be equal."""

    @abstractmethod
    def compute_l_nu(
        self, values: Float64Array, redshifts: Float64Array, rest_um: Float64Array
    ) -> Float64Array:
        """Return L_nu (n, M) in erg/s/Hz at `rest_um` (n, M), for posterior samples."""

    @abstractmethod
    def compute_infrared_fractions(
        self, values: Float64Array, redshifts: Float64Array
    ) -> Float64Array:
        """Return the fraction (n, 2) of the amplitude emitted in each of `INFRARED_RANGES_UM`."""

    def compute_luminosities(self, values: Float64Array, redshifts: Float64Array) -> Luminosities:
        """Return the same luminosities as `BandProjector.compute_fluxes`, without any bands."""
        return {}

    def compute_properties(
        self, values: Float64Array, redshifts: Float64Array
    ) -> Mapping[str, Float64Array]:
        """Return each of `properties` (n,) by name, for posterior samples."""
        return {}

    def compute_log_prior(
        self, values: Float64Array, redshifts: Float64Array
    ) -> Float64Array | float:
        """Return ln(joint prior / product of `priors`), which must be normalised at each redshift.

        It is -inf where there is no model, as in a hole of a ragged library.
        """
        return 0.0

    @property
    def is_truncated(self) -> bool:
        """Whether it ends within the range of `log_lir` while still bright."""
        return False


class SedLibrary(Protocol):
    """A stored library that a fit evaluates directly, without an emulator."""

    def create_sed(
        self, component_name: str, settings: ComponentSettings, cosmology: CosmologySettings
    ) -> Sed:
        """Apply a component's options and priors. Raise `SedcatError` for any it cannot honour."""


def resolve_priors(
    component_name: str,
    settings: ComponentSettings,
    parameters: Sequence[SedParameter],
    *,
    is_absolute: bool = False,
    supported_options: Sequence[str] = ("screen_av",),
) -> dict[str, Prior]:
    """Return each parameter's prior: the one in `settings`, or else its default."""
    for option in _OPTIONS:
        if getattr(settings, option) is not None and option not in supported_options:
            raise SedcatError(
                f"[components.{component_name}] sets {option}, which does not apply to library "
                f"{settings.library!r}. Remove it from sedcat.toml."
            )
    names = [parameter.name for parameter in parameters]
    valid_names = names if is_absolute else [*names, "log_ratio" if settings.tied_to else "log_l"]
    for name in settings.priors:
        if name not in valid_names:
            raise SedcatError(
                f"[components.{component_name}] has a prior on {name!r}, but the parameters of "
                f"library {settings.library!r} are: {', '.join(valid_names) or 'none'}."
                + suggest_names(name, valid_names)
            )
    return {
        parameter.name: Prior.from_settings(
            settings.priors.get(parameter.name)
            or parameter.default_prior
            or PriorSettings.model_construct(uniform=(parameter.low, parameter.high)),
            parameter.low,
            parameter.high,
            name=f"{component_name}.{parameter.name}",
        )
        for parameter in parameters
    }


def draw_from_priors(sed: Sed, sample_count: int) -> Float64Array:
    """Return reproducible `values` from the product of `sed.priors`."""
    values = np.random.default_rng(0).random((sample_count, len(sed.parameters)))
    for column, parameter in zip(values.T, sed.parameters, strict=True):
        column[:] = sed.priors[parameter.name].from_unit(column)
    return values
