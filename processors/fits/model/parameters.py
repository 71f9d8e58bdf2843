"""A fit's parameters, their priors, and the transform from the unit cube to their values."""

from dataclasses import replace

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.fits.data import FitData
from sedcat.processors.fits.model.component import FreeAmplitude, TiedAmplitude
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.physics.priors import SHARE, Prior

PIVOT_LOG_L = 10.0
"""Amplitudes are in units of this luminosity, which keeps band fluxes within float32."""
LINEAR_PRIOR_KINDS = ("uniform", SHARE)

_LN_10 = float(np.log(10))
# Without a detection below this rest wavelength, unbounded starlight could imitate an AGN.
_MAX_STARLIGHT_UM = 3.0
_UNDETECTED_STARS_PRIOR = Prior("uniform", 6.0, 12.0)


def to_amplitude(log_l: Float64Array) -> Float64Array:
    return np.exp(_LN_10 * (log_l - PIVOT_LOG_L))


def to_log_l(amplitude: Float64Array) -> Float64Array:
    return np.log10(amplitude) + PIVOT_LOG_L


class SharePrior:
    """The default prior on an AGN beside a host: L / (L + host) is uniform, for L within bounds.

    A prior uniform in log L puts nearly all its mass on a negligible or a dominant AGN. Sparse
    data would then exclude an AGN, with a small error, in a galaxy that has a strong one.

    >>> round(SharePrior(0.0, 1e9).from_unit(0.75, 10.0))
    30
    """

    def __init__(self, low: float, high: float) -> None:
        self.low, self.high = low, high

    def from_unit(self, unit: Float64Array, host: Float64Array) -> Float64Array:
        offset = unit * (self.high - self.low)
        return (offset * host + self.low * (host + self.high)) / (host + self.high - offset)

    def to_unit(self, agn: Float64Array, host: Float64Array) -> Float64Array:
        return (agn - self.low) * (host + self.high) / ((host + agn) * (self.high - self.low))

    def compute_density_ratio(self, agn: Float64Array, host: Float64Array) -> Float64Array:
        """Return this prior's density over that of a log-uniform prior with the same bounds."""
        low, high = self.low, self.high
        density = agn * (host + low) * (host + high) / ((host + agn) ** 2 * (high - low))
        return density * float(np.log(high / low))


class ParameterSpace:
    """N parameters, of which D are free. `values` arrays are (N, n), and unit cubes (D, n)."""

    def __init__(self, model: SedModel, data: FitData) -> None:
        self._model, self._redshift = model, data.redshift
        self.priors = collect_priors(model, data)
        self.names = tuple(self.priors)
        self.rows = {name: row for row, name in enumerate(self.names)}
        self.free_names = tuple(name for name in self.names if self.priors[name].free)
        self.axes = {name: axis for axis, name in enumerate(self.free_names)}
        self.is_host = np.array([component.is_host for component in model.components])
        self.share_priors = {
            index: SharePrior(*to_amplitude(np.array([prior.low, prior.high])))
            for index, component in enumerate(model.components)
            if (prior := self.priors.get(component.log_l_name)) and prior.kind == SHARE
        }
        self._free_rows = [self.rows[name] for name in self.free_names]
        bounds = [(self.priors[name].low, self.priors[name].high) for name in self.names]
        lows, highs = np.reshape(bounds, (-1, 2)).T
        self._lows, self._widths = lows[:, None], (highs - lows)[self._free_rows, None]
        self._nonlinear_names = [
            name for name in self.free_names if self.priors[name].kind not in LINEAR_PRIOR_KINDS
        ]

    def to_samples(self, values: Float64Array) -> dict[str, Float64Array]:
        return dict(zip(self.names, values, strict=True))

    def get_redshifts(self, values: Float64Array) -> Float64Array:
        if self._redshift.free:
            return np.asarray(values[self.rows["redshift"]])
        return np.full(values.shape[1], self._redshift.low)

    def from_unit(self, cube: Float64Array) -> Float64Array:
        values = self.transform_independent(cube)
        for index, prior in self.share_priors.items():
            name = self._model.components[index].log_l_name
            amplitude = prior.from_unit(cube[self.axes[name]], self._sum_host_amplitudes(values))
            values[self.rows[name]] = to_log_l(amplitude)
        return values

    def to_unit(self, values: Float64Array) -> Float64Array:
        cube = np.empty((len(self.free_names), values.shape[1]))
        for name, axis in self.axes.items():
            cube[axis] = self.priors[name].to_unit(values[self.rows[name]])
        for index, prior in self.share_priors.items():
            name = self._model.components[index].log_l_name
            amplitude = to_amplitude(values[self.rows[name]])
            cube[self.axes[name]] = prior.to_unit(amplitude, self._sum_host_amplitudes(values))
        return cube

    def transform_independent(self, cube: Float64Array) -> Float64Array:
        """Like `from_unit`, but a `log_l` with a share prior is treated as uniform."""
        values = np.empty((len(self.names), cube.shape[1]))
        values[:] = self._lows
        values[self._free_rows] += self._widths * cube
        for name in self._nonlinear_names:
            values[self.rows[name]] = self.priors[name].from_unit(cube[self.axes[name]])
        return values

    def _sum_host_amplitudes(self, values: Float64Array) -> Float64Array:
        log_l = self._model.compute_log_l(self.to_samples(values), self.get_redshifts(values))
        return np.asarray(to_amplitude(log_l[self.is_host]).sum(axis=0))


def _list_host_minima(model: SedModel) -> list[float]:
    """Return each host's lowest `log_l`, or that of its root. An AGN may be as faint as these."""
    roots = [model.components[root].amplitude for root in model.root_indices]
    return [
        root.prior.low if isinstance(root, FreeAmplitude) and root.prior.free else np.inf
        for root, component in zip(roots, model.components, strict=True)
        if component.is_host
    ]


def collect_priors(model: SedModel, data: FitData) -> dict[str, Prior]:
    """Return every parameter's prior. Default amplitude priors depend on the data and model."""
    priors: dict[str, Prior] = {}
    max_starlight_um = _MAX_STARLIGHT_UM * (1 + data.redshift.low)
    has_stars = any(p.is_detection and p.band.nominal_um < max_starlight_um for p in data.points)
    has_host = any(component.is_host for component in model.components)
    for index, component in enumerate(model.components):
        # Dust that is tied to the stars bounds them too.
        is_bounded = has_stars or model.root_indices.count(index) > 1
        for parameter in component.sed.parameters:
            priors[f"{component.name}.{parameter.name}"] = component.sed.priors[parameter.name]
        match component.amplitude:
            case FreeAmplitude(_, True) if component.role == "stars" and not is_bounded:
                priors[component.log_l_name] = _UNDETECTED_STARS_PRIOR
            case FreeAmplitude(prior, True) if component.is_agn and has_host:
                priors[component.log_l_name] = replace(
                    prior, kind=SHARE, low=min(prior.low, *_list_host_minima(model))
                )
            case FreeAmplitude(prior):
                priors[component.log_l_name] = prior
            case TiedAmplitude(prior=prior):
                priors[component.log_ratio_name] = prior
    if data.redshift.free:
        priors["redshift"] = data.redshift
    priors |= dict.fromkeys(data.spectra, model.calibration)
    if model.extra_error:
        priors["extra_error"] = model.extra_error
    return priors
