import igraph
import numpy as np
import polars as pl
import pytest
from scipy.stats import norm, spearmanr

from sedcat.processors.network.robustness import assess_robustness
from sedcat.schemas.settings.network import NetworkSettings, RobustnessSettings


def run_robustness(log10_r, **settings):
    """`log10_r` is a matrix, with NaN for a pair that was not compared."""
    pairs = np.argwhere(np.triu(np.isfinite(log10_r), 1))
    names = [str(node) for node in range(len(log10_r))]
    rows = assess_robustness(
        names, pairs, log10_r[tuple(pairs.T)], NetworkSettings(), RobustnessSettings(**settings), 0
    )
    return {name: pl.from_arrow(table) for name, table in rows.items()}


def make_two_groups(size=10):
    group = np.arange(2 * size) // size
    return np.where(group[:, None] == group, -100.0, 100.0)


def test_only_a_node_near_the_threshold_has_an_unstable_community():
    log10_r = make_two_groups()
    log10_r[0] = np.where(np.arange(20) < 10, -0.1, 0.1)
    nodes = run_robustness(log10_r, scatter_dex=[5], trials=60)["node_stability"].filter(
        test="scatter"
    )
    assert nodes["community_stability"][0] < 0.8
    assert nodes["community_stability"][1:].min() > 0.9
    assert (nodes["rank_median"][0], nodes["archetype_fraction"][0]) == (1, 1)


def test_scatter_flips_the_expected_fraction_of_links():
    summary = run_robustness(make_two_groups(), scatter_dex=[1, 100], trials=50)["robustness"]
    slight, severe = summary.filter(test="scatter").to_dicts()
    assert (slight["edge_overlap"], slight["community_agreement"]) == (1, 1)
    expected = 90 * norm.cdf(1) / (90 + 100 * norm.cdf(-1))
    assert severe["edge_overlap"] == pytest.approx(expected, abs=0.02)


def test_a_shift_is_the_network_at_that_threshold():
    log10_r = np.random.default_rng(0).normal(15, 10, (40, 40))
    summary = run_robustness(log10_r, scatter_dex=[], threshold_shifts_dex=[3], trials=2)[
        "robustness"
    ]
    before, after = (
        igraph.Graph(40, np.argwhere(np.triu(log10_r < limit, 1)).tolist()) for limit in (0, 3)
    )
    correlation = spearmanr(*np.round([before.betweenness(), after.betweenness()], 8)).statistic
    assert summary["edge_overlap"].item() == pytest.approx(before.ecount() / after.ecount())
    assert summary["betweenness_correlation"].item() == pytest.approx(correlation)


def test_z_scores_are_high_for_clustered_graphs_and_low_for_random_ones():
    def compute_z_scores(log10_r):
        return run_robustness(log10_r, scatter_dex=[])["random_graphs"].filter(
            statistic="transitivity"
        )

    assert compute_z_scores(make_two_groups())["z_score"].min() > 10
    assert (
        compute_z_scores(np.random.default_rng(1).normal(1, 1, (60, 60)))["z_score"].abs().max() < 3
    )


def test_shuffling_links_only_pairs_that_were_compared():
    log10_r = np.where(make_two_groups() < 0, -1.0, np.nan)
    random = run_robustness(log10_r, trials=3)["random_graphs"]
    assert random.filter(kind="shuffled", statistic="transitivity")["random_mean"].item() == 1


def test_rewiring_keeps_the_degrees():
    random = run_robustness(np.random.default_rng(1).normal(1, 1, (30, 30)), trials=3)[
        "random_graphs"
    ]
    row = random.filter(kind="rewired", statistic="degree_dispersion").row(0, named=True)
    assert row["random_mean"] == pytest.approx(row["observed"])
    assert np.isnan(row["z_score"])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("n_nodes", [1, 2, 3, 5])
@pytest.mark.parametrize("value", [-1e3, 1e3, np.nan])
def test_tiny_empty_and_complete_graphs(n_nodes, value):
    nodes = run_robustness(np.full((n_nodes, n_nodes), value), trials=2)["node_stability"]
    assert nodes["community_stability"].to_list() == [1] * 4 * n_nodes
