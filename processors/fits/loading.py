"""Conversion of the catalogue's rows to models and observations."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from sedcat.processors.contract import Fetch
from sedcat.processors.emulators.emulator import Emulator
from sedcat.processors.emulators.library import Library
from sedcat.processors.fits.data import DataPoint, Observations, create_monochromatic_band
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.models import BUILTIN_LIBRARIES
from sedcat.processors.models.panchromatic import LIBRARY_KINDS
from sedcat.processors.models.panchromatic.libraries import PanchromaticLibrary
from sedcat.processors.physics.bands import Band, get_builtin_band, list_builtin_bands
from sedcat.processors.physics.sed import SedLibrary
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.schemas.settings.fit import SPECTRUM_FLOOR_KEY, matches_band
from sedcat.schemas.settings.root import Settings

SED_LIBRARY_FACTORIES: dict[str, Callable[[Library], SedLibrary]] = dict.fromkeys(
    LIBRARY_KINDS.values(), PanchromaticLibrary
)
"""For each `Library.kind` that has no emulator, the constructor of what fits evaluate."""


def load_models(fetch: Fetch, settings: Settings) -> dict[str, SedModel]:
    """Return the models whose libraries are all ready."""
    names = fetch("fit_emulators")["library"].to_pylist()
    for library in settings.list_libraries():
        if library not in names:
            raise SedcatError(
                f"A model in sedcat.toml uses the library {library!r}, which the catalogue lacks."
                f"{suggest_names(library, [*names, *BUILTIN_LIBRARIES])} "
                f"To import it: sedcat add library CAT {library} PATH"
            )
    check_error_floors(settings, fetch("fit_filters")["band"].to_pylist())
    libraries = load_libraries(fetch, settings)
    return {
        name: SedModel.from_settings(settings, name, libraries)
        for name in settings.models
        if all(part.library in libraries for part in settings.get_model_components(name).values())
    }


def check_error_floors(settings: Settings, user_bands: Iterable[str]) -> None:
    """Reject a key of `fit.error_floors` that matches no band, which would silently do nothing."""
    if not settings.fit.error_floors:
        return
    names = [*list_builtin_bands(), *user_bands, SPECTRUM_FLOOR_KEY]
    for key in settings.fit.error_floors:
        if not any(matches_band(key, name) for name in names):
            raise SedcatError(
                f"fit.error_floors has the key {key!r}, which matches no band."
                + suggest_names(key, names)
            )


def load_libraries(fetch: Fetch, settings: Settings) -> dict[str, Emulator | SedLibrary]:
    """Return the stored libraries that the models use, except those not yet computed."""
    libraries: dict[str, Emulator | SedLibrary] = {}
    for row in fetch("fit_emulators").to_pylist():
        name, key = row["library"], row["key"]
        if not key or name not in settings.list_libraries():
            continue
        if row["is_emulated"]:
            libraries[name] = Emulator.from_rows(fetch("emulator_by_key", key=key))
        else:
            (header,) = fetch("library_by_key", key=key).to_pylist()
            library = Library.from_rows(header, fetch("library_seds", key=key))
            libraries[name] = _create_sed_library(library)
    return libraries


def load_builtin_library(name: str, settings: Settings) -> Emulator | SedLibrary:
    """Return what `load_libraries` gives for a built-in library, without a catalogue."""
    from threadpoolctl import threadpool_limits

    from sedcat.processors.emulators.cache import load_or_train
    from sedcat.processors.emulators.processor import get_emulated_range
    from sedcat.processors.models.libraries import build_builtin_library

    # One BLAS thread, as in a worker: rounding changes the library's hash and the trained weights.
    with threadpool_limits(1):
        library = build_builtin_library(name)
        if library.kind != "emulated":
            return _create_sed_library(library)
        training_settings = settings.emulator.get_library_settings(name)
        row = load_or_train(library, training_settings, settings.seed, get_emulated_range(settings))
    return Emulator.from_rows(row.append_column("library", [[name]]))


def _create_sed_library(library: Library) -> SedLibrary:
    if library.kind not in SED_LIBRARY_FACTORIES:
        raise SedcatError(
            f"Library {library.name!r} is of the unknown kind {library.kind!r}. Upgrade sedcat."
        )
    return SED_LIBRARY_FACTORIES[library.kind](library)


def load_observations(
    fetch: Fetch, settings: Settings, objects: Iterable[str]
) -> dict[str, Observations]:
    return parse_observations(fetch_sources(fetch, settings, objects), fetch("fit_filters"))


def fetch_sources(fetch: Fetch, settings: Settings, objects: Iterable[str]) -> pa.Table:
    with_spectra = settings.fit.spectra != "never"
    return fetch("fit_sources", objects=list(objects), with_spectra=with_spectra)


def parse_observations(table: pa.Table, filters: pa.Table) -> dict[str, Observations]:
    """Convert rows of `fit_sources`, given those of `fit_filters`."""
    get_band = _create_band_lookup(filters)
    sources = {}
    for row, spectra in zip(
        table.drop_columns("segments").to_pylist(), table["segments"], strict=True
    ):
        points = [_create_point(get_band, **values) for values in row.pop("photometry")]
        segments = [
            (wavelength, flux, error)
            for wavelength, flux, error in (
                [array.values.to_numpy(zero_copy_only=False) for array in segment]
                for segment in spectra
            )
        ]
        sources[row["object"]] = Observations(row, points, segments)
    return sources


def load_user_bands(fetch: Fetch) -> dict[str, Band]:
    return _parse_filters(fetch("fit_filters"))


def _parse_filters(filters: pa.Table) -> dict[str, Band]:
    return {
        row["band"]: Band(
            row["band"], row["nominal_um"], np.array(row["wavelength_um"]), np.array(row["weights"])
        )
        for row in filters.to_pylist()
    }


def _create_band_lookup(filters: pa.Table) -> Callable[[str], Band]:
    """A user's filter overrides the built-in band of the same name."""
    user_bands = _parse_filters(filters)
    return cache(lambda name: user_bands.get(name) or get_builtin_band(name))


def _create_point(get_band: Callable[[str], Band], **row: Any) -> DataPoint:
    band = get_band(row["band"]) if row["band"] else create_monochromatic_band(row["wavelength_um"])
    if row["limit_sigma"]:
        return DataPoint(band, row["flux_jy"], row["flux_jy"] / row["limit_sigma"], is_limit=True)
    return DataPoint(band, row["flux_jy"], row["error_jy"] or 0.0)
