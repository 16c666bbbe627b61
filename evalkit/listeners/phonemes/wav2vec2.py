"""wav2vec2's forward pass over the weights of a transformers checkpoint, in batches that change no output.

transformers' own may normalise its first convolution across time, and then padding changes it, masked or not.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu
from torch.nn.utils import parametrize

from evalkit.listeners.batches import padded_on
from evalkit.listeners.layers.attention import self_attention
from evalkit.listeners.layers.linear import make_linear
from evalkit.listeners.layers.precision import float_type, use_precision

BLOCK_FRAMES = 8
"""The convolutions take the clips in blocks of this many output frames, so that their shapes are few."""
BLOCKS_AT_ONCE = {"cpu": 4, "cuda": 1_024}
"""A CPU is fastest while they fit its cache."""


def is_plain_wav2vec2(config: Any) -> bool:
    return (
        config.model_type == "wav2vec2"
        and not (config.add_adapter or config.adapter_attn_dim)
        and config.hidden_act == config.feat_extract_activation == "gelu"
    )


class Wav2Vec2:
    def __init__(self, model: Any, normalises: bool, precision: torch.dtype) -> None:
        """Take over the model's layers. The model cannot run its own forward pass afterwards."""
        for module in list(model.modules()):
            if parametrize.is_parametrized(module, "weight"):  # Otherwise every pass normalises it.
                parametrize.remove_parametrizations(module, "weight")
        self._base, self._output, self._normalises = model.wav2vec2, model.lm_head, normalises
        self._device, self._float = model.device, float_type(precision)
        self._first, *self._later = self._base.feature_extractor.conv_layers
        self._kernels, self._strides = model.config.conv_kernel, model.config.conv_stride
        self._hop, self._reach = 1, 1
        for kernel, stride in zip(self._kernels, self._strides, strict=True):
            self._hop, self._reach = self._hop * stride, self._reach + (kernel - 1) * self._hop
        for layer in self._later:
            layer.conv = make_linear(layer.conv.weight.mT.flatten(1), layer.conv.bias, precision)
        for part in (self._base.feature_projection, self._base.encoder):
            use_precision(part, precision)
        for weights in model.parameters():  # See `use_precision`.
            weights.data = weights.data.clone()

    def __call__(self, clips: Sequence[np.ndarray]) -> tuple[Tensor, list[Tensor], list[int]]:
        """Return the logits, the hidden state after each layer, and each clip's number of frames."""
        encoder = self._base.encoder
        counts = [(len(clip) - self._reach) // self._hop + 1 for clip in clips]
        real = torch.from_numpy(np.arange(max(counts)) < np.array(counts)[:, None]).to(self._device)
        hidden = self._base.feature_projection(self._convolve(clips, counts).float())[0] * real[..., None]
        hidden = hidden.float()
        hidden = hidden + encoder.pos_conv_embed(hidden)
        bias, states = real.log().to(self._float)[:, None, None, :], []
        norms_first = self._base.config.do_stable_layer_norm
        hidden = hidden if norms_first else encoder.layer_norm(hidden)
        for layer in encoder.layers:
            if norms_first:
                hidden = hidden + self_attention(layer.attention, layer.layer_norm(hidden), bias)
                hidden = hidden + _feed_forward(layer, layer.final_layer_norm(hidden))
            else:
                hidden = layer.layer_norm(hidden + self_attention(layer.attention, hidden, bias))
                hidden = layer.final_layer_norm(hidden + _feed_forward(layer, hidden))
            states.append(hidden)
        return self._output(encoder.layer_norm(hidden) if norms_first else hidden), states, counts

    def _convolve(self, clips: Sequence[np.ndarray], counts: Sequence[int]) -> Tensor:
        """Return features of shape (clip, frame, channel). Each convolution runs as a linear layer."""
        step, blocks = BLOCK_FRAMES * self._hop, -(-np.array(counts) // BLOCK_FRAMES)
        if self._normalises:
            clips = [(clip - clip.mean()) / np.sqrt(clip.var() + 1e-7) for clip in clips]
        waves = padded_on(self._device, clips, blocks.max() * step + self._reach)
        weights, biases = self._first_layers(waves, [len(clip) for clip in clips])
        pieces = waves.unfold(1, step + self._reach - self._hop, step)
        wanted = torch.from_numpy(np.argwhere(np.arange(blocks.max()) < blocks[:, None])).to(self._device)
        frames = waves.new_zeros(*pieces.shape[:2], BLOCK_FRAMES, self._base.config.conv_dim[-1])
        for part in wanted.split(BLOCKS_AT_ONCE[self._device.type]):
            rows, places = part.T
            hidden = torch.baddbmm(
                biases[rows], self._windows(pieces[rows, places, :, None], 0), weights[rows]
            )
            if isinstance(self._first.layer_norm, nn.LayerNorm):
                hidden = self._first.layer_norm(hidden)
            hidden = gelu(hidden).to(self._float)
            for depth, layer in enumerate(self._later, 1):
                if hasattr(layer, "layer_norm"):
                    hidden = gelu(layer.layer_norm(layer.conv(self._windows(hidden, depth)).float()))
                else:
                    hidden = layer.conv(self._windows(hidden, depth), then_gelu=True)
            frames[rows, places] = hidden.float()
        return frames.flatten(1, 2)[:, : max(counts)]

    def _windows(self, frames: Tensor, depth: int) -> Tensor:
        width = frames.shape[2]
        return frames.flatten(1).unfold(1, self._kernels[depth] * width, self._strides[depth] * width)

    def _first_layers(self, waves: Tensor, lengths: Sequence[int]) -> tuple[Tensor, Tensor]:
        """Return weights and a bias for each clip's first convolution that include any norm across time.

        The mean and variance of a linear layer's output follow from those of its few inputs.
        """
        layer, norm = self._first.conv, self._first.layer_norm
        weights = layer.weight[:, 0].T.expand(len(waves), -1, -1)
        if not isinstance(norm, nn.GroupNorm):
            bias = waves.new_zeros(weights.shape[2]) if layer.bias is None else layer.bias
            return weights, bias.expand(len(waves), 1, -1)
        windows = self._windows(waves[..., None].double(), 0)
        counts = (windows.new_tensor(lengths)[:, None, None] - self._kernels[0]) // self._strides[0] + 1
        windows = windows * (torch.arange(windows.shape[1], device=self._device)[:, None] < counts)
        weights = weights.double()
        mean = windows.sum(1, keepdim=True) / counts @ weights
        variance = (windows.mT @ windows / counts @ weights * weights).sum(1, keepdim=True) - mean**2
        scale = norm.weight * (variance + norm.eps).rsqrt()
        return (weights * scale).float(), (norm.bias - mean * scale).float()


def _feed_forward(layer: Any, hidden: Tensor) -> Tensor:
    return layer.feed_forward.output_dense(layer.feed_forward.intermediate_dense(hidden, then_gelu=True))
