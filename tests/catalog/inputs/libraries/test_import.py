"""Import of Parquet libraries and custom text layouts, and input validation."""

import shutil

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

from sedcat.cli.main import cli
from sedcat.inputs.libraries.layout import match_pattern
from sedcat.inputs.libraries.opening import open_library
from sedcat.inputs.libraries.scanning import LibraryScan
from sedcat.processors.emulators.library import integrate_luminosity
from sedcat.schemas.errors import SedcatError
from tests.support.libraries import (
    WAVELENGTH,
    compute_sed,
    read_stored_sed,
    write_power_law_library,
)

C_UM = 2.99792458e14
UNITS = {"wavelength_unit": "um", "flux_unit": "Jy"}


def read_library(path, format=None, **options):
    """Return the scan of a library, and its fluxes."""
    survey = LibraryScan("test", open_library(path, format, options))
    return survey, survey.load_library().flux


def write_parquet(tmp_path, **columns):
    pq.write_table(pa.table(columns), tmp_path / "library.parquet")
    return tmp_path / "library.parquet"


@pytest.fixture
def model_directory(tmp_path):
    (tmp_path / "models").mkdir()
    for peak in (10, 20, 40):
        np.savetxt(tmp_path / f"models/T{peak}.dat", np.c_[WAVELENGTH, compute_sed(peak, 2)[0]])
    return tmp_path / "models"


def test_import_is_idempotent_and_new_content_replaces(catalog, tmp_path):
    first = write_power_law_library(tmp_path / "a.parquet")
    assert catalog.add_library("Bob's", first).outcome == "added"
    manifest = (catalog.path / "manifest.json").read_text()
    pl.read_parquet(first).write_parquet(tmp_path / "b.parquet", row_group_size=5)
    assert catalog.add_library("Bob's", tmp_path / "b.parquet").outcome == "unchanged"
    assert (catalog.path / "manifest.json").read_text() == manifest

    assert catalog.add_library("Bob's", first, citation="Bob 2020").outcome == "unchanged"
    assert catalog.sql("SELECT citation FROM libraries").rows() == [("Bob 2020",)]

    catalog.add_library("other", first)
    assert "Replaced" in str(catalog.add_library("Bob's", write_power_law_library(first, scale=2)))
    assert_allclose(
        read_stored_sed(catalog, "Bob's", peak=10, slope=3)[1], 2 * compute_sed(10, 3)[0]
    )
    catalog.remove_library("Bob's")
    assert catalog.sql("SELECT library, count(*) FROM library_seds GROUP BY 1").rows() == [
        ("other", 24)
    ]
    with pytest.raises(SedcatError, match="Did you mean 'other'"):
        catalog.remove_library("othre")
    with pytest.raises(SedcatError, match="built-in"):
        catalog.add_library("torus", first)


def test_parquet_metadata_and_absolute_column(catalog, tmp_path):
    table = pq.read_table(write_power_law_library(tmp_path / "a.parquet", column="l_nu"))
    peak = table.schema[0].with_metadata({"unit": "um", "description": "Where it peaks"})
    schema = table.schema.set(0, peak).with_metadata({"citation": "Doe 2001"})
    pq.write_table(table.cast(schema), tmp_path / "a.parquet")
    catalog.add_library("a", tmp_path / "a.parquet")
    assert catalog.sql("SELECT absolute, n_seds, parameters, citation FROM libraries").rows() == [
        (True, 24, ["peak", "slope"], "Doe 2001")
    ]
    assert catalog.sql("FROM library_parameters").row(0)[1:] == (
        *("peak", 10, 100, "um", "Where it peaks"),
    )
    assert catalog.sql("SELECT count(f_nu), count(l_nu) FROM library_seds").row(0) == (0, 24)


def test_command_line(catalog, model_directory):
    arguments = [
        "add",
        "library",
        str(catalog.path),
        "mine",
        str(model_directory),
        "--pattern",
        "T{t}.dat",
    ]
    arguments += ["--wavelength-unit", "microns", "--flux-unit", "mJy", "--flux-column", "2"]
    assert "3 relative SEDs" in CliRunner().invoke(cli, arguments).output
    assert_allclose(read_stored_sed(catalog, "mine", t=20)[1], compute_sed(20, 2)[0] / 1000)
    assert CliRunner().invoke(cli, ["remove", "library", str(catalog.path), "mine"]).exit_code == 0
    assert catalog.sql("FROM libraries").is_empty()


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_archive_and_directory_have_the_same_digest(model_directory, tmp_path, kind):
    archive = tmp_path / shutil.make_archive(tmp_path / "packed", kind, model_directory)
    options = UNITS | {"pattern": "T{t}.dat"}
    assert (
        read_library(archive, **options)[0].digest
        == read_library(model_directory, **options)[0].digest
    )
    archive.write_bytes(archive.read_bytes()[:-1200])
    with pytest.raises(SedcatError, match="packed"):
        read_library(archive, **options)


