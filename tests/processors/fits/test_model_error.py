"""Correlated model error, error floors by band, masked lines, and the exclusion of one outlier."""

from dataclasses import replace

import numpy as np
import pytest

from sedcat.processors.fits.data import (
    DataPoint,
    Observations,
    create_monochromatic_band,
    prepare_data,
)
from sedcat.processors.fits.fitting import fit
from sedcat.processors.fits.likelihood.likelihood import Likelihood
from sedcat.processors.fits.loading import check_error_floors
from sedcat.processors.physics.bands import get_builtin_band
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.settings.fit import CosmologySettings, FitSettings
from sedcat.schemas.settings.root import Settings
from tests.support.fit_quadrature import (
    REDSHIFT,
    as_limit,
    build_toy_model,
    compute_covariance,
    compute_curved_sed,
    compute_hot_sed,
    to_jy,
)

WAVELENGTH_UM = np.array([3.4, 4.6, 8, 12, 22, 70, 100, 160, 250, 350])
HOST = {"dust": {"library": "curved"}}
ACTIVE = HOST | {"agn": {"library": "hot"}}


def create_points(wavelength_um=WAVELENGTH_UM, *, agn=0.0, error=0.05, seed=0):
    rest_um = wavelength_um / (1 + REDSHIFT)
    flux = to_jy(11 + compute_curved_sed(rest_um, 1, 1)) + agn * to_jy(compute_hot_sed(rest_um))
    noisy = flux * np.random.default_rng(seed).normal(1, error, len(flux))
    return [
        DataPoint(create_monochromatic_band(um), *values)
        for um, *values in zip(wavelength_um, noisy, error * flux, strict=True)
    ]


def run_fit(components, points, segments=(), **settings):
    model = build_toy_model(components, **{"model_error": 0.15, "n_eff": 500} | settings)
    rows = fit(model, Observations({"redshift": REDSHIFT}, points, segments), seed=0)
    return {name: values[0] for name, values in rows["evidences"].items()}, rows["residuals"]


def scale_point(points, index, factor):
    point = points[index]
    scaled = replace(point, flux_jy=point.flux_jy * factor, error_jy=point.error_jy * factor)
    return [*points[:index], scaled, *points[index + 1 :]]


def test_chi_square_is_the_quadratic_form_of_the_covariance():
    model = build_toy_model(HOST, model_error=0.15)
    data = prepare_data(Observations({"redshift": REDSHIFT}, create_points()), model.fit, None)
    likelihood = Likelihood(model, data)
    cube = np.random.default_rng(0).random((3, 20))
    covariance = compute_covariance(data.points, 0.15)
    evaluation = likelihood.evaluate(cube, mapped=True)
    predicted_jy = evaluation.component_fluxes[0].T * likelihood.sigma_jy
    residuals = [point.flux_jy for point in data.points] - predicted_jy
    expected = np.einsum("nb,bn->n", residuals, np.linalg.solve(covariance, residuals.T))
    np.testing.assert_allclose(evaluation.chi2, expected, rtol=1e-4)


def test_noisy_correlated_points_do_not_bias_the_luminosity():
    """Scaling the model error by the observed fluxes would give a bias of -0.1 dex here."""
    priors = {"slope": 1, "curvature": 1, "log_l": {"uniform": [10.5, 11.5]}}
    model = build_toy_model({"dust": {"library": "curved", "priors": priors}}, model_error=0.15)
    log_l, estimates = np.linspace(10.5, 11.5, 401), []
    for seed in range(40):
        points = create_points(np.geomspace(8, 20, 40), error=0.15, seed=seed)
        data = prepare_data(Observations({"redshift": REDSHIFT}, points), model.fit, None)
        estimates.append(log_l[Likelihood(model, data)(log_l[None] - 10.5, mapped=False).argmax()])
    assert np.mean(estimates) == pytest.approx(11, abs=0.025)


def test_a_smooth_mismatch_is_not_evidence_for_an_agn_but_a_real_agn_is():
    def compute_ln_bayes_factor(points, model_error):
        host, active = (run_fit(c, points, model_error=model_error)[0] for c in (HOST, ACTIVE))
        return active["ln_z"] - host["ln_z"]

    wavelength_um = np.append(np.geomspace(3.5, 30, 25), [70, 160, 250, 350])
    mismatched = [
        replace(point, flux_jy=point.flux_jy * (1 + 0.45 * (point.band.nominal_um < 5)))
        for point in create_points(wavelength_um, error=0.02)
    ]
    assert compute_ln_bayes_factor(mismatched, 0) > 5
    assert compute_ln_bayes_factor(mismatched, 0.15) < 2.2
    assert compute_ln_bayes_factor(create_points(wavelength_um, agn=1e10), 0.15) > 5


