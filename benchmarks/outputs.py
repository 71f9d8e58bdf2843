"""Time queries, exports, figures and the report through the command line, start-up included.

python -m benchmarks.outputs --objects 3000
python -m benchmarks.outputs --catalog CAT    # one that is already processed
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from sedcat import Catalog
from tests.support.browser import CHROMIUM_ARGUMENTS

PAIRS = "FROM similarities LIMIT 1000000"


def build_catalog(catalog_directory, n_objects, n_fits, workers):
    from sedcat.demo.survey import simulate_survey

    survey = simulate_survey(n_objects, n_photometry=n_fits)
    catalog = Catalog.init(catalog_directory)
    catalog.add_objects(survey.objects)
    catalog.add_spectra(survey.spectra)
    catalog.add_photometry(survey.photometry)
    catalog.run(workers=workers)


def list_commands(catalog):
    name = catalog.store.open_snapshot().fetch_rows("SELECT min(object) FROM evidences")[0][0]
    yield "small sql", ["sql", "SELECT count(*) FROM objects"]
    yield "sql best_models", ["sql", "best_models"]
    yield "sql closest_matches", ["sql", "closest_matches", f"object={name}"]
    for suffix in ("fits", "tex", "graphml"):
        yield f"export overview .{suffix}", ["export", "overview", f"overview.{suffix}"]
    for suffix in ("parquet", "csv", "ecsv", "fits", "vot", "mrt"):
        yield f"export pairs (up to 1e6) .{suffix}", ["export", PAIRS, f"pairs.{suffix}"]
    for words in (["sed", name], ["corner", name], ["network"], ["communities"], ["similarities"]):
        yield f"plot {words[0]}", ["plot", *words]
    yield "report", ["report", "-o", "report"]
    yield "report, unchanged", ["report", "-o", "report"]


def measure_command(catalog, words, scratch):
    """Return wall seconds, CPU seconds and peak memory in MB."""
    line = [sys.executable, "-m", "sedcat", words[0], str(catalog.path), *words[1:]]
    start = time.perf_counter()
    process = subprocess.Popen(line, cwd=scratch, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {line}")
    return time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def measure_browser(index):
    """Yield the latency of each action in the report, up to the next frame."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=CHROMIUM_ARGUMENTS
        ).new_page()
        actions = {
            "open": lambda: page.goto(index.as_uri()),
            "recolour": lambda: page.select_option("#color", "degree"),
            "sort": lambda: page.click("#objects th button:text-is('degree')"),
            "search": lambda: page.fill("#search", "degree > 1"),
            "object": lambda: (page.click("#objects tbody a"), page.wait_for_selector("#sed")),
        }
        for label, action in actions.items():
            start = time.perf_counter()
            action()
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            yield label, time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, default=100)
    parser.add_argument("--fits", type=int, default=12)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--catalog", type=Path, help="built there if it does not exist")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        catalog_directory = options.catalog or Path(scratch) / "catalog"
        if not catalog_directory.exists():
            # Build in a subprocess, because children inherit this process's peak memory.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(
                    build_catalog, catalog_directory, options.objects, options.fits, options.workers
                ).result()
        catalog = Catalog(catalog_directory)
        catalog.show("SELECT n_nodes, n_compared AS n_pairs, n_edges FROM network")
        print(f"\n{'command':<34}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
        for label, words in list_commands(catalog):
            wall, cpu, peak = measure_command(catalog, words, scratch)
            print(f"{label:<34}{wall:>8.2f}{cpu:>8.2f}{peak:>9.0f}", flush=True)
        if shutil.which("chromium"):
            for label, seconds in measure_browser(Path(scratch) / "report" / "index.html"):
                print(f"{'in the browser: ' + label:<34}{seconds:>8.2f}")


if __name__ == "__main__":
    main()
