"""A wall as plain arrays, welded and oriented."""

from dataclasses import dataclass
from functools import cached_property

import igl
import numpy as np
from numpy.typing import NDArray

from ..errors import OWN_BODIES, MeshError

Real = NDArray[np.float64]
Index = NDArray[np.int64]

NO_AREA = 1e-100
"""The area of bare points that were given none: they have normals, but no forces."""


@dataclass(frozen=True)
class Quadrature:
    """Points on a wall, with the area that each stands for."""

    points: Real
    areas: Real
    """(n, dim) vectors into the fluid."""
    sizes: Real
    """(n,) wetted areas."""


@dataclass(frozen=True)
class Wall:
    """Segments in 2D, triangles in 3D, or bare points with normals.

    Normals point into the fluid: a closed 2D body runs counter-clockwise.
    """

    points: Real
    """(n, dim)"""
    elements: Index
    """(m, dim) corners; (n, 1) for bare points."""
    faces: Index
    """(m,) the mesh's own face that each element is a part of."""
    point_areas: Real | None = None
    """(n, dim) area vectors, for bare points only."""

    @property
    def dim(self) -> int:
        return self.points.shape[1]

    @property
    def has_areas(self) -> bool:
        return self.point_areas is None or bool(np.abs(self.point_areas).max() > NO_AREA)

    @cached_property
    def bounds(self) -> Real:
        columns = np.ascontiguousarray(self.points.T)
        return np.array([columns.min(1), columns.max(1)])

    @cached_property
    def planform_area(self) -> float:
        return float(np.abs(self.element_areas[:, -1]).sum() / 2)

    @cached_property
    def arrays(self) -> tuple[Real, Index]:
        """As libigl takes them."""
        return np.ascontiguousarray(self.points), np.ascontiguousarray(self.elements)

    @cached_property
    def tree(self) -> igl.AABB:
        """Of a 3D wall."""
        tree = igl.AABB()
        tree.init(*self.arrays)
        return tree

    @cached_property
    def winding_tree(self) -> igl.FastWindingNumberBVH:
        tree = igl.FastWindingNumberBVH()
        tree.init(*self.arrays)
        return tree

    def numbers_of(self, points: Real) -> Index | None:
        """Which of the wall's points these are, if they all are; that spares a search."""
        keys, order = self._sorted_keys
        found = order[np.searchsorted(keys, _key(points)).clip(max=len(keys) - 1)]
        return found if np.abs(self.points[found] - points).max() < 1e-12 else None

    @cached_property
    def _sorted_keys(self) -> tuple[Real, Index]:
        keys = _key(self.points) + 1e-13  # Above the round-off of a product.
        order = keys.argsort()
        return keys[order], order

    @cached_property
    def element_areas(self) -> Real:
        """(m, dim) normals, each as long as its element is large."""
        if self.point_areas is not None:
            return self.point_areas
        first, *others = (self.points[corner] for corner in self.elements.T)
        if self.dim == 2:
            return (others[0] - first)[:, ::-1] * [1.0, -1.0]
        return np.cross(others[0] - first, others[1] - first) / 2

    @cached_property
    def on_points(self) -> Quadrature:
        """The trapezoid rule, with each face cut at its centre as vertex-based solvers cut it."""
        if self.dim == 2 or np.bincount(self.faces).max() == 1:
            size = np.linalg.norm(self.element_areas, axis=1, keepdims=True)
            sums = self._spread(np.c_[self.element_areas, size] / self.elements.shape[1])
        else:
            sums = self._dual_measures()
        return Quadrature(self.points, sums[:, :-1], sums[:, -1])

    def _dual_measures(self) -> Real:
        """An edge and its face's centre span a triangle, which the edge's two ends share. The
        edges inside a polygon are met in both directions, and cancel."""
        pairs = np.unique(self.faces[:, None] * len(self.points) + self.elements)
        face, point = np.divmod(pairs, len(self.points))
        centres = _sum_by(face, self.points[point]) / np.bincount(face).clip(min=1)[:, None]
        spokes = self.points[self.elements] - centres[self.faces, None]
        spanned = np.cross(spokes, np.roll(spokes, -1, axis=1)) / 2
        shares = (spanned + np.roll(spanned, 1, axis=1)) / 2
        facing = unit(_sum_by(self.faces, self.element_areas))[self.faces, None]
        measures = np.concatenate([shares, (shares * facing).sum(2, keepdims=True)], axis=2)
        return _sum_by(self.elements.ravel(), measures.reshape(-1, 4), len(self.points))

    @cached_property
    def on_faces(self) -> Quadrature:
        """The midpoint rule of finite-volume solvers, in the order of `np.unique(faces)`."""
        size = np.linalg.norm(self.element_areas, axis=1, keepdims=True) + 1e-300
        measures = np.c_[self.points[self.elements].mean(1) * size, self.element_areas, size]
        sums = _sum_by(self.faces, measures)[np.unique(self.faces)]
        return Quadrature(sums[:, : self.dim] / sums[:, -1:], sums[:, self.dim : -1], sums[:, -1])

    @cached_property
    def normals(self) -> Real:
        """(n, dim) unit normals, weighted by angle so that the triangulation hardly matters."""
        facing = unit(self.element_areas)
        if self.elements.shape[1] < 3:
            return unit(self._spread(facing))
        corners = self.points[self.elements]
        edges = unit(np.roll(corners, -1, axis=1) - corners)
        angles = np.arccos(np.clip(-(edges * np.roll(edges, 1, axis=1)).sum(-1), -1, 1))
        return unit(self._spread(facing, angles))

    @cached_property
    def encloses_fluid(self) -> bool:
        """As a duct does: its normals point inwards."""
        centres = self.points[self.elements[:, 0]] - self.points.mean(0)
        return bool((centres * self.element_areas).sum() < 0)

    def _spread(self, values: Real, weights: Real | None = None) -> Real:
        """Add each element's row to its corners."""
        shares = np.ones(self.elements.shape) if weights is None else weights
        corners, count = self.elements.ravel(), len(self.points)
        columns = [np.bincount(corners, (shares * v[:, None]).ravel(), count) for v in values.T]
        return np.stack(columns, axis=1)


def _key(points: Real) -> Real:
    return points @ np.array([1, 2**0.5 * 7, np.pi * 11])[: points.shape[1]]


def _sum_by(labels: Index, rows: Real, count: int = 0) -> Real:
    return np.stack([np.bincount(labels, column, count) for column in rows.T], axis=1)


def unit(vectors: Real) -> Real:
    """Vectors along the last axis at length one; zero stays zero."""
    length = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(length, 1e-300)[..., None]


def trace_outline(wall: Wall) -> Index:
    """The points of a single closed 2D wall, in order."""
    start, end = wall.elements.T
    degree = np.bincount(wall.elements.ravel(), minlength=len(wall.points))
    if (degree != 2).any():
        raise MeshError(
            f"The outline is open or branches at {np.count_nonzero(degree != 2)} points. "
            f"Give the whole wall of one closed section. {OWN_BODIES}"
        )
    following = dict(zip(start.tolist(), end.tolist()))
    loop = [int(start[0])]
    while (point := following.pop(loop[-1], loop[0])) != loop[0]:
        loop.append(point)
    if len(loop) < len(wall.points):
        raise MeshError(
            "The wall has several separate outlines, and this model is for one single-element "
            f"section. Choose one of them as the wall. {OWN_BODIES}"
        )
    return np.array(loop)
