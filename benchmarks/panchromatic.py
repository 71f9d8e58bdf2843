"""Calibration of panchromatic fits: on simulated galaxies, and against long independent runs.

python -m benchmarks.panchromatic coverage|redshifts|evidence [--objects N]
"""

import argparse
import tomllib
from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks import dustpedia
from benchmarks.fit_reference import estimate_reference_ln_z
from sedcat.processors.fits.data import (
    DataPoint,
    Observations,
    create_monochromatic_band,
    prepare_data,
)
from sedcat.processors.fits.fitting import fit_prepared_data
from sedcat.processors.fits.likelihood.likelihood import Likelihood
from sedcat.processors.fits.loading import load_builtin_library
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.fits.sampling.sampler import sample_posterior
from sedcat.processors.fits.simulation import simulate_data
from sedcat.processors.physics.bands import get_builtin_band
from sedcat.processors.physics.cosmology import compute_jy_per_l_nu
from sedcat.processors.physics.priors import Prior
from sedcat.schemas.settings.root import Settings
from sedcat.settings.template import render_template

# Bands of the simulated survey, with the relative f_nu of a typical galaxy. Errors are 0.1% of
# these, so the 5% error floor dominates except in bands that the galaxy leaves nearly empty.
SURVEY = {
    **dict.fromkeys(["galex_FUV", "galex_NUV", *(f"sdss_{band}0" for band in "ugriz")], 0.3),
    **dict.fromkeys(["twomass_J", "twomass_H", "twomass_Ks"], 1),
    **{f"spitzer_irac_ch{channel}": 2 for channel in range(1, 5)},
    "spitzer_mips_24": 10,
    **dict.fromkeys(["herschel_pacs_100", "herschel_pacs_160"], 300),
    **{f"herschel_spire_{um}": 300 for um in (250, 350, 500)},
    "scuba2_850": 100,
}
TYPICAL_L_NU = 3e29  # erg/s/Hz
RADIO_UM = 214_137.0


def read_preset():
    return tomllib.loads(render_template("panchromatic"))


@cache
def load_library(name):
    return load_builtin_library(name, Settings(**read_preset()))


def build_model(name, settings=None):
    settings = Settings(**(settings or read_preset()))
    libraries = {
        part.library: load_library(part.library)
        for part in settings.get_model_components(name).values()
    }
    return SedModel.from_settings(settings, name, libraries)


def build_observations(photometry, properties):
    rows = photometry.select("band", "flux_jy", "error_jy").iter_rows()
    return Observations(
        properties, [DataPoint(get_builtin_band(band), *row) for band, *row in rows]
    )


def simulate_galaxies(model, count):
    """Yield data, true values and the redshift, for parameters drawn from the priors."""
    rng = np.random.default_rng(0)
    bands = [(get_builtin_band(name), flux) for name, flux in SURVEY.items()]
    bands.append((create_monochromatic_band(RADIO_UM), 3))
    for redshift in np.expm1(np.linspace(np.log(1.01), np.log(7), count)):
        scale = TYPICAL_L_NU * compute_jy_per_l_nu(redshift, None, model.cosmology)
        points = [DataPoint(band, scale * flux, 1e-3 * scale * flux) for band, flux in bands]
        observations = Observations({"redshift": redshift}, points)
        template = prepare_data(observations, model.fit, model.cosmology)
        yield *simulate_data(model, template, rng, from_prior=False), redshift


def get_percentiles(rows, parameter):
    summaries = rows["posterior_summaries"]
    index = list(summaries["parameter"]).index(parameter)
    return np.array([summaries[column][index] for column in ("p16", "median", "p84")])


def print_cost(fits):
    converged, seconds, calls = np.transpose(
        [
            [rows["evidences"][name][0] for name in ("converged", "seconds", "n_calls")]
            for rows in fits
        ]
    )
    print(
        f"{len(fits)} fits, {converged.mean():.1%} converged; median {np.median(seconds):.3f} s "
        f"and {np.median(calls):,.0f} calls; longest {seconds.max():.1f} s"
    )


def measure_coverage(count):
    model, fits, truths = build_model("Host"), [], []
    for seed, (data, truth, _) in enumerate(simulate_galaxies(model, count)):
        fits.append(fit_prepared_data(model, data, seed))
        truths.append(truth)
    print_cost(fits)
    for name in ("log_stellar_mass", "log_sfr", "log_dust_mass", "attenuation_v"):
        low, median, high = np.transpose([get_percentiles(rows, name) for rows in fits])
        true = np.array([truth[name] for truth in truths])
        covered = np.mean((low <= true) & (true <= high))
        print(f"{name:18} 68% intervals hold {covered:.1%}; bias {np.median(median - true):+.3f}")


def measure_redshifts(count):
    model, free, fixed, errors, is_bright = build_model("Host"), [], [], [], []
    for seed, (data, _, redshift) in enumerate(simulate_galaxies(model, count)):
        optical = [p for p in data.points if 0.13 * (1 + redshift) < p.band.nominal_um < 5]
        is_bright.append(all(point.flux_jy > 5 * point.error_jy for point in optical))
        fixed.append(fit_prepared_data(model, data, seed))
        free.append(
            fit_prepared_data(model, replace(data, redshift=Prior("uniform", 1e-4, 7)), seed)
        )
        errors.append((get_percentiles(free[-1], "redshift") - redshift) / (1 + redshift))
    for fits in (fixed, free):
        print_cost(fits)
    for label, subset in (
        ("all", errors),
        ("5 sigma from Ly-alpha to 5 um", np.array(errors)[is_bright]),
    ):
        low, median, high = np.transpose(subset)
        print(
            f"{label}: {len(subset)} galaxies, outliers {np.mean(np.abs(median) > 0.15):.1%}; "
            f"scatter {1.4826 * np.median(np.abs(median)):.3f} (1 + z); "
            f"68% intervals hold {np.mean((low <= 0) & (high >= 0)):.1%}"
        )


def measure_evidence_errors(count):
    photometry, objects = dustpedia.read_photometry(), dustpedia.read_objects()
    objects = objects.join(photometry, on="object", how="semi").sort("object").sample(count, seed=1)
    for seed, properties in enumerate(objects.iter_rows(named=True)):
        observations = build_observations(
            photometry.filter(object=properties["object"]), properties
        )
        for name in ("Host", "Host+AGN"):
            model = build_model(name)
            data = prepare_data(observations, model.fit, model.cosmology)
            # A stored ln Z may exclude an outlier, which the reference does not.
            ln_z = sample_posterior(Likelihood(model, data), np.random.default_rng(seed)).ln_z
            reference, error = estimate_reference_ln_z(Likelihood(model, data), seed)
            print(
                f"{properties['object']:12}{name:9}",
                f"{ln_z:9.3f}{ln_z - reference:+8.3f} ±{error:.3f}",
                flush=True,
            )


def main():
    checks = {
        "coverage": (measure_coverage, 400),
        "redshifts": (measure_redshifts, 200),
        "evidence": (measure_evidence_errors, 10),
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("check", choices=checks)
    parser.add_argument("--objects", type=int)
    arguments = parser.parse_args()
    measure, default_count = checks[arguments.check]
    measure(arguments.objects or default_count)


if __name__ == "__main__":
    main()
