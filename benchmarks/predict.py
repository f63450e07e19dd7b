"""The `airfoil` model through each interface, beside MARIO's network on as many points."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyvista as pv
import torch

from samples.campaign import c_grid, contours
from surrogate_engine import Surrogate, SurrogateError
from surrogate_engine.launcher import find_program
from trainer.display import as_text

from .peers import PublishedMario
from .timing import median_seconds, peak_megabytes

SPACINGS = c_grid.Spacing(), c_grid.Spacing(wall_cells=900, wake_cells=102, layers=180)


def build_mesh(spacing: c_grid.Spacing) -> pv.UnstructuredGrid:
    """With no named wall and no velocity to find it by."""
    grid = c_grid.c_grid(contours.airfoil(contours.camber4(0.03, 0.45), 0.14), 5e-6, 3, spacing)
    z = grid.nodal(grid.z)
    return pv.UnstructuredGrid({pv.CellType.QUAD: grid.quads}, np.c_[z.real, z.imag, 0 * z.real])


def time_engine(mesh: pv.UnstructuredGrid) -> dict[str, float]:
    model = Surrogate.load("airfoil")
    body = model.bind(mesh)
    return {
        "Python, new mesh": median_seconds(lambda: model.predict(mesh, aoa=4, reynolds=3e6).mesh),
        "Python, new conditions": median_seconds(
            lambda: body.predict(aoa=5, reynolds=4e6).mesh, 15
        ),
        "Python, forces only": median_seconds(
            lambda: body.predict(aoa=5, reynolds=4e6, fields=False), 15
        ),
    }


def time_programs(path: Path) -> dict[str, float]:
    run = partial(subprocess.run, check=True, capture_output=True, text=True)
    cli = [
        Path(sys.executable).with_name("ai-surrogate"),
        "predict",
        path,
        "--aoa=4",
        "--reynolds=3e6",
    ]
    times = {
        "CLI, with start-up and files": median_seconds(
            lambda: run([*cli, "-o", path.with_stem("out")]), 1
        )
    }
    try:
        pvpython = find_program("pvpython")
    except SurrogateError:
        return times
    return (
        json.loads(run([pvpython, Path(__file__).with_name("in_pvpython.py"), path]).stdout) | times
    )


def main() -> None:
    meshes = [build_mesh(spacing) for spacing in SPACINGS]
    timings = [time_engine(mesh) for mesh in meshes]
    print(
        f"{torch.get_num_threads()} threads; the engine's peak memory is {peak_megabytes():.0f} MB"
    )
    for mesh, times in zip(meshes, timings):
        inputs = torch.rand(mesh.n_points, 6), torch.rand(mesh.n_points, 10)
        baseline = median_seconds(partial(PublishedMario().in_chunks, *inputs), 3)
        with tempfile.TemporaryDirectory() as folder:
            mesh.save(path := Path(folder) / "mesh.vtu")
            rows = {"MARIO's network alone": baseline} | times | time_programs(path)
        table = [[name, f"{1e3 * t:.1f}", f"{baseline / t:.1f}"] for name, t in rows.items()]
        print("\n" + as_text([[f"{mesh.n_points:,} points", "ms", "times MARIO's speed"], *table]))


if __name__ == "__main__":
    main()
