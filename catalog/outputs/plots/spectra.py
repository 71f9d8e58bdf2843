"""Mid-infrared spectra: a pair with its dust solution, and the median of each community."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sedcat import queries
from sedcat.analysis.matching import load_pair_curves
from sedcat.outputs.plots.network import require_network
from sedcat.outputs.plots.points import get_category_style
from sedcat.outputs.plots.style import COLORS, create_figure, escape_mathtext, format_log_axis
from sedcat.outputs.sql.results import resolve_object_name
from sedcat.processors.arrays import Float64Array
from sedcat.schemas.errors import SedcatError
from sedcat.store.snapshot import Snapshot

_MAX_COMMUNITIES = 8
_REST_WAVELENGTH = r"Rest wavelength ($\mathrm{\mu m}$)"


def _insert_gaps(rows: pl.DataFrame, *names: str) -> list[Float64Array]:
    """Return the wavelengths and columns, with NaN inserted at gaps to break lines."""
    wavelength = rows["wavelength_um"].to_numpy()
    steps = np.diff(wavelength)
    gaps = 1 + np.flatnonzero(steps > 1.5 * steps.min(initial=np.inf))
    return [
        np.insert(rows[n].to_numpy().astype(float), gaps, np.nan) for n in ("wavelength_um", *names)
    ]


def _format_wavelength_axis(axes: Axes, wavelengths: pl.Series) -> None:
    axes.set_xlim(wavelengths.to_numpy().min() / 1.06, wavelengths.to_numpy().max() * 1.06)
    axes.set_xlabel(_REST_WAVELENGTH)
    format_log_axis(axes.xaxis)


def plot_pair(snapshot: Snapshot, object_a: str, object_b: str) -> Figure:
    names = {
        "a": resolve_object_name(snapshot, object_a),
        "b": resolve_object_name(snapshot, object_b),
    }
    rows = load_pair_curves(snapshot, *names.values())
    figure = create_figure(height=3.0)
    axes = figure.subplots()
    axes.set(xscale="log", yscale="log", ylabel=r"$F_\nu$ (Jy)")
    for (side, name), color, marker in zip(names.items(), COLORS, "os", strict=False):
        axes.errorbar(
            rows["wavelength_um"],
            rows[f"flux_{side}_jy"],
            rows[f"error_{side}_jy"],
            fmt=marker,
            color=color,
            markersize=1.6,
            elinewidth=0.5,
            label=escape_mathtext(name),
        )
        wavelength, model, intrinsic = _insert_gaps(
            rows, f"model_{side}_jy", f"intrinsic_{side}_jy"
        )
        axes.plot(wavelength, model, color="black", linewidth=0.6, zorder=3)
        if not np.allclose(model, intrinsic, equal_nan=True):
            axes.plot(wavelength, intrinsic, "--", color=color, linewidth=0.8)
    handles = [
        *axes.containers,
        *axes.plot([], [], color="black", linewidth=0.6, label="best fit as one spectrum"),
        *axes.plot([], [], "--", color="black", linewidth=0.8, label="extra dust removed"),
    ]
    axes.legend(handles=handles, loc="best")
    axes.set_title(
        rf"$\log_{{10}} R = {rows['log10_r'][0]:.1f}$,   "
        rf"$\chi^2 = {rows['chi2'][0]:.1f}$ for {rows.height} bins"
    )
    _format_wavelength_axis(axes, rows["wavelength_um"])
    return figure


def plot_communities(snapshot: Snapshot) -> Figure:
    """Plot each community's median spectrum, offset vertically, in its network colour."""
    require_network(snapshot)
    rows = pl.DataFrame(
        snapshot.fetch_arrow(queries.read_query("science", "community_spectra"), min_members=2)
    )
    groups = rows.partition_by("community")[:_MAX_COMMUNITIES]
    if not groups:
        raise SedcatError("The network has no community with more than one member.")
    figure = create_figure(height=2.2 + 0.3 * len(groups))
    axes = figure.subplots()
    axes.set(xscale="log", yscale="log", ylabel=r"Scaled $F_\nu$, shifted")
    shift = 1.0
    for index, group in enumerate(groups):
        if index:
            both = groups[index - 1].join(group, on="wavelength_um").filter(pl.col("flux") > 0)
            overlap = (both["flux_p84_right"] / both["flux"]).to_numpy()
            shift /= 1.5 * overlap.max(initial=1)
        wavelength, low, median, high = _insert_gaps(group, "flux_p16", "flux", "flux_p84")
        color, _ = get_category_style(index)
        axes.fill_between(wavelength, low * shift, high * shift, color=color, alpha=0.25, lw=0)
        label = f"{group['community'][0]} ({group['n_members'][0]:,})"
        axes.plot(wavelength, median * shift, color=color)
        beside = axes.get_yaxis_transform()
        axes.annotate(label, (1.02, median[-1] * shift), xycoords=beside, va="center", fontsize=8)
    axes.set_title("Community (members)", loc="right", fontsize=8)
    _format_wavelength_axis(axes, rows["wavelength_um"])
    return figure
