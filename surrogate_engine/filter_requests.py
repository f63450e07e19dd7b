"""What the worker keeps for each filter in ParaView, and how it answers it."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from paraview_plugin.aisurrogate.wire import Arrays

from .automatic import AUTOMATIC, Binder
from .errors import SurrogateError
from .meshes.arrays import is_needed_for_wall
from .meshes.marshalled import assemble, example_outline
from .meshes.write import readable_by_paraview
from .surrogate import BoundMesh, Surrogate

Message = dict[str, Any]


class FilterInput:
    def __init__(self, request: Message, arrays: Arrays) -> None:
        mesh = assemble(request["mesh"], arrays)
        wall = assemble(request["wall"], arrays) if request["wall"] else request["wall_blocks"]
        self._is_automatic = request["model"] == AUTOMATIC
        self._binder = Binder(request["model"], mesh, wall or None, **request["options"])
        self._grid_of = cache(BoundMesh.flow_grid)

    def predict(self, request: Message) -> tuple[Message, Arrays]:
        panel, own = request["conditions"], request["parameters"]

        def taken(surrogate: Surrogate) -> dict[str, float]:
            """The panel holds every condition; a model gets those that vary for it."""
            card = surrogate.card
            defaults = {n: span.default for n, span in card.conditions.items() if span.required}
            shown = {n: v for n, v in panel.items() if n in card.layout.inputs and v is not None}
            if self._is_automatic and (panel["mach"] or "mach" in defaults):
                shown["mach"] = panel["mach"] or 0.0  # It takes part in choosing the model.
            return defaults | shown | own

        bound = self._binder.choose(taken)
        options = taken(bound.surrogate) | request["options"]
        result = bound.predict(**options, errors=request["errors"])
        spans = [
            [block, cells, rows.start, rows.stop] for block, cells, rows in bound.sites.spans()
        ]
        reply: Message = {"row": result.row, "spans": spans}
        arrays = {f"mesh/{name}": values for name, values in result.arrays.items()}
        if request["grid"]:
            grid = self._grid_of(bound)
            around = grid.predict(**options).arrays
            arrays |= {f"grid/{name}": values for name, values in around.items()}
            arrays["points"] = np.asarray(grid.sites.scene.blocks[0].points)
            reply["grid"] = list(grid.sites.scene.mesh.dimensions)
        return reply, arrays


_filters: dict[str, FilterInput] = {}


def answer(request: Message, arrays: Arrays) -> tuple[Message, Arrays]:
    for gone in request.get("release", ()):
        _filters.pop(gone, None)
    if request["ask"] == "arrays":
        return {"needed": [name for name in request["names"] if is_needed_for_wall(name)]}, {}
    if request["ask"] == "convert":
        return {
            "path": str(readable_by_paraview(Path(request["path"]), Path(request["folder"])))
        }, {}
    if request["ask"] == "bind":
        _filters.pop(request["filter"], None)
        _filters[request["filter"]] = FilterInput(request, arrays)
        return {}, {}
    if request["ask"] == "predict":
        return _filters[request["filter"]].predict(request)
    raise SurrogateError("The plugin and the engine are of different releases. Use one install.")


def warm_up() -> None:
    """Pay for imports and first calls while the user is still filling in the panel."""
    Binder(AUTOMATIC, example_outline()).choose(lambda _: {"aoa": 0.0, "reynolds": 3e6})
