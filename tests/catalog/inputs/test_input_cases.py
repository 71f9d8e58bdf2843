"""Small tables in the layouts of archives and surveys, with the values that each must give."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from sedcat import SedcatError
from sedcat.cli import inputs  # noqa: F401
from sedcat.cli.common import cli
from tests.support.inputs import assert_photometry, query_rows

CASES = Path(__file__).parents[2] / "fixtures/input_cases"
# Wright et al. 2010, Jarrett et al. 2011 and Cohen et al. 2003.
ZERO_POINTS_JY = {"wise_w1": 306.682, "wise_w3": 29.045, "wise_w4": 8.284, "twomass_J": 1594}


def get_case(number):
    [path] = CASES.glob(f"{number}_*")
    return path


def convert_vega(band, magnitude, error=None):
    flux = ZERO_POINTS_JY[band] * 10 ** (-0.4 * magnitude)
    return (band, flux, None, 2) if error is None else (band, flux, flux * error / 1.08574, None)


def get_objects(catalog):
    return [
        row[0] for row in query_rows(catalog, "SELECT DISTINCT object FROM photometry ORDER BY 1")
    ]


@pytest.mark.parametrize("options", [{}, {"flux_unit": "Vegamag"}])
def test_01_wise_null_sigma_is_a_limit(catalog, options):
    catalog.add_photometry(get_case("01"), ignore_bands="W2", **options)
    expected = [convert_vega("wise_w3", 12.305), convert_vega("wise_w4", 8.902)]
    assert_photometry(catalog, [convert_vega("wise_w1", 15.204, 0.041), *expected], "Kestrel2")


def test_02_gator_default_columns(catalog):
    catalog.add_photometry(get_case("02"), flux_unit="Vegamag")
    expected = [convert_vega("twomass_J", 15.221, 0.061), convert_vega("wise_w1", 13.512, 0.025)]
    assert_photometry(catalog, expected, "J010203.04+050607.0")


def test_03_mrt_with_a_final_newline(catalog):
    assert catalog.add_objects(get_case("03")).added == 2
    catalog.add_photometry(get_case("03"))
    assert_photometry(catalog, [("wise_w3", 0.0012, None, 3), ("wise_w3", 0.0125, 45e-5, None)])


def test_04_a_lower_limit_is_dropped_and_counted(catalog):
    summary = catalog.add_photometry(get_case("04"), bands={"24": "MIPS24"}, flux_unit="Vegamag")
    assert summary.tallies["Lower limits dropped"] == 1
    found = query_rows(catalog, "SELECT object, limit_sigma FROM photometry ORDER BY 1")
    assert found == [("Kestrel 1", None), ("Kestrel 2", 3)]


def test_05_minus_one_is_a_placeholder(catalog):
    with pytest.raises(SedcatError, match="--missing=-1"):
        catalog.add_photometry(get_case("05"), flux_unit="mJy")
    assert catalog.add_photometry(get_case("05"), flux_unit="mJy", missing=-1).added == 10


@pytest.mark.parametrize("bands", [{}, {"g": "panstarrs_g", "3.6": "IRAC1", "250": "PSW"}])
def test_06_instruments_in_brackets(catalog, bands):
    catalog.add_photometry(get_case("06"), flux_unit="mJy", bands=bands)
    fluxes = {"panstarrs_g": 0.6, "sdss_z0": 2.9, "twomass_J": 5.1, "spitzer_irac_ch1": 24}
    fluxes |= {"spitzer_mips_24": 170, "herschel_spire_250": 310}
    assert_photometry(catalog, [(band, mjy / 1e3, None, None) for band, mjy in fluxes.items()])


def test_06b_a_z_band_is_not_a_redshift(empty):
    with pytest.raises(SedcatError, match=r"'z\(SDSS\)' may be the redshift or a band"):
        empty.add_objects(get_case("06b"))


def test_06c_an_instrument_is_not_a_unit(catalog):
    catalog.add_photometry(get_case("06c"), flux_unit="mJy", missing=-1)
    fluxes = {"wise_w1": 0.0215, "wise_w3": 0.088, "wise_w4": 0.16}
    assert_photometry(catalog, [(*item, None, None) for item in fluxes.items()], "Kestrel 1")


@pytest.mark.parametrize("bands", [{}, {"S60_IRAS": "IRAS60", "S100_IRAS": "IRAS100"}])
def test_07_s_and_e_columns(catalog, bands):
    catalog.add_photometry(get_case("07"), flux_unit="Jy", bands=bands)
    assert_photometry(catalog, [("iras_60", 1.85, 0.05, None), ("iras_100", 3.4, 0.17, None)])


@pytest.mark.parametrize("bands", [{}, {"F18": "IRAC1", "F325": "MIPS24"}])
def test_08_eazy(catalog, bands):
    catalog.add_photometry(get_case("08"), flux_unit="uJy", bands=bands)
    expected = [("spitzer_irac_ch1", 12.5e-6, 4e-7, None), ("spitzer_mips_24", 21e-5, 9e-6, None)]
    assert_photometry(catalog, expected, "1")
    catalog.add_objects(get_case("08"))
    assert query_rows(catalog, "SELECT redshift FROM objects ORDER BY object") == [
        (None,),
        (1.025,),
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"format": "magphys"},
        {"flux_unit": "Jy"},
        {"flux_unit": "Jy", "columns": {"object": 1}, "missing": -99},
        {"flux_unit": "Jy", "columns": {"object": 1}, "missing": -99, "only_mapped": True}
        | {"error_columns": {3: 4, 5: 6, 7: 8}},
    ],
)
def test_09_magphys(catalog, options):
    bands = {"3": "IRAC1", "5": "MIPS24", "7": "PACS100"}
    assert catalog.add_photometry(get_case("09"), bands=bands, **options).added == 5
    expected = [("spitzer_irac_ch1", 12e-5, 5e-6, None), ("spitzer_mips_24", 31e-5, 14e-6, None)]
    assert_photometry(catalog, expected, "11")


def test_10_aperture_columns(catalog):
    with pytest.raises(SedcatError, match=r"(?s)unknown bands.*'Ks_FLUX_APER3'.*'J_FLUX_APER3'"):
        catalog.add_photometry(get_case("10"))
    bands = {"Ks_FLUX_APER3": "vista_vircam_Ks", "J": "vista_vircam_J"}
    catalog.add_photometry(get_case("10"), bands=bands)
    expected = [("vista_vircam_Ks", 115e-7, 2e-7, None), ("vista_vircam_J", 65e-7, 1e-7, None)]
    assert_photometry(catalog, [*expected, ("galex_NUV", 8e-7, 1e-7, None)], "1")


@pytest.mark.parametrize(
    ("repeats", "w4"),
    [
        ("best", [(0.131, 0.004)]),
        ("keep", [(0.131, 0.004), (0.128, 0.005)]),
        ("mean", [((0.131 * 25 + 0.128 * 16) / 41, 0.02 / 41**0.5)]),
    ],
)
def test_11_vizier_photometry_viewer(catalog, repeats, w4):
    with pytest.raises(SedcatError, match="--repeats"):
        catalog.add_photometry(get_case("11"), object="Kestrel")
    catalog.add_photometry(get_case("11"), object="Kestrel", repeats=repeats)
    expected = [("wise_w3", 0.0412, 0.0011, None), ("iras_60", 1.85, None, None)]
    assert_photometry(catalog, expected + [("wise_w4", *values, None) for values in w4])


def test_11b_a_record_key_is_not_an_object(empty):
    with pytest.raises(SedcatError, match="--object"):
        empty.add_photometry(get_case("11b"))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"object": "Kestrel 1", "wavelength_unit": "Hz"}
        | {"columns": {"wavelength": "Frequency", "error": "NED Uncertainty", "unit": "NED Units"}},
    ],
)
def test_12_ned(catalog, options):
    assert catalog.add_photometry(get_case("12"), **options).tallies["Line fluxes dropped"] == 1
    expected = [("spitzer_mips_24", 0.041, 0.002, None), ("herschel_spire_250", 0.061, 0.007, None)]
    assert_photometry(catalog, [*expected, ("herschel_pacs_160", 0.035, None, 3)], "Kestrel 1")


def test_13_older_cigale_names(catalog):
    catalog.add_photometry(get_case("13"))
    expected = [("sdss_u0", 12e-6, 2e-6, None), ("wise_w3", 0.0035, 2e-4, None)]
    expected += [
        ("herschel_spire_250", 0.041, 0.006, None),
        ("herschel_spire_500", 0.018, 0.006, 3),
    ]
    assert_photometry(catalog, expected)


def test_14_an_unknown_band_without_errors(empty):
    with pytest.raises(SedcatError, match=r"(?s)unknown bands.*LABOCA"):
        empty.add_photometry(get_case("14"), flux_unit="mJy")


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        ("15", [(5, 1.2, 0.1), (6, 1.9, 0.1), (7, 2.4, 0.2)]),
        ("16", [(5, 0.02, None), (10, 0.05, None), (20, 0.2, None)]),
    ],
)
def test_15_and_16_spectrum_headings(catalog, number, expected):
    catalog.add_spectra(get_case(number))
    assert query_rows(catalog, "SELECT wavelength_um, flux_jy, error_jy FROM spectra") == expected


def test_17_an_angular_distance_is_a_user_column(catalog):
    catalog.add_objects(get_case("17"))
    query = 'SELECT redshift, distance_mpc, "Distance (arcmin)" FROM objects'
    assert query_rows(catalog, query) == [(0.021, None, 0.12)]


@pytest.mark.parametrize(
    "options", [{}, {"columns": {"object": "IRAS"}, "bands": {"12": "IRAS12", "60": "IRAS60"}}]
)
def test_18_iras_quality_1_is_a_limit(catalog, options):
    catalog.add_photometry(get_case("18"), **options)
    expected = [("iras_12", 0.115, None, 3), ("iras_60", 1.85, 0.111, None)]
    assert_photometry(catalog, expected, "F00001+0001")


def test_19_vizier_allwise(catalog):
    catalog.add_photometry(get_case("19"))
    expected = [convert_vega("wise_w1", 15.204, 0.041), convert_vega("wise_w4", 8.902)]
    assert_photometry(catalog, expected, "J0102+0506")


def test_19b_a_row_of_magnitude_units(catalog):
    catalog.add_photometry(get_case("19b"), flux_unit="Vegamag")
    assert_photometry(catalog, [convert_vega("wise_w1", 15.2, 0.04)], "A")


def test_20_help_flags(catalog):
    assert "dropped as flagged" in str(catalog.add_photometry(get_case("20")))
    expected = [("spitzer_irac_ch1", 45e-6, 1e-6, None), ("spitzer_mips_24", 31e-5, 15e-6, None)]
    assert_photometry(catalog, expected, "HELP_J1")
    catalog.add_photometry(get_case("20"), keep_flagged=True)
    assert_photometry(catalog, [*expected, ("herschel_spire_250", 0.021, 0.003, None)])


def test_21_unused_flags_are_reported_and_can_select_rows(catalog):
    assert "not applied (select rows with --where): flags" in str(
        catalog.add_spectra(get_case("21"))
    )
    catalog.add_spectra(get_case("21"), where="flags & 1 = 0")
    fluxes = query_rows(catalog, "SELECT flux_jy * 1e6 FROM spectra")
    np.testing.assert_allclose(fluxes, [[850], [990], [700]])


def test_25_a_workbook(catalog):
    catalog.add_objects(get_case("25"))
    assert query_rows(catalog, "SELECT object, redshift FROM objects") == [("Kestrel 1", 0.02)]


def test_26_a_rest_frame_comment(empty):
    with pytest.raises(SedcatError, match="--frame rest or --frame observed"):
        empty.add_photometry(get_case("26"))


def test_28_an_infinite_error_drops_the_point(catalog):
    assert "infinite error: 1" in str(catalog.add_photometry(get_case("28")))
    assert_photometry(catalog, [("wise_w1", 0.0032, 1e-4, None), ("wise_w3", 0.038, 1e-3, None)])


def test_30_two_vizier_tables(catalog):
    with pytest.raises(SedcatError, match="holds 2 tables"):
        catalog.add_objects(get_case("30"))
    for number in (1, 2):
        catalog.add_objects(get_case("30"), hdu=number)
    assert query_rows(catalog, "SELECT redshift, VT FROM objects") == [(0.02, 13.1)]


@pytest.mark.parametrize("options", [{"ignore_bands": "*"}, {"only_mapped": True}])
def test_32_a_mapped_band_survives_a_wildcard(catalog, options):
    catalog.add_photometry(get_case("02"), bands={"w1mpro": "W1"}, **options)
    assert_photometry(catalog, [convert_vega("wise_w1", 13.512, 0.025)])


@pytest.mark.parametrize(
    ("number", "problems"),
    [
        ("04", ["unknown bands", "--flux-unit"]),
        ("05", ["--flux-unit", "placeholder"]),
        ("09", ["unknown bands", "--flux-unit"]),
        ("11", ["no object column", "different values"]),
    ],
)
def test_an_error_lists_every_problem_and_a_command_that_works(catalog, number, problems):
    with pytest.raises(SedcatError) as error:
        catalog.add_photometry(get_case(number))
    *report, command = str(error.value).splitlines()
    assert all(problem in "".join(report) for problem in problems)
    result = CliRunner().invoke(cli, shlex.split(command)[1:])
    assert result.output.startswith("Added")
    assert get_objects(catalog)
