"""Rewrite a catalogue's files in the current format."""

from dataclasses import replace
from pathlib import Path

from sedcat.processors.registry import TABLES
from sedcat.schemas.versions import FORMAT_VERSION
from sedcat.store import views
from sedcat.store.manifest import DataFile, Manifest
from sedcat.store.migrations import has_projection
from sedcat.store.parquet import write_data_file
from sedcat.store.transaction import Transaction


def migrate_catalog(directory: Path) -> None:
    """Migrate every file of an older format. The caller holds the write lock.

    Each rewritten file is one commit, and records its own format. The catalogue is therefore
    complete after a kill at any point, and the next call resumes with the remaining files.
    """
    manifest = Manifest.read_file(directory)
    old_files = [file for file in manifest.files if file.format_version < FORMAT_VERSION]
    to_rewrite = [file for file in old_files if has_projection(file.table, file.format_version)]
    if manifest.format_version < FORMAT_VERSION or len(to_rewrite) < len(old_files):
        transaction = Transaction(directory)
        transaction.manifest.format_version = FORMAT_VERSION
        transaction.manifest.files = [
            file if file in to_rewrite else replace(file, format_version=FORMAT_VERSION)
            for file in manifest.files
        ]
        transaction.commit_changes()
    for file in to_rewrite:
        # A corrupt file is left for `check`; a new checksum would hide the corruption.
        if file.table in TABLES and not file.check_integrity(directory):
            _rewrite_file(directory, file)


def _rewrite_file(directory: Path, file: DataFile) -> None:
    transaction = Transaction(directory)
    try:
        with transaction.open_snapshot() as snapshot:
            rows = snapshot.build_relation(views.build_table_select(TABLES[file.table], [file]))
            transaction.attach_file(
                write_data_file(directory, file.table, rows.to_arrow_reader(10_000))
            )
        transaction.discard_files([file])
        transaction.commit_changes(merge_small_files=False)
    finally:
        transaction.roll_back()
