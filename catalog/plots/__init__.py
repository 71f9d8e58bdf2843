"""Public plotting helpers. The figures themselves are in `sedcat.outputs.plots`."""
