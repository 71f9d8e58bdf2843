"""Looks up a library's current emulator."""

import pyarrow as pa

from sedcat import queries
from sedcat.processors.models import BUILTIN_LIBRARIES
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.store.snapshot import Snapshot


def fetch_emulator_rows(snapshot: Snapshot, library: str) -> pa.Table:
    """Return the input of `Emulator.from_rows`. Raise `SedcatError` if it is not trained."""
    rows = snapshot.fetch_rows(
        "SELECT library, result_key, state, reason FROM internal.work WHERE processor = 'emulators'"
    )
    status_by_library = {name: rest for name, *rest in rows}
    if library not in status_by_library:
        hint = (
            suggest_names(library, status_by_library)
            or f" It has {', '.join(sorted(status_by_library))}."
        )
        if library in BUILTIN_LIBRARIES:
            hint = " A built-in one is computed once a model in sedcat.toml uses it."
        raise SedcatError(f"The catalogue has no library {library!r}.{hint}")
    key, state, reason = status_by_library[library]
    if state == "pending":
        raise SedcatError(
            f"The emulator of {library!r} is not trained. Run `sedcat run CAT --only emulators`."
        )
    if state != "done":
        raise SedcatError(f"The emulator of {library!r} could not be trained: {reason}")
    return snapshot.fetch_arrow(queries.read_query("pending", "emulator_by_key"), key=key)
