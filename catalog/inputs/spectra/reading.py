"""Convert a raw table to spectra."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sedcat.inputs import units
from sedcat.inputs.frames import determine_frame
from sedcat.inputs.quantities import (
    encode_object_names,
    get_flux_unit,
    get_wavelength_unit,
    prefix_errors,
    report_unused_flags,
)
from sedcat.inputs.spectra.spectrum import Frame, Spectrum
from sedcat.inputs.summary import ImportSummary, format_count, format_list
from sedcat.inputs.tables.expressions import select_rows
from sedcat.inputs.tables.raw import RawTable
from sedcat.processors.arrays import BoolArray, Float64Array

MAX_POINTS = 1_000_000
_PER_POINT = (
    *("wavelength", "rest_wavelength", "flux", "rest_flux"),
    *("error", "variance", "inverse_variance", "quality"),
)
# The other bits of these flags are warnings. Any other quality column must be zero.
_FATAL_BITS = {"dq": 1, "bit-flag": 128 | 4096 | 8192 | 16384}


def read_spectra(table: RawTable, summary: ImportSummary) -> list[Spectrum]:
    _prepare_table(table, summary)
    wavelength = table.find_column("wavelength") or table.find_column("rest_wavelength")
    wavelength = wavelength or table.require_column("wavelength")
    flux = (
        table.find_column("flux") or table.find_column("rest_flux") or table.require_column("flux")
    )
    error = (
        table.find_column("error")
        or table.find_column("variance")
        or table.find_column("inverse_variance")
    )
    wavelength_unit = get_wavelength_unit(table, wavelength)
    flux_unit = get_flux_unit(table, flux)
    points = _read_points(table, wavelength, flux, error, wavelength_unit, flux_unit)
    frame = determine_frame(table, wavelength, flux, units.parse_flux_unit(flux_unit).power)
    usable = _find_usable_rows(table, points, summary)

    report_unused_flags(
        table, [c for c in table.frame.columns if c != table.find_column("quality")], summary
    )

    about = table.source, table.origin, frame, _get_header_position(table)
    spectra = [
        Spectrum(name, segment, *about, *_sort_points(points, rows, summary))
        for name, segment, rows in _iter_groups(table, wavelength, usable, summary)
    ]
    if not spectra:
        raise table.make_error("no row has both a wavelength and a flux.")
    if error is None and table.frame.width > 2 + bool(table.find_column("object")):
        summary.notes.append(
            f"No column of errors was found among {format_list(table.frame.columns, 12)}; "
            "if there is one, give --column error=NAME."
        )
    summary.readings.append(
        f"{table.display_path}: {table.format}; {format_count(len(spectra), 'spectrum')} of "
        f"{format_list((spectrum.object for spectrum in spectra), 3)}\n"
        f"  wavelength: column {wavelength!r} in {wavelength_unit}; "
        f"flux: column {flux!r} in {flux_unit}; error: {f'column {error!r}' if error else 'none'}\n"
        f"  {_describe_frame(frame)}; "
        f"{format_count(sum(len(s.flux_jy) for s in spectra), 'point')} from "
        f"{min(s.wavelength_um[0] for s in spectra):.4g} to "
        f"{max(s.wavelength_um[-1] for s in spectra):.4g} um, "
        f"median {np.median(points[1, usable]):.4g} Jy"
    )
    return spectra


def _prepare_table(table: RawTable, summary: ImportSummary) -> None:
    """Assign roles to headerless columns, explode array cells, and drop photometry rows."""
    if not table.has_header and not table.options.columns:
        if table.frame.width not in (2, 3):
            raise table.make_error(
                f"{format_count(table.frame.width, 'column')} and no header. Say which is "
                "which, as in --column wavelength=1 --column flux=2 --column error=3."
            )
        table.roles = dict(zip(("wavelength", "flux", "error"), table.frame.columns, strict=False))
    arrays = [
        c for c in map(table.find_column, _PER_POINT) if c and table.frame[c].dtype.is_nested()
    ]
    if arrays:
        if not table.find_column("segment") and len(table) > 1:
            repeat = pl.int_range(1, pl.len() + 1).over(table.find_column("object") or pl.lit(0))
            table.frame = table.frame.with_columns(segment=repeat)
        try:
            table.frame = table.frame.explode(arrays)
        except pl.exceptions.PolarsError:
            raise table.make_error(
                f"the arrays in {format_list(arrays)} differ in length."
            ) from None
        table.lines = None
    select_rows(table, summary)
    if (sigma := table.find_column("limit_sigma")) and not table.find_column("band"):
        advice = "marks an upper limit, which a spectrum cannot hold. Use `sedcat add photometry`."
        table.reject_rows(table.read_numbers(sigma) > 0, sigma, advice)
    if band := table.find_column("band"):
        from sedcat.inputs.photometry.bands import is_photometry

        in_band = is_photometry(table.read_strings(band))
        if in_band.all():
            raise table.make_error(
                "every row is in a photometric band. Use `sedcat add photometry`."
            )
        summary.add_tally("Rows in photometric bands, left for `add photometry`", in_band.sum())
        table.keep_rows(~in_band)


def _read_points(
    table: RawTable, wavelength: str, flux: str, error: str | None, in_wave: str, in_flux: str
) -> Float64Array:
    """Return shape (3, N): wavelength in microns, flux and error in Jy."""
    waves, fluxes = table.read_numbers(wavelength), table.read_numbers(flux)
    errors, in_error = _read_errors(table, error)
    with prefix_errors(table):
        unit = units.parse_flux_unit(in_flux)
        error_unit = units.parse_error_unit(in_error, unit)
        wavelength_um = units.to_microns(waves, in_wave)
    if unit.vega:
        raise table.make_error(
            "Vega magnitudes need a band, so a spectrum cannot be given in them."
        )
    table.reject_rows(waves < 0, wavelength, "is negative. Declare a placeholder with --missing.")
    table.reject_placeholders(flux, fluxes, unit.magnitude)
    flux_jy = unit.to_jy(fluxes, wavelength_um)
    return np.array(
        [wavelength_um, flux_jy, error_unit.convert_error_to_jy(errors, flux_jy, wavelength_um)]
    )


def _read_errors(table: RawTable, column: str | None) -> tuple[Float64Array, str | None]:
    """One-sigma errors, and their unit if the file states one."""
    if column is None:
        return np.full(len(table), np.nan), None
    values, unit = table.read_numbers(column), table.get_unit(column)
    if column == table.find_column("error"):
        return values, unit
    power = 0.5 if column == table.find_column("variance") else -0.5
    with prefix_errors(table):
        unit = unit and str(units.parse_unit(unit) ** power)
    with np.errstate(divide="ignore"):
        return np.where(values >= 0, values, np.nan) ** power, unit


def _get_header_position(table: RawTable) -> tuple[float, float] | None:
    ra = table.get_numeric_keyword("RA_AVG", "GLOBALRA", "TARG_RA", "RA_TARG", "RA")
    dec = table.get_numeric_keyword("DEC_AVG", "GLOBALDEC", "TARG_DEC", "DEC_TARG", "DEC")
    is_of_one = not (table.options.object or table.find_column("object"))
    return (ra, dec) if is_of_one and 0 <= ra <= 360 and abs(dec) <= 90 else None


def _describe_frame(frame: Frame) -> str:
    if not frame.rest:
        return "observed frame"
    z = "the object's z" if frame.redshift is None else f"the file's z = {frame.redshift:g}"
    scale = ("", " and f_nu x (1 + z)", f" and f_nu x (1 + z)^{frame.flux_power}")
    return f"rest frame: wavelengths x (1 + z){scale[min(abs(frame.flux_power), 2)]}, with {z}"


def _find_usable_rows(table: RawTable, points: Float64Array, summary: ImportSummary) -> BoolArray:
    """Return a mask of usable rows. Sets invalid errors to NaN in place."""
    wavelength, flux, error = points
    usable = np.isfinite(wavelength) & (wavelength > 0) & np.isfinite(flux)
    # Pipelines pad with zeros.
    usable &= (flux != 0) | (error != 0)
    summary.add_tally("Rows dropped for having no wavelength or no flux", (~usable).sum())
    summary.add_tally("Rows dropped for an infinite error", (usable & np.isinf(error)).sum())
    usable &= ~np.isinf(error)
    if quality := table.find_column("quality"):
        cells = table.frame[quality]
        if cells.dtype == pl.String:
            cells = cells.str.to_lowercase().replace(["true", "false"], ["1", "0"])
        flags = table.read_numbers(quality, cells.cast(int) if cells.dtype == pl.Boolean else cells)
        flagged = np.nan_to_num(flags).astype(np.int64) & _FATAL_BITS.get(quality.lower(), -1) != 0
        if quality.lower() not in _FATAL_BITS and flagged.mean() > 0.5:
            raise table.make_error(
                f"column {quality!r} is not zero in most rows, which would drop them. "
                "If it does not mark bad points, ignore it with --column quality=''."
            )
        summary.add_tally(
            f"Rows dropped as flagged in column {quality!r}", (usable & flagged).sum()
        )
        usable &= ~flagged
    error[~(np.isfinite(error) & (error > 0))] = np.nan
    summary.add_tally("Points kept without an error", np.isnan(error[usable]).sum())
    return np.asarray(usable)


def _iter_groups(
    table: RawTable, wavelength: str, usable: BoolArray, summary: ImportSummary
) -> Iterator[tuple[str, str | None, NDArray[Any]]]:
    """The object, the segment and the usable rows of each spectrum."""
    names, indices = encode_object_names(table, key_column=wavelength, from_file_name=True)
    segment = table.find_column("segment")
    if len(names) == 1 and not segment:
        groups = [(names[0], None, np.arange(len(table)))]
    else:
        frame = pl.DataFrame({"row": np.arange(len(table), dtype=np.uint32)}).with_columns(
            object=indices,
            segment=table.read_strings(segment) if segment else None,
        )
        frame = frame.group_by("object", "segment", maintain_order=True).agg("row")
        if len(frame) == len(table) > 2:
            role = "segment" if segment else "object"
            raise table.make_error(
                f"column {table.find_column(role)!r} differs in every row, so each point "
                f"would be a spectrum. Ignore it with --column {role}=''."
            )
        ends = frame["row"].list.len().cum_sum().to_numpy()
        rows = np.split(frame["row"].explode().to_numpy(), ends[:-1])
        groups = list(zip(names.gather(frame["object"]), frame["segment"], rows, strict=True))
    for name, label, rows_of_one in groups:
        if len(rows_of_one) > MAX_POINTS:
            raise table.make_error(f"{name} is over the limit of {MAX_POINTS:,} points. Bin it.")
        if len(kept := rows_of_one[usable[rows_of_one]]):
            yield name, label, kept
        else:
            summary.add_tally("Spectra left out for having no usable row", 1)


def _sort_points(points: Float64Array, rows: NDArray[Any], summary: ImportSummary) -> Float64Array:
    """Sort the points lexicographically, and drop exact duplicates."""
    points = points[:, rows]
    if (np.diff(points[0]) > 0).all():
        return points
    points = points[:, np.lexsort(points[::-1])]
    repeat = (np.diff(np.nan_to_num(points)) == 0).all(axis=0)
    summary.add_tally("Rows dropped as exact repeats", repeat.sum())
    return points[:, np.r_[True, ~repeat]]
