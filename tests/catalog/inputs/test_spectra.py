"""Units, frames, and the rule for copies, corrections and further segments."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedcat import SedcatError
from tests.support.inputs import query_rows, read_spectrum

C = 2.99792458e14  # um/s
AXES = {
    "um": lambda um: um,
    "AA": lambda um: um * 1e4,
    "nm": lambda um: um * 1e3,
    "m": lambda um: um * 1e-6,
    "GHz": lambda um: C / um / 1e9,
    "cm-1": lambda um: 1e4 / um,
}
FLUXES = {
    "Jy": lambda jy, um: jy,
    "µJy": lambda jy, um: jy * 1e6,
    "W/m^2/Hz": lambda jy, um: jy * 1e-26,
    "erg/s/cm2/A": lambda jy, um: jy * 1e-23 * C / um**2 / 1e4,
    "1e-17 erg s-1 cm-2 Angstrom-1": lambda jy, um: jy * 1e-6 * C / um**2 / 1e4,
    "W/cm2/micron": lambda jy, um: jy * 1e-30 * C / um**2,
    "W m-2": lambda jy, um: jy * 1e-26 * C / um,
}
FRAMES = [("observed", None), ("rest", None), ("rest", "rest")]


def make_published_table(um, jy, z, axis, flux, frame, flux_frame):
    """An observed spectrum with 10% errors, as someone else would have tabulated it."""
    rest_um = um / (1 + z) if frame == "rest" else um
    values = FLUXES[flux](jy / (1 + z), rest_um) if flux_frame else FLUXES[flux](jy, um)
    return pl.DataFrame({"wave": AXES[axis](rest_um), "flux": values, "err": abs(values) / 10})


@pytest.mark.parametrize("flux", FLUXES)
@given(st.sampled_from(list(AXES)), st.sampled_from(FRAMES), st.floats(0, 7), st.integers(0, 99))
def test_round_trip_over_units_and_frames(flux, axis, frames, z, seed):
    random = np.random.default_rng(seed)
    um, jy = np.sort(10 ** random.uniform(-1, 3, 20)), random.normal(1, 1, 20)
    table = make_published_table(um, jy, z, axis, flux, *frames).sample(20, shuffle=True, seed=seed)
    spectrum = read_spectrum(
        table, wavelength_unit=axis, flux_unit=flux, frame=frames[0], flux_frame=frames[1]
    )
    np.testing.assert_allclose(spectrum.to_observed_frame(z), [um, jy, abs(jy) / 10], rtol=1e-10)


def test_the_view_follows_a_corrected_redshift(catalog):
    um, jy = np.array([6.0, 12.0]), np.array([1.0, 3.0])
    for name, (flux, flux_frame) in enumerate(
        [("Jy", None), ("Jy", "rest"), ("erg/s/cm2/A", None)]
    ):
        table = make_published_table(um, jy, 2, "um", flux, "rest", flux_frame)
        options = {"wavelength_unit": "um", "flux_unit": flux, "flux_frame": flux_frame}
        catalog.add_spectra(table, object=str(name), frame="rest", **options)
    query = "SELECT wavelength_um, flux_jy, error_jy FROM spectra ORDER BY object, 1"
    assert {row[0] for row in query_rows(catalog, query)} == {None}
    for z in (0.5, 2.0):
        catalog.add_objects(pl.DataFrame({"object": list("012"), "redshift": z}))
    np.testing.assert_allclose(query_rows(catalog, query), [(6, 1, 0.1), (12, 3, 0.3)] * 3)


@pytest.mark.parametrize(
    "header", ["rest_wavelength_um,flux_jy", '"Wavelength (rest, um)",flux_jy']
)
def test_the_frame_comes_from_the_heading(write, header):
    path = write(f"{header}\n5,1\n6,2\n")
    np.testing.assert_array_equal(
        read_spectrum(path).to_observed_frame(1.0)[:2], [[10, 12], [1, 2]]
    )
    with pytest.raises(SedcatError, match="in the rest frame, but --frame says observed"):
        read_spectrum(path, frame="observed")


def test_magnitudes_and_relative_errors(write):
    spectrum = read_spectrum(write("wave_um,abmag,mag_err\n1,8.9,0.1\n2,16.4,0.1\n"))
    np.testing.assert_allclose(spectrum.flux_jy, [1, 1e-3])
    np.testing.assert_allclose(spectrum.error_jy, [0.0921034, 0.0921034e-3], rtol=1e-6)
    assert read_spectrum(write("wave_um,flux_jy,err (%)\n1,4,5\n")).error_jy == pytest.approx(0.2)


def test_the_summary_counts_what_was_dropped(catalog, write):
    text = "wavelength_um,flux_jy,error_jy,DQ\n7,1,-1,0\n5,2,.1,2\n5,2,.1,2\n5,3,.1,0\n"
    summary = catalog.add_spectra(write(text + "6,nan,.1,0\n8,0,0,0\n9,4,.1,3\n"))
    assert query_rows(catalog, "SELECT wavelength_um, flux_jy, error_jy FROM spectra") == [
        (5, 2, 0.1),
        (5, 3, 0.1),
        (7, 1, None),
    ]
    assert summary.tallies == {
        "Rows dropped for having no wavelength or no flux": 2,
        "Rows dropped as flagged in column 'DQ'": 1,
        "Rows dropped as exact repeats": 1,
        "Points kept without an error": 1,
    }


def make_spectrum_csv(low, high, flux, name="Mrk 231"):
    return f"object,wavelength_um,flux_jy\n{name},{low},{flux}\n{name},{high},{flux}\n"


def get_stored_fluxes(catalog):
    return query_rows(catalog, "SELECT source, flux_jy[1] FROM stored.spectra ORDER BY ALL")


def test_duplicate_spectra_are_stored_once(catalog, write):
    catalog.add_spectra(write(make_spectrum_csv(5, 38, 0.0123), "a.csv"))
    manifest = catalog.store.open_snapshot().manifest
    in_other_units = write("name;wave_nm;flux_mjy\nMRK231;38000;12,3\nmrk_231;5000;12,3", "b.txt")
    rounded = write(make_spectrum_csv(5, 38, 0.0123004), "c.csv")
    summary = catalog.add_spectra(
        write(make_spectrum_csv(5, 38, 0.0123), "a.csv"), in_other_units, rounded
    )
    assert (summary.added, summary.replaced, summary.unchanged) == (0, 0, 3)
    assert catalog.store.open_snapshot().manifest == manifest


@pytest.mark.parametrize(
    ("name", "low", "options", "expected"),
    [
        ("a.csv", 5, {}, [("a.csv", 2)]),
        ("a.csv", 30, {}, [("a.csv", 2)]),
        ("moved/a.csv", 5, {"replace": True}, [("a.csv", 2)]),
        ("b.csv", 5, {"replace": True}, [("b.csv", 2)]),
        ("b.csv", 5, {"keep_both": True}, [("a.csv", 1), ("b.csv", 2)]),
        ("b.csv", 14, {}, [("a.csv", 1), ("b.csv", 2)]),
        ("long_low/a.csv", 14, {}, [("a.csv", 1), ("a.csv", 2)]),
    ],
)
def test_correction_or_further_segment(catalog, write, name, low, options, expected):
    catalog.add_spectra(write(make_spectrum_csv(5, 15, 1), "a.csv"))
    second = write(make_spectrum_csv(low, 2.8 * low, 2), name)
    summary = catalog.add_spectra(second, **options)
    assert get_stored_fluxes(catalog) == expected
    assert ("Replaced the earlier spectra of Mrk 231 (a.csv)" in str(summary)) == (
        len(expected) == 1
    )
    assert query_rows(catalog, "SELECT count(DISTINCT segment) FROM spectra") == [(len(expected),)]
    assert catalog.add_spectra(second).unchanged == 1
    assert get_stored_fluxes(catalog) == expected


def test_overlapping_spectra_need_an_option(catalog, write):
    first, second = (
        write(make_spectrum_csv(5, 38, 1), "a.csv"),
        write(make_spectrum_csv(5, 36, 2), "b.csv"),
    )
    with pytest.raises(SedcatError, match="--keep-both"):
        catalog.add_spectra(first, second)
    catalog.add_spectra(first)
    with pytest.raises(SedcatError, match=r"(?s)b\.csv.*stored a\.csv.*--replace"):
        catalog.add_spectra(second)
    assert get_stored_fluxes(catalog) == [("a.csv", 1)]


def test_correcting_one_object_of_a_table_leaves_the_others(catalog, write):
    other = make_spectrum_csv(5, 38, 7, "Arp 220").split("\n", 1)[1]
    catalog.add_spectra(write(make_spectrum_csv(5, 38, 1) + other))
    summary = catalog.add_spectra(write(make_spectrum_csv(5, 38, 2) + other))
    assert (summary.added, summary.replaced, summary.unchanged) == (0, 1, 1)
    catalog.add_spectra(write(make_spectrum_csv(5, 38, 3)))
    assert get_stored_fluxes(catalog) == [("table.csv", 3), ("table.csv", 7)]


def test_a_segment_column_separates_spectra(catalog):
    table = pl.DataFrame(
        {"segment": list("aabb"), "wavelength_um": [5, 9, 5, 9], "flux_jy": [1, 1, 2, 2]}
    )
    assert catalog.add_spectra(table, object="x").added == 2
    assert (
        catalog.add_spectra(
            table.with_columns(flux_jy=pl.Series([1, 1, 3, 3])), object="x", replace=True
        ).replaced
        == 1
    )
    assert get_stored_fluxes(catalog) == [("table", 1), ("table", 3)]


def test_every_bad_file_is_reported_and_nothing_is_added(catalog, write, tmp_path):
    write(make_spectrum_csv(5, 38, 1), "in/good.csv")
    write("These are spectra.", "in/README.txt")
    write(b"\xff", "in/.DS_Store")
    write(make_spectrum_csv(5, 38, "x"), "in/typo.csv")
    write("5 1\n6 1\n", "in/bare.dat")
    with pytest.raises(SedcatError, match=r"(?s)3 of 4 files.*bare\.dat.*typo\.csv, line 2.*gone"):
        catalog.add_spectra(tmp_path / "in", tmp_path / "gone.csv")
    assert get_stored_fluxes(catalog) == []


def test_a_dry_run_explains_and_changes_nothing(catalog, write):
    text = str(catalog.add_spectra(write("lambdamic,fluxmJy\n5,1\n6,3\n", "x.csv"), dry_run=True))
    assert "flux: column 'fluxmJy' in mJy" in text
    assert "Would add 1 spectrum" in text
    assert get_stored_fluxes(catalog) == []


def test_a_header_position_finds_the_object(catalog, write):
    catalog.add_objects(pl.DataFrame({"object": ["Mrk 231"], "ra": 194.0593, "dec": 56.8737}))
    path = write("# OBJECT = ulirg-7\n# RA = 194.06\n# DEC = 56.8737\nwave_um,flux_jy\n5,1\n6,1\n")
    assert 'ulirg-7 = Mrk 231 (1.4")' in str(catalog.add_spectra(path, dry_run=True))
    catalog.add_spectra(path, match_radius=2)
    assert query_rows(catalog, "SELECT DISTINCT object FROM spectra") == [("Mrk 231",)]
