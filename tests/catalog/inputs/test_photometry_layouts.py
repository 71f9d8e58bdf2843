"""Column pairing, ancillary columns, conventions and frames, tested on the reader alone."""

import numpy as np
import polars as pl
import pytest

from sedcat import SedcatError
from sedcat.inputs.options import ReadOptions
from sedcat.inputs.photometry.bands import BandResolver
from sedcat.inputs.photometry.reading import read_photometry
from sedcat.inputs.summary import ImportSummary
from sedcat.inputs.tables.sources import read_table
from tests.support.inputs import read_spectrum


@pytest.fixture
def read(write):
    """Returns the sorted points of a text, and the summary. Every object has redshift 1."""

    def read_text(text, **options):
        table, summary = read_table(write(text), ReadOptions(**options)), ImportSummary("point")
        points = read_photometry(
            table, BandResolver({}, table), lambda names: pl.Series([1.0] * len(names)), summary
        )
        frame = points.frame.sort("flux_jy").drop("row", "object_index")
        rows = frame.with_columns(pl.col(pl.Float64).round_sig_figs(4)).rows()
        return [(band or um, *rest) for band, um, *rest in rows], str(summary)

    return read_text


@pytest.mark.parametrize(
    "header",
    [
        "F24,E24,F70,E70",
        "f24,ef24,f70,ef70",
        "S24,dS24,S70,dS70",
        "24_FLUX_APER3,24_FLUXERR_APER3,70_FLUX_APER3,70_FLUXERR_APER3",
        "flux_24,flux_error_24,flux_70,flux_error_70",
        "S24,err,S70,err",
        "S24,err.1,S70,err.2",
        "F24,unc_a,F70,unc_b",
    ],
)
def test_errors_are_paired(read, header):
    points, _ = read(f"name,{header}\na,1,.1,2,.2", flux_unit="Jy", bands={24: "MIPS24", 70: "P70"})
    assert points == [("spitzer_mips_24", 1, 0.1, None), ("herschel_pacs_70", 2, 0.2, None)]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("name,W1,W2,e_W2,e_W1\na,1,2,.2,.1", {}),
        ("name,WISE_S3.4,WISE_S4.6,WISE_E3.4,WISE_E4.6\na,1,2,.1,.2", {}),
        ('name|band|flux|err|note\na|W1|1|.1|8" aperture\na|W2|2|.2|r=9"', {}),
        ("name,W1,W2\na,1 ± 0.1,2+/-0.2", {}),
        ("name,flux_w1,flux_w2,flux_ivar_w1,flux_ivar_w2\na,1,2,100,25", {}),
        ("name,W1,W2,p,q\na,1,2,.1,.2", {"error_columns": {"W1": "p", "W2": "q"}}),
        ("name,W1,W1_err,W1_mag,W1_mag_err,W2,W2_err\na,1,.1,9,1,2,.2", {}),
        (
            "name,W1,W1_err,W2,W2_err,w1snr,nb,logLTIR,logLTIR_err,Mstar\na,1,.1,2,.2,9,1,11,.1,3e9",
            {},
        ),
        ("name,W1,W1_err,W2,W2_err,snr\na,1,.1,2,.2,9\nb,5,1,6,1,2", {"where": "snr > 3"}),
        ("Source,band,flux,err\nAllWISE,W1,1,.1\nSmith+20,W2,2,.2", {"object": "a"}),
        ("name,band,flux,err,unit\na,W1,1,.1,\na,W2,2,.2,\na,W3,3,1,Jy km/s\na,W4,>4,,", {}),
        ("7 1 .1 2 .2 3 .3 3 0.5\n", {"bands": {2: "W1", 4: "W2", 6: "W3"}}),  # LePhare's context.
    ],
)
def test_layouts_give_the_same_points(read, text, options):
    points, _ = read(text, flux_unit="Jy", **options)
    assert points == [("wise_w1", 1, 0.1, None), ("wise_w2", 2, 0.2, None)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "pscname,fnu_12,fnu_60,fqual_12,fqual_60,relunc_12,relunc_60\nx,.25,2,1,3,0,10",
            [("iras_12", 0.25, None, 3), ("iras_60", 2, 0.2, None)],
        ),
        (
            "designation,j_m,j_msigcom,k_m,k_msigcom,ph_qual\nx,10,,10,,FXU",
            [("twomass_Ks", 0.06667, None, 2), ("twomass_J", 0.1594, None, None)],
        ),
        (
            "name,S65,e_S65,q_S65,S90,e_S90,q_S90\nx,1,.1,1,2,.2,3",
            [("akari_fis_wides", 2, 0.2, None)],
        ),
        (
            "# Id W1_Jy W1_err W2_Jy W2_err W3_Jy W3_err context zspec\n1 1 .1 2 -1 -99 -99 0 -99",
            [("wise_w1", 1, 0.1, None), ("wise_w2", 2, None, 3)],
        ),
    ],
    ids=["iras", "2mass", "akari", "lephare"],
)
def test_archive_flags(read, text, expected):
    assert read(text)[0] == expected


