"""Declarations of tables and views. A processor lists its result tables in its own declaration."""

from sedcat.schemas.tables import (
    bookkeeping,
    caches,
    filters,
    fits,
    inputs,
    libraries,
    network,
    overview,
    similarity,
)

BASE_TABLES = (
    bookkeeping.SETTINGS,
    bookkeeping.EXPECTED,
    bookkeeping.PREDECESSORS,
    bookkeeping.LEDGER,
    bookkeeping.RUNS,
    caches.AVERAGES,
    caches.OVERVIEW_CACHE,
    filters.FILTERS,
    inputs.OBJECTS,
    inputs.SPECTRA,
    inputs.PHOTOMETRY,
    inputs.ALIASES,
    inputs.OBJECT_ORIGINS,
    inputs.OBJECT_COLUMNS,
    inputs.IMPORT_OPTIONS,
)
"""The tables that belong to no processor."""

VIEWS = {
    view.name: view
    for view in (
        bookkeeping.SETTINGS_VIEW,
        bookkeeping.RUNS_VIEW,
        bookkeeping.SKIPPED,
        bookkeeping.FAILURES,
        bookkeeping.PROVENANCE,
        filters.FILTERS_VIEW,
        fits.POSTERIOR_SAMPLES,
        fits.MODEL_COMPARISON,
        fits.AGN_VERDICTS,
        fits.AVERAGED_SUMMARIES,
        inputs.ALIASES_VIEW,
        inputs.OBJECTS_VIEW,
        inputs.SPECTRA_VIEW,
        inputs.PHOTOMETRY_VIEW,
        libraries.LIBRARIES_VIEW,
        libraries.LIBRARY_PARAMETERS_VIEW,
        libraries.LIBRARY_SEDS_VIEW,
        libraries.AVERAGED_TEMPLATE_PROBABILITIES,
        network.DEGREE_DISTRIBUTION,
        network.NEIGHBOR_DEGREES,
        overview.OVERVIEW,
        similarity.SIMILARITIES,
        similarity.SIMILARITIES_HISTORY,
        similarity.EDGES,
        similarity.MATCHES,
    )
}
