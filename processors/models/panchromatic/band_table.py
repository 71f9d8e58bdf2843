"""Spectra projected once on an object's bands, so that a sample is a weighted sum of table rows.

A band is split into nodes: wavelength intervals narrow enough to share one attenuation. For a free
redshift the table has a plane at each step in ln(1 + z), and samples interpolate between planes.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sedcat.processors.arrays import Float32Array, Float64Array, IndexArray
from sedcat.processors.fast_math import compiled
from sedcat.processors.models.panchromatic.igm import compute_igm_transmission
from sedcat.processors.models.panchromatic.spectral_grid import LOG_STEP, LOG_WAVELENGTH
from sedcat.processors.physics.passbands import Passbands
from sedcat.processors.simd import compile_inline

type RowIndices = NDArray[np.uint32]
"""Unsigned, so that numba omits the check for negative indices, which prevents vectorisation."""

type NodeWidth = Callable[[Float64Array, Float64Array], Float64Array]
"""The widest node, as an rms in ln(wavelength), for bands whose centres have rest wavelengths
between the two arguments, in um."""

ROWS_PER_PASS = 8
COLUMN_BLOCK = 8
"""Tables are padded to a multiple of this many columns, the width of a SIMD register."""
MIN_FACTOR = 1e-11
"""Relative weights and table entries below this are dropped: a product of three such factors
stays above float32's subnormal range, in which arithmetic is many times slower."""

_MAX_FINE_SHIFT = 0.25  # in ln(1 + z); wider priors have a plane at every second cell


@dataclass(frozen=True)
class BandNodes:
    """Quadrature weights of the nodes, on the spectral grid, at each plane's redshift."""

    cells: IndexArray
    """(C,) grid cells at the first plane's redshift, which may lie off the grid."""
    weights: Float32Array
    """(C,) summing to 1 in each band."""
    bounds: IndexArray
    """(N + 1,) node j owns `cells[bounds[j]:bounds[j + 1]]`."""
    band: IndexArray
    """(N,) band of each node."""
    band_scale: Float64Array
    """(B,) the sum of each band's original weights."""
    redshifts: Float64Array
    """(Z,) of the planes, ascending."""
    stride: int
    """Cells between planes."""

    @classmethod
    def from_passbands(
        cls,
        passbands: Passbands,
        min_redshift: float,
        max_redshift: float,
        compute_node_width: NodeWidth,
    ) -> BandNodes:
        shift, span = np.log1p(min_redshift), np.log1p(max_redshift) - np.log1p(min_redshift)
        stride = 1 if span < _MAX_FINE_SHIFT else 2
        plane_count = int(span / (stride * LOG_STEP)) + 2 if span else 1
        ends = np.array([passbands.log_um.min() - 0.1, passbands.log_um.max() + 0.1]) - shift
        first, last = ((ends - LOG_WAVELENGTH[0]) / LOG_STEP).astype(int)
        rest = passbands.resample_to_grid(
            LOG_WAVELENGTH[0] + LOG_STEP * np.arange(first, last), shift
        )
        band_scale = np.bincount(rest.band, rest.weights)
        weights = rest.weights / band_scale.clip(1e-300)[rest.band]
        centre = np.bincount(rest.band, weights * rest.log_um)
        variance = np.bincount(rest.band, weights * (rest.log_um - centre[rest.band]) ** 2)
        width = compute_node_width(np.exp(centre - span), np.exp(centre))
        counts = np.ceil(np.sqrt(variance) / width).clip(1)
        quantile = (np.cumsum(weights) - weights / 2 - rest.band).clip(0, 1 - 1e-9)
        node = (np.cumsum(counts) - counts)[rest.band] + np.floor(quantile * counts[rest.band])
        starts = np.flatnonzero(np.diff(node, prepend=-1))
        return cls(
            np.rint((rest.log_um - LOG_WAVELENGTH[0]) / LOG_STEP).astype(np.intp),
            weights.astype("f4"),
            np.append(starts, len(node)),
            rest.band[starts],
            band_scale,
            np.expm1(shift + stride * LOG_STEP * np.arange(plane_count)),
            stride,
        )

    @property
    def rest_um(self) -> Float64Array:
        """(Z, N) mean rest wavelength of each node."""
        sums = np.add.reduceat([self.weights * self.cells, self.weights], self.bounds[:-1], axis=1)
        cells = (
            sums[0] / sums[1].clip(1e-30) - self.stride * np.arange(len(self.redshifts))[:, None]
        )
        return np.asarray(np.exp(LOG_WAVELENGTH[0] + LOG_STEP * cells), float)

    def project_spectra(self, spectra: Float32Array, *, apply_igm: bool) -> Float32Array:
        """Return the fluxes (Z, S, N) of `spectra` (W, S), before `band_scale`."""
        transmission = np.empty((len(self.redshifts), 0))
        if apply_igm:
            transmission = compute_igm_transmission(self.redshifts)
        return _project_spectra(
            spectra, self.cells, self.weights, self.bounds, self.stride, transmission
        )

    def locate_planes(self, redshifts: Float64Array) -> Float64Array:
        """Return each redshift's fractional plane index (n,)."""
        if len(self.redshifts) == 1:
            return np.zeros(len(redshifts))
        position = (np.log1p(redshifts) - np.log1p(self.redshifts[0])) / (self.stride * LOG_STEP)
        return np.asarray(position.clip(0, len(self.redshifts) - 1.000001))


