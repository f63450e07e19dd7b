"""The AI Surrogate filter: Cp, Cf, velocity and forces on the loaded mesh."""

from __future__ import annotations

import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import paraview
from paraview.util.vtkAlgorithm import VTKPythonAlgorithmBase, smhint, smproperty, smproxy
from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkCommonExecutionModel import vtkAlgorithm, vtkStreamingDemandDrivenPipeline
from vtkmodules.vtkParallelCore import vtkMultiProcessController

if str(Path(__file__).resolve().parent) not in sys.path:
    sys.path.append(str(Path(__file__).resolve().parent))

if TYPE_CHECKING:
    from paraview_plugin.aisurrogate import FilterError, composite, datasets, link, panel
else:
    from aisurrogate import FilterError, composite, datasets, link, panel

paraview_plugin_name = "AISurrogate"

_OUTPUTS = ("vtkDataObject", "vtkTable", "vtkUnstructuredGrid")
_STANDARD = {"aoa", "reynolds", "mach"}


def _refuse_pieces() -> None:
    controller = vtkMultiProcessController.GetGlobalController()
    if controller is not None and controller.GetNumberOfProcesses() > 1:
        raise FilterError("Under MPI each rank has only a piece of the body. Run on one rank.")


def _summary(row: dict[str, Any]) -> str:
    """The table's first cell, which ParaView shows in the render view."""
    forces = "   ".join(f"{name} {row[name]:.4f}" for name in ("CL", "CD", "CM") if name in row)
    judged = f"{row['model']}: {row['verdict']}" + f" ({row['reason']})" * bool(row["reason"])
    return f"{forces}\n{textwrap.fill(judged, 70)}"


@smproxy.filter(name="AISurrogate", label="AI Surrogate")
@smproperty.xml(panel.XML)
@smhint.xml('<OutputPort index="1" name="Coefficients" type="text"/>')
@panel.with_setters
class AISurrogateFilter(VTKPythonAlgorithmBase):
    """Predicts Cp, Cf, velocity and forces on a mesh with a neural surrogate of RANS."""

    def __init__(self) -> None:
        super().__init__(nInputPorts=2, nOutputPorts=len(_OUTPUTS))
        self.panel = panel.defaults()
        self._link = link.Link()
        self._status = "The filter has not run."

    def FillInputPortInformation(self, port: int, info: Any) -> int:
        info.Set(vtkAlgorithm.INPUT_REQUIRED_DATA_TYPE(), "vtkDataObject")
        info.Set(vtkAlgorithm.INPUT_IS_OPTIONAL(), int(port == 1))
        return 1

    def FillOutputPortInformation(self, port: int, info: Any) -> int:
        info.Set(vtkDataObject.DATA_TYPE_NAME(), _OUTPUTS[port])
        return 1

    def RequestDataObject(self, request: Any, inputs: Any, outputs: Any) -> int:
        mesh, output = vtkDataObject.GetData(inputs[0]), vtkDataObject.GetData(outputs)
        if mesh is not None and (output is None or output.GetClassName() != mesh.GetClassName()):
            outputs.GetInformationObject(0).Set(vtkDataObject.DATA_OBJECT(), mesh.NewInstance())
        return 1

    def RequestUpdateExtent(self, request: Any, inputs: Any, outputs: Any) -> int:
        pipeline = vtkStreamingDemandDrivenPipeline
        for info in (port.GetInformationObject(0) for port in inputs):
            if info is not None and info.Has(pipeline.WHOLE_EXTENT()):
                info.Set(pipeline.UPDATE_EXTENT(), info.Get(pipeline.WHOLE_EXTENT()), 6)
        return 1

    def RequestData(self, request: Any, inputs: Any, outputs: Any) -> int:
        """It never fails: ParaView would go on showing the previous result."""
        mesh = vtkDataObject.GetData(inputs[0])
        wall = (
            vtkDataObject.GetData(inputs[1]) if inputs[1].GetNumberOfInformationObjects() else None
        )
        output, table, grid = (vtkDataObject.GetData(outputs, port) for port in range(3))
        composite.pass_through(mesh, output)
        self._status = "The filter was interrupted."
        try:
            _refuse_pieces()
            reply, arrays = self._link.predict(self.panel, mesh, wall)
        except FilterError as error:
            self._status = str(error)
            datasets.fill_table(
                table, {"summary": "No prediction", "verdict": "failed", "reason": self._status}
            )
            paraview.print_error(f"AI Surrogate: {error}")
            return 1
        datasets.attach(output, reply["spans"], arrays)
        datasets.fill_table(table, {"summary": _summary(reply["row"]), **reply["row"]})
        if "grid" in reply:
            datasets.fill_grid(grid, reply["grid"], arrays)
        self._status = "ok"
        return 1

    def GetStatus(self) -> str:
        return self._status

    def GetModelNames(self) -> list[str]:
        return [link.AUTOMATIC, *self._link.bundled_models()]

    def _ranges(self, name: str) -> list[dict[str, float]]:
        return [m["ranges"][name] for m in self._link.models(self.panel) if name in m["ranges"]]

    def _span(self, name: str) -> list[float]:
        ranges = self._ranges(name) or [{"low": 0.0, "high": 1.0}]
        return [round(min(r["low"] for r in ranges), 2), round(max(r["high"] for r in ranges), 2)]

    def GetAngleRange(self) -> list[float]:
        return self._span("aoa")

    def GetMachRange(self) -> list[float]:
        return self._span("mach")

    def GetTakesAngle(self) -> int:
        return int(bool(self._ranges("aoa")))

    def GetTakesReynolds(self) -> int:
        return int(bool(self._ranges("reynolds")))

    def GetTakesMach(self) -> int:
        return int(bool(self._ranges("mach")))

    def GetTakesParameters(self) -> int:
        return int(any(m["ranges"].keys() - _STANDARD for m in self._link.models(self.panel)))

    def GetIsGenerative(self) -> int:
        return int(any("flow" in m["family"] for m in self._link.models(self.panel)))
