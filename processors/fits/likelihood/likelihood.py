"""The likelihood of one object's data under one model, evaluated in batches."""

from copy import copy
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, log_ndtr

from sedcat.processors.arrays import Float32Array, Float64Array
from sedcat.processors.fits.data import FitData, compute_galactic_transmission
from sedcat.processors.fits.likelihood.amplitudes import draw_amplitudes
from sedcat.processors.fits.likelihood.early_stopping import StallDetector
from sedcat.processors.fits.likelihood.kernels import ObservedArrays, compute_chi_square
from sedcat.processors.fits.likelihood.noise import NoiseModel
from sedcat.processors.fits.likelihood.released_ties import LOG_L_BOUNDS, select_released_ties
from sedcat.processors.fits.model.component import FreeAmplitude
from sedcat.processors.fits.model.parameters import (
    LINEAR_PRIOR_KINDS,
    PIVOT_LOG_L,
    ParameterSpace,
    to_amplitude,
    to_log_l,
)
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.physics.cosmology import compute_jy_per_l_nu
from sedcat.processors.physics.passbands import Passbands

_CHUNK_SIZE = 1024


@dataclass(frozen=True)
class Shapes:
    """The model at n points of the unit cube, before it is compared with the data."""

    values: Float64Array
    fluxes: Float32Array
    """(K, B, n) per unit amplitude, in units of `Likelihood.sigma_jy`."""
    amplitudes: Float64Array
    log_prior: Float64Array


@dataclass(frozen=True)
class Evaluation:
    """The likelihood at n points of the unit cube, for N parameters and B data points."""

    values: Float64Array
    """(N, n), in the rows of `ParameterSpace`."""
    log_likelihood: Float64Array
    chi2: Float64Array
    """Infinite where the prior is zero."""
    log_integrand: Float64Array
    """ln L, plus the Jacobian of mapped amplitudes. Its mean exponential over the cube is Z."""
    model: Float64Array
    """(B, n) whitened predictions."""
    variance: Float64Array
    """(B, n) whitened variances."""
    unit_fluxes: Float32Array
    amplitudes: Float64Array

    @property
    def component_fluxes(self) -> Float64Array:
        """(K, B, n) each component's prediction, in units of `Likelihood.sigma_jy`."""
        return self.unit_fluxes * self.amplitudes[:, None]

    @property
    def min_chi2(self) -> float:
        return float(self.chi2.min())


