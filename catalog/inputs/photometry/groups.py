"""The columns that form one measurement."""

from dataclasses import dataclass

from sedcat.inputs.conventions import (
    Convention,
)
from sedcat.inputs.tables.raw import RawTable


@dataclass(frozen=True, kw_only=True)
class ColumnGroup:
    """The columns that give one measurement per row."""

    flux: str
    convention: Convention
    labels: tuple[str, ...] = ()
    """The names of the group's band. Empty in a long table, where each row has its own."""
    band: str | None = None
    wavelength: str | None = None
    error: str | None = None
    inverse_variance: str | None = None
    limit: str | None = None
    sigma: str | None = None
    quality: str | None = None
    quality_index: int | None = None
    """The band's character in `quality`, or its bit in a LePhare context."""
    has_own_unit: bool = False
    """The file's or the archive's unit applies, and `--flux-unit` is for other columns."""

    def list_columns(self) -> list[str]:
        return [value for value in vars(self).values() if isinstance(value, str)]


def get_limit_flags(table: RawTable, heading: str | None) -> str | None:
    """Return `heading` if this column of flags unambiguously marks limits."""
    if heading is None:
        return None
    flags = table.read_strings(heading).unique().str.to_lowercase()
    return heading if flags.is_in(["<", ">", "ul", "upper"]).any() else None


def get_error_overrides(table: RawTable) -> dict[str, str | None]:
    return {
        str(table.resolve_column_name(flux)): table.resolve_column_name(error)
        for flux, error in table.options.error_columns.items()
    }
