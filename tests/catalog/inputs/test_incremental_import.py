"""Saved options, repeated measurements, and imports that span several blocks and files."""

import numpy as np
import polars as pl
import pytest
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

from sedcat import Catalog, SedcatError
from sedcat.inputs import storage
from sedcat.inputs.name_index import make_name_keys
from sedcat.inputs.names import make_name_key
from sedcat.inputs.objects import change, merging
from sedcat.inputs.photometry import merging as photometry_merging
from sedcat.inputs.photometry import reading
from sedcat.inputs.tables import sources
from tests.support.inputs import assert_photometry, query_rows


def use_small_batches(monkeypatch):
    for module in (storage, merging, change):
        monkeypatch.setattr(module, "MAX_FILE_ROWS", 16)
    monkeypatch.setattr(sources, "BLOCK_CHARACTERS", 400)
    monkeypatch.setattr(reading, "CHUNK_ROWS", 7)
    monkeypatch.setattr(photometry_merging, "BATCH_POINTS", 25)


@given(st.lists(st.text("aB_ 12-.ß１\u00a0\t", min_size=1, max_size=8), min_size=1))
def test_vectorised_keys_equal_scalar_keys(names):
    assert make_name_keys(pl.Series(names)).to_list() == list(map(make_name_key, names))


def test_options_are_reused_for_the_same_columns(catalog, write):
    catalog.add_photometry(write("name,F24,E24\na,1,.1"), flux_unit="mJy", bands={"F24": "MIPS24"})
    later = write("name,F24,E24\nb,2,.2", "later.csv")
    assert "--flux-unit mJy --band F24=MIPS24" in str(catalog.add_photometry(later))
    assert_photometry(catalog, [("spitzer_mips_24", 2e-3, 2e-4, None)], "b")
    catalog.add_photometry(later, flux_unit="Jy")
    assert_photometry(catalog, [("spitzer_mips_24", 2, 0.2, None)], "b")
    for path, options in ((later, {"reset_options": True}), (write("id,F24\nc,3"), {})):
        with pytest.raises(SedcatError, match="unknown bands"):
            catalog.add_photometry(path, **options)


def test_a_selection_does_not_remove_the_rest_of_the_file(catalog, write):
    path = write("object,band,flux_jy\na,W1,1\na,W2,2")
    for condition in ("band = 'W1'", "flux_jy > 1.5"):
        catalog.add_photometry(path, where=condition)
    assert_photometry(catalog, [("wise_w1", 1, None, None), ("wise_w2", 2, None, None)])


def test_the_mean_prefers_detections_and_includes_their_scatter(catalog, write):
    text = "object,band,flux_jy,err\na,W1,1,.1\na,W1,3,.1\na,W1,<9,\na,W1,7,\na,W2,<5,\na,W2,<4,"
    catalog.add_photometry(write(text), repeats="mean")
    # The standard error of the mean of 1 and 3 is 1.
    assert_photometry(catalog, [("wise_w1", 2, 1, None), ("wise_w2", 4, None, 3)])


def test_keep_adds_to_the_values_of_another_file(catalog, write):
    catalog.add_photometry(write("object,W1_Jy\na,1", "first.csv"))
    for flux in (2, 3):
        catalog.add_photometry(write(f"object,W1_Jy\na,{flux}"), repeats="keep")
    assert_photometry(catalog, [("wise_w1", 1, None, None), ("wise_w1", 3, None, None)])


def import_survey(catalog, write):
    rng = np.random.default_rng(0)
    objects = pl.DataFrame({"object": [f"G {i}" for i in rng.permutation(40)], "z": 0.5})
    objects = objects.with_columns(ra=pl.int_range(40) / 10, dec=0.0, note=pl.lit("two\nlines"))
    fluxes = objects.select("object", W1_Jy=rng.random(40), W2_Jy=rng.random(40))
    catalog.add_photometry(write(fluxes.write_csv().replace("G ", "g_"), "fluxes.csv"))
    catalog.add_objects(write(objects.write_csv(), "objects.csv"))
    second = objects[::7].select("ra", "dec", object="X" + pl.col("object"))
    catalog.add_objects(write(second.write_csv(), "second.csv"), match_radius=1)
    catalog.add_objects(write("object,z,alias\nG3,,G 4x\nnew,1,\nG 5,2,", "objects.csv"))
    catalog.add_photometry(write("object,W1_Jy\nG 9,5", "fluxes.csv"))
    catalog.remove_objects("G 11")
    tables = ("objects", "aliases", "photometry", "stored.object_origins")
    return [query_rows(catalog, f"FROM {table} ORDER BY ALL") for table in tables]


def test_batch_sizes_do_not_change_the_result(catalog, tmp_path, write, monkeypatch):
    expected = import_survey(catalog, write)
    use_small_batches(monkeypatch)
    assert import_survey(Catalog.init(tmp_path / "batched"), write) == expected
    assert (len(expected[0]), len(expected[2])) == (40, 77)


def test_one_edit_rewrites_one_file(catalog, monkeypatch):
    use_small_batches(monkeypatch)
    names = [f"G{index:02}" for index in range(48)]
    catalog.add_objects(pl.DataFrame({"object": names, "z": 0.5}))
    before = catalog.store.open_snapshot().manifest.get_table_files("objects")
    catalog.add_objects(pl.DataFrame({"object": ["G20"], "z": 1}))
    after = catalog.store.open_snapshot().manifest.get_table_files("objects")
    assert [file in after for file in before] == [True, False, True]


@pytest.mark.parametrize("format", ["ascii.csv", "ascii.ecsv", "ascii.ipac", "ascii.mrt"])
def test_blocks_of_text_are_joined(tmp_path, monkeypatch, format):
    monkeypatch.setattr(sources, "BLOCK_CHARACTERS", 1500)
    Table({"object": [f"G{i}" for i in range(500)], "z": np.arange(500) / 8}).write(
        tmp_path / "table", format=format
    )
    np.testing.assert_array_equal(
        sources.read_table(tmp_path / "table").read_numbers("z"), np.arange(500) / 8
    )


def test_an_error_in_a_later_chunk_names_its_line(empty, write, monkeypatch):
    use_small_batches(monkeypatch)
    rows = "".join(f"G{index},{'?' if index == 90 else 1}\n" for index in range(100))
    with pytest.raises(SedcatError, match=r"line 93: '\?'"):
        empty.add_photometry(write(f"# comment\nobject,W1_Jy\n{rows}"))
