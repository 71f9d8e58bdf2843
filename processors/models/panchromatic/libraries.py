"""Conversion between stored libraries and the panchromatic SEDs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sedcat.processors.emulators.library import Library
from sedcat.processors.models.panchromatic import (
    DUST_KIND,
    LIBRARY_KINDS,
    STELLAR_KIND,
    locate_grids,
)
from sedcat.processors.models.panchromatic.accretion_disc import AccretionDiscSed
from sedcat.processors.models.panchromatic.dust_grid import DustGrid
from sedcat.processors.models.panchromatic.dust_sed import DraineLiSed
from sedcat.processors.models.panchromatic.radio import RadioJetSed, SynchrotronSed
from sedcat.processors.models.panchromatic.spectral_grid import WAVELENGTH_UM
from sedcat.processors.models.panchromatic.stellar_grid import StellarGrid
from sedcat.processors.models.panchromatic.stellar_sed import StellarSed
from sedcat.processors.physics.sed import Sed
from sedcat.schemas.settings.fit import CosmologySettings
from sedcat.schemas.settings.models import ComponentSettings

# The SED class, description and citation of each analytic library.
_ANALYTIC: dict[str, tuple[Callable[[str, ComponentSettings], Sed], str, str]] = {
    "accretion_disc": (
        AccretionDiscSed,
        "Accretion disc and broad lines of an AGN, behind polar dust (analytic)",
        "Stalevski et al. 2012, MNRAS 420, 2756; Vanden Berk et al. 2001, AJ 122, 549; "
        "Inoue et al. 2014, MNRAS 442, 1805",
    ),
    "radio_jet": (RadioJetSed, "Radio power law of an AGN (analytic)", ""),
    "synchrotron": (
        SynchrotronSed,
        "Synchrotron emission on the infrared-radio correlation (analytic)",
        "Bell 2003, ApJ 586, 794",
    ),
}


@dataclass(frozen=True)
class PanchromaticLibrary:
    """Implements `SedLibrary` for each kind in `LIBRARY_KINDS`."""

    library: Library

    def create_sed(
        self, component_name: str, settings: ComponentSettings, cosmology: CosmologySettings
    ) -> Sed:
        if self.library.kind == STELLAR_KIND:
            grid = StellarGrid.from_library(self.library)
            return StellarSed(component_name, settings, cosmology, grid)
        if self.library.kind == DUST_KIND:
            return DraineLiSed(component_name, settings, DustGrid.from_library(self.library))
        return _ANALYTIC[self.library.kind][0](component_name, settings)


def build_panchromatic_library(name: str) -> Library:
    """Return a built-in library. An analytic one stores one example SED, at its median prior."""
    kind = LIBRARY_KINDS[name]
    if kind not in _ANALYTIC:
        from sedcat.processors.models.panchromatic import bagpipes_grids as grids

        read_library = (
            grids.read_stellar_library if kind == STELLAR_KIND else grids.read_dust_library
        )
        return read_library(name, locate_grids(name))
    create_sed, description, citation = _ANALYTIC[kind]
    sed = create_sed(name, ComponentSettings(library=name))
    values = np.array([[prior.from_unit(np.array(0.5)) for prior in sed.priors.values()]])
    l_nu = sed.compute_l_nu(values, np.zeros(1), WAVELENGTH_UM[None])
    return Library(
        name,
        (),
        np.empty((1, 0)),
        WAVELENGTH_UM,
        l_nu,
        citation=citation,
        description=description,
        kind=kind,
    )
