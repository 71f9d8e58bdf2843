"""Fits through the catalogue, on the built-in libraries."""

import shutil

import numpy as np
import polars as pl
import pytest
from astropy import units
from astropy.cosmology import FlatLambdaCDM
from astropy.modeling.physical_models import BlackBody
from click.testing import CliRunner

from sedcat import Catalog, SedcatError
from sedcat.cli.analysis import recover
from sedcat.cli.common import cli
from sedcat.processors.fits.model.emulator_sed import EmulatorSed
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.fits.results.predictions import Predictor
from sedcat.processors.physics.bands import get_builtin_band
from sedcat.processors.physics.passbands import Passbands
from sedcat.schemas.settings.models import ComponentSettings

SETTINGS = """
[components.cold]
library = "greybody"
[components.warm]
library = "greybody"
role = "agn"
priors = { temperature = { uniform = [60, 90] }, beta = 1.5 }
[models.one]
components = ["cold"]
[models.two]
components = ["cold", "warm"]
"""
REDSHIFTS = {"near": 0.01, "far": 2.0, "farthest": 6.0}
BANDS = ["herschel_pacs_70", "herschel_pacs_160", "herschel_spire_250", "herschel_spire_500"]
LOG_LIR = 12.3


def compute_greybody_jy(observed_um, redshift, temperature=40):
    """From astropy alone, for 10 ** LOG_LIR solar luminosities over 8-1000 um."""

    def compute_shape(um):
        return BlackBody(temperature * units.K)(um * units.um).value * um**-1.8

    grid = np.geomspace(8, 1000, 4000)
    hertz = (grid * units.um).to_value(units.Hz, units.spectral())
    per_hertz = compute_shape(observed_um / (1 + redshift)) / -np.trapezoid(
        compute_shape(grid), hertz
    )
    area = 4 * np.pi * FlatLambdaCDM(70, 0.3).luminosity_distance(redshift) ** 2
    return (10**LOG_LIR * units.L_sun / units.Hz * per_hertz * (1 + redshift) / area).to_value("Jy")


def create_photometry():
    rows = []
    for name, z in REDSHIFTS.items():
        for um in np.array([25, 35, 50, 70, 100, 160, 250, 500, 1200]) * (1 + z):
            rows.append(
                {"object": name, "wavelength_um": um, "flux_jy": compute_greybody_jy(um, z)}
            )
    for band in map(get_builtin_band, BANDS):
        flux = band.weights @ compute_greybody_jy(band.wavelength_um, 0.01)
        rows.append({"object": "banded", "band": band.name, "flux_jy": flux})
    rows += [{"object": name, "band": BANDS[0], "flux_jy": 1.0} for name in ("sparse", "no z")]
    return pl.DataFrame(rows).with_columns(error_jy=0.02 * pl.col("flux_jy"))


def run(catalog):
    catalog.run(only=["fits"], workers=1, progress=False)
    return catalog.sql("SELECT sum(n_computed)::INT FROM runs WHERE processor = 'fits'").item()


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    catalog_directory = tmp_path_factory.mktemp("fits")
    (catalog_directory / "sedcat.toml").write_text(SETTINGS)
    catalog = Catalog.init(catalog_directory)
    redshifts = REDSHIFTS | {"banded": 0.01, "sparse": 0.1, "no z": None, "spectrum only": 0.01}
    catalog.add_objects(pl.DataFrame({"object": [*redshifts], "redshift": [*redshifts.values()]}))
    catalog.add_photometry(create_photometry())
    um = np.geomspace(30, 200, 300)
    flux = compute_greybody_jy(um, 0.01)
    spectrum = {"wavelength_um": um, "flux_jy": flux, "error_jy": flux / 20}
    catalog.add_spectra(pl.DataFrame(spectrum).with_columns(object=pl.lit("spectrum only")))
    run(catalog)
    return catalog


@pytest.fixture
def copy(fitted, tmp_path):
    return Catalog(shutil.copytree(fitted.path, tmp_path / "copy"))


def write_settings(catalog, text):
    (catalog.path / "sedcat.toml").write_text(text)


