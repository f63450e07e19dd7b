"""Checks that the cases were understood: their fields on the right scale, in the right frame."""

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import fdtrc

from surrogate_engine.errors import SurrogateError
from surrogate_engine.geometry.body import Space
from surrogate_engine.geometry.wall import Real, Wall

from .config import Reading
from .store import PreparedCase

if TYPE_CHECKING:
    from surrogate_engine.meshes.solution import CfdSolution

_LOWEST_CP = -20.0
_HIGHEST_CF = 1.0
_MOVED = 0.02
"""In chords. Camber alone moves a nose by less."""
_OTHER_UNITS = 8.0
"""Sizes or, in chords, heights that lie further apart than this are no design's."""


def check_physics(
    solution: "CfdSolution", conditions: dict[str, float], is_section: bool, is_internal: bool
) -> None:
    """Bodies other than airfoils get wider limits: they may be coarse. A duct has no stagnation
    point, and may turn the flow back."""
    fields = [*solution.wall_fields.items(), *solution.volume_fields.items()]
    for name, values in fields:
        if bad := np.count_nonzero(~np.isfinite(values).all(1)):
            raise SurrogateError(
                f"{name} is not a number at {bad} points. Check that the run converged."
            )
    problems = []
    cp, aoa = solution.wall_fields["Cp"], math.radians(conditions["aoa"])
    stagnation = 1 + conditions.get("mach", 0.4) ** 2 / 4
    low, high = (0.75, stagnation + 0.3) if is_section else (0.3, stagnation + 2)
    if not (low <= cp.max() <= high or is_internal):
        problems.append(
            f"the highest Cp is {cp.max():.3g}, and stagnation gives about 1 "
            f"(Cp: {solution.notes['Cp']}): check speed, density and reference_pressure"
        )
    elif cp.min() < _LOWEST_CP:
        problems.append(f"Cp falls to {cp.min():.3g}: check that the run converged")
    if (cf := solution.wall_fields.get("Cf")) is not None:
        drag = solution.wall.sizes @ (cf[:, 0] * math.cos(aoa) + cf[:, -1] * math.sin(aoa))
        if np.abs(cf).mean() > _HIGHEST_CF / 10 or np.abs(cf).max() > 10 * _HIGHEST_CF:
            problems.append(
                f"Cf reaches {np.abs(cf).max():.3g} (Cf: {solution.notes['Cf']}): check its scale"
            )
        elif drag < 0 and not is_internal:
            problems.append("friction pulls the body upstream: check its sign, and flow_axis")
    if is_section and (far := solution.far_velocity) is not None:
        angle, speed = math.atan2(far[1], far[0]), float(np.hypot(*far))
        if abs(speed - 1) > 0.2:
            problems.append(f"the far field moves at {speed:.3g} times the speed: check the speed")
        elif abs(angle - aoa) > math.radians(5):
            problems.append(
                f"the far field flows at {math.degrees(angle):.1f} degrees, but aoa is "
                f"{conditions['aoa']:g}: check the aoa"
            )
    if problems:
        raise SurrogateError(
            "; ".join(problems) + ". If the data is right, set check_physics: false."
        )


def better_space(cases: list[PreparedCase], reading: Reading, space: Space) -> Space | None:
    """A general one around all the cases, if `space` would hide how they differ."""
    cases = [case for case in cases if case.record.split != "test"] or cases
    if reading.patches is None:
        return None
    corners = np.concatenate([case.arrays["bounds"] for case in cases])
    if space.kind == "general":
        beyond = (np.abs(corners - space.origin) / space.length - np.array(space.extent) / 2).max()
        # The probes reach 0.15 further, and those that find a duct's ends must lie well past them.
        is_hidden = beyond > (0.02 if cases[0].record.is_internal else 0.15)
    else:
        is_hidden = reading.body == "auto" and _placement_matters(cases)
    none = np.zeros(0, int)
    return Space.around(Wall(corners, none, none)) if is_hidden else None


def _placement_matters(cases: list[PreparedCase]) -> bool:
    """Whether height or size is a design variable of bodies that look isolated: it varies while
    the conditions do not, or it explains forces that they and the shapes leave open."""
    records = [case.record for case in cases]
    height, size = np.array([case.arrays["placement"] for case in cases]).T
    height, scale = height / np.median(size), np.log(size)
    if np.ptp(scale) > math.log(_OTHER_UNITS) or not all(r.coefficients for r in records):
        return False
    # Pitching a mesh about any point moves its nose.
    rise = np.sin(np.radians([record.pitch for record in records]))
    if np.ptp(rise) > 0.01:
        height = height - rise * np.polyfit(rise, height, 1)[0].clip(-1, 1)
    heights = [height] if _MOVED < np.ptp(height) < _OTHER_UNITS else []
    placements = np.array(heights + [scale] * bool(np.ptp(scale) > _MOVED)).T
    forces = np.array([[record.coefficients[name] for record in records] for name in ("CL", "CD")])
    forces = forces[np.ptp(forces, axis=1) > 5e-3 * np.abs(forces).max(1)]
    if not (placements.size and forces.size):
        return False

    conditions = []
    for name in dict.fromkeys(name for record in records for name in record.conditions):
        values = np.array([record.body_conditions.get(name, 0.0) for record in records])
        if name == "reynolds" and values.all():
            values = np.log(values)
            spread = min(np.ptp(values), np.ptp(values - scale)) / 10  # A size changes it too.
        else:
            spread = np.ptp(values) / (100 if name == "aoa" else np.abs(values).max() + 1e-30)
        conditions += [(values - values.mean()) / values.std()] if spread > 2e-3 else []
    if not conditions:
        return True
    shapes = np.array([case.arrays["body/signature"] for case in cases], float)
    modes, strengths, _ = np.linalg.svd(shapes - shapes.mean(0), full_matrices=False)
    modes = modes[:, strengths > 2e-4 * shapes.size**0.5][:, : min(len(cases) // 4, 12)]
    known = np.c_[np.ones(len(cases)), modes, np.array(conditions).T, np.square(conditions).T]
    # Ground effect is far from linear in the height, but it is monotonic.
    added = np.c_[placements, np.sqrt(placements - placements.min(0))]
    return any(_explains(added, known, force) for force in forces)


def _explains(added: Real, known: Real, values: Real) -> bool:
    """Most of what a regression on the `known` columns leaves, and not by chance."""
    (before, few), (after, more) = (_misfit(t, values) for t in (known, np.c_[known, added]))
    if not few < more < len(values) or after > before / 2 or before < 1e-6 * values @ values:
        return False
    ratio = (before - after) / (more - few) / (after / (len(values) - more) + 1e-300)
    return bool(fdtrc(more - few, len(values) - more, ratio) < 1e-3)


def _misfit(table: Real, values: Real) -> tuple[float, int]:
    slopes, _, rank, _ = np.linalg.lstsq(table, values, rcond=1e-6)
    return float(np.square(table @ slopes - values).sum()), int(rank)
