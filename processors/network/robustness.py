"""Sensitivity of the network to perturbations of log10 R, and comparison with random graphs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from sedcat.processors.arrays import BoolArray, Float64Array, IndexArray
from sedcat.processors.contract import Rows
from sedcat.processors.network.graph import Graph, seed_igraph
from sedcat.processors.network.paths import PathStatistics, compute_path_statistics
from sedcat.processors.network.structure import (
    compute_neighborhoods,
    compute_ratio,
    detect_communities,
)
from sedcat.schemas.settings.network import NetworkSettings, RobustnessSettings

SWAPS_PER_EDGE = 10


@dataclass(frozen=True)
class _GraphAnalysis:
    """The statistics of one graph that the tests compare, computed as for the stored network."""

    graph: Graph
    paths: PathStatistics
    archetypes: BoolArray
    community: IndexArray
    modularity: float

    @classmethod
    def from_graph(
        cls, graph: Graph, robust_graph: Graph, settings: NetworkSettings, seed: int
    ) -> _GraphAnalysis:
        paths = robust = compute_path_statistics(graph, max_sources=settings.max_sources, seed=seed)
        if robust_graph.n_edges < graph.n_edges:
            robust = compute_path_statistics(
                robust_graph, max_sources=settings.max_sources, seed=seed, with_lengths=False
            )
        found = detect_communities(graph, resolution=settings.resolution, seed=seed)
        return cls(graph, paths, robust.select_archetypes(settings.n_archetypes), *found)

    def compute_statistics(self) -> dict[str, float]:
        local = compute_neighborhoods(self.graph)
        return {
            "degree_dispersion": local.degree_dispersion,
            "assortativity": local.assortativity,
            "transitivity": local.transitivity,
            "mean_path_length": self.paths.mean_length,
            "modularity": self.modularity,
        }


def assess_robustness(
    objects: Sequence[str],
    pairs: IndexArray,
    log10_r: Float64Array,
    network: NetworkSettings,
    settings: RobustnessSettings,
    seed: int,
    *,
    robust_log10_r: Float64Array | None = None,
) -> Rows:
    """`pairs` (P, 2) indexes `objects`: all the compared pairs, sorted, with `log10_r` (P,).

    `robust_log10_r` (P,) defines the edges that count toward archetypes; by default, all.
    """
    penalty = 0.0 if robust_log10_r is None else robust_log10_r - log10_r

    def analyze_edges(edges: IndexArray) -> _GraphAnalysis:
        graph = Graph(len(objects), edges)
        return _GraphAnalysis.from_graph(graph, graph, network, seed)

    def analyze_margin(values: Float64Array) -> _GraphAnalysis:
        graph, robust = (Graph(len(objects), pairs[v < 0]) for v in (values, values + penalty))
        return _GraphAnalysis.from_graph(graph, robust, network, seed)

    margin = log10_r - network.threshold
    original = analyze_margin(margin)
    summaries, stability, random = [], [], []
    for test, amount, changed in _generate_perturbations(margin, settings, seed):
        trials = [analyze_margin(values) for values in changed]
        label = {"test": test, "amount_dex": amount}
        summaries.append(label | _summarize_trials(original, trials))
        nodes = pa.table({"object": list(objects)} | _compute_node_stability(original, trials))
        stability += [label | row for row in nodes.to_pylist()]
    observed = original.compute_statistics()
    for kind, drawn in _generate_random_edges(original.graph, pairs, settings.trials, seed).items():
        values = np.array(
            [list(analyze_edges(edges).compute_statistics().values()) for edges in drawn]
        )
        for (statistic, value), sample in zip(observed.items(), values.T, strict=True):
            random.append({"kind": kind, "statistic": statistic} | _compute_z_score(value, sample))
    rows = {"robustness": summaries, "node_stability": stability, "random_graphs": random}
    return {name: pa.Table.from_pylist(table) for name, table in rows.items() if table}


def _generate_perturbations(
    margin: Float64Array, settings: RobustnessSettings, seed: int
) -> Iterator[tuple[str, float, Iterator[Float64Array]]]:
    """Each test's name and amount, and log10 R minus the threshold in each of its trials."""

    def add_scatter(width: float) -> Iterator[Float64Array]:
        generator = np.random.default_rng(seed)
        return (generator.normal(margin, width) for _ in range(settings.trials))

    for width in sorted(set(settings.scatter_dex)):
        yield "scatter", width, add_scatter(width)
    for shift in sorted(set(settings.threshold_shifts_dex)):
        yield "threshold", shift, iter([margin - shift])


