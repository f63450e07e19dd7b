"""Prediction from plain arrays. It needs torch and no VTK."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .analysis.forces import conserving_correction, integrate, measures_of
from .analysis.uncertainty import calibrated, mean_spread, output_names
from .analysis.validity import network_conditions
from .geometry.body import Frame, place
from .geometry.bundle import Bundle
from .geometry.features import inflow_direction
from .geometry.nearest import Nearest, find_nearest
from .geometry.points import Points, describe_points, wall_points
from .geometry.wall import Real, Wall
from .models.file import Model
from .models.network import Fields, Sampling

CHUNK = 65_536


def on_wall_tolerance(round_off: float, frame: Frame) -> float:
    """In body lengths; never less than single precision, in which a wall may have been kept."""
    return max(3e-7, round_off / frame.length)


@dataclass(frozen=True)
class Solution:
    fields: dict[str, NDArray[np.float32]]
    """At the query points: (n,), or (n, k) for a vector, in the caller's axes."""
    loads: Tensor
    """(2, k) as `analysis.forces.integrate` gives them."""
    load_spread: float
    """In proportion to the likely error of the loads."""


@dataclass(frozen=True)
class _Chunk:
    rows: slice
    volume: Bundle | None
    inside: Tensor
    """Rows inside the body, counted within the chunk, as are the next two."""
    on_wall: Tensor
    far: Tensor
    fading: Tensor
    """How much of the disturbance at the edge of the model's reach arrives at the far rows."""
    corners: Tensor
    """(k, n) wall points, and their weights, that give the values of the rows on the wall."""
    weights: Tensor


