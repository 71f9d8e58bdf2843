"""Computes the rows of `nodes` and `network` from an edge list."""

from collections.abc import Sequence

import numpy as np

from sedcat.processors.arrays import BoolArray, IndexArray
from sedcat.processors.contract import Rows
from sedcat.processors.network.graph import Graph
from sedcat.processors.network.layout import compute_layout
from sedcat.processors.network.paths import compute_path_statistics
from sedcat.processors.network.structure import (
    compute_neighborhoods,
    compute_ratio,
    detect_communities,
    label_components,
)
from sedcat.schemas.settings.network import NetworkSettings


def analyze_network(
    objects: Sequence[str],
    edges: IndexArray,
    n_compared: IndexArray,
    settings: NetworkSettings,
    seed: int,
    *,
    is_robust: BoolArray | None = None,
    max_neighbors: int | None = None,
) -> Rows:
    """`edges` (E, 2) indexes `objects` (N,). `n_compared` (N,) counts each one's compared pairs.

    `is_robust` (E,) marks the edges that count toward archetypes; by default, all.
    """
    graph = Graph(len(objects), edges)
    local = compute_neighborhoods(graph)
    paths = compute_path_statistics(graph, max_sources=settings.max_sources, seed=seed)
    robust_paths = paths
    if is_robust is not None and not is_robust.all():
        robust_paths = compute_path_statistics(
            Graph(len(objects), edges[is_robust]),
            max_sources=settings.max_sources,
            seed=seed,
            with_lengths=False,
        )
    component = label_components(graph)
    community, modularity = detect_communities(graph, resolution=settings.resolution, seed=seed)
    x, y = compute_layout(graph, component, seed=seed).T
    n_pairs = int(n_compared.sum()) // 2
    nodes = {
        "object": list(objects),
        "degree": graph.degree,
        "n_compared": n_compared,
        "few_compared": n_compared < min(graph.n_nodes - 1, max_neighbors or graph.n_nodes) / 2,
        "betweenness": paths.betweenness,
        "betweenness_error": paths.betweenness_error,
        "betweenness_rank": paths.rank,
        "archetype": robust_paths.select_archetypes(settings.n_archetypes),
        "mean_neighbor_degree": local.mean_neighbor_degree,
        "clustering": local.clustering,
        "component": component,
        "community": community,
        "x": x,
        "y": y,
        "robust_betweenness": robust_paths.betweenness,
    }
    network = {
        "threshold": settings.threshold,
        "n_nodes": graph.n_nodes,
        "n_edges": graph.n_edges,
        "n_compared": n_pairs,
        "link_fraction": float(compute_ratio(graph.n_edges, n_pairs)),
        "mean_degree": graph.degree.mean(),
        "mean_path_length": paths.mean_length,
        "mean_path_length_error": paths.mean_length_error,
        "sampled": paths.n_sources < graph.n_nodes,
        "n_sources": paths.n_sources,
        "assortativity": local.assortativity,
        "mean_clustering": local.mean_clustering,
        "transitivity": local.transitivity,
        "degree_dispersion": local.degree_dispersion,
        "n_components": component.max(),
        "n_isolated": np.count_nonzero(graph.degree == 0),
        "n_communities": np.count_nonzero(np.bincount(community) > 1),
        "modularity": modularity,
        "max_neighbors": max_neighbors,
    }
    return {"nodes": nodes, "network": {name: [value] for name, value in network.items()}}
