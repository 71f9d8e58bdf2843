"""Rows as a table for the terminal, as CSV or as JSON. Only the standard library is imported."""

import csv
import io
import json
import math
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from itertools import batched, chain, islice
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from sedcat.outputs.sql.results import QueryResult

Rows = Iterable[Sequence[Any]]

TERMINAL_ROWS = 500
# Text that a spreadsheet evaluates. Signed numbers and angles (-25 21 45.4) do not match.
FORMULA_PATTERN = r"^(?:[=@\t\r]|[+-][\d .:]*[^\d .:])"
_CSV_BATCH_ROWS = 2_048
_UNQUOTED_TYPES = {"BOOLEAN", "SMALLINT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE"}
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def format_csv_cell(value: Any) -> Any:
    """Format a CSV cell, escaping text that a spreadsheet would evaluate as a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and re.match(FORMULA_PATTERN, value) else value


def write_csv(names: Sequence[str], rows: Rows, out: TextIO) -> None:
    csv.writer(out, lineterminator="\n").writerows(
        map(format_csv_cell, r) for r in chain([names], rows)
    )


def _to_json_value(value: Any) -> Any:
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, dict):
        return {str(key): _to_json_value(item) for key, item in value.items()}
    return [_to_json_value(item) for item in value] if isinstance(value, list | tuple) else value


def write_json(names: Sequence[str], rows: Rows, out: TextIO) -> None:
    """Write a JSON array with one object per row and line."""
    keys = deduplicate_names(names)
    separator = "["
    for row in rows:
        record = dict(zip(keys, map(_to_json_value, row), strict=True))
        out.write(f"{separator}\n{json.dumps(record, default=str, ensure_ascii=False)}")
        separator = ","
    out.write("[]\n" if separator == "[" else "\n]\n")


def deduplicate_names(names: Iterable[str]) -> list[str]:
    """Add numeric suffixes to duplicate names, comparing case-insensitively.

    >>> deduplicate_names(["a", "A", "a_2"])
    ['a', 'A_2', 'a_2_2']
    """
    used_names: dict[str, str] = {}
    for name in names:
        candidate, count = name, 1
        while candidate.lower() in used_names:
            count += 1
            candidate = f"{name}_{count}"
        used_names[candidate.lower()] = candidate
    return list(used_names.values())


def _format_cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        exact = f"{value:.15g}"  # Short literals, such as coordinates, keep every digit.
        return exact if len(exact) <= 10 else f"{value:.{5 if abs(value) < 1e5 else 7}g}"
    if isinstance(value, list | tuple):
        more = f", ... {len(value)} in all" if len(value) > 8 else ""
        return f"[{', '.join(map(_format_cell, value[:8]))}{more}]"
    return _CONTROL.sub(" ", str(value))


def write_table(names: Sequence[str], rows: Rows, out: TextIO) -> None:
    """Write an aligned table. On a terminal, truncate it and transpose rows that overflow."""
    rest = iter(rows)
    head = list(islice(rest, TERMINAL_ROWS))
    names = [_format_cell(name) for name in names]
    cells = [[_format_cell(value) for value in row] for row in head]
    widths = [
        max(len(part) for cell in column for part in cell.split("\n"))
        for column in zip(names, *cells, strict=True)
    ]
    numeric = [any(type(r[i]) in (int, float, Decimal) for r in head) for i in range(len(names))]

    def format_line(texts: Iterable[str]) -> str:
        spaced = zip(texts, widths, numeric, strict=True)
        return "  ".join(t.rjust(w) if n else t.ljust(w) for t, w, n in spaced).rstrip() + "\n"

    if not out.isatty():
        out.writelines(map(format_line, [names, ["-" * width for width in widths], *cells]))
        out.writelines(format_line(map(_format_cell, row)) for row in rest)
        return
    if len(cells) <= 3 and sum(widths) + 2 * len(widths) > shutil.get_terminal_size().columns:
        margin = max(map(len, names))
        for row in cells:
            out.writelines(f"{n:<{margin}}  {c}\n" for n, c in zip(names, row, strict=True))
            out.write("\n")
    else:
        out.writelines(map(format_line, [names, ["-" * width for width in widths], *cells]))
    if next(rest, None) is None:
        out.write(f"({len(head)} row{'' if len(head) == 1 else 's'})\n")
    else:
        out.write(f"(the first {len(head)} rows; a pipe or --format csv gets them all)\n")


WRITERS: dict[str, Callable[[Sequence[str], Rows, TextIO], None]] = {
    "table": write_table,
    "csv": write_csv,
    "json": write_json,
}


def print_result(result: QueryResult, format_name: str) -> None:
    """Write `result` to standard output. CSV and JSON are UTF-8 in any locale."""
    out = sys.stdout
    if isinstance(out, io.TextIOWrapper):
        encoding = out.encoding if format_name == "table" else "utf-8"
        out.reconfigure(encoding=encoding, errors="backslashreplace")
    names = result.relation.columns
    if format_name != "csv":
        WRITERS[format_name](names, result.iter_rows(), out)
        return
    write_csv(names, [], out)
    lines = result.iter_rows(_build_csv_expression(list(map(str, result.relation.types))))
    for batch in batched(lines, _CSV_BATCH_ROWS, strict=False):
        out.write("".join([line for (line,) in batch]))


def _build_csv_expression(column_types: Sequence[str]) -> str:
    """Return SQL that formats a row as a CSV line, several times faster than `write_csv`."""
    cells = []
    for position, column_type in enumerate(column_types, start=1):
        cell = f"#{position}::VARCHAR"
        if column_type not in _UNQUOTED_TYPES:
            cell = f"regexp_replace({cell}, '{FORMULA_PATTERN}', chr(39) || '\\0')"
            quoted = f"""'"' || replace({cell}, '"', '""') || '"'"""
            cell = f"""if(regexp_matches({cell}, '[",\\r\\n]'), {quoted}, {cell})"""
        cells.append(cell)
    if len(cells) == 1:  # Readers skip a blank line.
        cells = [f"""coalesce(nullif({cells[0]}, ''), '""')"""]
    return "concat(" + ", ',', ".join(cells) + ", chr(10))"
