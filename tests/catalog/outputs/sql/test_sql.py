import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal

from sedcat import SedcatError
from sedcat.cli.main import cli
from sedcat.outputs.sql.lineage import get_view_columns
from sedcat.outputs.sql.reference import render_manual_page
from sedcat.store.columns import get_public_views

DOCS = Path(__file__).parents[4] / "docs"


def run_cli(*words, stdin=None):
    return CliRunner().invoke(cli, list(map(str, words)), input=stdin, catch_exceptions=False)


def test_parameters_are_bound_not_interpolated(processed):
    sql = "SELECT object FROM objects WHERE object = $name"
    assert processed.sql(sql, name="=1+1")["object"].to_list() == ["=1+1"]
    assert processed.sql(sql, name="' OR true --").is_empty()


def test_frame_casts_decimals_and_deduplicates_names(processed):
    frame = processed.sql("SELECT sum(1) AS a, 1.5 AS a")
    assert frame.schema == {"a": pl.Int64, "a_2": pl.Float64}
    assert frame.row(0) == (1, 1.5)


@pytest.mark.parametrize(
    ("query", "parameters", "message"),
    [
        ("best_model", {}, "Did you mean 'best_models'"),
        ("SELECT * FROM evidence", {}, "Did you mean 'evidences'"),
        ("SELECT lnz FROM evidences", {}, "ln_z"),
        ("closest_matches", {}, "needs object"),
        ("closest_matches", {"object": "SIM-0002"}, "SIM-002"),
        ("communities", {"min_member": 3}, "Did you mean 'min_members'"),
        ("communities", {"min_members": "many"}, "must be a number"),
        ("parameter_table", {"component": "tours"}, "component tours"),
        ("samples", {"model": "sb"}, "model sb"),
        ("connections", {"columns": "clas"}, "clas"),
        ("SELECT 'x'::INTEGER FROM objects", {}, "convert"),
        (" ", {}, "empty"),
        ("FROM best_model", {}, "Did you mean 'best_models'"),
        ("FROM closest_matches", {}, "needs object"),
        ("SELECT 1 AS communities", {"min_members": 3}, "no parameter 'min_members'"),
    ],
)
def test_invalid_query_raises_a_descriptive_error(processed, query, parameters, message):
    with pytest.raises(SedcatError, match=message):
        processed.sql(query, **parameters)


def test_catalog_queries_are_listed_and_run(processed_copy):
    (processed_copy.path / "queries").mkdir()
    (processed_copy.path / "queries/far.sql").write_text(
        "-- Distant objects.\n-- $z = 0.1: Least redshift\n-- $note = 'it''s: far': Text\n"
        "-- @d [Mpc]: Hubble distance\n"
        "SELECT redshift * 4283 AS d, $note AS note FROM objects WHERE redshift > $z;\n"
    )
    assert "Distant objects." in run_cli("queries", processed_copy.path).output
    table = processed_copy.table("far", z="0.15")
    assert (table["d"].unit, table["note"][0]) == ("Mpc", "it's: far")
    assert len(table) == (processed_copy.sql("objects")["redshift"] > 0.15).sum()


def test_sql_selects_from_saved_queries(processed):
    for usage in processed.queries():
        name, needs = usage.split()[0], {"object": "=1+1", "column": "redshift"}
        given = {key: value for key, value in needs.items() if f" {key}=" in usage}
        texts = name, f"FROM {name.upper()}"
        # Parallel sums differ in their last digits, and ties in their order.
        assert_frame_equal(*(processed.sql(text, **given) for text in texts), check_row_order=False)
        alone, within = (processed.table(text, **given) for text in texts)
        assert [c.description for c in within.itercols()] == [
            c.description for c in alone.itercols()
        ]
    joined = processed.sql(
        "SELECT other, $label AS label FROM closest_matches JOIN nodes ON other = object "
        "ORDER BY log10_r",
        object="sim-002", n="2", label="mine",
    )  # fmt: skip
    nearest = processed.sql("closest_matches", object="SIM-002", n=2)["other"]
    assert joined.rows() == [(name, "mine") for name in nearest]
    shadowed = "WITH closest_matches AS (SELECT 7) FROM closest_matches"
    assert processed.sql(shadowed).item() == 7


