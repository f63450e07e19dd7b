"""The plugin's helpers. They run in ParaView's Python: 3.9 or later, numpy and its own VTK."""


class FilterError(RuntimeError):
    """A prediction failed. The message names the cause and the remedy."""
