"""Where tensors live."""

import torch


def best_device() -> torch.device:
    """The GPU if there is one; CUDA_VISIBLE_DEVICES="" keeps to the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
