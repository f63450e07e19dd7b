"""On PYTHONPATH, this repairs ParaView 5.11's plugin loader under Python 3.11."""

import inspect

if not hasattr(inspect, "getargspec"):
    inspect.getargspec = inspect.getfullargspec  # type: ignore[attr-defined]
