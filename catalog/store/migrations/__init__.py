"""Migrations between catalogue formats.

A migration is declarative. Readers apply it to old files on the fly, so a read-only catalogue can
be queried. The first write rewrites those files with `apply.migrate_catalog`.

A new table, or a new nullable column, needs no entry: older files read as NULL in that column.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Migration:
    """The changes from one format to the next."""

    renamed_tables: Mapping[str, str] = field(default_factory=dict)
    """Old name to new name."""
    projections: Mapping[str, str] = field(default_factory=dict)
    """For a table (by its present name), the SELECT list that converts an old row, such as
    `* RENAME (a AS b)` or `* REPLACE (1e3 * flux AS flux)`."""


# By the format that each one starts from.
MIGRATIONS = {
    1: Migration(renamed_tables={"wanted": "expected"}),
}


def get_current_table_name(table: str, format_version: int) -> str:
    """Return the present name of the table that was called `table` in `format_version`."""
    for migration in _list_migrations(format_version):
        table = migration.renamed_tables.get(table, table)
    return table


def build_migrated_select(table: str, source: str, format_version: int) -> str:
    """Return a SELECT that converts `source`, rows of `table` in `format_version`."""
    select = f"SELECT * FROM {source}"
    for migration in _list_migrations(format_version):
        if projection := migration.projections.get(table):
            select = f"SELECT {projection} FROM ({select})"
    return select


def has_projection(table: str, format_version: int) -> bool:
    """Whether rows of `table` in `format_version` need converting."""
    return any(table in migration.projections for migration in _list_migrations(format_version))


def _list_migrations(format_version: int) -> list[Migration]:
    return [MIGRATIONS[version] for version in sorted(MIGRATIONS) if version >= format_version]
