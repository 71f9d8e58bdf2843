"""Brandes's algorithm on a bit matrix, for dense graphs.

igraph visits every edge from every source. In a dense graph most edges join two nodes at the same
distance from the source, and a bit mask skips those 64 at a time.
"""

from typing import Any

import numpy as np
from numba import boolean, njit
from numba.extending import intrinsic
from numpy.typing import NDArray

from sedcat.processors.arrays import Float64Array, IndexArray

Bits = NDArray[np.uint64]
_ONE = np.uint64(1)


def _define_trailing_zeros(typing_context: Any, word: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(boolean, True))

    return word(word), generate_code


_count_trailing_zeros: Any = intrinsic(_define_trailing_zeros)


@njit(cache=True, nogil=True)
def _sum_over(row: Bits, mask: Bits, values: Float64Array) -> float:
    """Sum of `values` at the bits that are set in both `row` and `mask`."""
    total = 0.0
    for word in range(row.size):
        both = row[word] & mask[word]
        while both:
            total += values[np.uint64(64 * word) + _count_trailing_zeros(both)]
            both &= both - _ONE
    return total


@njit(cache=True, nogil=True)
def accumulate_dense_paths(bits: Bits, sources: IndexArray) -> Float64Array:
    """(N + 1,): each node's betweenness from `sources`, then their total distance to all nodes.

    A path is weighted by the fraction of its length at which the node lies (linear scaling). Its
    two directions sum to one, and the variance from sampling sources is lower than with 1/2 each.
    """
    n_nodes, n_words = bits.shape
    sums = np.zeros(n_nodes + 1)
    n_paths, weight = np.zeros(n_nodes), np.zeros(n_nodes)
    order, distance = np.zeros(n_nodes, np.int64), np.zeros(n_nodes, np.int64)
    seen = np.zeros(n_words, np.uint64)
    levels = np.zeros((n_nodes + 1, n_words), np.uint64)
    for source in sources:
        order[0], distance[source], n_paths[source] = source, 0, 1.0
        levels[0, source >> 6] = seen[source >> 6] = _ONE << np.uint64(source & 63)
        n_found, n_visited, length = 1, 0, 0.0
        while n_visited < n_found:
            node = order[n_visited]
            level = distance[node]
            n_visited += 1
            length += level
            if level:
                n_paths[node] = _sum_over(bits[node], levels[level - 1], n_paths)
            for word in range(n_words):
                new = bits[node, word] & ~seen[word]
                if new:
                    seen[word] |= new
                    levels[level + 1, word] |= new
                while new:
                    found = 64 * word + np.int64(_count_trailing_zeros(new))
                    order[n_found], distance[found] = found, level + 1
                    n_found += 1
                    new &= new - _ONE
        for position in range(n_found - 1, 0, -1):
            node = order[position]
            level = distance[node]
            onward = _sum_over(bits[node], levels[level + 1], weight)
            weight[node] = onward + 1 / (level * n_paths[node])
            sums[node] += level * n_paths[node] * onward
        sums[-1] += length
        seen[:] = 0
        levels[: distance[order[n_found - 1]] + 1] = 0
    return sums
