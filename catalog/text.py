"""Plain-text tables for summaries."""

from collections.abc import Sequence


def format_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Format a table, with text left-aligned and numbers right-aligned.

    >>> print(format_table(["name", "pairs"], [("small", 3), ("large", 12000)]))
    name    pairs
    small       3
    large  12,000
    """
    lines = [list(header), *([_format_cell(value) for value in row] for row in rows)]
    for column in range(len(header)):
        width = max(len(line[column]) for line in lines)
        is_number = any(isinstance(row[column], int | float) for row in rows)
        for line in lines:
            line[column] = line[column].rjust(width) if is_number else line[column].ljust(width)
    return "\n".join("  ".join(line).rstrip() for line in lines)


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.1f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
