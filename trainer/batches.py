"""Random subsamples of random cases."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from surrogate_engine.analysis.validity import network_conditions
from surrogate_engine.geometry.body import Body
from surrogate_engine.geometry.points import Points
from surrogate_engine.models.card import Card
from surrogate_engine.models.network import Batch

from .store import Store


class Sampler:
    def __init__(
        self, store: Store, card: Card, cases: Sequence[int], device: torch.device
    ) -> None:
        self._store, self._layout, self._device = store, card.layout, device
        self.cases = list(cases)
        self.bodies = Body(*(self._stacked(f"body/{name}") for name in Body.__dataclass_fields__))
        self._loads = self._stacked("body/loads")
        rows = [network_conditions(card, store.records[case].body_conditions) for case in cases]
        self.conditions = {
            n: torch.tensor([row[n] for row in rows], device=device) for n in rows[0]
        }
        self._largest = {
            part: max(len(store.arrays(case).get(f"{part}/points", ())) for case in cases)
            for part in ("wall", "volume")
        }

    def _stacked(self, name: str) -> Tensor:
        rows = np.stack([self._store.arrays(case)[name] for case in self.cases])
        return torch.from_numpy(rows).to(self._device)

    def draw(self, seed: Sequence[int], cases: int, wall_points: int, volume_points: int) -> Batch:
        """A case with no more points than are asked for gives all of them, in their order."""
        random = np.random.default_rng(seed)
        chosen = random.permutation(len(self.cases))[:cases]
        wall, wall_fields, measures = self._gather(chosen, "wall", wall_points, random)
        volume, volume_fields, _ = self._gather(chosen, "volume", volume_points, random)
        rows = torch.from_numpy(chosen).to(self._device)
        body = self.bodies.map(lambda tensor: tensor[rows])
        conditions = {name: values[rows] for name, values in self.conditions.items()}
        return Batch(
            body, conditions, wall, wall_fields, measures, volume, volume_fields, self._loads[rows]
        )

    def _gather(
        self, chosen: NDArray, part: str, wanted: int, random: np.random.Generator
    ) -> tuple[Points, dict[str, Tensor], Tensor]:
        dim, count = self._layout.space.dim, min(wanted, self._largest[part])
        widths: dict[str, int] = getattr(self._layout, part)
        blocks = {
            f"fields/{name}": np.full((len(chosen), k, count), np.nan, "f")
            for name, k in widths.items()
        }
        blocks["points"] = np.ones((len(chosen), sum(Points.widths(dim)), count), "f")
        blocks["measures"] = np.zeros((len(chosen), dim + 1, count), "f")
        for slot, index in enumerate(chosen):
            arrays = self._store.arrays(self.cases[index])
            if not (total := len(arrays.get(f"{part}/points", ()))):
                continue
            rows = random.integers(total, size=count) if total > count else np.arange(total)
            # Padding repeats real points, so that it cannot upset the scales of the features.
            blocks["points"][slot] = arrays[f"{part}/points"].take(np.resize(rows, count), 0).T
            for name, block in blocks.items():
                if name != "points" and (values := arrays.get(f"{part}/{name}")) is not None:
                    block[slot, :, : len(rows)] = values.take(rows, 0).T
            blocks["measures"][slot] *= total / len(rows)
        tensors = {name: torch.from_numpy(block).to(self._device) for name, block in blocks.items()}
        fields = {name: tensors[f"fields/{name}"] for name in widths}
        return Points.unpack(tensors["points"]), fields, tensors["measures"]
