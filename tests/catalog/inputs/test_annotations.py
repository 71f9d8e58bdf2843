"""Units and descriptions of the user's own columns."""

import pytest
from astropy import units
from astropy.table import Column, Table

from sedcat import SedcatError
from tests.catalog.outputs.export.test_formats import read_table

DESCRIPTION = "Size at 50% of <I> & more"


def make_objects(names, **columns):
    return Table({"object": names, "redshift": [0.1] * len(names), **columns})


def make_sized_objects(names, unit, heading="size"):
    return make_objects(names, **{heading: Column([1.5] * len(names), unit=unit)})


@pytest.mark.parametrize("suffix", [".fits", ".vot", ".ecsv", ".parquet", ".mrt", ".dat"])
def test_annotations_are_exported(catalog, tmp_path, suffix):
    own = {
        "size": Column([1.5], unit="arcsec", description=DESCRIPTION.replace(" &", "\n &")),
        "log_lir": Column([44.0], unit="dex(erg / s)"),
        "k": Column([12.5], unit=units.ABmag, description="K band"),
    }
    make_objects(["a"], **own).write(tmp_path / "in.ecsv")
    catalog.add_objects(tmp_path / "in.ecsv")
    query = "SELECT object, size, user_log_lir, log_lir, k FROM overview"
    table = read_table(catalog.export(query, tmp_path / f"out{suffix}")[0])
    assert (table["size"].unit, table["size"].description) == (units.arcsec, DESCRIPTION)
    assert table["user_log_lir"].unit == units.dex(units.erg / units.s)
    assert table["log_lir"].unit == units.dex(units.solLum)
    assert table["k"].unit == units.ABmag or table["k"].description == "K band [mag(AB)]"


def test_a_description_is_not_read_as_cds_syntax(catalog, tmp_path):
    catalog.add_objects(make_objects(["a"], size=Column([1.5], description="?=1.5 is a guess")))
    size = read_table(catalog.export("SELECT object, size FROM objects", tmp_path / "out.mrt")[0])[
        "size"
    ]
    assert (size.tolist(), size.description) == ([1.5], "size: ?=1.5 is a guess")


def test_an_unknown_unit_stays_as_text(catalog):
    catalog.add_objects(make_sized_objects(["a"], "beams/fortnight"))
    column = catalog.table("objects")["size"]
    assert (column.unit, column.description) == (None, "[beams/fortnight]")


def test_a_column_never_holds_two_units(catalog):
    catalog.add_objects(make_sized_objects(["a", "b"], "arcsec"))
    with pytest.raises(SedcatError, match="'Size' is in arcmin, but the catalogue's is in arcsec"):
        catalog.add_objects(make_sized_objects(["b", "c"], "arcmin", "Size"))
    catalog.add_objects(make_sized_objects(["c"], None))
    assert catalog.table("objects")["size"].unit == "arcsec"
    catalog.add_objects(make_sized_objects(["a", "b", "c"], "arcmin"))
    assert catalog.table("objects")["size"].unit == "arcmin"


def test_units_come_from_headings_and_from_a_row_of_units(catalog, write):
    stated = {"Mstar (Msun)": "solMass", "SFR [solMass/yr]": "solMass / yr", "S14_mJy": "mJy"}
    stated |= dict.fromkeys(["log M (Msun)", "N(H)", "mag (K)", "flux [2]", "size (major)"])
    catalog.add_objects(write(f"object,z,{','.join(stated)}\na,1{',2' * len(stated)}"))
    catalog.add_objects(write("object,z,rate\n,,solMass/yr\nb,1,10"))
    table = catalog.table("objects")
    assert {name: table[name].unit for name in stated} == stated
    assert (len(table), table["rate"].unit) == (2, "solMass / yr")
