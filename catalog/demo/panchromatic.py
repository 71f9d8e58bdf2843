"""Simulated ultraviolet-to-submillimetre photometry of star-forming galaxies."""

import numpy as np
import polars as pl

from sedcat.processors.fits.loading import load_builtin_library
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.fits.results.derived import compute_derived_quantities
from sedcat.processors.physics.bands import get_builtin_band
from sedcat.processors.physics.cosmology import compute_jy_per_l_nu
from sedcat.schemas.settings.root import Settings

FRACTIONAL_ERROR = 0.07
_BANDS = {
    "galex.FUV": "galex_FUV",
    "galex.NUV": "galex_NUV",
    **{f"sdss.{band}p": f"sdss_{band}0" for band in "ugriz"},
    "2mass.J": "twomass_J",
    "2mass.Ks": "twomass_Ks",
    **{f"wise.W{number}": f"wise_w{number}" for number in range(1, 5)},
    "herschel.pacs.green": "herschel_pacs_100",
    "herschel.pacs.red": "herschel_pacs_160",
    "herschel.spire.PSW": "herschel_spire_250",
    "herschel.spire.PLW": "herschel_spire_500",
}
"""CIGALE's names, and sedcat's."""
_SETTINGS = {
    "components": {
        "stars": {"library": "bc03_kroupa", "sfh": "delayed_burst", "attenuation": "calzetti"},
        "dust": {"library": "draine_li", "tied_to": "stars"},
    },
    "models": {"Host": {"components": ["stars", "dust"]}},
}
_REDSHIFTS = (0.03, 0.06, 0.11)
_PARAMETERS = {
    "stars.log_l": (9.7, 10.7, 11.4),
    "stars.age_fraction": (0.7, 0.85, 0.6),
    "stars.tau": (6.0, 2.5, 3.0),
    "stars.burst_age": 0.05,
    "stars.log_burst_ratio": (-1.0, -1.0, 0.3),
    "stars.metallicity": (0.4, 1.0, 1.0),
    "stars.log_u": -3.0,
    "stars.av": (0.2, 0.6, 1.6),
    "stars.birth_cloud_ratio": 1.3,
    "stars.slope": -0.2,
    "stars.bump": 0.0,
    "dust.q_pah": (1.5, 3.5, 2.5),
    "dust.log_u_min": (0.3, 0.3, 1.0),
    "dust.log_gamma": (-2.0, -2.0, -1.3),
    "dust.log_tau": -1.5,
    "dust.log_ratio": 0.0,
}


def simulate_cigale_table() -> pl.DataFrame:
    """Return CIGALE's input columns in mJy, and `true_*` columns. It needs the stellar grids."""
    settings, rng = Settings.model_validate(_SETTINGS), np.random.default_rng(0)
    libraries = {name: load_builtin_library(name, settings) for name in settings.list_libraries()}
    model, redshifts = SedModel.from_settings(settings, "Host", libraries), np.array(_REDSHIFTS)
    samples = {name: np.full(len(redshifts), values) for name, values in _PARAMETERS.items()}
    mjy_per_l_nu = 1e3 * compute_jy_per_l_nu(redshifts, None, settings.cosmology)
    columns = {"redshift": redshifts}
    for heading, name in _BANDS.items():
        band = get_builtin_band(name)
        l_nu = model.compute_l_nu(samples, redshifts, band.wavelength_um / (1 + redshifts[:, None]))
        flux = mjy_per_l_nu * (np.sum(list(l_nu.values()), axis=0) @ band.weights)
        columns[heading] = rng.normal(flux, FRACTIONAL_ERROR * flux)
        columns[f"{heading}_err"] = FRACTIONAL_ERROR * flux
    derived = compute_derived_quantities(model, samples, redshifts)
    for name in ("log_stellar_mass", "log_sfr", "log_dust_mass"):
        columns[f"true_{name}"] = derived[name]
    return pl.DataFrame({"id": ["SIM-dwarf", "SIM-spiral", "SIM-dusty"], **columns})
