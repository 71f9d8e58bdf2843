"""Converts a library to training data: scaled inputs and log spectra."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sedcat.processors.emulators.emulator import InputScaling
from sedcat.processors.emulators.library import (
    C_UM,
    L_SUN,
    Array,
    Library,
    LibraryParameter,
    integrate_luminosity,
)
from sedcat.schemas.errors import Skip

_MAX_WAVELENGTHS = 2000
# No floor is applied if the fraction of faint values is below this and none is zero.
_MAX_UNFLOORED_FRACTION = 0.01
_MIN_UNFLOORED_FLUX_RATIO = 1e-40


@dataclass(frozen=True, eq=False)
class Targets:
    """`log_shape` (N, W) and `log_scale` (N,) as `Emulator` defines them."""

    wavelength_um: Array
    log_shape: Array
    log_scale: Array
    faint_fraction: float

    @classmethod
    def from_library(cls, library: Library, range_um: tuple[float, float], floor: float) -> Self:
        """Compute targets over `range_um`, plus one wavelength beyond each end if available."""
        wavelength = library.wavelength_um
        if wavelength[0] >= range_um[1] or wavelength[-1] <= range_um[0]:
            raise Skip(
                f"The library covers {wavelength[0]:g}-{wavelength[-1]:g} um, which is outside "
                "fit.wavelength_range_um. Check its wavelength unit, or widen that setting."
            )
        start = max(np.searchsorted(wavelength, range_um[0], "right") - 1, 0)
        kept = slice(start, np.searchsorted(wavelength, range_um[1]) + 1)
        scale = integrate_luminosity(wavelength, library.flux) / L_SUN
        wavelength, shape = wavelength[kept], library.flux[:, kept] / scale[:, None]
        if len(wavelength) > _MAX_WAVELENGTHS:
            even = np.geomspace(wavelength[0], wavelength[-1], _MAX_WAVELENGTHS)
            points = np.unique(np.searchsorted(wavelength, even))
            wavelength, shape = wavelength[points], downsample_flux(wavelength, shape, points)
        # An SED with zero flux in this range needs a positive peak for its floor.
        min_peak = floor * L_SUN * wavelength[0] / C_UM
        peak = np.maximum(shape.max(axis=1, keepdims=True), min_peak)
        faint = float(np.mean(shape < floor * peak))
        if faint < _MAX_UNFLOORED_FRACTION and (shape > _MIN_UNFLOORED_FLUX_RATIO * peak).all():
            return cls(wavelength, np.log10(shape), np.log10(scale), 0.0)
        # Add the floor in quadrature: a small network cannot fit the kink of a hard maximum.
        return cls(wavelength, np.log10(np.hypot(shape, floor * peak)), np.log10(scale), faint)


def downsample_flux(wavelength_um: Array, flux: Array, kept: Array) -> Array:
    """Downsample `flux` (N, W) to the indices `kept`, which include both ends.

    Luminosity is conserved: each dropped point's share goes to the two adjacent kept points, so a
    narrow line is broadened but not lost.
    """
    from scipy.sparse import csr_array

    x = np.log(wavelength_um)
    position = np.interp(x, x[kept], np.arange(len(kept)))
    below = np.minimum(position.astype(int), len(kept) - 2)
    weight = position - below
    width = np.gradient(x) / wavelength_um
    width[[0, -1]] /= 2
    entries = np.r_[(1 - weight) * width, weight * width]
    weights = csr_array((entries, (np.r_[below, below + 1], np.tile(np.arange(len(x)), 2))))
    return np.asarray((weights @ flux.T).T / weights.sum(axis=1))


def is_geometric(column: Array) -> bool:
    """Return whether the values span a factor of ten and are roughly uniform in logarithm."""
    levels = np.unique(column)
    return bool(0 < 10 * levels[0] <= levels[-1] and _measure_nonuniformity(np.log(levels)) < 0.15)


def fit_input_scaling(library: Library, *, warp: bool = True) -> InputScaling:
    """Return the scaling that maps the library's values onto [-1, 1]."""
    columns = zip(library.parameters, library.values.T, strict=True)
    shifts = [
        _choose_log_shift(parameter, column) if warp else None for parameter, column in columns
    ]
    warped = np.array([shift is not None for shift in shifts], bool)
    shift = np.array([shift or 0.0 for shift in shifts])
    ends = np.array([(p.low, p.high) for p in library.parameters], float).reshape(-1, 2)
    ends[warped] = np.log(ends[warped] + shift[warped, None])
    gain = 2 / (ends[:, 1] - ends[:, 0])
    return InputScaling(warped, shift, gain, -1 - gain * ends[:, 0])


def _choose_log_shift(parameter: LibraryParameter, column: Array) -> float | None:
    """Return the s that makes ln(value + s) most uniform, or None if no warp is needed.

    This handles grids such as 0, 0.001, 0.01, 0.1, 1, whose first value has no logarithm.
    """
    if parameter.log:
        return 0.0
    levels = np.unique(column)
    shifts = (parameter.high - parameter.low) * np.logspace(-4, 0, 17) - parameter.low
    nonuniformity = [_measure_nonuniformity(np.log(levels + shift)) for shift in shifts]
    gain = _measure_nonuniformity(levels) - min(nonuniformity)
    return float(shifts[np.argmin(nonuniformity)]) if gain > 0.05 else None


def _measure_nonuniformity(levels: Array) -> float:
    return float(np.std((levels - levels[0]) / np.ptp(levels) - np.linspace(0, 1, len(levels))))
