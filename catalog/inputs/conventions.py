"""Detect which archive or fitting code a table comes from, and apply its conventions."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from math import inf

import numpy as np
import polars as pl

from sedcat.inputs.headings import is_generic_identifier, normalize_heading
from sedcat.inputs.tables.expressions import evaluate_sql
from sedcat.inputs.tables.raw import RawTable

_DETECTION_ROWS = 1000


@dataclass(frozen=True, kw_only=True)
class Convention:
    """One entry of `conventions.toml`. In a template, `{}` is the group that `flux` captured."""

    name: str = "table"
    title: str = ""
    detect: Sequence[str] = ()
    """Patterns that must each match a heading."""
    columns: Mapping[str, int | Sequence[str]] = field(default_factory=dict)
    """For a role, its column's index, or heading patterns in order of precedence."""
    units: Mapping[str, str] = field(default_factory=dict)
    """For a role, the unit if the file states none."""
    variables: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Further columns that `derive` reads."""
    derive: Mapping[str, str] = field(default_factory=dict)
    """For a role, an SQL expression over the text of `columns` and `variables`."""
    object_comment: str | None = None
    """Pattern that captures the object's name from a comment."""
    keeps_user_columns: bool = True
    negative_redshift_is_missing: bool = False
    zero_redshift_distance_mpc: float | None = None

    layout: str = "named"
    """`pairs` (flux, error) and `triples` (wavelength, flux, error) are positional."""
    first_flux_index: int = 0
    flux: str | None = None
    """Pattern of the flux columns to which the keys below apply. If None, they apply to all."""
    band: str = "{}"
    errors: Sequence[str] = ()
    """Templates of the error column's pattern, in order of precedence."""
    quality: str | None = None
    quality_order: str | None = None
    """If the quality column has one character per band, the order of the bands."""
    limit_flags: str | None = None
    rejected_flags: str | None = None
    ignore: str | None = None
    """Pattern of ancillary columns that resemble fluxes."""
    flux_unit: str | None = None
    declared_flux_unit: str | None = None
    """The unit under an explicit `--format`, where detection is too weak to imply one."""
    error_unit: str | None = None
    missing: Sequence[float] = (inf, -inf)
    """Closed interval of sentinel values that mark a missing measurement."""
    zero_error_is_missing: bool = False
    negative_error: str | None = None
    """`noise`: its absolute value is a limit's 1-sigma noise. `absolute`: the sign is ignored.
    `missing`: the measurement is missing."""
    limits: str | None = None
    unflagged_limits: str | None = None
    """The value of `limits` when the table lacks the quality column."""
    limit_sigma: float | None = None


@cache
def load_conventions() -> dict[str, Convention]:
    entries = tomllib.loads((files("sedcat.inputs") / "conventions.toml").read_text("utf-8"))
    return {name: Convention(name=name, **entry) for name, entry in entries.items()}


def find_heading(table: RawTable, patterns: Sequence[str]) -> str | None:
    """Return the first heading that matches the earliest matching pattern."""
    headings = table.frame.columns
    return next((h for p in patterns for h in headings if re.fullmatch(p, h, re.I)), None)


def apply_conventions(table: RawTable) -> list[Convention]:
    """Assign the roles and units of the table's conventions, and return them.

    A cross-matched table can have several. The first applies to the columns that no other claims.
    """
    known = load_conventions()
    if name := table.options.format or _detect_positional_format(table):
        found = [known[name]] if name in known else []
    else:
        found = [c for c in known.values() if _has_matching_headings(table, c)]
    if found and found[0].declared_flux_unit and table.options.format:
        found[0] = replace(found[0], flux_unit=found[0].declared_flux_unit)
    for convention in found:
        _assign_roles(table, convention)
    if found:
        table.format = ", ".join(dict.fromkeys([table.format, *(c.title for c in found)]))
    has_default = found and not found[0].flux
    return found if has_default else [Convention(), *found]


def count_positional_bands(table: RawTable, convention: Convention) -> int:
    """Return the number of bands in a `pairs` or `triples` layout."""
    n_columns = table.frame.width - convention.first_flux_index
    if convention.name == "bayesed":
        count = _parse_bayesed_band_count(table)
        if count is None or n_columns < 2 * count:
            raise table.make_error(
                "a BayeSED table starts with `# name Nphot Nother Nspec`, "
                "and has at least 5 + 2 Nphot columns."
            )
        return count
    if convention.name == "lephare" and (context := find_context_column(table)):
        n_columns = table.frame.columns.index(context) - convention.first_flux_index
    group_size = 3 if convention.layout == "triples" else 2
    if n_columns <= 0 or n_columns % group_size:
        raise table.make_error(
            f"{convention.title} has {group_size} columns per band after the first "
            f"{convention.first_flux_index}, but this table has {n_columns} there."
        )
    return n_columns // group_size