@pytest.mark.parametrize(
    "text",
    [
        "1 2e-100\n2 3\n4 5\n",
        "\ufeffum,Jy\r\n1,2e-100\r\n2,3\r\n4,5\r\n",
        "My model\n\n4\t5 # last\r2\t3\r1\t2e-100\r\n\n",
        " 1.0D+00 2.0000-100\n 2.0D+00 3.0d0\n 4. 5.\n",
        'um;Jy\n"1";"2e-100"\n;\n2;3\n  \n4;5\n',
        "1 2e-100\n2 2\n2 4\n4 5\n",
    ],
)
def test_text_format_variants(tmp_path, text):
    (tmp_path / "one.txt").write_bytes(text.encode())
    survey, flux = read_library(tmp_path / "one.txt", **UNITS)
    assert survey.library.parameters == ()
    assert_allclose([survey.library.wavelength_um, flux[0]], [[1, 2, 4], [2e-100, 3, 5]])


@pytest.mark.parametrize(
    ("wavelength_unit", "flux_unit", "um", "f_nu"),
    [
        ("Angstrom", "erg/s/Angstrom", [1e-4, 2e-4], np.array([1e-4, 4e-4]) / C_UM),
        ("GHz", "W/Hz", [C_UM / 2e9, C_UM / 1e9], [1e7, 1e7]),
        ("um", "Lsun", [1, 2], np.array([1, 2]) * 3.828e33 / C_UM),
        ("nm", "W/m2/Hz", [1e-3, 2e-3], [1e26, 1e26]),
        ("um", "f_lambda", [1, 2], [1, 4]),
    ],
)
def test_units(tmp_path, wavelength_unit, flux_unit, um, f_nu):
    (tmp_path / "one.txt").write_text("1 1\n2 1\n")
    survey, flux = read_library(
        tmp_path / "one.txt", wavelength_unit=wavelength_unit, flux_unit=flux_unit
    )
    assert_allclose([survey.library.wavelength_um, flux[0]], [um, f_nu])


def test_custom_layout_file(model_directory, tmp_path):
    (tmp_path / "layout.toml").write_text(
        'pattern = "T{log_t}.dat"\nwavelength_unit = "um"\nflux_unit = "f_nu"\n'
        'parameters.log_t = { unit = "dex(K)", scale = 10, log10 = true }'
    )
    library = read_library(model_directory, str(tmp_path / "layout.toml"))[0].library
    assert_allclose(10 ** library.values[:, 0], [100, 200, 400])
    (tmp_path / "layout.toml").write_text('patern = "T{t}.dat"')
    with pytest.raises(SedcatError, match="Did you mean 'pattern'"):
        read_library(model_directory, str(tmp_path / "layout.toml"))


@pytest.mark.parametrize(
    ("pattern", "path", "numbers"),
    [
        ("a{x}.dat", "grid/ba1.dat", None),
        ("*{x}kpc", "HL0.35kpc", {"x": 0.35}),
        ("m_{x}_{x}", "m_1_2", None),
        ("m({x}).dat", "m(-1e-3).dat", {"x": -0.001}),
        ("m{x}-{y}.dat", "m1-2.dat", {"x": 1, "y": 2}),
        ("m{x}--{y}.dat", "m1---2.dat", {"x": 1, "y": -2}),
        ("m{x}{y}.dat", "m1-2.dat", {"x": 1, "y": -2}),
        ("v2.{x}.dat", "v2.15.dat", {"x": 15}),
        ("m*{x}.dat", "m_-2.dat", {"x": -2}),
        ("Av{x}_{y}.plot", "Av071._1.d4.plot", {"x": 71, "y": 1e4}),
        ("m{x}.dat", "m3.dat", {"x": 3}),
    ],
)
def test_patterns(pattern, path, numbers):
    assert match_pattern(pattern, path) == numbers


def test_resampling_conserves_continuum_and_line_flux(tmp_path):
    coarse, fine = WAVELENGTH, np.geomspace(1, 1000, 5000)
    line = np.zeros(5000)
    line[1234] = 1
    others = [np.geomspace(1, 1000, n) for n in (4000, 4001)]
    fluxes = [coarse**-3.0, line, *(w**0 for w in others)]
    path = write_parquet(
        tmp_path, t=[1, 2, 3, 4], wavelength_um=[coarse, fine, *others], f_nu=fluxes
    )
    survey, flux = read_library(path)
    common = survey.library.wavelength_um
    assert len(common) == 5000
    assert_allclose(flux[0], common**-3.0, rtol=0.01)
    assert_allclose(
        integrate_luminosity(common, flux[1]), integrate_luminosity(fine, line), rtol=0.002
    )


