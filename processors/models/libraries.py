"""The built-in models, their parameters, and the libraries drawn from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from sedcat.processors.arrays import Float64Array
from sedcat.processors.emulators.domain import sample_parameter_box
from sedcat.processors.emulators.library import L_SUN, Library, LibraryParameter, LibraryProperty
from sedcat.processors.models.greybody import compute_greybody, compute_greybody_mass
from sedcat.processors.models.grid import WAVELENGTH_UM
from sedcat.processors.models.starburst import compute_starburst, compute_starburst_mass
from sedcat.processors.models.stars import compute_starlight
from sedcat.processors.models.torus import compute_torus

_GRAINS = "Draine 2003, ARA&A 41, 241"
_DUST = f"{_GRAINS}; Chiar & Tielens 2006, ApJ 637, 774"
_DUST_MASS = LibraryProperty("log_dust_mass", "dex(solMass)", "Dust mass", True)


@dataclass(frozen=True)
class BuiltinModel:
    """`function` takes the parameters by name. Fits take their ranges as uniform priors."""

    function: Callable[..., Float64Array]
    description: str
    citation: str
    n_seds: int
    parameters: tuple[LibraryParameter, ...]
    mass_function: Callable[..., Float64Array] | None = None
    """Takes the same parameters, and returns the dust mass in M_sun per L_sun."""

    def compute_seds(self, values: Mapping[str, ArrayLike]) -> Float64Array:
        """Unit-luminosity f_nu (n, W) on `WAVELENGTH_UM`, from scalars or arrays (n,)."""
        columns = np.broadcast_arrays(*(np.array(v, float).reshape(-1, 1) for v in values.values()))
        return self.function(**dict(zip(values, columns, strict=True)))


MODELS = {
    "starburst": BuiltinModel(
        compute_starburst,
        "Dust heated by stars, from quiescent discs to ULIRGs (analytic)",
        f"{_DUST}; Draine & Li 2007, ApJ 657, 810",
        2048,
        (
            LibraryParameter(
                "log_u", "", "log10 of the radiation field over the local one", -1, 4.5
            ),
            LibraryParameter(
                "log_warm", "", "log10 of the warm clouds' share, PAHs apart", -1.4, -0.05
            ),
            LibraryParameter("log_pah", "", "log10 of the PAHs' share of the heating", -2.8, -0.45),
            LibraryParameter("log_tau", "", "log10 of the optical depth at 9.7 um", -1.3, 0.9),
            LibraryParameter("log_hot", "", "log10 of hot dust's share of the clouds", -2, 0),
        ),
        compute_starburst_mass,
    ),
    "torus": BuiltinModel(
        compute_torus,
        "Dust heated by an active nucleus, from quasars to buried nuclei (analytic)",
        _DUST,
        2048,
        (
            LibraryParameter("slope", "", "Luminosity per unit ln T goes as T^-slope", -1, 2.5),
            LibraryParameter(
                "log_t_out", "dex(K)", "log10 of the coolest dust's temperature", 1.75, 2.6
            ),
            LibraryParameter(
                "log_tau_cloud", "", "log10 of an emitting cloud's depth at 9.7 um", -0.5, 1
            ),
            LibraryParameter("log_tau", "", "log10 of the obscuring depth at 9.7 um", -1.7, 0.9),
            LibraryParameter(
                "log_covering", "", "log10 of the obscuring dust's covering factor", -2, 0
            ),
        ),
    ),
    "stars": BuiltinModel(
        compute_starlight,
        "Old starlight (analytic)",
        _GRAINS,
        256,
        (
            LibraryParameter("temperature", "K", "Effective temperature", 3200, 6000),
            LibraryParameter("av", "mag", "Extinction of the starlight at V", 0, 6),
            LibraryParameter("log_dust", "", "log10 of circumstellar dust's share", -3.1, -2.25),
        ),
    ),
    "greybody": BuiltinModel(
        compute_greybody,
        "Optically thin dust at one temperature: nu^beta B_nu(T)",
        "",
        1024,
        (
            LibraryParameter("temperature", "K", "Temperature of the dust", 10, 120, log=True),
            LibraryParameter("beta", "", "Emissivity goes as frequency^beta", 1, 3),
        ),
        compute_greybody_mass,
    ),
}
MODELS["torus_dust"] = replace(
    MODELS["torus"],
    function=partial(compute_torus, disc_ratio=0),
    description="The torus without its accretion disc, for use with `accretion_disc` (analytic)",
)


def build_builtin_library(name: str) -> Library:
    """The model's SEDs on a low-discrepancy design over its parameter ranges."""
    if name not in MODELS:
        from sedcat.processors.models.panchromatic.libraries import build_panchromatic_library

        return build_panchromatic_library(name)
    model = MODELS[name]
    values = sample_parameter_box(model.parameters, model.n_seds)
    columns = {p.name: column for p, column in zip(model.parameters, values.T, strict=True)}
    library = Library(
        name,
        model.parameters,
        values,
        WAVELENGTH_UM,
        model.compute_seds(columns),
        citation=model.citation,
        description=model.description,
    )
    if model.mass_function is None:
        return library
    # The SEDs have a luminosity of 1 erg/s.
    mass = model.mass_function(**{k: column[:, None] for k, column in columns.items()}) / L_SUN
    return replace(library, properties=(_DUST_MASS,), property_values=np.log10(mass))
