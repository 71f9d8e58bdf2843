"""Predict fluxes and luminosities from samples of a model's parameters."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sedcat.processors.arrays import BoolArray, Float64Array
from sedcat.processors.fits.data import (
    compute_galactic_transmission,
    create_monochromatic_band,
    create_redshift_prior,
)
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.physics.bands import Band, get_builtin_band, list_builtin_bands, resolve_band
from sedcat.processors.physics.cosmology import compute_jy_per_l_nu
from sedcat.processors.physics.passbands import Passbands
from sedcat.schemas.errors import SedcatError, suggest_names

type ByComponent = dict[str, Float64Array]

# A typical L_nu in erg/s/Hz of one solar luminosity. Dividing by it keeps fluxes within float32.
_L_NU_SCALE = 1e20


@dataclass(frozen=True, eq=False)
class Predictor:
    """n samples of one model of one object. Each method returns an array for each component.

    Observed fluxes include Galactic extinction, and no spectrum's calibration factor.
    """

    model: SedModel
    samples: Mapping[str, ArrayLike]
    redshifts: Float64Array
    distance_mpc: float | None = None
    ebv: float | None = None

    @classmethod
    def from_properties(
        cls, model: SedModel, samples: Mapping[str, ArrayLike], properties: Mapping[str, Any]
    ) -> Self:
        """`properties` is the object's row of `objects`. A sampled redshift overrides it."""
        arrays = {name: np.asarray(values, dtype=float) for name, values in samples.items()}
        redshifts = arrays.get("redshift")
        if redshifts is None:
            redshift = create_redshift_prior(properties, model.cosmology).low
            redshifts = np.full(len(next(iter(arrays.values()))), redshift)
        return cls(model, arrays, redshifts, properties.get("distance_mpc"), properties.get("ebv"))

    def is_in_range(self, wavelength_um: ArrayLike, *, is_rest_frame: bool = False) -> BoolArray:
        """Return whether any component's library reaches each of M wavelengths, (M,).

        Elsewhere the other methods return zero, which is not a prediction.
        """
        stretch = 1 if is_rest_frame else 1 + np.median(self.redshifts)
        rest_um = np.asarray(wavelength_um) / stretch
        ends = np.array([component.sed.wavelength_range_um for component in self.model.components])
        is_reached = (rest_um >= 0.99 * ends[:, :1]) & (rest_um <= 1.01 * ends[:, 1:])
        return np.asarray(is_reached.any(axis=0))

    def predict_l_nu(self, rest_um: Float64Array) -> ByComponent:
        """Return L_nu (n, M) in erg/s/Hz at the rest-frame wavelengths `rest_um` (M,)."""
        return self.model.compute_l_nu(self.samples, self.redshifts, rest_um)

    def predict_f_nu(self, observed_um: Float64Array) -> ByComponent:
        """Return f_nu (n, M) in Jy at the observed wavelengths `observed_um` (M,)."""
        to_jy = self._compute_jy_per_l_nu() * compute_galactic_transmission(observed_um, self.ebv)
        l_nu = self.predict_l_nu(observed_um / (1 + self.redshifts[:, None]))
        return {name: values * to_jy for name, values in l_nu.items()}

    def predict_band_l_nu(self, bands: Sequence[Band]) -> ByComponent:
        """Return L_nu (n, B) in erg/s/Hz, averaged over `bands` placed in the rest frame."""
        rest_um, weights, _ = _concatenate_bands(bands)
        starts = np.cumsum([0, *(len(band.weights) for band in bands[:-1])])
        return {
            name: np.add.reduceat(l_nu * weights, starts, axis=1)
            for name, l_nu in self.predict_l_nu(rest_um).items()
        }

    def predict_band_fluxes(self, bands: Sequence[Band]) -> ByComponent:
        """Return the observed flux density (n, B) in Jy, through the likelihood's projectors."""
        observed_um, weights, band_indices = _concatenate_bands(bands)
        weights = weights * compute_galactic_transmission(observed_um, self.ebv) / _L_NU_SCALE
        passbands = Passbands(np.log(observed_um), weights, band_indices.astype(np.intp))
        redshifts, to_jy = self.redshifts, self._compute_jy_per_l_nu() * _L_NU_SCALE
        amplitudes = 10 ** self.model.compute_log_l(self.samples, redshifts)
        fluxes = {}
        for component, amplitude in zip(self.model.components, amplitudes, strict=True):
            projector = component.sed.create_projector(passbands, redshifts.min(), redshifts.max())
            unit_fluxes = np.empty((len(bands), len(redshifts)), dtype="f4")
            values = component.select_values(self.samples, len(redshifts))
            projector.compute_fluxes(values, redshifts, unit_fluxes)
            fluxes[component.name] = unit_fluxes.T * (amplitude[:, None] * to_jy)
        return fluxes

    def _compute_jy_per_l_nu(self) -> Float64Array:
        return compute_jy_per_l_nu(self.redshifts, self.distance_mpc, self.model.cosmology)[:, None]


def parse_band(band: Any, user_bands: Mapping[str, Band]) -> Band:
    """Resolve a filter name, a number of microns, or a wavelength or frequency with a unit.

    >>> [round(parse_band(band, {}).nominal_um) for band in ("W3", 850, "1.3 mm", "345GHz")]
    [12, 850, 1300, 869]
    """
    if isinstance(band, str) and (name := band if band in user_bands else resolve_band(band)):
        return user_bands.get(name) or get_builtin_band(name)
    import astropy.units as u

    with suppress(TypeError, ValueError):
        quantity = u.Quantity(band)
        unit = quantity.unit if isinstance(band, str | u.Quantity) else u.um
        wavelength_um = float(unit.to(u.um, quantity.value, u.spectral()))
        if 0 < wavelength_um < np.inf:
            return create_monochromatic_band(wavelength_um)
    raise SedcatError(
        f"The band {band!r} is neither a filter nor a wavelength such as '870um'."
        + suggest_names(str(band), [*user_bands, *list_builtin_bands()])
    )


def _concatenate_bands(bands: Sequence[Band]) -> tuple[Float64Array, Float64Array, Any]:
    """Return the wavelength, weight and band index of every quadrature node."""
    return (
        np.concatenate([band.wavelength_um for band in bands]),
        np.concatenate([band.weights for band in bands]),
        np.repeat(np.arange(len(bands)), [len(band.weights) for band in bands]),
    )
