"""Convert a raw table to fluxes and upper limits in janskys, in chunks of rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from sedcat.inputs import units
from sedcat.inputs.conventions import apply_conventions
from sedcat.inputs.frames import determine_frame
from sedcat.inputs.photometry.bands import BandResolver
from sedcat.inputs.photometry.conversion import convert_to_jy, group_rows_by_unit, resolve_targets
from sedcat.inputs.photometry.groups import ColumnGroup
from sedcat.inputs.photometry.layouts import find_groups
from sedcat.inputs.photometry.values import Values, read_values
from sedcat.inputs.progress import track_progress
from sedcat.inputs.quantities import (
    encode_object_names,
    prefix_errors,
    report_unused_flags,
)
from sedcat.inputs.summary import ImportSummary, format_count, format_list
from sedcat.inputs.tables.expressions import select_rows
from sedcat.inputs.tables.raw import RawTable
from sedcat.processors.arrays import BoolArray, Float64Array

CHUNK_ROWS = 250_000
DEFAULT_LIMIT_SIGMA = 3.0
_LINE_FLUX_UNIT = re.compile(r"(jy|k)\W*km|jy[\s.*•-]*hz$", re.I)


@dataclass
class Points:
    names: pl.Series
    """The distinct object names, as the file spells them."""
    frame: pl.DataFrame
    """The measurement columns of `photometry`, with the `object_index` in `names` and the `row`."""


def read_photometry(
    table: RawTable,
    bands: BandResolver,
    get_redshifts: Callable[[pl.Series], pl.Series],
    summary: ImportSummary,
) -> Points:
    """`get_redshifts` returns the catalogue's redshifts for a series of names."""
    select_rows(table, summary)
    conventions = apply_conventions(table)
    table.split_error_cells()
    groups = find_groups(table, conventions, bands, summary)
    _report_unused_columns(table, groups, summary)
    names, indices = encode_object_names(table, key_column=groups[0].band or groups[0].wavelength)
    summary.readings.append(f"{table.display_path}: {table.format}")
    stretch = _read_stretch(table, groups, names, indices, get_redshifts)
    parts: list[list[pl.DataFrame]] = [[] for _ in groups]
    unit_names: list[dict[str, BoolArray]] = [{} for _ in groups]
    with prefix_errors(table):
        for start in track_progress("Converting", range(0, len(table), CHUNK_ROWS)):
            chunk, rows = table.slice_rows(start, CHUNK_ROWS), slice(start, start + CHUNK_ROWS)
            for group, group_parts, group_units in zip(groups, parts, unit_names, strict=True):
                unit_rows = group_rows_by_unit(chunk, group)
                group_units |= unit_rows
                points = _read_points(chunk, group, bands, unit_rows, stretch[rows], summary)
                object_index = pl.Series(indices[rows]).gather(points["row"])
                group_parts.append(
                    points.with_columns(pl.col("row") + start, object_index=object_index)
                )
    table.frame = table.frame.clear()  # Release the cells.
    frames = [pl.concat(group_parts, rechunk=False) for group_parts in parts]
    summary.readings += map(_describe_group, groups, unit_names, frames, strict=True)
    frame = pl.concat(frames, rechunk=False)
    if frame.is_empty():
        raise table.make_error("no row has a flux.")
    return Points(names, frame)


def _report_unused_columns(
    table: RawTable, groups: list[ColumnGroup], summary: ImportSummary
) -> None:
    used = {column for group in groups for column in group.list_columns()}
    used |= {str(table.find_column(role)) for role in ("object", "unit")}
    unused = [name for name in table.frame.columns if name not in used]
    flags = report_unused_flags(table, unused, summary)
    if unused := [name for name in unused if name not in flags]:
        summary.notes.append(f"Columns not used: {format_list(unused, 12)}.")


def _read_stretch(
    table: RawTable,
    groups: list[ColumnGroup],
    names: pl.Series,
    indices: np.ndarray,
    get_redshifts: Callable[[pl.Series], pl.Series],
) -> Float64Array:
    """Return each row's factor from the table's wavelengths to observed ones: 1, or 1 + z."""
    frames = [determine_frame(table, group.wavelength, group.flux, 0) for group in groups]
    if not any(frame.rest for frame in frames):
        return np.broadcast_to(1.0, len(table))
    if not all(group.wavelength for group in groups):
        raise table.make_error(
            "rest-frame photometry needs a wavelength column: a filter is in the observed frame."
        )
    if column := table.find_column("redshift"):
        redshift = table.read_numbers(column)
    elif frames[0].redshift is not None:
        redshift = np.full(len(table), frames[0].redshift)
    else:
        redshift = get_redshifts(names).to_numpy()[indices]
    if len(rows := np.flatnonzero(~(redshift > -0.1))):
        raise table.make_error(
            "rest-frame photometry needs a redshift to give observed wavelengths, and "
            f"{names[int(indices[rows[0]])]} has none. First use `sedcat add objects`."
        )
    return 1 + redshift


