"""Write a merged object list, with its aliases and the origin of each value."""

from dataclasses import dataclass

import polars as pl

from sedcat.inputs.objects.identities import Identities, apply_renames
from sedcat.inputs.objects.renaming import Renaming
from sedcat.inputs.progress import track_progress
from sedcat.inputs.storage import (
    MAX_FILE_ROWS,
    append_by_object,
    delete_objects,
    fetch_objects,
    replace_by_object,
)
from sedcat.store.transaction import Transaction


@dataclass(kw_only=True)
class ObjectChange:
    objects: pl.DataFrame
    """The rows to write."""
    deleted: pl.Series | None
    """The objects whose stored rows are deleted first, or None to replace the whole table."""
    changed_cells: pl.DataFrame
    """`object`, and for each column of the file, whether the file changed its value."""
    origin: str
    annotations: pl.DataFrame | None
    """The new `object_columns`, or None if it is unchanged."""
    identities: Identities
    renaming: Renaming

    def apply_to(self, transaction: Transaction) -> None:
        if self.deleted is None:
            replace_by_object(transaction, "objects", self.objects)
        else:
            delete_objects(transaction, "objects", self.deleted)
            append_by_object(transaction, "objects", self.objects.sort("object"))
        if self.annotations is not None:
            transaction.replace_rows("object_columns", self.annotations.to_arrow())
        self._write_aliases(transaction)
        self._write_origins(transaction)
        self.renaming.apply_to(transaction)

    def _write_aliases(self, transaction: Transaction) -> None:
        renamed, aliases = self.identities.renamed, self.identities.aliases
        if len(renamed):
            with transaction.open_snapshot() as snapshot:
                moved = fetch_objects(snapshot, "aliases", renamed["old"])
            delete_objects(transaction, "aliases", moved["object"])
            aliases = aliases.vstack(moved.with_columns(apply_renames(moved["object"], renamed)))
        append_by_object(transaction, "aliases", aliases.sort("object", maintain_order=True))

    def _write_origins(self, transaction: Transaction) -> None:
        delete_objects(transaction, "object_origins", self.identities.renamed["old"])
        cells = self.changed_cells.sort("object")
        names = pl.Series(cells.columns[1:], dtype=pl.String)
        # A user's column may have any name, including those of `unpivot`'s output.
        cells.columns = ["object", *map(str, range(len(names)))]
        step = max(MAX_FILE_ROWS // max(len(names), 1), 1)
        with transaction.open_snapshot() as snapshot:
            for start in track_progress("Writing", range(0, len(cells), step)):
                batch = cells.slice(start, step).unpivot(index="object").filter("value")
                rows = batch.select(
                    "object",
                    column_name=names.gather(batch["variable"].cast(pl.Int64)),
                    origin=pl.lit(self.origin),
                )
                stored = fetch_objects(snapshot, "object_origins", rows["object"])
                delete_objects(transaction, "object_origins", stored["object"])
                kept = stored.join(rows, ["object", "column_name"], "anti")
                append_by_object(transaction, "object_origins", kept.vstack(rows).sort("object"))
