"""Run by the GUI at start: it reports what the filter holds whenever that has run."""

import json
import os
import runpy
from pathlib import Path

from paraview import simple

flow = simple.AISurrogate(Input=simple.OpenDataFile(os.environ["MESH"]), Sweep="aoa=0:8:4")
algorithm = flow.GetClientSideObject()


def report(*_):
    table = algorithm.GetOutputDataObject(1)
    columns = [table.GetColumn(index) for index in range(table.GetNumberOfColumns())]
    row = {column.GetName(): column.GetValue(0) for column in columns}
    with Path(os.environ["REPORT"]).open("a") as stream:
        print(json.dumps(row | {"charts": charts}), file=stream)


simple.Show(flow)
simple.SetActiveSource(flow)
for _ in range(2):
    runpy.run_path(str(Path(os.environ["PV_MACRO_PATH"].split(os.pathsep)[0], "AI_Plots.py")))
views = simple.GetViewsInLayout(simple.GetLayout())
charts = sorted(view.LeftAxisTitle for view in views if view.GetXMLName() == "XYChartView")
simple.Render()
algorithm.AddObserver("EndEvent", report)
report()
