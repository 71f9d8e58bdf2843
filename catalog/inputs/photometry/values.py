"""Classify each entry as a detection, an upper limit or missing, by the table's convention."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from sedcat.inputs.diagnostics import Remedy
from sedcat.inputs.headings import normalize_heading
from sedcat.inputs.photometry.groups import ColumnGroup
from sedcat.inputs.summary import ImportSummary
from sedcat.inputs.tables.raw import BLANKS, RawTable
from sedcat.processors.arrays import BoolArray, Float64Array

_UPPER = ("1", "true", "t", "yes", "y", "u", "ul", "upper", "limit")
_NOT_UPPER = ("0", "false", "f", "no", "n", "=", *BLANKS)


@dataclass
class Values:
    """One column of measurements, in the file's unit. A missing measurement has a NaN flux."""

    flux: Float64Array
    error: Float64Array
    sigma: Float64Array
    is_limit: BoolArray

    def drop_entries(self, mask: BoolArray) -> int:
        """Returns the number of fluxes dropped."""
        n_dropped = int((mask & ~np.isnan(self.flux)).sum())
        self.flux[mask] = self.error[mask] = np.nan
        return n_dropped


def read_values(
    table: RawTable, group: ColumnGroup, is_magnitude: BoolArray, summary: ImportSummary
) -> Values:
    flux, is_upper, is_lower = _read_marked_fluxes(table, group, is_magnitude)
    sigma = table.read_numbers(group.sigma) if group.sigma else np.full(len(table), np.nan)
    values = Values(flux, _read_errors(table, group), sigma, is_upper)
    _drop_sentinels(values, group)
    dropped = {
        "Lower limits dropped": values.drop_entries(is_lower),
        "Fluxes dropped for an infinite error": values.drop_entries(np.isinf(values.error)),
        "Fluxes dropped as flagged (see --keep-flagged)": _apply_quality(table, group, values),
    }
    if group.sigma:
        table.reject_rows((sigma < 0) | np.isinf(sigma), group.sigma, "is not a number of sigma.")
        values.is_limit |= sigma > 0
    _reject_placeholders(table, group, values, is_magnitude)
    if group.error:
        _apply_limit_convention(table, group, values)
    sigma[sigma == 0] = np.nan
    values.error[~(values.error > 0)] = np.nan
    values.drop_entries((flux == 0) & np.isnan(values.error) & ~values.is_limit)
    values.is_limit &= ~np.isnan(flux)
    dropped["Entries with no flux"] = int(np.isnan(flux).sum()) - sum(dropped.values())
    for reason, count in dropped.items():
        summary.add_tally(reason, count)
    return values


def _get_limit_convention(table: RawTable, group: ColumnGroup) -> str | None:
    unflagged = None if group.quality else group.convention.unflagged_limits
    return table.options.limits or group.convention.limits or unflagged


def _read_errors(table: RawTable, group: ColumnGroup) -> Float64Array:
    if not group.error:
        if not group.inverse_variance:
            return np.full(len(table), np.nan)
        with np.errstate(divide="ignore"):
            return np.maximum(table.read_numbers(group.inverse_variance), 0) ** -0.5
    if _get_limit_convention(table, group) == "negative-error":
        # -99 can be both a missing flux and, as an error, the marker of a limit.
        missing = [value for value in table.options.missing if not str(value).startswith("-")]
        table = replace(table, options=replace(table.options, missing=missing))
    return table.read_numbers(group.error)


def _drop_sentinels(values: Values, group: ColumnGroup) -> None:
    convention, flux, error = group.convention, values.flux, values.error
    low, high = convention.missing
    is_missing = (low <= flux) & (flux <= high)
    match convention.negative_error:
        case "noise":
            error[(low <= error) & (error <= high)] = np.nan
        case "absolute":
            np.abs(error, out=error)
        case "missing":
            is_missing |= error <= 0
    if convention.zero_error_is_missing:
        is_missing |= error == 0
    values.drop_entries(is_missing)


