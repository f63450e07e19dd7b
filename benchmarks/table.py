"""Everything that a user can do, through each interface that offers it, beside its peers."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pyvista as pv
import torch

from samples.campaign import c_grid, contours, su2
from samples.campaign.sets import section_case
from surrogate_engine import Surrogate, SurrogateError, find_wall, read_mesh
from surrogate_engine.launcher import find_program
from surrogate_engine.models.network import Sampling
from trainer import batches, loop
from trainer.config import load_config
from trainer.display import as_text
from trainer.evaluate import score
from trainer.preparation import first_space, list_cases, open_store, prepare_all
from trainer.train import train

from . import bodies, peers
from .timing import median_seconds, peak_megabytes, reset_peak, run_timed

ROOT = Path(__file__).parents[1]
CASES = ROOT / "samples" / "cases" / "cases.csv"
SPACINGS = c_grid.Spacing(), c_grid.Spacing(wall_cells=900, wake_cells=102, layers=180)
FLOW: dict[str, Any] = {"aoa": 4, "reynolds": 3e6}
_GLOBE_POINTS = 14_000
"""It is timed on no more than these, and scaled; it takes its points in equal chunks."""


@dataclass(frozen=True)
class Row:
    feature: str
    interface: str
    seconds: float
    megabytes: float | None = None
    peers: dict[str, float] | None = None
    """Their seconds."""

    def cells(self) -> list[str]:
        ratios = (f"{t / self.seconds:.3g} x {name}" for name, t in (self.peers or {}).items())
        memory = f"{self.megabytes:.0f}" if self.megabytes else "-"
        return [
            self.feature,
            self.interface,
            f"{1e3 * self.seconds:.1f}",
            memory,
            ", ".join(ratios),
        ]


def timed(feature: str, work: Callable[[], object], repeats: int = 7, **peer: float) -> Row:
    reset_peak()
    return Row(feature, "Python", median_seconds(work, repeats), peak_megabytes(), peer)


def one_mesh(spacing: c_grid.Spacing, folder: Path) -> Iterator[Row]:
    """A C-grid with no named wall, and no velocity to find it by."""
    grid, (wall, points) = bodies.section_grid(spacing), bodies.section(spacing)
    mesh = pv.UnstructuredGrid({pv.CellType.QUAD: grid.quads}, np.pad(points, [(0, 0), (0, 1)]))
    mesh.save(path := folder / "mesh.vtu")
    model = Surrogate.load("airfoil")
    body, bare = model.bind(mesh), model.card.model_copy(update={"calibration": {}})
    without_bars = Surrogate(replace(model.model, card=bare)).bind(mesh)
    polar = [FLOW | {"aoa": aoa} for aoa in np.linspace(-4, 10, 100)]
    own = [
        timed("read", partial(read_mesh, path), VTK=median_seconds(partial(pv.read, path))),
        timed("find the wall", partial(find_wall, mesh)),
        timed("bind", partial(model.bind, mesh)),
        timed("new mesh", lambda: model.predict(mesh, **FLOW).mesh),
        timed("new conditions", lambda: body.predict(**FLOW).mesh, 21),
        timed("the same, no error bars", lambda: without_bars.predict(**FLOW).mesh, 21),
        timed("forces only", partial(body.predict, **FLOW, fields=False), 21),
        timed("sweep of 100", partial(body.sweep, polar)),
        timed("sensitivities", partial(body.predict, **FLOW, sensitivities=True), 1),
    ]
    inputs = torch.rand(len(points), 6), torch.rand(len(points), 10)
    others = {"MARIO": median_seconds(partial(peers.PublishedMario().in_chunks, *inputs), 3)}
    some = points[:: len(points) // _GLOBE_POINTS + 1]
    if globe := peers.globe(wall, some):
        others["GLOBE"] = median_seconds(globe, 1) * len(points) / len(some)
    if len(points) < _GLOBE_POINTS and shutil.which("SU2_CFD"):
        contour, start = contours.airfoil(contours.camber4(0.03, 0.45), 0.14), time.perf_counter()
        su2.solve(section_case(contour, mach=0, **FLOW), folder)
        others["SU2"] = time.perf_counter() - start
    limit = {"the limit": peers.product_limit(partial(body.predict, **FLOW))}
    against = {
        "new mesh": others,
        "new conditions": others | limit,
        "sweep of 100": {
            "MARIO on the wall": 100 * others["MARIO"] * len(wall.points) / len(points)
        },
    }
    for row in [*own, *programs(path)]:
        yield replace(row, peers=row.peers or against.get(row.feature))


def programs(path: Path) -> Iterator[Row]:
    cli, out = Path(sys.executable).with_name("ai-surrogate"), path.with_stem("out")
    torch_alone = {"import torch": run_timed([sys.executable, "-c", "import torch"])[0]}
    case: list[str | Path] = [path, "--model=airfoil", "--reynolds=3e6"]
    commands: dict[str, list[str | Path]] = {
        "--help": ["--help"],
        "predict, with files": ["predict", *case, "--aoa=4", "-o", out],
        "sensitivities": ["predict", *case, "--aoa=4", "--sensitivities", "-o", out],
        "sweep of 100": ["sweep", *case, "--aoa=-4:9.86:0.14"],
    }
    for feature, arguments in commands.items():
        yield Row(feature, "CLI", *run_timed([cli, *arguments]), torch_alone)
    try:
        script = [find_program("pvpython"), str(Path(__file__).with_name("in_pvpython.py"))]
    except SurrogateError:
        return
    printed = subprocess.run([*script, path], check=True, capture_output=True, text=True).stdout
    for feature, seconds in json.loads(printed).items():
        yield Row(feature, "filter, pvpython", seconds)


def transonic() -> Iterator[Row]:
    body = Surrogate.load("rae2822").bind(ROOT / "samples" / "meshes" / "rae2822.vtu")
    peer = peers.published_fluidflow(len(body.sites.scene.wall.points))
    yield timed("rae2822, its wall", partial(body.predict, aoa=2, mach=0.73), 21, FluidFlow=peer)


def trainer(folder: Path) -> Iterator[Row]:
    config = load_config(CASES, ["training.steps=150"], out=folder / "model.safetensors")
    cases, reading = list_cases(config.cases, config.reading, None)
    space, store = first_space(cases, reading), open_store(config.cases, reading)[0]
    files = [file for case in cases for file in case.files]
    bare = median_seconds(lambda: [pv.read(file) for file in files], 1)
    rows = [
        timed(
            f"prepare {len(cases)} cases",
            lambda: [*prepare_all(cases, reading, space)],
            1,
            VTK=bare,
        )
    ]
    model, numbers = Surrogate.load("airfoil").model, list(range(len(cases)))
    rows.append(
        timed(f"evaluate {len(cases)} cases", partial(score, model, store, numbers, Sampling()), 1)
    )
    yield from (replace(row, interface="trainer") for row in rows)

    spent = dict.fromkeys(("run", "_gradients", "step", "gather"), 0.0)
    owners = loop.Loop, loop.Loop, loop.Optimiser, batches.Sampler
    for owner, name in zip(owners, spent):
        setattr(owner, name, _counting(getattr(owner, name), spent, name))
    reset_peak()
    with redirect_stderr(StringIO()):
        train(config)
    share = (spent["_gradients"] + spent["step"] - spent["gather"]) / spent["run"]
    label = f"a training step, {share:.0%} in network and optimiser"
    yield Row(label, "trainer", spent["run"] / 150, peak_megabytes())


def _counting(method: Callable, spent: dict[str, float], name: str) -> Callable:
    def counted(*arguments: object) -> object:
        start, result = time.perf_counter(), method(*arguments)
        spent[name] += time.perf_counter() - start
        return result

    return counted


def main() -> None:
    print(f"{torch.get_num_threads()} threads")
    with tempfile.TemporaryDirectory() as scratch:
        parts = {
            f"{len(bodies.section(s)[1]):,} points": one_mesh(s, Path(scratch)) for s in SPACINGS
        }
        for title, rows in (
            parts | {"Flow matching": transonic(), "Training": trainer(Path(scratch))}
        ).items():
            header = [title, "through", "ms", "peak MB", "the peer's time"]
            print("\n" + as_text([header, *(row.cells() for row in rows)]), flush=True)


if __name__ == "__main__":
    main()
