"""The nearest wall point of each query point."""

from dataclasses import dataclass

import igl
import numpy as np
import torch
from numpy.typing import NDArray

from .wall import Index, Real, Wall


@dataclass(frozen=True)
class Nearest:
    element: Index
    """(n,)"""
    corners: Index
    """(k, n) the wall points of that element."""
    weights: Real
    """(k, n) their shares in the nearest point."""
    offset: Real
    """(dim, n) from the nearest point to the query."""
    normal: Real
    """(dim, n) the wall's smooth normal there."""
    distance: Real
    """(n,) negative in the solid."""


def find_nearest(wall: Wall, queries: Real) -> Nearest:
    near = project(wall, queries)
    if wall.point_areas is None:
        # Inside an element its own normal tells the side; on its rim only the smooth one can.
        facing = _gather(wall.element_areas, torch.from_numpy(near.element))
        weights, offset, normal = map(torch.from_numpy, (near.weights, near.offset, near.normal))
        side = _dot(offset, torch.where(weights.amin(0) > 1e-9, facing, normal))
        behind = np.flatnonzero(side.numpy() < 0)
        if not wall.encloses_fluid:
            low, high = wall.bounds
            behind = behind[((queries[behind] >= low) & (queries[behind] <= high)).all(1)]
        near.distance[behind[_is_solid(wall, queries[behind])]] *= -1
    return near


def project(wall: Wall, queries: Real) -> Nearest:
    """`find_nearest` with no sign on the distance.

    It is exact on each segment or triangle, in double precision: first cells are very thin.
    """
    queries = np.ascontiguousarray(queries)
    if wall.dim == 3:
        squares, element, foot = wall.tree.squared_distance(*wall.arrays, queries)
    else:
        squares, element, foot = igl.point_mesh_squared_distance(queries, *wall.arrays)
    corners = _gather(wall.elements, torch.from_numpy(element))
    weights = _weights(torch.from_numpy(foot).T, [_gather(wall.points, c) for c in corners])
    offset = columns_of(queries - foot)
    normal = _dot(weights, [_gather(wall.normals, c) for c in corners])
    normal /= _dot(normal, normal).sqrt().clamp(min=1e-12)
    return Nearest(
        element, corners.numpy(), weights.numpy(), offset.numpy(), normal.numpy(), np.sqrt(squares)
    )


def columns_of(vectors: Real) -> torch.Tensor:
    """vectors.T, contiguous; ten times faster than torch's own transpose of so thin a matrix."""
    return torch.stack(torch.from_numpy(vectors).unbind(1))


def _is_solid(wall: Wall, points: Real) -> NDArray[np.bool_]:
    """A second opinion, by the winding number: normals mislead at an open rim, at a sharp tip,
    and where a thin tail's sides touch. On a half model's cut the number is a half."""
    if not len(points):
        return np.zeros(0, bool)
    if wall.dim == 3:
        winding = wall.winding_tree.winding_number(points)
    else:
        winding = igl.winding_number(*wall.arrays, points)
    return winding + wall.encloses_fluid > 0.25


def _gather(table: Real | Index, rows: torch.Tensor) -> torch.Tensor:
    """table[rows].T, contiguous."""
    columns = torch.from_numpy(np.ascontiguousarray(table.T))
    return columns.gather(1, rows.expand(len(columns), -1))


def _dot(a: torch.Tensor, b: torch.Tensor | list[torch.Tensor]) -> torch.Tensor:
    """Along the first axis, with no product of the full size."""
    total = a[0] * b[0]
    for row in range(1, len(a)):
        total.addcmul_(a[row], b[row])
    return total


def _weights(point: torch.Tensor, corners: list[torch.Tensor]) -> torch.Tensor:
    """Barycentric coordinates on points, segments or triangles."""
    if len(corners) == 1:
        return torch.ones_like(point[:1])
    p, u = point - corners[0], corners[1] - corners[0]
    uu, pu = _dot(u, u), _dot(p, u)
    if len(corners) == 2:
        along = (pu / uu).clamp(0, 1)
        return torch.stack([1 - along, along])
    v = corners[2] - corners[0]
    uv, vv, pv = _dot(u, v), _dot(v, v), _dot(p, v)
    determinant = (uu * vv - uv * uv).clamp(min=1e-300)
    b = ((vv * pu - uv * pv) / determinant).clamp(0, 1)
    c = ((uu * pv - uv * pu) / determinant).clamp(min=0).minimum(1 - b)
    return torch.stack([1 - b - c, b, c])
