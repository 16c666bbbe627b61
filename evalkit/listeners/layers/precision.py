"""Choose the number type of the large layers, and convert a network to it. Sums and norms stay in float32."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from evalkit.listeners.layers import cpu
from evalkit.listeners.layers.linear import make_linear


def choose_precision(wanted: str, device: torch.device) -> torch.dtype:
    """Choose the type of the large layers. On a CPU with no bfloat16 instructions, float32 is the faster."""
    if device.type == "cuda":
        return torch.float16
    if wanted == "float32":
        return torch.float32
    return torch.bfloat16 if cpu.BFLOAT16 else torch.int8 if cpu.ONEDNN else torch.float32


def float_type(precision: torch.dtype) -> torch.dtype:
    """Return the type of the values that pass between the large layers."""
    return precision if precision.is_floating_point else torch.float32


class _Bfloat16Convolution(nn.Module):
    """Run in two dimensions with the channels last, which oneDNN takes without reordering."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self._weight = _channels_last(layer.weight.detach())
        self._bias = None if layer.bias is None else layer.bias.detach().to(torch.bfloat16, copy=True)
        self._settings = (1, *layer.stride), (0, *layer.padding), (1, *layer.dilation), layer.groups

    def forward(self, frames: Tensor) -> Tensor:
        return conv2d(_channels_last(frames), self._weight, self._bias, *self._settings)[:, :, 0]


def _channels_last(frames: Tensor) -> Tensor:
    return frames[:, :, None].to(torch.bfloat16, memory_format=torch.channels_last)


def use_precision(module: nn.Module, precision: torch.dtype, keep: tuple[str, ...] = ()) -> None:
    """Replace a module's large layers, except those whose names end in `keep`. The rest become float32.

    The weights are converted a layer at a time, so that there never are two whole copies of them.
    """
    for name in [name for name, _ in module.named_modules() if not name.endswith(keep)]:
        layer = module.get_submodule(name)
        if isinstance(layer, nn.Linear):
            module.set_submodule(name, make_linear(layer.weight, layer.bias, precision))
        elif isinstance(layer, nn.Conv1d) and precision == torch.bfloat16:
            module.set_submodule(name, _Bfloat16Convolution(layer))
    for name, weights in module.named_parameters():
        kind = float_type(precision) if name.rpartition(".")[0].endswith(keep) else torch.float32
        # A weight that was left in the checkpoint's mapped file would keep all of it in memory.
        weights.data = weights.data.to(kind, copy=precision != torch.float32)
