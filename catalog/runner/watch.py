"""Import spectra as they appear in a directory."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sedcat.processors.registry import TABLES
from sedcat.runner.runner import Runner
from sedcat.schemas.errors import SedcatError
from sedcat.settings.file import SettingsError, hash_settings_file, read_settings
from sedcat.store.manifest import Manifest

POLL_SECONDS = 0.5
# Suffixes that browsers, rsync and editors use for incomplete files.
TEMPORARY_SUFFIXES = (".part", ".partial", ".crdownload", ".download", ".tmp", ".swp", "~")

Signature = tuple[int, int]


class DirectoryPoller:
    """Reports each file once it has stopped changing, and again after every later change."""

    def __init__(self, directory: Path, settle_seconds: float) -> None:
        if not directory.is_dir():
            raise SedcatError(f"{directory} is not a directory.")
        self.directory = directory
        self._settle_seconds = settle_seconds
        self._seen: dict[Path, tuple[Signature, float]] = {}
        self._returned: dict[Path, Signature] = {}

    def poll_files(self, now: float) -> list[Path]:
        ready_paths = []
        for path, signature in self._list_files():
            if path not in self._seen or self._seen[path][0] != signature:
                self._seen[path] = (signature, now)
            has_settled = now - self._seen[path][1] >= self._settle_seconds
            if has_settled and self._returned.get(path) != signature:
                self._returned[path] = signature
                ready_paths.append(path)
        return ready_paths

    def requeue_files(self, paths: list[Path]) -> None:
        """Make the next `poll` return `paths` again."""
        for path in paths:
            self._returned.pop(path, None)

    def get_last_change_time(self) -> float:
        return max((when for _, when in self._seen.values()), default=float("-inf"))

    def _list_files(self) -> Iterator[tuple[Path, Signature]]:
        for path in sorted(self.directory.rglob("*")):
            is_hidden = any(part.startswith(".") for part in path.relative_to(self.directory).parts)
            if path.is_file() and not (is_hidden or path.name.endswith(TEMPORARY_SUFFIXES)):
                # The file may have been renamed since it was listed.
                with suppress(FileNotFoundError):
                    if (status := path.stat()).st_size:
                        yield path, (status.st_size, status.st_mtime_ns)


def watch_directory(
    catalog_directory: Path,
    runner: Runner,
    poller: DirectoryPoller,
    add: Callable[..., object],
    *,
    only: Sequence[str],
    pause_seconds: float,
) -> Iterator[str]:
    """Yield a message for each step, indefinitely. Invalid settings suspend processing."""
    if catalog_directory.resolve().is_relative_to(poller.directory.resolve()):
        raise SedcatError(f"Cannot watch {poller.directory}: it holds the catalogue itself.")
    processed_state, is_network_due, settings_error = None, False, ""
    while True:
        paths = poller.poll_files(time.monotonic())
        try:
            if settings_error:
                read_settings(catalog_directory)
                settings_error = ""
                yield "sedcat.toml is valid again."
            yield from _add_files(add, paths)
            paths = []
            if (state := _get_input_state(catalog_directory)) != processed_state:
                yield str(runner.run(only, without=["network"]))
                processed_state, is_network_due = state, True
            elif (
                is_network_due and time.monotonic() - poller.get_last_change_time() >= pause_seconds
            ):
                yield str(runner.run(only))
                is_network_due = False
        except SettingsError as error:
            poller.requeue_files(paths)
            if str(error) != settings_error:
                settings_error = str(error)
                yield f"Waiting for valid settings. {error}"
        time.sleep(POLL_SECONDS)


def _get_input_state(directory: Path) -> object:
    """Return a value that changes with the inputs and settings, but not with the results."""
    files = Manifest.read_file(directory).files
    input_tables = {name for name, table in TABLES.items() if table.holds_inputs}
    return hash_settings_file(directory), [file for file in files if file.table in input_tables]


def _add_files(add: Callable[..., object], paths: list[Path]) -> Iterator[str]:
    """An import is atomic, so bisect `paths` to isolate the files that fail."""
    if not paths:
        return
    try:
        yield str(add(*paths))
    except SettingsError:
        raise
    except SedcatError as error:
        if len(paths) == 1:
            yield f"Not added: {error}"
        else:
            yield from _add_files(add, paths[: len(paths) // 2])
            yield from _add_files(add, paths[len(paths) // 2 :])