def test_a_greybodys_luminosity_is_recovered_at_any_redshift(fitted):
    rows = fitted.sql("FROM posterior_summaries WHERE model = 'one' AND parameter = 'log_lir'")
    medians = dict(rows.select("object", "median").iter_rows())
    assert medians.pop("banded") == pytest.approx(LOG_LIR, abs=0.02)
    assert medians == pytest.approx(dict.fromkeys(REDSHIFTS, LOG_LIR), abs=0.01)


def test_what_cannot_be_fitted_is_skipped_with_a_reason(fitted):
    reasons = dict(fitted.sql("SELECT object, reason FROM skipped WHERE model = 'one'").iter_rows())
    assert reasons.keys() == {"sparse", "no z"}
    assert "too few points" in reasons["sparse"]
    assert "no redshift" in reasons["no z"]
    assert fitted.sql("FROM failures").is_empty()


def test_all_models_see_the_same_points(fitted):
    points = "SELECT wavelength_um, flux_jy, used FROM residuals WHERE object = 'far' AND model = "
    one, two = (fitted.sql(f"{points}'{model}' ORDER BY 1") for model in ("one", "two"))
    assert one.equals(two)
    assert one["used"].to_list() == [True] * 8 + [False]


def test_model_comparison_and_averages_follow_from_the_evidences(fitted):
    rows = fitted.sql("FROM model_comparison WHERE object = 'banded' ORDER BY model")
    odds = np.exp(rows["ln_z"].to_numpy())
    np.testing.assert_allclose(rows["probability"], odds / odds.sum())
    assert rows["ln_bayes_factor"][0] == pytest.approx(np.log(odds[0] / odds[1]))
    assert rows["strength"].to_list() == ["inconclusive"] * 2
    assert not rows["winner"].any()

    where = "WHERE object = 'banded' AND parameter = 'agn_fraction'"
    samples = fitted.sql(
        f"FROM posterior_samples JOIN model_comparison USING (object, model) {where}"
    )
    averaged = fitted.sql(f"FROM averaged_summaries {where}").row(0, named=True)
    below = samples.filter(pl.col("value") <= averaged["p84"])["probability"].sum()
    assert below / samples["probability"].sum() == pytest.approx(0.84, abs=0.02)


def test_priors_are_stored(fitted):
    rows = fitted.sql("SELECT parameter, kind, low, high FROM priors WHERE object = 'far'").rows()
    assert {("warm.log_l", "uniform_share", 6, 16), ("warm.beta", "fixed", 1.5, 1.5)} <= set(rows)


def test_curves_pass_through_the_predictions(fitted):
    where = "WHERE object = 'far' AND model = 'two'"
    best = dict(fitted.sql(f"SELECT parameter, map FROM posterior_summaries {where}").iter_rows())
    points = fitted.sql(f"FROM residuals {where} AND used")
    with fitted.store.open_snapshot() as snapshot:
        settings = snapshot.get_settings()
    emulators = {"greybody": fitted.emulator("greybody")}
    model = SedModel.from_settings(settings, "two", emulators)
    samples = {name: [value] for name, value in best.items()}
    predictor = Predictor.from_properties(model, samples, {"redshift": 2.0})
    curves = predictor.predict_f_nu(points["wavelength_um"].to_numpy())
    np.testing.assert_allclose(sum(curves.values())[0], points["predicted_jy"], rtol=1e-3)


def test_a_bands_few_nodes_give_its_full_integral(fitted):
    settings = ComponentSettings(library="greybody")
    sed = EmulatorSed.from_settings("dust", settings, fitted.emulator("greybody"))
    values, redshifts = np.array([[20, 2.0], [35, 1.5], [70, 1.2]]), np.full(3, 0.3)
    for band in map(get_builtin_band, BANDS):
        index = np.zeros(len(band.weights), int)
        fluxes = np.empty((1, 3), "f4")
        bands = Passbands(np.log(band.wavelength_um), band.weights * 1e-20, index)
        sed.create_projector(bands, 0.3, 0.3).compute_fluxes(values, redshifts, fluxes)
        rest_um = np.tile(band.wavelength_um / 1.3, (3, 1))
        exact = sed.compute_l_nu(values, redshifts, rest_um) @ bands.weights
        np.testing.assert_allclose(fluxes[0], exact, rtol=0.01)


