"""The flow off the wall, as a correction to first guesses that obey no-slip exactly."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from ..geometry.body import Body
from ..geometry.bundle import Bundle
from ..geometry.features import (
    fixed_features,
    inflow_direction,
    section_flow_features,
    wall_units,
)
from ..geometry.points import Points
from .field_loss import FieldScales
from .network import Batch, Fields, Layout, State
from .trunk import Trunk


@dataclass(frozen=True)
class VolumePoints(Bundle):
    points: Points
    fixed: Tensor

    @staticmethod
    def around(body: Body, points: Points) -> "VolumePoints":
        return VolumePoints(points, fixed_features(body, points))


@dataclass(frozen=True)
class WallState(State):
    stations: Fields
    """A section's wall fields at its stations."""
    layer: Tensor | None
    """A section's `layer_table`."""
    lift: Tensor | None
    doubt: Tensor | float = field(default=1.0, kw_only=True)
    """By how much this case's spreads are wider than usual."""


class VolumeField(nn.Module):
    def __init__(self, layout: Layout, code: int, width: int, depth: int) -> None:
        super().__init__()
        self.dim, self.widths = layout.space.dim, layout.volume
        self.scales = FieldScales(layout.volume)
        features = 14 + 15 if layout.space.kind == "section" else 4 + 9 * self.dim + 2
        self.trunk = Trunk(
            features, code, width, depth, sum(self.widths.values()), len(self.widths)
        )

    def loss(self, state: WallState, batch: Batch) -> Tensor:
        self.scales.observe(batch.volume_fields)
        predicted = self(state, VolumePoints.around(batch.body, batch.volume))
        return self.scales.loss(predicted, batch.volume_fields)

    def forward(self, state: WallState, prepared: VolumePoints) -> Fields:
        points, fixed = prepared.points, prepared.fixed
        reynolds = state.conditions["reynolds"]
        inflow = inflow_direction(state.conditions["aoa"], self.dim)
        y_plus = wall_units(points.distance, reynolds)
        slip = y_plus / (y_plus + 8)
        if state.layer is not None and state.lift is not None:
            moving, cp, velocity = section_flow_features(
                points, fixed, state.layer, inflow, reynolds, state.lift
            )
            guesses = {"Cp": (cp, 1 - fixed[:, :1]), "Velocity": (velocity, slip)}
        else:
            facing = (points.direction * inflow[..., None]).sum(1, keepdim=True)
            moving = [(1 + y_plus).log(), facing * fixed[:, 2:3]]
            guesses = {"Velocity": (slip * inflow[..., None], slip)}
        outputs, log_spreads = self.trunk(torch.cat([fixed, *moving], dim=1), state.code)
        fields = {}
        for name, output in zip(self.widths, outputs.split(list(self.widths.values()), dim=1)):
            if name in guesses:
                guess, gate = guesses[name]
                fields[name] = torch.addcmul(guess, output, gate * (0.3 * self.scales.spread(name)))
            else:
                fields[name] = self.scales.restore(name, output)
        spreads = self.scales.spreads(log_spreads, fields)
        return fields | {name: spread * state.doubt for name, spread in spreads.items()}
