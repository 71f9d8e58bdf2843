"""Band fluxes and the energy budget of a composite stellar population, in one compiled kernel."""

import math
from collections.abc import Callable

import numpy as np

from sedcat.processors.arrays import Float32Array, Float64Array, IndexArray
from sedcat.processors.fast_math import compiled, exp
from sedcat.processors.models.panchromatic.attenuation import compute_attenuation_basis
from sedcat.processors.models.panchromatic.band_table import (
    MIN_FACTOR,
    ROWS_PER_PASS,
    BandNodes,
    RowIndices,
    compute_optical_node_width,
    join_columns,
    locate_interval,
    sum_rows,
)
from sedcat.processors.models.panchromatic.spectral_grid import (
    LUMINOSITY_WEIGHTS,
    LYMAN_LIMIT_UM,
    WAVELENGTH_UM,
)
from sedcat.processors.models.panchromatic.stellar_grid import AGE_EDGES_GYR, YOUNG_BIN_COUNT
from sedcat.processors.physics.passbands import Passbands
from sedcat.processors.physics.sed import Luminosities
from sedcat.processors.simd import compile_inline

MAGNITUDE_TO_DEPTH = 0.4 * math.log(10)
_MAX_DEPTH = np.float32(25)
_MIN_ABSORBED_FRACTION = 1e-7
# Lower edges of the nodes that give the energy budget.
_BUDGET_EDGES_UM = (
    0, LYMAN_LIMIT_UM, 0.115, 0.13, 0.16, 0.2, 0.25, 0.32, 0.4, 0.5, 0.63, 0.8, 1, 1.8, 8, 1000,
)  # fmt: skip
_BUDGET_NODE_COUNT = len(_BUDGET_EDGES_UM)
_NODE_1_UM, _NODE_8_UM = _BUDGET_EDGES_UM.index(1), _BUDGET_EDGES_UM.index(8)
_LOG_OFFSET = 5.0  # keeps the moment of ln(wavelength) positive
_L_NU_UNIT = 1e18  # erg/s/Hz; brings the tables' entries near 1


class StellarTable:
    """The part of a projection that does not depend on the object.

    `spectra` (S, W) lists the young rows by metallicity, log U and age, then the old rows by
    metallicity and age.
    """

    def __init__(
        self, spectra: Float32Array, metallicities: Float64Array, log_u: Float64Array, law: str
    ) -> None:
        self.metallicities, self.log_u = metallicities, log_u
        # A node's attenuation curve is its mean for a constant SFR, which `reference` has.
        widths = np.diff(AGE_EDGES_GYR)
        young = np.tile(widths[:YOUNG_BIN_COUNT] / len(log_u), len(metallicities) * len(log_u))
        reference = (
            np.append(young, np.tile(widths[YOUNG_BIN_COUNT:], len(metallicities))) @ spectra
        )
        moments = np.vstack(
            [compute_attenuation_basis(law, WAVELENGTH_UM), np.ones(len(reference))]
        )
        moments[2] += _LOG_OFFSET
        stacked = np.vstack([spectra, reference * moments])
        self.spectra = np.ascontiguousarray(stacked.T / _L_NU_UNIT, np.float32)
        self.spectra[self.spectra < MIN_FACTOR] = 0
        starts = np.searchsorted(WAVELENGTH_UM, _BUDGET_EDGES_UM)
        self.budget = np.add.reduceat(stacked * LUMINOSITY_WEIGHTS, starts, axis=1)[None]
        self.budget[self.budget < MIN_FACTOR] = 0

    def compute_budget(self, values: Float64Array, masses: Float32Array) -> Float64Array:
        """Return (3, n) fractions: absorbed, and emergent at 8-1000 um and at 1-1000 um."""
        table, basis = _split_moments(join_columns(self.budget))
        no_nodes, planes = np.empty(0, np.intp), np.zeros(len(values))
        no_fluxes = np.empty((0, len(values)), np.float32)
        return self.evaluate(table, basis, no_nodes, np.empty(0), values, masses, planes, no_fluxes)

    def evaluate(
        self,
        table: Float32Array,
        basis: Float32Array,
        band: IndexArray,
        band_scale: Float64Array,
        values: Float64Array,
        masses: Float32Array,
        planes: Float64Array,
        out: Float32Array,
    ) -> Float64Array:
        out.fill(0)
        parameters = np.ascontiguousarray(values.T[-6:])
        return _evaluate_samples(
            table, basis, band, band_scale, self.metallicities, self.log_u,
            parameters, masses, planes, out,
        )  # fmt: skip


