"""Synchrotron power laws, normalised to the luminosity of the component that they are tied to."""

import math
from abc import abstractmethod

import numpy as np

from sedcat.processors.arrays import Float32Array, Float64Array
from sedcat.processors.emulators.library import C_UM, L_SUN
from sedcat.processors.models.panchromatic.spectral_grid import WAVELENGTH_UM
from sedcat.processors.physics.passbands import Passbands
from sedcat.processors.physics.sed import Luminosities, Sed, SedParameter, resolve_priors
from sedcat.schemas.settings.models import ComponentSettings
from sedcat.schemas.settings.priors import PriorSettings

_LN_10 = math.log(10)


class PowerLawSed(Sed):
    """L_nu ~ nu^-alpha. The parameters are a normalisation at `reference_hz`, then alpha."""

    wavelength_range_um = 200.0, float(WAVELENGTH_UM[-1])
    default_log_ratio = PriorSettings(fixed=0)
    reference_hz: float

    def __init__(self, name: str, settings: ComponentSettings) -> None:
        self.priors = resolve_priors(name, settings, self.parameters, supported_options=())

    @abstractmethod
    def compute_log_reference(self, normalisation: Float64Array) -> Float64Array:
        """Return ln L_nu at `reference_hz`, in erg/s/Hz per solar luminosity of amplitude."""

    def create_projector(
        self, passbands: Passbands, min_redshift: float, max_redshift: float
    ) -> PowerLawProjector:
        return PowerLawProjector(self, passbands, min_redshift)

    def compute_l_nu(
        self, values: Float64Array, redshifts: Float64Array, rest_um: Float64Array
    ) -> Float64Array:
        log_ratio = np.log(rest_um * (self.reference_hz / C_UM))
        l_nu = np.exp(self.compute_log_reference(values[:, :1]) + values[:, 1:] * log_ratio)
        return np.where(rest_um >= self.wavelength_range_um[0], l_nu, 0)

    def compute_infrared_fractions(
        self, values: Float64Array, redshifts: Float64Array
    ) -> Float64Array:
        """Synchrotron emission is not counted as infrared luminosity."""
        return np.zeros((len(values), 2))


class PowerLawProjector:
    """Implements `BandProjector`, at each band's mean wavelength."""

    def __init__(self, sed: PowerLawSed, passbands: Passbands, min_redshift: float) -> None:
        scale = np.bincount(passbands.band, passbands.weights)
        log_um = np.bincount(passbands.band, passbands.weights * passbands.log_um) / scale
        self._bands = np.flatnonzero(
            np.exp(log_um) >= sed.wavelength_range_um[0] * (1 + min_redshift)
        )
        self._sed, self._scale = sed, scale[self._bands, None]
        self._observed_um = np.exp(log_um[self._bands])
        self.fractional_error = np.zeros(len(scale))

    def compute_fluxes(
        self, values: Float64Array, redshifts: Float64Array, out: Float32Array
    ) -> Luminosities:
        out.fill(0)
        if len(self._bands):
            rest_um = (self._observed_um[:, None] / (1 + redshifts)).T
            out[self._bands] = self._scale * self._sed.compute_l_nu(values, redshifts, rest_um).T
        return {}


class SynchrotronSed(PowerLawSed):
    """Emission of supernova remnants. Its amplitude is the 8-1000 um luminosity of the dust."""

    reference_hz = 1.4e9
    parameters = (
        SedParameter(
            "q_ir",
            -2,
            5,
            PriorSettings(normal=(2.64, 0.26)),
            description="log10 of L_IR / 3.75e12 Hz over the synchrotron L_nu at 1.4 GHz",
        ),
        SedParameter(
            "alpha", -1, 3, PriorSettings(normal=(0.8, 0.15)), description="L_nu ~ nu^-alpha"
        ),
    )

    def compute_log_reference(self, normalisation: Float64Array) -> Float64Array:
        return math.log(L_SUN / 3.75e12) - _LN_10 * normalisation


class RadioJetSed(PowerLawSed):
    """Emission of an AGN's jets and lobes. Its amplitude is the luminosity of the AGN."""

    reference_hz = 5e9
    parameters = (
        SedParameter(
            "log_radio_fraction",
            -10,
            0,
            PriorSettings(uniform=(-7.5, -1)),
            description="log10 of nu L_nu at 5 GHz over the AGN's luminosity",
        ),
        SedParameter(
            "alpha", -1, 3, PriorSettings(normal=(0.7, 0.3)), description="L_nu ~ nu^-alpha"
        ),
    )

    def compute_log_reference(self, normalisation: Float64Array) -> Float64Array:
        return math.log(L_SUN / self.reference_hz) + _LN_10 * normalisation
