"""Built-in bands compared with measured response curves and with real spectra."""

import numpy as np
import polars as pl

from sedcat.processors.models.libraries import build_builtin_library
from sedcat.processors.physics.bands import build_band, get_builtin_band, resolve_band

REDSHIFTS = (0, 0.1, 0.3, 1)
BROWN_W4_ZERO_POINT_JY = 3631 * 10 ** (-0.4 * 6.62)


def read_measured_band(path):
    """Every file is read as a response to energy, whatever its header says.

    That reading reproduces the published colour corrections of IRAS and of AKARI's FIS.
    """
    band = get_builtin_band(resolve_band(path.stem))
    angstrom, response = np.loadtxt(path, usecols=(0, 1)).T
    conventions = {"reference": band.reference, "nominal_um": band.nominal_um}
    return build_band(band.name, angstrom / 1e4, response, detector="energy", **conventions)


def compute_fluxes(band, library, n):
    log_wavelength = np.log(library.wavelength_um)
    return np.array(
        [
            band.weights @ np.interp(np.log(band.wavelength_um / (1 + z)), log_wavelength, sed)
            for z in REDSHIFTS
            for sed in library.flux[-n:]
        ]
    )


def compute_outline_errors(directory, n):
    """For each band, fractional errors on `n` starbursts and `n` tori at each redshift."""
    libraries = [build_builtin_library("starburst"), build_builtin_library("torus")]
    errors = {}
    for measured in map(read_measured_band, sorted(directory.glob("*.dat"))):
        outline = get_builtin_band(measured.name)
        ratios = [
            compute_fluxes(outline, library, n) / compute_fluxes(measured, library, n)
            for library in libraries
        ]
        errors[measured.name] = np.concatenate(ratios) - 1
    return errors


def compute_w4_ratios(directory):
    """Observed over synthetic W4 / MIPS 24 flux ratios of the red galaxies in `directory`.

    Synthetic fluxes come from the IRS spectra. A galaxy is red if f_nu(28 um) > 1.4 f_nu(20 um).
    """
    bands = get_builtin_band("wise_w4"), get_builtin_band("spitzer_mips_24")
    photometry = pl.read_csv(directory / "photometry.csv").pivot(
        "band", index="object", values="flux_jy"
    )
    photometry = photometry.select("object", *(band.name for band in bands)).drop_nulls()
    spectra = pl.read_csv(directory / "spectra.csv").sort("wavelength_um")
    observed, synthetic = [], []
    for name, w4_jy, mips_jy in photometry.iter_rows():
        wavelength_um, flux_jy = spectra.filter(object=name).drop("object").to_numpy().T
        if not len(flux_jy) or wavelength_um[-1] < 30:
            continue
        blue, red = (flux_jy[np.abs(wavelength_um - um) < 1].mean() for um in (20, 28))
        if red > 1.4 * blue:
            w4, mips = (
                b.weights @ np.interp(b.wavelength_um, wavelength_um, flux_jy) for b in bands
            )
            observed.append(w4_jy * bands[0].vega_jy / BROWN_W4_ZERO_POINT_JY / mips_jy)
            synthetic.append(w4 / mips)
    return np.divide(observed, synthetic)
