"""AASTeX deluxetable writer. Cells are rounded and escaped here, and laid out by astropy."""

import io
import re
from pathlib import Path

import polars as pl
from astropy.table import Table

from sedcat.outputs.export.dataset import Dataset
from sedcat.outputs.export.labels import format_column_symbol, format_numbers, format_unit_symbol
from sedcat.outputs.export.rounding import Quantity, find_quantities
from sedcat.outputs.export.text import escape_latex, to_ascii
from sedcat.schemas.errors import SedcatError

MAX_ROWS = 20_000
_ROWS_PER_PAGE = 40
_WRAP_CHARACTERS = 40
_PARAGRAPH = r"p{0.3\textwidth}"
_MISSING = r"\nodata"


def write_aastex(data: Dataset, path: Path) -> None:
    if data.n_rows > MAX_ROWS:
        raise SedcatError(
            f"{data.n_rows:,} rows are too many to typeset (the limit is {MAX_ROWS:,}). "
            "Add a LIMIT to the query, and export the whole table to .mrt."
        )
    frame = pl.concat([data.empty, *data.iter_batches()])
    table_quantities = find_quantities(data)
    sources = [quantity.column.name for quantity in table_quantities]
    cells = [_format_cells(quantity, frame) for quantity in table_quantities]
    table = Table(cells, dtype=[str] * len(table_quantities))
    label = re.sub(r"[^\w-]", "-", to_ascii(path.stem))
    options = {
        "tabletype": "deluxetable*",
        "col_align": "".join(
            map(
                _get_alignment, table_quantities, map(frame.get_column, sources), cells, strict=True
            )
        ),
        "caption": rf"{escape_latex(data.caption)}\label{{tab:{label}}}",
        "preamble": _get_preamble(len(table_quantities)),
        "tablefoot": rf"\tablecomments{{{_format_notes(table_quantities)}}}",
    }
    text = io.StringIO()
    table.write(text, format="ascii.aastex", latexdict=options)
    body = re.sub(
        r"\\tablehead\{.*", lambda _: _format_header(table_quantities), text.getvalue(), count=1
    )
    start = "\\startlongtable\n" if data.n_rows > _ROWS_PER_PAGE else ""
    path.write_text(f"% {to_ascii(data.origin)}\n{start}{body}", encoding="utf-8")


def _get_preamble(column_count: int) -> str:
    if column_count <= 6:
        return r"\tablewidth{0pt}"
    spacing = r"\setlength{\tabcolsep}{2pt}" if column_count > 10 else ""
    return r"\tabletypesize{\scriptsize}" + spacing


def _format_header(table_quantities: list[Quantity]) -> str:
    rows = [[format_column_symbol(quantity.column, escape_latex) for quantity in table_quantities]]
    if any(units := [format_unit_symbol(quantity.column.unit) for quantity in table_quantities]):
        rows.append([f"({unit})" if unit else "" for unit in units])
    lines = [" & ".join(rf"\colhead{{{cell}}}" for cell in row) for row in rows]
    # astropy can read the table back only if the units are on a line of their own.
    return "\\tablehead{" + "\n\\\\ ".join(lines) + "}\n\\colnumbers"


def _get_alignment(quantity: Quantity, series: pl.Series, cells: list[str]) -> str:
    if series.dtype == pl.String:
        return "l" if max(map(len, cells), default=0) <= _WRAP_CHARACTERS else _PARAGRAPH
    if quantity.errors or series.dtype == pl.Boolean:
        return "c"
    # Left alignment lines up the decimal points of values such as redshifts.
    return "l" if all(cell == _MISSING or cell.find(".") == 1 for cell in cells) else "r"


def _format_notes(table_quantities: list[Quantity]) -> str:
    notes = [
        f"({number}) {escape_latex(description.replace('`', '').replace('NULL', 'blank'))}."
        for number, quantity in enumerate(table_quantities, start=1)
        if (description := quantity.column.description)
    ]
    if any(len(quantity.errors) == 2 for quantity in table_quantities):
        notes.append("Asymmetric errors reach the 16th and 84th percentiles.")
    if any(
        quantity.column.name == "agn_fraction" and quantity.limit for quantity in table_quantities
    ):
        notes.append(r"Where no AGN is detected, its fraction is a 95\% upper limit.")
    return re.sub(r"(?<=\d) um\b", r"~$\\mu$m", " ".join(notes))


def _format_cells(quantity: Quantity, frame: pl.DataFrame) -> list[str]:
    series = frame[quantity.column.name]
    if series.dtype == pl.Boolean:
        return [{True: "yes", False: "no", None: _MISSING}[value] for value in series]
    if series.dtype == pl.String:
        return [escape_latex(text) if text else _MISSING for text in series]
    if series.dtype.is_float() or quantity.errors:
        texts = format_numbers(quantity.round_column(frame))
    else:
        texts = series.cast(pl.String).fill_null("").to_list()
    signed = (
        "<" * limit + text
        for text, limit in zip(texts, quantity.get_upper_limits(frame).is_not_null(), strict=True)
    )
    return [f"${text}$" if re.search(r"[^\d.]", text) else text or _MISSING for text in signed]
