"""The sampler alone, on integrands whose evidence under a standard normal prior is analytic."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import logsumexp, ndtri
from scipy.stats import multivariate_normal, norm

from sedcat import SedcatError
from sedcat.processors.fits.sampling.mixture import GaussianMixture, WeightedSamples
from sedcat.processors.fits.sampling.proposal import Proposal
from sedcat.processors.fits.sampling.sampler import sample_posterior
from sedcat.processors.fits.sampling.transport import TransportMap
from sedcat.schemas.settings.fit import FitSettings


class AnalyticLikelihood:
    """Its posterior is the normalised density `compute_log_density`, so ln Z is 0."""

    def __init__(self, compute_log_density, n_dim, **settings):
        self.compute_log_density, self.n_dim, self.n_calls = compute_log_density, n_dim, 0
        self.model = SimpleNamespace(fit=FitSettings(**settings))
        self.stall_detector = SimpleNamespace(is_stalled=False)

    def __call__(self, cube, *, mapped):
        self.n_calls += cube.shape[1]
        points = ndtri(cube.clip(1e-15, 1 - 1e-15))
        return self.compute_log_density(points) - compute_log_normal(points, 0, 1).sum(axis=0)


def compute_log_normal(x, mean, sigma):
    return -0.5 * ((x - mean) / sigma) ** 2 - np.log(sigma * np.sqrt(2 * np.pi))


def compute_log_narrow_peak(x):
    return compute_log_normal(x, 1, 0.02).sum(axis=0)


def compute_log_curved_ridge(x):
    ridge = compute_log_normal(x[1], 0.6 * x[0] ** 2 - 1, 0.08)
    return ridge + compute_log_normal(np.delete(x, 1, axis=0), 0, 0.7).sum(axis=0)


def compute_log_unequal_modes(x):
    major = compute_log_normal(x[:3], 0.8, 0.15).sum(axis=0) + np.log(0.8)
    minor = compute_log_normal(x[:3], -0.8, 0.15).sum(axis=0) + np.log(0.2)
    return np.logaddexp(major, minor) + compute_log_normal(x[3:], 0, 0.9).sum(axis=0)


@pytest.mark.parametrize(
    "compute_log_density",
    [compute_log_narrow_peak, compute_log_curved_ridge, compute_log_unequal_modes],
)
def test_ln_z_is_unbiased_and_within_its_error(compute_log_density):
    results = [
        sample_posterior(AnalyticLikelihood(compute_log_density, 8), np.random.default_rng(seed))
        for seed in range(12)
    ]
    ln_z, errors = np.transpose([(result.ln_z, result.ln_z_error) for result in results])
    assert all(result.converged and result.n_eff >= 2000 for result in results)
    assert abs(ln_z.mean()) < 0.03
    assert 0.3 < np.sqrt(np.mean((ln_z / errors) ** 2)) < 1.6


def test_a_minor_mode_gets_its_posterior_mass():
    likelihood = AnalyticLikelihood(compute_log_unequal_modes, 8)
    result = sample_posterior(likelihood, np.random.default_rng(0))
    is_minor = result.cube(np.arange(len(result.weights)))[0] < 0.5
    assert result.weights @ is_minor == pytest.approx(0.2, abs=0.03)


def test_a_posterior_that_is_zero_everywhere_is_an_error():
    likelihood = AnalyticLikelihood(lambda x: np.full(x.shape[1], -np.inf), 2, max_calls=5000)
    with pytest.raises(SedcatError, match="non-zero posterior"):
        sample_posterior(likelihood, np.random.default_rng(0))


@pytest.fixture
def mixture():
    rng = np.random.default_rng(0)
    factors = np.tril(0.1 * rng.normal(size=(3, 4, 4)), -1) + 0.3 * np.eye(4)
    return GaussianMixture(np.array([0.5, 0.3, 0.2]), rng.normal(size=(3, 4)), factors)


def test_the_proposal_density_matches_scipy(mixture):
    proposal = Proposal(4, mixture)
    points = proposal.draw_points(700, np.random.default_rng(1))
    log_prior = norm.logpdf(points).sum(axis=0)
    terms = [np.log(0.02) + log_prior] + [
        np.log(0.98 * weight * fraction)
        + multivariate_normal(mean, scale**2 * factor @ factor.T).logpdf(points.T)
        for weight, mean, factor in zip(
            mixture.weights, mixture.means, mixture.cholesky_factors, strict=True
        )
        for fraction, scale in [(0.75, 1), (0.25, 1.45)]
    ]
    expected = logsumexp(terms, axis=0) - log_prior
    np.testing.assert_allclose(proposal.compute_log_ratio(points), expected, atol=1e-4)


@pytest.fixture
def ridge():
    """Axis 0 is a thin curved function of axis 3. Axes 1, 2 and 4 follow the prior."""
    points = np.random.default_rng(0).standard_normal((5, 4000), dtype="f4")
    points[3] *= 0.7
    points[0] = 0.8 * points[3] + 1.5 * np.tanh(0.85 * points[3]) ** 2 + 0.05 * points[0]
    return points


def test_the_transport_map_straightens_a_ridge_and_is_invertible(ridge):
    transport = TransportMap.fit_points(ridge, np.ones(4000))
    residuals = transport.straighten_points(ridge)
    assert sorted(transport.axes) == [0, 3]
    assert np.linalg.det(np.cov(residuals)) < 0.3 * np.linalg.det(np.cov(ridge[[0, 3]]))
    transport.restore_points(residuals)
    np.testing.assert_allclose(residuals, ridge[transport.axes], atol=1e-4)


@pytest.mark.parametrize("uses_transport", [False, True])
def test_weighted_draws_of_a_proposal_have_the_moments_of_the_prior(ridge, uses_transport):
    rng = np.random.default_rng(1)
    proposal = Proposal.from_prior(5).refit_samples(
        ridge, np.ones(4000), rng, n_components=4, uses_transport=uses_transport
    )
    points = proposal.draw_points(600_000, rng)
    weights = np.exp(-proposal.compute_log_ratio(points))
    samples = WeightedSamples(points, weights)
    assert weights.mean() == pytest.approx(1, abs=0.03)
    np.testing.assert_allclose(samples.mean, 0, atol=0.04)
    np.testing.assert_allclose(samples.cholesky_factor, np.eye(5), atol=0.04)
