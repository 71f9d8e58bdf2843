"""Any two results against each other."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from sedcat.outputs.export.rounding import Quantity
from sedcat.outputs.plots.points import draw_points
from sedcat.outputs.plots.style import (
    GREY,
    AxisLimits,
    create_figure,
    format_axis_label,
    validate_limits,
)
from sedcat.outputs.plots.values import PlotData
from sedcat.processors.arrays import Float64Array
from sedcat.schemas.errors import SedcatError
from sedcat.store.snapshot import Snapshot

_DOWN_ARROW = Path(
    [(0, 0), (0, -1), (-0.25, -0.65), (0, -1), (0.25, -0.65)],
    [Path.MOVETO, Path.LINETO, Path.MOVETO, Path.LINETO, Path.LINETO],
)


@dataclass(frozen=True)
class _Coordinate:
    """One axis of n points."""

    values: Float64Array
    error_bars: Float64Array
    """(2, n): the lower and upper lengths, 0 where there is none."""
    is_limit: NDArray[np.bool_]


def plot_scatter(
    snapshot: Snapshot,
    x: str,
    y: str,
    *,
    color: str | None = None,
    query: str = "overview",
    parameters: Mapping[str, Any] | None = None,
    model: str | None = None,
    log_x: bool = False,
    log_y: bool = False,
    xlim: AxisLimits = None,
    ylim: AxisLimits = None,
    one_to_one: bool | None = None,
) -> Figure:
    """By default the line y = x is drawn if both axes are the same kind of quantity."""
    validate_limits(xlim, "xlim", is_log=log_x)
    validate_limits(ylim, "ylim", is_log=log_y)
    data = PlotData.from_query(snapshot, query, model, parameters)
    x_quantity, y_quantity = data.get_quantity(x), data.get_quantity(y)
    color_column = data.get_quantity(color).column if color else None
    for name in (x, y):
        if not data.frame[name].dtype.is_numeric():
            raise SedcatError(f"{name!r} is not a number. It can colour the points instead.")
    frame = data.frame.filter(data.frame[x].is_finite() & data.frame[y].is_finite())
    if frame.is_empty():
        raise SedcatError(f"No object has values of both {x!r} and {y!r}.")
    xs = _build_coordinate(x_quantity, frame, is_log=log_x)
    ys = _build_coordinate(y_quantity, frame, is_log=log_y)

    figure = create_figure(height=3.1 if color else 2.8)
    axes = figure.subplots()
    axes.set(xscale="log" if log_x else "linear", yscale="log" if log_y else "linear")
    size = np.full(frame.height, np.clip(200 / np.sqrt(frame.height), 2, 18))
    draw_points(axes, xs.values, ys.values, size, frame[color] if color else None, color_column)
    # Fix the limits before drawing error bars, so that one long bar does not set the scale.
    axes.margins(0.08)
    axes.set(xlim=xlim or axes.get_xlim(), ylim=ylim or axes.get_ylim())
    if x_quantity.errors or y_quantity.errors:
        axes.errorbar(
            xs.values,
            ys.values,
            ys.error_bars if y_quantity.errors else None,
            xs.error_bars if x_quantity.errors else None,
            "none",
            color=str(np.clip(0.4 + 0.18 * np.log10(frame.height), 0.5, 0.88)),
            elinewidth=0.5,
            zorder=1,
        )
    _draw_limit_arrows(axes, xs, ys, size=2 * np.sqrt(size[0]) + 8)
    if _is_same_quantity(x_quantity, y_quantity) if one_to_one is None else one_to_one:
        _draw_one_to_one(axes, is_log=log_x or log_y)
    axes.set(xlabel=format_axis_label(x_quantity.column))
    axes.set(ylabel=format_axis_label(y_quantity.column))
    return figure


def plot_mass_sfr(
    snapshot: Snapshot,
    *,
    color: str | None = None,
    query: str = "overview",
    parameters: Mapping[str, Any] | None = None,
    xlim: AxisLimits = None,
    ylim: AxisLimits = None,
) -> Figure:
    """Plot SFR against stellar mass, with lines of constant specific SFR."""
    if not snapshot.fetch_rows(
        "FROM posterior_summaries WHERE parameter = 'log_stellar_mass' LIMIT 1"
    ):
        raise SedcatError(
            "No fit has a stellar mass. That needs a stellar population, as in "
            "`sedcat init CAT --preset panchromatic`, and then `sedcat run`."
        )
    figure = plot_scatter(
        snapshot,
        "log_stellar_mass",
        "log_sfr",
        color=color,
        query=query,
        parameters=parameters,
        xlim=xlim,
        ylim=ylim,
    )
    axes = figure.axes[0]
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    for log_ssfr in range(-12, -7):
        start, end = max(left, bottom - log_ssfr), min(right, top - log_ssfr)
        if end - start > 0.3 * (right - left):
            x = np.array([start, end])
            axes.plot(x, x + log_ssfr, ":", color=GREY, linewidth=0.6, zorder=0)
            anchor = start + 0.04 * (right - left)
            axes.text(
                anchor,
                anchor + log_ssfr,
                rf"$10^{{{log_ssfr}}}$ yr$^{{-1}}$",
                color="0.4",
                fontsize=6.5,
                va="bottom",
                rotation=45,
                rotation_mode="anchor",
                transform_rotates_text=True,
            )
    return figure


def _build_coordinate(quantity: Quantity, frame: pl.DataFrame, *, is_log: bool) -> _Coordinate:
    """On a logarithmic axis, a value <= 0 becomes an upper limit.

    The limit is 3 sigma or the 84th percentile. Without either, it is below all other points.
    """
    limits = quantity.get_upper_limits(frame)
    is_limit = limits.is_not_null().to_numpy()
    values = limits.fill_null(frame[quantity.column.name]).cast(pl.Float64).to_numpy()
    bars = np.array([bar.cast(pl.Float64).to_numpy() for bar in quantity.compute_error_bars(frame)])
    bars = np.nan_to_num(bars, posinf=0).clip(0)
    if is_log:
        is_limit = is_limit | (values <= 0)
        bounds = 3 * bars[1] if len(quantity.errors) == 1 else values + bars[1]
        values = np.where(values > 0, values, bounds)
        if not np.any(values > 0):
            raise SedcatError(f"No value of {quantity.column.name!r} is above 0, for a log axis.")
        values = np.where(values > 0, values, values[values > 0].min() / 2)
    return _Coordinate(values, np.where(is_limit, 0, bars), is_limit)


def _draw_limit_arrows(axes: Axes, xs: _Coordinate, ys: _Coordinate, *, size: float) -> None:
    for is_limit, angle in ((xs.is_limit, -90), (ys.is_limit, 0)):
        if is_limit.any():
            axes.plot(
                xs.values[is_limit],
                ys.values[is_limit],
                linestyle="none",
                marker=MarkerStyle(_DOWN_ARROW, "none", Affine2D().rotate_deg(angle)),
                markersize=size,
                markeredgewidth=0.5,
                color="0.35",
                label="upper limit",
            )


def _is_same_quantity(x: Quantity, y: Quantity) -> bool:
    """Whether the units are equal, or one name extends the other, as `true_x` does `x`."""
    shorter, longer = sorted((x.column.name, y.column.name), key=len)
    is_variant = longer.endswith((f"_{shorter}", f".{shorter}")) or longer.startswith(f"{shorter}_")
    return is_variant or (x.column.unit == y.column.unit and x.column.unit not in ("", "deg"))


def _draw_one_to_one(axes: Axes, *, is_log: bool) -> None:
    lows, highs = np.transpose([axes.get_xlim(), axes.get_ylim()])
    if lows.max() < highs.min():
        values = (np.geomspace if is_log else np.linspace)(lows.max(), highs.min(), 100)
        axes.plot(values, values, "--", color="0.3", linewidth=0.7, zorder=2, label="1:1")
