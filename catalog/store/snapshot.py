"""A private DuckDB database over one commit."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import duckdb

from sedcat import queries
from sedcat.processors.registry import TABLES
from sedcat.schemas.errors import SedcatError
from sedcat.store import views
from sedcat.store.manifest import MANIFEST_FILE, Manifest, require_intact

if TYPE_CHECKING:
    import pyarrow as pa

    from sedcat.schemas.settings.root import Settings

_INTROSPECTION_PATTERN = re.compile(
    r"\b(show|information_schema|duckdb_\w+|pragma\w*|sqlite_master|query|query_table)\b", re.I
)
_USER_SQL_ERRORS = (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException)
_TABLES_WITH_GLOBAL_ROWS = ("expected", "ledger")
_MAX_INLINE_NAMES = 16
# Every result view reads these. On few rows, binding them again costs more than evaluating them.
_BOOKKEEPING_VIEWS = ("internal.current", "internal.work", "internal.average_keys")
_MAX_MATERIALIZED_KEYS = 50_000
_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "enable_external_file_cache": False,
    # Otherwise a misspelt view could resolve to a Python variable.
    "python_enable_replacements": False,
}


def disable_progress_bar(connection: duckdb.DuckDBPyConnection) -> None:
    # In Jupyter without ipywidgets, DuckDB draws no bar and refuses any change to the setting.
    with suppress(duckdb.InvalidInputException):
        connection.execute("SET enable_progress_bar = false")


class Snapshot:
    """An immutable, lock-free view of a commit. Views are created when a query first names them."""

    def __init__(
        self, catalog_directory: Path, manifest: Manifest, objects: Iterable[str] | None = None
    ) -> None:
        """With `objects`, the views hold only their rows and those of no object, and read less."""
        selected = None if objects is None else sorted(objects)
        if selected is not None:
            manifest = _prune_files(manifest, selected)
        self.directory = catalog_directory
        self.manifest = manifest
        self.connection = duckdb.connect(config=_CONFIG)
        disable_progress_bar(self.connection)
        self.connection.execute(
            f"SET VARIABLE catalog = {views.quote_text(str(catalog_directory))};{views.PREAMBLE}"
        )
        self._views = views.build_definitions(manifest)
        self._created: set[str] = set()
        key_count = sum(f.rows for f in manifest.files if f.table in _TABLES_WITH_GLOBAL_ROWS)
        is_small = selected is not None or key_count <= _MAX_MATERIALIZED_KEYS
        self.materialized_views = set(_BOOKKEEPING_VIEWS if is_small else ())
        """Evaluated once, when first named. Clear this before redefining a view that they read."""
        if selected is not None:
            self._select_objects(selected)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.connection.close()
        cause = error and (error.__cause__ or error)
        if isinstance(cause, duckdb.Error) and not isinstance(cause, _USER_SQL_ERRORS):
            require_intact(self.directory, Manifest.read_file(self.directory).files)

    def create_views(self, sql: str) -> None:
        """Create the views that `sql` may need."""
        names = (
            list(self._views) if _INTROSPECTION_PATTERN.search(sql) else views.find_view_names(sql)
        )
        for statement in views.create_statements(
            self._views, names, self._created, self.materialized_views
        ):
            self.connection.execute(statement)

    def build_relation(self, sql: str, /, **parameters: Any) -> duckdb.DuckDBPyRelation:
        """`parameters` are bound to `$name` in the text."""
        self.create_views(sql)
        return self.connection.sql(sql, params=parameters or None)

    def execute_sql(self, sql: str, /, **parameters: Any) -> duckdb.DuckDBPyConnection:
        self.create_views(sql)
        return self.connection.execute(sql, parameters or None)

    def fetch_arrow(self, sql: str, /, **parameters: Any) -> pa.Table:
        return self.build_relation(sql, **parameters).to_arrow_table()

    def fetch_rows(self, sql: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
        return self.execute_sql(sql, **parameters).fetchall()

    def fetch(self, name: str, /, **parameters: Any) -> pa.Table:
        """Run `queries/pending/<name>.sql`. This is the `Fetch` that processors receive."""
        return self.fetch_arrow(queries.read_query("pending", name), **parameters)

    def get_settings(self) -> Settings:
        """Return the settings that this commit's views reflect."""
        from sedcat.schemas.settings.root import Settings

        try:
            return Settings.model_validate(self.manifest.settings)
        except ValueError as error:
            raise SedcatError(
                f"The settings stored in {self.directory / MANIFEST_FILE} are invalid. "
                "`sedcat run` replaces them with those of sedcat.toml."
            ) from error

    def override_view(self, name: str, rows: pa.Table) -> None:
        """Make `name` read `rows`, in this snapshot only. Dependent views follow."""
        table = f"internal.override_{name.replace('.', '_')}"
        self.connection.register("override_rows", rows)
        self.connection.execute(f"CREATE OR REPLACE TABLE {table} AS FROM override_rows")
        self.connection.unregister("override_rows")
        self.redefine_view(name, f"FROM {table}")

    def redefine_view(self, name: str, select: str) -> None:
        """Make `name` run `select`, in this snapshot only. Dependent views follow."""
        self._views[name] = select
        self.materialized_views.discard(name)
        self._created.discard(name)
        self.create_views(name)

    def get_definition(self, name: str) -> str:
        """Return the SELECT of the view `name`."""
        return self._views[name]

    def _select_objects(self, objects: list[str]) -> None:
        """Filter every table that has an `object` column to the sorted names `objects`."""
        if len(objects) <= _MAX_INLINE_NAMES:
            condition = f"object IN ({', '.join(map(views.quote_text, objects)) or 'NULL'})"
        else:
            import pyarrow as pa

            self.override_view("internal.selected_objects", pa.table({"object": objects}))
            first, last = views.quote_text(objects[0]), views.quote_text(objects[-1])
            condition = (
                f"object BETWEEN {first} AND {last} AND object IN (FROM internal.selected_objects)"
            )
        for name, table in TABLES.items():
            if any(column.name == "object" for column in table.columns):
                optional = " OR object IS NULL" if name in _TABLES_WITH_GLOBAL_ROWS else ""
                select = self._views[f"stored.{name}"]
                self._views[f"stored.{name}"] = f"FROM ({select}) WHERE {condition}{optional}"


def _prune_files(manifest: Manifest, objects: list[str]) -> Manifest:
    """Return `manifest` without the files that hold no rows of the sorted names `objects`."""
    files = [
        file
        for file in manifest.files
        if file.may_contain(objects)
        or (file.table in _TABLES_WITH_GLOBAL_ROWS and not file.min_object)
    ]
    return replace(manifest, files=files, cache_fingerprint="")
