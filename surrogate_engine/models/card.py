"""The header of a model file: all that is known of a model but its weights."""

from typing import Any

from pydantic import Field

from .network import Layout
from .settings import NetworkSettings, Strict

FORMAT_VERSION = 1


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


class Card(Strict):
    name: str
    description: str = ""
    source: str = ""
    """The CFD that the model learnt from, and its known bias."""
    layout: Layout
    network: NetworkSettings
    conditions: dict[str, Range]
    reach: Reach | None = None
    calibration: dict[str, float] = Field(default_factory=dict)
    """From raw spreads to standard errors, for "wall Cp", "volume Cp", "CL" and so on."""
    metrics: dict[str, float] = Field(default_factory=dict)
    """On the test split, if there was one."""
    provenance: dict[str, Any] = Field(default_factory=dict)
