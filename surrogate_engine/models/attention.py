"""Self-attention: by softmax, or linear in the number of tokens."""

from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

_SHORT = 512


def attend(q: Tensor, k: Tensor, v: Tensor, is_linear: bool) -> Tensor:
    """On (case, token, head, size). The linear form is FluidFlow's equation 8."""
    q, k, v = (part.transpose(1, 2) for part in (q, k, v))
    if not is_linear and q.is_cpu and q.requires_grad and q.shape[2] <= _SHORT:
        # On a CPU the fused kernel's backward pass is several times slower than this.
        return ((q * q.shape[3] ** -0.5 @ k.mT).softmax(3) @ v).transpose(1, 2).flatten(2)
    if not is_linear:
        return scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
    q, k = q.relu(), k.relu()
    weight = q @ k.sum(2)[..., None]
    return (q @ (k.mT @ v) / (weight + 1e-6)).transpose(1, 2).flatten(2)


class Attention(nn.Module):
    """Queries and keys are normalised: by head for softmax, and across heads for linear."""

    def __init__(self, width: int, heads: int, is_linear: bool) -> None:
        super().__init__()
        self.heads, self.is_linear = heads, is_linear
        self.norm_size = width if is_linear else width // heads
        self.qkv = nn.Linear(width, 3 * width, bias=not is_linear)
        self.q_norm, self.k_norm = (nn.RMSNorm(self.norm_size, eps=1e-6) for _ in range(2))
        self.out = nn.Linear(width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        q, k, v = self.qkv(tokens).chunk(3, dim=2)
        q, k = (
            norm(part.float().unflatten(2, (-1, self.norm_size))).flatten(2).to(v.dtype)
            for norm, part in ((self.q_norm, q), (self.k_norm, k))
        )
        q, k, v = (part.unflatten(2, (self.heads, -1)) for part in (q, k, v))
        return self.out(attend(q, k, v, self.is_linear))
