"""The interface for processors in other packages. See docs/plugins.md."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from sedcat import queries
from sedcat.processors.contract import Fetch, Job, Processor, Rows
from sedcat.schemas.errors import SedcatError, Skip
from sedcat.schemas.table import OBJECT, Column, Table

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa

    from sedcat.schemas.settings.root import Settings

__all__ = ["Column", "ObjectProcessor", "Skip"]

ENTRY_POINT_GROUP = "sedcat.processors"
_NAME_PATTERN = re.compile(r"[a-z][a-z0-9_]*")
_RESERVED_COLUMNS = {"object", "key", "outdated", "settings_id", "run_id"}

type Row = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class ObjectProcessor:
    """A processor that computes rows for each object from that object's rows of a query.

    Parameters
    ----------
    name
        The name of the processor, of its view, and of its step in `run --only`.
    version
        Raise it when `compute` would give other results for the same rows.
    description
        One sentence for `describe`.
    columns
        The columns of the result, besides `object`.
    query
        A SELECT over the catalogue's views with a column `object`. It sees a subset of the objects
        at a time, so an object's rows must not depend on other objects.
    compute
        Takes one object's rows of `query`, and returns a dict or a list of dicts. It may raise
        `Skip`. It runs in a worker process.
    seconds
        The approximate time of one call, from which the work is divided among workers.

    Examples
    --------
    >>> counts = ObjectProcessor(
    ...     name="point_counts",
    ...     description="The number of photometric points.",
    ...     columns=[Column("point_count", "INTEGER", "Number of points")],
    ...     query="SELECT object, flux_jy FROM photometry",
    ...     compute=lambda rows: {"point_count": len(rows)},
    ... )
    """

    name: str
    version: int = 1
    description: str
    columns: Sequence[Column]
    query: str
    compute: Callable[[pl.DataFrame], Row | Sequence[Row]]
    seconds: float = 0.001

    def build_processor(self, tables: Mapping[str, Table]) -> Processor:
        """Return the full declaration. `tables` are those that `query` can read."""
        names = [column.name for column in self.columns]
        for name in (self.name, *names):
            if not _NAME_PATTERN.fullmatch(name):
                raise SedcatError(f"The name {name!r} must match {_NAME_PATTERN.pattern}.")
        if reserved := _RESERVED_COLUMNS.intersection(names):
            raise SedcatError(f"The column names {sorted(reserved)} are reserved.")
        inputs = (
            "(SELECT object, list(input ORDER BY input) AS input_rows "
            f"FROM (\n{self.query.strip().rstrip(';')}\n) AS input GROUP BY object)"
        )
        is_own = f"processor = '{self.name}' AND object IS NOT NULL"
        return Processor(
            name=self.name,
            version=self.version,
            step=self.name,
            upstream=_find_upstream(self.query, tables),
            per_object=True,
            tables=(Table(self.name, self.description, tuple(self.columns), labels=(OBJECT,)),),
            expected_query="SELECT object, settings_id, md5(to_json(input_rows)) AS depends "
            f"FROM {inputs}, internal.scopes WHERE {is_own}",
            pending_query="SELECT key, input_rows "
            f"FROM internal.pending JOIN {inputs} USING (object) WHERE {is_own} ORDER BY object",
            plan_jobs=self._plan_jobs,
            compute_rows=partial(_compute_rows, self.name, self.compute),
        )

    def _plan_jobs(self, pending: pa.Table, fetch: Fetch, settings: Settings) -> Iterator[Job]:
        for row in pending.to_pylist():
            yield Job(row["key"], (row["input_rows"],), self.seconds)


def _compute_rows(
    table: str, compute: Callable[[pl.DataFrame], Row | Sequence[Row]], input_rows: list[Row]
) -> Rows:
    import polars as pl

    result = compute(pl.DataFrame(input_rows, infer_schema_length=None))
    rows = [result] if isinstance(result, Mapping) else result
    names = dict.fromkeys(name for row in rows for name in row)
    return {table: {name: [row.get(name) for row in rows] for name in names}}


def _find_upstream(query: str, tables: Mapping[str, Table]) -> tuple[str, ...]:
    """Return the processors whose tables `query` may read, directly or through views."""
    views = [*queries.read_queries("views").items(), *queries.read_queries("internal").items()]
    words: set[str] = set()
    unread = [query]
    while unread:
        text = re.sub(r"--.*", "", unread.pop().lower())
        # In sedcat's own SQL a table or view always follows FROM or JOIN.
        pattern = r"\b(?:from|join)\s+(?:\w+\.)?(\w+)" if words else r"\w+"
        found = {word.removesuffix("_history") for word in re.findall(pattern, text)} - words
        words |= found
        unread += [sql for name, sql in views if name.removesuffix("_history") in found]
    owners = (table.processor for name, table in tables.items() if name in words)
    return tuple(dict.fromkeys(owner for owner in owners if owner))
