"""Renders the commented `sedcat.toml` of a new catalogue from the settings model and a preset.

A preset is a TOML file in `presets/` that holds only its non-default settings. Its leading comment
becomes the header of `sedcat.toml`, and `sedcat init` prints it.
"""

import json
import textwrap
import tomllib
from collections.abc import Iterator, Mapping
from importlib.resources import files
from itertools import takewhile
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.schemas.settings.root import Settings

HEADER = """\
# Settings of this catalogue. A commented value is the default: remove the "# " to change it.
# Results under earlier settings are kept, so going back to them computes nothing.
"""


def render_template(preset: str = "infrared") -> str:
    """Return the text of `sedcat.toml`, with the settings of `preset` uncommented."""
    overrides = tomllib.loads(read_preset(preset))
    comment = textwrap.indent(describe_preset(preset), "## ")
    return f"{HEADER}\n{comment}\n" + "\n".join(_render_section(Settings(), "", overrides)) + "\n"


def describe_preset(preset: str) -> str:
    """Return the leading comment of the preset's file."""
    comment = takewhile(lambda line: line.startswith("#"), read_preset(preset).splitlines())
    return "\n".join(line.removeprefix("# ") for line in comment)


def get_description(field: FieldInfo) -> str:
    return " ".join((field.description or "").split())


def to_toml(value: Any) -> str:
    if isinstance(value, dict):
        items = (f"{_quote_key(key)} = {to_toml(item)}" for key, item in value.items())
        return "{ " + ", ".join(items) + " }"
    return json.dumps(value)


def read_preset(preset: str) -> str:
    directory = files(__package__) / "presets"
    presets = {file.name.removesuffix(".toml"): file for file in directory.iterdir()}
    if preset not in presets:
        raise SedcatError(
            f"preset must be one of {', '.join(sorted(presets))}, got {preset!r}."
            + suggest_names(preset, presets)
        )
    return presets[preset].read_text(encoding="utf-8")


def _render_section(section: BaseModel, title: str, overrides: Mapping[str, Any]) -> Iterator[str]:
    if title:
        yield f"\n\n[{title}]"
    values = section.model_dump(mode="json", by_alias=True, exclude_none=True)
    fields = type(section).model_fields
    # Only the top level has sections. A nested table, such as a prior, is written inline.
    subsections = [n for n in fields if not title and isinstance(getattr(section, n), BaseModel)]
    named_tables = [name for name in fields if isinstance(getattr(section, name), dict)]
    scalars = [name for name in fields if name not in subsections + named_tables]
    for name in scalars + named_tables:
        description = get_description(fields[name])
        yield ""
        yield from textwrap.wrap(description, 96, initial_indent="## ", subsequent_indent="## ")
        prefix = f"{title}.{name}" if title else name
        if name in named_tables and name in overrides:
            yield from _render_named_tables(prefix, overrides[name])
        elif name in named_tables:
            defaults = {
                table: {key: value for key, value in keys.items() if value}
                for table, keys in values[name].items()
            }
            yield from (f"# {line}" for line in _render_named_tables(prefix, defaults))
        elif name in overrides:
            yield f"{name} = {to_toml(overrides[name])}"
        else:
            yield f"# {name} = {to_toml(values[name])}" if name in values else f"## {name}: not set"
    for name in subsections:
        yield from _render_section(getattr(section, name), name, overrides.get(name, {}))


def _render_named_tables(prefix: str, tables: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    for name, table in tables.items():
        yield f"[{prefix}.{_quote_key(name)}]"
        for key, value in table.items():
            if isinstance(value, dict) and key == "priors":
                yield from (f"{key}.{_quote_key(k)} = {to_toml(v)}" for k, v in value.items())
            else:
                yield f"{key} = {to_toml(value)}"


def _quote_key(key: str) -> str:
    return key if key.isidentifier() and key.isascii() else json.dumps(key)
