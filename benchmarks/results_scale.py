"""Disk for each fit, the coordinator's cost for each fit, and `overview` on many fitted objects.

python -m benchmarks.results_scale [--galaxies 25] [--replayed 20000] [--objects 100000]

Real fits of Swift/BAT galaxies give the size and the time of a fit. A Dask worker then returns
those fits again for other objects, in batches of the size that 300 workers would get. For the
queries, the stored rows that `overview` reads are copied to further objects.
"""

import argparse
import pickle
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import duckdb
import numpy as np
import polars as pl
import pyarrow.parquet as pq

from benchmarks.bat import DATA, add_sample
from sedcat import Catalog
from sedcat.processors.contract import Job
from sedcat.processors.registry import PROCESSORS
from sedcat.runner import batches
from sedcat.runner.dask_pool import DaskPool
from sedcat.runner.runner import Runner
from sedcat.store.caches import update_caches
from sedcat.store.manifest import Manifest
from sedcat.store.parquet import write_data_file
from tests.support.synthetic_fits import make_inputs

FIT_TABLES = [table.name for table in PROCESSORS["fits"].tables]
CLUSTER_CAPACITY = 450
ORIGINAL_COUNT = 3000
QUERY = "SELECT object, log_lir, agn_fraction, best_model FROM {} WHERE log_lir >= {}"


def measure_real_fits(directory, galaxy_count):
    """Fit real galaxies, and return the catalogue and the mean seconds of a fit."""
    catalog = Catalog.init(directory)
    add_sample(catalog, pl.read_csv(DATA / "bat/objects.csv").head(galaxy_count))
    catalog.run("fits", workers=1, progress=False)
    catalog.compact(now=True)
    # The cut leaves out the fits that compiled a kernel.
    seconds = catalog.sql(
        "SELECT avg(seconds) FROM evidences "
        "WHERE seconds < 20 * (SELECT median(seconds) FROM evidences)"
    ).item()
    fit_count = catalog.sql("SELECT count(*) FROM evidences").item()
    sizes = dict.fromkeys([*FIT_TABLES, "averages", "ledger", "expected"], 0.0)
    for file in Manifest.read_file(catalog.path).files:
        if file.table in sizes:
            footer = pq.read_metadata(file.get_path(catalog.path)).serialized_size
            sizes[file.table] += (file.size - footer) / fit_count / 1000
    print(f"{fit_count} real fits: {1000 * seconds:.0f} ms and {sum(sizes.values()):.2f} kB each")
    print("  " + ", ".join(f"{table} {size:.2f}" for table, size in sizes.items()), flush=True)
    return catalog, seconds


def replay_fit(recorded, model, source, seed):
    fits = recorded[frozenset(component.name for component in model.components)]
    tables = fits[seed % len(fits)]
    # Shuffled, because repeated samples would compress far better than real ones.
    samples = np.random.default_rng(seed).permuted(tables["samples"], axis=1)
    arrays = {"parameter": tables["posterior_arrays"]["parameter"], "samples": list(samples)}
    return {name: tables[name] for name in FIT_TABLES} | {"posterior_arrays": arrays}


def record_fits(catalog):
    """Return the stored rows of three fits of each model, for `replay_fit`."""
    settings, recorded = catalog.get_settings(), {}
    objects = catalog.sql("SELECT DISTINCT object FROM evidences ORDER BY 1 LIMIT 3")["object"]
    frames = {table: catalog.sql(f"FROM {table}").drop("outdated") for table in FIT_TABLES}
    for model in settings.models:
        components = frozenset(settings.get_model_components(model))
        recorded[components] = [
            {
                table: rows.filter(object=name, model=model).drop("object", "model").to_arrow()
                for table, rows in frames.items()
            }
            for name in objects
        ]
        for tables in recorded[components]:
            tables["samples"] = np.array(tables["posterior_arrays"]["samples"].to_pylist(), "f4")
    return recorded


def add_objects(catalog, start, stop):
    objects, photometry = make_inputs(start, stop)
    catalog.add_objects(objects)
    catalog.add_photometry(photometry)


def replace_fits(recorded, fit_seconds):
    """Return a context in which the fits processor replays `recorded`."""
    fits = PROCESSORS["fits"]

    def plan_jobs(*arguments):
        for job in fits.plan_jobs(*arguments):
            yield Job(job.key, job.args, fit_seconds, timeout=job.timeout)

    replay = partial(replay_fit, recorded)
    return patch.dict(
        PROCESSORS, fits=replace(fits, plan_jobs=plan_jobs, compute_rows=replay, budget=None)
    )


def repeat_first_results(payload):
    """In the worker, answer every batch at once with the tables of the first, as a cluster would.

    A slow worker would add Dask's idle time, which does not depend on the fits, to the measurement.
    """
    batch = pickle.loads(payload)
    if not hasattr(batches, "first_results"):
        batches.first_results = batches.compute_batch(batch)
    first = batches.first_results
    tables = tuple(first.outcomes["tables"][0].as_py())
    outcomes = [batches.Outcome(job.key, "done", 1, tables=tables) for job in batch.jobs]
    return replace(first, outcomes=batches.pack_results(batch, outcomes, {}).outcomes)


