"""Load stored fits and compute their model spectra, for figures and the report."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sedcat.outputs.sql.results import resolve_object_name
from sedcat.processors.arrays import Float64Array
from sedcat.processors.fits.loading import load_libraries
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.fits.results.predictions import Predictor
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.schemas.settings.root import Settings
from sedcat.store.snapshot import Snapshot


@dataclass(frozen=True)
class Curves:
    wavelength_um: Float64Array
    total: Float64Array
    """(3, W): the 16th, 50th and 84th percentiles."""
    components: dict[str, Float64Array]
    """The median (W,) of each component."""


def build_wavelength_grid(
    settings: Settings, redshift: float, observed_um: ArrayLike, *, points_per_decade: int
) -> Float64Array:
    """Return a grid in um that spans `observed_um` with margins, within the fitted range."""
    bounds = np.array(settings.fit.wavelength_range_um) * (1 + redshift)
    data_um = np.asarray(observed_um, dtype=float)
    low, high = np.clip([data_um.min() / 3, data_um.max() * 4], *bounds)
    return np.geomspace(low, high, 2 + int(points_per_decade * np.log10(high / low)))


def summarize_curves(wavelength_um: Float64Array, fluxes: Mapping[str, Float64Array]) -> Curves:
    """Reduce each component's flux densities (n_samples, W) to percentiles."""
    total = _compute_quantiles(np.sum(list(fluxes.values()), axis=0))
    return Curves(
        wavelength_um, total, {name: _compute_quantiles(flux)[1] for name, flux in fluxes.items()}
    )


def _compute_quantiles(samples: Float64Array) -> Float64Array:
    """Return the 16th, 50th and 84th percentiles by rank. A SIMD sort beats `np.percentile`."""
    ranks = (len(samples) * np.array([0.16, 0.5, 0.84])).astype(int)
    return np.sort(np.ascontiguousarray(samples.T))[:, ranks].T


class CurveCalculator:
    """Evaluates the models of a catalogue, loading their libraries once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.settings = snapshot.get_settings()
        self._libraries = load_libraries(snapshot.fetch, self.settings)
        self._models: dict[str, SedModel] = {}

    def create_predictor(
        self, model: str, samples: Mapping[str, Float64Array], properties: Mapping[str, Any]
    ) -> Predictor:
        """`properties` are the object's redshift, distance_mpc and ebv."""
        if model not in self._models:
            self._models[model] = SedModel.from_settings(self.settings, model, self._libraries)
        return Predictor.from_properties(self._models[model], samples, properties)


def find_fit(snapshot: Snapshot, object: str, model: str | None) -> tuple[str, str]:
    """Return the object's stored name, and `model` or by default its best model."""
    name = resolve_object_name(snapshot, object)
    sql = "SELECT model FROM evidences WHERE object = $name ORDER BY ln_z DESC, model"
    fitted = [row[0] for row in snapshot.fetch_rows(sql, name=name)]
    if not fitted:
        reasons = snapshot.fetch_rows(
            "SELECT reason FROM internal.work "
            "WHERE processor = 'fits' AND object = $name AND reason IS NOT NULL",
            name=name,
        )
        reason = reasons[0][0] if reasons else "add photometry for it, then use `sedcat run`"
        raise SedcatError(f"{name} has no fit: {reason.rstrip('.')}.")
    if model is not None and model not in fitted:
        raise SedcatError(
            f"{name} has no fit of the model {model!r}.{suggest_names(model, fitted)} "
            f"It has {', '.join(fitted)}."
        )
    if model is None and not snapshot.fetch_rows(
        "FROM model_comparison WHERE object = $name", name=name
    ):
        raise SedcatError(
            f"{name} has no best model, because one of its fits is pending, skipped or failed. "
            f"Pass --model with one of {', '.join(fitted)}."
        )
    return name, model or fitted[0]


def load_samples(snapshot: Snapshot, object: str, model: str) -> dict[str, Float64Array]:
    rows = snapshot.fetch_rows(
        "SELECT parameter, samples FROM posterior_arrays WHERE object = $object AND model = $model",
        object=object,
        model=model,
    )
    return {name: np.array(values, dtype=float) for name, values in rows}
