"""Marginal and corner plots of one fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import gaussian_filter

from sedcat.outputs.export.labels import format_numbers
from sedcat.outputs.export.rounding import round_values
from sedcat.outputs.plots.fit_result import FitResult
from sedcat.outputs.plots.style import (
    COLORS,
    COLUMN_WIDTH,
    PAGE_WIDTH,
    AxisLimits,
    create_figure,
    escape_mathtext,
    format_axis_label,
    validate_limits,
)
from sedcat.processors.arrays import Float64Array
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.schemas.table import Column

_N_BINS = 20
_N_REDSHIFT_BINS = 50
_CORNER_PARAMETERS = 7
_MAIN_RESULTS = ("redshift", "log_stellar_mass", "log_sfr", "log_lir", "agn_fraction")


@dataclass(frozen=True)
class Marginal:
    label: str
    samples: Float64Array
    quantiles: Float64Array
    """The 16th, 50th and 84th percentiles."""

    @property
    def summary_text(self) -> str:
        low, median, high = self.quantiles
        return format_numbers(round_values(*np.array([[median], [median - low], [high - median]])))[
            0
        ]

    @property
    def edges(self) -> Float64Array:
        low, high = np.percentile(self.samples, [0.25, 99.75])
        margin = 0.04 * (high - low) or 0.5
        return np.linspace(
            max(low - margin, self.samples.min()),
            min(high + margin, self.samples.max()),
            _N_BINS + 1,
        )

    @property
    def ticks(self) -> list[float]:
        """Tick values, excluding the outer bins, where labels would overlap the next panel's."""
        low, high = self.edges[[1, -2]]
        found = MaxNLocator(3, steps=[1, 2, 4, 5, 10]).tick_values(low, high)
        return [tick for tick in found if low <= tick <= high]


def _build_marginals(
    fit: FitResult, parameters: Sequence[str], max_count: int | None = None
) -> list[Marginal]:
    """Return the marginals of `parameters`; by default the main results and free parameters."""
    samples = {name: values for name, values in fit.samples.items() if np.ptp(values) > 0}
    summaries = {row["parameter"]: row for row in fit.summary.sort("parameter").to_dicts()}
    for name in parameters:
        if name not in samples:
            raise SedcatError(
                f"{name!r} does not vary in the {fit.model} fit of {fit.object}."
                f"{suggest_names(name, samples)} These do: {', '.join(sorted(samples))}."
            )
    if not parameters:
        main = [name for name in _MAIN_RESULTS if name in samples]
        is_unconstrained = {
            name: row["unconstrained"]
            for name, row in summaries.items()
            if row["unconstrained"] is not None and name in samples and name not in main
        }
        # If there are too many, the unconstrained are dropped first, then the amplitudes.
        free = sorted(is_unconstrained, key=lambda p: (is_unconstrained[p], p.endswith(".log_l")))
        parameters = main + sorted(free[: max_count - len(main)] if max_count else free)
    if not parameters:
        raise SedcatError(f"No parameter varies in the {fit.model} fit of {fit.object}.")
    rng = np.random.default_rng(0)
    return [
        Marginal(
            format_axis_label(fit.columns.get(name, Column(name, "", ""))),
            _dither_samples(samples[name], rng),
            np.array([summaries[name][key] for key in ("p16", "median", "p84")]),
        )
        for name in parameters
    ]


def _dither_samples(samples: Float64Array, rng: np.random.Generator) -> Float64Array:
    """Spread stored samples over their quantisation step, which would alias with the bins."""
    levels, indices = np.unique(samples, return_inverse=True)
    gaps = np.diff(levels)
    steps = np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]])
    dithered = samples + steps[indices] * rng.uniform(-0.5, 0.5, len(samples))
    return np.asarray(dithered.clip(levels[0], levels[-1]))


def _draw_marginal(axes: Axes, marginal: Marginal) -> None:
    counts, edges = np.histogram(marginal.samples, marginal.edges)
    axes.stairs(counts, edges, fill=True, color=to_rgba(COLORS[0], 0.25))
    axes.stairs(counts, edges, color=COLORS[0], linewidth=0.9)
    low, median, high = marginal.quantiles
    for value, style in ((low, ":"), (median, "-"), (high, ":")):
        axes.axvline(value, color="black", linewidth=0.6, linestyle=style)
    axes.set_title(f"${marginal.summary_text}$", fontsize=8, pad=4)
    axes.set(xlim=(edges[0], edges[-1]), ylim=(0, 1.1 * counts.max()), yticks=[])
    axes.tick_params(which="both", left=False, right=False, top=False)
    axes.set_xticks(marginal.ticks)


