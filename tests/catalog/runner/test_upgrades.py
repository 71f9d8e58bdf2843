"""A later release hides no result, and recomputes only what it changes."""

import shutil

import pytest

from sedcat import Catalog
from sedcat.processors.registry import PROCESSORS
from sedcat.runner.scopes import build_scopes
from sedcat.schemas.settings import emulator, fit, models, network, similarity
from sedcat.schemas.settings.root import Settings
from tests.support import toy_survey as toy
from tests.support.upgrades import ReleaseSimulator

SETTINGS = toy.FIT_SETTINGS.format(faintest=6)


@pytest.fixture(scope="module")
def fitted_template(tmp_path_factory):
    catalog = Catalog.init(tmp_path_factory.mktemp("fitted") / "catalog")
    toy.write_settings(catalog, SETTINGS)
    toy.add_template(catalog, "cold", 35)
    toy.add_template(catalog, "warm", 200)
    catalog.add_objects(toy.make_objects(["G000"]))
    catalog.add_photometry(toy.make_photometry("G000", 0))
    toy.run(catalog, "fits")
    return catalog


@pytest.fixture
def fitted(fitted_template, tmp_path):
    return Catalog(shutil.copytree(fitted_template.path, tmp_path / "catalog"))


def read_fits(catalog):
    return catalog.sql("SELECT model, ln_z, outdated FROM evidences ORDER BY model").rows()


def mark_outdated(fits):
    return [(model, ln_z, True) for model, ln_z, _ in fits]


def edit_note(catalog):
    catalog.add_objects(toy.make_objects(["G000"], note=["merger"]))


def test_a_new_setting_changes_no_key_unless_it_is_used(release):
    def list_ids(**values):
        return [scope["settings_id"] for scope in build_scopes(Settings(**values))]

    before = list_ids()
    for section in (
        models.ComponentSettings, fit.FitSettings, fit.CosmologySettings,
        emulator.TrainingSettings, emulator.EmulatorSettings, similarity.SimilaritySettings,
        network.NetworkSettings, network.RobustnessSettings,
    ):  # fmt: skip
        release.set_default(section, "added", 1.0)
    assert list_ids() == list_ids(fit={"added": 1.0}) == before
    assert list_ids(fit={"added": 2.0}) != before


def test_a_changed_default_keeps_results_until_they_are_replaced(fitted, release):
    before = read_fits(fitted)
    release.set_default(fit.FitSettings, "error_floor", 0.2)
    assert fitted.status().processors["fits"].why_pending == "2 outdated"
    edit_note(fitted)
    fitted.compact(drop_superseded=True, now=True)
    assert read_fits(fitted) == mark_outdated(before)
    assert len(fitted.sql("FROM model_comparison")) == 2

    assert toy.run(fitted, "fits") == {"fits": 2}
    after = read_fits(fitted)
    assert [outdated for *_, outdated in after] == [False, False]
    assert after[0][1] != before[0][1]


def test_a_changed_default_of_an_unhashed_setting_outdates_downstream_results(fitted, release):
    before = read_fits(fitted)
    for value, expected in ((1.0, before), (2.0, mark_outdated(before))):
        for section in (emulator.TrainingSettings, emulator.EmulatorSettings):
            release.set_default(section, "added", value)
        edit_note(fitted)
        assert read_fits(fitted) == expected
    assert toy.run(fitted, "fits") == {"emulators": 2, "fits": 2}
    assert read_fits(fitted) == before


def test_a_user_edit_still_hides_an_outdated_result(fitted, release):
    release.set_default(fit.FitSettings, "error_floor", 0.2)
    prior = 'library = "warm"\npriors.log_l = { uniform = [8, 14] }'
    toy.write_settings(fitted, SETTINGS.replace('library = "warm"', prior))
    edit_note(fitted)
    assert [(model, outdated) for model, _, outdated in read_fits(fitted)] == [("cold", True)]
    fitted.add_photometry(toy.make_photometry("G000", 1), replace=True)
    assert read_fits(fitted) == []


def test_results_of_a_model_that_a_release_renames_stay_until_replaced(fitted, release):
    from sedcat.processors.fits.processor import get_scopes

    before = read_fits(fitted)

    def rename_model(settings):
        return {
            name.replace("both", "mixed"): scope for name, scope in get_scopes(settings).items()
        }

    release.replace_processor("fits", get_scopes=rename_model)
    toy.write_settings(fitted, SETTINGS.replace("models.both", "models.mixed"))
    edit_note(fitted)
    assert read_fits(fitted) == [(*before[0][:2], True), before[1]]
    assert toy.run(fitted, "fits") == {"fits": 1}
    assert [model for model, *_ in read_fits(fitted)] == ["cold", "mixed"]


@pytest.mark.parametrize("failing", ["fits", "emulators"])
def test_a_failed_recomputation_keeps_the_outdated_result(fitted, release, failing):
    before = read_fits(fitted)
    release.raise_version(failing)
    faults = ReleaseSimulator()
    faults.inject_failure(failing)
    try:
        assert not fitted.run("fits", workers=1, progress=False).ok
    finally:
        faults.reset_patches()
    assert read_fits(fitted) == mark_outdated(before)
    assert toy.run(fitted, "fits", retry_failed=True)["fits"] == 2
    assert read_fits(fitted) == before
    assert fitted.sql("FROM failures").is_empty()


def test_evidences_of_different_methods_are_not_compared(fitted, release):
    compute_rows = PROCESSORS["fits"].compute_rows

    def fail_composite_model(model, *arguments):
        assert len(model.components) == 1
        return compute_rows(model, *arguments)

    release.raise_version("fits")
    release.replace_processor("fits", compute_rows=fail_composite_model)
    toy.run(fitted, "fits")
    assert [outdated for *_, outdated in read_fits(fitted)] == [True, False]
    assert fitted.sql("FROM model_comparison").is_empty()


def test_fits_and_features_depend_on_the_binning_version(format1_catalog, release):
    def read_versions():
        return dict(format1_catalog.sql("FROM internal.versions").rows())

    before = read_versions()
    release.raise_version("binning")
    unchanged = {name for name, version in read_versions().items() if version == before[name]}
    assert unchanged == {"builtins", "emulators"}


def test_max_calls_refits_only_the_fits_that_it_limits(fitted):
    before = read_fits(fitted)
    fewer, more = fitted.sql("SELECT n_calls FROM evidences ORDER BY n_calls")["n_calls"]
    assert 2 * fewer + 2 < 2 * more
    for max_calls, expected in ((4_000_000, {}), (2 * fewer + 2, {"fits": 1}), (5e6, {"fits": 1})):
        toy.write_settings(fitted, f"{SETTINGS}max_calls = {max(int(max_calls), 1000)}")
        assert toy.run(fitted, "fits") == expected
    assert read_fits(fitted) == before
