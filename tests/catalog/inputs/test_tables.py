"""Each format variant parses to the reference rows, or raises an error that names the cause."""

import gzip

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from astropy import units as u
from astropy.io import fits
from astropy.table import QTable, Table
from hypothesis import given
from hypothesis import strategies as st

from sedcat import SedcatError
from sedcat.inputs.spectra import reading
from sedcat.inputs.tables import sources
from tests.support.inputs import read_spectrum, stack_arrays

CLEAN = "wavelength_um,flux_jy,error_jy\n5.25,-0.5,0.01\n6.125,1250.5,0.02\n7,2,0.5\n"
TRUTH = np.array([[5.25, 6.125, 7], [-0.5, 1250.5, 2], [0.01, 0.02, 0.5]])
HEADER, BODY = CLEAN.split("\n", 1)
SPACED = BODY.replace(",", "  ")
VARIANTS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "bom": "\ufeff" + CLEAN,
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas in tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal commas in spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted": "\n".join('"' + line.replace(",", '", "') + '"' for line in CLEAN.split()),
    "bars": "\n".join("| " + line.replace(",", " | ") + " |" for line in CLEAN.split()),
    "padded": CLEAN.replace(",", " , "),
    "unicode minus": CLEAN.replace("-", "−"),
    "fortran": CLEAN.replace("1250.5", "1.2505D+03"),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "trailing separator": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "title": "Table 2: flux and wavelength of a source,,\n,,\n" + CLEAN,
    "title in spaces": f"IRS spectrum 2\n{HEADER.replace(',', ' ')}\n{SPACED}",
    "code fence": f"```csv\n{CLEAN}```\n",
    "headings": "Wavelength (µm), FLUX [Jy] ,Flux Error\n" + BODY,
    "headings in spaces": "Wavelength (um)  Flux (Jy)  Error (Jy)\n" + SPACED,
    "headings of several words": "Wavelength in um   Flux density (Jy)   Error\n" + SPACED,
    "commented headings": "# wavelength (um), flux (Jy), error\n" + SPACED,
    "inverse variance": "wave_um,flux_jy,ivar\n5.25,-.5,1e4\n6.125,1250.5,2500\n7,2,4",
    "variance": "wave_um,flux_jy,var [Jy2]\n5.25,-.5,1e-4\n6.125,1250.5,4e-4\n7,2,.25",
    "commented header": "# From the archive\n# wave_um flux_jy err\n#\n" + SPACED,
    "units row": "wave,flux,err\n[microns],[Jy],[Jy]\n" + BODY,
    "commented units row": "# wave flux err\n# um Jy Jy\n" + SPACED,
    "units in a remark": "wave,flux,err\n" + BODY + "# Wavelengths in um; the flux is in Jy.",
    "row numbers": ",wavelength_um,flux_jy,error_jy\n"
    + "".join(f"{n},{line}\n" for n, line in enumerate(BODY.split())),
    "other order": "error_jy,note,flux_jy,wavelength_um\n"
    '0.5,"a, b",2,7\n0.01,"two\nlines",-0.5,5.25\n0.02,#1,1250.5,6.125',
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_format_variants_parse_identically(write, variant):
    np.testing.assert_array_equal(stack_arrays(read_spectrum(write(VARIANTS[variant]))), TRUTH)


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        SPACED,
        BODY.replace(",", " \t"),
        BODY.replace(",", " ").replace(".", ","),
        BODY.replace(",", ";").replace(".", ","),
        "# wavelength and flux\n" + SPACED,
        "Spectrum of NGC 1068\n" + SPACED,
        "3C 273\n" + SPACED,
        SPACED.replace("0.01", "0.01 # noisy"),
    ],
)
def test_headerless_columns(write, text):
    spectrum = read_spectrum(write(text, "NGC 1068.dat"), wavelength_unit="um", flux_unit="Jy")
    np.testing.assert_array_equal(stack_arrays(spectrum), TRUTH)
    assert spectrum.object == "NGC 1068"


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        (CLEAN.replace("1250.5", '"1,250.5"'), {"decimal": "."}),
        (VARIANTS["decimal commas"].replace("1250", "1.250"), {"decimal": ","}),
        (CLEAN + "8,-99,-99\n9,none?,\n", {"missing": [-99, "none?"]}),
        (
            "x,y,dy\n" + BODY,
            {"columns": {"wavelength": "x", "flux": "y", "error": "dy"}}
            | {"wavelength_unit": "um", "flux_unit": "Jy"},
        ),
        (
            "".join(f"1 {line}\n" for line in SPACED.splitlines()),
            {"columns": {"wavelength": 2, "flux": 3, "error": 4}}
            | {"wavelength_unit": "um", "flux_unit": "Jy"},
        ),
    ],
)
def test_an_option_resolves_an_ambiguous_file(write, content, options):
    with pytest.raises(SedcatError, match=f"--{next(iter(options)).removesuffix('s')}"):
        read_spectrum(write(content))
    np.testing.assert_array_equal(stack_arrays(read_spectrum(write(content), **options)), TRUTH)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        (HEADER, "no rows"),
        (BODY, "--wavelength-unit"),
        ("wavelength_um,flux\n5,1\n", "--flux-unit"),
        (CLEAN.replace("\n7,2", "\n\n7,two"), "line 5: 'two' in column 'flux_jy' is not a number"),
        (CLEAN.replace("7,2", "#DIV/0!,2"), "line 4: '#DIV/0!'"),
        (CLEAN.replace("7,2", "7,2,5"), "line 4 has more than the 3 values"),
        (CLEAN.replace("7,2", '7,"2'), "line 4 has a misplaced quotation mark"),
        (CLEAN.replace("7,2", "-7,2"), "line 4: '-7' .* is negative"),
        (SPACED.replace("0.02", ""), "line 2 has 2 values, not 3"),
        (CLEAN.replace("error_jy", "flux_jy"), "two columns are named 'flux_jy'"),
        (CLEAN.replace("error_jy", "flux_mjy"), "--column flux=NAME"),
        (CLEAN.replace("flux_jy", "flux (MJy/sr)"), "solid angle"),
        (CLEAN.replace("flux_jy", "flux (counts)"), "'counts' is not a unit"),
        (CLEAN.replace("wavelength_um", "wavelength (kg)"), "not a unit of wavelength"),
        ("id,wavelength_um,flux_jy\n1,5,1\n2,6,1\n3,7,1\n", "--column object="),
        ("wavelength_um,flux_jy,mask\n5,1,1\n6,1,1\n7,1,0\n", "--column quality="),
        (CLEAN.replace("_um", " (µm)").encode("cp1252"), "--encoding"),
        ("# Shifted to the rest frame\n" + CLEAN, "--frame rest or --frame observed"),
        ("wavelength_um,flux_jy,limit_sigma\n5,1,3\n", "add photometry"),
        (b"PK\x03\x04", "save it as CSV"),
        (b"SIMPLE  = broken", "damaged"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(write, content, message):
    with pytest.raises(SedcatError, match=rf"table\.csv.*{message}"):
        read_spectrum(write(content))


def test_an_invalid_first_row_is_not_skipped_as_a_title(write):
    with pytest.raises(SedcatError, match="line 1: 'x'"):
        read_spectrum(write(SPACED.replace("-0.5", "x")), wavelength_unit="um", flux_unit="Jy")


def test_an_option_cannot_contradict_the_file(write):
    with pytest.raises(SedcatError, match="in Jy, but --flux-unit says mJy"):
        read_spectrum(write(CLEAN), flux_unit="mJy")
    assert read_spectrum(write(CLEAN), flux_unit="1e-26 W/(m2 Hz)").flux_jy[2] == 2


def _make_table_with_units():
    columns = [TRUTH[0] * 1e3 * u.nm, TRUTH[1] * 1e3 * u.mJy, TRUTH[2] * 1e6 * u.uJy]
    return QTable(columns, names=["WAVE", "FLUX", "ERR"])


@pytest.mark.parametrize(
    "format", ["fits", "votable", "ascii.ecsv", "ascii.ipac", "ascii.mrt", "ascii.ecsv.gz"]
)
def test_formats_that_carry_units(tmp_path, format):
    path = tmp_path / "spectrum"
    Table(_make_table_with_units()).write(path, format=format.removesuffix(".gz"))
    if format.endswith(".gz"):
        path.write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    np.testing.assert_allclose(stack_arrays(read_spectrum(path)), TRUTH, rtol=1e-12)


def test_tables_in_memory_and_parquet(tmp_path):
    plain = dict(zip(HEADER.split(","), TRUTH, strict=True))
    pl.DataFrame(plain).write_parquet(tmp_path / "a.parquet")
    indexed = pd.DataFrame(plain).set_index("wavelength_um")
    tables = [pl.DataFrame(plain), pl.LazyFrame(plain), pd.DataFrame(plain), indexed]
    tables += [pa.table(plain), Table(plain), _make_table_with_units(), tmp_path / "a.parquet"]
    spectra = list(map(read_spectrum, tables))
    for spectrum in spectra:
        np.testing.assert_allclose(stack_arrays(spectrum), TRUTH, rtol=1e-12)
    assert len({spectrum.digest for spectrum in spectra}) == 1


def test_masked_cells_are_missing():
    table = Table(_make_table_with_units(), masked=True)
    table["FLUX"].mask[0] = table["ERR"].mask[1] = True
    expected = [[6.125, 7], [1250.5, 2], [np.nan, 0.5]]
    np.testing.assert_allclose(stack_arrays(read_spectrum(table)), expected)


def test_fits_with_arrays_in_one_row_and_several_tables(tmp_path):
    one_row = Table({name: column[None] for name, column in _make_table_with_units().items()})
    hdus = [fits.PrimaryHDU(), fits.table_to_hdu(one_row), fits.table_to_hdu(one_row)]
    fits.HDUList(hdus).writeto(tmp_path / "a.fits")
    with pytest.raises(SedcatError, match="--hdu"):
        read_spectrum(tmp_path / "a.fits")
    np.testing.assert_allclose(stack_arrays(read_spectrum(tmp_path / "a.fits", hdu=2)), TRUTH)


def test_limits_on_size(write, monkeypatch):
    monkeypatch.setattr(reading, "MAX_POINTS", 2)
    with pytest.raises(SedcatError, match="over the limit of 2 points"):
        read_spectrum(write(CLEAN))
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 1000)
    for content in (CLEAN * 100, gzip.compress(CLEAN.encode() * 100)):
        with pytest.raises(SedcatError, match=r"over the limit of .* GiB"):
            read_spectrum(write(content))


@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text('\n\t ,;|"#.-e1<(\\x', max_size=4))
def test_corrupt_input_raises_only_sedcat_error(tmp_path_factory, start, length, junk):
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_text(CLEAN[:start] + junk + CLEAN[start + length :])
    try:
        outcome = np.isfinite(read_spectrum(path).flux_jy).all()
    except SedcatError as error:
        outcome = "damaged.csv" in str(error)
    assert outcome
