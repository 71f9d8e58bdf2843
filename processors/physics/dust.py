"""Opacity and extinction of interstellar dust, from the dust_extinction package.

Every function takes wavelengths in um, of any shape, and returns an array of that shape.
dust_extinction takes about a second to import, so it is imported on first use.
"""

from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from sedcat.processors.arrays import Float64Array
from sedcat.processors.physics.package_data import find_data_directory

V_BAND_UM = 0.55
GALACTIC_R_V = 3.1
_OPACITY_FILE = "kext_albedo_WD_MW_5.5A_30_D03.dat"
# The F19 table is for R_V = 3.02. Its class takes it to be for Rv = 3.1, and scales the R_V
# dependence by 0.99, so this argument gives the tabulated curve at R_V = 3.1.
_F19_RV_ARGUMENT = 3.1 + (GALACTIC_R_V - 3.02) / 0.99

type Curve = tuple[Float64Array, Float64Array]
"""Ascending wavelengths in um, and a positive value at each."""


def _sort_curve(wavelength_um: ArrayLike, values: ArrayLike) -> Curve:
    order = np.argsort(wavelength_um, kind="stable")
    return np.asarray(wavelength_um, float)[order], np.asarray(values, float)[order]


def _interpolate_log_log(wavelength_um: ArrayLike, curve: Curve) -> Float64Array:
    return np.asarray(np.exp(np.interp(np.log(wavelength_um), *np.log(curve))))


@cache
def _read_opacity_curve() -> Curve:
    """K_abs, from the package's data file: its classes expose only C_ext."""
    text = (find_data_directory("dust_extinction") / _OPACITY_FILE).read_text(encoding="ascii")
    return _sort_curve(*np.loadtxt(text.rpartition("--------")[2].splitlines(), usecols=(0, 4)).T)


@cache
def _load_grain_curve(model_name: str) -> Curve:
    from dust_extinction.grain_models import D03

    model = D03(model_name)
    return _sort_curve(1 / model.data_x, model.data_axav)


@cache
def _load_galactic_curve() -> Curve:
    from astropy import units
    from dust_extinction.parameter_averages import F19

    wavelength_um = np.geomspace(0.115, 2.2, 400)
    relative_to_v = F19(Rv=_F19_RV_ARGUMENT)(wavelength_um * units.um)
    return wavelength_um, GALACTIC_R_V + _F19_RV_ARGUMENT * (relative_to_v - 1)


@cache
def _load_silicate_curve(towards: str) -> Curve:
    from dust_extinction.averages import CT06_MWGC, CT06_MWLoc

    model = CT06_MWGC() if towards == "centre" else CT06_MWLoc()
    wavelength_um, values = _sort_curve(1 / model.obsdata_x, model.obsdata_axav)
    return wavelength_um, values / np.interp(9.7, wavelength_um, values)


def _extrapolate_curve(wavelength_um: ArrayLike, curve: Curve) -> Float64Array:
    """Interpolate `curve`, and extrapolate it with the shape of Draine's R_V = 3.1 grains."""
    nearest_um, grains = np.clip(wavelength_um, *curve[0][[0, -1]]), _load_grain_curve("MWRV31")
    ratio = _interpolate_log_log(wavelength_um, grains) / _interpolate_log_log(nearest_um, grains)
    return _interpolate_log_log(nearest_um, curve) * ratio


def compute_absorption_opacity(wavelength_um: ArrayLike) -> Float64Array:
    """K_abs in cm2 per gram of dust, for Draine's (2003) R_V = 5.5 case A grains."""
    return _interpolate_log_log(wavelength_um, _read_opacity_curve())


def compute_extinction(wavelength_um: ArrayLike) -> Float64Array:
    """A_lambda / A_V of a screen of the same grains: absorption and scattering."""
    curve = _load_grain_curve("MWRV55")
    return _interpolate_log_log(wavelength_um, curve) / _interpolate_log_log(V_BAND_UM, curve)


def compute_galactic_extinction(wavelength_um: ArrayLike) -> Float64Array:
    """A_lambda / E(B-V) of the Milky Way at R_V = 3.1: Fitzpatrick et al. (2019), 0.115-2.2 um."""
    return _extrapolate_curve(wavelength_um, _load_galactic_curve())


def compute_silicate_extinction(
    wavelength_um: ArrayLike, towards: Literal["centre", "local"]
) -> Float64Array:
    """A_lambda / A_9.7 with measured silicate profiles: Chiar & Tielens (2006), 1.24-27 um.

    `towards` selects the sight line: the Galactic Centre, or the local interstellar medium.
    """
    return _extrapolate_curve(wavelength_um, _load_silicate_curve(towards))
