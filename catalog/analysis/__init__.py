"""On-demand work over stored results."""
