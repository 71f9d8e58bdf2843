"""`sedcat.fit`, `get_posterior`, predictions and derived quantities."""

import pickle

import astropy.units as u
import numpy as np
import polars as pl
import pytest
from astropy.cosmology import FlatLambdaCDM
from astropy.table import Table

import sedcat
from sedcat import SedcatError
from tests.support import toy_survey as toy

NAME = "SIM-001"
DERIVED = {
    "l6um": {"rest_wavelength_um": 6},
    "my_lir": {"rest_range_um": (8, 1000)},
    "w4": {"band": "W4"},
    "radio": {"band": "1.4GHz"},
}


def fetch_inputs(catalog):
    photometry, spectrum, objects = (
        catalog.sql(f"FROM {view} WHERE object = $name", name=NAME)
        for view in ("photometry", "spectra", "objects")
    )
    return {
        "photometry": photometry.select("object", "band", "flux_jy", "error_jy", "limit_sigma"),
        "spectra": spectrum.select("wavelength_um", "flux_jy", "error_jy"),
        "redshift": objects["redshift"].item(),
    }


def get_row(frame, parameter):
    return frame.row(by_predicate=pl.col("parameter") == parameter, named=True)


@pytest.fixture(scope="module")
def inputs(example_catalog):
    return fetch_inputs(example_catalog)


@pytest.fixture(scope="module")
def posterior(inputs):
    return sedcat.fit(**inputs, settings={"derived": DERIVED})


@pytest.fixture(scope="module")
def uncertain_posterior():
    """Few points, so that models share the evidence. The redshift is free."""
    table = Table(
        {"band": ["wise_w4", "iras_60", "iras_100"], "flux": [200, 1500, 2000] * u.mJy}
        | {"error": [40, 300, 400] * u.mJy}
    )
    return sedcat.fit(table, redshift=0.1, redshift_error=0.02, ebv=0.3, object="<b>x</b>")


def test_fit_agrees_with_the_catalog(posterior, example_catalog):
    stored = example_catalog.get_posterior("sim-001")
    assert posterior.object == stored.object == NAME
    assert posterior.verdict == stored.verdict
    both = posterior.evidences.join(stored.evidences, on="model")
    assert len(both) == 3
    error = np.hypot(both["ln_z_error"], both["ln_z_error_right"])
    assert (abs(both["ln_z"] - both["ln_z_right"]) < 4 * error).all()
    own, expected = get_row(posterior.summary, "log_lir"), get_row(stored.summary, "log_lir")
    assert own["median"] == pytest.approx(expected["median"], abs=0.2 * (own["p84"] - own["p16"]))
    columns = example_catalog.sql("FROM posterior_summaries").columns
    assert posterior.summary.columns == stored.summary.columns == columns
    overview = example_catalog.sql("FROM overview WHERE object = $name", name=NAME)
    assert expected["median"] == overview["log_lir"].item()


def test_predicted_fluxes_match_the_likelihood(uncertain_posterior):
    selected = uncertain_posterior.select_model("SB+AGN")
    rows = selected.residuals
    low, high = np.percentile(selected.predict_flux(rows["band"]), [16, 84], axis=0)
    tolerance = 0.15 * (high - low)
    assert (abs(low - rows["predicted_p16_jy"].to_numpy()) < tolerance).all()
    assert (abs(high - rows["predicted_p84_jy"].to_numpy()) < tolerance).all()


def test_components_sum_to_the_total_and_rows_follow_the_samples(uncertain_posterior):
    posterior, wavelength_um = uncertain_posterior, [3.0, 60.0, 870.0]
    total = posterior.predict_sed(wavelength_um)
    parts = {
        c: posterior.predict_sed(wavelength_um, component=c)
        for c in ("starburst", "torus", "stars")
    }
    np.testing.assert_allclose(sum(parts.values()), total)
    np.testing.assert_allclose(posterior.predict_flux([3, "60um", "0.87 mm"]), total, rtol=0.02)
    has_torus = posterior.samples["torus.log_l"].is_not_null().to_numpy()
    assert 0 < has_torus.mean() < 1
    assert ((parts["torus"][:, 0] > 0) == has_torus).all()
    assert (has_torus == (posterior.sample_models != "SB").to_numpy()).all()
    for model, probability in posterior.evidences["model", "probability"].rows():
        assert (posterior.sample_models == model).mean() == pytest.approx(probability, abs=0.003)


def test_frames_are_related_by_the_luminosity_distance(posterior, inputs):
    redshift, rest_um = inputs["redshift"], np.array([6.0, 100.0])
    distance = FlatLambdaCDM(70, 0.3).luminosity_distance(redshift)
    l_nu = posterior.predict_sed(rest_um * u.um, frame="rest")
    expected = l_nu * u.erg * (1 + redshift) / (4 * np.pi * distance**2)
    observed = posterior.predict_sed(rest_um * (1 + redshift))
    np.testing.assert_allclose(observed, expected.to_value(u.Jy), rtol=1e-5)
    np.testing.assert_allclose(posterior.predict_flux(rest_um, frame="rest"), l_nu)


def test_derived_quantities_match_independent_values(posterior):
    samples = posterior.samples
    np.testing.assert_allclose(samples["my_lir"], samples["log_lir"], atol=0.005)
    np.testing.assert_allclose(samples["w4"], posterior.predict_flux("wise_w4")[:, 0], rtol=1e-4)
    l_nu = posterior.predict_sed(6, frame="rest")[:, 0] * u.erg
    expected = np.log10((l_nu * (6 * u.um).to(u.Hz, u.spectral())).to_value(u.Lsun))
    np.testing.assert_allclose(samples["l6um"], expected, atol=1e-5)


