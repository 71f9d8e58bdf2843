"""Choose the writer from the file's extension."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from sedcat.outputs.export.dataset import Dataset
from sedcat.outputs.export.files import write_atomically
from sedcat.outputs.export.graphml import write_graphml
from sedcat.outputs.sql.results import QueryResult
from sedcat.schemas.errors import SedcatError

# Writers are imported lazily, because astropy takes a second to load and CSV does not need it.
_WRITERS = {
    ".fits": "fits.write_fits",
    ".fit": "fits.write_fits",
    ".vot": "tables.write_votable",
    ".votable": "tables.write_votable",
    ".xml": "tables.write_votable",
    ".ecsv": "tables.write_ecsv",
    ".parquet": "tables.write_parquet",
    ".csv": "tables.write_csv",
    ".mrt": "cds.write_mrt",
    ".txt": "cds.write_mrt",
    ".dat": "cds.write_cds",
    ".tex": "aastex.write_aastex",
}


def get_output_paths(path: Path) -> list[Path]:
    """Return the table's path, followed by that of its metadata file, if any."""
    if path.name.lower() == "readme":
        path = path.with_name("table.dat")
    suffix = path.suffix.lower()
    if suffix not in _WRITERS and suffix != ".graphml":
        raise SedcatError(
            f"Cannot infer a format from the file name {path.name!r}. "
            f"End it with one of {' '.join(_WRITERS)} .graphml."
        )
    metadata_name = {".dat": "ReadMe", ".csv": f"{path.name}-metadata.json"}.get(suffix)
    return [path, path.with_name(metadata_name)] if metadata_name else [path]


def export(
    result: QueryResult, paths: list[Path], *, overwrite: bool, title: str, authors: str
) -> None:
    suffix = paths[0].suffix.lower()
    with write_atomically(paths, overwrite=overwrite) as written:
        if suffix == ".graphml":
            write_graphml(result, written[0])
            return
        module, _, name = _WRITERS[suffix].partition(".")
        write: Callable[..., None] = getattr(import_module(f".{module}", __package__), name)
        spool = written[0].with_name(".rows")
        flat = suffix != ".parquet"
        write(Dataset.from_result(result, spool, flat=flat, title=title, authors=authors), *written)
