"""The star formation history of one fit."""

from typing import Protocol, runtime_checkable

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from sedcat.outputs.plots.fit_result import FitResult
from sedcat.outputs.plots.style import (
    COLORS,
    AxisLimits,
    create_figure,
    escape_mathtext,
    format_log_axis,
    validate_limits,
)
from sedcat.processors.arrays import Float64Array
from sedcat.schemas.errors import SedcatError

_MAX_DECADES = 4


@runtime_checkable
class _HasHistory(Protocol):
    def compute_sfr_history(
        self, values: Float64Array, redshifts: Float64Array
    ) -> tuple[Float64Array, Float64Array]: ...


def plot_sfh(fit: FitResult, *, xlim: AxisLimits = None, ylim: AxisLimits = None) -> Figure:
    """Plot the median SFR and its 68% and 95% intervals against lookback time in Gyr."""
    validate_limits(xlim, "xlim", is_log=True)
    validate_limits(ylim, "ylim", is_log=True)
    edges_yr, sfr = _compute_total_history(fit)
    edges = edges_yr / 1e9
    edges[0] = edges[1] / 1.5  # The first bin starts at 0, which a logarithmic axis lacks.
    lowest, low, median, high, highest = np.percentile(sfr, [2.5, 16, 50, 84, 97.5], axis=0)
    figure = create_figure(height=2.6)
    axes = figure.subplots()
    axes.set(xscale="log", yscale="log", xlim=xlim or edges[[0, -1]])
    top = 3 * highest.max()
    bottom = np.clip(low[0] / 3, top / 10**_MAX_DECADES, top / 100)
    axes.set_ylim(ylim or (min(bottom, median[0] / 3 or bottom), top))
    for lower, upper, alpha, label in ((lowest, highest, 0.15, "95%"), (low, high, 0.3, "68%")):
        color = to_rgba(COLORS[0], alpha)
        axes.stairs(upper, edges, baseline=lower, fill=True, color=color, label=label)
    axes.stairs(median, edges, baseline=None, color=COLORS[0], linewidth=1, label="median")
    axes.set(xlabel="Lookback time (Gyr)", ylabel=r"SFR ($\mathrm{M_\odot\,yr^{-1}}$)")
    axes.set_title(escape_mathtext(f"{fit.object}, {fit.model}"))
    axes.legend(loc="upper left", ncols=3, reverse=True)
    format_log_axis(axes.xaxis)
    return figure


def _compute_total_history(fit: FitResult) -> tuple[Float64Array, Float64Array]:
    """Return lookback time edges (T + 1,) in yr, and the SFR (n, T) of all stellar components."""
    model, samples, redshifts = fit.predictor.model, fit.predictor.samples, fit.predictor.redshifts
    rates = []
    for component, log_l in zip(
        model.components, model.compute_log_l(samples, redshifts), strict=True
    ):
        if isinstance(component.sed, _HasHistory):
            values = component.select_values(samples, len(redshifts))
            edges_yr, unit_sfr = component.sed.compute_sfr_history(values, redshifts)
            rates.append(unit_sfr * 10 ** log_l[:, None])
    if not rates:
        raise SedcatError(
            f"The model {fit.model} has no stellar population, so no star formation history. "
            "`sedcat init CAT --preset panchromatic` sets up models with one."
        )
    return edges_yr, np.sum(rates, axis=0)
