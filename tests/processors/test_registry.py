import dataclasses
import importlib
import pkgutil
import subprocess
import sys

import pytest

from sedcat import SedcatError
from sedcat.processors import registry
from sedcat.schemas import tables
from sedcat.schemas.table import Table, View


def test_every_declared_table_and_view_is_registered():
    for module in pkgutil.iter_modules(tables.__path__, f"{tables.__name__}."):
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(value, Table | View):
                assert value.name in (registry.TABLES if isinstance(value, Table) else tables.VIEWS)


def test_importing_the_registry_loads_no_heavy_package():
    code = "import sys, sedcat.processors.registry; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pyarrow", "pydantic"} & set(modules)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, "already registered"),
        ({"name": "other", "upstream": ("absent",)}, "unknown upstream"),
        ({"name": "other"}, "redeclares"),
    ],
)
def test_an_invalid_declaration_is_rejected(changes, message):
    with pytest.raises(SedcatError, match=message):
        registry.register_processor(dataclasses.replace(registry.PROCESSORS["features"], **changes))
