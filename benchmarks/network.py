"""The network's speed, its agreement with Farrah et al. (2009), and the error from sampling."""

import argparse
import resource
import sys
import time

import numpy as np
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

from sedcat.processors.network.dense_paths import accumulate_dense_paths
from sedcat.processors.network.graph import Graph
from sedcat.processors.network.paths import accumulate_paths, compute_path_statistics
from sedcat.text import format_table
from tests.conftest import SHARED
from tests.support.graphs import analyze_edges, read_farrah_graph, simulate_edges


def measure_speed(n_nodes):
    accumulate_dense_paths(np.zeros((1, 1), np.uint64), np.arange(1))  # Compiles.
    edges = simulate_edges(n_nodes)
    start = time.process_time()
    network = analyze_edges([str(node) for node in range(n_nodes)], edges)["network"]
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_gb = peak / 1e9 * (1 if sys.platform == "darwin" else 1024)
    row = (n_nodes, len(edges), network["n_sources"][0], f"{seconds:.1f}", f"{peak_gb:.2f}")
    print(format_table(("nodes", "edges", "sources", "CPU seconds", "peak GB"), [row]))


def print_farrah_network(_):
    rows = analyze_edges(*read_farrah_graph(SHARED))
    print(
        format_table(("figure", "value"), [(k, f"{v:.4g}") for k, [v] in rows["network"].items()])
    )
    nodes = rows["nodes"]
    top = np.argsort(nodes["betweenness_rank"])[: nodes["archetype"].sum()]
    table = [(nodes["object"][node], f"{nodes['betweenness'][node]:.0f}") for node in top]
    print(format_table(("archetype", "betweenness"), table))


def measure_sampling_error(n_nodes):
    graph = Graph(n_nodes, simulate_edges(n_nodes))
    exact = compute_path_statistics(graph, max_sources=n_nodes, seed=0)
    some, top = exact.betweenness > 0, exact.rank <= 20
    table = []
    for share in (0.8, 0.4, 0.2):
        runs = [
            compute_path_statistics(graph, max_sources=int(share * n_nodes), seed=seed)
            for seed in range(5)
        ]
        miss = np.abs([run.betweenness - exact.betweenness for run in runs])
        covered = miss <= 2 * np.array([run.betweenness_error for run in runs]) + 1e-6
        kept = np.mean(
            [np.sum(run.select_archetypes(6) & exact.select_archetypes(6)) for run in runs]
        )
        path = np.sqrt(np.mean([(run.mean_length / exact.mean_length - 1) ** 2 for run in runs]))
        table.append(
            (
                f"{share:.0%}",
                f"{np.median(miss[:, some] / exact.betweenness[some]):.1%}",
                f"{np.max(miss[:, top] / exact.betweenness[top]):.1%}",
                f"{covered[:, some].mean():.0%}",
                f"{kept:.1f}",
                f"{path:.2%}",
            )
        )
    header = ("sources", "median error", "worst of top 20", "within 2 sigma", "archetypes", "path")
    print(format_table(header, table))


def compare_backends(n_nodes):
    """CPU time of igraph's shortest paths over that of the bit matrix, by mean degree."""
    points, table = np.random.default_rng(0).standard_t(4, (n_nodes, 3)), []
    for neighbor_count in (n_nodes // divisor for divisor in (200, 50, 25, 12, 6, 3)):
        nearest = KDTree(points).query(points, neighbor_count + 1)[1][:, 1:].ravel()
        graph = Graph(n_nodes, np.c_[np.arange(n_nodes).repeat(neighbor_count), nearest])
        default, seconds = "bit matrix" if graph.is_dense else "igraph", []
        for is_dense in (False, True):
            graph.is_dense = is_dense
            accumulate_paths(graph, np.arange(1))
            start = time.process_time()
            accumulate_paths(graph, np.arange(50))
            seconds.append(time.process_time() - start)
        table.append((f"{graph.degree.mean():.0f}", f"{seconds[0] / seconds[1]:.1f}", default))
    print(format_table(("mean degree", "igraph / bit matrix", "default"), table))


if __name__ == "__main__":
    checks = {
        "speed": measure_speed,
        "farrah": print_farrah_network,
        "sampling": measure_sampling_error,
        "backends": compare_backends,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", nargs="?", choices=checks, default="speed")
    parser.add_argument("--nodes", type=int, default=3500)
    options = parser.parse_args()
    with threadpool_limits(1):
        checks[options.check](options.nodes)
