"""Atomic changes to any number of tables."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from sedcat.store import views
from sedcat.store.manifest import (
    DataFile,
    Manifest,
    flush_to_disk,
    get_writable_data_directory,
    require_intact,
    write_atomically,
)
from sedcat.store.parquet import merge_ranges, read_data_file, write_data_file
from sedcat.store.snapshot import Snapshot

# A reader that opened before a file was replaced has this long to finish.
GRACE_SECONDS = 3600.0
# Queries slow down with the number of files, so commits merge small ones as they go.
SMALL_FILE_BYTES = 8_000_000
MAX_SMALL_FILES = 12
# The inputs that per-object keys depend on.
KEYED_INPUT_TABLES = ("objects", "photometry", "spectra")
# An edit rewrites a whole file of these tables, so their files are kept short.
EDITED_TABLES = (*KEYED_INPUT_TABLES, "object_origins", "expected")
SMALL_FILE_ROWS = 10_000
_TABLES_OUTSIDE_OVERVIEW = {"runs", "averages", "overview_cache"}


class Transaction:
    """Created by `Store.open_transaction`, which holds the write lock throughout."""

    def __init__(self, catalog_directory: Path) -> None:
        self.catalog_directory = catalog_directory
        self._data_directory = get_writable_data_directory(catalog_directory)
        self.manifest = Manifest.read_file(catalog_directory)
        self.grace_seconds = GRACE_SECONDS
        self.committed_files = list(self.manifest.files)
        self.changed_tables: set[str] = set()
        """Tables whose rows changed. Merging files changes none."""
        self.keys_are_current = True
        """False from a change to an input or a key until the expected keys are refreshed."""
        self._unpublished: list[DataFile] = []

    def open_snapshot(self, objects: Iterable[str] | None = None) -> Snapshot:
        """Open a snapshot that includes this transaction's uncommitted changes."""
        return Snapshot(self.catalog_directory, self.manifest, objects)

    def append_rows(self, table: str, rows: pa.Table) -> None:
        self.attach_file(write_data_file(self.catalog_directory, table, [rows]))

    def attach_file(self, staged: DataFile | None) -> None:
        """Add a file from `Store.stage_file`."""
        if staged:
            self._unpublished.append(staged)
            self.manifest.files.append(staged)
            self._mark_changed(staged.table)

    def replace_rows(self, table: str, rows: pa.Table) -> None:
        self.retire_files(self.manifest.get_table_files(table))
        self.append_rows(table, rows)

    def delete_rows(self, table: str, condition: str, /, **parameters: Any) -> int:
        """Rewrite the files that hold rows matching an SQL condition. Returns the rows removed."""
        return self._delete_from(self.manifest.get_table_files(table), condition, parameters)

    def delete_object_rows(
        self, table: str, objects: Iterable[str], condition: str, /, **parameters: Any
    ) -> int:
        """As `delete_rows`, if only rows of `objects` match. It reads only the files with those."""
        names = sorted(objects)
        files = [file for file in self.manifest.get_table_files(table) if file.may_contain(names)]
        return self._delete_from(files, condition, parameters)

    def _delete_from(
        self, candidates: list[DataFile], condition: str, parameters: dict[str, Any]
    ) -> int:
        if not candidates:
            return 0
        table, files = candidates[0].table, {file.name: file for file in candidates}
        with self.open_snapshot() as snapshot:
            matches = snapshot.fetch_rows(
                "SELECT parse_filename(filename), count(*) "
                f"FROM {views.build_scan(files.values())} {table} WHERE {condition} GROUP BY "
                "filename",
                **parameters,
            )
            for name, n_rows in matches:
                file = files[name]
                self.retire_files([file])
                if n_rows < file.rows:
                    rows_to_delete = snapshot.fetch_arrow(
                        f"SELECT file_row_number FROM {views.build_scan([file])} {table} "
                        f"WHERE {condition}",
                        **parameters,
                    )
                    kept = self._exclude_rows(file, rows_to_delete[0].to_numpy())
                    self.attach_file(self._write_rows_of([file], kept))
        return sum(n_rows for _, n_rows in matches)

    def merge_files(self, files: list[DataFile]) -> None:
        """Replace files of one table by a single one."""
        before = set(self.changed_tables), self.keys_are_current
        self.retire_files(files)
        batches = (rows for file in files for rows in read_data_file(self.catalog_directory, file))
        self.attach_file(self._write_rows_of(files, batches))
        self.changed_tables, self.keys_are_current = before

    def retire_files(self, files: list[DataFile]) -> None:
        """Verify and remove files whose rows are copied: a new checksum would hide corruption."""
        require_intact(self.catalog_directory, files)
        self.discard_files(files)

    def discard_files(self, files: list[DataFile]) -> None:
        for file in files:
            self.manifest.files.remove(file)
            self.manifest.retired[file.name] = time.time()
            self._mark_changed(file.table)

    def commit_changes(self, *, merge_small_files: bool = True) -> None:
        if not self.keys_are_current:
            self.manifest.key_contexts = {}  # The next refresh then recomputes every key.
        if self.changed_tables - _TABLES_OUTSIDE_OVERVIEW:
            self.discard_files(self.manifest.get_table_files("overview_cache"))
        for table in {file.table for file in self._unpublished if merge_small_files}:
            self._merge_small_files(table)
        cutoff = time.time() - self.grace_seconds
        expired = [name for name, when in self.manifest.retired.items() if when <= cutoff]
        for name in expired:
            del self.manifest.retired[name]
        if self.manifest != Manifest.read_file(self.catalog_directory):
            flush_to_disk(self._data_directory)
            # From here the manifest may list them, so a rollback must not delete them.
            self._unpublished = []
            self.manifest.write_file(self.catalog_directory)
        self._write_script()
        for name in expired:
            (self._data_directory / name).unlink(missing_ok=True)

    def roll_back(self) -> None:
        for file in self._unpublished:
            file.get_path(self.catalog_directory).unlink(missing_ok=True)

    def _mark_changed(self, table: str) -> None:
        self.changed_tables.add(table)
        self.keys_are_current &= table not in (*KEYED_INPUT_TABLES, "expected")

    def _write_rows_of(self, files: list[DataFile], batches: Iterable[pa.Table]) -> DataFile | None:
        object_range = merge_ranges((file.min_object, file.max_object) for file in files)
        return write_data_file(self.catalog_directory, files[0].table, batches, object_range)

    def _merge_small_files(self, table: str) -> None:
        small = [
            file
            for file in self.manifest.get_table_files(table)
            if file.size < SMALL_FILE_BYTES
            and (table not in EDITED_TABLES or file.rows < SMALL_FILE_ROWS)
        ]
        if len(small) > MAX_SMALL_FILES:
            # Excluding the largest files limits write amplification.
            smallest = sorted(small, key=lambda file: file.size)[: -MAX_SMALL_FILES // 4]
            self.merge_files([file for file in small if file in smallest])

    def _write_script(self) -> None:
        path, text = self.catalog_directory / views.SCRIPT, views.build_script(self.manifest)
        if path.is_symlink() or not path.is_file() or path.read_bytes() != text.encode():
            write_atomically(path, text)

    def _exclude_rows(self, file: DataFile, row_numbers: np.ndarray) -> Iterator[pa.Table]:
        keep = np.ones(file.rows, dtype=bool)
        keep[row_numbers] = False
        for rows in read_data_file(self.catalog_directory, file):
            yield rows.filter(keep[: len(rows)])
            keep = keep[len(rows) :]
