import numpy as np
import pyarrow.csv

from sedcat.runner.watch import DirectoryPoller
from tests.support import toy_survey as toy


def test_poller_reports_a_file_after_each_change_settles(tmp_path):
    poller = DirectoryPoller(tmp_path, settle_seconds=5)
    path = tmp_path / "a.dat"
    for name in ("a.dat", "b.dat.part", ".c.dat"):
        (tmp_path / name).write_text("1")
    assert poller.poll_files(0) == []
    path.write_text("1 2")
    assert poller.poll_files(4) == poller.poll_files(8) == []
    assert poller.poll_files(9) == [path]
    assert poller.poll_files(20) == []
    path.write_text("1 2 3")
    assert poller.poll_files(21) + poller.poll_files(26) == [path]


def test_watch_skips_an_invalid_file_and_defers_the_network(catalog, tmp_path):
    incoming = tmp_path / "incoming"
    incoming.mkdir()
    toy.write_settings(catalog)
    names = ["G000", "G001", "G002"]
    catalog.add_objects(toy.make_objects(names))
    for seed, name in enumerate(names):
        np.savetxt(
            incoming / f"{name}.dat", np.column_stack(toy.make_spectrum(name, seed).columns[1:])
        )
    (incoming / "G003.dat").write_text("not a spectrum\n")

    messages = []
    options = {"wavelength_unit": "um", "flux_unit": "Jy", "frame": "observed"}
    watching = catalog.watch(incoming, workers=1, settle_seconds=0, pause_seconds=0, **options)
    while catalog.sql("FROM similarities").is_empty():
        messages.append(next(watching))
    assert catalog.sql("FROM nodes").is_empty()
    assert "network" in next(watching)
    watching.close()
    assert sorted(catalog.sql("FROM nodes")["object"]) == names
    assert sum(m.startswith("Not added") and "G003.dat" in m for m in messages) == 1


def test_watch_waits_for_valid_settings_and_loses_no_file(catalog, tmp_path):
    incoming = tmp_path / "incoming"
    incoming.mkdir()
    catalog.add_objects(toy.make_objects(["G000"]))
    messages = catalog.watch(incoming, "features", workers=1, settle_seconds=0)
    assert next(messages).startswith("Nothing to compute")
    toy.write_settings(catalog, "[network")
    pyarrow.csv.write_csv(toy.make_spectrum("G000", 0), incoming / "G000.csv")
    assert "not valid TOML" in next(messages)
    toy.write_settings(catalog)
    assert "valid again" in next(messages)
    assert "1 spectrum" in next(messages)
    assert "features" in next(messages)
    messages.close()
