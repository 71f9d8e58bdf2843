"""Add and remove the user's filter curves."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from sedcat.inputs.headings import normalize_heading, split_unit
from sedcat.inputs.options import ReadOptions
from sedcat.inputs.tables.raw import RawTable
from sedcat.inputs.tables.sources import read_table
from sedcat.inputs.units import to_microns
from sedcat.processors.arrays import Float64Array
from sedcat.processors.physics.bands import (
    Band,
    build_band,
    get_builtin_band,
    list_builtin_bands,
    resolve_band,
)
from sedcat.processors.physics.bands.builtin import CONVENTIONS, Convention
from sedcat.runner.editing import edit_inputs
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.store.store import Store

RESPONSE_HEADINGS = ("transmission", "response", "throughput", "trans", "rsr", "rsrf", "pass")
MIN_WAVELENGTH_UM = 0.01
SAME_BAND_RATIO = 1.25
"""A curve may replace a built-in band if their wavelengths agree within this factor."""


@dataclass(frozen=True)
class AddedFilter:
    band: Band
    replaces_builtin: bool

    def __str__(self) -> str:
        band = self.band
        low, high = band.compute_span_um()
        note = ", in place of the built-in band" if self.replaces_builtin else ""
        return (
            f"Added filter {band.name}{note}: {low:.4g} to {high:.4g} um, {band.detector} "
            f"response, fluxes quoted for {band.reference} at {band.nominal_um:.4g} um."
        )


def add_filter(
    store: Store, name: str, source: Any, options: ReadOptions, detector: str, **overrides: Any
) -> AddedFilter:
    """`overrides` holds the fields of a `Convention`; None selects the default."""
    if not (name := name.strip()):
        raise SedcatError("The filter's name is empty.")
    builtin = resolve_band(name)
    convention = _merge_convention(CONVENTIONS.get(builtin or "", Convention()), overrides)
    table = read_table(source, options)
    curve = _extract_curve(table)
    if builtin:
        _check_same_band(name, builtin, build_band(name, *curve, detector=detector))
    band = build_band(builtin or name, *curve, detector=detector, **convention._asdict())
    if band.nominal_um < MIN_WAVELENGTH_UM:
        raise SedcatError(
            f"The curve of {name!r} is at {band.nominal_um:.3g} um, below the {MIN_WAVELENGTH_UM} "
            "um at which sedcat's models start. Check --wavelength-unit."
        )
    row = {
        "band": band.name,
        "digest": band.digest,
        "nominal_um": float(band.nominal_um),
        "wavelength_um": band.wavelength_um,
        "weights": band.weights,
        "vega_jy": band.vega_jy,
        "detector": band.detector,
        "reference": band.reference,
        "source": table.source,
    }
    with edit_inputs(store) as transaction:
        with transaction.open_snapshot() as snapshot:
            for (other,) in snapshot.fetch_rows("SELECT band FROM stored.filters"):
                if other != band.name and other.casefold() == band.name.casefold():
                    raise SedcatError(f"{name!r} differs only in case from the filter {other!r}.")
        transaction.delete_rows("filters", "band = $band", band=band.name)
        transaction.append_rows("filters", pa.Table.from_pylist([row]))
    return AddedFilter(band, builtin is not None)


def remove_filter(store: Store, name: str) -> None:
    name = resolve_band(name) or name.strip()
    with edit_inputs(store) as transaction:
        with transaction.open_snapshot() as snapshot:
            added = [band for (band,) in snapshot.fetch_rows("SELECT band FROM stored.filters")]
            [(n_points,)] = snapshot.fetch_rows(
                "SELECT count(*) FROM stored.photometry WHERE band = $band", band=name
            )
        if name not in added:
            raise SedcatError(f"No filter named {name!r} was added.{suggest_names(name, added)}")
        if n_points and name not in list_builtin_bands():
            raise SedcatError(
                f"The photometry has {n_points:,} points in {name!r}. Remove those first, or "
                "replace the curve by adding another under the same name."
            )
        transaction.delete_rows("filters", "band = $band", band=name)


def _merge_convention(default: Convention, overrides: dict[str, Any]) -> Convention:
    convention = default._replace(**{key: v for key, v in overrides.items() if v is not None})
    for option, value in (("nominal-um", convention.nominal_um), ("vega-jy", convention.vega_jy)):
        if value is not None and not 0 < value < np.inf:
            raise SedcatError(f"--{option} must be positive, got {value}.")
    if convention.reference != "flat-fnu" and convention.nominal_um is None:
        raise SedcatError(
            f"With the reference spectrum {convention.reference}, give --nominal-um too: "
            "the wavelength at which the fluxes are quoted."
        )
    return convention


def _extract_curve(table: RawTable) -> tuple[Float64Array, Float64Array]:
    """Wavelengths (um) and responses, from named columns or else from the only two."""
    axis = table.find_column("wavelength") or table.frame.columns[0]
    others = [name for name in table.frame.columns if name != axis]
    named = [name for name in others if normalize_heading(split_unit(name)[0]) in RESPONSE_HEADINGS]
    if len(candidates := named or others) != 1:
        raise table.make_error(
            "a filter needs two columns, wavelength and response; or, among more columns, "
            "one headed 'response' or 'transmission'."
        )
    unit = table.resolve_unit("wavelength", table.get_unit(axis), table.options.wavelength_unit)
    wavelength, response = table.read_numbers(axis), table.read_numbers(candidates[0])
    table.reject_rows(~(wavelength > 0), axis, "is not a positive wavelength.")
    table.reject_rows(~np.isfinite(response), candidates[0], "is not a response.")
    return to_microns(wavelength, unit), response


def _check_same_band(name: str, builtin: str, band: Band) -> None:
    expected_um = get_builtin_band(builtin).nominal_um
    if abs(np.log(band.nominal_um / expected_um)) > np.log(SAME_BAND_RATIO):
        raise SedcatError(
            f"{name!r} means the built-in band {builtin} at {expected_um:.4g} um, but this curve "
            f"is at {band.nominal_um:.4g} um. Check its wavelength unit, or choose another name."
        )
