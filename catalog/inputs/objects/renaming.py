"""Move stored spectra and photometry to an object's new name."""

from dataclasses import dataclass, field
from itertools import starmap
from typing import TYPE_CHECKING

import polars as pl

from sedcat.inputs.objects.identities import apply_renames
from sedcat.inputs.photometry import merging as photometry
from sedcat.inputs.photometry.repeats import KEY, VALUES, describe_band
from sedcat.inputs.spectra.merging import make_unique_name, read_stored_segments
from sedcat.inputs.storage import fetch_objects
from sedcat.inputs.summary import format_list
from sedcat.schemas.errors import SedcatError

if TYPE_CHECKING:
    from sedcat.store.snapshot import Snapshot
    from sedcat.store.transaction import Transaction


@dataclass
class Renaming:
    old_names: list[str] = field(default_factory=list)
    spectra: pl.DataFrame | None = None
    points: photometry.PhotometryChange = field(default_factory=photometry.PhotometryChange)

    def apply_to(self, transaction: Transaction) -> None:
        if self.spectra is not None:
            transaction.delete_rows(
                "spectra", "object IN (SELECT unnest($names))", names=self.old_names
            )
            transaction.append_rows("spectra", self.spectra.to_arrow())
        self.points.apply_to(transaction)


def plan_renaming(snapshot: Snapshot, renamed: pl.DataFrame) -> Renaming:
    """`renamed` has the columns `old` and `new`. Raises if data conflict under the new name."""
    if renamed.is_empty():
        return Renaming()
    with_spectra = fetch_objects(snapshot, "spectra", renamed["old"], "object")["object"]
    moved = renamed.filter(pl.col("old").is_in(with_spectra.implode()))
    return Renaming(
        moved["old"].to_list(),
        _rename_spectra(snapshot, moved),
        _rename_photometry(snapshot, renamed),
    )


def _rename_spectra(snapshot: Snapshot, renamed: pl.DataFrame) -> pl.DataFrame | None:
    if renamed.is_empty():
        return None
    segments, moves = read_stored_segments(snapshot, pl.concat(renamed.get_columns())), []
    for old, name in renamed.iter_rows():
        held = segments[name]
        digests, already = {segment.digest for segment in held}, list(held)
        for segment in (s for s in segments[old] if s.digest not in digests):
            if conflicts := [other.source for other in already if segment.has_same_range(other)]:
                raise _make_conflict_error(
                    old, name, f"spectra ({segment.source}, {conflicts[0]})", "spectra"
                )
            segment.name = make_unique_name(segment.name, held)
            held.append(segment)
            moves.append((old, segment.digest, name, segment.name))
    rows = snapshot.fetch_arrow(
        "SELECT * EXCLUDE (segment) FROM stored.spectra WHERE object IN (SELECT unnest($names))",
        names=renamed["old"].to_list(),
    )
    schema = dict.fromkeys(["object", "digest", "name", "segment"], pl.String)
    moved = pl.DataFrame(rows).join(pl.DataFrame(moves, schema, orient="row"), ["object", "digest"])
    return moved.drop("object").rename({"name": "object"})


def _rename_photometry(snapshot: Snapshot, renamed: pl.DataFrame) -> photometry.PhotometryChange:
    change = photometry.PhotometryChange()
    points = photometry.read_stored_points(snapshot, renamed["old"])
    if points.is_empty():
        return change
    targets = renamed.filter(pl.col("old").is_in(points["object"].implode()))["new"]
    points = pl.concat([photometry.read_stored_points(snapshot, targets), points])
    deleted = points["object"].unique()
    points = points.with_columns(apply_renames(points["object"], renamed), old="object")
    points = points.unique(KEY + VALUES, keep="first", maintain_order=True)
    conflicts = points.filter(
        pl.col("old").n_unique().over(KEY) > 1, pl.col("old") != pl.col("object")
    )
    if len(conflicts):
        old, name = conflicts.select("old", "object").row(0)
        bands = starmap(describe_band, conflicts.filter(old=old)["band", "wavelength_um"].rows())
        raise _make_conflict_error(old, name, f"photometry in {format_list(bands)}", "photometry")
    change.add_batch(deleted, points)
    return change


def _make_conflict_error(old: str, name: str, what: str, kind: str) -> SedcatError:
    return SedcatError(
        f"{old} cannot be joined to {name}: they have different {what}. "
        f"First drop one with `sedcat remove {kind}`."
    )
