"""The declaration of a processor, and the types that it exchanges with the runner.

A run calls a processor in five steps:

1. `get_scopes(settings)` selects the settings that affect its results. Each scope (a model, a
   library, or "" for all) becomes a row of `internal.scopes`.
2. `expected_query` lists the results that should exist. The runner hashes each row into a key.
3. `pending_query` joins `internal.pending` to the data that the missing results need.
4. `plan_jobs` turns those rows into jobs. A key that gets no job stays pending.
5. `compute_rows(*job.args)` runs in a worker. It raises `Skip` to leave a result out, and any other
   exception becomes a row in `failures`.

Every command imports the declarations, so a module that holds one imports numpy, pyarrow, pydantic
and heavier packages inside its functions.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from sedcat.schemas.table import Table

if TYPE_CHECKING:
    import pyarrow as pa

    from sedcat.schemas.settings.root import Settings

Rows = Mapping[str, Any]
"""For each table's name, whatever `pyarrow.table` accepts. NaN is stored as NULL."""


class Fetch(Protocol):
    """Runs `queries/pending/<name>.sql` on the commit that the pending rows came from."""

    def __call__(self, name: str, /, **parameters: Any) -> pa.Table: ...


@dataclass(frozen=True)
class Job:
    """One result to compute. The runner batches jobs, and sends shared arguments once a batch."""

    key: str
    args: tuple[Any, ...]
    seconds: float
    """Estimated time on one core, for batching, progress and the decision to start workers."""
    size: int = 1
    """The amount that it adds to `runs.n_computed`."""
    timeout: float | None = None
    """Seconds after which it is aborted and recorded as a failure."""
    notice: str | None = None
    """A message that `run` prints before it starts the job, and that `status` shows."""


@dataclass(frozen=True)
class Budget:
    """A limit on the work of one job. Changing it recomputes only the results that it limits."""

    get_limit: Callable[[Settings], int]
    get_required: Callable[[Rows], int]
    """From a job's rows: the value above which every limit gives the same rows."""


def get_empty_scope(settings: Settings) -> dict[str, Any]:
    """Return the scopes of a processor that no setting affects."""
    return {"": {}}


@dataclass(frozen=True, kw_only=True)
class Processor:
    """One kind of result: its tables, queries, settings and code."""

    name: str
    version: int
    """Raise it when the same inputs and settings would give other results."""
    step: str
    """The value of `run --only` that selects it."""
    upstream: tuple[str, ...] = ()
    """Processors whose results it reads. They run first, and their versions are part of its own."""
    shares_code_with: tuple[str, ...] = ()
    """Processors whose versions are part of its own although it reads none of their results."""
    tables: tuple[Table, ...]
    get_scopes: Callable[[Settings], Mapping[str, Any]] = get_empty_scope
    """Put settings in a scope as sections, or through `dump_section`; never as `model_dump()`."""
    expected_query: str | None
    """SQL that returns `settings_id`, `depends` (text that changes whenever an input does), and any
    of `object`, `model`, `library`, `skip_reason` and `optional` (computed only when `--only` names
    the step). It may read upstream keys in `internal.work`. None if the results are too many to
    list: `plan_jobs` then generates the keys."""
    pending_query: str
    done_query: str | None = None
    """Without `expected_query`: SQL that counts the current results, for `status`."""
    plan_jobs: Callable[[pa.Table, Fetch, Settings], Iterable[Job]]
    compute_rows: Callable[..., Rows]
    budget: Budget | None = None
    per_object: bool = False
    """Each result belongs to one object, and depends on no other. The queries then see a subset
    of the objects at a time, and keys are recomputed only for the objects that change."""
    chunk_objects: int | None = 10_000
    """With `per_object`: how many objects `plan_jobs` gets at a time. It may be called before the
    results of the previous chunk are committed. None plans all objects at once."""

    @property
    def generates_keys(self) -> bool:
        return self.expected_query is None


def derive_seed(key: str) -> int:
    """Return the random seed of a result. With `settings.seed` in the scope, the key covers it."""
    return int(key[:8], 16)
