"""Simple stellar populations (SSPs) in age bins, and their form as a stored library."""

from dataclasses import dataclass

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.emulators.library import Library, LibraryParameter
from sedcat.processors.models.panchromatic import STELLAR_KIND
from sedcat.processors.models.panchromatic.spectral_grid import WAVELENGTH_UM, resample_library

AGE_EDGES_GYR = np.concatenate(
    [[0, 0.004], np.geomspace(0.01, 1, 17), 10 ** (np.arange(1, 15) / 12)]
)
YOUNG_BIN_COUNT = 2
"""Stars in these bins, under 10 Myr old, are inside their birth clouds and ionise them."""

_PARAMETERS = (
    ("is_nebular", "", "1 for the emission of ionised gas, 0 for starlight"),
    ("metallicity", "", "Metallicity, in units of Z = 0.02"),
    ("log_u", "", "log10 of the ionisation parameter; 0 for starlight"),
    ("min_age", "Gyr", "Lower edge of the age bin"),
    ("surviving_fraction", "", "Mass in living stars and remnants over the mass formed"),
)


@dataclass(frozen=True)
class StellarGrid:
    """Spectra are L_nu on the spectral grid, in erg/s/Hz per solar mass formed."""

    metallicities: Float64Array
    """(Z,) ascending, in solar units."""
    stellar: Float64Array
    """(Z, A, W) for the bins of `AGE_EDGES_GYR`."""
    surviving_fraction: Float64Array
    """(Z, A)"""
    log_u: Float64Array
    """(U,) ascending."""
    nebular: Float64Array
    """(Z, U, YOUNG_BIN_COUNT, W) lines and continuum."""

    def to_library(self, name: str, description: str, citation: str) -> Library:
        young = slice(YOUNG_BIN_COUNT)
        metallicity, min_age = self.metallicities[:, None, None], AGE_EDGES_GYR[:-1]
        surviving = self.surviving_fraction[:, None]
        parts = (
            (0, metallicity, 0, min_age, surviving),
            (1, metallicity, self.log_u[:, None], min_age[young], surviving[..., young]),
        )
        values = np.vstack(
            [np.stack(np.broadcast_arrays(*part), axis=-1).reshape(-1, len(part)) for part in parts]
        )
        return Library(
            name,
            tuple(
                LibraryParameter(*fields, column.min(), column.max())
                for fields, column in zip(_PARAMETERS, values.T, strict=True)
            ),
            values,
            WAVELENGTH_UM,
            np.vstack([s.reshape(-1, len(WAVELENGTH_UM)) for s in (self.stellar, self.nebular)]),
            absolute=True,
            citation=citation,
            description=description,
            kind=STELLAR_KIND,
        )

    @classmethod
    def from_library(cls, library: Library) -> StellarGrid:
        order = np.lexsort(library.values.T[::-1])
        is_nebular, metallicity, log_u, _, surviving = library.values[order].T
        spectra = resample_library(library.wavelength_um, library.flux[order])
        metallicities, log_u = np.unique(metallicity), np.unique(log_u[is_nebular == 1])
        shape = len(metallicities), len(AGE_EDGES_GYR) - 1
        return cls(
            metallicities,
            spectra[is_nebular == 0].reshape(*shape, -1),
            surviving[is_nebular == 0].reshape(shape),
            log_u,
            spectra[is_nebular == 1].reshape(shape[0], len(log_u), YOUNG_BIN_COUNT, -1),
        )


def compute_age_weights(ages_gyr: Float64Array) -> Float64Array:
    """Return the matrix (A, T) that averages over each age bin a quantity tabulated at `ages_gyr`.

    The quantity is interpolated linearly in log(age), and is constant beyond the table.
    """
    midpoints = (np.arange(200) + 0.5) / 200
    log_samples = np.log(AGE_EDGES_GYR[:-1, None] + np.diff(AGE_EDGES_GYR)[:, None] * midpoints)
    log_ages = np.log(ages_gyr.clip(1e-6))
    columns = [np.interp(log_samples, log_ages, row).mean(axis=1) for row in np.eye(len(ages_gyr))]
    return np.column_stack(columns)
