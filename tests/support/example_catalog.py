"""The small processed catalogue that the docstring examples use."""

import shutil
from functools import partial

import pytest

from sedcat import Catalog
from sedcat.demo import building
from sedcat.demo.survey import simulate_survey

simulate_small_survey = partial(simulate_survey, 6, n_photometry=6)


@pytest.fixture(scope="session")
def example_catalog(tmp_path_factory):
    """A demo with six objects. Tests must not change it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(building, "simulate_survey", simulate_small_survey)
        return Catalog.demo(tmp_path_factory.mktemp("example") / "demo", workers=1, progress=False)


@pytest.fixture
def example_copy(example_catalog, tmp_path):
    return Catalog(shutil.copytree(example_catalog.path, tmp_path / "demo"))
