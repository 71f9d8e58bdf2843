"""Delete results together with their ledger entries."""

from collections.abc import Collection

from sedcat.processors.registry import PROCESSORS
from sedcat.store.transaction import Transaction
from sedcat.store.views import quote_list, quote_text


def build_key_predicate(keys: list[str]) -> str:
    return f"key IN (SELECT unnest(string_split({quote_text(','.join(keys))}, ',')))"


def delete_results(
    transaction: Transaction, condition: str, objects: Collection[str] | None = None
) -> int:
    """Delete the ledger entries that match `condition`, and their rows. Return the entry count.

    `objects`, if given, must include the object of every match. Results of a processor that is
    not installed are kept, since the schemas of its tables are unknown.
    """
    with transaction.open_snapshot(objects) as snapshot:
        entries = snapshot.fetch_rows(
            f"SELECT key, tables FROM stored.ledger WHERE ({condition}) "
            f"AND processor IN {quote_list(PROCESSORS)}"
        )
    if entries:
        key_predicate = build_key_predicate([key for key, _ in entries])
        for table in {"ledger", *(table for _, tables in entries for table in tables)}:
            if objects is None:
                transaction.delete_rows(table, key_predicate)
            else:
                transaction.delete_object_rows(table, objects, key_predicate)
    return len(entries)