def find_context_column(table: RawTable) -> str | None:
    """Return LePhare's bit mask of usable bands: integers after the pairs, before the redshift."""
    if table.has_header:
        return find_heading(table, ["context"])
    values = _sample_numbers(table)
    for index in range(len(values) - 2, max(len(values) - 4, 2), -1):
        cells = table.frame[:_DETECTION_ROWS, index].cast(pl.String)
        if index % 2 and cells.str.contains(r"^\d+$").all() and (values[index + 1] < 30).all():
            return table.frame.columns[index]
    return None


def _has_matching_headings(table: RawTable, convention: Convention) -> bool:
    if not convention.detect or not all(find_heading(table, [p]) for p in convention.detect):
        return False
    return convention.name != "cigale" or not any(map(table.get_unit, table.frame.columns))


def _parse_bayesed_band_count(table: RawTable) -> int | None:
    match = table.comments and re.fullmatch(r"\S+\s+(\d+)(\s+\d+){2,3}\s*", table.comments[0])
    return int(match[1]) if match else None


def _sample_numbers(table: RawTable) -> np.ndarray:
    """Return shape (n_columns, n_rows), with NaN for text."""
    return table.frame.head(_DETECTION_ROWS).cast(pl.Float64, strict=False).to_numpy().T


def _detect_positional_format(table: RawTable) -> str | None:
    names = table.frame.columns
    words = [normalize_heading(name) for name in names]
    if words[1:3] == ["zmin", "zmax"] and _parse_bayesed_band_count(table) is not None:
        return "bayesed"
    if len(names) % 3 == 2 < len(names) and all(re.search(r"_wl?1?$", n) for n in names[2::3]):
        return "agnfitter"
    if "context" in words[3::2]:
        return "lephare"
    if table.has_header or len(names) < 6 or table.options.error_columns:
        return None
    values = _sample_numbers(table)
    context = find_context_column(table)
    if context and _are_flux_error_pairs(values[1 : names.index(context)]):
        return "lephare"
    has_redshift = ((values[1] >= 0) & (values[1] < 30)).all()
    return "magphys" if has_redshift and _are_flux_error_pairs(values[2:]) else None


def _are_flux_error_pairs(values: np.ndarray) -> bool:
    """Whether, in every pair of columns, most positive fluxes exceed their errors."""
    if len(values) % 2 or np.isnan(values).all(axis=1).any():
        return False
    flux, error = values[::2], values[1::2]
    is_measured = (flux > 0) & (error > 0)
    n_significant = (is_measured & (flux > error)).sum(axis=1)
    return bool(is_measured.any() and (2 * n_significant >= is_measured.sum(axis=1)).all())


def _assign_roles(table: RawTable, convention: Convention) -> None:
    headings = table.frame.columns
    for role, selector in convention.columns.items():
        if isinstance(selector, int):
            column = headings[selector] if selector < len(headings) else None
        else:
            column = find_heading(table, selector)
        if role == "object" and (current := table.find_column(role)):
            # A user's own name column takes precedence, but not an archive's row counter.
            is_counter = is_generic_identifier(current) and not isinstance(selector, int)
            column = column if is_counter and role not in table.roles else None
        if column:
            table.roles[role] = column
    if convention.name == "lephare" and (context := find_context_column(table)):
        table.roles |= dict(
            zip(["redshift"], headings[headings.index(context) + 1 :], strict=False)
        )
    for role, unit in convention.units.items():
        if (column := table.find_column(role)) and not table.get_unit(column):
            table.units[column] = unit
    for comment in table.comments if convention.object_comment else ():
        if match := re.fullmatch(str(convention.object_comment), comment.strip()):
            table.keywords.setdefault("OBJECT", match[1])
    if convention.derive:
        _derive_columns(table, convention)


def _derive_columns(table: RawTable, convention: Convention) -> None:
    sources = {role: table.roles.get(role) for role in convention.columns}
    sources |= {name: find_heading(table, p) for name, p in convention.variables.items()}
    absent = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    inputs = pl.DataFrame({k: table.read_strings(v) if v else absent for k, v in sources.items()})
    derived = evaluate_sql(inputs, list(convention.derive.values()))
    for role, values in zip(convention.derive, derived, strict=True):
        column = table.roles.setdefault(role, role)
        table.frame = table.frame.with_columns(values.alias(column))
