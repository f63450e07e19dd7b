"""The peers, in plain PyTorch."""

import math

import torch
from torch import Tensor, nn


class PublishedMario(nn.Module):
    """MARIO's decoder as its authors' code has it: each point carries its own conditions."""

    def __init__(self) -> None:
        super().__init__()
        self.fourier = nn.ModuleList(nn.Linear(6, 64) for _ in range(2))
        self.layers = nn.ModuleList(nn.Linear(size, 256) for size in (134, 256, 256, 256, 256))
        self.last, self.head = nn.Linear(256, 256), nn.Linear(512, 4)
        hidden = [part for size in (10, 256, 256) for part in (nn.Linear(size, 256), nn.SiLU())]
        self.hyper = nn.Sequential(*hidden, nn.Linear(256, 5 * 256))

    def forward(self, inputs: Tensor, conditions: Tensor) -> Tensor:
        modulations, results = self.hyper(conditions).chunk(5, dim=1), []
        for fourier in self.fourier:
            phase = 2 * math.pi * fourier(inputs)
            hidden = torch.cat([phase.cos(), phase.sin(), inputs], dim=1)
            for layer, phi in zip(self.layers, modulations):
                hidden = (layer(hidden) * (1 + phi) + phi).relu()
            results.append(self.last(hidden))
        return self.head(torch.cat(results, dim=1))

    @torch.inference_mode()
    def in_chunks(self, inputs: Tensor, conditions: Tensor, size: int = 2048) -> Tensor:
        return torch.cat([self(*pair) for pair in zip(inputs.split(size), conditions.split(size))])
