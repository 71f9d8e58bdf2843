"""Cast Arrow tables to their declared schemas, and read and write immutable Parquet files."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from uuid import uuid4

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sedcat.processors.registry import TABLES
from sedcat.schemas.versions import FORMAT_VERSION
from sedcat.store.manifest import (
    DataFile,
    compute_checksum,
    flush_to_disk,
    get_writable_data_directory,
)
from sedcat.store.views import build_empty_select

# Small enough that a query for one object skips most of a file.
ROW_GROUP_BYTES = 8_000_000
# A result's key repeats on each of its rows, and there can be millions.
KEY_TYPE = pa.dictionary(pa.int32(), pa.string())

type ObjectRange = tuple[str | None, str | None]
UNKNOWN_RANGE: ObjectRange = (None, None)


@cache
def get_arrow_schema(table: str) -> pa.Schema:
    with duckdb.connect(config={"threads": 1}) as connection:
        schema = connection.sql(build_empty_select(TABLES[table])).to_arrow_table().schema
    return schema.set(0, pa.field("key", KEY_TYPE)) if TABLES[table].processor else schema


def cast_to_schema(table: str, rows: pa.Table) -> pa.Table:
    """Order and cast the declared columns, filling absent ones with NULL. Extra columns go last."""
    schema = get_arrow_schema(table)
    columns = {
        field.name: rows[field.name].cast(field.type)
        if field.name in rows.schema.names
        else pa.nulls(len(rows), field.type)
        for field in schema
    }
    extra = {name: rows[name] for name in rows.schema.names if name not in columns}
    if extra and not TABLES[table].accepts_user_columns:
        raise ValueError(f"table {table} has no column {', '.join(extra)}")
    return pa.table(columns | extra)


@dataclass(frozen=True)
class EncodedRows:
    """The content of a Parquet file. Workers encode large results, to offload the coordinator."""

    content: bytes
    row_count: int
    column_count: int
    sha256: str


def encode_rows(table: str, rows: pa.Table) -> EncodedRows:
    """Encode `rows`, which must not be empty, for `write_encoded_file`."""
    stream = pa.BufferOutputStream()
    row_count, column_count, _ = _write_parquet(stream, table, [rows])
    content = stream.getvalue().to_pybytes()
    return EncodedRows(content, row_count, column_count, hashlib.sha256(content).hexdigest())


def write_encoded_file(
    catalog_directory: Path, table: str, encoded: EncodedRows, object_range: ObjectRange
) -> DataFile:
    """As `write_data_file`, for rows that are already encoded."""
    with _create_data_path(catalog_directory, table) as path:
        path.write_bytes(encoded.content)
        flush_to_disk(path)
    return DataFile(
        table, path.name, encoded.row_count, len(encoded.content), encoded.sha256,
        FORMAT_VERSION, encoded.column_count, *object_range,
    )  # fmt: skip


def write_data_file(
    catalog_directory: Path,
    table: str,
    batches: Iterable[pa.Table],
    object_range: ObjectRange = UNKNOWN_RANGE,
) -> DataFile | None:
    """Write a file, invisible until a manifest lists it. Returns None if there are no rows.

    `object_range` is for a table without an `object` column.
    """
    with _create_data_path(catalog_directory, table) as path:
        row_count, column_count, ranges = _write_parquet(path, table, batches)
        if not row_count:
            return None
        flush_to_disk(path)
    return DataFile(
        table, path.name, row_count, path.stat().st_size, compute_checksum(path),
        FORMAT_VERSION, column_count, *(merge_ranges(ranges) if ranges else object_range),
    )  # fmt: skip


def compute_object_range(objects: pa.ChunkedArray) -> ObjectRange:
    """Return the first and last of the names `objects`, with NULL as the empty name."""
    extremes = pc.min_max(objects.fill_null("")).as_py()
    return extremes["min"], extremes["max"]


def merge_ranges(ranges: Iterable[ObjectRange]) -> ObjectRange:
    """Return the smallest range that covers all of `ranges`."""
    names = [name for object_range in ranges for name in object_range]
    known = [name for name in names if name is not None]
    return (min(known), max(known)) if known and len(known) == len(names) else UNKNOWN_RANGE


@contextmanager
def _create_data_path(catalog_directory: Path, table: str) -> Iterator[Path]:
    """Yield the path of a new file, and delete the file if the block raises."""
    path = get_writable_data_directory(catalog_directory) / f"{table}-{uuid4().hex[:16]}.parquet"
    try:
        yield path
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def _write_parquet(
    sink: Path | pa.NativeFile, table: str, batches: Iterable[pa.Table]
) -> tuple[int, int, list[ObjectRange]]:
    """Return the numbers of rows and columns written, and each row group's object range."""
    writer, row_count, ranges = None, 0, []
    for rows in _make_row_groups(cast_to_schema(table, pa.table(batch)) for batch in batches):
        writer = writer or _open_writer(sink, rows.schema)
        rows = pa.table([_replace_nan_with_null(c) for c in rows.columns], schema=rows.schema)
        writer.write_table(rows)
        row_count += len(rows)
        if "object" in rows.schema.names:
            ranges.append(compute_object_range(rows["object"]))
    if writer is None:
        return 0, 0, []
    writer.close()
    return row_count, len(writer.schema), ranges


def read_data_file(catalog_directory: Path, file: DataFile) -> Iterator[pa.Table]:
    with pq.ParquetFile(file.get_path(catalog_directory)) as source:
        for group in range(source.num_row_groups):
            yield source.read_row_group(group)


def _make_row_groups(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Join small batches and split large ones into row groups."""
    buffered: list[pa.Table] = []
    buffered_bytes = 0
    for batch in batches:
        size = max(batch.nbytes, 1)
        step = max(1, len(batch) * ROW_GROUP_BYTES // size)
        for start in range(0, len(batch), step):
            buffered.append(batch.slice(start, step))
            buffered_bytes += size * len(buffered[-1]) // len(batch)
            if buffered_bytes >= ROW_GROUP_BYTES // 2:
                yield pa.concat_tables(buffered)
                buffered, buffered_bytes = [], 0
    if buffered:
        yield pa.concat_tables(buffered)


def _open_writer(sink: Path | pa.NativeFile, schema: pa.Schema) -> pq.ParquetWriter:
    # Floats seldom repeat, but they compress well once their bytes are split into streams.
    floats = [field.name for field in schema if pa.types.is_floating(field.type)]
    return pq.ParquetWriter(
        sink,
        schema,
        compression="zstd",
        use_byte_stream_split=[*floats, "codes.list.element"],
        use_dictionary=[name for name in schema.names if name not in floats],
    )


def _replace_nan_with_null(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    """In DuckDB `NaN > 5` is true, so a cut would select missing values."""
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, column)
    if pa.types.is_list(column.type) and pa.types.is_floating(column.type.value_type):
        lists = pa.concat_arrays(column.chunks)
        values = _replace_nan_with_null(lists.values)
        return pa.ListArray.from_arrays(lists.offsets, values, column.type, mask=lists.is_null())
    return column
