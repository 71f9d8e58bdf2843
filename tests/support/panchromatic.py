"""Small analytic stand-ins for the stellar and dust grids, and helpers to evaluate SEDs."""

from functools import cache

import numpy as np

from sedcat.processors.emulators.library import L_SUN
from sedcat.processors.models.panchromatic.dust_grid import DustGrid
from sedcat.processors.models.panchromatic.libraries import (
    PanchromaticLibrary,
    build_panchromatic_library,
)
from sedcat.processors.models.panchromatic.nebular import compute_nebular_emission
from sedcat.processors.models.panchromatic.spectral_grid import LUMINOSITY_WEIGHTS, WAVELENGTH_UM
from sedcat.processors.models.panchromatic.stellar_grid import AGE_EDGES_GYR, StellarGrid
from sedcat.processors.physics.bands import get_builtin_band
from sedcat.processors.physics.passbands import Passbands
from sedcat.processors.physics.radiation import compute_planck
from sedcat.schemas.settings.fit import CosmologySettings
from sedcat.schemas.settings.models import ComponentSettings

BAND_NAMES = [
    "galex_FUV",
    "galex_NUV",
    "sdss_u0",
    "sdss_g0",
    "sdss_r0",
    "sdss_i0",
    "sdss_z0",
    "twomass_J",
    "twomass_H",
    "twomass_Ks",
    "wise_w1",
    "wise_w2",
    "wise_w3",
    "wise_w4",
    "herschel_pacs_100",
    "herschel_pacs_160",
    "herschel_spire_250",
    "herschel_spire_350",
    "herschel_spire_500",
]
SURVIVING_FRACTION = 0.6
DUST_LUMINOSITY_PER_MASS = 135.0
"""In solar units, at U = 1."""


def normalise_spectra(l_nu):
    return l_nu / (l_nu @ LUMINOSITY_WEIGHTS)[..., None]


@cache
def build_toy_library(name):
    """Blackbody populations that cool and fade with age, or greybody dust."""
    if name == "toy_stars":
        metallicities = np.array([0.2, 1, 2.5])
        age = (AGE_EDGES_GYR[1:] + AGE_EDGES_GYR[:-1]) / 2
        temperature_k = (3500 + 4000 * age**-0.35) * metallicities[:, None] ** -0.05
        stellar = normalise_spectra(compute_planck(WAVELENGTH_UM, temperature_k[..., None]))
        stellar *= age[:, None] ** -0.9
        nebular = np.array(
            [
                compute_nebular_emission(s[:2], z)
                for s, z in zip(stellar, metallicities, strict=True)
            ]
        )
        nebular = np.stack([nebular, 1.3 * nebular], axis=1)
        surviving = np.full(stellar.shape[:2], SURVIVING_FRACTION)
        grid = StellarGrid(metallicities, stellar, surviving, np.array([-3.5, -2]), nebular)
        return grid.to_library(name, "Blackbodies; IMF: none", "")
    if name == "toy_dust":
        q_pah, u_min = np.array([0.5, 4.5]), np.geomspace(0.1, 25, 25)
        cold = compute_planck(WAVELENGTH_UM, 18 * u_min[:, None] ** (1 / 6)) / WAVELENGTH_UM**2
        warm, hot = (normalise_spectra(compute_planck(WAVELENGTH_UM, t)) for t in (100, 450))
        fraction = 0.04 * q_pah[:, None, None]
        diffuse = (1 - fraction) * normalise_spectra(cold) + fraction * hot
        l_nu = np.stack([diffuse, 6 * (diffuse + warm)], axis=2) * u_min[:, None, None]
        cells = (WAVELENGTH_UM > 1) & (WAVELENGTH_UM < 1e4)
        grid = DustGrid(
            q_pah, u_min, WAVELENGTH_UM[cells], DUST_LUMINOSITY_PER_MASS * l_nu[..., cells]
        )
        return grid.to_library(name, "Greybodies", "")
    return build_panchromatic_library(name)


def create_sed(library, **options):
    settings = ComponentSettings(library=library, **options)
    return PanchromaticLibrary(build_toy_library(library)).create_sed(
        "x", settings, CosmologySettings()
    )


def build_values(sed, **values):
    """One sample (1, P): the given values, and the prior's median for the others."""
    return np.array(
        [[values.get(name, prior.from_unit(np.array(0.5))) for name, prior in sed.priors.items()]]
    )


def project_sed(sed, values, redshifts, band_names=BAND_NAMES):
    """Band-averaged L_nu (B, n) in solar luminosities per Hz, by the fit's fast path."""
    bands = [get_builtin_band(name) for name in band_names]
    passbands = Passbands(
        np.log(np.concatenate([band.wavelength_um for band in bands])),
        np.concatenate([band.weights for band in bands]) * 1e-18,
        np.repeat(np.arange(len(bands)), [len(band.weights) for band in bands]),
    )
    fluxes = np.empty((len(bands), len(values)), np.float32)
    projector = sed.create_projector(passbands, redshifts.min(), redshifts.max())
    luminosities = projector.compute_fluxes(values, redshifts, fluxes)
    return fluxes.astype(float) * 1e18 / L_SUN, luminosities
