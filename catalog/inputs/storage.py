"""Read, delete and append the input rows of given objects, without touching the other files."""

import hashlib
import os
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from sedcat.store.snapshot import Snapshot
from sedcat.store.transaction import Transaction

MAX_FILE_ROWS = 100_000
"""An edit rewrites each file that holds one of its objects, so this bounds the cost of one."""
_DELETE_BATCH_SIZE = 100_000
# `Transaction.delete_rows` reads these, and a user's column of the same name would shadow them.
_VIRTUAL_COLUMNS = {"filename", "file_row_number"}
_IN_NAMES = "object IN (SELECT unnest($names))"
# The range lets DuckDB skip row groups by their statistics.
_IN_RANGE = "object BETWEEN $first AND $last"


def compute_origin(path: Path, part: int | str | None = None) -> str:
    """Return the `origin` of rows from a file, or from one of its tables or sheets."""
    identity = f"{path.resolve()}\0{part}" if part else path.resolve()
    return hashlib.sha256(os.fsencode(identity)).hexdigest()[:16]


def fetch_objects(
    snapshot: Snapshot, table: str, names: pl.Series, columns: str = "*"
) -> pl.DataFrame:
    """Return the rows of `stored.<table>` whose object is in `names`."""
    snapshot.connection.register("selected_names", pl.DataFrame({"name": names}).to_arrow())
    query = (
        f"SELECT {columns} FROM stored.{table} "
        f"WHERE {_IN_RANGE} AND object IN (FROM selected_names)"
    )
    rows = snapshot.fetch_arrow(query, first=names.min() or "", last=names.max() or "")
    return pl.DataFrame(rows)


def delete_objects(transaction: Transaction, table: str, names: pl.Series) -> None:
    names = names.unique().sort()
    if table == "objects" and len(names):
        with transaction.open_snapshot() as snapshot:
            columns = snapshot.build_relation("FROM stored.objects").columns
            if _VIRTUAL_COLUMNS & {column.lower() for column in columns}:
                rows = pl.DataFrame(snapshot.fetch_arrow("FROM stored.objects"))
                kept = rows.filter(~pl.col("object").is_in(names.implode()))
                replace_by_object(transaction, table, kept)
                return
    for start in range(0, len(names), _DELETE_BATCH_SIZE):
        batch = names.slice(start, _DELETE_BATCH_SIZE).to_list()
        transaction.delete_object_rows(table, batch, _IN_NAMES, names=batch)


def replace_by_object(transaction: Transaction, table: str, rows: pl.DataFrame) -> None:
    """Replace a whole table. One that fits in a single file keeps the order of `rows`."""
    transaction.retire_files(transaction.manifest.get_table_files(table))
    append_by_object(transaction, table, rows.sort("object") if len(rows) > MAX_FILE_ROWS else rows)


def append_by_object(transaction: Transaction, table: str, rows: pl.DataFrame) -> None:
    """Append files of about `MAX_FILE_ROWS` rows. An object's adjacent rows share a file."""
    starts = np.flatnonzero(rows["object"].ne_missing(rows["object"].shift()).to_numpy())
    first_in_file = starts[np.unique(starts // MAX_FILE_ROWS, return_index=True)[1]]
    for start, stop in pairwise([*first_in_file.tolist(), len(rows)]):
        transaction.append_rows(table, rows[start:stop].to_arrow())
