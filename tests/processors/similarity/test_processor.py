import json
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from sedcat import Catalog
from sedcat.cli.analysis import match
from sedcat.processors.similarity import tiles as tiling
from sedcat.processors.similarity.spectra import Spectra
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.settings.similarity import SimilaritySettings
from tests.support import real_spectra
from tests.support.toy_survey import add_spectra, make_objects, make_spectrum, run, write_settings

ALL_PAIRS = "FROM similarities ORDER BY ALL"


def count_new_pairs(catalog):
    return run(catalog, "similarity").get("similarity", 0)


@pytest.fixture(scope="module")
def six(tmp_path_factory):
    catalog = Catalog.init(tmp_path_factory.mktemp("six"))
    add_spectra(catalog, range(6))
    catalog.add_objects(make_objects(["no data"]))
    assert count_new_pairs(catalog) == 15
    return catalog


@pytest.fixture(scope="module")
def farrah(tmp_path_factory, shared):
    return real_spectra.build_real_catalog(tmp_path_factory.mktemp("farrah"), "farrah2009", shared)


@given(st.sets(st.integers(0, 40)), st.sets(st.integers(0, 40)))
def test_tiles_hold_each_pair_once(a, b):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiling, "TILE_SIDE", 4)
        tiles = list(tiling.split_tiles(np.array(sorted(a)), np.array(sorted(b))))
    found = [(i, j) for rows, columns in tiles for i in rows for j in columns if j < i]
    assert sorted(found) == sorted((i, j) for i in a for j in b if j < i)
    assert all(len(rows) * len(columns) <= 16 for rows, columns in tiles)


def test_only_missing_pairs_are_computed_in_any_insertion_order(catalog, six, monkeypatch):
    monkeypatch.setattr(tiling, "TILE_SIDE", 2)
    add_spectra(catalog, [5, 1, 3, 9])
    assert count_new_pairs(catalog) == 6
    assert run(catalog, "similarity") == {}
    catalog.remove_objects("G001", "G009")
    add_spectra(catalog, [4, 0, 2])
    assert count_new_pairs(catalog) == 9
    # It comes back with its old id, and lacks only the pairs with those that came meanwhile.
    add_spectra(catalog, [1])
    assert run(catalog, "similarity") == {"similarity": 3}
    assert catalog.sql(ALL_PAIRS).equals(six.sql(ALL_PAIRS))


def test_earlier_settings_are_kept_until_they_are_dropped(catalog):
    add_spectra(catalog, range(4))
    count_new_pairs(catalog)
    first = catalog.sql(ALL_PAIRS)
    write_settings(catalog, "[similarity]\nmasked_um = [[10.85, 11.55]]")
    assert count_new_pairs(catalog) == 6
    assert (catalog.sql(ALL_PAIRS)["n_bins"] == first["n_bins"] - 2).all()
    history = "SELECT count(*) FROM similarities_history GROUP BY settings_id"
    assert catalog.sql(history).rows() == [(6,), (6,)]

    write_settings(catalog)
    assert run(catalog, "similarity") == {}
    catalog.compact(drop_superseded=True)
    assert catalog.sql(history).rows() == [(6,)]
    assert catalog.sql(ALL_PAIRS).equals(first)
    write_settings(catalog, "[similarity]\nmasked_um = [[10.85, 11.55]]")
    assert count_new_pairs(catalog) == 6


def test_an_id_referenced_by_a_block_is_not_reused(catalog):
    add_spectra(catalog, range(4))
    count_new_pairs(catalog)
    catalog.remove_objects("G003")
    catalog.compact(drop_superseded=True)
    add_spectra(catalog, [7])
    assert count_new_pairs(catalog) == 3
    assert len(catalog.sql(ALL_PAIRS)) == 6


