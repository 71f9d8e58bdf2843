"""The journal style, for `matplotlib.style.context`."""

from sedcat.outputs.plots.style import STYLE

__all__ = ["STYLE"]
