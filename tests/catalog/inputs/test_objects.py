import numpy as np
import pandas as pd
import polars as pl
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord
from click.testing import CliRunner

from sedcat import SedcatError
from sedcat.cli import inputs  # noqa: F401
from sedcat.cli.common import cli
from sedcat.inputs.names import find_object, make_name_key
from sedcat.inputs.objects.positions import find_neighbors
from tests.support.inputs import query_rows


def add_data(catalog, name, flux=1.0, band="W1"):
    catalog.add_spectra(pl.DataFrame({"wavelength_um": [5, 9], "flux_jy": flux}), object=name)
    catalog.add_photometry(pl.DataFrame({"band": [band], "flux_jy": flux}), object=name)


def get_object_names(catalog):
    tables = ("objects", "stored.spectra", "photometry")
    return [
        sorted(row[0] for row in query_rows(catalog, f"SELECT object FROM {t}")) for t in tables
    ]


def test_spellings_of_a_name():
    assert len({*map(make_name_key, ["Mrk 231", "MRK231", "mrk_231", "Mrk\u00a0231"])}) == 1
    assert (
        make_name_key("PG 1126−041") == make_name_key("pg1126-041") != make_name_key("PG1126+041")
    )
    assert make_name_key("Mu\u0308ller 1") == make_name_key("MÜLLER1")
    assert len({*map(make_name_key, ["007", "7", "7.0", "1_11", "11_1"])}) == 5


@pytest.mark.parametrize(
    "text",
    [
        "object,redshift,ra,dec,distance_mpc\n007,0.5,187.5,-0.51,20",
        "Name;z;RA_deg;DEC_deg;Dist_[Mpc]\n007;0,5;187,5;-0,51;20",
        "ID,z_spec,RA (J2000),Dec (J2000),D (kpc)\n007,.5,12:30:00,-00:30:36,2e4",
        "Galaxy\tRedshift\tRAJ2000\tDEJ2000\tDL_Mpc\n007\t.5\t12 30 00.0\t−00 30 36\t20",
        "# name z ra dec dist_mpc\n007 .5 12h30m00s -0°30′36″ 20",
        "name,z,ra,dec,dist_mpc\n007,.5,187d30m,-0d30.6m,20",
        "name,z,RA [h],dec,dist_mpc\n007,.5,12.5,-0.51,20",
        "name,z,RAh,RAm,RAs,DE-,DEd,DEm,DEs,dist_mpc\n007,.5,12,30,0,-,0,30,36,20",
        "name,z,ra,dec,dist_mpc\n007,.5,,,\n007,.5,187.5,-0.51,20",
    ],
)
def test_heading_and_coordinate_notations(catalog, write, text):
    catalog.add_objects(write(text))
    found = query_rows(catalog, "SELECT object, redshift, ra, dec, distance_mpc FROM objects")
    assert found == [pytest.approx(("007", 0.5, 187.5, -0.51, 20))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("object,z\nMrk 231,.04\nMRK231,.05", "Mrk 231: redshift differs in line 2, line 3"),
        ("object,z\na,-99", "--missing=-99"),
        ("object,z\na,12600", "cannot be a redshift"),
        ("object,z\n,1", "without an object"),
        ("object,z\na,1\nTotal,1", "'Total' is not an object"),
        ("object,r,i,z\na,18,18,17", "redshift or a band"),
        ("object,ra,dec\na,10,95", "between -90 and 90"),
        ("object,ra,dec\na,12:75:00,5", "over 59"),
        ("object,zmin,zmax\na,2,1", r"redshift_min \(2\) is above redshift_max \(1\)"),
        ("object z\nMrk 231 0.04\nNGC1068 0.004", "line 2 has 3 values, not 2"),
        ("object,alias\na,b\nb,", "cannot be an alias of a"),
        ("object,alias\na,x\nb,x", "cannot be an alias of b"),
        ("thing,z\na,1", "--column object=NAME"),
    ],
)
def test_refusals(empty, write, text, message):
    with pytest.raises(SedcatError, match=rf"(?s)table\.csv.*{message}"):
        empty.add_objects(write(text))


