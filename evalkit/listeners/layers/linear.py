"""Linear layers. With AVX-512, oneDNN can be twice as fast as torch's own even in float32."""

from functools import cache
from math import gcd
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu, linear

from evalkit.listeners.layers import cpu
from evalkit.listeners.layers.precision import float_type

PACKED_FOR_ROWS = 256
ROW_STEP, SMALL_ROW_STEP = 32, 8
"""Rows are padded to a multiple of these, so that oneDNN compiles few kernels."""
LARGEST_STEP = 127
ZERO_INPUT = 128
"""The byte that stands for zero, since the kernels take unsigned input."""
ROTATED_TOGETHER = 32
ROUNDED_TOGETHER = 100_000
"""Weights are rounded this many at a time, so that they stay in a core's cache."""


class Linear(Protocol):
    def __call__(self, rows: Tensor, then_gelu: bool = False) -> Tensor:
        """Apply the layer to rows of any float type. The result has the precision's `float_type`."""


class Rounded(NamedTuple):
    """A layer's weights in int8, with each row's scale and offset."""

    steps: Tensor
    scales: Tensor
    offsets: Tensor


class FloatLinear:
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        """Make a layer that computes in the type of these tensors."""
        self._float, self._onednn = weight.dtype, cpu.AVX512 and weight.is_cpu
        self._weight, self._bias = weight, bias
        if self._onednn and weight.dtype == torch.bfloat16:  # Otherwise every call reorders it.
            self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, PACKED_FOR_ROWS)

    def __call__(self, rows: Tensor, then_gelu: bool = False) -> Tensor:
        if self._onednn:
            step: tuple[Any, ...] = ("gelu", [], "none") if then_gelu else ("none", [], "")
            padded = _padded(rows, self._float)
            return _unpadded(
                torch.ops.mkldnn._linear_pointwise(padded, self._weight, self._bias, *step), rows
            )
        product = linear(rows.to(self._float).contiguous(), self._weight, self._bias)
        return gelu(product) if then_gelu else product


class Int8Linear:
    """Each row of the weights and of the input is rounded on a scale of its own, so a batch changes nothing.

    A few huge inputs would leave the rest no precision. So both are first rotated alike, which spreads those
    over their neighbours and keeps the product.
    """

    def __init__(self, weights: Rounded, bias: Tensor | None) -> None:
        """Make a layer that keeps no reference to `weights`, which may be mapped from a file."""
        self._float, (outputs, inputs) = float_type(torch.int8), weights.steps.shape
        packed = torch.ops.onednn.qlinear_prepack(weights.steps, [PACKED_FOR_ROWS, inputs])
        zeros = torch.zeros(outputs, dtype=torch.long)
        self._weights = packed, weights.scales.clone(), zeros, weights.offsets.clone()
        self._bias = (zeros if bias is None else bias).to(self._float)

    def __call__(self, rows: Tensor, then_gelu: bool = False) -> Tensor:
        steps, scales = _rounded_input(_padded(rows, self._float))
        kind = 1.0, 0, self._float
        output = torch.ops.onednn.qlinear_pointwise(steps, 1.0, 0, *self._weights, *kind, "none", [], "")
        torch.addcmul(self._bias, output, scales, out=output)
        return _unpadded(torch.ops.aten.gelu_(output) if then_gelu else output, rows)


def _rounded_input(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Round the rows to bytes, and return them with each row's scale.

    The scale is itself rounded, so one value of the range is left unused to avoid an overflow.
    """
    rotated = _rotated(rows).float()
    scales = (_largest(rotated) / (LARGEST_STEP - 1)).to(rows.dtype)
    # The cast rounds down. With a single number in place of this row, torch would not vectorise.
    middle = torch.full(rotated.shape[-1:], ZERO_INPUT + 0.5)
    torch.addcdiv(middle, rotated, scales.float(), out=rotated)
    steps = torch.empty(rotated.shape, dtype=torch.uint8)
    steps.numpy()[:] = rotated.numpy()  # numpy's cast is four times as fast as torch's.
    return steps, scales


def rounded_weights(weight: Tensor) -> Rounded:
    parts = map(_rounded_rows, weight.split(ROUNDED_TOGETHER // weight.shape[1] + 1))
    return Rounded(*map(torch.cat, zip(*parts, strict=True)))


def _rounded_rows(weight: Tensor) -> Rounded:
    """Round some rows of weights to int8.

    The inputs are stored with `ZERO_INPUT` added, and the offset takes its effect out of the product.

    Without VNNI, a CPU adds each two neighbouring products in 16 bits. So that these cannot overflow, the
    scale also covers the sum of each pair.
    """
    rotated = _rotated(weight.float()) / gcd(weight.shape[1], ROTATED_TOGETHER)
    pairs = rotated[:, :-1:2] + rotated[:, 1::2]
    scales = _largest(rotated).maximum(_largest(pairs)) / LARGEST_STEP
    steps = rotated.div_(scales).round_()
    return Rounded(steps.char(), scales[:, 0], -ZERO_INPUT * steps.sum(1) * scales[:, 0])


def _rotated(rows: Tensor) -> Tensor:
    size = gcd(rows.shape[-1], ROTATED_TOGETHER)
    return (rows.reshape(-1, size) @ _rotation(size, rows.dtype)).view(rows.shape)


@cache
def _rotation(size: int, kind: torch.dtype) -> Tensor:
    """Make a Hadamard matrix. Its signs are scrambled, or it would gather the inputs' mean in one place."""
    hadamard = np.array(
        [[(-1) ** (row & column).bit_count() for column in range(size)] for row in range(size)]
    )
    return torch.from_numpy(np.random.RandomState(0).choice([-1, 1], (size, 1)) * hadamard).to(kind)


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)).clamp_(min=1e-20)


def _padded(rows: Tensor, kind: torch.dtype) -> Tensor:
    count = rows.shape[:-1].numel()
    spare = -count % (ROW_STEP if count > ROW_STEP else SMALL_ROW_STEP)
    if not spare:
        return rows.to(kind).contiguous().view(count, -1)
    padded = rows.new_empty(count + spare, rows.shape[-1], dtype=kind)
    padded[:count].view_as(rows).copy_(rows)
    padded[count:] = 0
    return padded


def _unpadded(output: Tensor, rows: Tensor) -> Tensor:
    return output[: rows.shape[:-1].numel()].unflatten(0, rows.shape[:-1])
