"""A catalogue from any release opens, whole, in this one."""

import json
import shutil
from pathlib import Path

import pytest

from sedcat import Catalog
from tests.fixtures.make_format_fixture import count_view_values
from tests.support import toy_survey as toy

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.mark.parametrize("version", sorted(int(p.stem[6:]) for p in FIXTURES.glob("format*.json")))
def test_every_format_opens_whole_and_can_be_added_to(version, tmp_path):
    catalog = Catalog(shutil.copytree(FIXTURES / f"format{version}", tmp_path / "old"))
    assert catalog.check().ok
    now = count_view_values(catalog)
    for view, then in json.loads((FIXTURES / f"format{version}.json").read_text()).items():
        assert now[view]["rows"] == then["rows"], view
        assert then["values"].items() <= now[view]["values"].items(), view
    assert catalog.sql("SELECT note FROM objects WHERE object = 'G000'").item() == "it's a toy"

    toy.add_spectra(catalog, [5])
    assert len(catalog.sql("FROM evidences")) == 2
    assert len(catalog.sql("FROM similarities")) == 10
    toy.run(catalog, "similarity")
    assert len(catalog.sql("FROM similarities")) == 15
