import numpy as np
import polars as pl
import pytest

from sedcat import Catalog
from sedcat.processors.similarity import neighbors
from sedcat.processors.similarity.screening import select_candidates
from sedcat.processors.similarity.spectra import LogSpectra, Spectra, bin_opacity
from sedcat.schemas.settings.similarity import SimilaritySettings
from tests.support.real_spectra import build_real_catalog, measure_recall
from tests.support.simulated_spectra import simulate_binned_spectra
from tests.support.toy_survey import add_spectra, read_contents, run, write_settings

SETTINGS = "[similarity]\nmax_neighbors = 2"
VIEWS = ("similarities", "nodes", "network")


def test_scores_match_a_weighted_least_squares_fit_wherever_the_target_is_listed():
    settings, rng = SimilaritySettings(), np.random.default_rng(0)
    spectra = simulate_binned_spectra(300, rng)
    spectra.flux[rng.random(spectra.flux.shape) < 0.1] = np.nan
    spectra.flux[1, 40:] = np.nan
    logs = LogSpectra.from_spectra(spectra, subtract_median=True)
    [indices], [scores] = select_candidates(logs[[0]], logs, np.array([0]), 300, settings)
    assert sorted(indices) == [-1, -1, *range(2, 300)]
    for index, score in zip(indices[:-2:30], scores[:-2:30], strict=True):
        variance = logs.variance[0] + logs.variance[index]
        used = np.isfinite(variance)
        difference = (logs.log_flux[0] - logs.log_flux[index])[used]
        (_, u), [chi2], *_ = np.polyfit(
            bin_opacity(settings)[used], difference, 1, w=variance[used] ** -0.5, full=True
        )
        expected = chi2 / 2 + (np.log(np.pi * variance[used] / 8) / 2 - np.hypot(2, u) + 2).sum()
        assert score == pytest.approx(expected, abs=0.6, rel=1e-4)
        assert select_candidates(logs[[0]], logs[[index]], np.array([-1]), 1, settings)[1] == score


def test_recall_of_the_ten_closest_matches_on_simulated_spectra():
    spectra = simulate_binned_spectra(3000, np.random.default_rng(1))
    assert measure_recall(spectra, 20, SimilaritySettings(max_neighbors=20)) >= 0.99


def test_recall_of_the_ten_closest_matches_on_real_spectra(tmp_path, shared):
    binned = build_real_catalog(tmp_path, "lyu2022", shared).sql("FROM binned_spectra")
    settings = SimilaritySettings(max_neighbors=10)
    assert measure_recall(Spectra.from_rows(binned.to_arrow(), settings), 246, settings) >= 0.99


def test_the_stored_pairs_are_the_closest_of_all_pairs(catalog):
    add_spectra(catalog, range(9))
    write_settings(catalog)
    run(catalog, "similarity")
    expected = catalog.sql(
        "FROM similarities WHERE [object_a, object_b] IN (SELECT list_sort([object, other]) "
        "FROM matches QUALIFY row_number() OVER (PARTITION BY object ORDER BY log10_r) <= 2) "
        "ORDER BY ALL"
    )
    write_settings(catalog, SETTINGS)
    assert run(catalog, "network") == {"binning": 9, "similarity": 18, "network": 1}
    assert catalog.sql("FROM similarities ORDER BY ALL").equals(expected)
    assert catalog.sql("SELECT max_neighbors, n_edges FROM network").row(0) == (2, len(expected))
    assert not catalog.sql("FROM nodes")["few_compared"].any()
    status = catalog.status().processors["similarity"]
    assert (status.done, status.pending) == (18, 0)


def test_incremental_updates_equal_a_rebuild(catalog, tmp_path, monkeypatch):
    monkeypatch.setattr(neighbors, "MIN_CANDIDATES", 3)
    monkeypatch.setattr(neighbors, "CANDIDATES_PER_NEIGHBOR", 1)
    monkeypatch.setattr(neighbors, "CHUNK_SIZE", 5)
    write_settings(catalog, SETTINGS)
    for numbers in ([20], range(8, 20), [3]):
        add_spectra(catalog, numbers)
        run(catalog, "similarity")
    recomputed = catalog.sql("FROM stored.neighbor_lists").filter(pl.col("generation") == 3)
    assert 1 < len(recomputed) < 8
    catalog.remove_objects("G010", "G011")
    run(catalog, "similarity")
    add_spectra(catalog, [10, 0, 1])
    catalog.remove_objects("G020")
    catalog.compact(drop_superseded=True)
    run(catalog, "network")
    catalog.compact(drop_superseded=True)
    assert run(catalog, "network") == {}

    rebuilt = Catalog.init(tmp_path / "rebuilt")
    write_settings(rebuilt, SETTINGS)
    add_spectra(rebuilt, [0, 1, 3, 8, 9, 10, *range(12, 20)])
    run(rebuilt, "network")
    assert read_contents(catalog, VIEWS) == read_contents(rebuilt, VIEWS)
    assert len(catalog.sql("FROM stored.neighbor_lists")) == 14
