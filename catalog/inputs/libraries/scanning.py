"""The first pass of an import: validates every SED, and determines parameters and wavelengths."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from sedcat.inputs.libraries.properties import build_properties
from sedcat.inputs.libraries.source import LibrarySource, SedChunk
from sedcat.inputs.libraries.spectra import merge_wavelength_grids, resample_flux, validate_chunk
from sedcat.processors.emulators.library import (
    Array,
    Library,
    LibraryParameter,
    integrate_luminosity,
)
from sedcat.processors.emulators.targets import is_geometric
from sedcat.schemas.errors import SedcatError

# Names of a fit's own component parameters. An absolute library may define `log_l`.
_RESERVED_NAMES = ("log_l", "log_lir", "screen_av")
# SEDs with equal parameters are two runs of one model if they agree within this fraction of their
# luminosity, and if such pairs are at most _MAX_NEAR_DUPLICATE_FRACTION of the library.
_DUPLICATE_TOLERANCE = 0.05
_MAX_NEAR_DUPLICATE_FRACTION = 0.01


class LibraryScan:
    """A validated library. `library` omits the fluxes, which `iter_batches` reads again."""

    def __init__(self, name: str, source: LibrarySource) -> None:
        self._source = source
        self.notes = list(source.notes)
        fluxes = hashlib.sha256()
        values, totals = [], []
        self._grids: dict[bytes, str] = {}
        for chunk in self._iter_chunks():
            fluxes.update(np.ascontiguousarray(chunk.flux).data)
            values.append(chunk.values)
            totals.append(integrate_luminosity(chunk.wavelength_um, chunk.flux))
            self._grids.setdefault(chunk.wavelength_um.tobytes(), chunk.origin(0))
        if not any(total.any() for total in totals):
            raise SedcatError("The library has no SED with any flux.")
        all_values, layout = np.concatenate(values), source.layout
        property_columns = layout.list_property_columns()
        is_parameter = [name not in property_columns for name in source.parameter_names]
        self._names = tuple(compress(source.parameter_names, is_parameter))
        parameter_values = _merge_rounded_values(all_values[:, is_parameter])
        if layout.templates:
            self._check_template_names()
            self._names, parameter_values = (), np.arange(len(all_values))[:, None]
        self._kept = self._select_usable_rows(parameter_values, np.concatenate(totals))
        properties, property_values = build_properties(source, all_values[self._kept])
        kept_values = parameter_values[self._kept][:, : len(self._names)]
        is_varied = np.ptp(kept_values, axis=0) > 0
        self.library = Library(
            name,
            self._build_parameters(kept_values, is_varied),
            kept_values[:, is_varied],
            self._merge_wavelength_grids(),
            np.empty((0, 0)),
            layout.absolute,
            layout.citation,
            layout.description,
            source.flux_unit,
            "templates" if layout.templates else "emulated",
            properties,
            property_values,
            tuple(compress(source.template_names, self._kept)),
        )
        _check_names(self.library)
        _check_independent(self.library)
        identity = (name, layout.absolute, self.library.parameters, *properties)
        parts = (repr(identity).encode(), parameter_values.tobytes(), property_values.tobytes())
        for part in (*parts, *self._grids):
            fluxes.update(part)
        self.digest = fluxes.hexdigest()[:32]

    def iter_batches(self) -> Iterator[Array]:
        """Yield the fluxes (n, W) of consecutive SEDs, on the library's wavelengths."""
        start = 0
        for chunk in self._iter_chunks():
            kept = self._kept[start : start + len(chunk.flux)]
            yield resample_flux(chunk.wavelength_um, chunk.flux[kept], self.library.wavelength_um)
            start += len(kept)

    def load_library(self) -> Library:
        """Return the library with all its fluxes in memory."""
        return replace(self.library, flux=np.concatenate(list(self.iter_batches())))

    def _check_template_names(self) -> None:
        for name, count in Counter(self._source.template_names).items():
            if count > 1:
                raise SedcatError(f"{count} templates have the name {name!r}. Make names unique.")
        if self._names:
            self.notes.append(f"Ignored {', '.join(self._names)}: templates have no parameters.")

    def _iter_chunks(self) -> Iterator[SedChunk]:
        return (
            validate_chunk(chunk, self._source.parameter_names)
            for chunk in self._source.iter_chunks()
        )

    def _describe_row(self, row: int) -> str:
        for chunk in self._source.iter_chunks():
            if row < len(chunk.flux):
                break
            row -= len(chunk.flux)
        return chunk.origin(row)

    def _select_usable_rows(self, values: Array, totals: Array) -> Array:
        """Return a mask that excludes SEDs with zero flux, and duplicates."""
        kept: Array = totals > 0
        if not kept.all():
            example = self._describe_row(int(kept.argmin()))
            self.notes.append(f"Left out {(~kept).sum():,} SEDs with no flux, such as: {example}.")
        rows = np.flatnonzero(kept)
        if values.shape[1]:
            rows = rows[np.lexsort(values[rows].T)]
        repeats = np.flatnonzero((values[rows[1:]] == values[rows[:-1]]).all(axis=1))
        first, duplicate = rows[repeats], rows[repeats + 1]
        if len(duplicate):
            self._check_duplicates(first, duplicate, len(rows))
        kept[duplicate] = False
        return kept

    def _check_duplicates(self, first: Array, duplicate: Array, sed_count: int) -> None:
        """Raise unless the SEDs at `first` and `duplicate`, whose parameters are equal, agree."""
        seds = self._read_rows(np.union1d(first, duplicate))
        pairs = [
            (seds[a], seds[b]) for a, b in zip(first.tolist(), duplicate.tolist(), strict=True)
        ]
        differences = np.array([_compute_relative_difference(*pair) for pair in pairs])
        inexact = np.flatnonzero(differences > 1e-9)
        # Many near-duplicates indicate a parameter that the layout omits.
        is_systematic = len(inexact) > _MAX_NEAR_DUPLICATE_FRACTION * sed_count
        if is_systematic or differences.max() > _DUPLICATE_TOLERANCE:
            a, b = (sed.origin(0) for sed in pairs[differences.argmax()])
            raise SedcatError(
                f"Two different SEDs have the same parameters "
                f"({', '.join(self._names) or 'none'}): {a}; {b}. Add a numeric parameter "
                "that tells them apart, or import them with --templates."
            )
        for index in inexact:
            kept, dropped = (sed.origin(0) for sed in pairs[index])
            self.notes.append(
                f"Left out {dropped}, which has the parameters of {kept} and differs from it by "
                f"{differences[index]:.1%} of its luminosity."
            )
        if exact_count := len(pairs) - len(inexact):
            self.notes.append(f"Left out {exact_count:,} exact repeats.")

    def _read_rows(self, rows: Array) -> dict[int, SedChunk]:
        """Return a one-SED chunk for each index in the sorted array `rows`."""
        seds, start = {}, 0
        for chunk in self._iter_chunks():
            stop = start + len(chunk.flux)
            for row in rows[np.searchsorted(rows, start) : np.searchsorted(rows, stop)].tolist():
                index = [row - start]
                origin = [chunk.origin(row - start)].__getitem__
                seds[row] = SedChunk(
                    chunk.values[index], chunk.wavelength_um, chunk.flux[index], origin
                )
            start = stop
        return seds

    def _build_parameters(self, values: Array, is_varied: Array) -> tuple[LibraryParameter, ...]:
        parameters = []
        for name, column, varies in zip(self._names, values.T, is_varied, strict=True):
            if varies:
                layout = self._source.layout.get_parameter(name)
                limits = float(column.min()), float(column.max())
                parameters.append(
                    LibraryParameter(
                        name, layout.unit, layout.description, *limits, is_geometric(column)
                    )
                )
            else:
                self.notes.append(f"{name} is always {column[0]:g}, so it is not a parameter.")
        return tuple(parameters)

    def _merge_wavelength_grids(self) -> Array:
        is_template_set = self._source.layout.templates
        merged = merge_wavelength_grids(self._grids, crop=not is_template_set)
        if len(self._grids) > 1:
            self.notes.append(
                f"The SEDs have different wavelengths, and were put on {len(merged):,} common ones "
                f"from {merged[0]:g} to {merged[-1]:g} um."
            )
            ends = np.array([np.frombuffer(grid)[[0, -1]] for grid in self._grids])
            low, high = ends[:, 0].max(), ends[:, 1].min()
            if low > merged[0] or high < merged[-1]:
                self.notes.append(
                    f"A template has no flux outside its own range. The latest starts at {low:g} "
                    f"um, and the earliest ends at {high:g} um."
                )
        return merged


