"""Only the same file, or `replace=True`, may overwrite photometry or spectra."""

import polars as pl
import pytest

from sedcat import Catalog, SedcatError

pytestmark = pytest.mark.parametrize("kind", ["photometry", "spectra"])


def make_csv(flux):
    return f"object,wavelength_um,flux_jy\na,12,{flux}\na,25,{flux}\n"


def add_data(catalog, kind, source, **options):
    return getattr(catalog, f"add_{kind}")(source, **options)


def get_fluxes(catalog, kind):
    return catalog.sql(f"SELECT flux_jy FROM {kind} ORDER BY wavelength_um")["flux_jy"].to_list()


def test_equal_base_names_are_different_files(catalog, write, kind):
    add_data(catalog, kind, write(make_csv(1), "iras/data.csv"))
    other = write(make_csv(2), "akari/data.csv")
    with pytest.raises(SedcatError, match=r"(?s)different path.*--replace"):
        add_data(catalog, kind, other)
    assert get_fluxes(catalog, kind) == [1, 1]
    add_data(catalog, kind, other, replace=True)
    assert get_fluxes(catalog, kind) == [2, 2]


def test_rows_without_an_origin_need_replace(catalog, write, kind):
    """Rows from in-memory tables store only the source name `table`."""
    add_data(catalog, kind, pl.read_csv(make_csv(1).encode()))
    for source in (pl.read_csv(make_csv(2).encode()), write(make_csv(2), "table")):
        with pytest.raises(SedcatError, match="--replace"):
            add_data(catalog, kind, source)
    assert get_fluxes(catalog, kind) == [1, 1]


def test_a_moved_catalog_recognises_its_files(tmp_path, write, kind):
    add_data(Catalog.init(tmp_path / "before"), kind, write(make_csv(1)))
    catalog = Catalog((tmp_path / "before").rename(tmp_path / "after"))
    add_data(catalog, kind, write(make_csv(2)))
    assert get_fluxes(catalog, kind) == [2, 2]


def test_a_moved_file_needs_replace_once(catalog, write, kind):
    add_data(catalog, kind, write(make_csv(1)))
    corrected = make_csv(1).replace("25,1", "25,2")
    add_data(catalog, kind, write(corrected, "moved/table.csv"), replace=True)
    add_data(catalog, kind, write(make_csv(3), "moved/table.csv"))
    assert get_fluxes(catalog, kind) == [3, 3]


def test_removal_by_path_spares_a_file_with_the_same_name(catalog, write, kind):
    add_data(catalog, kind, write(make_csv(1), "iras/data.csv"))
    other = write(make_csv(2).replace("a,", "b,"), "akari/data.csv")
    add_data(catalog, kind, other)
    remove = getattr(catalog, f"remove_{kind}")
    with pytest.raises(SedcatError, match="2 files"):
        remove(source="elsewhere/data.csv")
    remove(source=str(other))
    assert get_fluxes(catalog, kind) == [1, 1]
