"""The posterior of one object: summaries, samples, predictions and figures."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from sedcat.analysis.object_fits import ObjectFits
from sedcat.api.arguments import PathLike
from sedcat.processors.arrays import Float64Array, IndexArray
from sedcat.processors.fits.results.predictions import ByComponent, Predictor, parse_band
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.schemas.settings.root import Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Frame = Literal["observed", "rest"]


class Posterior:
    """The fits of one object, averaged over its models by their evidence.

    `sedcat.fit` and `Catalog.get_posterior` return it. It is independent of any catalogue, can be
    pickled, and shows its results and SED in Jupyter.

    Examples
    --------
    >>> posterior = catalog.get_posterior("SIM-001")
    >>> posterior.object, posterior.best_model in posterior.models
    ('SIM-001', True)
    """

    def __init__(self, fits: ObjectFits, model: str | None = None) -> None:
        self._fits, self._model = fits, model

    def __repr__(self) -> str:
        from sedcat.api.display import format_posterior_text

        return format_posterior_text(self)

    def _repr_html_(self) -> str:
        from sedcat.api.display import format_posterior_html

        return format_posterior_html(self)

    @property
    def object(self) -> str:
        """The object's name."""
        return self._fits.object

    @property
    def settings(self) -> Settings:
        """The settings of the fits."""
        return self._fits.settings

    @property
    def notes(self) -> list[str]:
        """For `sedcat.fit`: remarks on the input and settings, such as rows that were dropped."""
        return list(self._fits.notes)

    @property
    def models(self) -> list[str]:
        """The models that are averaged, in descending order of evidence."""
        return [self._model] if self._model else self.evidences["model"].to_list()

    @property
    def best_model(self) -> str:
        """The first of `models`."""
        return self.models[0]

    @cached_property
    def evidences(self) -> pl.DataFrame:
        """One row for each fitted model, with the columns of `evidences` and `model_comparison`."""
        evidences, comparison = (self._fits.frames[v] for v in ("evidences", "model_comparison"))
        comparison = comparison.drop(set(evidences.columns) - {"model"}, strict=False)
        joined = evidences.join(comparison, on="model", how="left")
        return joined.sort("ln_z", "model", descending=[True, False])

    @property
    def verdict(self) -> str | None:
        """`agn_verdict` of `overview`, from all models. None if no model has an AGN."""
        return self._get_verdict_value("agn_verdict")  # type: ignore[no-any-return]

    @property
    def agn_probability(self) -> float | None:
        """The probability of an AGN. None unless models with and without one were fitted."""
        return self._get_verdict_value("agn_probability")  # type: ignore[no-any-return]

    @property
    def agn_fraction_limit(self) -> float | None:
        """The 95% upper limit on the AGN fraction, if there is an AGN."""
        return self._get_verdict_value("agn_fraction_limit")  # type: ignore[no-any-return]

    @cached_property
    def summary(self) -> pl.DataFrame:
        """One row for each parameter, with the columns of `posterior_summaries`.

        With several models, `model` is null, the quantiles are those of `averaged_summaries`, and
        the MAP value and flags come from the most probable model that has the parameter.
        """
        rows = pl.concat(self._fits.get_rows("posterior_summaries", m) for m in self.models)
        if len(self.models) == 1:
            return rows
        averaged = self._fits.frames["averaged_summaries"]
        return (
            rows.unique("parameter", keep="first", maintain_order=True)
            .update(averaged.drop("object", "probability"), on="parameter")
            .with_columns(model=pl.lit(None, pl.String))
        )

    @cached_property
    def samples(self) -> pl.DataFrame:
        """Equally weighted samples, with one column for each parameter.

        Each model supplies rows in proportion to its probability. A parameter is null in the rows
        of a model that lacks it. Predictions have the same rows.
        """
        frames = [pl.DataFrame(samples) for samples in self._samples_by_model.values()]
        return pl.concat(frames, how="diagonal")[self._row_order]

    @property
    def sample_models(self) -> pl.Series:
        """The model that each row of `samples` comes from."""
        counts = self._sample_counts
        return pl.Series("model", np.repeat(list(counts), list(counts.values()))[self._row_order])

    @property
    def residuals(self) -> pl.DataFrame:
        """The rows of `residuals` for `best_model`: each data point beside its prediction."""
        return self._fits.get_rows("residuals", self.best_model)

    @property
    def template_probabilities(self) -> pl.DataFrame:
        """The probability of each template, for the components that are template sets."""
        if len(self.models) == 1:
            return self._fits.get_rows("template_probabilities", self.best_model)
        return self._fits.frames["averaged_template_probabilities"]

    def select_model(self, model: str) -> Posterior:
        """Restrict the posterior to one model.

        Parameters
        ----------
        model
            The model's name.

        Returns
        -------
        A posterior whose summary, samples, predictions and figures are those of `model`.

        Examples
        --------
        >>> posterior.select_model("SB").summary["model"].unique().to_list()
        ['SB']
        """
        _validate_choice("model", model, self.evidences["model"])
        return Posterior(self._fits, model)

    def predict_flux(
        self,
        bands: str | float | Iterable[str | float],
        *,
        component: str | None = None,
        model: str | None = None,
        frame: Frame = "observed",
    ) -> Float64Array:
        """Predict photometry for each sample, in any bands.

        Parameters
        ----------
        bands
            Filter names, wavelengths or frequencies such as `"870um"` and `"345GHz"`, or numbers
            of microns.
        component
            One component. The default is their sum. It is zero in models that lack `component`.
        model
            One model, as with `select_model`.
        frame
            `"observed"` gives f_nu in Jy, with Galactic extinction applied. `"rest"` places the
            bands in the rest frame, and gives L_nu in erg/s/Hz.

        Returns
        -------
        An array of shape (n_samples, n_bands).

        Examples
        --------
        >>> flux_jy = posterior.predict_flux(["wise_w4", "870um"])
        >>> flux_jy.shape == (len(posterior.samples), 2)
        True
        >>> low, median, high = np.percentile(flux_jy[:, 1], [16, 50, 84])
        """
        names = list(bands) if np.iterable(bands) and not isinstance(bands, str) else [bands]
        if not names:
            raise SedcatError("bands must have at least one element.")
        resolved = [parse_band(name, self._fits.user_bands) for name in names]
        method = Predictor.predict_band_l_nu if frame == "rest" else Predictor.predict_band_fluxes
        nominal_um = np.array([band.nominal_um for band in resolved])
        fluxes = self._predict_samples(
            lambda p: method(p, resolved), nominal_um, component, model, frame
        )
        for name in compress(names, np.isnan(fluxes).all(axis=0)):
            raise SedcatError(
                f"No library of the fit reaches the band {name!r}. Emulators cover rest-frame "
                "1-1000 um; widen fit.wavelength_range_um to extend them."
            )
        return fluxes

    def predict_sed(
        self,
        wavelength_um: ArrayLike,
        *,
        component: str | None = None,
        model: str | None = None,
        frame: Frame = "observed",
    ) -> Float64Array:
        """Predict the SED for each sample.

        Parameters
        ----------
        wavelength_um
            Wavelengths in `frame`: microns, or an astropy quantity.
        component, model, frame
            As in `predict_flux`.

        Returns
        -------
        An array of shape (n_samples, n_wavelengths): Jy, or erg/s/Hz in the rest frame. It is NaN
        where no library of the sample's model reaches.

        Examples
        --------
        >>> wavelength_um = np.geomspace(1, 1000, 200)
        >>> posterior.predict_sed(wavelength_um, component="torus", model="SB+AGN").shape[1]
        200
        """
        if hasattr(wavelength_um, "to_value"):
            import astropy.units as u

            wavelength_um = wavelength_um.to_value(u.um, u.spectral())
        grid_um = np.atleast_1d(np.asarray(wavelength_um, dtype=float))
        if (
            grid_um.ndim != 1
            or not grid_um.size
            or not (np.isfinite(grid_um) & (grid_um > 0)).all()
        ):
            raise SedcatError("wavelength_um must be a 1-D array of finite, positive values.")
        method = Predictor.predict_l_nu if frame == "rest" else Predictor.predict_f_nu
        return self._predict_samples(lambda p: method(p, grid_um), grid_um, component, model, frame)

    def plot(
        self,
        kind: str = "sed",
        /,
        *,
        model: str | None = None,
        file: PathLike | None = None,
        overwrite: bool = False,
        dpi: float | None = None,
        **options: Any,
    ) -> Figure:
        """Draw a figure of one model's fit.

        Parameters
        ----------
        kind, **options
            A figure of one object, such as `"sed"`, `"corner"` or `"marginals"`, and its options.
        model
            The model. The default is `best_model`.
        file, overwrite, dpi
            As in `Catalog.plot`.

        Returns
        -------
        A matplotlib figure.

        Examples
        --------
        >>> figure = posterior.plot(file="sed.png")
        >>> figure = posterior.plot("corner", model="AGN", parameters=["log_lir", "torus.log_l"])
        """
        from sedcat.api.display import draw_object_fit, publish_figure

        name = self.select_model(model).best_model if model else self.best_model
        return publish_figure(
            draw_object_fit(self._fits, name, kind, options), file, overwrite, dpi
        )

    def _get_verdict_value(self, column: str) -> Any:
        return next(iter(self._fits.frames["agn_verdicts"][column]), None)

    @cached_property
    def _sample_counts(self) -> dict[str, int]:
        """Systematic resampling of the models. A model that gets no sample is left out."""
        ln_z = self.evidences.filter(pl.col("model").is_in(self.models))["ln_z"].to_numpy()
        cumulative = np.cumsum(np.exp(ln_z - ln_z.max()))
        stored = self._fits.frames["posterior_arrays"]["samples"].list.len().to_numpy().min()
        counts = np.diff(np.round(cumulative / cumulative[-1] * stored), prepend=0).astype(int)
        return {model: int(n) for model, n in zip(self.models, counts, strict=True) if n}

    @cached_property
    def _samples_by_model(self) -> dict[str, dict[str, Float64Array]]:
        """Stored samples are shuffled, so the first ones are a random subset."""
        return {
            model: {name: row[:count] for name, row in self._fits.get_samples(model).items()}
            for model, count in self._sample_counts.items()
        }

    @cached_property
    def _row_order(self) -> IndexArray:
        """Interleaves the models, so that any leading rows are a fair subset too."""
        counts = self._sample_counts.values()
        return np.argsort(np.concatenate([(np.arange(n) + 0.5) / n for n in counts]), stable=True)

    def _predict_samples(
        self,
        predict: Callable[[Predictor], ByComponent],
        wavelength_um: Float64Array,
        component: str | None,
        model: str | None,
        frame: str,
    ) -> Float64Array:
        posterior = self.select_model(model) if model else self
        _validate_choice("frame", frame, ("observed", "rest"))
        if component is not None:
            names = (c for m in posterior.models for c in self.settings.models[m].components)
            _validate_choice("component", component, names)
        blocks = []
        for name, samples in posterior._samples_by_model.items():
            predictor = self._fits.create_predictor(name, samples)
            terms = [values * (component in (None, c)) for c, values in predict(predictor).items()]
            is_in_range = predictor.is_in_range(wavelength_um, is_rest_frame=frame == "rest")
            blocks.append(np.where(is_in_range, np.sum(terms, axis=0), np.nan))
        return np.vstack(blocks)[posterior._row_order]


def _validate_choice(parameter: str, value: str, choices: Iterable[str]) -> None:
    if value not in (valid := list(dict.fromkeys(choices))):
        raise SedcatError(
            f"{parameter} must be one of {', '.join(valid)}, got {value!r}."
            + suggest_names(str(value), valid)
        )
