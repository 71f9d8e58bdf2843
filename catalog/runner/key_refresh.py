"""Update the expected keys for what a transaction changed, a chunk of objects at a time."""

import hashlib
import json
from collections import defaultdict
from itertools import batched
from typing import Any

import duckdb
import pyarrow.compute as pc

from sedcat.processors.contract import Job, Processor
from sedcat.processors.registry import PROCESSORS, TABLES
from sedcat.runner.progress import show_progress
from sedcat.runner.scopes import build_scopes, merge_scopes
from sedcat.schemas.errors import SedcatError
from sedcat.store.snapshot import Snapshot
from sedcat.store.transaction import KEYED_INPUT_TABLES, Transaction
from sedcat.store.views import build_table_select, quote_list, quote_text

CHUNK_OBJECTS = 20_000
_QUERY_ERRORS = (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException)

_INSERT_KEYS = """
INSERT INTO internal.new_keys BY NAME
SELECT
    md5(json_array({processor}, object, model, library, settings_id, depends)) AS key,
    {processor} AS processor, object, model, library, settings_id, skip_reason,
    coalesce(optional, false) AS optional
FROM (
    (SELECT object, model, library, skip_reason, optional FROM internal.old_keys LIMIT 0)
    UNION ALL BY NAME (\n{query}\n)
)
"""
_CHANGED_KEYS = """
SELECT DISTINCT processor, coalesce(object, '') AS object
FROM (
    (FROM internal.old_keys EXCEPT FROM internal.new_keys)
    UNION ALL (FROM internal.new_keys EXCEPT FROM internal.old_keys)
)
"""


def refresh_expected_keys(transaction: Transaction) -> None:
    """Make `stored.expected` reflect the transaction's inputs, results and settings.

    Per-object keys are recomputed for the changed objects only, unless their context changed.
    """
    manifest = transaction.manifest
    if "expected" in transaction.changed_tables:
        manifest.key_contexts = {}
    with transaction.open_snapshot() as snapshot:
        scopes = build_scopes(snapshot.get_settings())
        if (rows := merge_scopes(snapshot, scopes)) is not None:
            transaction.replace_rows("settings", rows)
        if manifest.key_contexts and transaction.changed_tables <= {"runs"}:
            return
        imported = snapshot.fetch_rows(
            "SELECT library, key FROM stored.libraries WHERE NOT builtin"
        )
    active = {scope["processor"] for scope in scopes}
    global_keys: list[Any] = imported
    contexts = {}
    for index, stage in enumerate(_group_stages()):
        if not stage[0].per_object:
            global_keys += _update_keys(transaction, stage, active, None)
            continue
        context = _hash_context(transaction, stage, scopes, global_keys, is_first=index < 2)
        objects = None
        if manifest.key_contexts.get(stage[0].name) == context:
            reads_results = any(_reads_object_results(p) for p in stage if p.name in active)
            tables = (*KEYED_INPUT_TABLES, "ledger") if reads_results else KEYED_INPUT_TABLES
            objects = _find_changed_objects(transaction, tables)
        if objects is None:
            objects = _list_all_objects(transaction)
        _update_object_keys(transaction, stage, active, objects)
        contexts[stage[0].name] = context
    manifest.key_contexts = contexts
    transaction.keys_are_current = True


def has_dependent_object_keys(scopes: list[dict[str, Any]]) -> bool:
    """Whether committing per-object results can change other per-object keys."""
    return any(_reads_object_results(PROCESSORS[scope["processor"]]) for scope in scopes)


def _reads_object_results(processor: Processor) -> bool:
    return processor.per_object and any(PROCESSORS[name].per_object for name in processor.upstream)


def _group_stages() -> list[list[Processor]]:
    """Group the processors, in dependency order, into global and per-object stages in turn."""
    indices: dict[str, int] = {}
    stages = defaultdict(list)
    for name, processor in PROCESSORS.items():
        index = max((indices[upstream] for upstream in processor.upstream), default=0)
        indices[name] = index + (index % 2 != processor.per_object)
        if processor.expected_query:
            stages[indices[name]].append(processor)
    return [stages[index] for index in sorted(stages)]


def _hash_context(
    transaction: Transaction,
    stage: list[Processor],
    scopes: list[dict[str, Any]],
    global_keys: list[Any],
    *,
    is_first: bool,
) -> str:
    """Hash what every key of a per-object stage may depend on."""
    names = {processor.name for processor in stage}
    upstream = {name for processor in stage for name in processor.upstream}
    manifest = transaction.manifest
    # Later stages may read the rows of global results; the first reads only their keys.
    tables = {"filters"} | {
        table.name for name in upstream if not (is_first or PROCESSORS[name].per_object)
        for table in PROCESSORS[name].tables
    }  # fmt: skip
    context = [
        [processor.expected_query for processor in stage],
        [(s["settings_id"], s["scope"]) for s in scopes if s["processor"] in names],
        sorted(global_keys),
        sorted(file.sha256 for file in manifest.files if file.table in tables),
    ]
    return hashlib.sha256(json.dumps(context).encode()).hexdigest()


