"""A sampled posterior with its MAP estimate, and the search for one outlier in the data.

A fit compares the hypothesis that all points are valid with the hypotheses that exactly one is
not. An excluded point counts as a residual of `OUTLIER_SIGMAS`, and the higher evidence is kept.
One point can therefore change a Bayes factor by at most about exp(`OUTLIER_SIGMAS` ** 2 / 2).
"""

from dataclasses import dataclass, replace

import numpy as np

from sedcat.processors.fits.likelihood.likelihood import Evaluation, Likelihood
from sedcat.processors.fits.likelihood.noise import smooth_fluxes
from sedcat.processors.fits.results.map_estimate import find_map_estimate
from sedcat.processors.fits.sampling.result import SamplerResult
from sedcat.processors.fits.sampling.sampler import sample_posterior
from sedcat.processors.fits.sampling.weights import resample_indices

OUTLIER_SIGMAS = 3.5

_MAX_SUSPECT_P_VALUE = 0.05
# A model that fits poorly without the point too is wrong, and does not need a second fit.
_MAX_REMAINING_CHI2_FRACTION = 0.5
_MIN_POINT_COUNT = 5
_POSTERIOR_SAMPLE_COUNT, _PRIOR_SAMPLE_COUNT = 48, 256
_MAX_REFINED_COUNT = 3
_CHI2_TOLERANCE = 4.0


@dataclass(frozen=True)
class Solution:
    likelihood: Likelihood
    result: SamplerResult
    draws: Evaluation
    """Equally weighted samples."""
    best: Evaluation
    """The MAP estimate."""
    p_value: float


def solve_with_outlier(likelihood: Likelihood, rng: np.random.Generator) -> Solution:
    """Sample the posterior, and again without one point if that gives a higher evidence."""
    solutions = [_solve(likelihood, rng)]
    for index in _find_outlier_indices(solutions[0]):
        reduced = _solve(likelihood.exclude_point(index), rng)
        ln_z = reduced.result.ln_z - OUTLIER_SIGMAS**2 / 2
        solutions.append(replace(reduced, result=replace(reduced.result, ln_z=ln_z)))
    best = max(solutions, key=lambda solution: solution.result.ln_z)
    best.likelihood.n_calls = sum(solution.likelihood.n_calls for solution in solutions)
    return best


def _solve(likelihood: Likelihood, rng: np.random.Generator) -> Solution:
    settings, result = likelihood.model.fit, sample_posterior(likelihood, rng)
    # Systematic resampling to half of n_eff adds about 0.01 sigma to the error of a quantile.
    indices = resample_indices(result.weights, max(settings.n_eff // 2, settings.n_samples), rng)
    draws = likelihood.evaluate(result.cube(indices), mapped=result.mapped)
    best = find_map_estimate(likelihood, draws)
    return Solution(likelihood, result, draws, best, likelihood.compute_p_value(draws))


def _find_outlier_indices(solution: Solution) -> list[int]:
    """Return the points that each explain most of a poor fit. There is seldom more than one."""
    likelihood, chi2 = solution.likelihood, solution.best.chi2[0]
    if (
        not likelihood.model.fit.rejects_outlier
        or solution.p_value > _MAX_SUSPECT_P_VALUE
        or chi2 < OUTLIER_SIGMAS**2
        or len(likelihood.data.points) < _MIN_POINT_COUNT
    ):
        return []
    # An outlier can distort the posterior completely, so samples of the prior are tried too.
    posterior_cube = likelihood.parameters.to_unit(
        solution.draws.values[:, :_POSTERIOR_SAMPLE_COUNT]
    )
    prior_cube = np.random.default_rng(0).random((likelihood.n_dim, _PRIOR_SAMPLE_COUNT))
    cube = np.hstack([posterior_cube.clip(0, 1), prior_cube])
    cube[likelihood.solved_axes] = 0.5
    shapes = likelihood.compute_shapes(cube)
    trials = {index: likelihood.exclude_point(index) for index in _list_candidates(likelihood)}
    screened = {index: trial.evaluate_shapes(shapes, cube) for index, trial in trials.items()}
    ranking = sorted(screened, key=lambda index: screened[index].min_chi2)[:_MAX_REFINED_COUNT]
    remaining_chi2 = {
        index: find_map_estimate(trials[index], screened[index]).chi2[0]
        for index in ranking
        if screened[index].min_chi2 < 2 * screened[ranking[0]].min_chi2 + _CHI2_TOLERANCE
    }
    max_chi2 = min(
        chi2 - OUTLIER_SIGMAS**2,
        _MAX_REMAINING_CHI2_FRACTION * chi2,
        min(remaining_chi2.values(), default=0) + _CHI2_TOLERANCE,
    )
    return [index for index, value in remaining_chi2.items() if value <= max_chi2]


def _list_candidates(likelihood: Likelihood) -> list[int]:
    """Return every photometric point, and the bin of each spectrum that is least smooth."""
    points = likelihood.data.points
    indices = [index for index, point in enumerate(points) if not point.is_bin]
    for rows in likelihood.data.spectra.values():
        log_um = np.log([point.band.nominal_um for point in points[rows]])
        flux, sigma = np.array([p.flux_jy for p in points[rows]]), likelihood.sigma_jy[rows]
        ratio = np.maximum(flux, sigma) / smooth_fluxes(log_um, flux, sigma)
        indices.append(rows.start + int(np.abs(np.log(ratio)).argmax()))
    return indices
