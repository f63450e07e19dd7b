"""A plane mesh of four-sided blocks, one cell thick, as a blockMeshDict."""

from dataclasses import dataclass
from itertools import pairwise

from .foam import Entries, text

DEPTH = 0.1  # metres along z, centred on 0

Cells = tuple[int, float | tuple[tuple[float, float, float], ...]]
"""How many cells, and blockMesh's grading of them."""


def fine_at_both_ends(count: int, growth: float) -> Cells:
    return count, ((0.5, 0.5, growth), (0.5, 0.5, 1 / growth))


@dataclass(frozen=True)
class Layout:
    """Points are x + iy. Elsewhere they go by name, several to a string."""

    points: dict[str, complex]
    blocks: dict[str, tuple[Cells, Cells]]
    """Corners anticlockwise: the cells along the first side, and along the last."""
    curves: dict[str, list[complex]]
    """The ends of a side: one point on its arc, or the points of a polyline."""
    patches: dict[str, tuple[str, str]]
    """Name: the type, and the points along it."""


def block_mesh_dict(layout: Layout) -> Entries:
    depths = -DEPTH / 2, DEPTH / 2

    def vertices(names: str, side: int) -> tuple[int, ...]:
        return tuple(2 * list(layout.points).index(name) + side for name in names.split())

    def patch(name: str, kind: str, faces: list[tuple[int, ...]]) -> str:
        return name + text({"type": kind, "faces": faces})

    blocks = [
        f"hex {text(vertices(corners, 0) + vertices(corners, 1))} ({along[0]} {across[0]} 1) "
        f"simpleGrading {text((along[1], across[1], 1))}"
        for corners, (along, across) in layout.blocks.items()
    ]
    edges = []
    for ends, between in layout.curves.items():
        for side, z in enumerate(depths):
            start, end = vertices(ends, side)
            path = [(point.real, point.imag, z) for point in between]
            kind, shape = ("arc", path[0]) if len(path) == 1 else ("polyLine", path)
            edges.append(f"{kind} {start} {end} {text(shape)}")
    boundary = [
        patch(name, kind, [(a, b, b + 1, a + 1) for a, b in pairwise(vertices(path, 0))])
        for name, (kind, path) in layout.patches.items()
    ]
    sides = [vertices(corners, side) for corners in layout.blocks for side in (0, 1)]
    return {
        "vertices": [(p.real, p.imag, z) for p in layout.points.values() for z in depths],
        "blocks": blocks,
        "edges": edges,
        "boundary": [*boundary, patch("frontAndBack", "empty", sides)],
    }
