"""Verify every file against the manifest, and drop corrupt results for a run to recompute."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sedcat.processors.registry import TABLES
from sedcat.schemas.settings.root import Settings
from sedcat.schemas.table import Table
from sedcat.store.ledger import delete_results
from sedcat.store.manifest import (
    DATA_DIRECTORY,
    MANIFEST_FILE,
    CorruptManifestError,
    DataFile,
    Manifest,
)
from sedcat.store.manifest_recovery import recover_manifest
from sedcat.store.store import Store
from sedcat.store.transaction import Transaction

# Imported libraries are inputs, so they have no ledger entry.
NOT_IMPORTED = "key NOT IN (SELECT key FROM stored.libraries WHERE NOT builtin)"


@dataclass(frozen=True)
class CorruptFile:
    file: DataFile
    problem: str

    @property
    def is_recomputable(self) -> bool:
        return self.file.table in TABLES and not TABLES[self.file.table].holds_inputs


@dataclass(frozen=True, repr=False)
class CheckReport:
    n_files: int
    corrupt_files: list[CorruptFile]
    dropped: list[CorruptFile]
    manifest_recovered: bool = False

    @property
    def ok(self) -> bool:
        return self.corrupt_files == self.dropped

    def __repr__(self) -> str:
        lines = [
            f"{DATA_DIRECTORY}/{d.file.name} ({d.file.rows:,} rows of {d.file.table}) {d.problem}. "
            + self._suggest_remedy(d)
            for d in self.corrupt_files
        ]
        prefix = f"Recovered {MANIFEST_FILE}.\n" if self.manifest_recovered else ""
        return prefix + ("\n".join(lines) or f"All {self.n_files} files match the manifest.")

    def _suggest_remedy(self, corrupt_files: CorruptFile) -> str:
        if corrupt_files in self.dropped:
            redo = (
                "`run` will recompute it"
                if corrupt_files.is_recomputable
                else "add that data again"
            )
            return f"Dropped: {redo}."
        if corrupt_files.is_recomputable:
            return "`check --repair` drops it, and `run` then recomputes it."
        return (
            "It holds inputs: restore it from a backup, or use `--drop-inputs` and add them again."
        )


def check_catalog(
    store: Store,
    read_settings: Callable[[Path], Settings],
    refresh_keys: Callable[[Transaction], None],
    *,
    repair: bool,
    drop_inputs: bool,
) -> CheckReport:
    """A repair calls up to higher layers: `refresh_keys` recomputes the expected keys."""
    manifest_recovered = (repair or drop_inputs) and _repair_manifest(store, read_settings)
    files = Manifest.read_file(store.catalog_directory).files
    corrupt_files = [
        CorruptFile(file, problem)
        for file in files
        if (problem := file.check_integrity(store.catalog_directory))
    ]
    dropped = [d for d in corrupt_files if drop_inputs or (repair and d.is_recomputable)]
    if dropped:
        # Keys depend on the inputs, which are unreadable while any corrupt file remains.
        _drop_corrupt_files(
            store, [d.file for d in dropped], refresh_keys if dropped == corrupt_files else None
        )
    return CheckReport(len(files), corrupt_files, dropped, manifest_recovered)


def _repair_manifest(store: Store, read_settings: Callable[[Path], Settings]) -> bool:
    """Rewrite the manifest if it is corrupt or missing, and return whether it was."""
    with store.acquire_write_lock():
        try:
            Manifest.read_file(store.catalog_directory)
        except CorruptManifestError:
            settings = read_settings(store.catalog_directory).model_dump(mode="json", by_alias=True)
            recover_manifest(store.catalog_directory, settings).write_file(store.catalog_directory)
            return True
    return False


def _drop_corrupt_files(
    store: Store, files: list[DataFile], refresh_keys: Callable[[Transaction], None] | None
) -> None:
    corrupt_tables = {file.table for file in files}
    with store.acquire_run_lock(), store.open_transaction() as transaction:
        transaction.discard_files([file for file in files if file in transaction.manifest.files])
        for table in TABLES.values():
            if table.processor and table.name in corrupt_tables:
                _drop_partial_results(transaction, table)
            if table.processor and "ledger" in corrupt_tables:
                transaction.delete_rows(
                    table.name, f"{_build_missing_key_predicate('ledger')} AND {NOT_IMPORTED}"
                )
        if refresh_keys:
            refresh_keys(transaction)


def _drop_partial_results(transaction: Transaction, table: Table) -> None:
    """Delete the rows in other tables of any result that lost rows in `table`."""
    delete_results(
        transaction,
        f"list_contains(tables, '{table.name}') AND {_build_missing_key_predicate(table.name)}",
    )
    if table.holds_inputs:
        for sibling in TABLES.values():
            if sibling.processor == table.processor:
                transaction.delete_rows(sibling.name, _build_missing_key_predicate(table.name))


def _build_missing_key_predicate(table: str) -> str:
    return f"key NOT IN (SELECT key FROM stored.{table})"
