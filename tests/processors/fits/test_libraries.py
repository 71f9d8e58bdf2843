"""Libraries with narrow lines, or that stop short."""

from dataclasses import replace

import numpy as np
import pytest

from sedcat.processors.fits.data import DataPoint, Observations, prepare_data
from sedcat.processors.fits.fitting import fit
from sedcat.processors.fits.likelihood.likelihood import Likelihood
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.physics.bands import get_builtin_band
from sedcat.schemas.settings.root import Settings
from tests.support.fit_quadrature import (
    GRID_UM,
    REDSHIFT,
    compute_hot_sed,
    create_exact_emulators,
    create_toy_points,
    to_jy,
)


def build_template_model(wavelength_um, log_l_nu, **component):
    """A model of one SED."""
    emulator = replace(
        create_exact_emulators()["hot"],
        wavelength_um=wavelength_um,
        shape_weights=np.empty((0, len(wavelength_um))),
        shape_bias=log_l_nu,
        error_dex=np.zeros(len(wavelength_um)),
    )
    settings = Settings(components={"t": component}, models={"m": {"components": ["t"]}})
    return SedModel.from_settings(settings, "m", {"t": emulator})


@pytest.mark.parametrize("free", [False, True])
@pytest.mark.parametrize("pixel", [2e-4, 0.004, 0.03])
def test_a_one_pixel_line_keeps_its_flux_at_any_redshift(pixel, free):
    um = np.union1d(GRID_UM[abs(GRID_UM - 12.8) > 1], 12.8 * (1 + pixel * np.arange(-2, 3)))
    l_nu = 1e20 * (1 + (um == 12.8) * 0.1 / pixel)
    model = build_template_model(um, np.log10(l_nu), priors={"log_l": 10})
    band = get_builtin_band("jwst_f1280w")
    fine = np.geomspace(band.wavelength_um[0], band.wavelength_um[-1], 200_000)
    response = np.interp(fine, band.wavelength_um, band.weights)
    for z in np.linspace(0.01, 0.03, 7):
        properties = {"redshift_min": z, "redshift_max": 0.2} if free else {"redshift": z}
        data = prepare_data(
            Observations(properties, [DataPoint(band, 1, 1)] * 3), model.fit, model.cosmology
        )
        likelihood = Likelihood(model, data)
        flux = likelihood.evaluate(np.zeros((likelihood.n_dim, 1)), mapped=False).component_fluxes[
            0, 0, 0
        ]
        mean = np.interp(fine / (1 + z), um, l_nu) @ response / response.sum()
        assert mean > 1.4e20
        assert flux * likelihood.sigma_jy[0] == pytest.approx(
            to_jy(10 + np.log10(mean), z), rel=0.01
        )


@pytest.mark.parametrize(
    ("last_um", "n_points", "truncated"), [(2000, 6, False), (300, 5, False), (300, 6, True)]
)
def test_a_point_beyond_the_library_is_flagged(last_um, n_points, truncated):
    um = GRID_UM[last_um >= GRID_UM]
    source = Observations({"redshift": REDSHIFT}, create_toy_points()[:n_points])
    evidences = fit(build_template_model(um, compute_hot_sed(um)), source, seed=0)["evidences"]
    assert (evidences["truncated"], evidences["n_detections"]) == ([truncated], [n_points])


def test_a_library_that_ends_while_bright_is_flagged():
    um = GRID_UM[GRID_UM < 38]
    source = Observations({"redshift": REDSHIFT}, create_toy_points()[:3])
    assert fit(build_template_model(um, 19 + np.log10(um)), source, seed=0)["evidences"][
        "truncated"
    ] == [True]
