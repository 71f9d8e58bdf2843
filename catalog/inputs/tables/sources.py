"""Open a path or an in-memory table, detecting the format from the content."""

import gzip
import io
import json
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatch
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from sedcat.inputs.headings import parse_stated_unit
from sedcat.inputs.options import ReadOptions
from sedcat.inputs.progress import track_progress
from sedcat.inputs.storage import compute_origin
from sedcat.inputs.summary import format_list
from sedcat.inputs.tables.raw import RawTable
from sedcat.inputs.tables.text import read_text
from sedcat.schemas.errors import SedcatError

MAX_FILE_BYTES = 2**30
BLOCK_CHARACTERS = 2**22
_MAX_CELL_LINES = 100
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_KEYWORD = re.compile(r"(\w+)\s*[:=]\s*(.+?)[\s,;]*")
_NOT_DATA = re.compile(
    r"^[.~]|^readme|^thumbs\.db$|^desktop\.ini$|\.(md|pdf|png|jpe?g|e?ps)$|~$", re.I
)


def read_table(source: Any, options: ReadOptions | None = None) -> RawTable:
    """`source` is a path, or a polars, pandas, Arrow or astropy table."""
    options = options or ReadOptions()
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    display_path = str(path or "table")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            table = _from_file(path, options) if path else _from_memory(source)
    except SedcatError as error:
        raise SedcatError(f"{display_path}: {error}") from None
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise SedcatError(f"{display_path}: cannot be read: {error.strerror}.") from None
        # The underlying parsers raise many exception types on a corrupt file.
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise SedcatError(f"{display_path}: damaged, or not a table ({cause}).") from error
    table.display_path, table.options = display_path, options
    # polars interprets these names as selectors.
    table.frame.columns = [re.sub(r"^(\*|\^.*\$)$", r"\1_", name) for name in table.frame.columns]
    if path:
        table.source = os.fsencode(path.name).decode(errors="replace")
        table.origin = compute_origin(path, options.hdu or options.sheet)
    for match in filter(None, map(_KEYWORD.fullmatch, table.comments)):
        table.keywords.setdefault(match[1].upper(), match[2].strip("'\""))
    if not len(table):
        raise table.make_error("there are no rows of data.")
    return table


def expand_sources(sources: Iterable[Any]) -> list[Any]:
    """Expand directories recursively into their data files, and flatten lists."""
    found = []
    for source in sources:
        if isinstance(source, list | tuple):
            found += expand_sources(source)
        elif isinstance(source, str | os.PathLike) and Path(source).expanduser().is_dir():
            directory = Path(source).expanduser()
            files = [
                path
                for path in sorted(directory.rglob("*"))
                if path.is_file()
                and not any(map(_NOT_DATA.search, path.relative_to(directory).parts))
            ]
            if not files:
                raise SedcatError(f"{directory}: the directory contains no data files.")
            found += files
        else:
            found.append(source)
    return found


def read_each[T](sources: list[Any], read: Callable[[Any], T]) -> list[T]:
    """Read every source, or raise one error that lists the failures by cause."""
    results = []
    paths_by_cause: dict[str, list[str]] = {}
    for source in track_progress("Reading", sources, min_steps=100):
        try:
            results.append(read(source))
        except SedcatError as error:
            if len(sources) == 1:
                raise
            display_path, _, cause = str(error).partition(": ")
            paths_by_cause.setdefault(cause, []).append(display_path)
    if paths_by_cause:
        lines = [
            f"  {format_list(where, 3 if len(where) == len(sources) else len(where))}: {cause}"
            for cause, where in paths_by_cause.items()
        ]
        count = f"{len(sources) - len(results):,} of {len(sources):,} files"
        raise SedcatError("\n".join([f"Nothing was added: {count} cannot be read.", *lines]))
    return results


def _from_memory(source: Any) -> RawTable:
    package = type(source).__module__.partition(".")[0]
    if package == "astropy":
        from sedcat.inputs.tables.astro import from_astropy

        return from_astropy(source, "astropy table")
    if package == "pandas":
        named_index = any(name is not None for name in source.index.names)
        source = source.reset_index(drop=not named_index).rename(columns=str)
        mixed = [name for name, dtype in source.dtypes.items() if dtype == "object"]
        scalars = [name for name in mixed if source[name].map(lambda c: isinstance(c, str)).any()]
        return RawTable(pl.from_pandas(source.astype(dict.fromkeys(scalars, "string"))), "pandas")
    if package == "pyarrow":
        units = {f.name: (f.metadata or {}).get(b"unit", b"").decode() for f in source.schema}
        stated = {name: unit for name, text in units.items() if (unit := parse_stated_unit(text))}
        return RawTable(pl.DataFrame(source), "Arrow", units=stated)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return RawTable(source.lazy().collect(), "polars")
    raise SedcatError(
        f"expected a path or a polars, pandas, Arrow or astropy table, not {type(source).__name__}."
    )


