from dataclasses import replace

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from scipy.integrate import quad
from scipy.optimize import minimize

from sedcat.processors.fits.data import Observations
from sedcat.processors.fits.fitting import fit
from sedcat.processors.fits.results.derived import compute_derived_quantities
from sedcat.processors.physics.dust import compute_extinction, compute_galactic_extinction
from tests.support.fit_quadrature import (
    BANDS_UM,
    REDSHIFT,
    as_limit,
    build_toy_model,
    compute_curved_sed,
    compute_hot_sed,
    create_cases,
    create_toy_points,
    to_jy,
)

DUST = {"dust": {"library": "curved"}}


def run_fit(components=DUST, points=None, properties=None, **settings):
    source = Observations(
        {"redshift": REDSHIFT} | (properties or {}), points or create_toy_points()
    )
    return to_frames(fit(build_toy_model(components, **settings), source, seed=0))


def to_frames(rows):
    return {name: pl.from_arrow(pa.table(table)) for name, table in rows.items()}


def get_summary(tables, parameter):
    return tables["posterior_summaries"].row(
        by_predicate=pl.col("parameter") == parameter, named=True
    )


def test_quantiles_and_map_match_a_grid_and_an_optimiser():
    points = create_toy_points()
    flux, sigma = np.transpose(
        [(p.flux_jy, np.hypot(p.error_jy, 0.05 * p.flux_jy)) for p in points]
    )

    def compute_chi2(slope, curvature, log_l):
        model = to_jy(compute_curved_sed(BANDS_UM / (1 + REDSHIFT), slope, curvature) + log_l)
        return (((flux - model) / sigma) ** 2).sum(axis=-1)

    axes = np.linspace(0.85, 1.15, 201), np.linspace(0.8, 1.2, 30), np.linspace(10.85, 11.15, 30)
    density = np.exp(-0.5 * compute_chi2(*(axis[..., None] for axis in np.ix_(*axes)))).sum(
        axis=(1, 2)
    )
    below = (np.cumsum(density) - density / 2) / density.sum()
    best = minimize(lambda x: compute_chi2(*x), [1, 1, 11])
    tables = run_fit()
    slope = get_summary(tables, "dust.slope")
    for name, share in {"p16": 0.16, "p25": 0.25, "median": 0.5, "p75": 0.75, "p84": 0.84}.items():
        assert slope[name] == pytest.approx(np.interp(share, below, axes[0]), abs=0.003)
    assert slope["map"] == pytest.approx(best.x[0], abs=0.002)
    assert tables["evidences"]["chi2"][0] == pytest.approx(best.fun, abs=0.01)


def test_luminosities_are_integrals_after_the_screen():
    model = build_toy_model({"dust": DUST["dust"] | {"screen_av": 30}, "hot": {"role": "agn"}})
    values = {"dust.slope": 1, "dust.curvature": 1, "dust.screen_av": 30, "dust.log_l": 11}
    values = {name: np.array([value]) for name, value in (values | {"hot.log_l": 10}).items()}
    derived = compute_derived_quantities(model, values, np.array([REDSHIFT]))

    def integrate_luminosity(log_l_nu, shortest):
        def compute_integrand(um):
            return 10 ** log_l_nu(um) * 2.99792458e14 / um**2 / 3.828e33

        return quad(
            compute_integrand, shortest, 1000, points=[10, 20, 100], epsrel=1e-4, limit=200
        )[0]

    def compute_dust_sed(um):
        return 11 + compute_curved_sed(um, 1, 1) - 0.4 * 30 * compute_extinction(um)

    host, agn = (
        integrate_luminosity(compute_dust_sed, 8),
        1e10 * integrate_luminosity(compute_hot_sed, 8),
    )
    assert derived["dust.log_lir"] == pytest.approx(np.log10(host), abs=1e-3)
    assert derived["log_lir"] == pytest.approx(np.log10(host + agn), abs=1e-3)
    assert derived["agn_fraction"] == pytest.approx(agn / (host + agn), rel=2e-3)
    total = integrate_luminosity(compute_dust_sed, 1) + 1e10 * integrate_luminosity(
        compute_hot_sed, 1
    )
    assert derived["log_lir_1_1000"] == pytest.approx(np.log10(total), abs=1e-3)


def test_reddened_data_give_the_unreddened_answer():
    points = create_toy_points()
    dimming = 10 ** (-0.4 * 5 * compute_galactic_extinction(BANDS_UM))
    reddened = [
        replace(point, flux_jy=point.flux_jy * factor, error_jy=point.error_jy * factor)
        for point, factor in zip(points, dimming, strict=True)
    ]
    assert dimming[0] < 0.8
    clear, corrected = run_fit(), run_fit(points=reddened, properties={"ebv": 5})
    assert get_summary(corrected, "dust.slope")["median"] == pytest.approx(
        get_summary(clear, "dust.slope")["median"], abs=0.003
    )


def test_a_distance_overrides_the_redshift():
    near, far = (run_fit(properties={"distance_mpc": mpc}) for mpc in (100, 1000))
    difference = get_summary(far, "log_lir")["median"] - get_summary(near, "log_lir")["median"]
    assert difference == pytest.approx(2, abs=0.003)


