"""Betweenness and mean path length, exact or from sampled sources."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from scipy.sparse.csgraph import reverse_cuthill_mckee

from sedcat.processors.arrays import BoolArray, Float64Array, IndexArray
from sedcat.processors.network.graph import Graph
from sedcat.processors.parallel import map_on_workers

BATCH_COUNT = 48
"""Batches in each stratum of sources. It is fixed, so that sums do not depend on the workers."""
MIN_PARALLEL_EDGE_VISITS = 1e9
MIN_REORDERED_NODES = 20_000
"""From this size, searches are limited by cache misses, which renumbering the nodes reduces."""


@dataclass(frozen=True)
class PathStatistics:
    """Errors are standard errors from the sampling of sources."""

    betweenness: Float64Array
    betweenness_error: Float64Array
    mean_length: float
    mean_length_error: float
    n_sources: int

    @property
    def rank(self) -> IndexArray:
        """(N,) from 1 for the highest betweenness. Ties share their best rank."""
        return self._count_higher("left") + 1

    def select_archetypes(self, count: int) -> BoolArray:
        """(N,) mask of the `count` highest. Nodes tied across the cutoff are excluded."""
        return (self._count_higher("right") <= count) & (self.betweenness > 0)

    def _count_higher(self, side: Literal["left", "right"]) -> IndexArray:
        # Equal values, summed in different orders, differ in their last bits.
        descending = -self.betweenness.astype(np.float32)
        return np.searchsorted(np.sort(descending), descending, side)


def compute_path_statistics(
    graph: Graph, *, max_sources: int, seed: int, with_lengths: bool = True
) -> PathStatistics:
    """Exact for up to `max_sources` nodes, and an unbiased estimate above that.

    Without `with_lengths`, the mean length is not computed where it would cost a second search.
    """
    index = np.arange(graph.n_nodes)
    if graph.n_nodes >= MIN_REORDERED_NODES and not graph.is_dense:
        index = np.argsort(reverse_cuthill_mckee(graph.adjacency, symmetric_mode=True))
        graph = Graph(graph.n_nodes, index[np.transpose(graph.adjacency.nonzero())])
    accumulate = partial(accumulate_paths, with_lengths=with_lengths)
    # Stratified sampling: low-degree sources cause most of the variance, so they are all included,
    # up to half of `max_sources`. The rest are drawn at random.
    by_degree = np.argsort(graph.degree, kind="stable")
    sampled = graph.n_nodes > max_sources
    certain, others = np.split(by_degree, [max_sources // 2 if sampled else graph.n_nodes])
    total = _accumulate_batches(accumulate, graph, certain, need_variance=False)[0].sum(axis=0)
    error = np.zeros_like(total)
    if sampled:
        n_drawn = max_sources - certain.size
        drawn = np.random.default_rng(seed).choice(others, n_drawn, replace=False)
        sums, counts = _accumulate_batches(accumulate, graph, drawn, need_variance=True)
        mean = sums.sum(axis=0) / n_drawn
        # The variance of one source's term, by the method of batch means.
        variance = counts @ (sums / counts[:, None] - mean) ** 2 / (len(counts) - 1)
        total += mean * others.size
        error = np.sqrt(variance * others.size * (others.size - n_drawn) / n_drawn)
    sizes = np.array(graph.igraph.connected_components().sizes())
    n_connected = float(sizes @ (sizes - 1)) or np.nan
    return PathStatistics(
        betweenness=total[index],
        betweenness_error=error[index],
        mean_length=total[-1] / n_connected,
        mean_length_error=error[-1] / n_connected,
        n_sources=min(graph.n_nodes, max_sources),
    )


def _accumulate_batches(
    accumulate: Callable[[Graph, IndexArray], Float64Array],
    graph: Graph,
    sources: IndexArray,
    *,
    need_variance: bool,
) -> tuple[Float64Array, IndexArray]:
    """`accumulate` for each batch of `sources` (batches, N + 1), and the batch sizes."""
    is_large = len(sources) * graph.n_edges > MIN_PARALLEL_EDGE_VISITS
    batch_count = min(BATCH_COUNT, len(sources)) if is_large or need_variance else 1
    batches = np.array_split(sources, batch_count)
    if is_large:
        sums = map_on_workers(accumulate, graph, batches)
    else:
        sums = [accumulate(graph, batch) for batch in batches]
    return np.array(sums), np.array([len(batch) for batch in batches])


def accumulate_paths(
    graph: Graph, sources: IndexArray, *, with_lengths: bool = True
) -> Float64Array:
    """(N + 1,): each node's betweenness from `sources`, then their total distance to all nodes."""
    if graph.is_dense:
        from sedcat.processors.network.dense_paths import accumulate_dense_paths

        return accumulate_dense_paths(graph.bits, sources)
    total_distance = np.nan
    if with_lengths:
        closeness = np.array(graph.igraph.closeness(sources.tolist(), normalized=False))
        total_distance = np.nansum(np.rint(1 / closeness))
    return np.append(graph.igraph.betweenness(sources=sources.tolist()), total_distance)
