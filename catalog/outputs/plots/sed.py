"""An object's SED, with its model and residuals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sedcat.outputs.plots.curves import (
    Curves,
    build_wavelength_grid,
    summarize_curves,
)
from sedcat.outputs.plots.fit_result import FitResult
from sedcat.outputs.plots.style import (
    COLORS,
    COLUMN_WIDTH,
    GREY,
    PAGE_WIDTH,
    AxisLimits,
    create_figure,
    escape_mathtext,
    format_log_axis,
    validate_limits,
)
from sedcat.processors.arrays import Float64Array
from sedcat.processors.emulators.library import C_UM, L_SUN
from sedcat.processors.physics.cosmology import compute_jy_per_l_nu

_DASHES = ((4, 1.5), (5, 1.2, 1, 1.2), (1, 1.2), (2, 1), (7, 2), (3, 1, 1, 1, 1, 1))
_SPECTRUM_COLOR = COLORS[4]
_COMPONENT_COLORS = tuple(color for color in COLORS if color != _SPECTRUM_COLOR)
_MAX_DECADES = 8
_WIDE_WAVELENGTH_RATIO = 1e4
_IS_SPECTRUM = pl.col("kind") == "spectrum"
_IS_LIMIT = pl.col("is_limit")
_IS_USED = pl.col("used")
_IS_OUTLIER = pl.col("is_outlier").fill_null(False)
_OUTLIER_COLOR = "#C00000"


@dataclass(frozen=True)
class _Coordinates:
    """Converts observed wavelengths and flux densities to those of the axes."""

    wavelength_divisor: float
    luminosity_scale: float | None
    """nu L_nu in solar units of 1 Jy at an observed wavelength of 1 um; None to plot F_nu."""

    def to_x(self, wavelength_um: Float64Array) -> Float64Array:
        return wavelength_um / self.wavelength_divisor

    def to_y(self, wavelength_um: Float64Array, flux_jy: Float64Array) -> Float64Array:
        if self.luminosity_scale is None:
            return flux_jy
        return flux_jy * self.luminosity_scale / wavelength_um


def plot_sed(
    fit: FitResult,
    *,
    rest_frame: bool = False,
    luminosity: bool = False,
    xlim: AxisLimits = None,
    ylim: AxisLimits = None,
) -> Figure:
    """Plot F_nu, or nu L_nu if `luminosity`. `xlim` and `ylim` are in the units of the axes."""
    validate_limits(xlim, "xlim", is_log=True)
    validate_limits(ylim, "ylim", is_log=True)
    redshift = float(np.median(fit.predictor.redshifts))
    wavelength_divisor = 1 + redshift if rest_frame else 1.0
    spanned_um = np.append(
        fit.residuals["wavelength_um"], np.multiply(xlim or [], wavelength_divisor)
    )
    wavelength_um = build_wavelength_grid(fit.settings, redshift, spanned_um, points_per_decade=220)
    curves = summarize_curves(wavelength_um, fit.predictor.predict_f_nu(wavelength_um))
    scale = None
    if luminosity:
        to_jy = compute_jy_per_l_nu(
            np.array([redshift]), fit.predictor.distance_mpc, fit.settings.cosmology
        )
        scale = float(C_UM * (1 + redshift) / to_jy[0] / L_SUN)
    coordinates = _Coordinates(wavelength_divisor, scale)
    calibration = float(np.median(fit.samples.get("calibration", 1.0)))
    points = _convert_points(fit.residuals, curves, calibration, coordinates)
    curves = Curves(
        coordinates.to_x(wavelength_um),
        coordinates.to_y(wavelength_um, curves.total),
        {name: coordinates.to_y(wavelength_um, y) for name, y in curves.components.items()},
    )
    xlim = xlim or _compute_x_limits(points, curves)
    points = points.filter(pl.col("x").is_between(*xlim))

    is_wide = xlim[1] / xlim[0] > _WIDE_WAVELENGTH_RATIO
    figure = create_figure(PAGE_WIDTH if is_wide else COLUMN_WIDTH, 3.5)
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(4, 1))
    figure.get_layout_engine().set(h_pad=0.02, hspace=0)  # type: ignore[union-attr, call-arg]
    y_label = r"$\nu L_\nu$ ($\mathrm{L_\odot}$)" if luminosity else r"$F_\nu$ (Jy)"
    top.set(xscale="log", yscale="log", xlim=xlim, ylabel=y_label)
    _draw_model(top, curves, fit.model, list(fit.settings.components))
    _draw_spectrum(top, points.filter(_IS_SPECTRUM, ~_IS_OUTLIER), calibration)
    _draw_photometry(top, points.filter(~_IS_SPECTRUM, ~_IS_OUTLIER))
    outliers = points.filter(_IS_OUTLIER)
    outlier_style: dict[str, Any] = {
        "color": _OUTLIER_COLOR,
        "zorder": 6,
        "clip_on": False,
        "in_layout": False,
    }
    if outliers.height:
        top.plot([], [], "X", label="outlier, excluded", **outlier_style)
    n_columns = 5 if is_wide else 2
    n_legend_rows = -(-len(top.legend(loc="upper left", ncols=n_columns).texts) // n_columns)
    top.set_ylim(ylim or _compute_y_limits(points, curves, xlim, n_legend_rows))
    # An outlier may be decades from the rest, so it is drawn on the frame if it is out of range.
    top.plot(outliers["x"], outliers["y"].clip(*top.get_ylim()), "X", **outlier_style)
    top.set_title(f"{escape_mathtext(fit.object)},  {_format_location(fit)}")
    _draw_residuals(bottom, points.filter(_IS_USED))
    bottom.set_xlabel(("Rest" if rest_frame else "Observed") + r" wavelength ($\mathrm{\mu m}$)")
    format_log_axis(bottom.xaxis)
    figure.align_ylabels()
    return figure


def _format_location(fit: FitResult) -> str:
    if "redshift" in fit.samples:
        median = fit.summary.filter(parameter="redshift")["median"].item()
        return f"$z = {median:.3g}$ (fitted)"
    if fit.predictor.distance_mpc:
        return f"$D_L = {fit.predictor.distance_mpc:.4g}$ Mpc"
    return f"$z = {fit.predictor.redshifts[0]:.3g}$"


def _convert_points(
    residuals: pl.DataFrame, curves: Curves, calibration: float, coordinates: _Coordinates
) -> pl.DataFrame:
    """Add the columns x, y, y_error and y_model. A flux <= 0 has its 3-sigma limit as y."""
    wavelength_um = residuals["wavelength_um"].to_numpy()
    # Fits stored without the median prediction get the median curve, within their 68% interval.
    curve = pl.lit(np.interp(wavelength_um, curves.wavelength_um, curves.total[1]))
    predicted = pl.coalesce(
        "predicted_median_jy",
        curve.clip(pl.col("predicted_p16_jy"), pl.col("predicted_p84_jy")),
    )
    scale = pl.lit(coordinates.to_y(wavelength_um, np.ones(residuals.height)))
    scale /= pl.when(_IS_SPECTRUM).then(calibration).otherwise(1.0)
    flux, error = pl.col("flux_jy"), pl.col("error_jy").fill_null(0)
    return residuals.with_columns(
        x=coordinates.to_x(wavelength_um),
        y=pl.when(flux > 0).then(flux).otherwise(3 * error) * scale,
        y_error=error * scale,
        y_model=predicted * scale,
    ).sort("x")


def _draw_model(axes: Axes, curves: Curves, model: str, order: list[str]) -> None:
    """Draw the model. A component's index in `order` selects its colour in every model."""
    low, median, high = curves.total
    x = curves.wavelength_um
    axes.fill_between(x, low, high, color="0.8", linewidth=0)
    axes.plot(x, median, color="0.2", linewidth=0.8, label=escape_mathtext(model))
    for name in sorted(curves.components, key=order.index):
        index = order.index(name)
        axes.plot(
            x,
            curves.components[name],
            color=_COMPONENT_COLORS[index % len(_COMPONENT_COLORS)],
            dashes=_DASHES[index % len(_DASHES)],
            linewidth=0.9,
            label=escape_mathtext(name),
        )


