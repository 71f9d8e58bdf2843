"""Save the options that read a table, and reuse them for later tables with the same columns."""

import hashlib
import json
import shlex
from dataclasses import dataclass, replace

import pyarrow as pa

from sedcat.inputs.options import ReadOptions
from sedcat.inputs.tables.raw import RawTable
from sedcat.schemas.errors import SedcatError
from sedcat.store.snapshot import Snapshot
from sedcat.store.transaction import Transaction

# These describe a layout. The others, such as `object`, `where` and `frame`, describe one file.
_SAVED_FIELDS = (
    *("columns", "missing", "wavelength_unit", "flux_unit", "format", "bands", "error_columns"),
    *("ignore_bands", "only_mapped", "keep_flagged", "limits", "limit_sigma", "repeats"),
)


@dataclass
class SavedOptionsChange:
    signature: str
    row: dict[str, str] | None
    """The row to store, or None to delete the stored one."""
    is_changed: bool
    note: str = ""
    """Tells the user which options were reused."""

    def apply_to(self, transaction: Transaction) -> None:
        if self.is_changed:
            transaction.delete_rows("import_options", "signature = $key", key=self.signature)
            if self.row:
                transaction.append_rows("import_options", pa.Table.from_pylist([self.row]))


def restore_options(snapshot: Snapshot, kind: str, table: RawTable) -> SavedOptionsChange:
    """Fill `table.options` from the saved ones, and return the change that saves the result."""
    signature = _compute_signature(kind, table)
    query = "SELECT options, source FROM stored.import_options WHERE signature = $key"
    [(stored, source)] = snapshot.fetch_rows(query, key=signature)[:1] or [("{}", "")]
    given, note = table.options.get_overrides(), ""
    if not table.options.reset_options and (saved := _parse_options(stored).get_overrides()):
        reused = {name: value for name, value in saved.items() if name not in given}
        merged = {}
        for name in saved.keys() & given.keys():
            if isinstance(saved[name], dict):
                reused[name] = {k: v for k, v in saved[name].items() if k not in given[name]}
                merged[name] = saved[name] | given[name]
        table.options = replace(table.options, **(reused | merged))
        table.inherited_bands = set(reused.get("bands", ()))
        if arguments := ReadOptions(**reused).to_arguments():
            note = (
                f"Options reused from {source}, which has the same columns (--reset-options "
                f"discards them): {shlex.join(arguments)}"
            )
    overrides = table.options.get_overrides()
    values = {name: overrides[name] for name in _SAVED_FIELDS if name in overrides}
    text = json.dumps(values, sort_keys=True, default=float)
    row = {"signature": signature, "kind": kind, "source": table.source, "options": text}
    return SavedOptionsChange(signature, row if values else None, text != stored, note)


def _compute_signature(kind: str, table: RawTable) -> str:
    """Hash the headings and units. Column numbers identify no layout, so they need the path too."""
    columns = sorted((name, table.units.get(name, "")) for name in table.frame.columns)
    identity = [kind, columns, "" if table.has_header else table.origin]
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]


def _parse_options(text: str) -> ReadOptions:
    try:
        return ReadOptions(**{k: v for k, v in json.loads(text).items() if k in _SAVED_FIELDS})
    except ValueError, TypeError, AttributeError:
        raise SedcatError("The saved options are corrupt. Give --reset-options.") from None
