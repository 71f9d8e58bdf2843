"""Points coloured by any column."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

from sedcat.outputs.plots.style import COLORS, GREY, escape_mathtext, format_axis_label
from sedcat.processors.arrays import Float64Array
from sedcat.schemas.table import Column

_MARKERS = "osD^vP"
_MAX_CATEGORIES = 12
_LEGEND_CHARACTERS = 70
_CATEGORICAL_INTEGER_COLUMNS = ("community", "component")


def find_categories(series: pl.Series) -> list[Any] | None:
    """Return the categories to colour, or None for a continuous column."""
    if series.dtype.is_numeric() and series.name not in _CATEGORICAL_INTEGER_COLUMNS:
        return None
    counts = series.drop_nulls().rename("value").value_counts()
    if series.name in _CATEGORICAL_INTEGER_COLUMNS and counts["count"].max() != 1:
        counts = counts.filter(pl.col("count") > 1)
    commonest = counts.sort("count", "value", descending=[True, False]).head(_MAX_CATEGORIES)
    return commonest["value"].sort().to_list()


def get_category_style(index: int) -> tuple[str, str]:
    """Return a colour and marker, so that categories are distinct in greyscale too."""
    return COLORS[index % len(COLORS)], _MARKERS[(index + index // len(COLORS)) % len(_MARKERS)]


def draw_points(
    axes: Axes,
    x: Float64Array,
    y: Float64Array,
    size: Float64Array,
    color: pl.Series | None,
    column: Column | None,
) -> None:
    """Draw a scatter plot, with a legend if `color` is categorical and else a colour bar."""

    def draw_subset(chosen: Any, **style: Any) -> PathCollection:
        style = dict[str, Any](edgecolors="black", zorder=3) | style
        outline = 0.3 if len(x) < 500 else 0.1
        return axes.scatter(x[chosen], y[chosen], size[chosen], linewidths=outline, **style)

    if color is None or column is None:
        draw_subset(slice(None), color=COLORS[0])
        return
    figure = axes.get_figure(root=True)
    assert figure is not None
    missing = color.is_null().to_numpy()
    entries = {}
    if (named := find_categories(color)) is None:
        shaded = draw_subset(~missing, c=color.to_numpy()[~missing])
        figure.colorbar(shaded, ax=axes, label=format_axis_label(column), aspect=30, pad=0.02)
    else:
        # Index by community number, so that colours agree between figures.
        is_numbered = color.dtype.is_integer() and all(0 < n <= _MAX_CATEGORIES for n in named)
        for index, value in enumerate(named):
            shade, marker = get_category_style(value - 1 if is_numbered else index)
            chosen = (color == value).fill_null(False).to_numpy()
            entries[escape_mathtext(value)] = draw_subset(chosen, color=shade, marker=marker)
        if np.any(others := ~color.is_in(named).fill_null(True).to_numpy()):
            entries["other"] = draw_subset(others, color=GREY)
    if missing.any():
        entries["no value"] = draw_subset(missing, color="white", edgecolors="0.4", zorder=2.5)
    if entries:
        _draw_legend(
            figure, entries, None if named is None else format_axis_label(replace(column, unit=""))
        )


def _draw_legend(figure: Figure, entries: dict[str, PathCollection], title: str | None) -> None:
    """Add a legend above the axes, in row-major order with the fewest rows."""
    names = list(entries)
    widths = [len(name) + 6 for name in names]
    n_columns = (
        len(names) if sum(widths) <= _LEGEND_CHARACTERS else _LEGEND_CHARACTERS // max(widths)
    )
    n_columns = max(n_columns, 1)
    names = [name for first in range(n_columns) for name in names[first::n_columns]]
    legend = figure.legend(
        [entries[name] for name in names],
        names,
        loc="outside upper center",
        ncols=n_columns,
        title=title,
        handlelength=1,
    )
    for handle in legend.legend_handles:
        handle.set_sizes([18])  # type: ignore[union-attr]
