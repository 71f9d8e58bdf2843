"""Processors from other packages."""

import os
import re
import subprocess
import sys
from importlib.metadata import EntryPoint
from pathlib import Path

import polars as pl
import pytest

from sedcat.processors import registry
from sedcat.processors.plugins import Column, ObjectProcessor
from sedcat.store import views
from tests.support import synthetic_fits
from tests.support import toy_survey as toy

MANUAL = Path(__file__).parents[2] / "docs" / "plugins.md"


def make_plugin(query, **changes):
    fields = {
        "name": "doubled",
        "description": "Twice the luminosity.",
        "columns": [Column("twice", "DOUBLE", "Twice log_lir")],
        "compute": lambda rows: {"twice": 2 * rows["log_lir"][0]},
    }
    return ObjectProcessor(query=query, **fields | changes)


def test_the_documented_package_runs_installed_and_can_be_removed(catalog, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    source.mkdir()
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", MANUAL.read_text(), re.DOTALL):
        (source / name).write_text(text)
    install = ["-m", "pip", "install", "--quiet", "--no-deps", "--target", site, source]
    subprocess.run([sys.executable, *install], check=True)

    def run_with_plugin(command, *arguments):
        words = [sys.executable, "-m", "sedcat", command, catalog.path, *arguments]
        subprocess.run(words, env=os.environ | {"PYTHONPATH": str(site)}, check=True)

    fluxes = {
        "object": ["warm", "warm", "cold", "cold", "faint"],
        "band": ["iras_25", "iras_60", "iras_25", "iras_60", "iras_60"],
        "flux_jy": [3.0, 10, 1, 10, 2],
    }
    catalog.add_photometry(pl.DataFrame(fluxes).with_columns(error_jy=0.1))
    run_with_plugin("run", "--only", "colors")

    # This process lacks the plug-in, as if it had been uninstalled.
    catalog.add_objects(toy.make_objects(["warm"]))
    catalog.compact(drop_superseded=True)
    assert catalog.check().ok
    assert "colors" not in catalog.status().processors
    assert catalog.sql("SELECT object FROM skipped WHERE processor = 'colors'").item() == "faint"

    run_with_plugin("export", "colors", tmp_path / "colors.parquet")
    rows = pl.read_parquet(tmp_path / "colors.parquet").sort("object").rows()
    assert rows == [("cold", 0.1, False, False), ("warm", 0.3, True, False)]


def test_a_plugin_over_results_follows_them_incrementally(tmp_path, release, monkeypatch):
    release.replace_processor("fits", compute_rows=synthetic_fits.compute_random_fit)
    plugin = make_plugin("SELECT object, log_lir FROM overview WHERE log_lir IS NOT NULL")
    for name in ("PROCESSORS", "TABLES"):
        monkeypatch.setitem(getattr(registry, name), "doubled", None)
        del getattr(registry, name)["doubled"]
    registry.register_processor(plugin.build_processor(registry.TABLES))
    views._build_derived_definitions.cache_clear()
    catalog = synthetic_fits.create_survey(tmp_path / "catalog", 3)
    assert toy.run(catalog, "doubled") == {"emulators": 2, "fits": 6, "doubled": 3}
    catalog.add_objects(toy.make_objects(["G0000001"], redshift=0.5))
    assert len(catalog.sql("FROM doubled")) == 2
    assert toy.run(catalog, "doubled") == {"fits": 2, "doubled": 1}
    matches = "FROM doubled JOIN overview USING (object) WHERE twice = 2 * log_lir"
    assert len(catalog.sql(matches)) == 3


@pytest.mark.parametrize(
    ("query", "upstream"),
    [("FROM spectra JOIN objects USING (object)", ()), ("FROM averaged_summaries", ("fits",))],
)
def test_upstream_processors_follow_from_the_query(query, upstream):
    assert make_plugin(query).build_processor(registry.TABLES).upstream == upstream


@pytest.mark.parametrize("target", ["absent_module:PLUGIN", "math:pi"])
def test_a_plugin_that_cannot_be_loaded_is_reported_and_left_out(target, monkeypatch, caplog):
    before = dict(registry.PROCESSORS)
    monkeypatch.setattr(registry, "entry_points", lambda group: [EntryPoint("x", target, group)])
    registry.register_plugins()
    assert before == registry.PROCESSORS
    assert f"{target} was not loaded" in caplog.text
