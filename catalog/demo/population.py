"""Simulated galaxies, on two tracks from starburst to quasar.

On one track the nucleus is buried before it breaks out; on the other it is never deeply obscured.
Each galaxy lies somewhere along a track, with some scatter about it.
"""

from dataclasses import dataclass

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.models.grid import WAVELENGTH_UM, integrate_luminosity
from sedcat.processors.models.libraries import MODELS

CLASSES = ("starburst", "buried nucleus", "composite", "quasar")
# A quantity's value in each class, and its scatter.
_QUANTITIES = {
    "starburst.log_u": ((1.5, 1.9, 1.6, 1.4), 0.35),
    "starburst.log_warm": ((-0.7, -0.4, -0.6, -0.7), 0.15),
    "starburst.log_pah": ((-1.2, -1.6, -1.4, -1.4), 0.2),
    "starburst.log_tau": ((-0.1, 0.5, 0.1, -0.3), 0.17),
    "starburst.log_hot": ((-1.2, -1.2, -1.2, -1.2), 0.3),
    "torus.slope": ((1.4, 0.4, 1.6, 0.6), 0.5),
    "torus.log_t_out": ((1.95, 1.9, 1.95, 2.1), 0.08),
    "torus.log_tau_cloud": ((0.8, 0.8, 0.8, 0.1), 0.3),
    "torus.log_tau": ((0.6, 0.7, 0.0, -1.3), 0.12),
    "torus.log_covering": ((-1, -0.6, -1, -1), 0.3),
    "stars.temperature": ((4200, 4200, 4200, 4200), 200),
    "stars.av": ((2, 4, 2, 1), 0.3),
    "stars.log_dust": ((-2.8, -2.8, -2.8, -2.8), 0.1),
    "log_lir": ((11.7, 12.2, 12.1, 12.1), 0.15),
    "log_stars": ((-1.0, -1.3, -1.1, -1.0), 0.1),  # starlight over L_IR
    "agn_fraction": ((-0.04, 0.35, 0.35, 0.85), 0.03),
}
_TRACKS = (
    ("starburst", "buried nucleus", "composite", "quasar"),
    ("starburst", "composite", "quasar"),
)
_INFRARED = (WAVELENGTH_UM >= 8) & (WAVELENGTH_UM <= 1000)


@dataclass(frozen=True)
class Population:
    """Each array has a row for each galaxy."""

    kind: list[str]
    """The nearest of `CLASSES`."""
    truth: dict[str, Float64Array]
    """`log_lir`, `agn_fraction` and the libraries' parameters, named as fits name them."""
    l_nu: Float64Array
    """Rest-frame SEDs on `WAVELENGTH_UM`, in solar luminosities per Hz."""


def draw_population(n: int, rng: np.random.Generator) -> Population:
    class_weights = _draw_class_weights(n, rng)
    truth = {
        name: class_weights @ values + rng.normal(0, scatter, n)
        for name, (values, scatter) in _QUANTITIES.items()
    }
    starlight = 10 ** truth.pop("log_stars")[:, None] * _compute_seds("stars", truth)
    agn_fraction = truth["agn_fraction"] = truth["agn_fraction"].clip(0, 0.98)
    starburst_fraction = 1 - agn_fraction[:, None] - integrate_luminosity(starlight * _INFRARED)
    starburst, torus = (
        sed / integrate_luminosity(sed * _INFRARED)
        for sed in (_compute_seds("starburst", truth), _compute_seds("torus", truth))
    )
    shape = starlight + starburst_fraction * starburst + agn_fraction[:, None] * torus
    kind = [CLASSES[index] for index in class_weights.argmax(axis=1)]
    return Population(kind, truth, 10 ** truth["log_lir"][:, None] * shape)


def _draw_class_weights(n: int, rng: np.random.Generator) -> Float64Array:
    """Weights (n, classes). The beta distribution favours the ends of each track."""
    progress = rng.beta(0.65, 0.9, n)
    track_of = rng.choice(len(_TRACKS), n, p=(0.7, 0.3))
    class_weights = np.zeros((n, len(CLASSES)))
    for number, track in enumerate(_TRACKS):
        on_track = track_of == number
        position = progress[on_track] * (len(track) - 1)
        for stage, kind in enumerate(track):
            class_weights[on_track, CLASSES.index(kind)] = (1 - np.abs(position - stage)).clip(0)
    return class_weights


def _compute_seds(library: str, truth: dict[str, Float64Array]) -> Float64Array:
    """The library's SEDs. Clips `truth` to its ranges, so that fits can recover every value."""
    values = {}
    for parameter in MODELS[library].parameters:
        name = f"{library}.{parameter.name}"
        values[parameter.name] = truth[name] = truth[name].clip(parameter.low, parameter.high)
    return MODELS[library].compute_seds(values)
