"""Pictures for those without ParaView."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .errors import SurrogateError
from .files import replacing
from .surrogate import BoundMesh


def draw_flow(bound: BoundMesh, settings: Mapping[str, Any], path: Path) -> None:
    """Cp and speed around a 2D body."""
    scene = bound.sites.scene
    if scene.wall.dim != 2:
        raise SurrogateError("Pictures are for 2D flows. Open a 3D result in ParaView.")
    result = bound.flow_grid().predict(**settings)
    shape = result.mesh.dimensions[1::-1]
    x, y = (scene.axes @ result.mesh.points.T).reshape(2, *shape)
    speed = np.linalg.norm(result.arrays["AI_Velocity"], axis=1)
    low, high = scene.wall.points.min(0), scene.wall.points.max(0)
    margin = 0.35 * (high - low).max()
    figure = Figure(figsize=(8, 7), layout="constrained")
    panels = ("Cp", result.arrays["AI_Cp"], "RdBu_r"), ("Speed", speed, "viridis")
    for axes, (label, values, colours) in zip(figure.subplots(2), panels):
        filled = axes.contourf(x, y, values.reshape(shape), 48, cmap=colours)
        figure.colorbar(filled, label=label)
        axes.set(
            aspect="equal",
            xlim=(low[0] - margin, high[0] + 2 * margin),
            ylim=(low[1] - margin, high[1] + margin),
        )
    figure.suptitle("   ".join(f"{n} {result.coefficients[n]:.4f}" for n in ("CL", "CD", "CM")))
    _save(figure, path)


def draw_polar(rows: Sequence[Mapping[str, Any]], conditions: Sequence[str], path: Path) -> None:
    """Against the condition with the most values; a line for each setting of the others."""
    along = max(conditions, key=lambda name: len({row[name] for row in rows}))
    lines: dict[str, list[Mapping[str, Any]]] = {}
    for row in rows:
        lines.setdefault(", ".join(f"{n} {row[n]:g}" for n in conditions if n != along), []).append(
            row
        )
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    for axes, (x, y) in zip(figure.subplots(1, 3), [(along, "CL"), ("CD", "CL"), (along, "CM")]):
        for label, line in lines.items():
            axes.plot(
                [row[x] for row in line], [row[y] for row in line], ".-", label=label or "model"
            )
        axes.set(xlabel=x, ylabel=y)
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise SurrogateError(f"Cannot write {path}. End its name in .png, .svg or .pdf.")
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=110)
