import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy.optimize import least_squares

from sedcat.processors.similarity.compare import compare_spectra, log10_bayes_factor
from sedcat.processors.similarity.curves import compute_pair_curves
from sedcat.processors.similarity.spectra import Spectra, bin_centres, bin_opacity, bin_spectrum
from sedcat.schemas.errors import Skip
from sedcat.schemas.settings.similarity import SimilaritySettings

DEFAULTS = SimilaritySettings()
WAVELENGTH, OPACITY = bin_centres(DEFAULTS), bin_opacity(DEFAULTS)


def observe_spectra(flux, noise=0.05, rng=None):
    flux = np.atleast_2d(flux)
    return Spectra(rng.normal(flux, noise * flux) if rng else flux, noise * flux)


def make_random_spectra(n, rng):
    """Power laws behind dust, each with its own coverage."""
    flux = WAVELENGTH ** rng.uniform(0.5, 2, (n, 1)) * np.exp(-OPACITY * rng.random((n, 1)) / 500)
    spectra = observe_spectra(flux, rng=rng)
    spectra.flux[rng.random(flux.shape) < 0.15] = np.nan
    return spectra


def compare_pairs(a, b, settings=DEFAULTS):
    return compare_spectra(a, b, OPACITY, settings)


def bin_flat_spectrum(flux, error, **changes):
    settings, x = SimilaritySettings(**changes), np.arange(5, 35.01, 0.05)
    return bin_spectrum([(x, flux + 0 * x, error + 0 * x)], 0, settings, bin_opacity(settings))


@given(st.integers(0, 10**6))
def test_each_spectrum_is_scaled_by_its_median_over_the_shared_bins(seed):
    both = make_random_spectra(2, np.random.default_rng(seed))
    shared = np.isfinite(both.flux).all(axis=0)
    median = np.median(both.flux[:, shared], axis=1, keepdims=True)
    flux, error = both.flux[:, shared] / median, both.error[:, shared] / median
    exact = log10_bayes_factor(flux[0], error[0], flux[1], error[1], OPACITY[shared], 0.02)
    pair = compare_pairs(both[:1], both[1:])
    assert pair["n_bins"] == shared.sum()
    assert pair["log10_r"][0] == pytest.approx(exact, abs=1e-3)


@given(st.integers(0, 10**6), st.floats(-20, 20))
def test_brightness_changes_only_the_ratio(seed, log_scale):
    rng = np.random.default_rng(seed)
    a, b = make_random_spectra(3, rng), make_random_spectra(3, rng)
    before = compare_pairs(a, b)
    after = compare_pairs(Spectra(a.flux * 10**log_scale, a.error * 10**log_scale), b)
    np.testing.assert_allclose(after["log10_r"], before["log10_r"], atol=1e-3)
    np.testing.assert_allclose(after["log10_ratio"], before["log10_ratio"] + log_scale, atol=1e-3)


@pytest.mark.parametrize("scale", [True, False])
def test_swapping_a_and_b_changes_only_signs(scale):
    spectra = make_random_spectra(20, np.random.default_rng(1))
    pairs = compare_pairs(spectra, spectra, SimilaritySettings(scale=scale))
    for name, sign in (("log10_r", 1), ("chi2", 1), ("log10_ratio", -1), ("column_difference", -1)):
        matrix = pairs[name].reshape(20, 20)
        np.testing.assert_array_equal(matrix, sign * matrix.T)


