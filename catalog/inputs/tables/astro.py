"""The formats that astropy reads: FITS, VOTable, ECSV, IPAC and CDS."""

import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from astropy.io import ascii, fits, votable
from astropy.table import Table

from sedcat.inputs.headings import parse_heading, parse_stated_unit
from sedcat.inputs.summary import format_list
from sedcat.inputs.tables.raw import RawTable
from sedcat.schemas.errors import SedcatError

# Endings of the IVOA spectrum model's utypes.
_UTYPE_ROLES = {
    "data.spectralaxis.value": "wavelength",
    "data.fluxaxis.value": "flux",
    "data.fluxaxis.accuracy.staterror": "error",
    "data.fluxaxis.quality": "quality",
}
_UCD_ROLES = {
    "meta.id;meta.main": "object",
    "pos.eq.ra;meta.main": "ra",
    "pos.eq.dec;meta.main": "dec",
}
_BYTE_RANGE = re.compile(r"\s*\d+(\s*-\s*\d+)?\s+[AIFE]\d")


def from_astropy(table: Any, format: str) -> RawTable:
    table = Table(table, copy=False)
    raw = RawTable(pl.DataFrame([_to_series(name, table[name]) for name in table.colnames]), format)
    for name, column in table.columns.items():
        if unit := parse_stated_unit(str(getattr(column, "unit", None) or "")):
            raw.units[name] = unit
        raw.descriptions[name] = column.info.description or ""
    for key, value in {**table.meta, **table.meta.get("keywords", {})}.items():
        value = value.get("value") if isinstance(value, dict) else value
        if isinstance(value, str | int | float):
            # IPAC leaves a keyword's comment attached to its value.
            raw.keywords[key.upper()] = re.sub(r"\s+/ .*", "", str(value)).strip("'\" ")
    raw.comments = [str(line) for line in table.meta.get("comments", [])]
    return raw


def _to_series(name: str, column: Any) -> pl.Series:
    values, mask = np.asarray(column), np.ma.getmaskarray(column)
    if values.dtype.kind == "S":
        values = np.char.decode(values, "utf-8")
    if values.dtype.kind == "O":
        cells: list[Any] = [None if m else c for c, m in zip(values, mask, strict=True)]
        arrays = [np.ma.filled(c.astype(float), np.nan) if np.ndim(c) else c for c in cells]
        return pl.Series(name, arrays, strict=False)
    values = values.astype(values.dtype.newbyteorder("="))
    if values.ndim > 1:
        values = np.where(mask, np.nan, values) if mask.any() else values
        return pl.Series(name, values.reshape(len(values), -1)).arr.to_list()
    return pl.Series(name, values).scatter(np.flatnonzero(mask), None)


def read_fits(data: bytes, hdu: int | None) -> RawTable:
    with fits.open(io.BytesIO(data)) as hdus:
        if "COL01DEF" in hdus[0].header:
            raw = _read_cassis(hdus[0])
        else:
            chosen = hdus[_choose_table(hdus, hdu)]
            if isinstance(chosen, fits.TableHDU):
                raw = _read_ascii_hdu(chosen)
            else:
                raw = from_astropy(Table.read(chosen, unit_parse_strict="silent"), "FITS table")
            # As written: astropy's FITS syntax knows neither `microns` nor `ABmag`.
            stated = {
                column.name: parse_stated_unit(column.unit or "") for column in chosen.columns
            }
            raw.units = {name: unit for name, unit in stated.items() if unit}
        primary = {key: str(value).strip() for key, value in hdus[0].header.items()}
        raw.keywords = primary | raw.keywords
    return raw


def _read_ascii_hdu(hdu: Any) -> RawTable:
    """Keep the cells as text: astropy reads a blank number as zero, and fails on VizieR's `---`."""
    records, columns = np.asarray(hdu.data), []
    for column in hdu.columns:
        cells = _to_series(column.name, records[column.name]).str.strip_chars()
        if column.null is not None:
            cells = cells.replace(str(column.null).strip(), None)
        if column.bscale is not None or column.bzero is not None:
            cells = cells.cast(pl.Float64, strict=False) * (column.bscale or 1) + (
                column.bzero or 0
            )
        columns.append(cells)
    keywords = {key: str(value).strip() for key, value in hdu.header.items()}
    return RawTable(pl.DataFrame(columns), "FITS table", keywords=keywords)


