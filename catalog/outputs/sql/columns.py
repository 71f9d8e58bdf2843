"""The name, type, unit and description of each column of a result."""

import re
from dataclasses import replace

from sedcat.outputs.sql.display import deduplicate_names
from sedcat.outputs.sql.lineage import trace_columns
from sedcat.outputs.sql.parameters import get_parameter_columns
from sedcat.outputs.sql.results import QueryResult
from sedcat.schemas.table import MODEL, OBJECT, Column


def describe_columns(result: QueryResult) -> list[Column]:
    """Return uniquely named columns. Metadata in the query's header overrides traced metadata."""
    relation = result.relation
    saved = {name: describe_columns(inner) for name, inner in result.inner.items()}
    traced = trace_columns(result.snapshot, result.query.sql, saved)
    complete = len(traced) == len(relation.columns)
    if re.search(r"\bpivot\b", result.query.sql, re.IGNORECASE):
        traced += [OBJECT, MODEL, *get_parameter_columns(result.snapshot).values()]
    columns = []
    for index, name in enumerate(relation.columns):
        # Match by index if the trace is complete: `max(degree)` is unnamed in the syntax tree.
        found = traced[index] if complete and not traced[index].name else _pop_column(traced, name)
        columns.append(_find_declared_column(result.query.columns, name) or found)
    names = deduplicate_names(relation.columns)
    return [
        replace(column, name=name, type=str(kind))
        for column, name, kind in zip(columns, names, relation.types, strict=True)
    ]


def _pop_column(traced: list[Column], name: str) -> Column:
    """Return the first unconsumed column called `name`, and mark it as consumed."""
    for index, column in enumerate(traced):
        if column.name.lower() == name.lower():
            traced[index] = Column("\0", "", "")
            return column
    return Column(name, "", "")


def _find_declared_column(declared: tuple[Column, ...], name: str) -> Column | None:
    for column in declared:
        if match := re.fullmatch(re.escape(column.name).replace(r"\*", "(.+)", 1), name):
            filled = column.description.replace("*", match[1]) if match.groups() else ""
            return replace(column, description=filled or column.description)
    return None
