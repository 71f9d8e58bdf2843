"""Computes the `[derived]` quantities of each fit from its stored samples, without refitting."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from sedcat import queries
from sedcat.processors.contract import Fetch, Job, Processor, Rows
from sedcat.schemas.tables import fits as tables

if TYPE_CHECKING:
    import pyarrow as pa

    from sedcat.processors.fits.results.predictions import Predictor
    from sedcat.processors.physics.bands import Band
    from sedcat.schemas.settings.derived import DerivedQuantity
    from sedcat.schemas.settings.root import Settings

_SECONDS_PER_QUANTITY = 0.01


def get_scopes(settings: Settings) -> dict[str, Any]:
    return {"": settings.derived} if settings.derived else {}


def plan_jobs(pending: pa.Table, fetch: Fetch, settings: Settings) -> Iterator[Job]:
    if not len(pending):
        return
    import numpy as np

    from sedcat.processors.fits.loading import load_models, load_user_bands
    from sedcat.processors.fits.results.predictions import Predictor
    from sedcat.processors.fits.results.user_quantities import describe_out_of_range

    models = load_models(fetch, settings)
    bands = resolve_derived_bands(settings, load_user_bands(fetch))
    rows = pending.drop_columns("samples").to_pylist()
    for row, arrays in zip(rows, pending["samples"], strict=True):
        if model := models.get(row["model"]):
            table = np.column_stack([row.pop("map"), [array.values.to_numpy() for array in arrays]])
            samples = dict(zip(row.pop("parameters"), table, strict=True))
            predictor = Predictor.from_properties(model, samples, row)
            yield Job(
                row["key"],
                (predictor, settings.derived, bands),
                notice=describe_out_of_range(predictor, settings.derived, bands),
                seconds=_SECONDS_PER_QUANTITY * len(settings.derived),
            )


def resolve_derived_bands(settings: Settings, user_bands: Mapping[str, Band]) -> dict[str, Band]:
    from sedcat.processors.fits.results.predictions import parse_band

    return {q.band: parse_band(q.band, user_bands) for q in settings.derived.values() if q.band}


def compute_rows(
    predictor: Predictor, quantities: Mapping[str, DerivedQuantity], bands: Mapping[str, Band]
) -> Rows:
    from sedcat.processors.fits.results.user_quantities import summarise_quantities

    return summarise_quantities(predictor, quantities, bands)


DERIVED = Processor(
    name="derived",
    version=1,
    step="fits",
    upstream=("fits",),
    per_object=True,
    chunk_objects=500,  # Each job holds a fit's samples.
    tables=(tables.POSTERIOR_SUMMARIES, tables.POSTERIOR_ARRAYS),
    get_scopes=get_scopes,
    expected_query=queries.read_query("expected", "derived"),
    pending_query=queries.read_query("pending", "derived"),
    plan_jobs=plan_jobs,
    compute_rows=compute_rows,
)
