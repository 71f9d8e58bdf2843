import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from sedcat.cli.main import cli
from sedcat.processors.physics.bands import list_builtin_bands
from sedcat.schemas.errors import SedcatError

CURVE = {"wavelength_um": [55.0, 56, 60, 64, 65], "response": [0.0, 0.5, 1, 0.8, 0]}


def add_filter(catalog, name="mine", curve=CURVE, **options):
    return catalog.add_filter(name, pl.DataFrame(curve), **{"detector": "energy"} | options)


def add_point(catalog, band):
    catalog.add_objects(pl.DataFrame({"object": ["A"], "redshift": [0.1]}))
    point = {"object": ["A"], "band": [band], "flux_jy": [1.0], "error_jy": [0.1]}
    catalog.add_photometry(pl.DataFrame(point))


def fit_keys(catalog):
    return set(catalog.sql("SELECT key FROM internal.work WHERE processor = 'fits'")["key"])


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("# mine\n# energy\n550000 0\n560000 50\n600000 100\n640000 80\n650000 0\n", "Angstrom"),
        ("\ufeffWavelength (nm);Transmission\r\n65000;0\r\n64000;0,8\r\n60000;1\r\n"
         "56000;0,5\r\n55000;0\r\n", None),
        ("wave,response,error\n55,0,1\n56,.5,1\n60,1,1\n64,.8,1\n65,0,1\n", "um"),
    ],
)  # fmt: skip
def test_a_curve_is_independent_of_file_format(catalog, tmp_path, text, unit):
    (tmp_path / "curve.txt").write_bytes(text.encode())
    added = catalog.add_filter("a", tmp_path / "curve.txt", detector="energy", wavelength_unit=unit)
    assert added.band.weights == pytest.approx(add_filter(catalog).band.weights)
    assert catalog.sql("SELECT band FROM filters ORDER BY band")["band"].to_list() == ["a", "mine"]


def test_a_curve_in_frequency_with_its_conventions(catalog):
    box = {"frequency_GHz": [300.0, 400.0], "response": [1, 1]}
    add_filter(catalog, curve=box, reference="flat-nufnu", nominal_um=850)
    weights = catalog.sql("SELECT weights FROM filters").item()
    assert weights.sum() == pytest.approx(100 / np.log(4 / 3) / (299_792.458 / 850), rel=1e-4)


@pytest.mark.parametrize(
    ("curve", "options", "message"),
    [
        ({"wavelength": [1, 2], "response": [1, 1]}, {}, "unit of the wavelength is not stated"),
        ({"wavelength_um": [1, 2], "a": [1, 1], "b": [1, 1]}, {}, "two columns"),
        ({"wavelength_um": [1, 2], "response": [1, None]}, {}, "row 2.*not a response"),
        (CURVE, {"reference": "flat-nufnu"}, "--nominal-um"),
        (CURVE, {"vega_jy": -1}, "must be positive"),
        (CURVE, {"detector": "bolometer"}, "photon, energy"),
        (CURVE, {"name": " "}, "name is empty"),
        (CURVE, {"name": "W1"}, "built-in band wise_w1"),
    ],
)
def test_invalid_filters_are_rejected(catalog, curve, options, message):
    with pytest.raises(SedcatError, match=message):
        add_filter(catalog, curve=curve, **options)
    assert catalog.sql("filters").is_empty()


def test_fits_follow_the_curve_and_keep_their_band(catalog):
    add_filter(catalog)
    add_point(catalog, "mine")
    first = fit_keys(catalog)
    add_filter(catalog)
    assert fit_keys(catalog) == first
    add_filter(catalog, detector="photon")
    assert len(first) == 3
    assert not fit_keys(catalog) & first
    with pytest.raises(SedcatError, match="only in case"):
        add_filter(catalog, "MINE")
    with pytest.raises(SedcatError, match="Remove those first"):
        catalog.remove_filter("mine")
    assert len(catalog.sql("filters")) == 1


def test_a_real_curve_replaces_a_builtin_band_until_it_is_removed(catalog):
    add_point(catalog, "IRAS60")
    before = fit_keys(catalog)
    add_filter(catalog, "IRAS3")
    row = catalog.bands(search="IRAS3").row(0, named=True)
    assert (row["band"], row["nominal_um"], row["reference"]) == ("iras_60", 60, "flat-nufnu")
    assert row["from_um"] > 55
    assert fit_keys(catalog) != before
    catalog.remove_filter("IRAS3")
    assert fit_keys(catalog) == before
    with pytest.raises(SedcatError, match="No filter named"):
        catalog.remove_filter("iras_60")


def test_commands(catalog, tmp_path):
    def run(*words):
        return CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False).output

    def list_bands(*words):
        return {row["band"] for row in json.loads(run("bands", *words, "--format", "json"))}

    pl.DataFrame(CURVE).write_csv(file := tmp_path / "curve.csv")
    assert "--detector" in run("add", "filter", catalog.path, "it's", file)
    assert "Added" in run("add", "filter", catalog.path, "it's", file, "--detector", "photon")
    assert list_bands() == set(list_builtin_bands())
    assert list_bands(catalog.path) == {*list_builtin_bands(), "it's"}
    run("remove", "filter", catalog.path, "it's")
    assert list_bands(catalog.path, "--search", "it's") == set()


def test_a_curve_at_x_ray_wavelengths_is_rejected(catalog):
    curve = pl.DataFrame({"wavelength": [6.4, 6.6, 8.6, 8.8], "response": [0, 3, 3, 0]})
    with pytest.raises(SedcatError, match="Check --wavelength-unit"):
        catalog.add_filter("m", curve, detector="photon", wavelength_unit="Angstrom")
