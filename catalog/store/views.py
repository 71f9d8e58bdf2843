"""The SQL that turns a manifest into views: `stored.*`, `internal.*` and the public ones."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache

from sedcat import queries
from sedcat.processors.registry import PROCESSORS, TABLES, get_method_version
from sedcat.schemas.table import Table
from sedcat.schemas.versions import FORMAT_VERSION
from sedcat.store.derived_columns import add_derived_columns
from sedcat.store.manifest import DATA_DIRECTORY, DataFile, Manifest
from sedcat.store.migrations import build_migrated_select

SCRIPT = "views.sql"

# Paths come from a variable, so that the catalogue can be moved. DuckDB reads them as globs.
PREAMBLE = rf"""CREATE SCHEMA IF NOT EXISTS stored;
CREATE SCHEMA IF NOT EXISTS internal;
SET VARIABLE sedcat_data = regexp_replace(
    coalesce(getvariable('catalog'), error('First SET VARIABLE catalog to the catalogue folder.')),
    '([*?\[])', '[\1]', 'g'
) || '/{DATA_DIRECTORY}/';
"""

_NO_PREDECESSORS = (
    "SELECT NULL::VARCHAR AS key, NULL::VARCHAR AS previous_key, NULL::BOOLEAN AS is_same_subject "
    "WHERE false"
)
_PRIVATE_NAME = re.compile(r'\b(stored|internal)"?\s*\.\s*"?(\w+)')
_AFTER_FROM = re.compile(r"\b(?:from|join)\s+(\w+)")


def quote_text(text: str) -> str:
    """An SQL string literal.

    >>> print(quote_text("Hoag's Object"))
    'Hoag''s Object'
    """
    return "'" + text.replace("'", "''") + "'"


def quote_list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(quote_text, texts))}]::VARCHAR[]"


def build_empty_select(table: Table) -> str:
    columns = ", ".join(f'NULL::{c.type} AS "{c.name}"' for c in table.stored_columns)
    return f"SELECT {columns} WHERE false"


def build_scan(files: Collection[DataFile]) -> str:
    paths = ", ".join(f"getvariable('sedcat_data') || {quote_text(file.name)}" for file in files)
    by_name = ", union_by_name = true" if len({file.column_count for file in files}) > 1 else ""
    return f"read_parquet([{paths}], hive_partitioning = false{by_name})"


def build_table_select(table: Table, files: Iterable[DataFile]) -> str:
    """Return a SELECT over `files` in the current format, whichever format each one has."""
    groups = defaultdict(list)
    for file in files:
        groups[file.format_version, file.column_count].append(file)
    selects = [
        build_migrated_select(table.name, build_scan(group), format_version)
        for (format_version, _), group in groups.items()
    ]
    # The empty SELECT supplies the columns that were added after a file was written.
    if list(groups) != [(FORMAT_VERSION, len(table.stored_columns))]:
        selects.insert(0, build_empty_select(table))
    return "\nUNION ALL BY NAME ".join(selects)


def build_definitions(manifest: Manifest) -> dict[str, str]:
    """Return the SELECT of each view, by name."""
    files = defaultdict(list)
    for file in manifest.files:
        files[file.table].append(file)
    views = {f"stored.{name}": build_table_select(t, files[name]) for name, t in TABLES.items()}
    views |= _build_derived_definitions()
    if not files["predecessors"]:
        # The usual case, in which this much shorter SQL is faster to bind.
        views["internal.predecessors"] = _NO_PREDECESSORS
    views["overview"] = add_derived_columns(views["overview"], manifest.settings)
    views["internal.overview"] = views["overview"]
    if files["overview_cache"] and manifest.cache_fingerprint == compute_cache_fingerprint():
        views["overview"] = f"SELECT * FROM {build_scan(files['overview_cache'])}"
    return views


def compute_cache_fingerprint() -> str:
    """Hash the SQL of the views and the method versions, which a cached view must match."""
    return hashlib.sha256(repr(_build_derived_definitions()).encode()).hexdigest()


def find_view_names(sql: str) -> list[str]:
    """Return every identifier in arbitrary SQL that might name a view."""
    sql = sql.lower()
    private = [".".join(match) for match in _PRIVATE_NAME.findall(sql)]
    return private + re.findall(r"\w+", _PRIVATE_NAME.sub(" ", sql))


def create_statements(
    views: dict[str, str],
    names: Iterable[str],
    created: set[str],
    materialized: Collection[str] = (),
) -> Iterable[str]:
    """Yield CREATE statements for `names`, dependencies first, and add them to `created`."""
    for name in names:
        if name in views and name not in created:
            created.add(name)
            yield from create_statements(
                views, _find_dependencies(views[name]), created, materialized
            )
            kind = "TABLE" if name in materialized else "VIEW"
            yield f"CREATE OR REPLACE {kind} {name} AS\n{views[name].strip().rstrip(';')}\n;\n"


def build_script(manifest: Manifest) -> str:
    """Return a script that creates every view, for a plain DuckDB client."""
    views = build_definitions(manifest)
    header = "-- Rewritten by sedcat at every commit. SET VARIABLE catalog to this folder first.\n"
    if manifest.format_version > 1:
        header += f"-- Catalogue format {manifest.format_version}\n"
    return header + PREAMBLE + "".join(create_statements(views, views, set()))


def _find_dependencies(definition: str) -> list[str]:
    """Return the views that `definition` reads. A public view must follow FROM or JOIN."""
    sql = re.sub(r"--.*", "", definition.lower())
    return [".".join(match) for match in _PRIVATE_NAME.findall(sql)] + _AFTER_FROM.findall(sql)


@cache
def _build_derived_definitions() -> dict[str, str]:
    versions = ", ".join(f"('{name}', '{get_method_version(name)}')" for name in PROCESSORS)
    views = {"internal.versions": f"SELECT * FROM (VALUES {versions}) v(processor, version)"}
    views |= {f"internal.{name}": sql for name, sql in queries.read_queries("internal").items()}
    for table in TABLES.values():
        if table.labels is not None:
            views |= _build_result_views(table)
    return views | queries.read_queries("views")


def _build_result_views(table: Table) -> dict[str, str]:
    # Decoding after the join touches only the rows that a query selects.
    decoded = (
        f"coalesce({table.quantized}, [(code_offset + code_step * c)::FLOAT FOR c IN codes]) "
        f"AS {table.quantized}"
    )
    columns = [f"w.{column.name}" for column in table.labels or ()]
    columns += [decoded if c.name == table.quantized else f't."{c.name}"' for c in table.columns]
    rows, source = f"SELECT {', '.join(columns)}", f"FROM stored.{table.name} t"
    return {
        table.name: f"{rows}, w.outdated {source} JOIN internal.current w USING (key)",
        f"{table.name}_history": f"{rows}, w.settings_id, w.run_id "
        f"{source} JOIN (FROM stored.ledger WHERE state = 'done') w USING (key)",
    }