def test_saved_queries_nest_and_reject_cycles(processed_copy):
    query_directory = processed_copy.path / "queries"
    query_directory.mkdir()
    (query_directory / "top.sql").write_text("SELECT other FROM closest_matches")
    assert len(processed_copy.sql("FROM top", object="SIM-002", n=1)) == 1
    (query_directory / "hen.sql").write_text("FROM egg")
    (query_directory / "egg.sql").write_text("FROM hen")
    with pytest.raises(SedcatError, match="'hen' selects from itself"):
        processed_copy.sql("hen")
    script = "CREATE VIEW mine AS FROM best_models;\nSELECT count(*) AS n FROM mine;"
    assert run_cli("sql", processed_copy.path, stdin=script).stdout.split()[-1] == "3"


def test_parameters_propagate_to_nested_queries(processed):
    script = "SET VARIABLE object = 'sim-002';\nSET VARIABLE n = 4;\n"
    script += "SELECT count(*) FROM closest_matches;"
    assert run_cli("sql", processed.path, stdin=script).stdout.split()[-1] == "4"
    named = "SELECT object FROM objects WHERE object LIKE $object"
    assert processed.sql(named, object="sim-002").item() == "SIM-002"
    assert "SIM-002" in processed.sql(named, object="SIM-00%")["object"]


def test_output_formats(processed):
    query = (
        """SELECT * FROM (VALUES ('=1+1', 0.1::DOUBLE, true), ('a,"b"', NULL, false)) t(a, b, c)"""
    )

    def format_output(style):
        return run_cli("sql", processed.path, query, "--format", style).stdout

    assert json.loads(format_output("json")) == [
        {"a": "=1+1", "b": 0.1, "c": True},
        {"a": 'a,"b"', "b": None, "c": False},
    ]
    assert list(csv.reader(io.StringIO(format_output("csv")))) == [
        ["a", "b", "c"],
        ["'=1+1", "0.1", "true"],
        ['a,"b"', "", "false"],
    ]
    assert format_output("table").splitlines()[2:] == ["=1+1   0.1  true", 'a,"b"       false']


@pytest.mark.parametrize(("style", "n_other_lines"), [("csv", 1), ("table", 2), ("json", 2)])
def test_piped_output_is_not_truncated(processed, style, n_other_lines):
    output = run_cli("sql", processed.path, "FROM range(25000)", "--format", style).stdout
    assert output.count("\n") == 25_000 + n_other_lines


def test_prompt_reads_statements_commands_and_definitions(processed):
    script = (
        "-- a comment\nCREATE VIEW mine AS SELECT ';' AS mark;\nSELECT mark\nFROM mine; -- done\n"
        'closest_matches object="sim-002" n=1\n.quit\nSELECT 1 AS unread;\n'
    )
    lines = run_cli("sql", processed.path, "--format", "csv", stdin=script).stdout.splitlines()
    assert lines[:2] == ["mark", ";"]
    assert lines[2].startswith("other,log10_r")
    assert len(lines) == 4


def test_prompt_sees_each_new_commit(catalog, monkeypatch, capsys):
    def generate_input():
        yield "SELECT count(*) AS n FROM objects;"
        catalog.add_objects(pl.DataFrame({"object": ["new"], "redshift": [0.1]}))
        yield "SELECT count(*) AS n FROM objects;"
        yield ".quit"

    lines = generate_input()
    monkeypatch.setattr("builtins.input", lambda _: next(lines))
    catalog.prompt(format="csv")
    assert capsys.readouterr().out.split() == ["n", "0", "n", "1"]


def test_changed_settings_are_mentioned_on_stderr(catalog):
    assert run_cli("sql", catalog.path, "objects").stderr == ""
    (catalog.path / "sedcat.toml").write_text("seed = 5\n")
    result = run_cli("sql", catalog.path, "objects", "--format", "json")
    assert "sedcat run" in result.stderr
    assert json.loads(result.stdout) == []


