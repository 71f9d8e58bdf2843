"""Fit one object without a catalogue.

The inputs go through a catalogue's readers into a temporary store. The results stay in memory,
where they replace the result views, so that a catalogue's own SQL compares the models.
"""

import hashlib
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from threadpoolctl import threadpool_limits

from sedcat.analysis.object_fits import ObjectFits, load_object_fits
from sedcat.inputs.importing import import_objects, import_photometry, import_spectra
from sedcat.inputs.names import make_name_key, normalize_whitespace
from sedcat.inputs.options import ReadOptions
from sedcat.inputs.tables.sources import read_table
from sedcat.processors.contract import derive_seed
from sedcat.processors.emulators.emulator import Emulator
from sedcat.processors.emulators.processor import get_emulated_range
from sedcat.processors.fits import derived_processor
from sedcat.processors.fits.fitting import fit
from sedcat.processors.fits.loading import (
    check_error_floors,
    load_builtin_library,
    load_libraries,
    load_observations,
    load_user_bands,
)
from sedcat.processors.fits.model.sed_model import Libraries, SedModel
from sedcat.processors.fits.results.predictions import Predictor
from sedcat.processors.fits.results.user_quantities import (
    describe_out_of_range,
    summarise_quantities,
)
from sedcat.processors.models import BUILTIN_LIBRARIES
from sedcat.processors.physics.sed import SedLibrary
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.schemas.settings.root import Settings
from sedcat.store.parquet import cast_to_schema
from sedcat.store.snapshot import Snapshot
from sedcat.store.store import Store

_DEFAULT_NAME = "object"
_NO_STORED_RESULTS = "SELECT *, false AS outdated FROM stored.ledger WHERE false"
_loaded_libraries: dict[tuple[Any, ...], Emulator | SedLibrary] = {}


@dataclass(frozen=True)
class ObjectInputs:
    photometry: Any
    photometry_options: ReadOptions
    spectra: Sequence[Any]
    spectra_options: ReadOptions
    properties: Mapping[str, float]
    """Columns of `objects`, such as `redshift`."""


def fit_object(inputs: ObjectInputs, settings: Settings, library_store: Store | None) -> ObjectFits:
    """Fit every model in `settings`, with the libraries and filters of any `library_store`."""
    with tempfile.TemporaryDirectory(prefix="sedcat-") as directory:
        store = Store.create_empty(Path(directory))
        store.tracks_results = False
        libraries = dict(_copy_from_catalog(library_store, store, settings))
        name, notes = _import_inputs(store, inputs)
        for library in settings.list_libraries():
            if library not in libraries:
                libraries[library] = _load_builtin(library, settings)
        models = {m: SedModel.from_settings(settings, m, libraries) for m in settings.models}
        with store.open_snapshot() as snapshot:
            check_error_floors(settings, snapshot.fetch("fit_filters")["band"].to_pylist())
            snapshot.manifest.settings = settings.model_dump(mode="json", by_alias=True)
            snapshot.redefine_view("internal.current", _NO_STORED_RESULTS)
            for view, rows in _fit_models(snapshot, name, settings, models, notes).items():
                snapshot.override_view(view, rows)
            scopes = pa.table({"processor": ["fits"] * len(models), "scope": list(models)})
            snapshot.override_view("internal.scopes", scopes)
            return replace(load_object_fits(snapshot, name, models), notes=notes)


def _copy_from_catalog(source: Store | None, target: Store, settings: Settings) -> Libraries:
    """Copy the filters of `source` to `target`, and return its libraries that `settings` uses."""
    if source is None:
        return {}
    with source.open_snapshot() as snapshot, target.open_transaction() as transaction:
        transaction.append_rows("filters", snapshot.fetch_arrow("FROM stored.filters"))
        libraries = load_libraries(snapshot.fetch, settings)
        stored_low_um, stored_high_um = get_emulated_range(snapshot.get_settings())
    low_um, high_um = get_emulated_range(settings)
    if stored_low_um <= low_um and high_um <= stored_high_um:
        return libraries
    # Emulators cover their catalogue's wavelength range, and only built-in ones can be retrained.
    emulated = {name for name, library in libraries.items() if isinstance(library, Emulator)}
    for name in emulated.difference(BUILTIN_LIBRARIES):
        raise SedcatError(
            f"The catalogue's emulator of {name!r} does not cover fit.wavelength_range_um = "
            f"{settings.fit.wavelength_range_um}. Widen that setting in the catalogue, and run it."
        )
    return {name: library for name, library in libraries.items() if name not in emulated}


