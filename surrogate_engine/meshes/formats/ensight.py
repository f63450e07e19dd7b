"""EnSight Gold, at its last time."""

from pathlib import Path

import numpy as np
import pyvista as pv
from vtkmodules.vtkIOEnSight import vtkEnSightGoldCombinedReader

from ..blocks import leaves
from .stock import Messages


def read(path: Path) -> pv.MultiBlock:
    # VTK's older reader, which pyvista takes, crashes on a file that is cut short.
    reader = vtkEnSightGoldCombinedReader()
    reader.SetCaseFileName(str(path))
    with Messages() as messages:
        reader.UpdateInformation()
        reader.UpdateTimeStep(np.finfo(float).max)
    messages.raise_faults()
    return pv.MultiBlock({names[-1]: pv.wrap(part) for names, part in leaves(reader.GetOutput())})
