"""What a config or a model file may say of a network."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Width = Annotated[int, Field(ge=4, le=4096)]
Depth = Annotated[int, Field(ge=1, le=64)]
ShapeKind = Literal["auto", "thickness-camber", "probes", "encoder", "parameters"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class FieldSettings(Strict):
    family: Literal["field"] = "field"
    shape: ShapeKind = "auto"
    wall_width: Width = 128
    wall_depth: Depth = 4
    volume_width: Width = 128
    volume_depth: Depth = 3
    mirror: bool = True
    """Make a section's wall and forces exactly symmetric under turning it upside down."""
    force_weight: float = Field(1.0, ge=0)


class MarioSettings(Strict):
    family: Literal["mario"] = "mario"
    shape: ShapeKind = "encoder"
    width: Width = 256
    depth: Depth = 5
    hyper_depth: Depth = 3
    frequencies: Width = 64
    sigmas: tuple[float, ...] = Field((1.0,), min_length=1, max_length=8)
    modulation: Literal["shift", "scale-and-shift"] = "shift"
    mask_thickness: float = Field(0.02, ge=0)
    """The paper's τ; 0 leaves the mask out."""


NetworkSettings = Annotated[FieldSettings | MarioSettings, Field(discriminator="family")]
