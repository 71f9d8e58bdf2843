"""Template sets: unrelated SEDs, of which a fit chooses one."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from sedcat.inputs.libraries.layout import Layout
from sedcat.inputs.libraries.source import LibrarySource, SedChunk, UnitConverter
from sedcat.inputs.libraries.text import (
    describe_ignored_files,
    get_extension,
    iter_files,
    parse_file,
)
from sedcat.processors.emulators.library import Library, LibraryParameter
from sedcat.schemas.errors import SedcatError

_DOCUMENTATION_NAMES = ("readme", "license", "licence", "copying", "changelog", "citation")


def read_template_files(path: Path, layout: Layout) -> LibrarySource:
    """Read one template from each file that matches `layout.pattern`.

    Without a pattern, these are the files with the most common extension.
    """
    if layout.blocks or layout.mix:
        raise SedcatError("A template set has one SED per file, so blocks and mix do not apply.")
    units = UnitConverter(layout)
    contents = {file: read() for file, read in iter_files(path) if Path(file).name[0] != "."}
    if layout.pattern:
        candidates = [file for file in contents if layout.match_path(file) is not None]
        files = sorted(candidates)
    else:
        candidates = [f for f in contents if Path(f).stem.lower() not in _DOCUMENTATION_NAMES]
        counts = Counter(sorted(map(get_extension, candidates)))
        extension = max(counts, key=counts.__getitem__, default="")
        files = sorted(file for file in candidates if get_extension(file) == extension)
    if not files:
        clause = f" that matches {' or '.join(layout.pattern)}" if layout.pattern else ""
        raise SedcatError(f"{path} holds no template file{clause}.")
    numbers = [layout.match_path(file) or {} for file in files]
    names = tuple(name for name in numbers[0] if all(name in other for other in numbers))
    chunks = []
    for file, file_numbers in zip(files, numbers, strict=True):
        (sed,) = parse_file(file, contents[file], {}, layout, units)
        values = np.array([[file_numbers[name] for name in names]])
        chunks.append(SedChunk(values, sed.wavelength_um, sed.flux, [file].__getitem__))
    # Without a pattern, any file may be a template, so every one that is left out is listed.
    unread = sorted(set(candidates) - set(files))
    notes = describe_ignored_files(unread, sorted(set(contents) - set(candidates)), layout)
    return LibrarySource(
        layout, names, lambda: chunks, units.flux_unit, notes, tuple(unread), _name_files(files)
    )


def sort_templates(library: Library) -> Library:
    """Order templates by their first principal component, and number them from 0.

    A fit samples the template's index, and converges faster if neighbours have similar SEDs.
    """
    grid = np.log(library.wavelength_um)
    probes = np.searchsorted(grid, np.linspace(grid[0], grid[-1], 200)).clip(max=len(grid) - 1)
    power = library.flux[:, probes] / library.wavelength_um[probes]
    log_shape = np.log10(power / (power.max(axis=1, keepdims=True) + 1e-300) + 1e-3)
    scores, _, vectors = np.linalg.svd(log_shape - log_shape.mean(axis=0), full_matrices=False)
    # The sign of a singular vector is arbitrary: choose blue to red.
    order = np.argsort(scores[:, 0] * np.sign(vectors[0] @ np.linspace(-1, 1, 200)), kind="stable")
    count = len(order)
    return replace(
        library,
        parameters=(LibraryParameter("template", "", "Index of the template", 0, count),),
        values=np.arange(count, dtype=float)[:, None],
        flux=library.flux[order],
        property_values=library.property_values[order],
        template_names=tuple(library.template_names[index] for index in order),
    )


def _name_files(files: list[str]) -> tuple[str, ...]:
    """Return file names without extensions, with as many directories as make them unique."""
    parts = [file[: len(file) - len(get_extension(file))].split("/") for file in files]
    for depth in range(1, max(map(len, parts)) + 1):
        names = tuple("/".join(part[-depth:]) for part in parts)
        if len(set(names)) == len(names):
            return names
    return tuple(files)
