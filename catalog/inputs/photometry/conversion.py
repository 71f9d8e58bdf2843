"""Resolve each measurement's unit and band, and convert it to janskys."""

import re

import numpy as np
import polars as pl

from sedcat.inputs import units
from sedcat.inputs.headings import parse_stated_unit
from sedcat.inputs.photometry.bands import BandResolver, BandTarget
from sedcat.inputs.photometry.groups import ColumnGroup
from sedcat.inputs.photometry.values import Values
from sedcat.inputs.quantities import (
    get_flux_unit,
    get_wavelength_unit,
)
from sedcat.inputs.summary import ImportSummary
from sedcat.inputs.tables.raw import RawTable
from sedcat.processors.arrays import BoolArray, Float64Array

# A label such as W1 in an AGNfitter table is a filter if its wavelength agrees within this.
WAVELENGTH_TOLERANCE = 0.1
# A row whose wavelength differs from its filter's by more than this factor is an error.
WAVELENGTH_FACTOR = 1.5


def convert_to_jy(
    table: RawTable,
    group: ColumnGroup,
    bands: BandResolver,
    values: Values,
    unit_rows: dict[str, BoolArray],
    band: pl.Series,
    wavelength_um: Float64Array,
) -> tuple[Float64Array, Float64Array]:
    is_present = ~np.isnan(values.flux)
    flux_jy, error_jy = np.full((2, len(table)), np.nan)
    stated = group.error and (table.get_unit(group.error) or group.convention.error_unit)
    for name, rows in unit_rows.items():
        unit = units.parse_flux_unit(name)
        error_unit = units.parse_error_unit(stated, unit)
        at_um = wavelength_um
        if unit.power or error_unit.power:
            at_um = np.fmax(wavelength_um, _get_filter_values(band, bands, "nominal_um"))
        flux = unit.to_jy(values.flux, at_um)
        if unit.vega:
            zero_point_jy = _get_filter_values(band, bands, "vega_jy")
            problem = "is a Vega magnitude, but has no filter with a Vega zero point."
            table.reject_rows(rows & is_present & np.isnan(zero_point_jy), group.flux, problem)
            flux *= zero_point_jy
        flux_jy[rows] = flux[rows]
        error_jy[rows] = error_unit.convert_error_to_jy(values.error, flux, at_um)[rows]
    table.reject_rows(is_present & ~np.isfinite(flux_jy), group.flux, "is not a finite flux.")
    table.reject_rows(values.is_limit & (flux_jy <= 0), group.flux, "cannot be an upper limit.")
    error_jy[~(error_jy > 0)] = np.nan
    return flux_jy, error_jy


def group_rows_by_unit(table: RawTable, group: ColumnGroup) -> dict[str, BoolArray]:
    """Return a mask of the rows in each flux unit."""
    all_rows = np.ones(len(table), bool)
    stated, given = table.get_unit(group.flux), table.options.flux_unit
    if (column := table.find_column("unit")) and not stated:
        cells = table.read_strings(column).fill_null("")
        rows: dict[str, BoolArray] = {}
        for cell in cells.unique(maintain_order=True):
            if (stated := parse_stated_unit(cell)) or given:
                unit = table.resolve_unit(
                    "flux", stated, given if stated in (None, "mag") else None
                )
                rows[unit] = rows.get(unit, ~all_rows) | (cells == cell).to_numpy()
        has_flux = table.read_strings(group.flux).is_not_null().to_numpy()
        has_unit = np.any([~all_rows, *rows.values()], axis=0)
        table.reject_rows(has_flux & ~has_unit, column, "is not a unit.")
        return rows
    default = group.convention.flux_unit if stated in (None, "mag") else None
    if default == "Vegamag" and re.search(r"\bAB\b", table.descriptions.get(group.flux, "")):
        default = None
    elif group.has_own_unit:
        return {str(default or stated): all_rows}
    # In a cross-matched table, `--flux-unit mJy` is not meant for an archive's magnitudes.
    if default and (not given or ("mag" in default and "mag" not in units.normalize_unit(given))):
        return {default: all_rows}
    return {get_flux_unit(table, group.flux): all_rows}


def resolve_targets(
    table: RawTable,
    group: ColumnGroup,
    bands: BandResolver,
    is_present: BoolArray,
    stretch: Float64Array,
    summary: ImportSummary,
) -> tuple[pl.Series, Float64Array]:
    """Return each row's filter name, or else its observed wavelength."""
    if group.band:
        labels = table.read_strings(group.band).fill_null("")
        distinct = labels.unique(maintain_order=True)
        alternatives = [(label,) for label in distinct]
        codes = labels.replace_strict(distinct, range(len(distinct)), return_dtype=pl.Int64)
    else:
        alternatives, codes = [group.labels], pl.zeros(len(table), pl.Int64, eager=True)
    resolved = [bands.resolve_labels(*labels) for labels in alternatives]
    targets = [target or BandTarget() for target in resolved]
    band = pl.Series([target.band for target in targets], dtype=pl.String).gather(codes)
    fixed_um = np.array([target.wavelength_um for target in targets])[codes]
    is_mapped = np.array([bool(bands.get_mapping(*labels)) for labels in alternatives], bool)
    wavelength_um = np.full(len(table), np.nan)
    is_needed = band.is_null().to_numpy() & np.isnan(fixed_um) & is_present
    if group.wavelength and (group.labels or is_needed.any() or table.get_unit(group.wavelength)):
        unit = get_wavelength_unit(table, group.wavelength)
        wavelength_um = units.to_microns(table.read_numbers(group.wavelength), unit) * stretch
        ratio = wavelength_um / _get_filter_values(band, bands, "nominal_um")
        ratio[is_mapped[codes]] = np.nan
        if group.labels:
            band = band.scatter(np.flatnonzero(abs(ratio - 1) > WAVELENGTH_TOLERANCE), None)
        else:
            is_far = (ratio > WAVELENGTH_FACTOR) | ((ratio > 0) & (ratio < 1 / WAVELENGTH_FACTOR))
            problem = "is far from the row's filter. Name the filter with --band NAME=FILTER."
            table.reject_rows(is_far & is_present, group.wavelength, problem)
    for code in np.unique(codes.to_numpy()[is_present & band.is_null().to_numpy()]):
        if not is_mapped[code] and any(alternatives[code]):
            summary.add_items(
                "No filter curve, so fitted at one wavelength", alternatives[code][:1]
            )
    wavelength_um = np.where(np.isnan(fixed_um), wavelength_um, fixed_um)
    wavelength_um[band.is_not_null().to_numpy()] = np.nan
    is_valid = band.is_not_null().to_numpy() | ((wavelength_um > 0) & np.isfinite(wavelength_um))
    unresolved = np.unique(codes.to_numpy()[is_present & ~is_valid])
    if group.band:
        bands.reject_unknown(
            [alternatives[c] for c in unresolved if any(alternatives[c]) and not resolved[c]]
        )
    column = group.wavelength or group.band or group.flux
    table.reject_rows(
        is_present & ~is_valid, column, "leaves a flux with no band and no wavelength."
    )
    return band, wavelength_um


def _get_filter_values(band: pl.Series, bands: BandResolver, attribute: str) -> Float64Array:
    """Return an attribute of each row's filter, with NaN where there is none."""
    names = band.drop_nulls().unique()
    values = [float(getattr(bands.get_filter(name), attribute) or np.nan) for name in names]
    return band.replace_strict(
        names, pl.Series(values, dtype=pl.Float64), default=None, return_dtype=pl.Float64
    ).to_numpy()
