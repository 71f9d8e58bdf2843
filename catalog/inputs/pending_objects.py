"""Report data whose object is unlisted or has no redshift."""

import polars as pl

from sedcat.inputs.storage import fetch_objects
from sedcat.inputs.summary import ImportSummary, format_count, format_list
from sedcat.store.snapshot import Snapshot


def report_pending_objects(snapshot: Snapshot, names: pl.Series, summary: ImportSummary) -> None:
    """`names` are canonical."""
    columns = "object, coalesce(redshift, redshift_max, distance_mpc) IS NOT NULL AS has_redshift"
    objects = names.unique(maintain_order=True).to_frame("object")
    stored = fetch_objects(snapshot, "objects", names, columns)
    objects = objects.join(stored, "object", "left", maintain_order="left")
    for state, reason in ((None, "not in the object list"), (False, "with no redshift")):
        pending = objects["object"].filter(objects["has_redshift"].eq_missing(state))
        if len(pending):
            summary.notes.append(
                f"Kept, and waiting for `sedcat add objects`: "
                f"{format_count(len(pending), 'object')} "
                f"{reason} ({format_list(pending.head(5), total=len(pending))})."
            )
