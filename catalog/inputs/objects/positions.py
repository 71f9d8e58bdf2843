"""Parse sky coordinates, and cross-match positions."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sedcat.inputs import units
from sedcat.inputs.summary import format_list
from sedcat.inputs.tables.raw import RawTable
from sedcat.processors.arrays import Float64Array
from sedcat.store.snapshot import Snapshot

HINT_RADIUS_ARCSEC = 5.0
"""Radius within which neighbours are reported when `match_radius` is unset."""

# Below this, comparing all pairs takes less time than importing scipy.
_MAX_BRUTE_FORCE_PAIRS = 20_000
_SEXAGESIMAL = (
    r"^(?<sign>[-+−–]?)\s*(?<whole>\d{1,3})\s*(?<mark>[hd°:\s])\s*"
    r"(?<minutes>\d{1,2}(?:[.,]\d*)?)\s*"
    r"(?:[m:'′’\s]\s*(?:(?<seconds>\d{1,2}(?:[.,]\d*)?)\s*(?:s|\"|″|”|'')?)?)?$"
)
_CDS_PARTS = {"ra": ("RAh", "RAm", "RAs"), "dec": ("DEd", "DEm", "DEs")}


def join_cds_parts(table: RawTable) -> None:
    """Join the CDS columns RAh, RAm, RAs, DE-, DEd, DEm and DEs into `ra` and `dec`."""
    needed = [*_CDS_PARTS["ra"], "DE-", *_CDS_PARTS["dec"]]
    if set(needed) <= set(table.frame.columns) and not table.find_column("ra"):
        ra, dec = (pl.concat_str(parts, separator=":") for parts in _CDS_PARTS.values())
        table.frame = table.frame.with_columns(ra=ra, dec=pl.col("DE-").fill_null("") + dec)
        table.frame = table.frame.drop(needed)


def read_degrees(table: RawTable, column: str, axis: str) -> Float64Array:
    """Decimal values default to degrees, and a sexagesimal `ra` to hours."""
    cells = table.frame[column]
    spelled = np.full(len(table), np.nan)
    if (
        cells.dtype == pl.String
        and cells.cast(pl.Float64, strict=False).null_count() > cells.null_count()
    ):
        cells = table.read_strings(column)
        parts = cells.str.to_lowercase().str.extract_groups(_SEXAGESIMAL).struct.unnest()
        whole, minutes, seconds = (
            parts[name].str.replace(",", ".").cast(pl.Float64).to_numpy()
            for name in ("whole", "minutes", "seconds")
        )
        table.reject_rows(
            (minutes >= 60) | (seconds > 60), column, "has over 59 minutes or seconds."
        )
        sign = np.where(parts["sign"].is_in(["-", "−", "–"]).fill_null(False), -1, 1)
        in_hours = ~parts["mark"].is_in(["d", "°"]).fill_null(False).to_numpy() & (axis == "ra")
        spelled = sign * (whole + minutes / 60 + np.nan_to_num(seconds) / 3600)
        spelled *= np.where(in_hours, 15, 1)
        cells = cells.set(parts["whole"].is_not_null(), None).str.strip_chars_end("°")
    decimal = table.read_numbers(column, cells)
    if not np.isnan(decimal).all():
        unit = table.get_unit(column) or "deg"
        scale = units.get_conversion_factor("hourangle" if unit == "h" else unit, "deg")
        if scale is None:
            raise table.make_error(f"column {column!r} is in {unit}, which is not an angle.")
        decimal *= scale
    degrees = np.where(np.isnan(spelled), decimal, spelled)
    low, high = (0, 360) if axis == "ra" else (-90, 90)
    problem = f"is not between {low} and {high} degrees. Declare a placeholder with --missing."
    table.reject_rows((degrees < low) | (degrees > high), column, problem)
    return degrees


def fetch_positions_near(
    snapshot: Snapshot, rows: pl.DataFrame, radius_arcsec: float
) -> pl.DataFrame:
    """Return the stored positions within `radius_arcsec` of the declination range of `rows`."""
    if not (declinations := rows["dec"].drop_nulls().to_numpy()).size:
        return pl.DataFrame(schema={"object": pl.String, "ra": pl.Float64, "dec": pl.Float64})
    query = "SELECT object, ra, dec FROM stored.objects WHERE dec BETWEEN $low AND $high"
    margin = radius_arcsec / 3600
    low, high = float(declinations.min()) - margin, float(declinations.max()) + margin
    return pl.DataFrame(snapshot.fetch_arrow(query, low=low, high=high))


def find_neighbors(
    rows: pl.DataFrame, others: pl.DataFrame, radius_arcsec: float, *, max_neighbors: int
) -> pl.DataFrame:
    """Return each row's nearest `others` within the radius: `object`, `neighbor` and `arcsec`.

    Uses a k-d tree over unit vectors, so time is O(N log N) and memory O(N) at any density.
    """
    rows, others = (frame.drop_nulls(["ra", "dec"]) for frame in (rows, others))
    vectors, other_vectors = _compute_unit_vectors(rows), _compute_unit_vectors(others)
    max_chord = 2 * np.sin(np.radians(radius_arcsec / 3600) / 2)
    if len(rows) * len(others) <= _MAX_BRUTE_FORCE_PAIRS:
        chords = np.linalg.norm(vectors[:, None] - other_vectors, axis=2)
        indices = np.argsort(chords, axis=1)[:, :max_neighbors]
        chords = np.take_along_axis(chords, indices, axis=1)
    else:
        from scipy.spatial import KDTree

        chords, indices = KDTree(other_vectors, balanced_tree=False).query(
            vectors, list(range(1, max_neighbors + 1)), distance_upper_bound=max_chord * 1.001
        )
    is_near = chords <= max_chord
    return pl.DataFrame(
        {
            "object": rows["object"].gather(np.nonzero(is_near)[0]),
            "neighbor": others["object"].gather(indices[is_near]),
            "arcsec": np.degrees(2 * np.arcsin(chords[is_near] / 2)) * 3600,
        }
    )


def describe_matches(pairs: pl.DataFrame, max_items: int = 5) -> str:
    examples = (f'{a} = {b} ({arcsec:.1f}")' for a, b, arcsec in pairs.head(max_items).iter_rows())
    return format_list(examples, max_items, total=len(pairs))


def _compute_unit_vectors(frame: pl.DataFrame) -> NDArray[np.float64]:
    ra, dec = np.radians(frame["ra"].to_numpy()), np.radians(frame["dec"].to_numpy())
    return np.column_stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
