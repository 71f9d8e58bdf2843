"""Emulators trained by `Catalog.run` and loaded by `Catalog.emulator`."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from sedcat import Catalog
from sedcat.schemas.errors import SedcatError
from tests.support.libraries import WAVELENGTH, compute_sed, write_power_law_library

# Listing a model prevents the built-in emulators from being trained.
SETTINGS = '[components.a]\n[models.A]\ncomponents = ["a"]\n'


def create_catalog(catalog_directory, settings=""):
    catalog_directory.mkdir()
    (catalog_directory / "sedcat.toml").write_text(SETTINGS + settings)
    return Catalog.init(catalog_directory)


def train_emulators(catalog):
    """Run the emulators step, and return the libraries that it trained."""
    sql = "SELECT library, key FROM internal.current WHERE processor = 'emulators'"
    before = set(catalog.sql(sql).rows())
    catalog.run(only=["emulators"], workers=1)
    return sorted(library for library, _ in set(catalog.sql(sql).rows()) - before)


def test_each_library_is_trained_once_for_its_content_and_settings(tmp_path):
    catalog = create_catalog(tmp_path / "catalog")
    np.savetxt(tmp_path / "one.txt", np.c_[WAVELENGTH, compute_sed(30, 2)[0]])
    catalog.add_library("a", write_power_law_library(tmp_path / "a.parquet", scale=1e-90))
    catalog.add_library("one", tmp_path / "one.txt", wavelength_unit="um", flux_unit="Jy")
    with pytest.raises(SedcatError, match="not trained"):
        catalog.emulator("a")
    assert train_emulators(catalog) == ["a", "one"]
    assert train_emulators(catalog) == []
    predicted = catalog.emulator("a").predict({"peak": [10, 50], "slope": 2.5})
    assert_allclose(predicted, 1e-90 * compute_sed([10, 50], 2.5), rtol=0.1)
    assert_allclose(catalog.emulator("one").predict(), compute_sed(30, 2))

    for kind in ("eigenvectors", "coefficients", "reconstructions"):
        assert catalog.plot(kind, "a").axes[0].lines
    with pytest.raises(SedcatError, match="single template"):
        catalog.plot("eigenvectors", "one")

    (catalog.path / "sedcat.toml").write_text(SETTINGS + "[emulator.libraries.one]\nfloor = 1e-6")
    assert train_emulators(catalog) == ["one"]
    catalog.remove_library("a")
    assert catalog.sql("SELECT library FROM emulators").rows() == [("one",)]
    with pytest.raises(SedcatError, match="no library 'a'"):
        catalog.emulator("a")


def test_a_library_outside_the_fitted_range_is_skipped_with_the_cause(tmp_path):
    catalog = create_catalog(tmp_path / "catalog")
    np.savetxt(tmp_path / "one.txt", np.c_[WAVELENGTH, compute_sed(30, 2)[0]])
    catalog.add_library("a", tmp_path / "one.txt", wavelength_unit="Angstrom", flux_unit="Jy")
    assert train_emulators(catalog) == []
    with pytest.raises(SedcatError, match="Check its wavelength unit"):
        catalog.emulator("a")


def test_the_parquet_libraries_train(tmp_path, shared):
    catalog = create_catalog(tmp_path / "catalog", "[emulator]\nmax_seds = 2000\ngoal_dex = 0.02")
    names = ["clumpy_averaged", "clumpy_resampled", "skirtor_averaged"]
    for name in names:
        catalog.add_library(name, shared / f"data/libraries/{name}.parquet")
    assert train_emulators(catalog) == names
    found = catalog.sql("SELECT n_seds, ragged, rms_dex < 0.02 FROM emulators ORDER BY library")
    assert found.rows() == [(1080, False, True), (2000, False, True), (1600, False, True)]

    raw = pl.read_parquet(shared / "data/libraries/clumpy_resampled.parquet")
    emulator = catalog.emulator("clumpy_resampled")
    covered = np.isin(raw["wavelength_um"][0], emulator.wavelength_um)
    truth = np.array(raw["f_nu"].to_list())[:, covered]
    residuals = np.log10(emulator.predict(raw.drop("wavelength_um", "f_nu").to_dict()) / truth)
    assert np.sqrt(np.mean(residuals**2)) < 0.02
