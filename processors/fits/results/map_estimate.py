"""The maximum a posteriori (MAP) estimate, by Levenberg-Marquardt steps from the best sample."""

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.fits.likelihood.likelihood import Evaluation, Likelihood

_MAX_STEPS = 12
_TOLERANCE = 0.02  # In ln(posterior density).
_DAMPINGS = np.geomspace(1e-3, 1e3, 24)
_DIFFERENCE_STEP = 0.01  # In units of the posterior's standard deviation.


def find_map_estimate(likelihood: Likelihood, draws: Evaluation) -> Evaluation:
    cube, log_posteriors = (
        likelihood.parameters.to_unit(draws.values),
        _compute_log_posterior(likelihood, draws),
    )
    widths = cube.std(axis=1).clip(1e-6)
    best, log_posterior = cube[:, log_posteriors.argmax()].clip(0, 1), log_posteriors.max()
    for _ in range(_MAX_STEPS if likelihood.n_dim else 0):
        trials = (best[:, None] + _compute_steps(likelihood, best, widths)).clip(0, 1)
        log_posteriors = _compute_log_posterior(
            likelihood, likelihood.evaluate(trials, mapped=False)
        )
        gain = log_posteriors.max() - log_posterior
        if gain > 0:
            best, log_posterior = trials[:, log_posteriors.argmax()], log_posteriors.max()
        if gain < _TOLERANCE:
            break
    return likelihood.evaluate(best[:, None], mapped=False)


def _compute_log_posterior(likelihood: Likelihood, evaluation: Evaluation) -> Float64Array:
    """(n,) ln of the posterior density, up to a constant."""
    log_prior = sum(
        prior.log_density(evaluation.values[likelihood.parameters.rows[name]])
        for name, prior in likelihood.parameters.priors.items()
        if prior.kind in ("normal", "student_t")
    )
    return np.where(
        np.isfinite(evaluation.log_integrand), evaluation.log_likelihood + log_prior, -np.inf
    )


def _compute_steps(
    likelihood: Likelihood, point: Float64Array, widths: Float64Array
) -> Float64Array:
    """Return one ascent step for each damping factor, (D, dampings), in the unit cube."""
    n_dim, observed = len(point), likelihood.observed
    forward, backward = (
        (point[:, None] + sign * _DIFFERENCE_STEP * np.diag(widths)).clip(0, 1) for sign in (1, -1)
    )
    spans = np.diag(forward - backward) / widths
    neighbours = likelihood.evaluate(np.hstack([forward, backward]), mapped=False)
    log_posteriors = _compute_log_posterior(likelihood, neighbours)
    allowed = np.isfinite(log_posteriors).reshape(2, -1).all(axis=0)
    log_posteriors = np.where(np.tile(allowed, 2), log_posteriors, 0)
    gradient = (log_posteriors[:n_dim] - log_posteriors[n_dim:]) / spans

    precision = observed.weight / neighbours.variance[:, 0]
    is_inactive = (observed.flux - neighbours.model[:, 0]) * np.sqrt(precision) > 2
    precision[observed.n_detections :] *= ~is_inactive[observed.n_detections :]
    jacobian = (neighbours.model[:, :n_dim] - neighbours.model[:, n_dim:]) / spans
    # Hold a parameter fixed at a prior bound if its gradient points outwards.
    movable = allowed & ~np.where(gradient > 0, point >= 1, point <= 0)
    jacobian, gradient = jacobian * movable, gradient * movable
    curvatures, axes = np.linalg.eigh((jacobian.T * precision) @ jacobian)
    along = (gradient @ axes)[:, None] / (curvatures.clip(0)[:, None] + _DAMPINGS)
    steps: Float64Array = widths[:, None] * (axes @ along)
    return steps
