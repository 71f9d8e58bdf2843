"""`python -m sedcat.api.reference` prints docs/api.md, from the public docstrings."""

import inspect
import re
from annotationlib import Format
from collections.abc import Iterator
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, is_typeddict

INTRODUCTION = """\
# API reference

<!-- Generated: python -m sedcat.api.reference > docs/api.md -->

[Python](python.md) is the guide. In the examples, `catalog` is a small processed catalogue of
simulated galaxies, and `posterior` is `catalog.get_posterior("SIM-001")`. `sedcat`, `Path`,
`numpy as np` and `polars as pl` are imported. `...` stands for omitted output.
"""
PUBLIC_NAMES = (
    "sedcat:fit",
    "sedcat:Posterior",
    "sedcat:Catalog",
    "sedcat:SedcatError",
    "sedcat.api.arguments:TableOptions",
    "sedcat.processors.emulators.emulator:Emulator.predict",
    "sedcat.processors.similarity.compare:log10_bayes_factor",
    "sedcat.processors.similarity.compare:log10_poisson_bayes_factor",
)
_SECTION_HEADING = re.compile(r"^(\w+)\n-{3,}\n", re.MULTILINE)
_SIGNATURE_WIDTH = 96


def iter_public_objects() -> Iterator[tuple[str, Any]]:
    """Yield each documented function, class and class member, with its qualified name."""
    for path in PUBLIC_NAMES:
        value, name = resolve_name(path), path.replace(":", ".")
        yield name, value
        if inspect.isclass(value):
            for member in vars(value):
                if not member.startswith("_"):
                    yield f"{value.__name__}.{member}", getattr(value, member)


def render_api_page() -> str:
    parts = [INTRODUCTION]
    for name, value in iter_public_objects():
        parts.append(f"{'##' if name.startswith('sedcat.') else '###'} `{name}`\n")
        if inspect.isroutine(value) and not isinstance(value, cached_property):
            parts.append(f"```python\n{_format_signature(name, value)}\n```\n")
        description, *sections = _SECTION_HEADING.split(inspect.getdoc(value) or "")
        parts.append(f"{description.strip()}\n")
        parts += _render_typed_keys(value)
        parts += map(_render_section, sections[::2], sections[1::2], strict=True)
    return "\n".join(parts)


def _format_signature(name: str, function: Any) -> str:
    signature = inspect.signature(function, annotation_format=Format.STRING)
    parameters = [
        parameter for parameter in signature.parameters.values() if parameter.name != "self"
    ]
    text = signature.replace(parameters=parameters).format(
        max_width=_SIGNATURE_WIDTH - len(name.rpartition(".")[2]), quote_annotation_strings=False
    )
    return name.rpartition(".")[2] + text


def _render_typed_keys(value: Any) -> list[str]:
    """List the keys of a TypedDict with their attribute docstrings, which only its source has."""
    if not is_typeddict(value):
        return []
    entries = re.findall(r'(?ms)^    (\w+): [^\n]*\n    """(.*?)"""', inspect.getsource(value))
    return ["".join(f"- `{key}`: {' '.join(text.split())}\n" for key, text in entries)]


def _render_section(title: str, body: str) -> str:
    if title == "Examples":
        return f"```pycon\n{body.strip()}\n```\n"
    if title == "Parameters":
        entries = re.findall(r"(?m)^(\S.*)\n((?: +.*\n?)+)", body)
        return "".join(f"- `{names}`: {' '.join(text.split())}\n" for names, text in entries)
    return f"**{title}:** {' '.join(body.split())}\n"


if __name__ == "__main__":
    print(render_api_page(), end="")
