"""PAH equivalent widths, silicate strength and class, with Monte Carlo errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.features.classes import EW_BOUNDS_UM, STRENGTH_BOUNDS, assign_spoon_class
from sedcat.processors.features.stitching import match_segment_scales
from sedcat.processors.features.windows import Window, WindowFluxes
from sedcat.processors.physics.binning import Segment, is_missing_errors


@dataclass(frozen=True)
class PahBand:
    peak_um: float
    window: Window
    anchors: tuple[Window, ...]


PAH62 = PahBand(6.22, (6.0, 6.5), ((5.9, 6.0), (6.5, 6.6)))
# Three anchors follow the curved wing of the silicate feature, which two would count as emission.
# There is none nearer the trough, where crystalline silicates add structure.
PAH112 = PahBand(11.3, (11.0, 11.7), ((10.8, 11.0), (11.7, 11.9), (12.35, 12.5)))
WING_ERROR_UM = 0.025
"""Systematic error of the 11.2 um width, per unit rise of ln flux between its outer anchors. It
covers the widths measured for Gaussian, Drude and observed troughs that have no PAH emission."""

# Between H2 S(3) at 9.66 um and [S IV] at 10.51 um. Emission peaks redward of absorption.
TROUGH, CREST = (9.75, 10.05), (10.1, 10.4)
# The anchors avoid [Ar II] at 6.99, [Ne VI] at 7.65 and [Ne V] at 14.32 um.
CONTINUA = {
    "pah": ((5.5, 5.65), (14.5, 15.0)),
    "continuum": ((6.6, 6.9), (13.8, 14.2)),
    "absorption": ((7.75, 7.95), (13.8, 14.2)),
}

WINDOWS = sorted(
    {TROUGH, CREST}
    | {window for band in (PAH62, PAH112) for window in (band.window, *band.anchors)}
    | {window for anchors in CONTINUA.values() for window in anchors}
)


def measure_features(segments: Sequence[Segment]) -> dict[str, Any]:
    """A row of `features`, from an object's spectra with rest-frame wavelengths in um."""
    fluxes = WindowFluxes.from_segments(match_segment_scales(segments), WINDOWS)
    local_width = _compute_equivalent_width(fluxes, PAH62)
    strength, continuum = _compute_silicate_strength(fluxes, local_width)
    ice = _compute_ice_correction(fluxes, strength)
    width = local_width / ice
    draws = {
        "pah62_ew_um": width,
        "pah112_ew_um": _compute_equivalent_width(fluxes, PAH112),
        "silicate_strength": strength,
    }
    row: dict[str, Any] = {}
    for name, values in draws.items():
        row |= {name: values[0], f"{name}_error": _compute_half_interval(values)}
    rise = fluxes.get_log_flux(PAH112.anchors[-1])[0] - fluxes.get_log_flux(PAH112.anchors[0])[0]
    row["pah112_ew_um_error"] = np.hypot(row["pah112_ew_um_error"], WING_ERROR_UM * rise)
    classes = assign_spoon_class(width, strength)
    classed = np.isfinite(width[0] + strength[0])
    return row | {
        "ice_correction": ice[0] if classed else np.nan,
        "silicate_continuum": continuum if np.isfinite(strength[0]) else None,
        "spoon_class": str(classes[0]) if classed else None,
        "spoon_class_probability": np.mean(classes == classes[0]) if classed else np.nan,
        "errors_estimated": any(map(is_missing_errors, segments)),
    }


def _compute_equivalent_width(fluxes: WindowFluxes, band: PahBand) -> Float64Array:
    """The flux above the local continuum, over that continuum at the band's peak."""
    low, high = band.window
    start, middle, end, peak = (
        np.exp(fluxes.interpolate_log_continuum(band.anchors, wavelength))
        for wavelength in (low, (low + high) / 2, high, band.peak_um)
    )
    simpson_mean = (start + 4 * middle + end) / 6
    return np.asarray((high - low) * (fluxes.draws[band.window] - simpson_mean) / peak)


def _compute_ice_correction(fluxes: WindowFluxes, strength: Float64Array) -> Float64Array:
    """Ratio of the unabsorbed to the local continuum at 6.2 um; 1 unless the source is obscured."""
    local, wide = (
        fluxes.interpolate_log_continuum(anchors, PAH62.peak_um)
        for anchors in (PAH62.anchors, CONTINUA["pah"])
    )
    return np.where((strength < STRENGTH_BOUNDS[0]) & (wide > local), np.exp(wide - local), 1.0)


def _compute_silicate_strength(
    fluxes: WindowFluxes, width: Float64Array
) -> tuple[Float64Array, str]:
    """The strength in each draw, and the name of the measured spectrum's continuum.

    Each draw selects its own continuum, so the error includes the uncertainty of that selection.
    """
    strengths = [_compute_strength_for_continuum(fluxes, anchors) for anchors in CONTINUA.values()]
    with_pah, plain, buried = strengths
    (weak, strong), (absorbed, deep) = EW_BOUNDS_UM, STRENGTH_BOUNDS
    # In a buried nucleus the 8 um peak is continuum between absorption bands, not PAH emission.
    is_buried = np.where(width < weak, plain < absorbed, (width < strong) & (with_pah < deep))
    is_plain = (width < weak) & np.isfinite(plain)
    choice = np.select([is_buried & np.isfinite(buried), is_plain], [2, 1], default=0)
    return np.choose(choice, strengths), list(CONTINUA)[choice[0]]


def _compute_strength_for_continuum(
    fluxes: WindowFluxes, anchors: tuple[Window, Window]
) -> Float64Array:
    trough, crest = (
        fluxes.get_log_flux(window)
        - fluxes.interpolate_log_continuum(anchors, float(np.mean(window)))
        for window in (TROUGH, CREST)
    )
    # Selecting by the sign of the sum, not by the larger magnitude, avoids a noise bias.
    return np.where(trough + crest > 0, crest, trough)


def _compute_half_interval(draws: Float64Array) -> float:
    """Half the width of the central 68%."""
    if np.isnan(draws[0]):
        return np.nan
    low, high = np.percentile(draws[np.isfinite(draws)], [15.87, 84.13])
    return float(high - low) / 2
