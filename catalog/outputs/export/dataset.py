"""A result and its metadata, spooled to Parquet so that writers can make several passes."""

import glob
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import polars as pl
import pyarrow.parquet as pq

from sedcat import __version__
from sedcat.outputs.sql.columns import describe_columns
from sedcat.outputs.sql.results import QueryResult, get_catalog_directory
from sedcat.schemas.table import Column

if TYPE_CHECKING:
    from astropy.table import Table

BATCH_ROWS = 50_000

_COMMON_TYPES = {"BOOLEAN", "SMALLINT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE", "VARCHAR"}
_NARROW_INTEGER_TYPES = {"TINYINT", "UTINYINT", "USMALLINT", "UINTEGER"}
_WIDE_INTEGER_TYPES = {"UBIGINT", "HUGEINT", "UHUGEINT", "BIGNUM"}


@dataclass(frozen=True)
class Dataset:
    columns: list[Column]
    provenance: dict[str, Any]
    spool: Path
    title: str = ""
    authors: str = ""

    @classmethod
    def from_result(
        cls,
        result: QueryResult,
        spool: Path,
        *,
        flat: bool = True,
        title: str = "",
        authors: str = "",
    ) -> Dataset:
        columns = describe_columns(result)
        cast_to_portable_types(result, columns, flat=flat).write_parquet(str(spool))
        _narrow_wide_integers(result.snapshot.connection, spool, columns, flat=flat)
        return cls(columns, build_provenance(result), spool, title, authors)

    def iter_batches(self) -> Iterator[pl.DataFrame]:
        with pq.ParquetFile(self.spool, pre_buffer=False) as file:
            for batch in file.iter_batches(BATCH_ROWS):
                yield pl.DataFrame(batch)

    @cached_property
    def empty(self) -> pl.DataFrame:
        """A frame with the schema and no rows."""
        return pl.DataFrame(pq.read_schema(self.spool).empty_table())

    @cached_property
    def n_rows(self) -> int:
        return int(pq.read_metadata(self.spool).num_rows)

    @cached_property
    def nullable(self) -> set[str]:
        return {
            series.name for batch in self.iter_batches() for series in batch if series.has_nulls()
        }

    def measure_text(
        self, transform: Callable[[pl.Series], pl.Series] = pl.Series.clone
    ) -> dict[str, int]:
        """Return the maximum byte length of each string column, after `transform`."""
        lengths = {series.name: 1 for series in self.empty if series.dtype == pl.String}
        for batch in self.iter_batches():
            for name, length in lengths.items():
                longest = transform(batch[name]).str.len_bytes().max()
                lengths[name] = max(length, longest if isinstance(longest, int) else 0)
        return lengths

    @property
    def caption(self) -> str:
        return self.title or self.provenance["description"].rstrip(".") or "Results from sedcat"

    @property
    def origin(self) -> str:
        """The provenance as one sentence, for formats without structured metadata."""
        metadata = self.provenance
        query = metadata["query_name"] or " ".join(metadata["query"].split())
        values = "".join(f", {k} = {v}" for k, v in json.loads(metadata["parameters"]).items())
        return (
            f"Made by {metadata['creator']} on {metadata['date'][:10]} from the catalogue "
            f"{metadata['catalog']} after run {metadata['run']}, with the query: {query}{values}"
        )


def build_provenance(result: QueryResult) -> dict[str, Any]:
    """Return the metadata. It omits the catalogue's path, because exports get published."""
    snapshot = result.snapshot
    return {
        "creator": f"sedcat {__version__}",
        "date": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}",
        "catalog": get_catalog_directory(snapshot).resolve().name,
        "run": snapshot.fetch_rows("SELECT coalesce(max(run_id), 0) FROM stored.runs")[0][0],
        "query_name": result.query.name,
        "description": result.query.summary,
        "query": result.query.sql,
        "parameters": json.dumps(result.parameters, default=str),
        "settings": json.dumps(snapshot.manifest.settings),
    }


def cast_to_portable_types(
    result: QueryResult, columns: list[Column], *, flat: bool
) -> duckdb.DuckDBPyRelation:
    """Cast to types that all formats support. If `flat`, cast nested types and dates to text."""
    expressions = []
    for position, column in enumerate(columns, start=1):
        target = column.type
        if target in _NARROW_INTEGER_TYPES:
            target = "BIGINT"
        elif target.startswith("DECIMAL") and target.endswith(")"):
            target = "DOUBLE"
        elif target in {*_WIDE_INTEGER_TYPES, "INTERVAL"} or (flat and target not in _COMMON_TYPES):
            target = "VARCHAR"
        cast = "" if target == column.type else f"::{target}"
        expressions.append(f"#{position}{cast} AS {_quote_identifier(column.name)}")
    return result.relation.project(", ".join(expressions))


def _narrow_wide_integers(
    connection: duckdb.DuckDBPyConnection, spool: Path, columns: list[Column], *, flat: bool
) -> None:
    """Cast the wide integer columns, spooled as text, to 64 bits if all their values fit."""
    names = [_quote_identifier(c.name) for c in columns if c.type in _WIDE_INTEGER_TYPES]
    if not names:
        return
    rows = connection.read_parquet(glob.escape(str(spool)), hive_partitioning=False)
    casts = []
    for name in names:
        for target in ("BIGINT",) if flat else ("BIGINT", "UBIGINT"):
            overflow = rows.filter(f"{name} IS NOT NULL AND TRY_CAST({name} AS {target}) IS NULL")
            if not overflow.limit(1).fetchall():
                casts.append(f"{name}::{target} AS {name}")
                break
    if casts:
        narrowed = spool.with_name(".narrowed")
        rows.project(f"* REPLACE ({', '.join(casts)})").write_parquet(str(narrowed))
        narrowed.replace(spool)


def _quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def to_astropy(frame: pl.DataFrame, columns: list[Column], meta: dict[str, Any]) -> Table:
    """Convert `frame` to an astropy table, with NULL masked."""
    from astropy import table

    converted = []
    for series, column in zip(frame, columns, strict=True):
        metadata = {"unit": column.unit or None, "description": column.description or None}
        mask = series.is_null().to_numpy()
        if series.dtype == pl.String:
            values = series.fill_null("").to_numpy().astype(str)
        elif series.dtype.is_integer() or series.dtype == pl.Boolean:
            values = series.fill_null(strategy="zero").to_numpy()
        else:
            values = series.to_numpy()
        if mask.any():
            converted.append(table.MaskedColumn(values, column.name, mask=mask, **metadata))
        else:
            converted.append(table.Column(values, column.name, **metadata))
    return table.Table(converted, meta=meta)