def compute_optical_node_width(min_um: Float64Array, max_um: Float64Array) -> Float64Array:
    """A `NodeWidth` for attenuation that falls as 1 / wavelength; fluxes err by about 1%."""
    return 0.035 / np.sqrt(np.minimum(0.55 / min_um, 2.5))


def join_columns(*tables: Float32Array | Float64Array) -> Float32Array:
    """Concatenate tables (Z or 1, S, N_i) along the last axis, padded to `COLUMN_BLOCK`."""
    column_count = sum(table.shape[2] for table in tables)
    padded_count = column_count + -column_count % COLUMN_BLOCK
    joined, start = np.zeros((*tables[-1].shape[:2], padded_count), np.float32), 0
    for table in tables:
        joined[..., start : start + table.shape[2]] = table
        start += table.shape[2]
    return joined


@compiled
def _project_spectra(
    spectra: Float32Array,
    cells: IndexArray,
    weights: Float32Array,
    bounds: IndexArray,
    stride: int,
    transmission: Float64Array,
) -> Float32Array:
    table = np.empty((len(transmission), spectra.shape[1], len(bounds) - 1), np.float32)
    total = np.empty(spectra.shape[1], np.float32)
    for plane in range(len(table)):
        for node in range(len(bounds) - 1):
            for s in range(len(total)):
                total[s] = 0
            for index in range(bounds[node], bounds[node + 1]):
                cell, weight = cells[index] - plane * stride, weights[index]
                if not 0 <= cell < len(spectra):
                    continue
                if cell < transmission.shape[1]:
                    weight *= np.float32(transmission[plane, cell])
                if weight > MIN_FACTOR:
                    for s in range(len(total)):
                        total[s] += weight * spectra[cell, s]
            for s in range(len(total)):
                table[plane, s, node] = total[s] if total[s] > MIN_FACTOR else 0
    return table


@compile_inline
def sum_rows(
    table: Float32Array, rows: RowIndices, weights: Float32Array, count: int, out: Float32Array
) -> None:
    """Set `out` (N,) to the sum of `weights[r] * table[rows[r]]` over the first `count` entries.

    `rows` and `weights` are overwritten up to a multiple of `ROWS_PER_PASS`.
    """
    for r in range(count, count + -count % ROWS_PER_PASS):
        rows[r], weights[r] = rows[0], 0
    for j in range(len(out)):
        out[j] = 0
    for r in range(0, count, ROWS_PER_PASS):
        r0, r1, r2, r3 = rows[r], rows[r + 1], rows[r + 2], rows[r + 3]
        r4, r5, r6, r7 = rows[r + 4], rows[r + 5], rows[r + 6], rows[r + 7]
        w0, w1, w2, w3 = weights[r], weights[r + 1], weights[r + 2], weights[r + 3]
        w4, w5, w6, w7 = weights[r + 4], weights[r + 5], weights[r + 6], weights[r + 7]
        for j in range(len(out)):
            out[j] += (
                w0 * table[r0, j] + w1 * table[r1, j] + w2 * table[r2, j] + w3 * table[r3, j]
                + w4 * table[r4, j] + w5 * table[r5, j] + w6 * table[r6, j] + w7 * table[r7, j]
            )  # fmt: skip


@compile_inline
def locate_interval(nodes: Float64Array, value: float) -> tuple[int, float]:
    """Return the index of the node below `value` and the linear weight of the node above it."""
    index = 0
    for candidate in range(1, len(nodes) - 1):
        index += nodes[candidate] <= value
    if len(nodes) == 1:
        return 0, 0.0
    return index, min(max((value - nodes[index]) / (nodes[index + 1] - nodes[index]), 0.0), 1.0)


def select_nodes(nodes: Float64Array, low: float, high: float) -> slice:
    """Return the smallest run of ascending `nodes` that brackets `low` to `high`."""
    first = max(int(np.searchsorted(nodes, low + 1e-9, side="right")) - 1, 0)
    return slice(first, max(int(np.searchsorted(nodes, high - 1e-9)), first) + 1)


def compute_linear_weights(nodes: Float64Array, values: Float64Array) -> Float64Array:
    """Return linear interpolation weights (n, K) on `nodes` (K,)."""
    return np.column_stack([np.interp(values, nodes, row) for row in np.eye(len(nodes))])