def _split_moments(joined: Float32Array) -> tuple[Float32Array, Float32Array]:
    """Split a table (Z, S + 5, N) into fluxes (Z * S, N) and attenuation curves (Z, 4, N)."""
    basis = joined[:, -5:-1] / joined[:, -1:].clip(MIN_FACTOR)
    basis[:, 2] -= _LOG_OFFSET
    return np.ascontiguousarray(joined[:, :-5]).reshape(-1, joined.shape[2]), basis


class StellarProjector:
    """Implements `BandProjector`."""

    def __init__(
        self,
        source: StellarTable,
        compute_masses: Callable[[Float64Array, Float64Array], Float32Array],
        passbands: Passbands,
        min_redshift: float,
        max_redshift: float,
    ) -> None:
        self._source, self._compute_masses = source, compute_masses
        self._nodes = BandNodes.from_passbands(
            passbands, min_redshift, max_redshift, compute_optical_node_width
        )
        fluxes = self._nodes.project_spectra(source.spectra, apply_igm=True)
        self._table, self._basis = _split_moments(join_columns(source.budget, fluxes))
        self._band_scale = self._nodes.band_scale * _L_NU_UNIT
        self.fractional_error = np.zeros(len(self._band_scale))

    def compute_fluxes(
        self, values: Float64Array, redshifts: Float64Array, out: Float32Array
    ) -> Luminosities:
        budget = self._source.evaluate(
            self._table, self._basis, self._nodes.band, self._band_scale, values,
            self._compute_masses(values, redshifts), self._nodes.locate_planes(redshifts), out,
        )  # fmt: skip
        return {"absorbed": budget[0]}


@compile_inline
def _sum_young_rows(
    table: Float32Array,
    corner: int,
    steps: tuple[int, int, int],
    blends: tuple[float, float, float],
    masses: Float32Array,
    i: int,
    rows: RowIndices,
    weights: Float32Array,
    out: Float32Array,
) -> None:
    """Interpolate from the row `corner` in redshift, metallicity and log U."""
    count = 0
    for dp in range(1 + (blends[0] > 0)):
        for dz in range(1 + (blends[1] > 0)):
            for du in range(1 + (blends[2] > 0)):
                weight = (blends[0] if dp else 1 - blends[0]) * (blends[1] if dz else 1 - blends[1])
                weight *= blends[2] if du else 1 - blends[2]
                for a in range(YOUNG_BIN_COUNT):
                    rows[count] = corner + dp * steps[0] + dz * steps[1] + du * steps[2] + a
                    weights[count] = np.float32(weight) * masses[i, a]
                    count += 1
    sum_rows(table, rows, weights, count, out)


@compile_inline
def _add_old_rows(
    table: Float32Array,
    lower_row: int,
    upper_row: int,
    lower_weight: np.float32,
    upper_weight: np.float32,
    masses: Float32Array,
    i: int,
    out: Float32Array,
) -> None:
    """Add the old populations of two metallicities, five age bins in each pass over `out`."""
    for a in range(YOUNG_BIN_COUNT, masses.shape[1], 5):
        m0, m1, m2, m3, m4 = (
            masses[i, a],
            masses[i, a + 1],
            masses[i, a + 2],
            masses[i, a + 3],
            masses[i, a + 4],
        )
        if m0 + m1 + m2 + m3 + m4 == 0:
            continue
        p, q = np.uint64(lower_row + a), np.uint64(upper_row + a)
        one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
        for j in range(len(out)):
            lower = (
                m0 * table[p, j]
                + m1 * table[p + one, j]
                + m2 * table[p + two, j]
                + m3 * table[p + three, j]
                + m4 * table[p + four, j]
            )
            upper = (
                m0 * table[q, j]
                + m1 * table[q + one, j]
                + m2 * table[q + two, j]
                + m3 * table[q + three, j]
                + m4 * table[q + four, j]
            )
            out[j] += lower_weight * lower + upper_weight * upper


