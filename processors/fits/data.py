"""An object's data, prepared once for all of its models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.fits.spectral_masks import is_masked
from sedcat.processors.physics.bands import Band
from sedcat.processors.physics.binning import Segment, bin_segments, estimate_missing_errors
from sedcat.processors.physics.cosmology import find_redshift
from sedcat.processors.physics.dust import compute_galactic_extinction
from sedcat.processors.physics.priors import Prior
from sedcat.schemas.errors import Skip
from sedcat.schemas.settings.fit import SPECTRUM_FLOOR_KEY, CosmologySettings, FitSettings

_MIN_FREE_REDSHIFT = 1e-4
_REDSHIFT_SIGMAS = 5.0
_DETECTION_SIGMAS = 3.0
_RANGE_MARGIN = 2.0
_NODES_PER_BIN = 8
_MAX_GAP_RATIO = 1.02


@dataclass(frozen=True)
class DataPoint:
    """A flux density or an upper limit. For a limit, `error_jy` is the limit over its sigma."""

    band: Band
    flux_jy: float
    error_jy: float
    is_limit: bool = False
    calibration: str = ""
    """For a bin of a spectrum, the name of the parameter that scales it."""
    weight: float = 1.0

    @property
    def is_bin(self) -> bool:
        return bool(self.calibration)

    @property
    def is_detection(self) -> bool:
        return not self.is_limit and self.flux_jy > _DETECTION_SIGMAS * self.error_jy

    @property
    def label(self) -> str:
        return self.band.name or f"{self.band.nominal_um:.4g} um"

    @property
    def floor_key(self) -> str:
        """The name that `fit.error_floors` is matched against."""
        return SPECTRUM_FLOOR_KEY if self.is_bin else self.band.name

    def compute_sigma_jy(self, settings: FitSettings) -> float:
        floor = 0.0 if self.is_limit else settings.get_error_floor(self.floor_key)
        return float(np.hypot(self.error_jy, floor * self.flux_jy))


@dataclass(frozen=True)
class Observations:
    """An object's stored data. `properties` is its row of `objects`."""

    properties: Mapping[str, Any]
    photometry: Sequence[DataPoint]
    segments: Sequence[Segment] = ()


@dataclass(frozen=True)
class FitData:
    """`points` are those that are fitted: bins of spectra, then fluxes, then limits."""

    redshift: Prior
    distance_mpc: float | None
    ebv: float
    points: tuple[DataPoint, ...]
    unused: tuple[DataPoint, ...] = ()

    @property
    def median_redshift(self) -> float:
        return float(self.redshift.from_unit(np.array(0.5)))

    @property
    def spectra(self) -> dict[str, slice]:
        """Each calibration factor's points."""
        names = [point.calibration for point in self.points]
        return {
            name: slice(names.index(name), names.index(name) + names.count(name))
            for name in dict.fromkeys(filter(None, names))
        }


def create_monochromatic_band(wavelength_um: float) -> Band:
    return Band("", wavelength_um, np.array([wavelength_um]), np.ones(1))


def compute_galactic_transmission(wavelength_um: Float64Array, ebv: float | None) -> Float64Array:
    if not ebv:
        return np.ones_like(wavelength_um)
    return 10 ** (-0.4 * ebv * compute_galactic_extinction(wavelength_um))


def create_redshift_prior(properties: Mapping[str, Any], cosmology: CosmologySettings) -> Prior:
    centre, sigma, low, high = (
        properties.get(f"redshift{suffix}") for suffix in ("", "_error", "_min", "_max")
    )
    distance = properties.get("distance_mpc")
    if centre is not None and not (
        (-np.inf if low is None else low) <= centre <= (np.inf if high is None else high)
    ):
        raise Skip(f"redshift {centre:g} is outside redshift_min = {low}, redshift_max = {high}")
    if centre is not None and sigma:
        first = max(centre - _REDSHIFT_SIGMAS * sigma, low or 0, _MIN_FREE_REDSHIFT)
        last = min(centre + _REDSHIFT_SIGMAS * sigma, np.inf if high is None else high)
        if first < last:
            return Prior("normal", first, last, centre, sigma)
    elif high is not None:
        first = max(low or 0, _MIN_FREE_REDSHIFT)
        if first < high:
            return Prior("uniform", first, high)
        centre = high if centre is None else centre
    if centre is None and distance:
        centre = find_redshift(distance, cosmology)
    if centre is None:
        raise Skip("no redshift or distance; to fit the redshift, give redshift_max")
    if centre <= 0 and not distance:
        raise Skip(f"a redshift of {centre:g} gives no distance: add distance_mpc")
    return Prior("fixed", centre, centre)


