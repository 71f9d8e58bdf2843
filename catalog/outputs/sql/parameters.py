"""The unit and meaning of each fitted parameter, for results that have a column for each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sedcat.schemas.table import Column
from sedcat.schemas.tables.overview import (
    AGN_FRACTION,
    LOG_LIR,
    PHYSICAL_PROPERTIES,
    add_percentile_columns,
)
from sedcat.store.derived_columns import describe_derived_quantities
from sedcat.store.snapshot import Snapshot

if TYPE_CHECKING:
    from sedcat.processors.fits.model.sed_model import SedModel

_DERIVED_COLUMNS = (
    LOG_LIR,
    replace(LOG_LIR, name="log_lir_1_1000", description="Luminosity at rest-frame 1-1000 um"),
    *PHYSICAL_PROPERTIES,
)
_MODEL_COLUMNS = (
    *_DERIVED_COLUMNS,
    AGN_FRACTION,
    Column("redshift", "DOUBLE", "Redshift"),
    Column("calibration", "DOUBLE", "Calibration factor of the spectrum"),
    Column("extra_error", "DOUBLE", "Further fractional error of the data"),
)
_COMPONENT_COLUMNS = (
    *_DERIVED_COLUMNS,
    replace(LOG_LIR, name="log_l", description="Luminosity over the library's whole range"),
    Column("screen_av", "DOUBLE", "Visual extinction of the dust screen", "mag"),
)


def get_parameter_columns(snapshot: Snapshot) -> dict[str, Column]:
    """Return the columns by parameter name, such as `torus.log_l` and `torus.log_l_p16`."""
    rows = snapshot.fetch_rows(
        "SELECT library, parameter, description, unit FROM library_parameters UNION ALL "
        "SELECT library, p.name, p.description, p.unit "
        "FROM (SELECT library, unnest(properties) AS p FROM internal.libraries)"
    )
    settings = snapshot.manifest.settings
    by_component = {
        component: [
            Column(name, "DOUBLE", description or name, unit or "")
            for library, name, description, unit in rows
            if library == options["library"]
        ]
        for component, options in settings.get("components", {}).items()
    }
    return build_parameter_columns(by_component | _describe_evaluated_seds(snapshot), settings)


def get_sed_columns(model: SedModel) -> dict[str, list[Column]]:
    """Return the parameters and properties of each component's SED."""
    return {
        component.name: [
            Column(quantity.name, "DOUBLE", quantity.description or quantity.name, quantity.unit)
            for quantities in (component.sed.parameters, component.sed.properties)
            for quantity in quantities
        ]
        for component in model.components
    }


def _describe_evaluated_seds(snapshot: Snapshot) -> dict[str, list[Column]]:
    """Describe SEDs without an emulator, whose parameters are not their library's axes."""
    sql = "SELECT library FROM internal.libraries WHERE kind NOT IN ('emulated', 'templates')"
    if not snapshot.fetch_rows(sql):
        return {}
    from sedcat.processors.fits.loading import load_libraries
    from sedcat.processors.fits.model.sed_model import SedModel

    settings = snapshot.get_settings()
    libraries = load_libraries(snapshot.fetch, settings)
    columns: dict[str, list[Column]] = {}
    for name in settings.models:
        if all(c.library in libraries for c in settings.get_model_components(name).values()):
            columns |= get_sed_columns(SedModel.from_settings(settings, name, libraries))
    return columns


def build_parameter_columns(
    library_columns: Mapping[str, Sequence[Column]], settings: Mapping[str, Any]
) -> dict[str, Column]:
    """As `get_parameter_columns`, given the columns of each component's library."""
    derived = describe_derived_quantities(settings)
    columns = [*_MODEL_COLUMNS, *derived]
    for component, own_columns in library_columns.items():
        columns += [
            replace(c, name=f"{component}.{c.name}", description=f"{c.description} ({component})")
            for c in (*_COMPONENT_COLUMNS, *derived, *own_columns)
        ]
    return {c.name: c for column in columns for c in add_percentile_columns(column)}
