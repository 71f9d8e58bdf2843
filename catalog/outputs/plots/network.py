"""The network of similar spectra."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from sedcat.outputs.plots.label_placement import compute_label_positions
from sedcat.outputs.plots.links import Links
from sedcat.outputs.plots.points import draw_points
from sedcat.outputs.plots.style import COLUMN_WIDTH, create_figure, escape_mathtext
from sedcat.outputs.plots.values import PlotData
from sedcat.schemas.errors import SedcatError
from sedcat.store.snapshot import Snapshot

_MAX_LABELED_NODES = 25


def require_network(snapshot: Snapshot) -> None:
    if not snapshot.fetch_rows("SELECT 1 FROM nodes LIMIT 1"):
        raise SedcatError("There is no current network. It needs spectra, and then `sedcat run`.")


def plot_network(snapshot: Snapshot, *, color: str = "community", labels: bool = True) -> Figure:
    require_network(snapshot)
    values = PlotData.from_query(
        snapshot, "FROM overview WHERE degree IS NOT NULL ORDER BY betweenness"
    )
    column = values.get_quantity(color).column
    nodes = values.frame
    position = nodes["x", "y"].to_numpy()
    index = {name: row for row, name in enumerate(nodes["object"])}
    pairs, note = Links(snapshot).select_edges()

    width, height = np.ptp(position, axis=0) + 0.1
    figure = create_figure(height=0.5 + COLUMN_WIDTH * float(np.clip(height / width, 0.5, 1.1)))
    axes = figure.subplots()
    ends = np.array([(index[a], index[b]) for a, b in pairs], dtype=int).reshape(-1, 2)
    edge_alpha = float(np.clip(18 / np.sqrt(len(ends) + 1), 0.12, 1))
    lines = LineCollection(list(position[ends]), colors="0.6", linewidths=0.35, alpha=edge_alpha)
    lines.set_rasterized(len(ends) > 5_000)
    axes.add_collection(lines)
    betweenness = nodes["betweenness"].to_numpy()
    weight = 1 + 2 * np.sqrt(betweenness / (betweenness.max() or 1))
    size = np.clip(110 / np.sqrt(nodes.height), 1.5, 20) * weight
    draw_points(axes, position[:, 0], position[:, 1], size, nodes[color], column)
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.04)
    axes.set_axis_off()
    if note:
        figure.supxlabel(note.replace(". ", ".\n"), fontsize=7)
    labeled = np.flatnonzero(nodes["archetype"] | (nodes.height <= _MAX_LABELED_NODES))[::-1]
    if labels and len(labeled):
        axes.margins(0.09)
        _draw_labels(axes, nodes, labeled)
    return figure


def _draw_labels(axes: Axes, nodes: pl.DataFrame, labeled: NDArray[np.int64]) -> None:
    """Label the rows `labeled` of `nodes`, clear of the nodes and of each other."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    style: dict[str, Any] = {
        "fontsize": 6.5,
        "ha": "center",
        "va": "center",
        "zorder": 5,
        "in_layout": False,
    }
    outline = [withStroke(linewidth=2, foreground="white")]
    texts = [
        axes.text(0, 0, escape_mathtext(name), path_effects=outline, **style)
        for name in nodes["object"][labeled]
    ]
    figure.draw_without_rendering()
    to_points = axes.transData + Affine2D().scale(72 / figure.dpi)
    position = nodes["x", "y"].to_numpy()
    centers, ends = compute_label_positions(
        to_points.transform(position),
        nodes["community"].fill_null(0).to_numpy(),
        labeled,
        np.array([text.get_window_extent().size for text in texts]) * 72 / figure.dpi,
        axes.bbox.get_points() * 72 / figure.dpi,
    )
    to_data = to_points.inverted().transform
    for text, center in zip(texts, to_data(centers), strict=True):
        text.set_position(center)
    leaders = list(np.stack([position[labeled], to_data(ends)], axis=1))
    lines = LineCollection(leaders, colors="black", linewidths=0.5, zorder=4)
    axes.add_collection(lines, autolim=False)