class BoundPoints:
    """A wall and query points in flow axes, with all work done that conditions do not change."""

    @torch.no_grad()
    def __init__(
        self,
        model: Model,
        wall: Wall,
        points: Real,
        round_off: float = 0.0,
        on_wall: NDArray[np.bool_] | None = None,
        axes: Real | None = None,
    ) -> None:
        """`on_wall` marks points that belong to the wall though they lie off its triangles.
        `axes` (dim, k) are the flow axes in the axes that vectors are wanted in."""
        self._card, self._network = model.card, model.network
        self._device = next(model.network.buffers()).device
        self.placed = place(wall, model.card.layout.space)
        self.frame = self.placed.frame
        self.body = self._network.describe(self.placed.body.map(self._move))
        turn = self.frame.axes if axes is None else self.frame.axes @ axes
        self._turn = self._move(torch.from_numpy(turn).float())
        self._tolerance = on_wall_tolerance(round_off, self.frame)

        self._position = self._move(torch.from_numpy(self.placed.wall.points.T[None]))
        self._measures = self._move(measures_of(self.placed.wall.on_points))
        own = wall_points(self.placed).map(self._move)
        self._wall = [self._network.prepare_wall(self.body, part) for part in _split(own)]
        self._count = len(points)
        marked = np.zeros(len(points), bool) if on_wall is None else on_wall
        pieces = (slice(start, start + CHUNK) for start in range(0, len(points), CHUNK))
        self._chunks = [self._prepare(rows, points[rows], marked[rows]) for rows in pieces]

    def _move(self, tensor: Tensor) -> Tensor:
        return tensor.to(self._device)

    def _prepare(self, rows: slice, points: Real, marked: NDArray[np.bool_]) -> _Chunk:
        positions = self.frame.to_body(points)
        far, fading = self._pull_in(positions)
        near = find_nearest(self.placed.wall, positions)
        on_wall = np.flatnonzero(marked | (np.abs(near.distance) <= self._tolerance))
        inside = np.flatnonzero(~marked & (near.distance < -self._tolerance))
        volume = None
        if self._card.layout.volume and len(on_wall) + len(inside) < len(points):
            volume = self._prepare_volume(positions, near)
        weights = near.weights[:, on_wall].astype(np.float32)
        parts = inside, on_wall, far, fading, near.corners[:, on_wall], weights
        return _Chunk(rows, volume, *(self._move(torch.from_numpy(part)) for part in parts))

    def _prepare_volume(self, positions: Real, near: Nearest) -> Bundle:
        described = describe_points(self.placed, positions, near).map(self._move)
        return self._network.prepare_volume(self.body, described)

    def _pull_in(self, positions: Real) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Move points beyond the training volume onto its edge, in place. From there the
        disturbance fades as a vortex's does in 2D, and as a source's in 3D."""
        reach, centre = self._card.reach, self._card.layout.space.centre
        if reach is None:
            return np.empty(0, np.int64), np.empty(0, np.float32)
        offset = torch.from_numpy(positions - centre).T.contiguous()
        low, high = (offset.new_tensor(side)[:, None] for side in (reach.low, reach.high))
        outside_box = torch.maximum(offset / low, offset / high).amax(0)
        beyond = outside_box.maximum(offset.square().sum(0).sqrt() / reach.radius).numpy()
        far = np.flatnonzero(beyond > 1)
        positions[far] = centre + (positions[far] - centre) / beyond[far, None]
        return far, (beyond[far] ** (1 - len(centre))).astype(np.float32)

    @torch.no_grad()
    def solve(
        self, conditions: Mapping[str, float], sampling: Sampling, with_fields: bool = True
    ) -> Solution:
        """`conditions` are complete, with `aoa` in the body frame."""
        values = network_conditions(self._card, conditions)
        inputs = {n: torch.tensor([v], device=self._device) for n, v in values.items()}
        state = self._network.encode(self.body, inputs, sampling)
        wall, loads = self._solve_wall(state)
        load_spread = mean_spread(wall, self._measures)
        if not with_fields:
            return Solution({}, loads, load_spread)
        wall = calibrated(wall, "wall", self._card.calibration)
        free_stream = inflow_direction(inputs["aoa"], len(self._turn))[0, :, None]
        fields = {name: self._blank(name) for name in output_names(self._card)}
        for chunk in self._chunks:
            volume = self._solve_volume(state, chunk, free_stream)
            for name in fields:
                self._fill(fields[name][chunk.rows], name, chunk, volume.get(name), wall.get(name))
        return Solution(
            {name: t.squeeze(1).cpu().numpy() for name, t in fields.items()}, loads, load_spread
        )

    def _solve_wall(self, state: Any) -> tuple[Fields, Tensor]:
        parts = [self._network.decode_wall(state, part) for part in self._wall]
        wall = {name: torch.cat([part[name] for part in parts], dim=2) for name in parts[0]}
        loads = integrate(wall, self._position, self._measures)
        if state.loads is not None:
            missing = state.loads - loads.sum(0)
            change = conserving_correction(missing, self._position, self._measures)
            wall["Cp"] = wall["Cp"] + change.float()
            loads = integrate(wall, self._position, self._measures)
        return wall, loads[:, 0]

    def _solve_volume(self, state: Any, chunk: _Chunk, free_stream: Tensor) -> Fields:
        if chunk.volume is None:
            return {}
        volume = self._network.decode_volume(state, chunk.volume)
        for name, limit in ("Cp", 0.0), ("Velocity", free_stream), ("ViscosityRatio", 0.0):
            if name in volume and len(chunk.far):
                values = volume[name][0]
                values[:, chunk.far] = limit + (values[:, chunk.far] - limit) * chunk.fading
        return calibrated(volume, "volume", self._card.calibration)

    def _blank(self, name: str) -> Tensor:
        layout = self._card.layout
        is_vector = (layout.volume | layout.wall).get(name, 1) > 1
        shape = self._count, self._turn.shape[1] if is_vector else 1
        return torch.full(shape, torch.nan, device=self._device)

    def _fill(
        self, rows: Tensor, name: str, chunk: _Chunk, volume: Tensor | None, wall: Tensor | None
    ) -> None:
        turn: Callable[[Tensor], Tensor] = lambda v: v.T @ self._turn if len(v) > 1 else v.T  # noqa: E731
        if volume is not None:
            rows.copy_(turn(volume[0]))
            rows[chunk.inside] = torch.nan
        if wall is not None:
            rows[chunk.on_wall] = turn((wall[0][:, chunk.corners] * chunk.weights).sum(1))
        elif name.removesuffix("_Std") in ("Velocity", "ViscosityRatio"):
            rows[chunk.on_wall] = 0


def _split(points: Points) -> list[Points]:
    return [Points.unpack(part) for part in points.pack().split(CHUNK, dim=2)]
