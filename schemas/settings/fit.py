"""The data that a fit uses, its sampler, and the cosmology."""

from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from sedcat.schemas.settings.priors import PriorSettings, check_non_negative
from sedcat.schemas.settings.section import Section

SPECTRUM_FLOOR_KEY = "spectrum"


def matches_band(key: str, band: str) -> bool:
    """Whether a key of `fit.error_floors` applies to a band. Only its own key matches spectra."""
    if band == SPECTRUM_FLOOR_KEY:
        return key == band
    return fnmatchcase(band.lower(), key.lower())


class CosmologySettings(Section):
    h0: float = Field(default=70.0, ge=10)
    """The Hubble constant, in km/s/Mpc."""
    omega_m: float = Field(default=0.3, ge=0, le=2)
    """The density of matter."""
    omega_lambda: float | None = Field(default=None, ge=0, le=1)
    """The density of dark energy. Without it, the universe is flat."""


class FitSettings(Section):
    wavelength_range_um: tuple[float, float] = (1.0, 1000.0)
    """Points outside this rest-frame range are recorded as unused."""
    min_points: int = Field(default=3, ge=1)
    """An object with fewer usable points, upper limits included, is skipped."""
    error_floor: float = Field(default=0.05, ge=0, le=1)
    """This fraction of each flux is added to its error in quadrature."""
    error_floors: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)
    """Floors by band, such as { wise_w4 = 0.1, "herschel_*" = 0.07, spectrum = 0.03 }."""
    model_error: float = Field(default=0.15, ge=0, le=1)
    """The models' correlated fractional error at 6-11 um. 0 gives Han & Han's likelihood."""
    reject_outlier: bool = True
    """A fit may exclude one point that it cannot describe. It needs `model_error` above 0."""
    mask_lines: bool = True
    """Bins of a spectrum that hold strong lines are not fitted. It needs `model_error` above 0."""
    extra_error: Annotated[PriorSettings | None, AfterValidator(check_non_negative)] = None
    """A prior, such as { log_uniform = [0.01, 1] }, fits a further fractional error."""
    spectra: Literal["with_photometry", "always", "never"] = "with_photometry"
    """When spectra are fitted. "always" also fits the objects that have no photometry."""
    spectrum_resolution: float = Field(default=25.0, ge=1, le=1000)
    """Wavelength over bin width, for binning spectra."""
    spectrum_weight: float = Field(default=10.0, gt=0)
    """All the bins of an object's spectra together count as at most this many points."""
    spectrum_calibration: Annotated[PriorSettings, AfterValidator(check_non_negative)] = (
        PriorSettings(normal=(1.0, 0.2), range=(0.2, 2.0))
    )
    """The prior on the factor by which a spectrum is brighter than the photometry implies."""
    sampler: Literal["warm", "nautilus"] = "warm"
    """Set "nautilus" to cross-check by nested sampling, which takes minutes for each fit."""
    n_eff: int = Field(default=2000, ge=100)
    """The effective number of posterior samples to reach. The error of ln Z falls as its root."""
    max_calls: int = Field(default=3_000_000, ge=1000)
    """A fit that has used this many likelihood calls stops, and is marked as not converged."""
    n_samples: int = Field(default=500, ge=50, le=100_000)
    """How many equally weighted posterior samples are stored for each fit."""

    @property
    def rejects_outlier(self) -> bool:
        return self.reject_outlier and self.model_error > 0

    @property
    def masks_lines(self) -> bool:
        return self.mask_lines and self.model_error > 0

    def get_error_floor(self, band: str) -> float:
        """Return the floor of the most specific key of `error_floors` that matches `band`."""
        keys = [key for key in self.error_floors if band and matches_band(key, band)]
        if not keys:
            return self.error_floor
        return self.error_floors[max(keys, key=lambda key: ("*" not in key, len(key), key))]

    @field_validator("wavelength_range_um")
    @classmethod
    def _check_ascending(cls, value: tuple[float, float]) -> tuple[float, float]:
        if not 0 < value[0] < value[1]:
            raise ValueError("give two positive wavelengths, the shorter first")
        return value
