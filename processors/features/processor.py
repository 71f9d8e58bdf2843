"""Measures the features of each object that has spectra and a redshift."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sedcat import queries
from sedcat.processors.contract import Fetch, Job, Processor, Rows
from sedcat.schemas.tables import features as tables

if TYPE_CHECKING:
    import pyarrow as pa

    from sedcat.processors.physics.binning import Segment
    from sedcat.schemas.settings.root import Settings


def plan_jobs(pending: pa.Table, fetch: Fetch, settings: Settings) -> Iterator[Job]:
    columns = (pending[name].to_numpy() for name in ("wavelength_um", "flux_jy", "error_jy"))
    rows = zip(pending["key"].to_pylist(), pending["redshift"].to_pylist(), *columns, strict=True)
    for key, redshift, *arrays in rows:
        yield Job(key, (list(zip(*arrays, strict=True)), redshift), seconds=0.0015)


def compute_rows(segments: list[Segment], redshift: float) -> Rows:
    import numpy as np

    from sedcat.processors.features.measurement import measure_features

    row = measure_features(
        [(np.divide(observed, 1 + redshift), f, e) for observed, f, e in segments]
    )
    return {"features": {name: [value] for name, value in row.items()}}


FEATURES = Processor(
    name="features",
    version=2,
    step="features",
    per_object=True,
    shares_code_with=("binning",),
    tables=(tables.FEATURES,),
    expected_query=queries.read_query("expected", "features"),
    pending_query=queries.read_query("pending", "features"),
    plan_jobs=plan_jobs,
    compute_rows=compute_rows,
)
