"""MARIO (Catalani et al.): one modulated neural field for the wall and the volume."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..geometry.body import Body
from ..geometry.points import Points
from .fourier_field import FourierField
from .layers import Targets, squared_error
from .network import Batch, Conditions, Fields, Layout, Network, Sampling, State
from .settings import MarioSettings


@dataclass(frozen=True)
class MarioState(State):
    modulations: Tensor


class Mario(Network):
    bounds: Tensor
    """Lowest and highest position and distance in training. The paper takes the largest distance
    from each loaded mesh, which makes an answer depend on the size of the domain."""

    def __init__(self, layout: Layout, settings: MarioSettings) -> None:
        super().__init__(layout, settings.shape)
        self.mask_thickness = settings.mask_thickness
        self.targets = Targets(layout.volume | layout.wall)
        dim = layout.space.dim
        self.register_buffer("bounds", torch.zeros(2, dim + 1, 1))
        self.field = FourierField(
            2 * dim + 1 + (settings.mask_thickness > 0),
            self.code_size,
            self.targets.size,
            settings.width,
            settings.depth,
            settings.hyper_depth,
            settings.frequencies,
            settings.sigmas,
            scales_too=settings.modulation == "scale-and-shift",
        )

    def fit_scales(self, sample: Batch) -> None:
        both = (torch.cat([p.position, p.distance], dim=1) for p in (sample.wall, sample.volume))
        values = torch.cat(list(both), dim=2)
        self.bounds.copy_(torch.stack([values.amin((0, 2)), values.amax((0, 2))])[..., None])
        super().fit_scales(sample)

    def loss(self, batch: Batch) -> Tensor:
        state = self.encode(batch.body, batch.conditions, Sampling())
        on_wall = batch.wall_fields
        if "Velocity" in self.layout.volume:
            on_wall = on_wall | {"Velocity": torch.zeros_like(batch.wall.position)}
        inputs = torch.cat([self._inputs(batch.wall, True), self._inputs(batch.volume, False)], 2)
        target = self.targets(on_wall, batch.volume_fields)
        return squared_error(self.field(inputs, state.modulations), target)

    def encode(self, body: Body, conditions: Conditions, sampling: Sampling) -> MarioState:
        code = self.case_code(body, conditions)
        return MarioState(conditions, code, None, self.field.modulate(code))

    def decode_wall(self, state: MarioState, prepared: Points) -> Fields:
        fields = self.targets.restore(self.field(self._inputs(prepared, True), state.modulations))
        return {name: fields[name] for name in self.layout.wall}

    def decode_volume(self, state: MarioState, prepared: Points) -> Fields:
        fields = self.targets.restore(self.field(self._inputs(prepared, False), state.modulations))
        return {name: fields[name] for name in self.layout.volume}

    def _inputs(self, points: Points, on_wall: bool) -> Tensor:
        low, high = self.bounds
        span = (high - low).clamp(min=1e-3)
        place = 2 * (torch.cat([points.position, points.distance], dim=1) - low) / span - 1
        inputs = [place, points.normal * on_wall]
        if self.mask_thickness:
            inputs.append((1 - points.distance / (self.mask_thickness * span[-1])).relu() ** 2)
        return torch.cat(inputs, dim=1)
