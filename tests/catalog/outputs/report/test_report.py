import polars as pl
import pytest

from sedcat import SedcatError


def test_only_changed_objects_are_written_again(processed_copy):
    def list_scripts():
        script_directory = processed_copy.report().parent / "objects"
        return {(path.name, path.stat().st_mtime_ns) for path in script_directory.iterdir()}

    first = list_scripts()
    assert len(first) == 24
    assert list_scripts() == first
    processed_copy.add_objects(pl.DataFrame({"object": ["=1+1"], "redshift": [0.21]}))
    changed = list_scripts()
    assert (len(changed - first), len(first - changed)) == (1, 1)


def test_unrelated_files_are_preserved(catalog, tmp_path):
    site = tmp_path / "site"
    (site / "objects").mkdir(parents=True)
    for name in ("index.html", "objects/mine.js"):
        (site / name).write_text("mine")
    with pytest.raises(SedcatError, match="already exists"):
        catalog.report(site)
    assert (site / "index.html").read_text() == "mine"
    catalog.report(site, overwrite=True)
    assert (site / "objects/mine.js").read_text() == "mine"


def test_scripts_do_not_depend_on_the_batch_size(processed, tmp_path, monkeypatch):
    def read_scripts(name):
        directory = processed.report(tmp_path / name).parent / "objects"
        return {path.name: path.read_text() for path in directory.iterdir()}

    expected = read_scripts("one")
    monkeypatch.setattr("sedcat.outputs.report.details._BATCH_SIZE", 5)
    assert read_scripts("several") == expected
