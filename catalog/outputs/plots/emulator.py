"""Emulator diagnostics (Han & Han 2012, Figs. 1, 3 and 4)."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from sedcat.inputs.libraries.trained import fetch_emulator_rows
from sedcat.outputs.plots.style import (
    COLORS,
    COLUMN_WIDTH,
    GREY,
    PAGE_WIDTH,
    create_figure,
    escape_mathtext,
    format_log_axis,
)
from sedcat.processors.emulators.emulator import unpack_arrays
from sedcat.processors.emulators.library import C_UM, L_SUN, Array
from sedcat.schemas.errors import SedcatError
from sedcat.store.snapshot import Snapshot

_WAVELENGTH = "Rest wavelength (µm)"
_DEX_SHOWN = 6


def plot_eigenvectors(snapshot: Snapshot, library: str) -> Figure:
    """The first principal components of the library's log SEDs."""
    row, arrays = _load_emulator(snapshot, library)
    vectors = arrays["eigenvectors"]
    n_columns = min(len(vectors), 4)
    n_rows = -(-len(vectors) // n_columns)
    figure = create_figure(PAGE_WIDTH, 0.8 + 1.15 * n_rows)
    panels = figure.subplots(n_rows, n_columns, sharex=True, squeeze=False).ravel()
    for number, (axes, vector) in enumerate(zip(panels, vectors, strict=False), 1):
        axes.axhline(0, color=GREY, linewidth=0.5)
        axes.semilogx(row["wavelength_um"], vector, color=COLORS[0], linewidth=0.8)
        axes.set_title(f"PC {number}", loc="left", pad=2)
        axes.tick_params(labelbottom=number + n_columns > len(vectors))
    for axes in panels[len(vectors) :]:
        axes.remove()
    format_log_axis(panels[0].xaxis)
    figure.supxlabel(_WAVELENGTH, size="medium")
    figure.supylabel(f"Eigenvectors of {escape_mathtext(library)}", size="medium")
    return figure


def plot_coefficients(snapshot: Snapshot, library: str) -> Figure:
    """The predicted against the true coefficients of the first components."""
    row, arrays = _load_emulator(snapshot, library)
    true, predicted = arrays["examples.coefficients"]
    figure = create_figure(PAGE_WIDTH if true.shape[1] > 2 else COLUMN_WIDTH, 2.2)
    panels = figure.subplots(1, true.shape[1], squeeze=False)[0]
    for number, (axes, x, y) in enumerate(zip(panels, true.T, predicted.T, strict=True), 1):
        axes.axline((x[0], x[0]), slope=1, color=GREY, linewidth=0.5)
        axes.plot(x, y, ".", color=COLORS[0], markersize=2)
        axes.set(title=f"PC {number}, rms {np.sqrt(np.mean((y - x) ** 2)):.2g}", box_aspect=1)
    panels[0].set_ylabel("Predicted (dex)")
    figure.supxlabel(f"True coefficient (dex), {_describe_test_set(row)}", size="medium")
    return figure


def plot_reconstructions(snapshot: Snapshot, library: str) -> Figure:
    """Plot the SEDs with the median and maximum error, and the error used in the likelihood."""
    row, arrays = _load_emulator(snapshot, library)
    wavelength, error = np.array(row["wavelength_um"]), np.array(row["error_dex"])
    figure = create_figure(PAGE_WIDTH, 3.6)
    panels = figure.subplots(2, 2, sharex=True, height_ratios=(3, 1))
    examples = arrays["examples.points"], arrays["examples.shapes"]
    for title, (top, bottom), point, shapes in zip(
        ("Typical", "Worst"), panels.T, *examples, strict=True
    ):
        true, projected, predicted = shapes + np.log10(C_UM / wavelength / L_SUN)
        top.loglog(wavelength, 10**true, ".", color=COLORS[1], markersize=3, label="library")
        top.plot(wavelength, 10**projected, "--", color=COLORS[0], label="principal components")
        top.plot(wavelength, 10**predicted, color="0.1", linewidth=0.7, label="emulator")
        top.set_ylim(10 ** max(true.min() - 0.2, true.max() - _DEX_SHOWN), 10 ** (true.max() + 0.3))
        rms = np.sqrt(np.mean((predicted - true) ** 2))
        top.set_title(f"{title}: rms {rms:.2g} dex\n{_format_parameters(row, point)}", size="small")
        bottom.fill_between(wavelength, -error, error, color="0.85", label="allowed for in fits")
        bottom.plot(wavelength, predicted - true, color="0.1", linewidth=0.7)
        bottom.set_xlabel(_WAVELENGTH)
    panels[0, 0].set_ylabel(r"$\nu L_\nu / L$")
    panels[0, 0].legend(loc="lower center")
    panels[1, 0].set_ylabel("Error (dex)")
    panels[1, 0].legend(loc="lower right", borderpad=0)
    format_log_axis(panels[1, 0].xaxis)
    figure.suptitle(f"Two {_describe_test_set(row)}", size="medium")
    figure.align_ylabels()
    return figure


def _load_emulator(snapshot: Snapshot, library: str) -> tuple[dict[str, Any], dict[str, Array]]:
    (row,) = fetch_emulator_rows(snapshot, library).to_pylist()
    if row["template_names"]:
        raise SedcatError(f"{library!r} is a template set, so it has no network to show.")
    if not row["parameters"]:
        raise SedcatError(f"{library!r} is a single template, so it has no network to show.")
    return row, unpack_arrays(row)


def _describe_test_set(row: dict[str, Any]) -> str:
    return (
        f"{'held-out' if row['n_held_out'] else 'training'} SEDs of "
        f"{escape_mathtext(row['library'])}"
    )


def _format_parameters(row: dict[str, Any], point: Array) -> str:
    named = zip(row["parameters"], point, strict=True)
    pairs = [f"{escape_mathtext(parameter['name'])} = {value:.3g}" for parameter, value in named]
    return "\n".join(", ".join(pairs[start : start + 3]) for start in range(0, len(pairs), 3))
