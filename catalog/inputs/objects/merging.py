"""Merge a list of objects into the stored one, column by column."""

from itertools import combinations

import polars as pl

from sedcat.inputs.name_index import make_name_keys
from sedcat.inputs.objects.annotations import merge_annotations
from sedcat.inputs.objects.change import ObjectChange
from sedcat.inputs.objects.identities import Identities, apply_renames, resolve_identities
from sedcat.inputs.objects.reading import CORE_COLUMNS, TEN_PARSECS, ObjectList
from sedcat.inputs.objects.renaming import plan_renaming
from sedcat.inputs.storage import MAX_FILE_ROWS, fetch_objects
from sedcat.inputs.summary import ImportSummary, format_list
from sedcat.schemas.errors import SedcatError
from sedcat.store.snapshot import Snapshot


def plan_objects(
    snapshot: Snapshot, new: ObjectList, summary: ImportSummary, overwrite: bool
) -> ObjectChange:
    found = resolve_identities(snapshot, new, new.table.options.match_radius, summary)
    names, renamed = new.rows["object"], found.renamed
    if (is_repeated := found.targets.is_duplicated()).any():
        raise new.table.make_error(
            f"{format_list(names.filter(is_repeated), 10)} are names of the same object in this "
            "catalogue. Keep one row for each object."
        )
    rows = new.rows.with_columns(object=found.targets)
    stored_annotations = pl.DataFrame(snapshot.fetch_arrow("FROM stored.object_columns"))
    stored, rows, is_partial = _read_stored_objects(snapshot, new, rows, found, stored_annotations)
    kept = _merge_renamed_objects(stored, renamed)
    annotations = merge_annotations(stored_annotations, new.annotations, kept, rows, new.table)
    # Core columns given under an alias only fill NULLs, unless `overwrite` is set.
    is_own_name = names == found.targets
    if not is_own_name.all():
        is_own_name = make_name_keys(names) == make_name_keys(found.targets)
    merger = _Merger(snapshot, kept, rows, new.table.origin)
    changed_cells = merger.merge_columns(is_own_name | overwrite, overwrite, summary)
    objects = _check_distances(kept, merger.objects, summary)
    _check_redshift_bounds(objects.join(rows.select("object"), "object", "semi"), new)
    _report_changes(snapshot, found, [c for c in objects.columns if c not in stored], summary)

    deleted = None
    if is_partial or objects.equals(stored):
        affected = pl.concat([changed_cells["object"], *renamed.get_columns()]).implode()
        is_written = pl.col("object").is_in(affected) | ~pl.col("object").is_in(
            stored["object"].implode()
        )
        objects, deleted = objects.filter(is_written), stored.filter(is_written)["object"]
    return ObjectChange(
        objects=objects,
        deleted=deleted,
        changed_cells=changed_cells,
        origin=new.table.origin,
        annotations=None if annotations.equals(stored_annotations) else annotations,
        identities=found,
        renaming=plan_renaming(snapshot, renamed),
    )


def _read_stored_objects(
    snapshot: Snapshot,
    new: ObjectList,
    rows: pl.DataFrame,
    found: Identities,
    annotations: pl.DataFrame,
) -> tuple[pl.DataFrame, pl.DataFrame, bool]:
    """Return the stored rows to merge into, `rows` in their types, and whether they are a subset.

    A subset suffices if the table is large and no column is added or changes its type or unit.
    """
    [(n_objects,)] = snapshot.fetch_rows("SELECT count(*) FROM stored.objects")
    if n_objects > MAX_FILE_ROWS:
        involved = pl.concat([found.targets, *found.renamed.get_columns()])
        subset = fetch_objects(snapshot, "objects", involved)
        columns = [_cast_losslessly(column, subset.schema.get(column.name)) for column in rows]
        units = dict(annotations.select("column_name", "unit").rows())
        has_same_units = all(u in ("", units.get(n)) for n, (u, _) in new.annotations.items())
        if has_same_units and all(column is not None for column in columns):
            return subset, pl.DataFrame(columns), True
    return pl.DataFrame(snapshot.fetch_arrow("FROM stored.objects")), rows, False


