"""Least-squares fits of the built-in models to real spectra."""

import numpy as np
import polars as pl
from scipy.optimize import least_squares, nnls

from sedcat.processors.models.grid import WAVELENGTH_UM
from sedcat.processors.models.libraries import MODELS
from sedcat.processors.physics.binning import bin_segments

EDGES_UM = np.exp(np.arange(np.log(2.6), np.log(38), 1 / 25))
ALL = ("starburst", "torus", "stars")
# Row j is what the model's j-th wavelength contributes to each bin.
_FINE = np.geomspace(EDGES_UM[:-1], EDGES_UM[1:], 9)
BINNING = np.array([np.interp(_FINE, WAVELENGTH_UM, e).mean(0) for e in np.eye(len(WAVELENGTH_UM))])


def bin_spectrum(rest_um, flux):
    """The means in the bins that the spectrum covers, and the matrix that bins a model likewise."""
    means = bin_segments([(rest_um, flux, np.full(len(flux), np.nan))], EDGES_UM).flux
    return means[means > 0], BINNING[:, means > 0]


def fit_least_squares(flux, response, libraries=ALL):
    """The rms fractional residual, and each library's share (libraries, points) of the model."""
    parameters = [(name, p) for name in libraries for p in MODELS[name].parameters]
    low, high = np.array([(p.low, p.high) for _, p in parameters]).T

    def compute_templates(points):
        columns = list(zip(parameters, (low + (high - low) * points).T, strict=True))
        seds = [
            MODELS[n].compute_seds({p.name: v for (m, p), v in columns if m == n})
            for n in libraries
        ]
        ratios = np.stack(seds, axis=1) @ response / flux
        return ratios / ratios.max(axis=2, keepdims=True)

    def scale_templates(ratios):
        return nnls(ratios.T, np.ones(len(flux)))[0][:, None] * ratios

    def compute_residuals(point):
        return scale_templates(compute_templates(point[None])[0]).sum(0) - 1

    draws = np.random.default_rng(0).random((300, len(low)))
    order = np.argsort(
        [np.square(scale_templates(t).sum(0) - 1).sum() for t in compute_templates(draws)]
    )
    fits = [least_squares(compute_residuals, x, bounds=(0, 1), ftol=3e-3) for x in draws[order[:2]]]
    best = min(fits, key=lambda fit: fit.cost)
    shares = scale_templates(compute_templates(best.x[None])[0])
    return np.sqrt(np.mean(best.fun**2)), shares / shares.sum(0)


def read_farrah_spectra(data):
    objects = pl.read_csv(data / "farrah2009/objects.csv").select("object", "redshift")
    points = pl.read_csv(data / "farrah2009/spectra.csv").join(objects, on="object")
    points = points.with_columns(rest=pl.col("wavelength_um") / (1 + pl.col("redshift")))
    return {
        name: bin_spectrum(rows["rest"].to_numpy(), rows["flux_jy"].to_numpy())
        for (name,), rows in points.group_by("object", maintain_order=True)
    }
