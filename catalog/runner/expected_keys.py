"""Apply `sedcat.toml` and this release's defaults to the expected keys."""

import hashlib
import json
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from pydantic import ValidationError

from sedcat import queries
from sedcat.processors.registry import PROCESSORS
from sedcat.runner.key_refresh import refresh_expected_keys
from sedcat.runner.scopes import build_scopes
from sedcat.schemas.settings.root import Settings
from sedcat.schemas.settings.scopes import select_explicit
from sedcat.settings.file import hash_settings_file, read_settings, read_settings_text
from sedcat.store.manifest import DATA_DIRECTORY, Manifest
from sedcat.store.migrations.format1 import infer_explicit_settings
from sedcat.store.snapshot import Snapshot
from sedcat.store.transaction import Transaction


def apply_settings_file(transaction: Transaction) -> None:
    """Make the commit reflect `sedcat.toml` and this release's defaults."""
    directory, manifest = transaction.catalog_directory, transaction.manifest
    digest, settings = hash_settings_file(directory), read_settings(directory)
    _apply_settings(transaction, settings, directory)
    manifest.settings_digest = digest
    manifest.explicit_settings = select_explicit(manifest.settings, _read_toml(directory))


@contextmanager
def preview_settings(snapshot: Snapshot, settings: Settings) -> Iterator[Snapshot]:
    """Yield `snapshot` as it would be with `settings` applied, without writing to the catalogue."""
    manifest = snapshot.manifest
    if (
        manifest.key_contexts
        and manifest.settings == _dump_settings(settings)
        and manifest.key_fingerprint == _compute_key_fingerprint(settings)
    ):
        yield snapshot
        return
    with _open_scratch_transaction(snapshot.directory, manifest) as transaction:
        _apply_settings(transaction, settings, snapshot.directory)
        with transaction.open_snapshot() as preview:
            yield preview


def _apply_settings(transaction: Transaction, settings: Settings, directory: Path) -> None:
    for table, rows in _compute_upgraded_tables(directory, settings, transaction.manifest).items():
        transaction.replace_rows(table, rows)
    transaction.manifest.settings = _dump_settings(settings)
    fingerprint = _compute_key_fingerprint(settings)
    if fingerprint != transaction.manifest.key_fingerprint:
        transaction.manifest.key_fingerprint = fingerprint
        transaction.changed_tables.add("settings")
    refresh_expected_keys(transaction)


def _compute_upgraded_tables(
    directory: Path, settings: Settings, pending: Manifest
) -> dict[str, pa.Table]:
    """Return the tables that keep results visible if this release changes their keys.

    The last commit's keys are recomputed from the same inputs and the same explicit settings, so
    every key that differs was changed by the release and not by the user. `pending` is the
    manifest with the user's uncommitted edits.
    """
    committed = Manifest.read_file(directory)
    if not committed.get_table_files("ledger"):
        return {}
    explicit = committed.explicit_settings
    if explicit is None and committed.settings_digest != hash_settings_file(directory):
        explicit = infer_explicit_settings(committed.settings, _read_toml(directory))
    try:
        unedited = settings if explicit is None else Settings.model_validate(explicit)
    except ValidationError:
        unedited = (
            settings  # This release rejects the old file, so the edit is part of the upgrade.
        )
    if _compute_key_fingerprint(unedited) == committed.key_fingerprint:
        return {}
    # A repair may be dropping corrupt files in this same transaction.
    kept = set(pending.files)
    files = [
        file for file in committed.files if file in kept or not file.check_integrity(directory)
    ]
    before = replace(committed, files=files, settings=_dump_settings(unedited), key_contexts={})
    with _open_scratch_transaction(directory, before) as transaction:
        with transaction.open_snapshot() as snapshot:
            visible = snapshot.fetch_arrow("FROM internal.current")
            already_pending = snapshot.fetch_arrow(
                "SELECT DISTINCT processor, object FROM internal.work "
                "WHERE state IN ('pending', 'failed') AND NOT outdated"
            )
        refresh_expected_keys(transaction)
        with transaction.open_snapshot() as snapshot:
            snapshot.connection.register("visible", visible)
            snapshot.connection.register("already_pending", already_pending)
            return {
                "settings": snapshot.fetch_arrow("FROM stored.settings"),
                "predecessors": snapshot.fetch_arrow(queries.read_query("runner", "predecessors")),
            }


@contextmanager
def _open_scratch_transaction(directory: Path, manifest: Manifest) -> Iterator[Transaction]:
    """Yield a transaction on a temporary catalogue of links to the files of `manifest`."""
    with TemporaryDirectory(prefix="sedcat-") as name:
        scratch = Path(name)
        (scratch / DATA_DIRECTORY).mkdir()
        for file in manifest.files:
            file.get_path(scratch).symlink_to(file.get_path(directory.absolute()))
        manifest.write_file(scratch)
        yield Transaction(scratch)


def _dump_settings(settings: Settings) -> dict[str, Any]:
    return settings.model_dump(mode="json", by_alias=True)


def _read_toml(directory: Path) -> dict[str, Any]:
    return tomllib.loads(read_settings_text(directory))


def _compute_key_fingerprint(settings: Settings) -> str:
    """Hash everything but the inputs that determines the keys."""
    expected_queries = [processor.expected_query for processor in PROCESSORS.values()]
    return hashlib.sha256(
        json.dumps([build_scopes(settings), expected_queries]).encode()
    ).hexdigest()