def test_user_column_type_inference(catalog, write):
    header = 'object,z,z_mag,zmax,alpha,code,n,agn,"it\'s ""odd"""'
    catalog.add_objects(write(f'{header}\na,1,17.5,2,-.7,007,3,TRUE,"x\'); --"\nb,2,,,,12,,false,'))
    assert query_rows(catalog, "FROM objects ORDER BY object")[0] == (
        *("a", 1, *[None] * 7),
        *(17.5, 2, -0.7, "007", 3, True, "x'); --"),
    )


def test_a_list_of_names_alone_and_numeric_names_from_pandas(catalog, write):
    catalog.add_objects(write("Name\nMrk 231\nIRAS F10214+4724\n"))
    catalog.add_objects(pd.DataFrame({"id": [12345678901234567, 7], "z": [0.1, np.nan]}))
    assert get_object_names(catalog)[0] == ["12345678901234567", "7", "IRAS F10214+4724", "Mrk 231"]


def test_only_the_originating_file_clears_a_value(catalog, write):
    query = "SELECT object, redshift, type, mass FROM objects ORDER BY ALL"
    catalog.add_objects(write("object,z,type\nMrk 231,.04,Sy1\nb,.1,Sy2\nc,,", "first.csv"))
    summary = catalog.add_objects(write("name,z,mass\nMRK231,,11\nb,.2,\nc,.3,\nd,1,9", "more.csv"))
    assert "Changed redshift of b (0.1 to 0.2)" in str(summary)
    merged = [("b", 0.2, "Sy2", None), ("c", 0.3, None, None), ("d", 1, None, 9)]
    assert query_rows(catalog, query) == [("Mrk 231", 0.04, "Sy1", 11), *merged]

    catalog.add_objects(write("object,z,TYPE\nMrk 231,,Sy1\nc,,", "first.csv"))
    assert query_rows(catalog, query) == [("Mrk 231", None, "Sy1", 11), *merged]


def test_earlier_data_is_renamed_to_the_listed_spelling(catalog, write):
    add_data(catalog, "mrk_231")
    add_data(catalog, "IC 4553")
    assert "not in the object list" in str(catalog.add_photometry(write("name,W2_Jy\nMRK231,1")))
    path = write("object,z,alias\nMrk 231,.04,\nArp 220,.018,IC4553; UGC 9913", "objects.csv")
    catalog.add_objects(path)
    both = ["Arp 220", "Mrk 231"]
    assert get_object_names(catalog) == [both, both, [*both, "Mrk 231"]]
    with catalog.store.open_snapshot() as snapshot:
        assert find_object(snapshot, "ugc9913") == "Arp 220"
        with pytest.raises(SedcatError, match="Did you mean 'Mrk 231'"):
            find_object(snapshot, "Mrk 213")
    assert catalog.add_objects(path).unchanged == 2
    assert catalog.store.open_snapshot().manifest == snapshot.manifest


@pytest.mark.parametrize("listed_first", [False, True])
def test_matching_by_position(catalog, write, listed_first):
    catalog.add_objects(write("object,z,ra,dec\na,.1,359.9999,60\nfar,.1,0,61", "first.csv"))
    second = write("object,z,ra,dec,type\nb,.11,0.0009,60,Sy1", "second.csv")
    add_data(catalog, "a")
    add_data(catalog, "b", band="W2")
    if listed_first:
        assert 'b = a (1.8")' in str(catalog.add_objects(second))
    for options in ({"match_radius": 2}, {"match_radius": 2}, {}):
        catalog.add_objects(second, **options)
        assert get_object_names(catalog) == [["a", "far"], ["a"], ["a", "a"]]
        assert query_rows(catalog, "SELECT redshift, type FROM objects WHERE object = 'a'") == [
            (0.1, "Sy1")
        ]
    assert query_rows(catalog, "FROM aliases") == [("b", "a")]


