"""Recover what a format 1 manifest does not record."""

import json
from pathlib import Path
from typing import Any


def infer_explicit_settings(resolved: dict[str, Any], written: dict[str, Any]) -> dict[str, Any]:
    """Return the settings in `resolved` that the user chose, as opposed to format 1's defaults.

    A value equal to its default counts as chosen only if the edited TOML `written` has its key.
    """
    defaults = json.loads(Path(__file__).with_name("format1_defaults.json").read_bytes())
    explicit = _remove_defaults(resolved, defaults, written)
    # Listing any model replaces all default models, and a prior replaces the whole default prior.
    if resolved["models"] != defaults["models"]:
        explicit["models"] = resolved["models"]
    if "spectrum_calibration" in explicit.get("fit", {}):
        explicit["fit"]["spectrum_calibration"] = resolved["fit"]["spectrum_calibration"]
    return explicit


def _remove_defaults(
    values: dict[str, Any], defaults: dict[str, Any], written: dict[str, Any]
) -> dict[str, Any]:
    kept = {}
    for name, value in values.items():
        if name not in defaults:
            kept[name] = value
        elif value != defaults[name] or name in written:
            default, edited = defaults[name], written.get(name)
            if isinstance(value, dict) and isinstance(default, dict):
                value = _remove_defaults(value, default, edited if isinstance(edited, dict) else {})
            kept[name] = value
    return kept
