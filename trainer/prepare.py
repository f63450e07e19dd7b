"""One case's files as arrays in the body frame. The only part of the trainer that needs VTK."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import torch

from surrogate_engine.analysis.forces import choose_references, coefficients_of, integrate
from surrogate_engine.errors import SurrogateError
from surrogate_engine.geometry.body import PlacedWall, Space, place
from surrogate_engine.geometry.nearest import find_nearest
from surrogate_engine.geometry.points import describe_points
from surrogate_engine.geometry.section import fit_section
from surrogate_engine.geometry.wall import Real
from surrogate_engine.inference import on_wall_tolerance
from surrogate_engine.meshes.blocks import Block, split_blocks
from surrogate_engine.meshes.formats.archives import read_member
from surrogate_engine.meshes.read import read_mesh
from surrogate_engine.meshes.scene import Scene, load_scene
from surrogate_engine.meshes.solution import CfdSolution, SolutionReader
from surrogate_engine.meshes.walls import volume_blocks

from .cases import Case
from .config import Reading
from .physics import check_physics
from .store import CaseRecord, PreparedCase


def choose_space(case: Case, reading: Reading) -> Space:
    wall = _open(case, reading, 2 if reading.body == "section" else None)[0].wall
    if reading.body == "section":
        return Space("section", 2)
    if reading.body == "auto" and wall.dim == 2:
        with suppress(SurrogateError):
            if fit_section(wall).gap < 0.1:
                return Space("section", 2)
    return Space.around(wall)


def _open(case: Case, reading: Reading, dim: int | None) -> tuple[Scene, list[Block]]:
    if case.member:
        surface, volume = read_member(case.files[0], case.member)
    else:
        surface = read_mesh(case.files[0])
        volume = read_mesh(case.files[1]) if len(set(case.files)) > 1 else None
    scene = load_scene(surface, reading.wall or None, dim, reading.flow_axis, reading.up_axis)
    if volume is None:
        return scene, volume_blocks(scene.blocks)
    blocks = split_blocks(volume)
    return replace(scene, mesh=volume, blocks=blocks), volume_blocks(blocks) or blocks


def prepare_case(case: Case, reading: Reading, space: Space) -> PreparedCase:
    scene, volumes = _open(case, reading, space.dim)
    if scene.wall.dim != space.dim:
        raise SurrogateError(
            f"it is {scene.wall.dim}D among {space.dim}D cases. Train on one kind."
        )
    placed, numbers = place(scene.wall, space), case.numbers
    frame, is_section = placed.frame, space.kind == "section"
    origin = [numbers.get(f"moment_origin_{axis}") for axis in "xyz"]
    references = choose_references(
        scene.wall,
        frame,
        is_section,
        numbers.get("reference_area"),
        numbers.get("reference_length"),
        scene.axes @ [value or 0.0 for value in origin] if origin != [None] * 3 else None,
    )
    volumes = volumes if reading.stored_volume_points else []
    length = frame.length if is_section else references.length
    solution = SolutionReader(scene, volumes, numbers, reading.fields, length).read()
    names = "aoa", "reynolds", "mach", *reading.parameters
    conditions = {"aoa": 0.0} | {n: v for n, v in solution.conditions.items() if n in names}

    arrays = {f"body/{name}": tensor[0].numpy() for name, tensor in vars(placed.body).items()}
    arrays |= _wall_rows(placed, solution)
    arrays |= _volume_rows(placed, solution, scene.round_off, reading.stored_volume_points)
    wall = {
        name: torch.from_numpy(rows.T[None]) for name, rows in arrays.items() if name[:5] == "wall/"
    }
    fields = {name.removeprefix("wall/fields/"): values for name, values in wall.items()}
    loads = integrate(fields, wall["wall/points"][:, : space.dim].double(), wall["wall/measures"])[
        :, 0
    ]
    coefficients = (
        coefficients_of(loads, frame, conditions["aoa"], references) if scene.wall.has_areas else {}
    )
    if reading.check_physics:
        check_physics(solution, conditions, is_section)
    arrays["body/loads"] = loads.sum(0).numpy()
    mesh = {
        name: value
        for name, value in vars(scene.wall).items()
        if name in scene.wall.__dataclass_fields__
    }
    record = CaseRecord(
        case.name,
        case.split,
        case.weight,
        conditions,
        frame.pitch,
        [references.area, references.length, *references.origin],
        coefficients,
        {n[7:].upper(): v for n, v in numbers.items() if n.startswith("solver_")},
        solution.notes,
    )
    rows = {name: values.astype(np.float32) for name, values in arrays.items()}
    return PreparedCase(record, rows | {f"mesh/{n}": v for n, v in mesh.items() if v is not None})


def _turned(fields: dict[str, Real], placed: PlacedWall, part: str) -> dict[str, Real]:
    turn = placed.frame.axes.T
    return {f"{part}/fields/{n}": v @ turn if v.shape[1] > 1 else v for n, v in fields.items()}


def _wall_rows(placed: PlacedWall, solution: CfdSolution) -> dict[str, Real]:
    frame, rule = placed.frame, solution.wall
    positions = frame.to_body(rule.points)
    near = find_nearest(placed.wall, positions)
    near = replace(near, offset=0 * near.offset, distance=0 * near.distance)
    return _turned(solution.wall_fields, placed, "wall") | {
        "wall/points": describe_points(placed, positions, near).pack()[0].T.numpy(),
        "wall/measures": np.c_[rule.areas @ frame.axes.T, rule.sizes]
        / frame.length ** (len(frame.axes) - 1),
    }


def _volume_rows(
    placed: PlacedWall, solution: CfdSolution, round_off: float, most: int
) -> dict[str, Real]:
    if not solution.volume_fields:
        return {}
    count = len(solution.volume_points)
    rows = np.sort(np.random.default_rng(0).permutation(count)[:most])
    positions = placed.frame.to_body(solution.volume_points[rows])
    near = find_nearest(placed.wall, positions)
    off_wall = near.distance > on_wall_tolerance(round_off, placed.frame)
    if off_wall.mean() < 0.5:
        raise SurrogateError(
            "most of the volume lies inside the wall. Give a surface and a volume in the same "
            "units and position; for a duct, give one file that holds both."
        )
    fields = {name: values[rows[off_wall]] for name, values in solution.volume_fields.items()}
    points = describe_points(placed, positions, near).pack()[0].T.numpy()[off_wall]
    return _turned(fields, placed, "volume") | {"volume/points": points}
