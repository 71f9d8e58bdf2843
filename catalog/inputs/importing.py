"""Import objects, spectra or photometry: read the sources, plan the change, and commit it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

import polars as pl

from sedcat.inputs.diagnostics import read_or_diagnose
from sedcat.inputs.name_index import canonicalize_names, fetch_redshifts
from sedcat.inputs.objects.merging import plan_objects
from sedcat.inputs.objects.reading import read_objects
from sedcat.inputs.options import ReadOptions
from sedcat.inputs.pending_objects import report_pending_objects
from sedcat.inputs.photometry.bands import BandResolver, read_user_filters
from sedcat.inputs.photometry.merging import plan_photometry
from sedcat.inputs.photometry.reading import read_photometry
from sedcat.inputs.saved_options import restore_options
from sedcat.inputs.spectra.crossmatch import assign_objects
from sedcat.inputs.spectra.merging import SpectrumPlanner
from sedcat.inputs.spectra.reading import read_spectra
from sedcat.inputs.summary import ImportSummary
from sedcat.inputs.tables.raw import RawTable
from sedcat.inputs.tables.sources import expand_sources, read_each, read_table
from sedcat.runner.editing import edit_inputs
from sedcat.schemas.errors import SedcatError
from sedcat.store.snapshot import Snapshot
from sedcat.store.store import Store
from sedcat.store.transaction import Transaction


class _Change(Protocol):
    def apply_to(self, transaction: Transaction) -> None: ...


def import_objects(
    store: Store, source: Any, options: ReadOptions, *, replace: bool = False, dry_run: bool = False
) -> ImportSummary:
    summary = ImportSummary("object", dry_run)

    def plan_table(snapshot: Snapshot, table: RawTable, summary: ImportSummary) -> _Change:
        return plan_objects(snapshot, read_objects(table, summary), summary, replace)

    return _import_table(store, "objects", source, options, summary, plan_table)


def import_spectra(
    store: Store,
    sources: Sequence[Any],
    options: ReadOptions,
    *,
    replace: bool = False,
    keep_both: bool = False,
    dry_run: bool = False,
) -> ImportSummary:
    if not (files := expand_sources(sources)):
        raise SedcatError("Give at least one file, directory or table of spectra.")
    summary = ImportSummary("spectrum", dry_run)
    by_file = read_each(
        files, lambda source: read_spectra(_read_source(source, options, summary), summary)
    )
    spectra = [spectrum for file_spectra in by_file for spectrum in file_spectra]

    def plan_changes(snapshot: Snapshot) -> list[_Change]:
        assigned = assign_objects(snapshot, spectra, options.match_radius, summary)
        change = SpectrumPlanner(snapshot, summary, replace, keep_both).plan_spectra(assigned)
        report_pending_objects(snapshot, pl.Series([s.object for s in assigned]), summary)
        return [change]

    return _commit_changes(store, summary, plan_changes)


def import_photometry(
    store: Store, source: Any, options: ReadOptions, *, replace: bool = False, dry_run: bool = False
) -> ImportSummary:
    summary = ImportSummary("point", dry_run)

    def plan_table(snapshot: Snapshot, table: RawTable, summary: ImportSummary) -> _Change:
        bands = BandResolver(read_user_filters(snapshot), table)
        points = read_photometry(table, bands, partial(fetch_redshifts, snapshot), summary)
        names = canonicalize_names(snapshot, points.names)
        change = plan_photometry(snapshot, points, names, table, summary, replace)
        report_pending_objects(
            snapshot, names.gather(points.frame["object_index"].unique().sort()), summary
        )
        return change

    return _import_table(store, "photometry", source, options, summary, plan_table)


def _import_table(
    store: Store,
    kind: str,
    source: Any,
    options: ReadOptions,
    summary: ImportSummary,
    plan_table: Callable[[Snapshot, RawTable, ImportSummary], _Change],
) -> ImportSummary:
    """Import one table with its saved options, and report all of its problems at once."""
    table = _read_source(source, options, summary)

    def plan_changes(snapshot: Snapshot) -> list[_Change]:
        def plan_change(table: RawTable, is_trial: bool) -> _Change:
            return plan_table(snapshot, table, ImportSummary(summary.noun) if is_trial else summary)

        saved = restore_options(snapshot, kind, table)
        command = ["sedcat", "add", kind, str(store.catalog_directory)]
        try:
            change = read_or_diagnose(table, plan_change, command)
        except SedcatError as error:
            raise SedcatError(f"{error}\n{saved.note}".rstrip()) from None
        summary.notes += filter(None, [saved.note])
        return [change, saved]

    return _commit_changes(store, summary, plan_changes)


def _commit_changes(
    store: Store, summary: ImportSummary, plan_changes: Callable[[Snapshot], list[_Change]]
) -> ImportSummary:
    """Plan and apply under the write lock. A dry run only plans, and takes no lock."""
    if summary.dry_run:
        try:
            with store.open_snapshot() as snapshot:
                plan_changes(snapshot)
        except SedcatError as error:
            raise SedcatError("\n".join([*summary.readings[:5], str(error)])) from None
        return summary
    with edit_inputs(store) as transaction:
        with transaction.open_snapshot() as snapshot:
            changes = plan_changes(snapshot)
        while changes:
            changes.pop().apply_to(transaction)
    return summary


def _read_source(source: Any, options: ReadOptions, summary: ImportSummary) -> RawTable:
    table = read_table(source, options)
    summary.add_tally("Rows taken for comments because they start with #", table.n_commented_rows)
    return table
