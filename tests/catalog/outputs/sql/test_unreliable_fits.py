"""Summaries of unconstrained and failed fits must not overstate their certainty."""

import polars as pl
import pytest

from sedcat import SedcatError
from sedcat.processors.fits import fitting
from tests.support import toy_survey as toy


@pytest.fixture
def unfitted_survey(catalog):
    settings = toy.FIT_SETTINGS.format(faintest=6)
    toy.write_settings(catalog, settings.replace('"warm"\n', '"warm"\nrole = "agn"\n'))
    toy.add_template(catalog, "cold", 35)
    toy.add_template(catalog, "warm", 200)
    catalog.add_objects(toy.make_objects(["seen", "unseen"]))
    far = pl.from_arrow(toy.make_photometry("seen", 0)).tail(3)
    limits = far.with_columns(object=pl.lit("unseen"), limit_sigma=3.0)
    catalog.add_photometry(pl.concat([far, limits], how="diagonal"))
    return catalog


@pytest.fixture
def survey(unfitted_survey):
    toy.run(unfitted_survey)
    return unfitted_survey


def test_comparison_with_a_failed_fit_has_no_best_model(unfitted_survey, monkeypatch):
    original_fit = fitting.fit

    def fail_composite_model(model, *arguments):
        if len(model.components) > 1:
            raise RuntimeError("injected failure")
        return original_fit(model, *arguments)

    monkeypatch.setattr(fitting, "fit", fail_composite_model)
    catalog = unfitted_survey
    toy.run(catalog)
    assert catalog.sql("evidences")["model"].to_list() == ["cold", "cold"]
    for query in ("best_models", "model_comparison", "averaged_summaries"):
        assert catalog.sql(query).is_empty()
    assert catalog.sql("overview")["log_lir"].is_null().all()
    assert catalog.sql("fits_to_distrust")["problems"].str.contains("no best model").sum() == 2
    assert not catalog.sql("samples", model="cold").is_empty()
    with pytest.raises(SedcatError, match="no best model"):
        catalog.plot("sed", "seen")


def test_far_infrared_data_do_not_rule_out_an_agn(survey):
    row = survey.sql("best_models").row(0, named=True)
    assert row["strength"] == "inconclusive"
    assert row["agn_fraction_p16"] == 0
    assert row["agn_fraction_p84"] > 0.3


def test_object_with_only_limits_is_flagged(survey):
    problems = dict(survey.sql("fits_to_distrust")["object", "problems"].rows())
    assert "no detection" in problems["unseen"]
    assert "no detection" not in problems.get("seen", "")
