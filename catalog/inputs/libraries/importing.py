"""Adds libraries to a catalogue, and removes them."""

import hashlib
import os
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from sedcat.inputs.libraries.opening import open_library
from sedcat.inputs.libraries.scanning import LibraryScan
from sedcat.inputs.libraries.stellar import is_stellar_source, read_stellar_libraries
from sedcat.inputs.libraries.templates import sort_templates
from sedcat.processors.emulators.library import (
    Array,
    Library,
    LibraryParameter,
    LibraryProperty,
    to_header_row,
    to_sed_rows,
)
from sedcat.processors.models import BUILTIN_LIBRARIES
from sedcat.runner.editing import edit_inputs
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.schemas.settings.root import Settings
from sedcat.settings.file import read_settings
from sedcat.store.manifest import DataFile
from sedcat.store.snapshot import Snapshot
from sedcat.store.store import Store
from sedcat.store.transaction import Transaction


@dataclass(frozen=True)
class LibraryImport:
    """The result of `add_library`. `str()` gives a summary."""

    library: str
    outcome: Literal["added", "replaced", "unchanged"]
    n_seds: int
    absolute: bool
    parameters: tuple[LibraryParameter, ...]
    range_um: tuple[float, float]
    properties: tuple[LibraryProperty, ...]
    template_names: tuple[str, ...]
    notes: tuple[str, ...]
    unread_files: tuple[str, ...] = ()
    """Files that have a model's extension but match no pattern."""

    def __str__(self) -> str:
        heading = {
            "added": f"Added library {self.library}",
            "replaced": f"Replaced library {self.library}, whose fits will be redone",
            "unchanged": f"Library {self.library} already has these SEDs",
        }[self.outcome]
        kind = "absolute" if self.absolute else "relative"
        noun = "template" if self.template_names else "SED"
        seds = f"{self.n_seds:,} {kind} {noun}{'s' * (self.n_seds > 1)}"
        width = max((len(p.name) for p in self.parameters), default=0)
        lines = [f"  {p.name:{width}}  {p.low:g} to {p.high:g} {p.unit}" for p in self.parameters]
        if self.template_names:
            names = textwrap.shorten(", ".join(self.template_names), 1000, placeholder=" ...")
            lines = textwrap.wrap(names, 100, initial_indent="  ", subsequent_indent="  ")
        if self.properties:
            lines.append(f"Fits report {', '.join(entry.name for entry in self.properties)}.")
        span = "{:g} to {:g} um".format(*self.range_um)
        return "\n".join([f"{heading}: {seds}, {span}.", *map(str.rstrip, lines), *self.notes])


def add_library(
    store: Store, name: str, source: Any, format: str | None, options: Mapping[str, Any]
) -> LibraryImport:
    """Import a path, table or function. `options` are those of `Catalog.add_library`."""
    _check_name(name)
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser().absolute()
        if is_stellar_source(path, format):
            return _add_stellar_libraries(store, read_stellar_libraries(name, path, options))
    try:
        opened = open_library(source, format, options)
        scan = LibraryScan(name, opened)
    except (OSError, pa.ArrowException) as error:
        label = source if isinstance(source, str | os.PathLike) else "the table"
        raise SedcatError(f"Cannot read {label}: {error}") from None
    if scan.library.template_names:
        result = store_library(store, sort_templates(scan.load_library()))
    else:
        result = _write_library(store, scan.library, scan.digest, scan.iter_batches)
    return replace(result, notes=(*scan.notes, *result.notes), unread_files=opened.unread_files)


def _add_stellar_libraries(store: Store, libraries: list[Library]) -> LibraryImport:
    stars, *_ = [store_library(store, library) for library in libraries]
    notes = [
        f'{library.description}. To use it, set library = "{library.name}" in [components.{part}].'
        for library, part in zip(libraries, ("stars", "dust"), strict=False)
    ]
    metallicity = tuple(p for p in stars.parameters if p.name == "metallicity")
    return replace(stars, parameters=metallicity, notes=(*notes, *stars.notes))


