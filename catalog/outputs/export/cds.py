"""Fixed-width tables with a byte-by-byte description: AAS machine-readable tables, and CDS.

Two streaming passes bound the memory: one computes field widths, and the other writes rows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple, TextIO

import numpy as np
import polars as pl

from sedcat.outputs.export.dataset import Dataset
from sedcat.outputs.export.rounding import (
    Integers,
    Quantity,
    compute_exponent,
    find_quantities,
    needs_exponent,
)
from sedcat.outputs.export.tables import format_cds_annotation
from sedcat.outputs.export.text import to_ascii, transliterate_series
from sedcat.outputs.sql.display import deduplicate_names
from sedcat.processors.arrays import Float64Array

_RULE = "-" * 80
_DOUBLE_RULE = "=" * 80


class RoundedCells(NamedTuple):
    values: Float64Array
    decimals: Integers


@dataclass
class FixedWidthField:
    """A fixed-width field, whose format widens to fit the values passed to `update_format`."""

    label: str
    kind: str
    """A, I, F or E, as in Fortran."""
    unit: str
    explanation: str
    integer_width: int = 1
    decimals: int = 0
    digits: int = 1
    nullable: bool = False

    def update_format(self, cells: pl.Series | RoundedCells) -> None:
        if isinstance(cells, pl.Series):
            self.nullable |= cells.has_nulls()
            lengths = cells.str.len_bytes().fill_null(0).to_numpy()
            self.integer_width = int(lengths.max(initial=self.integer_width))
            return
        known = ~np.isnan(cells.values)
        values, decimals = cells.values[known], cells.decimals[known]
        powers = compute_exponent(values)
        self.nullable |= not known.all()
        self.integer_width = int(
            (powers.clip(0) + 1 + (values < 0)).max(initial=self.integer_width)
        )
        self.decimals = int(decimals.max(initial=self.decimals))
        self.digits = int((powers + decimals + 1)[values != 0].max(initial=self.digits))
        if needs_exponent(values, decimals).any():
            self.kind = "E"

    @property
    def width(self) -> int:
        if self.kind == "E":
            return self.digits + len("-.e+000")
        return self.integer_width + (self.decimals + 1 if self.kind == "F" else 0)

    @property
    def format(self) -> str:
        decimals = {"F": f".{self.decimals}", "E": f".{self.digits - 1}"}.get(self.kind, "")
        return f"{self.kind}{self.width}{decimals}"

    def format_cells(self, cells: pl.Series | RoundedCells) -> pl.Series:
        """Format cells, padded with spaces. Reals keep the point, or Fortran would imply one."""
        if isinstance(cells, pl.Series):
            texts = cells.str.pad_start(self.width) if self.kind == "I" else cells
            return texts.fill_null("").str.pad_end(self.width)
        values, decimals = cells
        if self.kind == "E":
            decimals = np.where(values == 0, 0, decimals + compute_exponent(values))
        decimals = decimals.clip(0)
        texts = pl.repeat("", len(values), eager=True)
        for n in np.unique(decimals):
            rows = np.flatnonzero((decimals == n) & ~np.isnan(values))
            style = (
                f"%#{self.width}.{n}e"
                if self.kind == "E"
                else f"%#{self.integer_width + 1 + n}.{n}f"
            )
            texts.scatter(
                rows, pl.Series([style % v for v in values[rows].tolist()], dtype=pl.String)
            )
        return texts.str.pad_end(self.width)


class TableLayout:
    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.quantities = find_quantities(data)
        labels = deduplicate_names(
            re.sub(r"\s", "_", to_ascii(q.column.name)) for q in self.quantities
        )
        self.fields = [
            field
            for quantity, label in zip(self.quantities, labels, strict=True)
            for field in _build_fields(quantity, label, data.empty[quantity.column.name].dtype)
        ]
        for batch in data.iter_batches():
            for field, cells in self._iter_field_cells(batch):
                field.update_format(cells)

    def _iter_field_cells(
        self, batch: pl.DataFrame
    ) -> Iterator[tuple[FixedWidthField, pl.Series | RoundedCells]]:
        columns = (cells for quantity in self.quantities for cells in _iter_cells(quantity, batch))
        return zip(self.fields, columns, strict=True)

    @property
    def record_length(self) -> int:
        return sum(field.width + 1 for field in self.fields) - 1

    def write_rows(self, out: TextIO) -> None:
        for batch in self.data.iter_batches():
            texts = [
                pl.lit(field.format_cells(cells)) for field, cells in self._iter_field_cells(batch)
            ]
            out.write(pl.select(pl.concat_str(texts, separator=" ").str.join("\n")).item() + "\n")

    def format_description(self, file_name: str) -> list[str]:
        unit_width = max(5, *(len(field.unit) for field in self.fields))
        label_width = max(5, *(len(field.label) for field in self.fields))
        lines = [
            f"Byte-by-byte Description of file: {file_name}",
            _RULE,
            f"    Bytes Format {'Units':<{unit_width}} {'Label':<{label_width}} Explanations",
            _RULE,
        ]
        start = 1
        for field in self.fields:
            end = start + field.width - 1
            span = f"{start:>4}-{end:>4}" if end > start else f"{end:>9}"
            names = f"{field.unit:<{unit_width}} {field.label:<{label_width}}"
            lead = f"{span} {field.format:<6} {names} "
            lines += _wrap_hanging(lead, ("? " if field.nullable else "") + field.explanation)
            start = end + 2
        return [*lines, _RULE]


def _build_fields(quantity: Quantity, label: str, dtype: pl.DataType) -> Iterator[FixedWidthField]:
    unit, description = format_cds_annotation(quantity.column)
    unit = unit or "---"
    explanation = to_ascii(description).replace("`", "").replace("NULL", "blank").strip() or label
    if explanation[0] in "?[]*!+-=":
        # As a prefix, these characters declare null values, limits, a footnote or a sort order.
        explanation = f"{label}: {explanation}"
    if dtype == pl.Boolean:
        explanation += " (1 = true, 0 = false)"
    kind = "A" if dtype == pl.String else "F" if _is_real(quantity, dtype) else "I"
    if quantity.limit:
        yield FixedWidthField(f"l_{label}", "A", "---", f"Upper limit flag on {label}")
    yield FixedWidthField(label, kind, unit, explanation)
    if len(quantity.errors) == 1:
        yield FixedWidthField(f"e_{label}", "F", unit, f"Uncertainty in {label}")
    elif quantity.errors:
        yield FixedWidthField(
            f"e_{label}", "F", unit, f"Lower uncertainty in {label} (16th percentile)"
        )
        yield FixedWidthField(
            f"E_{label}", "F", unit, f"Upper uncertainty in {label} (84th percentile)"
        )


def _is_real(quantity: Quantity, dtype: pl.DataType) -> bool:
    return dtype.is_float() or bool(quantity.errors or quantity.limit)


def _iter_cells(quantity: Quantity, batch: pl.DataFrame) -> Iterator[pl.Series | RoundedCells]:
    """Yield the cells of each field of `quantity`."""
    series = batch[quantity.column.name]
    if series.dtype == pl.String:
        yield transliterate_series(series).str.strip_chars().replace("", None)
    elif not _is_real(quantity, series.dtype):
        yield series.cast(pl.Int64).cast(pl.String)
    else:
        if quantity.limit:
            yield (
                quantity.get_upper_limits(batch)
                .is_not_null()
                .replace_strict({True: "<"}, default=None)
            )
        rounded = quantity.round_column(batch)
        yield from (
            RoundedCells(part, rounded.decimals) for part in rounded[:3][: 1 + len(quantity.errors)]
        )


def _wrap_hanging(lead: str, text: str) -> list[str]:
    # Do not break before a number: readers would parse that line as a field definition.
    text = re.sub(r" (?=[\d=-])", "\0", to_ascii(text))
    first, *rest = wrap(text, max(80 - len(lead), 25), break_on_hyphens=False) or [""]
    lines = [lead + first, *(" " * len(lead) + line for line in rest)]
    return [line.replace("\0", " ").rstrip() for line in lines]


def write_mrt(data: Dataset, path: Path) -> None:
    layout = TableLayout(data)
    header = [
        *_wrap_hanging("Title: ", data.caption),
        *_wrap_hanging("Authors: ", data.authors or data.provenance["creator"]),
        *_wrap_hanging("Table: ", data.provenance["description"] or data.caption),
        _DOUBLE_RULE,
        *layout.format_description(to_ascii(path.name)),
        *_wrap_hanging("Note (1): ", data.origin),
        _RULE,
    ]
    with path.open("w", encoding="ascii", newline="\n") as out:
        out.writelines(line + "\n" for line in header)
        layout.write_rows(out)


def write_cds(data: Dataset, path: Path, readme: Path) -> None:
    layout = TableLayout(data)
    name = to_ascii(path.name)
    width = max(len(name), 12)
    with path.open("w", encoding="ascii", newline="\n") as out:
        layout.write_rows(out)
    lines = [
        *_wrap_hanging("", data.caption),
        _DOUBLE_RULE,
        *_wrap_hanging("", data.caption),
        *_wrap_hanging("    ", data.authors or data.provenance["creator"]),
        _DOUBLE_RULE,
        "Description:",
        *_wrap_hanging("    ", data.origin),
        "",
        "File Summary:",
        _RULE,
        f"{' FileName':<{width}} Lrecl   Records  Explanations",
        _RULE,
        f"{'ReadMe':<{width}} {80:>5} {'.':>9}  This file",
        *_wrap_hanging(
            f"{name:<{width}} {layout.record_length:>5} {data.n_rows:>9}  ", data.caption
        ),
        _RULE,
        "",
        *layout.format_description(name),
        _DOUBLE_RULE,
        "(End)" + f"{data.provenance['creator']}  {data.provenance['date'][:10]}".rjust(75),
    ]
    readme.write_text("\n".join(lines) + "\n", encoding="ascii", newline="\n")
