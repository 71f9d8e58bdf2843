"""Analytic test libraries, and a reader for stored SEDs."""

from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sedcat.processors.emulators.library import Library, LibraryParameter

WAVELENGTH = np.geomspace(1, 1000, 60)


def compute_sed(peak_um, slope, wavelength=WAVELENGTH):
    """Return a smoothly broken power law f_nu (n, W), from arrays (n,)."""
    x = wavelength / np.reshape(peak_um, (-1, 1))
    return 1 / (x**-2 + x ** np.reshape(slope, (-1, 1)))


def make_grid(*axes):
    return np.array(list(product(*axes)), float)


def make_library(values, flux, wavelength=WAVELENGTH, *, names="abcdef", absolute=False):
    parameters = tuple(
        LibraryParameter(
            name, "", "", column.min(), column.max(), 0 < 10 * column.min() <= column.max()
        )
        for name, column in zip(names, values.T, strict=False)
    )
    return Library("test", parameters, values, wavelength, flux, absolute)


def write_power_law_library(path, *, scale=1.0, column="f_nu"):
    """Write a Parquet library of 6 x 4 broken power laws."""
    values = make_grid(np.geomspace(10, 100, 6), [1, 2, 3, 4])
    columns = {"peak": values[:, 0], "slope": values[:, 1], "wavelength_um": [WAVELENGTH] * 24}
    pq.write_table(pa.table(columns | {column: list(scale * compute_sed(*values.T))}), path)
    return path


def read_stored_sed(catalog, library, **point):
    """Return the wavelengths and fluxes of the SED with these parameter values."""
    where = "".join(f" AND parameters['{name}'] = {value}" for name, value in point.items())
    sql = f"SELECT wavelength_um, coalesce(f_nu, l_nu) FROM library_seds WHERE library = $l{where}"
    with catalog.store.open_snapshot() as snapshot:
        ((wavelength, flux),) = snapshot.fetch_rows(sql, l=library)
    return np.array(wavelength), np.array(flux)


def add_l_nu_photometry(catalog, name, rest_um, l_nu, fractional_error=0.01):
    """Add an object at 100 Mpc and zero redshift, whose luminosities are `l_nu` in erg/s/Hz."""
    flux_jy = np.asarray(l_nu) * 1e23 / (4 * np.pi * (100 * 3.0856775814913673e24) ** 2)
    catalog.add_objects(pa.table({"object": [name], "redshift": [0.0], "distance_mpc": [100.0]}))
    columns = {"object": [name] * len(flux_jy), "wavelength_um": rest_um, "flux_jy": flux_jy}
    catalog.add_photometry(pa.table(columns | {"error_jy": fractional_error * flux_jy}))
