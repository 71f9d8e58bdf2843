"""Merge new photometry with the stored rows, in batches of objects."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import polars as pl

from sedcat.inputs.photometry.reading import Points
from sedcat.inputs.photometry.repeats import (
    KEY,
    MAX_LISTED_CONFLICTS,
    VALUES,
    add_comparison_columns,
    describe_band,
    resolve_repeats,
)
from sedcat.inputs.progress import track_progress
from sedcat.inputs.storage import append_by_object, delete_objects, fetch_objects
from sedcat.inputs.summary import ImportSummary, describe_homonym, format_count
from sedcat.inputs.tables.raw import RawTable
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.tables.inputs import PHOTOMETRY
from sedcat.store.snapshot import Snapshot
from sedcat.store.transaction import Transaction

COLUMNS = [column.name for column in PHOTOMETRY.columns]
BATCH_POINTS = 400_000
_LOW_CARDINALITY = pl.col("band", "source", "origin")


@dataclass
class PhotometryChange:
    batches: list[tuple[pl.Series, pl.DataFrame]] = field(default_factory=list)
    """Pairs of the objects whose stored rows are deleted, and the rows that are then appended."""

    def add_batch(self, deleted: pl.Series, rows: pl.DataFrame) -> None:
        if len(deleted) or len(rows):
            rows = rows.select(COLUMNS).sort("object", "band", "wavelength_um", "flux_jy")
            self.batches.append((deleted, rows.with_columns(_LOW_CARDINALITY.cast(pl.Categorical))))

    def apply_to(self, transaction: Transaction) -> None:
        for deleted, rows in track_progress("Writing", self.batches):
            delete_objects(transaction, "photometry", deleted)
            append_by_object(
                transaction, "photometry", rows.with_columns(_LOW_CARDINALITY.cast(pl.String))
            )


def read_stored_points(snapshot: Snapshot, names: pl.Series) -> pl.DataFrame:
    return add_comparison_columns(fetch_objects(snapshot, "photometry", names))


def plan_photometry(
    snapshot: Snapshot,
    points: Points,
    canonical_names: pl.Series,
    table: RawTable,
    summary: ImportSummary,
    overwrite: bool,
) -> PhotometryChange:
    """`canonical_names` is the catalogue's spelling of each of `points.names`."""
    names = canonical_names.unique().sort()
    ranks = (canonical_names.rank("dense") - 1).to_numpy()[points.frame["object_index"].to_numpy()]
    order = np.argsort(ranks, kind="stable").astype(np.uint32)
    ranks = ranks[order]
    first_ranks = np.unique(np.r_[0, ranks[BATCH_POINTS::BATCH_POINTS], len(names)])
    change = PhotometryChange()
    for low, high in track_progress("Merging", list(pairwise(first_ranks.tolist()))):
        batch = slice(*np.searchsorted(ranks, [low, high]))
        new = points.frame[order[batch]].with_columns(
            pl.col("band").cast(pl.String),
            object=names.gather(ranks[batch]),
            source=pl.lit(table.source),
            origin=pl.lit(table.origin),
        )
        new = resolve_repeats(add_comparison_columns(new), table, summary)
        stored = read_stored_points(snapshot, names[low:high])
        change.add_batch(*_merge_batch(new, stored, table, summary, overwrite))
    return change


def _merge_batch(
    new: pl.DataFrame,
    stored: pl.DataFrame,
    table: RawTable,
    summary: ImportSummary,
    overwrite: bool,
) -> tuple[pl.Series, pl.DataFrame]:
    """Return the objects whose stored rows are rewritten, and the rows to append."""
    if stored.is_empty():
        summary.added += len(new)
        return stored["object"], new

    def select_rows(
        rows: pl.DataFrame, other: pl.DataFrame, on: list[str], how: str
    ) -> pl.DataFrame:
        return rows.join(other, on, how, nulls_equal=True, maintain_order="left")  # type: ignore[arg-type]

    options, stored = table.options, stored.with_row_index()
    # An in-memory table has an empty origin, which identifies nothing.
    is_own = (pl.col("origin") == table.origin) & bool(table.origin)
    fresh = select_rows(new, stored, KEY + VALUES, "anti")
    stale = select_rows(stored, new, KEY + VALUES, "anti")
    replaced = select_rows(stale, new, KEY, "semi")
    if not overwrite:
        foreign = select_rows(replaced.filter(~is_own), fresh, KEY, "semi")
        if len(foreign) and options.repeats != "keep":
            raise _make_conflict_error(fresh, foreign, table)
        replaced = replaced.filter(is_own)
    # A selection says nothing about the rest of the file.
    is_complete = not (options.where or options.only_mapped)
    withdrawn = select_rows(stale.filter(is_own & is_complete), new, KEY, "anti")
    n_replacing = len(select_rows(fresh, replaced, KEY, "semi"))
    summary.added += len(fresh) - n_replacing
    summary.replaced += n_replacing
    summary.unchanged += len(new) - len(fresh)
    for rows, label in ((replaced, "Replaced"), (withdrawn, "Removed, as no longer in the file")):
        examples = rows.select(KEY).head(MAX_LISTED_CONFLICTS).iter_rows()
        summary.add_items(
            label, [f"{o} {describe_band(*band)}" for o, *band in examples], len(rows)
        )
    removed = [replaced, withdrawn]
    if overwrite and table.origin:
        # A moved file takes over its unchanged rows too, so it needs --replace only once.
        homonyms = stored.filter(~is_own, source=table.source)
        removed.append(select_rows(homonyms, new, KEY + VALUES, "semi"))
        fresh = pl.concat([fresh, select_rows(new, homonyms, KEY + VALUES, "semi")])
    removed_rows = pl.concat(removed)
    kept = select_rows(stored, removed_rows, ["object"], "semi")
    kept = select_rows(kept, removed_rows, ["index"], "anti")
    return removed_rows["object"].unique(), pl.concat([kept[COLUMNS], fresh[COLUMNS]])


def _make_conflict_error(fresh: pl.DataFrame, stored: pl.DataFrame, table: RawTable) -> SedcatError:
    conflicts = fresh.join(stored, KEY, suffix="_stored", nulls_equal=True, maintain_order="left")
    lines = [
        f"  {r['object']}, {describe_band(r['band'], r['wavelength_um'])}: {r['flux_jy']:.6g} Jy "
        f"in {table.describe_row(r['row'])}, {r['flux_jy_stored']:.6g} Jy from "
        f"{r['source_stored']}{describe_homonym(r['source_stored'], table.source, table.origin)}"
        for r in conflicts.head(MAX_LISTED_CONFLICTS).iter_rows(named=True)
    ]
    head = f"{format_count(len(conflicts), 'point')} in conflict with stored photometry:"
    advice = (
        "Nothing was added. Give --replace to overwrite the stored values, "
        "or --repeats keep to fit both."
    )
    return table.make_error("\n".join([head, *lines, advice]))
