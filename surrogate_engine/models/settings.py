"""What a config or a model file may say of a network."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Width = Annotated[int, Field(ge=4, le=4096)]
Depth = Annotated[int, Field(ge=1, le=64)]
Activation = Literal["silu", "hardswish"]
ShapeKind = Literal["auto", "thickness-camber", "planform", "probes", "encoder", "parameters"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class TrunkSettings(Strict):
    """What `field` and `flow` share."""

    shape: ShapeKind = "auto"
    wall_width: Width = 96
    wall_depth: Depth = 4
    volume_width: Width = 96
    volume_depth: Depth = 3
    volume_activation: Activation = "silu"
    """`hardswish` needs no exponential, so a CPU answers sooner."""
    force_weight: float = Field(1.0, ge=0)
    squared_mach: bool = False
    """Narrows the gap between incompressible cases and the slowest compressible ones."""


class FieldSettings(TrunkSettings):
    family: Literal["field"] = "field"
    members: Depth = 3
    """Wall networks of a section: their mean is the answer, and their scatter its doubt."""
    mirror: bool = True
    """Make a section's wall and forces exactly symmetric under turning it upside down."""
    context: bool = False
    """Let a section's stations hear from each other, as a shock on varied shapes needs."""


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


class PerceptronSettings(Strict):
    family: Literal["mlp"] = "mlp"
    shape: ShapeKind = "auto"
    width: Width = 113
    depth: Depth = 10
    dropout: float = Field(7.76e-4, ge=0, lt=1)


class SamplerSettings(Strict):
    steps: int = Field(500, ge=1)
    guidance: float = 2.0
    drop: float = Field(0.2, ge=0, lt=1)
    """How often training gives the null condition."""


class TransformerSettings(SamplerSettings):
    width: Width = 128
    depth: Depth = 6
    heads: Depth = 4
    patch: int = Field(1, ge=1, le=4096)
    mlp_ratio: float = Field(2.5, ge=1, le=16)
    attention: Literal["softmax", "linear"] = "softmax"

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.width % (2 * self.heads):
            raise ValueError("width must be a multiple of twice the heads")
        return self


class UNetSettings(SamplerSettings):
    widths: tuple[Annotated[Width, Field(multiple_of=2)], ...] = Field(
        (128, 256, 512), min_length=1, max_length=6
    )
    heads: Depth = 8
    attention_width: Width = 512

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.attention_width % self.heads:
            raise ValueError("attention_width must be a multiple of the heads")
        return self


class FluidFlowDiTSettings(TransformerSettings):
    family: Literal["fluidflow-dit"] = "fluidflow-dit"


class FluidFlowUNetSettings(UNetSettings):
    family: Literal["fluidflow-unet"] = "fluidflow-unet"


class FlowSettings(TransformerSettings, TrunkSettings):
    family: Literal["flow"] = "flow"


NetworkSettings = Annotated[
    FieldSettings
    | FlowSettings
    | MarioSettings
    | PerceptronSettings
    | FluidFlowDiTSettings
    | FluidFlowUNetSettings,
    Field(discriminator="family"),
]