def _draw_spectrum(axes: Axes, bins: pl.DataFrame, calibration: float) -> None:
    bins = bins.filter(pl.col("flux_jy") > 0)
    label = "spectrum" + (f" / {calibration:.2f}" if abs(calibration - 1) > 0.005 else "")
    if (fitted := bins.filter(_IS_USED)).height:
        x, y, error = fitted["x", "y", "y_error"]
        axes.errorbar(x, y, error, fmt=".", color=_SPECTRUM_COLOR, ms=2.5, lw=0.4, label=label)
    if (unfitted := bins.filter(~_IS_USED)).height:
        x, y = unfitted["x", "y"]
        axes.plot(x, y, "x", color=GREY, markersize=2, mew=0.4, label="spectrum, not fitted")


def _draw_photometry(axes: Axes, points: pl.DataFrame) -> None:
    # A broad band's flux can lie well off the curve at its nominal wavelength.
    if (bands := points.filter(_IS_USED, pl.col("band").is_not_null())).height:
        x, y = bands["x", "y_model"]
        axes.plot(x, y, "s", color="0.35", mfc="none", ms=5, mew=0.5, label="model in band")
    is_measured = ~_IS_LIMIT & (pl.col("flux_jy") > 0)
    for label, predicate, marker, edge_color, face_color in [
        ("data", _IS_USED & is_measured, "o", "black", "black"),
        ("upper limit", _IS_USED & _IS_LIMIT, "v", "black", "black"),
        (
            r"$3\sigma$ where $F_\nu \leq 0$",
            _IS_USED & ~_IS_LIMIT & ~is_measured,
            "v",
            "black",
            "w",
        ),
        ("not fitted", ~_IS_USED & is_measured, "o", GREY, "w"),
        ("limit, not fitted", ~_IS_USED & ~is_measured, "v", GREY, "w"),
    ]:
        if (rows := points.filter(predicate)).height:
            axes.errorbar(
                rows["x"],
                rows["y"],
                rows["y_error"] if marker == "o" else None,
                fmt=marker,
                color=edge_color,
                markerfacecolor=face_color,
                markersize=3.2 if marker == "o" else 4.5,
                elinewidth=0.7,
                label=label,
                zorder=5,
            )


