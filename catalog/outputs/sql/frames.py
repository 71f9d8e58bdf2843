"""A result as a polars frame."""

import polars as pl

from sedcat.outputs.sql.display import deduplicate_names
from sedcat.outputs.sql.results import QueryResult


def to_polars(result: QueryResult) -> pl.DataFrame:
    """Convert `result`, casting DuckDB's decimals (from sums and literals) to native numbers."""
    relation = result.relation
    frame = pl.DataFrame(
        relation.to_arrow_table().rename_columns(deduplicate_names(relation.columns))
    )
    return frame.cast(
        {
            name: pl.Float64 if dtype.scale else pl.Int64
            for name, dtype in frame.schema.items()
            if isinstance(dtype, pl.Decimal)
        }
    )
