"""A library of model SEDs, and its rows in the stored tables."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Array = NDArray[Any]

C_UM = 2.99792458e14  # speed of light, um/s
L_SUN = 3.828e33  # erg/s, IAU 2015
L_NU_UNIT = "erg / (s Hz)"
COARSE_STEP = 0.03  # in ln wavelength; points further apart sample a continuum, not a line


@dataclass(frozen=True)
class LibraryParameter:
    """A library parameter. If `log` is true, the network's input is its logarithm."""

    name: str
    unit: str
    description: str
    low: float
    high: float
    log: bool = False


@dataclass(frozen=True)
class LibraryProperty:
    """A physical quantity of each SED, which is reported but not fitted.

    If it scales with the amplitude, its values are log10, for the SED as stored in erg/s/Hz.
    """

    name: str
    unit: str
    description: str
    scales_with_amplitude: bool


@dataclass(frozen=True, eq=False)
class Library:
    """`values` is (N, P), `wavelength_um` (W,) and ascending, and `flux` (N, W).

    `flux` is per unit frequency: in erg/s/Hz if `absolute`, otherwise in any unit.
    """

    name: str
    parameters: tuple[LibraryParameter, ...]
    values: Array
    wavelength_um: Array
    flux: Array
    absolute: bool = False
    citation: str = ""
    description: str = ""
    flux_unit: str = ""
    kind: str = "emulated"
    """Only the kinds "emulated" and "templates" get an emulator. Fits read the others directly."""
    properties: tuple[LibraryProperty, ...] = ()
    property_values: Array = field(default_factory=lambda: np.empty((0, 0)))
    """(N, K), in the order of `properties`."""
    template_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.properties:
            object.__setattr__(self, "property_values", np.empty((len(self.values), 0)))

    def select_seds(self, indices: Array) -> Self:
        return replace(
            self,
            values=self.values[indices],
            flux=self.flux[indices],
            property_values=self.property_values[indices],
        )

    @classmethod
    def from_rows(cls, header: dict[str, Any], seds: pa.Table) -> Self:
        """Deserialise a row of `stored.libraries` and its rows of `stored.library_seds`."""
        return cls(
            header["library"],
            tuple(LibraryParameter(**fields) for fields in header["parameters"]),
            to_matrix(seds["point"]),
            np.array(header["wavelength_um"]),
            to_matrix(seds["flux"]),
            header["absolute"],
            header["citation"] or "",
            header["description"] or "",
            header["flux_unit"] or "",
            header["kind"],
            tuple(LibraryProperty(**fields) for fields in header["properties"] or ()),
            to_matrix(seds["property_values"]),
            tuple(header["template_names"] or ()),
        )


def to_library_rows(library: Library, *, builtin: bool = True) -> dict[str, pa.Table]:
    """Return the rows for `stored.libraries` and `stored.library_seds`, without their key."""
    return {
        "libraries": to_header_row(library, builtin=builtin),
        "library_seds": to_sed_rows(library, library.flux),
    }


def to_header_row(library: Library, *, builtin: bool) -> pa.Table:
    """Return the row for `stored.libraries`. `library.flux` is not read."""
    return pa.table(
        {
            "library": [library.name],
            "builtin": [builtin],
            "absolute": [library.absolute],
            "n_seds": [len(library.values)],
            "flux_unit": _to_text_column(L_NU_UNIT if library.absolute else library.flux_unit),
            "description": _to_text_column(library.description),
            "citation": _to_text_column(library.citation),
            "parameters": to_parameter_column(library.parameters),
            "wavelength_um": to_list_column(library.wavelength_um[None]),
            "kind": [library.kind],
            "properties": to_property_column(library.properties),
            "template_names": pa.array([library.template_names or None], pa.list_(pa.string())),
        }
    )


def to_sed_rows(library: Library, flux: Array, first: int = 0) -> pa.Table:
    """Return rows for `stored.library_seds`: the SEDs from index `first`, with `flux` (n, W)."""
    indices = np.arange(first, first + len(flux), dtype=np.int32)
    return pa.table(
        {
            "sed": indices,
            "point": to_list_column(library.values[indices]),
            "flux": to_list_column(flux),
            "property_values": to_list_column(library.property_values[indices]),
        }
    )


def to_property_column(properties: tuple[LibraryProperty, ...]) -> pa.Array:
    """Return a one-row list column, which is NULL if there are no properties."""
    fields = dict.fromkeys(("name", "unit", "description"), pa.string())
    kind = pa.list_(pa.struct(fields | {"scales_with_amplitude": pa.bool_()}))
    return pa.array([[asdict(entry) for entry in properties] or None], kind)


def to_parameter_column(parameters: tuple[LibraryParameter, ...]) -> pa.Array:
    """Return a one-row list column. The type is explicit because the list may be empty."""
    text, number = pa.string(), pa.float64()
    fields = {"name": text, "unit": text, "description": text, "low": number, "high": number}
    kind = pa.list_(pa.struct(fields | {"log": pa.bool_()}))
    return pa.array([[asdict(parameter) for parameter in parameters]], kind)


def to_list_column(rows: Array) -> pa.Array:
    """Convert an (n, m) array to a column of n lists."""
    offsets = np.arange(len(rows) + 1, dtype=np.int32) * rows.shape[1]
    return pa.ListArray.from_arrays(offsets, np.ravel(rows).astype(float, copy=False))


def to_matrix(column: pa.ChunkedArray) -> Array:
    """Convert a column of n lists of equal length to an (n, m) array."""
    flat: Array = column.combine_chunks().flatten().to_numpy(zero_copy_only=False)
    return flat.reshape(len(column), flat.size // len(column))


def integrate_luminosity(wavelength_um: Array, flux: Array) -> Array:
    """Integrate `flux` (..., W) over frequency.

    Intervals below `COARSE_STEP` use the trapezoidal rule, which conserves the flux of a narrow
    line. Wider intervals are integrated as power laws.
    """
    power = flux * (C_UM / wavelength_um)
    left, right, step = power[..., :-1], power[..., 1:], np.diff(np.log(wavelength_um))
    with np.errstate(all="ignore"):
        ln_ratio = np.log(right / left)
        curved = (step > COARSE_STEP) & np.isfinite(ln_ratio) & (np.abs(ln_ratio) > 1e-6)
        mean = np.where(curved, (right - left) / ln_ratio, (left + right) / 2)
    return np.asarray((mean * step).sum(axis=-1))


def _to_text_column(value: str) -> pa.Array:
    return pa.array([value or None], pa.string())
