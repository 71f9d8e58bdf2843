"""How spectra are binned and compared."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    PositiveFloat,
    ValidationInfo,
    field_validator,
    model_validator,
)

from sedcat.schemas.settings.section import Section

MAX_BINS = 2000


def _check_ascending(window: tuple[float, float]) -> tuple[float, float]:
    if window[0] >= window[1]:
        raise ValueError("give the shorter wavelength first")
    return window


Window = Annotated[tuple[PositiveFloat, PositiveFloat], AfterValidator(_check_ascending)]
Curve = tuple[tuple[PositiveFloat, PositiveFloat], ...]


def _read_curve_file(catalog_directory: Path, file_name: str | Path) -> list[tuple[float, float]]:
    """Read two columns of numbers. Errors never quote the file, which may be private."""
    path = (catalog_directory / file_name).resolve()
    if not path.is_relative_to(catalog_directory):
        raise ValueError(f"the file must be inside {catalog_directory}; copy it there")
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise ValueError(f"cannot read {path}: {error}") from None
    rows = [
        (line_number, cells)
        for line_number, line in enumerate(lines, 1)
        if (cells := re.findall(r'[^\s,;"]+', line.split("#")[0]))
    ]
    if rows and rows[0][1][0].strip("\"'")[:1].isalpha():
        del rows[0]
    curve = []
    for line_number, cells in rows:
        try:
            wavelength_um, opacity = map(float, cells)
        except ValueError:
            raise ValueError(
                f"line {line_number} of {path} must have two columns of numbers: "
                "wavelength (um) and opacity (cm2/g)"
            ) from None
        curve.append((wavelength_um, opacity))
    return curve


def _compute_default_min_bins(values: dict[str, Any]) -> int:
    low, high = values["wavelength_range_um"]
    return max(round(min(16, (high - low) / 2) / float(values["bin_width_um"])), 5)


class SimilaritySettings(Section):
    """The Bayes factor between two spectra. Wavelengths are in the rest frame."""

    bin_width_um: float = Field(default=0.4, gt=0)
    """Width of the bins that spectra are averaged into."""
    wavelength_range_um: Window = (4.0, 38.0)
    """The first bin's lower edge, and the wavelength that no bin passes."""
    masked_um: tuple[Window, ...] = ()
    """Windows to leave out, such as [[10.85, 11.55]]. A bin that overlaps one is dropped."""
    error_floor: float = Field(default=0.05, ge=0, lt=1)
    """The least error of a bin, as a fraction of its flux."""
    measured_errors: bool = True
    """If false, every bin's error is the floor, as in Farrah et al. (2009)."""
    scale: bool = True
    """Divide each spectrum of a pair by its median, so that brightness does not matter."""
    max_column: float = Field(default=0.02, gt=0, le=1)
    """Limit on the sum of the two dust columns, in g/cm2."""
    extinction_curve: Curve | None = None
    """A file of two columns, um and opacity in cm2/g, to replace Draine's R_V = 5.5 dust."""
    min_snr: float = Field(default=10.0, ge=0)
    """Spectra with a lower median signal-to-noise per bin are skipped."""
    min_bins: int = Field(default_factory=_compute_default_min_bins, ge=5)
    """Pairs that share fewer bins are not compared. The default follows the bins: enough to span
    16 um, or half of the range if that is less."""
    max_neighbors: int | None = Field(default=None, ge=1)
    """Store only each spectrum's closest matches, this many, found by screening all pairs. The
    network is then the nearest-neighbour graph. Unset: compare and store all pairs."""

    @property
    def n_bins(self) -> int:
        low, high = self.wavelength_range_um
        return int((high - low) / self.bin_width_um + 1e-9)

    @field_validator("extinction_curve", mode="before")
    @classmethod
    def _read_curve(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, str | Path):
            return value
        # Stored settings are validated without a context, and must never name a file.
        if not info.context:
            raise ValueError("cannot read a file outside sedcat.toml; give (um, cm2/g) pairs")
        return _read_curve_file(Path(info.context["folder"]).resolve(), value)

    @field_validator("extinction_curve")
    @classmethod
    def _sort_curve(cls, curve: Curve | None) -> Curve | None:
        return None if curve is None else tuple(sorted(curve))

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if not 5 <= self.n_bins <= MAX_BINS:
            raise ValueError(
                f"wavelength_range_um and bin_width_um give {self.n_bins} bins; "
                f"there must be 5 to {MAX_BINS}"
            )
        if self.min_bins > self.n_bins:
            raise ValueError(f"min_bins is {self.min_bins}, but there are only {self.n_bins} bins")
        if not self.measured_errors and self.error_floor == 0:
            raise ValueError("measured_errors = false needs an error_floor above 0")
        first = self.wavelength_range_um[0] + self.bin_width_um / 2
        last = first + (self.n_bins - 1) * self.bin_width_um
        curve = self.extinction_curve
        if curve is not None and (
            not curve or curve[0][0] > first + 1e-9 or curve[-1][0] < last - 1e-9
        ):
            raise ValueError(
                f"extinction_curve must cover the bins' centres, {first:g} to {last:g} um; "
                "extend it or narrow wavelength_range_um"
            )
        return self