def _find_changed_objects(transaction: Transaction, tables: tuple[str, ...]) -> list[str] | None:
    """Return the objects whose rows differ from the last commit's, or None if that is unknown."""
    before, after = set(transaction.committed_files), set(transaction.manifest.files)
    removed = [file for file in before - after if file.table in tables]
    if any(file.check_integrity(transaction.catalog_directory) for file in removed):
        return None
    selects = []
    for sign, files in ((-1, removed), (1, after - before)):
        for file in files:
            if file.table in tables:
                # One file at a time, since the user's columns can differ between files.
                source = build_table_select(TABLES[file.table], [file])
                selects.append(
                    f"SELECT object, {sign} * sum(hash(row(*COLUMNS(*)))) AS digest "
                    f"FROM ({source}) WHERE object IS NOT NULL GROUP BY object"
                )
    if not selects:
        return []
    with transaction.open_snapshot() as snapshot:
        snapshot.connection.execute("CREATE TABLE internal.digests (object TEXT, digest HUGEINT)")
        for select in selects:
            snapshot.connection.execute(f"INSERT INTO internal.digests {select}")
        return _fetch_objects(
            snapshot, "FROM internal.digests GROUP BY ALL HAVING sum(digest) <> 0"
        )


def _list_all_objects(transaction: Transaction) -> list[str]:
    union = " UNION ALL ".join(
        f"SELECT object FROM stored.{table}" for table in (*KEYED_INPUT_TABLES, "expected")
    )
    with transaction.open_snapshot() as snapshot:
        return _fetch_objects(snapshot, f"FROM ({union}) WHERE object IS NOT NULL GROUP BY ALL")


def _fetch_objects(snapshot: Snapshot, source: str) -> list[str]:
    objects: list[str] = snapshot.fetch_arrow(f"SELECT object {source} ORDER BY 1")[0].to_pylist()
    return objects


def _update_object_keys(
    transaction: Transaction, stage: list[Processor], active: set[str], objects: list[str]
) -> None:
    if len(objects) <= CHUNK_OBJECTS:
        if objects:
            _update_keys(transaction, stage, active, objects)
        return
    with show_progress("keys", [Job("", (), len(objects), len(objects))], show=True) as advance:
        for chunk in batched(objects, CHUNK_OBJECTS, strict=False):
            _update_keys(transaction, stage, active, list(chunk))
            advance([Job("", (), len(chunk), len(chunk))])


def _update_keys(
    transaction: Transaction, stage: list[Processor], active: set[str], objects: list[str] | None
) -> list[tuple[str, str]]:
    """Recompute the stage's keys, and store those that differ. Return the keys of no object."""
    in_stage = f"processor IN ({', '.join(quote_text(p.name) for p in stage)})"
    with transaction.open_snapshot(objects) as snapshot:
        snapshot.materialized_views.clear()
        snapshot.execute_sql(
            f"CREATE TABLE internal.old_keys AS FROM stored.expected WHERE {in_stage};"
            "CREATE TABLE internal.new_keys AS FROM internal.old_keys LIMIT 0"
        )
        snapshot.redefine_view(
            "stored.expected",
            f"FROM ({snapshot.get_definition('stored.expected')}) WHERE NOT {in_stage} "
            "UNION ALL BY NAME FROM internal.new_keys",
        )
        for processor in stage:
            if processor.name in active:
                query = str(processor.expected_query).strip().rstrip(";")
                name = quote_text(processor.name)
                try:
                    snapshot.execute_sql(_INSERT_KEYS.format(processor=name, query=query))
                except _QUERY_ERRORS as error:
                    raise SedcatError(
                        f"The query of the processor {name} failed on this catalogue. If it is a "
                        f"plug-in, correct or uninstall it.\n{error}"
                    ) from error
        changed = snapshot.fetch_arrow(_CHANGED_KEYS)
        keys = snapshot.fetch_arrow("FROM internal.new_keys ORDER BY processor, object, key")
    if len(changed):
        processors, names = (changed[column].unique() for column in ("processor", "object"))
        transaction.delete_object_rows(
            "expected",
            names.to_pylist(),
            f"processor IN {quote_list(processors.to_pylist())} "
            "AND coalesce(object, '') IN (SELECT unnest(string_split($names, chr(0))))",
            names="\0".join(names.to_pylist()),
        )
        is_changed = pc.and_(
            pc.is_in(keys["processor"], processors), pc.is_in(keys["object"].fill_null(""), names)
        )
        transaction.append_rows("expected", keys.filter(is_changed))
    global_keys = keys.filter(keys["object"].is_null())
    return list(zip(*(global_keys[c].to_pylist() for c in ("processor", "key")), strict=True))
