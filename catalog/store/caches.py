"""Store the output of the slow views: model averages, and `overview`."""

from itertools import batched
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from sedcat import queries
from sedcat.store import views
from sedcat.store.manifest import Manifest
from sedcat.store.parquet import write_data_file
from sedcat.store.snapshot import Snapshot
from sedcat.store.store import Store

# With fewer fits than these, evaluating the view is about as fast as reading a cache.
MIN_FITS_FOR_AVERAGES = 60
MIN_FITS_FOR_OVERVIEW = 1000
CHUNK_OBJECTS = 2000


def compute_batch_averages(
    ledger: pa.Table, tables: dict[str, pa.Table], scopes: pa.Table
) -> pa.Table:
    """Return rows of `stored.averages` for the objects whose fits are all in `tables`.

    It runs in a worker, on the same SQL as the views. `scopes` is `internal.scopes`.
    """
    with Snapshot(Path(), Manifest()) as snapshot:
        snapshot.connection.execute("SET threads = 1")
        snapshot.override_view("internal.scopes", scopes)
        current = ledger.filter(pc.equal(ledger["state"], "done"))
        snapshot.override_view(
            "internal.current", current.append_column("outdated", pa.repeat(False, len(current)))
        )
        for name in ("evidences", "posterior_summaries", "posterior_arrays"):
            snapshot.override_view(f"stored.{name}", tables[name])
        return snapshot.fetch_arrow(queries.read_query("runner", "new_averages"))


def update_caches(store: Store) -> None:
    """Store the missing model averages, and then `overview`. The caller holds the run lock."""
    manifest = Manifest.read_file(store.catalog_directory)
    fit_count = sum(file.rows for file in manifest.get_table_files("evidences"))
    is_cached = manifest.cache_fingerprint == views.compute_cache_fingerprint()
    if is_cached and manifest.get_table_files("overview_cache"):
        return
    if fit_count >= MIN_FITS_FOR_AVERAGES:
        _store_averages(store)
    if fit_count >= MIN_FITS_FOR_OVERVIEW:
        _store_overview(store)


def _store_averages(store: Store) -> None:
    with store.open_snapshot() as snapshot:
        missing = snapshot.fetch_arrow(
            "SELECT DISTINCT object FROM model_comparison "
            "ANTI JOIN internal.stored_average_keys USING (object) ORDER BY object"
        )
    for objects in batched(missing["object"].to_pylist(), CHUNK_OBJECTS, strict=False):
        with store.open_snapshot(objects) as snapshot:
            rows = snapshot.fetch_arrow(queries.read_query("runner", "new_averages"))
        with store.open_transaction() as transaction:
            transaction.append_rows("averages", rows)


def _store_overview(store: Store) -> None:
    with store.open_transaction() as transaction:
        transaction.discard_files(transaction.manifest.get_table_files("overview_cache"))
        with transaction.open_snapshot() as snapshot:
            batches = snapshot.build_relation("FROM internal.overview").to_arrow_reader(100_000)
            cache = write_data_file(store.catalog_directory, "overview_cache", batches)
        transaction.attach_file(cache)
        transaction.manifest.cache_fingerprint = views.compute_cache_fingerprint()
