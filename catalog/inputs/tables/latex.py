"""AASTeX deluxetables."""

import re
import unicodedata

import polars as pl

from sedcat.inputs.headings import parse_stated_unit
from sedcat.inputs.tables.raw import RawTable
from sedcat.schemas.errors import SedcatError

_SYMBOLS = {
    **{"nodata": "", "ldots": "", "pm": "±", "lesssim": "<", "leq": "<", "gtrsim": ">", "geq": ">"},
    **{"textbackslash": "\\", "textasciitilde": "~", "textasciicircum": "^", "textless": "<"},
    **{"textgreater": ">", "textbar": "|", "textasciigrave": "`", "odot": "sun", "log": "log"},
    **{"ln": "ln", "micron": "um"},
}
_TOKEN = re.compile(r"\\([a-zA-Z]+)\s*|\\(.)|[${}_^~]")
_NUMBER = r"[-+]?[\d.]+"
_MEASUREMENT = re.compile(
    rf"([<>]?)\(?({_NUMBER})(?:\\pm({_NUMBER})|\^\{{\+({_NUMBER})\}}_\{{-({_NUMBER})\}})?\)?"
    r"(?:\\times10\^\{?([-+]?\d+)\}?)?"
)


def read_deluxetable(text: str) -> RawTable:
    """A cell `value ± error` gives the columns X and e_X. Asymmetric errors are averaged."""
    text = re.sub(r"(?<!\\)%.*|\\tablenotemark\{[^}]*\}", "", text)
    match = re.search(r"\\tablehead\s*\{(.*?)\\startdata(.*?)\\enddata", text, re.S)
    if not match or text.count(r"\startdata") > 1:
        raise SedcatError(r"expected one deluxetable, with \tablehead, \startdata and \enddata.")
    names, *unit_rows = ([_strip_latex(cell) for cell in row] for row in _split_rows(match[1]))
    rows = _split_rows(match[2])
    for index, row in enumerate(rows, 1):
        if len(row) != len(names):
            raise SedcatError(f"row {index} has {len(row)} cells, not {len(names)}.")
    columns: dict[str, tuple[str | None, ...]] = {}
    for name, cells in zip(names, zip(*rows, strict=True), strict=False):
        values, errors = zip(*map(_parse_cell, cells), strict=True)
        if name in columns:
            raise SedcatError(f"two columns are named {name!r}. Rename or delete one.")
        columns |= {name: values} | ({f"e_{name}": errors} if any(errors) else {})
    table = RawTable(pl.DataFrame(columns, dict.fromkeys(columns, pl.String)), "AASTeX")
    for name, cell in zip(names, unit_rows[0] if unit_rows else (), strict=False):
        unit = re.fullmatch(r"[(\[](.*[^\d].*)[)\]]", cell)
        if unit and (stated := parse_stated_unit(re.sub(r"μ\s*", "u", unit[1]))):
            table.units[name] = stated
    return table


def _split_rows(text: str) -> list[list[str]]:
    rows = (row for row in re.split(r"\\\\(?:\[[^\]]*\])?", text) if row.strip())
    return [re.split(r"(?<!\\)&", row) for row in rows]


def _parse_cell(cell: str) -> tuple[str | None, str | None]:
    """Return a cell's text, and its error if it has one."""
    match = "$" in cell and _MEASUREMENT.fullmatch(re.sub(r"[\s$]", "", cell))
    if not match:
        return _strip_latex(cell) or None, None
    sign, value, error, upper, lower, power = match.groups()
    exponent = f"e{power}" if power else ""
    error = error or (upper and f"{(float(upper) + float(lower)) / 2:.12f}")
    return sign + value + exponent, error and error + exponent


def _strip_latex(text: str) -> str:
    def replace_token(match: re.Match[str]) -> str:
        if command := match[1]:
            return _SYMBOLS.get(command, _get_greek_letter(command))
        character = match[2] or match[0]
        return " " if character in "~,;" else match[2] or ""

    text = re.sub(r"(?<=[A-Za-z])_\{?\\nu\b", "nu", text)
    return " ".join(_TOKEN.sub(replace_token, text).split())


def _get_greek_letter(command: str) -> str:
    """Return the letter that a command such as `alpha` names, or an empty string."""
    case = "CAPITAL" if command[0].isupper() else "SMALL"
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {command.replace('ambda', 'amda')}")
    except KeyError:
        return ""
