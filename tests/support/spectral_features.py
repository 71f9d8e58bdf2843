"""Model spectra with known features, and the features of real galaxies."""

import numpy as np
import polars as pl

from sedcat.processors.features.measurement import measure_features

FEATURES = ("pah62_ew_um", "pah112_ew_um", "silicate_strength")
# Values of FEATURES for each kind of galaxy.
TRUTHS = {
    "quasar": (0.0, 0.0, 0.3),
    "composite": (0.2, 0.2, -0.5),
    "starburst": (0.6, 0.6, -1.2),
    "buried": (0.02, 0.0, -3.5),
}
# Sampled like the low-resolution modules of Spitzer's IRS.
WAVELENGTH_UM = np.concatenate(
    [np.arange(5.2, 7.5, 0.031), np.arange(7.55, 14.2, 0.061), np.arange(14.25, 21, 0.085)]
)


def compute_model_flux(pah62, pah112, strength, wavelength=WAVELENGTH_UM):
    """A power law, times Gaussian bands of these widths and a silicate feature of this strength."""

    def compute_gaussian(center, width):
        return np.exp(-0.5 * ((wavelength - center) / width) ** 2)

    bands = (
        pah62 * compute_gaussian(6.24, 0.08) / 0.08 + pah112 * compute_gaussian(11.3, 0.11) / 0.11
    )
    bands /= np.sqrt(2 * np.pi)
    return (wavelength / 10) ** 1.5 * (1 + bands) * np.exp(strength * compute_gaussian(9.9, 0.75))


def measure_noisy_copies(truth, snr, n_spectra, with_errors=True):
    flux = compute_model_flux(*truth)
    error = flux / snr if with_errors else np.full_like(flux, np.nan)
    draws = np.random.default_rng(0).normal(flux, flux / snr, (n_spectra, flux.size))
    return pl.DataFrame([measure_features([(WAVELENGTH_UM, draw, error)]) for draw in draws])


def measure_farrah_features(shared):
    data_directory = shared / "data" / "farrah2009"
    points = pl.read_csv(data_directory / "spectra.csv").join(
        pl.read_csv(data_directory / "objects.csv"), "object"
    )
    return {
        name: measure_features(
            [(p["wavelength_um"] / (1 + p["redshift"]), p["flux_jy"], p["error_jy"])]
        )
        for (name,), p in points.sort("object").group_by("object", maintain_order=True)
    }
