"""Messages between the stations of a section."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor, nn

from ..geometry.section import NOSE, PANELS
from .layers import zeroed

Kernels = Callable[[torch.device], Tensor]
"""(KERNELS, listener, speaker) weights."""

KERNELS = 8
_CHANNELS = 8


class Exchange(nn.Module):
    """Each kernel carries a few learned channels."""

    def __init__(self, width: int, kernels: Kernels) -> None:
        super().__init__()
        self._kernels = kernels
        self.say = nn.Linear(width, KERNELS * _CHANNELS)
        self.hear = zeroed(nn.Linear(KERNELS * _CHANNELS, width))

    def forward(self, hidden: Tensor) -> Tensor:
        """(case, station, width)"""
        said = self.say(hidden).unflatten(2, (KERNELS, _CHANNELS))
        return self.hear(
            torch.einsum("kls,bskc->blkc", self._kernels(said.device), said).flatten(2)
        )


@cache
def along_section(device: torch.device) -> Tensor:
    """Upstream and downstream at two ranges, across the section, a whole side, and both tails."""
    station = torch.arange(PANELS + 1.0) - NOSE
    listener, speaker = station[:, None], station
    aft = (speaker - listener) * (listener + 0.5).sign()
    # Cut off, since the far tails are denormal numbers, which are slow.
    distances = [
        *(
            torch.where(way * aft >= 0, aft.abs() / reach, 30)
            for way in (1, -1)
            for reach in (4, 24)
        ),
        ((speaker + listener) / 8) ** 2,
        30.0 * (speaker * listener < 0),
        *((speaker - way * listener.sign() * (NOSE - 12)).abs() / 8 for way in (1, -1)),
    ]
    return (-torch.stack(distances).clamp(max=30)).softmax(2).to(device)
