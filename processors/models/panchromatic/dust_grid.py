"""The dust models of Draine & Li (2007): their stored form, stronger fields, and the CMB."""

from dataclasses import dataclass

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.emulators.library import Library, LibraryParameter
from sedcat.processors.models.panchromatic import DUST_KIND
from sedcat.processors.models.panchromatic.spectral_grid import (
    LOG_STEP,
    LOG_WAVELENGTH,
    WAVELENGTH_UM,
)
from sedcat.processors.physics.radiation import HC_OVER_K_UM, compute_planck

CMB_TEMPERATURE_K = 2.7255
LOCAL_TEMPERATURE_K = 18.0
"""Temperature of large grains at U = 1. It rises as U^(1/6), for an emissivity index of 2."""

MAX_U = 1e6
_TRANSITION_UM = 38.0
_LARGE_GRAIN_FIT_UM = (200, 1000)
_PARAMETERS = (
    ("q_pah", "%", "Mass fraction of the dust in PAHs"),
    ("u_min", "", "Lowest radiation field, relative to the local one"),
    ("is_power_law", "", "0 for dust at U = u_min, 1 for dM/dU ~ U^-2 up to U = 1e6"),
)


@dataclass(frozen=True)
class DustGrid:
    """`l_nu` (Q, U, 2, M) is in erg/s/Hz per solar mass of dust: at U_min, and for a power law."""

    q_pah: Float64Array
    u_min: Float64Array
    wavelength_um: Float64Array
    l_nu: Float64Array

    def to_library(self, name: str, description: str, citation: str) -> Library:
        axes = np.meshgrid(self.q_pah, self.u_min, [0.0, 1.0], indexing="ij")
        return Library(
            name,
            tuple(
                LibraryParameter(*fields, axis.min(), axis.max())
                for fields, axis in zip(_PARAMETERS, axes, strict=True)
            ),
            np.column_stack([axis.ravel() for axis in axes]),
            self.wavelength_um,
            self.l_nu.reshape(-1, len(self.wavelength_um)),
            absolute=True,
            citation=citation,
            description=description,
            kind=DUST_KIND,
        )

    @classmethod
    def from_library(cls, library: Library) -> DustGrid:
        q_pah, u_min = (np.unique(column) for column in library.values.T[:2])
        l_nu = library.flux[np.lexsort(library.values.T[::-1])]
        return cls(q_pah, u_min, library.wavelength_um, l_nu.reshape(len(q_pah), len(u_min), 2, -1))


def compute_temperatures(u_min: Float64Array) -> Float64Array:
    """Return large-grain temperatures (U, 2). The power law's median field is 2 U_min."""
    return np.asarray(LOCAL_TEMPERATURE_K * (u_min[:, None] * [1, 2]) ** (1 / 6))


def isolate_large_grains(l_nu: Float64Array, u_min: Float64Array) -> Float64Array:
    """Return the part of `l_nu` (Q, U, 2, W) that grains in thermal equilibrium emit."""
    greybodies = compute_planck(WAVELENGTH_UM, compute_temperatures(u_min)[..., None])
    greybodies /= WAVELENGTH_UM**2
    cells = slice(*np.searchsorted(WAVELENGTH_UM, _LARGE_GRAIN_FIT_UM))
    scale = (l_nu[..., cells] / greybodies[..., cells]).max(axis=-1, keepdims=True)
    return np.where(
        _LARGE_GRAIN_FIT_UM[1] < WAVELENGTH_UM, l_nu, np.minimum(l_nu, scale * greybodies)
    )


def extrapolate_field(l_nu: Float64Array, u_min: float, new_u_min: Float64Array) -> Float64Array:
    """Extrapolate spectra (Q, 1, 2, W) at `u_min` to stronger fields, giving (Q, U, 2, W).

    Large grains warm as U^(1/6), which shifts their emission in wavelength. Stochastically heated
    grains, which dominate below `_TRANSITION_UM`, keep their spectrum.
    """
    shifted_fraction = 1 / (1 + (_TRANSITION_UM / WAVELENGTH_UM) ** 4)
    result = np.empty((len(l_nu), len(new_u_min), *l_nu.shape[2:]))
    for q, u, part in np.ndindex(result.shape[:3]):
        strength, spectrum = new_u_min[u] / u_min, l_nu[q, 0, part]
        log_um = LOG_WAVELENGTH - shifted_fraction * np.log(strength) / 6
        power = spectrum / WAVELENGTH_UM / np.gradient(log_um, LOG_STEP)
        result[q, u, part] = strength * WAVELENGTH_UM * np.interp(LOG_WAVELENGTH, log_um, power)
    result[:, :, 1] *= (np.log(MAX_U / new_u_min) / np.log(MAX_U / u_min))[:, None]
    return result


def compute_cmb_factor(
    temperature_k: Float64Array, redshifts: Float64Array, rest_um: Float64Array
) -> Float64Array:
    """Return the factor on large-grain emission from CMB heating and contrast; inputs broadcast.

    These are equations 12 and 18 of da Cunha et al. (2013), for an emissivity index of 2.
    """
    cmb_k = CMB_TEMPERATURE_K * (1 + redshifts)
    heated_k = (temperature_k**6 + cmb_k**6 - CMB_TEMPERATURE_K**6) ** (1 / 6)
    original, heated, background = (
        np.expm1(np.minimum(HC_OVER_K_UM / (rest_um * kelvin), 80))
        for kelvin in (temperature_k, heated_k, cmb_k)
    )
    return np.asarray(original / heated - original / background).clip(0)
