"""A .dat file is Tecplot data or airfoil coordinates."""

import re
from pathlib import Path

import meshio
import pyvista as pv

from ...errors import MeshError
from . import airfoil
from .stock import Messages, output_of


def read(path: Path) -> pv.DataObject:
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        start = stream.read(airfoil.MAX_CHARACTERS + 1)
    if "\0" in start:
        raise MeshError("this is not UTF-8 or ASCII text. Save it as plain text.")
    if not re.search(
        r"^\s*(variables\s*=|zone\s.*=)", start[:20_000], re.IGNORECASE | re.MULTILINE
    ):
        return airfoil.parse(start)
    if "FELINESEG" in start[:20_000].upper():  # VTK reads no line zones.
        return pv.from_meshio(meshio.tecplot.read(path))
    with Messages() as messages:
        mesh = output_of(pv.TecplotReader(path).reader)
    messages.raise_faults()
    return mesh
