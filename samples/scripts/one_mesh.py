"""One mesh to a VTU and a picture:  pvpython one_mesh.py MESH OUT.vtu OUT.png --aoa 4"""

import argparse
import sys
from pathlib import Path

from paraview import servermanager, simple

# The plugin's folder; `ai-surrogate doctor` prints where yours is.
sys.path.append(str(Path(__file__).resolve().parents[2] / "paraview_plugin"))

from aisurrogate import FilterError
from aisurrogate.batch import open_mesh, run, surrogate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("mesh", type=Path)
parser.add_argument("vtu", type=Path)
parser.add_argument("png", type=Path, nargs="?")
parser.add_argument("--model", default="Automatic")
parser.add_argument("--aoa", type=float, default=4)
parser.add_argument("--reynolds", type=float, default=3e6)
parser.add_argument("--mach", type=float, default=0)
parser.add_argument("--speed", type=float, default=1)
options = parser.parse_args()
if options.vtu.resolve() == options.mesh.resolve():
    sys.exit(f"{options.vtu} is also the input. Choose another output path.")

try:
    flow = surrogate(open_mesh(options.mesh), Model=options.model, FlowGrid=bool(options.png))
    row = run(
        flow,
        AngleOfAttack=options.aoa,
        Reynolds=options.reynolds,
        Mach=options.mach,
        Speed=options.speed,
    )
except FilterError as error:
    sys.exit(str(error))
summary = servermanager.Fetch(flow, idx=1).GetValue(0, 0).ToString()
print(summary)

for path in filter(None, (options.vtu, options.png)):
    path.parent.mkdir(parents=True, exist_ok=True)
whole = (
    simple.MergeBlocks(flow, MergePoints=0)
    if flow.GetDataInformation().IsCompositeDataSet()
    else simple.AppendDatasets(flow)
)
simple.SaveData(str(options.vtu), whole)

if options.png:
    view = simple.CreateRenderView(ViewSize=[1000, 600], OrientationAxesVisibility=0)
    shown = simple.Show(simple.OutputPort(flow, 2), view)
    simple.ColorBy(shown, ("POINTS", "AI_Cp"))
    simple.GetColorTransferFunction("AI_Cp").RescaleTransferFunction(-1.5, 1)
    shown.SetScalarBarVisibility(view, True)
    simple.Show(simple.Text(Text=summary), view, Color=[0, 0, 0], FontSize=16)
    simple.Render(view)
    x, y, z = (row[f"moment_origin_{axis}"] for axis in "xyz")
    size = row["reference_length"]
    view.CameraParallelProjection, view.CameraParallelScale = 1, 0.55 * size
    view.CameraFocalPoint, view.CameraPosition = (
        [x + 0.4 * size, y, z],
        [x + 0.4 * size, y, z + 5 * size],
    )
    simple.SaveScreenshot(str(options.png), view)
