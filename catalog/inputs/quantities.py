"""Resolve units and object names, for the spectrum and photometry readers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sedcat.inputs.diagnostics import Remedy
from sedcat.inputs.headings import (
    INSTRUMENT_PATTERN,
    is_generic_identifier,
    normalize_heading,
    parse_stated_unit,
)
from sedcat.inputs.name_index import make_name_keys, normalize_names
from sedcat.inputs.names import make_name_key, normalize_whitespace
from sedcat.inputs.summary import ImportSummary, format_list
from sedcat.inputs.tables.raw import RawTable
from sedcat.inputs.units import UNIT_BY_SPELLING, normalize_unit
from sedcat.schemas.errors import SedcatError

_NAME_KEYWORDS = ("TARGNAME", "SRCNAME", "OBJECT", "TARGET", "OBJNAME", "TARGPROP")
_FLAG_HEADING = re.compile(r"flag|flg|qual(?!if)|^q_|^qph$|^qfl$|^ccf$", re.I)
_FLAG_UNSET = r"(?i)^([0.]*|-+|f|false|nan|null)$"
_INSTRUMENT_SUFFIX = re.compile(rf"\({INSTRUMENT_PATTERN.pattern}", re.I)
_SAMPLE_ROWS = 100_000
_NO_NAME = ("", "unknown", "none", "n/a")
_EXTENSIONS = re.compile(r"(\.[a-z][a-z0-9]{0,6})?(\.gz)?$", re.I)


@contextmanager
def prefix_errors(table: RawTable) -> Iterator[None]:
    """Prefix the table's path to each `SedcatError` that lacks it."""
    try:
        yield
    except SedcatError as error:
        if str(error).startswith(table.display_path):
            raise
        raise table.make_error(str(error)) from None


def get_wavelength_unit(table: RawTable, column: str) -> str:
    stated = table.get_unit(column) or _find_unit_in_comments(table, "wavelength")
    with prefix_errors(table):
        return table.resolve_unit("wavelength", stated, table.options.wavelength_unit)


def get_flux_unit(table: RawTable, column: str) -> str:
    stated = table.get_unit(column) or _find_unit_in_comments(table, "flux")
    if not stated and (unit := table.find_column("unit")):
        written = table.read_strings(unit).drop_nulls().unique()
        if len(written) > 1:
            raise table.make_error(f"column {unit!r} mixes units ({format_list(written)}).")
        stated = parse_stated_unit(written[0]) if len(written) else None
    with prefix_errors(table):
        return table.resolve_unit("flux", stated, table.options.flux_unit)


def _find_unit_in_comments(table: RawTable, what: str) -> str | None:
    """Parse a comment such as `The flux is in mJy.`"""
    pattern = re.compile(rf"\b{what}(?:e?s| density| densities)?(?: is| are)? in (\S+)", re.I)
    words = [word.rstrip(".,;") for line in table.comments for word in pattern.findall(line)]
    found = {normalize_unit(word) for word in words if normalize_heading(word) in UNIT_BY_SPELLING}
    return found.pop() if len(found) == 1 else None


def is_z_band(table: RawTable, heading: str) -> bool:
    """Whether a column such as `z` or `z(SDSS)` is one of a series of optical bands."""
    word = normalize_heading(heading)
    words = set(map(normalize_heading, table.frame.columns))
    qualified = [name for name in table.frame.columns if _INSTRUMENT_SUFFIX.search(name)]
    has_siblings = sum(band + word[1:] in words for band in "gri") >= 2
    is_qualified = heading[1:].lstrip()[:1] == "(" and heading in qualified and len(qualified) > 1
    return word[:1] == "z" and (has_siblings or is_qualified)


def report_unused_flags(table: RawTable, unused: list[str], summary: ImportSummary) -> list[str]:
    """Report and return those of `unused` that are quality flags with any value set."""
    flags = [
        name
        for name in unused
        if _FLAG_HEADING.search(name)
        and not table.frame[name].dtype.is_nested()
        and not table.read_distinct_strings(name).str.contains(_FLAG_UNSET).all()
    ]
    summary.add_items("Quality flags not applied (select rows with --where)", flags)
    return flags


