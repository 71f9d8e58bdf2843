"""Create a catalogue, and edit its inputs together with the expected result keys."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from sedcat.runner.expected_keys import apply_settings_file
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.settings.root import Settings
from sedcat.settings.editing import Changes, apply_changes
from sedcat.settings.file import SETTINGS_FILE, parse_settings, read_settings, read_settings_text
from sedcat.settings.template import render_template
from sedcat.store.manifest import DATA_DIRECTORY, MANIFEST_FILE, write_atomically
from sedcat.store.store import Store
from sedcat.store.transaction import Transaction
from sedcat.store.views import SCRIPT


@contextmanager
def edit_inputs(store: Store) -> Iterator[Transaction]:
    """Open a transaction whose commit also removes invalidated results from the views."""
    with store.open_transaction() as transaction:
        yield transaction
        if store.tracks_results:
            apply_settings_file(transaction)


def update_settings(store: Store, *changes: Changes | BaseModel) -> Settings:
    """Merge `changes` into `sedcat.toml` and apply it. Invalid changes leave the file as it was."""
    directory = store.catalog_directory
    with edit_inputs(store):
        text = apply_changes(read_settings_text(directory), *changes)
        settings = parse_settings(text, directory, label="Invalid settings")
        write_atomically(directory / SETTINGS_FILE, text)
    return settings


def create_catalog(directory: Path, preset: str = "infrared") -> Store:
    """Create an empty catalogue, keeping any `sedcat.toml` that `directory` already holds."""
    settings_path, data_directory = directory / SETTINGS_FILE, directory / DATA_DIRECTORY
    if (directory / MANIFEST_FILE).exists():
        raise SedcatError(f"{directory} is already a catalogue.")
    if directory.is_file():
        raise SedcatError(f"{directory} is a file. A catalogue is a directory.")
    has_data = data_directory.is_symlink() or any(data_directory.glob("*"))
    if has_data or (directory / SCRIPT).exists():
        raise SedcatError(
            f"{directory} already holds {DATA_DIRECTORY}/ or {SCRIPT}, which a catalogue "
            "manages itself. Choose a new directory."
        )
    settings_text = render_template(preset)
    if not settings_path.exists(follow_symlinks=False):
        directory.mkdir(parents=True, exist_ok=True)
        settings_path.write_text(settings_text, encoding="utf-8")
    elif preset != "infrared":
        raise SedcatError(f"{settings_path} already exists. Remove it to use preset {preset!r}.")
    read_settings(directory)
    store = Store.create_empty(directory)
    with edit_inputs(store):
        return store
