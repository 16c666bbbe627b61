"""bfloat16 in the large layers, on a CPU that has instructions for it. Sums and norms stay in float32."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

PACKED_FOR_ROWS = 256
CACHED_SCORES = 500_000
"""As many attention scores as fit a core's cache."""


def choose_precision(wanted: str, device: torch.device) -> torch.dtype:
    """The type of the large layers on a CPU. Without those instructions bfloat16 is several times slower."""
    if wanted == "float32" or device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return torch.float32
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def onednn_linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """In float32 too, this is twice as fast as torch's default on these CPUs."""
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")


def attention_by_heads(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """Attention through oneDNN, which torch's fused kernel does not use. `bias` is (clip, 1, 1, frame)."""
    clips, heads, frames, width = queries.shape
    parts = (queries * width**-0.5, keys, values, bias.expand(-1, heads, -1, -1))
    groups = zip(
        *(part.flatten(0, 1).split(max(CACHED_SCORES // frames**2, 1)) for part in parts), strict=True
    )
    mixed = [(query @ key.mT).add_(own).softmax(-1) @ value for query, key, value, own in groups]
    return torch.cat(mixed).unflatten(0, (clips, heads))


class _Bfloat16Linear(nn.Module):
    """Its weights are laid out for oneDNN once. A plain linear layer does that again in every call."""

    def __init__(self, layer: nn.Linear, output: torch.dtype) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(
            layer.weight.detach().bfloat16(), PACKED_FOR_ROWS
        )
        self._bias = None if layer.bias is None else layer.bias.detach().bfloat16()
        self._output = output

    def forward(self, rows: Tensor) -> Tensor:
        return onednn_linear(rows.bfloat16(), self._weight, self._bias).to(self._output)


class _Bfloat16Convolution(nn.Module):
    """Run in two dimensions with the channels last, which oneDNN takes without reordering."""

    def __init__(self, layer: nn.Conv1d, output: torch.dtype) -> None:
        super().__init__()
        self._weight = _channels_last(layer.weight.detach())
        self._bias = None if layer.bias is None else layer.bias.detach().bfloat16()
        self._settings = (1, *layer.stride), (0, *layer.padding), (1, *layer.dilation), layer.groups
        self._output = output

    def forward(self, frames: Tensor) -> Tensor:
        return conv2d(_channels_last(frames), self._weight, self._bias, *self._settings)[:, :, 0].to(
            self._output
        )


def _channels_last(frames: Tensor) -> Tensor:
    return frames[:, :, None].to(torch.bfloat16, memory_format=torch.channels_last)


def to_bfloat16(module: nn.Module, output: torch.dtype, keep: tuple[str, ...] = ()) -> None:
    """Replace the linear and convolution layers inside a module, except those whose names end in `keep`."""
    kinds = (nn.Linear, nn.Conv1d)
    for name in [name for name, layer in module.named_modules() if isinstance(layer, kinds)]:
        if not name.endswith(keep):
            layer: Any = module.get_submodule(name)
            kind = _Bfloat16Linear if isinstance(layer, nn.Linear) else _Bfloat16Convolution
            module.set_submodule(name, kind(layer, output))
