"""Every public object is documented, and every example in the reference and the guide runs."""

import doctest
import inspect
import io
import re
from annotationlib import Format
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import sedcat
from sedcat.api.reference import iter_public_objects, render_api_page
from sedcat.demo import building
from tests.support.example_catalog import simulate_small_survey

DOCS = Path(__file__).parents[3] / "docs"
PUBLIC_OBJECTS = dict(iter_public_objects())
DOCSTRINGS = {name: inspect.getdoc(value) for name, value in PUBLIC_OBJECTS.items()}


@pytest.fixture(scope="module")
def example_posterior(example_catalog):
    return example_catalog.get_posterior("SIM-001")


def test_docstrings_cover_parameters_and_return_values_and_have_examples():
    for name, value in PUBLIC_OBJECTS.items():
        docstring = DOCSTRINGS[name]
        assert docstring, name
        if isinstance(value, property | cached_property):
            continue
        assert ">>> " in docstring, name
        if inspect.isroutine(value):
            signature = inspect.signature(value, annotation_format=Format.STRING)
            headings = re.findall(r"(?m)^([\w*, ]+)\n    \S", docstring)
            documented = set(re.findall(r"\w+", " ".join(headings)))
            assert set(signature.parameters) - {"self"} == documented, name
            assert ("Returns\n" in docstring) == (signature.return_annotation != "None"), name


@pytest.mark.parametrize("name", [name for name in DOCSTRINGS if ">>> " in DOCSTRINGS[name]])
def test_docstring_example(name, example_copy, example_posterior, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(building, "simulate_survey", simulate_small_survey)
    monkeypatch.setattr("sys.stdin", io.StringIO("SELECT 1 AS n;\n"))
    names = {"sedcat": sedcat, "np": np, "pl": pl, "Path": Path}
    names |= {"catalog": example_copy, "posterior": example_posterior}
    example = doctest.DocTestParser().get_doctest(DOCSTRINGS[name], names, name, None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed == 0


def test_guide_examples_run(example_copy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.DOTALL)
    exec("\n".join(blocks), {})
    assert (tmp_path / "sed.pdf").stat().st_size > 0


def test_reference_page_is_current():
    stored = (DOCS / "api.md").read_text(encoding="utf-8")
    assert stored == render_api_page(), "run: python -m sedcat.api.reference > docs/api.md"
