"""Parse delimited text with polars, one block of lines at a time."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sedcat.inputs.headings import parse_heading
from sedcat.inputs.options import ReadOptions
from sedcat.inputs.summary import format_count
from sedcat.inputs.tables.raw import RawTable
from sedcat.inputs.tables.text_layout import (
    MAX_LINE_LENGTH,
    MAX_PREAMBLE_LINES,
    PHRASE,
    SPACES,
    TextLayout,
    find_layout,
    has_decimal_commas,
    has_number,
    split_line,
)
from sedcat.schemas.errors import SedcatError

_MAX_COMMENTS = 2000
_WORD = r"\"[^\"]*\"|\S+"
_COMMENT = r"^\s*\"?#"
_SPREADSHEET_ERROR = r"^\"?#(N/A|DIV/0!|[A-Z]+[!?])"
_EMPTY = r"^[-\s,;|\"]*$|^[\s|+:]*[-=]{3}[-=\s|+:]*$|^sep=.$|^```\w*$"
_VIZIER_TABLE = re.compile(r"^#Table\t", re.M)
_VIZIER_COLUMN = re.compile(r"Column\t([^\t]+)\t[^\t]*\t([^\t]*).*")


def read_text(blocks: Iterable[str], options: ReadOptions) -> RawTable:
    """Each block is whole lines ending in `\\n`. The caller adds the file's name to errors."""
    table, layout = RawTable(pl.DataFrame(), "text", row_noun="line"), None
    frames, line_numbers, n_lines, width = [], [], 0, 0
    for block in _select_vizier_table(blocks, options.hdu):
        lines = pl.Series([block.removesuffix("\n")]).str.split("\n").explode()
        is_comment = lines.str.contains(_COMMENT) & ~lines.str.contains(_SPREADSHEET_ERROR)
        is_row = ~(is_comment | lines.str.contains(_EMPTY))
        rows, indices = lines.filter(is_row), is_row.arg_true().to_numpy()
        comments = lines.filter(is_comment).head(_MAX_COMMENTS - len(table.comments))
        table.comments += [line.strip().lstrip("#").strip() for line in comments]
        body_start = 0
        if layout is None and len(rows):
            n_trailing = is_comment[int(indices[:MAX_PREAMBLE_LINES][-1]) :].sum()
            n_leading = int(is_comment.sum()) - int(n_trailing)
            layout = _read_header(table, rows, table.comments[:n_leading], options)
            body_start = int(indices[max(layout.first_row - 1, 0)])
            width = len(layout.names or split_line(rows[layout.first_row], layout.separator))
            rows, indices = rows[layout.first_row :], indices[layout.first_row :]
        if layout and len(rows):
            table.lines = indices + np.uint32(n_lines + 1)
            split = _split_words if layout.separator == SPACES else _split_cells
            frames.append(pl.DataFrame(split(rows, width, layout.separator, table)))
            line_numbers.append(table.lines)
            table.n_commented_rows += sum(
                len(split_line(line, layout.separator)) == width
                and has_number(line, layout.separator)
                for line in lines[body_start:]
                .filter(is_comment[body_start:])
                .str.head(MAX_LINE_LENGTH)
            )
        n_lines += len(lines)
    if not (layout and frames):
        raise SedcatError(f"the file has {'a header but ' if layout else ''}no rows of data.")
    table.frame = _name_columns(pl.concat(frames, rechunk=False), layout)
    _set_line_numbers(table, np.concatenate(line_numbers))
    for match in filter(None, map(_VIZIER_COLUMN.fullmatch, table.comments)):
        table.descriptions[match[1]] = match[2].strip()
    table.comments = [line for line in table.comments if not _VIZIER_COLUMN.fullmatch(line)]
    return table


def _select_vizier_table(blocks: Iterable[str], number: int | None) -> Iterator[str]:
    """A VizieR download can hold several tables. Blank out all but the chosen one."""
    n_tables = 0
    for block in blocks:
        parts = _VIZIER_TABLE.split(block) if "#Table\t" in block else [block]
        for index, part in enumerate(parts):
            n_tables += index > 0
            is_chosen = n_tables in (0, number or 1)
            parts[index] = "#" * (index > 0) + part if is_chosen else "\n" * part.count("\n")
        yield "".join(parts)
    if n_tables and (number > n_tables if number else n_tables > 1):
        raise SedcatError(
            f"the file holds {format_count(n_tables, 'table')}. Choose one with --hdu, from 1."
        )


