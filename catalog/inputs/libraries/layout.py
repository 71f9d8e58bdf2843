"""The schema of layout files, which describe a library's files, and the layout presets."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, field_validator

from sedcat.processors.emulators.library import Array
from sedcat.schemas.errors import SedcatError, suggest_names

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eEdD][-+]?\d+)?(?!\d)"
_WILDCARDS = {"*": "[^/]*?", "**": ".*?"}


class _StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ParameterLayout(_StrictModel):
    """A parameter's metadata, and the conversion from the parsed number to its value."""

    unit: str = ""
    description: str = ""
    default: float | None = None
    codes: dict[str, float] = Field(default_factory=dict)
    scale: float = 1
    offset: float = 0
    log10: bool = False

    def convert_numbers(self, numbers: Array) -> Array:
        if self.codes:
            by_number = {float(code): value for code, value in self.codes.items()}
            numbers = np.array([by_number.get(number, np.nan) for number in numbers])
        if (self.scale, self.offset) != (1, 0):
            # Round to 14 digits, so that 1170 * 0.01 equals the SQL literal 11.7.
            numbers = np.array([f"{n:.14g}" for n in numbers * self.scale + self.offset], float)
        with np.errstate(all="ignore"):
            return np.log10(numbers) if self.log10 else numbers


class PropertyLayout(ParameterLayout):
    """A physical property: the constant `value`, or converted from the column `source`.

    By default, the source is the column of the property's own name.
    """

    scales_with_amplitude: bool = False
    source: str | None = None
    value: float | None = None


class Blocks(_StrictModel):
    """A file holds several SEDs, each after a header whose last line is a parameter's value."""

    parameter: str
    header_lines: PositiveInt
    rows: PositiveInt


class Mix(_StrictModel):
    """Each model is (1 - w) * base + w * SED, for every w in `values`.

    The base is another column of the file, or the file that matches `base_pattern`.
    """

    parameter: str
    values: tuple[float, ...] = Field(min_length=1)
    base_column: PositiveInt | None = None
    base_pattern: str | None = None


class Layout(_StrictModel):
    """`docs/libraries.md` explains each key."""

    description: str = ""
    citation: str = ""
    pattern: tuple[str, ...] = ()
    wavelength_column: PositiveInt | str = 1
    flux_column: PositiveInt | str = 2
    wavelength_unit: str | None = None
    flux_unit: str | None = None
    distance_mpc: float | None = Field(default=None, gt=0)
    absolute: bool = False
    skip_lines: int = Field(default=0, ge=0)
    last_lines: PositiveInt | None = None
    blocks: Blocks | None = None
    mix: Mix | None = None
    parameters: dict[str, ParameterLayout] = Field(default_factory=dict)
    properties: dict[str, PropertyLayout] = Field(default_factory=dict)
    templates: bool = False

    @field_validator("pattern", mode="before")
    @classmethod
    def _wrap_single_pattern(cls, pattern: Any) -> Any:
        return (pattern,) if isinstance(pattern, str) else pattern

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(keys)
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                known = [*cls.model_fields, *PropertyLayout.model_fields]
                hint = suggest_names(str(problem["loc"][-1]), known)
                raise SedcatError(f"A library's layout has no key {key}.{hint}") from None
            raise SedcatError(f"In the library's layout, {key}: {problem['msg']}.") from None

    def get_parameter(self, name: str) -> ParameterLayout:
        return self.parameters.get(name) or ParameterLayout()

    def list_property_columns(self) -> list[str]:
        """Return the columns that hold properties, and are therefore not parameters."""
        sources = (p.source or name for name, p in self.properties.items() if p.value is None)
        is_parameter = self.parameters.keys() - self.properties.keys()
        return [name for name in dict.fromkeys(sources) if name not in is_parameter]

    def match_path(self, path: str) -> dict[str, float] | None:
        """Return the numbers that the first matching pattern parses from `path`, or None."""
        found = (match_pattern(pattern, path) for pattern in self.pattern)
        return next((numbers for numbers in found if numbers is not None), None)


def match_pattern(pattern: str, path: str) -> dict[str, float] | None:
    """Return the numbers that `pattern` parses from the end of `path`, or None.

    >>> match_pattern("T{t}/*_n{n}.dat", "grid/T-1.5/run_n2.5d3.dat")
    {'t': -1.5, 'n': 2500.0}
    """
    if (match := _compile_pattern(pattern).search(path)) is None:
        return None
    return {name: float(text.lower().replace("d", "e")) for name, text in match.groupdict().items()}


@cache
def _compile_pattern(pattern: str) -> re.Pattern[str]:
    parts, seen = [], set()
    for token in re.split(r"(\{[^{}]*\}|\*\*?)", pattern):
        if token.startswith("{") and token.endswith("}"):
            if not (name := token[1:-1]).isidentifier():
                raise SedcatError(f"{token} in the pattern must be a plain name, such as {{tau}}.")
            parts.append(f"(?P={name})" if name in seen else f"(?P<{name}>{_NUMBER})")
            seen.add(name)
        else:
            parts.append(_WILDCARDS.get(token, re.escape(token)))
    return re.compile(f"(?:^|/){''.join(parts)}$")


def load_presets() -> dict[str, dict[str, Any]]:
    """Return the layout keys of each preset, by name."""
    found = sorted((files(__package__) / "presets").iterdir(), key=lambda file: file.name)
    return {
        file.name.removesuffix(".toml"): tomllib.loads(file.read_text(encoding="utf-8"))
        for file in found
        if file.name.endswith(".toml")
    }


def load_format_keys(format: str) -> dict[str, Any]:
    """Return the layout keys of the preset or TOML file that `format` names."""
    known: dict[str, dict[str, Any]] = {"parquet": {}, **load_presets()}
    if format.lower() in known:
        return known[format.lower()]
    path = Path(format).expanduser()
    if not path.is_file():
        raise SedcatError(
            f"The format {format!r} is neither a TOML file nor one of {', '.join(known)}."
            + suggest_names(format, known)
        )
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise SedcatError(f"{path} is not valid TOML: {error}") from None
