"""Conversion of a posterior to stored rows."""

from dataclasses import asdict
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from sedcat.processors.arrays import Float64Array
from sedcat.processors.contract import Rows
from sedcat.processors.fits.likelihood.likelihood import Evaluation, Likelihood
from sedcat.processors.fits.results.derived import compute_derived_quantities
from sedcat.processors.fits.results.predictions import Predictor
from sedcat.processors.fits.results.templates import (
    compute_template_indices,
    tabulate_template_probabilities,
)
from sedcat.processors.fits.solution import Solution

QUANTILES = {"median": 0.5, "p16": 0.16, "p25": 0.25, "p75": 0.75, "p84": 0.84}
POOR_FIT_P = 0.01
EDGE_WIDTH, EDGE_MASS = 0.05, 0.3
UNCONSTRAINED_DISTANCE = 0.15
_UNUSED_POINT_SAMPLE_COUNT = 500


def summarise_fit(solution: Solution) -> Rows:
    """Return rows for all the tables of a fit, except for `evidences.seconds`."""
    likelihood, posterior = solution.likelihood, solution.result
    settings, draws, best = likelihood.model.fit, solution.draws, solution.best
    parameters, stacked = likelihood.parameters, np.hstack([best.values, draws.values])
    values, redshifts = parameters.to_samples(stacked), parameters.get_redshifts(stacked)
    values |= compute_derived_quantities(likelihood.model, values, redshifts)
    template_indices = compute_template_indices(likelihood.model, values)
    table = np.array(list((values | template_indices).values()))
    at_edge, unconstrained = _compute_prior_flags(likelihood, draws)
    at_edge |= dict.fromkeys(template_indices.keys() & at_edge.keys(), False)
    used = list(compress(likelihood.data.points, likelihood.is_used))
    outlier = likelihood.excluded_index
    has_agn = any(component.is_agn for component in likelihood.model.components)
    agn_fraction = values.get("agn_fraction", np.full(2, np.nan))[1:]
    evidence = {
        "ln_z": posterior.ln_z,
        "ln_z_error": posterior.ln_z_error,
        "n_eff": posterior.n_eff,
        "chi2": best.chi2[0],
        "n_data": len(used),
        "n_detections": sum(point.is_detection for point in used),
        "n_parameters": likelihood.n_dim,
        "degrees_of_freedom": likelihood.count_degrees_of_freedom(draws).mean(),
        "p_value": solution.p_value,
        "converged": posterior.converged,
        "poor_fit": solution.p_value < POOR_FIT_P,
        "outlier": None if outlier is None else likelihood.data.points[outlier].label,
        "has_agn": has_agn,
        "agn_fraction_limit": np.quantile(agn_fraction, 0.95) if has_agn else np.nan,
        "truncated": _is_truncated(likelihood),
        "at_prior_edge": any(at_edge.values()),
        "n_unconstrained": sum(unconstrained.values()),
        "pareto_k": posterior.pareto_k,
        "n_calls": likelihood.n_calls,
    }
    unused_predictions = _predict_unused_points(likelihood, values, redshifts)
    priors = [{"parameter": name} | asdict(prior) for name, prior in parameters.priors.items()]
    return {
        "evidences": {name: [value] for name, value in evidence.items()},
        "posterior_summaries": {
            "parameter": list(values),
            **dict(
                zip(QUANTILES, _compute_quantiles(table[:, 1:], *QUANTILES.values()), strict=True)
            ),
            "map": table[:, 0],
            "at_prior_edge": pa.array(map(at_edge.get, values), pa.bool_()),
            "unconstrained": pa.array(map(unconstrained.get, values), pa.bool_()),
        },
        "posterior_arrays": {
            "parameter": list(values),
            "samples": list(table[:, 1 : settings.n_samples + 1].astype("f4")),
        },
        **({"priors": pa.Table.from_pylist(priors)} if priors else {}),
        **tabulate_template_probabilities(
            likelihood.model, {name: row[1:] for name, row in template_indices.items()}
        ),
        "residuals": _tabulate_residuals(likelihood, best, draws, unused_predictions),
    }


def _compute_quantiles(samples: Float64Array, *probabilities: float) -> Float64Array:
    """(Q, rows) of `samples` (rows, n). Sorting is several times faster than `np.quantile`."""
    ranks = np.round(np.array(probabilities) * (samples.shape[1] - 1)).astype(int)
    quantiles: Float64Array = np.sort(samples, axis=1).T[ranks]
    return quantiles


