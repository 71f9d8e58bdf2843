"""An undirected graph in compressed sparse row form, with igraph and bit-matrix views."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, repeat
from threading import Lock

import igraph
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sedcat.processors.arrays import IndexArray

DENSE_MIN_DEGREE = 90
DENSE_MIN_FRACTION = 0.09
"""Where the mean degree exceeds both `DENSE_MIN_DEGREE` and this fraction of the nodes, igraph's
shortest paths are over 3x slower than the bit-parallel ones (`benchmarks.network backends`)."""

_GENERATOR_LOCK = Lock()


class Graph:
    """Nodes 0 to `n_nodes` - 1, linked by `edges` (E, 2) in any order and direction."""

    def __init__(self, n_nodes: int, edges: IndexArray) -> None:
        self.n_nodes = n_nodes
        ends = tuple(edges.astype(np.int32, copy=False).T)
        directed = csr_array((np.ones(len(edges), bool), ends), shape=(n_nodes, n_nodes))
        self.adjacency = directed + directed.T
        self.adjacency.sort_indices()
        self.degree = np.diff(self.adjacency.indptr).astype(np.int64)
        self.n_edges = int(self.degree.sum()) // 2
        self.is_dense = self.degree.mean() > max(DENSE_MIN_DEGREE, DENSE_MIN_FRACTION * n_nodes)

    def __getstate__(self) -> dict[str, object]:
        """Omits the cached views, which are cheaper to rebuild than to serialise."""
        return {name: value for name, value in vars(self).items() if name not in {"bits", "igraph"}}

    def get_neighbors(self, node: int) -> IndexArray:
        start, stop = self.adjacency.indptr[node : node + 2]
        return np.asarray(self.adjacency.indices[start:stop])

    @cached_property
    def bits(self) -> NDArray[np.uint64]:
        """(N, ceil(N / 64)): bit `w` of row `v` is set when `v` and `w` are linked."""
        packed = np.packbits(self.adjacency.toarray(), axis=1, bitorder="little")
        return np.pad(packed, [(0, 0), (0, -packed.shape[1] % 8)]).view("<u8")

    @cached_property
    def igraph(self) -> igraph.Graph:
        """The same graph with its edges sorted, so that seeded algorithms are reproducible."""
        # igraph turns an array into Python lists all at once, at 130 bytes an edge.
        return igraph.Graph(
            self.n_nodes, chain.from_iterable(map(self._iter_upper_edges, self.nodes))
        )

    @property
    def nodes(self) -> range:
        return range(self.n_nodes)

    def _iter_upper_edges(self, node: int) -> Iterator[tuple[int, int]]:
        neighbors = self.get_neighbors(node)
        return zip(repeat(node), neighbors[neighbors > node].tolist())


@contextmanager
def seed_igraph(seed: int) -> Iterator[None]:
    """Seed igraph's process-wide random number generator, holding a lock while it is in use."""
    with _GENERATOR_LOCK:
        igraph.set_random_number_generator(random.Random(seed))
        try:
            yield
        finally:
            igraph.set_random_number_generator(random)
