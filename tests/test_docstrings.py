import doctest
import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = {"catalog": "sedcat", **{n: f"sedcat.{n}" for n in ("processors", "schemas", "queries")}}
WITH_EXAMPLES = [
    ".".join([package, *path.relative_to(ROOT / directory).with_suffix("").parts])
    for directory, package in PACKAGES.items()
    for path in sorted((ROOT / directory).rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_docstring_examples(name):
    module = importlib.import_module(name.removesuffix(".__init__"))
    tests = [test for test in doctest.DocTestFinder().find(module) if test.examples]
    assert tests
    for test in tests:
        # Public examples need a catalogue, and run in tests/catalog/api/test_reference.py.
        if "Examples\n" not in test.docstring:
            assert doctest.DocTestRunner().run(test).failed == 0
