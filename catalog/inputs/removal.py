"""Remove objects, or some of their data."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from sedcat.inputs.name_index import lookup_names
from sedcat.inputs.names import find_object
from sedcat.inputs.storage import compute_origin, delete_objects
from sedcat.schemas.errors import SedcatError, suggest_names

if TYPE_CHECKING:
    from sedcat.store.transaction import Transaction

_OF_OBJECTS = "object IN (SELECT unnest($names))"
_AT_WAVELENGTH = "band IS NULL AND abs(wavelength_um / $band - 1) < 1e-4"


def remove_objects(transaction: Transaction, names: Sequence[str | Iterable[str]]) -> int:
    if not names:
        raise SedcatError("Name the objects to remove.")
    found = _resolve_names(transaction, names)
    for table in ("objects", "aliases", "object_origins", "spectra", "photometry"):
        delete_objects(transaction, table, found)
    return len(found)


def remove_data(
    transaction: Transaction,
    table: str,
    names: Sequence[str | Iterable[str]],
    **filters: str | None,
) -> int:
    """Delete the rows that match `names` (all objects if empty) and every filter."""
    chosen = {column: value for column, value in filters.items() if value is not None}
    if not names and not chosen:
        options = " or ".join(f"--{column}" for column in filters)
        raise SedcatError(f"Name the objects whose {table} to remove, or give {options}.")
    values = {
        column: _resolve_filter_value(transaction, table, column, v) for column, v in chosen.items()
    }
    if "source" in values:
        values |= _select_origin(transaction, table, chosen["source"])
    conditions = [
        _AT_WAVELENGTH if isinstance(value, float) else f"{column} = ${column}"
        for column, value in values.items()
    ] + [_OF_OBJECTS] * bool(names)
    of_objects = {"names": _resolve_names(transaction, names).to_list()} if names else {}
    removed = transaction.delete_rows(table, " AND ".join(conditions), **values, **of_objects)
    if not removed:
        raise SedcatError(f"No {table} matched, so nothing was removed.")
    return removed


def _resolve_names(transaction: Transaction, names: Sequence[str | Iterable[str]]) -> pl.Series:
    flat = [str(n) for given in names for n in ([given] if isinstance(given, str) else given)]
    with transaction.open_snapshot() as snapshot:
        found = lookup_names(snapshot, pl.Series(flat, dtype=pl.String))["object"]
        for index in found.is_null().arg_true():
            found[index] = find_object(snapshot, flat[index])
    return found.unique()


def _select_origin(transaction: Transaction, table: str, source: str) -> dict[str, str]:
    """Return a filter on `origin` if `source` is the path of one of several same-named files."""
    path = Path(source).expanduser()
    with transaction.open_snapshot() as snapshot:
        query = f"SELECT DISTINCT origin FROM stored.{table} WHERE source = $name"
        origins = [origin for (origin,) in snapshot.fetch_rows(query, name=path.name)]
    if len(origins) < 2 or str(source) == path.name:
        return {}
    if (origin := compute_origin(path)) not in origins:
        raise SedcatError(
            f"The {table} came from {len(origins)} files named {path.name!r}, but not from "
            f"{source}. Give the path that was added, or the bare name to remove them all."
        )
    return {"origin": origin}


def _resolve_filter_value(
    transaction: Transaction, table: str, column: str, value: str
) -> str | float:
    """Return the stored spelling of a source or band, or a wavelength in microns."""
    with transaction.open_snapshot() as snapshot:
        query = f"SELECT DISTINCT {column} FROM stored.{table} WHERE {column} IS NOT NULL"
        present = [row[0] for row in snapshot.fetch_rows(query)]
    found: str | None = value
    if value not in present and column == "source":
        found = Path(value).name
    if value not in present and column == "band":
        from sedcat.inputs.photometry.bands import parse_wavelength
        from sedcat.processors.physics.bands import resolve_band

        found = resolve_band(value)
        if found not in present and (wavelength_um := parse_wavelength(value)):
            return wavelength_um
    if found is None or found not in present:
        raise SedcatError(f"No {table} with the {column} {value!r}.{suggest_names(value, present)}")
    return found