def test_only_what_changed_is_fitted_again(copy):
    before = run(copy)
    copy.add_photometry(create_photometry().reverse())
    assert run(copy) == before
    copy.add_objects(pl.DataFrame({"object": ["near"], "redshift": [0.01], "ebv": [0.1]}))
    assert run(copy) == before + 2
    write_settings(copy, SETTINGS.replace("[60, 90]", "[60, 80]"))
    assert run(copy) == before + 2 + 4


def test_the_tables_show_a_free_redshift(copy):
    write_settings(
        copy,
        "[components.dust]\nlibrary = 'greybody'\npriors = {temperature = 40, beta = 1.8}\n"
        "[models.one]\ncomponents = ['dust']",
    )
    copy.add_objects(pl.DataFrame({"object": ["free"], "redshift_min": [1], "redshift_max": [3]}))
    copy.add_photometry(
        create_photometry().filter(object="far").with_columns(object=pl.lit("free"))
    )
    run(copy)
    redshifts = dict(copy.sql("best_models")["object", "redshift"].rows())
    assert redshifts["free"] == pytest.approx(REDSHIFTS["far"], abs=0.05)
    assert redshifts["near"] == REDSHIFTS["near"]
    assert copy.sql("SELECT object FROM best_models WHERE redshift_p84 > 0").item() == "free"


def test_with_no_agn_in_any_model_there_is_no_agn_fraction(copy):
    assert copy.sql("best_models")["agn_fraction"].null_count() == 0
    write_settings(copy, SETTINGS.partition("[models.two]")[0])
    run(copy)
    assert copy.sql("best_models")["agn_fraction"].count() == 0
    assert "cold.temperature" in copy.sql("parameter_table").columns


def test_spectra_alone_are_fitted_on_request(copy):
    query = "FROM posterior_summaries WHERE object = 'spectrum only' AND parameter = 'log_lir'"
    assert copy.sql(query).is_empty()
    write_settings(copy, SETTINGS + '[fit]\nspectra = "always"\nspectrum_calibration = 1')
    run(copy)
    np.testing.assert_allclose(copy.sql(query)["median"], [LOG_LIR] * 2, atol=0.02)


def test_a_missing_library_is_named(copy):
    write_settings(copy, SETTINGS.replace('"greybody"', '"graybody"', 1))
    with pytest.raises(SedcatError, match=r"'graybody', which the catalogue lacks\. Did you mean"):
        run(copy)


def test_recovery_finds_intervals_that_cover(copy):
    before = run(copy)
    recovery = copy.recover(n_objects=60, models="one", workers=1, progress=False)
    log_lir = recovery.parameters.row(by_predicate=pl.col("parameter") == "log_lir", named=True)
    assert log_lir["n"] == 60
    assert abs(log_lir["bias"]) < 0.5 * log_lir["scatter"]
    assert 0.5 < log_lir["coverage_68"] < 0.85
    assert recovery.models["another_wins"][0] < 0.1
    assert run(copy) == before


def test_the_recover_command(copy):
    result = CliRunner().invoke(cli, [recover.name, str(copy.path), "--objects", "2"])
    assert "coverage_68" in result.output
    assert "highest_evidence" in result.output
    with pytest.raises(SedcatError, match="Did you mean 'two'"):
        copy.recover(models="twoo")


def test_real_galaxies_with_a_clumpy_torus(catalog, shared):
    write_settings(catalog, '[components.torus]\nlibrary = "clumpy"\n[emulator]\ngoal_dex = 0.03')
    catalog.add_library("clumpy", shared / "data/libraries/clumpy_resampled.parquet")
    published = pl.read_csv(shared / "data/bat/published_fits.csv").filter("well_detected").head(20)
    for add, name in ((catalog.add_objects, "objects"), (catalog.add_photometry, "photometry")):
        rows = pl.read_csv(shared / f"data/bat/{name}.csv", infer_schema_length=None)
        add(rows.join(published, on="object", how="semi"))
    assert run(catalog) == 60
    assert catalog.sql("SELECT bool_and(converged) FROM evidences").item()
    best = catalog.sql("best_models").join(published, on="object")
    assert len(best) == 20
    assert (best["log_lir"] - best["log_lir_c12"]).abs().median() < 0.06
    assert best["agn_fraction"].is_between(0, 1).all()