def test_the_best_fit_recovers_ratio_and_column():
    pair = compare_pairs(
        observe_spectra(30 * WAVELENGTH * np.exp(-OPACITY * 0.0015)), observe_spectra(WAVELENGTH)
    )
    assert pair["chi2"][0] < 1e-3
    assert pair["log10_ratio"][0] == pytest.approx(np.log10(30), abs=1e-3)
    assert pair["column_difference"][0] == pytest.approx(0.0015, rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_the_best_fit_and_its_curves_against_a_fit_of_every_parameter(seed):
    rng = np.random.default_rng(seed)
    a = observe_spectra(WAVELENGTH**1.3 * np.exp(-OPACITY * 0.001), rng=rng)
    b = observe_spectra(5 * WAVELENGTH, rng=rng)
    a.flux[0, 3], b.flux[0, 3] = -3 * a.error[0, 3], -b.error[0, 3]

    def compute_residuals(p):
        model_a = p[2:] * np.exp(p[0] - OPACITY * p[1] / 1000)
        return np.append((model_a - a.flux) / a.error, (p[2:] - b.flux) / b.error)

    bounds = (np.r_[-np.inf, -20, np.zeros(85)], np.inf)
    fit = least_squares(
        compute_residuals, np.r_[0, 0, np.abs(b.flux[0])], bounds=bounds, x_scale="jac"
    )
    pair, curves = compare_pairs(a, b), compute_pair_curves(a, b, DEFAULTS)
    assert pair["chi2"][0] == pytest.approx(2 * fit.cost, abs=0.01)
    assert pair["column_difference"][0] == pytest.approx(fit.x[1] / 1000, abs=1e-6)
    np.testing.assert_allclose(curves["model_b_jy"], fit.x[2:], rtol=1e-3, atol=1e-3)
    ratio = 10.0 ** pair["log10_ratio"][0]
    np.testing.assert_allclose(curves["intrinsic_a_jy"], ratio * curves["intrinsic_b_jy"], 1e-5)


def test_a_pair_needs_enough_shared_bins():
    b = observe_spectra(np.array([WAVELENGTH, WAVELENGTH]))
    b.flux[0, 39:] = b.flux[1, 40:] = np.nan
    assert compare_pairs(observe_spectra(WAVELENGTH), b)["b"].tolist() == [1]


def test_unrelated_noisy_spectra_diverge_in_the_printed_formula_but_are_not_compared():
    rng = np.random.default_rng(0)
    a, b = (
        observe_spectra(WAVELENGTH**2 / 400, 0.5, rng),
        observe_spectra(20 / WAVELENGTH, 0.5, rng),
    )
    assert log10_bayes_factor(a.flux[0], a.error[0], b.flux[0], b.error[0], OPACITY, 0.02) < -100
    assert len(compare_pairs(a, b, SimilaritySettings(min_snr=0))["a"]) == 0


@given(st.floats(-2, 0.3), st.floats(-2.5, 0), st.booleans(), st.integers(0, 10**6))
def test_no_setting_links_a_pair_by_hiding_one_source(log_noise, log_limit, scale, seed):
    rng = np.random.default_rng(seed)
    settings = SimilaritySettings(min_snr=0, max_column=10**log_limit, scale=scale)
    flux = (WAVELENGTH / 20) ** rng.uniform(-1, 3, (12, 1))
    noise = 10**log_noise * rng.lognormal(0, 0.5, (12, 1))
    spectra = observe_spectra(flux, np.where(rng.random(85) < 0.1, 0.01, noise), rng)
    pairs = compare_pairs(spectra, spectra, settings)
    linked = pairs["log10_r"] < 0
    # Nothing here is behind dust, and hiding a source takes a depth of 10 or more.
    assert (np.abs(pairs["column_difference"][linked]) * OPACITY.mean() < 5).all()


def test_a_spectrum_that_is_faint_only_in_the_shared_bins_is_not_compared():
    a = observe_spectra(WAVELENGTH, np.where(WAVELENGTH < 20, 0.5, 0.05))
    b = observe_spectra(np.array([np.where(WAVELENGTH < 20, WAVELENGTH, np.nan), WAVELENGTH]))
    assert compare_pairs(a, b)["b"].tolist() == [1]


def test_the_error_is_the_larger_of_the_measured_one_and_the_floor():
    np.testing.assert_allclose(bin_flat_spectrum(2, 0.01)["error_jy"][5], 0.1)
    # Eight steps make a bin, and the two end points have half weight.
    np.testing.assert_allclose(bin_flat_spectrum(2, 0.5)["error_jy"][5], 0.5 * np.sqrt(7.5) / 8)
    np.testing.assert_allclose(bin_flat_spectrum(2, 0.5, measured_errors=False)["error_jy"][5], 0.1)


def test_masks_drop_the_bins_that_they_overlap():
    kept = bin_flat_spectrum(1, 0.01, masked_um=[(10.85, 11.55), (14.4, 14.8)])["wavelength_um"]
    assert sorted(set(bin_flat_spectrum(1, 0.01)["wavelength_um"]) - set(kept)) == [
        11.0,
        11.4,
        14.6,
    ]


def test_an_error_floor_exactly_at_the_cut_is_kept():
    assert bin_flat_spectrum(0.3, 0.001, error_floor=0.1)["median_snr"] == pytest.approx(10)


@pytest.mark.parametrize(
    ("flux", "error", "changes", "reason"),
    [
        (1, 0.5, {}, "min_snr is 10"),
        (-1, 0.01, {"min_snr": 0}, "signal-to-noise per bin is -20"),
        (1, 1.5, {"min_snr": 0}, "could hide the source"),
        (1, 0.01, {"max_column": 1}, "could hide the source"),
        (1, 0.01, {"bin_width_um": 1, "min_bins": 32}, "covers 30 rest-frame bins"),
        (1, np.nan, {"error_floor": 0}, "only 0 bins have an error"),
    ],
)
def test_reasons_to_skip(flux, error, changes, reason):
    with pytest.raises(Skip, match=reason):
        bin_flat_spectrum(flux, error, **changes)


@pytest.mark.parametrize(
    "text",
    [
        "# law\n100 10\n1 1000\n",
        '"1";"1000"\n"100";"10"\n',
        "\ufeffwavelength_um,opacity\r\n1,1e3\r\n100,10\r\n",
    ],
)
def test_an_extinction_curve_is_read_into_the_settings(tmp_path, text):
    (tmp_path / "law.txt").write_bytes(text.encode())
    values = {"extinction_curve": "law.txt"}
    settings = SimilaritySettings.model_validate(values, context={"folder": tmp_path})
    np.testing.assert_allclose(bin_opacity(settings), 1000 / WAVELENGTH)
    assert SimilaritySettings.model_validate_json(settings.model_dump_json()) == settings


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"extinction_curve": "absent.txt"}, "cannot read"),
        ({"extinction_curve": [(5, 1), (40, 1)]}, "must cover"),
        ({"extinction_curve": [(1, 1), (40, -1)]}, "greater than 0"),
        ({"masked_um": [(12, 11)]}, "shorter wavelength first"),
        ({"bin_width_um": 0.001}, "34000 bins"),
        ({"measured_errors": False, "error_floor": 0}, "needs an error_floor"),
    ],
)
def test_bad_settings(values, message):
    with pytest.raises(ValidationError, match=message):
        SimilaritySettings(**values)
