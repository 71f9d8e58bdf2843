"""Buffer finished results, and commit them together with their ledger entries."""

import json
import platform
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime
from importlib.metadata import version

import pyarrow as pa
import pyarrow.compute as pc

import sedcat
from sedcat.processors.contract import Processor
from sedcat.processors.registry import get_method_version
from sedcat.runner.batches import BatchResults
from sedcat.runner.key_refresh import has_dependent_object_keys, refresh_expected_keys
from sedcat.runner.scopes import build_scopes
from sedcat.store.ledger import build_key_predicate, delete_results
from sedcat.store.parquet import (
    UNKNOWN_RANGE,
    ObjectRange,
    compute_object_range,
    write_data_file,
    write_encoded_file,
)
from sedcat.store.store import Store
from sedcat.store.transaction import Transaction

COMMIT_SECONDS = 15.0
COMMIT_BYTES = 256_000_000
PACKAGES = (
    "astro-sedpy", "astropy", "distributed", "duckdb", "dust_extinction", "igraph",
    "nautilus-sampler", "numba", "numpy", "pyarrow", "scikit-learn", "scipy",
)  # fmt: skip
MAX_TIMED_JOBS = 10_000
COUNT_OF_STATE = {"done": "n_computed", "skipped": "n_skipped", "failed": "n_failed"}


class Recorder:
    """Records one run."""

    def __init__(self, store: Store) -> None:
        self._store = store
        with store.open_snapshot() as snapshot:
            [(self.run_id,)] = snapshot.fetch_rows(
                "SELECT coalesce(max(run_id), 0) + 1 FROM stored.runs"
            )
            scopes = build_scopes(snapshot.get_settings())
        self._always_refresh = has_dependent_object_keys(scopes)
        self.job_seconds: dict[str, list[float]] = defaultdict(list)
        """For each processor, the processor time of the first jobs that it finished."""
        packages = {"python": platform.python_version()} | {p: version(p) for p in PACKAGES}
        self._run = {
            "run_id": self.run_id,
            "started": datetime.now(UTC).replace(tzinfo=None),
            "sedcat_version": sedcat.__version__,
            "packages": json.dumps(packages),
        }
        self._clear_buffer()

    def add_time(self, processor: str, seconds: float) -> None:
        self._seconds[processor] += seconds

    def label_subjects(self, processor: Processor, subjects: pa.Table) -> pa.Table:
        """Add the ledger columns that are the same for all of the processor's jobs in this run."""
        constants = {
            "processor": processor.name,
            "version": get_method_version(processor.name),
            "run_id": self.run_id,
        }
        for name, value in constants.items():
            subjects = subjects.append_column(name, pa.repeat(value, len(subjects)))
        return subjects

    def add_results(self, processor: Processor, results: BatchResults) -> None:
        """Buffer `results`. All results in the buffer must be of one processor."""
        self._processor = processor
        # One append, so that Ctrl-C cannot separate rows from their ledger entries.
        self._buffer.append(results)
        self._bytes += sum(rows.nbytes for rows in results.tables.values())
        self._bytes += sum(len(encoded.content) for encoded in results.encoded.values())
        if len(self.job_seconds[processor.name]) < MAX_TIMED_JOBS:
            self.job_seconds[processor.name] += results.outcomes["seconds"].to_pylist()

    def is_due(self) -> bool:
        overdue = time.monotonic() - self._last_commit_time > COMMIT_SECONDS
        return bool(self._buffer) and (overdue or self._bytes > COMMIT_BYTES)

    def commit_results(self, *, refresh: bool = False) -> None:
        """`refresh` also updates the expected keys, since downstream keys depend on outcomes."""
        if not self._seconds and not self._buffer:
            return
        counts: Counter[tuple[str, str]] = Counter()
        with self._store.open_transaction() as transaction:
            if self._buffer:
                outcomes = pa.concat_tables(results.outcomes for results in self._buffer)
                _delete_replaced(transaction, outcomes)
                self._write_results(transaction, outcomes)
                for row in outcomes.group_by("state").aggregate([("size", "sum")]).to_pylist():
                    counts[self._processor.name, row["state"]] = row["size_sum"]
            transaction.append_rows("runs", self._build_run_rows(counts))
            if refresh or (self._buffer and self._always_refresh):
                refresh_expected_keys(transaction)
        self._clear_buffer()

    def _write_results(self, transaction: Transaction, outcomes: pa.Table) -> None:
        directory = self._store.catalog_directory
        ledger = outcomes.drop_columns(["size", "seconds", "is_replacement"])
        transaction.append_rows("ledger", ledger)
        pieces = defaultdict(list)
        for results in self._buffer:
            for name, rows in results.tables.items():
                pieces[name].append(rows)
            for name, encoded in results.encoded.items():
                object_range = self._get_object_range(results.outcomes)
                transaction.attach_file(write_encoded_file(directory, name, encoded, object_range))
        object_range = self._get_object_range(outcomes)
        for name, parts in pieces.items():
            transaction.attach_file(write_data_file(directory, name, parts, object_range))

    def _get_object_range(self, outcomes: pa.Table) -> ObjectRange:
        """Only chunked results get a range, since a snapshot of some objects prunes by it."""
        if self._processor.per_object and self._processor.chunk_objects:
            return compute_object_range(outcomes["object"])
        return UNKNOWN_RANGE

    def _build_run_rows(self, counts: Counter[tuple[str, str]]) -> pa.Table:
        return pa.Table.from_pylist(
            [
                self._run
                | {"processor": name, "seconds": self._seconds[name]}
                | {column: counts[name, state] for state, column in COUNT_OF_STATE.items()}
                for name in {*self._seconds, *(name for name, _ in counts)}
            ]
        )

    def _clear_buffer(self) -> None:
        self._buffer: list[BatchResults] = []
        self._seconds: dict[str, float] = defaultdict(float)
        self._bytes = 0
        self._last_commit_time = time.monotonic()


def _delete_replaced(transaction: Transaction, outcomes: pa.Table) -> None:
    """A success replaces the key's stored result. A failure replaces only an earlier failure."""
    replacements = outcomes.filter(outcomes["is_replacement"].fill_null(True))
    is_failed = pc.equal(replacements["state"], "failed")
    objects = set(replacements["object"].fill_null("").to_pylist())
    if succeeded := replacements["key"].filter(pc.invert(is_failed)).to_pylist():
        delete_results(transaction, build_key_predicate(succeeded), objects)
        transaction.delete_rows("predecessors", build_key_predicate(succeeded))
    if failed := replacements["key"].filter(is_failed).to_pylist():
        condition = f"state = 'failed' AND {build_key_predicate(failed)}"
        transaction.delete_object_rows("ledger", objects, condition)