@compiled
def _normalise_masses(masses: Float32Array) -> Float32Array:
    """Return fractions (n, A) from `masses` (A, n), with negligible ones set to zero."""
    scale = np.zeros(masses.shape[1], np.float32)
    for a in range(len(masses)):
        for i in range(len(scale)):
            scale[i] += masses[a, i]
    fractions = np.empty(masses.shape, np.float32)
    for a in range(len(masses)):
        for i in range(len(scale)):
            fraction = masses[a, i] / scale[i]
            fractions[a, i] = fraction if fraction > np.float32(MIN_FACTOR) else np.float32(0)
    return fractions.T


@compiled
def _evaluate_samples(
    table: Float32Array,
    basis: Float32Array,
    band: IndexArray,
    band_scale: Float64Array,
    metallicities: Float64Array,
    log_u: Float64Array,
    parameters: Float64Array,
    masses: Float32Array,
    planes: Float64Array,
    out: Float32Array,
) -> Float64Array:
    """Add band fluxes to `out` (B, n), and return the energy budget (3, n)."""
    sample_count, node_count, row_count = len(planes), table.shape[1], len(table) // len(basis)
    old_bin_count = len(masses) - YOUNG_BIN_COUNT
    first_old_row = row_count - len(metallicities) * old_bin_count - YOUNG_BIN_COUNT
    steps = row_count, len(log_u) * YOUNG_BIN_COUNT, YOUNG_BIN_COUNT
    fractions = _normalise_masses(masses)
    rows, weights = np.empty(2 * ROWS_PER_PASS, np.uint32), np.empty(2 * ROWS_PER_PASS, np.float32)
    young, old = np.empty(node_count, np.float32), np.empty(node_count, np.float32)
    curves = np.empty((basis.shape[1], node_count), np.float32)
    for k in range(len(curves)):
        for j in range(node_count):
            curves[k, j] = basis[0, k, j]
    emergent = np.empty((sample_count, node_count), np.float32)

    for i in range(sample_count):
        plane = int(planes[i])
        blend = planes[i] - plane
        z, z_blend = locate_interval(metallicities, parameters[0, i])
        u, u_blend = locate_interval(log_u, parameters[1, i])
        corner = plane * steps[0] + z * steps[1] + u * steps[2]
        _sum_young_rows(
            table, corner, steps, (blend, z_blend, u_blend), fractions, i, rows, weights, young
        )
        for j in range(node_count):
            old[j] = 0
        for dp in range(1 + (blend > 0)):
            row = (plane + dp) * row_count + first_old_row + z * old_bin_count
            weight = blend if dp else 1 - blend
            _add_old_rows(
                table,
                row,
                row + old_bin_count * (z_blend > 0),
                np.float32(weight * (1 - z_blend)),
                np.float32(weight * z_blend),
                fractions,
                i,
                old,
            )
        if len(basis) > 1:
            for k in range(len(curves)):
                for j in range(node_count):
                    step = basis[plane + 1, k, j] - basis[plane, k, j]
                    curves[k, j] = basis[plane, k, j] + np.float32(blend) * step

        total = np.float32(0)
        for j in range(_BUDGET_NODE_COUNT):
            total += young[j] + old[j]
        scale = np.float32(1) / total
        depth = np.float32(MAGNITUDE_TO_DEPTH * parameters[2, i])
        cloud_depth, slope = depth * np.float32(parameters[3, i]), np.float32(parameters[4, i])
        bump = np.float32(parameters[5, i])
        for j in range(node_count):
            tilt = exp(slope * curves[2, j])
            covered = old[j] + young[j] * exp(-min(cloud_depth * curves[1, j] * tilt, _MAX_DEPTH))
            curve = curves[0, j] * tilt + bump * curves[3, j]
            emergent[i, j] = scale * covered * exp(-min(depth * curve, _MAX_DEPTH))

    budget = np.empty((3, sample_count))
    for i in range(sample_count):
        total = near_infrared = np.float32(0)
        for j in range(_BUDGET_NODE_COUNT):
            total += emergent[i, j]
        for j in range(_NODE_1_UM, _NODE_8_UM):
            near_infrared += emergent[i, j]
        budget[0, i] = max(1 - float(total), _MIN_ABSORBED_FRACTION)
        budget[1, i] = emergent[i, _NODE_8_UM]
        budget[2, i] = budget[1, i] + near_infrared
    for j in range(len(band)):
        row, scale = out[band[j]], np.float32(band_scale[band[j]])
        for i in range(sample_count):
            row[i] += emergent[i, _BUDGET_NODE_COUNT + j] * scale
    return budget
