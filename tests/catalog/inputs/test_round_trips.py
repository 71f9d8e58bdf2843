"""Every table format that sedcat exports reads back, as do workbooks and FITS ASCII tables."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from astropy.io import fits

from sedcat import Catalog, SedcatError
from sedcat.inputs.options import ReadOptions
from sedcat.inputs.tables.sources import read_table
from tests.support.inputs import assert_photometry, query_rows, read_spectrum, stack_arrays

WORKBOOK = Path(__file__).parents[2] / "fixtures/input_cases/25_book.xlsx"
OBJECTS = [("Mrk 231", 0.0422, 194.0593, 56.8737), ("a_b & c", 1.5, 10.25, -3.5)]
POINTS = [
    ("wise_w1", 0.351, 0.012, None),
    ("herschel_spire_250", 0.12, None, 5),
    (870.0, 1.25e-5, 2.5e-6, None),
    ("herschel_pacs_70", -0.02, 0.05, None),
]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    catalog = Catalog.init(tmp_path_factory.mktemp("original"))
    catalog.add_objects(pl.DataFrame(OBJECTS, ["object", "redshift", "ra", "dec"], orient="row"))
    rows = [(*((b, None) if isinstance(b, str) else (None, b)), *rest) for b, *rest in POINTS]
    columns = ["band", "wavelength_um", "flux_jy", "error_jy", "limit_sigma"]
    catalog.add_photometry(pl.DataFrame(rows, columns, orient="row"), object="a_b & c")
    return catalog


@pytest.mark.parametrize("suffix", ["fits", "vot", "ecsv", "parquet", "csv", "mrt", "dat", "tex"])
def test_exports_read_back(original, catalog, tmp_path, suffix):
    for view, add in (("objects", catalog.add_objects), ("photometry", catalog.add_photometry)):
        (tmp_path / view).mkdir()
        add(original.export(f"FROM {view}", tmp_path / view / f"table.{suffix}")[0])
    found = query_rows(catalog, "SELECT object, redshift, ra, dec FROM objects ORDER BY ALL")
    assert found == [pytest.approx(row) for row in OBJECTS]
    assert_photometry(catalog, POINTS, "a_b & c")


def test_blanks_and_dashes_in_a_fits_ascii_table(tmp_path):
    values = {"wave": ("um", [5, 6, 7]), "flux": ("Jy", [1, 2, 3]), "err": ("Jy", [0.1, 0.2, 0.3])}
    columns = [fits.Column(name, "F6.2", unit, array=v) for name, (unit, v) in values.items()]
    path = tmp_path / "vizier.fits"
    fits.TableHDU.from_columns(columns).writeto(path)
    path.write_bytes(path.read_bytes().replace(b"2.00", b"    ").replace(b"0.30", b" ---"))
    np.testing.assert_array_equal(
        stack_arrays(read_spectrum(path)), [[5, 7], [1, 3], [0.1, np.nan]]
    )


def test_a_workbook_keeps_small_numbers_and_integer_names(tmp_path):
    path = tmp_path / "book.xlsx"
    with ZipFile(WORKBOOK) as source, ZipFile(path, "w") as copy:
        for name in source.namelist():
            content = source.read(name).replace(b"0.02", b"1.25E-15")
            text_cell = b'<c t="inlineStr"><is><t>Kestrel 1</t></is></c>'
            copy.writestr(name, content.replace(text_cell, b"<c><v>1234567</v></c>"))
    assert read_table(path, ReadOptions(sheet="S")).frame.rows() == [("1234567", "1.25e-15")]
    with pytest.raises(SedcatError, match=r"sheets 'S'\. Choose one with --sheet"):
        read_table(path, ReadOptions(sheet="Other"))