def test_derived_settings_add_columns_and_refit_nothing(example_copy, posterior):
    catalog = example_copy
    catalog.add_objects(pl.DataFrame({"object": [NAME], "W4": ["mine"]}))
    catalog.update_settings(derived=DERIVED)
    assert toy.run(catalog, "fits") == {"derived": 18}
    table = catalog.table("FROM overview WHERE object = $name", name=NAME)
    [row], expected = table, get_row(posterior.summary, "l6um")
    assert row["l6um_p16"] < row["l6um"] < row["l6um_p84"]
    assert row["l6um"] == pytest.approx(
        expected["median"], abs=expected["p84"] - expected["median"]
    )
    assert (row["user_W4"], table["w4"].unit) == ("mine", u.Jy)
    assert "torus.l6um" in catalog.get_posterior(NAME, model="AGN").samples.columns

    catalog.remove_photometry(NAME, band="wise_w4")
    assert toy.run(catalog, "fits") == {"fits": 3, "derived": 3}
    catalog.update_settings(derived=None)
    assert toy.run(catalog, "fits") == {}
    assert "l6um" not in catalog.sql("FROM overview").columns
    assert "l6um" not in catalog.sql("FROM posterior_summaries")["parameter"]


def test_posterior_can_be_pickled_and_displayed(uncertain_posterior):
    copy = pickle.loads(pickle.dumps(uncertain_posterior))
    np.testing.assert_array_equal(copy.predict_flux("W3"), uncertain_posterior.predict_flux("W3"))
    assert "log_lir" in repr(copy)
    html = copy._repr_html_()
    assert "&lt;b&gt;x" in html
    assert "data:image/png;base64," in html


def test_fit_uses_the_libraries_and_filters_of_a_catalog(catalog):
    toy.add_template(catalog, "cold", 30)
    curve = pl.DataFrame({"wavelength_um": [90.0, 100, 110], "response": [0.0, 1, 0]})
    catalog.add_filter("mine", curve, detector="energy")
    catalog.update_settings(components={"cold": {}}, models={"dust": {"components": ["cold"]}})
    photometry = {"band": ["mine"], "flux_jy": [2.0], "error_jy": [0.02]}
    options = {"redshift": 0.05, "settings": {"fit": {"min_points": 1}}, "catalog": catalog}
    with pytest.raises(SedcatError, match="emulators"):
        sedcat.fit(photometry, **options)
    toy.run(catalog, "emulators")
    predicted = sedcat.fit(photometry, **options).predict_flux("mine")
    assert np.median(predicted) == pytest.approx(2, rel=0.03)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"redshift": None}, "no redshift"),
        ({"photometry": None, "spectra": None}, "Give photometry"),
        ({"settings": {"fit": {"neff": 1}}}, "Did you mean 'n_eff'"),
        ({"models": {"a": ["tours"]}}, "Did you mean 'torus'"),
        ({"preset": "han2012"}, "not built in"),
        ({"redshfit": 1}, "Did you mean 'redshift'"),
        ({"settings": {"derived": {"log_lir": {"band": "W1"}}}}, "already the name"),
        ({"settings": {"derived": {"a'b": {"band": "W1"}}}}, "must be a letter"),
        ({"settings": {"derived": {"flux": {"band": "870"}}}}, "neither a filter"),
        ({"photometry": {"object": ["a", "b"], "band": ["W1"] * 2, "flux_jy": [1, 2]}}, "got 2"),
    ],
)
def test_invalid_fit_arguments_are_explained(inputs, changes, message):
    with pytest.raises(SedcatError, match=message):
        sedcat.fit(**inputs | changes)


@pytest.mark.parametrize(
    ("predict", "message"),
    [
        (lambda p: p.predict_flux(["wise_w5"]), "Did you mean 'wise_w"),
        (lambda p: p.predict_flux("W1", component="tours"), "Did you mean 'torus'"),
        (lambda p: p.predict_flux("W1", component="torus", model="SB"), "one of starburst, stars"),
        (lambda p: p.predict_sed([-1]), "positive"),
        (lambda p: p.predict_sed([1], frame="source"), "observed, rest"),
    ],
)
def test_invalid_prediction_arguments_are_explained(posterior, predict, message):
    with pytest.raises(SedcatError, match=message):
        predict(posterior)


def test_get_posterior_explains_a_missing_fit(example_copy):
    example_copy.update_settings(components={"torus": {"priors": {"log_l": {"uniform": (8, 14)}}}})
    with pytest.raises(SedcatError, match="AGN to SIM-001 is pending"):
        example_copy.get_posterior(NAME)
    assert example_copy.get_posterior(NAME, model="SB").models == ["SB"]


def test_residuals_predict_unused_points(inputs):
    settings = {"fit": {"wavelength_range_um": (1, 150)}}
    posterior = sedcat.fit(**inputs, models={"SB": ["starburst", "stars"]}, settings=settings)
    unused = posterior.residuals.filter(~pl.col("used"), pl.col("wavelength_um") > 150)
    assert len(unused) > 0
    expected = np.median(posterior.predict_flux(unused["band"]), axis=0)
    np.testing.assert_allclose(unused["predicted_median_jy"], expected, rtol=0.01)


def test_no_flux_is_predicted_beyond_the_libraries(posterior):
    assert "radio" not in posterior.samples.columns
    assert "[derived] radio: no value" in repr(posterior)
    assert np.isnan(posterior.predict_sed([100, 2e5])).all(axis=0).tolist() == [False, True]
    with pytest.raises(SedcatError, match=r"reaches the band '1\.4GHz'"):
        posterior.predict_flux(["W4", "1.4GHz"])
