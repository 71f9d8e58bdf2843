"""The per-user cache of built-in emulators."""

from dataclasses import replace

import pytest
from numpy.testing import assert_array_equal

from sedcat.processors.emulators import training
from sedcat.processors.emulators.cache import get_entry_path, load_or_train
from sedcat.processors.fits.loading import load_builtin_library
from sedcat.schemas.settings.emulator import TrainingSettings
from sedcat.schemas.settings.root import Settings
from tests.support.libraries import compute_sed, make_grid, make_library

LIBRARY = make_library(make_grid(), compute_sed(30, 2))
ARGUMENTS = (LIBRARY, TrainingSettings(), 0, (1.0, 1000.0))


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("SEDCAT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_second_load_does_not_train(cache_directory, monkeypatch):
    first = load_or_train(*ARGUMENTS)
    monkeypatch.delattr(training, "train_and_assess")
    assert load_or_train(*ARGUMENTS).to_pylist() == first.to_pylist()
    assert list(cache_directory.glob("*/*")) == [get_entry_path(*ARGUMENTS)]


def test_the_path_depends_on_content_settings_seed_and_range():
    variants = [
        (0, replace(LIBRARY, flux=LIBRARY.flux * 1.01)),
        (1, TrainingSettings(floor=1e-5)),
        (2, 1),
        (3, (2.0, 1000.0)),
    ]
    paths = {get_entry_path(*ARGUMENTS[:i], value, *ARGUMENTS[i + 1 :]) for i, value in variants}
    assert len(paths - {get_entry_path(*ARGUMENTS)}) == 4


@pytest.mark.parametrize("corrupt", [lambda b: b[:-9], lambda b: b[:900] + bytes(900) + b[1800:]])
def test_a_corrupt_entry_is_replaced(cache_directory, corrupt):
    expected = load_or_train(*ARGUMENTS)["arrays"].to_pylist()
    path = get_entry_path(*ARGUMENTS)
    path.write_bytes(corrupted := corrupt(path.read_bytes()))
    assert load_or_train(*ARGUMENTS)["arrays"].to_pylist() == expected
    assert path.read_bytes() != corrupted


def test_an_unwritable_cache_is_skipped(cache_directory):
    cache_directory.write_text("not a directory")
    assert load_or_train(*ARGUMENTS)["n_seds"].to_pylist() == [1]


def test_a_catalogue_uses_the_cached_emulator(catalog, monkeypatch):
    expected = load_builtin_library("stars", Settings())
    monkeypatch.delattr(training, "train_and_assess")
    (catalog.path / "sedcat.toml").write_text('[models.S]\ncomponents = ["stars"]')
    catalog.run(only=["emulators"], workers=1)
    assert_array_equal(catalog.emulator("stars").shape_weights, expected.shape_weights)
