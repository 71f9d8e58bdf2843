"""Recover a corrupt or missing manifest."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sedcat.schemas.errors import SedcatError
from sedcat.store.manifest import (
    DATA_DIRECTORY,
    DATA_FILE_NAME,
    MANIFEST_BACKUP_FILE,
    MANIFEST_FILE,
    CorruptManifestError,
    DataFile,
    Manifest,
    compute_checksum,
)
from sedcat.store.views import SCRIPT


def recover_manifest(catalog_directory: Path, settings: dict[str, Any]) -> Manifest:
    """Return the manifest of the last commit, from its backup or else from `views.sql`.

    The data directory alone is not enough: it also holds replaced and uncommitted files.
    `settings` stands in for the applied settings, which `views.sql` does not record.
    """
    with suppress(CorruptManifestError):
        return Manifest.read_file(catalog_directory, MANIFEST_BACKUP_FILE)
    path = catalog_directory / SCRIPT
    script = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    # The views over files come first, so an internal view proves that none was truncated.
    is_complete = "VIEW internal." in script
    # Format 1 is the only one without a backup. Later scripts name their format.
    if not is_complete or "-- Catalogue format" in script:
        raise SedcatError(
            f"Cannot recover {catalog_directory / MANIFEST_FILE}: {MANIFEST_BACKUP_FILE} is "
            "unusable too. Restore either file from a backup of the catalogue."
        )
    tables = {match[0]: match["table"] for match in DATA_FILE_NAME.finditer(script)}
    files = [
        _inspect_file(catalog_directory / DATA_DIRECTORY / name, tables[name]) for name in tables
    ]
    return Manifest(format_version=1, files=files, settings=settings)


def _inspect_file(path: Path, table: str) -> DataFile:
    """Decode the whole file, since its original checksum is lost."""
    try:
        with pq.ParquetFile(path) as source:
            row_count = sum(len(batch) for batch in source.iter_batches(4096))
    except OSError, pa.ArrowException:
        # No file matches this entry, so `check` reports it as corrupt or missing.
        return DataFile(table, path.name, 0, 0, "")
    return DataFile(table, path.name, row_count, path.stat().st_size, compute_checksum(path))