def _apply_quality(table: RawTable, group: ColumnGroup, values: Values) -> int:
    """Mark the limits in an archive's quality column, and drop and count the rejected fluxes."""
    if not group.quality:
        return 0
    convention, index = group.convention, group.quality_index
    flags = table.read_strings(group.quality)
    if convention.name == "lephare":
        context = flags.cast(pl.Int64, strict=False).fill_null(0).to_numpy()
        is_rejected = (context > 0) & ((context >> int(index or 0)) & 1 == 0)
    else:
        flags = flags if index is None else flags.str.slice(index, 1)
        is_limit, is_rejected = (
            flags.str.contains(f"^(?:{pattern})$").fill_null(False).to_numpy()
            if pattern
            else np.zeros(len(table), bool)
            for pattern in (convention.limit_flags, convention.rejected_flags)
        )
        values.is_limit |= is_limit
        values.error[is_limit] = np.nan
    return 0 if table.options.keep_flagged else values.drop_entries(is_rejected)


def _reject_placeholders(
    table: RawTable, group: ColumnGroup, values: Values, is_magnitude: BoolArray
) -> None:
    """Besides -99 and the like, reject integer or repeated negative fluxes that have no error."""
    flux = values.flux
    is_suspect = (flux < 0) & ~(values.error > 0) & ~values.is_limit
    distinct, counts = np.unique(flux[is_suspect], return_counts=True)
    is_suspect &= np.isin(flux, distinct[(counts > 1) | (distinct % 1 == 0)])
    table.reject_placeholders(group.flux, flux, is_magnitude, is_suspect)


def _read_marked_fluxes(
    table: RawTable, group: ColumnGroup, is_magnitude: BoolArray
) -> tuple[Float64Array, BoolArray, BoolArray]:
    """Return the fluxes, and masks of the upper and lower limits that a sign or a flag marks."""
    is_flagged = np.zeros(len(table), bool)
    cells, signs = table.frame[group.flux], None
    if cells.dtype == pl.String and cells.str.contains("[<>≤≲≥≳]").any():
        cells = table.read_strings(group.flux).str.replace_many(list("≤≲≥≳"), list("<<>>"))
        signs = cells.str.extract("^([<>])")
        flux = table.read_numbers(group.flux, cells.str.replace(r"^[<>]=?\s*", ""))
    else:
        flux = table.read_numbers(group.flux)
    if group.limit:
        flags = table.read_strings(group.limit).str.to_lowercase().str.strip_suffix(".0")
        table.reject_rows(
            ~flags.is_in([*_UPPER, *_NOT_UPPER, "<", ">"]),
            group.limit,
            "does not say whether the flux is a limit. Use <, true or 1 for a limit.",
        )
        is_flagged = flags.is_in(_UPPER).fill_null(False).to_numpy(writable=True)
        signs = flags if signs is None else signs.fill_null(flags)
    if signs is None:
        return flux, is_flagged, is_flagged.copy()
    is_below, is_above = (signs.eq_missing(sign).to_numpy() for sign in "<>")
    is_upper = is_flagged | np.where(is_magnitude, is_above, is_below)
    return flux, is_upper, np.where(is_magnitude, is_below, is_above)


def _apply_limit_convention(table: RawTable, group: ColumnGroup, values: Values) -> None:
    """Decode limits marked by zeros, blanks or signs, and reject any that is not declared."""
    assert group.error
    flux, error, limits = values.flux, values.error, _get_limit_convention(table, group)
    is_negative = (error < 0) & ~np.isnan(flux) & ~values.is_limit
    in_error = {"zero-flux": (flux == 0) & (error > 0), "blank-flux": np.isnan(flux) & (error > 0)}
    if limits in in_error:
        is_moved = in_error.pop(limits)
        flux[is_moved], error[is_moved] = error[is_moved], np.nan
        values.is_limit |= is_moved
    if limits == "negative-error":
        values.is_limit |= is_negative
        if group.convention.negative_error == "noise":
            error[is_negative] *= -1
    else:
        table.reject_placeholders(group.error, np.where(is_negative, error, np.nan))
        table.reject_rows(
            is_negative,
            group.error,
            "is negative. If that marks a limit, give --limits negative-error or --format.",
            Remedy("limits", "negative-error"),
        )
    if limits == "blank-error":
        values.is_limit |= np.isnan(error)
    if limits is None and normalize_heading(group.flux) != "fluxjy" and not group.convention.flux:
        for name, is_ambiguous in in_error.items():
            table.reject_rows(
                is_ambiguous,
                group.flux,
                f"has an error beside it. If that is an upper limit, give --limits {name} with "
                "--limit-sigma; to read the values literally, give --limits none.",
                Remedy("limits", name),
            )
