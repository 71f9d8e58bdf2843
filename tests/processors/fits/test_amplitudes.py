import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_ndtr, ndtr

from sedcat.processors.fits.data import prepare_data
from sedcat.processors.fits.likelihood.amplitude_proposal import draw_amplitude
from sedcat.processors.fits.likelihood.kernels import ObservedArrays, compute_chi_square
from sedcat.processors.fits.likelihood.likelihood import Likelihood
from sedcat.processors.fits.sampling import probit
from sedcat.processors.fits.sampling.weights import estimate_pareto_k
from tests.support.fit_quadrature import create_cases


@given(
    significance=st.floats(-30, 30),
    log_sigma=st.floats(-6, 8),
    spike=st.sampled_from([0, 0.7]),
    offset=st.sampled_from([0, 0.01, 20]),
)
def test_an_amplitude_is_drawn_with_its_stated_density(significance, log_sigma, spike, offset):
    sigma, low, high = 10**log_sigma, 1e-4, 1e6
    law = significance * sigma, sigma, (float(spike), 2 * sigma, 0.3 * sigma), low, high
    units = (np.arange(4000) + 0.5) / 4000
    amplitudes, densities = np.transpose(
        [draw_amplitude(unit, *law, offset * sigma) for unit in units]
    )
    order = amplitudes.argsort()
    assert low <= amplitudes.min() <= amplitudes.max() <= high
    # The integral of the density must reproduce the empirical CDF.
    min_density = np.minimum(densities[order][1:], densities[order][:-1])
    below = np.cumsum(min_density * np.diff(np.log(amplitudes[order])))
    np.testing.assert_allclose(below, units[1:], atol=0.01)


def test_an_upper_limit_adds_the_normal_log_cdf():
    z = np.concatenate([np.linspace(-40, 8, 500), [-1e3]])
    observed = ObservedArrays(np.zeros(1), np.ones(1), np.zeros(1), 0)
    shapes, buffers = np.ones((1, 1, len(z)), "f4"), np.empty((2, 1, len(z)))
    chi2 = compute_chi_square(shapes, 0 * shapes, -z[None], np.zeros(len(z)), observed, *buffers)
    np.testing.assert_allclose(-chi2 / 2, log_ndtr(z), rtol=1e-6, atol=1e-6)


def test_probit_tables():
    points = np.linspace(-5, 5, 999, dtype="f4")[None]
    np.testing.assert_allclose(probit.to_unit(points), ndtr(points.astype(float)), atol=2e-7)


@pytest.mark.parametrize("k", [0.2, 0.5, 0.9])
def test_the_tail_index_of_pareto_weights(k):
    log_weights = k * np.random.default_rng(0).standard_exponential(200_000)
    assert estimate_pareto_k(log_weights) == pytest.approx(k, abs=0.1)


@pytest.mark.parametrize(
    "name", ["two identical components", "upper limits and a negative flux", "a hidden AGN"]
)
def test_a_point_maps_the_same_in_any_batch(name):
    case = create_cases()[name]
    model = case.model
    likelihood = Likelihood(model, prepare_data(case.source, model.fit, model.cosmology))
    cube = np.random.default_rng(0).random((likelihood.n_dim, 200))
    alone = [likelihood(cube[:, [i]], mapped=True)[0] for i in range(200)]
    np.testing.assert_allclose(alone, likelihood(cube, mapped=True), rtol=1e-4)
