"""Argument types of the public interface, and their normalisation."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypedDict

if TYPE_CHECKING:
    from distributed import Client

type PathLike = str | os.PathLike[str]
type Names = str | Iterable[str]
type Scheduler = Client | PathLike
type Detector = Literal["photon", "energy"]
type Reference = Literal["flat-fnu", "flat-nufnu", "nu-2", "rayleigh-jeans", "blackbody-10000"]
type Format = Literal["table", "csv", "json"]


class TableOptions(TypedDict, total=False):
    """Keyword arguments of every method that reads a table.

    Examples
    --------
    >>> table = pl.DataFrame({"id": ["Arp 220"], "zz": [0.018], "dist": [-99]})
    >>> catalog.add_objects(table, columns={"redshift": "zz"}, missing=[-99]).added
    1
    """

    columns: Mapping[str, str]
    """Maps a role, such as `flux`, to a column name. An empty name means no column."""
    missing: Sequence[str | float]
    """Sentinel values that mean a blank cell, such as -99."""
    decimal: str | None
    """The decimal mark, `.` or `,`, if the file is ambiguous."""
    encoding: str
    """The encoding of a text file. The default is UTF-8."""
    hdu: int | None
    """The table's HDU in a FITS file, or its number, from 1, in a VOTable or VizieR file."""
    sheet: str | None
    """The name of the sheet in a workbook."""
    where: str | None
    """An SQL condition on the table's own columns. Only the rows that meet it are read."""


def to_path(path: PathLike) -> Path:
    return Path(path).expanduser()


def to_name_list(names: Names) -> list[str]:
    """Return the distinct names, in order. A string is one name."""
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))
