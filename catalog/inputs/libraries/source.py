"""The interface that every library reader returns, and unit conversion."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, groupby, pairwise

import numpy as np

from sedcat.inputs.libraries.layout import Layout
from sedcat.inputs.units import normalize_unit, parse_unit
from sedcat.processors.emulators.library import L_NU_UNIT, Array
from sedcat.schemas.errors import SedcatError

# Flux values per chunk: a compromise between vectorisation and peak memory.
CHUNK_VALUE_COUNT = 2_000_000
# Dimensionless flux conventions, and the power of wavelength that converts each to f_nu.
_WAVELENGTH_POWERS = {"f_nu": 0, "nu_f_nu": 1, "lambda_f_lambda": 1, "f_lambda": 2}


@dataclass(frozen=True, eq=False)
class SedChunk:
    """SEDs that share wavelengths: `values` (n, P), `wavelength_um` (W,) and `flux` (n, W)."""

    values: Array
    wavelength_um: Array
    flux: Array
    """Per unit frequency."""
    origin: Callable[[int], str]
    """Maps a row index to its file or row, for error messages."""


@dataclass(frozen=True, eq=False)
class LibrarySource:
    """A library whose chunks can be iterated repeatedly, in the same order."""

    layout: Layout
    parameter_names: tuple[str, ...]
    """The columns of each chunk's `values`: parameters, and sources of properties."""
    iter_chunks: Callable[[], Iterable[SedChunk]]
    flux_unit: str = ""
    notes: list[str] = field(default_factory=list)
    unread_files: tuple[str, ...] = ()
    """Files that have a model's extension but match no pattern."""
    template_names: tuple[str, ...] = ()
    """One for each SED, if `layout.templates` is true."""


def find_equal_grid_runs(grids: Iterable[Array]) -> Iterator[tuple[int, int]]:
    """Yield (start, stop) for each run of consecutive SEDs with identical wavelength grids."""
    sizes = (sum(1 for _ in run) for _, run in groupby(grid.tobytes() for grid in grids))
    return pairwise(accumulate(sizes, initial=0))


class UnitConverter:
    """Converts a layout's columns to microns and to flux per unit frequency."""

    def __init__(self, layout: Layout) -> None:
        import astropy.units as u

        if layout.wavelength_unit is None or layout.flux_unit is None:
            raise SedcatError(
                "wavelength_unit and flux_unit are required, as in "
                "`--wavelength-unit um --flux-unit Jy`. "
                f"For a flux in arbitrary units, give one of {', '.join(_WAVELENGTH_POWERS)}."
            )
        self._wavelength = parse_unit(normalize_unit(layout.wavelength_unit))
        if not self._wavelength.is_equivalent(u.um, u.spectral()):
            raise SedcatError(f"{layout.wavelength_unit!r} is not a wavelength or frequency unit.")
        self._power = _WAVELENGTH_POWERS.get(layout.flux_unit.lower())
        self.flux_unit = ""
        if self._power is None:
            self._choose_target(normalize_unit(layout.flux_unit), layout.distance_mpc)
        if layout.absolute and self.flux_unit != L_NU_UNIT:
            raise SedcatError(
                "An absolute library needs a unit of luminosity, or a unit of flux and "
                "--distance-mpc."
            )
        self._factors = lru_cache(maxsize=16)(self._compute_factors)

    def convert_units(self, wavelength: Array, flux: Array) -> tuple[Array, Array]:
        """Convert `wavelength` (W,) to microns, and `flux` (n, W) to `flux_unit`."""
        wavelength_um, factor = self._factors(wavelength.astype(float).tobytes())
        return wavelength_um, flux * factor

    def _choose_target(self, unit: str, distance_mpc: float | None) -> None:
        import astropy.units as u

        def is_equivalent_to(kind: str) -> bool:
            linear = "mag" not in unit and isinstance(parse_unit(unit), u.UnitBase)
            return linear and parse_unit(unit).is_equivalent(kind, u.spectral_density(1 * u.um))

        if is_equivalent_to(L_NU_UNIT):
            self.flux_unit, self._target = L_NU_UNIT, u.Unit(L_NU_UNIT)
        elif is_equivalent_to("Jy") and distance_mpc:
            sphere = 4 * np.pi * (distance_mpc * u.Mpc) ** 2
            self.flux_unit, self._target = L_NU_UNIT, u.Unit(u.Unit(L_NU_UNIT) / sphere)
        elif is_equivalent_to("Jy"):
            self.flux_unit, self._target = "Jy", u.Jy
        else:
            raise SedcatError(
                f"{unit!r} is not a linear unit of flux or luminosity. For a flux in arbitrary "
                f"units, give one of {', '.join(_WAVELENGTH_POWERS)}."
            )
        self._flux = parse_unit(unit)

    def _compute_factors(self, raw: bytes) -> tuple[Array, Array]:
        import astropy.units as u

        # Invalid wavelengths pass through; validation reports them with their file name.
        with np.errstate(all="ignore"):
            um = self._wavelength.to(u.um, np.frombuffer(raw), u.spectral())
            if self._power is not None:
                return um, um**self._power
            return um, self._flux.to(self._target, np.ones(len(um)), u.spectral_density(um * u.um))