def _from_file(path: Path, options: ReadOptions) -> RawTable:
    _check_size(path.stat().st_size)
    with path.open("rb") as file:
        is_gzip = file.peek(2)[:2] == b"\x1f\x8b"
        stream = io.BufferedReader(gzip.GzipFile(fileobj=file)) if is_gzip else file
        head = stream.peek(4096)[:4096]
        if head.startswith((*_WORKBOOK_MAGIC, b"PAR1", b"SIMPLE  =")) or b"<VOTABLE" in head:
            return _from_binary(_read_bytes(stream), options)
        try:
            text = io.TextIOWrapper(stream, options.encoding)
        except LookupError:
            raise SedcatError(f"--encoding {options.encoding!r} is not an encoding.") from None
        return _from_text(_iter_blocks(text), path, options)


def _check_size(n_bytes: int) -> None:
    if n_bytes > MAX_FILE_BYTES:
        raise SedcatError(f"over the limit of {MAX_FILE_BYTES / 2**30:g} GiB for a file. Split it.")


def _read_bytes(stream: BinaryIO) -> bytes:
    data = io.BytesIO()
    while chunk := stream.read(2**20):
        data.write(chunk)
        _check_size(data.tell())
    return data.getvalue()


def _from_binary(data: bytes, options: ReadOptions) -> RawTable:
    if data.startswith(b"PAR1"):
        import pyarrow.parquet as pq

        return replace(_from_memory(pq.read_table(io.BytesIO(data))), format="Parquet")
    if data.startswith(_WORKBOOK_MAGIC):
        from sedcat.inputs.tables.workbook import convert_sheet_to_text

        table = read_text([convert_sheet_to_text(data, options.sheet)], options)
        return replace(table, format="workbook", row_noun="row")
    from sedcat.inputs.tables import astro

    read = astro.read_fits if data.startswith(b"SIMPLE") else astro.read_votable
    return read(data, options.hdu)


def _iter_blocks(stream: io.TextIOWrapper) -> Iterator[str]:
    """Yield blocks of whole lines, which do not end inside a quoted cell."""
    advice = "Save it as UTF-8, or name its encoding, as in --encoding cp1252 or utf-16."
    n_characters = 0
    try:
        while block := stream.read(BLOCK_CHARACTERS):
            lines = [block, stream.readline(MAX_FILE_BYTES)]
            n_quotes = block.count('"') + lines[1].count('"')
            while n_quotes % 2 and lines[-1] and len(lines) < _MAX_CELL_LINES:
                lines.append(stream.readline(MAX_FILE_BYTES))
                n_quotes += lines[-1].count('"')
            block = "".join(lines)
            _check_size(n_characters := n_characters + len(block))
            if "\0" in block:
                raise SedcatError(f"not text, since it holds NUL bytes. {advice}")
            yield block
    except UnicodeError as error:
        encoding = stream.encoding.removesuffix("-sig")
        raise SedcatError(f"not {encoding} text ({error}). {advice}") from None


def _from_text(blocks: Iterator[str], path: Path, options: ReadOptions) -> RawTable:
    first = next(blocks, "")
    head = first[:200_000]
    blocks = chain(
        [first], track_progress("Reading", blocks, path.stat().st_size // BLOCK_CHARACTERS)
    )
    if "\\begin{deluxetable" in head:
        from sedcat.inputs.tables.latex import read_deluxetable

        return read_deluxetable("".join(blocks))
    is_ecsv, is_cds = head.startswith("# %ECSV"), "Byte-by-byte Description" in head
    is_ipac = "\n|" in f"\n{head}" and re.search(r"^\|.*\|\s*\n[ \t]*[^|\s]", head, re.M)
    description = None if is_ecsv or is_cds or is_ipac else _find_cds_description(path)
    if not (is_ecsv or is_cds or is_ipac or description):
        return _apply_csv_metadata(read_text(blocks, options), path)
    from sedcat.inputs.tables import astro

    if description:
        return astro.read_cds(chain([description], blocks))
    return (astro.read_ecsv if is_ecsv else astro.read_cds if is_cds else astro.read_ipac)(blocks)


def _find_cds_description(path: Path) -> str | None:
    """Return the byte-by-byte description of `path` from a CDS ReadMe beside it."""
    readme = path.with_name("ReadMe")
    if not readme.is_file():
        return None
    rule = r"[-=]{10,}\s*\n"
    pattern = rf"Byte-by-byte Description of file:(.*)\n{rule}.*\n{rule}(?s:.*?)\n{rule}"
    for match in re.finditer(pattern, readme.read_text("latin-1") + "\n", re.I):
        if any(fnmatch(path.name.removesuffix(".gz"), n) for n in re.split(r"[\s,]+", match[1])):
            return match[0]
    return None


def _apply_csv_metadata(table: RawTable, path: Path) -> RawTable:
    """Read the W3C CSV metadata file that `sedcat export` writes, and undo its formula guard."""
    metadata = path.with_name(f"{path.name}-metadata.json")
    if not metadata.is_file():
        return table
    for column in json.loads(metadata.read_bytes()).get("tableSchema", {}).get("columns", []):
        if (name := str(column.get("titles"))) in table.frame:
            table.descriptions[name] = str(column.get("dc:description", ""))
            if unit := parse_stated_unit(str(column.get("schema:unitText", ""))):
                table.units[name] = unit
    table.frame = table.frame.select(pl.all().str.replace(r"^'([-+=@\t\r])", "$1"))
    return table