def test_flux_unit_does_not_override_an_archive_in_a_cross_match(read):
    points, _ = read("name,sdss_g_mag,w1mpro,w1sigmpro\na,16.4,10,", flux_unit="ABmag")
    assert points == [("sdss_g0", 1e-3, None, None), ("wise_w1", 0.03067, None, 2)]


def test_a_bayesed_magnitude_limit_encodes_its_significance(read):
    text = f"# r 1 0 0\nID z_min z_max d E(B-V) W1 eW1\na 1 1 0 0 16.4 {-1.08574 / 5}"
    assert read(text, flux_unit="ABmag")[0] == [("wise_w1", 1e-3, 2e-4, 5)]


def test_a_band_without_a_filter_uses_its_wavelength(read):
    points, summary = read("object,band,wavelength_um,flux_jy\na,LABOCA,870,1\na,1.4GHz,,2")
    assert points == [(870, 1, None, None), (214100, 2, None, None)]
    assert "fitted at one wavelength: LABOCA, 1.4GHz" in summary


@pytest.mark.parametrize(
    ("unit", "flux_frame", "expected"),
    [("Jy", None, 1), ("Jy", "rest", 2), ("1e-26 W/m2", None, 20 / 2.99792458e14)],
)
def test_rest_frame_photometry(read, unit, flux_frame, expected):
    text = "object,wavelength_um,flux\na,10,1"
    points, _ = read(text, flux_unit=unit, frame="rest", flux_frame=flux_frame)
    np.testing.assert_allclose(points[0][:2], [20, expected], rtol=1e-3)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Source,band,flux_jy\nAllWISE,W1,1\nSmith+20,PSW,2", {}, "--object"),
        ("id,wavelength_um,flux_jy\n1,5,1\n2,3,1\n3,9,1", {}, "--object"),
        ("name,W1_Jy\na,1", {"frame": "rest"}, "needs a wavelength column"),
        ("name,F4.5_Jy\na,1", {}, "did you mean spitzer_irac_ch2\\?"),
        ("name,S250_Jy\na,1", {}, "did you mean herschel_spire_250\\?"),
        ("name,band,wavelength_um,flux_jy\na,PACS71,,1", {}, "did you mean herschel_pacs_70"),
        ("name,W1_Jy\na,-9.5\nb,-9.5", {}, "--missing=-9.5"),
        ("name,W1_Jy,W1_err\na,-1,-1", {}, "--missing=-1"),
        ("a 1 .1 2", {"bands": {2: "W1"}, "columns": {"object": 1}}, "--error-column 2=3"),
        ("name,W1_Jy\na,1", {"where": "snr > 3"}, "--where.*snr"),
        ("name,W1_Jy\na,1", {"where": "W1_Jy > 3"}, "selects no row"),
    ],
)
def test_ambiguous_tables_are_refused(read, text, options, message):
    with pytest.raises(SedcatError, match=message):
        read(text, **options)


def test_unused_quality_flags_are_named(read):
    _, summary = read("name,W1_Jy,W1_flag,W2_Jy,q_W2\na,1,0,2,3")
    assert "(select rows with --where): q_W2." in summary


def test_a_source_column_does_not_split_a_spectrum(write):
    head = "# Column 1: Wavelength (um)\n# Column 2: f_nu (Jy)\n# Column 3: Source\n"
    path = write(head + "5 1 0\n6 2 0\n7 3 1\n8 4 0\n9 5 1\n")
    with pytest.raises(SedcatError, match="--object"):
        read_spectrum(path)
    assert read_spectrum(path, where="Source = 1").flux_jy.tolist() == [3, 5]
    assert len(read_spectrum(path, object="a").flux_jy) == 5


def test_zero_weight_points_of_a_spectrum_are_dropped(write):
    spectrum = read_spectrum(write("wave_um,flux_jy,ivar\n5,1,4\n6,9,0\n7,2,4\n"))
    assert spectrum.flux_jy.tolist() == [1, 2]
