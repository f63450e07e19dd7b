"""The one road from a mesh to a prediction, which every interface takes."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch

from .analysis.forces import References, choose_references, coefficients_of
from .analysis.uncertainty import coefficient_errors
from .analysis.validity import Finding, Judge, complete_conditions, overall
from .catalogue import find_model
from .devices import best_device, serial_numpy
from .errors import MeshError, OutOfRangeError, SurrogateError
from .geometry.flow_grid import flow_grid
from .inference import BoundPoints
from .meshes.blocks import split_blocks
from .meshes.read import MeshSource
from .meshes.scene import Scene, WallSource, load_scene
from .meshes.sites import Sites
from .meshes.walls import list_names
from .meshes.write import structured_grid
from .models.file import Model, load_model
from .models.network import Sampling
from .prediction import Prediction


class Surrogate:
    """A trained model.

    >>> body = Surrogate.load("airfoil").bind("samples/naca2412.dat")
    >>> [round(body.predict(aoa=aoa, reynolds=3e6).coefficients["CL"], 1) for aoa in (0, 4)]
    [0.2, 0.7]
    """

    def __init__(self, model: Model) -> None:
        self.model, self.card, self.judge = model, model.card, Judge(model)

    @classmethod
    def load(cls, name_or_path: str | os.PathLike[str], device: str | None = None) -> Self:
        """A bundled model by name, or a model file. It runs on the GPU if there is one."""
        return cls(load_model(find_model(name_or_path), torch.device(device or best_device())))

    @serial_numpy()
    def bind(
        self,
        mesh: MeshSource,
        wall: WallSource = None,
        *,
        flow_axis: str | None = None,
        up_axis: str | None = None,
        cell_data: bool = False,
    ) -> "BoundMesh":
        """Do the geometry work once.

        `mesh` is a path, or a pyvista or VTK data set. `wall` is another such mesh, or names of
        blocks; by default the wall is found. `cell_data` predicts at cell centres too.
        """
        scene = load_scene(mesh, wall, self.card.layout.space.dim, flow_axis, up_axis)
        return BoundMesh(self, scene, cell_data)

    def predict(
        self,
        mesh: MeshSource,
        wall: WallSource = None,
        *,
        flow_axis: str | None = None,
        up_axis: str | None = None,
        cell_data: bool = False,
        **conditions: Any,
    ) -> Prediction:
        """`bind`, then `BoundMesh.predict`."""
        bound = self.bind(mesh, wall, flow_axis=flow_axis, up_axis=up_axis, cell_data=cell_data)
        return bound.predict(**conditions)


class BoundMesh:
    """A mesh that is ready for any conditions."""

    def __init__(self, surrogate: Surrogate, scene: Scene, cell_data: bool = False) -> None:
        self.surrogate, self.sites, card = surrogate, Sites(scene, cell_data), surrogate.card
        if scene.wall.dim != card.layout.space.dim:
            remedy = "Slice it across the span, or train" if scene.wall.dim == 3 else "Train"
            raise OutOfRangeError(
                f"The model '{card.name}' is for {card.layout.space.dim}D bodies, and this one is "
                f"{scene.wall.dim}D. {remedy} a model on bodies like it with `python -m trainer`."
            )
        points, on_wall = self.sites.locate()
        try:
            self._points = BoundPoints(
                surrogate.model, scene.wall, points, scene.round_off, on_wall, scene.axes
            )
        except MeshError as error:
            if len(scene.blocks) == 1:
                raise
            raise MeshError(
                f"{error} The mesh's blocks are: {list_names(scene.blocks)}."
            ) from error
        self._shape_findings = surrogate.judge.shape(self._points.body)

    def predict(
        self,
        *,
        speed: float | None = None,
        density: float | None = None,
        extrapolate: bool = False,
        reference_area: float | None = None,
        reference_length: float | None = None,
        moment_origin: Sequence[float] | None = None,
        fields: bool = True,
        errors: bool = False,
        seed: int = 0,
        steps: int | None = None,
        guidance: float | None = None,
        **conditions: float | None,
    ) -> Prediction:
        """`conditions` are aoa (degrees), reynolds, mach and the model's own parameters.

        `speed` is the unit of AI_Velocity. Reference values are in the mesh's units and axes.
        `fields=False` gives forces only. `errors=True` adds the difference from the CFD solution
        in the mesh, which may need `density`. The last three steer flow-matching models.
        """
        card, frame = self.surrogate.card, self._points.frame
        scales = _positive({"speed": speed, "density": density})
        given = complete_conditions(card, conditions)
        seen = given | {"aoa": (given["aoa"] + frame.pitch + 180) % 360 - 180}
        stated = {
            n: v for n, v in seen.items() if n in card.conditions or conditions.get(n) is not None
        }
        judge = self.surrogate.judge
        findings = self._shape_findings + (
            judge.conditions(stated, frame.pitch) or judge.together(seen)
        )
        if not extrapolate:
            _refuse_if_outside(findings, card.name)
        references = self._references(reference_area, reference_length, moment_origin)
        solution = self._points.solve(seen, Sampling(seed, steps, guidance), fields)
        findings += judge.answer(solution.load_spread)
        if not extrapolate:
            _refuse_if_outside(findings, card.name)

        arrays = {f"AI_{name}": values for name, values in solution.fields.items()}
        for name in arrays.keys() & {"AI_Velocity", "AI_Velocity_Std"} if "speed" in scales else ():
            arrays[name] *= scales["speed"]
        known = {name: given[name] for name in stated}
        if errors:
            arrays |= self.sites.errors(arrays, known | scales, frame.length)
        coefficients = {}
        if self.sites.scene.wall.has_areas:
            coefficients = coefficients_of(solution.loads, frame, given["aoa"], references)
        errors_of = coefficient_errors(coefficients, solution.load_spread, card, frame, references)
        understood = {"model": card.name, **known, **self._describe(seen["aoa"], references)}
        reasons = [finding.reason for finding in findings]
        return Prediction(
            coefficients, errors_of, overall(findings), reasons, understood, arrays, self.sites
        )

    @serial_numpy()
    def flow_grid(self) -> "BoundMesh":
        """The same body in a structured grid, on which to see the flow around a bare wall."""
        scene, frame = self.sites.scene, self._points.frame
        if not self.surrogate.card.layout.volume:
            raise SurrogateError("This model predicts on the wall only. Turn the flow grid off.")
        points = frame.origin + flow_grid(self._points.placed) @ frame.axes * frame.length
        grid = structured_grid(self._in_mesh_axes(points))
        return BoundMesh(self.surrogate, replace(scene, mesh=grid, blocks=split_blocks(grid)))

    def _in_mesh_axes(self, points: np.ndarray) -> np.ndarray:
        axes, anchor = self.sites.scene.axes, np.asarray(self.sites.scene.surface.points[0], float)
        return anchor + (points - axes @ anchor) @ axes

    def _references(
        self, area: float | None, length: float | None, origin: Sequence[float] | None
    ) -> References:
        scene, point = self.sites.scene, None
        if origin is not None:
            point = np.ravel(np.asarray(origin, float))
            if len(point) not in (scene.wall.dim, 3) or not np.isfinite(point).all():
                raise SurrogateError(f"moment_origin is {origin}; give its coordinates (x, y, z).")
            point = scene.axes @ point if len(point) == 3 else point
        is_section = self.surrogate.card.layout.space.kind == "section"
        return choose_references(scene.wall, self._points.frame, is_section, area, length, point)

    def _describe(self, incidence: float, references: References) -> dict[str, float | str]:
        described: dict[str, float | str] = {}
        if self.surrogate.card.layout.space.kind == "section":
            described = {"incidence": incidence, "chord": self._points.frame.length}
        described |= {"reference_area": references.area, "reference_length": references.length}
        origin = self._in_mesh_axes(references.origin).tolist()
        described |= {f"moment_origin_{axis}": value for axis, value in zip("xyz", origin)}
        return described | {"source": self.surrogate.card.source}


def _refuse_if_outside(findings: list[Finding], model: str) -> None:
    if reasons := [finding.reason for finding in findings if finding.verdict == "outside"]:
        raise OutOfRangeError(
            f"Outside the range of the model '{model}': {'; '.join(reasons)}. Change the input, "
            "train a model that covers it, or ask to extrapolate and distrust the answer."
        )


def _positive(scales: Mapping[str, float | None]) -> dict[str, float]:
    for name, value in scales.items():
        if value is not None and not (math.isfinite(value) and value > 0):
            raise SurrogateError(f"{name} is {value}; give a positive number.")
    return {name: value for name, value in scales.items() if value is not None}
