"""Identifies the links that exist only because a spectrum is noisy.

Large errors make a spectrum consistent with dissimilar neighbours, and those links are shortcuts
that raise its betweenness. Archetypes are therefore ranked on the graph without them.
"""

import numpy as np

from sedcat.processors.arrays import Float64Array, IndexArray
from sedcat.processors.parallel import map_on_workers
from sedcat.processors.similarity.compare import compare_listed_pairs
from sedcat.processors.similarity.spectra import Spectra, bin_opacity
from sedcat.schemas.settings.similarity import SimilaritySettings

REFERENCE_QUANTILE = 0.25
"""Fractional errors are capped at this quantile of the spectra's median fractional errors."""
CHUNK_SIZE = 100_000


def compute_robust_log10_r(
    spectra: Spectra, pairs: IndexArray, log10_r: Float64Array, settings: SimilaritySettings
) -> Float64Array:
    """(P,) the larger of `log10_r` and its value with every fractional error capped at one level.

    `pairs` (P, 2) indexes `spectra`, and is sorted. With `max_neighbors`, the result is infinite
    unless the pair is still among the nearest neighbours of both of its spectra.
    """
    magnitude = np.maximum(np.abs(spectra.flux), 1e-3 * spectra.error)
    fraction = spectra.error / magnitude
    level = np.quantile(np.nanmedian(fraction, axis=1), REFERENCE_QUANTILE)
    is_capped = fraction > level * (1 + 1e-9)
    capped = Spectra(spectra.flux, np.where(is_capped, level * magnitude, spectra.error))

    robust = log10_r.copy()
    changed = np.flatnonzero(is_capped.any(axis=1)[pairs].any(axis=1))
    if len(changed):
        chunks = np.split(pairs[changed], range(CHUNK_SIZE, len(changed), CHUNK_SIZE))
        values = np.concatenate(map_on_workers(_compare_chunk, (capped, settings), chunks))
        robust[changed] = np.fmax(log10_r[changed], values)
    if settings.max_neighbors:
        radius = _compute_neighbor_radius(len(magnitude), pairs, robust, settings.max_neighbors)
        robust[robust > radius[pairs].min(axis=1)] = np.inf
    return robust


def _compare_chunk(shared: tuple[Spectra, SimilaritySettings], pairs: IndexArray) -> Float64Array:
    """log10 R of each of the sorted `pairs`; NaN for one that cannot be compared."""
    spectra, settings = shared
    columns = compare_listed_pairs(spectra, pairs, bin_opacity(settings), settings)
    shape = (len(spectra.flux),) * 2
    indices = np.searchsorted(
        np.ravel_multi_index(tuple(pairs.T), shape),
        np.ravel_multi_index((columns["a"], columns["b"]), shape),
    )
    values = np.full(len(pairs), np.nan)
    values[indices] = columns["log10_r"]
    return values


def _compute_neighbor_radius(
    node_count: int, pairs: IndexArray, log10_r: Float64Array, rank: int
) -> Float64Array:
    """(N,) each node's `rank`-th lowest log10 R; infinite if it has fewer pairs."""
    nodes, values = pairs.ravel(), log10_r.repeat(2)
    counts = np.bincount(nodes, minlength=node_count)
    starts = counts.cumsum() - counts
    radius = np.full(node_count, np.inf)
    radius[counts >= rank] = values[np.lexsort((values, nodes))][starts[counts >= rank] + rank - 1]
    return radius
