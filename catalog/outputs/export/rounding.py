"""For journal tables: pair values with their uncertainties, and round both."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sedcat.outputs.export.dataset import Dataset
from sedcat.processors.arrays import Float64Array
from sedcat.schemas.table import Column

Integers = NDArray[np.int64]

_MAX_LITERAL_DIGITS = 12
_COORDINATE_DECIMALS = 6
_FLOAT_DECIMAL_RANGE = (-300, 300)
# Further decimals of these bounded quantities would be sampling noise.
_DECIMAL_RANGES = {"agn_fraction": (2, 3), "agn_probability": (2, 2)}
_AGN_LIMIT = "agn_fraction_limit"
_AGN_DETECTION_PROBABILITY = 0.9


class Rounded(NamedTuple):
    """Arrays (n,). `minus` and `plus` are the lengths of the error bars. NaN is missing."""

    value: Float64Array
    minus: Float64Array
    plus: Float64Array
    decimals: Integers
    """The number of decimals of all three arrays; -1 rounds to tens."""


@dataclass(frozen=True)
class Quantity:
    """A column, with the names of its uncertainty and limit columns."""

    column: Column
    errors: tuple[str, ...] = ()
    """None, one (sigma) or two (the 16th and 84th percentiles)."""
    limit: str | None = None
    """The column that flags upper limits, or for the AGN fraction holds them."""

    def compute_error_bars(self, frame: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
        values = frame[self.column.name]
        if len(self.errors) == 2:
            return values - frame[self.errors[0]], frame[self.errors[1]] - values
        sigma = frame[self.errors[0]] if self.errors else values.clear(len(values))
        return sigma, sigma

    def get_upper_limits(self, frame: pl.DataFrame) -> pl.Series:
        """Return the upper limit of each row, and NULL for a detection."""
        if self.limit is None:
            return pl.repeat(None, frame.height, dtype=pl.Float64, eager=True)
        if self.limit == _AGN_LIMIT:
            # Round up, so that the printed value is still a limit.
            rounded = ((100 * pl.col(_AGN_LIMIT) - 1e-6).ceil().clip(1) / 100).round(2)
            limit = pl.when(pl.col("agn_probability") <= _AGN_DETECTION_PROBABILITY).then(rounded)
        else:
            limit = pl.when(pl.col(self.limit).cast(pl.Boolean)).then(self.column.name)
        return frame.select(limit.cast(pl.Float64)).to_series()

    def round_column(self, frame: pl.DataFrame) -> Rounded:
        name = self.column.name
        value, minus, plus, limit = (
            series.cast(pl.Float64).to_numpy()
            for series in (
                frame[name],
                *self.compute_error_bars(frame),
                self.get_upper_limits(frame),
            )
        )
        is_limit = ~np.isnan(limit)
        return round_values(
            np.where(is_limit, limit, value),
            np.where(is_limit, np.nan, minus),
            plus,
            is_angle=name in ("ra", "dec"),
            decimal_range=_DECIMAL_RANGES.get(name, _FLOAT_DECIMAL_RANGE),
        )


def find_error_columns(name: str, available: set[str]) -> tuple[str, ...]:
    """Return the columns that hold the uncertainty of `name`.

    >>> find_error_columns("predicted_jy", {"predicted_p16_jy", "predicted_p84_jy"})
    ('predicted_p16_jy', 'predicted_p84_jy')
    """
    stem, _, unit = name.rpartition("_")
    patterns = [f"{name}_*", f"{stem}_*_{unit}"]
    if name.endswith("median"):
        patterns.append(name.removesuffix("median") + "*")
    if name == "flux_jy":
        patterns.append("*_jy")
    for pattern in patterns:
        for words in (("p16", "p84"), ("error",)):
            names = tuple(pattern.replace("*", word) for word in words)
            if available.issuperset(names):
                return names
    return ()


def build_quantity(column: Column, frame: pl.DataFrame) -> Quantity:
    """Pair `column` with its uncertainty and limit columns in `frame`."""
    numeric_names = {series.name for series in frame if series.dtype.is_numeric()}
    if column.name not in numeric_names:
        return Quantity(column)
    limit = None
    if column.name == "flux_jy":
        limit = next((name for name in ("is_limit", "limit_sigma") if name in frame), None)
    elif column.name == "agn_fraction" and {_AGN_LIMIT, "agn_probability"} <= numeric_names:
        limit = _AGN_LIMIT
    return Quantity(column, find_error_columns(column.name, numeric_names), limit)


def find_quantities(data: Dataset) -> list[Quantity]:
    """Return a Quantity for each column that is not printed as part of another."""
    quantities = [build_quantity(column, data.empty) for column in data.columns]
    merged = {name for quantity in quantities for name in quantity.errors}
    merged |= {quantity.limit for quantity in quantities if quantity.limit == _AGN_LIMIT}
    return [quantity for quantity in quantities if quantity.column.name not in merged]


def compute_exponent(values: Float64Array) -> Integers:
    """Return the decimal exponent of each value; 0 for zero and non-finite values."""
    sizes = np.where(np.isfinite(values) & (values != 0), np.abs(values), 1)
    return np.floor(np.log10(sizes) + 1e-12).astype(np.int64)


def _count_decimals(values: Float64Array, digits: int) -> Integers:
    """Return the decimals for `digits` significant digits, after carry: 0.0999 is 0.10."""
    return digits - 1 - compute_exponent(values / (1 - 0.5 * 10.0**-digits))


def _count_decimals_without_error(values: Float64Array, *, is_angle: bool) -> Integers:
    """Return decimals for values without errors: exact if short, else four significant digits."""
    shortest = pl.Series(values).cast(pl.String).str.replace_all(r"e.*|\D", "")
    n_digits = shortest.str.strip_chars("0").str.len_bytes().to_numpy().astype(np.int64)
    is_literal = n_digits <= _MAX_LITERAL_DIGITS
    decimals = np.where(
        is_literal,
        n_digits - 1 - compute_exponent(values),
        _COORDINATE_DECIMALS if is_angle else _count_decimals(values, 4),
    )
    decimals = np.where(np.abs(values) >= 1e9, decimals, np.maximum(decimals, 0))
    known = decimals[np.isfinite(values)]
    # Restore trailing zeros in a column that was entered with a fixed number of decimals.
    if is_literal.all() and known.size and np.mean(known == known.max()) >= 0.75:
        return np.full_like(decimals, known.max())
    return decimals


def round_values(
    value: Float64Array,
    minus: Float64Array,
    plus: Float64Array,
    *,
    is_angle: bool = False,
    decimal_range: tuple[int, int] = _FLOAT_DECIMAL_RANGE,
) -> Rounded:
    """Round the smaller error to two significant digits, and the rest to the same decimal.

    >>> [part.item() for part in round_values(*np.array([[11.84321], [0.0312], [0.1049]]))]
    [11.843, 0.031, 0.105, 3]
    """
    value = np.where(np.isfinite(value), value, np.nan)
    bars = np.where(np.isfinite(value + minus + plus), [minus, plus], np.nan)
    small, large = np.sort(np.abs(bars), axis=0)
    # Bound the precision: a posterior concentrated at a prior bound has one error near zero.
    decimals = np.where(
        large > 0,
        _count_decimals(np.maximum(small, large / 30), 2),
        _count_decimals_without_error(value, is_angle=is_angle),
    ).clip(*decimal_range)
    scale = 10.0**decimals
    # Adding zero turns -0.0 into 0.0.
    middle, low, high = np.rint(np.array([value, *bars]) * scale) / scale + 0.0
    return Rounded(middle, low, high, decimals)


def needs_exponent(values: Float64Array, decimals: Integers) -> NDArray[np.bool_]:
    """Return whether each value needs scientific notation."""
    return np.isfinite(values) & ((decimals < -3) | (compute_exponent(values) < -5))
