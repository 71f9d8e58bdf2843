"""The paths that large catalogues take, on a small one with lowered thresholds."""

import shutil
from dataclasses import replace

import pytest

from sedcat import Catalog, SedcatError
from sedcat.runner import batches, key_refresh
from sedcat.store import caches
from sedcat.store.manifest import Manifest
from sedcat.store.snapshot import Snapshot
from tests.support import synthetic_fits
from tests.support import toy_survey as toy

OBJECT_COUNT = 70


@pytest.fixture(scope="module")
def unfitted_template(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(key_refresh, "CHUNK_OBJECTS", 40)
        catalog = synthetic_fits.create_survey(tmp_path_factory.mktemp("scale") / "c", OBJECT_COUNT)
    toy.run(catalog, "emulators")
    return catalog


@pytest.fixture
def survey(unfitted_template, tmp_path, release, monkeypatch):
    release.replace_processor("fits", compute_rows=synthetic_fits.compute_random_fit)
    release.replace_processor("fits", chunk_objects=40)
    monkeypatch.setattr(batches, "MIN_FITS_FOR_AVERAGES", 30)
    monkeypatch.setattr(batches, "MIN_ENCODED_BYTES", 20_000)
    monkeypatch.setattr(caches, "MIN_FITS_FOR_OVERVIEW", 100)
    return Catalog(shutil.copytree(unfitted_template.path, tmp_path / "catalog"))


def count_stored_rows(catalog, table):
    return sum(file.rows for file in Manifest.read_file(catalog.path).get_table_files(table))


def assert_caches_match_the_views(catalog):
    manifest = Manifest.read_file(catalog.path)
    files = [file for file in manifest.files if file.table not in ("averages", "overview_cache")]
    with (
        Snapshot(catalog.path, manifest) as cached,
        Snapshot(catalog.path, replace(manifest, files=files)) as uncached,
    ):
        for sql in ("FROM averaged_summaries ORDER BY ALL", "FROM overview"):
            assert cached.fetch_arrow(sql).equals(uncached.fetch_arrow(sql))


def test_cached_views_equal_the_computed_ones_through_edits(survey):
    assert toy.run(survey, "fits") == {"fits": 2 * OBJECT_COUNT}
    assert count_stored_rows(survey, "averages") == 3 * OBJECT_COUNT
    assert count_stored_rows(survey, "overview_cache") == OBJECT_COUNT
    assert_caches_match_the_views(survey)

    survey.add_objects(toy.make_objects(["G0000050"], redshift=0.5))
    assert survey.sql("SELECT object FROM overview WHERE log_lir IS NULL").item() == "G0000050"
    assert toy.run(survey, "fits") == {"fits": 2}
    survey.compact(drop_superseded=True)
    assert count_stored_rows(survey, "averages") == 3 * OBJECT_COUNT
    assert_caches_match_the_views(survey)
    with survey.store.open_snapshot(["G0000003"]) as snapshot:
        assert snapshot.fetch_rows("SELECT DISTINCT object FROM posterior_samples") == [
            ("G0000003",)
        ]


def test_an_edit_rewrites_only_the_keys_of_its_chunk(survey):
    def list_key_files():
        return set(Manifest.read_file(survey.path).get_table_files("expected"))

    before = list_key_files()
    survey.add_objects(toy.make_objects(["G0000050"], redshift=0.5))
    assert [file.min_object for file in before - list_key_files()] == ["G0000040"]
    keys = survey.sql("FROM stored.expected ORDER BY ALL")
    with survey.store.open_transaction() as transaction:
        transaction.discard_files(transaction.manifest.get_table_files("expected"))
    survey.add_objects(toy.make_objects(["G0000050"], redshift=0.5))
    assert survey.sql("FROM stored.expected ORDER BY ALL").equals(keys)


def test_a_trial_fits_the_selected_objects_and_estimates_the_rest(survey):
    summary = survey.run(where="redshift > 0.2", limit=3, workers=1, progress=False)
    expected = survey.sql("SELECT object FROM objects WHERE redshift > 0.2 ORDER BY 1 LIMIT 3")
    assert survey.sql("SELECT DISTINCT object FROM evidences ORDER BY 1").equals(expected)
    assert summary.estimate.result_count == 2 * (OBJECT_COUNT - 3)
    assert 200 < summary.estimate.disk_bytes / summary.estimate.result_count < 2000
    assert "Estimate for the other 134 results" in str(summary)


@pytest.mark.parametrize(
    ("where", "message"), [("redshfit > 1", "redshfit"), ("redshift > 9", "No object matches")]
)
def test_an_unusable_condition_is_an_error(survey, where, message):
    with pytest.raises(SedcatError, match=message):
        survey.run(where=where)