def test_a_corrected_redshift_hides_and_redoes_that_object_alone(catalog):
    add_spectra(catalog, range(4))
    count_new_pairs(catalog)
    catalog.add_objects(make_objects(["G001"], redshift=0.07))
    pairs = catalog.sql("SELECT object_a, object_b FROM similarities ORDER BY ALL").rows()
    assert pairs == list(combinations(["G000", "G002", "G003"], 2))
    with pytest.raises(SedcatError, match="not binned"):
        catalog.match(make_spectrum("new", 0), redshift=0.05)
    assert run(catalog, "similarity") == {"binning": 1, "similarity": 3}


def test_every_object_with_a_spectrum_is_a_node_or_skipped(catalog):
    def table(name):
        return pl.DataFrame(make_spectrum(name, 0))

    wavelength = pl.col("wavelength_um")
    catalog.add_objects(make_objects(["blue", "red", "short", "noisy"]))
    catalog.add_objects(pl.DataFrame({"object": ["no z"], "redshift": [np.nan]}))
    catalog.add_spectra(
        table("blue").filter(wavelength < 24),
        table("red").filter(wavelength > 18),
        table("short").filter(wavelength < 14),
        table("noisy").with_columns(error_jy=pl.col("flux_jy")),
        table("no z"),
        table("stray"),
    )
    write_settings(catalog)
    run(catalog, "network")
    reasons = dict(
        catalog.sql("SELECT object, reason FROM skipped WHERE processor = 'binning'").rows()
    )
    expected = {"short": "min_bins", "noisy": "min_snr", "no z": "redshift", "stray": "objects"}
    assert reasons.keys() == expected.keys()
    assert all(word in reasons[name] for name, word in expected.items())
    nodes = catalog.sql("SELECT object, n_compared FROM nodes ORDER BY ALL").rows()
    assert nodes == [("blue", 0), ("red", 0)]
    assert run(catalog, "network") == {}
    with pytest.raises(SedcatError, match=r"share 1. bins"):
        catalog.pair_curves("blue", "red")
    with pytest.raises(SedcatError, match="noisy cannot be compared: median signal"):
        catalog.pair_curves("blue", "noisy")


def test_units_and_row_order_of_the_input_do_not_matter(catalog, six):
    names = [f"G{i:03}" for i in range(6)]
    rows = pl.concat(pl.DataFrame(make_spectrum(name, i)) for i, name in enumerate(names))
    rows = rows.sample(fraction=1, shuffle=True, seed=0).select(
        "object",
        wavelength=pl.col("wavelength_um") * 1e4,
        flux=pl.col("flux_jy") * 1e3,
        error=pl.col("error_jy") * 1e3,
    )
    catalog.add_objects(make_objects(names))
    catalog.add_spectra(rows, wavelength_unit="Angstrom", flux_unit="mJy")
    count_new_pairs(catalog)
    assert_frame_equal(catalog.sql(ALL_PAIRS), six.sql(ALL_PAIRS), abs_tol=1e-4)


def test_segments_are_combined_and_their_mismatch_is_reported(catalog):
    rows, wavelength = pl.DataFrame(make_spectrum("G", 0)), pl.col("wavelength_um")
    short = rows.filter(wavelength < 15).with_columns(segment=pl.lit("SL"))
    long = rows.filter(wavelength > 14).with_columns(pl.col("flux_jy") * 1.3, segment=pl.lit("LL"))
    catalog.add_objects(make_objects(["G"]))
    catalog.add_spectra(pl.concat([short, long]))
    count_new_pairs(catalog)
    found = catalog.sql("SELECT n_bins, overlap_mismatch FROM binned_spectra").row(0)
    assert found == (77, pytest.approx(0.3))


def test_views_agree_on_which_object_is_a(six):
    stored = six.sql("FROM similarities WHERE object_a = 'G000' AND object_b = 'G001'")
    curves = six.pair_curves("g000", "G001")
    ratio = curves["intrinsic_a_jy"] / curves["intrinsic_b_jy"]
    np.testing.assert_allclose(np.log10(ratio), stored["log10_ratio"][0], atol=1e-6)
    assert stored["column_difference"][0] < 0  # G001 has the silicate dip.
    closest = six.sql("closest_matches", object="G000").filter(other="G001")
    assert closest.drop("other").equals(stored.drop("object_a", "object_b"))
    assert six.sql("FROM edges ORDER BY ALL").equals(
        six.sql(ALL_PAIRS).filter(pl.col("log10_r") < 0)
    )


