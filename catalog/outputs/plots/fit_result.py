"""One fit as figures need it, whether it is stored in a catalogue or held in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from sedcat.outputs.plots.curves import CurveCalculator, find_fit, load_samples
from sedcat.outputs.sql.parameters import get_parameter_columns
from sedcat.outputs.sql.results import resolve_object_name
from sedcat.processors.arrays import Float64Array
from sedcat.processors.fits.results.predictions import Predictor
from sedcat.schemas.settings.root import Settings
from sedcat.schemas.table import Column
from sedcat.store.snapshot import Snapshot


@dataclass(frozen=True)
class FitResult:
    object: str
    model: str
    samples: Mapping[str, Float64Array]
    summary: pl.DataFrame
    """The fit's rows of `posterior_summaries`."""
    residuals: pl.DataFrame
    """The fit's rows of `residuals`."""
    settings: Settings
    redshift: float | None
    """As it was given. A free redshift is in `samples`."""
    predictor: Predictor
    columns: Mapping[str, Column] = field(default_factory=dict)
    """The unit and description of each parameter."""


def load_fit(snapshot: Snapshot, object: str, model: str | None = None) -> FitResult:
    """Load the object's fit of `model`, by default its best."""
    name = resolve_object_name(snapshot, object)
    with Snapshot(snapshot.directory, snapshot.manifest, [name]) as selection:
        return _load_selected_fit(selection, name, model)


def _load_selected_fit(snapshot: Snapshot, name: str, model: str | None) -> FitResult:
    name, model = find_fit(snapshot, name, model)

    def load_rows(view: str) -> pl.DataFrame:
        sql = f"FROM {view} WHERE object = $name AND model = $model"
        return pl.DataFrame(snapshot.fetch_arrow(sql, name=name, model=model))

    [properties] = snapshot.fetch_arrow(
        "SELECT redshift, distance_mpc, ebv FROM objects WHERE object = $name", name=name
    ).to_pylist()
    calculator = CurveCalculator(snapshot)
    samples = load_samples(snapshot, name, model)
    return FitResult(
        object=name,
        model=model,
        samples=samples,
        summary=load_rows("posterior_summaries"),
        residuals=load_rows("residuals"),
        settings=calculator.settings,
        redshift=properties["redshift"],
        predictor=calculator.create_predictor(model, samples, properties),
        columns=get_parameter_columns(snapshot),
    )
