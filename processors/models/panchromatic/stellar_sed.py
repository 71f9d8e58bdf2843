"""The SED of a composite stellar population, with its ionised gas, behind two dust components."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from sedcat.processors.arrays import Float32Array, Float64Array
from sedcat.processors.models.panchromatic.attenuation import compute_attenuation_basis
from sedcat.processors.models.panchromatic.band_table import compute_linear_weights, select_nodes
from sedcat.processors.models.panchromatic.histories import HISTORIES
from sedcat.processors.models.panchromatic.igm import interpolate_igm_transmission
from sedcat.processors.models.panchromatic.spectral_grid import (
    LUMINOSITY_WEIGHTS,
    LYMAN_LIMIT_UM,
    WAVELENGTH_RANGE_UM,
    WAVELENGTH_UM,
    combine_spectra,
)
from sedcat.processors.models.panchromatic.stellar_grid import (
    AGE_EDGES_GYR,
    YOUNG_BIN_COUNT,
    StellarGrid,
)
from sedcat.processors.models.panchromatic.stellar_projector import (
    MAGNITUDE_TO_DEPTH,
    StellarProjector,
    StellarTable,
)
from sedcat.processors.physics.cosmology import compute_age_gyr
from sedcat.processors.physics.passbands import Passbands
from sedcat.processors.physics.sed import (
    Luminosities,
    PhysicalProperty,
    Sed,
    SedParameter,
    resolve_priors,
)
from sedcat.schemas.settings.fit import CosmologySettings
from sedcat.schemas.settings.models import ComponentSettings
from sedcat.schemas.settings.priors import PriorSettings

SFR_INTERVAL_GYR = 0.1
_DEFAULT_METALLICITIES = (0.2, 2.5)
_DEFAULT_LOG_U = -3.0
# The oldest bin is open, in case the cosmology's Universe is older than the grid.
_OPEN_EDGES_GYR = np.append(AGE_EDGES_GYR[:-1], 1e3)
_FINE_EDGES_GYR = np.append(0, np.geomspace(1e-3, 100, 101))
_LOG_SHIFTS = np.linspace(0, np.log(101), 500)

_DUST_PARAMETERS = (
    SedParameter(
        "av",
        0,
        20,
        PriorSettings(normal=(0.3, 1.5), range=(0, 8)),
        "mag",
        "Attenuation at V by the diffuse dust, which covers all stars",
    ),
    SedParameter(
        "birth_cloud_ratio",
        0,
        100,
        PriorSettings(log_uniform=(0.25, 8)),
        description="Additional attenuation at V of stars under 10 Myr old and their gas, over av",
    ),
    SedParameter(
        "slope",
        -1.5,
        0.7,
        PriorSettings(uniform=(-0.7, 0.3)),
        description="The attenuation law is multiplied by (wavelength / 0.55 um)^slope",
    ),
    SedParameter(
        "bump",
        0,
        10,
        PriorSettings(fixed=0),
        description="Strength of the 2175 Angstrom bump; about 3 in the Milky Way",
    ),
)


class StellarSed(Sed):
    """Its amplitude is the bolometric luminosity of stars and gas before attenuation.

    The parameters are the history's, then metallicity, log_u and `_DUST_PARAMETERS`.
    """

    wavelength_range_um = WAVELENGTH_RANGE_UM
    luminosity_names = ("absorbed",)
    properties = (
        PhysicalProperty(
            "log_stellar_mass", True, True, "dex(solMass)", "Mass in living stars and remnants"
        ),
        PhysicalProperty(
            "log_sfr", True, True, "dex(solMass/yr)", "Mean star formation rate of the last 100 Myr"
        ),
        PhysicalProperty(
            "log_formed_mass", True, False, "dex(solMass)", "Mass of all stars formed"
        ),
        PhysicalProperty(
            "attenuation_v", False, True, "mag", "Effective attenuation A_V of all the starlight"
        ),
        PhysicalProperty(
            "mass_weighted_age_gyr", False, True, "Gyr", "Mean age, weighted by the mass formed"
        ),
    )

    def __init__(
        self,
        name: str,
        settings: ComponentSettings,
        cosmology: CosmologySettings,
        grid: StellarGrid,
    ) -> None:
        self.history = HISTORIES[settings.sfh or "delayed_burst"]
        self.law = settings.attenuation or "calzetti"
        self.parameters = (*self.history.parameters, *_describe_grid(grid), *_DUST_PARAMETERS)
        self.priors = resolve_priors(
            name, settings, self.parameters, supported_options=("sfh", "attenuation", "nebular")
        )
        z, u = (
            select_nodes(nodes, self.priors[parameter].low, self.priors[parameter].high)
            for nodes, parameter in ((grid.metallicities, "metallicity"), (grid.log_u, "log_u"))
        )
        self._metallicities, self._log_u = grid.metallicities[z], grid.log_u[u]
        self._surviving_fraction = grid.surviving_fraction[z].ravel()
        young = grid.stellar[z, None, :YOUNG_BIN_COUNT].repeat(len(self._log_u), axis=1)
        if settings.nebular is not False:
            young = young * (WAVELENGTH_UM > LYMAN_LIMIT_UM) + grid.nebular[z, u]
        parts = young, grid.stellar[z, YOUNG_BIN_COUNT:]
        self._spectra = np.vstack(
            [part.reshape(-1, len(WAVELENGTH_UM)) for part in parts], dtype="f4"
        )
        self._young_row_count = young[..., 0].size
        ages_gyr = compute_age_gyr(np.expm1(_LOG_SHIFTS), cosmology)
        self._log_universe_ages = np.log(ages_gyr)

    def create_projector(
        self, passbands: Passbands, min_redshift: float, max_redshift: float
    ) -> StellarProjector:
        return StellarProjector(
            self._table, self._compute_masses, passbands, min_redshift, max_redshift
        )

    def compute_l_nu(
        self, values: Float64Array, redshifts: Float64Array, rest_um: Float64Array
    ) -> Float64Array:
        _, emergent = self._compute_spectra(values, redshifts, rest_um)
        return emergent * interpolate_igm_transmission(redshifts, rest_um)

    def compute_infrared_fractions(
        self, values: Float64Array, redshifts: Float64Array
    ) -> Float64Array:
        return self._table.compute_budget(values, self._compute_masses(values, redshifts))[1:].T

    def compute_luminosities(self, values: Float64Array, redshifts: Float64Array) -> Luminosities:
        budget = self._table.compute_budget(values, self._compute_masses(values, redshifts))
        return {"absorbed": budget[0]}

    def compute_properties(
        self, values: Float64Array, redshifts: Float64Array
    ) -> Mapping[str, Float64Array]:
        masses = self._compute_masses(values, redshifts).T.astype(float)
        masses /= self._compute_row_weights(values, masses)[1]
        metallicity = compute_linear_weights(self._metallicities, values[:, -6])
        surviving = (metallicity[:, :, None] * masses[:, None]).reshape(len(values), -1)
        recent_mass = masses[:, AGE_EDGES_GYR[1:] < 1.001 * SFR_INTERVAL_GYR].sum(axis=1)
        fine = self.history.compute_masses(
            _FINE_EDGES_GYR, values, self.compute_universe_age(redshifts)
        )
        v_band_um = np.full((len(values), 1), 0.55)
        intrinsic, emergent = self._compute_spectra(values, redshifts, v_band_um)
        return {
            "log_stellar_mass": np.log10(surviving @ self._surviving_fraction),
            "log_sfr": np.log10(recent_mass.clip(1e-18) / (1e9 * SFR_INTERVAL_GYR)),
            "log_formed_mass": np.log10(masses.sum(axis=1)),
            "attenuation_v": 2.5 * np.log10(intrinsic / emergent)[:, 0],
            "mass_weighted_age_gyr": (_FINE_EDGES_GYR[1:] + _FINE_EDGES_GYR[:-1])
            / 2
            @ fine
            / fine.sum(0),
        }

    def compute_sfr_history(
        self, values: Float64Array, redshifts: Float64Array
    ) -> tuple[Float64Array, Float64Array]:
        """Return lookback time edges (T + 1,) in yr, and the SFR (n, T) per unit amplitude."""
        masses = self._compute_masses(values, redshifts).T.astype(float)
        luminosity = self._compute_row_weights(values, masses)[1]
        universe_age = self.compute_universe_age(redshifts)
        edges_gyr = np.append(0, np.geomspace(0.01, universe_age.max(), 80))
        fine = self.history.compute_masses(edges_gyr, values, universe_age).T
        return 1e9 * edges_gyr, fine / luminosity / np.diff(1e9 * edges_gyr)

    def compute_universe_age(self, redshifts: Float64Array) -> Float64Array:
        """Return the age of the Universe (n,) in Gyr."""
        return np.exp(np.interp(np.log1p(redshifts), _LOG_SHIFTS, self._log_universe_ages))

    @cached_property
    def _table(self) -> StellarTable:
        return StellarTable(self._spectra, self._metallicities, self._log_u, self.law)

    def _compute_masses(self, values: Float64Array, redshifts: Float64Array) -> Float32Array:
        if redshifts[0] == redshifts[-1] and not np.ptp(redshifts):
            universe_age = self.compute_universe_age(redshifts[:1]).repeat(len(redshifts))
        else:
            universe_age = self.compute_universe_age(redshifts)
        return self.history.compute_masses(_OPEN_EDGES_GYR, values, universe_age)

    def _compute_row_weights(
        self, values: Float64Array, masses: Float64Array
    ) -> tuple[Float64Array, Float64Array]:
        """Return the spectra's weights (n, S) and the luminosity (n, 1) for `masses` (n, A)."""
        metallicity = compute_linear_weights(self._metallicities, values[:, -6])
        log_u = compute_linear_weights(self._log_u, values[:, -5])
        young = np.einsum("nz,nu,na->nzua", metallicity, log_u, masses[:, :YOUNG_BIN_COUNT])
        old = np.einsum("nz,na->nza", metallicity, masses[:, YOUNG_BIN_COUNT:])
        weights = np.hstack([young.reshape(len(values), -1), old.reshape(len(values), -1)])
        return weights, (weights @ self._row_luminosities)[:, None]

    @cached_property
    def _row_luminosities(self) -> Float64Array:
        return np.asarray(self._spectra @ LUMINOSITY_WEIGHTS)

    def _compute_spectra(
        self, values: Float64Array, redshifts: Float64Array, rest_um: Float64Array
    ) -> tuple[Float64Array, Float64Array]:
        """Return L_nu (n, M) before and after attenuation, with no band approximation."""
        masses = self._compute_masses(values, redshifts).T.astype(float)
        weights = np.divide(*self._compute_row_weights(values, masses))
        young, old = (
            combine_spectra(weights[:, rows], self._spectra[rows], rest_um)
            for rows in (slice(self._young_row_count), slice(self._young_row_count, None))
        )
        av, birth_cloud_ratio, slope, bump = values.T[-4:, :, None]
        diffuse, birth_cloud, log_um, drude = compute_attenuation_basis(self.law, rest_um)
        depth, tilt = MAGNITUDE_TO_DEPTH * av, np.exp(slope * log_um)
        covered = old + young * np.exp(-depth * birth_cloud_ratio * birth_cloud * tilt)
        return young + old, covered * np.exp(-depth * (diffuse * tilt + bump * drude))


def _describe_grid(grid: StellarGrid) -> tuple[SedParameter, SedParameter]:
    metallicities, log_u = grid.metallicities[[0, -1]], grid.log_u[[0, -1]]
    low, high = np.clip(_DEFAULT_METALLICITIES, *metallicities)
    return (
        SedParameter(
            "metallicity",
            metallicities[0],
            metallicities[1],
            PriorSettings(log_uniform=(low, high)) if low < high else PriorSettings(fixed=low),
            "",
            "Metallicity of the stars and gas, in units of Z = 0.02",
        ),
        SedParameter(
            "log_u",
            log_u[0],
            log_u[1],
            PriorSettings(fixed=np.clip(_DEFAULT_LOG_U, *log_u)),
            "",
            "log10 of the ionisation parameter of the gas",
        ),
    )
