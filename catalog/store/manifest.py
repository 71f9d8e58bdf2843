"""The manifest: the list of Parquet files in the current commit."""

import hashlib
import json
import os
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sedcat.schemas.errors import SedcatError
from sedcat.schemas.versions import FORMAT_VERSION
from sedcat.store.migrations import get_current_table_name

MANIFEST_FILE = "manifest.json"
MANIFEST_BACKUP_FILE = ".manifest.backup.json"
DATA_DIRECTORY = "data"
DATA_FILE_NAME = re.compile(r"(?P<table>\w+)-[0-9a-f]{16}\.parquet", re.ASCII)


class CorruptManifestError(SedcatError):
    """The manifest is unreadable or invalid. `check --repair` can recover it."""


@dataclass(frozen=True)
class DataFile:
    table: str
    name: str
    rows: int
    size: int
    sha256: str
    format_version: int = 1
    column_count: int = 0
    """Lets readers detect a file from before a column was added. 0 means unknown."""
    min_object: str | None = None
    max_object: str | None = None
    """The range of the objects that the rows belong to, if known. NULL counts as empty."""

    def may_contain(self, sorted_objects: Sequence[str]) -> bool:
        """Whether any of `sorted_objects` lies in the file's range."""
        if self.min_object is None or self.max_object is None:
            return True
        index = bisect_left(sorted_objects, self.min_object)
        return index < len(sorted_objects) and sorted_objects[index] <= self.max_object

    def get_path(self, catalog_directory: Path) -> Path:
        return catalog_directory / DATA_DIRECTORY / self.name

    def check_integrity(self, catalog_directory: Path) -> str | None:
        """Describe how the file differs from its manifest entry. Returns None if it matches."""
        path = self.get_path(catalog_directory)
        if not path.is_file():
            return "is missing"
        if (size := path.stat().st_size) != self.size:
            return f"has {size:,} bytes instead of {self.size:,}"
        return "has changed since it was written" if compute_checksum(path) != self.sha256 else None


@dataclass
class Manifest:
    format_version: int = FORMAT_VERSION
    files: list[DataFile] = field(default_factory=list)
    retired: dict[str, float] = field(default_factory=dict)
    """Replaced files that an open reader may still use, with the Unix time of replacement."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The settings from which the expected keys were computed."""
    settings_digest: str = ""
    explicit_settings: dict[str, Any] | None = None
    """The part of `settings` that `sedcat.toml` stated. Format 1 did not record it."""
    key_fingerprint: str = ""
    """Hash of the settings and queries behind the expected keys, to detect an upgrade."""
    key_contexts: dict[str, str] = field(default_factory=dict)
    """For each stage of per-object keys, a hash of what all of them depend on."""
    cache_fingerprint: str = ""
    """Hash of the SQL that `overview_cache` was computed with."""

    def get_table_files(self, table: str) -> list[DataFile]:
        return [file for file in self.files if file.table == table]

    @classmethod
    def read_file(cls, catalog_directory: Path, file_name: str = MANIFEST_FILE) -> Manifest:
        """Read and validate the manifest, which may come from an untrusted catalogue."""
        path = catalog_directory / file_name
        try:
            fields = json.loads(path.read_bytes())
            if fields["format_version"] > FORMAT_VERSION:
                raise SedcatError(
                    f"{catalog_directory} is in catalogue format {fields['format_version']}, "
                    "and this sedcat "
                    f"reads formats up to {FORMAT_VERSION}. Upgrade sedcat to open it."
                )
            for file in fields["files"]:
                file["table"] = get_current_table_name(file["table"], fields["format_version"])
            manifest = cls(**fields | {"files": [DataFile(**file) for file in fields["files"]]})
            manifest._validate_entries()
            return manifest
        except FileNotFoundError, NotADirectoryError:
            if not any(
                DATA_FILE_NAME.fullmatch(file.name)
                for file in catalog_directory.glob(f"{DATA_DIRECTORY}/*")
            ):
                raise SedcatError(
                    f"{catalog_directory} is not a catalogue: it has no {MANIFEST_FILE}. "
                    "`sedcat init` creates one."
                ) from None
            problem = "is missing"
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            problem = f"is corrupt ({error})"
        raise CorruptManifestError(f"{path} {problem}. `sedcat check --repair` recovers it.")

    def write_file(self, catalog_directory: Path) -> None:
        text = json.dumps(vars(self) | {"files": [vars(file) for file in self.files]}, indent=1)
        # The backup goes first, so that it is never older than the manifest.
        for file_name in (MANIFEST_BACKUP_FILE, MANIFEST_FILE):
            write_atomically(catalog_directory / file_name, text)

    def _validate_entries(self) -> None:
        """Reject any name that could resolve outside the data directory, and any wrong type."""
        for name in (*(file.name for file in self.files), *self.retired):
            if not DATA_FILE_NAME.fullmatch(name):
                raise ValueError(f"{name!r} is not a valid data file name")
        for file in self.files:
            if not re.fullmatch(r"\w+", file.table, re.ASCII):
                raise ValueError(f"{file.table!r} is not a valid table name")
            if not (isinstance(file.rows, int) and isinstance(file.size, int)):
                raise ValueError(f"rows and size of {file.name} must be integers")
            if not (isinstance(file.format_version, int) and isinstance(file.column_count, int)):
                raise ValueError(f"format_version and column_count of {file.name} must be integers")
            if not all(isinstance(name, str | None) for name in (file.min_object, file.max_object)):
                raise ValueError(f"min_object and max_object of {file.name} must be strings")
        if not all(isinstance(time, int | float) for time in self.retired.values()):
            raise ValueError("the values of retired must be timestamps")
        if not (isinstance(self.settings, dict) and isinstance(self.key_contexts, dict)):
            raise ValueError("settings and key_contexts must be JSON objects")


def get_writable_data_directory(catalog_directory: Path) -> Path:
    """Return the data directory, unless writing to it would follow a symbolic link."""
    data_directory = catalog_directory / DATA_DIRECTORY
    if data_directory.is_symlink():
        raise SedcatError(
            f"{data_directory} is a symbolic link, and sedcat writes only inside the catalogue. "
            "Replace the link with the directory itself; a link to a whole catalogue is allowed."
        )
    return data_directory


def require_intact(catalog_directory: Path, files: Iterable[DataFile]) -> None:
    for file in files:
        if problem := file.check_integrity(catalog_directory):
            raise SedcatError(
                f"{file.get_path(catalog_directory)} {problem}. `sedcat check` lists each "
                "corrupt file's remedy."
            )


def compute_checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def write_atomically(path: Path, text: str) -> None:
    """Replace `path` atomically and durably: write a temporary file, fsync it and rename it."""
    temporary_path = path.with_name(f".{path.name}.draft")
    # Exclusive creation never follows a symbolic link, or writes through a hard link.
    temporary_path.unlink(missing_ok=True)
    try:
        with temporary_path.open("x", encoding="utf-8") as stream:
            stream.write(text)
        flush_to_disk(temporary_path)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
    flush_to_disk(path.parent)


def flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
