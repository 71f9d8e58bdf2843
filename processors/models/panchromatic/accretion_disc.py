"""The accretion disc of an AGN with its broad lines, behind polar dust."""

from collections.abc import Mapping

import numpy as np

from sedcat.processors.arrays import Float32Array, Float64Array, IndexArray
from sedcat.processors.fast_math import compiled, exp
from sedcat.processors.models.panchromatic.attenuation import compute_smc
from sedcat.processors.models.panchromatic.band_table import (
    MIN_FACTOR,
    BandNodes,
    compute_optical_node_width,
)
from sedcat.processors.models.panchromatic.igm import interpolate_igm_transmission
from sedcat.processors.models.panchromatic.spectral_grid import (
    LOG_WAVELENGTH,
    LUMINOSITY_WEIGHTS,
    WAVELENGTH_UM,
    combine_spectra,
)
from sedcat.processors.models.panchromatic.stellar_projector import MAGNITUDE_TO_DEPTH
from sedcat.processors.physics.passbands import Passbands
from sedcat.processors.physics.sed import (
    INFRARED_RANGES_UM,
    Luminosities,
    PhysicalProperty,
    Sed,
    SedParameter,
    resolve_priors,
)
from sedcat.schemas.settings.models import ComponentSettings
from sedcat.schemas.settings.priors import PriorSettings

# Rest wavelength (um) and equivalent width (Angstrom) in the quasar composite of Vanden Berk et
# al. (2001): Ly-alpha, Si IV, C IV, C III], Mg II, H-gamma, H-beta and H-alpha.
_BROAD_LINES = {
    0.1216: 93, 0.1398: 9, 0.1549: 24, 0.1909: 21, 0.2799: 32, 0.4342: 13, 0.4863: 46, 0.6565: 195,
}  # fmt: skip
_LINE_WIDTH = 0.007  # rms in ln(wavelength): a FWHM of 5,000 km/s
_L_NU_UNIT = 1e18  # erg/s/Hz
_MAX_DEPTH = np.float32(25)


def build_disc_spectrum() -> Float64Array:
    """Return L_nu (W,) for one solar luminosity: the disc of Stalevski et al. (2012), and lines."""
    power = np.minimum(WAVELENGTH_UM / 0.01, 1) ** 1.2 * np.maximum(WAVELENGTH_UM / 0.1, 1) ** -0.5
    power *= np.maximum(WAVELENGTH_UM / 5, 1) ** -2.5
    lines = np.zeros_like(power)
    for line_um, width_angstrom in _BROAD_LINES.items():
        profile = np.exp(-(((LOG_WAVELENGTH - np.log(line_um)) / _LINE_WIDTH) ** 2) / 2)
        lines += 1e-4 * width_angstrom / line_um * profile / (np.sqrt(2 * np.pi) * _LINE_WIDTH)
    l_nu = power * (1 + lines) * WAVELENGTH_UM
    return np.asarray(l_nu / (l_nu @ LUMINOSITY_WEIGHTS))


class AccretionDiscSed(Sed):
    """Its amplitude is the disc's luminosity before extinction, assumed isotropic."""

    wavelength_range_um = float(WAVELENGTH_UM[0]), 1000.0
    default_log_ratio = PriorSettings(normal=(0.35, 0.2))
    """Disc over torus luminosity: the inverse of a covering factor of 0.45."""
    parameters = (
        SedParameter(
            "ebv",
            0,
            100,
            PriorSettings(log_uniform=(0.01, 30)),
            "mag",
            "Reddening of the disc by polar dust, or above about 1 by the torus",
        ),
    )
    properties = (
        PhysicalProperty(
            "log_agn_bolometric", True, True, "dex(solLum)", "Luminosity of the accretion disc"
        ),
    )

    def __init__(self, name: str, settings: ComponentSettings) -> None:
        self.priors = resolve_priors(name, settings, self.parameters, supported_options=())
        self._spectrum = build_disc_spectrum()

    def create_projector(
        self, passbands: Passbands, min_redshift: float, max_redshift: float
    ) -> DiscProjector:
        nodes = BandNodes.from_passbands(
            passbands, min_redshift, max_redshift, compute_optical_node_width
        )
        spectra = np.array([self._spectrum, self._spectrum * compute_smc(WAVELENGTH_UM)])
        spectra = (spectra.T / _L_NU_UNIT).clip(MIN_FACTOR**2).astype("f4", order="C")
        table = nodes.project_spectra(spectra, apply_igm=True)
        table[:, 1] *= MAGNITUDE_TO_DEPTH / table[:, 0].clip(MIN_FACTOR)
        return DiscProjector(nodes, table)

    def compute_l_nu(
        self, values: Float64Array, redshifts: Float64Array, rest_um: Float64Array
    ) -> Float64Array:
        l_nu = combine_spectra(np.ones_like(values), self._spectrum[None], rest_um)
        l_nu *= np.exp(-MAGNITUDE_TO_DEPTH * values * compute_smc(rest_um))
        return l_nu * interpolate_igm_transmission(redshifts, rest_um)

    def compute_infrared_fractions(
        self, values: Float64Array, redshifts: Float64Array
    ) -> Float64Array:
        fractions, step = [], 20
        for range_um in INFRARED_RANGES_UM.values():
            first, last = np.searchsorted(WAVELENGTH_UM, range_um)
            cells = slice(first + step // 2, last, step)
            transmission = np.exp(-MAGNITUDE_TO_DEPTH * values * compute_smc(WAVELENGTH_UM[cells]))
            fractions.append(step * transmission @ (self._spectrum * LUMINOSITY_WEIGHTS)[cells])
        return np.column_stack(fractions)

    def compute_properties(
        self, values: Float64Array, redshifts: Float64Array
    ) -> Mapping[str, Float64Array]:
        return {"log_agn_bolometric": np.zeros(len(values))}


class DiscProjector:
    """Implements `BandProjector`. `table` (Z, 2, N) has each node's flux and depth per E(B-V)."""

    def __init__(self, nodes: BandNodes, table: Float32Array) -> None:
        self._nodes = nodes
        self._arguments = table, nodes.band, (nodes.band_scale * _L_NU_UNIT).astype("f4")
        self.fractional_error = np.zeros(len(nodes.band_scale))

    def compute_fluxes(
        self, values: Float64Array, redshifts: Float64Array, out: Float32Array
    ) -> Luminosities:
        planes = self._nodes.locate_planes(redshifts)
        out.fill(0)
        _evaluate_samples(*self._arguments, values[:, 0].astype("f4"), planes, out)
        return {}


@compiled
def _evaluate_samples(
    table: Float32Array,
    band: IndexArray,
    band_scale: Float32Array,
    ebv: Float32Array,
    planes: Float64Array,
    out: Float32Array,
) -> None:
    flux, depth = np.empty(len(ebv), np.float32), np.empty(len(ebv), np.float32)
    for j in range(len(band)):
        if len(table) == 1:
            for i in range(len(ebv)):
                flux[i], depth[i] = table[0, 0, j], table[0, 1, j]
        else:
            for i in range(len(ebv)):
                p = int(planes[i])
                blend = np.float32(planes[i] - p)
                flux[i] = table[p, 0, j] + blend * (table[p + 1, 0, j] - table[p, 0, j])
                depth[i] = table[p, 1, j] + blend * (table[p + 1, 1, j] - table[p, 1, j])
        row, scale = out[band[j]], band_scale[band[j]]
        for i in range(len(ebv)):
            row[i] += flux[i] * exp(-min(ebv[i] * depth[i], _MAX_DEPTH)) * scale
