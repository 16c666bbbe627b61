"""The large layers in the type and kernels that a device is fastest in. Sums and norms stay in float32."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import conv2d, gelu, linear, scaled_dot_product_attention

PACKED_FOR_ROWS = 256
ROW_STEP = 32
"""oneDNN compiles a kernel for each shape, so rows are padded to a multiple of this."""
KEPT_KERNELS = 256
"""Each takes about half a megabyte. oneDNN and torch would keep 1,024."""
CACHED_SCORES = 500_000
"""As many attention scores as fit a core's cache."""
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""cuDNN's is left out: it is compiled anew for each shape, and few batches have the same."""
ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
AMX = torch.cpu._is_amx_tile_supported()

os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", str(KEPT_KERNELS))
os.environ.setdefault("LRU_CACHE_CAPACITY", str(KEPT_KERNELS))


def choose_precision(wanted: str, device: torch.device) -> torch.dtype:
    """The type of the large layers. Without its instructions, bfloat16 is several times slower on a CPU."""
    if device.type == "cuda":
        return torch.float16
    fast = wanted != "float32" and ONEDNN and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return torch.bfloat16 if fast and torch.cpu._is_avx512_bf16_supported() else torch.float32


class Linear(nn.Module):
    """On x86 it runs through oneDNN, which in float32 too can be twice as fast as torch's default."""

    def __init__(
        self, weight: Tensor, bias: Tensor | None, precision: torch.dtype, output: torch.dtype | None = None
    ) -> None:
        super().__init__()
        self._precision, self._output = precision, output or precision
        self._onednn = ONEDNN and weight.is_cpu
        weight = weight.detach().to(precision)
        if self._onednn and precision == torch.bfloat16:  # Or it is laid out anew in every call.
            weight = torch.ops.mkldnn._reorder_linear_weight(weight, PACKED_FOR_ROWS)
        self.weight = nn.Buffer(weight)
        self.bias = None if bias is None else nn.Buffer(bias.detach().to(precision, copy=True))

    def forward(self, rows: Tensor, then_gelu: bool = False) -> Tensor:
        if self._onednn:
            return self._through_onednn(rows, then_gelu).to(self._output)
        rows = linear(rows.to(self._precision), self.weight, self.bias)
        return (gelu(rows) if then_gelu else rows).to(self._output)

    def _through_onednn(self, rows: Tensor, then_gelu: bool) -> Tensor:
        count = rows.shape[:-1].numel()
        padded = rows.new_empty(count + -count % ROW_STEP, rows.shape[-1], dtype=self._precision)
        padded[:count].view_as(rows).copy_(rows)
        padded[count:] = 0
        step: tuple[Any, ...] = ("gelu", [], "none") if then_gelu else ("none", [], "")
        output = torch.ops.mkldnn._linear_pointwise(padded, self.weight, self.bias, *step)
        return output[:count].unflatten(0, rows.shape[:-1])


class _Bfloat16Convolution(nn.Module):
    """Run in two dimensions with the channels last, which oneDNN takes without reordering."""

    def __init__(self, layer: Any, output: torch.dtype) -> None:
        super().__init__()
        self._weight = _channels_last(layer.weight.detach())
        self._bias = None if layer.bias is None else layer.bias.detach().to(torch.bfloat16, copy=True)
        self._settings = (1, *layer.stride), (0, *layer.padding), (1, *layer.dilation), layer.groups
        self._output = output

    def forward(self, frames: Tensor) -> Tensor:
        return conv2d(_channels_last(frames), self._weight, self._bias, *self._settings)[:, :, 0].to(
            self._output
        )


def _channels_last(frames: Tensor) -> Tensor:
    return frames[:, :, None].to(torch.bfloat16, memory_format=torch.channels_last)


def use_precision(module: nn.Module, precision: torch.dtype, keep: tuple[str, ...] = ()) -> None:
    """Replace a module's large layers, except those whose names end in `keep`. The rest become float32.

    The weights are converted a layer at a time, so that there never are two whole copies of them.
    """
    _replace_layers(module, precision, precision, keep)
    for name, weights in module.named_parameters():
        kind = precision if name.rpartition(".")[0].endswith(keep) else torch.float32
        # A weight that was left in the checkpoint's mapped file would keep all of it in memory.
        weights.data = weights.data.to(kind, copy=precision != torch.float32)


def to_bfloat16(module: nn.Module, output: torch.dtype, keep: tuple[str, ...] = ()) -> None:
    """For a module that is to run its own forward pass, which may need another type of `output`."""
    _replace_layers(module, torch.bfloat16, output, keep)


def _replace_layers(
    module: nn.Module, precision: torch.dtype, output: torch.dtype, keep: tuple[str, ...]
) -> None:
    for name in [name for name, _ in module.named_modules() if not name.endswith(keep)]:
        layer = module.get_submodule(name)
        if isinstance(layer, nn.Linear):
            module.set_submodule(name, Linear(layer.weight, layer.bias, precision, output))
        elif isinstance(layer, nn.Conv1d) and precision == torch.bfloat16:
            module.set_submodule(name, _Bfloat16Convolution(layer, output))


def self_attention(
    attention: Any,
    hidden: Tensor,
    bias: Tensor | None,
    remember: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] | None = None,
) -> Tensor:
    """One of transformers' attention layers. `bias` is (clip, 1, 1, frame), or else a mask of booleans.

    `remember` is given the new keys and values, and returns those to attend to.
    """
    hidden = hidden.to(attention.q_proj.weight.dtype)
    queries, keys, values = (
        project(hidden).unflatten(2, (attention.num_heads, -1)).transpose(1, 2)
        for project in (attention.q_proj, attention.k_proj, attention.v_proj)
    )
    if remember:
        keys, values = remember(keys, values)
    if bias is not None and bias.dtype == torch.bfloat16 and not AMX:
        mixed = _attention_by_heads(queries, keys, values, bias)
    else:
        with sdpa_kernel(ATTENTION_KERNELS) if hidden.is_cuda else nullcontext():
            mixed = scaled_dot_product_attention(queries, keys, values, attn_mask=bias)
    return attention.out_proj(mixed.transpose(1, 2).flatten(2))


def _attention_by_heads(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """Through oneDNN, which torch's fused kernel uses only with AMX."""
    clips, heads, frames, width = queries.shape
    parts = (queries, keys, values, bias.expand(-1, heads, -1, -1))
    groups = zip(
        *(part.flatten(0, 1).split(max(CACHED_SCORES // frames**2, 1)) for part in parts), strict=True
    )
    mixed = [
        torch.baddbmm(own, query, key.mT, alpha=width**-0.5).softmax(-1) @ value
        for query, key, value, own in groups
    ]
    return torch.cat(mixed).unflatten(0, (clips, heads))
