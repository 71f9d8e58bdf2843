"""Sampling of one posterior, within the call budget."""

import numpy as np

from sedcat.processors.fits.likelihood.likelihood import Likelihood
from sedcat.processors.fits.sampling import probit
from sedcat.processors.fits.sampling.adaptation import AdaptiveImportanceSampler
from sedcat.processors.fits.sampling.estimator import PooledEstimator
from sedcat.processors.fits.sampling.result import SamplerResult
from sedcat.schemas.errors import SedcatError

_MAX_NESTED_DIMENSIONS = 10
"""In more dimensions nautilus spends minutes on drawing from its bounds."""


def sample_posterior(likelihood: Likelihood, rng: np.random.Generator) -> SamplerResult:
    if not likelihood.n_dim:
        ln_l = likelihood(np.empty((0, 1)), mapped=False)[0]
        return SamplerResult(
            ln_l, 0, np.nan, np.nan, True, np.ones(1), lambda rows: np.empty((0, len(rows))), False
        )
    if likelihood.model.fit.sampler == "nautilus":
        # nautilus imports scikit-learn, which takes longer than ten fits.
        from sedcat.processors.fits.sampling.nested import sample_from_prior

        return sample_from_prior(likelihood, rng)
    return _run_importance_sampler(likelihood, rng)


def _run_importance_sampler(likelihood: Likelihood, rng: np.random.Generator) -> SamplerResult:
    """Continues with nautilus if half of the budget has not given half of `n_eff`."""
    settings, estimator = likelihood.model.fit, PooledEstimator()
    sampler = AdaptiveImportanceSampler(
        lambda points: likelihood(probit.to_unit(points), mapped=True), likelihood.n_dim, rng
    )
    while True:
        draws = sampler.draw_round(max_size=settings.max_calls - likelihood.n_calls)
        must_stop = likelihood.n_calls >= settings.max_calls or likelihood.stall_detector.is_stalled
        if sampler.beta == 1 or must_stop:
            estimator.add_round(draws, sampler.pool_ess)
        is_complete = estimator.n_eff >= settings.n_eff
        if is_complete or must_stop:
            result = _collect_result(estimator, is_complete=is_complete)
            if result.converged or must_stop:
                return result
        sampler.update_proposal(draws)
        is_behind = sampler.pool_ess > 0 and estimator.n_eff < settings.n_eff / 2
        can_nest = likelihood.n_dim <= _MAX_NESTED_DIMENSIONS
        if is_behind and can_nest and likelihood.n_calls >= settings.max_calls / 2:
            from sedcat.processors.fits.sampling.nested import sample_from_proposal

            return sample_from_proposal(likelihood, sampler.proposal, rng)


def _collect_result(estimator: PooledEstimator, *, is_complete: bool) -> SamplerResult:
    if not estimator.n_eff:
        raise SedcatError("No sample within fit.max_calls has a non-zero posterior density.")
    draws = estimator.collect_draws()
    return SamplerResult.from_log_weights(
        draws.log_weights,
        lambda indices: probit.to_unit(draws.points.take(indices, axis=1)),
        is_complete=is_complete,
        mapped=True,
    )
