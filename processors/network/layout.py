"""Force-directed positions for drawing the network."""

from typing import Any

import igraph
import numpy as np
from numpy.typing import NDArray

from sedcat.processors.arrays import Float64Array, IndexArray
from sedcat.processors.network.graph import Graph, seed_igraph

N_STEPS = 150
N_PIVOTS = 30
MAX_FORCE_NODES = 10_000
"""Larger components keep the initial layout, since the forces cost O(N²) a step."""


def compute_layout(graph: Graph, component: IndexArray, *, seed: int) -> Float64Array:
    """(N, 2) positions. The largest component is 1 wide, and the others lie in rows below it.

    `component` (N,) counts from 1 in order of descending size. Components are laid out separately,
    since the repulsive force would make disconnected ones diverge.
    """
    positions = np.zeros((graph.n_nodes, 2))
    sizes = np.bincount(component)[1:]
    # Smaller networks get wider margins between components.
    margin = float(np.clip(4 / graph.n_nodes, 0.03, 0.2))
    left = top = bottom = 0.0
    for number, size in enumerate(sizes, start=1):
        members = np.flatnonzero(component == number)
        shape = np.zeros((1, 2))
        if size > 1:
            shape = _compute_component_layout(graph, members, seed) * np.sqrt(size / sizes[0])
        width, height = shape.max(axis=0)
        if left + width > 1:
            left, top = 0.0, bottom - margin
        positions[members] = shape + np.array([left, top - height])
        left, bottom = left + width + margin, min(bottom, top - height)
    return positions


def _compute_component_layout(graph: Graph, members: IndexArray, seed: int) -> Float64Array:
    """Fruchterman-Reingold layout of one component, with its major axis from x = 0 to 1."""
    subgraph = graph.igraph.induced_subgraph(members.tolist(), implementation="create_from_scratch")
    generator = np.random.default_rng(seed)
    # Initialising from the principal components of the distances to pivots avoids local minima.
    pivots = generator.permutation(members.size)[:N_PIVOTS]
    start = _project_on_principal_axes(np.transpose(subgraph.distances(pivots.tolist())))
    radius = np.sqrt(members.size)
    if members.size > MAX_FORCE_NODES:
        # Distances are integers; averaging over neighbours separates nodes whose distances tie.
        adjacency = graph.adjacency[members][:, members]
        for _ in range(2):
            start = (start + adjacency @ start) / (1 + graph.degree[members, None])
        coordinates = start + generator.normal(0, 0.01 * start.std(), start.shape)
    else:
        start = radius * (start / start.std() + generator.normal(0, 0.1, start.shape))
        with seed_igraph(seed):
            coordinates = subgraph.layout_fruchterman_reingold(
                _compute_edge_weights(subgraph),
                niter=N_STEPS,
                seed=start.tolist(),
                start_temp=radius / 4,
                grid=False,
            ).coords
    positions = _project_on_principal_axes(np.array(coordinates))
    positions -= positions.min(axis=0)
    return np.asarray(positions / positions[:, 0].max())


def _compute_edge_weights(subgraph: igraph.Graph) -> Float64Array:
    """Edge weights 1 / degree(a) + 1 / degree(b). Equal weights would collapse a dense core."""
    inverse_degree = 1 / np.array(subgraph.degree())
    strengths = np.zeros(subgraph.ecount())
    for node, share in enumerate(inverse_degree):
        strengths[subgraph.incident(node)] += share
    return strengths


def _project_on_principal_axes(points: NDArray[Any]) -> Float64Array:
    """(N, 2) projection of `points` (N, D) on two principal axes, each with positive skewness."""
    offsets = points - points.mean(axis=0)
    positions = offsets @ np.linalg.svd(offsets, full_matrices=False).Vh[:2].T
    return np.asarray(positions * np.where((positions**3).sum(axis=0) < 0, -1, 1))
