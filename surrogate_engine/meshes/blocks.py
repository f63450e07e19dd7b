"""The blocks of a data set, whatever its type."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyvista as pv
from vtkmodules.vtkCommonDataModel import (
    vtkCompositeDataSet,
    vtkDataObject,
    vtkDataSet,
    vtkPartitionedDataSet,
    vtkPartitionedDataSetCollection,
)

from ..errors import MeshError
from ..geometry.wall import Real

BOUNDARY_TYPE = "BoundaryType"
"""Field data on a patch: the solver's own name for its boundary condition."""

_NAMELESS = {"", "internal", "patches", "boundary", "grid"}


@dataclass(frozen=True)
class Block:
    path: tuple[str, ...]
    data: pv.DataSet

    @property
    def name(self) -> str:
        """The innermost name that says something."""
        return next((n for n in self.path[::-1] if n.lower() not in _NAMELESS), "/".join(self.path))

    @property
    def boundary_type(self) -> str:
        values = self.data.GetFieldData().GetAbstractArray(BOUNDARY_TYPE)
        return values.GetValue(0) if values else ""

    @cached_property
    def points(self) -> Real:
        return np.asarray(self.data.points)

    @cached_property
    def dimension(self) -> int:
        """Of its largest cells; 0 for bare points."""
        return int(self.data.GetMaxSpatialDimension()) if self.data.n_cells else 0


def split_blocks(mesh: vtkDataObject) -> list[Block]:
    """The blocks that have points. They share their arrays with `mesh`."""
    if not isinstance(mesh, vtkDataSet | vtkCompositeDataSet):
        raise MeshError(
            f"Expected a path, or a pyvista or VTK data set, but got {type(mesh).__name__}."
        )
    blocks = [Block(path, pv.wrap(leaf)) for path, leaf in leaves(mesh)]
    if not blocks:
        raise MeshError("The mesh has no points. Check that the file or the reader gives some.")
    for block in blocks:
        if not np.isfinite(block.points).all():
            where = f" of block '{block.name}'" if block.name else ""
            raise MeshError(f"Some coordinates{where} are NaN or infinite. Repair the mesh.")
    return blocks


def leaves(
    mesh: vtkDataObject, path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], vtkDataSet]]:
    if isinstance(mesh, vtkDataSet):
        if mesh.GetNumberOfPoints():
            yield path, mesh
    elif isinstance(mesh, vtkPartitionedDataSet):
        for index in range(mesh.GetNumberOfPartitions()):
            yield from leaves(mesh.GetPartition(index), path)
    elif isinstance(mesh, vtkCompositeDataSet):
        collection = isinstance(mesh, vtkPartitionedDataSetCollection)
        count = mesh.GetNumberOfPartitionedDataSets() if collection else mesh.GetNumberOfBlocks()
        for index in range(count):
            child = mesh.GetPartitionedDataSet(index) if collection else mesh.GetBlock(index)
            name = mesh.GetMetaData(index).Get(vtkCompositeDataSet.NAME()) or f"Block{index}"
            yield from leaves(child, (*path, name))


def shallow_copy(mesh: vtkDataObject) -> pv.DataObject:
    """A copy that can take new arrays, but shares the points, cells and arrays it has."""
    copy = mesh.NewInstance()
    if isinstance(mesh, vtkDataSet):
        copy.ShallowCopy(mesh)
    else:
        copy.CopyStructure(mesh)
        copy.GetFieldData().ShallowCopy(mesh.GetFieldData())
        walker = mesh.NewIterator()
        walker.InitTraversal()
        while not walker.IsDoneWithTraversal():
            copy.SetDataSet(walker, shallow_copy(walker.GetCurrentDataObject()))
            walker.GoToNextItem()
    # pyvista has no class for a collection.
    return copy if isinstance(copy, vtkPartitionedDataSetCollection) else pv.wrap(copy)
