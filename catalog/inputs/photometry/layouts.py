"""Group the columns of a photometry table into measurements."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sedcat.inputs.conventions import (
    Convention,
    count_positional_bands,
    find_context_column,
    find_heading,
)
from sedcat.inputs.headings import normalize_heading
from sedcat.inputs.photometry.bands import SPECTRUM_LABEL, BandResolver
from sedcat.inputs.photometry.groups import ColumnGroup, get_error_overrides, get_limit_flags
from sedcat.inputs.photometry.named_columns import find_named_groups
from sedcat.inputs.photometry.pairing import find_companions, list_labels
from sedcat.inputs.summary import ImportSummary
from sedcat.inputs.tables.raw import RawTable


def find_groups(
    table: RawTable, conventions: list[Convention], bands: BandResolver, summary: ImportSummary
) -> list[ColumnGroup]:
    default = conventions[0]
    wavelength = table.find_column("wavelength") or table.find_column("rest_wavelength")
    flux = table.find_column("flux") or table.find_column("rest_flux")
    if default.layout == "named" and (table.find_column("band") or (wavelength and flux)):
        groups = [_find_long_group(table, default, bands, summary)]
    else:
        groups = _find_wide_groups(table, conventions, bands)
    bands.check_mappings_used()
    return groups


def _find_long_group(
    table: RawTable, convention: Convention, bands: BandResolver, summary: ImportSummary
) -> ColumnGroup:
    band = table.find_column("band")
    wavelength = table.find_column("wavelength") or table.find_column("rest_wavelength")
    if band:
        _select_band_rows(table, band, bool(wavelength), bands, summary)
    overrides = get_error_overrides(table)
    flux = next(iter(overrides), None) or table.find_column("flux")
    flux = flux or table.find_column("rest_flux") or table.require_column("flux")
    companions = find_companions(table.frame.columns)[0].get(flux, {})
    flags = (h for h in table.frame.columns if normalize_heading(h) in ("flag", "fluxflag"))
    return ColumnGroup(
        flux=flux,
        convention=convention,
        band=band,
        wavelength=wavelength,
        error=overrides.get(flux, _get_role(table, "error", companions)),
        inverse_variance=table.find_column("inverse_variance"),
        limit=_get_role(table, "limit", companions) or get_limit_flags(table, next(flags, None)),
        sigma=table.find_column("limit_sigma"),
    )


def _get_role(table: RawTable, role: str, companions: dict[str, str]) -> str | None:
    if role in table.options.columns:
        return table.find_column(role)
    return table.find_column(role) or companions.get(role)


def _select_band_rows(
    table: RawTable, band: str, has_wavelength: bool, bands: BandResolver, summary: ImportSummary
) -> None:
    """Drop ignored and spectrum rows. Without a wavelength column, every label must resolve."""
    present = table.read_distinct_strings(band).drop_nulls().to_list()
    ignored = [label for label in present if bands.is_ignored(label)]
    has_spectrum = has_wavelength and len(present) > 1 and SPECTRUM_LABEL in present
    for labels, reason in (
        (ignored, "Rows in ignored bands"),
        ([SPECTRUM_LABEL] * has_spectrum, "Rows of band 0, left for `add spectra`"),
    ):
        if labels:
            is_dropped = table.read_strings(band).is_in(labels).fill_null(False).to_numpy()
            summary.add_tally(reason, is_dropped.sum())
            table.keep_rows(~is_dropped)
    if not len(table):
        raise table.make_error("no rows are left once bands are ignored.")
    if not has_wavelength:
        unknown = [b for b in present if b not in ignored and not bands.resolve_labels(b)]
        bands.reject_unknown([[label] for label in unknown])


def _find_wide_groups(
    table: RawTable, conventions: list[Convention], bands: BandResolver
) -> list[ColumnGroup]:
    default = conventions[0]
    if default.layout == "named":
        groups = [g for c in conventions if c.flux for g in _iter_archive_groups(table, c)]
        groups = list({group.labels[-1].casefold(): group for group in groups[::-1]}.values())[::-1]
        groups += find_named_groups(table, conventions, bands, groups)
    else:
        groups = list(_iter_positional_groups(table, default))
    overrides = get_error_overrides(table)
    groups = [replace(g, error=overrides.get(g.flux, g.error)) for g in groups]
    groups = [group for group in groups if not bands.is_ignored(*group.labels)]
    bands.reject_unknown(
        [g.labels for g in groups if not (g.wavelength or bands.resolve_labels(*g.labels))]
    )
    if not groups:
        raise table.make_error(
            f"no fluxes among {table.describe_columns()}. Expected the columns band (or "
            "wavelength) and flux, or a column for each band, such as W1 and W1_err."
        )
    groups = _drop_redundant_groups(table, groups, bands)
    is_stated = [
        table.get_unit(group.flux) not in (None, "mag") or bool(group.convention.flux)
        for group in groups
    ]
    if all(is_stated):
        return groups
    return [replace(g, has_own_unit=own) for g, own in zip(groups, is_stated, strict=True)]


def _drop_redundant_groups(
    table: RawTable, groups: list[ColumnGroup], bands: BandResolver
) -> list[ColumnGroup]:
    """Of several columns in one filter, prefer mapped ones, then fluxes over magnitudes."""
    keys = [
        (
            getattr(bands.resolve_labels(*group.labels), "band", None) or group.flux,
            (not bands.get_mapping(*group.labels), "mag" in str(table.get_unit(group.flux))),
        )
        for group in groups
    ]
    best_ranks = dict(sorted(keys, reverse=True))
    return [g for g, (band, rank) in zip(groups, keys, strict=True) if rank == best_ranks[band]]


def _iter_archive_groups(table: RawTable, convention: Convention) -> Iterator[ColumnGroup]:
    for heading in table.frame.columns:
        if not (match := re.fullmatch(str(convention.flux), heading, re.I)):
            continue
        key, order = match[1], convention.quality_order
        templates = [convention.quality] if convention.quality else []
        quality = find_heading(table, [t.format(re.escape(key)) for t in templates])
        if order and quality:
            # WISE and 2MASS both have `ph_qual`, with different lengths.
            length = table.read_distinct_strings(quality).str.len_chars().max()
            quality = quality if length == len(order) else None
        label = convention.band.format(key)
        yield ColumnGroup(
            flux=heading,
            convention=convention,
            labels=tuple(dict.fromkeys([*list_labels(heading), label])),
            error=find_heading(table, [t.format(re.escape(key)) for t in convention.errors]),
            quality=quality,
            quality_index=order.index(key.lower()) if order else None,
        )


def _iter_positional_groups(table: RawTable, convention: Convention) -> Iterator[ColumnGroup]:
    names = iter(table.frame.columns[convention.first_flux_index :])
    context = find_context_column(table) if convention.name == "lephare" else None
    for index in range(count_positional_bands(table, convention)):
        wavelength = next(names) if convention.layout == "triples" else None
        flux, error = next(names), next(names)
        labels = [re.sub(r"_1$", "", flux)] if wavelength else list_labels(flux)
        yield ColumnGroup(
            flux=flux,
            convention=convention,
            labels=tuple(labels),
            wavelength=wavelength,
            error=error,
            quality=context,
            quality_index=index,
        )
