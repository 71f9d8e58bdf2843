"""The SED of an emulated library, with an optional dust screen."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sedcat.processors.arrays import BoolArray, Float32Array, Float64Array
from sedcat.processors.emulators.emulator import Emulator
from sedcat.processors.emulators.library import C_UM, L_SUN
from sedcat.processors.fits.model.projection import (
    MIN_LOG_FLUX,
    FixedRedshiftProjector,
    FreeRedshiftProjector,
    TemplateProjector,
    compute_clipped_exp,
)
from sedcat.processors.physics.dust import compute_extinction
from sedcat.processors.physics.dust_properties import (
    PEAK_SEARCH_UM,
    PEAK_WAVELENGTH,
    find_peak_wavelength,
)
from sedcat.processors.physics.passbands import Passbands
from sedcat.processors.physics.priors import Prior
from sedcat.processors.physics.sed import (
    ABSOLUTE_LUMINOSITY,
    INFRARED_RANGES_UM,
    BandProjector,
    Luminosities,
    PhysicalProperty,
    Sed,
    SedParameter,
    draw_from_priors,
    resolve_priors,
)
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.settings.models import ComponentSettings
from sedcat.schemas.settings.priors import PriorSettings

_LN_10 = float(np.log(10))
# A library's property of one of these names also contributes to the whole model's.
_MODEL_LEVEL_NAMES = ("log_stellar_mass", "log_sfr", "log_dust_mass", "log_agn_bolometric")
_MAX_SCREEN_AV = 1000.0
_MIN_RELATIVE_REDSHIFT_RANGE = 1e-3
# Steps in ln(wavelength).
_GRID_STEP, _INTEGRAL_STEP, _MAX_LINE_WIDTH = 0.01, 0.03, 0.06
_ZERO_FLUX_OFFSETS = np.array([1e-5, 30])
_MIN_LINE_CURVATURE = 0.1
_TRUNCATION_POWER_FRACTION = 0.1
_COVERAGE_SAMPLE_COUNT = 1 << 17
_CHUNK_SIZE = 256

# Real tori rarely emit mostly from their coolest dust, and those that do imitate a warm starburst.
_TORUS_PRIORS = {"slope": PriorSettings(normal=(0.3, 1.0))}
_DEFAULT_PRIORS = {"torus": _TORUS_PRIORS, "torus_dust": _TORUS_PRIORS}
"""By library and parameter. Every other parameter of an emulated library has a uniform prior."""


@dataclass(frozen=True, eq=False)
class EmulatorSed(Sed):
    """ln L_nu is linear in the emulator's H features, and in a screen's A_V, the last feature."""

    emulator: Emulator
    parameters: tuple[SedParameter, ...]
    priors: Mapping[str, Prior]
    properties: tuple[PhysicalProperty, ...] = ()

    @classmethod
    def from_settings(cls, name: str, settings: ComponentSettings, emulator: Emulator) -> Self:
        default_priors = _DEFAULT_PRIORS.get(settings.library, {})
        parameters = tuple(
            SedParameter(p.name, p.low, p.high, default_priors.get(p.name), p.unit, p.description)
            for p in emulator.parameters
        )
        priors = resolve_priors(name, settings, parameters, is_absolute=emulator.absolute)
        if settings.screen_av:
            parameters += (SedParameter("screen_av", 0, _MAX_SCREEN_AV, unit="mag"),)
            label = f"{name}.screen_av"
            priors["screen_av"] = Prior.from_settings(
                settings.screen_av, 0, _MAX_SCREEN_AV, name=label
            )
        properties = tuple(
            PhysicalProperty(
                p.name, p.scales_with_amplitude, p.name in _MODEL_LEVEL_NAMES, p.unit, p.description
            )
            for p in emulator.properties
        )
        library_names = {entry.name for entry in emulator.parameters + emulator.properties}
        if settings.role in ("starburst", "host") and PEAK_WAVELENGTH.name not in library_names:
            properties += (PEAK_WAVELENGTH,)
        sed = cls(emulator, parameters, priors, properties)
        if sed.prior_coverage == 0:
            raise SedcatError(
                f"Library {settings.library!r} has no models within the priors of "
                f"[components.{name}]. Widen them in sedcat.toml."
            )
        return sed

    @property
    def wavelength_range_um(self) -> tuple[float, float]:
        return self.emulator.wavelength_um[0], self.emulator.wavelength_um[-1]

    @property
    def is_absolute(self) -> bool:
        return self.emulator.absolute

    @property
    def has_screen(self) -> bool:
        return len(self.parameters) > len(self.emulator.parameters)

    def create_projector(
        self, passbands: Passbands, min_redshift: float, max_redshift: float
    ) -> BandProjector:
        if max_redshift - min_redshift > _MIN_RELATIVE_REDSHIFT_RANGE * (1 + min_redshift):
            return FreeRedshiftProjector(self, passbands, min_redshift, max_redshift)
        if self.emulator.template_names and not self.has_screen:
            return TemplateProjector(self, passbands, (min_redshift + max_redshift) / 2)
        return FixedRedshiftProjector(self, passbands, (min_redshift + max_redshift) / 2)

    def compute_l_nu(
        self, values: Float64Array, redshifts: Float64Array, rest_um: Float64Array
    ) -> Float64Array:
        log_um = np.log(rest_um)
        first, last = np.searchsorted(self.log_grid, [log_um.min(), log_um.max()])
        grid = self.log_grid[max(first - 1, 0) : last + 1]
        weights, bias = self.build_linear_map(np.exp(grid))
        seds = np.exp(self.compute_features(values) @ weights.T + bias)
        if (log_um == log_um[0]).all():  # A fixed redshift: all samples share the weights.
            position = np.interp(log_um[0], grid, np.arange(len(grid)))
            below = position.astype(int)
            above, fraction = np.minimum(below + 1, len(grid) - 1), position - below
            return np.asarray(seds[:, below] * (1 - fraction) + seds[:, above] * fraction)
        return np.array([np.interp(x, grid, sed) for x, sed in zip(log_um, seds, strict=True)])

    def compute_infrared_fractions(
        self, values: Float64Array, redshifts: Float64Array
    ) -> Float64Array:
        weights, bias, quadrature = self._infrared_quadrature
        chunks = np.array_split(self.compute_features(values), len(values) // _CHUNK_SIZE + 1)
        return np.vstack(
            [compute_clipped_exp(chunk, weights, bias).T @ quadrature for chunk in chunks],
            dtype=float,
        )

    def compute_luminosities(self, values: Float64Array, redshifts: Float64Array) -> Luminosities:
        return self.convert_to_luminosities(self.compute_features(values))

    def compute_properties(
        self, values: Float64Array, redshifts: Float64Array
    ) -> Mapping[str, Float64Array]:
        properties = self.emulator.compute_properties(values[:, : len(self.emulator.parameters)])
        if PEAK_WAVELENGTH in self.properties:
            weights, bias = (array.astype("f4") for array in self.build_linear_map(PEAK_SEARCH_UM))
            log_l_nu = weights @ self.compute_features(values).T + bias[:, None]
            properties[PEAK_WAVELENGTH.name] = find_peak_wavelength(log_l_nu)
        return properties

    def compute_log_prior(
        self, values: Float64Array, redshifts: Float64Array
    ) -> Float64Array | float:
        if not self.emulator.ragged:
            return 0.0
        return np.where(self._is_in_domain(values), -np.log(self.prior_coverage), -np.inf)

    @cached_property
    def is_truncated(self) -> bool:
        library_um, (min_um, max_um) = self.emulator.wavelength_um, INFRARED_RANGES_UM["log_lir"]
        power = np.exp(self._mean_log_sed) / library_um
        is_bright = power > _TRUNCATION_POWER_FRACTION * power.max()
        starts_late, ends_early = library_um[0] > 1.01 * min_um, library_um[-1] < max_um / 1.01
        return bool((starts_late and is_bright[0]) or (ends_early and is_bright[-1]))

    def compute_features(self, values: Float64Array) -> Float32Array:
        count = len(self.emulator.parameters)
        hidden = self.emulator.compute_features(values[:, :count])
        return np.hstack([hidden, values[:, count:]], dtype="f4") if self.has_screen else hidden

    def convert_to_luminosities(self, features: Float32Array) -> Luminosities:
        if not self.is_absolute:
            return {}
        weights = self.emulator.scale_weights
        log_l = np.asarray(features[:, : len(weights)] @ weights + self.emulator.scale_bias, float)
        return {ABSOLUTE_LUMINOSITY: 10**log_l}

    def build_linear_map(self, rest_um: Float64Array) -> tuple[Float64Array, Float64Array]:
        """Return weights (M, H) and bias (M,) from features to ln L_nu, with no extrapolation."""
        library_log_um, log_um = np.log(self.emulator.wavelength_um), np.log(rest_um)
        left = (np.searchsorted(library_log_um, log_um) - 1).clip(0, len(library_log_um) - 2)
        fraction = (log_um - library_log_um[left]) / np.diff(library_log_um)[left]
        table = self._weight_table
        rows = table[left] + fraction[:, None] * (table[left + 1] - table[left])
        weights, bias = rows[:, :-1], rows[:, -1]
        if self.has_screen:
            weights = np.column_stack([weights, -0.4 * _LN_10 * compute_extinction(rest_um)])
        is_outside = np.abs(fraction - 0.5) > 0.5 + 1e-6
        weights[is_outside], bias[is_outside] = 0, MIN_LOG_FLUX
        return weights, bias

    def interpolate_error(self, rest_um: Float64Array) -> Float64Array:
        """Return the emulator's fractional error (M,)."""
        return _LN_10 * np.interp(rest_um, self.emulator.wavelength_um, self.emulator.error_dex)

    @cached_property
    def log_grid(self) -> Float64Array:
        """The ln(wavelength) nodes between which flux is linear. The outer four have no flux."""
        inner, offsets = self._refine_grid(_GRID_STEP), _ZERO_FLUX_OFFSETS
        return np.concatenate([inner[0] - offsets[::-1], inner, inner[-1] + offsets])

    @cached_property
    def prior_coverage(self) -> float:
        """The fraction of the prior in which a ragged library has models."""
        if not self.emulator.ragged:
            return 1.0
        return float(self._is_in_domain(draw_from_priors(self, _COVERAGE_SAMPLE_COUNT)).mean())

    @cached_property
    def feature_moments(self) -> tuple[Float64Array, Float64Array]:
        """The prior mean (H,) of the features, and a square root (H, H) of their covariance."""
        values = draw_from_priors(self, 1000)
        is_valid = self._is_in_domain(values)
        features = self.compute_features(values[is_valid] if is_valid.any() else values)
        mean = features.astype(float).mean(axis=0)
        variances, axes = np.linalg.eigh((features - mean).T @ (features - mean) / len(features))
        return mean, axes * np.sqrt(variances.clip(0))

    def _is_in_domain(self, values: Float64Array) -> BoolArray:
        return self.emulator.is_in_domain(values[:, : len(self.emulator.parameters)])

    @cached_property
    def _mean_log_sed(self) -> Float64Array:
        weights, bias = self.build_linear_map(self.emulator.wavelength_um)
        return weights @ self.feature_moments[0] + bias

    def _refine_grid(self, step: float) -> Float64Array:
        """Return the library's ln(wavelength), subdivided to `step` where the SED is smooth.

        Power-law interpolation suits a continuum, but only linear conserves a line's flux.
        """
        log_um = np.log(self.emulator.wavelength_um)
        gaps, increments = np.diff(log_um), np.diff(self._mean_log_sed)
        curvature = np.abs(np.diff(increments / gaps)) * np.minimum(gaps[1:], gaps[:-1])
        is_sharp = np.pad(curvature > _MIN_LINE_CURVATURE, 1)
        is_line = (is_sharp[1:] | is_sharp[:-1]) & (gaps < _MAX_LINE_WIDTH)
        indices = np.append(0, np.cumsum(np.where(is_line, 1, np.round(gaps / step).clip(1))))
        return np.interp(np.arange(indices[-1] + 1), indices, log_um)

    @cached_property
    def _weight_table(self) -> Float64Array:
        table = np.column_stack([self.emulator.shape_weights.T, self.emulator.shape_bias])
        return np.asarray(_LN_10 * table, float)

    @cached_property
    def _infrared_quadrature(self) -> tuple[Float32Array, Float32Array, Float32Array]:
        """A linear map to ln(nu L_nu / L_sun), and trapezoid weights (M, 2) on its wavelengths."""
        ranges = np.clip(list(INFRARED_RANGES_UM.values()), *self.wavelength_range_um)
        limits = np.log(ranges)
        grid = np.append(self._refine_grid(_INTEGRAL_STEP), limits)
        grid = np.unique(grid.clip(limits.min(), limits.max()))
        centres = np.exp((grid[1:] + grid[:-1]) / 2)[:, None]
        halves = np.diff(grid)[:, None] / 2 * ((centres > ranges[:, 0]) & (centres < ranges[:, 1]))
        quadrature = np.pad(halves, [(0, 1), (0, 0)]) + np.pad(halves, [(1, 0), (0, 0)])
        weights, bias = self.build_linear_map(np.exp(grid))
        bias = bias + np.log(C_UM / L_SUN) - grid
        return weights.astype("f4"), bias.astype("f4"), quadrature.astype("f4")