def _compute_prior_flags(
    likelihood: Likelihood, draws: Evaluation
) -> tuple[dict[str, bool], dict[str, bool]]:
    """For each free parameter, whether it is at a prior edge and whether it is unconstrained."""
    units = np.sort(likelihood.parameters.to_unit(draws.values), axis=1)
    names = likelihood.parameters.free_names
    low, high = _compute_quantiles(units, 0.16, 0.84)
    # A narrow posterior can lie near an edge without reaching it.
    at_edge = ((units < EDGE_WIDTH).mean(axis=1) > EDGE_MASS) & (low < high - low)
    at_edge |= ((units > 1 - EDGE_WIDTH).mean(axis=1) > EDGE_MASS) & (1 - high < high - low)
    distance = np.abs(units - np.linspace(0, 1, units.shape[1])).max(axis=1)
    return (
        dict(zip(names, at_edge.tolist(), strict=True)),
        dict(zip(names, (distance < UNCONSTRAINED_DISTANCE).tolist(), strict=True)),
    )


def _is_truncated(likelihood: Likelihood) -> bool:
    components, data = likelihood.model.components, likelihood.data
    stretches = 1 + np.array([[data.redshift.low], [data.redshift.high]])
    rest_um = np.ravel([point.band.nominal_um for point in data.points] / stretches)
    ends = np.array([component.sed.wavelength_range_um for component in components])
    reached = ((rest_um >= 0.99 * ends[:, :1]) & (rest_um <= 1.01 * ends[:, 1:])).any(axis=0)
    return not reached.all() or any(component.sed.is_truncated for component in components)


def _predict_unused_points(
    likelihood: Likelihood, samples: dict[str, Float64Array], redshifts: Float64Array
) -> dict[str, Float64Array]:
    """Return columns of `residuals` for the unused points. The first sample is the MAP estimate."""
    data, subset = likelihood.data, slice(_UNUSED_POINT_SAMPLE_COUNT + 1)
    if not data.unused:
        return {}
    samples = {name: values[subset] for name, values in samples.items()}
    predictor = Predictor(likelihood.model, samples, redshifts[subset], data.distance_mpc, data.ebv)
    is_in_range = predictor.is_in_range([point.band.nominal_um for point in data.unused])
    fluxes = np.full((len(data.unused), len(predictor.redshifts)), np.nan)
    if points := list(compress(data.unused, is_in_range)):
        terms = predictor.predict_band_fluxes([point.band for point in points])
        fluxes[is_in_range] = np.sum(list(terms.values()), axis=0).T
    for row, point in zip(fluxes, data.unused, strict=True):
        row *= samples.get(point.calibration, 1.0)
    low, median, high = _compute_quantiles(fluxes[:, 1:], 0.16, 0.5, 0.84)
    return {
        "predicted_jy": fluxes[:, 0],
        "predicted_median_jy": median,
        "predicted_p16_jy": low,
        "predicted_p84_jy": high,
    }


def _tabulate_residuals(
    likelihood: Likelihood, best: Evaluation, draws: Evaluation, unused: dict[str, Float64Array]
) -> dict[str, Any]:
    data, sigma = likelihood.data, likelihood.sigma_jy
    points = data.points + data.unused
    predicted, observed = best.component_fluxes[..., 0], likelihood.observed
    flux = np.array([point.flux_jy for point in data.points]) / sigma
    variance = 1 + likelihood.noise.model_variance
    variance += np.square(predicted * likelihood.emulator_error).sum(axis=0)
    if likelihood.model.extra_error:
        extra_error = best.values[likelihood.parameters.rows["extra_error"], 0]
        variance[: observed.n_detections] += (extra_error * flux[: observed.n_detections]) ** 2
    residual = (flux - predicted.sum(axis=0)) / np.sqrt(variance)
    limits = residual[observed.n_detections :]
    limits.clip(max=0, out=limits)
    totals = np.einsum("kbn,kn->bn", draws.unit_fluxes, draws.amplitudes)
    low, median, high = _compute_quantiles(totals, 0.16, 0.5, 0.84)
    is_used = np.append(likelihood.is_used, np.zeros(len(data.unused), bool))
    missing = np.full(len(data.unused), np.nan)
    fitted = {
        "predicted_jy": predicted.sum(axis=0) * sigma,
        "predicted_median_jy": median * sigma,
        "predicted_p16_jy": low * sigma,
        "predicted_p84_jy": high * sigma,
        "total_error_jy": np.sqrt(variance) * sigma,
        "residual": residual,
        "calibration": [
            best.values[likelihood.parameters.rows[point.calibration], 0]
            if point.is_bin
            else np.nan
            for point in data.points
        ],
    }
    return {
        "kind": ["spectrum" if point.is_bin else "photometry" for point in points],
        "band": pa.array([point.band.name or None for point in points], pa.string()),
        "wavelength_um": [point.band.nominal_um for point in points],
        "flux_jy": [point.flux_jy for point in points],
        "error_jy": [point.error_jy for point in points],
        "is_limit": [point.is_limit for point in points],
        "used": is_used,
        "is_outlier": np.arange(len(points)) == likelihood.excluded_index,
        "weight": np.array([point.weight for point in points], float) * is_used,
        **{name: np.append(row, unused.get(name, missing)) for name, row in fitted.items()},
    }
