"""Published files, checked against their raw numbers as numpy or astropy alone reads them."""

import numpy as np
import polars as pl
import pytest
from astropy.io import fits
from astropy.table import Table

from sedcat import SedcatError
from tests.support.inputs import query_rows, read_spectrum, stack_arrays


@pytest.fixture
def spectra(shared):
    return shared / "data/formats/spectra"


@pytest.fixture
def photometry(shared):
    return shared / "data/formats/photometry"


def load_numbers(path, columns, **options):
    """The lines that start with a digit."""
    lines = [line for line in path.read_text().splitlines() if line.strip()[:1].isdigit()]
    return np.loadtxt(lines, usecols=columns, **options).T


def sort_points(points):
    points = np.asarray(points, float)
    return points[:, np.lexsort(points[::-1])]


@pytest.mark.parametrize(
    ("file", "name", "options"),
    [
        ("cassis_tbl_spcfw_14203136t.tbl", "pg2308+098", {}),
        ("IC5063_IRS.csv", "IC5063_IRS", {"delimiter": ","}),
        ("Lai2020_1C_akari_spitzer.ecsv", "Lai2020_1C_akari_spitzer", {}),
    ],
)
def test_text_spectra(spectra, file, name, options):
    spectrum = read_spectrum(spectra / file)
    assert spectrum.object == name
    raw = load_numbers(spectra / file, (0, 1, 2), **options)
    np.testing.assert_allclose(stack_arrays(spectrum), sort_points(raw))


def test_cassis_fits_agrees_with_the_raw_image_and_with_its_tbl(spectra, catalog):
    for path in spectra.glob("cassis*.fits"):
        np.testing.assert_array_equal(
            stack_arrays(read_spectrum(path)), sort_points(fits.getdata(path).T[:3])
        )
    twins = list(spectra.glob("cassis*14203136t.*"))
    np.testing.assert_allclose(*(stack_arrays(read_spectrum(path)) for path in twins), atol=3e-6)
    summary = catalog.add_spectra(twins)
    assert (summary.added, summary.unchanged) == (1, 1)


def test_flagged_rows_of_an_enhanced_product_are_dropped(spectra):
    raw = load_numbers(spectra / "input_raw_001.tbl", (1, 2, 3, 4))
    spectrum = read_spectrum(spectra / "input_raw_001.tbl")
    assert (spectrum.object, np.count_nonzero(raw[3])) == ("CSS 657", 3)
    np.testing.assert_allclose(stack_arrays(spectrum), sort_points(raw[:3, raw[3] == 0]))


def test_ideos_returns_to_the_observed_frame_by_its_own_redshift(spectra, catalog):
    path = spectra / "00000003_0.ideos.mrt"
    catalog.add_spectra(path)
    found = query_rows(catalog, "SELECT wavelength_um, flux_jy, error_jy FROM spectra ORDER BY ALL")
    expected = load_numbers(path, (0, 1, 2)) * [[1], [1e-3], [1e-3]] * 1.05835
    np.testing.assert_allclose(np.transpose(found), sort_points(expected))
    assert query_rows(catalog, "SELECT DISTINCT object FROM spectra") == [("IRAS 08572+3915",)]


def test_bare_rest_frame_columns(spectra):
    path = spectra / "Arp 220.txt"
    spectrum = read_spectrum(path, wavelength_unit="um", flux_unit="mJy", frame="rest")
    assert spectrum.object == "Arp 220"
    expected = np.loadtxt(path).T * [[1.018], [1e-3], [1e-3]]
    np.testing.assert_allclose(spectrum.to_observed_frame(0.018), sort_points(expected))


def test_votable_in_hertz(spectra):
    raw = Table.read(spectra / "BasicSpectrum.vot")
    spectrum = read_spectrum(spectra / "BasicSpectrum.vot")
    expected = [2.99792458e14 / raw["DataSpectralValue"].data, raw["DataFluxValue"].data * 1e26]
    np.testing.assert_allclose(stack_arrays(spectrum)[:2], sort_points(expected))
    assert spectrum.object == "NGC_4321"


