import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedcat import Catalog, SedcatError
from sedcat.schemas.settings.fit import FitSettings
from sedcat.schemas.settings.priors import PriorSettings
from sedcat.schemas.settings.root import Settings
from sedcat.settings.editing import apply_changes
from sedcat.settings.template import render_template


def read_text(catalog):
    return (catalog.path / "sedcat.toml").read_text()


def list_comments(text):
    return [line for line in text.splitlines() if line.startswith("#")]


def test_update_keeps_comments_and_other_values(catalog):
    expected_comments = list_comments(read_text(catalog))
    catalog.update_settings(fit={"n_eff": np.int64(500)}, seed=3)
    catalog.update_settings({"fit": FitSettings(extra_error=PriorSettings(uniform=(0, 1)))})
    settings = catalog.get_settings()
    assert (settings.seed, settings.fit.n_eff, settings.fit.extra_error.uniform) == (3, 500, (0, 1))
    assert list_comments(read_text(catalog)) == expected_comments
    assert not catalog.settings_changed()
    assert catalog.update_settings(fit=None, seed=None) == Settings()


def test_prior_is_replaced_and_its_siblings_are_kept(tmp_path):
    catalog = Catalog.init(tmp_path, preset="han2012")
    changes = {"torus": {"priors": {"i": {"normal": (30, 5)}, "q": 1}}}
    priors = catalog.update_settings(components=changes).components["torus"].priors
    assert priors["i"] == PriorSettings(normal=(30, 5))
    assert (priors["q"].fixed, priors["Y"].uniform) == (1, (5, 200))


def test_invalid_update_changes_nothing(catalog):
    expected = read_text(catalog)
    with pytest.raises(SedcatError, match="Did you mean 'n_eff'"):
        catalog.update_settings(seed=1, fit={"neff": 500})
    assert read_text(catalog) == expected


def test_settings_of_another_catalog_can_be_copied(catalog, tmp_path):
    expected = Catalog.init(tmp_path / "other", preset="han2012").update_settings(seed=2)
    assert catalog.update_settings(expected).model_dump() == expected.model_dump()


def test_sections_can_be_appended_to_the_template(catalog):
    appended = "[fit]\nn_eff = 500\n[robustness]\ntrials = 3\n"
    (catalog.path / "sedcat.toml").write_text(read_text(catalog) + appended)
    assert catalog.run(workers=1).ok
    settings = catalog.update_settings(fit={"min_points": 4})
    assert (settings.fit.n_eff, settings.fit.min_points, settings.robustness.trials) == (500, 4, 3)


@given(st.lists(st.text(min_size=1), min_size=1, max_size=3, unique=True), st.integers(100, 999))
def test_any_names_survive_a_round_trip(names, value):
    models = {name: {"components": [name]} for name in names}
    changes = {"fit": {"n_eff": value}, "models": models, "seed": value}
    parsed = tomllib.loads(apply_changes(render_template(), changes))
    assert {key: parsed[key] for key in changes} == changes
