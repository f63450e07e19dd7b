"""Meshes as the plugin sends them: packed blocks with their paths, whole or in MPI pieces."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyvista as pv
from vtkmodules.vtkCommonDataModel import (
    vtkCompositeDataSet,
    vtkDataSet,
    vtkDataSetAttributes,
    vtkMultiBlockDataSet,
)

from paraview_plugin.aisurrogate.packing import pack_block, stow, unpack_block
from paraview_plugin.aisurrogate.wire import Arrays, Message

from ..errors import MeshError
from ..geometry.wall import Real
from . import faces
from .blocks import Block, split_blocks
from .metadata import typed
from .walls import named_blocks, volume_blocks

_GHOSTS = vtkDataSetAttributes.GhostArrayName()


def assemble(blocks: Sequence[Message], arrays: Arrays) -> vtkMultiBlockDataSet:
    return _tree((block["path"], _unpacked(block, arrays)) for block in blocks)


def _unpacked(block: Message, arrays: Arrays) -> vtkDataSet:
    if (data := unpack_block(block, arrays)) is None:
        raise MeshError("A block could not be passed to the engine. Apply Merge Blocks first.")
    return data


def _tree(blocks: Iterable[tuple[Sequence[str], vtkDataSet]]) -> vtkMultiBlockDataSet:
    """Each block hangs on a branch of its own, so that the order stays the plugin's."""
    root = vtkMultiBlockDataSet()
    for names, child in blocks:
        path = names or ["Internal"]
        for depth, name in enumerate(reversed(path), 1):
            parent = root if depth == len(path) else vtkMultiBlockDataSet()
            index = parent.GetNumberOfBlocks()
            parent.SetBlock(index, child)
            parent.GetMetaData(index).Set(vtkCompositeDataSet.NAME(), name)
            child = parent
    return root


def pack_skin(piece: vtkMultiBlockDataSet, arrays: Arrays) -> list[Message]:
    """What finding the wall needs of one rank's piece: no ghost cells, and of a volume only its
    outer faces and some inner points, which tell on which side of the wall the fluid is."""
    skin = []
    for block in split_blocks(piece) if piece.GetNumberOfBlocks() else ():
        surface = faces.surface_of(block) if block.dimension else _owned_points(block)
        if surface.n_points:
            described = {"path": block.path, **pack_block(surface, arrays)}
            described["boundary_type"] = block.boundary_type
            if block.dimension == 3:
                step = max(len(block.points) // surface.n_points, 1)
                described["inner"] = stow(block.points[::step], arrays)
            skin.append(described)
    return skin


def _owned_points(block: Block) -> pv.PolyData:
    ghosts = block.data.point_data.get(_GHOSTS, np.zeros(len(block.points), np.uint8))
    owned = ghosts & vtkDataSetAttributes.DUPLICATEPOINT == 0
    cloud = pv.PolyData(block.points[owned])
    cloud.point_data.update({name: values[owned] for name, values in block.data.point_data.items()})
    return cloud


def join_skins(
    skins: Iterable[tuple[Sequence[Message], Arrays]], names: Sequence[str]
) -> vtkMultiBlockDataSet:
    """A mesh that has the wall of the whole one, or the wall that `names` chooses in it.

    The faces between ranks stay in; they cancel as those between zones do.
    """
    surfaces: dict[tuple[str, ...], dict[object, pv.PolyData]] = {}
    inner: dict[tuple[str, ...], list[Real]] = {}
    kinds: dict[tuple[str, ...], str] = {}
    for skin, arrays in skins:
        for part in skin:
            path, surface = tuple(part["path"]), pv.wrap(_unpacked(part, arrays))
            # Some sources give every rank the whole mesh.
            identity = surface.points.tobytes(), faces.cells_of(surface)[1].tobytes()
            surfaces.setdefault(path, {})[identity] = surface
            kinds[path] = kinds.get(path) or part["boundary_type"]
            if "inner" in part:
                inner.setdefault(path, []).append(arrays[part["inner"]])
    blocks = []
    for path, parts in surfaces.items():
        whole = faces.join(list(parts.values()))
        whole = _hollow_volume(whole, np.concatenate(inner[path])) if path in inner else whole
        blocks.append(Block(path, typed(whole, kinds[path]) if kinds[path] else whole))
    return _tree((b.path, b.data) for b in (_with_wall(blocks, names) if names else blocks))


def _hollow_volume(surface: pv.PolyData, inner: Real) -> pv.UnstructuredGrid:
    """One hidden cell makes a volume of these faces and points."""
    core = pv.UnstructuredGrid({pv.CellType.TETRA: np.arange(4)[None] % len(inner)}, inner)
    for given, blank, count in (
        (surface.point_data, core.point_data, len(inner)),
        (surface.cell_data, core.cell_data, 1),
    ):
        for name, values in given.items():  # Appending keeps only the arrays that both have.
            blank.set_array(np.zeros((count, *values.shape[1:]), values.dtype), name)
    hollow = pv.MultiBlock([surface, core]).combine(merge_points=False)
    ghosts = np.zeros(hollow.n_cells, np.uint8)
    ghosts[-1] = vtkDataSetAttributes.HIDDENCELL
    hollow.cell_data.set_array(ghosts, _GHOSTS)
    return hollow


def _with_wall(blocks: list[Block], names: Sequence[str]) -> list[Block]:
    """The named volumes; or the named patches, marked as walls, in the fluid around them."""
    chosen = named_blocks(blocks, names)
    if volume_blocks(chosen):
        return chosen
    top = max(block.dimension for block in chosen)
    fluid = [block for block in volume_blocks(blocks) if block.dimension == top + 1]
    return [*(Block(block.path, typed(block.data, "wall")) for block in chosen), *fluid]


def example_outline() -> pv.PolyData:
    """A teardrop."""
    turn = np.linspace(0, 2 * np.pi, 65)
    height = 0.08 * np.sin(turn) * np.sin(turn / 2)
    return pv.MultipleLines(np.c_[(1 + np.cos(turn)) / 2, height, 0 * turn])
