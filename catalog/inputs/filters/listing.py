"""The table that `sedcat bands` prints."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from sedcat.processors.physics.bands import Band, get_builtin_band, list_builtin_bands, resolve_band
from sedcat.processors.physics.bands.builtin import OUTLINES

COLUMNS = {
    "band": pl.String,
    "nominal_um": pl.Float64,
    "from_um": pl.Float64,
    "to_um": pl.Float64,
    "vega_jy": pl.Float64,
    "detector": pl.String,
    "reference": pl.String,
    "source": pl.String,
}


def build_band_table(filters: Iterable[dict[str, Any]], search: str = "") -> pl.DataFrame:
    """The built-in bands and rows of `stored.filters`, by wavelength.

    `search` keeps the bands whose name contains it, and the band of which it is an alias.
    """

    def matches_search(name: str) -> bool:
        return search.casefold() in name.casefold() or name == resolve_band(search)

    rows = {
        name: _build_row(get_builtin_band(name), "outline" if name in OUTLINES else "sedpy")
        for name in filter(matches_search, list_builtin_bands())
    }
    rows |= {
        f["band"]: _build_row(_deserialize_band(f), f["source"])
        for f in filters
        if matches_search(f["band"])
    }
    return pl.DataFrame([*rows.values()], COLUMNS, orient="row").sort("nominal_um", "band")


def _deserialize_band(row: dict[str, Any]) -> Band:
    arrays = np.array(row["wavelength_um"]), np.array(row["weights"])
    conventions = row["vega_jy"], row["detector"], row["reference"]
    return Band(row["band"], row["nominal_um"], *arrays, *conventions)


def _build_row(band: Band, source: str) -> tuple[Any, ...]:
    numbers = band.nominal_um, *band.compute_span_um(), band.vega_jy
    return band.name, *numbers, band.detector, band.reference, source
