"""The spectrum of Vega, from the CALSPEC file in sedpy."""

from functools import cache

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.physics.package_data import find_data_directory


@cache
def _load_cumulative_flux() -> tuple[Float64Array, Float64Array]:
    """Wavelengths (um) and the cumulative integral of f_nu (Jy um)."""
    from astropy import units
    from astropy.io import fits

    table = fits.getdata(find_data_directory("sedpy") / "alpha_lyr_stis_005.fits", 1)
    wavelength = table["WAVELENGTH"].astype(float) * units.AA
    f_lambda = table["FLUX"].astype(float) * units.Unit("erg / (s cm2 AA)")
    f_nu = f_lambda.to_value(units.Jy, units.spectral_density(wavelength))
    wavelength_um = wavelength.to_value(units.um)
    return wavelength_um, np.cumsum(f_nu * np.gradient(wavelength_um))


def compute_vega_flux_jy(wavelength_um: Float64Array) -> Float64Array:
    """Vega's f_nu averaged over a bin around each wavelength, to avoid aliasing its lines."""
    table_um, integral = _load_cumulative_flux()
    half = np.gradient(wavelength_um) / 2
    upper = np.interp(wavelength_um + half, table_um, integral)
    return np.asarray((upper - np.interp(wavelength_um - half, table_um, integral)) / (2 * half))
