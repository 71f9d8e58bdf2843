import math

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from sedcat.processors import simd
from sedcat.processors.physics.dust import compute_absorption_opacity
from sedcat.processors.similarity.compare import log10_bayes_factor, log10_poisson_bayes_factor
from sedcat.schemas.errors import SedcatError
from tests.support.bayes_factor import integrate_printed_equation, integrate_reduced_equation
from tests.support.simulated_spectra import REST_UM, simulate_rest_fluxes
from tests.support.spectrum_pairs import (
    HARD_KINDS,
    compute_tolerance,
    make_hard_case,
    read_reference_pairs,
)


def test_every_reference_pair(shared):
    pairs = read_reference_pairs(shared)
    exact = np.array([value for _, value in pairs])
    found = np.array([log10_bayes_factor(*data) for data, _ in pairs])
    assert len(pairs) == 211
    np.testing.assert_allclose(found, exact, rtol=0, atol=0.005)


def test_simulated_galaxies_against_quadrature():
    flux, error = (x[:, ::4] for x in simulate_rest_fluxes(16, np.random.default_rng(0)))
    median = np.median(flux, axis=1, keepdims=True)
    flux, error = flux / median, np.maximum(error, 0.05 * np.abs(flux)) / median
    dust = compute_absorption_opacity(REST_UM[::4]), 0.01
    pairs = [(flux[i], error[i], flux[i + 8], error[i + 8], *dust) for i in range(8)]
    expected = np.array([integrate_reduced_equation(*pair) for pair in pairs])
    assert expected.min() < 0 < expected.max()
    np.testing.assert_allclose([log10_bayes_factor(*pair) for pair in pairs], expected, atol=0.005)


@pytest.mark.parametrize("kind", HARD_KINDS)
def test_hard_cases_against_the_reference(kind):
    for seed in range(2):
        data = make_hard_case(kind, seed)
        exact = integrate_reduced_equation(*data)
        assert abs(log10_bayes_factor(*data) - exact) < compute_tolerance(exact) / 2


@pytest.mark.parametrize(("n_bins", "noise", "limit"), [(4, 0.2, 1), (5, 0.1, 2), (6, 0.6, 3)])
def test_the_equation_as_printed(n_bins, noise, limit):
    rng = np.random.default_rng(n_bins)
    a, b, opacity = rng.uniform([[1], [2], [0.2]], [[2], [4], [1]], (3, n_bins))
    data = (
        rng.normal(a, noise * a),
        noise * a,
        rng.normal(b, noise * b),
        noise * b,
        opacity,
        limit,
    )
    exact = integrate_printed_equation(*data)
    assert integrate_reduced_equation(*data) == pytest.approx(exact, abs=0.002)
    assert log10_bayes_factor(*data) == pytest.approx(exact, abs=0.01)


def test_a_secondary_peak_in_the_ratio_is_not_counted_twice():
    snr_a, snr_b = [4.7, -13, -13, 3.8, 5.9], [1.3, 5.1, 5.4, 5.9, 4.9]
    error_a, error_b = np.array([1.0, 1, 1, 1, 1]), np.array([3.0, 1, 1, 1, 1])
    data = (snr_a * error_a, error_a, snr_b * error_b, error_b, np.linspace(700, 400, 5), 3e-4)
    exact = integrate_reduced_equation(*data)
    assert log10_bayes_factor(*data) == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize(("n_bins", "noise"), [(40, 0.002), (75, 2e-6), (2000, 0.001)])
def test_identical_precise_spectra_without_dust_have_a_closed_form(n_bins, noise):
    flux = np.geomspace(0.1, 10, n_bins)
    # Each bin's share has a Gaussian of this width about 1/2, and "same" has one share for all.
    width = noise * math.sqrt(2 * math.pi / 8)
    exact = (n_bins - 1) * math.log10(width) + math.log10(n_bins) / 2
    found = log10_bayes_factor(flux, noise * flux, flux, noise * flux, 1.0, 1e-9)
    assert found == pytest.approx(exact, abs=0.01)


@given(st.sampled_from(HARD_KINDS), st.integers(0, 10**6), st.integers(6, 90))
def test_symmetry_is_exact(kind, seed, n_bins):
    a, error_a, b, error_b, *dust = make_hard_case(kind, seed, n_bins)
    value = log10_bayes_factor(a, error_a, b, error_b, *dust)
    assert math.isfinite(value)
    assert value == log10_bayes_factor(b, error_b, a, error_a, *dust)


@given(st.sampled_from(HARD_KINDS), st.integers(0, 10**6), st.floats(-30, 30), st.floats(-5, 5))
def test_units_and_the_order_of_bins_do_not_matter(kind, seed, log_flux_unit, log_column_unit):
    *fluxes, opacity, limit = data = make_hard_case(kind, seed)
    order, unit = np.random.default_rng(seed).permutation(len(opacity)), 10**log_column_unit
    changed = [values[order] * 10**log_flux_unit for values in fluxes]
    found = log10_bayes_factor(*changed, opacity[order] / unit, limit * unit)
    assert found == pytest.approx(log10_bayes_factor(*data), abs=0.005, rel=1e-5)


@pytest.mark.parametrize(
    "change",
    [
        {0: [1, np.nan, 1]},
        {1: [0.1, 0, 0.1]},
        {1: 1e-9},
        {4: -1},
        {5: 0},
        {0: [1, 2]},
        {0: [[1] * 3]},
    ],
)
def test_unusable_arrays_are_refused(change):
    data = dict(enumerate(([1, 2, 3], 0.1, [1, 2, 3], 0.1, 500, 0.02))) | change
    with pytest.raises(SedcatError):
        log10_bayes_factor(*data.values())


def test_elementary_functions():
    @numba.njit
    def evaluate_functions(x):
        return simd.exp(x), simd.log(np.exp(x)), *simd.log_ndtr(x)

    x = np.concatenate([np.linspace(-600, 600, 201), np.linspace(-9, 9, 401)])
    exp, log, log_ndtr, slope = np.array([evaluate_functions(value) for value in x]).T
    np.testing.assert_allclose(exp, np.exp(x), rtol=5e-10)
    np.testing.assert_allclose(log, x, rtol=0, atol=1e-10)
    np.testing.assert_allclose(log_ndtr, special.log_ndtr(x), rtol=0, atol=1e-7)
    exact_slope = np.exp(stats.norm.logpdf(x) - special.log_ndtr(x))
    np.testing.assert_allclose(slope, exact_slope, rtol=1e-7, atol=1e-100)


def test_poisson_form_against_quadrature():
    a, b = np.array([3, 0, 12, 7]), np.array([5, 2, 4, 0])
    same = integrate.quad(lambda f: stats.binom.pmf(a, a + b, f).prod(), 0, 1, epsabs=0)[0]
    exact = math.log10((1 / (a + b + 1)).prod() / same)
    assert log10_poisson_bayes_factor(a, b) == pytest.approx(exact, abs=1e-8)


def test_poisson_form_separates_similar_from_dissimilar_counts():
    rng, shape = np.random.default_rng(0), np.linspace(1e3, 1e4, 50)
    a = rng.poisson(shape)
    assert log10_poisson_bayes_factor(a, rng.poisson(3 * shape)) < -50
    assert log10_poisson_bayes_factor(a, rng.poisson(shape[::-1])) > 50


@pytest.mark.parametrize("counts", [[1, -1], [1, 0.5], [1, np.inf], [1, 2, 3]])
def test_poisson_form_takes_only_counts(counts):
    with pytest.raises(SedcatError):
        log10_poisson_bayes_factor([1, 2], counts)