def test_match_gives_what_adding_would_and_adds_nothing(six, tmp_path):
    pl.DataFrame(make_spectrum("new", 2)).drop("object").write_csv(tmp_path / "new.csv")
    found = six.match(tmp_path / "new.csv", redshift=0.05, n=4)
    assert found["other"][0] == "G002"
    assert found[1:].equals(six.sql("closest_matches", object="G002", n=3))
    assert len(six.sql("objects")) == 7

    arguments = [str(six.path), str(tmp_path / "new.csv"), "--redshift=0.05", "--format=json"]
    rows = json.loads(CliRunner().invoke(match, arguments).stdout)
    assert [row["other"] for row in rows[:4]] == found["other"].to_list()


def test_match_reports_invalid_input(six, catalog):
    with pytest.raises(SedcatError, match=r"covers 1. rest-frame bins"):
        six.match(make_spectrum("new", 0), redshift=3)
    with pytest.raises(SedcatError, match="redshift"):
        six.match(make_spectrum("new", 0), redshift=float("nan"))
    with pytest.raises(SedcatError, match="one object at a time"):
        six.match(six.sql("spectra"), redshift=0)
    with pytest.raises(SedcatError, match="no spectra"):
        catalog.match(make_spectrum("new", 0), redshift=0)


def test_the_links_of_farrah_2009(farrah, shared):
    published, found = real_spectra.read_published_links(farrah, shared)
    assert len(farrah.sql("similarities")) == 171
    assert farrah.sql("failures").is_empty()
    assert (len(published), len(found & published), len(found - published)) == (10, 8, 2)


def test_smaller_errors_separate_like_from_unlike_spectra(farrah):
    binned = farrah.sql("FROM binned_spectra ORDER BY object").to_arrow()
    templates, rng = Spectra.from_rows(binned, SimilaritySettings()).flux, np.random.default_rng(0)
    wrongly_linked = []
    for noise in (0.02, 0.05, 0.1):
        same, different = real_spectra.simulate_figure_10(templates, noise, 150, rng)
        assert (same < 0).sum() == 150
        wrongly_linked.append((different < 0).mean())
    assert wrongly_linked[0] < wrongly_linked[1] < 0.1 < wrongly_linked[2]


def test_noisy_spectra_are_not_hubs(tmp_path, shared):
    catalog = real_spectra.build_real_catalog(tmp_path, "lyu2022", shared)
    noisiest, *_, cleanest = real_spectra.compute_degree_by_noise(catalog)["degree"]
    assert noisiest <= 1.5 * cleanest
    accounted = "FROM binned_spectra SELECT object UNION FROM skipped SELECT object"
    assert catalog.sql(f"SELECT object FROM spectra EXCEPT ({accounted})").is_empty()


def test_the_papers_literal_recipe_depends_on_brightness(tmp_path, shared):
    catalog = real_spectra.build_real_catalog(tmp_path, "farrah2009", shared)
    pair = "SELECT log10_r FROM matches WHERE object = 'Mrk 231' AND other = 'IRAS 13342+3932'"
    assert catalog.sql(pair).item() == pytest.approx(-69, abs=1)
    write_settings(catalog, "[similarity]\nmeasured_errors = false\nscale = false")
    assert count_new_pairs(catalog) == 171
    assert catalog.sql(pair).item() == pytest.approx(-109, abs=1)


def test_a_large_catalogue_is_told_the_cost_of_all_pairs_first(catalog, monkeypatch, capsys):
    monkeypatch.setattr(tiling, "NOTICE_PAIR_COUNT", 6)
    add_spectra(catalog, range(4))
    run(catalog, "similarity")
    assert capsys.readouterr().err.count("max_neighbors") == 1
    assert "9.4 core-hours and 70.0 GB" in tiling.describe_cost(5 * 10**9, 100_000, 85)
