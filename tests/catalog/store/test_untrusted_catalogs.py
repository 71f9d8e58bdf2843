"""A catalogue from someone else cannot modify or disclose files outside its directory."""

import json
import shutil

import pytest

from sedcat import Catalog, SedcatError
from tests.support import toy_survey as toy

CONTENT = "confidential 1\nunpublished 2\n"


@pytest.fixture
def outside_file(tmp_path):
    path = tmp_path / "thesis.tex"
    path.write_text(CONTENT)
    yield path
    assert path.read_text() == CONTENT


def edit_manifest(catalog, edit):
    path = catalog.path / "manifest.json"
    fields = json.loads(path.read_text())
    edit(fields)
    path.write_text(json.dumps(fields))


@pytest.mark.parametrize(
    "edit",
    [
        lambda fields, path: fields["retired"].update({"../../thesis.tex": 0}),
        lambda fields, path: fields["retired"].update({str(path): 0}),
        lambda fields, path: fields["files"][0].update(name="../../thesis.tex"),
        lambda fields, path: fields["files"][0].update(table="../../thesis"),
        lambda fields, path: fields["files"][0].update(rows="1"),
        lambda fields, path: fields.update(retired=[]),
    ],
)
def test_invalid_manifest_entries_are_rejected_and_repairable(catalog, outside_file, edit):
    edit_manifest(catalog, lambda fields: edit(fields, outside_file))
    with pytest.raises(SedcatError, match=r"manifest\.json is corrupt"):
        Catalog(catalog.path).add_objects(toy.make_objects(["a"]))
    assert catalog.check(repair=True).ok
    catalog.compact(now=True)


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_links_are_replaced_and_never_written_through(catalog, outside_file, link):
    for name in (".views.sql.draft", ".manifest.json.draft", ".manifest.backup.json", "views.sql"):
        (catalog.path / name).unlink(missing_ok=True)
        getattr(catalog.path / name, link)(outside_file)
    catalog.add_objects(toy.make_objects(["a"]))
    assert catalog.sql("SELECT object FROM objects").item() == "a"


@pytest.mark.parametrize("name", [".write.lock", ".run.lock"])
def test_symlinked_lock_file_is_rejected(catalog, outside_file, name):
    (catalog.path / name).unlink(missing_ok=True)
    (catalog.path / name).symlink_to(outside_file)
    with pytest.raises(SedcatError, match="symbolic link"):
        catalog.compact()


def test_symlinked_data_directory_is_read_only(catalog, tmp_path):
    outside_directory = shutil.move(catalog.path / "data", tmp_path / "outside")
    (catalog.path / "data").symlink_to(outside_directory)
    expected = set(outside_directory.iterdir())
    for write in (lambda: toy.add_spectra(catalog, [0]), lambda: catalog.compact(now=True)):
        with pytest.raises(SedcatError, match="symbolic link"):
            write()
    assert set(outside_directory.iterdir()) == expected
    assert catalog.sql("FROM objects").is_empty()


@pytest.mark.parametrize("name", ["../thesis.tex", "{outside_file}", "link.txt", "copy.txt"])
def test_extinction_curve_errors_quote_no_file(catalog, outside_file, name):
    (catalog.path / "link.txt").symlink_to(outside_file)
    shutil.copy(outside_file, catalog.path / "copy.txt")
    path = name.format(outside_file=outside_file)
    toy.write_settings(catalog, f"[similarity]\nextinction_curve = '{path}'")
    message = "line 2 of" if name == "copy.txt" else "must be inside"
    with pytest.raises(SedcatError, match=message) as error:
        catalog.status()
    assert "unpublished" not in str(error.value)


def test_stored_settings_cannot_name_a_file(catalog, outside_file):
    curve = {"extinction_curve": str(outside_file)}
    edit_manifest(catalog, lambda fields: fields["settings"].update(similarity=curve))
    with catalog.store.open_snapshot() as snapshot, pytest.raises(SedcatError) as error:
        snapshot.get_settings()
    assert "unpublished" not in str(error.value)
