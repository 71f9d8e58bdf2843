from itertools import combinations

import igraph
import numpy as np
import pytest
from distributed import Client
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

from sedcat.processors.network import graph as graph_module
from sedcat.processors.network import layout, paths
from sedcat.processors.network.graph import Graph
from sedcat.processors.network.paths import compute_path_statistics
from tests.support.graphs import analyze_edges, simulate_edges


@pytest.fixture(params=["igraph", "bit matrix"])
def backend(request, monkeypatch):
    monkeypatch.setattr(
        graph_module, "DENSE_MIN_DEGREE", np.inf if request.param == "igraph" else -1
    )
    monkeypatch.setattr(graph_module, "DENSE_MIN_FRACTION", -1)
    monkeypatch.setattr(paths, "MIN_REORDERED_NODES", 64)


def build_network(n_nodes, edges, **settings):
    edges = np.array(edges, dtype=np.int32).reshape(-1, 2)
    rows = analyze_edges([f"n{node}" for node in range(n_nodes)], edges, **settings)
    return rows["nodes"], {name: value for name, [value] in rows["network"].items()}


@given(
    n_nodes=st.sampled_from([1, 2, 3, 7, 63, 64, 65, 130]),
    density=st.sampled_from([0, 0.01, 0.03, 0.1, 0.5, 1]),
    seed=st.integers(0, 1000),
)
@pytest.mark.usefixtures("backend")
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_every_statistic_agrees_with_igraph(n_nodes, density, seed):
    pairs = np.transpose(np.triu_indices(n_nodes, 1))
    edges = pairs[np.random.default_rng(seed).random(len(pairs)) < density]
    nodes, network = build_network(n_nodes, edges, resolution=1.3)
    truth = igraph.Graph(n_nodes, edges.tolist())
    found = nodes | network
    expected = {
        "degree": truth.degree(),
        "betweenness": truth.betweenness(),
        "mean_neighbor_degree": truth.knn()[0],
        "clustering": truth.transitivity_local_undirected(),
        "mean_clustering": truth.transitivity_avglocal_undirected(),
        "transitivity": truth.transitivity_undirected(),
        "mean_path_length": truth.average_path_length(),
        "assortativity": truth.assortativity_degree(),
        "n_components": len(truth.connected_components()),
        "modularity": truth.modularity(nodes["community"].tolist(), resolution=1.3),
    }
    for name, value in expected.items():
        assert_allclose(found[name], value, atol=1e-9, err_msg=name)
    positions = np.column_stack([nodes["x"], nodes["y"]])
    assert np.isfinite(positions).all()
    assert (pdist(positions) > 0).all()


def test_a_component_too_large_for_forces_keeps_neighbors_close(monkeypatch):
    monkeypatch.setattr(layout, "MAX_FORCE_NODES", 10)
    edges = np.array(igraph.Graph.Lattice([30, 10], circular=False).get_edgelist())
    nodes, _ = build_network(300, edges)
    positions = np.column_stack([nodes["x"], nodes["y"]])
    assert np.linalg.norm(np.subtract(*positions[edges.T]), axis=1).max() < 0.12
    assert np.ptp(nodes["x"]) == pytest.approx(1)


def test_one_node():
    nodes, network = build_network(1, [])
    assert (nodes["degree"], nodes["community"], nodes["archetype"]) == ([0], [1], [False])
    assert (network["n_isolated"], network["n_communities"]) == (1, 0)
    assert np.isnan(network["mean_path_length"])


def test_a_path_graph_of_over_64_nodes_has_its_analytic_betweenness(backend):
    nodes, network = build_network(200, [(node, node + 1) for node in range(199)])
    assert_allclose(nodes["betweenness"], np.arange(200) * np.arange(200)[::-1])
    assert network["mean_path_length"] == pytest.approx(201 / 3)
    assert_array_equal(np.flatnonzero(nodes["archetype"]), range(97, 103))


def test_equal_betweenness_shares_a_rank_and_makes_no_archetype():
    nodes, _ = build_network(36, igraph.Graph.Lattice([6, 6]).get_edgelist())
    assert set(nodes["betweenness_rank"]) == {1}
    assert not nodes["archetype"].any()


def test_two_cliques_and_their_bridge():
    edges = [*combinations(range(5), 2), *combinations(range(5, 13), 2), (4, 5), (13, 14)]
    nodes, network = build_network(16, edges)
    assert_array_equal(nodes["community"], [2] * 5 + [1] * 8 + [3, 3, 4])
    assert_array_equal(nodes["component"], [1] * 13 + [2, 2, 3])
    assert_array_equal(np.flatnonzero(nodes["archetype"]), [4, 5])
    assert (network["n_communities"], network["n_isolated"]) == (3, 1)
    small, large = sorted([nodes["x"][:5], nodes["x"][5:13]], key=np.mean)
    assert small.max() < large.min()
    assert nodes["y"][13:].max() < nodes["y"][:13].min()


def test_results_are_independent_of_edge_order():
    edges = simulate_edges(150)
    nodes, network = build_network(150, edges)
    again = build_network(150, np.random.default_rng(0).permutation(edges)[:, ::-1])
    np.testing.assert_equal(again, (nodes, network))


def test_sampling_is_flagged_with_an_error():
    edges = simulate_edges(150)
    nodes, network = build_network(150, edges, max_sources=150)
    assert not network["sampled"]
    assert not nodes["betweenness_error"].any()
    nodes, network = build_network(150, edges, max_sources=100)
    assert (network["sampled"], network["n_sources"]) == (True, 100)
    assert network["mean_path_length_error"] > 0


def test_sampling_is_unbiased_and_its_errors_are_the_true_scatter(backend):
    graph = Graph(150, simulate_edges(150))
    exact = compute_path_statistics(graph, max_sources=150, seed=0)
    runs = [compute_path_statistics(graph, max_sources=100, seed=seed) for seed in range(100)]
    top = exact.rank <= 20
    values = np.array([[*run.betweenness[top], run.mean_length] for run in runs])
    errors = np.array([[*run.betweenness_error[top], run.mean_length_error] for run in runs])
    bias = values.mean(axis=0) - [*exact.betweenness[top], exact.mean_length]
    assert (np.abs(bias) < 4 * values.std(axis=0) / np.sqrt(len(runs)) + 1e-9).all()
    assert_allclose(np.sqrt((errors**2).mean(axis=0)), values.std(axis=0), rtol=0.3, atol=1e-5)


def test_sources_are_split_across_workers_with_identical_results(monkeypatch):
    monkeypatch.setattr(paths, "MIN_PARALLEL_EDGE_VISITS", 0)
    graph = Graph(150, simulate_edges(150))
    expected = compute_path_statistics(graph, max_sources=100, seed=0)
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with Client(processes=False, n_workers=2, threads_per_worker=1, **loopback) as client:
        result = client.submit(compute_path_statistics, graph, max_sources=100, seed=0).result()
        task_counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert min(task_counts.values()) > 1
    np.testing.assert_equal(vars(result), vars(expected))
