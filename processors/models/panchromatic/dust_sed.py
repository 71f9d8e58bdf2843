"""Dust emission of Draine & Li (2007), interpolated in their grid, with the effects of the CMB.

Their models are optically thin. For buried starbursts, dust at U_min absorbs its own emission as a
uniform slab, and the dust in stronger fields lies behind the whole slab.
"""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from sedcat.processors.arrays import Float32Array, Float64Array, IndexArray
from sedcat.processors.fast_math import compiled, exp
from sedcat.processors.models.panchromatic.band_table import (
    MIN_FACTOR,
    ROWS_PER_PASS,
    BandNodes,
    compute_linear_weights,
    join_columns,
    locate_interval,
    sum_rows,
)
from sedcat.processors.models.panchromatic.dust_grid import (
    MAX_U,
    DustGrid,
    compute_cmb_factor,
    compute_temperatures,
    extrapolate_field,
    isolate_large_grains,
)
from sedcat.processors.models.panchromatic.spectral_grid import (
    LOG_STEP,
    LUMINOSITY_WEIGHTS,
    WAVELENGTH_UM,
    combine_spectra,
    locate_cells,
    resample_library,
)
from sedcat.processors.physics.dust_properties import (
    PEAK_SEARCH_UM,
    PEAK_WAVELENGTH,
    find_peak_wavelength,
)
from sedcat.processors.physics.passbands import Passbands
from sedcat.processors.physics.sed import (
    Luminosities,
    PhysicalProperty,
    Sed,
    SedParameter,
    resolve_priors,
)
from sedcat.schemas.settings.models import ComponentSettings
from sedcat.schemas.settings.priors import PriorSettings

MAX_U_MIN = 200.0
_L_NU_UNIT = 1e22  # erg/s/Hz per solar mass; brings the tables' entries near 1
_BUDGET_EDGES_UM = (1, 3.5, 5.5, 7, 8, 9, 10.5, 12, 14, 17, 22, 30, 45, 70, 150, 1000)
"""Lower edges of the nodes that give the emergent luminosity."""
_BUDGET_NODE_COUNT, _NODE_8_UM = len(_BUDGET_EDGES_UM), _BUDGET_EDGES_UM.index(8)
_MAX_DEPTH, _THIN_DEPTH = np.float32(25), np.float32(0.02)


def _compute_node_width(min_um: Float64Array, max_um: Float64Array) -> Float64Array:
    """A `NodeWidth` that resolves the silicate features."""
    return np.where((min_um < 22) & (max_um > 5), 0.05, 1)


def _load_extinction() -> Float64Array:
    """Return the optical depth (W,) relative to 9.7 um, as in the `starburst` library."""
    from sedcat.processors.models import grid, starburst

    log_depth = np.log(grid.EXTINCTION + starburst.ICE)
    return np.exp(np.interp(np.log(WAVELENGTH_UM), np.log(grid.WAVELENGTH_UM), log_depth))


def _compute_transmission(values: Float64Array, extinction: Float64Array) -> Float64Array:
    """Return (2, n, M) for dust at U_min and in stronger fields. `extinction` is (..., M)."""
    depth = 10 ** values[:, 3:] * extinction
    return np.array([-np.expm1(-depth) / depth, np.exp(-depth)])


