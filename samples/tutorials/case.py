"""What a tutorial defines, and the simpleFoam run folder that follows from it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .blocks import Layout, block_mesh_dict
from .foam import Entries, run_program, text, write_dictionary

DENSITY, VISCOSITY = 1.2, 1.5e-5  # air, in kg/m³ and m²/s
MAX_ITERATIONS = 1500

Design = dict[str, float]


@dataclass(frozen=True)
class Tutorial:
    ranges: dict[str, tuple[float, float]]
    layout: Callable[..., Layout]
    """Takes the design's parameters by name."""
    speed: float
    turbulence_intensity: float
    eddy_viscosity_ratio: float
    convection: str
    """The scheme that carries momentum."""
    loaded_walls: tuple[str, ...]
    """The walls whose forces count. Any other wall moves with the inflow."""
    reference_area: float
    reference_length: float
    moment_origin: tuple[float, float, float]
    functions: Entries
    """Function objects besides the forces and the wall shear."""
    figures: Callable[[Path], dict[str, list[float]]]
    """A run's histories by their column in the table. The first one has to settle."""


def make_run_folder(tutorial: Tutorial, design: Design, folder: Path) -> None:
    """Write a case and mesh it."""
    layout = tutorial.layout(**design)
    dictionaries: dict[str, Entries] = {
        "system/blockMeshDict": block_mesh_dict(layout),
        "system/controlDict": _CONTROL | {"functions": _loads(tutorial) | tutorial.functions},
        "system/fvSchemes": _schemes(tutorial.convection),
        "system/fvSolution": _SOLUTION,
        "constant/transportProperties": {"transportModel": "Newtonian", "nu": VISCOSITY},
        "constant/turbulenceProperties": {
            "simulationType": "RAS",
            "RAS": {"RASModel": "kOmegaSST"},
        },
    }
    for name, entries in dictionaries.items():
        write_dictionary(folder / name, entries)
    _write_fields(tutorial, layout, folder / "0")
    (folder / "case.foam").touch()  # what ParaView opens
    run_program("blockMesh", folder)


def _write_fields(tutorial: Tutorial, layout: Layout, folder: Path) -> None:
    k = 1.5 * (tutorial.turbulence_intensity * tutorial.speed) ** 2
    nut = tutorial.eddy_viscosity_ratio * VISCOSITY
    fields = {  # powers of metres and seconds, value, and type at inlet, outlet and wall
        "U": (1, -1, (tutorial.speed, 0, 0), "fixedValue", "zeroGradient", "noSlip"),
        "p": (2, -2, 0, "zeroGradient", "fixedValue", "zeroGradient"),
        "k": (2, -2, k, "fixedValue", "zeroGradient", "kqRWallFunction"),
        "omega": (0, -1, k / nut, "fixedValue", "zeroGradient", "omegaWallFunction"),
        "nut": (2, -1, nut, "calculated", "calculated", "nutkWallFunction"),
    }
    for name, (metres, seconds, value, inlet, outlet, wall) in fields.items():
        uniform = f"uniform {text(value)}"
        boundary: Entries = {"frontAndBack": {"type": "empty"}}
        for patch, (kind, _) in layout.patches.items():
            condition = {"inlet": inlet, "outlet": outlet}.get(patch, kind)
            if kind == "wall":
                moves = name == "U" and patch not in tutorial.loaded_walls
                condition = "fixedValue" if moves else wall
            boundary[patch] = {"type": condition}
            if condition not in ("zeroGradient", "noSlip", "symmetryPlane"):
                boundary[patch]["value"] = uniform
        entries = {
            "dimensions": f"[0 {metres} {seconds} 0 0 0 0]",
            "internalField": uniform,
            "boundaryField": boundary,
        }
        write_dictionary(folder / name, entries, f"vol{'Vector' if name == 'U' else 'Scalar'}Field")


def _loads(tutorial: Tutorial) -> Entries:
    """Function objects for the wall shear, and for the forces in all and by patch."""
    at_the_end = {"executeControl": "writeTime", "writeControl": "writeTime"}
    common = {"libs": ("forces",), "rho": "rhoInf", "rhoInf": DENSITY, "log": "no"}
    common |= {"CofR": tutorial.moment_origin}
    references = {
        "magUInf": tutorial.speed,
        "Aref": tutorial.reference_area,
        "lRef": tutorial.reference_length,
        "dragDir": (1, 0, 0),
        "liftDir": (0, 1, 0),  # so the pitch axis is -z, and CmPitch is nose-up positive
    }
    functions: Entries = {
        "wallShearStress": {"type": "wallShearStress", "libs": ("fieldFunctionObjects",)}
        | at_the_end
    }
    groups = {"": tutorial.loaded_walls} | {f"_{wall}": (wall,) for wall in tutorial.loaded_walls}
    for suffix, patches in groups.items():
        entries = {"patches": patches, **common}
        if suffix:  # only the total is followed at every iteration
            entries |= at_the_end
        functions[f"forces{suffix}"] = {"type": "forces", **entries, **at_the_end}
        functions[f"forceCoeffs{suffix}"] = {"type": "forceCoeffs", **entries, **references}
    return functions


def _schemes(convection: str) -> Entries:
    return {
        "ddtSchemes": {"default": "steadyState"},
        "gradSchemes": {"default": "Gauss linear", "limited": "cellLimited Gauss linear 1"},
        "divSchemes": {
            "default": "Gauss linear",
            "div(phi,U)": f"bounded Gauss {convection}",
            "div(phi,k)": "bounded Gauss upwind",
            "div(phi,omega)": "bounded Gauss upwind",
        },
        "laplacianSchemes": {"default": "Gauss linear corrected"},
        "interpolationSchemes": {"default": "linear"},
        "snGradSchemes": {"default": "corrected"},
        "wallDist": {"method": "meshWave"},
    }


_CONTROL: Entries = {
    "application": "simpleFoam",
    "startFrom": "latestTime",
    "stopAt": "endTime",
    "endTime": MAX_ITERATIONS,
    "deltaT": 1,
    "writeControl": "timeStep",
    "writeInterval": MAX_ITERATIONS,
    "writePrecision": 8,
}
_SOLUTION: Entries = {
    "solvers": {
        "p": {"solver": "GAMG", "smoother": "DICGaussSeidel", "tolerance": 1e-9, "relTol": 0.1},
        '"U|k|omega"': {
            "solver": "smoothSolver",
            "smoother": "symGaussSeidel",
            "tolerance": 1e-10,
            "relTol": 0.1,
        },
    },
    "SIMPLE": {"consistent": "yes", "residualControl": {'"p|U|k"': 2e-7}},
    "relaxationFactors": {"equations": {"U": 0.9, '"k|omega"': 0.8}},
}
