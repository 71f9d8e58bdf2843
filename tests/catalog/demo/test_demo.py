import shlex

import pytest
from click.testing import CliRunner

from sedcat import Catalog
from sedcat.cli.main import cli
from sedcat.schemas.errors import SedcatError


def read_contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_the_demo_rejects_a_non_empty_directory(tmp_path, catalog):
    (tmp_path / "notes.txt").write_text("mine")
    before = read_contents(tmp_path)
    for path in (tmp_path, tmp_path / "notes.txt", catalog.path):
        with pytest.raises(SedcatError, match="new or empty directory"):
            Catalog.demo(path)
    assert read_contents(tmp_path) == before


def test_the_demo_recovers_true_values_and_suggested_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        result = CliRunner().invoke(cli, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    output = run("demo", "my demo", "--workers", "1")
    assert "SIMULATED" in output
    assert (tmp_path / "my demo/report/index.html").is_file()

    catalog = Catalog("my demo")
    fits = catalog.sql("FROM overview WHERE best_model IS NOT NULL")
    assert len(fits) == 12
    assert (fits["log_lir"] - fits["true_log_lir"]).abs().max() < 0.06
    assert (fits["agn_fraction"] - fits["true_agn_fraction"]).abs().mean() < 0.08
    assert set(fits.filter(fits["true_agn_fraction"] > 0.3)["best_model"]) == {"SB+AGN"}
    classes = "SELECT mode(true_class) AS kind FROM overview GROUP BY community"
    assert {"starburst", "buried nucleus", "quasar"} <= set(catalog.sql(classes)["kind"])

    suggestions = [line for line in output.splitlines() if line.startswith("  sedcat ")]
    assert len(suggestions) >= 4
    for line in suggestions:
        run(*shlex.split(line)[1:])
    assert "Nothing to compute" in run("demo", "my demo", "--workers", "1")
