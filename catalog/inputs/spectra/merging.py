"""Classify each new spectrum as a duplicate, a correction or an additional segment."""

from collections import defaultdict
from dataclasses import dataclass, field
from math import log
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
import pyarrow as pa

from sedcat.inputs.spectra.spectrum import Spectrum
from sedcat.inputs.storage import fetch_objects
from sedcat.inputs.summary import ImportSummary, describe_homonym, format_list
from sedcat.processors.arrays import Float64Array
from sedcat.schemas.errors import SedcatError

if TYPE_CHECKING:
    from sedcat.store.snapshot import Snapshot
    from sedcat.store.transaction import Transaction


@dataclass(eq=False)
class SegmentInfo:
    """Metadata of a stored or new spectrum."""

    object: str
    name: str
    source: str
    origin: str
    digest: str
    low_um: float
    high_um: float
    new: Spectrum | None = None
    given_now: bool = False

    def compute_overlap(self, other: SegmentInfo) -> tuple[float, float]:
        """Return the overlap in log wavelength, as fractions of the union and the shorter range."""
        if (self.low_um, self.high_um) == (other.low_um, other.high_um):
            return 1.0, 1.0
        spans = [log(s.high_um / s.low_um) for s in (self, other)]
        overlap = log(min(self.high_um, other.high_um) / max(self.low_um, other.low_um))
        return (overlap / (sum(spans) - overlap), overlap / min(spans)) if overlap > 0 else (0, 0)

    def has_same_range(self, other: SegmentInfo) -> bool:
        return self.compute_overlap(other)[0] > 0.5


@dataclass
class SpectrumChange:
    added: list[SegmentInfo] = field(default_factory=list)
    removed: list[SegmentInfo] = field(default_factory=list)

    def apply_to(self, transaction: Transaction) -> None:
        if self.removed:
            keys = [segment.digest + segment.object for segment in self.removed]
            transaction.delete_rows(
                "spectra", "digest || object IN (SELECT unnest($keys))", keys=keys
            )
        if self.added:
            transaction.append_rows("spectra", _build_rows(self.added))


def read_stored_segments(snapshot: Snapshot, names: pl.Series) -> dict[str, list[SegmentInfo]]:
    columns = "object, segment, source, origin, digest, first_um, last_um"
    rows = fetch_objects(snapshot, "spectra", names, f"{columns}, rest_wavelengths, frame_redshift")
    objects = fetch_objects(snapshot, "objects", rows["object"], "object, redshift")
    stretch = 1 + pl.coalesce("frame_redshift", "redshift", 0) * pl.col("rest_wavelengths")
    rows = rows.join(objects, "object", "left", maintain_order="left")
    segments = defaultdict(list)
    for row in rows.with_columns(pl.col("first_um", "last_um") * stretch)[:, :7].iter_rows():
        segments[row[0]].append(SegmentInfo(*row))
    return segments


@dataclass
class SpectrumPlanner:
    """Builds the change that new spectra make, one object at a time."""

    snapshot: Snapshot
    summary: ImportSummary
    overwrite: bool
    keep_both: bool
    change: SpectrumChange = field(default_factory=SpectrumChange)
    conflicts: list[tuple[SegmentInfo, SegmentInfo]] = field(default_factory=list)
    averaged: list[str] = field(default_factory=list)

    def plan_spectra(self, spectra: list[Spectrum]) -> SpectrumChange:
        """The spectra's object names must be canonical."""
        names = pl.Series([spectrum.object for spectrum in spectra]).unique()
        redshifts = dict(fetch_objects(self.snapshot, "objects", names, "object, redshift").rows())
        stored, new_segments = read_stored_segments(self.snapshot, names), defaultdict(list)
        for spectrum in spectra:
            name = spectrum.object
            new_segments[name].append(_make_segment(spectrum, name, redshifts.get(name)))
        for name, new in new_segments.items():
            self._merge_segments(new, stored[name])
        self._deduplicate_rounded_spectra()
        if self.conflicts:
            raise SedcatError(_describe_conflicts(self.conflicts))
        if self.change.removed:
            corrected = format_list(f"{old.object} ({old.source})" for old in self.change.removed)
            self.summary.notes.append(f"Replaced the earlier spectra of {corrected}.")
        if self.averaged:
            self.summary.notes.append(
                f"Averaged with another spectrum where they overlap: {format_list(self.averaged)}."
            )
        return self.change

    def _merge_segments(self, new: list[SegmentInfo], current: list[SegmentInfo]) -> None:
        known = {segment.digest: segment for segment in current}
        fresh = [s for s in new if known.setdefault(s.digest, s) is s]
        for segment in new:
            known[segment.digest].given_now = True
        outdated = [old for old in current if self._is_outdated(old, new)]
        current = [old for old in current if old not in outdated]
        for segment in fresh:
            others = [other for other in current if not _are_from_one_table(segment, other)]
            conflicting = [] if self.keep_both else list(filter(segment.has_same_range, others))
            self.conflicts += [(segment, rival) for rival in conflicting]
            if not conflicting and any(segment.compute_overlap(other)[1] > 0.5 for other in others):
                self.averaged.append(segment.object)
            segment.name = make_unique_name(segment.name, current)
            current.append(segment)
        self.change.added += fresh
        self.change.removed += outdated
        self.summary.unchanged += len(new) - len(fresh)
        self.summary.replaced += len(outdated)
        self.summary.added += max(len(fresh) - len(outdated), 0)

    def _is_outdated(self, old: SegmentInfo, new: list[SegmentInfo]) -> bool:
        same_file = old.origin and any(old.origin == segment.origin for segment in new)
        covered = self.overwrite and any(old.compute_overlap(segment)[1] > 0.5 for segment in new)
        return not old.given_now and bool(same_file or covered)

    def _deduplicate_rounded_spectra(self) -> None:
        """Drop new spectra that equal a conflicting one within print precision."""
        if not self.conflicts:
            return
        rows = self.snapshot.fetch_arrow(
            "SELECT object, digest, wavelength_um, flux_jy, error_jy FROM internal.spectra "
            "WHERE object IN (SELECT unnest($names))",
            names=[segment.object for segment, _ in self.conflicts],
        )
        keys = zip(rows["object"].to_pylist(), rows["digest"].to_pylist(), strict=True)
        row_of = {key: row for row, key in enumerate(keys)}

        def get_arrays(segment: SegmentInfo) -> tuple[Float64Array, ...]:
            if segment.new:
                return segment.new.to_observed_frame(0.0)
            row = row_of[segment.object, segment.digest]
            return tuple(np.array(column[row].as_py(), float) for column in rows.columns[2:])

        copies = {a for a, b in self.conflicts if a.new and a.new.is_rounded_copy(*get_arrays(b))}
        self.conflicts = [(a, b) for a, b in self.conflicts if a not in copies]
        self.change.added = [segment for segment in self.change.added if segment not in copies]
        self.summary.added = max(self.summary.added - len(copies), 0)
        self.summary.unchanged += len(copies)


