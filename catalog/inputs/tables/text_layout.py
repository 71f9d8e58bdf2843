"""Detect the header, the unit row and the separator of a text table."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from sedcat.inputs.headings import normalize_heading, parse_heading, parse_stated_unit
from sedcat.inputs.options import ReadOptions
from sedcat.inputs.tables.raw import BLANKS
from sedcat.inputs.units import UNIT_BY_SPELLING, is_unit

SPACES = " "
SEPARATORS = ("\t", ";", ",", "|", SPACES)
MAX_PREAMBLE_LINES = 60
MAX_LINE_LENGTH = 100_000

_NUMBER = re.compile(r"[<>]?[-+−]?(\d+[.,]?\d*|[.,]\d+)([ed][-+−]?\d+)?|[-+]?inf", re.I)
PHRASE = r"\S+(?: \S+)*"
_HEADING = re.compile(r"\"[^\"]*\"|\S+(?: ?\[[^\]]*\]| ?\([^)]*\))?")
_PROSE = {"and", "are", "in", "is", "of", "the", "vs", "versus", "for", "from", "with"}
# `Column 2: f_nu (Jy)`, and SExtractor's `2 FLUX_AUTO Flux within an aperture [count]`.
_NUMBERED_HEADING = re.compile(r"col(?:umn)?\.?\s*(\d+)\s*[:=.-]?\s*(.+)", re.I)
_SEXTRACTOR_HEADING = re.compile(r"(\d+)\s+([A-Za-z]\S*)(?:.*(\s\[.+\])|.*)")


@dataclass
class TextLayout:
    separator: str
    names: list[str] | None
    first_row: int
    """Index of the first line of data among those that are not comments."""
    units: list[str | None] = field(default_factory=list)
    synonyms: list[str] = field(default_factory=list)
    """The headings of a second header line, such as EAZY catalogues have."""


def split_line(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        return [word.strip('"') for word in _HEADING.findall(line.split(" #")[0])]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _is_numeric(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in BLANKS]
    return bool(filled) and all(map(_NUMBER.fullmatch, filled))


def find_layout(top: list[str], comments: list[str], options: ReadOptions) -> TextLayout:
    """Choose as header the line with the most recognised headings."""
    if layout := _find_header_above_units(top) or _find_numbered_headings(top[0], comments):
        return layout
    chosen = {
        normalize_heading(str(name)) for name in options.columns.values() if not str(name).isdigit()
    }
    candidates: list[tuple[tuple[int, ...], TextLayout]] = []
    for index, line in enumerate(top):
        if any(_is_numeric(split_line(line, separator)) for separator in SEPARATORS):
            break
        if any(s[0] > 1 and has_number(line, found.separator) for s, found in candidates):
            break
        candidates += _iter_header_candidates(line, index + 1, top, chosen)
    comments = [line[:MAX_LINE_LENGTH] for line in comments[-MAX_PREAMBLE_LINES:]]
    for above, line, below in reversed(
        list(zip(["", *comments], comments, [*comments[1:], ""], strict=False))
    ):
        for score, layout in _iter_header_candidates(line, 0, top, chosen):
            layout.units = _parse_unit_row(below, layout)
            layout.synonyms = split_line(above, layout.separator)
            candidates.append((score, layout))
    layout = max(candidates, key=lambda c: c[0])[1] if candidates else _infer_layout_from_shape(top)
    if layout.first_row < len(top) and (units := _parse_unit_row(top[layout.first_row], layout)):
        layout.units, layout.first_row = units, layout.first_row + 1
    return layout


def _find_header_above_units(top: list[str]) -> TextLayout | None:
    """A row of units identifies the header, even if no heading is recognised."""
    for index, (line, below) in enumerate(pairwise(top)):
        for separator in (s for s in SEPARATORS[:-1] if s in line and s in below):
            layout = TextLayout(separator, split_line(line, separator), index + 2)
            if has_number(line, separator):
                return None
            cells = [normalize_heading(cell) for cell in split_line(below, separator)]
            has_only_units = all(cell in UNIT_BY_SPELLING or not cell for cell in cells)
            is_header = all((layout.names or [])[:2])
            if (
                is_header
                and (has_only_units or not cells[0])
                and (units := _parse_unit_row(below, layout))
            ):
                layout.units = units
                return layout
    return None


def _find_numbered_headings(row: str, comments: list[str]) -> TextLayout | None:
    """Read a header that describes one column in each comment line."""
    for pattern in (_NUMBERED_HEADING, _SEXTRACTOR_HEADING):
        matches = filter(None, map(pattern.fullmatch, comments))
        names = {int(match[1]): "".join(filter(None, match.groups()[1:])) for match in matches}
        for separator in SEPARATORS:
            numbers = range(1, len(split_line(row, separator)) + 1)
            if len(names) > 1 and list(names) == list(numbers) and has_number(row, separator):
                return TextLayout(separator, list(names.values()), 0)
    return None


def _count_fields(line: str, separator: str) -> list[int]:
    aligned = [len(re.findall(PHRASE, line))] if separator == SPACES else []
    return [len(split_line(line, separator)), *aligned]


def has_number(line: str, separator: str) -> bool:
    return any(map(_NUMBER.fullmatch, split_line(line, separator)))


def _iter_header_candidates(
    line: str, first_row: int, top: list[str], chosen: set[str]
) -> Iterator[tuple[tuple[int, ...], TextLayout]]:
    """Yield each candidate header layout with its score. `first_row` is 0 for a comment line."""
    splits = [(s, split_line(line, s)) for s in SEPARATORS if s in line or s in (",", SPACES)]
    # Above columns that spaces separate, headings of several words stand further apart.
    splits.append((SPACES, re.split(r"\s*[,;\t]\s*|\s{2,}", line.strip())))
    for separator, names in splits:
        known = sum(
            bool(parse_heading(name)[0]) or normalize_heading(name) in chosen for name in names
        )
        if not known or (separator == SPACES and _PROSE & {name.lower() for name in names}):
            continue
        fits = any(len(names) in _count_fields(row, separator) for row in top[first_row:][:3])
        leads = parse_heading(names[0])[0] == "object"
        # One word of a title, a remark or a row of data can look like a heading.
        if known > 1:
            plausible = fits or first_row > 0
        elif first_row == 0:
            plausible = fits and leads and len(names) > 2
        else:
            delimited = separator != SPACES and len(names) > 1
            plausible = (fits or delimited) and (leads or not has_number(line, separator))
        if plausible:
            yield (min(known, 2), fits, known), TextLayout(separator, names, first_row)


def _infer_layout_from_shape(top: list[str]) -> TextLayout:
    """Without known headings, a header is a line of words as wide as the numbers below it."""
    for index, line in enumerate(top):
        splits = [(s, cells) for s in SEPARATORS if len(cells := split_line(line, s)) > 1]
        for separator, cells in splits:
            if _is_numeric(cells) and sum(map(bool, cells)) > 1:
                above = [split_line(row, separator) for row in top[:index]]
                if above and any(_NUMBER.fullmatch(row[0]) for row in above if row):
                    # A data row with an invalid cell must be reported, not skipped as a title.
                    index = [bool(row and _NUMBER.fullmatch(row[0])) for row in above].index(True)
                    above = above[:index]
                named = above and len(above[-1]) == len(cells) and all(above[-1][:2])
                return TextLayout(separator, above[-1] if named else None, index)
    separator = next((s for s in SEPARATORS if s in top[-1]), ",")
    if has_number(top[0], separator):
        return TextLayout(separator, None, 0)
    return TextLayout(separator, split_line(top[0], separator), 1)


def _parse_unit_row(line: str, layout: TextLayout) -> list[str | None]:
    """Each column's unit, if the line is a row of units."""
    cells = split_line(line.replace(") (", ")  (").replace("] [", "]  ["), layout.separator)
    cells = [re.sub(r"^[\[(](.*)[\])]$", r"\1", cell) for cell in cells]
    if len(cells) != len(layout.names or ()) or any(map(_NUMBER.fullmatch, cells)):
        return []
    stated = list(map(parse_stated_unit, cells))
    if any(normalize_heading(cell) in UNIT_BY_SPELLING for cell in cells):
        return stated
    # Rarer units count in a row that names no object, since "M" or "Pa" could be a name.
    roles = [parse_heading(name)[0] for name in layout.names or ()]
    nameless = "object" in roles and not stated[roles.index("object")]
    return stated if nameless and any(stated) and all(map(is_unit, filter(None, stated))) else []


def has_decimal_commas(rows: list[str], separator: str) -> bool:
    # Between semicolons even 1,234 has a decimal comma; elsewhere it may be a thousand.
    doubtful = "" if separator == ";" else r"(?![1-9]\d{0,2},\d{3}$)"
    pattern = re.compile(rf"[-−<]?{doubtful}\d+,\d+([eE][-+]?\d+)?")
    return any(
        pattern.fullmatch(c) for row in rows if "," in row for c in split_line(row, separator)
    )