def measure_coordinator(catalog, fit_seconds):
    """Time this process, which includes Dask's scheduler and client, during a replayed run."""

    def make_cluster_batches(whole, *arguments):
        return batches.make_batches(whole, CLUSTER_CAPACITY, earlier_seconds=1e9, later_seconds=1e9)

    catalog.run("emulators", workers=1, progress=False)
    with (
        patch("sedcat.runner.runner.make_batches", make_cluster_batches),
        patch("sedcat.runner.runner.update_caches"),
        patch("sedcat.runner.dask_pool._compute_pickled", repeat_first_results),
        # With 300 workers the buffer fills before the commit interval has passed.
        patch("sedcat.runner.recorder.COMMIT_SECONDS", float("inf")),
        Runner(catalog.store, progress=False) as runner,
    ):
        runner._cluster = DaskPool(1)
        runner._cluster._client.wait_for_workers(1)
        start = time.process_time()
        fit_count = runner.run(["fits"]).n_computed
        seconds = (time.process_time() - start) / fit_count
    print(
        f"coordinator: {1e6 * seconds:.0f} us for each of {fit_count:,} fits, "
        f"which would feed {fit_seconds / seconds:.0f} workers",
        flush=True,
    )


def replicate_results(catalog):
    """Give each pending fit the evidence, summaries and averages of a stored one."""
    store = catalog.store
    with store.open_transaction() as transaction:

        def append_copies(table, select):
            rows = snapshot.build_relation(select).to_arrow_reader(500_000)
            transaction.attach_file(write_data_file(catalog.path, table, rows))

        with transaction.open_snapshot() as snapshot:
            snapshot.execute_sql(
                "CREATE TABLE originals AS SELECT object AS original, key AS average_key, "
                "row_number() OVER () - 1 AS slot FROM internal.stored_average_keys;"
                "CREATE TABLE sources AS SELECT slot, model, key, average_key "
                "FROM originals JOIN internal.current ON object = original;"
                "CREATE TABLE targets AS SELECT key AS new_key, object AS new_object, model, "
                "(hash(object) % (SELECT count(*) FROM originals))::BIGINT AS slot "
                "FROM internal.pending;"
                "CREATE TABLE copies AS FROM targets JOIN sources USING (slot, model)"
            )
            for table in ("evidences", "posterior_summaries", "ledger"):
                renamed = ", new_object AS object" if table == "ledger" else ""
                append_copies(
                    table,
                    f"SELECT t.* REPLACE (new_key AS key{renamed}) "
                    f"FROM copies JOIN stored.{table} t USING (key)",
                )
            copies = snapshot.fetch_arrow("SELECT DISTINCT new_object, average_key FROM copies")
        with transaction.open_snapshot() as snapshot:
            snapshot.connection.register("copies", copies)
            append_copies(
                "averages",
                "SELECT t.* REPLACE (k.key AS key, k.object AS object) FROM copies "
                "JOIN internal.average_keys k ON k.object = new_object "
                "JOIN stored.averages t ON t.key = average_key",
            )


def measure_cpu_seconds(function, *arguments, repeats=3):
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        function(*arguments)
        seconds.append(time.process_time() - start)
    return min(seconds)


def measure_queries(catalog, directory):
    after_edit = measure_cpu_seconds(catalog.sql, QUERY.format("overview", 10), repeats=1)
    caching = measure_cpu_seconds(update_caches, catalog.store, repeats=1)
    path = directory / "overview.parquet"
    catalog.sql("FROM overview").write_parquet(path)
    median = catalog.sql("SELECT median(log_lir) FROM overview").item()
    timings = {
        "filtered overview": (catalog.sql, QUERY.format("overview", median)),
        "start-up (SELECT 1)": (catalog.sql, "SELECT 1"),
        "one Parquet file": (lambda sql: duckdb.sql(sql).pl(), QUERY.format(f"'{path}'", median)),
        "best_models": (catalog.sql, "best_models"),
        "averaged_summaries of log_lir": (
            catalog.sql, "FROM averaged_summaries WHERE parameter = 'log_lir'",
        ),
    }  # fmt: skip
    fitted = catalog.sql("SELECT count(log_lir) FROM overview").item()
    selected = len(catalog.sql(QUERY.format("overview", median)))
    print(f"{fitted:,} fitted objects, of which the filter selects {selected:,}. CPU seconds:")
    for label, (function, sql) in timings.items():
        print(f"  {label:<40}{measure_cpu_seconds(function, sql):8.3f}")
    print(f"  {'overview between an edit and a run':<40}{after_edit:8.3f}")
    print(f"  {'storing overview, at the end of a run':<40}{caching:8.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--galaxies", type=int, default=25)
    parser.add_argument("--replayed", type=int, default=20_000)
    parser.add_argument("--objects", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="Keep the catalogues in this directory.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.keep, delete=not options.keep) as name:
        directory = Path(name)
        real, fit_seconds = measure_real_fits(directory / "real", options.galaxies)
        cluster, survey = Catalog.init(directory / "cluster"), Catalog.init(directory / "survey")
        with replace_fits(record_fits(real), fit_seconds):
            add_objects(cluster, 0, options.replayed)
            measure_coordinator(cluster, fit_seconds)
            if options.objects > ORIGINAL_COUNT:
                add_objects(survey, 0, ORIGINAL_COUNT)
                survey.run("fits", workers=1, progress=False)
                add_objects(survey, ORIGINAL_COUNT, options.objects)
                replicate_results(survey)
                measure_queries(survey, directory)


if __name__ == "__main__":
    main()