def _read_header(
    table: RawTable, rows: pl.Series, comments: list[str], options: ReadOptions
) -> TextLayout:
    """Detect the layout from the first rows, and set the table's metadata from it."""
    top: list[str] = rows.head(MAX_PREAMBLE_LINES).to_list()
    if max(map(len, top)) > MAX_LINE_LENGTH:
        raise SedcatError(f"a line is over {MAX_LINE_LENGTH:,} characters; this is not a table.")
    layout = find_layout(top, comments, options)
    names = layout.names or []
    table.has_header = bool(names)
    table.comments += top[: layout.first_row]
    table.units = {name: unit for name, unit in zip(names, layout.units, strict=False) if unit}
    if len(layout.synonyms) == len(names) and layout.synonyms[:1] == names[:1]:
        table.synonyms = dict(zip(names, layout.synonyms, strict=True))
    if layout.separator != "," and has_decimal_commas(top[layout.first_row :], layout.separator):
        table.decimal = ","
    table.decimal = options.decimal or table.decimal
    return layout


def _set_line_numbers(table: RawTable, numbers: NDArray[Any]) -> None:
    # A quoted cell that spans lines breaks the correspondence of rows to lines.
    table.lines, table.row_noun = (numbers, "line") if len(numbers) == len(table) else (None, "row")


def _name_columns(frame: pl.DataFrame, layout: TextLayout) -> pl.DataFrame:
    named: dict[str, pl.Series] = {}
    for index, cells in enumerate(frame):
        name = layout.names[index] if layout.names else ""
        if (
            index
            and layout.names
            and layout.names.count(name) > 1
            and parse_heading(name)[0] == "error"
        ):
            # In `W1, err, W2, err`, each error belongs to the column before it.
            name = f"e_{layout.names[index - 1]}"
        if name in named:
            raise SedcatError(f"two columns are named {name!r}. Rename or delete one.")
        if name or cells.null_count() < len(cells):
            named[name or str(index + 1)] = cells
    return pl.DataFrame(named)


def _split_words(rows: pl.Series, width: int, _: str, table: RawTable) -> list[pl.Series]:
    rows = rows.str.replace(r"\s#.*", "")
    words = rows.str.extract_all(rf"[<>]\s+\S+|{_WORD}")
    if (words.list.len() > width).any():
        # In an aligned table a single space is part of a value, as in `Mrk 231`.
        phrases = rows.str.extract_all(PHRASE)
        words = phrases if (phrases.list.len() == width).all() else words
    if (ragged := words.list.len() != width).any():
        row = int(ragged.arg_true()[0])
        raise SedcatError(
            f"{table.describe_row(row)} has {format_count(len(words[row]), 'value')}, not "
            f"{width}. Where spaces separate columns, quote a name that has spaces and write "
            "nan for a blank."
        )
    return [words.list.get(index).str.strip_chars('"').alias(str(index)) for index in range(width)]


def _split_cells(rows: pl.Series, width: int, separator: str, table: RawTable) -> list[pl.Series]:
    if rows.str.contains('"', literal=True).any():
        rows = rows.str.replace_all(rf'(^|[{separator}]) +"', '${1}"')
        rows = rows.str.replace_all(rf'" +([{separator}]|$)', '"${1}')
    # A quotation mark that starts no cell is text, such as the symbol for arcseconds.
    has_quoted_cells = rows.str.contains(rf'(^|[{separator}])"').any()
    # Two overflow columns detect rows with more fields than the header.
    header = separator.join(map(str, range(width + 2)))
    try:
        frame = pl.read_csv(
            pl.concat([pl.Series([header]), rows]).str.join("\n").cast(pl.Binary).item(),
            separator=separator,
            quote_char='"' if has_quoted_cells else None,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError:
        odd = (rows.str.count_matches('"', literal=True) % 2 == 1).arg_true()
        where = table.describe_row(int(odd[0])) if len(odd) else "a line"
        raise SedcatError(f'{where} has a misplaced quotation mark (").') from None
    columns = frame.get_columns()
    for overflow in columns[width:]:
        if (
            overflow.null_count() < len(overflow)
            and (filled := overflow.str.strip_chars() != "").any()
        ):
            raise SedcatError(
                f"{table.describe_row(int(filled.arg_true()[0]))} has more than the {width} "
                f"values expected. Put quotes around a value that contains {separator!r}."
            )
    return columns[:width]
