"""Writers for lossless formats: CSV, ECSV, Parquet and VOTable.

astropy writes each header, from a table with no rows. The rows then stream after it.
"""

import io
import json
import re
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from sedcat.outputs.export.dataset import BATCH_ROWS, Dataset, to_astropy
from sedcat.outputs.export.text import escape_xml
from sedcat.outputs.sql.display import FORMULA_PATTERN, deduplicate_names, format_csv_cell
from sedcat.schemas.table import Column

_VOTABLE_TYPES = {
    "Boolean": "boolean",
    "Int16": "short",
    "Int32": "int",
    "Int64": "long",
    "Float32": "float",
    "Float64": "double",
}
_UCDS = {"object": "meta.id;meta.main", "ra": "pos.eq.ra;meta.main", "dec": "pos.eq.dec;meta.main"}


def write_csv(data: Dataset, path: Path, metadata: Path) -> None:
    """Write CSV, with units and descriptions in a W3C CSV metadata file."""
    names = [format_csv_cell(column.name) for column in data.columns]
    with path.open("wb") as out:
        pl.DataFrame(schema=dict.fromkeys(names, pl.String)).write_csv(out)
        for batch in data.iter_batches():
            guarded = batch.with_columns(pl.col(pl.String).str.replace(FORMULA_PATTERN, "'$0"))
            guarded.write_csv(out, include_header=False)
    columns = [
        {"titles": name, "dc:description": column.description, "schema:unitText": column.unit}
        for name, column in zip(names, data.columns, strict=True)
    ]
    about = {
        "@context": "http://www.w3.org/ns/csvw",
        "url": path.name,
        "dc:title": data.caption,
        "dc:provenance": data.provenance,
        "tableSchema": {"columns": columns},
    }
    metadata.write_text(json.dumps(about, indent=2) + "\n", encoding="utf-8")


def write_ecsv(data: Dataset, path: Path) -> None:
    header = io.StringIO()
    table = to_astropy(data.empty, data.columns, data.provenance)
    table.write(header, format="ascii.ecsv", delimiter=",")
    words = pl.col(pl.Boolean).cast(pl.String).str.to_titlecase()
    with path.open("wb") as out:
        out.write(header.getvalue().encode())
        for batch in data.iter_batches():
            # Quoted, so that no row looks like a comment or a blank line.
            batch.with_columns(words).write_csv(
                out,
                include_header=False,
                quote_style="non_numeric",
                null_value='""' if batch.width == 1 else "",
            )


def write_parquet(data: Dataset, path: Path) -> None:
    """Units and descriptions are in each field's metadata, and in the form that astropy reads."""
    from astropy.table.meta import get_yaml_from_table

    table = to_astropy(data.empty, data.columns, data.provenance)
    # astropy reads a NULL string as "None", truncated to this length.
    metadata = {f"table::len::{name}": str(max(n, 4)) for name, n in data.measure_text().items()}
    metadata["table_meta_yaml"] = "\n".join(get_yaml_from_table(table))
    with pq.ParquetFile(data.spool, pre_buffer=False) as source:
        schema = source.schema_arrow.with_metadata(metadata)
        for index, column in enumerate(data.columns):
            about = {"unit": column.unit, "description": column.description}
            schema = schema.set(index, schema.field(index).with_metadata(about))
        with pq.ParquetWriter(path, schema, compression="zstd") as out:
            for batch in source.iter_batches(5 * BATCH_ROWS):
                out.write_batch(batch)


def format_cds_annotation(column: Column) -> tuple[str, str]:
    """Return the unit in CDS syntax (brackets mean log10), and the description.

    >>> format_cds_annotation(Column("l", "DOUBLE", "Luminosity", "dex(solLum)"))
    ('[solLum]', 'Luminosity')
    >>> format_cds_annotation(Column("k", "DOUBLE", "No spelling", "mag(AB)"))
    ('', 'No spelling [mag(AB)]')
    """
    from astropy import units

    if column.unit in ("", "dex"):
        return "[-]" if column.unit else "", column.description
    try:
        cds_unit = str(units.Unit(column.unit).to_string("cds"))
    except ValueError:
        return "", f"{column.description} [{column.unit}]".strip()
    return cds_unit.replace("Lsun", "solLum").replace("Msun", "solMass"), column.description


def write_votable(data: Dataset, path: Path) -> None:
    """Write VOTable 1.3: astropy cannot parse logarithmic units in later versions."""
    before, after = _build_votable_skeleton(data).rsplit("</TABLE>", 1)
    with path.open("w", encoding="utf-8") as out:
        out.write(f"{before}<DATA><TABLEDATA>\n")
        for batch in data.iter_batches():
            cells = [pl.lit(_format_votable_cells(series)) for series in batch]
            rows = "<TR><TD>" + pl.concat_str(cells, separator="</TD><TD>") + "</TD></TR>\n"
            out.write(pl.select(rows.str.join()).item())
        out.write(f"</TABLEDATA></DATA></TABLE>{after}")


def _format_votable_cells(series: pl.Series) -> pl.Series:
    cells = escape_xml(series).fill_null("")
    return cells.replace({"inf": "+Inf", "-inf": "-Inf"}) if series.dtype.is_float() else cells


def _build_votable_skeleton(data: Dataset) -> str:
    from astropy.io.votable import tree

    document = tree.VOTableFile(version="1.3")
    config = document.config | document._get_version_checks()
    # XML IDs share one namespace. Without them, astropy derives colliding IDs from the names.
    names = [*(column.name for column in data.columns), "results", *data.provenance]
    ids = deduplicate_names(re.sub(r"^(?=\d)|\W", "_", name, flags=re.ASCII) for name in names)
    table_id, *info_ids = ids[len(data.columns) :]
    table = tree.TableElement(document, ID=table_id, name="results")
    table.description = data.caption
    for index, (column, series) in enumerate(zip(data.columns, data.empty, strict=True)):
        is_text = series.dtype == pl.String
        unit, description = format_cds_annotation(column)
        field = tree.Field(
            document,
            name=column.name,
            ID=ids[index],
            datatype="unicodeChar" if is_text else _VOTABLE_TYPES[str(series.dtype)],
            arraysize="*" if is_text else None,
            unit=unit or None,
            ucd=_UCDS.get(column.name) if column.description else None,
            config=config,
        )
        field.description = description or None
        table.fields.append(field)
    resource = tree.Resource()
    resource.infos.extend(
        tree.Info(ID=info_id, name=name, value=str(value))
        for info_id, (name, value) in zip(info_ids, data.provenance.items(), strict=True)
    )
    resource.tables.append(table)
    document.resources.append(resource)
    xml = io.BytesIO()
    document.to_xml(xml)
    wrapped = re.compile("<DESCRIPTION>.*?</DESCRIPTION>", re.DOTALL)
    return wrapped.sub(lambda match: " ".join(match[0].split()), xml.getvalue().decode())
