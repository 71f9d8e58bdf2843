"""Round-trip each format through an independent reader."""

import json
import re
import shutil
import subprocess

import igraph
import numpy as np
import polars as pl
import pytest
from astropy.io import fits, votable
from astropy.table import Table

from sedcat import SedcatError
from tests.support.processed import AWKWARD_NAMES

pytestmark = pytest.mark.filterwarnings("error::astropy.utils.exceptions.AstropyWarning")

EDGE_CASE_QUERY = """
-- @value [dex]: A <value> & more, 1 2 3 --- with so many words that it wraps, 10 to 20 times over
SELECT * FROM (VALUES
    ('#1, "a"', -1.5e-30::DOUBLE, true, 0::INTEGER, 0.5::FLOAT),
    ('[HB89] 100% $x^2 ~ \\ {', NULL, NULL, NULL, NULL),
    ('Méndez α', 2e40, false, -7, 3),
    (NULL, 0, true, 2147483647, -0.25)
) AS t(name, value, flag, count, small)
"""


def read_table(path):
    options = {
        ".mrt": {"format": "ascii.mrt"},
        ".dat": {"format": "ascii.cds", "readme": str(path.with_name("ReadMe"))},
        ".tex": {"format": "ascii.aastex"},
        ".vot": {"use_names_over_ids": True},
    }
    return Table.read(path, **options.get(path.suffix, {}))


def get_values(column):
    """Return a list in which every kind of missing value is None."""
    listed = [v.decode() if isinstance(v, bytes) else v for v in column.tolist()]
    return [None if v == "" or v != v else v for v in listed]


@pytest.mark.parametrize("suffix", [".fits", ".vot", ".ecsv", ".parquet"])
@pytest.mark.parametrize(
    "query",
    ["overview", "samples", "similarities", EDGE_CASE_QUERY, "FROM overview LIMIT 0"],
    ids=["overview", "samples", "similarities", "awkward", "empty"],
)
def test_exact_formats_keep_values_units_and_descriptions(processed, tmp_path, query, suffix):
    [path] = processed.export(query, tmp_path / f"table{suffix}")
    expected, found = processed.table(query), read_table(path)
    assert found.colnames == expected.colnames
    for column in expected.itercols():
        back = found[column.name]
        assert (back.unit, back.description) == (column.unit, column.description)
        if suffix == ".fits" and query == EDGE_CASE_QUERY and column.name == "name":
            column[2] = "Mendez alpha"
        # astropy's Parquet reader spells out a missing text.
        assert [None if v == "None" else v for v in get_values(back)] == get_values(column)


def test_provenance_round_trips_and_omits_the_path(processed, tmp_path):
    for suffix in (".fits", ".ecsv", ".parquet", ".vot", ".csv"):
        paths = processed.export(
            "communities", tmp_path / f"t{suffix}", parameters={"min_members": 3}
        )
        if suffix == ".vot":
            about = {
                i.name: i.value for i in votable.parse(paths[0], verify="exception").iter_info()
            }
        elif suffix == ".csv":
            about = json.loads(paths[1].read_text())["dc:provenance"]
        else:
            about = read_table(paths[0]).meta
        assert json.loads(about["parameters"]) == {"min_members": 3}
        assert json.loads(about["settings"])["fit"]["n_eff"] == 300
        assert (about["catalog"], str(about["run"])) == ("survey", "1")
        assert str(processed.path.parent) not in str(about)
    with fits.open(tmp_path / "t.fits") as file:
        file.verify("exception")


