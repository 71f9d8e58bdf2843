"""Importance nested sampling with nautilus, on the prior or on an adapted proposal."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from nautilus import Sampler
from scipy.special import ndtri

from sedcat.processors.arrays import Float32Array, Float64Array
from sedcat.processors.fits.likelihood.likelihood import Likelihood
from sedcat.processors.fits.sampling import probit
from sedcat.processors.fits.sampling.proposal import Proposal
from sedcat.processors.fits.sampling.result import SamplerResult

_STALL_CHECK_INTERVAL = 5000
_MIN_BATCH_SIZE, _MAX_BATCH_SIZE, _MAX_BATCH_COUNT = 2000, 50_000, 30


def sample_from_prior(likelihood: Likelihood, rng: np.random.Generator) -> SamplerResult:
    """nautilus at its defaults, as a check that shares no code with the importance sampler."""
    n_dim = likelihood.n_dim
    return _run_nautilus(
        likelihood,
        lambda cube: likelihood(cube.T[:n_dim], mapped=False),
        lambda cube: cube.T[:n_dim],
        rng,
        mapped=False,
        n_dim=max(n_dim, 2),  # nautilus needs two, and an unused one leaves the integral unchanged.
    )


def sample_from_proposal(
    likelihood: Likelihood, proposal: Proposal, rng: np.random.Generator
) -> SamplerResult:
    """nautilus on a unit cube (n, D + 1) that maps to `proposal`. Axis 0 selects the component."""

    def transform_cube(cube: Float64Array) -> Float32Array:
        order = cube[:, 0].argsort()
        normal = ndtri(cube[order, 1:].T).clip(-probit.LIMIT, probit.LIMIT).astype("f4", order="C")
        return proposal.transform_normal(cube[order, 0], normal).take(order.argsort(), axis=1)

    def compute_log_weights(cube: Float64Array) -> Float64Array:
        points = transform_cube(cube)
        return likelihood(probit.to_unit(points), mapped=True) - proposal.compute_log_ratio(points)

    # Each batch may add a bound, and fitting one takes seconds.
    batch_size = (likelihood.model.fit.max_calls - likelihood.n_calls) // _MAX_BATCH_COUNT
    return _run_nautilus(
        likelihood,
        compute_log_weights,
        lambda cube: probit.to_unit(transform_cube(cube)),
        rng,
        mapped=True,
        n_dim=likelihood.n_dim + 1,
        n_networks=0,
        n_batch=min(max(batch_size, _MIN_BATCH_SIZE), _MAX_BATCH_SIZE),
    )


def _run_nautilus(
    likelihood: Likelihood,
    compute_log_integrand: Callable[[Float64Array], Float64Array],
    to_likelihood_cube: Callable[[Float64Array], Float64Array],
    rng: np.random.Generator,
    *,
    mapped: bool,
    **options: Any,
) -> SamplerResult:
    settings, seed = likelihood.model.fit, rng.integers(1 << 32)
    sampler = Sampler(np.asarray, compute_log_integrand, vectorized=True, seed=seed, **options)
    budget = max(settings.max_calls - likelihood.n_calls, 1)
    while True:
        call_limit = min(sampler.n_like + _STALL_CHECK_INTERVAL, budget)
        done = sampler.run(n_eff=settings.n_eff, n_like_max=call_limit, discard_exploration=True)
        if done or sampler.n_like >= budget or likelihood.stall_detector.is_stalled:
            break
    if not done:
        sampler.discard_exploration = False
    points, log_weights, _ = sampler.posterior()
    result = SamplerResult.from_log_weights(
        log_weights + sampler.log_z,
        lambda indices: to_likelihood_cube(points[indices]),
        is_complete=done,
        mapped=mapped,
    )
    # The shells are not one sample of independent draws, so the error takes the simpler form.
    error = max(result.ln_z_error, sampler.n_eff**-0.5)
    return replace(result, n_eff=sampler.n_eff, ln_z_error=error)
