"""Every mesh of a folder at every condition:  pvpython many_meshes.py FOLDER CONDITIONS.csv OUT.csv

The table's columns are aoa, reynolds and mach. A mesh that fails is reported in its rows, the
others finish, and the exit code is not zero.
"""

import argparse
import sys
from pathlib import Path

from paraview import simple

# The plugin's folder; `ai-surrogate doctor` prints where yours is.
sys.path.append(str(Path(__file__).resolve().parents[2] / "paraview_plugin"))

from aisurrogate import FilterError
from aisurrogate.batch import open_mesh, read_conditions, run, surrogate, write_rows

ENDINGS = (
    ".vtu",
    ".vtp",
    ".vtm",
    ".vtk",
    ".cgns",
    ".foam",
    ".case",
    ".dat",
    ".su2",
    ".msh",
    ".stl",
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("conditions", type=Path)
parser.add_argument("csv", type=Path)
parser.add_argument("--model", default="Automatic")
options = parser.parse_args()

meshes = sorted(path for path in options.folder.glob("*") if path.suffix.lower() in ENDINGS)
if not meshes:
    sys.exit(
        f"{options.folder} holds no mesh. Give a folder with files ending in {' '.join(ENDINGS)}."
    )
if options.csv.resolve() == options.conditions.resolve():
    sys.exit(f"{options.csv} is also an input. Choose another output path.")

rows = []
try:
    table = read_conditions(options.conditions)
    for path in meshes:
        flow = None
        for conditions in table:
            try:
                flow = flow or surrogate(open_mesh(path), Model=options.model)
                result = run(flow, **conditions)
            except FilterError as error:
                result = {"verdict": "failed", "reason": str(error)}
            rows.append({"mesh": path.name, **conditions, **result})
        for source in list(simple.GetSources().values())[::-1]:
            simple.Delete(source)
        write_rows(options.csv, rows)
except FilterError as error:
    sys.exit(str(error))

failures = sum(row["verdict"] == "failed" for row in rows)
print(f"Wrote {len(rows)} rows to {options.csv}")
sys.exit(f"{failures} of them failed; their rows give the reason." if failures else 0)
