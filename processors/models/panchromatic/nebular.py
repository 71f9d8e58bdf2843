"""Nebular emission for SSPs that have no photoionisation grid of their own.

The emission per ionising photon was measured on Cloudy models of BC03 populations at log U = -3
(Carnall et al. 2018), averaged over the first 10 Myr.
"""

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.emulators.library import C_UM, L_SUN
from sedcat.processors.models.panchromatic.spectral_grid import (
    LOG_WAVELENGTH,
    LUMINOSITY_WEIGHTS,
    LYMAN_LIMIT_UM,
    WAVELENGTH_UM,
    deposit_lines,
)

LOG_U = -3.0
FREE_FREE_INDEX = 0.1
"""L_nu ~ nu^-0.1 in the radio."""

_PLANCK_ERG_S = 6.62607015e-27
_H_BETA_ERG_PER_PHOTON = 4.95e-13
_METALLICITIES = (0.02, 0.2, 0.4, 1, 2.5)
# Wavelength (um), and luminosity relative to H-beta at each of `_METALLICITIES`.
_LINES = {
    0.121567: (33.5, 27.7, 25.0, 23.5, 23.4),  # Ly-alpha
    0.2326: (0.04, 0.21, 0.22, 0.12, 0.01),  # C II]
    0.2799: (0.05, 0.29, 0.35, 0.23, 0.05),  # Mg II
    0.37275: (0.47, 3.33, 4.43, 3.55, 0.77),  # [O II]
    0.3869: (0.04, 0.26, 0.24, 0.12, 0.02),  # [Ne III]
    0.3970: (0.16,) * 5,
    0.4102: (0.26,) * 5,
    0.4340: (0.48,) * 5,
    0.4861: (1.0,) * 5,
    0.4959: (0.13, 0.80, 0.80, 0.47, 0.06),  # [O III]
    0.5007: (0.39, 2.31, 2.31, 1.36, 0.18),
    0.6563: (2.83, 2.79, 2.79, 2.81, 2.87),  # H-alpha
    0.6575: (0.03, 0.17, 0.47, 1.57, 2.44),  # [N II]
    0.6723: (0.07, 0.60, 0.97, 1.38, 1.06),  # [S II]
    0.9069: (0.03, 0.21, 0.30, 0.36, 0.18),  # [S III]
    0.9531: (0.07, 0.52, 0.75, 0.90, 0.45),
    1.0830: (0.21,) * 5,  # He I
    1.2818: (0.16,) * 5,
    1.8751: (0.28, 0.29, 0.30, 0.32, 0.35),
    12.81: (0.01, 0.08, 0.19, 0.53, 1.27),  # [Ne II]
    15.55: (0.02, 0.21, 0.31, 0.48, 0.57),  # [Ne III]
    18.71: (0.02, 0.21, 0.36, 0.69, 0.94),  # [S III]
    33.47: (0.03, 0.30, 0.54, 1.09, 1.56),
    51.80: (0.04, 0.35, 0.54, 0.89, 0.90),  # [O III]
    88.33: (0.05, 0.42, 0.65, 1.05, 0.99),
}
# Wavelength (um), and L_nu in 1e-27 erg per ionising photon, at 0.4 solar metallicity.
_CONTINUUM = {
    0.1216: 0.5, 0.13: 2.7, 0.15: 4.2, 0.25: 5.3, 0.3645: 11.7, 0.366: 2.7, 0.5: 3.1, 0.82: 5.4,
    0.822: 2.6, 1.45: 4.0, 1.47: 2.9, 2.2: 3.7, 4.5: 3.5, 10: 4.0, 100: 5.9, 1e4: 12.3,
}  # fmt: skip


def extend_free_free(l_nu: Float64Array, start_um: float) -> Float64Array:
    """Replace `l_nu` (..., W) beyond `start_um` with optically thin free-free emission."""
    cell = np.searchsorted(WAVELENGTH_UM, start_um)
    tail = l_nu[..., [cell]] * (WAVELENGTH_UM / WAVELENGTH_UM[cell]) ** FREE_FREE_INDEX
    return np.where(start_um < WAVELENGTH_UM, tail, l_nu)


def compute_nebular_emission(stellar: Float64Array, metallicity: float) -> Float64Array:
    """Return the L_nu (..., W) of gas that absorbs all ionising photons of `stellar` (..., W)."""
    photon_weights = LUMINOSITY_WEIGHTS * L_SUN * WAVELENGTH_UM / (_PLANCK_ERG_S * C_UM)
    photon_rate = stellar @ (photon_weights * (WAVELENGTH_UM <= LYMAN_LIMIT_UM))
    ratios = np.array([np.interp(metallicity, _METALLICITIES, row) for row in _LINES.values()])
    lines = deposit_lines(list(_LINES), _H_BETA_ERG_PER_PHOTON * ratios)
    log_um, log_l_nu = np.log(list(_CONTINUUM.items())).T
    continuum = 1e-27 * np.exp(np.interp(LOG_WAVELENGTH, log_um, log_l_nu, left=-np.inf))
    return np.multiply.outer(photon_rate, lines + extend_free_free(continuum, 1e4))
