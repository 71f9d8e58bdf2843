"""One spectrum, in microns and janskys, in its input frame."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.schemas.errors import SedcatError


@dataclass(frozen=True)
class Frame:
    """Observed wavelengths are these times 1 + z if `rest`, and observed flux densities are these
    times (1 + z)**`flux_power`. z is `redshift` if the file states it, or else the object's."""

    rest: bool = False
    flux_power: int = 0
    redshift: float | None = None


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The arrays have shape (N,) and ascend in wavelength. A missing error is NaN."""

    object: str
    segment: str | None
    """None unless the table has a column of segments."""
    source: str
    origin: str
    frame: Frame
    position: tuple[float, float] | None
    """Right ascension and declination in degrees, if the name came from a header that has them."""
    wavelength_um: Float64Array
    flux_jy: Float64Array
    error_jy: Float64Array

    @cached_property
    def digest(self) -> str:
        # Single precision hides the rounding that a change of unit or file format brings.
        with np.errstate(over="ignore"):
            values = np.array([self.wavelength_um, self.flux_jy, self.error_jy], dtype="<f4")
        frame = f"{self.frame.rest} {self.frame.flux_power} {self.frame.redshift}"
        values = np.nan_to_num(values, nan=-1) + np.float32(0)  # The sum turns -0 into 0.
        return hashlib.sha256(frame.encode() + values.tobytes()).hexdigest()[:32]

    def is_rounded_copy(
        self, wavelength_um: Float64Array, flux_jy: Float64Array, error_jy: Float64Array
    ) -> bool:
        """Whether the observed-frame arrays equal this spectrum within print precision."""
        if self.frame.rest or len(flux_jy) != len(self.flux_jy):
            return False
        last_digit = 2e-4 * np.median(np.abs(flux_jy))
        return np.allclose(wavelength_um, self.wavelength_um, rtol=1e-5, atol=0) and np.allclose(
            [flux_jy, error_jy], [self.flux_jy, self.error_jy], 1e-5, last_digit, equal_nan=True
        )

    def to_observed_frame(
        self, redshift: float | None
    ) -> tuple[Float64Array, Float64Array, Float64Array]:
        """Wavelengths, flux densities and errors in the observed frame."""
        if not self.frame.rest:
            return self.wavelength_um, self.flux_jy, self.error_jy
        redshift = redshift if self.frame.redshift is None else self.frame.redshift
        if redshift is None:
            raise SedcatError(f"{self.source} is in the rest frame, and needs a redshift.")
        scale = (1 + redshift) ** self.frame.flux_power
        return self.wavelength_um * (1 + redshift), self.flux_jy * scale, self.error_jy * scale