def test_empty_and_duplicate_seds_are_dropped_and_reported(tmp_path):
    fluxes = [[1.0, 2], [0, 0], [1, 2], [3, -1e-9]]
    path = write_parquet(tmp_path, t=[1, 2, 1, 3], wavelength_um=[[1, 2]] * 4, f_nu=fluxes)
    survey, flux = read_library(path)
    assert (survey.library.values.tolist(), flux.tolist()) == ([[1], [3]], [[1, 2], [3, 0]])
    assert "Row 2 of" in survey.notes[0]
    assert "1 exact repeats" in survey.notes[1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"f_nu": [[1, 2], [1, None]]}, "Row 2 .* missing or infinite flux at 2 um"),
        ({"f_nu": [[1, 2], [-30, -31]]}, "Row 2 .* negative flux"),
        ({"f_nu": [[1, 2], [1]]}, "Row 2 .* 2 wavelengths and 1 fluxes"),
        ({"f_nu": [[1, 2], None]}, "Row 2 .* 2 wavelengths and 0 fluxes"),
        ({"f_nu": [[0, 0], [0, 0]]}, "no SED with any flux"),
        ({"f_nu": [1, 2]}, "list columns"),
        ({"l_nu": [[1, 2], [1, 2]]}, "either f_nu"),
        ({"wavelength_um": [[1, 2], [0, 2]]}, "Row 2 .* all positive"),
        ({"wavelength_um": [[1, 2], [1, 20]]}, "Row 1 .* has 1-2 um"),
        ({"t": [1, None]}, "Row 2 .* no valid value of t"),
        ({"t": [1, 1]}, r"same parameters \(t\): Row 1 .*; Row 2"),
        ({"t": [1, 1], "f_nu": [[1, 0], [0, 2]]}, "same parameters"),
        ({"t": [1, 1], "f_nu": [[1, 2], [1.01, 2]]}, "same parameters"),
        ({"t": ["a", "b"]}, "Add a numeric parameter"),
        ({"area": [1, 4]}, "t, area do not vary independently"),
        ({"log_l": [1, 2]}, "Rename the parameter 'log_l'"),
    ],
)
def test_bad_parquet(tmp_path, changes, message):
    columns = {"t": [1, 2], "wavelength_um": [[1, 2]] * 2, "f_nu": [[1, 2], [3, 4]]}
    with pytest.raises(SedcatError, match=message):
        read_library(write_parquet(tmp_path, **columns | changes))


@pytest.mark.parametrize(
    ("options", "text", "message"),
    [
        ({"pattern": ()}, None, "holds several files"),
        ({"pattern": "X{t}.dat"}, None, "names like .*T10.dat"),
        ({"flux_unit": None}, None, "flux_unit are required"),
        ({"flux_unit": "ABmag"}, None, "not a linear unit"),
        ({"wavelength_unit": "Jy"}, None, "not a wavelength"),
        ({"absolute": True}, None, "--distance-mpc"),
        ({"flux_column": 3}, None, "columns 1, 3 of .*T10.dat"),
        ({}, "1 2\n2 *****\n", r"T20.dat.*\*\*\*"),
        ({}, "1,5 2,5\n2,5 3,5\n", "T20.dat"),
        ({}, "", "T20.dat"),
        ({}, "um,Jy\n,2\n1,3\n1000,4\n", "T20.dat"),
        ({}, "nan 2\n1 3\n1000 4\n", "T20.dat needs at least two wavelengths, all positive"),
        ({}, "1 2\n500 3\n", "T20.dat has 1-500 um"),
        ({}, "1 2\n1000 3\n1 4\n1000 5\n", "T20.dat repeats its wavelengths"),
    ],
)
def test_bad_text(model_directory, options, text, message):
    if text is not None:
        (model_directory / "T20.dat").write_text(text)
    with pytest.raises(SedcatError, match=message):
        read_library(model_directory, **UNITS | {"pattern": "T{t}.dat"} | options)


def test_unread_model_files_are_named(catalog, model_directory):
    for name in ("T15b.dat", "Tx.dat", "README", ".T30.dat"):
        (model_directory / name).write_text("1 2\n1000 3\n")
    result = catalog.add_library("mine", model_directory, pattern="T{t}.dat", **UNITS)
    assert result.unread_files == ("models/T15b.dat", "models/Tx.dat")
    assert "\n  models/T15b.dat\n  models/Tx.dat" in str(result)


def test_row_number_column_is_rejected(tmp_path):
    path = write_power_law_library(tmp_path / "a.parquet")
    pl.read_parquet(path).with_row_index("id").write_parquet(path)
    with pytest.raises(SedcatError, match="id, peak, slope do not vary independently"):
        read_library(path)


def test_failed_import_keeps_the_existing_library(catalog, tmp_path):
    path = write_power_law_library(tmp_path / "a.parquet")
    catalog.add_library("a", path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(SedcatError, match=r"Cannot read .*a\.parquet"):
        catalog.add_library("a", path)
    assert catalog.sql("SELECT count(*) FROM library_seds").item() == 24
