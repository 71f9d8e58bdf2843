"""Draw a kind of figure in the journal style, and save it."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from sedcat.outputs.export.files import write_atomically
from sedcat.outputs.plots.fit_result import FitResult, load_fit
from sedcat.outputs.plots.style import STYLE
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.store.snapshot import Snapshot

# The module that defines `plot_<kind>`, for each kind.
FIT_KINDS = {
    "sed": "sed",
    "corner": "posterior",
    "marginals": "posterior",
    "redshift": "posterior",
    "sfh": "history",
}
KINDS = FIT_KINDS | {
    "scatter": "scatter",
    "mass-sfr": "scatter",
    "pair": "spectra",
    "communities": "spectra",
    "network": "network",
    "similarities": "distributions",
    "degrees": "distributions",
    "knn": "distributions",
    "eigenvectors": "emulator",
    "coefficients": "emulator",
    "reconstructions": "emulator",
}
_STYLES: list[str | Path] = ["default", STYLE]
_SUFFIXES = (".pdf", ".png", ".svg")


def draw_figure(
    snapshot: Snapshot, kind: str, arguments: Sequence[str], options: Mapping[str, Any]
) -> Figure:
    """Draw any kind of figure from a catalogue."""
    _validate_kind(kind, KINDS)
    if kind not in FIT_KINDS:
        return _draw_in_style(kind, snapshot, *arguments, **options)
    options = dict(options)
    selection = {name: options.pop(name) for name in ("object", "model") if name in options}
    return draw_fit(
        _call_checked(kind, load_fit, snapshot, *arguments, **selection), kind, **options
    )


def draw_fit(fit: FitResult, kind: str, /, **options: Any) -> Figure:
    """Draw a figure of one fit, which needs no catalogue."""
    _validate_kind(kind, FIT_KINDS)
    return _draw_in_style(kind, fit, **options)


def _validate_kind(kind: str, kinds: Collection[str]) -> None:
    if kind not in kinds:
        raise SedcatError(
            f"There is no figure called {kind!r}.{suggest_names(kind, kinds)} "
            f"The kinds are {', '.join(kinds)}."
        )


def _call_checked[T](
    kind: str, function: Callable[..., T], /, *arguments: Any, **options: Any
) -> T:
    """Call `function`, reporting arguments that do not match its signature as SedcatError."""
    try:
        inspect.signature(function).bind(*arguments, **options)
    except TypeError as error:
        raise SedcatError(f"Cannot draw {kind}: {error}.") from error
    return function(*arguments, **options)


def _draw_in_style(kind: str, /, *arguments: Any, **options: Any) -> Figure:
    module = import_module(f".{KINDS[kind]}", __package__)
    function: Callable[..., Figure] = getattr(module, "plot_" + kind.replace("-", "_"))
    with matplotlib.style.context(_STYLES):
        figure = _call_checked(kind, function, *arguments, **options)
        # Create the ticks inside the context, because they read the style on creation.
        for axes in figure.axes:
            for axis in (axes.xaxis, axes.yaxis):
                axis.get_major_ticks(1)
                axis.get_minor_ticks(1)
    return figure


def save_figure(figure: Figure, path: Path, *, overwrite: bool, dpi: float | None) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise SedcatError(f"End the figure's name with one of {' '.join(_SUFFIXES)}: {path.name}")
    with (
        write_atomically([path], overwrite=overwrite) as [draft],
        matplotlib.style.context(_STYLES),
    ):
        figure.savefig(draft, dpi=dpi)
