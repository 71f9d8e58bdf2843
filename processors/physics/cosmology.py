"""Distances and ages in a Lambda-CDM universe, by Gauss-Legendre quadrature.

They match astropy's to 1e-7. A free redshift needs a distance for every sample, for which astropy
is 2.5 times slower, and its import costs each worker process as much as five fits.
"""

import numpy as np
from numpy.typing import ArrayLike

from sedcat.processors.arrays import Float64Array
from sedcat.schemas.settings.fit import CosmologySettings

LIGHT_KM_S = 299_792.458
_MPC_CM = 3.0856775814913673e24
_JY_CGS = 1e-23
_HUBBLE_TIME_GYR_KM_S_MPC = 977.7922216807891
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)


def compute_luminosity_distance_mpc(
    redshift: ArrayLike, cosmology: CosmologySettings
) -> Float64Array:
    matter = cosmology.omega_m
    vacuum = 1 - matter if cosmology.omega_lambda is None else cosmology.omega_lambda
    curvature = 1 - matter - vacuum
    span = np.log1p(np.asarray(redshift, dtype=float))
    one_plus_z = np.exp(span[..., None] * (_NODES + 1) / 2)
    expansion = np.sqrt((matter * one_plus_z + curvature) * one_plus_z**2 + vacuum)
    comoving = span / 2 * ((one_plus_z / expansion) @ _WEIGHTS)
    if abs(curvature) > 1e-9:
        root = np.sqrt(abs(curvature))
        comoving = (np.sinh if curvature > 0 else np.sin)(root * comoving) / root
    distance: Float64Array = np.exp(span) * comoving * LIGHT_KM_S / cosmology.h0
    return distance


def compute_age_gyr(redshift: ArrayLike, cosmology: CosmologySettings) -> Float64Array:
    """Return the age of the Universe, integrating over the square root of the scale factor."""
    matter = cosmology.omega_m
    vacuum = 1 - matter if cosmology.omega_lambda is None else cosmology.omega_lambda
    end = (1 + np.asarray(redshift, dtype=float)) ** -0.5
    scale = (end[..., None] * (_NODES + 1) / 2) ** 2
    integrand = scale / np.sqrt(matter + (1 - matter - vacuum) * scale + vacuum * scale**3)
    age: Float64Array = end * (integrand @ _WEIGHTS) * _HUBBLE_TIME_GYR_KM_S_MPC / cosmology.h0
    return age


def find_redshift(distance_mpc: float, cosmology: CosmologySettings) -> float:
    grid = np.geomspace(1e-9, 30, 400)
    log_distances = np.log(compute_luminosity_distance_mpc(grid, cosmology))
    return float(np.exp(np.interp(np.log(distance_mpc), log_distances, np.log(grid))))


def compute_jy_per_l_nu(
    redshift: ArrayLike, distance_mpc: float | None, cosmology: CosmologySettings
) -> Float64Array:
    """Return the observed Jy for a rest-frame 1 erg/s/Hz. `distance_mpc` overrides D_L(z)."""
    distance = distance_mpc or compute_luminosity_distance_mpc(redshift, cosmology)
    area = 4 * np.pi * (distance * _MPC_CM) ** 2
    factor: Float64Array = (1 + np.asarray(redshift, dtype=float)) / area / _JY_CGS
    return factor
