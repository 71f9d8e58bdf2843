"""FITS binary table writer. astropy builds the header, and rows are streamed after it."""

from pathlib import Path
from textwrap import wrap
from typing import Any

import numpy as np
import polars as pl
from astropy import units
from astropy.io import fits
from astropy.table import meta, serialize

from sedcat.outputs.export.dataset import Dataset, to_astropy
from sedcat.outputs.export.text import to_ascii, transliterate_series
from sedcat.outputs.sql.display import deduplicate_names
from sedcat.schemas.errors import SedcatError

_BLOCK_BYTES = 2880
_MAX_COLUMNS = 999
_CODES = {"Boolean": "L", "Int16": "I", "Int32": "J", "Int64": "K", "Float32": "E", "Float64": "D"}
_NULLS = {"I": -(2**15), "J": -(2**31), "K": -(2**63)}


def write_fits(data: Dataset, path: Path) -> None:
    if len(data.columns) > _MAX_COLUMNS:
        raise SedcatError(f"FITS holds at most {_MAX_COLUMNS} columns. Export to .parquet instead.")
    text_widths = data.measure_text(transliterate_series)
    names = deduplicate_names(_sanitize_name(c.name, index) for index, c in enumerate(data.columns))
    columns = fits.ColDefs(
        [_build_column(data, index, name, text_widths) for index, name in enumerate(names)]
    )
    layout = columns.dtype.newbyteorder(">")
    with path.open("wb") as out:
        out.write(fits.PrimaryHDU().header.tostring().encode())
        out.write(_build_header(data, columns).tostring().encode())
        for batch in data.iter_batches():
            rows = np.empty(batch.height, layout)
            for series, column in zip(batch, columns, strict=True):
                rows[column.name] = _encode_values(series, column)
            out.write(rows.tobytes())
        out.write(bytes(-out.tell() % _BLOCK_BYTES))


def _format_unit(unit: str) -> str | None:
    try:
        return str(units.Unit(unit).to_string("fits")) or None
    except ValueError:
        return None


def _build_column(data: Dataset, index: int, name: str, text_widths: dict[str, int]) -> fits.Column:
    column = data.columns[index]
    nullable = column.name in data.nullable
    code = _CODES.get(str(data.empty.dtypes[index])) or f"{text_widths[column.name]}A"
    if code == "L" and nullable:  # Readers convert an undefined logical to false.
        code = "I"
    null = _NULLS.get(code) if nullable else None
    return fits.Column(name, code, unit=_format_unit(column.unit), null=null)


def _sanitize_name(name: str, index: int) -> str:
    """Return an ASCII column name that fits on one header card."""
    plain = to_ascii(name)
    return plain if len(plain.replace("'", "''")) <= 64 else f"column_{index + 1}"


def _encode_values(series: pl.Series, column: fits.Column) -> Any:
    if series.dtype == pl.String:
        return transliterate_series(series).fill_null("").cast(pl.Binary).to_numpy()
    if column.null is not None:
        return series.cast(pl.Int64).fill_null(column.null).to_numpy()
    if series.dtype == pl.Boolean:
        return np.where(series.to_numpy(), ord("T"), ord("F"))
    return series.to_numpy()


def _build_header(data: Dataset, columns: fits.ColDefs) -> fits.Header:
    header = fits.BinTableHDU.from_columns(columns, name="RESULTS").header.copy()
    header["NAXIS2"] = data.n_rows
    header["LONGSTRN"] = "OGIP 1.0"
    header["CREATOR"] = data.provenance["creator"]
    header["DATE"] = data.provenance["date"]
    for number, (column, written) in enumerate(zip(data.columns, columns, strict=True), start=1):
        unit = f" [{column.unit}]" if column.unit and not written.unit else ""
        if column.description or unit:
            header[f"TCOMM{number}"] = to_ascii(column.description + unit)
    for line in wrap(to_ascii(data.origin), 70):
        header.add_history(line)
    header.extend(("COMMENT", line) for line in _build_astropy_comments(data, columns))
    return header


def _build_astropy_comments(data: Dataset, columns: fits.ColDefs) -> list[str]:
    """Return the comments from which astropy restores metadata and logarithmic units."""
    table = to_astropy(data.empty, data.columns, dict(data.provenance))
    table.rename_columns(table.colnames, columns.names)
    table.meta["__serialized_columns__"] = {
        written.name: {
            "__class__": "astropy.table.column.MaskedColumn",
            "data": serialize.SerializedColumn(name=written.name),
            "unit": column.unit,
        }
        for column, written in zip(data.columns, columns, strict=True)
        if column.unit and not written.unit
    }
    lines = ["--BEGIN-ASTROPY-SERIALIZED-COLUMNS--"]
    for line in meta.get_yaml_from_table(table):
        *full, last = [line[start : start + 70] for start in range(0, len(line), 70)] or [""]
        lines += [*(piece + "\\" for piece in full), last]
    return [*lines, "--END-ASTROPY-SERIALIZED-COLUMNS--"]
