"""Meshes as the plugin sends them: each block in VTK's own serial form, with its path."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyvista as pv
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.util.vtkConstants import VTK_CHAR
from vtkmodules.vtkCommonDataModel import vtkCompositeDataSet, vtkMultiBlockDataSet
from vtkmodules.vtkParallelCore import vtkCommunicator

from ..errors import MeshError


def assemble(
    blocks: Sequence[Mapping[str, Any]], arrays: Mapping[str, NDArray]
) -> vtkMultiBlockDataSet:
    """Each block hangs on a branch of its own, so that the order stays the plugin's."""
    root = vtkMultiBlockDataSet()
    for block in blocks:
        content = numpy_to_vtk(arrays[block["content"]], array_type=VTK_CHAR)
        if (child := vtkCommunicator.UnMarshalDataObject(content)) is None:
            raise MeshError("A block could not be passed to the engine. Apply Merge Blocks first.")
        path = block["path"] or ["Internal"]
        for depth, name in enumerate(reversed(path), 1):
            parent = root if depth == len(path) else vtkMultiBlockDataSet()
            index = parent.GetNumberOfBlocks()
            parent.SetBlock(index, child)
            parent.GetMetaData(index).Set(vtkCompositeDataSet.NAME(), name)
            child = parent
    return root


def example_outline() -> pv.PolyData:
    """A teardrop."""
    turn = np.linspace(0, 2 * np.pi, 65)
    height = 0.08 * np.sin(turn) * np.sin(turn / 2)
    return pv.MultipleLines(np.c_[(1 + np.cos(turn)) / 2, height, 0 * turn])
