"""Simulate a later release: a new setting, a changed default, a new method, or a failing job."""

import copy
import dataclasses
import shutil
from pathlib import Path

import pytest
from pydantic.fields import FieldInfo

from sedcat import Catalog
from sedcat.processors.registry import PROCESSORS
from sedcat.schemas.settings.root import Settings
from sedcat.store import views

FIXTURES = Path(__file__).parents[1] / "fixtures"


class ReleaseSimulator:
    """Patches the installed sedcat until `undo`."""

    def __init__(self):
        self._patch = pytest.MonkeyPatch()
        self._sections = []

    def set_default(self, section, name, value):
        """Change the default of a field of the settings class `section`, or add the field."""
        field = copy.copy(section.model_fields.get(name)) or FieldInfo(annotation=type(value))
        field.default = value
        self._patch.setitem(section.model_fields, name, field)
        self._sections.append(section)
        section.model_rebuild(force=True)
        for root_field in Settings.model_fields.values():
            if type(root_field.default) is section:
                self._patch.setattr(root_field, "default", section())
        Settings.model_rebuild(force=True)

    def raise_version(self, name):
        self.replace_processor(name, version=PROCESSORS[name].version + 1)

    def replace_processor(self, name, **changes):
        self._patch.setitem(PROCESSORS, name, dataclasses.replace(PROCESSORS[name], **changes))
        views._build_derived_definitions.cache_clear()

    def inject_failure(self, name):
        """Make every job of the processor `name` raise."""

        def raise_error(*arguments):
            raise RuntimeError("injected failure")

        self.replace_processor(name, compute_rows=raise_error)

    def reset_patches(self):
        self._patch.undo()
        for section in (*self._sections, Settings):
            section.model_rebuild(force=True)
        views._build_derived_definitions.cache_clear()


@pytest.fixture
def release():
    simulator = ReleaseSimulator()
    yield simulator
    simulator.reset_patches()


@pytest.fixture
def format1_catalog(tmp_path):
    """A copy of the catalogue that sedcat 0.1.0 wrote."""
    return Catalog(shutil.copytree(FIXTURES / "format1", tmp_path / "format1"))
