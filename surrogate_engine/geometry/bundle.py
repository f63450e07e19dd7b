"""Records of tensors that are sliced and moved together."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from torch import Tensor


@dataclass(frozen=True)
class Bundle:
    """Its fields are tensors, dictionaries of tensors or bundles, with the case as first axis."""

    def map(self, change: Callable[[Tensor], Tensor]) -> Self:
        def apply(part: object) -> object:
            if isinstance(part, dict):
                return {name: apply(value) for name, value in part.items()}
            if isinstance(part, Bundle):
                return part.map(change)
            return change(part) if isinstance(part, Tensor) else part

        return type(self)(**{name: apply(part) for name, part in vars(self).items()})