def _make_segment(spectrum: Spectrum, name: str, redshift: float | None) -> SegmentInfo:
    wavelength = spectrum.to_observed_frame(redshift or 0.0)[0]
    return SegmentInfo(
        name,
        spectrum.segment or spectrum.source,
        spectrum.source,
        spectrum.origin,
        spectrum.digest,
        float(wavelength[0]),
        float(wavelength[-1]),
        spectrum,
    )


def _are_from_one_table(a: SegmentInfo, b: SegmentInfo) -> bool:
    """Segments with different labels in one table never conflict."""
    return b.given_now and a.origin == b.origin and a.name != b.name


def make_unique_name(name: str, current: list[SegmentInfo]) -> str:
    taken = {segment.name for segment in current}
    options = (name, *(f"{name} ({number})" for number in range(2, len(taken) + 2)))
    return next(option for option in options if option not in taken)


def _describe_conflicts(conflicts: list[tuple[SegmentInfo, SegmentInfo]]) -> str:
    lines = [
        f"  {a.object}: {a.source} ({a.low_um:.3g}-{a.high_um:.3g} um) and "
        f"{'' if b.given_now else 'the stored '}{b.source} ({b.low_um:.3g}-{b.high_um:.3g} um)"
        + describe_homonym(b.source, a.source, a.origin)
        for a, b in conflicts
    ]
    if len(lines) > 10:
        lines[10:] = [f"  and {len(lines) - 10:,} more"]
    advice = "Give --keep-both if they are separate observations, to be averaged; "
    if all(b.given_now for _, b in conflicts):
        advice += "otherwise add only one."
    else:
        advice += "give --replace if the new one is a correction."
    head = "Nothing was added: these spectra cover the same range with different values."
    return "\n".join([head, *lines, advice])


def _build_rows(segments: list[SegmentInfo]) -> pa.Table:
    segments = sorted(segments, key=lambda segment: segment.object)
    spectra = [segment.new for segment in segments if segment.new]
    offsets = pa.array(np.cumsum([0, *(len(s.flux_jy) for s in spectra)]), pa.int32())
    arrays = {
        name: pa.ListArray.from_arrays(offsets, np.concatenate([getattr(s, name) for s in spectra]))
        for name in ("wavelength_um", "flux_jy", "error_jy")
    }
    return pa.table(
        {
            "object": [s.object for s in segments],
            "segment": [s.name for s in segments],
            "source": [s.source for s in segments],
            "origin": [s.origin for s in segments],
            "digest": [s.digest for s in segments],
            "rest_wavelengths": [s.frame.rest for s in spectra],
            "flux_power": [s.frame.flux_power for s in spectra],
            "frame_redshift": [s.frame.redshift for s in spectra],
            "first_um": [s.wavelength_um[0] for s in spectra],
            "last_um": [s.wavelength_um[-1] for s in spectra],
            **arrays,
        }
    )
