"""A photometric band, represented as quadrature weights on f_nu."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from sedcat.processors.arrays import Float64Array
from sedcat.processors.physics.bands.vega import compute_vega_flux_jy
from sedcat.processors.physics.radiation import compute_planck
from sedcat.schemas.errors import SedcatError

DETECTORS = {"photon": 0, "energy": -1}
"""The power of wavelength that, with the response, weights f_nu per unit ln(wavelength)."""

REFERENCES: dict[str, Callable[[Float64Array], Float64Array]] = {
    "flat-fnu": np.ones_like,
    "flat-nufnu": lambda wavelength_um: wavelength_um,
    "nu-2": lambda wavelength_um: wavelength_um**2,
    "rayleigh-jeans": lambda wavelength_um: wavelength_um**-2.0,
    "blackbody-10000": lambda wavelength_um: compute_planck(wavelength_um, 10_000),
}
"""Shapes of f_nu for which a quoted flux is the true one at the nominal wavelength."""

_NODE_SPACING = 0.01  # in ln(wavelength)
_MIN_NODES = 24
_N_INTEGRATION_POINTS = 8192
_NEGLIGIBLE_WEIGHT = 1e-8
_VEGA_RANGE_UM = (0.12, 30.0)


@dataclass(frozen=True, eq=False)
class Band:
    """The quoted flux of a source is `sum(weights * f_nu(wavelength_um))`.

    Both arrays have shape (M,). Wavelengths ascend, and the weights are positive.
    """

    name: str
    nominal_um: float
    wavelength_um: Float64Array
    weights: Float64Array
    published_vega_jy: float | None = None
    detector: str = "photon"
    reference: str = "flat-fnu"

    @cached_property
    def vega_jy(self) -> float | None:
        """Vega zero point in Jy: the published value, or else synthetic photometry of Vega."""
        if self.published_vega_jy is not None:
            return self.published_vega_jy
        if not _VEGA_RANGE_UM[0] < self.nominal_um < _VEGA_RANGE_UM[1]:
            return None
        return float(self.weights @ compute_vega_flux_jy(self.wavelength_um))

    @cached_property
    def digest(self) -> str:
        """SHA-256 prefix of the values that determine a predicted flux."""
        numbers = np.concatenate([[self.nominal_um], self.wavelength_um, self.weights])
        return hashlib.sha256(numbers.astype("<f4").tobytes()).hexdigest()[:16]

    def compute_span_um(self, fraction: float = 0.9) -> tuple[float, float]:
        """The wavelength interval that contains the central `fraction` of the weight."""
        cumulative = (np.cumsum(self.weights) - self.weights / 2) / self.weights.sum()
        low, high = np.interp(
            [(1 - fraction) / 2, (1 + fraction) / 2], cumulative, self.wavelength_um
        )
        return float(low), float(high)


def build_band(
    name: str,
    wavelength_um: ArrayLike,
    response: ArrayLike,
    *,
    detector: str,
    reference: str = "flat-fnu",
    nominal_um: float | None = None,
    vega_jy: float | None = None,
) -> Band:
    """Build a band from a response curve of any row order and normalisation.

    `detector` specifies whether the response is per photon or per unit energy. The nominal
    wavelength defaults to the pivot wavelength.
    """
    for option, value, choices in (
        ("detector", detector, DETECTORS),
        ("reference", reference, REFERENCES),
    ):
        if value not in choices:
            raise SedcatError(f"Unknown {option} {value!r}. Choose from: {', '.join(choices)}.")
    nodes, weights = _build_quadrature(
        *_clean_curve(name, wavelength_um, response), DETECTORS[detector]
    )
    if nominal_um is None:
        nominal_um = float(np.sqrt(weights @ nodes**2 / weights.sum()))
    elif not nodes[0] <= nominal_um <= nodes[-1]:
        raise SedcatError(
            f"The nominal wavelength of {name}, {nominal_um:g} um, is outside its curve "
            f"({nodes[0]:.4g} to {nodes[-1]:.4g} um). Check the curve's wavelength unit."
        )
    shape = REFERENCES[reference]
    weights *= shape(np.array(nominal_um)) / (weights @ shape(nodes))
    return Band(name, nominal_um, nodes, weights, vega_jy, detector, reference)


def _clean_curve(
    name: str, wavelength_um: ArrayLike, response: ArrayLike
) -> tuple[Float64Array, Float64Array]:
    """Validate the curve, sort it by wavelength, and trim its zero padding."""
    wavelength, values = np.asarray(wavelength_um, float), np.asarray(response, float)
    if not (np.isfinite(wavelength).all() and np.isfinite(values).all() and all(wavelength > 0)):
        raise SedcatError(
            f"The curve of {name} needs a positive wavelength and a response on every row."
        )
    if len(np.unique(wavelength)) < 2 or values.max() <= 0:
        raise SedcatError(f"The curve of {name} needs two wavelengths and some positive response.")
    if values.min() < -0.05 * values.max():
        raise SedcatError(
            f"The curve of {name} has a response of {values.min():g}, too negative to be noise. "
            "Give it on a linear scale, with no placeholders for missing values."
        )
    order = np.argsort(wavelength, kind="stable")
    wavelength, values = wavelength[order], values[order].clip(0)
    first, last = np.flatnonzero(values)[[0, -1]]
    kept = slice(max(first - 1, 0), last + 2)
    return wavelength[kept], values[kept]


def _build_quadrature(
    wavelength_um: Float64Array, response: Float64Array, power: int
) -> tuple[Float64Array, Float64Array]:
    """Bin the curve in ln(wavelength); each bin gives one node, at its centroid, and a weight."""
    log_table = np.log(wavelength_um)
    knots = np.union1d(log_table, np.linspace(log_table[0], log_table[-1], _N_INTEGRATION_POINTS))
    middle = np.exp((knots[1:] + knots[:-1]) / 2)
    weight = np.interp(middle, wavelength_um, response) * middle**power * np.diff(knots)
    cumulative = np.cumsum(weight) / weight.sum()
    core_width = np.ptp(np.interp([0.001, 0.999], cumulative, knots[1:]))
    spacing = min(_NODE_SPACING, core_width / _MIN_NODES)
    cell = np.unique((np.log(middle) - knots[0]) // spacing, return_inverse=True)[1]
    total, moment = np.bincount(cell, weight), np.bincount(cell, weight * middle)
    kept = total > _NEGLIGIBLE_WEIGHT * total.sum()
    return moment[kept] / total[kept], total[kept] / total.sum()
