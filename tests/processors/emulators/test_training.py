"""Emulators of analytic libraries, against the formulae."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sedcat.processors.emulators.library import integrate_luminosity
from sedcat.processors.emulators.training import train_and_assess, train_emulator
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.settings.emulator import EmulatorSettings, TrainingSettings
from tests.support.libraries import WAVELENGTH, compute_sed, make_grid, make_library

VALUES = make_grid(np.geomspace(10, 100, 10), np.linspace(1, 4, 8))
RNG = np.random.default_rng(0)
BETWEEN = np.c_[10 ** RNG.uniform(1, 2, 300), RNG.uniform(1, 4, 300)]


def compute_rms(values, axis=None):
    return np.sqrt(np.mean(values**2, axis=axis))


@pytest.fixture(scope="module")
def emulator():
    return train_emulator(make_library(VALUES, compute_sed(*VALUES.T)))


def test_error_between_planes_is_small_and_not_understated(emulator):
    real = compute_rms(emulator.compute_log_flux(BETWEEN) - np.log10(compute_sed(*BETWEEN.T)))
    assert real < 0.006
    assert real / 1.5 < compute_rms(emulator.error_dex) < 0.02


def test_the_shape_has_one_solar_luminosity(emulator):
    features = emulator.compute_features(BETWEEN)
    assert features.dtype == np.float32
    l_nu = 10 ** (features @ emulator.shape_weights + emulator.shape_bias)
    assert_allclose(-np.trapezoid(l_nu, 2.99792458e14 / WAVELENGTH), 3.828e33, rtol=0.02)


def test_training_is_deterministic(emulator):
    again = pickle.loads(pickle.dumps(train_emulator(make_library(VALUES, compute_sed(*VALUES.T)))))
    assert_array_equal(again.compute_log_flux(BETWEEN), emulator.compute_log_flux(BETWEEN))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"a": [50, 101], "b": 2}, "a = 101 is outside library 'test', which covers 10 to 100"),
        ({"a": np.nan, "b": 2}, "a = nan is outside"),
        ({"a": 50}, "Give a value for b"),
        ({"a": 50, "b": 2, "A": 1}, "not 'A'"),
        ({"a": [20, 30, 40], "b": [1, 2]}, "equally many"),
    ],
)
def test_predict_rejects_invalid_values(emulator, values, message):
    with pytest.raises(SedcatError, match=message):
        emulator.predict(values)


def test_absolute_library_predicts_luminosity():
    values = make_grid(np.geomspace(10, 100, 5), [9, 11, 12, 14])
    shapes = compute_sed(values[:, 0], 2)
    l_nu = (
        shapes / integrate_luminosity(WAVELENGTH, shapes)[:, None] * 3.828e33 * 10 ** values[:, 1:]
    )
    emulator = train_emulator(make_library(values, l_nu, absolute=True))
    log_l = (
        emulator.compute_features(np.array([[33, 10.2]])) @ emulator.scale_weights
        + emulator.scale_bias
    )
    assert_allclose(log_l, 10.2, atol=0.02)


def test_two_planes_are_interpolated_linearly():
    flux = compute_sed([20, 60], [2, 3])
    emulator = train_emulator(make_library(np.array([[0.0], [1.0]]), flux))
    share = np.linspace(0, 1, 5)[:, None]
    assert_allclose(
        emulator.compute_log_flux(share), np.c_[1 - share, share] @ np.log10(flux), atol=0.01
    )
    assert compute_rms(emulator.error_dex) > 0.01


def test_zero_fluxes_do_not_affect_other_wavelengths():
    flux = compute_sed(*VALUES.T)
    flux[:, :3] = 0
    flux[np.random.default_rng(0).random(len(flux)) < 0.3, 40] = 0
    emulator, assessment = train_and_assess(make_library(VALUES, flux))
    assert assessment.metrics["faint_fraction"] == pytest.approx(np.mean(flux == 0))
    clean = np.delete(np.arange(60), [0, 1, 2, 40])
    predicted = emulator.compute_log_flux(BETWEEN)
    assert compute_rms((predicted - np.log10(compute_sed(*BETWEEN.T)))[:, clean]) < 0.02
    assert predicted[:, :3].max() < -7.5
    assert emulator.error_dex[40] > 1


def test_random_scale_is_not_overfitted():
    values = make_grid(np.geomspace(10, 100, 20), np.linspace(1, 4, 20))
    shapes = compute_sed(*values.T)
    scale = 10 ** np.random.default_rng(0).normal(0, 0.5, (400, 1))
    flux = shapes / integrate_luminosity(WAVELENGTH, shapes)[:, None] * scale
    emulator, assessment = train_and_assess(make_library(values, flux))
    assert assessment.metrics["rms_dex"] < 0.01
    assert assessment.metrics["scale_rms_dex"] == pytest.approx(0.5, rel=0.3)
    assert np.std(emulator.compute_features(BETWEEN) @ emulator.scale_weights) < 0.05


@pytest.mark.parametrize("position", [5000, 5001, 5004])
def test_a_narrow_line_keeps_its_flux_when_wavelengths_are_thinned(position):
    wavelength = np.geomspace(1, 1000, 20_000)
    flux = np.ones((1, 20_000))
    flux[0, position] = 1e4
    emulator = train_emulator(make_library(np.empty((1, 0)), flux, wavelength))
    assert len(emulator.wavelength_um) <= 2000
    line = integrate_luminosity(emulator.wavelength_um, emulator.predict() - 1)
    assert_allclose(line, integrate_luminosity(wavelength, flux - 1), rtol=1e-3)


def test_the_luminosity_of_a_coarsely_sampled_power_law():
    wavelength = np.array([1.0, 10, 100, 1000])
    assert_allclose(
        integrate_luminosity(wavelength, wavelength**-2), 2.99792458e14 * (1 - 1e-9) / 3
    )


def test_han2012_design():
    library = make_library(VALUES, compute_sed(*VALUES.T))
    emulator, assessment = train_and_assess(library, TrainingSettings(design="han2012"))
    assert [weights.shape for weights, _ in emulator.layers] == [(2, 80)]
    assert assessment.metrics["n_components"] == 16
    assert (
        compute_rms(emulator.compute_log_flux(BETWEEN) - np.log10(compute_sed(*BETWEEN.T))) < 0.03
    )


def test_a_librarys_settings_inherit_the_general_ones():
    settings = EmulatorSettings.model_validate({"floor": 1e-5, "libraries": {"a": {"goal_dex": 1}}})
    assert settings.get_library_settings("a") == TrainingSettings(floor=1e-5, goal_dex=1)
    assert settings.get_library_settings("b") == TrainingSettings(floor=1e-5)
    assert EmulatorSettings.model_validate(settings.model_dump(mode="json")) == settings
