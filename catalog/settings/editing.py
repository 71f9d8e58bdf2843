"""Change settings from Python, preserving the comments and layout of `sedcat.toml`."""

import os
from collections.abc import Mapping, MutableMapping
from typing import Any

import tomlkit
from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from tomlkit.exceptions import TOMLKitError

from sedcat.settings.file import SETTINGS_FILE, SettingsError

type Changes = Mapping[str, Any]

# These tables hold one TOML table for each name. Any deeper table is written inline.
_NAMED_TABLES = ("components", "models")
# A table with any of these keys is one value, which a change replaces instead of merging into.
_VALUE_KEYS = frozenset(
    ("uniform", "log_uniform", "normal", "fixed", "band", "rest_wavelength_um", "rest_range_um")
)


def apply_changes(text: str, *changes: Changes | BaseModel) -> str:
    """Return the TOML `text` with `changes` merged in. A value of None removes its key.

    >>> print(apply_changes("[fit]\\nn_eff = 300  # quick\\n", {"fit": {"n_eff": 500}}), end="")
    [fit]
    n_eff = 500  # quick
    """
    try:
        document = tomlkit.parse(text)
    except TOMLKitError as error:
        raise SettingsError(f"{SETTINGS_FILE} is not valid TOML: {error}") from None
    for change in changes:
        _merge_table(document, _convert_value(change), ())
    return tomlkit.dumps(document)


def _convert_value(value: Any) -> Any:
    """Convert settings objects, arrays, paths and tuples to the types that TOML has."""
    match value:
        case BaseModel():
            given = {name: item for name, item in value if name in value.model_fields_set}
            return _convert_value(given)
        case Mapping():
            return {str(key): _convert_value(item) for key, item in value.items()}
        case list() | tuple():
            return [_convert_value(item) for item in value]
        case os.PathLike():
            return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else to_jsonable_python(value)


def _merge_table(table: MutableMapping[str, Any], changes: Changes, path: tuple[str, ...]) -> None:
    for key, value in changes.items():
        if value is None:
            table.pop(key, None)
        elif not isinstance(value, dict):
            table[key] = value
        elif isinstance(table.get(key), MutableMapping) and not _VALUE_KEYS & value.keys():
            _merge_table(table[key], value, (*path, key))
        else:
            is_section = not path or (len(path) == 1 and path[0] in _NAMED_TABLES)
            child = tomlkit.table() if is_section else tomlkit.inline_table()
            _merge_table(child, value, (*path, key))
            if path and key in table:
                del table[key]
            table[key] = child
