"""The rest-frame wavelength grid of the panchromatic components.

It is uniform in ln(wavelength), so a change of redshift is a shift of the cell index.
"""

import numpy as np
from numpy.typing import ArrayLike

from sedcat.processors.arrays import Float32Array, Float64Array, IndexArray
from sedcat.processors.emulators.library import C_UM, L_SUN

LOG_STEP = 0.005
LOG_WAVELENGTH = np.arange(np.log(0.009), np.log(3e7), LOG_STEP)
WAVELENGTH_UM = np.exp(LOG_WAVELENGTH)
WAVELENGTH_RANGE_UM = float(WAVELENGTH_UM[0]), float(WAVELENGTH_UM[-1])
LUMINOSITY_WEIGHTS = LOG_STEP * C_UM / (WAVELENGTH_UM * L_SUN)
"""`l_nu @ LUMINOSITY_WEIGHTS` is a luminosity in solar units, for `l_nu` in erg/s/Hz."""
LYMAN_LIMIT_UM = 0.09118


def rebin_spectra(wavelength_um: Float64Array, l_lambda: Float64Array) -> Float64Array:
    """Convert L_lambda (..., M) in erg/s/um to L_nu (..., W) on the grid, conserving luminosity."""
    log_um = np.log(wavelength_um)
    edges = np.append(LOG_WAVELENGTH, LOG_WAVELENGTH[-1] + LOG_STEP) - LOG_STEP / 2
    edges = edges.clip(log_um[0], log_um[-1])
    knots = np.union1d(log_um, edges)
    cell = np.searchsorted(edges, knots[:-1], side="right").clip(1, len(edges) - 1) - 1
    l_nu = np.empty((*l_lambda.shape[:-1], len(WAVELENGTH_UM)))
    for index in np.ndindex(l_lambda.shape[:-1]):
        # Power-law interpolation, because input grids are coarse in the infrared.
        log_power = np.log((l_lambda[index] * wavelength_um).clip(1e-300))
        power = np.exp(np.interp(knots, log_um, log_power))
        energy = np.diff(knots) * (power[1:] + power[:-1]) / 2
        l_nu[index] = np.bincount(cell, energy, len(WAVELENGTH_UM))
    return l_nu / (LUMINOSITY_WEIGHTS * L_SUN)


def deposit_lines(line_um: ArrayLike, luminosity: Float64Array) -> Float64Array:
    """Return L_nu (..., W) of unresolved lines with `luminosity` (..., L) in erg/s."""
    left, fraction = locate_cells(np.asarray(line_um, float))
    profiles = np.zeros((len(left), len(WAVELENGTH_UM)))
    profiles[np.arange(len(left)), left] = 1 - fraction
    profiles[np.arange(len(left)), left + 1] = fraction
    return np.asarray(luminosity @ profiles / (LUMINOSITY_WEIGHTS * L_SUN))


def locate_cells(rest_um: Float64Array) -> tuple[IndexArray, Float64Array]:
    """Return the cell at or below each wavelength, and the fractional distance to the next."""
    position = ((np.log(rest_um) - LOG_WAVELENGTH[0]) / LOG_STEP).clip(0, len(WAVELENGTH_UM) - 1)
    left = position.astype(np.intp).clip(max=len(WAVELENGTH_UM) - 2)
    return left, position - left


def combine_spectra(
    weights: Float64Array, spectra: Float32Array | Float64Array, rest_um: Float64Array
) -> Float64Array:
    """Interpolate `weights` (n, S) @ `spectra` (S, W) at `rest_um` (n, M); zero off the grid."""
    left, fraction = locate_cells(rest_um)
    is_used = np.zeros(len(WAVELENGTH_UM), bool)
    is_used[left] = is_used[left + 1] = True
    combined, column = weights @ spectra[:, is_used], (np.cumsum(is_used) - 1)[left]
    lower, upper = (np.take_along_axis(combined, column + step, axis=1) for step in (0, 1))
    is_on_grid = (rest_um >= WAVELENGTH_UM[0]) & (rest_um <= WAVELENGTH_UM[-1])
    return np.asarray((lower + fraction * (upper - lower)) * is_on_grid)


def resample_library(wavelength_um: Float64Array, l_nu: Float64Array) -> Float64Array:
    """Interpolate a stored library's spectra (S, M) onto the grid; zero beyond its range."""
    log_um = np.log(wavelength_um)
    return np.array([np.interp(LOG_WAVELENGTH, log_um, row, left=0, right=0) for row in l_nu])
