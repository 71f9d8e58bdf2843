"""Reads binned spectra from a catalogue, for comparisons that are not stored."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
import pyarrow as pa

from sedcat import queries
from sedcat.inputs.names import find_object, make_name_key
from sedcat.inputs.options import ReadOptions
from sedcat.inputs.spectra.reading import read_spectra
from sedcat.inputs.summary import ImportSummary, format_list
from sedcat.inputs.tables.sources import expand_sources, read_table
from sedcat.processors.physics.binning import Segment
from sedcat.processors.similarity.compare import compare_spectra
from sedcat.processors.similarity.curves import compute_pair_curves
from sedcat.processors.similarity.spectra import Spectra, bin_opacity, bin_spectrum
from sedcat.schemas.errors import SedcatError, Skip
from sedcat.store.snapshot import Snapshot

_BINNED = queries.read_query("pending", "similarity_spectra")
_RUN = "`sedcat run CAT --only similarity`"


def read_segments(
    sources: Sequence[Any], redshift: float, reading: Mapping[str, Any]
) -> list[Segment]:
    """One object's spectra, in the observed frame."""
    if not (math.isfinite(redshift) and redshift > -1):
        raise SedcatError(f"redshift must be a finite number greater than -1, got {redshift}.")
    if not (found := expand_sources(sources)):
        raise SedcatError("Give at least one file or table with a spectrum.")
    segments: dict[str, Segment] = {}
    for source in found:
        table = read_table(source, ReadOptions(**reading))
        table.keywords.setdefault("OBJECT", "the spectrum")
        spectra = read_spectra(table, ImportSummary("spectrum"))
        names = {make_name_key(spectrum.object): spectrum.object for spectrum in spectra}
        if len(names) > 1:
            raise table.make_error(
                f"holds {format_list(names.values())}. Match one object at a time."
            )
        segments |= {spectrum.digest: spectrum.to_observed_frame(redshift) for spectrum in spectra}
    return list(segments.values())


def find_closest_matches(
    snapshot: Snapshot, segments: list[Segment], redshift: float, n: int
) -> pl.DataFrame:
    if n < 1:
        raise SedcatError(f"n must be at least 1, got {n}.")
    [(pending_count,)] = snapshot.fetch_rows(
        "SELECT count(*) FROM internal.work WHERE processor = 'binning' AND state = 'pending'"
    )
    if pending_count:
        raise SedcatError(
            f"{pending_count:,} of the catalogue's spectra are not binned. Run {_RUN}."
        )
    rows = snapshot.fetch_arrow(_BINNED)
    if not len(rows):
        raise SedcatError("The catalogue has no spectra to compare with. See the view `skipped`.")

    settings = snapshot.get_settings().similarity
    opacity = bin_opacity(settings)
    try:
        binned = pa.Table.from_pylist([bin_spectrum(segments, redshift, settings, opacity)])
    except Skip as reason:
        raise SedcatError(f"The spectrum cannot be compared: {reason}.") from None
    spectrum, known = (Spectra.from_rows(table, settings) for table in (binned, rows))
    pairs = compare_spectra(spectrum, known, opacity, settings)
    if not len(pairs["b"]):
        raise SedcatError(
            f"No spectrum in the catalogue shares {settings.min_bins} usable bins with this one "
            "(similarity.min_bins)."
        )
    other = pl.Series("other", rows["object"].take(pairs["b"]))
    frame = pl.DataFrame(pairs).drop("a", "b").insert_column(0, other)
    return frame.sort("log10_r", "other").head(n)


def load_pair_curves(snapshot: Snapshot, object_a: str, object_b: str) -> pl.DataFrame:
    settings = snapshot.get_settings().similarity
    a, b = (
        Spectra.from_rows(_load_binned_spectrum(snapshot, name), settings)
        for name in (object_a, object_b)
    )
    return pl.DataFrame(compute_pair_curves(a, b, settings))


def _load_binned_spectrum(snapshot: Snapshot, name: str) -> pa.Table:
    name = find_object(snapshot, name)
    if len(rows := snapshot.fetch_arrow("FROM binned_spectra WHERE object = $name", name=name)):
        return rows
    work = snapshot.fetch_rows(
        "SELECT reason FROM internal.work WHERE processor = 'binning' AND object = $name", name=name
    )
    reason = (work[0][0] or f"it is not binned yet; run {_RUN}") if work else "it has no spectrum"
    raise SedcatError(f"{name} cannot be compared: {reason}.")