def _cast_losslessly(values: pl.Series, dtype: pl.DataType | None) -> pl.Series | None:
    if dtype is None or values.dtype == dtype:
        return None if dtype is None else values
    is_lossless = values.is_null().all() or (dtype == pl.Float64 and _is_exact_as_float(values))
    return values.cast(dtype) if is_lossless else None


def _report_changes(
    snapshot: Snapshot, found: Identities, new_columns: list[str], summary: ImportSummary
) -> None:
    if new_columns:
        results = {name for name, *_ in snapshot.fetch_rows("DESCRIBE overview")}
        summary.notes += [
            f"A result is called {name!r} too, so `overview` shows your column as 'user_{name}'."
            for name in new_columns
            if name.casefold() in results
        ]
    summary.add_tally("New aliases", len(found.aliases))
    examples = (f"{old} to {new}" for old, new in found.renamed.head(5).iter_rows())
    summary.add_items("Renamed", examples, len(found.renamed))


def _merge_renamed_objects(objects: pl.DataFrame, renamed: pl.DataFrame) -> pl.DataFrame:
    """Merge renamed rows into their targets, where they only fill NULLs."""
    if renamed.is_empty():
        return objects
    objects = objects.sort(pl.col("object").is_in(renamed["old"].implode()), maintain_order=True)
    objects = objects.with_columns(apply_renames(objects["object"], renamed))
    return objects.group_by("object", maintain_order=True).agg(pl.all().drop_nulls().first())


def _check_redshift_bounds(merged: pl.DataFrame, new: ObjectList) -> None:
    """Require redshift_min <= redshift <= redshift_max, whichever files supplied the values."""
    columns = ("redshift_min", "redshift", "redshift_max")
    for lower, upper in combinations(columns, 2):
        invalid = merged.filter(pl.col(lower) > pl.col(upper)).select("object", lower, upper)
        if len(invalid):
            name, low, high = invalid.row(0)
            others = f" and {len(invalid) - 1:,} more" if len(invalid) > 1 else ""
            raise new.table.make_error(
                f"{lower} ({low:g}) is above {upper} ({high:g}) for {name}{others}, counting "
                "stored values. Correct one of them, or clear it with an empty cell and --replace."
            )


def _check_distances(old: pl.DataFrame, new: pl.DataFrame, summary: ImportSummary) -> pl.DataFrame:
    """Warn about a `distance_mpc` whose redshift changed, since it takes precedence."""
    redshift, distance = pl.col("redshift"), pl.col("distance_mpc")
    before, after = (rows.select("object", redshift, distance) for rows in (old, new))
    stale = before.join(after, ["object", "distance_mpc"], maintain_order="left").filter(
        redshift != pl.col("redshift_right")
    )
    # Clear the 10 pc that CIGALE's convention implies for a redshift of zero.
    implied = (redshift == 0) & (distance == TEN_PARSECS)
    if kept := stale.filter(~implied)["object"].to_list():
        summary.notes.append(
            f"{format_list(kept, 3)}: the stored distance_mpc still sets the luminosities. "
            "If it came from the old redshift, correct it too."
        )
    void = pl.col("object").is_in(stale.filter(implied)["object"].implode())
    return new.with_columns(pl.when(~void).then(distance))


