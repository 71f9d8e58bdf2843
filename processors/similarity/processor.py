"""Bins each object's spectra, and compares all missing pairs or only nearest neighbours."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sedcat import queries
from sedcat.processors.contract import Fetch, Job, Processor, Rows
from sedcat.schemas.tables import similarity as tables

if TYPE_CHECKING:
    import pyarrow as pa

    from sedcat.schemas.settings.root import Settings


def get_scopes(settings: Settings) -> dict[str, Any]:
    # Binning hashes every similarity setting, so that a spectrum's id implies its pairs' settings.
    return {"": settings.similarity}


def plan_binning(pending: pa.Table, fetch: Fetch, settings: Settings) -> Iterator[Job]:
    if not len(pending):
        return
    from sedcat.processors.similarity.spectra import bin_opacity

    last_id = fetch("binning_last_id")["last_id"][0].as_py()
    opacity = bin_opacity(settings.similarity)
    columns = (pending[name].to_numpy() for name in ("wavelength_um", "flux_jy", "error_jy"))
    rows = zip(pending["key"].to_pylist(), pending["redshift"].to_pylist(), *columns, strict=True)
    for spectrum_id, (key, redshift, *arrays) in enumerate(rows, start=last_id + 1):
        segments = list(zip(*arrays, strict=True))
        yield Job(key, (spectrum_id, segments, redshift, settings.similarity, opacity), 8e-4)


def compute_binning(spectrum_id: int, *arguments: Any) -> Rows:
    from sedcat.processors.similarity.spectra import bin_spectrum

    row = {"spectrum_id": spectrum_id, **bin_spectrum(*arguments)}
    return {"binned_spectra": {name: [value] for name, value in row.items()}}


def plan_pairs(pending: pa.Table, fetch: Fetch, settings: Settings) -> Iterator[Job]:
    if settings.similarity.max_neighbors:
        from sedcat.processors.similarity.neighbors import plan_neighbors

        yield from plan_neighbors(fetch, settings.similarity)
    elif len(pending):
        from sedcat.processors.similarity.tiles import plan_tiles

        yield from plan_tiles(pending, fetch, settings)


def compute_pairs(*arguments: Any) -> Rows:
    from sedcat.processors.similarity.neighbors import NeighborSearch, update_neighbors
    from sedcat.processors.similarity.tiles import compute_tile

    if isinstance(arguments[0], NeighborSearch):
        return update_neighbors(*arguments)
    return compute_tile(*arguments)


# Pairs are identified by the ids of their binned spectra, so a new Bayes factor must renew the ids.
BINNING = Processor(
    name="binning",
    per_object=True,
    chunk_objects=None,  # Spectrum ids continue from the last committed one.
    version=1,
    step="similarity",
    shares_code_with=("similarity",),
    tables=(tables.BINNED_SPECTRA,),
    get_scopes=get_scopes,
    expected_query=queries.read_query("expected", "binning"),
    pending_query=queries.read_query("pending", "binning"),
    plan_jobs=plan_binning,
    compute_rows=compute_binning,
)
SIMILARITY = Processor(
    name="similarity",
    version=1,
    step="similarity",
    upstream=("binning",),
    tables=(
        tables.PAIRS,
        tables.PAIR_BLOCKS,
        tables.NEIGHBOR_SEARCHES,
        tables.NEIGHBOR_LISTS,
        tables.NEIGHBOR_PAIRS,
    ),
    get_scopes=get_scopes,
    expected_query=None,
    pending_query=queries.read_query("pending", "similarity"),
    done_query="FROM internal.similarity_done",
    plan_jobs=plan_pairs,
    compute_rows=compute_pairs,
)