def test_small_query_avoids_slow_imports(processed):
    code = (
        "import sys; from sedcat.cli.main import cli\n"
        "cli(['sql', sys.argv[1], 'closest_matches', 'object==1+1'], standalone_mode=False)\n"
        "heavy = {'numpy', 'polars', 'pyarrow', 'pandas', 'pydantic', 'astropy'}\n"
        "assert not heavy & set(sys.modules), heavy & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, processed.path], check=True, capture_output=True)


def test_views_script_works_in_plain_duckdb(processed, tmp_path, monkeypatch):
    moved = shutil.copytree(processed.path, tmp_path / "moved [1]")
    monkeypatch.chdir("/")
    setting = "SET VARIABLE catalog = 'CAT';"
    assert f'duckdb -cmd "{setting}" -cmd ".read CAT/views.sql"' in (DOCS / "sql.md").read_text()
    plain = duckdb.connect()
    plain.execute(setting.replace("CAT", str(moved)) + (moved / "views.sql").read_text())
    for view in get_public_views():
        sql = f"SELECT count(*) FROM {view}"
        assert plain.sql(sql).fetchall() == processed.sql(sql).rows()
    assert plain.sql("FROM overview").fetchall() == processed.sql("overview").rows()


def test_every_public_column_is_documented(catalog):
    from astropy import units

    with catalog.store.open_snapshot() as snapshot:
        columns = {view: get_view_columns(snapshot, view) for view in get_public_views()}
        page = render_manual_page(snapshot)
    assert [(v, c.name) for v in columns for c in columns[v] if not c.description] == []
    for unit in {column.unit for view in columns.values() for column in view}:
        units.Unit(unit)
    assert page == (DOCS / "tables.md").read_text(), (
        "python -m sedcat.outputs.sql.reference > docs/tables.md"
    )


def test_describe_gives_units_and_meanings(processed):
    rows = {row[0]: row[1:] for row in processed.sql("DESCRIBE overview").rows()}
    assert rows["log_lir"] == ("DOUBLE", "dex(solLum)", "Luminosity at rest-frame 8-1000 um")
    assert rows["user_log_lir"] == ("DOUBLE", "", "")
    assert "Observed flux density" in run_cli("describe", processed.path, "spectra").stdout
    assert "object: " in run_cli("describe", processed.path, "closest_matches").stdout
    assert "model_comparison" in run_cli("describe", processed.path).stdout


@pytest.mark.parametrize(
    ("sql", "units"),
    [
        ("SELECT flux_jy AS f, 1e3 * flux_jy AS flux_jy FROM photometry", ["Jy", ""]),
        ("SELECT round(max(flux_jy), 2), count(flux_jy) FROM spectra", ["Jy", ""]),
        ("SELECT o.log_lir, v.log_lir FROM objects o, overview v", ["", "dex(solLum)"]),
        ("WITH t(w) AS (SELECT wavelength_um FROM spectra) SELECT * FROM (FROM t)", ["um"]),
        ("WITH spectra AS (SELECT 1 AS flux_jy) FROM spectra", [""]),
        ("SELECT * REPLACE (ra / 15 AS ra) FROM (SELECT ra, dec FROM objects)", ["", "deg"]),
        ("SELECT * RENAME (ebv AS dec) FROM (SELECT ebv FROM objects)", ["mag"]),
        ("SELECT ra, dec FROM objects UNION ALL SELECT ebv, dec FROM objects", ["", "deg"]),
        ("SELECT COLUMNS('flux_jy') * 1000 FROM photometry", [""]),
        ("SELECT COLUMNS('flux_jy') * 1000, COLUMNS('error_jy') FROM photometry", ["", ""]),
        ("SELECT COLUMNS('error_jy'), 2 * flux_jy AS flux_jy FROM photometry", ["Jy", ""]),
        ("SELECT unnest(flux_jy) AS f FROM binned_spectra", ["Jy"]),
        ("SELECT flux_jy FROM (PIVOT photometry ON source USING count(*))", [""]),
    ],
)  # fmt: skip
def test_unit_lineage(processed, sql, units):
    assert processed.sql(f"DESCRIBE {sql}")["unit"].to_list() == units


@pytest.mark.parametrize("format_name", ["csv", "json", "table"])
def test_large_result_is_evaluated_once(catalog, format_name):
    script = "CREATE SEQUENCE counter;\nSELECT nextval('counter') AS n FROM range(5000);"
    output = run_cli("sql", catalog.path, "--format", format_name, stdin=script).stdout
    assert sorted(map(int, re.findall(r"\d+", output))) == list(range(1, 5001))


@pytest.mark.parametrize(("format_name", "expected"), [("csv", "Zoë"), ("table", r"Zo\xeb")])
def test_output_in_an_ascii_locale(catalog, format_name, expected):
    arguments = ["sql", catalog.path, "SELECT 'Zo' || chr(235)", "--format", format_name]
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    output = subprocess.check_output([sys.executable, "-m", "sedcat", *arguments], env=environment)
    assert output.decode().splitlines()[-1] == expected