class DraineLiSed(Sed):
    """Its amplitude is the luminosity that starlight gives the dust, without the CMB's."""

    wavelength_range_um = 1.0, float(WAVELENGTH_UM[-1])
    luminosity_names = ("infrared",)
    properties = (
        PhysicalProperty("log_dust_mass", True, True, "dex(solMass)", "Mass of dust"),
        PhysicalProperty("log_u_mean", False, False, "", "log10 of the mean radiation field"),
        PEAK_WAVELENGTH,
    )

    def __init__(self, name: str, settings: ComponentSettings, grid: DustGrid) -> None:
        extension_count = round(10 * np.log10(MAX_U_MIN / grid.u_min[-1]))
        extension = np.geomspace(grid.u_min[-1], MAX_U_MIN, max(extension_count, 0) + 1)[1:]
        u_min = np.append(grid.u_min, extension)
        self._q_pah, self._log_u_min = grid.q_pah, np.log10(u_min)
        self.parameters = (
            SedParameter(
                "q_pah",
                grid.q_pah[0],
                grid.q_pah[-1],
                None,
                "%",
                "Mass fraction of the dust in PAHs",
            ),
            SedParameter(
                "log_u_min",
                self._log_u_min[0],
                self._log_u_min[-1],
                description="log10 of the radiation field that heats most of the dust",
            ),
            SedParameter(
                "log_gamma",
                -5,
                0,
                PriorSettings(uniform=(-3, -0.3)),
                description="log10 of the mass fraction in stronger fields, up to U = 1e6",
            ),
            SedParameter(
                "log_tau",
                -3,
                1.3,
                PriorSettings(normal=(-1, 0.8)),
                description="log10 of the dust's own optical depth at 9.7 um",
            ),
        )
        self.priors = resolve_priors(name, settings, self.parameters, supported_options=())
        self._grid, self._extension, self._extinction = grid, extension, _load_extinction()

    @cached_property
    def _spectra(self) -> tuple[Float32Array, Float32Array]:
        """L_nu / U_min (W, S) in `_L_NU_UNIT`, and its large-grain fraction (W, S)."""
        grid, u_min = self._grid, 10**self._log_u_min
        l_nu = resample_library(grid.wavelength_um, grid.l_nu.reshape(-1, len(grid.wavelength_um)))
        # Beyond the library, continue on the Rayleigh-Jeans tail of nu^2 B_nu.
        last = np.searchsorted(WAVELENGTH_UM, grid.wavelength_um[-1]) - 2
        l_nu[:, last:] = l_nu[:, [last]] * (WAVELENGTH_UM[last:] / WAVELENGTH_UM[last]) ** -4
        l_nu = l_nu.reshape(*grid.l_nu.shape[:3], -1)
        extension = extrapolate_field(l_nu[:, -1:], grid.u_min[-1], self._extension)
        l_nu = np.concatenate([l_nu, extension], axis=1)
        fraction = isolate_large_grains(l_nu, u_min) / l_nu.clip(1e-300)
        l_nu /= u_min[:, None, None] * _L_NU_UNIT
        spectra, fractions = (
            np.where(a > MIN_FACTOR, a, 0).reshape(-1, a.shape[-1]).T.astype("f4", order="C")
            for a in (l_nu, fraction)
        )
        return spectra, fractions

    @cached_property
    def _moments(self) -> Float32Array:
        """(W, 2) a typical spectrum, and its product with the extinction, for node averages."""
        typical = self._spectra[0][:, ::2].mean(axis=1)
        return np.column_stack([typical, typical * self._extinction]).astype("f4")

    @cached_property
    def _budget(self) -> tuple[Float64Array, Float64Array]:
        """Each budget node's luminosity (S, N) per solar mass over U_min, and extinction (N,)."""
        starts = np.searchsorted(WAVELENGTH_UM, _BUDGET_EDGES_UM)
        luminosities, moments = (
            np.add.reduceat(spectra.T * (LUMINOSITY_WEIGHTS * _L_NU_UNIT), starts, axis=1)
            for spectra in (self._spectra[0], self._moments)
        )
        return luminosities, moments[1] / moments[0]

    def create_projector(
        self, passbands: Passbands, min_redshift: float, max_redshift: float
    ) -> DustProjector:
        nodes = BandNodes.from_passbands(passbands, min_redshift, max_redshift, _compute_node_width)
        spectra, large_grain_fractions = self._spectra
        fluxes = nodes.project_spectra(spectra, apply_igm=False)
        # The CMB is negligible in the nodes that never reach the far infrared.
        far = np.flatnonzero(nodes.rest_um[0] > 40)
        factor = compute_cmb_factor(
            compute_temperatures(10**self._log_u_min).reshape(1, -1, 1).astype("f4"),
            nodes.redshifts[:, None, None].astype("f4"),
            nodes.rest_um[:, None, far].astype("f4"),
        )
        fractions = large_grain_fractions[locate_cells(nodes.rest_um[:, far])[0]].transpose(0, 2, 1)
        fluxes[..., far] *= 1 + fractions * np.tile(factor - 1, (1, len(self._q_pah), 1))
        moments = nodes.project_spectra(self._moments, apply_igm=False)
        extinction = moments[:, 1:] / moments[:, :1].clip(MIN_FACTOR)
        luminosities, budget_extinction = self._budget
        table = join_columns(luminosities[None], fluxes)
        return DustProjector(
            nodes,
            table.reshape(-1, table.shape[2]),
            join_columns(budget_extinction[None, None], extinction)[:, 0],
            (self._q_pah, self._log_u_min),
        )

    def compute_l_nu(
        self, values: Float64Array, redshifts: Float64Array, rest_um: Float64Array
    ) -> Float64Array:
        weights, (spectra, large_grain_fractions) = self._compute_row_weights(values), self._spectra
        large_grains: Float32Array = spectra * large_grain_fractions
        extinction = np.interp(rest_um, WAVELENGTH_UM, self._extinction)
        transmission, l_nu = _compute_transmission(values, extinction), np.zeros(rest_um.shape)
        for part, temperature_k in enumerate(compute_temperatures(10 ** values[:, 1]).T):
            factor = compute_cmb_factor(temperature_k[:, None], redshifts[:, None], rest_um)
            total, large = (
                combine_spectra(weights[part], rows.T[part::2], rest_um)
                for rows in (spectra, large_grains)
            )
            l_nu += (total + (factor - 1) * large).clip(0) * transmission[part]
        luminosity = self._compute_emergent(values, weights).sum(axis=1, keepdims=True)
        return np.asarray(l_nu * _L_NU_UNIT / luminosity)

    def compute_infrared_fractions(
        self, values: Float64Array, redshifts: Float64Array
    ) -> Float64Array:
        emergent = self._compute_emergent(values, self._compute_row_weights(values))
        sums = [emergent[:, first:-1].sum(axis=1) for first in (_NODE_8_UM, 0)]
        return np.asarray(np.transpose(sums / emergent.sum(axis=1)))

    def compute_luminosities(self, values: Float64Array, redshifts: Float64Array) -> Luminosities:
        return {"infrared": self.compute_infrared_fractions(values, redshifts)[:, 0]}

    def compute_properties(
        self, values: Float64Array, redshifts: Float64Array
    ) -> Mapping[str, Float64Array]:
        log_u_min, gamma = values[:, 1], 10 ** values[:, 2]
        weights = self._compute_row_weights(values)
        luminosity = self._compute_emergent(values, weights).sum(axis=1)
        cells = locate_cells(PEAK_SEARCH_UM * np.exp(LOG_STEP / 2))[0]
        transmission = _compute_transmission(values, self._extinction[cells])
        spectra = self._spectra[0][cells].T
        l_nu = sum(weights[p].astype("f4") @ spectra[p::2] * transmission[p] for p in (0, 1))
        mean_over_min = 1 - gamma + gamma * np.log(MAX_U / 10**log_u_min)
        return {
            "log_dust_mass": -np.log10(luminosity) - log_u_min,
            "log_u_mean": log_u_min + np.log10(mean_over_min),
            PEAK_WAVELENGTH.name: find_peak_wavelength(np.log(np.maximum(l_nu, MIN_FACTOR)).T),
        }

    def _compute_row_weights(self, values: Float64Array) -> Float64Array:
        """Return the weights (2, n, S / 2) of the spectra at U_min, and of the power-law ones."""
        q_pah = compute_linear_weights(self._q_pah, values[:, 0])
        u_min = compute_linear_weights(self._log_u_min, values[:, 1])
        weights, gamma = (
            (q_pah[:, :, None] * u_min[:, None]).reshape(len(values), -1),
            10 ** values[:, 2:3],
        )
        return np.array([weights * (1 - gamma), weights * gamma])

    def _compute_emergent(self, values: Float64Array, weights: Float64Array) -> Float64Array:
        """Return the luminosity (n, N) that leaves each budget node, per solar mass over U_min."""
        luminosities, extinction = self._budget
        emitted = np.array([weights[part] @ luminosities[part::2] for part in (0, 1)])
        return np.asarray((emitted * _compute_transmission(values, extinction)).sum(axis=0))


