"""Match the rows of a new object list to stored objects, by name, alias and position."""

from dataclasses import dataclass

import polars as pl

from sedcat.inputs.name_index import lookup_names, make_name_keys
from sedcat.inputs.objects.positions import (
    HINT_RADIUS_ARCSEC,
    describe_matches,
    fetch_positions_near,
    find_neighbors,
)
from sedcat.inputs.objects.reading import ObjectList
from sedcat.inputs.summary import ImportSummary, format_count
from sedcat.store.snapshot import Snapshot


@dataclass
class Identities:
    targets: pl.Series
    """The canonical name of each row of the file."""
    renamed: pl.DataFrame
    """Stored names that are replaced: columns `old` and `new`."""
    aliases: pl.DataFrame
    """New aliases: columns `alias` and `object`."""

    def rename_objects(self, renamed: pl.DataFrame) -> None:
        """Redirect the names in `renamed["old"]`, wherever they are a target."""
        self.targets = apply_renames(self.targets, renamed)
        self.renamed = self.renamed.with_columns(new=apply_renames(self.renamed["new"], renamed))
        self.aliases = self.aliases.with_columns(apply_renames(self.aliases["object"], renamed))


def apply_renames(names: pl.Series, renamed: pl.DataFrame) -> pl.Series:
    return names.replace(renamed["old"], renamed["new"]) if len(renamed) else names


def resolve_identities(
    snapshot: Snapshot, new: ObjectList, radius_arcsec: float | None, summary: ImportSummary
) -> Identities:
    names = new.rows["object"]
    known = lookup_names(snapshot, names).with_columns(name=names)
    respelt = known.filter(~pl.col("is_listed"), pl.col("object") != pl.col("name"))
    found = Identities(
        known["object"].zip_with(known["is_listed"], names),
        respelt.select(old="object", new="name"),
        new.aliases.clear(),
    )
    if len(new.aliases):
        _register_aliases(snapshot, found, new)
    if {"ra", "dec"} <= set(new.rows.columns):
        _match_positions(snapshot, found, new, known, radius_arcsec, summary)
    return found


def _register_aliases(snapshot: Snapshot, found: Identities, new: ObjectList) -> None:
    """An alias that is a stored object's own name merges that object into the row's."""
    names = new.rows["object"]
    known = lookup_names(snapshot, new.aliases["alias"])["object"]
    aliases = new.aliases.with_columns(
        object=new.aliases["object"].replace(names, found.targets),
        key=make_name_keys(new.aliases["alias"]),
        known=apply_renames(known, found.renamed),
        known_key=make_name_keys(known),
    )
    rows = pl.DataFrame({"key": make_name_keys(names), "row_target": found.targets})
    aliases = aliases.join(rows, "key", "left", maintain_order="left")
    is_stored_alias = (pl.col("known_key") != pl.col("key")).fill_null(False)
    merged = aliases.filter(~is_stored_alias, pl.col("known") != pl.col("object"))
    merged = merged.select(old="known", new="object").unique("old", maintain_order=True)
    aliases = aliases.with_columns(apply_renames(aliases["known"], merged))
    holder = pl.coalesce(
        "row_target", pl.when(is_stored_alias).then("known"), pl.col("object").first().over("key")
    )
    conflicts = aliases.with_columns(holder=holder).filter(pl.col("holder") != pl.col("object"))
    if len(conflicts):
        alias, name, other = conflicts.select("alias", "object", "holder").row(0)
        raise new.table.make_error(f"{alias!r} cannot be an alias of {name}: it names {other}.")
    is_own_name = aliases["key"] == make_name_keys(aliases["object"])
    found.rename_objects(merged)
    found.renamed = pl.concat([found.renamed, merged])
    added = aliases.filter(~is_stored_alias, ~is_own_name).unique("key", maintain_order=True)
    found.aliases = added.select("alias", "object")


def _match_positions(
    snapshot: Snapshot,
    found: Identities,
    new: ObjectList,
    known: pl.DataFrame,
    radius_arcsec: float | None,
    summary: ImportSummary,
) -> None:
    """Match against stored objects only: rows of one file are always distinct objects."""
    rows = new.rows.select("ra", "dec").with_columns(object=found.targets)
    if radius_arcsec is None:
        rows = rows.filter(~known["is_listed"])
    else:
        # Skip rows that already resolve through an alias.
        rows = rows.filter(make_name_keys(known["name"]) == make_name_keys(found.targets))
    radius = radius_arcsec or HINT_RADIUS_ARCSEC
    in_file = pl.concat([found.targets, found.renamed["old"]]).implode()
    others = fetch_positions_near(snapshot, rows, radius).filter(~pl.col("object").is_in(in_file))
    pairs = find_neighbors(rows, others, radius, max_neighbors=2 if radius_arcsec else 1)
    if pairs.is_empty():
        return
    if radius_arcsec is None:
        summary.notes.append(
            f'{format_count(len(pairs), "new object")} within {radius:g}" of one already listed: '
            f"{describe_matches(pairs)}. To join them, add the file again with --match-radius."
        )
        return
    ambiguous = pairs.filter(pl.col("object").is_duplicated() | pl.col("neighbor").is_duplicated())
    if len(ambiguous):
        raise new.table.make_error(
            f"the match by position is ambiguous: {describe_matches(ambiguous, 10)}. "
            "Give a smaller --match-radius, or resolve these in a column of aliases."
        )
    matched = pairs.select(old="object", new="neighbor")
    found.rename_objects(matched)
    is_stored = matched["old"].is_in(known["object"].implode())
    found.renamed = pl.concat([found.renamed, matched.filter(is_stored)])
    found.aliases = pl.concat([found.aliases, matched.select(alias="old", object="new")])
    summary.notes.append(f"Matched {len(pairs):,} by position: {describe_matches(pairs)}.")
