"""The process that the ParaView plugin talks to: requests on stdin, answers on stdout."""

import os
import signal
import sys
import threading
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any

from paraview_plugin.aisurrogate import wire

from .catalogue import bundled_models, find_model, peek_conditions
from .errors import SurrogateError
from .files import write_table
from .table import read_numbers


def answer(request: dict[str, Any], arrays: wire.Arrays) -> tuple[dict[str, Any], wire.Arrays]:
    """What needs no torch is answered while torch is still being imported."""
    if request["ask"] == "models":
        return {"models": list(bundled_models())}, {}
    if request["ask"] == "conditions":
        paths = [find_model(request["model"])] if request["model"] else bundled_models().values()
        return {"models": [peek_conditions(path) for path in paths]}, {}
    if request["ask"] == "read table":
        return {"rows": read_numbers(Path(request["path"]), tuple(request["columns"]))}, {}
    if request["ask"] == "write table":
        write_table(Path(request["path"]), request["rows"])
        return {}, {}
    _preloading.join()
    return import_module(".filter_requests", __package__).answer(request, arrays)


_preloading = threading.Thread(
    target=lambda: import_module(".filter_requests", "surrogate_engine").warm_up(), daemon=True
)


def serve() -> None:
    """Until stdin closes, as it does however ParaView ends."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What libraries print must not land among the answers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _preloading.start()
    try:
        while True:
            request, arrays = wire.receive(sys.stdin.buffer)
            try:
                reply = answer(request, arrays)
            except SurrogateError as error:
                reply = {"error": str(error)}, {}
            except Exception as error:  # The worker outlives a fault in one request.
                traceback.print_exc()
                reply = {"error": f"The engine failed: {error!r}. Run `ai-surrogate doctor`."}, {}
            wire.send(replies, *reply)
    except (wire.WireError, OSError):
        os._exit(0)  # An import may still be running in the other thread.


if __name__ == "__main__":
    serve()
