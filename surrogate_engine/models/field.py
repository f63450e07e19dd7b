"""The default family: a modulated neural field on physical features."""

import torch
from torch import Tensor

from ..analysis.forces import integrate
from ..geometry.body import Body
from ..geometry.features import inflow_direction, wall_features
from ..geometry.points import Points
from ..geometry.section_flow import SectionFlow, mirrored, solve_section_flow
from . import section_wall
from .field_loss import FieldScales
from .layers import Standardiser
from .network import Batch, Conditions, Fields, Layout, Network, Sampling
from .settings import FieldSettings, VolumeSettings
from .shape_codes import ThicknessCamber
from .trunk import Trunk
from .volume_field import VolumeField, VolumePoints, WallState


class Field(Network):
    """What `field` and `flow` share: the scales of the wall, and the volume."""

    def __init__(self, layout: Layout, settings: VolumeSettings, extra_code: int = 0) -> None:
        super().__init__(layout, settings.shape)
        self.force_weight = settings.force_weight
        self.scales = FieldScales(layout.wall)
        if layout.volume:
            sizes = self.code_size + extra_code, settings.volume_width, settings.volume_depth
            self.volume = VolumeField(layout, *sizes)

    def prepare_volume(self, body: Body, points: Points) -> VolumePoints:
        return VolumePoints.around(body, points)

    def decode_volume(self, state: WallState, prepared: VolumePoints) -> Fields:
        return self.volume(state, prepared)

    def volume_loss(self, state: WallState, batch: Batch) -> Tensor | float:
        return self.volume.loss(state, batch) if self.layout.volume else 0.0


class SectionField(Field):
    def __init__(self, layout: Layout, settings: FieldSettings) -> None:
        super().__init__(layout, settings, section_wall.SUMMARY)
        # Nothing says how a user's own parameter, such as a flap's angle, would mirror.
        self.mirror = (
            settings.mirror
            and isinstance(self.shape_code, ThicknessCamber)
            and set(layout.inputs) <= {"aoa", "reynolds", "mach"}
        )
        self.summary_scale = Standardiser(section_wall.SUMMARY)
        self.wall = Trunk(
            section_wall.FEATURES,
            self.code_size + section_wall.SUMMARY,
            settings.wall_width,
            settings.wall_depth,
            section_wall.channel_count(layout.wall),
            len(layout.wall),
        )

    def loss(self, batch: Batch) -> Tensor:
        self.scales.observe(batch.wall_fields)
        state = self.encode(batch.body, batch.conditions, Sampling())
        wall = section_wall.section_loss(state, batch, self.scales, self.force_weight)
        return wall + self.volume_loss(state, batch)

    def encode(self, body: Body, conditions: Conditions, sampling: Sampling) -> WallState:
        """With `mirror`, the mean of the answers for the section and for its mirror image.

        Training sees one of the two at random.
        """
        count = len(body.gap)
        if self.mirror:
            image = self.describe(mirrored(body))
            body = Body(
                *(torch.cat(pair) for pair in zip(vars(body).values(), vars(image).values()))
            )
            conditions = {n: torch.cat([v, -v if n == "aoa" else v]) for n, v in conditions.items()}
        flow = solve_section_flow(body, *(conditions[n] for n in ("aoa", "reynolds", "mach")))
        code = torch.cat(
            [self.case_code(body, conditions), self.summary_scale(flow.summary)], dim=1
        )
        seen = torch.arange(len(code), device=code.device)
        if self.mirror and self.training:
            seen = seen[:count] + count * torch.randint_like(seen[:count], 2)
        fields, loads = self._correct(
            flow.map(lambda t: t[seen]),
            body.map(lambda t: t[seen]),
            conditions["aoa"][seen],
            code[seen],
        )
        if self.mirror:
            fields, loads = _upright(fields, loads, seen >= count, count)
        conditions = {name: values[:count] for name, values in conditions.items()}
        flow = flow.map(lambda t: t[:count])
        return section_wall.section_state(conditions, code[:count], flow, fields, loads)

    def _correct(
        self, flow: SectionFlow, body: Body, aoa: Tensor, code: Tensor
    ) -> tuple[Fields, Tensor]:
        outputs, log_spreads = self.wall(flow.features, code)
        fields, loads = section_wall.correct_theory(outputs, flow, body, aoa, self.scales)
        return fields | self.scales.spreads(log_spreads, fields), loads

    def decode_wall(self, state: WallState, prepared: Points) -> Fields:
        return section_wall.interpolate_stations(state.stations, prepared)


def _upright(fields: Fields, loads: Tensor, is_image: Tensor, count: int) -> tuple[Fields, Tensor]:
    """Mirror the images' answers back, and average those of one case."""

    def merge(values: Tensor, turned: Tensor) -> Tensor:
        chosen = torch.where(is_image.view(-1, *[1] * (values.dim() - 1)), turned, values)
        return chosen.unflatten(0, (-1, count)).mean(0)

    sign = loads.new_tensor([1, -1, -1])
    upright = {n: merge(v, v.flip(2) * sign[: v.shape[1], None]) for n, v in fields.items()}
    return upright, merge(loads, loads * sign)


class GeneralField(Field):
    def __init__(self, layout: Layout, settings: FieldSettings) -> None:
        super().__init__(layout, settings)
        features, outputs = 8 * layout.space.dim + 1, sum(layout.wall.values())
        sizes = settings.wall_width, settings.wall_depth
        self.wall = Trunk(features, self.code_size, *sizes, outputs, len(layout.wall))

    def loss(self, batch: Batch) -> Tensor:
        self.scales.observe(batch.wall_fields)
        state = self.encode(batch.body, batch.conditions, Sampling())
        wall = general_wall_loss(
            self.decode_wall(state, batch.wall), batch, self.scales, self.force_weight
        )
        return wall + self.volume_loss(state, batch)

    def encode(self, body: Body, conditions: Conditions, sampling: Sampling) -> WallState:
        return WallState(conditions, self.case_code(body, conditions), None, {}, None, None)

    def decode_wall(self, state: WallState, prepared: Points) -> Fields:
        inflow = inflow_direction(state.conditions["aoa"], self.layout.space.dim)
        features = wall_features(prepared.position, prepared.normal, inflow)
        return self.scales.fields(*self.wall(features, state.code))


def general_wall_loss(
    predicted: Fields, batch: Batch, scales: FieldScales, force_weight: float
) -> Tensor:
    """The error in the loads is estimated from the batch's sample of the wall."""
    errors = {
        name: (predicted[name] - truth).nan_to_num() for name, truth in batch.wall_fields.items()
    }
    miss = integrate(errors, batch.wall.position, batch.wall_measures).sum(0)
    wetted = batch.wall_measures[:, -1].sum(1, keepdim=True).clamp(min=1e-12)
    force_error = ((miss / wetted / scales.spread("Cp")).square() + 1e-6).sqrt().mean()
    return scales.loss(predicted, batch.wall_fields) + force_weight * force_error
