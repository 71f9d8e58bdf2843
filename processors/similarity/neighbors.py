"""Each spectrum's nearest neighbours, for catalogues too large to compare all pairs.

A spectrum's candidates are the others with the lowest screening scores, and its neighbours are the
candidates with the lowest exact log10 R. Its list is recomputed only if a candidate was removed or
a new spectrum scores within the list's cutoff, so an incremental update equals a rebuild.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from sedcat.processors.arrays import BoolArray, Float32Array, IndexArray
from sedcat.processors.contract import Fetch, Job, Rows
from sedcat.processors.parallel import map_on_workers
from sedcat.processors.similarity.spectra import LogSpectra, Spectra, bin_opacity
from sedcat.processors.similarity.tiles import SECONDS_PER_PAIR_BIN
from sedcat.schemas.settings.similarity import SimilaritySettings

MIN_CANDIDATES = 80
CANDIDATES_PER_NEIGHBOR = 4
CHUNK_SIZE = 512
SECONDS_PER_SCREENED_BIN = 3e-10


@dataclass(frozen=True)
class NeighborSearch:
    """Arrays have one row for each current spectrum, sorted by object so that ties break stably."""

    ids: IndexArray
    spectra: Spectra
    is_new: BoolArray
    """The stored lists were not screened against this spectrum."""
    is_stale: BoolArray
    """Its list is missing, or holds a candidate that is no longer current."""
    cutoff_score: Float32Array
    generation: int
    settings: SimilaritySettings

    @property
    def neighbor_count(self) -> int:
        return min(self.settings.max_neighbors or 0, len(self.ids) - 1)

    @property
    def candidate_count(self) -> int:
        return max(MIN_CANDIDATES, CANDIDATES_PER_NEIGHBOR * (self.settings.max_neighbors or 0))

    @cached_property
    def log_spectra(self) -> LogSpectra:
        return LogSpectra.from_spectra(self.spectra, subtract_median=self.settings.scale)


def plan_neighbors(fetch: Fetch, settings: SimilaritySettings) -> Iterator[Job]:
    """Yield one job if any list is stale. The job splits its work across the workers."""
    status = fetch("neighbor_status")
    is_new, is_stale = (status[name].to_numpy() for name in ("is_new", "is_stale"))
    if not is_stale.any():
        return
    rows = fetch("similarity_spectra").sort_by("object")
    search = NeighborSearch(
        ids=rows["spectrum_id"].to_numpy(),
        spectra=Spectra.from_rows(rows, settings),
        is_new=is_new,
        is_stale=is_stale,
        cutoff_score=status["cutoff_score"].to_numpy(),
        generation=fetch("neighbor_generation")["generation"][0].as_py(),
        settings=settings,
    )
    key = hashlib.sha256(f"{search.generation} {rows['key'].to_pylist()}".encode()).hexdigest()[:32]
    list_seconds = settings.n_bins * (
        len(rows) * SECONDS_PER_SCREENED_BIN + search.candidate_count * SECONDS_PER_PAIR_BIN
    )
    # A new spectrum also enters about `candidate_count` stored lists.
    list_count = min(len(rows), int(is_stale.sum() + is_new.sum() * search.candidate_count))
    size = int(is_stale.sum()) * search.neighbor_count
    yield Job(key, (search,), list_count * list_seconds, size=size)


def update_neighbors(search: NeighborSearch) -> Rows:
    """Return the lists that changed, and the set of spectra for which all lists now hold."""
    rows = np.flatnonzero(search.is_stale | _find_displaced_lists(search))
    chunks = np.split(rows, range(CHUNK_SIZE, len(rows), CHUNK_SIZE))
    lists, pairs = zip(*map_on_workers(_compute_lists, search, chunks), strict=True)
    return {
        "neighbor_searches": {
            "generation": [search.generation],
            "spectrum_ids": [np.sort(search.ids)],
        },
        "neighbor_lists": pa.concat_tables(lists),
        "neighbor_pairs": pa.concat_tables(pairs),
    }


def _find_displaced_lists(search: NeighborSearch) -> BoolArray:
    """(N,) mask of the stored lists in which a new spectrum would be a candidate."""
    is_displaced = np.zeros(len(search.ids), bool)
    rows = np.flatnonzero(~search.is_stale)
    if len(rows) and search.is_new.any():
        chunks = np.array_split(rows, 1 + len(rows) * int(search.is_new.sum()) // 10**8)
        scores = np.concatenate(map_on_workers(_score_new_spectra, search, chunks))
        is_displaced[rows] = np.isfinite(scores) & (scores <= search.cutoff_score[rows])
    return is_displaced


def _score_new_spectra(search: NeighborSearch, rows: IndexArray) -> Float32Array:
    from sedcat.processors.similarity.screening import select_candidates

    queries, targets = search.log_spectra[rows], search.log_spectra[np.flatnonzero(search.is_new)]
    return select_candidates(queries, targets, np.full(len(rows), -1), 1, search.settings)[1][:, 0]


def _compute_lists(search: NeighborSearch, rows: IndexArray) -> tuple[pa.Table, pa.Table]:
    """Rows of `neighbor_lists` and `neighbor_pairs` for the spectra at the indices `rows`."""
    from sedcat.processors.similarity.compare import compare_listed_pairs
    from sedcat.processors.similarity.screening import select_candidates

    ids, settings = search.ids, search.settings
    count = min(search.candidate_count, len(ids))
    candidates, scores = select_candidates(
        search.log_spectra[rows], search.log_spectra, rows, count, settings
    )
    is_found = candidates >= 0
    found_count = is_found.sum(axis=1)
    listed = np.column_stack([rows.repeat(found_count), candidates[is_found]])
    columns = compare_listed_pairs(search.spectra, listed, bin_opacity(settings), settings)

    order = np.lexsort((columns["b"], columns["log10_r"], columns["a"]))
    rank = np.arange(len(order)) - np.searchsorted(columns["a"], columns["a"])
    pairs = {name: values[order[rank < search.neighbor_count]] for name, values in columns.items()}
    owner, other = ids[pairs["a"]], ids[pairs["b"]]
    # As in `pairs`, A is the spectrum with the higher id.
    pairs["a"], pairs["b"] = np.maximum(owner, other), np.minimum(owner, other)
    for name in ("log10_ratio", "column_difference"):
        pairs[name] = np.where(owner > other, pairs[name], 0 - pairs[name])
    lists = {
        "generation": np.full(len(rows), search.generation),
        "spectrum_id": ids[rows],
        "cutoff_score": scores[:, -1],
        "candidate_ids": pa.ListArray.from_arrays(
            np.r_[0, found_count.cumsum()], ids[listed[:, 1]]
        ),
    }
    labels = {"generation": np.full(len(owner), search.generation), "spectrum_id": owner}
    return pa.table(lists), pa.table(labels | pairs)