def store_library(store: Store, library: Library) -> LibraryImport:
    """Store a complete, valid `library` of any kind, replacing another of the same name."""
    _check_name(library.name)
    identity = (library.name, library.kind, library.absolute, library.template_names)
    digest = hashlib.sha256(repr((*identity, *library.parameters, *library.properties)).encode())
    for array in (library.values, library.wavelength_um, library.flux, library.property_values):
        digest.update(array.astype(float).tobytes())
    return _write_library(store, library, digest.hexdigest()[:32], lambda: [library.flux])


def _check_name(name: str) -> None:
    if not isinstance(name, str) or not name or name != name.strip():
        raise SedcatError(f"name must be non-empty text with no surrounding spaces, got {name!r}.")
    if name.casefold() in BUILTIN_LIBRARIES:
        raise SedcatError(f"{name!r} is a built-in library. Choose another name.")


def _write_library(
    store: Store, library: Library, key: str, iter_batches: Callable[[], Iterable[Array]]
) -> LibraryImport:
    def stage_seds() -> DataFile | None:
        return store.stage_file("library_seds", _iter_sed_rows(library, iter_batches(), key))

    header = _add_key_column(to_header_row(library, builtin=False), key)
    with store.open_snapshot() as snapshot:
        is_new = _get_imported_keys(snapshot).get(library.name) != key
    staged = stage_seds() if is_new else None
    with edit_inputs(store) as transaction:
        with transaction.open_snapshot() as snapshot:
            old_key = _get_imported_keys(snapshot).get(library.name)
            stored = snapshot.fetch_arrow("FROM stored.libraries WHERE key = $key", key=key)
        if old_key != key:
            if old_key:
                _delete_library_rows(transaction, old_key)
            transaction.attach_file(staged or stage_seds())
        elif staged:  # A concurrent process imported identical content.
            staged.get_path(store.catalog_directory).unlink()
        if stored.to_pylist() != header.to_pylist():
            transaction.delete_rows("libraries", "key = $key", key=key)
            transaction.append_rows("libraries", header)
    return LibraryImport(
        library.name,
        "unchanged" if old_key == key else "replaced" if old_key else "added",
        len(library.values),
        library.absolute,
        library.parameters,
        (float(library.wavelength_um[0]), float(library.wavelength_um[-1])),
        library.properties,
        library.template_names,
        tuple(_describe_truncated_priors(read_settings(store.catalog_directory), library)),
    )


def _describe_truncated_priors(settings: Settings, library: Library) -> Iterator[str]:
    """Yield a note for each `truncate = true` prior that the library's range shortens."""
    for name, component in settings.components.items():
        for parameter in library.parameters if component.library == library.name else ():
            prior = component.priors.get(parameter.name)
            if prior and prior.truncate and prior.bounds:
                low, high = prior.bounds
                first, last = max(low, parameter.low), min(high, parameter.high)
                # Random samples stop slightly short of the bounds that they were drawn within.
                if 0 < last - first < 0.99 * (high - low):
                    yield (
                        f"The library cuts the prior on {name}.{parameter.name} short: from "
                        f"{low:g} to {high:g}, only {first:.4g} to {last:.4g} remains."
                    )


def remove_library(store: Store, name: str) -> None:
    if name in BUILTIN_LIBRARIES:
        raise SedcatError(f"{name!r} is built in. To stop using it, list models without it.")
    with edit_inputs(store) as transaction:
        with transaction.open_snapshot() as snapshot:
            keys = _get_imported_keys(snapshot)
        if name not in keys:
            raise SedcatError(f"The catalogue has no library {name!r}.{suggest_names(name, keys)}")
        _delete_library_rows(transaction, keys[name])


def _get_imported_keys(snapshot: Snapshot) -> dict[str, str]:
    return dict(snapshot.fetch_rows("SELECT library, key FROM stored.libraries WHERE NOT builtin"))


def _delete_library_rows(transaction: Transaction, key: str) -> None:
    for table in ("libraries", "library_seds"):
        transaction.delete_rows(table, "key = $key", key=key)


def _iter_sed_rows(library: Library, batches: Iterable[Array], key: str) -> Iterator[pa.Table]:
    first = 0
    for flux in batches:
        if len(flux):
            yield _add_key_column(to_sed_rows(library, flux, first), key)
        first += len(flux)


def _add_key_column(rows: pa.Table, key: str) -> pa.Table:
    return rows.append_column("key", pa.repeat(key, len(rows)))
