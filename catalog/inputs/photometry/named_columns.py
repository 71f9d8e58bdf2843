"""Classify the columns of a wide table as fluxes or ancillary data, by heading and unit."""

import re

import polars as pl

from sedcat.inputs import units
from sedcat.inputs.conventions import (
    Convention,
)
from sedcat.inputs.diagnostics import Remedy
from sedcat.inputs.headings import INSTRUMENT_PATTERN, parse_heading
from sedcat.inputs.photometry.bands import BandResolver, parse_wavelength
from sedcat.inputs.photometry.groups import ColumnGroup, get_error_overrides, get_limit_flags
from sedcat.inputs.photometry.pairing import find_companions, is_error_heading, list_labels
from sedcat.inputs.quantities import is_z_band
from sedcat.inputs.tables.raw import RawTable

_MAGNITUDE = re.compile(r"(ab|vega)?mag|mpro$", re.I)
_OBJECT_ROLES = ("object", "alias", "ra", "dec", "distance", "ebv", "unit")
_BAND_HEADING = re.compile(r"flux|fnu|mag|^(?:[fs]_?\d+(?:\.\d+)?\D*|[ubvgrizyjhk]|ks)$", re.I)
_ANCILLARY_HEADING = re.compile(
    r"snr|s/n|chi|^log|^lg|dist|sep|(?<!2)(?<!two)mass|m_?(star|bh|dust)|sfr|lum|^l_?(t?ir|bol|x)"
    r"|ebv|^a_?[ubvgrizjhk]$|extin|radius|^r_?(e|eff|\d0)$|size|maj|ratio|angle|fwhm|mjd|date|time"
    r"|cov|weight|frac|prob|class|type|_(image|world)$|^[eg]l(on|at)$|vel|lim$|depth|^pm|plx|parallax|^n[a-z]?$|^n_"
    r"|^[a-z]\d?-[a-z]\d?$|colou?r|index|alpha|beta|^_|ivar|trans|^(ra|de|dec)[\W_]|^z_?(spec|ph)",
    re.I,
)


def find_named_groups(
    table: RawTable, conventions: list[Convention], bands: BandResolver, claimed: list[ColumnGroup]
) -> list[ColumnGroup]:
    """Return the groups, resolved or not, among the columns that no archive convention claims."""
    overrides = get_error_overrides(table)
    excluded = {table.find_column("object"), *overrides.values()}
    excluded |= {column for group in claimed for column in group.list_columns()}
    headings = [heading for heading in table.frame.columns if heading not in excluded]
    companions, paired = find_companions(headings)
    ignored = "|".join(c.ignore for c in conventions if c.ignore)
    groups: list[ColumnGroup] = []
    unclassified: list[ColumnGroup] = []
    for heading in headings:
        labels = (*list_labels(table.synonyms.get(heading, heading)), *list_labels(heading))
        labels = tuple(dict.fromkeys(labels))
        is_declared = heading in overrides or bool(bands.get_mapping(*labels))
        is_excluded = (
            heading in paired or re.fullmatch(ignored, heading, re.I) or _has_role(table, heading)
        )
        if is_excluded and not (heading in overrides or bands.get_mapping(heading)):
            continue
        if not table.get_unit(heading) and (system := _MAGNITUDE.search(heading)):
            table.units[heading] = units.normalize_unit(f"{system[1] or ''}mag")
        columns = companions.get(heading, {})
        group = ColumnGroup(
            flux=heading,
            convention=conventions[0],
            labels=labels,
            error=overrides.get(heading, columns.get("error")),
            inverse_variance=columns.get("inverse_variance"),
            limit=columns.get("limit") or get_limit_flags(table, columns.get("quality")),
            sigma=columns.get("sigma"),
        )
        if is_declared or bands.resolve_labels(*labels):
            groups.append(group)
        elif _can_be_flux(table, heading):
            is_band = group.error or _is_band_like(table, group)
            (groups if is_band else unclassified).append(group)
    _require_positional_errors(table, groups, unclassified)
    # Without units or an archive's conventions, other numeric columns may be misspelt bands.
    if claimed or any(table.get_unit(g.flux) for g in groups):
        return groups
    has_errors = table.has_header and all(g.error or g.inverse_variance for g in groups)
    return groups if groups and has_errors else groups + unclassified


def _has_role(table: RawTable, heading: str) -> bool:
    """Whether the column describes the object, as its position and redshift do."""
    if heading in table.options.columns.values():
        return True
    role = str(parse_heading(heading)[0])
    if role.startswith("redshift"):
        return not is_z_band(table, heading)
    return role in _OBJECT_ROLES


def _can_be_flux(table: RawTable, heading: str) -> bool:
    unit, cells = table.get_unit(heading), table.frame[heading].head(10_000)
    if (unit and not units.is_flux_unit(unit)) or is_error_heading(heading):
        return False
    if cells.dtype == pl.String:
        is_numeric = cells.str.contains(r"^\s*[-−<>]?\s*[\d.,]+([eE][-+]?\d+)?\s*$").any()
    else:
        is_numeric = cells.dtype.is_numeric()
    is_flux_density = unit is not None and "mag" not in unit
    return is_numeric and (is_flux_density or not _ANCILLARY_HEADING.search(heading))


def _is_band_like(table: RawTable, group: ColumnGroup) -> bool:
    return bool(table.get_unit(group.flux)) or any(
        _BAND_HEADING.search(label) or INSTRUMENT_PATTERN.search(label) or parse_wavelength(label)
        for label in group.labels
    )


def _require_positional_errors(
    table: RawTable, groups: list[ColumnGroup], unclassified: list[ColumnGroup]
) -> None:
    """Without a header, an unassigned column after a flux is probably its error."""
    if table.has_header:
        return
    following = dict(zip(table.frame.columns, table.frame.columns[1:], strict=False))
    unassigned = {group.flux for group in unclassified}
    declared = get_error_overrides(table)
    remedies = [
        Remedy("error_columns", following[group.flux], group.flux)
        for group in groups
        if group.flux not in declared and following.get(group.flux) in unassigned
    ]
    if remedies:
        flux, error = remedies[0].key, remedies[0].value
        raise table.make_error(
            f"column {error} may be the error of column {flux}. Give --error-column "
            f"{flux}={error}, or --error-column {flux}='' if that flux has none.",
            remedies=remedies,
        )
