"""Figures for a journal. Each kind is a function from a snapshot to a matplotlib figure."""

# The Okabe-Ito palette, defined here so that the report need not import matplotlib.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9")
