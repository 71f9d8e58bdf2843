"""Atomic file output."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sedcat.schemas.errors import SedcatError


@contextmanager
def write_atomically(paths: Sequence[Path], *, overwrite: bool) -> Iterator[list[Path]]:
    """Yield temporary paths, which are renamed to `paths` if the block succeeds."""
    for path in paths:
        if path.is_dir():
            raise SedcatError(f"{path} is a directory. Give a file name.")
        if os.path.lexists(path) and not overwrite:
            raise SedcatError(f"{path} already exists. Choose another name, or pass --overwrite.")
    output_directory = paths[0].parent
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".sedcat-", dir=output_directory) as scratch:
            temporary_paths = [Path(scratch) / path.name for path in paths]
            yield temporary_paths
            for temporary_path, path in zip(temporary_paths, paths, strict=True):
                temporary_path.replace(path)
    except OSError as error:
        raise SedcatError(f"Cannot write {paths[0]}: {error.strerror or error}") from error
