"""Simulated graphs, and the published graph of Farrah et al. (2009)."""

import csv

import numpy as np

from sedcat.processors.network.analysis import analyze_network
from sedcat.schemas.settings.network import NetworkSettings


def simulate_edges(n_nodes, seed=0):
    """Links between near points of two heavy-tailed clouds: 40% of pairs, as in real samples."""
    generator = np.random.default_rng(seed)
    points = generator.standard_t(4, (n_nodes, 3)) * [1, 0.6, 0.3]
    points[generator.random(n_nodes) < 1 / 3, 0] += 2.5
    reach = generator.lognormal(0, 0.3, n_nodes)

    def compute_separation(a, b):
        return np.linalg.norm(points[a] - points[b], axis=-1) / np.hypot(reach[a], reach[b])

    limit = np.quantile(compute_separation(*generator.integers(n_nodes, size=(2, 100_000))), 0.4)
    nodes = np.arange(n_nodes, dtype=np.int32)
    linked = [nodes[:a][compute_separation(a, slice(a)) < limit] for a in nodes]
    return np.column_stack([np.repeat(nodes, [len(b) for b in linked]), np.concatenate(linked)])


def read_farrah_graph(shared):
    """Sorted names, and the links of the paper's Table 1 as indices into them."""

    def read_rows(name):
        text = (shared / "data" / "farrah2009" / name).read_text(encoding="utf-8")
        return list(csv.reader(text.splitlines()))[1:]

    names = sorted(row[0] for row in read_rows("objects.csv"))
    return names, np.array([[names.index(name) for name in row] for row in read_rows("edges.csv")])


def analyze_edges(names, edges, **settings):
    n_compared = np.full(len(names), len(names) - 1)
    return analyze_network(names, edges, n_compared, NetworkSettings(**settings), 0)
