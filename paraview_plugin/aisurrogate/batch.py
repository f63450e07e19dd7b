"""For pvpython scripts. ParaView swallows a filter's failure; these helpers raise it."""

from __future__ import annotations

import runpy
import tempfile
from pathlib import Path
from typing import Any

from paraview import servermanager, simple

from . import FilterError
from .engine import ENGINE

PLUGIN = Path(__file__).resolve().parents[1] / "AISurrogate.py"
_COPIES = tempfile.TemporaryDirectory(prefix="ai-surrogate-")
_PROPERTIES = {"aoa": "AngleOfAttack", "reynolds": "Reynolds", "mach": "Mach", "speed": "Speed"}


def surrogate(source: Any, **properties: Any) -> Any:
    """The AI Surrogate filter on a source, loading the plugin if need be."""
    if (
        not servermanager.ProxyManager()
        .GetProxyDefinitionManager()
        .HasDefinition("filters", "AISurrogate")
    ):
        runpy.run_path(str(PLUGIN.parent / "startup" / "sitecustomize.py"))
        simple.LoadPlugin(str(PLUGIN), remote=True, ns=vars(simple))
    return simple.AISurrogate(Input=source, **properties)


def open_mesh(path: str | Path) -> Any:
    """ParaView's own reader for the file or, if it has none, for a copy that the engine makes."""
    if not Path(path).exists():
        raise FilterError(f"{path} does not exist. Check the path.")
    folder = tempfile.mkdtemp(dir=_COPIES.name)
    readable = ENGINE.ask("convert", path=str(Path(path).absolute()), folder=folder)[0]["path"]
    try:
        reader = simple.OpenDataFile(readable)
    except RuntimeError:
        reader = None
    if reader is None:
        raise FilterError(f"ParaView cannot read {path}. Try `ai-surrogate predict` on it.")
    return reader


def run(flow: Any, **properties: Any) -> dict[str, Any]:
    """Set properties and update the filter; return its row of coefficients, or raise."""
    for name, value in properties.items():
        setattr(flow, name, value)
    flow.UpdatePipeline()
    table = servermanager.Fetch(flow, idx=1)
    columns = (table.GetColumn(index) for index in range(table.GetNumberOfColumns()))
    row = {column.GetName(): column.GetValue(0) for column in columns}
    if row.get("verdict", "failed") == "failed":
        raise FilterError(row.get("reason", "The filter did not run. Check its input."))
    del row["summary"]
    return row


def read_conditions(path: str | Path) -> list[dict[str, Any]]:
    """A CSV table of aoa, reynolds, mach and speed, as properties for `run`."""
    rows = ENGINE.ask("read table", path=str(Path(path).absolute()), columns=list(_PROPERTIES))[0][
        "rows"
    ]
    return [{_PROPERTIES[name]: value for name, value in row.items()} for row in rows]


def write_rows(path: str | Path, rows: list[dict[str, Any]]) -> None:
    """Write a CSV file whole, or not at all; text stays text in a spreadsheet."""
    ENGINE.ask("write table", path=str(Path(path).absolute()), rows=rows)
