"""The columns that the `[derived]` settings add to `overview`."""

import re
from collections.abc import Mapping
from typing import Any

from sedcat.schemas.table import Column
from sedcat.schemas.tables.overview import add_percentile_columns

# The manifest is untrusted, and these names are written into SQL.
_VALID_NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)
_QUANTILE_BY_SUFFIX = {"": "median", "_p16": "p16", "_p84": "p84"}


def describe_derived_quantities(settings: Mapping[str, Any]) -> list[Column]:
    """Return the unit and description of each quantity in a manifest's `settings`."""
    columns = []
    for name, quantity in _get_quantities(settings).items():
        if band := quantity.get("band"):
            description, unit = f"Predicted flux density in {band}", "Jy"
        elif limits := quantity.get("rest_range_um"):
            description = f"Luminosity at rest-frame {limits[0]:g}-{limits[1]:g} um"
            unit = "dex(solLum)"
        else:
            description = f"nu L_nu at rest-frame {quantity['rest_wavelength_um']:g} um"
            unit = "dex(solLum)"
        columns.append(Column(name, "DOUBLE", description, unit))
    return columns


def list_derived_columns(settings: Mapping[str, Any]) -> list[Column]:
    """Return the columns of `overview`: each quantity's median and percentiles."""
    quantities = describe_derived_quantities(settings)
    return [column for quantity in quantities for column in add_percentile_columns(quantity)]


def add_derived_columns(overview_select: str, settings: Mapping[str, Any]) -> str:
    """Extend the SELECT of `overview`. A user's column with the same name gains `user_`."""
    names = list(_get_quantities(settings))
    if not names:
        return overview_select
    aggregates = ", ".join(
        f"""any_value({quantile}) FILTER (parameter = '{name}') AS "{name}{suffix}\""""
        for name in names
        for suffix, quantile in _QUANTILE_BY_SUFFIX.items()
    )
    literals = ", ".join(f"'{name}'" for name in names)
    pattern = f"(?is)^(?:(user_(?:{'|'.join(names)})(?:_p16|_p84)?)|user_(.*))$"
    return rf"""SELECT base.*, derived.* EXCLUDE (object)
FROM (
    SELECT COLUMNS('{pattern}') AS '\1\2'
    FROM (SELECT COLUMNS('(?s).*') AS 'user_\0' FROM (
{overview_select.strip().rstrip(";")}
    ))
) AS base
LEFT JOIN (
    SELECT object, {aggregates}
    FROM averaged_summaries WHERE parameter IN ({literals}) GROUP BY object
) AS derived USING (object)
ORDER BY object"""


def _get_quantities(settings: Mapping[str, Any]) -> dict[str, Any]:
    quantities = settings.get("derived", {})
    return {name: value for name, value in quantities.items() if _VALID_NAME.fullmatch(name)}
