"""Band projectors for emulated SEDs: from parameter values to the flux in each band."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from sedcat.processors.arrays import Float32Array, Float64Array, IndexArray
from sedcat.processors.fast_math import MAX_EXPONENT, apply_exp
from sedcat.processors.fits.likelihood.kernels import compiled
from sedcat.processors.physics.passbands import Passbands, build_cell_mean_matrix
from sedcat.processors.physics.sed import Luminosities

if TYPE_CHECKING:
    from sedcat.processors.fits.model.emulator_sed import EmulatorSed

MIN_LOG_FLUX = -MAX_EXPONENT
"""The ln of a negligible flux that is still above float32's slow subnormal range."""

_QUADRATURE_TOLERANCE = 1e-3  # Fractional error of a band's flux, over the prior.
_MAX_NODES = 64
_SHIFT_STEP_RANGE = (0.0025, 0.01)  # In ln(wavelength): for single wavelengths and broad bands.
_CHUNK_SIZE = 64


class FixedRedshiftProjector:
    """Reduces each band to the few quadrature nodes that the SED needs.

    A node is a run of wavelengths over which ln L_nu deviates from the prior's mean SED by nearly
    the same amount. The weighted mean of that deviation is linear in the features.
    """

    def __init__(self, sed: EmulatorSed, bands: Passbands, redshift: float) -> None:
        self._sed = sed
        bands = bands.resample_to_grid(sed.log_grid, np.log1p(redshift))
        rest_um = np.exp(bands.log_um)
        weights, bias = sed.build_linear_map(rest_um)
        mean, covariance_root = sed.feature_moments
        flux = bands.weights * np.exp((weights @ mean + bias).clip(-300, 300)) + 1e-300
        fraction = flux / np.bincount(bands.band, flux)[bands.band]
        self.fractional_error: Float64Array = np.add.reduceat(
            fraction * sed.interpolate_error(rest_um), bands.starts
        )

        starts = _find_node_starts(bands, fraction, weights @ covariance_root)
        node_flux = np.add.reduceat(flux, starts)
        node_weights = np.add.reduceat(flux[:, None] * weights, starts) / node_flux[:, None]
        self.weights = node_weights.astype("f4")
        self.bias = (np.log(node_flux) - node_weights @ mean).astype("f4")
        self.to_bands = np.eye(len(self.fractional_error), dtype="f4")[:, bands.band[starts]]

    def compute_fluxes(
        self, values: Float64Array, redshifts: Float64Array, out: Float32Array
    ) -> Luminosities:
        features = self._sed.compute_features(values)
        np.matmul(self.to_bands, compute_clipped_exp(features, self.weights, self.bias), out=out)
        return self._sed.convert_to_luminosities(features)


class TemplateProjector:
    """Integrates each template of a set over the bands once, without approximation."""

    def __init__(self, sed: EmulatorSed, bands: Passbands, redshift: float) -> None:
        self._sed = sed
        bands = bands.resample_to_grid(sed.log_grid, np.log1p(redshift))
        weights, bias = sed.build_linear_map(np.exp(bands.log_um))
        log_flux = weights + (bias + np.log(bands.weights + 1e-300))[:, None]
        flux = np.add.reduceat(np.exp(log_flux.clip(-300, 300)), bands.starts)
        self._fluxes = flux.clip(np.exp(MIN_LOG_FLUX), np.exp(-MIN_LOG_FLUX)).astype("f4")
        self.fractional_error: Float64Array = np.zeros(len(flux))

    def compute_fluxes(
        self, values: Float64Array, redshifts: Float64Array, out: Float32Array
    ) -> Luminosities:
        self._fluxes.take(values[:, 0].astype(np.intp), axis=1, out=out, mode="clip")
        return self._sed.compute_luminosities(values, redshifts) if self._sed.is_absolute else {}


def _find_node_starts(
    bands: Passbands, flux_fraction: Float64Array, deviations: Float64Array
) -> IndexArray:
    """A node that spans s in deviation has an error of its flux fraction times s^2 / 24."""
    step = np.linalg.norm(np.diff(deviations, axis=0, prepend=0), axis=1)
    step[bands.starts] = 0
    cost = np.cbrt(np.maximum(flux_fraction, np.roll(flux_fraction, 1)) * step**2)
    total = np.bincount(bands.band, cost) + 1e-12
    n_nodes = np.ceil(np.sqrt(total**3 / (24 * _QUADRATURE_TOLERANCE))).clip(1, _MAX_NODES)
    cumulative_cost = np.cumsum(cost)
    cumulative_cost -= cumulative_cost[bands.starts][bands.band]
    node = np.floor(cumulative_cost * (n_nodes / total * (1 - 1e-9))[bands.band])
    return np.flatnonzero(np.diff(node + bands.band * _MAX_NODES, prepend=-1))


