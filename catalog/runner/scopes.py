"""Build the rows of `stored.settings`: the settings that each processor's keys depend on."""

import hashlib
import json
from typing import Any

import pyarrow as pa

from sedcat.processors.registry import PROCESSORS
from sedcat.schemas.settings.root import Settings
from sedcat.schemas.settings.scopes import serialize_scope
from sedcat.store.parquet import get_arrow_schema
from sedcat.store.snapshot import Snapshot


def build_scopes(settings: Settings) -> list[dict[str, Any]]:
    """Return the rows of `stored.settings` that are current under `settings`."""
    rows = []
    for processor in PROCESSORS.values():
        for scope, values in processor.get_scopes(settings).items():
            hashed = f"{processor.name} {serialize_scope(values, for_key=True)}"
            rows.append(
                {
                    "processor": processor.name,
                    "scope": scope,
                    "settings_id": hashlib.sha256(hashed.encode()).hexdigest()[:12],
                    "settings": serialize_scope(values, for_key=False),
                    "is_current": True,
                    "budget": processor.budget.get_limit(settings) if processor.budget else None,
                }
            )
    return rows


def merge_scopes(snapshot: Snapshot, scopes: list[dict[str, Any]]) -> pa.Table | None:
    """Return `stored.settings` with `scopes` as its current rows, or None if it is unchanged.

    An unhashed default that changed leaves `settings_id` as it was. Results with that id, and
    those downstream, are then outdated through `min_run_id`.
    """
    stored = snapshot.fetch_arrow("FROM stored.settings").to_pylist()
    previous = {row["settings_id"]: row for row in stored}
    changed_ids, changed_processors = set(), set()
    for scope in scopes:
        old = previous.get(scope["settings_id"], scope)
        scope["min_run_id"] = old.get("min_run_id")
        if _has_conflict(json.loads(old["settings"]), json.loads(scope["settings"])):
            changed_ids.add(scope["settings_id"])
            changed_processors.add(scope["processor"])
    rows = {(row["settings_id"], row["scope"]): row | {"is_current": False} for row in stored}
    rows |= {(scope["settings_id"], scope["scope"]): scope for scope in scopes}
    if changed_ids:
        [(run_id,)] = snapshot.fetch_rows("SELECT coalesce(max(run_id), 0) + 1 FROM stored.runs")
        downstream: set[str] = set()
        for name, processor in PROCESSORS.items():
            if (changed_processors | downstream).intersection(processor.upstream):
                downstream.add(name)
        for row in rows.values():
            if row["settings_id"] in changed_ids or row["processor"] in downstream:
                row["min_run_id"] = run_id
    if list(rows.values()) == stored:
        return None
    return pa.Table.from_pylist(list(rows.values()), get_arrow_schema("settings"))


def _has_conflict(old: Any, new: Any) -> bool:
    """Whether two scopes give different values to a setting that both have."""
    if isinstance(old, dict) and isinstance(new, dict):
        return any(_has_conflict(old[name], new[name]) for name in old.keys() & new.keys())
    return bool(old != new)