def test_a_join_is_refused_if_ambiguous_or_if_data_conflicts(catalog, write):
    catalog.add_objects(write("object,ra,dec\na,10,0\nb,10,0.001", "first.csv"))
    with pytest.raises(SedcatError, match="ambiguous"):
        catalog.add_objects(write("object,ra,dec\nc,10,0.0005"), match_radius=3)
    add_data(catalog, "a")
    add_data(catalog, "b", flux=2.0)
    for kind in ("spectra", "photometry"):
        with pytest.raises(SedcatError, match=f"different {kind}"):
            catalog.add_objects(write("object,alias\na,b"))
        assert get_object_names(catalog)[0] == ["a", "b"]
        getattr(catalog, f"remove_{kind}")("b")
    catalog.add_objects(write("object,alias\na,b"))
    assert get_object_names(catalog) == [["a"]] * 3


def test_neighbours_agree_with_astropy():
    random = np.random.default_rng(0)
    ra, dec = random.uniform(0, 360, (2, 200)), random.uniform(89.9, 90, (2, 200))
    names = list(map(str, range(200)))
    a, b = (pl.DataFrame({"object": names, "ra": ra[i], "dec": dec[i]}) for i in (0, 1))
    sky = SkyCoord(ra * u.deg, dec * u.deg)
    arcsec = sky[0][:, None].separation(sky[1]).arcsec
    expected = {(str(i), str(j)): arcsec[i, j] for i, j in np.argwhere(arcsec < 20)}
    for n_rows in (200, 20):  # The k-d tree, then brute force.
        pairs = find_neighbors(a.head(n_rows), b, 20, max_neighbors=20).rows()
        subset = {pair: arcsec for pair, arcsec in expected.items() if int(pair[0]) < n_rows}
        assert {(i, j): d for i, j, d in pairs} == pytest.approx(subset)


def test_removal(catalog, write):
    catalog.add_objects(write("object,filename,*,alias\nMrk 231,x,y,UGC 8058\nb,,,\nc,,,"))
    for name in ("Mrk 231", "b", "c"):
        add_data(catalog, name)
    with pytest.raises(SedcatError, match="No object 'typo'"):
        catalog.remove_objects("b", "typo")
    with pytest.raises(SedcatError, match="Name the objects"):
        catalog.remove_spectra()
    assert catalog.remove_objects("ugc8058") == 1
    assert catalog.remove_spectra("B") == 1
    assert catalog.remove_photometry("c", band="W1") == 1
    assert get_object_names(catalog) == [["b", "c"], ["c"], ["b"]]
    assert query_rows(catalog, "FROM aliases") == []


def test_the_commands(catalog, write):
    def run(verb, kind, *arguments):
        arguments = [verb, kind, catalog.path, *arguments]
        return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False).output

    assert "Added 1 object" in run("add", "objects", write("x,z\na,1"), "--column", "object=x")
    units = "--wavelength-unit", "um", "--flux-unit", "mJy"
    assert "Added 1 spectrum" in run(
        "add", "spectra", write("5 1\n6 2", "A.dat"), *units, "--frame", "rest"
    )
    assert query_rows(catalog, "SELECT wavelength_um, flux_jy FROM spectra") == [
        (10, 1e-3),
        (12, 2e-3),
    ]
    table = write("name,S,eS,W1,eW1\na,1,.1,-99,-99")
    assert "Added 1 point" in run(
        "add", "photometry", table, *units, "--band", "S=PSW", "--missing", "-99"
    )
    assert "Removed 1 point" in run("remove", "photometry", "--source", table)
    assert "Removed 1 spectrum" in run("remove", "spectra", "a")
    assert "Removed 1 object" in run("remove", "objects", "a")


def test_an_aligned_table_may_have_spaces_in_names(catalog, write):
    catalog.add_objects(write("Object name  z      type\nMrk 231  0.042  Sy 1\nM82  0.001  HII"))
    found = query_rows(catalog, "SELECT object, redshift, type FROM objects ORDER BY ALL")
    assert found == [("M82", 0.001, "HII"), ("Mrk 231", 0.042, "Sy 1")]


