"""Libraries from in-memory tables and Python functions, and their physical properties."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from astropy import units
from astropy.table import QTable, Table
from numpy.testing import assert_allclose

from sedcat.schemas.errors import SedcatError
from tests.support.libraries import (
    WAVELENGTH,
    add_l_nu_photometry,
    compute_sed,
    read_stored_sed,
    write_power_law_library,
)


def test_every_table_type_gives_the_same_library_as_parquet(catalog, tmp_path):
    path = write_power_law_library(tmp_path / "a.parquet")
    catalog.add_library("a", path)
    frame = pl.read_parquet(path)
    columns = {name: np.array(frame[name].to_list()) for name in frame.columns}
    for table in (
        frame,
        pd.read_parquet(path),
        pa.table(frame),
        Table(columns),
        columns | {"wavelength_um": WAVELENGTH},
    ):
        assert catalog.add_library("a", table).outcome == "unchanged"


def test_astropy_units_are_converted(catalog):
    table = QTable({"t": [1, 2] * units.K, "wavelength_um": [[1e4, 2e4]] * 2 * units.AA})
    table["l_nu"] = [[1, 2], [3, 4]] * units.W / units.Hz
    assert catalog.add_library("a", table).parameters[0].unit == "K"
    assert_allclose(read_stored_sed(catalog, "a", t=2), [[1, 2], [3e7, 4e7]])


def test_one_row_per_wavelength_is_a_single_template(catalog):
    result = catalog.add_library("a", pl.DataFrame({"wavelength_um": [1, 9], "f_nu": [2, 3]}))
    assert (result.n_seds, result.parameters) == (1, ())


def compute_model(wavelength_um, peak, slope):
    """A model with `mass` proportional to its luminosity, and `age` independent of it."""
    l_nu = 1e30 * compute_sed(peak, slope, wavelength_um)[0]
    return {"l_nu": l_nu, "mass": 1e6 * peak**2, "age": 3 * slope**2}


def test_a_function_is_fitted_and_reports_its_properties(catalog):
    options = {"parameters": {"peak": (10, 100), "slope": (1, 4)}, "n_seds": 300}
    options |= {"properties": ["age"], "scaling_properties": ["mass"]}
    result = catalog.add_library("mine", compute_model, **options)
    assert [(p.name, p.low, p.high) for p in result.parameters] == [
        ("peak", 10, 100),
        ("slope", 1, 4),
    ]
    assert catalog.add_library("mine", compute_model, **options).outcome == "unchanged"

    (catalog.path / "sedcat.toml").write_text(
        '[components.mine]\n[models.M]\ncomponents = ["mine"]\n'
        "[fit]\nerror_floor = 0.01\nmodel_error = 0"
    )
    rest_um = np.geomspace(4, 500, 12)
    add_l_nu_photometry(catalog, "a", rest_um, 50 * compute_model(rest_um, 40, 2)["l_nu"])
    catalog.run(only=["emulators", "fits"], workers=1)
    medians = dict(catalog.sql("SELECT parameter, median FROM posterior_summaries").rows())
    assert medians["mine.log_mass"] == pytest.approx(np.log10(50 * 1e6 * 40**2), abs=0.03)
    assert medians["mine.age"] == pytest.approx(12, rel=0.05)
    # With slope = 2, the SED is symmetric in log wavelength about `peak`.
    row = catalog.sql("SELECT peak_wavelength_um, log_sfr_ir, log_lir FROM overview").row(0)
    assert row[0] == pytest.approx(40, rel=0.03)
    assert 10 ** row[1] == pytest.approx(3.88e-44 * 3.828e33 * 10 ** row[2], rel=1e-3)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (42, {}, "Expected a path, a table"),
        ({"t": [1, 2]}, {}, "list columns"),
        ({"t": [1, 2]}, {"n_seds": 5}, "only to a function"),
        (compute_model, {}, "missing 2 required .* `parameters` must give the range"),
        (lambda um, t: um * t, {"parameters": {"t": (2, 1)}}, r"parameters\['t'\] must be"),
        (lambda um, t: um * t, {"parameters": {"t": (1, 2)}, "n_seds": 3}, "at least 10"),
        (lambda um, t: um[1:], {"parameters": {"t": (1, 2)}}, "t=1.* must return 500 finite"),
        (lambda um: {"f_nu": um, "mass": 1}, {}, "returns 'mass'"),
        (lambda um: {"f_nu": um, "m": 1}, {"scaling_properties": ["m"]}, "must be luminosities"),
        (lambda um: {"l_nu": um, "m": 0}, {"scaling_properties": ["m"]}, "must be positive"),
        (lambda um: {"f_nu": um, "log_lir": 1}, {"properties": ["log_lir"]}, "Rename"),
        (lambda um: um, {"properties": ["age"]}, "needs a numeric column 'age'"),
    ],
)
def test_invalid_sources(catalog, source, options, message):
    with pytest.raises(SedcatError, match=message):
        catalog.add_library("a", source, **options)
    assert catalog.sql("FROM libraries").is_empty()


def test_a_dependent_column_can_be_a_property(catalog, tmp_path):
    frame = pl.read_parquet(write_power_law_library(tmp_path / "a.parquet"))
    frame = frame.with_columns(temperature=2900 / pl.col("peak"))
    with pytest.raises(SedcatError, match="--property"):
        catalog.add_library("a", frame)
    catalog.add_library("a", frame, properties=["temperature"])
    stored = catalog.sql("SELECT parameters['peak'] * properties['temperature'] FROM library_seds")
    assert_allclose(stored.to_series(), 2900)
    changed = frame.with_columns(pl.col("temperature") + 1)
    assert catalog.add_library("a", changed, properties=["temperature"]).outcome == "replaced"
