import errno
import os
import shutil
from pathlib import Path

import pytest

from sedcat import Catalog, SedcatError
from sedcat.store import manifest, parquet
from sedcat.store.manifest import Manifest
from tests.support import toy_survey as toy


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Built in two runs, so that each table has several files."""
    catalog = Catalog.init(tmp_path_factory.mktemp("finished") / "catalog")
    toy.write_settings(catalog)
    for numbers in (range(3), range(3, 6)):
        toy.add_spectra(catalog, numbers)
        toy.run(catalog)
    return catalog


@pytest.fixture
def survey(finished, tmp_path):
    return Catalog(shutil.copytree(finished.path, tmp_path / "copy"))


def get_last_file(catalog, table):
    return Manifest.read_file(catalog.path).get_table_files(table)[-1].get_path(catalog.path)


def corrupt_one_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 3] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("table", "corrupt", "problem"),
    [
        ("pairs", corrupt_one_byte, "has changed"),
        ("pair_blocks", os.remove, "is missing"),
        ("binned_spectra", lambda path: os.truncate(path, 10), "has 10 bytes"),
        ("nodes", os.remove, "is missing"),
        ("ledger", corrupt_one_byte, "has changed"),
        ("expected", os.remove, "is missing"),
    ],
)
def test_corrupt_results_are_reported_and_recomputed(survey, finished, table, corrupt, problem):
    path = get_last_file(survey, table)
    corrupt(path)
    report = survey.check()
    assert not report.ok
    assert path.name in str(report)
    assert problem in str(report)
    assert survey.check(repair=True).ok
    toy.run(survey)
    assert toy.read_contents(survey) == toy.read_contents(finished)


def test_repair_never_drops_inputs_by_default(survey):
    corrupt_one_byte(get_last_file(survey, "spectra"))
    assert not survey.check(repair=True).ok
    assert "restore it from a backup" in str(survey.check())
    assert survey.check(drop_inputs=True).ok
    toy.add_spectra(survey, range(3, 6))
    assert toy.run(survey) == {}


def test_compact_changes_no_view_even_for_an_open_reader(survey):
    before = toy.read_contents(survey)
    with survey.store.open_snapshot() as reader:
        report = survey.compact()
        assert reader.fetch_rows("SELECT count(*) FROM similarities") == [(15,)]
    tables = [file.table for file in Manifest.read_file(survey.path).files]
    assert len(tables) == len(set(tables)) == report.files_after < report.files_before
    assert toy.read_contents(survey) == before


def test_superseded_results_are_dropped_only_on_request(survey):
    survey.remove_objects("G001")
    survey.compact()
    assert len(survey.sql("FROM similarities_history")) == 15
    survey.compact(drop_superseded=True, now=True)
    assert len(survey.sql("FROM stored.pairs")) == 10
    assert len(survey.sql("FROM features_history")) == 5
    listed = {file.name for file in Manifest.read_file(survey.path).files}
    assert {path.name for path in survey.path.glob("data/*")} == listed
    assert toy.run(survey) == {"network": 1}


def test_compact_removes_old_orphans_but_no_user_file(survey):
    old, live = (survey.path / "data" / f"pairs-{digit * 16}.parquet" for digit in "01")
    user_file = survey.path / "data" / "mine.parquet"
    for path in (old, live, user_file):
        path.touch()
    for path in (old, user_file):
        os.utime(path, (0, 0))
    survey.compact()
    assert [path.exists() for path in (old, live, user_file)] == [False, True, True]


@pytest.mark.parametrize("n_writes_that_fit", [0, 3, 5, 6, 11])
def test_after_a_full_disk_the_next_run_finishes(survey, finished, n_writes_that_fit):
    toy.add_spectra(survey, [6])
    remaining_writes = iter(range(n_writes_that_fit))

    def flush_until_full(path):
        if next(remaining_writes, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.MonkeyPatch.context() as patch:
        for module in (manifest, parquet):
            patch.setattr(module, "flush_to_disk", flush_until_full)
        with pytest.raises(OSError, match="No space"):
            toy.run(survey)
    assert survey.check().ok
    toy.run(survey)
    assert len(survey.sql("FROM similarities")) == 21
    assert len(survey.sql("FROM nodes")) == len(survey.sql("FROM features")) == 7


@pytest.mark.parametrize(
    ("table", "action"),
    [
        ("spectra", lambda survey: survey.compact()),
        ("spectra", lambda survey: survey.remove_spectra("G004")),
        ("objects", lambda survey: survey.add_objects(toy.make_objects(["new"]))),
        ("spectra", lambda survey: (toy.add_spectra(survey, [6]), toy.run(survey))),
    ],
)
def test_corrupt_file_is_never_copied_or_used(survey, table, action):
    path = get_last_file(survey, table)
    # Corrupt the footer's created_by field, which readers ignore.
    path.write_bytes(path.read_bytes().replace(b"parquet-cpp", b"parquet-cpq"))
    with pytest.raises(SedcatError, match=f"{path.name} has changed"):
        action(survey)
    assert not survey.check().ok


@pytest.mark.parametrize("corrupt", [os.remove, lambda path: os.truncate(path, 100)])
def test_a_query_on_a_corrupt_file_points_to_check(survey, corrupt):
    corrupt(get_last_file(survey, "objects"))
    for action in (survey.status, lambda: survey.sql("FROM objects")):
        with pytest.raises(SedcatError, match="`sedcat check`"):
            action()


@pytest.mark.parametrize("corrupt", [os.remove, lambda path: os.truncate(path, 700)])
def test_repair_recovers_the_manifest(survey, corrupt):
    survey.remove_objects("G001")
    expected = Manifest.read_file(survey.path)
    corrupt(survey.path / "manifest.json")
    for action in (Catalog.check, Catalog.status):
        with pytest.raises(SedcatError, match="check --repair"):
            action(Catalog(survey.path))
    assert "Recovered manifest.json" in str(Catalog(survey.path).check(repair=True))
    assert Manifest.read_file(survey.path) == expected


def test_repair_recovers_a_format_1_manifest_without_a_backup(tmp_path):
    fixture = Path(__file__).parents[3] / "fixtures" / "format1"
    path = shutil.copytree(fixture, tmp_path / "copy")
    expected = toy.read_contents(Catalog(shutil.copytree(fixture, tmp_path / "intact")))
    os.truncate(path / "manifest.json", 700)
    # An uncommitted file, whose rows must not be adopted.
    shutil.copy(next(path.glob("data/objects-*")), path / "data" / f"objects-{'0' * 16}.parquet")
    assert Catalog(path).check(repair=True).ok
    assert toy.read_contents(Catalog(path)) == expected


@pytest.mark.parametrize("drop_superseded", [False, True])
def test_compact_frees_space_on_a_full_disk(survey, monkeypatch, drop_superseded):
    survey.remove_objects("G001")
    expected = toy.read_contents(survey)
    assert Manifest.read_file(survey.path).retired

    def raise_disk_full(path):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    for module in (manifest, parquet):
        monkeypatch.setattr(module, "flush_to_disk", raise_disk_full)
    if drop_superseded:
        with pytest.raises(SedcatError, match="too little free space"):
            survey.compact(now=True, drop_superseded=True)
    else:
        assert survey.compact(now=True).bytes_freed > 0
    current_names = {file.name for file in Manifest.read_file(survey.path).files}
    assert {path.name for path in survey.path.glob("data/*")} == current_names
    assert toy.read_contents(survey) == expected
