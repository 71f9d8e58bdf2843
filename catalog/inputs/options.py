"""Reader options, which supply the metadata that a file lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from sedcat.schemas.errors import SedcatError

CHOICES = {
    "decimal": (".", ","),
    "frame": ("observed", "rest"),
    "flux_frame": ("observed", "rest"),
    "format": ("table", "cigale", "agnfitter", "bayesed", "magphys", "lephare", "eazy"),
    "limits": ("negative-error", "zero-flux", "blank-flux", "blank-error", "none"),
    "repeats": ("mean", "best", "keep"),
}
_SINGULAR_FLAGS = {
    "columns": "column",
    "error_columns": "error_column",
    "bands": "band",
    "ignore_bands": "ignore_band",
}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each field is the keyword of the same name in `Catalog.add_*`, which describes it."""

    encoding: str = "utf-8-sig"
    decimal: str | None = None
    hdu: int | None = None
    sheet: str | None = None
    where: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[str | float] = ()
    object: str | None = None
    wavelength_unit: str | None = None
    flux_unit: str | None = None
    frame: str | None = None
    flux_frame: str | None = None
    format: str | None = None
    bands: Mapping[str, str] = field(default_factory=dict)
    error_columns: Mapping[str, str] = field(default_factory=dict)
    ignore_bands: Sequence[str] = ()
    only_mapped: bool = False
    keep_flagged: bool = False
    limits: str | None = None
    limit_sigma: float | None = None
    repeats: str | None = None
    match_radius: float | None = None
    reset_options: bool = False

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise SedcatError(f"{name} must be one of {choices}, not {getattr(self, name)!r}.")
        for name in ("missing", "ignore_bands"):
            value = getattr(self, name)
            values = (value,) if isinstance(value, str | int | float) else tuple(value)
            object.__setattr__(self, name, values)
        for name in ("columns", "bands", "error_columns"):
            pairs = (getattr(self, name) or {}).items()
            object.__setattr__(self, name, {str(key): str(value) for key, value in pairs})
        if self.object is not None and not str(self.object).strip():
            raise SedcatError("--object must not be empty.")
        if self.match_radius is not None and not 0 < self.match_radius <= 3600:
            raise SedcatError(
                f"--match-radius must be in (0, 3600] arcsec, got {self.match_radius}."
            )
        if self.limit_sigma is not None and not 0 < self.limit_sigma < float("inf"):
            raise SedcatError(f"--limit-sigma must be positive, not {self.limit_sigma}.")

    def get_overrides(self) -> dict[str, Any]:
        """Return the fields that differ from their defaults."""
        defaults = ReadOptions()
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        return {name: value for name, value in values.items() if value != getattr(defaults, name)}

    def to_arguments(self) -> list[str]:
        """Return the equivalent command-line arguments.

        >>> ReadOptions(missing=[-99], bands={"J": "twomass_J"}, only_mapped=True).to_arguments()
        ['--missing=-99', '--band', 'J=twomass_J', '--only-mapped']
        """
        arguments = []
        for name, value in self.get_overrides().items():
            flag = "--" + _SINGULAR_FLAGS.get(name, name).replace("_", "-")
            if isinstance(value, dict):
                value = tuple(map("=".join, value.items()))
            for text in map(str, value if isinstance(value, tuple) else [value]):
                if value is True:
                    arguments.append(flag)
                else:
                    arguments += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
        return arguments
