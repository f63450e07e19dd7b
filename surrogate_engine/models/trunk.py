"""The pointwise network of the `field` and `flow` families."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, silu

from .context import Exchange, Kernels
from .layers import Standardiser, mixed_precision, perceptron, zeroed

_CACHE_ROWS = 2048
"""Points per thread whose activations stay in a core's own cache."""


class Trunk(nn.Module):
    """Residual SiLU layers, shifted by a hypernetwork of the case's code.

    Besides its outputs it has `spreads` channels for the log of its own error, which are trained
    without disturbing the rest. With `kernels` its points are fixed stations, which exchange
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
        kernels: Kernels | None = None,
    ) -> None:
        super().__init__()
        self.scale = Standardiser(features)
        self.layers: Any = nn.ModuleList(nn.Linear(n, width) for n in [features, *[width] * depth])
        self.hyper = perceptron([code, 64, (depth + 1) * width])
        self.head, self.spread_head = nn.Linear(width, outputs), nn.Linear(width, spreads)
        self.exchanges: Any = nn.ModuleList(
            [Exchange(width, kernels) for _ in range(1, depth, 2)] if kernels else []
        )
        for layer in self.head, self.spread_head, self.hyper[-1]:
            zeroed(layer)

    def forward(self, features: Tensor, code: Tensor) -> tuple[Tensor, Tensor]:
        """(case, features, n) to outputs and log spreads, both (case, k, n)."""
        shifts = self.hyper(code).view(len(code), len(self.layers), -1)
        is_fused = features.is_cpu and torch.backends.mkldnn.is_available() and not self.exchanges
        if is_fused and len(code) == 1 and not self.training and not torch.is_grad_enabled():
            return self._fused(features[0], shifts[0])
        hidden = self.scale(features).transpose(1, 2)
        with mixed_precision(self, hidden):
            for index, layer in enumerate(self.layers):
                mixed = linear(hidden, layer.weight)
                change = silu(mixed + (shifts[:, index, None] + layer.bias).to(mixed.dtype))
                hidden = hidden + change if index else change
                if index % 2 and index // 2 < len(self.exchanges):
                    hidden = hidden + self.exchanges[index // 2](hidden)
            outputs, spreads = self.head(hidden), self.spread_head(hidden.detach())
        return outputs.float().transpose(1, 2), spreads.float().transpose(1, 2)

    def _fused(self, features: Tensor, shifts: Tensor) -> tuple[Tensor, Tensor]:
        """The same for one case, through oneDNN's layer, which is twice as fast as `F.linear`."""
        fused = torch.ops.mkldnn._linear_pointwise
        weights = [layer.weight for layer in self.layers]
        biases = [layer.bias + shift for layer, shift in zip(self.layers, shifts)]
        weights[0] = weights[0] * self.scale.gain
        biases[0] = biases[0] - weights[0] @ self.scale.mean
        head = torch.cat([self.head.weight, self.spread_head.weight])
        head_bias = torch.cat([self.head.bias, self.spread_head.bias])
        results = []
        for part in features.split(_CACHE_ROWS * torch.get_num_threads(), dim=1):
            hidden = fused(part.T.contiguous(), weights[0], biases[0], "swish", [], "")
            for weight, bias in zip(weights[1:], biases[1:]):
                hidden += fused(hidden, weight, bias, "swish", [], "")
            results.append(fused(hidden, head, head_bias, "none", [], "").T)
        joined = torch.cat(results, dim=1)[None]
        return joined[:, : self.head.out_features], joined[:, self.head.out_features :]
