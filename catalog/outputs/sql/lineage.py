"""Trace each column of a result back to the view that documents it.

Matching on names alone would label `flux_jy * 1000 AS flux_jy` as janskys, and lose the unit of
`flux_jy AS f`. This module traverses DuckDB's syntax tree. Untraceable columns have no unit.
"""

import json
from dataclasses import replace
from typing import Any

from sedcat.schemas.table import Column
from sedcat.store.columns import get_public_views
from sedcat.store.derived_columns import list_derived_columns
from sedcat.store.snapshot import Snapshot

Node = dict[str, Any]
Columns = list[Column]
Sources = list[tuple[str, Columns]]

_SAME_QUANTITY = {"round", "any_value", "first", "last", "unnest", "arg_min", "arg_max"}
_STATISTICS = {
    "min": "Minimum",
    "max": "Maximum",
    "avg": "Mean",
    "mean": "Mean",
    "median": "Median",
    "quantile_cont": "Quantile",
}


def trace_columns(snapshot: Snapshot, sql: str, saved: dict[str, Columns]) -> Columns:
    """Return the traceable columns of `sql` in order. `saved` maps saved queries to theirs."""
    parsed = json.loads(
        snapshot.fetch_rows("SELECT json_serialize_sql($sql::VARCHAR)", sql=sql)[0][0]
    )
    if parsed["error"] or not parsed["statements"]:
        return []
    return _trace_query(snapshot, parsed["statements"][-1]["node"], saved)


def get_view_columns(snapshot: Snapshot, name: str) -> Columns:
    """Return a public view's columns. User columns have the metadata of their input file."""
    documented = {column.name: column for column in get_public_views()[name].columns}
    if name == "overview":
        documented |= {c.name: c for c in list_derived_columns(snapshot.manifest.settings)}
    relation = snapshot.build_relation(f"SELECT * FROM {name}")
    if name in ("objects", "overview"):
        for user_name, unit, description in snapshot.fetch_rows("FROM stored.object_columns"):
            column_name = (
                f"user_{user_name}"
                if name == "overview" and user_name.lower() in documented
                else user_name
            )
            documented[column_name] = Column(column_name, "", description, unit)
    return [
        replace(documented.get(column, _make_unknown_column(column)), type=str(kind))
        for column, kind in zip(relation.columns, relation.types, strict=True)
    ]


def _make_unknown_column(name: str = "") -> Column:
    return Column(name, "", "")


def _find_column(columns: Columns, name: str) -> Column:
    return next((c for c in columns if c.name.lower() == name.lower()), _make_unknown_column(name))


def _rename_columns(columns: Columns, names: list[str]) -> Columns:
    pairs = zip(columns, names, strict=False)
    return [replace(column, name=name) for column, name in pairs] + columns[len(names) :]


def _trace_query(snapshot: Snapshot, node: Node, ctes: dict[str, Columns]) -> Columns:
    for entry in node["cte_map"]["map"]:
        cte = entry["value"]
        columns = _trace_query(snapshot, cte.get("query_node") or cte["query"]["node"], ctes)
        ctes = ctes | {entry["key"].lower(): _rename_columns(columns, cte["aliases"])}
    if node["type"] == "SET_OPERATION_NODE":
        sides = node.get("children") or [node["left"], node["right"]]
        first, *others = (_trace_query(snapshot, side, ctes) for side in sides)
        return [
            column
            if all([c.unit for c in other[i : i + 1]] == [column.unit] for other in others)
            else _make_unknown_column(column.name)
            for i, column in enumerate(first)
        ]
    if node["type"] != "SELECT_NODE":
        return []
    sources = _trace_sources(snapshot, node["from_table"], ctes)
    items = node["select_list"]
    # The syntax tree does not expand COLUMNS, so only a bare COLUMNS expression is traced.
    patterns = [item for item in items if '"columns": true' in json.dumps(item)]
    if any(item["class"] != "STAR" or item["alias"] for item in patterns):
        return []
    aliases = {item["alias"].lower() for item in items}
    return [
        column
        for item in items
        for column in _trace_select_item(item, sources)
        if not (item in patterns and column.name.lower() in aliases)
    ]


def _trace_sources(snapshot: Snapshot, table: Node, ctes: dict[str, Columns]) -> Sources:
    if table["type"] == "JOIN":
        return _trace_sources(snapshot, table["left"], ctes) + _trace_sources(
            snapshot, table["right"], ctes
        )
    name = table.get("table_name", "").lower()
    if table["type"] == "SUBQUERY":
        columns = _trace_query(snapshot, table["subquery"]["node"], ctes)
    elif name in ctes:
        columns = ctes[name]
    elif name in get_public_views() and table["schema_name"] in ("", "main"):
        columns = get_view_columns(snapshot, name)
    else:
        return []
    return [(table["alias"].lower() or name, _rename_columns(columns, table["column_name_alias"]))]


def _get_visible_columns(sources: Sources, table: str) -> Columns:
    return [c for alias, columns in sources if table.lower() in ("", alias) for c in columns]


def _trace_select_item(item: Node, sources: Sources) -> Columns:
    if item["class"] != "STAR":
        column = _trace_expression(item, sources)
        return [replace(column, name=item["alias"] or column.name)]
    excluded = {name.lower() for name in item["exclude_list"]}
    replaced = {entry["key"].lower(): entry["value"] for entry in item["replace_list"]}
    renamed = {entry["key"]["column"].lower(): entry["value"] for entry in item["rename_list"]}
    return [
        replace(
            _trace_expression(replaced[name], sources) if name in replaced else column,
            name=renamed.get(name, column.name),
        )
        for column in _get_visible_columns(sources, item["relation_name"])
        if (name := column.name.lower()) not in excluded
    ]


def _trace_expression(item: Node, sources: Sources) -> Column:
    if item["class"] == "COLUMN_REF":
        *table, name = item["column_names"]
        return _find_column(_get_visible_columns(sources, table[-1] if table else ""), name)
    if item["class"] == "CAST":
        return replace(_trace_expression(item["child"], sources), name="")
    function = item.get("function_name", "")
    arguments = item.get("children") or [a["expression"] for a in item.get("arguments", [])]
    if not arguments or function not in {*_SAME_QUANTITY, *_STATISTICS}:
        return _make_unknown_column()
    column = replace(_trace_expression(arguments[0], sources), name="")
    if function in _STATISTICS and column.description:
        return replace(column, description=f"{_STATISTICS[function]} of: {column.description}")
    return column
