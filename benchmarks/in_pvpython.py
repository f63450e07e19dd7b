"""The filter's part of `benchmarks.table`."""

import itertools
import json
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT), str(ROOT / "paraview_plugin")]

from aisurrogate.batch import open_mesh, run, surrogate  # noqa: E402

from benchmarks.timing import median_seconds  # noqa: E402

reader = open_mesh(sys.argv[1])
reader.UpdatePipeline()
flow = surrogate(reader, Model="airfoil")
time.sleep(5)  # The user fills in the panel.
start, angles = time.perf_counter(), itertools.count(1, 0.1)
run(flow)
first = time.perf_counter() - start


def turn() -> None:
    flow.AngleOfAttack = next(angles)
    flow.UpdatePipeline()


def remesh() -> None:
    reader.GetClientSideObject().GetOutputDataObject(0).GetPoints().Modified()
    turn()


times = {
    "new mesh": median_seconds(remesh),
    "new conditions": median_seconds(turn, 15),
    "first Apply": first,
}
flow.Sensitivities = 1
times["sensitivities"] = median_seconds(turn, 1)
flow.Sensitivities, flow.Sweep = 0, "aoa=-4:9.86:0.14"


def sweep() -> None:
    flow.Reynolds = 3e6 + next(angles)
    flow.UpdatePipeline()


times["new conditions and a sweep of 100"] = median_seconds(sweep, 3)
run(flow)
print(json.dumps(times))
