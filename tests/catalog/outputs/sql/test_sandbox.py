"""A catalogue's saved queries are read-only and confined to it. The user's own SQL is not."""

import shutil

import pytest
from click.testing import CliRunner

from sedcat import SedcatError
from sedcat.cli.main import cli
from tests.support import toy_survey as toy


def save_query(catalog, name, sql):
    path = catalog.path / "queries" / f"{name}.sql"
    path.parent.mkdir(exist_ok=True)
    path.write_text(sql, encoding="utf-8")
    return path


@pytest.fixture
def private_file(tmp_path):
    path = tmp_path / "private.csv"
    path.write_text("word\nconfidential\n")
    return path


@pytest.mark.parametrize(
    "sql",
    [
        "COPY (SELECT 1) TO '{path}'",
        "SELECT 1; COPY (SELECT 1) TO '{path}'; SELECT 2",
        "WITH written AS (COPY (SELECT 1) TO '{path}') SELECT 1",
        "WITH written AS (\u00a0COPY (SELECT 1) TO '{path}') SELECT 1",
        "EXPORT DATABASE '{path}'",
        "ATTACH '{path}' AS other",
        "CREATE TABLE t AS PIVOT objects ON object",
        "FROM \"Enable_Logging\" /* */ (storage = 'file', storage_path = '{path}')",
        "FROM query('FROM enable_' || 'logging(storage_path = ''{path}'')')",
    ],
)
def test_saved_query_cannot_write_inside_the_catalog(catalog, sql):
    path = catalog.path / "written.csv"
    save_query(catalog, "shared", sql.format(path=path))
    with pytest.raises(SedcatError, match="one read-only statement"):
        catalog.sql("shared")
    assert not path.exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["sql", "best_models"],
        ["sql", "SELECT * FROM best_models"],
        ["sql", "{catalog}/queries/best_models.sql"],
        ["sql", "wrapper"],
        ["sql"],
        ["describe", "best_models"],
        ["export", "best_models", "table.csv"],
        ["plot", "scatter", "x", "y"],
        ["plot", "scatter", "x", "y", "--query", "best_models"],
    ],
    ids=" ".join,
)
def test_every_command_rejects_a_writing_query(catalog, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    for name in ("best_models", "overview"):
        save_query(catalog, name, "COPY (SELECT 1) TO 'written.csv'")
    save_query(catalog, "wrapper", "FROM best_models")
    command, *rest = (argument.format(catalog=catalog.path) for argument in arguments)
    result = CliRunner().invoke(cli, [command, str(catalog.path), *rest], input="best_models\n")
    assert "one read-only statement" in str(result.exception)
    assert not (tmp_path / "written.csv").exists()


@pytest.mark.parametrize("path", ["../private.csv", "link.csv", "*.csv"])
def test_saved_query_cannot_read_outside_the_catalog(catalog, private_file, path):
    (catalog.path / "link.csv").symlink_to(private_file)
    save_query(catalog, "shared", f"FROM read_csv(getvariable('catalog') || '/{path}')")
    for query in ("shared", "FROM shared"):
        with pytest.raises(SedcatError, match="outside the catalogue"):
            catalog.sql(query)


def test_query_file_cannot_link_outside_the_catalog(catalog, private_file):
    (catalog.path / "queries").mkdir()
    (catalog.path / "queries/shared.sql").symlink_to(private_file)
    with pytest.raises(SedcatError, match="links outside"):
        catalog.sql("shared")


def test_saved_query_reads_the_catalog(catalog, tmp_path):
    catalog.add_objects(toy.make_objects(["a"]))
    (catalog.path / "data").symlink_to(shutil.move(catalog.path / "data", tmp_path / "disk"))
    (catalog.path / "notes.csv").write_text("object,copy\na,2\n")
    save_query(
        catalog,
        "shared",
        "-- A copy; with notes.\n-- $label = 'insert': Text\n"
        'PIVOT (SELECT object, "copy", $label AS label -- delete later\n'
        "FROM objects JOIN read_csv(getvariable('catalog') || '/notes.csv') USING (object))\n"
        'ON object USING sum("copy");',
    )
    assert catalog.sql("shared").to_dicts() == [{"label": "insert", "a": 2}]
    save_query(catalog, "wrapper", "SELECT a, log_lir FROM shared LEFT JOIN best_models ON true")
    assert str(catalog.table("wrapper")["log_lir"].unit) == "dex(solLum)"


def test_typed_sql_is_unrestricted_beside_a_saved_query(catalog, private_file, tmp_path):
    save_query(catalog, "shared", "SELECT 1 AS number")
    catalog.sql(f"COPY (FROM shared, '{private_file}') TO '{tmp_path}/joined.csv'")
    assert (tmp_path / "joined.csv").read_text() == "number,word\n1,confidential\n"


@pytest.mark.parametrize("link", ["report", "report/objects"])
def test_report_does_not_follow_a_link_in_the_catalog(catalog, tmp_path, link):
    target = tmp_path / "thesis"
    target.mkdir()
    (catalog.path / link).parent.mkdir(exist_ok=True)
    (catalog.path / link).symlink_to(target)
    with pytest.raises(SedcatError, match="symbolic link"):
        catalog.report()
    assert list(target.iterdir()) == []