def test_four_miri_channels_are_four_segments(spectra, catalog):
    paths = sorted(spectra.glob("*x1d.fits"))
    assert catalog.add_spectra(paths).added == 4
    for path in paths:
        raw = fits.getdata(path, "EXTRACT1D")
        good = raw[np.isfinite(raw["FLUX"]) & (raw["DQ"] % 2 == 0) & (raw["FLUX"] != 0)]
        query = "SELECT wavelength_um, flux_jy FROM spectra WHERE object = $o AND segment = $s"
        found = query_rows(catalog, query, o="NGC 7469", s=path.name)
        np.testing.assert_array_equal(np.transpose(found), [good["WAVELENGTH"], good["FLUX"]])


def test_a_directory_of_363_spectra(shared, catalog):
    directory = shared / "data/lyu2022/spectra"
    assert catalog.add_spectra(directory, wavelength_unit="um", flux_unit="Jy").added == 363
    query = "SELECT object, wavelength_um, flux_jy, error_jy FROM internal.spectra"
    for name, *found in query_rows(catalog, query):
        raw = np.loadtxt(directory / f"{name}.dat")
        raw = raw[np.isfinite(raw[:, 1])]
        raw[~(raw[:, 2] > 0), 2] = 0
        np.testing.assert_array_equal(
            np.nan_to_num(np.array(found, float)).T, np.unique(raw, axis=0)
        )


def test_lyu2022_and_bat_share_23_objects(shared, catalog):
    catalog.add_objects(shared / "data/lyu2022/objects.csv")
    catalog.add_objects(shared / "data/bat/objects.csv", match_radius=5)
    assert query_rows(catalog, "SELECT count(*), count(bat_type) FROM objects") == [
        (363 + 308 - 23, 308)
    ]


def test_published_bat_tables_equal_the_normalised_table(shared, catalog):
    directory = shared / "data/bat"
    catalog.add_photometry(directory / "as_published/bat_wise.csv", flux_unit="Jy")
    herschel = directory / "as_published/bat_herschel.csv"
    with pytest.raises(SedcatError, match="--limits zero-flux"):
        catalog.add_photometry(herschel, flux_unit="Jy")
    catalog.add_photometry(herschel, flux_unit="Jy", limits="zero-flux", limit_sigma=5)
    query = "SELECT object, band, flux_jy, error_jy, limit_sigma FROM photometry"
    found = {row[:2]: row[2:] for row in query_rows(catalog, query)}
    tidied = pl.read_csv(directory / "photometry.csv")
    values = np.array([found[key] for key in tidied[:, :2].iter_rows()], float)
    np.testing.assert_allclose(values, tidied[:, 2:].to_numpy(), rtol=1e-4)


def test_the_other_bat_tables(shared, catalog):
    directory = shared / "data/bat/as_published"
    catalog.add_objects(directory / "bat_info.csv")
    catalog.add_photometry(directory / "bat_2mass.csv", flux_unit="Vegamag", limits="blank-flux")
    for name in ("bat_akari.csv", "bat_irasPSC.csv"):
        catalog.add_photometry(directory / name, flux_unit="Jy")
    with pytest.raises(SedcatError, match="in conflict"):
        catalog.add_photometry(directory / "bat_irasFSC.csv", flux_unit="Jy")
    found = dict(
        query_rows(catalog, "SELECT band, flux_jy FROM photometry WHERE object = '2E1739.1-1210'")
    )
    assert found["twomass_J"] == pytest.approx(1594 * 10 ** (-0.4 * 13.416))
    assert (found["akari_fis_wides"], found["iras_60"]) == (0.8959, 0.529)

    decimal = query_rows(catalog, "SELECT ra, dec FROM objects ORDER BY object")
    catalog.add_objects(
        directory / "bat_info.csv", columns={"ra": "RA_(J2000)", "dec": "DEC_(J2000)"}
    )
    spelled = query_rows(catalog, "SELECT ra, dec FROM objects ORDER BY object")
    # The table's own two positions differ for three objects.
    assert (np.abs(np.subtract(spelled, decimal)).max(axis=1) > 1e-6).sum() == 3


