"""`field` on a wing: networks at fixed stations correct the lifting line."""

import torch
from torch import Tensor, nn

from ..analysis.forces import integrate
from ..geometry import wing_flow
from ..geometry.body import Body
from ..geometry.bundle import constant
from ..geometry.features import inflow_direction, layer_table
from ..geometry.points import Points
from ..geometry.wing_flow import WingFlow, solve_wing_flow
from ..geometry.wing_stations import COLUMNS, ROWS, locate, lookup
from .field import Field, consensus
from .layers import Standardiser
from .network import Batch, Conditions, Fields, Layout, Sampling
from .settings import FieldSettings
from .trunk import Trunk
from .volume_field import WallState

_LOADS = 3
"""Drag, lift and pitch; the mesh itself integrates the others."""


class WingField(Field):
    def __init__(self, layout: Layout, settings: FieldSettings) -> None:
        super().__init__(layout, settings, wing_flow.SUMMARY)
        self.summary_scale = Standardiser(wing_flow.SUMMARY)
        sizes = wing_flow.FEATURES, self.code_size + wing_flow.SUMMARY
        outputs = sum(layout.wall.values()) + _LOADS
        self.members = nn.ModuleList(
            Trunk(*sizes, settings.wall_width, settings.wall_depth, outputs, len(layout.wall))
            for _ in range(settings.members)
        )

    def loss(self, batch: Batch) -> Tensor:
        self.scales.observe(batch.wall_fields)
        state = self.encode(batch.body, batch.conditions, Sampling())
        predicted = self.decode_wall(state, self.prepare_wall(batch.body, batch.wall))
        assert state.loads is not None
        inflow = inflow_direction(batch.conditions["aoa"], 3)
        miss = state.loads - batch.loads
        drag_miss, drag = ((loads[:, :3] * inflow).sum(1) for loads in (miss, batch.loads))
        errors = torch.stack(
            [0.5 * drag_miss / drag.abs().clamp(min=0.004), miss[:, 2], miss[:, 4]]
        )
        forces = (errors.square() + 0.001**2).sqrt().sum(0).mean()
        wall = self.scales.loss(predicted, batch.wall_fields) + self.force_weight * 0.3 * forces
        return wall + self.volume_loss(state, batch)

    def encode(self, body: Body, conditions: Conditions, sampling: Sampling) -> WallState:
        """The mean over the members. In training each case is seen by one of them."""
        flow = solve_wing_flow(body.strips, *(conditions[n] for n in ("aoa", "reynolds", "mach")))
        code = torch.cat([self.case_code(body, conditions), self.summary_scale(flow.summary)], 1)
        features, count = flow.features.flatten(2), len(code)
        shares = [(features, code)] * len(self.members)
        if self.training and torch.is_grad_enabled():
            shares = list(zip(*(part.tensor_split(len(shares)) for part in (features, code))))
        answers = [member(*own) for member, own in zip(self.members, shares) if len(own[1])]
        outputs, log_spreads = map(torch.cat, zip(*answers))
        fields = self.scales.fields(_joined(outputs[:, :-_LOADS]), log_spreads)
        fields, doubt = consensus({n: v.unflatten(0, (-1, count)) for n, v in fields.items()})
        fields["Cp"] = fields["Cp"] + _joined(flow.cp.flatten(2))
        votes = outputs[:, -_LOADS:].mean(2).unflatten(0, (-1, count)).mean(0)
        loads = _loads(fields, votes, flow, conditions["aoa"])
        tables = {name: values.unflatten(2, (ROWS, COLUMNS)) for name, values in fields.items()}
        cf = tables.get("Cf", constant((0.003, 0, 0), code)[:, None, None] + 0 * flow.cp)
        layer = torch.cat(
            [layer_table(tables["Cp"], cf, flow.momentum_thickness), flow.local_lift], 1
        )
        return WallState(conditions, code, loads, tables, layer.detach(), None, doubt=doubt)

    def prepare_wall(self, body: Body, points: Points) -> Tensor:
        return locate(body.strips, points.position, points.normal)

    def decode_wall(self, state: WallState, prepared: Tensor) -> Fields:
        return {name: lookup(table, prepared) for name, table in state.stations.items()}


def _joined(values: Tensor) -> Tensor:
    """The two sides get one value where they meet, along the tail and the tip."""
    table = values.unflatten(2, (ROWS, COLUMNS))
    row, column = (torch.arange(size, device=values.device) for size in (ROWS, COLUMNS))
    is_shared = (row[:, None] == ROWS - 1) | (column % (COLUMNS - 1) == 0)
    return torch.lerp(table, table.flip(3), is_shared / 2).flatten(2)


def _loads(fields: Fields, votes: Tensor, flow: WingFlow, aoa: Tensor) -> Tensor:
    """Integrated, but for the drag: that is theory's, times a factor that the stations vote on."""
    loads = integrate(fields, flow.position.flatten(2), flow.measures.flatten(2)).sum(0)
    loads = loads + 0.005 * torch.stack([votes, 0 * votes], dim=2).flatten(1)
    if "Cf" not in fields:
        return loads
    inflow = inflow_direction(aoa, 3)
    force, moment = loads.split(3, dim=1)
    drag = flow.drag[:, None] * (0.3 * votes[:, :1]).exp()
    force = force + inflow * (drag - (force * inflow).sum(1, keepdim=True))
    return torch.cat([force, moment], dim=1)
