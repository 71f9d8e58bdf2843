"""Run SQL text, a saved query or a view's name on one commit."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from sedcat import queries
from sedcat.outputs.sql.sandbox import normalize_spaces, open_sandbox, validate_read_only
from sedcat.outputs.sql.saved import Query, find_query_files, load_query, parse_query
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.store.columns import get_public_views
from sedcat.store.views import find_view_names

if TYPE_CHECKING:
    from sedcat.store.snapshot import Snapshot

_BATCH_ROWS = 2_048
_STREAM_VIEW = "sedcat_streamed_result"
_PARAMETER = re.compile(r"""'[^']*'|"[^"]*"|--.*|\$(\w+)""")


@dataclass(frozen=True)
class QueryResult:
    snapshot: Snapshot
    query: Query
    parameters: dict[str, Any]
    relation: duckdb.DuckDBPyRelation
    inner: dict[str, QueryResult]
    """The results of the saved queries that `query` selects from."""

    def iter_rows(self, expression: str = "*") -> Iterator[tuple[Any, ...]]:
        """Evaluate the query once, and stream its rows or a projection of them."""
        # Only a cursor streams; a relation's own methods materialise the whole result.
        connection = self.snapshot.connection
        connection.register(_STREAM_VIEW, self.relation.project(expression))
        cursor = connection.execute(f"FROM {_STREAM_VIEW}")
        while rows := cursor.fetchmany(_BATCH_ROWS):
            yield from rows


def get_catalog_directory(snapshot: Snapshot) -> Path:
    return Path(snapshot.fetch_rows("SELECT getvariable('catalog')")[0][0])


def find_query(catalog_directory: Path, text: str) -> Query:
    name = text.strip().removesuffix(";")
    files = find_query_files(catalog_directory)
    if path := files.get(name) or files.get(name.replace("-", "_")):
        return load_query(path, catalog_directory)
    if not re.fullmatch(r"[\w./\\-]+", name):
        return parse_query("", text)
    views = get_public_views()
    if name in views:
        return Query(name, f"SELECT * FROM {name}", views[name].description)
    if name.endswith(".sql"):
        return load_query(Path(name), catalog_directory)
    raise SedcatError(
        f"There is no query or view called {name!r}.{suggest_names(name, [*files, *views])} "
        "`sedcat queries` lists the queries and `sedcat describe` the views."
    )


@contextmanager
def translate_sql_errors() -> Iterator[None]:
    """Convert DuckDB's planning and execution errors to SedcatError."""
    try:
        yield
    except duckdb.Error as error:
        message = str(error)
        if missing := _get_missing_view(error):
            known = [*get_public_views(), *queries.read_queries("science")]
            message = (
                f"There is no view called {missing!r}.{suggest_names(missing, known)} "
                "`sedcat describe` lists the views."
            )
        raise SedcatError(message) from error


def _get_missing_view(error: duckdb.Error) -> str:
    match = re.search(r'Table with name "?(\w+)"? does not exist', str(error))
    return match[1] if match else ""


def run_query(
    snapshot: Snapshot, query: Query, arguments: Mapping[str, Any], outer: tuple[str, ...] = ()
) -> QueryResult:
    """Execute `query`. `outer` names the enclosing queries, which share its parameter values."""
    if query.is_trusted:
        return _build_result(snapshot, query, arguments, outer)
    query = replace(query, sql=normalize_spaces(query.sql))
    with open_sandbox(snapshot, get_catalog_directory(snapshot), query.name) as sandbox:
        result = _build_result(sandbox, query, arguments, outer)
        table = result.relation.to_arrow_table()
        inner = {name: _copy_schema(other, snapshot) for name, other in result.inner.items()}
    return QueryResult(
        snapshot, query, result.parameters, snapshot.connection.from_arrow(table), inner
    )


def _copy_schema(result: QueryResult, snapshot: Snapshot) -> QueryResult:
    """An empty copy of `result` in `snapshot`, from which its columns can still be traced."""
    relation = snapshot.connection.from_arrow(result.relation.limit(0).to_arrow_table())
    inner = {name: _copy_schema(other, snapshot) for name, other in result.inner.items()}
    return replace(result, snapshot=snapshot, relation=relation, inner=inner)


