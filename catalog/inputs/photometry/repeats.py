"""Resolve several measurements of one object in one band."""

import polars as pl

from sedcat.inputs.diagnostics import Remedy
from sedcat.inputs.summary import ImportSummary, format_count, format_list
from sedcat.inputs.tables.raw import RawTable

KEY = ["object", "band", "wavelength_um_32"]
VALUES = ["flux_jy_32", "error_jy_32", "limit_sigma_32"]
MAX_LISTED_CONFLICTS = 10


def add_comparison_columns(points: pl.DataFrame) -> pl.DataFrame:
    """Add the float32 columns of `KEY` and `VALUES`, which hide the rounding of unit conversion."""
    columns = pl.col("wavelength_um", "flux_jy", "error_jy", "limit_sigma")
    return points.with_columns(columns.cast(pl.Float32).name.suffix("_32"))


def describe_band(band: str | None, wavelength_um: float | None) -> str:
    return band or f"{wavelength_um:.6g} um"


def resolve_repeats(points: pl.DataFrame, table: RawTable, summary: ImportSummary) -> pl.DataFrame:
    """Drop exact duplicates, then apply the option `repeats` to the rest."""
    if points.n_unique(KEY) == len(points):
        return points
    distinct = points.unique(KEY + VALUES, keep="first", maintain_order=True)
    summary.add_tally("Rows dropped as exact repeats", len(points) - len(distinct))
    is_repeated = distinct.select(KEY).is_duplicated()
    repeated, method = distinct.filter(is_repeated), table.options.repeats
    if repeated.is_empty() or method == "keep":
        summary.add_tally("Repeated measurements kept", len(repeated))
        return distinct
    if method is None:
        raise _make_repeat_error(repeated, table)
    # Detections with errors take precedence over those without, and both over limits.
    is_limit = pl.col("limit_sigma").is_not_null()
    rank = pl.when(is_limit).then(2).otherwise(pl.col("error_jy").is_null().cast(pl.Int32))
    noise = pl.when(is_limit).then(pl.col("flux_jy") / pl.col("limit_sigma")).otherwise("error_jy")
    ranked = repeated.filter(rank == rank.min().over(KEY)).sort(noise, "flux_jy")
    combined = _average_detections(ranked) if method == "mean" else ranked
    combined = combined.unique(KEY, keep="first", maintain_order=True)
    summary.add_tally(f"Repeats merged by --repeats {method}", len(repeated) - len(combined))
    return pl.concat([distinct.filter(~is_repeated), add_comparison_columns(combined)])


def _average_detections(points: pl.DataFrame) -> pl.DataFrame:
    """Give each detection its group's inverse-variance weighted mean and the mean's error.

    The error is scaled by the Birge ratio, sqrt(chi2 / (n - 1)), where that exceeds 1.
    """
    flux, is_detection = pl.col("flux_jy"), pl.col("limit_sigma").is_null()
    weight = (pl.col("error_jy") ** -2).fill_null(1)
    mean = (weight * flux).sum() / weight.sum()
    reduced_chi2 = (weight * (flux - mean) ** 2).sum() / (pl.len() - 1).clip(1)
    error = (reduced_chi2.clip(1) / weight.sum()).sqrt()
    has_error = is_detection & pl.col("error_jy").is_not_null()
    return points.with_columns(
        flux_jy=pl.when(is_detection).then(mean.over(KEY)).otherwise(flux),
        error_jy=pl.when(has_error).then(error.over(KEY)).otherwise("error_jy"),
    )


def _make_repeat_error(repeated: pl.DataFrame, table: RawTable) -> Exception:
    groups = repeated.group_by(KEY, maintain_order=True).agg("row")
    lines = [
        f"  {name}, {describe_band(band, um)}: {format_list(map(table.describe_row, rows))}"
        for name, band, um, rows in groups.head(MAX_LISTED_CONFLICTS).iter_rows()
    ]
    count = format_count(len(groups), "case")
    advice = "  Give --repeats mean (weighted), best (smallest error) or keep (fit them all)."
    message = [f"different values for the same object and band, in {count}:", *lines, advice]
    return table.make_error("\n".join(message), remedies=[Remedy("repeats", "mean")])
