"""Tied amplitudes that the data constrain better than their tie does.

With good far-infrared data, the posterior of the dust's `log_ratio` is a thin curved sheet in the
stellar parameters, which a Gaussian mixture fits poorly. Such an amplitude is instead drawn about
its least-squares value, like a free one, and weighted by the prior density of the implied ratio.
This is a change of variables: the posterior and the evidence are the same.
"""

from dataclasses import dataclass

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.fits.data import FitData
from sedcat.processors.fits.model.component import TiedAmplitude
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.physics.priors import Prior

LOG_L_BOUNDS = (0.0, 18.0)
"""The range within which a released amplitude is drawn."""

_STARLIGHT_UM, _DUST_UM = (0.15, 3.0), (15.0, 600.0)
_MIN_SIGNAL_TO_NOISE, _MIN_DETECTION_COUNT = 5.0, 2
_MIN_SIGMA_DEX = 0.03


@dataclass(frozen=True)
class ReleasedTie:
    """Component `index`, which is tied to component `source` with `prior` on `log_ratio`."""

    index: int
    source: int
    prior: Prior

    def compute_log_weights(self, log_ratio: Float64Array) -> Float64Array:
        """Return ln of the prior's density over that of a uniform one on `LOG_L_BOUNDS`."""
        prior = self.prior
        log_scale = np.log(np.ptp(LOG_L_BOUNDS)) - prior.log_normalisation
        is_inside = (prior.low <= log_ratio) & (log_ratio <= prior.high)
        return np.where(is_inside, prior.log_density(log_ratio) + log_scale, -np.inf)


def select_released_ties(model: SedModel, data: FitData, solved: list[int]) -> list[ReleasedTie]:
    """Return the dust tied to `solved` starlight, if the data detect both well."""
    if not all(
        _count_detections(data, r) >= _MIN_DETECTION_COUNT for r in (_STARLIGHT_UM, _DUST_UM)
    ):
        return []
    ties = []
    for index, component in enumerate(model.components):
        tie, root = component.amplitude, model.root_indices[index]
        if (
            isinstance(tie, TiedAmplitude)
            and component.is_host
            and root in solved
            and (model.components[root].name, model.components[root].role) == (tie.source, "stars")
            and tie.prior.kind == "normal"
            and tie.prior.sigma >= _MIN_SIGMA_DEX
        ):
            ties.append(ReleasedTie(index, root, tie.prior))
    # The data may not separate several dust components.
    return ties if len(ties) == 1 else []


def _count_detections(data: FitData, rest_um: tuple[float, float]) -> int:
    low, high = np.multiply(rest_um, 1 + data.redshift.from_unit(np.array(0.5)))
    return sum(
        not point.is_limit
        and point.flux_jy > _MIN_SIGNAL_TO_NOISE * point.error_jy
        and low <= point.band.nominal_um <= high
        for point in data.points
    )
