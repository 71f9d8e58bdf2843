import numpy as np
import polars as pl
import pytest

from sedcat import SedcatError
from tests.support.inputs import query_rows

POINTS = "SELECT band, wavelength_um, flux_jy, error_jy, limit_sigma FROM photometry ORDER BY ALL"
W1, PSW = ("wise_w1", None, 0.35, 0.01, None), ("herschel_spire_250", None, 0.12, None, 3)


def assert_points(catalog, expected):
    found = query_rows(catalog, POINTS)
    assert [point[0] for point in found] == [point[0] for point in expected]
    values = (np.array([point[1:] for point in points], float) for points in (found, expected))
    np.testing.assert_allclose(*values, rtol=1e-4)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("object,band,flux_jy,error_jy,limit_sigma\na,wise_w1,.35,.01,\na,PSW,.12,,3", {}),
        ("Name;Filter;Flux (mJy);Err\na;W1;350,0;10\na;SPIRE250;< 120;", {}),
        ("id band flux err limit\na W1 350 10 0\na PSW 120 nan 1", {"flux_unit": "mJy"}),
        ("name,band,flux,err,unit\na,W1,350,10,mJy\na,PSW,<.12,,Jy", {}),
        ("name,z,z_err,W1,W1_err,PSW,PSW_err\na,1,.1,.35,.01,<.12,", {"flux_unit": "Jy"}),
        ("name,W1_mJy,e_W1,l_PSW,PSW_Jy,e_PSW\na,350,10,<,.12,", {}),
        ("name,f_W1,ferr_W1,f_PSW,ferr_PSW\na,.35,.01,≤.12,", {"flux_unit": "Jy"}),
        ("name,W1_flux,W1_flux_err,PSW (Jy),PSW_err\na,350,10,<.12,", {"flux_unit": "mJy"}),
        ("name,W1_Jy,W1_err,W1_flag,PSW_Jy,PSW_flag\na,.35,.01,A,.12,<", {}),
        ("name,band,flux_jy,err,flag\na,W1,.35,.01,\na,PSW,.12,,UL", {}),
        (
            "name,band,flux_jy,err\na,W1,.35,.01\na,PSW,.12,-99\na,W2,-99,-99",
            {"missing": [-99], "limits": "negative-error"},
        ),
        ("name,W1_Jy,W1_err,PSW_Jy,PSW_err\na,.35,.01,0,.12", {"limits": "zero-flux"}),
        ("name,W1_Jy,W1_err,PSW_Jy,PSW_err\na,.35,.01,,.12", {"limits": "blank-flux"}),
        ("name,W1_Jy,W1_err,PSW_Jy,PSW_err\na,.35,.01,.12,", {"limits": "blank-error"}),
        ("name,W1_Jy,W1_err,PSW_Jy,PSW_err\na,.35,.01,.12,-1", {"limits": "negative-error"}),
        ("name,band,flux_jy,err\na,W1,.35,.01\na,PSW,<.12,\na,W2,-99,-99", {"missing": [-99]}),
        (
            "name,band,flux_jy,err\na,A,.35,.01\na,PSW,<.12,\na,x1,1,1\na,x2,1,1",
            {"bands": {"A": "W1"}, "ignore_bands": ["x*"]},
        ),
    ],
)
def test_layouts_and_conventions_give_the_same_points(catalog, write, text, options):
    catalog.add_photometry(write(text), **options)
    assert_points(catalog, [PSW, W1])


@pytest.mark.parametrize(
    "text",
    [
        "# id redshift wise.W1 wise.W1_err PSW PSW_err W2 W2_err W3 W3_err\n"
        "a 1 350 10 120 -40 -9999 -9999 5 0",
        "# run 3 1 0\nID z_min z_max d E(B-V) W1 eW1 PSW ePSW W2 eW2 mass\n"
        "a 1 1 0 0 350000 10000 120000 -40000 -999 -999 10",
    ],
    ids=["cigale", "bayesed"],
)
def test_other_codes_inputs_are_read_by_their_own_conventions(catalog, write, text):
    catalog.add_photometry(write(text))
    catalog.add_objects(write(text))
    assert_points(catalog, [(*PSW[:3], 0.04, 3), W1])
    assert query_rows(catalog, "SELECT object, redshift, distance_mpc FROM objects") == [
        ("a", 1, None)
    ]


