"""A nearest-neighbour network of simulated spectra: CPU time, memory and recall."""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.survey import measure
from sedcat import Catalog
from sedcat.processors.similarity.compare import compare_spectra
from sedcat.processors.similarity.spectra import Spectra, bin_opacity
from sedcat.schemas.settings.similarity import SimilaritySettings
from sedcat.text import format_table
from tests.conftest import SHARED
from tests.support.real_spectra import build_real_catalog, measure_recall
from tests.support.simulated_spectra import simulate_survey_tables

SETTINGS = SimilaritySettings(max_neighbors=20)
FILE_SIZE = 10_000
QUERY_COUNT = 100


def add_spectra(catalog, count, seed):
    objects, spectra = simulate_survey_tables(count, seed=seed, prefix=f"S{seed}-")
    catalog.add_objects(objects)
    catalog.add_spectra(spectra)


def time_command(*arguments):
    """CPU seconds with those of the workers, elapsed seconds, and peak gigabytes."""
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    elapsed, peak = measure(*arguments)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start, elapsed, peak


def check_stored_matches(catalog):
    """Recall of the ten closest matches, and the CPU seconds that all pairs would take."""
    rows = catalog.sql("FROM binned_spectra ORDER BY object")
    spectra, names = Spectra.from_rows(rows.to_arrow(), SETTINGS), rows["object"].to_numpy()
    queries = np.random.default_rng(0).choice(len(names), QUERY_COUNT, replace=False)
    stored = catalog.sql("FROM matches WHERE object IN $names", names=names[queries].tolist())
    start, recall = time.process_time(), []
    for chunk in np.split(queries, 4):
        pairs = compare_spectra(spectra[chunk], spectra, bin_opacity(SETTINGS), SETTINGS)
        for row, query in enumerate(chunk):
            used = (pairs["a"] == row) & (pairs["b"] != query)
            closest = names[pairs["b"][used][np.argsort(pairs["log10_r"][used])[:10]]]
            recall.append(np.isin(closest, stored.filter(object=names[query])["other"]).mean())
    return np.mean(recall), (time.process_time() - start) / QUERY_COUNT * len(names) / 2


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spectra", type=int, default=10_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a new directory for the catalogue")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if SHARED.is_dir():
            rows = build_real_catalog(Path(scratch, "real"), "lyu2022", SHARED).sql(
                "binned_spectra"
            )
            recall = measure_recall(
                Spectra.from_rows(rows.to_arrow(), SETTINGS), len(rows), SETTINGS
            )
            print(f"Recall on {len(rows)} real spectra: {recall:.2%}", flush=True)
        catalog = Catalog.init(options.keep or Path(scratch, "simulated"))
        (catalog.path / "sedcat.toml").write_text("[similarity]\nmax_neighbors = 20\n")
        for seed, start in enumerate(range(0, options.spectra, FILE_SIZE)):
            add_spectra(catalog, min(FILE_SIZE, options.spectra - start), seed)
        run = ("run", catalog.path, "--workers", options.workers, "--only")
        steps = {}
        for name in ("similarity", "network"):
            steps[name] = time_command(*run, name)
            print(f"{name}: {steps[name][0]:.0f} CPU seconds, {steps[name][2]:.1f} GB", flush=True)
        total_seconds = sum(seconds for seconds, _, _ in steps.values())
        steps["closest matches"] = time_command(
            "sql", catalog.path, "closest_matches", "object=S0-00001"
        )
        add_spectra(catalog, 1, seed=1000)
        steps["one new spectrum"] = time_command(*run, "similarity")
        rows = [(name, *(f"{value:.1f}" for value in values)) for name, values in steps.items()]
        print(format_table(("step", "CPU seconds", "elapsed seconds", "peak GB"), rows), flush=True)
        recall, seconds = check_stored_matches(catalog)
        print(f"Recall for {QUERY_COUNT} simulated spectra: {recall:.1%}")
        print(f"All pairs alone: {seconds:,.0f} CPU seconds, {seconds / total_seconds:.1f}x")


if __name__ == "__main__":
    main()
