"""Split the missing pairs into tiles, and compute one tile."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sedcat.processors.arrays import Float64Array, IndexArray
from sedcat.processors.contract import Fetch, Job, Rows
from sedcat.processors.similarity.spectra import Spectra, bin_opacity
from sedcat.schemas.settings.root import Settings
from sedcat.schemas.settings.similarity import SimilaritySettings

TILE_SIDE = 512
SECONDS_PER_PAIR_BIN = 8e-8
BYTES_PER_PAIR = 14
NOTICE_PAIR_COUNT = 50_000_000
"""From this many missing pairs, as for 10,000 spectra, a run first states their cost."""


@dataclass(frozen=True)
class TileSide:
    """Ascending spectrum ids (N,), and their spectra."""

    ids: IndexArray
    spectra: Spectra


def plan_tiles(pending: pa.Table, fetch: Fetch, settings: Settings) -> Iterator[Job]:
    rows = fetch("similarity_spectra")
    ids, keys = rows["spectrum_id"].to_numpy(), rows["key"].to_numpy()
    spectra = Spectra.from_rows(rows, settings.similarity)
    opacity = bin_opacity(settings.similarity)
    notice = describe_cost(int(pending["n_missing"].to_numpy().sum()), len(ids), len(opacity))
    for a_rows, b_rows in _find_missing_rectangles(pending, fetch, ids):
        for a, b in split_tiles(a_rows, b_rows):
            name = f"{ids[a].tolist()} {ids[b].tolist()} {keys[a[0]]}"
            key = hashlib.sha256(name.encode()).hexdigest()[:32]
            n_pairs = int(np.searchsorted(b, a).sum())
            sides = (TileSide(ids[side], spectra[_as_slice(side)]) for side in (a, b))
            seconds = n_pairs * len(opacity) * SECONDS_PER_PAIR_BIN
            yield Job(
                key, (*sides, opacity, settings.similarity), seconds, size=n_pairs, notice=notice
            )
            notice = None


def describe_cost(pair_count: int, spectrum_count: int, bin_count: int) -> str | None:
    """Return a notice of the cost of `pair_count` pairs; None below `NOTICE_PAIR_COUNT`."""
    if pair_count < NOTICE_PAIR_COUNT:
        return None
    # igraph needs about 180 bytes a link, and real samples link about 40% of their pairs.
    network_bytes = 180 * 0.4 * spectrum_count**2 / 2
    return (
        f"Comparing all pairs of {spectrum_count:,} spectra ({pair_count:,} to do) will take about "
        f"{pair_count * bin_count * SECONDS_PER_PAIR_BIN / 3600:,.1f} core-hours and "
        f"{pair_count * BYTES_PER_PAIR / 1e9:,.1f} GB of disk, and the network about "
        f"{network_bytes / 1e9:,.0f} GB of memory. To keep only each spectrum's closest matches, "
        "set max_neighbors = 20 under [similarity] in sedcat.toml."
    )


def _find_missing_rectangles(
    pending: pa.Table, fetch: Fetch, ids: IndexArray
) -> Iterator[tuple[IndexArray, IndexArray]]:
    """Yield indices into `ids`: spectra in the same blocks, and the partners that they lack."""
    groups = defaultdict(list)
    for row in pending.to_pylist():
        groups[tuple(row["blocks"])].append(row["spectrum_id"])
    blocks = fetch("similarity_blocks", keys=sorted({key for keys in groups for key in keys}))
    partners = dict(zip(blocks["key"].to_pylist(), blocks["b_ids"].to_numpy(), strict=True))
    for keys, a_ids in groups.items():
        done = np.concatenate([ids[:0], *(partners[key] for key in keys)])
        yield np.searchsorted(ids, a_ids), np.flatnonzero(~np.isin(ids, done))


def split_tiles(a: IndexArray, b: IndexArray) -> Iterator[tuple[IndexArray, IndexArray]]:
    """Split two ascending arrays into blocks that hold each pair with b < a once."""
    for start in range(0, len(a), TILE_SIDE):
        rows = a[start : start + TILE_SIDE]
        lower = b[b < rows[-1]]
        # A few new spectra make one long block rather than many tiny ones.
        width = TILE_SIDE * (TILE_SIDE // len(rows))
        for first in range(0, len(lower), width):
            yield rows[rows > lower[first]], lower[first : first + width]


def _as_slice(rows: IndexArray) -> IndexArray | slice:
    """Contiguous rows become a view, so that planned jobs share one copy of the fluxes."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] == len(rows) - 1 else rows


def compute_tile(
    a: TileSide, b: TileSide, opacity: Float64Array, settings: SimilaritySettings
) -> Rows:
    from sedcat.processors.similarity.compare import compare_spectra

    pairs = compare_spectra(
        a.spectra, b.spectra, opacity, settings, n_partners=np.searchsorted(b.ids, a.ids)
    )
    pairs["a"], pairs["b"] = a.ids[pairs["a"]], b.ids[pairs["b"]]
    return {"pairs": pairs, "pair_blocks": {"a_ids": [a.ids], "b_ids": [b.ids]}}