def test_data_without_a_redshift_is_listed_in_skipped(catalog, write):
    catalog.add_objects(write("object,z\nlisted,"))
    for name in ("listed", "unlisted"):
        add_data(catalog, name)
    waiting = "SELECT DISTINCT object FROM skipped WHERE reason SIMILAR TO '.*(redshift|object).*'"
    assert sorted(query_rows(catalog, waiting)) == [("listed",), ("unlisted",)]
    catalog.add_objects(write("object,z\nlisted,.1\nUNLISTED,.1"))
    assert query_rows(catalog, waiting) == []


def test_a_row_taken_for_a_comment_is_counted(catalog, tmp_path):
    path = tmp_path / "list.csv"
    path.write_text("# 1, 2\nobject,redshift\nB7,0.01\n#8,0.02\n# a remark, of sorts\nB9,0.03\n")
    summary = catalog.add_objects(path)
    assert (summary.added, list(summary.tallies.values())) == (2, [1])


def test_int64_values_survive_a_merge_with_floats(catalog):
    catalog.add_objects(pl.DataFrame({"object": ["a"], "plate": [1237648720693755918]}))
    summary = catalog.add_objects(pl.DataFrame({"object": ["b"], "plate": [1.5]}))
    assert "now holds text" in str(summary)
    assert catalog.sql("FROM objects")["plate"].to_list() == ["1237648720693755918", "1.5"]


def test_a_corrected_redshift_and_the_distance_that_overrides_it(catalog, write):
    cigale = "# id redshift distance wise.W1 wise.W1_err\nzero 0 nan 1 0.1\nnear 0.01 44 1 0.1"
    catalog.add_objects(write(cigale))
    summary = catalog.add_objects(pl.DataFrame({"object": ["zero", "near"], "z": [4.0, 0.1]}))
    distances = query_rows(catalog, "SELECT object, distance_mpc FROM objects ORDER BY object")
    assert distances == [("near", 44), ("zero", None)]
    assert "near: the stored distance_mpc still sets" in str(summary)


def test_a_redshift_takes_only_its_own_error(catalog, write):
    catalog.add_objects(write("object,zphot,e_zphot\na,2,0.3"))
    catalog.add_objects(write("object,zspec,zphot,e_zphot\nb,2.1,2,0.3"))
    query = "SELECT redshift, redshift_error FROM objects ORDER BY object"
    assert query_rows(catalog, query) == [(2, 0.3), (2.1, None)]
    with pytest.raises(SedcatError, match="both 'E_zphot' and 'e_zphot'"):
        catalog.add_objects(write("object,zphot,E_zphot,e_zphot\nc,2,0.5,0.3"))
    assert "taken as exact" in str(catalog.add_objects(write("object,zphot\nd,2")))


def test_a_point_at_a_single_wavelength_can_be_removed(catalog, write):
    catalog.add_photometry(write("object,wavelength_um,flux_jy\na,870,1\na,1100,2\nb,1100,3"))
    assert catalog.remove_photometry("a", band="1.1 mm") == 1
    assert query_rows(catalog, "SELECT flux_jy FROM photometry ORDER BY ALL") == [(1,), (3,)]


@pytest.mark.parametrize(
    ("stored", "added"),
    [
        ({}, {"redshift": 2, "redshift_error": 0.1, "redshift_max": 1}),
        ({}, {"redshift": 2, "redshift_min": 3}),
        ({"redshift_max": 1}, {"redshift": 2}),
        ({"redshift": 2}, {"redshift_min": 3, "redshift_max": 4}),
        ({"redshift_max": 1}, {"redshift_min": 2}),
    ],
)
def test_contradictory_redshift_columns_are_refused(catalog, stored, added):
    catalog.add_objects(pl.DataFrame({"object": ["a"], **stored}))
    before = query_rows(catalog, "FROM objects")
    with pytest.raises(SedcatError, match=r"is above redshift.* for a"):
        catalog.add_objects(pl.DataFrame({"object": ["a"], **added}))
    assert query_rows(catalog, "FROM objects") == before


def test_merging_two_objects_checks_their_redshift_columns(catalog, write):
    catalog.add_objects(write("object,redshift,redshift_max\na,2,\nb,,1", "first.csv"))
    with pytest.raises(SedcatError, match="is above redshift_max"):
        catalog.add_objects(write("object,alias\na,b"))