def _check_names(library: Library) -> None:
    names = [entry.name for entry in library.parameters + library.properties]
    for name in names:
        is_own_amplitude = (
            name == "log_l" and library.absolute and name in names[: len(library.parameters)]
        )
        if (
            "." in name
            or names.count(name) > 1
            or (name in _RESERVED_NAMES and not is_own_amplitude)
        ):
            raise SedcatError(
                f"Rename the parameter {name!r}. Names must be unique and have no full stop, and "
                f"fits reserve {', '.join(_RESERVED_NAMES)}."
            )


def _compute_relative_difference(first: SedChunk, second: SedChunk) -> float:
    """Return the integral of the absolute difference, divided by the luminosity of `first`."""
    wavelength = first.wavelength_um
    difference = np.abs(resample_flux(second.wavelength_um, second.flux, wavelength) - first.flux)
    return float(
        (
            integrate_luminosity(wavelength, difference)
            / integrate_luminosity(wavelength, first.flux)
        )[0]
    )


def _check_independent(library: Library) -> None:
    """Raise if a parameter, such as a row number, is a function of the other parameters."""
    if len(library.parameters) < 2:
        return
    ranks = [np.unique(column, return_inverse=True)[1] for column in library.values.T]
    variances, directions = np.linalg.eigh(np.corrcoef(ranks))
    if variances[0] < 1e-12:
        involved = zip(library.parameters, np.abs(directions[:, 0]) > 1e-9, strict=True)
        names = ", ".join(parameter.name for parameter, is_involved in involved if is_involved)
        raise SedcatError(
            f"The parameters {names} do not vary independently: one of them follows from the "
            "others. Declare it with --property or --scaling-property, or leave it out by "
            "dropping its column or with * in the pattern."
        )


def _merge_rounded_values(values: Array) -> Array:
    """Replace grid values that differ by rounding error (60.1, 60.0999999) with their mode."""
    for column in values.T:
        levels, index, counts = np.unique(column, return_inverse=True, return_counts=True)
        if 2 * len(levels) <= len(column):
            is_distinct = np.diff(levels) > 1e-7 * np.abs(levels[1:]) + 1e-14 * np.ptp(levels)
            plane = np.r_[0, np.cumsum(is_distinct)]
            mode_index = np.lexsort((counts, plane))[np.r_[is_distinct, True]]
            column[:] = levels[mode_index][plane][index]
    return values