class FreeRedshiftProjector:
    """Averages the SED into cells uniform in ln(wavelength), where a redshift is a translation."""

    def __init__(self, sed: EmulatorSed, bands: Passbands, low: float, high: float) -> None:
        self._sed = sed
        central = FixedRedshiftProjector(sed, bands, (low + high) / 2)
        self.fractional_error = central.fractional_error
        widths = np.maximum.reduceat(bands.log_um, bands.starts) - bands.log_um[bands.starts]
        self._step = step = float(np.clip(widths.min() / 8, *_SHIFT_STEP_RANGE))
        self._max_shift = np.log1p(high)
        n_shifts = int(np.log((1 + high) / (1 + low)) / step) + 2

        origin = bands.log_um.min() - 0.1
        uniform_grid = np.arange(int((bands.log_um.max() + 0.1 - origin) / step)) * step + origin
        bands = bands.resample_to_grid(uniform_grid, 0)
        cell = np.round((bands.log_um - origin) / step).astype(int)
        first, last = cell[bands.starts], np.maximum.reduceat(cell, bands.starts)
        self._bounds = np.append(0, np.cumsum(last - first + 1))
        # Band weights vary over decades from band to band, so they stay in float64.
        self._weights = np.zeros(self._bounds[-1])
        self._weights[cell + (self._bounds[:-1] - first)[bands.band]] = bands.weights

        ranges = [np.arange(a, b + n_shifts + 1) for a, b in zip(first, last, strict=True)]
        cells = np.unique(np.concatenate(ranges))
        self._columns = np.searchsorted(cells, first)
        centres = origin + cells * step - self._max_shift
        rows, points, entries = build_cell_mean_matrix(
            centres - step / 2, centres + step / 2, sed.log_grid
        )
        used_points, points = np.unique(points, return_inverse=True)
        self._to_cells = csr_array((entries, (rows, points)), dtype="f4")
        weights, bias = sed.build_linear_map(np.exp(sed.log_grid[used_points]))
        log_scale = (weights @ sed.feature_moments[0] + bias).max()
        self._weights *= np.exp(log_scale)
        self._linear_map = weights.astype("f4"), (bias - log_scale).astype("f4")

    def compute_fluxes(
        self, values: Float64Array, redshifts: Float64Array, out: Float32Array
    ) -> Luminosities:
        features = self._sed.compute_features(values)
        shifts = ((self._max_shift - np.log1p(redshifts)) / self._step).clip(0)
        for start in range(0, len(shifts), _CHUNK_SIZE):
            rows = slice(start, start + _CHUNK_SIZE)
            seds = self._to_cells @ compute_clipped_exp(features[rows], *self._linear_map)
            out[:, rows] = _integrate_shifted_seds(
                seds.T.copy(), shifts[rows], self._weights, self._bounds, self._columns
            )
        return self._sed.convert_to_luminosities(features)


@compiled
def _integrate_shifted_seds(
    seds: Float32Array,
    shifts: Float64Array,
    weights: Float64Array,
    bounds: IndexArray,
    columns: IndexArray,
) -> Float64Array:
    out = np.empty((len(columns), len(seds)))
    for row in range(len(seds)):
        offset = int(shifts[row])
        fraction = shifts[row] - offset
        for b in range(len(columns)):
            band, sed = weights[bounds[b] : bounds[b + 1]], seds[row, columns[b] + offset :]
            left = right = 0.0
            for i in range(len(band)):
                left += band[i] * sed[i]
                right += band[i] * sed[i + 1]
            out[b, row] = left + fraction * (right - left)
    return out


def compute_clipped_exp(
    features: Float32Array, weights: Float32Array, bias: Float32Array
) -> Float32Array:
    """Return exp(weights @ features.T + bias), (M, n), within the normal range of float32."""
    values: Float32Array = weights @ features.T
    apply_exp(values, bias)
    return values