def _choose_table(hdus: Any, hdu: int | None) -> int:
    tables = [i for i, h in enumerate(hdus) if isinstance(h, fits.BinTableHDU | fits.TableHDU)]
    if not tables:
        raise SedcatError("the FITS file holds no table. Save the data as a table of columns.")
    if hdu in tables:
        return hdu
    scores = {i: len({parse_heading(n)[0] for n in hdus[i].columns.names} - {None}) for i in tables}
    best = [index for index in tables if scores[index] == max(scores.values())]
    if len(best) > 1 or hdu is not None:
        choices = format_list((f"{index} ({hdus[index].name})" for index in tables), 12)
        raise SedcatError(f"the file's tables are in HDUs {choices}. Choose one with --hdu.")
    return best[0]


def _read_cassis(hdu: Any) -> RawTable:
    """An image with a row for each wavelength. Its third column is the total error."""
    names = [hdu.header.get(f"COL{n:02d}DEF", "").strip() for n in (1, 2, 3)]
    if [parse_heading(name)[0] for name in names] != ["wavelength", "flux", "error"]:
        raise SedcatError(f"a CASSIS image should start with wavelength, flux, error, not {names}.")
    frame = pl.DataFrame(
        hdu.data[:, :3].astype(float), ["wavelength", "flux", "error"], orient="row"
    )
    unit = parse_stated_unit(hdu.header.get("BUNIT", ""))
    units = {"wavelength": "um"} | ({"flux": unit} if unit else {})
    return RawTable(frame, "CASSIS FITS", units=units)


def read_votable(data: bytes, number: int | None) -> RawTable:
    document = votable.parse(io.BytesIO(data), verify="ignore", unit_format="generic")
    tables = list(document.iter_tables())
    if not (1 <= number <= len(tables) if number else len(tables) == 1):
        raise SedcatError(f"the VOTable holds {len(tables)} tables. Choose one with --hdu, from 1.")
    tables = tables[(number or 1) - 1 :]
    raw = from_astropy(tables[0].to_table(use_names_over_ids=True), "VOTable")
    for field, name in zip(tables[0].fields, raw.frame.columns, strict=True):
        role = _UTYPE_ROLES.get(_get_utype(field)) or _UCD_ROLES.get((field.ucd or "").lower())
        if role and not (
            role == "object" and any(parse_heading(n)[0] == role for n in raw.frame.columns)
        ):
            raw.roles[role] = name
    for param in tables[0].iter_fields_and_params():
        if isinstance(param, votable.tree.Param):
            key = "OBJECT" if _get_utype(param) == "target.name" else param.name.upper()
            raw.keywords[key] = str(param.value)
    return raw


def _get_utype(element: Any) -> str:
    return str(element.utype or "").lower().split(":")[-1].removeprefix("spectrum.")


def _read_in_blocks(
    header: list[str], rows: list[str], blocks: Iterator[str], format: str
) -> RawTable:
    """Parse `rows`, then each of `blocks`, under `header`: astropy needs 30 bytes per character."""
    parts = []
    for lines in chain([rows], (block.split("\n") for block in blocks)):
        if lines := [line for line in lines if line.strip()]:
            table = ascii.read([*header, *lines], format=format.lower(), guess=False)
            parts.append(from_astropy(table, format))
    if not parts:
        raise SedcatError("the file has a header but no rows of data.")
    parts[0].frame = pl.concat([part.frame for part in parts], how="vertical_relaxed")
    return parts[0]


def read_ecsv(blocks: Iterator[str]) -> RawTable:
    lines = next(blocks).split("\n")
    end = next(i for i, line in enumerate(lines) if line.strip() and line[0] != "#") + 1
    return _read_in_blocks(lines[:end], lines[end:], blocks, "ECSV")


def read_ipac(blocks: Iterator[str]) -> RawTable:
    lines = next(blocks).split("\n")
    indices = [index for index, line in enumerate(lines) if line.startswith("|")]
    # CASSIS leaves the backslash off one line of its header.
    header = [line for line in lines[: indices[-1] + 1] if line.startswith(("\\", "|"))]
    return _read_in_blocks(header, lines[indices[-1] + 1 :], blocks, "IPAC")


def read_cds(blocks: Iterator[str]) -> RawTable:
    lines = next(blocks).split("\n")
    comments = [line[1:] for line in lines if line.startswith("#")]
    if any("Byte-by-byte" in line for line in comments):
        # IDEOS comments out the description, and puts notes between it and the data.
        rule = "-" * 80
        head = ["Byte-by-byte Description of file: table", rule, "Bytes Format Units Label", rule]
        data = [line for line in lines if not line.startswith("#")]
        lines = [*head, *filter(_BYTE_RANGE.match, comments), rule, *data]
    end = max(i for i, line in enumerate(lines) if line.startswith(("-" * 10, "=" * 10))) + 1
    raw = _read_in_blocks(lines[:end], lines[end:], blocks, "CDS")
    raw.comments = [line.strip() for line in comments]
    return raw
