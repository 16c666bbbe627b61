"""Make a network's layers from a checkpoint's weights, on a device and in a precision."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import torch
from torch import Tensor
from torch.nn.functional import layer_norm

from evalkit.listeners.lanes import Lanes
from evalkit.listeners.layers.attention import SelfAttention
from evalkit.listeners.layers.linear import FloatLinear, Int8Linear, Linear
from evalkit.listeners.layers.precision import float_type, sum_type
from evalkit.listeners.layers.stored_int8 import int8_weights
from evalkit.listeners.weights import Weights

Layer = Callable[[Tensor], Tensor]
Made = TypeVar("Made")


@dataclass(frozen=True)
class Builder:
    """Makes layers from a checkpoint.

    A layer is named as in the checkpoint: `decoder.ln` has the tensors `decoder.ln.weight` and
    `decoder.ln.bias`.
    """

    weights: Weights
    device: torch.device
    precision: torch.dtype

    def tensor(self, name: str, kind: torch.dtype | None = None) -> Tensor:
        """Copy a tensor out of its file, by default in the type of sums."""
        return self._read(name).to(kind or sum_type(self.precision), copy=True)

    def norm(self, name: str, eps: float = 1e-5) -> Layer:
        weight, bias = self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")
        return partial(layer_norm, normalized_shape=weight.shape, weight=weight, bias=bias, eps=eps)

    def linear(self, name: str, has_bias: bool = True) -> Linear:
        return self._linear(name, partial(self._read, f"{name}.weight"), self._bias(name, has_bias))

    def convolution(self, name: str, has_bias: bool = True) -> Linear:
        """Make a linear layer that computes this convolution when its input has gone through `windows`."""
        return self._linear(
            name, lambda: self._read(f"{name}.weight").mT.flatten(1), self._bias(name, has_bias)
        )

    def feed_forward(self, inner_name: str, outer_name: str) -> Layer:
        inner, outer = self.linear(inner_name), self.linear(outer_name)
        return lambda hidden: outer(inner(hidden, then_gelu=True))

    def self_attention(self, names: Iterable[str], heads: int) -> SelfAttention:
        """Make attention from the projections to queries, keys, values and the output, in that order.

        The first three are joined into one. The keys' bias changes no output, so it is left out.
        """
        query, key, value, output = names

        def weight() -> Tensor:
            return torch.cat([self._read(f"{name}.weight") for name in (query, key, value)])

        of_queries, of_values = (
            self.tensor(f"{name}.bias", float_type(self.precision)) for name in (query, value)
        )
        bias = torch.cat([of_queries, torch.zeros_like(of_queries), of_values])
        return SelfAttention(self._linear(f"{query}.joined", weight, bias), self.linear(output), heads)

    def in_floats(self) -> "Builder":
        """Return a builder for the layers that are too small or too sensitive for int8."""
        return Builder(self.weights, self.device, float_type(self.precision))

    def each(self, make: Callable[["Builder", str], Made], names: Sequence[str]) -> list[Made]:
        """Make several blocks at once, since converting their weights is much of the time to start."""
        made = list(Lanes(self.device).map(partial(make, self), names, len(names)))
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        return made

    def _read(self, name: str) -> Tensor:
        return self.weights[name].to(self.device)

    def _bias(self, name: str, has_bias: bool) -> Tensor | None:
        return self.tensor(f"{name}.bias", float_type(self.precision)) if has_bias else None

    def _linear(self, name: str, weight: Callable[[], Tensor], bias: Tensor | None) -> Linear:
        if self.precision == torch.int8:
            return Int8Linear(int8_weights(self.weights, name, weight), bias)
        return FloatLinear(weight().to(self.precision, copy=True), bias)


def windows(frames: Tensor, size: int, stride: int) -> Tensor:
    """Put each run of `size` frames side by side, in a tensor of shape (clip, frame, channel)."""
    width = frames.shape[2]
    return frames.flatten(1).unfold(1, size * width, stride * width)
