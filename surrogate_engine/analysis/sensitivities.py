"""Derivatives of the coefficients by moving the wall along its normal.

They are central differences of the whole model over a basis of smooth bumps, so they serve every
family, and hold no detail finer than the model can answer for.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.interpolate import BSpline

from ..errors import SurrogateError
from ..geometry.body import PlacedWall
from ..geometry.section import PANELS
from ..geometry.wall import Real, Wall

_SECTION_BUMPS, _OTHER_BUMPS = 120, 40
_STEP = 5e-5
"""In body lengths."""


def normal_gradients(
    wall: Wall, placed: PlacedWall, coefficients: Callable[[Wall], list[float]]
) -> Real:
    """(point, coefficient) such that moving each point by d into the fluid changes a coefficient
    by the integral of d times this over the wall."""
    if wall.point_areas is not None:
        raise SurrogateError("Sensitivities need a wall with faces. This one has only points.")
    bumps, step = _bumps(placed), _STEP * placed.frame.length
    moves = (way * step * bump[:, None] * wall.normals for bump in bumps for way in (1, -1))
    found = np.array([coefficients(replace(wall, points=wall.points + move)) for move in moves])
    slopes = (found[::2] - found[1::2]) / (2 * step)
    overlap = (bumps * wall.on_points.sizes) @ bumps.T
    return bumps.T @ np.linalg.lstsq(overlap, slopes, rcond=1e-9)[0]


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
