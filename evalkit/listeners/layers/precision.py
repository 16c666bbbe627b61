"""Choose the number types of a network."""

import torch

from evalkit.listeners.layers import cpu


def choose_precision(wanted: str, device: torch.device) -> torch.dtype:
    """Choose the type of the large layers' weights."""
    if wanted == "float32":
        return torch.float32
    if device.type == "cuda":
        return torch.float16
    return torch.bfloat16 if cpu.AMX else torch.int8 if cpu.ONEDNN else torch.float32


def float_type(precision: torch.dtype) -> torch.dtype:
    """Return the type of the values that pass between the large layers."""
    if precision.is_floating_point:
        return precision
    return torch.bfloat16 if cpu.BFLOAT16 else torch.float32


def sum_type(precision: torch.dtype) -> torch.dtype:
    """Return the type of sums and norms. float16 is fine enough for them, and bfloat16 is not."""
    return precision if precision == torch.float16 else torch.float32
