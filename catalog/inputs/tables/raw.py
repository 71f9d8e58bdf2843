"""A parsed table, before roles are assigned to its columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sedcat.inputs.diagnostics import Remedy, UnresolvedError
from sedcat.inputs.headings import ROLES, normalize_heading, parse_heading
from sedcat.inputs.options import ReadOptions
from sedcat.inputs.summary import format_list
from sedcat.inputs.units import is_same_unit, is_unit, normalize_unit
from sedcat.processors.arrays import BoolArray, Float64Array
from sedcat.schemas.errors import SedcatError, suggest_names

BLANKS = ("", "-", "--", "---", "...", "…", "–", "—", "na", "n/a", "#n/a", "nan", "-nan", "null")
_BLANK_NUMBERS = (*BLANKS, "none", "indef", "\\nodata", "<na>")
_UNIT_EXAMPLES = {
    "wavelength": "--wavelength-unit (um, AA, GHz...), and --flux-unit if that is missing too",
    "flux": "--flux-unit (Jy, mJy, 'erg/s/cm2/AA', ABmag, Vegamag...)",
}
_VEGA_SURVEY = re.compile(r"(2|two)mass|wise|\bw[1-4]|spitzer", re.I)
_WITH_ERROR = r"^\s*[-−]?[\d.,]+([eE][-+]?\d+)?\s*(±|\+/-)\s*[\d.]"
_PLACEHOLDERS = [-99.9, -99.99, -99.999, -999.9, -999.99, *(1 - 10**n for n in range(2, 10))]


@dataclass
class RawTable:
    """Columns of text files are all strings. Without a header they are named 1, 2, 3..."""

    frame: pl.DataFrame
    format: str
    source: str = "table"
    """The file's name."""
    display_path: str = "table"
    """The path as the user gave it, for messages."""
    origin: str = ""
    """Hash of the file's full path; empty for a table in memory."""
    options: ReadOptions = field(default_factory=ReadOptions)
    has_header: bool = True
    units: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)
    """Columns whose role the format itself declares."""
    keywords: dict[str, str] = field(default_factory=dict)
    """Header keywords, in upper case."""
    comments: list[str] = field(default_factory=list)
    lines: NDArray[Any] | None = None
    """Each row's 1-based line or row number in the source. None if they are consecutive."""
    row_noun: str = "row"
    first_row: int = 0
    """For a slice, the index in `lines` of its first row."""
    synonyms: dict[str, str] = field(default_factory=dict)
    """For a column, its heading in a second header line."""
    inherited_bands: set[str] = field(default_factory=set)
    """Keys of `options.bands` that were saved from another file, and need not occur in this one."""
    n_commented_rows: int = 0
    """Lines below the header that start with # but otherwise look like rows."""
    decimal: str | None = None
    """The decimal mark, if the option or the file determines it."""

    def __len__(self) -> int:
        return self.frame.height

    def make_error(
        self, message: str, row: int | None = None, remedies: Sequence[Remedy] = ()
    ) -> SedcatError:
        location = "" if row is None else f", {self.describe_row(self.first_row + row)}"
        return UnresolvedError(f"{self.display_path}{location}: {message}", remedies)

    def describe_row(self, row: int) -> str:
        """`row` is an index in the whole table, even if this is a slice."""
        return f"{self.row_noun} {row + 1 if self.lines is None else self.lines[row]}"

    def describe_columns(self) -> str:
        return format_list(map(repr, self.frame.columns), 12)

    def reject_rows(
        self, bad: BoolArray | pl.Series, column: str, problem: str, *remedies: Remedy
    ) -> None:
        """Raise if any element of `bad` is true, quoting the first such cell."""
        rows = np.flatnonzero(
            bad.fill_null(False).to_numpy() if isinstance(bad, pl.Series) else bad
        )
        if len(rows):
            cell = self.frame[column][int(rows[0])]
            shown = "an empty cell" if cell is None else repr(str(cell)[:60])
            more = f" ({len(rows):,} rows are affected.)" if len(rows) > 1 else ""
            raise self.make_error(
                f"{shown} in column {column!r} {problem}{more}", int(rows[0]), remedies
            )

    def keep_rows(self, keep: BoolArray) -> None:
        rows = self.first_row + np.flatnonzero(keep)
        self.lines = rows + 1 if self.lines is None else self.lines[rows]
        self.frame, self.first_row = self.frame.filter(keep), 0

    def slice_rows(self, start: int = 0, length: int | None = None) -> RawTable:
        """Return a copy that shares the cells, and whose metadata can be changed freely."""
        return replace(
            self,
            frame=self.frame.slice(start, length),
            first_row=self.first_row + start,
            units=dict(self.units),
            roles=dict(self.roles),
            keywords=dict(self.keywords),
        )

    def split_error_cells(self) -> None:
        """Split each column X of cells such as `1.2 ± 0.1` into X and e_X."""
        for name, dtype in self.frame.schema.items():
            if dtype == pl.String and self.frame[name].head(10_000).str.contains(_WITH_ERROR).any():
                parts = pl.col(name).str.replace("+/-", "±", literal=True).str.split_exact("±", 1)
                self.frame = self.frame.with_columns(
                    parts.struct[0].alias(name), parts.struct[1].alias(f"e_{name}")
                )

    def get_numeric_keyword(self, *names: str) -> float:
        """Return the first of these header keywords, as a number or NaN."""
        try:
            return float(next(self.keywords[name] for name in names if name in self.keywords))
        except ValueError, StopIteration:
            return np.nan

    def find_column(self, role: str) -> str | None:
        """Return the column for `role`, from the options, the format's metadata or the headings."""
        if unknown := self.options.columns.keys() - ROLES.keys():
            raise SedcatError(f"--column: {unknown.pop()!r} is not one of {', '.join(ROLES)}.")
        chosen = {r: self.resolve_column_name(name) for r, name in self.options.columns.items()}
        if role in chosen:
            return chosen[role]
        if role in self.roles:
            return self.roles[role]
        # Among equal spellings, a column with a unit takes precedence.
        ranked = sorted(
            (
                parse_heading(name)[1] if role not in ("ra", "dec") else 0,
                not self.get_unit(name),
                name,
            )
            for name in self.frame.columns
            if parse_heading(name)[0] == role and name not in chosen.values()
            if name != "_ID"  # VizieR's record key.
        )
        if len(ranked) > 1 and ranked[0][:2] == ranked[1][:2]:
            raise self.make_error(
                f"both {ranked[0][2]!r} and {ranked[1][2]!r} could be the {role} column. "
                f"Choose with --column {role}=NAME.",
                remedies=[Remedy("columns", ranked[0][2], role)],
            )
        return ranked[0][2] if ranked else None

    def require_column(self, role: str) -> str:
        if (column := self.find_column(role)) is None and not self.has_header:
            raise self.make_error(f"no header. Say which column is which, as in --column {role}=1.")
        if column is None:
            raise self.make_error(
                f"no {role} column among {self.describe_columns()}. "
                f"Name it with --column {role}=NAME."
            )
        return column

    def resolve_column_name(self, name: str) -> str | None:
        """Return the heading that an option refers to, or None for an empty name."""
        if (name := str(name)) in self.frame.columns or not name:
            return name or None
        alike = [
            column
            for column in self.frame.columns
            if normalize_heading(column) == normalize_heading(name)
        ]
        if len(alike) != 1:
            raise self.make_error(f"no column {name!r}.{suggest_names(name, self.frame.columns)}")
        return alike[0]

    def get_unit(self, column: str) -> str | None:
        """The unit that the file states for a column."""
        stated, in_heading = self.units.get(column), parse_heading(column)[2]
        return in_heading or stated if stated in (None, "mag") else stated

    def resolve_unit(self, what: str, stated: str | None, given: str | None) -> str:
        """Reconcile the file's unit with the option `--<what>-unit`."""
        given = normalize_unit(given) if given else None
        if stated == "mag" and given in ("ABmag", "Vegamag"):
            return given
        if stated and given and not is_unit(stated):
            return given
        if stated and given and not is_same_unit(stated, given):
            raise self.make_error(
                f"the file gives the {what} in {stated}, but --{what}-unit says {given}. "
                "Drop the option, or correct the file."
            )
        if stated == "mag":
            names = " ".join([*self.frame.columns, *self.options.bands.values()])
            raise self.make_error(
                "the magnitudes' system is not stated. Give --flux-unit ABmag or Vegamag.",
                remedies=[
                    Remedy("flux_unit", "Vegamag" if _VEGA_SURVEY.search(names) else "ABmag")
                ],
            )
        if unit := stated or given:
            return unit
        raise self.make_error(
            f"the unit of the {what} is not stated. Give {_UNIT_EXAMPLES[what]}.",
            remedies=[Remedy(f"{what}_unit", "mJy" if what == "flux" else "um")],
        )

    def read_strings(self, column: str) -> pl.Series:
        """Stripped strings, with NULL for empty cells."""
        cells = self._get_scalar_column(column)
        if cells.dtype.is_float():
            # pandas turns integer names into floats as soon as one is missing.
            cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        return cells.cast(pl.String).str.strip_chars().replace("", None)

    def read_distinct_strings(self, column: str) -> pl.Series:
        """Return the distinct values of `read_strings`, without a stripped copy of the column."""
        distinct = self._get_scalar_column(column).unique(maintain_order=True).to_frame()
        return replace(self, frame=distinct).read_strings(column).unique(maintain_order=True)

    def read_numbers(self, column: str, cells: pl.Series | None = None) -> Float64Array:
        """A column, or `cells` taken from it, with NaN for blanks and declared missing values."""
        cells = self._get_scalar_column(column) if cells is None else cells
        if not cells.dtype.is_numeric():
            cells = self._parse_numbers(column, cells.cast(pl.String))
        values = cells.cast(pl.Float64).to_numpy(writable=True)
        values[_match_values(values, _parse_floats(self.options.missing))] = np.nan
        return values

    def reject_placeholders(
        self,
        column: str,
        values: Float64Array,
        magnitudes: BoolArray | bool = False,
        also: BoolArray | bool = False,
    ) -> None:
        """Raise for a common sentinel such as -99, or for any element where `also` is true."""
        suspect = _match_values(np.where(magnitudes, -np.abs(values), values), _PLACEHOLDERS)
        if (suspect := suspect | also).any():
            text = f"{values[suspect][0]:.7g}"
            self.reject_rows(
                suspect,
                column,
                "looks like a placeholder. If it means that there is no value, "
                f"give --missing={text}.",
                Remedy("missing", text),
            )

    def _get_scalar_column(self, column: str) -> pl.Series:
        cells = self.frame[column]
        if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
            raise self.make_error(f"column {column!r} must hold one value in each row.")
        return cells

    def _parse_numbers(self, column: str, cells: pl.Series) -> pl.Series:
        values = cells.cast(pl.Float64, strict=False)
        if values.null_count() == cells.null_count() and self.decimal != ",":
            return values
        cells = cells.str.strip_chars().str.to_lowercase().str.replace(r"^(\+/-|±)\s*", "")
        blank = [*_BLANK_NUMBERS, *(str(word).lower() for word in self.options.missing)]
        cells = cells.set(cells.is_in(blank).fill_null(False), None)
        cells = cells.str.replace_all("[−–]", "-").str.replace(r"([\d.])d([-+]?\d+)$", "${1}e${2}")
        values = self._normalize_decimal_mark(column, cells).cast(pl.Float64, strict=False)
        if (is_invalid := values.is_null() & cells.is_not_null()).any():
            self.reject_rows(
                is_invalid,
                column,
                "is not a number. If it means that there is no value, declare it with --missing.",
                *[
                    Remedy("missing", word)
                    for word in cells.filter(is_invalid).head(1)
                    if word.isalpha()
                ],
            )
        return values

    def _normalize_decimal_mark(self, column: str, cells: pl.Series) -> pl.Series:
        comma = cells.str.contains(r"^[-+]?[\d.]*,[\d,.]+(e[-+]?\d+)?$")
        mark = self.options.decimal or self.decimal
        if not mark and not comma.any():
            return cells
        other = "," if mark in (".", None) else r"\."
        grouped = cells.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({other}\d{{3}})+([.,]\d*)?$")
        if self.options.decimal:
            cells = cells.str.replace_all(other, "").zip_with(grouped.fill_null(False), cells)
            return cells.str.replace(",", ".") if mark == "," else cells
        ask = "Say which is the decimal mark with --decimal '.' or --decimal ','."
        if mark == ",":
            self.reject_rows(
                grouped,
                column,
                f"has a point, in a file with decimal commas. {ask}",
                Remedy("decimal", ","),
            )
        elif cells.str.contains(".", literal=True).any() or not (comma & ~grouped).any():
            self.reject_rows(
                comma,
                column,
                f"has a comma that may separate thousands. {ask}",
                Remedy("decimal", "."),
            )
        return cells.str.replace(",", ".")


def _parse_floats(words: Iterable[str | float]) -> list[float]:
    numbers = pl.Series([str(word) for word in words], dtype=pl.String) if words else None
    return [] if numbers is None else numbers.cast(pl.Float64, strict=False).drop_nulls().to_list()


def _match_values(values: Float64Array, special: list[float]) -> BoolArray:
    """Compared in single precision, which is what many FITS tables hold."""
    with np.errstate(over="ignore"):
        return np.isin(values.astype(np.float32), np.array(special, dtype=np.float32))
