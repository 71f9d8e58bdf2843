"""The panchromatic preset through a catalogue, on small analytic grids."""

import tomllib

import numpy as np
import polars as pl
import pytest

from sedcat import Catalog
from sedcat.inputs.libraries.importing import store_library
from sedcat.processors.fits.data import FitData
from sedcat.processors.fits.model.parameters import collect_priors
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.models.panchromatic import GRIDS_VARIABLE
from sedcat.processors.models.panchromatic.libraries import PanchromaticLibrary
from sedcat.processors.physics.cosmology import compute_jy_per_l_nu
from sedcat.processors.physics.priors import Prior
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.settings.fit import CosmologySettings
from sedcat.schemas.settings.root import Settings
from sedcat.settings.template import render_template
from tests.support.panchromatic import (
    BAND_NAMES,
    build_toy_library,
    build_values,
    create_sed,
    project_sed,
)

REDSHIFT, LOG_L = 1.0, 11.5


def simulate_galaxy():
    """Return noiseless fluxes in Jy, and the true properties."""
    redshifts = np.array([REDSHIFT])
    stars, dust = create_sed("toy_stars"), create_sed("toy_dust")
    stellar_values, dust_values = build_values(stars), build_values(dust)
    starlight, luminosities = project_sed(stars, stellar_values, redshifts)
    absorbed = luminosities["absorbed"][0]
    l_nu = (
        3.828e33 * 10**LOG_L * (starlight + absorbed * project_sed(dust, dust_values, redshifts)[0])
    )
    truth = stars.compute_properties(stellar_values, redshifts)
    dust_mass = dust.compute_properties(dust_values, redshifts)["log_dust_mass"][0] + np.log10(
        absorbed
    )
    return l_nu[:, 0] * compute_jy_per_l_nu(REDSHIFT, None, CosmologySettings()), {
        "log_stellar_mass": LOG_L + truth["log_stellar_mass"][0],
        "log_sfr": LOG_L + truth["log_sfr"][0],
        "log_dust_mass": LOG_L + dust_mass,
    }


def create_catalog(path):
    catalog = Catalog.init(path, preset="panchromatic")
    flux_jy = simulate_galaxy()[0]
    objects = {
        "object": ["spec", "phot"],
        "redshift": [REDSHIFT, None],
        "redshift_max": [None, 4.0],
    }
    catalog.add_objects(pl.DataFrame(objects))
    points = pl.DataFrame(
        {"band": BAND_NAMES, "flux_jy": flux_jy, "error_jy": 0.02 * flux_jy + 1e-9}
    )
    catalog.add_photometry(pl.DataFrame({"object": objects["object"]}).join(points, how="cross"))
    return catalog


def test_the_preset_recovers_masses_sfr_and_redshift(tmp_path):
    catalog = create_catalog(tmp_path / "catalog")
    for name in ("toy_stars", "toy_dust"):
        store_library(catalog.store, build_toy_library(name))
    path = catalog.path / "sedcat.toml"
    text = (
        path.read_text()
        .replace('"bc03_kroupa"', '"toy_stars"')
        .replace('"draine_li"', '"toy_dust"')
    )
    path.write_text(
        text.replace('"radio", "torus", "disc"]', '"radio", "disc"]').replace(
            'tied_to = "torus"', ""
        )
    )
    catalog.run("fits", workers=1, progress=False)
    assert catalog.sql("SELECT count(*) FILTER (converged) FROM evidences").item() == 4
    row = catalog.sql("SELECT * FROM overview WHERE object = 'spec'").row(0, named=True)
    for name, value in simulate_galaxy()[1].items():
        assert row[name] == pytest.approx(value, abs=row[f"{name}_p84"] - row[f"{name}_p16"])
        assert row[f"{name}_p84"] - row[f"{name}_p16"] < 0.7
    low, high = catalog.sql(
        "SELECT p16, p84 FROM averaged_summaries WHERE parameter = 'redshift'"
    ).row(0)
    assert REDSHIFT - 0.3 < low < REDSHIFT < high < REDSHIFT + 0.3
    assert catalog.run("fits", workers=1, progress=False).n_computed == 0
    assert_figures_match(catalog, row)


def assert_figures_match(catalog, row):
    sfr, edges_gyr, _ = catalog.plot("sfh", "spec").axes[0].patches[-1].get_data()
    recent_sfr = np.average(sfr, weights=np.diff(edges_gyr) * (edges_gyr[1:] <= 0.1))
    assert np.log10(recent_sfr) == pytest.approx(row["log_sfr"], abs=0.2)
    points = catalog.plot("mass-sfr").axes[0].collections[0].get_offsets().tolist()
    assert [row["log_stellar_mass"], row["log_sfr"]] in points
    assert catalog.plot("redshift", "phot").axes[0].get_xlabel() == "$z$"
    assert catalog.table("parameter_table", component="stars")["stars.tau"].unit == "Gyr"


def test_a_run_without_the_grids_stops_and_records_no_failure(tmp_path, monkeypatch):
    monkeypatch.setenv(GRIDS_VARIABLE, str(tmp_path / "missing.whl"))
    catalog = create_catalog(tmp_path / "catalog")
    with pytest.raises(SedcatError, match=GRIDS_VARIABLE):
        catalog.run(workers=1, progress=False)
    assert catalog.sql("failures").is_empty()


def test_the_priors_allow_a_dwarf_galaxy_with_a_fainter_agn():
    settings = tomllib.loads(render_template("panchromatic"))
    settings["components"]["torus"]["library"] = "accretion_disc"
    settings["components"]["torus"]["role"] = "agn"
    toy_names = {"bc03_kroupa": "toy_stars", "draine_li": "toy_dust"}
    libraries = {
        name: PanchromaticLibrary(build_toy_library(toy_names.get(name, name)))
        for name in Settings(**settings).list_libraries()
    }
    model = SedModel.from_settings(Settings(**settings), "Host+AGN", libraries)
    priors = collect_priors(model, FitData(Prior("fixed", 0.001, 0.001), None, 0, ()))
    assert (priors["stars.log_l"].low, priors["torus.log_l"].low) == (1, 1)