def _read_points(
    table: RawTable,
    group: ColumnGroup,
    bands: BandResolver,
    unit_rows: dict[str, BoolArray],
    stretch: Float64Array,
    summary: ImportSummary,
) -> pl.DataFrame:
    is_magnitude, is_line = np.zeros((2, len(table)), bool)
    for name, rows in unit_rows.items():
        if _LINE_FLUX_UNIT.search(name):
            is_line |= rows
        else:
            is_magnitude[rows] = units.parse_flux_unit(name).magnitude
    if is_line.any():
        summary.add_tally("Line fluxes dropped", is_line.sum())
        table = table.slice_rows()
        table.keep_rows(~is_line)
        unit_rows = {n: r[~is_line] for n, r in unit_rows.items() if not _LINE_FLUX_UNIT.search(n)}
        is_magnitude, stretch = is_magnitude[~is_line], stretch[~is_line]
    values = read_values(table, group, is_magnitude, summary)
    is_present = ~np.isnan(values.flux)
    band, wavelength_um = resolve_targets(table, group, bands, is_present, stretch, summary)
    flux_jy, error_jy = convert_to_jy(table, group, bands, values, unit_rows, band, wavelength_um)
    if determine_frame(table, group.wavelength, group.flux, 1).flux_power:
        # Rest frame: `flux_power` assumes conversion to Jy at rest wavelengths, not observed ones.
        for name, rows in unit_rows.items():
            power = units.parse_flux_unit(name).power
            frame = determine_frame(table, group.wavelength, group.flux, power)
            factor = stretch[rows] ** (frame.flux_power - power)
            flux_jy[rows] *= factor
            error_jy[rows] *= factor
    sigma = _determine_limit_sigma(table, group, values, flux_jy / error_jy, is_magnitude, summary)
    summary.add_tally("Upper limits", values.is_limit.sum())
    has_no_error = is_present & ~values.is_limit & np.isnan(error_jy)
    summary.add_tally("Fluxes kept without an error", has_no_error.sum())
    columns = {
        "row": np.flatnonzero(~is_line).astype(np.uint32),
        "band": band.cast(pl.Categorical),
        "wavelength_um": wavelength_um,
        "flux_jy": flux_jy,
        "error_jy": error_jy,
        "limit_sigma": sigma,
    }
    return pl.DataFrame(columns, nan_to_null=True).filter(is_present)


def _determine_limit_sigma(
    table: RawTable,
    group: ColumnGroup,
    values: Values,
    signal_to_noise: Float64Array,
    is_magnitude: BoolArray,
    summary: ImportSummary,
) -> Float64Array:
    """Return each upper limit's significance, and NaN for other rows."""
    sigma, given = values.sigma, table.options.limit_sigma
    if group.convention.negative_error == "noise":
        sigma = np.where(np.isnan(sigma), signal_to_noise, sigma)
    elif not given:
        sigma = np.where(np.isnan(sigma) & ~is_magnitude, signal_to_noise, sigma)
    is_assumed = values.is_limit & np.isnan(sigma)
    default = given or group.convention.limit_sigma or DEFAULT_LIMIT_SIGMA
    if not given:
        reason = f"Limits taken as {default:g} sigma (set with --limit-sigma)"
        summary.add_tally(reason, is_assumed.sum())
    return np.where(is_assumed, default, np.where(values.is_limit, sigma, np.nan))


def _describe_group(
    group: ColumnGroup, unit_rows: dict[str, BoolArray], points: pl.DataFrame
) -> str:
    targets = points.select("band", "wavelength_um").unique(maintain_order=True).head(1000)
    labels = [band or f"{wavelength:.4g} um" for band, wavelength in targets.iter_rows()]
    error = f" +- {name!r}" if (name := group.error or group.inverse_variance) else ""
    count = format_count(len(points), "point")
    text = f"  {group.flux!r}{error} in {format_list(unit_rows)}: {count}"
    return f"{text} at {format_list(labels, 30)}" if labels else text