def encode_object_names(
    table: RawTable, *, key_column: str | None = None, from_file_name: bool = False
) -> tuple[pl.Series, NDArray[np.uint32]]:
    """Return the distinct object names, in one spelling each, and each row's index among them.

    `key_column` holds the band or wavelength, if an object can have several rows.
    """
    given = table.options.object
    if column := table.find_column("object"):
        names, indices = _encode_column(table, column)
        is_guessed = "object" not in {*table.options.columns, *table.roles}
        if (
            is_guessed
            and key_column
            and _is_split_object(table, column, key_column, names, indices)
        ):
            if given is None:
                raise table.make_error(
                    f"column {column!r} ({format_list(names.head(3), total=len(names))}) may hold "
                    "references or row numbers of one object's data. Name that object with "
                    f"--object, or give --column object={column} if it holds names.",
                    remedies=[Remedy("object", "NAME")],
                )
        elif given is None:
            return names, indices
        elif len(names) > 1:
            raise table.make_error(
                f"--object names one object, but column {column!r} has {len(names):,}. "
                "If that column does not hold names, add --column object=''.",
                remedies=[Remedy("columns", "", "object")],
            )
    name = _find_single_name(table, bool(key_column), from_file_name)
    return pl.Series([normalize_whitespace(name)]), np.zeros(len(table), np.uint32)


def _encode_column(table: RawTable, column: str) -> tuple[pl.Series, NDArray[np.uint32]]:
    # Names usually repeat in runs, and one cell per run is enough to encode them.
    cells = table.frame[column]
    is_start = cells.ne_missing(cells.shift()).scatter(0, True)
    spellings = replace(table, frame=cells.filter(is_start).to_frame()).read_strings(column)
    if spellings.has_nulls():
        is_null = table.read_strings(column).is_null()
        table.reject_rows(is_null, column, "leaves the row without an object.")
    if make_name_key(spellings[-1]) in ("total", "sum", "mean", "average"):
        message = f"the row {spellings[-1]!r} is not an object. Delete it."
        raise table.make_error(message, len(table) - 1)
    distinct = spellings.unique(maintain_order=True)
    keys = make_name_keys(distinct)
    is_first = keys.is_first_distinct()
    codes = pl.int_range(int(is_first.sum()), dtype=pl.UInt32, eager=True)
    if not is_first.all():
        codes = keys.replace_strict(keys.filter(is_first), codes)
    if len(distinct) < len(spellings):
        codes = spellings.replace_strict(distinct, codes)
    indices = codes.to_numpy()[is_start.cum_sum().to_numpy() - 1]
    return normalize_names(distinct.filter(is_first)), indices


def _is_split_object(
    table: RawTable, column: str, key_column: str, names: pl.Series, indices: NDArray[np.uint32]
) -> bool:
    """Whether a `Source` or `ID` column seems to label parts of one object's data."""
    if len(names) < 2 or not is_generic_identifier(column):
        return False
    keys = table.frame[key_column].head(_SAMPLE_ROWS)
    pairs = pl.DataFrame({"key": keys, "index": indices[:_SAMPLE_ROWS]}).unique()
    if pairs["index"].n_unique() < 2 or pairs["key"].is_duplicated().mean() >= 0.5:  # type: ignore[operator]
        return False
    if key_column == table.find_column("band"):
        return True
    # Different objects may share no wavelength, but then their wavelength ranges overlap.
    steps = np.diff(table.slice_rows(0, _SAMPLE_ROWS).read_numbers(key_column))
    return not (steps < 0).any() or not (steps > 0).any() or len(names) == len(table)


def _find_single_name(table: RawTable, is_long: bool, from_file_name: bool) -> str:
    if table.options.object is not None:
        return str(table.options.object)
    for keyword in _NAME_KEYWORDS:
        if table.keywords.get(keyword, "").lower() not in _NO_NAME:
            return table.keywords[keyword]
    if from_file_name and table.origin:
        return _EXTENSIONS.sub("", table.source, count=1).strip() or table.source
    remedy = Remedy("object", "NAME")
    if len(table) > 1 and not is_long:
        remedy = Remedy("columns", table.frame.columns[0], "object")
    raise table.make_error(
        f"no object column among {table.describe_columns()}. "
        "Name it with --column object=NAME, or give the one object with --object.",
        remedies=[remedy],
    )
