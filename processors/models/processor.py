"""Computes the built-in libraries that the models use."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sedcat import queries
from sedcat.processors.contract import Fetch, Job, Processor, Rows
from sedcat.processors.models import BUILTIN_LIBRARIES, BUILTIN_LIBRARY_KINDS
from sedcat.processors.models.panchromatic import GRID_LIBRARY_KINDS, locate_grids
from sedcat.schemas.tables import libraries as tables

if TYPE_CHECKING:
    import pyarrow as pa

    from sedcat.schemas.settings.root import Settings


def get_scopes(settings: Settings) -> dict[str, Any]:
    """No setting changes a built-in library."""
    return {
        name: {"kind": BUILTIN_LIBRARY_KINDS[name]} if name in BUILTIN_LIBRARY_KINDS else {}
        for name in settings.list_libraries()
        if name in BUILTIN_LIBRARIES
    }


def plan_jobs(pending: pa.Table, fetch: Fetch, settings: Settings) -> Iterator[Job]:
    for row in pending.to_pylist():
        if row["library"] in GRID_LIBRARY_KINDS:
            locate_grids(row["library"])  # Stops the run with installation instructions.
        yield Job(row["key"], (row["library"],), seconds=0.1)


def compute_rows(name: str) -> Rows:
    from sedcat.processors.emulators.library import to_library_rows
    from sedcat.processors.models.libraries import build_builtin_library

    return to_library_rows(build_builtin_library(name))


BUILTINS = Processor(
    name="builtins",
    version=2,
    step="emulators",
    tables=(
        tables.LIBRARIES,
        tables.LIBRARY_SEDS,
    ),
    get_scopes=get_scopes,
    expected_query=queries.read_query("expected", "builtins"),
    pending_query=queries.read_query("pending", "builtins"),
    plan_jobs=plan_jobs,
    compute_rows=compute_rows,
)
