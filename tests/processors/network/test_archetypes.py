import igraph
import numpy as np
import pytest

from sedcat.processors.network.archetypes import compute_robust_log10_r
from sedcat.processors.similarity.compare import compare_spectra
from sedcat.processors.similarity.spectra import Spectra, bin_opacity
from sedcat.schemas.settings.similarity import SimilaritySettings
from tests.support.real_spectra import build_real_catalog
from tests.support.simulated_spectra import simulate_binned_spectra
from tests.support.toy_survey import run, write_settings


def rank_nodes(spectra, settings):
    """Each node's rank by plain betweenness, and by robust betweenness."""
    count = len(spectra.flux)
    columns = compare_spectra(spectra, spectra, bin_opacity(settings), settings)
    matrix = columns["log10_r"].reshape(count, count) + np.diag(np.full(count, np.inf))
    is_near = matrix.argsort().argsort() < (settings.max_neighbors or count)
    pairs = np.argwhere(np.triu((is_near | is_near.T) & (matrix < 0)))
    robust = compute_robust_log10_r(spectra, pairs, matrix[tuple(pairs.T)], settings)
    values = [igraph.Graph(count, e.tolist()).betweenness() for e in (pairs, pairs[robust < 0])]
    return [1 + np.less.outer(v, v).sum(axis=1) for v in values]


@pytest.mark.parametrize("max_neighbors", [None, 8])
def test_adding_noise_promotes_no_spectrum_to_archetype(max_neighbors):
    rng, settings = np.random.default_rng(0), SimilaritySettings(max_neighbors=max_neighbors)
    clean = simulate_binned_spectra(150, rng)
    before = rank_nodes(clean, settings)
    is_noisy = (np.arange(150) % 5 == 0) & (np.min(before, axis=0) > 6)
    error = np.where(is_noisy[:, None], np.maximum(0.1 * np.abs(clean.flux), clean.error), 0)
    noisy = Spectra(clean.flux + rng.normal(size=error.shape) * error, np.fmax(error, clean.error))
    plain_rank, robust_rank = rank_nodes(noisy, settings)
    assert plain_rank[is_noisy].min() <= 6 < robust_rank[is_noisy].min()


def test_the_archetypes_of_real_agn_are_not_the_noisiest_spectra(tmp_path, shared):
    catalog = build_real_catalog(tmp_path, "lyu2022", shared)
    write_settings(catalog)
    run(catalog, "network")
    nodes = catalog.sql(
        "SELECT *, ntile(4) OVER (ORDER BY measured_snr) AS quarter "
        "FROM nodes JOIN binned_spectra USING (object)"
    )
    archetypes = nodes.filter("archetype")
    assert (archetypes["quarter"] == 1).sum() <= 2
    assert (nodes.top_k(6, by="betweenness")["quarter"] == 1).all()
    assert set(catalog.sql("archetypes")["object"]) == set(archetypes["object"])
    assert len(archetypes) == 6
