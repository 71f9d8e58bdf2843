"""Builds the network, and tests its robustness, once every pair is computed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sedcat import queries
from sedcat.processors.contract import Fetch, Job, Processor, Rows
from sedcat.schemas.settings.scopes import dump_section
from sedcat.schemas.tables import network as tables

if TYPE_CHECKING:
    import pyarrow as pa

    from sedcat.processors.arrays import Float64Array, IndexArray
    from sedcat.processors.similarity.spectra import Spectra
    from sedcat.schemas.settings.root import Settings


def get_network_scopes(settings: Settings) -> dict[str, Any]:
    return {"": dump_section(settings.network) | {"seed": settings.seed}}


def plan_network(pending: pa.Table, fetch: Fetch, settings: Settings) -> Iterator[Job]:
    if not pending.num_rows or not _are_pairs_finished(fetch):
        return
    nodes = fetch("network_nodes")
    links = fetch("network_edges", threshold=settings.network.threshold).sort_by(
        [("a", "ascending"), ("b", "ascending")]
    )
    objects, n_compared = nodes["object"].to_pylist(), nodes["n_compared"].to_numpy()
    source_count = min(len(objects), settings.network.max_sources)
    edge_visit_seconds = 2e-8 if settings.similarity.max_neighbors else 1e-9
    yield Job(
        pending["key"][0].as_py(),
        (objects, n_compared, _fetch_spectra(fetch, settings), *_to_arrays(links), settings),
        seconds=0.1 + len(links) * (1e-5 + edge_visit_seconds * source_count),
    )


def compute_network(
    objects: list[str],
    n_compared: IndexArray,
    spectra: Spectra,
    edges: IndexArray,
    log10_r: Float64Array,
    settings: Settings,
) -> Rows:
    from sedcat.processors.network.analysis import analyze_network
    from sedcat.processors.network.archetypes import compute_robust_log10_r

    robust_log10_r = compute_robust_log10_r(spectra, edges, log10_r, settings.similarity)
    # Not seeded by the key, which would change the whole layout whenever any flux changed.
    return analyze_network(
        objects,
        edges,
        n_compared,
        settings.network,
        settings.seed,
        is_robust=robust_log10_r < settings.network.threshold,
        max_neighbors=settings.similarity.max_neighbors,
    )


def get_robustness_scopes(settings: Settings) -> dict[str, Any]:
    """`max_nodes` has its own scope, so that raising it recomputes nothing."""
    values = dump_section(settings.robustness)
    return {"limit": {"max_nodes": values.pop("max_nodes")}, "": values}


def plan_robustness(pending: pa.Table, fetch: Fetch, settings: Settings) -> Iterator[Job]:
    if not pending.num_rows or not _are_pairs_finished(fetch):
        return
    objects = fetch("network_nodes")["object"].to_pylist()
    pairs, robustness = fetch("robustness_pairs"), settings.robustness
    graph_count = robustness.trials * (len(robustness.scatter_dex) + 2)
    yield Job(
        pending["key"][0].as_py(),
        (objects, _fetch_spectra(fetch, settings), *_to_arrays(pairs), settings),
        seconds=graph_count * (0.003 + len(pairs) * (1e-6 + 3e-10 * len(objects))),
    )


def compute_robustness(
    objects: list[str],
    spectra: Spectra,
    pairs: IndexArray,
    log10_r: Float64Array,
    settings: Settings,
) -> Rows:
    from sedcat.processors.network.archetypes import compute_robust_log10_r
    from sedcat.processors.network.robustness import assess_robustness

    return assess_robustness(
        objects,
        pairs,
        log10_r,
        settings.network,
        settings.robustness,
        settings.seed,
        robust_log10_r=compute_robust_log10_r(spectra, pairs, log10_r, settings.similarity),
    )


def _are_pairs_finished(fetch: Fetch) -> bool:
    return bool(fetch("network_ready")["finished"][0].as_py())


def _fetch_spectra(fetch: Fetch, settings: Settings) -> Spectra:
    """Return the binned spectra in node order."""
    from sedcat.processors.similarity.spectra import Spectra

    return Spectra.from_rows(fetch("similarity_spectra").sort_by("object"), settings.similarity)


def _to_arrays(pairs: pa.Table) -> tuple[IndexArray, Float64Array]:
    """Return the node indices in the columns `a` and `b`, with shape (P, 2), and `log10_r`."""
    import numpy as np

    indices = np.column_stack([pairs["a"].to_numpy(), pairs["b"].to_numpy()])
    return indices, pairs["log10_r"].to_numpy().astype(float)


NETWORK = Processor(
    name="network",
    version=2,
    step="network",
    upstream=("similarity",),
    tables=(
        tables.NODES,
        tables.NETWORK,
    ),
    get_scopes=get_network_scopes,
    expected_query=queries.read_query("expected", "network"),
    pending_query=queries.read_query("pending", "network"),
    plan_jobs=plan_network,
    compute_rows=compute_network,
)
ROBUSTNESS = Processor(
    name="robustness",
    version=1,
    step="network",
    upstream=("network",),
    tables=(
        tables.ROBUSTNESS,
        tables.NODE_STABILITY,
        tables.RANDOM_GRAPHS,
    ),
    get_scopes=get_robustness_scopes,
    expected_query=queries.read_query("expected", "robustness"),
    pending_query=queries.read_query("pending", "robustness"),
    plan_jobs=plan_robustness,
    compute_rows=compute_robustness,
)