@pytest.mark.parametrize("suffix", [".fits", ".vot", ".ecsv", ".csv", ".parquet", ".mrt"])
def test_later_batches_may_be_wider_or_null(catalog, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("sedcat.outputs.export.dataset.BATCH_ROWS", 7)
    query = (
        "SELECT nullif(i ** 3, 8000)::BIGINT AS n, repeat('x', i) AS text FROM range(1, 31) t(i)"
    )
    found = read_table(catalog.export(query, tmp_path / f"t{suffix}")[0])
    assert get_values(found["n"]) == [None if i == 20 else i**3 for i in range(1, 31)]
    assert get_values(found["text"]) == ["x" * i for i in range(1, 31)]


def test_lists_and_dates_are_text_except_in_parquet(catalog, tmp_path):
    query = "SELECT [1, 2] AS list, DATE '2020-01-02' AS day, 1.5 AS decimal, sum(1) AS total"
    [row] = read_table(catalog.export(query, tmp_path / "t.fits")[0])
    assert list(row) == ["[1, 2]", "2020-01-02", 1.5, 1]
    assert pl.read_parquet(catalog.export(query, tmp_path / "t.parquet")[0])["list"][0][1] == 2


def test_csv_is_lossless_and_escapes_formulas(processed, tmp_path):
    path, about = processed.export("overview", tmp_path / "t.csv")
    found, expected = read_table(path), processed.table("overview")
    assert get_values(found["log_lir"]) == get_values(expected["log_lir"])
    assert {"'=1+1", AWKWARD_NAMES[0], AWKWARD_NAMES[2]} < set(found["object"])
    columns = json.loads(about.read_text())["tableSchema"]["columns"]
    assert {c["titles"]: c["schema:unitText"] for c in columns}["log_lir"] == "dex(solLum)"

    query = """SELECT unnest(['-25 21 45.4', '-2+3', '@a', '+A1']) AS "=x", -1 AS n"""
    path, _ = processed.export(query, tmp_path / "u.csv")
    assert path.read_text() == "'=x,n\n-25 21 45.4,-1\n'-2+3,-1\n'@a,-1\n'+A1,-1\n"


@pytest.mark.parametrize("name", ["table.mrt", "table.dat"])
def test_fixed_width_tables_are_rounded_to_their_errors(processed, tmp_path, name):
    paths = processed.export("best_models", tmp_path / name, title="A title", authors="A name")
    found, expected = read_table(paths[0]), processed.table("best_models")
    for column in ("object", "redshift", "converged"):
        assert get_values(found[column]) == get_values(expected[column])
    median = expected["log_lir"].value
    lower, upper = median - expected["log_lir_p16"].value, expected["log_lir_p84"].value - median
    for column, exact in {"log_lir": median, "e_log_lir": lower, "E_log_lir": upper}.items():
        assert found[column].unit == expected["log_lir"].unit
        assert np.all(np.abs(found[column].value - exact) <= 0.05 * np.minimum(lower, upper))
    assert found["log_lir"].description == expected["log_lir"].description
    header = paths[-1].read_text()
    assert all(text in header for text in ("A title", "A name", "query: best_models"))


@pytest.mark.parametrize("name", ["table.mrt", "table.dat"])
def test_fixed_width_tables_handle_edge_cases(catalog, tmp_path, name):
    found = read_table(catalog.export(EDGE_CASE_QUERY, tmp_path / name)[0])
    expected = catalog.table(EDGE_CASE_QUERY)
    assert get_values(found["name"]) == [*expected["name"][:2], "Mendez alpha", None]
    for column in expected.colnames[1:]:
        assert get_values(found[column]) == get_values(expected[column])
    assert found["value"].unit == "dex"
    assert found["value"].description == expected["value"].description


def test_journal_tables_mark_limits(catalog, tmp_path):
    points = {"flux_jy": [1.23456, 0.15], "error_jy": [0.0123, None], "limit_sigma": [None, 5]}
    catalog.add_photometry(pl.DataFrame({"object": "a", "wavelength_um": [10.0, 20.0]} | points))
    query = "SELECT flux_jy, error_jy, limit_sigma FROM photometry ORDER BY wavelength_um"
    found = read_table(catalog.export(query, tmp_path / "t.mrt")[0])
    assert [get_values(column) for column in found.itercols()] == [
        [None, "<"],
        [1.235, 0.15],
        [0.012, None],
        [None, 5],
    ]
    typeset = read_table(catalog.export(query, tmp_path / "t.tex")[0])
    assert list(typeset.columns[0]) == [r"$1.235\pm0.012$", "$<0.15$"]


def test_fixed_precision_column_keeps_trailing_zeros(catalog, tmp_path):
    query = (
        "SELECT unnest([12.63, 11.6, 12.12, 11.96])::DOUBLE AS same, "
        "unnest([0.04, 0.018813, 0.1, 0.25])::DOUBLE AS mixed"
    )
    [path] = catalog.export(query, tmp_path / "t.tex")
    assert "12.63 & 0.04 " in path.read_text()
    assert "11.60 & 0.018813 " in path.read_text()


def test_aastex_reads_back(processed, tmp_path):
    [path] = processed.export("best_models", tmp_path / "t.tex")
    found, expected = read_table(path), processed.sql("best_models")
    assert {r"B2 0902+34\_a \& b", "=1+1"} < set(found["Object"])
    assert r"\colhead{($\mathrm{L_{\odot}}$)}" in path.read_text()
    for cell, row in zip(found[r"$\log L_\mathrm{IR}$"], expected.to_dicts(), strict=True):
        median, upper, *lower = map(float, re.findall(r"\d[\d.]*", cell))
        exact = [
            row["log_lir"],
            row["log_lir_p84"] - row["log_lir"],
            row["log_lir"] - row["log_lir_p16"],
        ]
        assert [median, upper, *(lower or [upper])] == pytest.approx(exact, abs=0.05 * upper)


def test_aastex_compiles_and_prints_names_as_typed(processed, tmp_path):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")) or (
        subprocess.run(["kpsewhich", "aastex631.cls"], capture_output=True).returncode
    ):
        pytest.skip("needs pdflatex, AASTeX (Debian's texlive-publishers) and pdftotext")
    queries = [
        "best_models",
        "connections",
        EDGE_CASE_QUERY,
        "FROM photometry",
        "FROM spectra LIMIT 90",
    ]
    paths = [processed.export(q, tmp_path / f"t{i}.tex")[0] for i, q in enumerate(queries)]
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{aastex631}\begin{document}"
        + "".join(rf"Text\input{{{path.name}}}\clearpage " for path in paths)
        + r"\end{document}"
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper"],
        cwd=tmp_path,
        check=True,
        stdin=subprocess.DEVNULL,
    )
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path, text=True)
    assert all(name in text for name in ("=1+1", "<b>$x</script>", "a & b", "[HB89] 100%"))


