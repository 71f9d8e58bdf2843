import subprocess
import sys

import numpy as np
import pytest
from astropy import units
from dust_extinction.averages import CT06_MWGC, CT06_MWLoc
from dust_extinction.grain_models import D03
from dust_extinction.parameter_averages import F19

from sedcat.processors.physics import dust


def test_opacity_matches_rows_of_draines_table():
    assert dust.compute_absorption_opacity([1e4, 1e-4]) == pytest.approx([8.052e-3, 28.74])
    # The similarity's column limit, 0.02 g/cm2, is about 48 mag at 9.7 um.
    assert 1.086 * 0.02 * dust.compute_absorption_opacity(9.7) == pytest.approx(48, abs=1)


def test_screen_matches_the_packages_own_class():
    wavelength = np.geomspace(0.3, 1000, 60)
    expected = D03("MWRV55")(wavelength * units.um)
    assert dust.compute_extinction(wavelength) == pytest.approx(expected, rel=0.015)


def test_galactic_extinction_is_defined_by_b_and_v():
    b, v = dust.compute_galactic_extinction([0.44, 0.55])
    assert (b - v, v) == pytest.approx((1, 3.1), abs=0.01)


def test_galactic_extinction_matches_the_packages_own_class():
    wavelength = np.geomspace(0.12, 2.2, 60)
    expected = 3.1 * F19(Rv=3.1)(wavelength * units.um)
    assert dust.compute_galactic_extinction(wavelength) == pytest.approx(
        expected, rel=0.02, abs=0.1
    )


def test_galactic_extinction_is_continuous_and_fades_in_the_far_infrared():
    curve = dust.compute_galactic_extinction(np.geomspace(0.1, 1000, 4000))
    assert np.abs(np.diff(np.log(curve))).max() < 0.05
    assert 0 < curve[-1] < 1e-3


@pytest.mark.parametrize(("towards", "model"), [("centre", CT06_MWGC), ("local", CT06_MWLoc)])
def test_silicate_profiles_match_the_packages_own_classes(towards, model):
    wavelength = np.linspace(1.3, 26, 80)
    expected = model()(wavelength * units.um) / model()(9.7 * units.um)
    assert dust.compute_silicate_extinction(wavelength, towards) == pytest.approx(
        expected, rel=0.01
    )


def test_opacity_and_bands_load_without_slow_imports():
    code = (
        "import sys; from sedcat.processors.physics import bands, dust; "
        "dust.compute_absorption_opacity(1.0); "
        "bands.get_builtin_band('wise_w1').vega_jy; "
        "print({'sedpy', 'dust_extinction', 'astropy', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
