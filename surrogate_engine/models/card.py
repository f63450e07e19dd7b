"""The header of a model file: all that is known of a model but its weights."""

from typing import Any, Literal

from pydantic import Field

from .network import Layout
from .settings import NetworkSettings, Strict

FORMAT_VERSION = 3

Role = Literal["body", "ground", "moving_wall", "inlet", "outlet", "symmetry"]


class Range(Strict):
    """A condition in training. For a section, `aoa` is the incidence of its chord line."""

    low: float
    high: float
    default: float
    required: bool
    """It varied, so a prediction must give it."""


class Reach(Strict):
    """Where training had volume points: a box and a radius about the body's centre."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    radius: float


class WallReach(Strict):
    """The same for a slender body: how far from its wall training had points."""

    distance: float


class Card(Strict):
    name: str
    description: str = ""
    source: str = ""
    """The CFD that the model learnt from, and its known bias."""
    layout: Layout
    network: NetworkSettings
    conditions: dict[str, Range]
    reach: Reach | WallReach | None = None
    roles: dict[Role, tuple[str, ...]] | None = None
    """Patterns of patches' names. With None every wall is the body, as for an isolated one."""
    is_internal: bool = False
    motions: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    """Of the ground and of moving walls, as `meshes.surroundings.fit_motions` gives them."""
    flow_axis: str | None = None
    up_axis: str | None = None
    """The training meshes' axes, where a body keeps its mesh's frame."""
    reference_area: Literal["planform", "frontal"] | None = None
    calibration: dict[str, float] = Field(default_factory=dict)
    """From raw spreads to standard errors, for "wall Cp", "volume Cp", "CL" and so on."""
    metrics: dict[str, float] = Field(default_factory=dict)
    """On the test split, if there was one."""
    provenance: dict[str, Any] = Field(default_factory=dict)