def _build_result(
    snapshot: Snapshot, query: Query, arguments: Mapping[str, Any], outer: tuple[str, ...]
) -> QueryResult:
    directory = get_catalog_directory(snapshot)
    files = {name.lower(): path for name, path in find_query_files(directory).items()}
    referenced = files.keys() & find_view_names(_strip_header(query.sql))
    named = {name: load_query(files[name], directory) for name in referenced}
    shared = named or outer
    bound = query.bind_parameters(
        {k: v for k, v in arguments.items() if query.has_parameter(k) or not shared}
    )
    if isinstance(name := bound.get("object"), str):
        # In ad hoc SQL the value may be a LIKE pattern rather than an object name.
        with nullcontext() if query.name else suppress(SedcatError):
            bound["object"] = resolve_object_name(snapshot, name)
    chain = (*outer, query.name.lower())
    inner: dict[str, QueryResult] = {}
    # Run a saved query only if DuckDB reports its name as missing: a CTE may shadow it.
    while True:
        try:
            relation = _build_relation(snapshot, query, bound)
            break
        except duckdb.CatalogException as error:
            if not (saved := named.pop(name := _get_missing_view(error).lower(), None)):
                raise
        if name in chain:
            raise SedcatError(f"The saved query {saved.name!r} selects from itself.")
        inner[name] = run_query(
            snapshot, saved, {**_get_variables(snapshot, saved), **arguments}, chain
        )
        snapshot.connection.register(name, inner[name].relation)
    used = {key: value for result in inner.values() for key, value in result.parameters.items()}
    if not outer and (unused := arguments.keys() - {*bound, *used}):
        raise SedcatError(f"The query has no parameter {min(unused)!r}.")
    return QueryResult(snapshot, query, used | bound, relation, inner)


def _get_variables(snapshot: Snapshot, query: Query) -> dict[str, Any]:
    """Return the parameters of `query` that were set with SET VARIABLE."""
    values = {
        parameter.name: snapshot.fetch_rows("SELECT getvariable($name)", name=parameter.name)[0][0]
        for parameter in query.parameters
    }
    return {name: value for name, value in values.items() if value is not None}


def _build_relation(
    snapshot: Snapshot, query: Query, parameters: dict[str, Any]
) -> duckdb.DuckDBPyRelation:
    sql = _strip_header(query.sql)
    if parameters and re.search(r"\bpivot\b", sql, re.IGNORECASE):
        # DuckDB takes no parameters in a PIVOT, but it does take variables.
        for name, value in parameters.items():
            snapshot.execute_sql(f"SET VARIABLE parameter_{name} = $value", value=value)
        sql = _PARAMETER.sub(lambda m: f"getvariable('parameter_{m[1]}')" if m[1] else m[0], sql)
        parameters = {}
    if not query.is_trusted:
        validate_read_only(snapshot.connection, query.name, sql)
    relation = snapshot.build_relation(sql, **parameters)
    return snapshot.build_relation("SELECT true AS done") if relation is None else relation


def _strip_header(sql: str) -> str:
    """Strip the header comments, which might name views, and the final semicolon.

    >>> _strip_header("/* About */ SELECT 'é;'; -- done")
    "SELECT 'é;'"
    """
    text = sql.encode()
    starts = [start for start, kind in duckdb.tokenize(sql) if kind != duckdb.token_type.comment]
    if not starts:
        raise SedcatError("The query is empty.")
    end = starts[-1] if text[starts[-1] :].startswith(b";") else None
    # Leading newlines preserve the line numbers in DuckDB's error messages.
    return "\n" * text.count(b"\n", 0, starts[0]) + text[starts[0] : end].decode()


def resolve_object_name(snapshot: Snapshot, name: str) -> str:
    """Return the object's stored name. An exact match avoids importing the input readers."""
    if snapshot.fetch_rows("SELECT 1 FROM objects WHERE object = $name", name=name):
        return name
    from sedcat.inputs.names import find_object

    return find_object(snapshot, name)
