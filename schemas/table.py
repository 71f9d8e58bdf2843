"""Types for declaring stored tables and public views."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    """`type` is a DuckDB type. `unit` is one that astropy reads, or empty for a pure number."""

    name: str
    type: str
    description: str
    unit: str = ""


OBJECT = Column("object", "VARCHAR", "Name of the object")
MODEL = Column("model", "VARCHAR", "Name of the model")
LIBRARY = Column("library", "VARCHAR", "Name of the model library")
KEY = Column("key", "VARCHAR", "Hash of everything that the row depends on")
QUANTIZATION_COLUMNS = (
    Column("codes", "SMALLINT[]", "Each value is `code_offset + code_step * code`"),
    Column("code_offset", "DOUBLE", "The value of code 0"),
    Column("code_step", "DOUBLE", "The quantisation step"),
)

BOOKKEEPING = (
    "ledger",
    "expected",
    "predecessors",
    "runs",
    "settings",
    "averages",
    "overview_cache",
)


@dataclass(frozen=True)
class Table:
    """Parquet files, seen in SQL as `stored.<name>`.

    A table with a `processor` holds results. It gains a `key` column that the runner fills.
    If it also has `labels`, it gains two public views without any SQL: `<name>`, with the
    current rows, and `<name>_history`, with all of them.
    """

    name: str
    description: str
    columns: tuple[Column, ...]
    processor: str | None = None
    """Set by the registry, from the processor that declares the table."""
    labels: tuple[Column, ...] | None = None
    """Which of OBJECT, MODEL and LIBRARY lead each row of the public views."""
    superseded: str | None = None
    """SQL condition for the rows that `compact` may drop, where the key alone does not say."""
    is_large: bool = False
    """Too large to verify before every run."""
    quantized: str | None = None
    """A FLOAT[] column of samples that is stored as integer codes. The public views decode it."""

    @property
    def accepts_user_columns(self) -> bool:
        """Whether the table accepts user-defined columns."""
        return self.name in ("objects", "overview_cache")

    @property
    def holds_inputs(self) -> bool:
        """Whether only the user can supply some rows. Imports share the built-ins' tables."""
        return self.processor in (None, "builtins") and self.name not in BOOKKEEPING

    @property
    def stored_columns(self) -> tuple[Column, ...]:
        columns = (KEY, *self.columns) if self.processor else self.columns
        return (*columns, *QUANTIZATION_COLUMNS) if self.quantized else columns


@dataclass(frozen=True)
class View:
    """A public view, defined by `queries/views/<name>.sql`.

    `columns` need only hold its columns in any order; spare ones are ignored.
    """

    name: str
    description: str
    columns: tuple[Column, ...] = ()