def test_magnitudes(catalog, write):
    catalog.add_photometry(write("name,band,abmag,mag_err\na,sdss_g0,16.4,.1\na,sdss_r0,>18.9,"))
    vega = write("name,J_2MASS_mag,J_2MASS_mag_err,PSW_mJy,PSW_err\na,10,.1,50,5", "vega.csv")
    with pytest.raises(SedcatError, match="ABmag or Vegamag"):
        catalog.add_photometry(vega)
    catalog.add_photometry(vega, flux_unit="Vegamag")
    # Cohen et al. 2003 give 1594 Jy for J = 0.
    assert_points(
        catalog,
        [
            ("herschel_spire_250", None, 0.05, 0.005, None),
            ("sdss_g0", None, 1e-3, 0.0921e-3, None),
            ("sdss_r0", None, 1e-4, None, 3),
            ("twomass_J", None, 0.1594, 0.1594 * 0.0921, None),
        ],
    )


def test_points_at_a_wavelength_and_nu_f_nu(catalog, write):
    nu_70 = 2.99792458e14 / 70
    text = f"object,band,freq_ghz,flux (W/m2)\na,,299.792458,2.99792458e-15\na,P70,,{nu_70 * 2e-26}"
    catalog.add_photometry(write(text + "\na,alma,,2.99792458e-15"), bands={"alma": "3mm"})
    expected = [("herschel_pacs_70", None, 2), (None, 1000, 1), (None, 3000, 3)]
    assert_points(catalog, [(*point, None, None) for point in expected])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("object,band,flux_jy\na,PACS71,1", "'PACS71': did you mean herschel_pacs_70"),
        ("object,W1_Jy,PACS71_Jy\na,1,1", "'PACS71_Jy'"),
        ("object,g_Jy,r_Jy,i_Jy,z_Jy\na,1,1,1,1", "'z_Jy'"),
        ("object,W1,W1_err\na,1,.1", "--flux-unit"),
        ("object,band,flux_jy\na,W1,-99", "line 2: '-99' .* --missing=-99"),
        ("object,band,flux_jy,error_jy\na,W1,1,-999", "--missing=-999"),
        ("object,band,abmag\na,W1,99", "--missing=99"),
        ("object,band,flux_jy,error_jy\na,W1,1,-.2", "--limits negative-error"),
        ("object,W1_Jy,W1_err\na,0,.1", "--limits zero-flux"),
        ("object,band,flux_jy\na,W1,<-1", "cannot be an upper limit"),
        ("object,band,flux_jy,limit\na,W1,1,maybe", "whether the flux is a limit"),
        ("object,band,flux_jy,limit_sigma\na,W1,1,-3", "not a number of sigma"),
        ("object,band,wavelength_um,flux_jy\na,,,1", "no wavelength"),
        ("object,band,vegamag\na,PSW,1", "Vega zero point"),
        ("object,band,flux_jy\na,W1,1\nA,wise_w1,2", "a, wise_w1: line 2, line 3"),
        ("object,redshift\na,1", "no fluxes"),
        ("object,band,wavelength_um,flux_jy\na,W1,0.29,1", "far from the row's filter"),
        ("object,rest_wavelength_um,flux_jy\na,10,1", "observed wavelengths"),
    ],
)
def test_refusals(empty, write, text, message):
    with pytest.raises(SedcatError, match=rf"(?s)table\.csv.*{message}"):
        empty.add_photometry(write(text))
    assert query_rows(empty, POINTS) == []


