"""Placing a wall in the frame that a model works in. Training and prediction both come here."""

from dataclasses import dataclass
from functools import cache
from typing import Literal, Self

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from .bundle import Bundle
from .inviscid import solve_surface_speed
from .nearest import find_nearest
from .section import fit_section
from .wall import Index, Real, Wall

PROBES = 1024
ANCHORS = 256


@dataclass(frozen=True)
class Space:
    """How a model sees bodies.

    A `section` is an isolated airfoil: position, pitch and size are taken out. A `general` body
    keeps the mesh's own frame, under one shift and one length for all cases.
    """

    kind: Literal["section", "general"]
    dim: int
    origin: tuple[float, ...] = ()
    length: float = 1.0
    extent: tuple[float, ...] = ()
    """Size of a typical general body, in lengths."""

    @classmethod
    def around(cls, wall: Wall) -> Self:
        """The general space that suits bodies like this one."""
        low, high = wall.points.min(0), wall.points.max(0)
        length = float((high - low).max())
        origin, extent = (low + high) / 2, (high - low) / length
        return cls("general", wall.dim, tuple(origin.tolist()), length, tuple(extent.tolist()))

    @property
    def centre(self) -> Real:
        return np.array([0.5, 0.0]) if self.kind == "section" else np.zeros(self.dim)


@dataclass(frozen=True)
class Frame:
    origin: Real
    axes: Real
    """Rows: the body's axes in flow axes."""
    length: float

    @property
    def pitch(self) -> float:
        """Degrees by which the mesh already holds the body nose-up."""
        return float(-np.degrees(np.arctan2(self.axes[0, -1], self.axes[0, 0])))

    def to_body(self, points: Real) -> Real:
        return (points - self.origin) @ (self.axes.T / self.length)


@dataclass(frozen=True)
class Body(Bundle):
    """All that a network may know of a shape; no part depends on how it was meshed."""

    probe_distances: Tensor
    """(case, PROBES) signed distance at `probe_points`."""
    anchors: Tensor
    """(case, 2 dim, ANCHORS) wall points nearest to some probes, and their normals, in an order
    that keeps neighbours together."""
    outline: Tensor
    """(case, 2, station); no stations unless a section."""
    surface_speed: Tensor
    """(case, 2, station) inviscid, for a unit stream along x and along y."""
    gap: Tensor
    """(case,) thickness of the trailing edge."""
    code: Tensor
    """(case, k) the network's own description of the shape; empty until it has given one."""


@dataclass(frozen=True)
class PlacedWall:
    frame: Frame
    wall: Wall
    """In the body frame."""
    body: Body
    stations: Real
    """Of each wall point; zero unless a section."""


@cache
def probe_points(space: Space) -> Real:
    """(PROBES, dim) fixed points around the body, from an additive low-discrepancy sequence."""
    ratio = {2: 1.324717957244746, 3: 1.220744084605760}[space.dim]
    cube = np.outer(np.arange(1, PROBES + 1), ratio ** -np.arange(1.0, space.dim + 1)) % 1 - 0.5
    size = np.array([1.0, 0.2] if space.kind == "section" else space.extent)
    return space.centre + cube * (size + 0.3)


@cache
def _anchor_order(space: Space) -> Index:
    """The leaves of a k-d tree, in which any run of probes is a compact patch."""
    return KDTree(probe_points(space)[:ANCHORS], leafsize=1).indices


def place(wall: Wall, space: Space) -> PlacedWall:
    if space.kind == "section":
        section = fit_section(wall)
        chord = section.tail - section.nose
        c, s = chord.real / abs(chord), chord.imag / abs(chord)
        origin = np.array([section.nose.real, section.nose.imag])
        frame = Frame(origin, np.array([[c, s], [-s, c]]), abs(chord))
        outline = torch.from_numpy(np.stack([section.outline.real, section.outline.imag]))
        speed, gap, stations = solve_surface_speed(outline), section.gap, section.stations
    else:
        frame = Frame(np.array(space.origin), np.eye(space.dim), space.length)
        outline = speed = torch.zeros(2, 0)
        gap, stations = 0.0, np.zeros(len(wall.points))
    areas = wall.point_areas
    if areas is not None:
        areas = areas / frame.length ** (space.dim - 1)
    local = Wall(frame.to_body(wall.points), wall.elements, wall.faces, areas)
    near = find_nearest(local, probe_points(space))
    anchors = np.r_[probe_points(space).T - near.offset, near.normal][:, _anchor_order(space)]
    distances, anchors = torch.from_numpy(near.distance), torch.from_numpy(anchors)
    body = Body(distances, anchors, outline, speed, torch.tensor(gap), torch.zeros(0))
    return PlacedWall(frame, local, body.map(lambda t: t.float()[None]), stations)
