"""One filter's dealings with the engine: the mesh once, the conditions each time."""

from __future__ import annotations

import uuid
import weakref
from pathlib import Path
from typing import Any

from . import FilterError, datasets
from .composite import blocks_of
from .engine import ENGINE
from .wire import Arrays

AUTOMATIC = "Automatic"

Panel = dict[str, Any]


class Link:
    def __init__(self) -> None:
        self._id = uuid.uuid4().hex
        self._sent: object = None
        self._models: tuple[object, list[dict[str, Any]]] = (None, [])
        weakref.finalize(self, lambda name: ENGINE.released.append(name), self._id)

    def bundled_models(self) -> list[str]:
        try:
            return ENGINE.ask("models")[0]["models"]
        except FilterError:
            return []  # Apply will say why.

    def models(self, panel: Panel) -> list[dict[str, Any]]:
        """The ranges and the family of each model that the panel's choice may mean."""
        model = _model(panel)
        if self._models[0] != _stamp(model):
            try:
                reply = ENGINE.ask("conditions", model=None if model == AUTOMATIC else model)[0]
            except FilterError:
                return []
            self._models = _stamp(model), reply["models"]
        return self._models[1]

    def predict(self, panel: Panel, mesh: Any, wall: Any) -> tuple[dict[str, Any], Arrays]:
        self._bind(panel, mesh, wall)
        options = {
            "speed": panel["Speed"],
            "extrapolate": bool(panel["Extrapolate"]),
            "reference_area": panel["ReferenceArea"] or None,
            "reference_length": panel["ReferenceLength"] or None,
            "moment_origin": _moment_origin(panel),
            "density": panel["Density"] or None,
            "steps": panel["Steps"] or None,
            "guidance": panel["Guidance"] or None,
            "seed": panel["Seed"],
        }
        conditions = {
            "aoa": panel["AngleOfAttack"],
            "reynolds": panel["Reynolds"],
            "mach": panel["Mach"] or None,
        }
        return ENGINE.ask(
            "predict",
            filter=self._id,
            conditions=conditions,
            parameters={name.strip(): value for name, value in panel["Parameters"] if name},
            options=options,
            errors=bool(panel["ErrorArrays"]),
            grid=bool(panel["FlowGrid"]),
        )

    def _bind(self, panel: Panel, mesh: Any, wall: Any) -> None:
        if not any(blocks_of(mesh)):
            raise FilterError("The input has no points. Check that its reader gives some.")
        if wall is not None and not any(blocks_of(wall)):
            raise FilterError("The Wall input has no points. Check it, or disconnect it.")
        options = {
            "flow_axis": panel["FlowAxis"],
            "up_axis": None if panel["UpAxis"] == AUTOMATIC else panel["UpAxis"],
            "cell_data": bool(panel["CellData"]),
        }
        model, wall_blocks = (
            _model(panel),
            [selector for (selector,) in panel["WallBlocks"] if selector],
        )
        state = (
            ENGINE.start(), _stamp(model), options, wall_blocks, panel["ErrorArrays"],
            datasets.fingerprint(mesh), datasets.fingerprint(wall),
        )  # fmt: skip
        if state == self._sent:
            return
        self._sent = None
        kept = sorted(datasets.array_names(mesh) | datasets.array_names(wall))
        if not panel["ErrorArrays"]:
            kept = ENGINE.ask("arrays", names=kept)[0]["needed"]
        arrays: Arrays = {}
        ENGINE.ask(
            "bind",
            arrays,
            filter=self._id,
            model=model,
            mesh=datasets.marshal(mesh, kept, arrays),
            wall=datasets.marshal(wall, kept, arrays),
            wall_blocks=datasets.selected_paths(mesh, wall_blocks),
            options=options,
        )
        self._sent = state


def _model(panel: Panel) -> str:
    if panel["ModelFile"]:
        return str(Path(panel["ModelFile"]).expanduser().absolute())
    return panel["Model"] or AUTOMATIC


def _stamp(model: str) -> tuple[str, int]:
    """A model file that has been trained again is another model."""
    return model, Path(model).stat().st_mtime_ns if Path(model).is_file() else 0


def _moment_origin(panel: Panel) -> tuple[float, ...] | None:
    is_given = panel["MomentAboutZero"] or any(panel["MomentOrigin"])
    return panel["MomentOrigin"] if is_given else None
