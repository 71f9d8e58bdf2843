import numpy as np
import pytest

from sedcat.processors.fits.data import Observations
from sedcat.processors.fits.fitting import fit
from sedcat.processors.fits.sampling.adaptation import AdaptiveImportanceSampler
from tests.support.fit_quadrature import REDSHIFT, build_toy_model, create_cases, create_toy_points

CASES = create_cases()


def get_evidence(rows):
    return {name: values[0] for name, values in rows["evidences"].items()}


@pytest.mark.parametrize("name", CASES)
def test_ln_z_matches_quadrature(name):
    case = CASES[name]
    result = get_evidence(fit(case.model, case.source, seed=1))
    assert result["converged"]
    assert result["n_eff"] >= 2000
    assert abs(result["ln_z"] - case.integrate_ln_z()) < min(0.06, 4 * result["ln_z_error"])


def test_the_error_of_ln_z_is_its_scatter():
    case = CASES["an absent component"]
    results = [get_evidence(fit(case.model, case.source, seed)) for seed in range(30)]
    truth = case.integrate_ln_z()
    pulls = [(result["ln_z"] - truth) / result["ln_z_error"] for result in results]
    assert 0.4 < np.sqrt(np.mean(np.square(pulls))) < 1.5


def test_both_modes_get_half_of_the_samples():
    case = CASES["two modes"]
    arrays = fit(case.model, case.source, seed=2)["posterior_arrays"]
    side = arrays["samples"][arrays["parameter"].index("dust.side")]
    assert (side > 0).mean() == pytest.approx(0.5, abs=0.07)
    assert np.abs(side).min() > 0.3


def test_plain_nautilus_agrees():
    case = CASES["nothing but upper limits"]
    model = build_toy_model(case.components, sampler="nautilus")
    result = get_evidence(fit(model, case.source, seed=0))
    assert result["converged"]
    assert result["ln_z"] == pytest.approx(case.integrate_ln_z(), abs=0.06)


@pytest.mark.parametrize("sampler", ["warm", "nautilus"])
def test_an_exhausted_call_budget_is_flagged(sampler):
    model = build_toy_model({"dust": {"library": "curved"}}, max_calls=1000, sampler=sampler)
    result = get_evidence(
        fit(model, Observations({"redshift": REDSHIFT}, create_toy_points()), seed=0)
    )
    assert not result["converged"]
    assert np.isfinite(result["ln_z"])
    assert result["n_calls"] < 12_000


@pytest.mark.parametrize("sampler", ["warm", "nautilus"])
def test_a_model_with_nothing_free_has_its_likelihood_as_evidence(sampler):
    priors = {"slope": 1, "curvature": 1, "log_l": 11}
    model = build_toy_model({"dust": {"library": "curved", "priors": priors}}, sampler=sampler)
    result = get_evidence(
        fit(model, Observations({"redshift": REDSHIFT}, create_toy_points()), seed=0)
    )
    assert result["ln_z"] == pytest.approx(-result["chi2"] / 2)
    assert (result["n_parameters"], result["ln_z_error"], result["converged"]) == (0, 0, True)


def test_very_precise_data_converge():
    model = build_toy_model({"dust": {"library": "curved"}, "hot": {}}, error_floor=0)
    rows = fit(model, Observations({"redshift": REDSHIFT}, create_toy_points(errors=1e-3)), seed=0)
    summaries = rows["posterior_summaries"]
    assert get_evidence(rows)["converged"]
    assert summaries["median"][summaries["parameter"].index("dust.slope")] == pytest.approx(1, 2e-3)


def test_nautilus_builds_bounds_when_adaptation_fails(monkeypatch):
    def skip_adaptation(sampler, draws):
        sampler.pool_ess = 1

    monkeypatch.setattr(AdaptiveImportanceSampler, "update_proposal", skip_adaptation)
    case = CASES["two parameters and an amplitude"]
    model = build_toy_model(case.components, max_calls=400_000)
    result = get_evidence(fit(model, case.source, seed=0))
    assert result["converged"]
    assert result["ln_z"] == pytest.approx(case.integrate_ln_z(), abs=0.06)


@pytest.mark.parametrize("redshift", [1e-9, 1e-6])
def test_a_fit_that_cannot_reach_the_data_stops_early_and_is_flagged(redshift):
    model = build_toy_model({"dust": {"library": "curved"}, "torus": {"library": "mirrored"}})
    result = get_evidence(
        fit(model, Observations({"redshift": redshift}, create_toy_points()), seed=0)
    )
    assert (result["converged"], result["poor_fit"]) == (False, True)
    assert np.isfinite(result["ln_z"])
    assert result["n_calls"] < 50_000


def test_a_model_of_the_wrong_shape_is_not_stopped_early():
    priors = {"slope": {"uniform": [0, 0.3]}}
    model = build_toy_model(
        {"dust": {"library": "curved", "priors": priors}, "hot": {}}, error_floor=0
    )
    result = get_evidence(
        fit(model, Observations({"redshift": REDSHIFT}, create_toy_points(errors=0.003)), seed=0)
    )
    assert result["chi2"] > 1e4
    assert (result["converged"], result["poor_fit"]) == (True, True)
