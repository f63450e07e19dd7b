"""The filter's part of `benchmarks.table`. Its memory is ParaView's and the engine's together."""

import itertools
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT), str(ROOT / "paraview_plugin")]

from aisurrogate.batch import open_mesh, run, surrogate  # noqa: E402
from aisurrogate.engine import ENGINE  # noqa: E402
from aisurrogate.link import CONDITIONS  # noqa: E402

from benchmarks.timing import median_seconds, peak_megabytes  # noqa: E402

path, model, conditions, polar = sys.argv[1:]
reader = open_mesh(path)
reader.UpdatePipeline()
flow = surrogate(
    reader, Model=model, **{CONDITIONS[name]: v for name, v in json.loads(conditions).items()}
)
nudges = itertools.count(1e-4, 1e-4)
rows: dict[str, tuple[float, float]] = {}


def record(feature: str, seconds: float) -> None:
    rows[feature] = seconds, peak_megabytes() + peak_megabytes(ENGINE.start().pid)


def changing(name: str) -> Callable[[], None]:
    value = getattr(flow, name)

    def change() -> None:
        setattr(flow, name, value * (1 - next(nudges)))
        flow.UpdatePipeline()

    return change


def remesh() -> None:
    reader.GetClientSideObject().GetOutputDataObject(0).GetPoints().Modified()
    turn()


time.sleep(5)  # The user fills in the panel.
start, turn = time.perf_counter(), changing("AngleOfAttack")
run(flow)
record("first Apply", time.perf_counter() - start)
record("new mesh", median_seconds(remesh, 11))
record("new conditions", median_seconds(turn, 21))
flow.Sensitivities = 1
record("sensitivities", median_seconds(turn, 1))
flow.Sensitivities, flow.Sweep = 0, polar
record(
    "new conditions and a sweep", median_seconds(changing("Mach" if flow.Mach else "Reynolds"), 3)
)
run(flow)
print(json.dumps(rows))
