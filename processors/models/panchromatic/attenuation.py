"""Dust attenuation laws, as A_lambda / A_V at wavelengths in um."""

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.physics.dust import V_BAND_UM

CALZETTI_R_V = 4.05
_CALZETTI_MIN_UM = 0.12
_BUMP_UM, _BUMP_WIDTH_UM = 0.2175, 0.035


def compute_calzetti(wavelength_um: Float64Array) -> Float64Array:
    """Calzetti et al. (2000), continued along its tangent power law below 0.12 um."""
    x = 1 / np.maximum(wavelength_um, _CALZETTI_MIN_UM)
    k = np.where(x > 1 / 0.63, -2.156 + x * (1.509 + x * (-0.198 + 0.011 * x)), -1.857 + 1.040 * x)
    return np.asarray((1 + 2.659 * k / CALZETTI_R_V).clip(0) * (x * wavelength_um) ** -0.77)


def compute_smc(wavelength_um: Float64Array) -> Float64Array:
    """A_lambda / E(B-V) of the Small Magellanic Cloud, as a power law (Bongiorno et al. 2012)."""
    return 1.39 * wavelength_um**-1.2


def compute_attenuation_basis(law: str, wavelength_um: Float64Array) -> Float64Array:
    """Return (4, ...): the diffuse and birth-cloud curves, ln(lambda / V), and the UV bump.

    The bump is a Drude profile that adds 1 to A_lambda / E(B-V) at 2175 A (Noll et al. 2009).
    """
    relative_um = wavelength_um / V_BAND_UM
    if law == "calzetti":
        diffuse = birth_cloud = compute_calzetti(wavelength_um)
    else:
        diffuse, birth_cloud = relative_um**-0.7, relative_um**-1.3
    width = (wavelength_um * _BUMP_WIDTH_UM) ** 2
    bump = width / ((wavelength_um**2 - _BUMP_UM**2) ** 2 + width) / CALZETTI_R_V
    return np.array([diffuse, birth_cloud, np.log(relative_um), bump])