class DustProjector:
    """Implements `BandProjector`. Table columns are the budget's nodes, then the bands'."""

    def __init__(
        self,
        nodes: BandNodes,
        table: Float32Array,
        extinction: Float32Array,
        axes: tuple[Float64Array, Float64Array],
    ) -> None:
        self._nodes = nodes
        scale = (nodes.band_scale * _L_NU_UNIT).astype("f4")
        self._arguments = table, extinction, nodes.band, scale, *axes
        self.fractional_error = np.zeros(len(scale))

    def compute_fluxes(
        self, values: Float64Array, redshifts: Float64Array, out: Float32Array
    ) -> Luminosities:
        parameters, planes = np.ascontiguousarray(values.T), self._nodes.locate_planes(redshifts)
        out.fill(0)
        return {"infrared": _evaluate_samples(*self._arguments, parameters, planes, out)}


@compiled
def _evaluate_samples(
    table: Float32Array,
    extinction: Float32Array,
    band: IndexArray,
    band_scale: Float32Array,
    q_pah: Float64Array,
    log_u_min: Float64Array,
    parameters: Float64Array,
    planes: Float64Array,
    out: Float32Array,
) -> Float64Array:
    """Add band fluxes to `out` (B, n), and return the fraction (n,) emitted at 8-1000 um."""
    node_count, one = table.shape[1], np.float32(1)
    rows, weights = np.empty(ROWS_PER_PASS, np.uint32), np.empty(ROWS_PER_PASS, np.float32)
    diffuse, warm = np.empty(node_count, np.float32), np.empty(node_count, np.float32)
    emergent, infrared = np.empty(node_count, np.float32), np.empty(len(planes))
    for i in range(len(planes)):
        plane = int(planes[i])
        blend = planes[i] - plane
        q, q_blend = locate_interval(q_pah, parameters[0, i])
        u, u_blend = locate_interval(log_u_min, parameters[1, i])
        count = 0
        for dp in range(1 + (blend > 0)):
            for dq in range(2):
                for du in range(2):
                    weight = (blend if dp else 1 - blend) * (q_blend if dq else 1 - q_blend)
                    weights[count] = weight * (u_blend if du else 1 - u_blend)
                    rows[count] = 2 * (
                        ((plane + dp) * len(q_pah) + q + dq) * len(log_u_min) + u + du
                    )
                    count += 1
        sum_rows(table, rows, weights, count, diffuse)
        for r in range(count):
            rows[r] += 1
        sum_rows(table, rows, weights, count, warm)

        gamma = exp(np.float32(math.log(10) * parameters[2, i]))
        tau, nearest = exp(np.float32(math.log(10) * parameters[3, i])), int(planes[i] + 0.5)
        for j in range(node_count):
            depth = tau * extinction[nearest, j]
            screen = exp(-min(depth, _MAX_DEPTH))
            slab = (one - screen) / max(depth, _THIN_DEPTH)
            slab = slab if depth > _THIN_DEPTH else one - np.float32(0.5) * depth
            emergent[j] = (one - gamma) * diffuse[j] * slab + gamma * warm[j] * screen
        luminosity = near_infrared = np.float32(0)
        for j in range(_BUDGET_NODE_COUNT):
            luminosity += emergent[j]
        for j in range(_NODE_8_UM):
            near_infrared += emergent[j]
        scale = one / luminosity
        infrared[i] = one - (near_infrared + emergent[_BUDGET_NODE_COUNT - 1]) * scale
        for j in range(len(band)):
            out[band[j], i] += emergent[_BUDGET_NODE_COUNT + j] * scale * band_scale[band[j]]
    return infrared