class _Merger:
    """Merges the file's `rows` into `objects`, one column at a time."""

    def __init__(
        self, snapshot: Snapshot, objects: pl.DataFrame, rows: pl.DataFrame, origin: str
    ) -> None:
        self._snapshot, self._rows, self._origin = snapshot, rows, origin
        self._is_new = ~rows["object"].is_in(objects["object"].implode())
        added = rows.select("object").filter(self._is_new)
        self.objects = pl.concat([objects, added], how="diagonal", rechunk=True)
        indices = self.objects.select("object").with_row_index()
        self._indices = rows.select("object").join(indices, "object", maintain_order="left")[
            "index"
        ]

    def merge_columns(
        self, has_precedence: pl.Series, overwrite: bool, summary: ImportSummary
    ) -> pl.DataFrame:
        """Return `object` and a mask per column of the changed cells, for the rows with any."""
        masks = [
            self._merge_column(given, has_precedence, overwrite, summary)
            for given in self._rows.drop("object")
        ]
        is_changed = self._is_new & False
        for mask in masks:
            is_changed |= mask
        summary.added = int(self._is_new.sum())
        summary.replaced = int((is_changed & ~self._is_new).sum())
        summary.unchanged = len(self._rows) - summary.added - summary.replaced
        return self._rows.select("object", *masks).filter(is_changed)

    def _merge_column(
        self, given: pl.Series, has_precedence: pl.Series, overwrite: bool, summary: ImportSummary
    ) -> pl.Series:
        """Return a mask of the file's rows that changed the column, under the column's name."""
        similar = (c for c in self.objects.columns if c.casefold() == given.name.casefold())
        name, objects = next(similar, given.name), self._rows["object"]
        column = self.objects.get_column(name, default=given.clear(len(self.objects)))
        was_numeric = column.dtype.is_numeric() and column.is_not_null().any()
        column, given = _cast_to_common_type(column, given)
        if was_numeric and column.dtype == pl.String:
            summary.notes.append(
                f"Column {name!r} held numbers and now holds text, as not all of the new values "
                f'are the same kind of number. In SQL, use TRY_CAST("{name}" AS DOUBLE).'
            )
        stored = column.gather(self._indices)
        differs = _compare_values(stored, given)
        is_own = objects.is_in(
            self._fetch_own(name, objects.filter(differs & stored.is_not_null()))
        )
        may_set = is_own | stored.is_null() | has_precedence | (name not in CORE_COLUMNS)
        may_clear = (is_own & bool(self._origin)) | overwrite
        changes = differs & may_set.zip_with(given.is_not_null(), may_clear)

        sources = pl.int_range(len(column), eager=True)
        sources.scatter(self._indices.filter(changes), changes.arg_true().cast(int) + len(column))
        merged = pl.concat([column, given]).gather(sources)
        self.objects = self.objects.with_columns(merged.alias(name))
        if len(corrected := (changes & stored.is_not_null()).arg_true()):
            examples = (
                f"{objects[i]} ({stored[i]} to {'blank' if given[i] is None else given[i]})"
                for i in corrected.head(3)
            )
            summary.notes.append(
                f"Changed {name} of {format_list(examples, total=len(corrected))}."
            )
        n_overridden = (differs & ~may_set & given.is_not_null()).sum()
        summary.add_tally("Values given under an alias that yield to stored ones", n_overridden)
        return changes.alias(name)

    def _fetch_own(self, name: str, objects: pl.Series) -> pl.Series:
        """Return, as one list, those of `objects` whose value in column `name` is this file's."""
        if objects.is_empty():
            return objects.implode()
        origins = fetch_objects(self._snapshot, "object_origins", objects)
        return origins.filter(column_name=name, origin=self._origin)["object"].implode()


def _cast_to_common_type(a: pl.Series, b: pl.Series) -> tuple[pl.Series, pl.Series]:
    if b.is_null().all() or a.dtype == b.dtype:
        return a, a.clear(len(b)) if b.is_null().all() else b
    if a.is_null().all():
        return b.clear(len(a)), b
    if a.dtype.is_nested() or b.dtype.is_nested():
        raise SedcatError(f"Column {a.name!r} holds {b.dtype}, but the stored one holds {a.dtype}.")
    common: type[pl.DataType] = pl.String
    if a.dtype.is_integer() and b.dtype.is_integer():
        common = pl.Int64
    elif _is_exact_as_float(a) and _is_exact_as_float(b):
        common = pl.Float64
    return a.cast(common), b.cast(common)


def _is_exact_as_float(values: pl.Series) -> bool:
    """Integers above 2**53 lose precision as float64."""
    return values.dtype.is_float() or (values.dtype.is_integer() and (values.abs() <= 2**53).all())


def _compare_values(a: pl.Series, b: pl.Series) -> pl.Series:
    if a.dtype.is_float():
        return a.ne_missing(b) & ~((a - b).abs() <= 1e-14 * a.abs()).fill_null(False)
    return a.ne_missing(b)
