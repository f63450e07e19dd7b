"""Run by the GUI at start: it reports what the filter holds whenever that has run."""

import json
import os
from pathlib import Path

from paraview import simple

flow = simple.AISurrogate(Input=simple.OpenDataFile(os.environ["MESH"]))
algorithm = flow.GetClientSideObject()


def report(*_):
    table = algorithm.GetOutputDataObject(1)
    columns = [table.GetColumn(index) for index in range(table.GetNumberOfColumns())]
    with Path(os.environ["REPORT"]).open("a") as stream:
        print(json.dumps({column.GetName(): column.GetValue(0) for column in columns}), file=stream)


algorithm.AddObserver("EndEvent", report)
simple.Show(flow)
simple.SetActiveSource(flow)
simple.Render()
