"""The reader for text files in a directory or archive, whose paths encode their parameters."""

import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sedcat.inputs.libraries.layout import Layout, Mix, match_pattern
from sedcat.inputs.libraries.source import (
    LibrarySource,
    SedChunk,
    UnitConverter,
    find_equal_grid_runs,
)
from sedcat.processors.emulators.library import Array
from sedcat.schemas.errors import SedcatError

_MAX_LISTED_FILES = 50
# A missing value before a number also starts the data, so that it is reported and not skipped.
_STARTS_WITH_NUMBER = re.compile(r'[\s,;"]*[-+]?\.?\d|(?:nan|-?inf\w*|n/?a)[\s,;]+[-+.\d]', re.I)
# Fortran writes 1.5D+03, and omits the letter of a three-digit exponent: 1.3073-108.
_FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])(?:[dD](?=[-+\d])|(?=[-+]\d{3}))")


@dataclass(frozen=True, eq=False)
class TextSed:
    file: str
    numbers: dict[str, float]
    wavelength_um: Array
    flux: Array
    """(columns, W): the SED, followed by its mixture base if that is in the same file."""


def iter_files(path: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """Yield each file's name and a read function, which is valid until the next iteration."""
    try:
        if path.is_dir():
            for file in sorted(path.rglob("*")):
                if file.is_file():
                    yield file.relative_to(path.parent).as_posix(), file.read_bytes
        elif zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as zipped:
                for info in zipped.infolist():
                    if not info.is_dir():
                        yield info.filename, partial(_read_member, path, partial(zipped.read, info))
        elif tarfile.is_tarfile(path):
            with tarfile.open(path) as tar:
                for member in tar:
                    if member.isfile() and (stream := tar.extractfile(member)):
                        yield member.name, partial(_read_member, path, stream.read)
        else:
            yield path.as_posix(), path.read_bytes
    except _READ_ERRORS as error:
        raise _make_read_error(path, error) from None


_READ_ERRORS = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, OSError)


def _read_member(path: Path, read: Callable[[], bytes]) -> bytes:
    try:
        return read()
    except _READ_ERRORS as error:
        raise _make_read_error(path, error) from None


def _make_read_error(path: Path, error: Exception) -> SedcatError:
    return SedcatError(f"Cannot read {path}: {error}. If it is a download, fetch it again.")


def read_text(path: Path, layout: Layout) -> LibrarySource:
    """Read the files that match `layout.pattern`. Without a pattern, `path` is a single SED."""
    units, mix = UnitConverter(layout), layout.mix
    seds: list[TextSed] = []
    bases: list[TextSed] = []
    ignored: list[str] = []
    for file, read in iter_files(path):
        base = match_pattern(mix.base_pattern, file) if mix and mix.base_pattern else None
        numbers = base or (layout.match_path(file) if layout.pattern else {})
        if numbers is None or Path(file).name.startswith("."):
            ignored.append(file)
        elif seds and not layout.pattern:
            raise SedcatError(
                f"{path} holds several files. Give --format, or a --pattern that finds the "
                f"parameters in names like {file}, such as 'model_T{{temperature}}.dat'. "
                "For unrelated SEDs, give --templates."
            )
        else:
            (bases if base else seds).extend(parse_file(file, read(), numbers, layout, units))
    if not seds:
        example = f" Its files have names like {ignored[0]}." if ignored else ""
        pattern_clause = f" that matches {' or '.join(layout.pattern)}" if layout.pattern else ""
        raise SedcatError(f"{path} holds no file{pattern_clause}.{example}")
    if mix:
        seds = list(_mix_with_bases(seds, bases, mix))
    names = tuple(dict.fromkeys(name for sed in seds for name in sed.numbers))
    names = tuple(sorted(names, key=[*layout.parameters, *names].index))
    chunks = _build_chunks(seds, names, layout)
    extensions = {get_extension(sed.file) for sed in seds}
    unread = sorted(
        file
        for file in ignored
        if get_extension(file) in extensions and not Path(file).name.startswith(".")
    )
    notes = describe_ignored_files(unread, sorted(set(ignored) - set(unread)), layout)
    return LibrarySource(layout, names, lambda: chunks, units.flux_unit, notes, tuple(unread))


def get_extension(file: str) -> str:
    """Return the lowercase extension, or "" if the suffix is the decimal part of a number."""
    suffix = Path(file).suffix.lower()
    return "" if suffix[1:2].isdigit() else suffix


