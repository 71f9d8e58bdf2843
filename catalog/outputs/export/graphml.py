"""GraphML writer, for Cytoscape and Gephi. NULL attributes are omitted."""

import glob
from dataclasses import replace
from pathlib import Path
from typing import TextIO
from xml.sax.saxutils import escape, quoteattr

import polars as pl

from sedcat.outputs.export.dataset import Dataset
from sedcat.outputs.export.text import escape_xml, to_ascii
from sedcat.outputs.sql.results import QueryResult, run_query
from sedcat.outputs.sql.saved import Query
from sedcat.schemas.errors import SedcatError

_TYPES = {"Boolean": "boolean", "Int16": "int", "Int32": "int", "Int64": "long", "String": "string"}
_ENDPOINT_COLUMNS = {"source": "object_a", "target": "object_b"}


def write_graphml(result: QueryResult, path: Path) -> None:
    """Write `result` as the nodes or as the edges, and read the other from the catalogue."""
    given = Dataset.from_result(result, path.with_name(".given"))
    spool = glob.escape(str(given.spool))

    def spool_query(sql: str) -> Dataset:
        rest = run_query(result.snapshot, Query("", sql), {"spool": spool})
        return Dataset.from_result(rest, path.with_name(".other"))

    if all(name in given.empty for name in _ENDPOINT_COLUMNS.values()):
        edges = given
        nodes = spool_query(
            "SELECT * FROM overview WHERE degree IS NOT NULL OR object IN "
            "(SELECT unnest([object_a, object_b]) FROM read_parquet($spool)) ORDER BY object"
        )
    elif "object" in given.empty:
        sql = "SELECT count(DISTINCT object) FROM read_parquet($spool)"
        if result.snapshot.fetch_rows(sql, spool=spool)[0][0] < given.n_rows:
            raise SedcatError("A graph needs one row for each object, but the query repeats some.")
        nodes = replace(given, spool=path.with_name(".nodes"))
        result.snapshot.build_relation(
            "FROM read_parquet($spool) WHERE object IN (SELECT object FROM nodes) ORDER BY object",
            spool=spool,
        ).write_parquet(str(nodes.spool))
        edges = spool_query(
            "WITH chosen AS (SELECT object FROM read_parquet($spool)) SELECT * FROM edges "
            "WHERE object_a IN (FROM chosen) AND object_b IN (FROM chosen)"
        )
    else:
        raise SedcatError(
            "A graph needs a column `object` (its nodes), or `object_a` and `object_b` (its edges)."
        )
    with path.open("w", encoding="utf-8") as out:
        out.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        out.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        out.write(f"<desc>{escape(to_ascii(given.origin))}</desc>\n")
        out.writelines(
            _format_keys(nodes, "node", skip=())
            + _format_keys(edges, "edge", tuple(_ENDPOINT_COLUMNS.values()))
        )
        out.write('<graph id="network" edgedefault="undirected">\n')
        _write_elements(out, nodes, "node", {"id": "object"})
        _write_elements(out, edges, "edge", _ENDPOINT_COLUMNS)
        out.write("</graph>\n</graphml>\n")


def _format_keys(data: Dataset, element: str, skip: tuple[str, ...]) -> list[str]:
    keys = []
    for index, (column, dtype) in enumerate(zip(data.columns, data.empty.dtypes, strict=True)):
        if column.name not in skip:
            description = column.description + (f" [{column.unit}]" if column.unit else "")
            kind = _TYPES.get(str(dtype), "double")
            keys.append(
                f'<key id="{element[0]}{index}" for="{element}" attr.name={quoteattr(column.name)} '
                f'attr.type="{kind}"><desc>{escape(description)}</desc></key>\n'
            )
    return keys


def _write_elements(out: TextIO, data: Dataset, element: str, attributes: dict[str, str]) -> None:
    for batch in data.iter_batches():
        parts = [pl.lit(f"<{element}")]
        parts += [
            f' {k}="' + pl.lit(escape_xml(batch[name])) + '"' for k, name in attributes.items()
        ]
        parts.append(pl.lit(">"))
        parts += [
            f'<data key="{element[0]}{index}">' + pl.lit(escape_xml(series)) + "</data>"
            for index, series in enumerate(batch)
            if series.name not in _ENDPOINT_COLUMNS.values()
        ]
        parts.append(pl.lit(f"</{element}>\n"))
        out.write(pl.select(pl.concat_str(parts, ignore_nulls=True).str.join()).item())
