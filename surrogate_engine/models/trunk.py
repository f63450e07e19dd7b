"""The pointwise network of the `field` and `flow` families."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, silu

from .context import Exchange
from .layers import Standardiser, frozen_linear, mixed_precision, perceptron, zeroed

_CACHE_ROWS = 4096
"""Points per thread whose activations stay in a core's own cache."""
_FEW_POINTS = 8192


class Trunk(nn.Module):
    """Residual SiLU layers, shifted by a hypernetwork of the case's code.

    Besides its outputs it has `spreads` channels for the log of its own error, which are trained
    without disturbing the rest. With `context` its points are a section's stations, which exchange
    messages after every second layer.
    """

    def __init__(
        self,
        features: int,
        code: int,
        width: int,
        depth: int,
        outputs: int,
        spreads: int,
        context: bool = False,
    ) -> None:
        super().__init__()
        self.scale = Standardiser(features)
        self.layers: Any = nn.ModuleList(nn.Linear(n, width) for n in [features, *[width] * depth])
        self.hyper = perceptron([code, 64, (depth + 1) * width])
        self.head, self.spread_head = nn.Linear(width, outputs), nn.Linear(width, spreads)
        self.exchanges: Any = nn.ModuleList(
            [Exchange(width) for _ in range(1, depth, 2)] if context else []
        )
        for layer in self.head, self.spread_head, self.hyper[-1]:
            zeroed(layer)

    def forward(self, features: Tensor, code: Tensor) -> tuple[Tensor, Tensor]:
        """(case, features, n) to outputs and log spreads, both (case, k, n)."""
        shifts = self.hyper(code).view(len(code), len(self.layers), -1)
        is_frozen = not self.training and not torch.is_grad_enabled()
        if is_frozen and len(code) == 1 and not self.exchanges:
            return self._of_one_case(features[0], shifts[0])
        hidden = self.scale(features).transpose(1, 2)
        with mixed_precision(self, hidden):
            for index, layer in enumerate(self.layers):
                mixed = (
                    frozen_linear(hidden, layer.weight)
                    if is_frozen
                    else linear(hidden, layer.weight)
                )
                shift = (shifts[:, index, None] + layer.bias).to(mixed.dtype)
                change = silu(mixed.add_(shift), inplace=is_frozen)
                hidden = hidden + change if index else change
                if index % 2 and index // 2 < len(self.exchanges):
                    hidden = hidden + self.exchanges[index // 2](hidden, is_frozen)
            outputs, spreads = self.head(hidden), self.spread_head(hidden.detach())
        return outputs.float().transpose(1, 2), spreads.float().transpose(1, 2)

    def _of_one_case(self, features: Tensor, shifts: Tensor) -> tuple[Tensor, Tensor]:
        """The same with the shifts as biases, which lets a layer be one kernel."""
        weights = [layer.weight for layer in self.layers]
        biases = [layer.bias + shift for layer, shift in zip(self.layers, shifts)]
        weights.append(torch.cat([self.head.weight, self.spread_head.weight]))
        biases.append(torch.cat([self.head.bias, self.spread_head.bias]))
        if features.is_cpu:
            weights[0] = weights[0] * self.scale.gain
            biases[0] = biases[0] - weights[0] @ self.scale.mean
            parts = features.split(_CACHE_ROWS * torch.get_num_threads(), dim=1)
        else:
            # Half precision keeps three digits of a correction that is itself small.
            kind = torch.float16 if features.shape[1] > _FEW_POINTS else features.dtype
            weights, biases = ([t.to(kind) for t in tensors] for tensors in (weights, biases))
            parts = (self.scale(features[None])[0].to(kind),)
        results = []
        for part in parts:
            hidden = frozen_linear(part.T, weights[0], biases[0], is_active=True)
            for weight, bias in zip(weights[1:-1], biases[1:-1]):
                hidden += frozen_linear(hidden, weight, bias, is_active=True)
            results.append(frozen_linear(hidden, weights[-1], biases[-1]).T)
        joined = torch.cat(results, dim=1)[None].float()
        return joined[:, : self.head.out_features], joined[:, self.head.out_features :]
