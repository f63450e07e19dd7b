"""What the worker keeps for each filter in ParaView or for a batch, and how it answers it."""

import hashlib
import json
import math
from functools import cache, partial
from pathlib import Path

import numpy as np

from paraview_plugin.aisurrogate.packing import pack
from paraview_plugin.aisurrogate.wire import Arrays, Message

from .automatic import AUTOMATIC, Binder
from .catalogue import bundled_models, find_model
from .errors import OutOfRangeError, SurrogateError
from .meshes.arrays import is_needed_for_wall
from .meshes.marshalled import assemble, example_outline, join_skins, pack_skin
from .meshes.read import READERS, read_mesh
from .meshes.write import readable_by_paraview
from .models.file import read_card
from .surrogate import BoundMesh, Surrogate


class FilterInput:
    def __init__(self, request: Message, arrays: Arrays) -> None:
        self._mesh = assemble(request["mesh"], arrays)
        self._wall = None if request["wall"] is None else assemble(request["wall"], arrays)
        self._wall_blocks = request["wall_blocks"]
        self._bind = partial(Binder, request["model"], self._mesh, **request["options"])
        self._is_automatic = request["model"] == AUTOMATIC
        self._binder = self._bind(
            wall=(self._wall_blocks or None) if self._wall is None else self._wall
        )
        self._grid_of = cache(BoundMesh.flow_grid)

    def skin(self) -> tuple[Message, Arrays]:
        arrays: Arrays = {}
        return {"skin": pack_skin(self._mesh if self._wall is None else self._wall, arrays)}, arrays

    def take_skins(self, skins: list[list[Message]], arrays: Arrays) -> None:
        """Under MPI the wall comes from the skins of all ranks, and the points from this one."""
        by_rank: list[Arrays] = [{} for _ in skins]
        for name, values in arrays.items():
            rank, key = name.split("/")
            by_rank[int(rank)][key] = values
        self._binder = self._bind(wall=join_skins(zip(skins, by_rank), self._wall_blocks))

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
        hidden = {n: v for n, v in panel.items() if v is not None and n not in options}
        reply = _stating_ignored(result.row, hidden, request["touched"]) | {"spans": spans}
        arrays = {f"mesh/{name}": values for name, values in result.arrays.items()}
        if request["grid"]:
            grid = self._grid_of(bound)
            around = grid.predict(**options).arrays
            arrays |= {f"grid/{name}": values for name, values in around.items()}
            arrays["points"] = np.asarray(grid.sites.scene.blocks[0].points)
            reply["grid"] = list(grid.sites.scene.mesh.dimensions)
        return reply, arrays


def _stating_ignored(row: Message, hidden: dict[str, float], touched: list[str]) -> Message:
    """A hidden condition is no input, and must not block the answer: the panel has no field in
    which to correct it. Where the user set one that the answer is not for, that is a caution."""
    ignored = {
        name: f"{name} {value:g}"
        for name, value in hidden.items()
        if not math.isclose(value, row.get(name, math.nan), rel_tol=1e-3)
    }
    row, warning = row | {"ignored": ", ".join(ignored.values())}, ""
    if meant := [text for name, text in ignored.items() if name in touched]:
        warning = (
            f"the answer ignores {' and '.join(meant)}, which the model '{row['model']}' does not "
            "take; choose a model that does"
        )
        row["reason"] = "; ".join(filter(None, (warning, row["reason"])))
        row["verdict"] = "caution" if row["verdict"] == "ok" else row["verdict"]
    return {"row": row, "warning": warning}


class BatchMesh:
    def __init__(self, request: Message) -> None:
        mesh, wall = read_mesh(request["path"]), request["wall"]
        self._suffix = ".vtm" if mesh.IsA("vtkCompositeDataSet") else ".vtu"
        self._binder = Binder(request["model"], mesh, wall, **request["options"])
        self._model_hashes = _model_hashes(request["model"])
        is_file = isinstance(wall, str) and Path(wall).is_file()
        self.identity = {
            "mesh_hash": _content_hash([mesh, read_mesh(wall)] if is_file else [mesh]),
            "hashes": self._model_hashes,
        }

    def predict(self, request: Message) -> Message:
        bound = self._binder.choose(lambda _: request["conditions"])
        model = bound.surrogate.card.name
        named = {"model": model, "model_hash": self._model_hashes[model]}
        try:
            result = bound.predict(**request["settings"], fields=bool(request["fields"]))
        except OutOfRangeError as error:
            return {"verdict": "outside", "reason": str(error)} | named
        if request["fields"]:
            result.save(path := Path(request["fields"] + self._suffix))
            named["fields"] = path.name
        return result.row | named


def _model_files(model: str) -> list[Path]:
    is_automatic = model.lower() == AUTOMATIC.lower()
    return list(bundled_models().values()) if is_automatic else [find_model(model)]


def _model_hashes(model: str) -> dict[str, str]:
    """As sha256sum gives them."""
    return {
        read_card(path).name: f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}"
        for path in _model_files(model)
    }


def _content_hash(meshes: list[object]) -> str:
    """Of what was read, since many formats spread a mesh over files that the path does not name."""
    arrays: Arrays = {}
    digest = hashlib.sha256(json.dumps([pack(mesh, arrays) for mesh in meshes]).encode())
    for values in arrays.values():
        digest.update(np.ascontiguousarray(values).data)
    return f"content:{digest.hexdigest()[:16]}"


_filters: dict[str, FilterInput] = {}
_batch: list[BatchMesh] = []


def answer(request: Message, arrays: Arrays) -> tuple[Message, Arrays]:
    for gone in request.get("release", ()):
        _filters.pop(gone, None)
    if request["ask"] == "arrays":
        return {"needed": [name for name in request["names"] if is_needed_for_wall(name)]}, {}
    if request["ask"] == "convert":
        return {
            "path": str(readable_by_paraview(Path(request["path"]), Path(request["folder"])))
        }, {}
    if request["ask"] == "describe":
        own = [
            name for path in _model_files(request["model"]) for name in read_card(path).conditions
        ]
        hashes = _model_hashes(request["model"])
        return {"hashes": hashes, "conditions": own, "endings": list(READERS)}, {}
    if request["ask"] == "open mesh":
        _batch.clear()
        _batch.append(BatchMesh(request))
        return _batch[0].identity, {}
    if request["ask"] == "case" and _batch:
        return {"row": _batch[0].predict(request)}, {}
    if request["ask"] == "bind":
        _filters.pop(request["filter"], None)
        _filters[request["filter"]] = FilterInput(request, arrays)
        return _filters[request["filter"]].skin() if request["in_pieces"] else ({}, {})
    if request["ask"] not in ("skins", "predict", "case"):
        raise SurrogateError(
            "The plugin and the engine are of different releases. Use one install."
        )
    if request.get("filter") not in _filters:
        raise SurrogateError("The engine stopped, and has lost the mesh. Apply again.")
    if request["ask"] == "skins":
        _filters[request["filter"]].take_skins(request["skins"], arrays)
        return {}, {}
    return _filters[request["filter"]].predict(request)


def warm_up() -> None:
    """Pay for imports and first calls while the user is still filling in the panel."""
    Binder(AUTOMATIC, example_outline()).choose(lambda _: {"aoa": 0.0, "reynolds": 3e6})
