"""Statistics of each node's neighbourhood, components and communities."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sedcat.processors.arrays import Float64Array, IndexArray
from sedcat.processors.network.graph import Graph, seed_igraph

LEIDEN_STARTS = 5
LEIDEN_PASSES = 3


def compute_ratio(numerator: ArrayLike, denominator: ArrayLike) -> Float64Array:
    """NaN where the denominator is zero."""
    return np.divide(numerator, np.where(np.equal(denominator, 0), np.nan, denominator))


@dataclass(frozen=True)
class Neighborhoods:
    mean_neighbor_degree: Float64Array
    clustering: Float64Array
    mean_clustering: float
    transitivity: float
    assortativity: float
    degree_dispersion: float


def compute_neighborhoods(graph: Graph) -> Neighborhoods:
    degree = graph.degree
    neighbor_degrees = np.array([degree[graph.get_neighbors(node)].sum() for node in graph.nodes])
    closed = _count_closed_triplets(graph)
    pairs = degree * (degree - 1)
    clustering = compute_ratio(closed, pairs)
    mean_end = compute_ratio((degree**2).sum(), degree.sum())
    offset = degree - mean_end
    covariance = (offset * (neighbor_degrees - degree * mean_end)).sum()
    return Neighborhoods(
        mean_neighbor_degree=compute_ratio(neighbor_degrees, degree),
        clustering=clustering,
        mean_clustering=float(compute_ratio(np.nansum(clustering), np.count_nonzero(pairs))),
        transitivity=float(compute_ratio(closed.sum(), pairs.sum())),
        assortativity=float(compute_ratio(covariance, (degree * offset**2).sum())),
        degree_dispersion=float(compute_ratio(degree.var(), degree.mean())),
    )


def _count_closed_triplets(graph: Graph) -> Float64Array:
    """(N,) ordered pairs of each node's neighbours that are linked."""
    if graph.is_dense:
        bits = graph.bits
        counts = [
            np.bitwise_count(bits[graph.get_neighbors(v)] & bits[v]).sum() for v in graph.nodes
        ]
        return np.array(counts, dtype=float)
    clustering = np.array(graph.igraph.transitivity_local_undirected(mode="zero"))
    return np.asarray(np.rint(clustering * graph.degree * (graph.degree - 1)))


def label_components(graph: Graph) -> IndexArray:
    """(N,) component labels, from 1 for the largest."""
    return _label_by_size(graph.igraph.connected_components().membership)


def detect_communities(graph: Graph, *, resolution: float, seed: int) -> tuple[IndexArray, float]:
    """(N,) Leiden community labels, from 1 for the largest, and their modularity; multi-start."""
    if not graph.n_edges:
        return np.arange(1, graph.n_nodes + 1), np.nan
    with seed_igraph(seed):
        starts = [
            graph.igraph.community_leiden(
                "modularity", resolution=resolution, n_iterations=LEIDEN_PASSES
            )
            for _ in range(LEIDEN_STARTS)
        ]
    best = max(starts, key=lambda clustering: clustering.quality)
    return _label_by_size(best.membership), best.quality


def _label_by_size(labels: ArrayLike) -> IndexArray:
    _, first, group, size = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -size)))[group] + 1
