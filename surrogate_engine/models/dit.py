"""FluidFlow's diffusion transformer, on patches of a sequence of any length."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, silu

from .attention import Attention
from .flow_matching import Embeddings, sinusoid
from .layers import mixed_precision, zeroed
from .settings import TransformerSettings

_TOKENS_AT_ONCE = 16_384


class Block(nn.Module):
    """Attention and SwiGLU, each under adaLN-Zero (equation 7)."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        width, inner = settings.width, int(2 / 3 * settings.mlp_ratio * settings.width)
        self.norms = nn.ModuleList(nn.RMSNorm(width, eps=1e-6) for _ in range(2))
        self.attention = Attention(width, settings.heads, settings.attention == "linear")
        self.widen, self.narrow = nn.Linear(width, 2 * inner), nn.Linear(inner, width)
        self.modulation = zeroed(nn.Linear(width, 6 * width))

    def forward(self, tokens: Tensor, embedding: Tensor) -> Tensor:
        modulations = self.modulation(embedding).view(len(embedding), 2, 3, 1, -1).unbind(1)
        layers: list[Callable[[Tensor], Tensor]] = [self.attention, self._swiglu]
        for norm, layer, modulation in zip(self.norms, layers, modulations):
            shift, scale, gate = modulation.unbind(1)
            tokens = torch.addcmul(
                tokens, gate, layer(torch.addcmul(shift, norm(tokens), 1 + scale))
            )
        return tokens

    def _swiglu(self, tokens: Tensor) -> Tensor:
        """In parts, since its inner layer is the largest tensor of a long sequence."""
        halves = (self.widen(part).chunk(2, dim=2) for part in tokens.split(_TOKENS_AT_ONCE, dim=1))
        return torch.cat([self.narrow(silu(gate) * value) for gate, value in halves], dim=1)


class DiT(nn.Module):
    def __init__(
        self, inputs: int, outputs: int, conditions: int, settings: TransformerSettings
    ) -> None:
        super().__init__()
        self.patch, width = settings.patch, settings.width
        self.embeddings = Embeddings(conditions, width, frequencies=256)
        self.patchify = nn.Linear(inputs * self.patch, width)
        self.blocks = nn.ModuleList(Block(settings) for _ in range(settings.depth))
        self.norm = nn.RMSNorm(width, eps=1e-6)
        self.modulation = zeroed(nn.Linear(width, 2 * width))
        self.head = zeroed(nn.Linear(width, outputs * self.patch))

    def forward(self, values: Tensor, t: Tensor, code: Tensor, dropped: Tensor) -> Tensor:
        """(case, inputs, n) to (case, outputs, n)."""
        cases, _, count = values.shape
        patches = pad(values, (0, -count % self.patch)).transpose(1, 2)
        tokens = self.patchify(patches.reshape(cases, -1, self.patchify.in_features))
        tokens = tokens + sinusoid(torch.arange(tokens.shape[1], device=t.device), tokens.shape[2])
        embedding = silu(torch.add(*self.embeddings(t, code, dropped)))
        with mixed_precision(self, tokens):
            for block in self.blocks:
                tokens = block(tokens, embedding)
        shift, scale = self.modulation(embedding)[:, None].chunk(2, dim=2)
        result = self.head(torch.addcmul(shift, self.norm(tokens), 1 + scale))
        return result.view(cases, -1, self.head.out_features // self.patch)[:, :count].transpose(
            1, 2
        )
