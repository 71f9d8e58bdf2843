"""Converts an in-memory table, or a Python function, to the Arrow form of a Parquet library."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from sedcat.processors.emulators.domain import sample_parameter_box
from sedcat.processors.emulators.library import L_NU_UNIT, Array, LibraryParameter, to_list_column
from sedcat.schemas.errors import SedcatError

DEFAULT_WAVELENGTH_UM = np.geomspace(0.5, 2000, 500)
_SEDS_PER_PARAMETER = 512
_LIST_COLUMN_UNITS = {"wavelength_um": "um", "l_nu": L_NU_UNIT, "f_nu": "Jy"}


def convert_table(source: Any) -> pa.Table:
    """Convert a polars, pandas, Arrow or astropy table, or a mapping of columns."""
    try:
        if isinstance(source, Mapping) or hasattr(source, "colnames"):
            table = _convert_columns({name: source[name] for name in source.keys()})  # noqa: SIM118
        else:
            table = pa.table(source)
    except (TypeError, ValueError, pa.ArrowException) as error:
        raise SedcatError(
            f"Cannot read a {type(source).__name__} as a library: {error}. Expected a path, a "
            "table with one row per SED, or a function."
        ) from None
    if all(f.name in _LIST_COLUMN_UNITS and not pa.types.is_nested(f.type) for f in table.schema):
        # One row per wavelength: a single SED.
        return pa.table({name: [table[name].to_pylist()] for name in table.column_names})
    return table


def sample_function(
    function: Callable[..., Any],
    ranges: Mapping[str, tuple[float, float]],
    wavelength_um: ArrayLike | None,
    sed_count: int | None,
    flux_name: str,
) -> pa.Table:
    """Evaluate `function(wavelength_um, **parameters)` at points that fill `ranges`.

    It returns either the column `flux_name`, or a mapping of columns.
    """
    wavelengths = _convert_unit(
        "wavelength_um", DEFAULT_WAVELENGTH_UM if wavelength_um is None else wavelength_um
    )
    wavelengths = np.asarray(wavelengths, float)
    rows = []
    for point in _sample_ranges(ranges, sed_count).tolist():
        arguments = dict(zip(ranges, point, strict=True))
        call = ", ".join(["wavelength_um", *(f"{k}={v:g}" for k, v in arguments.items())])
        call = f"{getattr(function, '__name__', 'function')}({call})"
        try:
            result = function(wavelengths.copy(), **arguments)
            outputs = dict(result) if isinstance(result, Mapping) else {flux_name: result}
            outputs = {k: np.array(_convert_unit(k, v), float) for k, v in outputs.items()}
        except Exception as error:
            raise SedcatError(
                f"{call} raised {type(error).__name__}: {error}. `parameters` must give the range "
                "of each argument after the first."
            ) from error
        flux = outputs.get("l_nu", outputs.get("f_nu"))
        if flux is None or flux.shape != wavelengths.shape or not np.isfinite(flux).all():
            raise SedcatError(
                f"{call} must return {wavelengths.size} finite fluxes, one per wavelength, or a "
                "mapping that has them under f_nu or l_nu."
            )
        rows.append(arguments | outputs)
    columns = {name: np.array([row.get(name, np.nan) for row in rows]) for name in rows[0]}
    return _convert_columns(columns | {"wavelength_um": wavelengths})


def _sample_ranges(ranges: Mapping[str, tuple[float, float]], sed_count: int | None) -> Array:
    """Fill the ranges. A positive one that spans a factor of ten is sampled in its logarithm."""
    if not isinstance(ranges, Mapping):
        raise SedcatError(f"parameters must map each name to (low, high), got {ranges!r}.")
    parameters = []
    for name, bounds in ranges.items():
        try:
            low, high = map(float, bounds)
        except TypeError, ValueError:
            low = high = np.nan
        if not -np.inf < low < high < np.inf:
            raise SedcatError(f"parameters[{name!r}] must be (low, high), got {bounds!r}.")
        parameters.append(LibraryParameter(name, "", "", low, high, 0 < 10 * low <= high))
    count = _SEDS_PER_PARAMETER * len(ranges) if sed_count is None else sed_count
    if count < 10 * len(ranges):
        raise SedcatError(f"n_seds must be at least {10 * len(ranges)}, got {count}.")
    return sample_parameter_box(parameters, int(count)) if parameters else np.empty((1, 0))


def _convert_columns(columns: Mapping[str, Any]) -> pa.Table:
    """Convert columns that may be 2-D arrays, with one wavelength grid possibly shared by all."""
    arrays = {
        name: _to_arrow_array(_convert_unit(name, column)) for name, column in columns.items()
    }
    flux, wavelengths = arrays.get("f_nu", arrays.get("l_nu")), arrays.get("wavelength_um")
    is_list = pa.types.is_nested
    if (
        flux is not None
        and wavelengths is not None
        and is_list(flux.type)
        and not is_list(wavelengths.type)
    ):
        arrays["wavelength_um"] = to_list_column(np.tile(wavelengths, (len(flux), 1)))
    fields = [
        pa.field(name, array.type, metadata={"unit": str(getattr(columns[name], "unit", "") or "")})
        for name, array in arrays.items()
    ]
    return pa.table(list(arrays.values()), schema=pa.schema(fields))


def _to_arrow_array(column: Any) -> pa.Array:
    if not isinstance(column, np.ndarray):
        return pa.array(column)
    if column.dtype.kind not in "fiu":
        return pa.array(column.tolist())
    values = np.asarray(column, column.dtype.newbyteorder("="))
    if np.ma.is_masked(column):
        values = np.where(np.ma.getmaskarray(column), np.nan, values)
    return to_list_column(values) if values.ndim == 2 else pa.array(values)


def _convert_unit(name: str, column: Any) -> Any:
    """Convert a wavelength or flux column that has an astropy unit to the unit of its name."""
    if name not in _LIST_COLUMN_UNITS or not getattr(column, "unit", None):
        return column
    # A relative SED may have any scale, provided that it is per unit frequency.
    if name == "f_nu" and column.unit.is_equivalent((L_NU_UNIT, "Jy / sr")):
        return column.value
    return column.value * column.unit.to(_LIST_COLUMN_UNITS[name])