def prepare_data(
    observations: Observations, settings: FitSettings, cosmology: CosmologySettings
) -> FitData:
    """Select the points to fit. The selection is the same for every model."""
    redshift = create_redshift_prior(observations.properties, cosmology)
    # With a free redshift, a point may fall slightly outside the range in the prior's tails.
    first_um, last_um = settings.wavelength_range_um
    one_plus_z = 1 + float(redshift.from_unit(np.array(0.5)))
    shortest = first_um * max(one_plus_z, (1 + redshift.high) / _RANGE_MARGIN)
    longest = last_um * min(one_plus_z, (1 + redshift.low) * _RANGE_MARGIN)
    points, used, unused = list(observations.photometry), [], []
    for number, spectrum in enumerate(_group_segments(observations.segments), 1):
        calibration = "calibration" if number == 1 else f"calibration_{number}"
        points += _bin_spectrum(spectrum, settings.spectrum_resolution, calibration)
    for point in sorted(points, key=get_sort_key):
        is_line = point.is_bin and settings.masks_lines and is_masked(point.band, redshift)
        if shortest <= point.band.nominal_um <= longest and not is_line:
            used.append(point)
        else:
            unused.append(replace(point, weight=0.0))
    if len(used) < settings.min_points:
        raise Skip(
            f"too few points: {len(used)} within rest-frame {first_um:g}-{last_um:g} um, "
            f"and fit.min_points is {settings.min_points}"
        )
    for point in used:
        if not point.compute_sigma_jy(settings) > 0:
            name = point.band.name or f"the point at {point.band.nominal_um:g} um"
            cause = "its error floor is 0" if point.flux_jy else "its flux is 0"
            raise Skip(f"{name} needs an error, since {cause}")
    bin_weight = min(1, settings.spectrum_weight / max(sum(p.is_bin for p in used), 1))
    return FitData(
        redshift,
        observations.properties.get("distance_mpc"),
        observations.properties.get("ebv") or 0.0,
        tuple(replace(point, weight=bin_weight) if point.is_bin else point for point in used),
        tuple(unused),
    )


def get_sort_key(point: DataPoint) -> tuple[Any, ...]:
    band = point.band
    values = point.flux_jy, point.error_jy
    return not point.is_bin, point.is_limit, band.nominal_um, band.name, values


def _group_segments(segments: Sequence[Segment]) -> list[list[Segment]]:
    """Group overlapping or adjacent segments into spectra, in ascending wavelength."""
    spectra: list[list[Segment]] = []
    max_um = 0.0
    for segment in sorted(segments, key=lambda segment: np.asarray(segment[0]).min()):
        if np.asarray(segment[0]).min() > max_um * _MAX_GAP_RATIO:
            spectra.append([])
        spectra[-1].append(estimate_missing_errors(segment))
        max_um = max(max_um, np.asarray(segment[0]).max())
    return spectra


def _bin_spectrum(
    segments: Sequence[Segment], resolution: float, calibration: str
) -> list[DataPoint]:
    """One spectrum in bins of equal width in ln(wavelength), each a top-hat band."""
    log_um = np.log(np.unique(np.concatenate([np.asarray(segment[0]) for segment in segments])))
    if len(log_um) < 2:
        return []
    # A coarse spectrum gets wider bins, because an empty bin is dropped.
    span, step = log_um[-1] - log_um[0], np.quantile(np.diff(log_um), 0.9, method="lower")
    n_bins = max(min(round(span * resolution), int(span / step)), 1)
    edges = np.exp(np.linspace(log_um[0], log_um[-1], n_bins + 1))
    binned = bin_segments(segments, edges)
    steps = (np.arange(_NODES_PER_BIN) + 0.5) / _NODES_PER_BIN
    nodes = edges[:-1, None] + np.diff(edges)[:, None] * steps
    weights = np.full(_NODES_PER_BIN, 1 / _NODES_PER_BIN)
    return [
        DataPoint(Band("", at.mean(), at, weights), flux, error, calibration=calibration)
        for at, flux, error in zip(nodes, binned.flux, np.nan_to_num(binned.error), strict=True)
        if np.isfinite(flux)
    ]
