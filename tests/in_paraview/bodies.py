"""Bodies that the tests hand to ParaView and to the command line. Their flow is synthetic."""

import numpy as np
import pyvista as pv

from ..support import ROOT, write_rows


def swept_wing(stations=12):
    """The ONERA M6's section on about its planform, open at the root."""
    upper = np.loadtxt(ROOT / "samples" / "campaign" / "onera_m6.dat")
    upper[-1, 1] = 0
    x, z = np.r_[upper[::-1], upper[1:] * [1, -1]].T[:, :, None]
    y = np.r_[np.linspace(0, 1.48, stations), 1.49]
    chord, thickness = 1 - 0.295 * y, np.r_[np.ones(stations), 0]
    grid = pv.StructuredGrid(0.577 * y + chord * x, y + 0 * x, chord * thickness * z)
    return grid.extract_surface(algorithm="geometry").triangulate().clean()


def channel():
    """A diffuser with the blocks of an OpenFOAM case, and no boundary types."""
    across = -np.cos(np.linspace(0, np.pi, 22))  # No point is as near to one wall as the other.
    x, share = np.meshgrid(np.linspace(0, 4, 21), across, indexing="ij")
    half = 0.5 + 0.05 * x
    grid = pv.StructuredGrid(x[..., None], (half * share)[..., None], 0 * x[..., None])
    grid["Pressure_Coefficient"] = (-0.1 * x).ravel("F")
    grid["Velocity"] = np.outer((0.75 * (1 - share**2) / half).ravel("F"), [1, 0, 0])
    numbers = np.arange(grid.n_points).reshape(x.shape, order="F")

    def patch(ids):
        line = pv.lines_from_points(grid.points[ids])
        line.point_data.update({name: grid[name][ids] for name in grid.point_data.keys()})
        return line

    sides = {"inlet": numbers[0], "outlet": numbers[-1]}
    sides |= {"lowerWall": numbers[:, 0], "upperWall": numbers[:, -1]}
    patches = {name: patch(ids) for name, ids in sides.items()}
    return pv.MultiBlock({"internalMesh": grid.cast_to_unstructured_grid(), **patches})


def channel_cases(folder):
    channel().save(folder / "channel.vtm")
    rows = [{"file": "channel.vtm", "speed": 1, "reynolds": reynolds} for reynolds in (2e6, 4e6)]
    return write_rows(folder / "channel.csv", rows)
