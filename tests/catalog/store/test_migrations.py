"""Format 1 catalogues are migrated atomically, and can be read without being migrated."""

import dataclasses
import json

import pytest

from sedcat.processors.registry import TABLES
from sedcat.schemas.settings.fit import FitSettings
from sedcat.schemas.table import Column
from sedcat.schemas.versions import FORMAT_VERSION
from sedcat.store import migrations
from sedcat.store.manifest import Manifest
from sedcat.store.migrations import apply
from tests.support import toy_survey as toy

TOTALS = "SELECT (SELECT sum(ln_z) FROM evidences), (SELECT sum(n_bins) FROM binned_spectra)"


def read_files(catalog):
    return {path: path.read_bytes() for path in catalog.path.rglob("*") if path.is_file()}


def test_reading_format_1_writes_nothing(format1_catalog):
    before = read_files(format1_catalog)
    assert len(format1_catalog.sql("FROM overview")) == 5
    assert format1_catalog.status().processors["binning"].done == 5
    assert read_files(format1_catalog) == before


def test_the_first_write_migrates_and_keeps_the_keys(format1_catalog):
    keys = "SELECT key FROM internal.current ORDER BY key"
    before = format1_catalog.sql(keys)
    format1_catalog.add_objects(toy.make_objects(["G000"], note=["edited"]))
    manifest = json.loads((format1_catalog.path / "manifest.json").read_text())
    versions = {entry["format_version"] for entry in (manifest, *manifest["files"])}
    assert versions == {FORMAT_VERSION}
    assert format1_catalog.sql(keys).equals(before)
    rekeyed = "SELECT processor FROM stored.expected SEMI JOIN stored.predecessors USING (key)"
    assert set(format1_catalog.sql(rekeyed)["processor"]) <= {"builtins", "emulators", "fits"}


def test_an_interrupted_migration_is_readable_and_resumes(format1_catalog, monkeypatch):
    [(ln_z, n_bins)] = format1_catalog.sql(TOTALS).rows()
    projections = {
        "evidences": "* REPLACE (2 * ln_z AS ln_z)",
        "binned_spectra": "* REPLACE (2 * n_bins AS n_bins)",
    }
    migration = dataclasses.replace(migrations.MIGRATIONS[1], projections=projections)
    monkeypatch.setitem(migrations.MIGRATIONS, 1, migration)
    write_data_file, written = apply.write_data_file, []

    def interrupt_second_write(*arguments):
        written.append(write_data_file(*arguments))
        if len(written) == 2:
            raise KeyboardInterrupt
        return written[-1]

    def count_old_files():
        assert format1_catalog.sql(TOTALS).rows() == [(2 * ln_z, 2 * n_bins)]
        return sum(
            file.format_version == 1 for file in Manifest.read_file(format1_catalog.path).files
        )

    monkeypatch.setattr(apply, "write_data_file", interrupt_second_write)
    assert count_old_files() > 2
    with pytest.raises(KeyboardInterrupt):
        apply.migrate_catalog(format1_catalog.path)
    assert count_old_files() == 1
    apply.migrate_catalog(format1_catalog.path)
    assert count_old_files() == 0
    assert format1_catalog.check().ok


def test_a_new_nullable_column_needs_no_migration(format1_catalog, monkeypatch):
    apply.migrate_catalog(format1_catalog.path)
    columns = (*TABLES["features"].columns, Column("added", "DOUBLE", "A new column"))
    monkeypatch.setitem(
        TABLES, "features", dataclasses.replace(TABLES["features"], columns=columns)
    )
    assert format1_catalog.sql("SELECT count(*), count(added) FROM stored.features").rows() == [
        (5, 0)
    ]


def test_a_changed_default_is_told_from_an_unapplied_edit(format1_catalog, release):
    release.set_default(FitSettings, "error_floor", 0.2)
    path = format1_catalog.path / "sedcat.toml"
    path.write_text(path.read_text() + "[network]\nthreshold = 3\n")
    format1_catalog.add_objects(toy.make_objects(["G000"], note=["edited"]))
    assert format1_catalog.sql("SELECT outdated FROM evidences")["outdated"].to_list() == [True] * 2
    assert format1_catalog.sql("FROM network").is_empty()
