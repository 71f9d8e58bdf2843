"""Resolve columns of object names against the catalogue."""

import polars as pl

from sedcat.inputs.names import build_spelling_query, make_name_key, normalize_whitespace
from sedcat.inputs.storage import fetch_objects
from sedcat.store.snapshot import Snapshot

_NOT_PRINTABLE_ASCII = "[^ -~]"


def make_name_keys(names: pl.Series) -> pl.Series:
    """Vectorised `make_name_key`."""
    keys = names.str.to_lowercase()
    # Matches cannot overlap, so 1_1_1 needs two passes.
    for _ in range(2):
        keys = keys.str.replace_all(r"([0-9])[ _]+([0-9])", "${1}\0${2}")
    indices = names.str.contains(_NOT_PRINTABLE_ASCII).arg_true()
    others = pl.Series(list(map(make_name_key, names.gather(indices))), dtype=pl.String)
    return keys.str.replace_many([" ", "_"], ["", ""]).scatter(indices, others)


def normalize_names(names: pl.Series) -> pl.Series:
    """Vectorised `normalize_whitespace`, for stripped names."""
    indices = names.str.contains(f"{_NOT_PRINTABLE_ASCII}|  ").arg_true()
    others = pl.Series(list(map(normalize_whitespace, names.gather(indices))), dtype=pl.String)
    return names.clone().scatter(indices, others)


def lookup_names(snapshot: Snapshot, names: pl.Series) -> pl.DataFrame:
    """Return, for each name, the canonical `object` (null if unknown) and whether it `is_listed`.

    An object is known but not listed if it only has spectra or photometry.
    """
    is_exact = names.is_in(fetch_objects(snapshot, "objects", names, "object")["object"].implode())
    found = pl.DataFrame({"object": names.set(~is_exact, None), "is_listed": is_exact})
    if is_exact.all():
        return found
    remaining = names.filter(~is_exact)
    query, parameters = build_spelling_query(remaining)
    known = pl.DataFrame(snapshot.fetch_arrow(query, **parameters))
    if known.is_empty():
        return found
    known = known.with_columns(key=make_name_keys(known["spelling"])).sort("is_listed")
    matched = pl.DataFrame({"key": make_name_keys(remaining)}).join(
        known.unique("key", keep="last"), "key", "left", maintain_order="left"
    )
    indices = (~is_exact).arg_true()
    return found.select(
        found["object"].scatter(indices, matched["object"]),
        found["is_listed"].scatter(indices, matched["is_listed"].fill_null(False)),
    )


def canonicalize_names(snapshot: Snapshot, names: pl.Series) -> pl.Series:
    """Return each name's canonical spelling. That of a new object is its first in `names`."""
    known = lookup_names(snapshot, names)["object"]
    if not known.has_nulls():
        return known
    frame = pl.DataFrame({"name": names, "key": make_name_keys(names)})
    return known.fill_null(frame.select(pl.col("name").first().over("key")).to_series())


def fetch_redshifts(snapshot: Snapshot, names: pl.Series) -> pl.Series:
    """Return each name's redshift, or null."""
    objects = canonicalize_names(snapshot, names).to_frame("object")
    stored = fetch_objects(snapshot, "objects", objects["object"], "object, redshift")
    return objects.join(stored, "object", "left", maintain_order="left")["redshift"]
