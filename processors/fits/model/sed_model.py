"""A sum of components, with the settings that affect its fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

import numpy as np
from numpy.typing import ArrayLike

from sedcat.processors.arrays import Float64Array
from sedcat.processors.emulators.emulator import Emulator
from sedcat.processors.fits.model.component import (
    AbsoluteAmplitude,
    Component,
    FreeAmplitude,
    TiedAmplitude,
)
from sedcat.processors.fits.model.emulator_sed import EmulatorSed
from sedcat.processors.physics.priors import Prior
from sedcat.processors.physics.sed import ABSOLUTE_LUMINOSITY, Luminosities, SedLibrary
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.schemas.settings.fit import CosmologySettings, FitSettings
from sedcat.schemas.settings.root import Settings

type Libraries = Mapping[str, Emulator | SedLibrary]

_MIN_LUMINOSITY = 1e-30


@dataclass(frozen=True, eq=False)
class SedModel:
    """K components. `samples` arguments map each `component.parameter` to n values."""

    components: tuple[Component, ...]
    fit: FitSettings
    cosmology: CosmologySettings
    calibration: Prior
    extra_error: Prior | None

    @classmethod
    def from_settings(cls, settings: Settings, name: str, libraries: Libraries) -> SedModel:
        """Create the model called `name` in `settings`. `libraries` is keyed by library name."""
        fit, components = settings.fit, []
        for component_name, options in settings.get_model_components(name).items():
            library = libraries[options.library]
            sed = (
                EmulatorSed.from_settings(component_name, options, library)
                if isinstance(library, Emulator)
                else library.create_sed(component_name, options, settings.cosmology)
            )
            components.append(Component.from_settings(component_name, options, sed))
        model = cls(
            tuple(components),
            fit,
            settings.cosmology,
            Prior.from_settings(fit.spectrum_calibration, 0, 100, name="fit.spectrum_calibration"),
            Prior.from_settings(fit.extra_error, 0, 10, name="fit.extra_error")
            if fit.extra_error
            else None,
        )
        model._validate_ties(name)
        return model

    @cached_property
    def root_indices(self) -> list[int]:
        """For each component, the untied one at the end of its chain of ties, or itself."""
        return self.find_roots(set())

    def find_roots(self, untied_indices: set[int]) -> list[int]:
        """Return `root_indices` as they would be if `untied_indices` were not tied."""
        roots = list(range(len(self.components)))
        for index in self._dependency_order:
            if index not in untied_indices:
                roots[index] = roots[self._source_indices.get(index, index)]
        return roots

    def compute_log_l(
        self,
        samples: Mapping[str, ArrayLike],
        redshifts: Float64Array,
        luminosities: Sequence[Luminosities] | None = None,
    ) -> Float64Array:
        """Return log10 (K, n) of the amplitudes. Passing `luminosities` avoids computing them."""

        def get_log_luminosity(index: int, name: str) -> Float64Array:
            if luminosities is None:
                values = self.components[index].select_values(samples, len(redshifts))
                by_name = self.components[index].sed.compute_luminosities(values, redshifts)
            else:
                by_name = luminosities[index]
            return np.log10(np.maximum(by_name[name], _MIN_LUMINOSITY))

        log_l = np.empty((len(self.components), len(redshifts)))
        for index in self._dependency_order:
            component = self.components[index]
            match component.amplitude:
                case FreeAmplitude():
                    log_l[index] = samples[component.log_l_name]
                case AbsoluteAmplitude():
                    log_l[index] = get_log_luminosity(index, ABSOLUTE_LUMINOSITY)
                case TiedAmplitude(luminosity_name=name):
                    source = self._source_indices[index]
                    log_l[index] = log_l[source] + np.asarray(samples[component.log_ratio_name])
                    if name := name or next(iter(self.components[source].sed.luminosity_names), ""):
                        log_l[index] += get_log_luminosity(source, name)
        return log_l

    def compute_l_nu(
        self, samples: Mapping[str, ArrayLike], redshifts: Float64Array, rest_um: Float64Array
    ) -> dict[str, Float64Array]:
        """Return each component's L_nu (n, M) in erg/s/Hz at `rest_um`, (M,) or (n, M)."""
        sample_count = len(redshifts)
        rest_um = np.broadcast_to(rest_um, (sample_count, rest_um.shape[-1]))
        amplitudes = 10 ** self.compute_log_l(samples, redshifts)
        l_nu = {}
        for component, amplitude in zip(self.components, amplitudes, strict=True):
            values = component.select_values(samples, sample_count)
            unit_l_nu = component.sed.compute_l_nu(values, redshifts, rest_um)
            l_nu[component.name] = unit_l_nu * amplitude[:, None]
        return l_nu

    @cached_property
    def _source_indices(self) -> dict[int, int]:
        names = [component.name for component in self.components]
        return {
            index: names.index(component.amplitude.source)
            for index, component in enumerate(self.components)
            if isinstance(component.amplitude, TiedAmplitude)
        }

    @cached_property
    def _dependency_order(self) -> list[int]:
        graph: dict[int, list[int]] = {index: [] for index in range(len(self.components))}
        graph |= {index: [source] for index, source in self._source_indices.items()}
        return list(TopologicalSorter(graph).static_order())

    def _validate_ties(self, model_name: str) -> None:
        by_name = {component.name: component for component in self.components}
        for name, component in by_name.items():
            if not isinstance(tie := component.amplitude, TiedAmplitude):
                continue
            if tie.source not in by_name:
                raise SedcatError(
                    f"[components.{name}] is tied to {tie.source!r}, which is not a component of "
                    f"model {model_name!r}.{suggest_names(tie.source, by_name)}"
                )
            valid_names = by_name[tie.source].sed.luminosity_names
            if tie.luminosity_name and tie.luminosity_name not in valid_names:
                raise SedcatError(
                    f"[components.{name}] is tied to the luminosity {tie.luminosity_name!r}, but "
                    f"those of {tie.source!r} are: {', '.join(valid_names) or 'none'}."
                )
        try:
            roots = self.root_indices
        except CycleError as error:
            raise SedcatError(f"tied_to forms a cycle in model {model_name!r}.") from error
        for component, root in zip(self.components, roots, strict=True):
            if component.is_host and self.components[root].is_agn:
                raise SedcatError(
                    f"[components.{component.name}] is tied to the AGN "
                    f'{self.components[root].name!r}, so it needs role = "agn".'
                )
