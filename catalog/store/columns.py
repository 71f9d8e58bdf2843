"""The description and unit of every public column."""

from functools import cache

from sedcat.processors.registry import TABLES
from sedcat.schemas.table import View
from sedcat.schemas.tables import VIEWS
from sedcat.schemas.tables.bookkeeping import OUTDATED, RUN_ID, SETTINGS_ID


@cache
def get_public_views() -> dict[str, View]:
    """Return the views by name. `columns` is an unordered superset of a view's columns."""
    views = {}
    for name, table in TABLES.items():
        if table.labels is not None:
            columns = (*table.labels, *table.columns)
            views[name] = View(name, table.description, (*columns, OUTDATED))
            views[f"{name}_history"] = View(
                f"{name}_history",
                f"As `{name}`, with the rows of earlier inputs and settings too.",
                (*columns, SETTINGS_ID, RUN_ID),
            )
    return dict(sorted((views | VIEWS).items()))
