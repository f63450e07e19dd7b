"""Derivatives of the coefficients by moving the wall along its normal.

They are central differences over a basis of smooth bumps, so they serve every family. A section's
network is first made linear by its gradient, since single precision would drown such small steps.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from scipy.interpolate import BSpline

from ..errors import SurrogateError
from ..geometry.body import PlacedWall, frame_of, outline_of
from ..geometry.inviscid import solve_surface_speed
from ..geometry.section import PANELS, Section
from ..geometry.wall import Real, Wall
from ..models.network import Conditions, Network, Sampling
from ..models.shape_codes import ThicknessCamber

_SECTION_BUMPS, _OTHER_BUMPS = 120, 40
_SWEEPS = 3
LINEAR_STEP, STEP = 1e-6, 1e-3
"""In body lengths."""


def normal_gradients(
    wall: Wall, placed: PlacedWall, coefficients: Callable[[Wall], list[float]], step: float
) -> Real:
    """(point, coefficient) such that moving each point by d into the fluid changes a coefficient
    by the integral of d times this over the wall."""
    if wall.point_areas is not None:
        raise SurrogateError("Sensitivities need a wall with faces. This one has only points.")
    bumps, step = _bumps(placed), step * placed.frame.length
    moves = (way * step * bump[:, None] * wall.normals for bump in bumps for way in (1, -1))
    found = np.array([coefficients(replace(wall, points=wall.points + move)) for move in moves])
    slopes = (found[::2] - found[1::2]) / (2 * step)
    weighted = bumps * wall.on_points.sizes
    overlap, sizes = weighted @ bumps.T, weighted.sum(1, keepdims=True).clip(min=1e-300)
    # Jacobi's sweeps towards the projection on the bumps. That itself would ring far from the tail,
    # where the gradient is singular.
    heights = np.zeros_like(slopes)
    for _ in range(_SWEEPS):
        heights += (slopes - overlap @ heights) / sizes
    return bumps.T @ heights


def linear_loads(
    network: Network, placed: PlacedWall, section: Section, inputs: Conditions, sampling: Sampling
) -> Callable[[Section], Real] | None:
    """The loads of sections near this one, if the network knows them by their outline alone."""
    if not isinstance(network.shape_code, ThicknessCamber):
        return None
    outline, pitch = outline_of(section).requires_grad_(), frame_of(section).pitch
    aoa = inputs["aoa"].clone().requires_grad_()
    with torch.enable_grad():
        speed = solve_surface_speed(outline)[None].float()
        body = replace(placed.body, outline=outline[None].float(), surface_speed=speed)
        body = network.describe(body.map(lambda tensor: tensor.to(aoa.device)))
        if (loads := network.encode(body, inputs | {"aoa": aoa}, sampling).loads) is None:
            return None
        slopes = [torch.autograd.grad(load, (outline, aoa), retain_graph=True) for load in loads[0]]
    by_outline, by_angle = (torch.stack(part).cpu().double() for part in zip(*slopes))
    start = outline.detach()

    def loads_of(near: Section) -> Real:
        change = (by_outline * (outline_of(near) - start)).sum((1, 2))
        change += by_angle[:, 0] * (frame_of(near).pitch - pitch)
        return (loads[0].detach().cpu() + change).numpy()

    return loads_of


def _bumps(placed: PlacedWall) -> Real:
    """(bump, point)"""
    if placed.body.outline.numel():
        # The stations crowd at the nose and the tail; bumps must be fine in between too.
        steps = placed.body.outline[0].diff(dim=1).norm(dim=0).double().numpy() + 0.006
        along = np.interp(placed.stations, np.arange(PANELS + 1), np.r_[0, steps.cumsum()])
        knots = np.r_[0, 0, 0, np.linspace(0, 1, _SECTION_BUMPS - 2), 1, 1, 1]
        return BSpline.design_matrix((along / steps.sum()).clip(0, 1), knots, 3).toarray().T
    # The normal keeps the two sides of a thin body apart; a wing's halves move together.
    size = np.ptp(placed.wall.bounds, axis=0).max()
    places = np.c_[placed.wall.points / size, 0.15 * placed.wall.normals]
    if placed.halves:
        places[:, 1::3] = np.abs(places[:, 1::3])
    squares = [np.square(places - places[places[:, 0].argmin()]).sum(1)]
    nearest = squares[0]
    while len(squares) < _OTHER_BUMPS and nearest.max() > 0:
        squares.append(np.square(places - places[nearest.argmax()]).sum(1))
        nearest = np.minimum(nearest, squares[-1])
    bumps = np.exp(-np.array(squares) / (1.5 * nearest.max() + 1e-12))
    return bumps / bumps.sum(0)
