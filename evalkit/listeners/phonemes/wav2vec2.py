"""wav2vec2's forward pass, in batches that change no output.

transformers' own may normalise its first convolution across time, and then padding changes it, masked or not.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu, pad

from evalkit.listeners.batches import on_device, padded_on
from evalkit.listeners.layers.builder import Builder, windows
from evalkit.listeners.layers.launching import launching
from evalkit.listeners.layers.precision import float_type, sum_type

BLOCK_FRAMES = 8
"""The convolutions take the clips in blocks of this many output frames, so that their shapes are few."""
BLOCKS_AT_ONCE = {"cpu": 8, "cuda": 1_024}
"""A CPU is fastest while they fit its cache."""
GROUP_NORM_EPS = 1e-5
POSITION_HOP = 64
"""Each block of the convolution over positions gives this many frames, which is enough for one word."""

_CONVOLUTIONS, _ENCODER = "wav2vec2.feature_extractor.conv_layers", "wav2vec2.encoder"
_WEIGHT_NORM_NAMES = (
    ("parametrizations.weight.original0", "weight_g"),
    ("parametrizations.weight.original1", "weight_v"),
)


def is_plain_wav2vec2(config: Mapping[str, Any]) -> bool:
    return (
        config.get("model_type") == "wav2vec2"
        and not (config.get("add_adapter") or config.get("adapter_attn_dim"))
        and config.get("hidden_act") == config.get("feat_extract_activation") == "gelu"
    )


class Wav2Vec2:
    def __init__(self, builder: Builder, depth: int, normalises: bool = True) -> None:
        """Load the first `depth` layers. If it `normalises`, each clip gets zero mean and unit variance."""
        config, eps = builder.weights.config, builder.weights.config["layer_norm_eps"]
        self._device, self._float = builder.device, float_type(builder.precision)
        self._norms_first = config["do_stable_layer_norm"]
        self._features = _Features(builder, normalises)
        self._feature_norm = builder.norm("wav2vec2.feature_projection.layer_norm", eps)
        self._project = builder.linear("wav2vec2.feature_projection.projection")
        self._positions = _Positions(builder)
        self._norm = builder.norm(f"{_ENCODER}.layer_norm", eps)
        self._blocks = builder.each(_Block, [f"{_ENCODER}.layers.{number}" for number in range(depth)])

    def __call__(self, clips: Sequence[np.ndarray], layers: Sequence[int]) -> tuple[list[Tensor], list[int]]:
        """Return the hidden states after these layers, which count from 1, and each clip's frame count."""
        features, counts = self._features(clips)
        real = on_device(self._device, np.arange(max(counts)) < np.array(counts)[:, None])
        with launching(self._device):
            hidden = self._project(self._feature_norm(features)).to(features.dtype) * real[..., None]
            hidden = hidden + self._positions(hidden)
            hidden = hidden if self._norms_first else self._norm(hidden)
            bias, states = real.to(self._float).log()[:, None, None, :], []
            for number, block in enumerate(self._blocks, start=1):
                hidden = block(hidden, bias)
                if number in layers:
                    states.append(hidden)
        return states, counts

    def output(self, last_state: Tensor) -> Tensor:
        """Return what a CTC layer reads, given the state after the last layer."""
        return self._norm(last_state) if self._norms_first else last_state


class _Block:
    def __init__(self, builder: Builder, name: str) -> None:
        config = builder.weights.config
        projections = (f"{name}.attention.{part}_proj" for part in ("q", "k", "v", "out"))
        attention = builder.self_attention(projections, config["num_attention_heads"])
        inner, outer = (f"{name}.feed_forward.{part}_dense" for part in ("intermediate", "output"))
        self._attention, self._feed_forward = attention, builder.feed_forward(inner, outer)
        self._norm = builder.norm(f"{name}.layer_norm", config["layer_norm_eps"])
        self._final_norm = builder.norm(f"{name}.final_layer_norm", config["layer_norm_eps"])
        self._norms_first = config["do_stable_layer_norm"]

    def __call__(self, hidden: Tensor, bias: Tensor) -> Tensor:
        if self._norms_first:
            hidden = hidden + self._attention(self._norm(hidden), bias).to(hidden.dtype)
            return hidden + self._feed_forward(self._final_norm(hidden)).to(hidden.dtype)
        hidden = self._norm(hidden + self._attention(hidden, bias).to(hidden.dtype))
        return self._final_norm(hidden + self._feed_forward(hidden).to(hidden.dtype))


