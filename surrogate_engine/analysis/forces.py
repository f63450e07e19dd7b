"""Forces and moments from Cp and Cf."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..errors import SurrogateError
from ..geometry.body import Frame
from ..geometry.wall import Quadrature, Real, Wall


@dataclass(frozen=True)
class References:
    """In the mesh's units and the flow axes. In 2D the area is per unit span."""

    area: float
    length: float
    origin: Real


def choose_references(
    wall: Wall,
    frame: Frame,
    is_section: bool,
    area: float | None = None,
    length: float | None = None,
    origin: Sequence[float] | Real | None = None,
) -> References:
    """The user's values, or else the body's: its chord or its length along the flow, its
    planform area, and the point a quarter of the way along it."""
    for name, value in ("reference_area", area), ("reference_length", length):
        if value is not None and not (math.isfinite(value) and value > 0):
            raise SurrogateError(f"{name} is {value}; give a positive number, or leave it out.")
    if is_section:
        own_length, own_origin = frame.length, frame.origin + frame.length / 4 * frame.axes[0]
    else:
        low, high = wall.points.min(0), wall.points.max(0)
        own_length = float(high[0] - low[0]) or frame.length
        own_origin = np.r_[low[0] + own_length / 4, (low + high)[1:] / 2]
    if area is None:
        planform = float(np.abs(wall.element_areas[:, -1]).sum() / 2)
        area = (length or own_length) if wall.dim == 2 else planform or own_length**2
    return References(
        area, length or own_length, own_origin if origin is None else np.array(origin)
    )


def measures_of(rule: Quadrature) -> Tensor:
    """(1, dim + 1, n) area vectors and wetted areas."""
    return torch.from_numpy(np.c_[rule.areas, rule.sizes].T[None])


def integrate(fields: dict[str, Tensor], position: Tensor, measures: Tensor) -> Tensor:
    """(2, case, k) loads of pressure and of friction, over the dynamic pressure.

    Loads are the force, then the moment about the origin: in 2D one, nose-up positive.
    """
    pressure = -fields["Cp"] * measures[:, :-1]
    friction = fields["Cf"] * measures[:, -1:] if "Cf" in fields else torch.zeros_like(pressure)
    return _unit_loads(position, torch.stack([pressure, friction])).sum(-1)


def _unit_loads(position: Tensor, force: Tensor) -> Tensor:
    if force.shape[-2] == 2:
        moment = position[..., 1:, :] * force[..., :1, :] - position[..., :1, :] * force[..., 1:, :]
    else:
        moment = torch.linalg.cross(position.expand_as(force), force, dim=-2)
    return torch.cat([force, moment], dim=-2)


def conserving_correction(missing: Tensor, position: Tensor, measures: Tensor) -> Tensor:
    """(case, 1, n) the least change in Cp that adds the loads `missing`.

    A mesh integrates a smooth field with an error that depends on its spacing. With this change
    any mesh gives the same forces, and they still are the integrals of its arrays.
    """
    loads = _unit_loads(position, -measures[:, :-1])
    modes = loads / measures[:, -1:].clamp(min=1e-300)
    return torch.linalg.solve(loads @ modes.mT, missing)[:, None] @ modes


def coefficients_of(loads: Tensor, frame: Frame, aoa: float, on: References) -> dict[str, float]:
    """From `integrate`'s loads (2, k) in the body frame; `aoa` is in the flow axes."""
    dim, scaled = len(frame.axes), loads.double().cpu().numpy()
    pressure, friction = scaled[:, :dim] @ frame.axes * frame.length ** (dim - 1) / on.area
    force = pressure + friction
    arm = frame.origin - on.origin
    pitching = scaled[:, 2 if dim == 2 else 4].sum() * frame.length**dim / on.area
    pitching += arm[-1] * force[0] - arm[0] * force[-1]
    cos, sin = math.cos(math.radians(aoa)), math.sin(math.radians(aoa))
    result = {
        "CL": force[-1] * cos - force[0] * sin,
        "CD": force[0] * cos + force[-1] * sin,
        "CM": pitching / on.length,
        "CD_pressure": pressure[0] * cos + pressure[-1] * sin,
        "CD_friction": friction[0] * cos + friction[-1] * sin,
    }
    if dim == 3:
        result["CY"] = force[1]
    return {name: float(value) for name, value in result.items()}
