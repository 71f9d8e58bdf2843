"""A catalogue's directory, with lock-free snapshots and serialised transactions."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sedcat.schemas.errors import SedcatError
from sedcat.store.manifest import DATA_DIRECTORY, CorruptManifestError, DataFile, Manifest
from sedcat.store.snapshot import Snapshot

if TYPE_CHECKING:
    import pyarrow as pa

    from sedcat.store.transaction import Transaction

WRITE_LOCK_TIMEOUT_SECONDS = 1800


class Store:
    tracks_results = True
    """False for a scratch store of inputs, whose edits then compute no result keys."""

    def __init__(self, catalog_directory: Path) -> None:
        self.catalog_directory = catalog_directory
        # A catalogue with a corrupt manifest must open, so that `check` can repair it.
        with suppress(CorruptManifestError):
            Manifest.read_file(catalog_directory)

    @classmethod
    def create_empty(cls, catalog_directory: Path) -> Store:
        (catalog_directory / DATA_DIRECTORY).mkdir(parents=True, exist_ok=True)
        Manifest().write_file(catalog_directory)
        return cls(catalog_directory)

    def open_snapshot(self, objects: Iterable[str] | None = None) -> Snapshot:
        """Open the last commit. With `objects`, only their rows are visible, and less is read."""
        return Snapshot(self.catalog_directory, Manifest.read_file(self.catalog_directory), objects)

    def stage_file(self, table: str, batches: Iterable[pa.Table]) -> DataFile | None:
        """Write rows without holding the lock. `Transaction.attach_file` makes them visible."""
        from sedcat.store.parquet import write_data_file

        return write_data_file(self.catalog_directory, table, batches)

    @contextmanager
    def open_transaction(self) -> Iterator[Transaction]:
        """Commit if the block exits normally, and otherwise roll back."""
        from sedcat.store.migrations.apply import migrate_catalog
        from sedcat.store.transaction import Transaction

        with self.acquire_write_lock():
            migrate_catalog(self.catalog_directory)
            transaction = Transaction(self.catalog_directory)
            try:
                yield transaction
                transaction.commit_changes()
            finally:
                transaction.roll_back()

    def acquire_write_lock(self) -> AbstractContextManager[None]:
        """Serialise changes to the manifest and deletions of data files."""
        message = (
            f"Timed out after {WRITE_LOCK_TIMEOUT_SECONDS} s waiting to write to "
            f"{self.catalog_directory}."
        )
        return self._acquire_lock(".write.lock", WRITE_LOCK_TIMEOUT_SECONDS, message)

    @contextmanager
    def acquire_run_lock(self) -> Iterator[None]:
        """Lock out other writers of results. Inputs can still be edited."""
        timeout_message = (
            f"Another sedcat is already processing {self.catalog_directory}. Wait for it to "
            "finish, or stop it. `add`, `status` and `sql` work meanwhile."
        )
        with self._acquire_lock(".run.lock", 0, timeout_message):
            yield

    @contextmanager
    def _acquire_lock(
        self, name: str, timeout_seconds: float, timeout_message: str
    ) -> Iterator[None]:
        from filelock import FileLock, Timeout

        if (self.catalog_directory / name).is_symlink():
            raise SedcatError(
                f"The lock file {self.catalog_directory / name} is a symbolic link. Delete it."
            )
        # The operating system releases an flock when its process dies.
        lock = FileLock(self.catalog_directory / name)
        try:
            lock.acquire(timeout=timeout_seconds)
        except Timeout:
            raise SedcatError(timeout_message) from None
        except PermissionError:
            raise SedcatError(f"No permission to write to {self.catalog_directory}.") from None
        try:
            yield
        finally:
            lock.release()