def _compute_x_limits(points: pl.DataFrame, curves: Curves) -> tuple[float, float]:
    """Span the fitted points, with margins within the range of the model."""
    x = points.filter(_IS_USED | _IS_OUTLIER)["x"].to_numpy()
    left = min(x.min() / 1.2, max(x.min() / 3, curves.wavelength_um[0]))
    right = max(x.max() * 1.2, min(x.max() * 4, curves.wavelength_um[-1]))
    return left, right


def _compute_y_limits(
    points: pl.DataFrame, curves: Curves, xlim: tuple[float, float], n_legend_rows: int
) -> tuple[float, float]:
    """Span the fitted points and the model's peak, with room for the legend above them."""
    model = curves.total[1][(curves.wavelength_um >= xlim[0]) & (curves.wavelength_um <= xlim[1])]
    fitted = points.filter(_IS_USED, pl.col("y") > 0)
    y = np.append(fitted["y"], fitted["y"] + fitted["y_error"])
    y = np.append(y, model.max(initial=0) or curves.total[1].max())
    high = y.max() * 1.2
    low = max(y.min() / 5, high / 10**_MAX_DECADES)
    legend_fraction = min(0.05 + 0.058 * n_legend_rows, 0.5)
    return low, low * (high / low) ** (1 / (1 - legend_fraction))


def _draw_residuals(axes: Axes, points: pl.DataFrame) -> None:
    axes.axhspan(-1, 1, color="0.9", linewidth=0)
    axes.axhline(0, color=GREY, linewidth=0.6)
    for rows, marker, color, size in [
        (points.filter(_IS_SPECTRUM), ".", _SPECTRUM_COLOR, 2.5),
        (points.filter(~_IS_SPECTRUM, ~_IS_LIMIT), "o", "black", 3.2),
        (points.filter(_IS_LIMIT), "v", "black", 4),
    ]:
        axes.plot(rows["x"], rows["residual"], marker, color=color, markersize=size)
    limit = max(3.0, 1.3 * float(np.nanmax(np.abs(points["residual"].to_numpy()), initial=0)))
    axes.set_ylim(-limit, limit)
    axes.set_ylabel(r"Residual ($\sigma$)", fontsize=8)
    axes.yaxis.set_major_locator(MaxNLocator(3, symmetric=True, integer=True, prune="both"))
