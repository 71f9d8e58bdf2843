"""However a catalogue came by its inputs, it ends equal to one built from them directly."""

import random

import pytest

from sedcat import Catalog
from sedcat.schemas.settings.fit import FitSettings
from sedcat.schemas.settings.network import NetworkSettings
from tests.support import toy_survey as toy
from tests.support.upgrades import ReleaseSimulator

NAMES = ["G000", "G001", "G002", "G003", "G004"]
RESULT_VIEWS = ("similarities", "nodes", "network", "features", "evidences")


class History:
    """Applies random changes to a catalogue, and keeps plain dictionaries in step with it."""

    def __init__(self, directory, seed, release):
        self.release = release
        self.random = random.Random(seed)
        self.objects = dict.fromkeys(NAMES[:4], (0.05, "new"))
        self.spectra = {name: seed for seed, name in enumerate(NAMES[:3])}
        self.photometry = {NAMES[0]: 0}
        self.settings = {"faintest": 6, "floor": 0.05, "threshold": 0}
        self.catalog = self.build_catalog(directory)

    def build_catalog(self, directory):
        catalog = Catalog.init(directory)
        self.write_settings(catalog)
        toy.add_template(catalog, "cold", 35)
        toy.add_template(catalog, "warm", 200)
        for name, (redshift, note) in sorted(self.objects.items(), reverse=True):
            catalog.add_objects(toy.make_objects([name], redshift, note=[note]))
        for name, seed in sorted(self.spectra.items(), reverse=True):
            catalog.add_spectra(toy.make_spectrum(name, seed))
        for name, seed in self.photometry.items():
            catalog.add_photometry(toy.make_photometry(name, seed))
        toy.run(catalog)
        return catalog

    def write_settings(self, catalog):
        rest = "[similarity]\nerror_floor = {floor}\n[network]\nthreshold = {threshold}"
        toy.write_settings(catalog, (toy.FIT_SETTINGS + rest).format(**self.settings))

    def set_object(self, name):
        redshift, note = self.random.choice([0.05, 0.07]), self.random.choice(["a", "b"])
        self.objects[name] = (redshift, note)
        self.catalog.add_objects(toy.make_objects([name], redshift, note=[note]))

    def set_spectrum(self, name):
        self.spectra[name] = self.random.randrange(3)
        self.catalog.add_spectra(toy.make_spectrum(name, self.spectra[name]), replace=True)

    def set_photometry(self, name):
        self.photometry[name] = self.random.randrange(2)
        self.catalog.add_photometry(toy.make_photometry(name, self.photometry[name]), replace=True)

    def remove_object(self, name):
        if name in self.objects and len(self.objects) > 1:
            self.catalog.remove_objects(name)
            for inputs in (self.objects, self.spectra, self.photometry):
                inputs.pop(name, None)

    def edit_setting(self, _):
        options = {"faintest": [6, 7], "floor": [0.05, 0.07], "threshold": [0, -60]}
        key = self.random.choice(list(options))
        self.settings[key] = self.random.choice(options[key])
        self.write_settings(self.catalog)
        toy.run(self.catalog, self.random.choice(["similarity", "fits", "features"]))

    def run(self, _):
        toy.run(self.catalog)

    def compact(self, _):
        self.catalog.compact(drop_superseded=self.random.random() < 0.7, now=True)

    def apply_upgrade(self, _):
        """Change a method and a default, which must hide no row even after a compaction."""
        before = toy.read_contents(self.catalog, RESULT_VIEWS)
        self.release.raise_version(self.random.choice(["emulators", "fits", "binning"]))
        self.release.set_default(FitSettings, "error_floor", self.random.uniform(0.02, 0.1))
        self.release.set_default(NetworkSettings, "n_archetypes", self.random.randrange(1, 4))
        name, (redshift, note) = next(iter(self.objects.items()))
        self.catalog.add_objects(toy.make_objects([name], redshift, note=[note]))
        self.catalog.compact(drop_superseded=True, now=True)
        assert self.read_results() == self.read_results(before)

    def run_with_failures(self, _):
        """A failing job must hide no row of its processor."""
        processor, view = self.random.choice([("fits", "evidences"), ("features", "features")])
        before = toy.read_contents(self.catalog, [view])
        faults = ReleaseSimulator()
        faults.inject_failure(processor)
        try:
            toy.run(self.catalog, processor)
        finally:
            faults.reset_patches()
        assert toy.read_contents(self.catalog, [view]) == before

    def read_results(self, contents=None):
        """Return the result rows without their last column, `outdated`."""
        contents = contents or toy.read_contents(self.catalog, RESULT_VIEWS)
        return {view: [row[:-1] for row in rows] for view, rows in contents.items()}

    def apply_random_actions(self):
        actions = [self.set_object, self.set_spectrum, self.set_photometry, self.remove_object]
        actions += [self.edit_setting, self.run, self.compact, self.apply_upgrade]
        actions += [self.run_with_failures, *self.random.choices(actions, k=6)]
        self.random.shuffle(actions)
        for action in actions:
            action(self.random.choice(NAMES))


@pytest.mark.parametrize("seed", range(2))
def test_any_history_ends_as_a_fresh_build(tmp_path, seed, release):
    history = History(tmp_path / "lived", seed, release)
    history.apply_random_actions()
    before_the_run = toy.read_contents(history.catalog)
    toy.run(history.catalog, retry_failed=True)
    fresh = toy.read_contents(history.build_catalog(tmp_path / "fresh"))

    assert toy.read_contents(history.catalog) == fresh
    assert history.catalog.check().ok
    for view in ("edges", *RESULT_VIEWS):
        current = [row for row in before_the_run[view] if row[-1] is not True]
        assert all(row in fresh[view] for row in current), f"{view} was stale and not outdated"
