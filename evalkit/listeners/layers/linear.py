"""Linear layers. With AVX-512, oneDNN can be twice as fast as torch's own even in float32."""

from functools import cache
from math import gcd
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.linalg import hadamard
from torch import Tensor, nn
from torch.nn.functional import gelu, linear

from evalkit.listeners.layers import cpu

PACKED_FOR_ROWS = 256
ROW_STEP, SMALL_ROW_STEP = 32, 8
"""Rows are padded to a multiple of these, so that oneDNN compiles few kernels."""
LARGEST_STEP = 127
ZERO_INPUT = 128
"""The byte that stands for zero, since the kernels take unsigned input."""
ROTATED_TOGETHER = 32


def make_linear(
    weight: Tensor, bias: Tensor | None, precision: torch.dtype, output: torch.dtype | None = None
) -> "Linear | Int8Linear":
    return Int8Linear(weight, bias) if precision == torch.int8 else Linear(weight, bias, precision, output)


class Linear(nn.Module):
    def __init__(
        self, weight: Tensor, bias: Tensor | None, precision: torch.dtype, output: torch.dtype | None = None
    ) -> None:
        super().__init__()
        self._input, self._output = precision, output or precision
        self._onednn = cpu.AVX512 and weight.is_cpu
        weight = weight.detach().to(precision)
        if self._onednn and precision == torch.bfloat16:  # Otherwise every call reorders it.
            weight = torch.ops.mkldnn._reorder_linear_weight(weight, PACKED_FOR_ROWS)
        self.weight = nn.Buffer(weight)
        self.bias = None if bias is None else nn.Buffer(bias.detach().to(precision, copy=True))

    def rounded(self, rows: Tensor) -> Tensor:
        """Convert an input to this layer's type. Layers that share an input then convert it only once."""
        return rows.to(self._input)

    def forward(self, rows: Tensor, then_gelu: bool = False) -> Tensor:
        if self._onednn:
            step: tuple[Any, ...] = ("gelu", [], "none") if then_gelu else ("none", [], "")
            product = torch.ops.mkldnn._linear_pointwise(
                _padded(rows, self._input), self.weight, self.bias, *step
            )
            rows = _unpadded(product, rows)
        else:
            rows = linear(self.rounded(rows), self.weight, self.bias)
            rows = gelu(rows) if then_gelu else rows
        return rows.to(self._output)


class _Rounded(NamedTuple):
    steps: Tensor
    scales: Tensor


class Int8Linear(nn.Module):
    """Each row of the weights and of the input is rounded on a scale of its own, so a batch changes nothing.

    A few huge inputs would leave the rest no precision. So both are first rotated alike, which spreads those
    over their neighbours and keeps the product.

    Without VNNI, a CPU adds each two neighbouring products in 16 bits. So that these cannot overflow, the
    scale of the weights also covers the sum of each pair.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        rotated = _rotated(weight.detach().float())
        pairs = rotated[:, :-1:2] + rotated[:, 1::2]
        self._scales = _largest(rotated).maximum(_largest(pairs))[:, 0] / LARGEST_STEP
        steps = rotated.div_(self._scales[:, None]).round_()
        self._offsets = -ZERO_INPUT * steps.sum(1) * self._scales
        self._weight = torch.ops.onednn.qlinear_prepack(steps.char(), [PACKED_FOR_ROWS, weight.shape[1]])
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._bias = torch.zeros(len(weight)) if bias is None else bias.detach().float().clone()

    def rounded(self, rows: Tensor) -> _Rounded:
        rotated = _rotated(rows)
        scales = _largest(rotated) / LARGEST_STEP
        # The cast rounds down. With a single number in place of this row, torch would not vectorise.
        middle = torch.full(rotated.shape[-1:], ZERO_INPUT + 0.5)
        return _Rounded(_padded(torch.addcdiv(middle, rotated, scales, out=rotated), torch.uint8), scales)

    def forward(self, rows: Tensor | _Rounded, then_gelu: bool = False) -> Tensor:
        steps, scales = rows if isinstance(rows, _Rounded) else self.rounded(rows)
        weights, kind = (self._weight, self._scales, self._zeros, self._offsets), (1.0, 0, torch.float32)
        product = torch.ops.onednn.qlinear_pointwise(steps, 1.0, 0, *weights, *kind, "none", [], "")
        output = _unpadded(product, scales)
        torch.addcmul(self._bias, output, scales, out=output)
        return torch.ops.aten.gelu_(output) if then_gelu else output


def _rotated(rows: Tensor) -> Tensor:
    size = gcd(rows.shape[-1], ROTATED_TOGETHER)
    return (rows.reshape(-1, size) @ _rotation(size)).view(rows.shape)


@cache
def _rotation(size: int) -> Tensor:
    """Make a Hadamard matrix. Its signs are scrambled, or it would gather the inputs' mean in one place."""
    signs = np.random.RandomState(0).choice([-1, 1], (size, 1))
    return torch.from_numpy((signs * hadamard(size) / size**0.5).astype(np.float32))


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)).clamp_(min=1e-20)


def _padded(rows: Tensor, kind: torch.dtype) -> Tensor:
    count = rows.shape[:-1].numel()
    step = ROW_STEP if count > ROW_STEP else SMALL_ROW_STEP
    padded = rows.new_empty(count + -count % step, rows.shape[-1], dtype=kind)
    filled = padded[:count].view_as(rows)
    if kind == torch.uint8:  # numpy's cast is three times as fast as torch's.
        filled.numpy()[:] = rows.numpy()
    else:
        filled.copy_(rows)
    padded[count:] = 0
    return padded


def _unpadded(output: Tensor, rows: Tensor) -> Tensor:
    return output[: rows.shape[:-1].numel()].unflatten(0, rows.shape[:-1])
