import json
import shutil
import threading

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedcat import Catalog, SedcatError
from sedcat.store import parquet
from sedcat.store.manifest import Manifest
from sedcat.store.store import Store
from sedcat.store.transaction import MAX_SMALL_FILES


def make_photometry(*fluxes, name="a"):
    return pa.table({"object": [name] * len(fluxes), "flux_jy": pa.array(fluxes, pa.float64())})


def append_fluxes(store, *fluxes, name="a"):
    with store.open_transaction() as transaction:
        transaction.append_rows("photometry", make_photometry(*fluxes, name=name))


def read_fluxes(store):
    with store.open_snapshot() as snapshot:
        return [
            f for (f,) in snapshot.fetch_rows("SELECT flux_jy FROM stored.photometry ORDER BY ALL")
        ]


@pytest.fixture
def store(tmp_path):
    return Store.create_empty(tmp_path / "store")


def test_failed_transaction_rolls_back(store):
    append_fluxes(store, 1)
    before = sorted(store.catalog_directory.glob("data/*"))

    def fail_half_way():
        with store.open_transaction() as transaction:
            transaction.delete_rows("photometry", "true")
            transaction.append_rows("photometry", make_photometry(2))
            raise RuntimeError("half way")

    with pytest.raises(RuntimeError, match="half way"):
        fail_half_way()
    assert read_fluxes(store) == [1]
    assert sorted(store.catalog_directory.glob("data/*")) == before


def test_a_snapshot_keeps_its_commit_while_the_files_are_replaced(store):
    append_fluxes(store, 1, 2)
    with store.open_snapshot() as old:
        with store.open_transaction() as transaction:
            assert transaction.delete_rows("photometry", "flux_jy = $f", f=1) == 1
        assert old.fetch_rows("SELECT count(*) FROM stored.photometry") == [(2,)]
    assert read_fluxes(store) == [2]


def test_nan_is_stored_as_null_in_columns_and_lists(store):
    with store.open_transaction() as transaction:
        transaction.append_rows("photometry", make_photometry(np.nan, 6))
        lists = pa.table({"error_jy": [[9.0], [1.0, np.nan], None]}).slice(1)
        transaction.append_rows("spectra", lists)
    with store.open_snapshot() as snapshot:
        assert snapshot.fetch_rows("SELECT flux_jy FROM stored.photometry WHERE flux_jy > 5") == [
            (6,)
        ]
        assert snapshot.fetch_rows("SELECT error_jy FROM stored.spectra") == [([1, None],), (None,)]


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 40)), max_size=8))
def test_appends_and_deletes_match_a_list(tmp_path_factory, steps):
    store, expected = Store.create_empty(tmp_path_factory.mktemp("store")), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parquet, "ROW_GROUP_BYTES", 200)
        for is_append, n in steps:
            if is_append:
                append_fluxes(store, *range(n))
                expected += range(n)
            else:
                with store.open_transaction() as transaction:
                    transaction.delete_rows("photometry", f"flux_jy % {n % 5 + 2} = 0")
                expected = [value for value in expected if value % (n % 5 + 2)]
    assert read_fluxes(store) == sorted(expected)


def test_small_commits_keep_the_file_count_bounded(store):
    for day in range(60):
        append_fluxes(store, day)
        assert len(Manifest.read_file(store.catalog_directory).files) <= MAX_SMALL_FILES
    assert read_fluxes(store) == list(range(60))


def test_writes_are_serialised_and_atomic_for_readers(store):
    def write_commits(name):
        for _ in range(15):
            append_fluxes(store, 1, 2, 3, name=name)

    writers = [threading.Thread(target=write_commits, args=(name,)) for name in "ab"]
    for writer in writers:
        writer.start()
    while any(writer.is_alive() for writer in writers):
        assert len(read_fluxes(store)) % 3 == 0
    assert len(read_fluxes(store)) == 90


def test_a_newer_format_is_refused(catalog):
    path = catalog.path / "manifest.json"
    path.write_text(json.dumps({"format_version": 99, "something": "new"}))
    with pytest.raises(SedcatError, match=r"format 99.*Upgrade sedcat"):
        Catalog(catalog.path)


def test_non_catalogue_directory_is_rejected(tmp_path):
    with pytest.raises(SedcatError, match="is not a catalogue"):
        Catalog(tmp_path)


def test_init_rejects_a_directory_with_data(tmp_path, catalog):
    with pytest.raises(SedcatError, match="already a catalogue"):
        Catalog.init(catalog.path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "thesis.parquet").touch()
    with pytest.raises(SedcatError, match="already holds"):
        Catalog.init(tmp_path)


@pytest.mark.parametrize("name", ["it's here", "survey [v2]", "z=3/déjà*"])
def test_any_directory_name_works_in_sedcat_and_in_plain_duckdb(catalog, tmp_path, name):
    append_fluxes(catalog.store, 4)
    moved = tmp_path / name
    moved.parent.mkdir(exist_ok=True)
    shutil.move(catalog.path, moved)
    assert read_fluxes(Store(moved)) == [4]
    plain = duckdb.connect()
    plain.execute("SET VARIABLE catalog = ?", [str(moved)])
    plain.execute((moved / "views.sql").read_text())
    assert plain.sql("SELECT flux_jy FROM photometry").fetchall() == [(4,)]
    assert "z" not in plain.sql("FROM photometry").columns