class _Positions:
    """A wide convolution in groups. It runs as a product of spectra, since a GPU's own kernel is slow.

    The transforms are real matrices, because a CPU is slow at complex products, and at rearranging an FFT's
    output for them. Letters name the axes: g for the group, f for the frequency, and r and s for the real or
    imaginary part of the input's and the weights' spectra.
    """

    def __init__(self, builder: Builder) -> None:
        weights, name = builder.weights.renamed(_WEIGHT_NORM_NAMES), f"{_ENCODER}.pos_conv_embed.conv"
        self._kernel = weights.config["num_conv_pos_embeddings"]
        self._groups = weights.config["num_conv_pos_embedding_groups"]
        self._span = span = self._kernel + POSITION_HOP
        lengths, directions = weights[f"{name}.weight_g"].float(), weights[f"{name}.weight_v"].float()
        weight = directions * (lengths / directions.square().sum((0, 1), keepdim=True).sqrt())
        spectra = torch.fft.rfft(weight.unflatten(0, (self._groups, -1)), span).conj_physical()
        forward = torch.view_as_real(torch.fft.rfft(torch.eye(span), norm="ortho")).flatten(1).T
        units = torch.eye(span // 2 + 1)[:, None] * torch.tensor([[1, 1j], [1j, -1]])[:, None, :, None]
        backward = torch.fft.irfft(units, span, norm="ortho")[..., :POSITION_HOP].flatten(0, 2).T
        # Their shapes are (f * r, frame), (g, s, f, input, output) and (frame, s * f * r).
        self._forward, self._spectra, self._backward = (
            matrix.to(builder.device, float_type(builder.precision)).contiguous()
            for matrix in (forward, torch.view_as_real(spectra).permute(0, 4, 3, 2, 1), backward)
        )
        self._bias = builder.tensor(f"{name}.bias", torch.float32)

    def __call__(self, hidden: Tensor) -> Tensor:
        """Convolve overlapping blocks of frames, and keep the part of each that did not wrap round."""
        (clips, count, width), groups = hidden.shape, self._groups
        before, after = self._kernel // 2, self._kernel - self._kernel // 2 + -count % POSITION_HOP
        whole = pad(hidden.to(self._forward.dtype), (0, 0, before, after)).unflatten(2, (groups, -1))
        blocks = whole.unfold(1, self._span, POSITION_HOP).permute(2, 4, 0, 1, 3).flatten(2)
        spectra = torch.bmm(self._forward.expand(groups, -1, -1), blocks)
        products = spectra.view(groups, 1, self._spectra.shape[2], -1, width // groups) @ self._spectra
        mixed = torch.bmm(self._backward.expand(groups, -1, -1), products.view(groups, -1, blocks.shape[2]))
        frames = mixed.unflatten(2, (clips, -1, width // groups)).permute(2, 3, 1, 0, 4)
        return gelu(frames.reshape(clips, -1, width)[:, :count] + self._bias).to(hidden.dtype)


class _Features:
    """The convolutions that turn samples into frames. Each runs as a linear layer."""

    def __init__(self, builder: Builder, normalises: bool) -> None:
        config, first = builder.weights.config, f"{_CONVOLUTIONS}.0"
        self._device, self._normalises = builder.device, normalises
        self._float, self._sum = float_type(builder.precision), sum_type(builder.precision)
        self._shapes = list(zip(config["conv_kernel"], config["conv_stride"], strict=True))
        self._hop, self._reach, self._width = 1, 1, config["conv_dim"][-1]
        for kernel, stride in self._shapes:
            self._hop, self._reach = self._hop * stride, self._reach + (kernel - 1) * self._hop
        names = [f"{_CONVOLUTIONS}.{depth}" for depth in range(len(self._shapes))]
        has_bias = config["conv_bias"]
        self._first_weight = builder.tensor(f"{first}.conv.weight", torch.float32)[:, 0].T
        self._first_bias = torch.zeros_like(self._first_weight[0])
        if has_bias:
            self._first_bias = builder.tensor(f"{first}.conv.bias", torch.float32)
        self._later = [builder.convolution(f"{name}.conv", has_bias) for name in names[1:]]
        self._norms = [
            builder.norm(f"{name}.layer_norm") for name in names if config["feat_extract_norm"] == "layer"
        ]
        self._first_norm = [
            builder.tensor(f"{first}.layer_norm.{part}", torch.float32) for part in ("weight", "bias")
        ]

    def __call__(self, clips: Sequence[np.ndarray]) -> tuple[Tensor, list[int]]:
        """Return features of shape (clip, frame, channel), and each clip's number of frames."""
        lengths = np.array([len(clip) for clip in clips])
        counts = (lengths - self._reach) // self._hop + 1
        step, blocks = BLOCK_FRAMES * self._hop, -(-counts // BLOCK_FRAMES)
        waves = padded_on(self._device, clips, blocks.max() * step + self._reach)
        if self._normalises:
            waves = _normalised(waves, on_device(self._device, lengths[:, None]))
        weights, biases = self._first_layers(waves, lengths)
        pieces = waves.unfold(1, step + self._reach - self._hop, step)
        wanted = on_device(self._device, np.argwhere(np.arange(blocks.max()) < blocks[:, None]))
        frames = waves.new_zeros(*pieces.shape[:2], BLOCK_FRAMES, self._width, dtype=self._sum)
        for part in wanted.split(BLOCKS_AT_ONCE[self._device.type]):
            rows, places = part.T
            samples = windows(pieces[rows, places, :, None], *self._shapes[0])
            frames[rows, places] = self._convolve(torch.baddbmm(biases[rows], samples, weights[rows]))
        return frames.flatten(1, 2)[:, : counts.max()], counts.tolist()

    def _convolve(self, first_output: Tensor) -> Tensor:
        norms = self._norms
        hidden = gelu(norms[0](first_output.to(self._sum)) if norms else first_output.to(self._float))
        for depth, layer in enumerate(self._later, start=1):
            rows = windows(hidden, *self._shapes[depth])
            hidden = gelu(norms[depth](layer(rows).to(self._sum))) if norms else layer(rows, then_gelu=True)
        return hidden.to(self._sum)

    def _first_layers(self, waves: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
        """Return weights and a bias for each clip's first convolution that include any norm across time.

        The mean and variance of a linear layer's output follow from those of its few inputs.
        """
        weights = self._first_weight.expand(len(waves), -1, -1)
        if self._norms:
            return weights, self._first_bias.expand(len(waves), 1, -1)
        (kernel, stride), (gain, shift) = self._shapes[0], self._first_norm
        inputs = windows(waves[..., None].double(), kernel, stride)
        counts = on_device(self._device, (lengths[:, None, None] - kernel) // stride + 1)
        inputs = inputs * (torch.arange(inputs.shape[1], device=self._device)[:, None] < counts)
        weights = weights.double()
        mean = inputs.sum(1, keepdim=True) / counts @ weights
        variance = (inputs.mT @ inputs / counts @ weights * weights).sum(1, keepdim=True) - mean**2
        scale = gain * (variance + GROUP_NORM_EPS).rsqrt()
        return (weights * scale).float(), (shift - mean * scale).float()


def _normalised(waves: Tensor, lengths: Tensor) -> Tensor:
    """Give each row zero mean and unit variance over its own length, and leave its padding zero."""
    is_real = torch.arange(waves.shape[1], device=waves.device) < lengths
    centred = (waves - waves.sum(1, keepdim=True) / lengths) * is_real
    return centred * (centred.square().sum(1, keepdim=True) / lengths + 1e-7).rsqrt()
