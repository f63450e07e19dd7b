"""The plugin's helpers. They run in ParaView's Python: 3.9 or later, numpy and its own VTK."""

CHARTS = {"Polar": 3, "Sections": 4, "Loading": 5}
"""The filter's outputs that are tables to plot."""


class FilterError(RuntimeError):
    """A prediction failed. The message names the cause and the remedy."""
