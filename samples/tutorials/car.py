"""The Ahmed body's side view over a moving ground, at y = 0. The nose is at x = 0."""

from cmath import rect
from math import radians
from pathlib import Path

from .blocks import DEPTH, Layout, fine_at_both_ends
from .case import Tutorial
from .foam import history

LENGTH, HEIGHT, NOSE_RADIUS, SLANT_LENGTH = 1.044, 0.288, 0.1, 0.222
INLET_X, OUTLET_X, TOP_Y = -5.0, 9.0, 5.0
COLLAR = 0.14  # the thickness of the blocks that wrap the nose and the roof


def layout(ride_height: float, slant_angle: float) -> Layout:
    """The ride height is in metres, and the slant in degrees below the roof."""
    floor, roof = ride_height, ride_height + HEIGHT
    slant = rect(SLANT_LENGTH, -radians(slant_angle))
    slant_x, collar_y = LENGTH - slant.real, roof + COLLAR

    def lower_nose(degrees: float) -> complex:
        return complex(NOSE_RADIUS, floor + NOSE_RADIUS) + rect(NOSE_RADIUS, radians(degrees))

    def upper_nose(degrees: float) -> complex:
        return complex(NOSE_RADIUS, roof - NOSE_RADIUS) + rect(NOSE_RADIUS, radians(degrees))

    # The body, clockwise from the foot of its base.
    points = {
        "foot": complex(LENGTH, floor),
        "floor": lower_nose(270),
        "chin": lower_nose(225),
        "brow": upper_nose(135),
        "roof": upper_nose(90),
        "crest": complex(slant_x, roof),
        "tail": complex(slant_x, roof) + slant,
    }
    # Rows along the ground, the collar and the top: g0 is where the ground meets the inlet.
    columns = INLET_X, -0.6 * COLLAR, NOSE_RADIUS, slant_x, LENGTH, OUTLET_X
    for row, y in {"g": 0.0, "c": collar_y, "t": TOP_Y}.items():
        points |= {f"{row}{i}": complex(x, y) for i, x in enumerate(columns)}
    del points["g3"]
    points["c1"] -= 0.4j * COLLAR
    points["c4"] += 1j * slant.imag
    points["t1"] -= 0.5  # fanned out, or thin cells would reach the top
    points["t4"] += 0.5
    points |= {"w0": complex(OUTLET_X, 0.3), "w1": complex(OUTLET_X, 0.7)}
    points["c5"] = complex(OUTLET_X, 1.1)

    outward, upward = (12, 6.0), (12, 30.0)
    upstream, downstream = (14, 1 / 50), (30, 90.0)
    corner, face, base = (8, 1.0), (22, 1.0), fine_at_both_ends(14, 4.0)
    along_roof, along_slant = fine_at_both_ends(24, 4.0), (12, 0.7)
    along_floor = fine_at_both_ends(30, 4.5)
    inward = outward[0], 1 / outward[1]
    return Layout(
        points,
        blocks={
            "g2 g4 foot floor": (along_floor, inward),
            "g1 g2 floor chin": (corner, inward),
            "chin brow c1 g1": (face, outward),
            "brow roof c2 c1": (corner, outward),
            "roof crest c3 c2": (along_roof, outward),
            "crest tail c4 c3": (along_slant, outward),
            "g0 g1 c1 c0": (upstream, face),
            "g4 g5 w0 foot": (downstream, inward),
            "foot w0 w1 tail": (downstream, base),
            "tail w1 c5 c4": (downstream, outward),
        }
        | {
            f"c{i} c{i + 1} t{i + 1} t{i}": (cells, upward)
            for i, cells in enumerate((upstream, corner, along_roof, along_slant, downstream))
        },
        curves={
            "floor chin": [lower_nose(247.5)],
            "chin brow": [lower_nose(a) for a in range(224, 179, -1)]
            + [upper_nose(a) for a in range(180, 135, -1)],
            "brow roof": [upper_nose(112.5)],
        },
        patches={
            "inlet": ("patch", "g0 c0 t0"),
            "outlet": ("patch", "g5 w0 w1 c5 t5"),
            "top": ("symmetryPlane", "t0 t1 t2 t3 t4 t5"),
            "ground": ("wall", "g0 g1 g2 g4 g5"),
            "body": ("wall", "foot floor chin brow roof crest"),
            "slant": ("wall", "crest tail"),
            "base": ("wall", "tail foot"),
        },
    )


def figures(folder: Path) -> dict[str, list[float]]:
    columns = {"solver_cd": "Cd", "solver_cl": "Cl", "solver_cm": "CmPitch"}
    return {name: history(folder, "forceCoeffs", column) for name, column in columns.items()}


CAR = Tutorial(
    ranges={"ride_height": (0.02, 0.16), "slant_angle": (0.0, 25.0)},
    layout=layout,
    speed=40.0,
    turbulence_intensity=0.01,
    eddy_viscosity_ratio=50.0,
    convection="upwind",  # at second order the wake sheds vortices and never settles
    loaded_walls=("body", "slant", "base"),
    reference_area=HEIGHT * DEPTH,
    reference_length=LENGTH,
    moment_origin=(LENGTH / 2, 0.0, 0.0),
    functions={},
    figures=figures,
)
