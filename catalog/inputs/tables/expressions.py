"""Evaluate SQL expressions over a table's columns, and infer the columns' types."""

import duckdb
import polars as pl

from sedcat.inputs.headings import is_generic_identifier, parse_heading
from sedcat.inputs.summary import ImportSummary
from sedcat.inputs.tables.raw import BLANKS, RawTable
from sedcat.schemas.errors import SedcatError
from sedcat.store.snapshot import disable_progress_bar


def evaluate_sql(frame: pl.DataFrame, expressions: list[str]) -> list[pl.Series]:
    """Return one column per expression, with the rows of `frame` in order."""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        disable_progress_bar(connection)
        columns = [duckdb.SQLExpression(e).alias(f"c{i}") for i, e in enumerate(expressions)]
        result = connection.from_arrow(frame.to_arrow()).select(*columns).to_arrow_table()
    return pl.DataFrame(result).get_columns()


def select_rows(table: RawTable, summary: ImportSummary) -> None:
    """Keep the rows for which the option `where` is true."""
    if not (condition := table.options.where):
        return
    referenced = [name for name in table.frame.columns if name.casefold() in condition.casefold()]
    frame = table.frame.with_columns(infer_column_type(table, name) for name in referenced)
    try:
        [is_selected] = evaluate_sql(frame.select(referenced or pl.all()), [condition])
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0]
        raise table.make_error(
            f"--where {condition!r}: {cause} The columns are {table.describe_columns()}."
        ) from None
    if is_selected.dtype != pl.Boolean or len(is_selected) != len(table):
        raise table.make_error(f"--where {condition!r} must be true or false for each row.")
    if not is_selected.any():
        raise table.make_error(f"--where {condition!r} selects no row.")
    summary.add_tally("Rows excluded by --where", len(table) - int(is_selected.sum()))
    table.keep_rows(is_selected.fill_null(False).to_numpy())


def infer_column_type(table: RawTable, name: str) -> pl.Series:
    """Cast to a numeric or boolean type if every cell parses, and otherwise keep the text."""
    cells = table.frame[name]
    if cells.dtype == pl.Object:
        raise table.make_error(
            f"column {name!r} holds Python objects. Convert it to text or numbers."
        )
    if cells.dtype.is_float():
        return pl.Series(name, table.read_numbers(name), nan_to_null=True)
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        return cells
    text = table.read_strings(name)
    is_blank = text.str.to_lowercase().is_in([*BLANKS, *map(str, table.options.missing)])
    filled = text.set(is_blank.fill_null(False), None)
    is_identifier = parse_heading(name)[0] == "object" and not is_generic_identifier(name)
    if filled.is_null().all() or is_identifier or text.str.contains(r"^0\d").any():
        return text
    if filled.str.to_lowercase().is_in(["true", "false"]).all():
        return filled.str.to_lowercase() == "true"
    if filled.str.contains(r"^[-+−]?\d+$").all():
        integers = filled.str.replace("−", "-").cast(pl.Int64, strict=False)
        return integers if integers.null_count() == filled.null_count() else text
    try:
        return pl.Series(name, table.read_numbers(name), nan_to_null=True)
    except SedcatError:
        return text
