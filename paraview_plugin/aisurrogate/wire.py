"""Messages between the plugin and the engine: a line of JSON, then the bytes of its arrays."""

from __future__ import annotations

import json
from typing import IO, Any

import numpy as np

Arrays = dict[str, np.ndarray]
_LONGEST_HEADER = 1 << 26
_TYPES = ("|i1", "<f4", "<f8")


class WireError(Exception):
    """The other side has gone, or sent something that is no message."""


def send(stream: IO[bytes], message: dict[str, Any], arrays: Arrays) -> None:
    layout = [[name, values.dtype.str, values.shape] for name, values in arrays.items()]
    stream.write(json.dumps([message, layout]).encode() + b"\n")
    for values in arrays.values():
        stream.write(np.ascontiguousarray(values).reshape(-1).data)
    stream.flush()


def receive(stream: Any) -> tuple[dict[str, Any], Arrays]:
    try:
        message, layout = json.loads(stream.readline(_LONGEST_HEADER))
        arrays = {n: np.empty(shape, _TYPES[_TYPES.index(kind)]) for n, kind, shape in layout}
        message = dict(message)
    except (ValueError, TypeError, MemoryError, RecursionError, OverflowError) as error:
        raise WireError("no message") from error
    for values in arrays.values():
        if stream.readinto(values.reshape(-1).view(np.uint8)) != values.nbytes:
            raise WireError("the message is cut short")
    return message, arrays
