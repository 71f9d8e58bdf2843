"""Merge small files, optionally drop superseded results, and delete unreferenced files."""

import errno
import time
from collections.abc import Iterator
from dataclasses import dataclass

from sedcat.processors.registry import TABLES
from sedcat.schemas.errors import SedcatError
from sedcat.store.caches import update_caches
from sedcat.store.ledger import delete_results
from sedcat.store.manifest import DATA_FILE_NAME, DataFile, Manifest, get_writable_data_directory
from sedcat.store.store import Store
from sedcat.store.transaction import GRACE_SECONDS, Transaction

MERGED_FILE_BYTES = 128_000_000


@dataclass(frozen=True, repr=False)
class CompactReport:
    files_before: int
    files_after: int
    bytes_before: int
    bytes_after: int
    rows_dropped: int
    files_awaiting_deletion: int
    bytes_freed: int
    """Size of the unreferenced files that were deleted before anything was written."""
    unmerged_tables: list[str]
    """Tables whose files were not merged because the disk is full."""

    def __repr__(self) -> str:
        text = (
            f"{self.files_before} files ({self.bytes_before / 1e6:,.1f} MB) are now "
            f"{self.files_after} ({self.bytes_after / 1e6:,.1f} MB). "
            f"Dropped {self.rows_dropped:,} rows."
        )
        if self.bytes_freed:
            text += f" Deleted {self.bytes_freed / 1e6:,.1f} MB of replaced files."
        if self.unmerged_tables:
            text += f"\nToo little free space to merge {', '.join(self.unmerged_tables)}."
        if self.files_awaiting_deletion:
            text += (
                f"\n{self.files_awaiting_deletion} replaced files stay for an hour, for readers "
                "that have them open. `compact --now` deletes them at once."
            )
        return text


def compact_catalog(store: Store, *, drop_superseded: bool, now: bool) -> CompactReport:
    """Delete unreferenced files first, since that needs no free space, and then rewrite."""
    grace_seconds = 0 if now else GRACE_SECONDS
    with store.acquire_run_lock():
        bytes_freed = _delete_unreferenced_files(store, grace_seconds)
        before = Manifest.read_file(store.catalog_directory).files
        dropped_row_count = 0
        # One commit for each step, so that `add` never waits long and space is freed early.
        if drop_superseded:
            try:
                with store.open_transaction() as transaction:
                    transaction.grace_seconds = grace_seconds
                    dropped_row_count = _drop_superseded(transaction)
            except OSError as error:
                if not _is_disk_full(error):
                    raise
                raise SedcatError(
                    f"Deleted {bytes_freed / 1e6:,.1f} MB of replaced files, but there is too "
                    "little free space to rewrite the files that hold superseded rows. Free up "
                    f"to {sum(file.size for file in before) / 1e6:,.1f} MB, and compact again."
                ) from None
        unmerged_tables = [
            table
            for table in dict.fromkeys(file.table for file in before if file.table in TABLES)
            if not _try_merge_table(store, table, grace_seconds)
        ]
        if drop_superseded and not unmerged_tables:
            update_caches(store)
        after = Manifest.read_file(store.catalog_directory)
    return CompactReport(
        len(before),
        len(after.files),
        sum(file.size for file in before),
        sum(file.size for file in after.files),
        dropped_row_count,
        0 if now else len(after.retired),
        bytes_freed,
        unmerged_tables,
    )


def _try_merge_table(store: Store, table: str, grace_seconds: float) -> bool:
    """Merge the small files of `table`. Returns False if the disk is full."""
    try:
        with store.open_transaction() as transaction:
            transaction.grace_seconds = grace_seconds
            for files in list(_group_small_files(transaction.manifest.get_table_files(table))):
                transaction.merge_files(files)
    except OSError as error:
        if not _is_disk_full(error):
            raise
        return False
    return True


def _is_disk_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def _drop_superseded(transaction: Transaction) -> int:
    def count_rows() -> int:
        return sum(file.rows for file in transaction.manifest.files if file.table != "ledger")

    before = count_rows()
    delete_results(
        transaction, "settings_id IS NOT NULL AND key NOT IN (FROM internal.retained_keys)"
    )
    self_keyed = [table for table in TABLES.values() if table.superseded]
    for table in self_keyed:
        transaction.delete_rows(table.name, str(table.superseded))
    emptied = "".join(f" AND key NOT IN (SELECT key FROM stored.{t.name})" for t in self_keyed)
    transaction.delete_rows("ledger", f"settings_id IS NULL AND state = 'done'{emptied}")
    return before - count_rows()


def _group_small_files(files: list[DataFile]) -> Iterator[list[DataFile]]:
    groups: list[list[DataFile]] = [[]]
    for file in files:
        if file.size < MERGED_FILE_BYTES / 2:
            if sum(member.size for member in groups[-1]) + file.size > MERGED_FILE_BYTES:
                groups.append([])
            groups[-1].append(file)
    return (group for group in groups if len(group) > 1)


def _delete_unreferenced_files(store: Store, grace_seconds: float) -> int:
    """Delete retired and orphaned files without writing anything. Returns their total size.

    An orphan belongs to a writer that died before its commit, or, if recent, to a live one.
    """
    bytes_freed = 0
    with store.acquire_write_lock():
        manifest = Manifest.read_file(store.catalog_directory)
        current_names = {file.name for file in manifest.files}
        for path in get_writable_data_directory(store.catalog_directory).iterdir():
            if path.name in current_names or not DATA_FILE_NAME.fullmatch(path.name):
                continue
            status = path.lstat()
            if path.name in manifest.retired:
                expiry_time = manifest.retired[path.name] + grace_seconds
            else:
                expiry_time = status.st_mtime + GRACE_SECONDS
            if expiry_time <= time.time():
                path.unlink()
                bytes_freed += status.st_size
    return bytes_freed
