"""Assign spectra to objects, by name or by their header position."""

from dataclasses import replace

import polars as pl

from sedcat.inputs.name_index import canonicalize_names, lookup_names
from sedcat.inputs.objects.positions import (
    HINT_RADIUS_ARCSEC,
    describe_matches,
    fetch_positions_near,
    find_neighbors,
)
from sedcat.inputs.spectra.spectrum import Spectrum
from sedcat.inputs.summary import ImportSummary, format_list
from sedcat.schemas.errors import SedcatError
from sedcat.store.snapshot import Snapshot


def assign_objects(
    snapshot: Snapshot, spectra: list[Spectrum], radius_arcsec: float | None, summary: ImportSummary
) -> list[Spectrum]:
    """Give each spectrum its canonical name. Without a radius, only report position matches."""
    names = pl.Series([spectrum.object for spectrum in spectra])
    pairs = _match_positions(snapshot, spectra, names, radius_arcsec or HINT_RADIUS_ARCSEC)
    indices = pairs["object"]
    described = describe_matches(pairs.with_columns(object=names.gather(indices)))
    if len(pairs) and radius_arcsec is None:
        summary.notes.append(f"Named differently but close: {described}. See --match-radius.")
    elif ambiguous := [spectra[index].source for index in indices.filter(indices.is_duplicated())]:
        raise SedcatError(
            f"{format_list(ambiguous)}: several objects are within the radius. "
            "Give a smaller --match-radius, or name the object with --object."
        )
    elif len(pairs):
        summary.notes.append(f"Matched by position: {described}.")
        names = names.scatter(indices, pairs["neighbor"])
    canonical = canonicalize_names(snapshot, names)
    return [replace(s, object=name) for s, name in zip(spectra, canonical, strict=True)]


def _match_positions(
    snapshot: Snapshot, spectra: list[Spectrum], names: pl.Series, radius_arcsec: float
) -> pl.DataFrame:
    """Match spectra with unlisted names. `object` is an index, as pointings can share a name."""
    rows = [(index, *s.position) for index, s in enumerate(spectra) if s.position]
    schema = {"object": pl.Int64, "ra": pl.Float64, "dec": pl.Float64}
    positions = pl.DataFrame(rows, schema, orient="row")
    is_listed = lookup_names(snapshot, names.gather(positions["object"]))["is_listed"]
    positions = positions.filter(~is_listed)
    objects = fetch_positions_near(snapshot, positions, radius_arcsec)
    return find_neighbors(positions, objects, radius_arcsec, max_neighbors=2)