def describe_ignored_files(unread: list[str], others: list[str], layout: Layout) -> list[str]:
    notes = []
    if unread:
        lines = unread[:_MAX_LISTED_FILES]
        if remaining := len(unread) - len(lines):
            lines.append(f"and {remaining:,} more, which `add_library(...).unread_files` lists")
        heading = (
            f"Did not read {len(unread):,} of the files that look like models, because they do "
            f"not match {' or '.join(layout.pattern) or 'the most common extension'}:"
        )
        notes.append("\n  ".join([heading, *lines]))
    if others:
        more = f" and {len(others) - 1:,} more files" if len(others) > 1 else ""
        notes.append(f"Ignored {others[0]}{more}.")
    return notes


def parse_file(
    file: str, content: bytes, numbers: dict[str, float], layout: Layout, units: UnitConverter
) -> Iterator[TextSed]:
    lines = content.decode("utf-8-sig", errors="replace").rstrip().splitlines()[layout.skip_lines :]
    if layout.last_lines:
        lines = lines[-layout.last_lines :]
    columns = [layout.wavelength_column, layout.flux_column]
    if layout.mix and layout.mix.base_column:
        columns.append(layout.mix.base_column)
    try:
        for block_numbers, rows in _split_blocks(lines, layout):
            table = _parse_columns(rows, [int(column) - 1 for column in columns])
            yield TextSed(file, numbers | block_numbers, *units.convert_units(table[0], table[1:]))
    except ValueError as error:
        reason = re.sub(r" at row \d+.*", "", str(error))
        raise SedcatError(
            f"Cannot read columns {', '.join(map(str, columns))} of {file} as numbers: {reason}."
        ) from None


def _split_blocks(lines: list[str], layout: Layout) -> Iterator[tuple[dict[str, float], list[str]]]:
    """Yield the parameter in each block's header, and the block's data rows."""
    if (blocks := layout.blocks) is None:
        first = next((i for i, line in enumerate(lines) if _STARTS_WITH_NUMBER.match(line)), None)
        if first is None:
            raise ValueError("no line starts with a number")
        yield {}, lines[first:]
        return
    size = blocks.header_lines + blocks.rows
    if not lines or len(lines) % size:
        raise ValueError(f"its {len(lines)} lines are not whole blocks of {size}")
    for start in range(0, len(lines), size):
        first = start + blocks.header_lines
        yield {blocks.parameter: float(lines[first - 1])}, lines[first : start + size]


def _parse_columns(rows: list[str], columns: list[int]) -> Array:
    """Parse `columns` of `rows` into an array (len(columns), W)."""
    delimiter = next((mark for mark in ";," if mark in rows[0].partition("#")[0]), None)
    options: dict[str, Any] = {"delimiter": delimiter, "quotechar": '"', "ndmin": 2, "unpack": True}
    load = partial(np.loadtxt, usecols=columns, **options)
    try:
        return load(rows)
    except ValueError:  # Substitute only on failure: it is slower than parsing.
        return load([_FORTRAN_EXPONENT.sub("e", row) for row in rows if row.strip(",; \t")])


def _mix_with_bases(seds: list[TextSed], bases: list[TextSed], mix: Mix) -> Iterator[TextSed]:
    shared = list(bases[0].numbers) if bases else []
    by_numbers = {tuple(base.numbers.values()): base for base in bases}
    for sed in seds:
        base = sed if mix.base_column else by_numbers.get(tuple(sed.numbers[n] for n in shared))
        if base is None or not np.array_equal(base.wavelength_um, sed.wavelength_um):
            raise SedcatError(
                f"{sed.file} has no file like {mix.base_pattern}, with the same wavelengths, to be "
                "mixed with."
            )
        for weight in mix.values:
            flux = (1 - weight) * base.flux[-1:] + weight * sed.flux[:1]
            yield replace(sed, numbers=sed.numbers | {mix.parameter: weight}, flux=flux)


def _build_chunks(seds: list[TextSed], names: tuple[str, ...], layout: Layout) -> list[SedChunk]:
    """Group SEDs in parameter order, so that a directory and its archive have the same digest."""
    seds = sorted(seds, key=lambda sed: sed.file)
    values = np.empty((len(seds), len(names)))
    for column, name in zip(values.T, names, strict=True):
        parameter = layout.get_parameter(name)
        numbers = [sed.numbers.get(name, parameter.default) for sed in seds]
        column[:] = parameter.convert_numbers(np.array(numbers, float))
    order = np.lexsort(values.T[::-1]) if names else np.arange(len(seds))
    return [
        SedChunk(
            values[run],
            seds[run[0]].wavelength_um,
            np.concatenate([seds[i].flux for i in run]),
            [seds[i].file for i in run].__getitem__,
        )
        for run in (
            order[start:stop]
            for start, stop in find_equal_grid_runs(seds[i].wavelength_um for i in order)
        )
    ]
