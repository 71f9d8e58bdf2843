"""Convert a raw table to rows of the `objects` table."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from sedcat.inputs import units
from sedcat.inputs.conventions import Convention, apply_conventions
from sedcat.inputs.diagnostics import Remedy
from sedcat.inputs.headings import normalize_heading
from sedcat.inputs.objects.annotations import Annotation, read_annotation
from sedcat.inputs.objects.positions import join_cds_parts, read_degrees
from sedcat.inputs.quantities import encode_object_names, is_z_band, prefix_errors
from sedcat.inputs.summary import ImportSummary, format_list
from sedcat.inputs.tables.expressions import infer_column_type, select_rows
from sedcat.inputs.tables.raw import BLANKS, RawTable
from sedcat.processors.arrays import Float64Array
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.tables.inputs import OBJECTS

CORE_COLUMNS = [column.name for column in OBJECTS.columns]
TEN_PARSECS = 1e-5
# Valid ranges. Nearby galaxies can be blueshifted; larger values are velocities or sentinels.
_RANGES = {
    "redshift": (-0.1, 30),
    "redshift_min": (-0.1, 30),
    "redshift_max": (-0.1, 30),
    "redshift_error": (0, 30),
    "ebv": (0, 50),
    "distance": (1e-9, 1e6),
}


@dataclass
class ObjectList:
    rows: pl.DataFrame
    """One row per object, with only the columns that the file has."""
    aliases: pl.DataFrame
    """Columns `alias` and `object`."""
    annotations: dict[str, Annotation]
    """Keyed by user-defined column."""
    table: RawTable


def read_objects(table: RawTable, summary: ImportSummary) -> ObjectList:
    select_rows(table, summary)
    convention = apply_conventions(table)[0]
    join_cds_parts(table)
    used = {"object": table.require_column("object")}
    distinct, indices = encode_object_names(table)
    names = distinct.gather(indices)
    if convention.name == "bayesed":
        _convert_bayesed_columns(table)
    elif convention.negative_redshift_is_missing:
        _convert_redshift_sentinels(table, convention)
    used |= _find_columns(table, summary)
    with prefix_errors(table):
        core = {
            "distance_mpc" if role == "distance" else role: _read_core_column(table, role, column)
            for role, column in used.items()
            if role not in ("object", "alias")
        }
    others = [name for name in table.frame.columns if name not in used.values()]
    further = _read_user_columns(table, others if convention.keeps_user_columns else [])
    rows = pl.DataFrame({"object": names, **core}, nan_to_null=True)
    rows = rows.with_columns(further.values())
    annotations = {c.name: read_annotation(table, name, c) for name, c in further.items()}
    summary.readings += [
        f"{table.display_path}: {table.format}",
        f"  {'; '.join(f'{role}: column {column!r}' for role, column in used.items())}",
        f"  further columns: {format_list(annotations, 30) or 'none'}",
    ]
    aliases = pl.DataFrame(schema={"alias": pl.String, "object": pl.String})
    if "alias" in used:
        aliases = _parse_aliases(names, table.read_strings(used["alias"]))
    return ObjectList(_deduplicate_objects(rows, table, summary), aliases, annotations, table)


def _find_columns(table: RawTable, summary: ImportSummary) -> dict[str, str]:
    """Map each role to its column. Ambiguous headings need a unit or an option."""
    used = {role: c for role in ("ra", "dec", *_RANGES, "alias") if (c := table.find_column(role))}
    guessed = {role: column for role, column in used.items() if role not in table.options.columns}
    if (column := guessed.get("redshift")) and is_z_band(table, column):
        raise table.make_error(
            f"column {column!r} may be the redshift or a band. Give --column 'redshift={column}', "
            "or --column redshift='' if the table has none.",
            remedies=[Remedy("columns", "", "redshift")],
        )
    unit = table.get_unit(guessed["distance"]) if "distance" in guessed else None
    if unit and units.is_unit(unit) and units.get_conversion_factor(unit, "Mpc") is None:
        del used["distance"]  # For example, the separation in a cone search.
    elif "distance" in guessed and not unit:
        summary.notes.append(
            f"Column {used.pop('distance')!r} states no unit, so it is not used as the distance. "
            "If it is in Mpc, give --column distance=NAME."
        )
    if "redshift" in used and "redshift_error" not in {*used, *table.options.columns}:
        used |= _find_redshift_error(table, used["redshift"], summary)
    if normalize_heading(guessed.get("redshift_max", "")) == "zmax" and "redshift_min" not in used:
        del used["redshift_max"]  # Alone, it is the limit of a survey's volume.
    if guessed.get("ebv", "ebv") != "ebv":
        summary.notes.append(
            f"Column {used['ebv']!r} is taken as Galactic reddening, which fits correct for. "
            "If it is not, give --column ebv=''."
        )
    if not {"redshift", "redshift_max", "distance"} & set(used):
        summary.notes.append("No redshifts in this table. If it has them: --column redshift=NAME.")
    return used


def _find_redshift_error(table: RawTable, column: str, summary: ImportSummary) -> dict[str, str]:
    """`e_zphot` belongs to `zphot`, and not to a `zspec` beside it."""
    word = normalize_heading(column)
    spellings = {f"e{word}", f"{word}err", f"{word}error"}
    found = [name for name in table.frame.columns if normalize_heading(name) in spellings]
    if len(found) > 1:
        raise table.make_error(
            f"both {found[0]!r} and {found[1]!r} could be the redshift's error. Choose with "
            "--column redshift_error=NAME, or give '' to take the redshifts as exact."
        )
    if not found and "phot" in word:
        summary.notes.append(
            f"The redshifts in {column!r} are taken as exact. If they have errors, give "
            "--column redshift_error=NAME."
        )
    return {"redshift_error": found[0]} if found else {}


def _convert_bayesed_columns(table: RawTable) -> None:
    """BayeSED gives a fixed redshift as equal bounds, and an unknown distance as zero."""
    low, high, distance, ebv = map(table.read_numbers, table.frame.columns[1:5])
    columns = {
        "redshift": np.where(low == high, low, np.nan),
        "redshift_min": np.where(low == high, np.nan, low),
        "redshift_max": np.where(low == high, np.nan, high),
        "distance_mpc": np.where(distance > 0, distance, np.nan),
        "ebv": ebv,
    }
    table.frame = table.frame.select(table.require_column("object")).hstack(pl.DataFrame(columns))


def _convert_redshift_sentinels(table: RawTable, convention: Convention) -> None:
    if not (column := table.find_column("redshift")):
        return
    redshift = table.read_numbers(column)
    redshift[redshift < 0] = np.nan
    table.frame = table.frame.with_columns(pl.Series(column, redshift))
    if convention.zero_redshift_distance_mpc:
        name = table.find_column("distance")
        distance = table.read_numbers(name) if name else np.full(len(table), np.nan)
        distance[(redshift == 0) & np.isnan(distance)] = convention.zero_redshift_distance_mpc
        table.frame = table.frame.with_columns(pl.Series(name or "distance_mpc", distance))


def _read_core_column(table: RawTable, role: str, column: str) -> Float64Array:
    if role in ("ra", "dec"):
        return read_degrees(table, column, role)
    values = table.read_numbers(column)
    table.reject_placeholders(column, values)
    if role == "distance":
        scale = units.get_conversion_factor(table.get_unit(column) or "Mpc", "Mpc")
        if scale is None:
            raise SedcatError(
                f"column {column!r} is in {table.get_unit(column)}, not a distance. "
                "To keep it as a column of your own, give --column distance=''."
            )
        values *= scale
    low, high = _RANGES[role]
    table.reject_rows(
        (values < low) | (values > high),
        column,
        f"cannot be a {role.replace('_', ' ')}, which lies between {low:g} and {high:g}. "
        "If it means that there is no value, declare it with --missing.",
        *[Remedy("missing", f"{value:g}") for value in values[values < low][:1]],
    )
    return values


def _read_user_columns(table: RawTable, names: list[str]) -> dict[str, pl.Series]:
    """Read user-defined columns. A name that collides in SQL gets the suffix `_input`."""
    taken, columns = set(CORE_COLUMNS), {}
    for name in names:
        unique = name
        while unique.casefold() in taken:
            unique += "_input"
        taken.add(unique.casefold())
        columns[name] = infer_column_type(table, name).alias(unique)
    return columns


def _parse_aliases(names: pl.Series, cells: pl.Series) -> pl.DataFrame:
    pairs = pl.DataFrame({"alias": cells.str.extract_all(r"[^;|,]+"), "object": names})
    pairs = pairs.explode("alias").with_columns(pl.col("alias").str.strip_chars())
    return pairs.filter(~pl.col("alias").str.to_lowercase().is_in(BLANKS))


def _deduplicate_objects(
    rows: pl.DataFrame, table: RawTable, summary: ImportSummary
) -> pl.DataFrame:
    """Merge the rows of each object. Raises if two non-null values differ."""
    names = rows["object"]
    if not names.is_duplicated().any():
        return rows
    counts = rows.group_by("object", maintain_order=True).agg(pl.all().drop_nulls().n_unique())
    problems = [
        f"  {name}: {column} differs in "
        f"{format_list(map(table.describe_row, (names == name).arg_true()))}"
        for column in counts.columns[1:]
        for name in counts["object"].filter(counts[column] > 1).head(5)
    ]
    if problems:
        raise table.make_error(
            "\n".join(["an object is listed twice:", *problems, "Keep one row of each."])
        )
    summary.add_tally("Repeated rows joined", len(rows) - len(counts))
    return rows.group_by("object", maintain_order=True).agg(pl.all().drop_nulls().first())