def _load_builtin(name: str, settings: Settings) -> Emulator | SedLibrary:
    if name not in BUILTIN_LIBRARIES:
        raise SedcatError(
            f"The library {name!r} is not built in.{suggest_names(name, BUILTIN_LIBRARIES)} "
            'Add it to a catalogue, call its run("emulators"), and pass that as catalog=.'
        )
    training = settings.emulator.get_library_settings(name)
    key = (name, training, settings.seed, get_emulated_range(settings))
    if key not in _loaded_libraries:
        _loaded_libraries[key] = load_builtin_library(name, settings)
    return _loaded_libraries[key]


def _import_inputs(store: Store, inputs: ObjectInputs) -> tuple[str, list[str]]:
    """Import one object's data. Returns its name, and the readers' remarks on the data."""
    options, name = inputs.photometry_options, inputs.photometry_options.object or _DEFAULT_NAME
    if inputs.photometry is not None:
        table = read_table(inputs.photometry, options)
        if not options.object and table.find_column("object"):
            names = table.read_strings(str(table.find_column("object"))).drop_nulls()
            if (count := len(set(map(make_name_key, names.unique())))) != 1:
                raise SedcatError(
                    f"photometry must hold one object, got {count:,}. Filter the table, or use a "
                    "Catalog to fit them all."
                )
            name = names[0]
    name = normalize_whitespace(str(name))
    # Rest-frame data need the redshift first.
    import_objects(store, pl.DataFrame([{"object": name, **inputs.properties}]), ReadOptions())
    summaries = []
    if inputs.photometry is not None:
        summaries.append(import_photometry(store, inputs.photometry, replace(options, object=name)))
    if inputs.spectra:
        spectra_options = replace(inputs.spectra_options, object=name)
        summaries.append(import_spectra(store, inputs.spectra, spectra_options))
    return name, [str(summary) for summary in summaries if summary.tallies or summary.notes]


def _fit_models(
    snapshot: Snapshot,
    name: str,
    settings: Settings,
    models: Mapping[str, SedModel],
    notes: list[str],
) -> dict[str, pa.Table]:
    """Return the rows of each result view, and append any remarks to `notes`."""
    observations = load_observations(snapshot.fetch, settings, [name])[name]
    bands = derived_processor.resolve_derived_bands(settings, load_user_bands(snapshot.fetch))
    frames = defaultdict(list)
    for model_name, model in models.items():
        seed = derive_seed(hashlib.sha256(f"{settings.seed} {model_name}".encode()).hexdigest())
        with threadpool_limits(1):
            rows = fit(model, observations, seed)
            summaries, arrays = rows["posterior_summaries"], rows["posterior_arrays"]
            table = np.column_stack([summaries["map"], arrays["samples"]])
            samples = dict(zip(arrays["parameter"], table, strict=True))
            predictor = Predictor.from_properties(model, samples, observations.properties)
            derived_rows = summarise_quantities(predictor, settings.derived, bands)
        if (
            note := describe_out_of_range(predictor, settings.derived, bands)
        ) and note not in notes:
            notes.append(note)
        for view, values in (*rows.items(), *derived_rows.items()):
            frame = pl.DataFrame(cast_to_schema(view, pa.table(values))).drop("key").fill_nan(None)
            labels = pl.lit(name).alias("object"), pl.lit(model_name).alias("model")
            frames[view].append(frame.select(*labels, pl.all(), outdated=False))
    return {view: pl.concat(parts).to_arrow() for view, parts in frames.items()}