def test_graphml_has_the_network_and_its_node_columns(processed, tmp_path):
    edges = {frozenset(pair) for pair in processed.sql("edges")["object_a", "object_b"].rows()}
    for query in ("overview", "edges"):
        [path] = processed.export(query, tmp_path / f"{query}.graphml")
        graph = igraph.Graph.Read_GraphML(str(path))
        assert not graph.is_directed()
        assert {frozenset(graph.vs[e.tuple]["object"]) for e in graph.es} == edges
        assert graph.vs["degree"] == graph.degree()
        assert graph.vcount() == 24
        assert max(graph.es["log10_r"]) < 0
        assert graph.vs.find(object=AWKWARD_NAMES[2])["log_lir"] > 9
    [path] = processed.export("FROM nodes WHERE community = 1", tmp_path / "part.graphml")
    assert set(igraph.Graph.Read_GraphML(str(path)).vs["community"]) == {1}


@pytest.mark.parametrize(
    ("query", "name", "message"),
    [
        ("objects", "t.xlsx", "End it with"),
        ("evidences", "t.graphml", "one row for each object"),
        ("network", "t.graphml", "needs a column"),
        ("FROM range(30000)", "t.tex", "too many"),
        ("SELECT if(i < 90000, 1, error('late')) FROM range(99000) t(i)", "t.csv", "late"),
    ],
)
def test_rejected_export_leaves_no_file(processed, tmp_path, query, name, message):
    with pytest.raises(SedcatError, match=message):
        processed.export(query, tmp_path / name)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("name", "existing"), [("t.fits", "t.fits"), ("t.dat", "ReadMe")])
def test_overwrite_requires_the_flag_and_a_successful_export(catalog, tmp_path, name, existing):
    (tmp_path / existing).write_text("mine")
    with pytest.raises(SedcatError, match="already exists"):
        catalog.export("SELECT 1 AS a", tmp_path / name)
    with pytest.raises(SedcatError, match="broken"):
        catalog.export("SELECT error('broken')::INTEGER", tmp_path / name, overwrite=True)
    assert (tmp_path / existing).read_text() == "mine"
    catalog.export("SELECT 1 AS a", tmp_path / name, overwrite=True)
    assert get_values(read_table(tmp_path / name)["a"]) == [1]


def test_undetected_agn_is_an_upper_limit(catalog, tmp_path):
    query = """FROM (VALUES
        (0.0312, 0, 0, 0.002044, 0.0812), (0.99999, 0.4321, 0.38, 0.52, 0.6), (1e-30, 0, 0, 0, 0)
    ) t(agn_probability, agn_fraction, agn_fraction_p16, agn_fraction_p84, agn_fraction_limit)"""
    typeset = read_table(catalog.export(query, tmp_path / "t.tex")[0])
    assert list(typeset.columns[1]) == ["$<0.09$", "$0.432^{+0.088}_{-0.052}$", "$<0.01$"]
    assert list(typeset.columns[0]) == [0.03, 1, 0]
    table = read_table(catalog.export(query, tmp_path / "t.mrt")[0])
    assert get_values(table["l_agn_fraction"]) == ["<", None, "<"]
    assert get_values(table["agn_fraction"]) == [0.09, 0.432, 0.01]


def test_parquet_keeps_unsigned_integers(catalog, tmp_path):
    [path] = catalog.export(f"SELECT {2**64 - 1}::UBIGINT AS id", tmp_path / "t.parquet")
    assert pl.read_parquet(path).item() == 2**64 - 1
