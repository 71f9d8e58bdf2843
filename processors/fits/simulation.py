"""Simulated objects, with a real object's redshift, bands and errors."""

from dataclasses import replace

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.fits.data import FitData, get_sort_key
from sedcat.processors.fits.likelihood.likelihood import Likelihood
from sedcat.processors.fits.likelihood.noise import compute_correlation, compute_model_error
from sedcat.processors.fits.model.component import FreeAmplitude
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.fits.results.derived import compute_derived_quantities
from sedcat.processors.fits.results.templates import compute_template_indices

_MIN_FLUX_RATIO = 0.1
_MAX_ATTEMPTS = 1000


def simulate_data(
    model: SedModel, template: FitData, rng: np.random.Generator, *, from_prior: bool
) -> tuple[FitData, dict[str, float]]:
    """Return noisy data for parameters drawn from the prior, and the true values.

    Unless `from_prior`, luminosities follow the template's brightness. A point that is an upper
    limit in the template stays one, unless its simulated flux exceeds the limit.
    """
    likelihood = Likelihood(model, template)
    cubes = rng.random((likelihood.n_dim, _MAX_ATTEMPTS))
    allowed = np.isfinite(likelihood(cubes, mapped=False))
    cube = cubes[:, [allowed.argmax()]]
    if not from_prior:
        cube = _scale_to_observed_flux(likelihood, cube, rng)
    truth = likelihood.evaluate(cube, mapped=False)
    values = likelihood.parameters.to_samples(truth.values)
    redshifts = likelihood.parameters.get_redshifts(truth.values)
    values |= compute_derived_quantities(model, values, redshifts)
    values |= compute_template_indices(model, values)

    parts = truth.component_fluxes[..., 0] * likelihood.sigma_jy
    emulator_jy = np.linalg.norm(parts * likelihood.emulator_error, axis=0)
    true_jy = parts.sum(axis=0) * np.exp(_draw_model_error(template, model.fit.model_error, rng))
    points = []
    for point, flux, emulator in zip(template.points, true_jy, emulator_jy, strict=True):
        floor = model.fit.get_error_floor(point.floor_key)
        fraction = np.hypot(floor, values.get("extra_error", [0])[0])
        flux += rng.normal() * np.linalg.norm([point.error_jy, fraction * flux, emulator])
        undetected = point.is_limit and flux < point.flux_jy
        points.append(point if undetected else replace(point, flux_jy=flux, is_limit=False))
    data = replace(template, points=tuple(sorted(points, key=get_sort_key)), unused=())
    return data, {name: float(value[0]) for name, value in values.items()}


def _draw_model_error(data: FitData, model_error: float, rng: np.random.Generator) -> Float64Array:
    """Draw ln(true flux / model flux) for each point from the likelihood's Gaussian process."""
    wavelength_um = np.array([point.band.nominal_um for point in data.points])
    error = compute_model_error(wavelength_um / (1 + data.median_redshift), model_error)
    correlation = compute_correlation(np.log(wavelength_um))
    return error * rng.multivariate_normal(np.zeros(len(error)), correlation, method="eigh")


def _scale_to_observed_flux(
    likelihood: Likelihood, cube: Float64Array, rng: np.random.Generator
) -> Float64Array:
    """Scale each free amplitude so that its largest ratio to the observed flux is 0.1 to 1."""
    parameters, roots = likelihood.parameters, np.array(likelihood.model.root_indices)
    values = parameters.from_unit(cube)
    observed = np.maximum(
        [point.flux_jy for point in likelihood.data.points] / likelihood.sigma_jy, 1
    )
    ratios = likelihood.evaluate(cube, mapped=False).component_fluxes[..., 0] / observed
    for index, component in enumerate(likelihood.model.components):
        if isinstance(component.amplitude, FreeAmplitude):
            name, ratio = component.log_l_name, ratios[roots == index].sum(axis=0).max()
            log_l, prior = values[parameters.rows[name]], parameters.priors[name]
            log_l += np.log10(_MIN_FLUX_RATIO) * rng.random() - np.log10(ratio)
            log_l.clip(prior.low, prior.high, out=log_l)
    return parameters.to_unit(values)