def test_cigale(photometry, catalog):
    path = photometry / "cigale_input.txt"
    catalog.add_photometry(path, ignore_bands=["xray*"])
    raw = np.loadtxt(path, usecols=range(32, 64)).reshape(-1, 2)
    found = query_rows(catalog, "SELECT flux_jy, error_jy FROM photometry ORDER BY ALL")
    np.testing.assert_allclose(np.transpose(found), sort_points(raw.T / 1e3))


def test_bayesed(photometry, catalog):
    path = photometry / "bayesed_input.txt"
    bands = {b: f"decam_{b}" for b in "grizY"} | {"J": "vista_vircam_J", "f3000": "3mm"}
    bands |= {f"S{um}": f"{'PACS' if um < 200 else 'SPIRE'}{um}" for um in (70, 160, 250, 350, 500)}
    catalog.add_photometry(path, bands=bands)
    catalog.add_objects(path)
    raw = np.loadtxt(path, skiprows=2, usecols=range(5, 37)).reshape(-1, 2)
    found = query_rows(catalog, "SELECT flux_jy, error_jy FROM photometry ORDER BY ALL")
    np.testing.assert_allclose(np.transpose(found), sort_points(raw.T / 1e6))
    assert query_rows(catalog, "SELECT object, redshift FROM objects") == [("W0533", 2.904)]


def test_agnfitter(photometry, catalog):
    path = photometry / "agnfitter_input.txt"
    catalog.add_photometry(path, wavelength_unit="um", flux_unit="mJy")
    raw = np.loadtxt(path, usecols=range(2, 2 + 3 * 49)).reshape(-1, 3)
    raw = raw[raw[:, 1] != -99]
    found = query_rows(
        catalog, "SELECT flux_jy, coalesce(error_jy, -.099) FROM photometry ORDER BY ALL"
    )
    np.testing.assert_allclose(np.transpose(found), sort_points(raw[:, 1:].T / 1e3))
    limits = query_rows(
        catalog, "SELECT object, band FROM photometry WHERE limit_sigma = 2 ORDER BY ALL"
    )
    assert limits == [("Mrk493", "galex_FUV"), ("Mrk493", "galex_NUV")]


def test_bands_and_a_spectrum_in_one_table(photometry, catalog):
    path = photometry / "iras13120_long.txt"
    catalog.add_photometry(path, object="IRAS 13120-5453")
    catalog.add_spectra(path, object="IRAS 13120-5453")
    raw = load_numbers(path, (1, 2)) / 1e3
    for view, expected in (("photometry", raw[:, :13]), ("spectra", raw[:, 13:])):
        found = query_rows(catalog, f"SELECT flux_jy, error_jy FROM {view} ORDER BY ALL")
        np.testing.assert_allclose(np.transpose(found), sort_points(expected))


def test_dustpedia_needs_no_options(shared, catalog):
    directory = shared / "data/dustpedia"
    path = directory / "DustPedia_Aperture_Photometry_2.2.csv"
    catalog.add_objects(directory / "DustPedia_HyperLEDA_Herschel.csv")
    catalog.add_photometry(path)
    raw = Table.read(path, format="ascii.csv")
    expected = [
        (flux, abs(error))
        for band in raw.colnames[7::3]
        for flux, error, flag in raw[band, f"{band}_err", f"{band}_flag"].iterrows()
        if flux is not np.ma.masked and str(flag) == str(flag).lower()
    ]
    found = query_rows(catalog, "SELECT flux_jy, error_jy FROM photometry ORDER BY ALL")
    np.testing.assert_allclose(found, sorted(expected))
    query = "SELECT count(DISTINCT band), count(limit_sigma) FROM photometry"
    assert query_rows(catalog, query) == [(27, 0)]
    query = "SELECT distance_mpc FROM objects WHERE object = 'NGC0007'"
    assert query_rows(catalog, query) == [(20.60630529,)]
