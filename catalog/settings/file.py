"""Read `sedcat.toml`, with errors that name the key and the fix."""

import hashlib
import re
import reprlib
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from sedcat.schemas.errors import SedcatError, suggest_names

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

    from sedcat.schemas.settings.root import Settings

SETTINGS_FILE = "sedcat.toml"
# A header with only comments under it, whose section is declared again further down.
_REPEATED_HEADER = re.compile(r"(?m)^\[(\w+)\](?=\n(?:(?:#.*)?\n)*+\[)(?=(?s:.*)^\[\1\])")


class SettingsError(SedcatError):
    """`sedcat.toml` is missing or invalid."""


def hash_settings_file(catalog_directory: Path) -> str:
    try:
        return hashlib.sha256((catalog_directory / SETTINGS_FILE).read_bytes()).hexdigest()
    except FileNotFoundError:
        return ""


def read_settings(catalog_directory: Path) -> Settings:
    return parse_settings(read_settings_text(catalog_directory), catalog_directory)


def read_settings_text(catalog_directory: Path) -> str:
    """Return the text of `sedcat.toml`, in which a section may be appended to the template."""
    path = catalog_directory / SETTINGS_FILE
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise SettingsError(f"{path} is missing. An empty file means the defaults.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    # TOML forbids a repeated header, and the template has an empty one for every section.
    return _REPEATED_HEADER.sub(r"# [\1]", text)


def parse_settings(text: str, directory: Path, label: str = "") -> Settings:
    """Validate TOML `text`, whose file names are relative to `directory`.

    `label` names the text in errors. The default is the path of `sedcat.toml` in `directory`.
    """
    from pydantic import ValidationError

    from sedcat.schemas.settings.root import Settings

    path = label or directory / SETTINGS_FILE
    try:
        return Settings.model_validate(tomllib.loads(text), context={"folder": directory})
    except RecursionError:
        raise SettingsError(f"{path} is not valid TOML: it is nested too deeply.") from None
    except ValidationError as error:
        problems = [
            _format_validation_error(problem, Settings)
            for problem in error.errors()
            if problem["type"] != "default_factory_not_called"
        ]
        raise SettingsError("\n  ".join([f"{path}:", *problems])) from None
    except ValueError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}") from None


def _format_validation_error(problem: ErrorDetails, root: type) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        *section, name = map(str, problem["loc"])
        hint = suggest_names(name, _list_valid_keys(root, section)) or _suggest_section(root, name)
        return f"unknown key {key}.{hint}"
    message = problem["msg"].removeprefix("Value error, ")
    if isinstance(problem["input"], dict):
        return f"{key}: {message}" if key else message
    return f"{key} = {reprlib.Repr(maxstring=100).repr(problem['input'])}: {message}"


def _list_valid_keys(annotation: Any, path: list[str]) -> list[str]:
    """Return the keys allowed in the table at `path`, descending into dicts and unions."""
    fields = getattr(annotation, "model_fields", None)
    if fields is None:
        is_dictionary = getattr(annotation, "__origin__", None) is dict
        rest = path[1:] if is_dictionary else path
        return [key for inner in get_args(annotation) for key in _list_valid_keys(inner, rest)]
    if not path:
        return list(fields)
    return _list_valid_keys(fields[path[0]].annotation, path[1:]) if path[0] in fields else []


def _suggest_section(root: type, name: str) -> str:
    sections = [
        f"[{section}]"
        for section in _list_valid_keys(root, [])
        if name in _list_valid_keys(root, [section])
    ]
    if name in _list_valid_keys(root, []):
        sections.append("the top of the file, above every section")
    return f" It belongs under {' or '.join(sections)}." if sections else ""