def _generate_random_edges(
    graph: Graph, pairs: IndexArray, n_trials: int, seed: int
) -> dict[str, Iterator[IndexArray]]:
    generator = np.random.default_rng(seed)

    def rewire_edges() -> IndexArray:
        copy = graph.igraph.copy()
        if graph.n_edges > 1 and graph.n_nodes > 3:
            with seed_igraph(int(generator.integers(2**31))):
                copy.rewire(SWAPS_PER_EDGE * graph.n_edges)
        return np.array(copy.get_edgelist(), dtype=np.intp).reshape(-1, 2)

    return {
        "shuffled": (generator.permutation(pairs)[: graph.n_edges] for _ in range(n_trials)),
        "rewired": (rewire_edges() for _ in range(n_trials)),
    }


def _summarize_trials(original: _GraphAnalysis, trials: list[_GraphAnalysis]) -> dict[str, Any]:
    from sklearn.metrics import adjusted_rand_score

    def score_trial(trial: _GraphAnalysis) -> dict[str, Any]:
        both = original.graph.adjacency.multiply(trial.graph.adjacency).nnz // 2
        either = original.graph.n_edges + trial.graph.n_edges - both
        kept = original.archetypes & trial.archetypes
        return {
            "edge_overlap": compute_ratio(both, either),
            "community_agreement": adjusted_rand_score(original.community, trial.community),
            "betweenness_correlation": _compute_rank_correlation(
                original.paths.rank, trial.paths.rank
            ),
            "archetypes_kept": compute_ratio(kept.sum(), original.archetypes.sum()),
        }

    rows = [score_trial(trial) for trial in trials]
    means = {name: _compute_finite_mean(np.array([row[name] for row in rows])) for name in rows[0]}
    return {"n_trials": len(trials)} | means


def _compute_node_stability(
    original: _GraphAnalysis, trials: list[_GraphAnalysis]
) -> dict[str, Any]:
    def count_members(labels: IndexArray) -> IndexArray:
        _, group, counts = np.unique(labels, axis=0, return_inverse=True, return_counts=True)
        return counts[group]

    def compute_jaccard_index(community: IndexArray) -> Float64Array:
        both = count_members(np.column_stack([original.community, community]))
        return both / (count_members(original.community) + count_members(community) - both)

    p16, median, p84 = np.percentile([trial.paths.rank for trial in trials], [16, 50, 84], axis=0)
    return {
        "community_stability": np.mean(
            [compute_jaccard_index(trial.community) for trial in trials], axis=0
        ),
        "rank_median": median,
        "rank_p16": p16,
        "rank_p84": p84,
        "archetype_fraction": np.mean([trial.archetypes for trial in trials], axis=0),
    }


def _compute_z_score(observed: float, sample: Float64Array) -> dict[str, Any]:
    sample = sample[np.isfinite(sample)]
    mean = _compute_finite_mean(sample)
    # Rounded, so that identical values have a standard deviation of exactly zero.
    std = round(float(sample.std(ddof=1)), 12) if sample.size > 1 else np.nan
    z_score = float(compute_ratio(observed - mean, std))
    return {"observed": observed, "random_mean": mean, "random_std": std, "z_score": z_score}


def _compute_rank_correlation(one: IndexArray, other: IndexArray) -> Float64Array:
    """Spearman's, from ranks in which ties share their best rank; NaN if either is constant."""
    a, b = (rank + (np.bincount(rank)[rank] - rank.size) / 2 - 1 for rank in (one, other))
    return compute_ratio((a * b).sum(), np.sqrt((a * a).sum() * (b * b).sum()))


def _compute_finite_mean(values: Float64Array) -> float:
    return float(compute_ratio(np.nansum(values), np.isfinite(values).sum()))