@pytest.mark.parametrize("factor", [1e-3, 0.1, 1e3])
@pytest.mark.parametrize("index", [0, 3, 9])
def test_one_bad_point_is_named_and_changes_no_conclusion(index, factor):
    points = create_points()
    remaining = run_fit(HOST, points[:index] + points[index + 1 :])[0]
    evidence, residuals = run_fit(HOST, scale_point(points, index, factor))
    assert evidence["outlier"] == f"{WAVELENGTH_UM[index]:g} um"
    assert np.flatnonzero(residuals["is_outlier"]).tolist() == [index]
    assert not residuals["used"][index]
    assert not evidence["poor_fit"]
    assert evidence["ln_z"] == pytest.approx(remaining["ln_z"] - 3.5**2 / 2, abs=0.2)


def test_a_violated_limit_and_a_bin_of_a_spectrum_can_be_outliers():
    points = create_points()
    assert run_fit(HOST, [*points[:-1], as_limit(points[-1], 1e-3)])[0]["outlier"] == "350 um"
    um = np.geomspace(20, 26, 7)
    flux = to_jy(11 + compute_curved_sed(um / (1 + REDSHIFT), 1, 1))
    flux[0] /= 1000
    flux[1] /= 1000
    evidence, residuals = run_fit(HOST, points, [(um, flux, flux / 20)], mask_lines=False)
    assert np.flatnonzero(residuals["is_outlier"]).tolist() == [0], evidence


def test_no_point_is_excluded_from_clean_data_or_without_model_error():
    assert run_fit(HOST, create_points())[0]["outlier"] is None
    corrupt = scale_point(create_points(), 3, 1e-3)
    for settings in ({"model_error": 0}, {"reject_outlier": False}):
        evidence = run_fit(HOST, corrupt, **settings)[0]
        assert (evidence["outlier"], evidence["poor_fit"]) == (None, True)


def test_a_missing_component_is_a_poor_fit():
    assert run_fit({"agn": {"library": "hot"}}, create_points(agn=1e10))[0]["poor_fit"]


def test_the_most_specific_error_floor_applies():
    settings = FitSettings(error_floors={"*": 0.2, "wise_*": 0.1, "WISE_W4": 0.3})
    floors = {"wise_w1": 0.1, "wise_w4": 0.3, "herschel_pacs_70": 0.2}
    for name, floor in floors.items():
        point = DataPoint(get_builtin_band(name), 2.0, 0.0)
        assert point.compute_sigma_jy(settings) == pytest.approx(2 * floor)
    bin_point = replace(point, calibration="calibration")
    assert bin_point.compute_sigma_jy(settings) == pytest.approx(0.1)
    assert bin_point.compute_sigma_jy(FitSettings(error_floors={"spectrum": 0.01})) == 0.02


def test_an_error_floor_for_an_unknown_band_is_rejected():
    check_error_floors(Settings(fit={"error_floors": {"mine": 0.1, "wise_*": 0.1}}), ["mine"])
    with pytest.raises(SedcatError, match="Did you mean 'wise_w4'"):
        check_error_floors(Settings(fit={"error_floors": {"wise_4": 0.1}}), [])


@pytest.mark.parametrize("redshift", [0.001, 0.3])
def test_a_bin_that_holds_a_line_is_not_fitted(redshift):
    um = np.geomspace(6, 36, 600)
    flux = 1 + 50 * np.exp(-0.5 * (np.log(um / (15.56 * (1 + redshift))) / 0.003) ** 2)
    observations = Observations({"redshift": redshift}, [], [(um, flux, flux / 20)])
    masked, unmasked = (
        prepare_data(observations, FitSettings(model_error=error), CosmologySettings())
        for error in (0.15, 0)
    )
    assert max(point.flux_jy for point in masked.points) < 1.2
    assert len(masked.points) > 0.6 * len(unmasked.points)
    assert not unmasked.unused