def test_zero_and_negative_fluxes_are_data_in_the_plain_table(catalog):
    table = {"object": "a", "band": ["W1", "W2"], "flux_jy": [0, -0.1], "error_jy": 0.1}
    catalog.add_photometry(pl.DataFrame(table, strict=False))
    np.testing.assert_array_equal(
        query_rows(catalog, "SELECT flux_jy FROM photometry"), [[0], [-0.1]]
    )


def test_copies_corrections_and_conflicts(catalog, write):
    def get_fluxes():
        return query_rows(catalog, "SELECT object, band, flux_jy FROM photometry ORDER BY ALL")

    head = "object,band,flux_jy\n"
    catalog.add_photometry(write(head + "a,W1,.0123\na,W2,2\na,W3,3\nb,W1,4"))
    assert catalog.add_photometry(write("name,W1_mJy\nA,12.3", "copy.csv")).unchanged == 1

    summary = catalog.add_photometry(write(head + "a,W1,.0123\na,W2,5"))
    assert "Replaced: a wise_w2" in str(summary)
    assert "no longer in the file: a wise_w3" in str(summary)
    corrected = [("a", "wise_w1", 0.0123), ("a", "wise_w2", 5), ("b", "wise_w1", 4)]
    assert get_fluxes() == corrected

    conflicting = write(head + "b,W1,6\nb,W2,7", "other.csv")
    with pytest.raises(SedcatError, match=r"(?s)b, wise_w1: 6 Jy in line 2, 4 Jy from.*--replace"):
        catalog.add_photometry(conflicting)
    assert get_fluxes() == corrected
    catalog.add_photometry(conflicting, replace=True)
    assert get_fluxes() == [*corrected[:2], ("b", "wise_w1", 6), ("b", "wise_w2", 7)]

    catalog.add_photometry(write(head + "a,W1,\nc,W1,1"))
    assert [point[0] for point in get_fluxes()] == ["b", "b", "c"]


def test_a_misspelt_mapping_is_not_ignored(catalog, write):
    with pytest.raises(SedcatError, match="no band is called 'w1'"):
        catalog.add_photometry(write("name,W1_Jy\na,1"), bands={"w1": "uvot_w1"})


def test_the_significance_of_a_limit(catalog, write):
    path = write("name,band,flux_jy,err,limit_sigma\na,W1,<1,,\na,W2,<1,.25,\na,W3,1,,2")
    query = "SELECT limit_sigma FROM photometry ORDER BY band"
    for given, expected in ((None, [(3,), (4,), (2,)]), (5, [(5,), (5,), (2,)])):
        catalog.add_photometry(path, limit_sigma=given)
        assert query_rows(catalog, query) == expected


def test_a_large_negative_flux_is_data_to_bayesed(catalog, write):
    catalog.add_photometry(write("# r 1 0 0\nID z_min z_max d E(B-V) PSW e\na 1 1 0 0 -2000 5000"))
    assert_points(catalog, [("herschel_spire_250", None, -0.002, 0.005, None)])


def test_band_and_wavelength_columns_together(catalog, write):
    text = "object,band,wavelength_um,flux_jy\na,PACS70,70,1\na,W1,3.4,2\na,PSW,,3\na,,1300,4"
    catalog.add_photometry(write(text))
    expected = [("herschel_pacs_70", None), ("wise_w1", None), ("herschel_spire_250", None)]
    query = "SELECT band, wavelength_um FROM photometry ORDER BY flux_jy"
    assert query_rows(catalog, query) == [*expected, (None, 1300)]


def test_a_user_defined_filter(catalog, write):
    curve = write("wavelength_um,response\n9,0\n9.5,1\n10.5,1\n11,0", "curve.csv")
    catalog.add_filter("my_N", curve, detector="photon")
    catalog.add_photometry(write("name,MY-N (Jy)\na,2"))
    assert_points(catalog, [("my_N", None, 2, None, None)])
