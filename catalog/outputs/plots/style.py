"""Sizes, colours and labels common to all figures."""

import math
from pathlib import Path

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from sedcat.outputs.export.labels import format_column_symbol, format_unit_symbol
from sedcat.outputs.plots import COLORS as COLORS
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.table import Column

STYLE = Path(__file__).with_name("journal.mplstyle")
COLUMN_WIDTH, PAGE_WIDTH = 3.4, 7.1
"""Widths in inches."""
GREY = "0.6"

type AxisLimits = tuple[float, float] | None


def create_figure(width: float = COLUMN_WIDTH, height: float = 2.7) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def escape_mathtext(text: object) -> str:
    """Escape `text` so that matplotlib does not parse it as mathtext."""
    return str(text).replace("$", r"\$")


def format_axis_label(column: Column) -> str:
    unit = f" ({format_unit_symbol(column.unit)})" if column.unit else ""
    return format_column_symbol(column, escape_mathtext) + unit


def format_log_axis(axis: Axis) -> None:
    """Label a logarithmic axis with decimal numbers, at a density that suits its range."""
    low, high = axis.get_view_interval()
    steps = (1,) if high / low > 100 else (1, 2, 5) if high / low > 12 else (1, 1.5, 2, 3, 5, 7)
    axis.set_major_locator(LogLocator(subs=steps, numticks=12))
    if high < 1e5:
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())


def validate_limits(limits: AxisLimits, name: str, *, is_log: bool) -> None:
    if limits is None:
        return
    minimum = 0 if is_log else -math.inf
    if len(limits) != 2 or not minimum < limits[0] < limits[1] < math.inf:
        kind = "positive " if is_log else ""
        raise SedcatError(f"{name} must be two increasing {kind}numbers, got {limits}.")
