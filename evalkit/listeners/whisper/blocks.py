"""The layers that Whisper's encoder and decoder repeat."""

from collections.abc import Callable

import torch
from torch import Tensor

from evalkit.listeners.layers.builder import Builder
from evalkit.listeners.layers.precision import float_type


class EncoderBlock:
    heads_setting = "encoder_attention_heads"

    def __init__(self, builder: Builder, name: str) -> None:
        self.heads: int = builder.weights.config[self.heads_setting]
        projections = (f"{name}.attn.{part}" for part in ("query", "key", "value", "out"))
        self._attention_norm = builder.norm(f"{name}.attn_ln")
        self._attention = builder.self_attention(projections, self.heads)
        self._feed_forward_norm = builder.norm(f"{name}.mlp_ln")
        self._feed_forward = builder.feed_forward(f"{name}.mlp.0", f"{name}.mlp.2")

    def attend(
        self, hidden: Tensor, bias: Tensor, with_past: Callable[[Tensor], Tensor] | None = None
    ) -> Tensor:
        return hidden + self._attention(self._attention_norm(hidden), bias, with_past).to(hidden.dtype)

    def feed_forward(self, hidden: Tensor) -> Tensor:
        return hidden + self._feed_forward(self._feed_forward_norm(hidden)).to(hidden.dtype)


class DecoderBlock(EncoderBlock):
    heads_setting = "decoder_attention_heads"

    def __init__(self, builder: Builder, name: str) -> None:
        super().__init__(builder, name)
        kind, cross = float_type(builder.precision), f"{name}.cross_attn"
        self._audio_norm = builder.norm(f"{cross}_ln")
        self._to_queries, self._output = builder.linear(f"{cross}.query"), builder.linear(f"{cross}.out")
        self._to_keys, self._to_values = (
            builder.tensor(f"{cross}.{part}.weight", kind).unflatten(0, (self.heads, -1))
            for part in ("key", "value")
        )
        self._value_bias = builder.tensor(f"{cross}.value.bias", kind)

    def attend_to_audio(self, hidden: Tensor, frames: Tensor, bias: Tensor) -> Tensor:
        """Apply cross-attention without ever computing the frames' keys and values.

        The key projection is applied to the queries instead, and the value projection to the mixed frames.
        The result is the same. But tokens are far fewer than frames, and every layer reads the one small
        tensor, where large-v3's keys and values would take 64 times its memory.
        """
        (rows, _, width), (heads, head_width, _) = hidden.shape, self._to_keys.shape
        queries = self._to_queries(self._audio_norm(hidden)).view(-1, heads, head_width).transpose(0, 1)
        wide = torch.bmm(queries, self._to_keys).transpose(0, 1).reshape(rows, -1, width)
        weights = torch.baddbmm(bias[:, 0], wide, frames.mT, alpha=head_width**-0.5).softmax(-1)
        mixed = torch.bmm(weights, frames).view(-1, heads, width).transpose(0, 1)
        values = torch.bmm(mixed, self._to_values.mT).transpose(0, 1).reshape(hidden.shape)
        return hidden + self._output(values + self._value_bias).to(hidden.dtype)