def _draw_joint(axes: Axes, x: Marginal, y: Marginal) -> None:
    """Contours hold 68% and 95% of the samples."""
    counts, *edges = np.histogram2d(x.samples, y.samples, (x.edges, y.edges))
    density = gaussian_filter(counts, 1.1).T
    sorted_density = np.sort(density, axis=None)[::-1]
    cumulative_mass = np.cumsum(sorted_density) / sorted_density.sum()
    levels = np.unique(
        [*sorted_density[np.searchsorted(cumulative_mass, [0.95, 0.68])], 2 * sorted_density[0]]
    )
    # Extend the outermost cells to the axis limits.
    grid = [np.r_[e[0], (e[1:] + e[:-1]) / 2, e[-1]] for e in edges]
    density = np.pad(density, 1, mode="edge")
    axes.contourf(*grid, density, levels, colors=[to_rgba(COLORS[0], a) for a in (0.25, 0.6)])
    axes.contour(*grid, density, levels[:-1], colors=COLORS[0], linewidths=0.5)
    axes.set(xlim=x.edges[[0, -1]], ylim=y.edges[[0, -1]], xticks=x.ticks, yticks=y.ticks)


def plot_marginals(fit: FitResult, *, parameters: Sequence[str] = ()) -> Figure:
    shown = _build_marginals(fit, parameters)
    n_columns = min(len(shown), 2 if len(shown) <= 4 else 5)
    n_rows = math.ceil(len(shown) / n_columns)
    figure = create_figure(COLUMN_WIDTH if n_columns <= 2 else PAGE_WIDTH, 0.25 + 1.4 * n_rows)
    for index, marginal in enumerate(shown, start=1):
        axes = figure.add_subplot(n_rows, n_columns, index)
        _draw_marginal(axes, marginal)
        axes.set_xlabel(marginal.label, fontsize=8)
    figure.suptitle(escape_mathtext(f"{fit.object}, {fit.model}"), fontsize=9)
    return figure


def plot_corner(fit: FitResult, *, parameters: Sequence[str] = ()) -> Figure:
    shown = _build_marginals(fit, parameters, max_count=_CORNER_PARAMETERS)
    n = len(shown)
    side = COLUMN_WIDTH if n <= 3 else max(PAGE_WIDTH, 0.9 * n)
    figure = Figure(figsize=(side, side))
    near, far = 0.62 / side, 1 - 0.25 / side
    grid = figure.add_gridspec(
        n, n, left=near, bottom=near, right=far, top=far, wspace=0.07, hspace=0.07
    )
    for row, y in enumerate(shown):
        for column, x in enumerate(shown[: row + 1]):
            axes = figure.add_subplot(grid[row, column])
            if row == column:
                _draw_marginal(axes, x)
            else:
                _draw_joint(axes, x, y)
            last, first = row == n - 1, column == 0 < row
            axes.tick_params(labelbottom=last, labelleft=first, labelsize=7, labelrotation=45)
            axes.set_xlabel(x.label if last else "", fontsize=7.5)
            axes.set_ylabel(y.label if first else "", fontsize=7.5)
    figure.align_labels()
    if n > 1:
        figure.text(far, far, escape_mathtext(f"{fit.object}\n{fit.model}"), ha="right", va="top")
    return figure


def plot_redshift(fit: FitResult, *, xlim: AxisLimits = None) -> Figure:
    """Plot the posterior density of a free redshift, over a range that includes every mode."""
    validate_limits(xlim, "xlim", is_log=False)
    if "redshift" not in fit.samples or np.ptp(fit.samples["redshift"]) == 0:
        raise SedcatError(
            f"The redshift of {fit.object} is fixed. To fit it, give the object a "
            "redshift_error, or a redshift_min and redshift_max."
        )
    [marginal] = _build_marginals(fit, ["redshift"])
    samples = marginal.samples
    margin = 0.15 * np.ptp(samples)
    limits = xlim or (max(samples.min() - margin, 0), samples.max() + margin)
    counts, edges = np.histogram(samples, _N_REDSHIFT_BINS, limits)
    density = counts / (len(samples) * np.diff(edges))
    low, median, high = marginal.quantiles
    figure = create_figure(height=2.4)
    axes = figure.subplots()
    axes.stairs(density, edges, color=COLORS[0], linewidth=0.9)
    axes.stairs(density, edges, fill=True, color=to_rgba(COLORS[0], 0.25))
    axes.axvspan(low, high, ymax=0.85, color="0.9", linewidth=0, zorder=0, label="68% interval")
    axes.axvline(median, ymax=0.85, color="black", linewidth=0.6, label="median")
    if fit.redshift is not None:
        axes.axvline(
            fit.redshift, ymax=0.85, color=COLORS[1], ls="--", linewidth=0.8, label="given"
        )
    axes.set(xlabel="$z$", ylabel="$p(z)$", xlim=limits, ylim=(0, 1.3 * density.max() or 1))
    axes.set_title(f"{escape_mathtext(fit.object)},  $z = {marginal.summary_text}$")
    axes.legend(loc="upper right", ncols=3)
    return figure
