"""Turn a processor's pending keys into jobs, a chunk of objects at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from sedcat.processors.contract import Job, Processor
from sedcat.processors.registry import PROCESSORS, TABLES
from sedcat.schemas.errors import SedcatError
from sedcat.store.manifest import DataFile, require_intact
from sedcat.store.snapshot import Snapshot
from sedcat.store.store import Store
from sedcat.store.views import quote_list, quote_text


@dataclass(frozen=True)
class Chunk:
    """Jobs that were planned together."""

    jobs: list[Job]
    subjects: pa.Table
    """For each job, the columns of its ledger entry that are known before it runs."""
    scopes: pa.Table
    """The processor's rows of `internal.scopes`."""
    later_count: int
    """The number of pending keys in the chunks after this one."""

    @property
    def later_seconds(self) -> float:
        return self.later_count * sum(job.seconds for job in self.jobs) / len(self.jobs)


class Planner:
    """Plans the jobs of one run. With `objects`, per-object results are limited to those."""

    def __init__(self, store: Store, named: list[str], objects: list[str] | None = None) -> None:
        """`named` lists the processors whose optional results are requested."""
        self._store = store
        self._named = named
        self._objects = objects
        self._verified: set[DataFile] = set()
        self._snapshots: dict[bool, Snapshot] = {}

    def plan_chunks(self, processor: Processor) -> Iterator[Chunk]:
        """Yield the processor's jobs. Each chunk is read from the commit that is then the last."""
        snapshot = self._get_shared_snapshot(processor.per_object and self._objects is not None)
        counts = snapshot.fetch_arrow(
            "SELECT object, count(*) AS key_count FROM internal.pending "
            f"WHERE processor = {quote_text(processor.name)} GROUP BY ALL ORDER BY object"
        )
        if not len(counts) and not processor.generates_keys:
            return
        size = processor.chunk_objects if processor.per_object else None
        if size is None or _count_keys(snapshot) <= size:
            if chunk := self._plan_chunk(snapshot, processor, 0):
                self._close_snapshots()
                yield chunk
            return
        self._close_snapshots()
        for start in range(0, len(counts), size):
            objects = counts["object"].slice(start, size).to_pylist()
            later_count = pc.sum(counts["key_count"].slice(start + size)).as_py() or 0
            with self._open_snapshot(objects) as snapshot:
                chunk = self._plan_chunk(snapshot, processor, later_count)
            if chunk:
                yield chunk

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # A snapshot translates an error that a corrupt file caused.
        for snapshot in self._snapshots.values():
            snapshot.__exit__(kind, error, traceback)

    def _close_snapshots(self) -> None:
        """Close the shared snapshots, which the next results will make obsolete."""
        for snapshot in self._snapshots.values():
            snapshot.connection.close()
        self._snapshots.clear()

    def _get_shared_snapshot(self, is_selection: bool) -> Snapshot:
        """Processors with nothing to do share a snapshot."""
        if is_selection not in self._snapshots:
            objects = self._objects if is_selection else None
            self._snapshots[is_selection] = self._open_snapshot(objects)
        return self._snapshots[is_selection]

    def _open_snapshot(self, objects: list[str] | None) -> Snapshot:
        snapshot = self._store.open_snapshot(objects)
        snapshot.connection.execute(f"SET VARIABLE named_processors = {quote_list(self._named)}")
        return snapshot

    def _plan_chunk(
        self, snapshot: Snapshot, processor: Processor, later_count: int
    ) -> Chunk | None:
        if not (jobs := plan_jobs(snapshot, processor)):
            return None
        self._verify_inputs(snapshot, processor)
        is_own = f"processor = {quote_text(processor.name)}"
        pending = snapshot.fetch_arrow(
            "SELECT key, object, model, library, settings_id, budget, is_replacement "
            "FROM internal.pending LEFT JOIN (SELECT DISTINCT settings_id, budget "
            f"FROM internal.scopes) USING (settings_id) WHERE {is_own}"
        )
        # A generated key is not among the pending ones, and gets NULL in the other columns.
        keys = pa.array([job.key for job in jobs])
        subjects = pending.take(pc.index_in(keys, pending["key"])).set_column(0, "key", keys)
        scopes = snapshot.fetch_arrow(f"FROM internal.scopes WHERE {is_own}")
        return Chunk(jobs, subjects, scopes, later_count)

    def _verify_inputs(self, snapshot: Snapshot, processor: Processor) -> None:
        """Verify checksums, so that no result is computed from a corrupt file."""
        sources: set[str | None] = {None, processor.name if processor.generates_keys else None}
        sources.update(processor.upstream)
        for name, other in reversed(PROCESSORS.items()):
            if name in sources:
                sources.update(other.upstream)
        tables = {t.name for t in TABLES.values() if t.processor in sources and not t.is_large}
        files = {file for file in snapshot.manifest.files if file.table in tables}
        require_intact(snapshot.directory, files - self._verified)
        self._verified |= files


def _count_keys(snapshot: Snapshot) -> int:
    return sum(file.rows for file in snapshot.manifest.get_table_files("expected"))


def plan_jobs(snapshot: Snapshot, processor: Processor) -> list[Job]:
    """Return the jobs for all of the processor's pending keys in `snapshot`."""
    pending = snapshot.fetch_arrow(processor.pending_query)
    return list(processor.plan_jobs(pending, snapshot.fetch, snapshot.get_settings()))


def select_objects(
    snapshot: Snapshot, processors: list[Processor], where: str | None, limit: int | None
) -> list[str]:
    """Return the first `limit` objects, by name, that match `where` and have pending results."""
    names = ", ".join(quote_text(p.name) for p in processors if p.per_object) or "NULL"
    source = f"FROM internal.pending WHERE processor IN ({names})"
    if where is not None:
        try:
            snapshot.create_views(f"objects {where}")
            matches = snapshot.connection.view("objects").filter(where).select("object")
            snapshot.override_view("internal.matches", matches.to_arrow_table())
        except duckdb.Error as error:
            raise SedcatError(
                f"where={where!r} is not a condition on the columns of `objects`: {error}"
            ) from None
        if not snapshot.fetch_rows("FROM internal.matches LIMIT 1"):
            raise SedcatError(f"No object matches where={where!r}.")
        source += " AND object IN (FROM internal.matches)"
    suffix = "" if limit is None else f" LIMIT {limit:d}"
    rows = snapshot.fetch_arrow(f"SELECT DISTINCT object {source} ORDER BY object{suffix}")
    objects: list[str] = rows["object"].to_pylist()
    return objects
