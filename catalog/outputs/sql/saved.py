"""Saved queries: the built-in ones, and those in a catalogue's `queries` directory.

A file's leading comments describe it:

    -- A one-line summary, then any further description.
    -- $object: A required parameter
    -- $n = 10: A parameter with a default
    -- @width_um [um]: A result column. A `*` in its name stands for any text.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from sedcat import queries
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.schemas.table import Column

_PARAMETER = re.compile(r"\$(\w+)\s*(?:=\s*('(?:[^']|'')*'|[^\s:]+))?\s*(?::\s*(.*))?")
_COLUMN = re.compile(r"@([^\s:\[]+)\s*(?:\[(.*?)\])?\s*:\s*(.*)")
_KEYWORD_LITERALS = {"null": None, "true": True, "false": False}


@dataclass(frozen=True)
class QueryParameter:
    """`default` is an SQL literal, or None if a value is required."""

    name: str
    default: str | None
    description: str

    def convert_value(self, arguments: Any) -> Any:
        """Convert a string argument to the type of the default, if numeric or boolean."""
        default = _parse_literal(self.default or "null")
        if not isinstance(arguments, str) or default is None or isinstance(default, str):
            return arguments
        value = _parse_literal(arguments)
        if isinstance(value, str) or isinstance(value, bool) != isinstance(default, bool):
            kind = "true or false" if isinstance(default, bool) else "a number"
            raise SedcatError(f"The parameter {self.name} must be {kind}, not {arguments!r}.")
        return value


@dataclass(frozen=True)
class Query:
    name: str
    sql: str
    summary: str = ""
    details: str = ""
    parameters: tuple[QueryParameter, ...] = ()
    columns: tuple[Column, ...] = ()
    is_trusted: bool = True
    """False for a file in a catalogue's `queries` directory, which runs in a sandbox."""

    @property
    def usage(self) -> str:
        words = [
            f"{p.name}=..." if p.default is None else f"[{p.name}={p.default}]"
            for p in self.parameters
        ]
        return " ".join([self.name, *words])

    def has_parameter(self, name: str) -> bool:
        return bool(re.search(rf"\${re.escape(name)}\b", self.sql))

    def bind_parameters(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Validate the arguments against the header, and merge them with the defaults."""
        declared = {parameter.name: parameter for parameter in self.parameters}
        values = {
            p.name: _parse_literal(p.default) for p in self.parameters if p.default is not None
        }
        for name, value in arguments.items():
            # DuckDB cannot bind every kind of numpy scalar.
            value = value.item() if getattr(value, "shape", None) == () else value
            if name in declared:
                value = declared[name].convert_value(value)
            elif not self.has_parameter(name):
                usage = f" Usage: {self.usage}" if self.name else ""
                raise SedcatError(
                    f"The query has no parameter {name!r}.{suggest_names(name, declared)}{usage}"
                )
            values[name] = value
        if missing := [name for name in declared if name not in values]:
            raise SedcatError(f"The query needs {' and '.join(missing)}. Usage: {self.usage}")
        return values


def _parse_literal(text: str) -> Any:
    if text.lower() in _KEYWORD_LITERALS:
        return _KEYWORD_LITERALS[text.lower()]
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text.removeprefix("'").removesuffix("'").replace("''", "'")


def parse_assignments(words: Iterable[str]) -> dict[str, str]:
    """Parse NAME=VALUE arguments.

    >>> parse_assignments(["object=Mrk 231", "n=5"])
    {'object': 'Mrk 231', 'n': '5'}
    """
    values = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals or not name.isidentifier():
            raise SedcatError(
                f"Expected NAME=VALUE, not {word!r}. Quote SQL, and any value with a space."
            )
        values[name] = value
    return values


def parse_query(name: str, sql: str) -> Query:
    prose, parameters, columns = [], [], []
    for comment in takewhile(lambda line: line.startswith("--"), sql.lstrip().splitlines()):
        line = comment.removeprefix("--").strip()
        if match := _PARAMETER.fullmatch(line):
            parameters.append(QueryParameter(match[1], match[2], match[3] or ""))
        elif match := _COLUMN.fullmatch(line):
            columns.append(Column(match[1], "", match[3], match[2] or ""))
        else:
            prose.append(line)
    summary, *details = prose or [""]
    return Query(name, sql, summary, " ".join(details).strip(), tuple(parameters), tuple(columns))


def find_query_files(catalog_directory: Path) -> dict[str, Path]:
    """Return the query files by name. The catalogue's queries override built-in ones."""
    directories = (queries.QUERY_DIRECTORY / "science", catalog_directory / "queries")
    return {
        path.stem: path for directory in directories for path in sorted(directory.glob("[!.]*.sql"))
    }


def load_saved_queries(catalog_directory: Path) -> list[Query]:
    return [
        load_query(path, catalog_directory)
        for _, path in sorted(find_query_files(catalog_directory).items())
    ]


def load_query(path: Path, catalog_directory: Path) -> Query:
    """Read a query file. One that the catalogue supplies is marked as untrusted."""
    is_trusted = path.parent.resolve() != (catalog_directory / "queries").resolve()
    if not is_trusted and not path.resolve().is_relative_to(catalog_directory.resolve()):
        raise SedcatError(
            f"The saved query {path} links outside the catalogue. Replace the link with a copy."
        )
    try:
        query = parse_query(path.stem, path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError) as error:
        raise SedcatError(f"Cannot read {path} as UTF-8 text: {error}") from error
    return replace(query, is_trusted=is_trusted)
