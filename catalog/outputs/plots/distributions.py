"""The distributions of log10 R, degree and neighbour degree."""

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sedcat.outputs.plots.network import require_network
from sedcat.outputs.plots.style import COLORS, GREY, create_figure
from sedcat.schemas.errors import SedcatError
from sedcat.store.snapshot import Snapshot

_N_BINS = 40


def plot_similarities(snapshot: Snapshot) -> Figure:
    """Plot a histogram up to the 99th percentile, with a bin edge at the threshold."""
    threshold = snapshot.get_settings().network.threshold
    [(n_pairs, low, high)] = snapshot.fetch_rows(
        "SELECT count(*), min(log10_r), quantile_disc(log10_r, 0.99) FROM similarities"
    )
    if not n_pairs:
        raise SedcatError("No pair has been compared yet. Add spectra, then use `sedcat run`.")
    step = max(high - low, 1) / _N_BINS
    counted = snapshot.fetch_rows(
        "SELECT floor((log10_r::DOUBLE - $threshold) / $step)::BIGINT, count(*) "
        "FROM similarities GROUP BY ALL ORDER BY ALL",
        threshold=threshold,
        step=step,
    )
    bins, counts = np.array(counted).T
    shown = bins <= (high - threshold) // step
    figure = create_figure()
    axes = figure.subplots()
    for chosen, label, color in [(bins < 0, "linked", COLORS[0]), (bins >= 0, "not linked", GREY)]:
        left = threshold + step * bins[chosen & shown]
        label = f"{label} ({counts[chosen].sum():,})"
        axes.bar(left, counts[chosen & shown], step, align="edge", color=color, label=label)
    axes.axvline(threshold, color="black", linewidth=0.7, linestyle="--")
    axes.set(xlabel=r"$\log_{10} R$", ylabel="Pairs")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    if beyond := counts[~shown].sum():
        axes.plot([], [], " ", label=f"{beyond:,} beyond the axis")
    handles, labels = axes.get_legend_handles_labels()
    axes.legend(handles[-2:] + handles[:-2], labels[-2:] + labels[:-2])
    return figure


def plot_degrees(snapshot: Snapshot) -> Figure:
    require_network(snapshot)
    rows = snapshot.fetch_rows("SELECT degree, n_nodes, n_poisson FROM degree_distribution")
    degree, observed, expected = np.array(rows, dtype=float).T
    step = int(degree.max()) // _N_BINS + 1
    edges = np.arange(-0.5, degree.max() + step, step)
    figure = create_figure()
    axes = figure.subplots()
    counts, _ = np.histogram(degree, edges, weights=observed)
    axes.stairs(counts, edges, fill=True, color=to_rgba(COLORS[0], 0.6), label="network")
    counts, _ = np.histogram(degree, edges, weights=expected)
    middles = (edges[1:] + edges[:-1]) / 2
    axes.plot(middles, counts, "--", color="black", label="Poisson, same mean")
    axes.set(xlabel="Degree $k$", ylabel="Objects", xlim=edges[[0, -1]], ymargin=0.2)
    axes.set_ylim(bottom=0)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.legend()
    return figure


def plot_knn(snapshot: Snapshot) -> Figure:
    require_network(snapshot)
    rows = snapshot.fetch_rows("SELECT degree, n_nodes, k_nn, k_nn_error FROM neighbor_degrees")
    if not rows:
        raise SedcatError("The network has no links, so no object has neighbours.")
    degree, n_nodes, k_nn, error = np.array(rows, dtype=float).T
    figure = create_figure()
    axes = figure.subplots()
    size = 3.5 if len(rows) < 100 else 1.5
    axes.errorbar(degree, k_nn, error, fmt="o", markersize=size, elinewidth=0.6, label="network")
    uncorrelated = np.sum(n_nodes * degree**2) / np.sum(n_nodes * degree)
    label = r"uncorrelated, $\langle k^2 \rangle / \langle k \rangle$"
    axes.axhline(uncorrelated, color="black", linestyle="--", linewidth=0.7, label=label)
    axes.set(xlabel="Degree $k$", ylabel=r"Mean degree of neighbours $k_\mathrm{NN}$")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.legend()
    return figure