def test_a_good_fit_has_no_flags_and_a_bad_one_has():
    good = run_fit()["evidences"].row(0, named=True)
    assert (good["poor_fit"], good["at_prior_edge"], good["n_unconstrained"]) == (False, False, 0)
    near_edge = run_fit(points=create_toy_points(log_l=15.8))
    assert not get_summary(near_edge, "dust.log_l")["at_prior_edge"]
    bad = run_fit({"dust": DUST["dust"] | {"priors": {"slope": {"uniform": [0, 0.5]}}}})
    assert bad["evidences"]["poor_fit"][0]
    assert get_summary(bad, "dust.slope")["at_prior_edge"]
    assert get_summary(bad, "log_lir")["at_prior_edge"] is None


def test_the_shape_of_an_undetected_source_is_unconstrained():
    tables = run_fit(points=[as_limit(point, 1) for point in create_toy_points()])
    assert get_summary(tables, "dust.slope")["unconstrained"]
    assert not get_summary(tables, "dust.log_l")["unconstrained"]
    assert not tables["evidences"]["poor_fit"][0]


def test_residuals_cover_every_point():
    points = create_toy_points()
    points[4] = as_limit(points[4], 3)
    tables = run_fit(points=points, wavelength_range_um=(5, 1000))
    residuals = tables["residuals"].sort("wavelength_um").fill_nan(None)
    assert residuals["used"].to_list() == [False] + [True] * 5
    assert residuals["residual"][0] is None
    assert 0 < residuals["predicted_p16_jy"][0] < residuals["predicted_median_jy"][0]
    assert (residuals["is_limit"][4], residuals["residual"][4]) == (True, 0)
    detected = residuals.filter("used", ~pl.col("is_limit"))
    expected = (detected["flux_jy"] - detected["predicted_jy"]) / detected["total_error_jy"]
    np.testing.assert_allclose(detected["residual"], expected)
    assert (expected**2).sum() == pytest.approx(tables["evidences"]["chi2"][0], abs=0.1)


@pytest.mark.parametrize(
    ("case", "parameter", "truth"),
    [("a spectrum with its calibration", "calibration", 1.2), ("a free redshift", "redshift", 0.1)],
)
def test_whole_model_parameters_are_recovered(case, parameter, truth):
    case = create_cases()[case]
    row = get_summary(to_frames(fit(case.model, case.source, seed=0)), parameter)
    assert abs(row["median"] - truth) < 1.5 * (row["p84"] - row["p16"])


def test_separate_spectra_have_their_own_calibrations():
    def create_segment(first_um, last_um, factor):
        um = np.geomspace(first_um, last_um, 200)
        flux = factor * to_jy(11 + compute_curved_sed(um / (1 + REDSHIFT), 1, 1))
        return um, flux, flux / 20

    segments = [
        create_segment(200, 400, 0.7),
        create_segment(6, 15, 1.3),
        create_segment(14, 30, 1.3),
    ]
    source = Observations({"redshift": REDSHIFT}, create_toy_points(errors=0.01), segments)
    tables = to_frames(fit(build_toy_model(DUST), source, seed=0))
    assert get_summary(tables, "calibration")["median"] == pytest.approx(1.3, abs=0.05)
    assert get_summary(tables, "calibration_2")["median"] == pytest.approx(0.7, abs=0.05)


def test_inactive_limits_do_not_raise_the_p_value():
    points = create_toy_points()
    points[3] = replace(points[3], flux_jy=0.5 * points[3].flux_jy)
    loose = [as_limit(point, 1e4) for point in points] * 3
    alone, padded = (run_fit(points=points + more)["evidences"] for more in ([], loose))
    assert padded["poor_fit"][0]
    assert padded["p_value"][0] == pytest.approx(alone["p_value"][0], rel=0.3)


def test_an_unconstrained_agn_has_a_uniform_share():
    components = DUST | {"agn": {"library": "hot"}}
    far = create_toy_points()[-1]
    tables = run_fit(components, [far] * 3)
    arrays = dict(tables["posterior_arrays"].rows())
    share = 1 / (1 + 10 ** (np.array(arrays["dust.log_l"]) - arrays["agn.log_l"]))
    np.testing.assert_allclose(np.quantile(share, [0.16, 0.5, 0.84]), [0.16, 0.5, 0.84], atol=0.07)
    assert get_summary(tables, "agn.log_l")["unconstrained"]
    assert tables["priors"].filter(parameter="agn.log_l")["kind"].item() == "uniform_share"

    components["agn"]["priors"] = {"log_l": {"uniform": [6, 16]}}
    assert get_summary(run_fit(components, [far] * 3), "agn_fraction")["p16"] < 0.01


@pytest.mark.parametrize(
    ("redshift", "change", "max_log_l"),
    [
        (0.4, lambda point: point, 16),
        (0.3, lambda point: point, 12),
        (0.4, lambda point: as_limit(point, 1), 12),
        (0.4, lambda point: replace(point, error_jy=point.flux_jy), 12),
    ],
)
def test_only_a_detection_below_three_microns_widens_the_stellar_prior(redshift, change, max_log_l):
    first, *rest = create_toy_points()
    components = DUST | {"stars": {"library": "hot"}}
    priors = run_fit(components, [change(first), *rest], {"redshift": redshift})["priors"]
    assert priors.filter(parameter="stars.log_l")["high"].item() == max_log_l
    components["stars"]["priors"] = {"log_l": {"uniform": [6, 15]}}
    priors = run_fit(components, [change(first), *rest], {"redshift": redshift})["priors"]
    assert priors.filter(parameter="stars.log_l")["high"].item() == 15
