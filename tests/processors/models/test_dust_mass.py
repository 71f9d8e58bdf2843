"""Dust masses and peak wavelengths of the built-in models, against textbook formulae."""

import numpy as np
import pytest
from astropy import units as u
from astropy.modeling.physical_models import BlackBody
from numpy.testing import assert_allclose
from scipy.special import lambertw

from sedcat.processors.emulators.library import L_SUN
from sedcat.processors.fits.loading import load_builtin_library
from sedcat.processors.models.greybody import compute_greybody, compute_greybody_mass
from sedcat.processors.models.grid import WAVELENGTH_UM
from sedcat.processors.models.starburst import compute_starburst, compute_starburst_mass
from sedcat.processors.physics.dust_properties import PEAK_SEARCH_UM, find_peak_wavelength
from sedcat.schemas.settings.root import Settings


def estimate_mass(f_nu, wavelength_um, opacity, temperature):
    """Return M = L_nu / (4 pi kappa B_nu) in M_sun per L_sun, for unit-luminosity `f_nu`."""
    l_nu = L_SUN * np.exp(np.interp(np.log(wavelength_um), np.log(WAVELENGTH_UM), np.log(f_nu[0])))
    intensity = BlackBody(temperature * u.K)(wavelength_um * u.um).value
    return l_nu / (4 * np.pi * opacity * intensity) / u.M_sun.to(u.g)


@pytest.mark.parametrize(("temperature", "beta"), [(15, 2), (40, 1.5), (90, 1)])
def test_greybody_mass(temperature, beta):
    arguments = np.array([[[temperature]], [[beta]]], float)
    expected = estimate_mass(compute_greybody(*arguments), 350, 1.92, temperature)
    assert_allclose(compute_greybody_mass(*arguments), expected, rtol=0.01)


def test_starburst_mass_in_the_local_radiation_field():
    arguments = np.reshape([0, -1.4, -0.7, -1.3, -2], (5, 1, 1))
    # The mass-weighted temperature is below 18 K, the luminosity-weighted one.
    f_nu = compute_starburst(*arguments)
    lower, upper = (estimate_mass(f_nu, 850, 0.408, temperature) for temperature in (18, 13))
    assert lower < compute_starburst_mass(*arguments) < upper


def test_the_emulated_starburst_mass_matches_the_model():
    emulator = load_builtin_library("starburst", Settings())
    low, high = np.transpose([(p.low, p.high) for p in emulator.parameters])
    values = np.random.default_rng(0).uniform(low, high, (200, len(low)))
    expected = np.log10(compute_starburst_mass(*values.T[..., None]))[:, 0]
    assert np.std(emulator.compute_properties(values)["log_dust_mass"] - expected) < 0.01


def test_peak_wavelength_follows_wiens_law_and_ignores_lines():
    temperature, index = np.linspace(12, 100, 50), 3 + 1.5
    x = 14387.769 / (PEAK_SEARCH_UM[:, None] * temperature)
    line = 30 * np.exp(-0.5 * (np.log(PEAK_SEARCH_UM[:, None] / 157.7) / 0.004) ** 2)
    peak_x = index + lambertw(-index * np.exp(-index)).real
    found = find_peak_wavelength(np.log(x**index / np.expm1(x) * (1 + line)))
    assert_allclose(found, 14387.769 / (peak_x * temperature), rtol=0.05)
    assert np.median(np.abs(found * peak_x * temperature / 14387.769 - 1)) < 0.005
