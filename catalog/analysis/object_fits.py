"""All fits of one object, loaded from the public views."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from sedcat.processors.arrays import Float64Array
from sedcat.processors.fits.loading import load_models, load_user_bands
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.fits.results.predictions import Predictor
from sedcat.processors.physics.bands import Band
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.settings.root import Settings
from sedcat.store.snapshot import Snapshot
from sedcat.store.store import Store

_VIEWS = (
    "evidences",
    "model_comparison",
    "agn_verdicts",
    "posterior_summaries",
    "averaged_summaries",
    "posterior_arrays",
    "residuals",
    "template_probabilities",
    "averaged_template_probabilities",
)


@dataclass(frozen=True, eq=False)
class ObjectFits:
    """Holds no connection, so it outlives the snapshot and can be pickled."""

    object: str
    frames: Mapping[str, pl.DataFrame]
    """The object's rows of each view."""
    properties: Mapping[str, Any]
    """Its redshift, distance and reddening."""
    settings: Settings
    models: Mapping[str, SedModel]
    user_bands: Mapping[str, Band]
    notes: Sequence[str] = ()
    """Remarks on how the input was read, such as rows that were dropped."""

    def get_rows(self, view: str, model: str) -> pl.DataFrame:
        return self.frames[view].filter(pl.col("model") == model)

    def get_samples(self, model: str) -> dict[str, Float64Array]:
        rows = self.get_rows("posterior_arrays", model)
        return dict(zip(rows["parameter"], np.array(rows["samples"].to_list(), float), strict=True))

    def create_predictor(self, model: str, samples: Mapping[str, Float64Array]) -> Predictor:
        if model not in self.models or self.get_rows("evidences", model)["outdated"].any():
            raise SedcatError(
                f"The fit of {model} to {self.object} is outdated, so this release may not "
                "reproduce its SED. Run the catalogue to refit it."
            )
        return Predictor.from_properties(self.models[model], samples, self.properties)


def load_object_fits(
    snapshot: Snapshot, name: str, models: Mapping[str, SedModel] | None = None
) -> ObjectFits:
    """Load the fits of the object whose stored name is `name`. `models` default to the stored."""
    frames = {
        view: pl.DataFrame(snapshot.fetch_arrow(f"FROM {view} WHERE object = $name", name=name))
        for view in _VIEWS
    }
    [properties] = snapshot.fetch_arrow(
        "SELECT redshift, redshift_error, redshift_min, redshift_max, distance_mpc, ebv "
        "FROM internal.objects WHERE object = $name",
        name=name,
    ).to_pylist()
    settings = snapshot.get_settings()
    if models is None:
        models = load_models(snapshot.fetch, settings)
    return ObjectFits(name, frames, properties, settings, models, load_user_bands(snapshot.fetch))


def load_stored_fits(store: Store, name: str, *, require_all: bool) -> ObjectFits:
    """Load an object by name or alias. With `require_all`, every model must have been fitted."""
    with store.open_snapshot([name]) as snapshot:
        is_stored_name = snapshot.fetch_rows("SELECT 1 FROM objects WHERE object = $n", n=name)
    if not is_stored_name:
        from sedcat.inputs.names import find_object

        with store.open_snapshot() as snapshot:
            name = find_object(snapshot, name)
    with store.open_snapshot([name]) as snapshot:
        work = snapshot.fetch_rows(
            "SELECT model, state, reason FROM internal.work "
            "WHERE processor = 'fits' AND object = $name ORDER BY model",
            name=name,
        )
        if not work:
            raise SedcatError(f"{name} has no fit. Add photometry for it, then run the catalogue.")
        missing = [row for row in work if row[1] != "done"]
        if len(missing) == len(work) or (missing and require_all):
            model, state, reason = missing[0]
            advice = " Pass model= to load another." if len(missing) < len(work) else ""
            raise SedcatError(
                f"The fit of {model} to {name} is {state}: "
                f"{(reason or 'run the catalogue').rstrip('.')}.{advice}"
            )
        return load_object_fits(snapshot, name)