class Likelihood:
    """A function on the unit cube, whose axes are the free parameters.

    With `mapped`, each amplitude that has a uniform prior on log L is drawn about its
    least-squares value. This change of variables leaves the evidence unchanged.
    """

    def __init__(self, model: SedModel, data: FitData) -> None:
        self.model, self.data = model, data
        self.parameters = parameters = ParameterSpace(model, data)
        self.n_dim = len(parameters.free_names)
        self.n_calls = 0
        self.sigma_jy = np.array([point.compute_sigma_jy(model.fit) for point in data.points])
        self._spectra = data.spectra
        self._sed_rows = [
            np.array([parameters.rows[name] for name in component.sed_parameter_names], np.intp)
            for component in model.components
        ]

        low, high = data.redshift.low, data.redshift.high
        self._to_jy = self._compute_jy_per_l_nu(np.array((low + high) / 2))
        passbands = self._build_passbands()
        self.projectors = [c.sed.create_projector(passbands, low, high) for c in model.components]
        self.emulator_error = np.array([p.fractional_error for p in self.projectors])
        self._configure_noise(None)
        self._configure_amplitude_mapping()

    def __call__(self, cube: Float64Array, *, mapped: bool) -> Float64Array:
        """Return `log_integrand` (n,) at `cube` (D, n), in chunks that fit the CPU cache."""
        chunks = np.array_split(cube, -(-cube.shape[1] // _CHUNK_SIZE), axis=1)
        return np.concatenate([self.evaluate(c, mapped=mapped).log_integrand for c in chunks])

    def evaluate(self, cube: Float64Array, *, mapped: bool) -> Evaluation:
        if mapped:
            return self.evaluate_shapes(self.compute_shapes(cube), cube)
        return self.evaluate_shapes(self._project(self.parameters.from_unit(cube)), None)

    def compute_shapes(self, cube: Float64Array) -> Shapes:
        """Evaluate the SEDs, for a call of `evaluate_shapes` that maps the amplitudes."""
        return self._project(self.parameters.transform_independent(cube))

    def evaluate_shapes(self, shapes: Shapes, cube: Float64Array | None) -> Evaluation:
        """Compare `shapes` with the data. With `cube`, the amplitudes are mapped from it."""
        values, amplitudes, log_prior = shapes.values, shapes.amplitudes, shapes.log_prior
        n, observed = values.shape[1], self.observed
        self.n_calls += n
        whitened, errors = self.noise.whitening @ shapes.fluxes, shapes.fluxes * self._error_scale
        extra_error = (
            values[self.parameters.rows["extra_error"]] if self.model.extra_error else np.zeros(n)
        )
        if cube is not None and len(self._solved):
            values, amplitudes = values.copy(), amplitudes.copy()
            log_weights = self._map_amplitudes(cube, whitened, errors, amplitudes, extra_error)
            log_prior = log_prior + log_weights
            values[self._solved_rows] = to_log_l(amplitudes[self._solved[: len(self._solved_rows)]])
            for tie in self._released_ties:
                row = self.parameters.rows[self.model.components[tie.index].log_ratio_name]
                pair = [tie.index, tie.source]
                change = amplitudes[pair] / shapes.amplitudes[pair]
                values[row] += np.log10(change[0] / change[1])
                log_prior += tie.compute_log_weights(values[row])
        model, variance = np.empty((2, len(self.sigma_jy), n))
        chi2 = compute_chi_square(
            whitened, errors, amplitudes, extra_error, observed, model, variance
        )
        detections = slice(observed.n_detections)
        log_likelihood = -0.5 * (chi2 + observed.weight[detections] @ np.log(variance[detections]))
        log_integrand = np.fmax(log_likelihood + log_prior, -np.inf)
        chi2[log_integrand == -np.inf] = np.inf
        self.stall_detector.record_batch(chi2, model, variance)
        return Evaluation(
            values, log_likelihood, chi2, log_integrand, model, variance, shapes.fluxes, amplitudes
        )

    def exclude_point(self, index: int | None) -> Likelihood:
        """Return a likelihood with the same model and priors that ignores one data point."""
        reduced = copy(self)
        reduced.n_calls = 0
        reduced._configure_noise(index)
        return reduced

    def count_degrees_of_freedom(self, evaluation: Evaluation) -> Float64Array:
        """Return the expected chi-square (n,). An inactive limit adds nothing to it."""
        limits = slice(self.observed.n_detections, None)
        margin = self.observed.flux[limits, None] - evaluation.model[limits]
        terms = -2 * log_ndtr(margin / np.sqrt(evaluation.variance[limits]))
        total = self.noise.degrees_of_freedom + np.minimum(terms, 1).sum(axis=0)
        return np.asarray(np.maximum(total, 1))

    def compute_p_value(self, draws: Evaluation) -> float:
        """Return the posterior predictive probability of a larger chi-square."""
        return float(chdtrc(self.count_degrees_of_freedom(draws), draws.chi2).mean())

    def _configure_noise(self, excluded_index: int | None) -> None:
        points = self.data.points
        self.excluded_index = excluded_index
        self.is_used = np.arange(len(points)) != excluded_index
        self.noise = NoiseModel.from_data(self.data, self.model.fit, self.sigma_jy, self.is_used)
        # Emulator and extra errors add to each point's variance given the points before it.
        scale = np.diag(self.noise.whitening)
        self._error_scale = (self.emulator_error * scale).astype("f4")[..., None]
        flux = np.array([0.0 if point.is_limit else point.flux_jy for point in points])
        self.observed = ObservedArrays(
            self.noise.whitened_flux,
            self.noise.weight,
            flux / self.sigma_jy * scale,
            sum(not point.is_limit for point in points),
        )
        self.stall_detector = StallDetector(self.observed.flux)

    def _configure_amplitude_mapping(self) -> None:
        parameters = self.parameters
        solved = [
            index
            for index, component in enumerate(self.model.components)
            if isinstance(component.amplitude, FreeAmplitude)
            and parameters.priors[component.log_l_name].kind in LINEAR_PRIOR_KINDS
        ]
        names = [self.model.components[index].log_l_name for index in solved]
        priors = [parameters.priors[name] for name in names]
        bounds = [(prior.low, prior.high) for prior in priors]
        self._solved_rows = [parameters.rows[name] for name in names]
        self._released_ties = select_released_ties(self.model, self.data, solved)
        for tie in self._released_ties:
            solved.append(tie.index)
            names.append(self.model.components[tie.index].log_ratio_name)
            bounds.append(LOG_L_BOUNDS)
        roots = self.model.find_roots({tie.index for tie in self._released_ties})
        self._solved = np.array(solved, dtype=np.intp)
        self.solved_axes = [parameters.axes[name] for name in names]
        self._bounds = to_amplitude(np.reshape(bounds, (-1, 2)))
        self._solved_ties = [
            (index, root) for index, root in enumerate(roots) if root != index and root in solved
        ]
        self._is_coupled = np.isin(np.arange(len(roots)), list(parameters.share_priors))
        host_roots = {roots[index] for index in np.flatnonzero(parameters.is_host)}
        if parameters.share_priors and len(host_roots) == 1:
            self._is_coupled[host_roots.pop()] = True

    def _map_amplitudes(
        self,
        cube: Float64Array,
        shapes: Float32Array,
        errors: Float32Array,
        amplitudes: Float64Array,
        extra_error: Float64Array,
    ) -> Float64Array:
        """Redraw `amplitudes` in place, and return ln(prior / proposal density), (n,)."""
        # A tied component is solved as part of its root's shape.
        ratios = [amplitudes[index] / amplitudes[root] for index, root in self._solved_ties]
        shapes, errors = (shapes.copy(), errors.copy()) if ratios else (shapes, errors)
        for (index, root), ratio in zip(self._solved_ties, ratios, strict=True):
            shapes[root] += shapes[index] * ratio.astype("f4")
            errors[root] += errors[index] * ratio.astype("f4")
            amplitudes[index] = 0
        log_weights = draw_amplitudes(
            shapes,
            errors,
            amplitudes,
            extra_error,
            self.observed,
            self._solved,
            np.ascontiguousarray(cube[self.solved_axes]),
            self._bounds,
            self._is_coupled,
        )
        for (index, root), ratio in zip(self._solved_ties, ratios, strict=True):
            amplitudes[index] = amplitudes[root] * ratio
        for index, prior in self.parameters.share_priors.items():
            host = amplitudes[self.parameters.is_host].sum(axis=0)
            log_weights += np.log(prior.compute_density_ratio(amplitudes[index], host))
        return log_weights

    def _project(self, values: Float64Array) -> Shapes:
        n, components = values.shape[1], self.model.components
        shapes = np.empty((len(components), len(self.sigma_jy), n), dtype="f4")
        redshifts, log_prior, luminosities = self.parameters.get_redshifts(values), np.zeros(n), []
        for index, component in enumerate(components):
            sed_values = values[self._sed_rows[index]].T
            projector = self.projectors[index]
            luminosities.append(projector.compute_fluxes(sed_values, redshifts, shapes[index]))
            log_prior += component.sed.compute_log_prior(sed_values, redshifts)
        samples = self.parameters.to_samples(values)
        for name, bins in self._spectra.items():
            shapes[:, bins] *= samples[name].astype("f4")
        if self.data.redshift.free:
            shapes *= (self._compute_jy_per_l_nu(redshifts) / self._to_jy).astype("f4")
        log_l = self.model.compute_log_l(samples, redshifts, luminosities)
        return Shapes(values, shapes, to_amplitude(log_l), log_prior)

    def _compute_jy_per_l_nu(self, redshifts: Float64Array) -> Float64Array:
        return compute_jy_per_l_nu(redshifts, self.data.distance_mpc, self.model.cosmology)

    def _build_passbands(self) -> Passbands:
        bands = [point.band for point in self.data.points]
        wavelength_um = np.concatenate([band.wavelength_um for band in bands])
        index = np.repeat(np.arange(len(bands)), [len(band.weights) for band in bands])
        weights = np.concatenate([band.weights for band in bands])
        weights *= compute_galactic_transmission(wavelength_um, self.data.ebv)
        weights *= 10**PIVOT_LOG_L * self._to_jy / self.sigma_jy[index]
        return Passbands(np.log(wavelength_um), weights, index)
