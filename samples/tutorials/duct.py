"""A duct that bends to the left and then widens. The inlet is centred on the origin."""

from cmath import rect
from math import radians
from pathlib import Path

from .blocks import DEPTH, Layout, fine_at_both_ends
from .case import DENSITY, Tutorial
from .foam import Entries, history

WIDTH, LEAD_LENGTH, DIFFUSER_LENGTH, TAIL_LENGTH = 0.1, 0.2, 0.5, 0.4
SPEED = 20.0


def layout(bend_angle: float, bend_radius: float, area_ratio: float) -> Layout:
    """The angle is in degrees, the centreline's radius in metres; the ratio is outlet to inlet."""
    turn = rect(1, radians(bend_angle))
    halfway = rect(1, radians(bend_angle) / 2)
    pivot = complex(LEAD_LENGTH, bend_radius)
    bend_end = pivot - 1j * bend_radius * turn
    stations = (  # the centre, the heading and the width
        (0, 1, WIDTH),
        (LEAD_LENGTH, 1, WIDTH),
        (bend_end, turn, WIDTH),
        (bend_end + DIFFUSER_LENGTH * turn, turn, area_ratio * WIDTH),
        (bend_end + (DIFFUSER_LENGTH + TAIL_LENGTH) * turn, turn, area_ratio * WIDTH),
    )
    points, curves = {}, {}
    for wall, to_the_left in ("i", 0.5), ("o", -0.5):
        for n, (centre, heading, width) in enumerate(stations):
            points[f"{wall}{n}"] = centre + 1j * to_the_left * width * heading
        curves[f"{wall}1 {wall}2"] = [pivot - 1j * (bend_radius - to_the_left * WIDTH) * halfway]
    lengthwise = (18, 1.0), (32, 1.0), (40, 1.6), (18, 1.8)
    across = fine_at_both_ends(26, 3.0)
    return Layout(
        points,
        blocks={
            f"o{n} o{n + 1} i{n + 1} i{n}": (cells, across) for n, cells in enumerate(lengthwise)
        },
        curves=curves,
        patches={
            "inlet": ("patch", "o0 i0"),
            "outlet": ("patch", "o4 i4"),
            "innerWall": ("wall", "i0 i1 i2 i3 i4"),
            "outerWall": ("wall", "o0 o1 o2 o3 o4"),
        },
    )


def _over_patch(patch: str, operation: str, field: str, **more: object) -> Entries:
    return {
        "type": "surfaceFieldValue",
        "libs": ("fieldFunctionObjects",),
        "regionType": "patch",
        "name": patch,
        "operation": operation,
        "fields": (field,),
        "writeFields": "no",
        "log": "no",
        **more,
    }


def _functions() -> Entries:
    functions = {
        "totalPressure": {  # in pascals, unlike p
            "type": "pressure",
            "libs": ("fieldFunctionObjects",),
            "mode": "total",
            "result": "pTotal",
            "rho": "rhoInf",
            "rhoInf": DENSITY,
            "writeControl": "writeTime",
            "log": "no",
        },
        "uniformity_outlet": _over_patch("outlet", "uniformity", "U"),
    }
    for end in "inlet", "outlet":
        functions[f"massFlow_{end}"] = _over_patch(end, "sum", "phi", scaleFactor=DENSITY)
        functions[f"totalPressure_{end}"] = _over_patch(
            end, "weightedAverage", "pTotal", weightField="phi"
        )
    return functions


def figures(folder: Path) -> dict[str, list[float]]:
    inlet, outlet = (
        history(folder, f"totalPressure_{end}", "weightedAverage(pTotal)")
        for end in ("inlet", "outlet")
    )
    dynamic_pressure = DENSITY * SPEED**2 / 2
    return {"solver_pressure_loss": [(a - b) / dynamic_pressure for a, b in zip(inlet, outlet)]}


DUCT = Tutorial(
    ranges={"bend_angle": (30.0, 90.0), "bend_radius": (0.15, 0.35), "area_ratio": (1.0, 1.6)},
    layout=layout,
    speed=SPEED,
    turbulence_intensity=0.05,
    eddy_viscosity_ratio=100.0,
    convection="linearUpwind limited",
    loaded_walls=("innerWall", "outerWall"),
    reference_area=WIDTH * DEPTH,
    reference_length=WIDTH,
    moment_origin=(0.0, 0.0, 0.0),
    functions=_functions(),
    figures=figures,
)
