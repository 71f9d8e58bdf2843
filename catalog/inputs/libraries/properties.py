"""Physical properties of a library's SEDs: quantities that are reported, but not fitted."""

from collections.abc import Mapping

import numpy as np

from sedcat.inputs.libraries.layout import PropertyLayout
from sedcat.inputs.libraries.source import LibrarySource
from sedcat.processors.emulators.library import L_NU_UNIT, Array, LibraryProperty
from sedcat.schemas.errors import SedcatError, suggest_names


def build_properties(
    source: LibrarySource, values: Array
) -> tuple[tuple[LibraryProperty, ...], Array]:
    """Return the declared properties and their values (N, K), from the source's columns (N, C)."""
    columns = dict(zip(source.parameter_names, values.T, strict=True))
    properties, property_values = [], []
    for name, layout in source.layout.properties.items():
        if layout.scales_with_amplitude and source.flux_unit != L_NU_UNIT:
            raise SedcatError(
                f"The property {name} scales with the amplitude, so the SEDs must be luminosities: "
                "an l_nu column, a luminosity unit, or a flux unit with --distance-mpc."
            )
        column = _convert_column(name, layout, columns, len(values))
        output_name, unit = name, layout.unit
        if layout.scales_with_amplitude and not name.startswith("log_"):
            with np.errstate(all="ignore"):
                column = np.log10(column)
            output_name, unit = f"log_{name}", unit and f"dex({unit})"
        if not np.isfinite(column).all():
            raise SedcatError(
                f"The property {name} is missing or invalid for SED "
                f"{np.isfinite(column).argmin() + 1}. A property that scales with the amplitude "
                "must be positive, or be a logarithm with a name that starts with log_."
            )
        properties.append(
            LibraryProperty(output_name, unit, layout.description, layout.scales_with_amplitude)
        )
        property_values.append(column)
    return tuple(properties), np.reshape(property_values, (len(properties), len(values))).T


def _convert_column(
    name: str, layout: PropertyLayout, columns: Mapping[str, Array], sed_count: int
) -> Array:
    if layout.value is not None:
        return np.full(sed_count, layout.value)
    if (column_name := layout.source or name) not in columns:
        raise SedcatError(
            f"The property {name} needs a numeric column {column_name!r}, but the library has: "
            f"{', '.join(columns) or 'none'}.{suggest_names(column_name, columns)}"
        )
    return layout.convert_numbers(columns[column_name])
