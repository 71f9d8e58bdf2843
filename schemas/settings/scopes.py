"""Serialise settings for result keys, so that adding a setting changes no key."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import BaseModel

# The keys of catalogue format 1 hash these fields even at their defaults. Never extend this:
# every other field is hashed only where it differs from its default.
_ALWAYS_HASHED = {
    "ComponentSettings": "library role priors screen_av",
    "CosmologySettings": "h0 omega_m omega_lambda",
    "FitSettings": "wavelength_range_um min_points error_floor extra_error spectra "
    "spectrum_resolution spectrum_weight spectrum_calibration sampler n_eff max_calls n_samples",
    "NetworkSettings": "threshold resolution n_archetypes max_sources",
    "RobustnessSettings": "max_nodes trials scatter_dex threshold_shifts_dex",
    "SimilaritySettings": "bin_width_um wavelength_range_um masked_um error_floor measured_errors "
    "scale max_column extinction_curve min_snr min_bins",
    "TrainingSettings": "design goal_dex floor max_seds",
}


@dataclass(frozen=True)
class Unhashed:
    """A value that is recorded with a scope, and left out of its keys."""

    value: Any


@dataclass(frozen=True)
class HashOnly:
    """A constant that keeps keys stable where they once hashed a setting. It is not recorded."""

    value: Any


def dump_section(section: BaseModel) -> dict[str, Any]:
    """Return the fields of `section` for a processor's scope. Use this, not `model_dump`."""
    always_hashed = {
        name
        for cls in type(section).__mro__
        for name in _ALWAYS_HASHED.get(cls.__name__, "").split()
    }
    fields = type(section).model_fields
    values = {}
    for name in section.model_dump():
        value = getattr(section, name)
        default = fields[name].get_default(call_default_factory=True, validated_data=dict(section))
        values[name] = value if name in always_hashed or value != default else Unhashed(value)
    return values


def serialize_scope(values: Any, *, for_key: bool) -> str:
    """Return a scope as canonical JSON: all of it, or with `for_key` the part that keys hash.

    >>> scope = {"seed": 0, "added_later": Unhashed(1)}
    >>> serialize_scope(scope, for_key=True), serialize_scope(scope, for_key=False)
    ('{"seed": 0}', '{"added_later": 1, "seed": 0}')
    """
    from pydantic import BaseModel
    from pydantic_core import to_jsonable_python

    omitted = Unhashed if for_key else HashOnly

    def convert_value(value: Any) -> Any:
        match value:
            case Unhashed() | HashOnly():
                return convert_value(value.value)
            case BaseModel():
                return convert_value(dump_section(value))
            case Mapping():
                return {k: convert_value(v) for k, v in value.items() if not isinstance(v, omitted)}
            case list() | tuple():
                return [convert_value(item) for item in value]
        return to_jsonable_python(value)

    return json.dumps(convert_value(values), sort_keys=True)


def select_explicit(resolved: Any, written: Any) -> Any:
    """Return the values of the settings dump `resolved` whose keys occur in the TOML `written`.

    >>> select_explicit({"fit": {"n_eff": 300, "min_points": 3}}, {"fit": {"n_eff": 300}})
    {'fit': {'n_eff': 300}}
    """
    if isinstance(resolved, dict) and isinstance(written, dict):
        return {k: select_explicit(resolved[k], v) for k, v in written.items() if k in resolved}
    return resolved
