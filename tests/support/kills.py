"""Kill `add`, `run` and `compact` at random moments, and check that no row is lost or doubled."""

import random
import subprocess
import sys
import time
from collections import Counter

import pyarrow as pa
import pyarrow.csv

from sedcat import Catalog
from tests.support import toy_survey as toy

KEPT_VIEWS = ("spectra", "similarities", "features")
SPECTRA_PER_FILE = 2


def kill_once(catalog, arguments, rng):
    """Returns whether the command was still running when it was killed."""
    data = catalog.path / "data"
    untouched = set(data.iterdir())
    command = [sys.executable, "-m", "sedcat", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    # Most of a command's life is imports and planning, so most kills wait for its n-th new file.
    n_new_files = rng.choice([0, 1, 1, 2, 2, 3, rng.randint(4, 20)])
    while process.poll() is None and len(set(data.iterdir()) - untouched) < n_new_files:
        time.sleep(0.001)
    time.sleep(rng.uniform(0, 0.02 if n_new_files else 1.5))
    process.kill()
    assert process.wait() in (0, -9), f"{arguments} failed"
    return process.returncode == -9


def run_kill_trials(work_directory, n_kills, seed=0):
    """Returns how many kills each command took."""
    rng, kills = random.Random(seed), Counter()
    catalog = Catalog.init(work_directory / "killed")
    toy.write_settings(catalog)
    names = [f"G{number:03}" for number in range(1000)]
    catalog.add_objects(toy.make_objects(names))
    catalog.add_spectra(pa.concat_tables(map(toy.make_spectrum, names[:4], range(4), strict=True)))
    n_spectra = 4
    while kills.total() < n_kills:
        verb = min(("add", "run", "compact"), key=lambda v: kills[v] + 1.5 * rng.random())
        numbers = range(n_spectra, n_spectra + SPECTRA_PER_FILE)
        file = work_directory / f"{n_spectra}.csv"
        pyarrow.csv.write_csv(
            pa.concat_tables(toy.make_spectrum(names[n], n) for n in numbers), file
        )
        if verb != "add":
            catalog.add_spectra(file)
        arguments = {
            "add": ["add", "spectra", catalog.path, file],
            "run": ["run", catalog.path],
            "compact": ["compact", catalog.path, "--drop-superseded", "--now"],
        }[verb]
        before = toy.read_contents(catalog, KEPT_VIEWS)
        kills[verb] += kill_once(catalog, arguments, rng)

        assert catalog.check().ok
        for view, rows in toy.read_contents(catalog, KEPT_VIEWS).items():
            assert set(before[view]) <= set(rows), f"{verb} lost rows of {view}"
            assert len(set(rows)) == len(rows), f"{verb} doubled rows of {view}"
        n_now = catalog.sql("SELECT count(DISTINCT object) FROM spectra").item()
        assert n_now in (n_spectra, n_spectra + SPECTRA_PER_FILE), "half of a file was added"
        n_spectra = n_now

    fresh = Catalog.init(work_directory / "fresh")
    toy.write_settings(fresh)
    fresh.add_objects(toy.make_objects(names))
    fresh.add_spectra(
        pa.concat_tables(map(toy.make_spectrum, names[:n_spectra], range(n_spectra), strict=True))
    )
    for each in (catalog, fresh):
        toy.run(each)
    assert toy.read_contents(catalog) == toy.read_contents(fresh)
    return kills
