"""Units and descriptions of user-defined columns."""

import re

import polars as pl

from sedcat.inputs import units
from sedcat.inputs.tables.raw import RawTable
from sedcat.schemas.errors import SedcatError

Annotation = tuple[str, str]
"""A unit and a description, either of which may be empty."""

# In `log M (Msun)`, `N(H)`, `mag (K)` and `flux [2]`, the brackets do not hold the column's unit.
_NO_UNIT_IN_HEADING = re.compile(r"(?i:log|^l[gn])|[^\s_][(\[]|[(\[][A-Z]?[\d.]*[)\]]")


def read_annotation(table: RawTable, name: str, values: pl.Series) -> Annotation:
    """Return the unit and description. An unparsable unit is appended to the description."""
    description = " ".join(table.descriptions.get(name, "").split())
    if not (unit := table.get_unit(name)) or not values.dtype.is_numeric():
        return "", description
    if name not in table.units and (_NO_UNIT_IN_HEADING.search(name) or not units.is_unit(unit)):
        return "", description
    try:
        return str(units.parse_unit(unit.replace("ABmag", "mag(AB)"))), description
    except SedcatError:
        return "", f"{description} [{unit}]".strip()


def merge_annotations(
    stored: pl.DataFrame,
    stated: dict[str, Annotation],
    objects: pl.DataFrame,
    rows: pl.DataFrame,
    table: RawTable,
) -> pl.DataFrame:
    """Merge annotations before `rows` is merged into `objects`. Raises on mixed units."""
    merged = {name: (unit, description) for name, unit, description in stored.rows()}
    spelling = {name.casefold(): name for name in objects.columns}
    for given, (unit, description) in stated.items():
        name = spelling.get(given.casefold(), given)
        old_unit, old_description = merged.get(name, ("", ""))
        if unit and old_unit and not units.is_same_unit(unit, old_unit):
            staying = objects.join(rows.drop_nulls(given), on="object", how="anti")
            if staying[name].count():
                raise table.make_error(
                    f"column {given!r} is in {unit}, but the catalogue's is in {old_unit}. "
                    "Convert it, or give it another name."
                )
        if unit or description:
            merged[name] = (unit or old_unit, description or old_description)
    return pl.DataFrame([(n, *about) for n, about in merged.items()], stored.schema, orient="row")
