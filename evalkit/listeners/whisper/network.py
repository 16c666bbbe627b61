"""Whisper's forward pass over the weights of a transformers checkpoint, for any set of encoder frames.

transformers' own forward pass insists on 1,500 frames and takes no attention bias, so it cannot fold.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu, pad
from transformers import WhisperFeatureExtractor

from evalkit.listeners.batches import padded_on
from evalkit.listeners.layers.attention import self_attention
from evalkit.listeners.layers.linear import make_linear
from evalkit.listeners.layers.precision import float_type, use_precision
from evalkit.listeners.whisper.folding import (
    FULL_WINDOW,
    SAMPLES_PER_FRAME,
    WINDOW_FRAMES,
    FoldPlan,
    frames_reached,
)

ENCODER_FRAMES = {"cpu": 800, "cuda": 32_000}
"""The encoder takes a batch this many frames at a time. A CPU is fastest while they fit its cache."""
FRAME_STEP = {"cpu": 1, "cuda": 8}
"""A batch is filled out to a multiple of this many frames, which a GPU's fast kernels need."""
LOGIT_ROWS = {"cpu": 64, "cuda": 1_024}
"""A row of logits takes 200 kB."""
COARSE = (torch.bfloat16, torch.int8)
EXACT_LOGITS = 16
"""These types round a logit by 0.1 nats or so, so this many of the highest are made again in float32."""
MEL_RANGE = 8.0
"""Whisper's spectrogram stops this many powers of ten below its clip's peak."""

_READ_AS_WEIGHTS = ("encoder_attn.k_proj", "encoder_attn.v_proj")

KeysValues = tuple[Tensor, Tensor]


@dataclass(frozen=True)
class Encoded:
    """The encoder's output for a batch of clips, and each frame's attention bias."""

    frames: Tensor
    bias: Tensor

    def select(self, clips: Sequence[int]) -> "Encoded":
        return Encoded(self.frames[list(clips)], self.bias[list(clips)])


@dataclass
class Past:
    """The tokens so far, and the decoder's own keys and values for them."""

    tokens: Tensor
    is_kept: Tensor
    """False for a token that was taken back. Rows take back different numbers, which leaves holes."""
    layers: dict[int, KeysValues] = field(default_factory=dict)

    @classmethod
    def empty(cls, rows: int, device: torch.device) -> "Past":
        tokens = torch.zeros(rows, 0, dtype=torch.long, device=device)
        return cls(tokens, tokens.bool())

    def extend(self, tokens: Tensor) -> Tensor:
        """Add tokens, and return their attention mask."""
        start = self.tokens.shape[1]
        self.tokens = torch.cat([self.tokens, tokens], dim=1)
        self.is_kept = torch.cat([self.is_kept, torch.ones_like(tokens, dtype=torch.bool)], dim=1)
        return self.is_kept[:, None].expand(-1, tokens.shape[1], -1).tril(start)

    def remember(self, layer: int, keys: Tensor, values: Tensor) -> KeysValues:
        if start := self.tokens.shape[1] - keys.shape[2]:
            keys = torch.cat([self.layers[layer][0][:, :, :start], keys], dim=2)
            values = torch.cat([self.layers[layer][1][:, :, :start], values], dim=2)
        self.layers[layer] = keys, values
        return keys, values

    def take_back(self, counts: Sequence[int]) -> None:
        """Forget so many of each row's last tokens."""
        ends = self.tokens.shape[1] - np.array(counts)
        kept = torch.from_numpy(np.arange(length := ends.max()) < ends[:, None]).to(self.is_kept.device)
        self.tokens, self.is_kept = self.tokens[:, :length], self.is_kept[:, :length] & kept

    def keep(self, rows: Tensor) -> None:
        self.tokens, self.is_kept = self.tokens[rows], self.is_kept[rows]
        self.layers = {i: (keys[rows], values[rows]) for i, (keys, values) in self.layers.items()}


class WhisperNetwork:
    def __init__(self, model: Any, precision: torch.dtype) -> None:
        """Take over the model's layers. In bfloat16 or int8, the model cannot run by itself afterwards."""
        self._encoder = model.model.encoder
        self._decoder = model.model.decoder
        self.device: torch.device = model.device
        self._precision, self._float = precision, float_type(precision)
        use_precision(self._decoder, precision, keep=_READ_AS_WEIGHTS)
        if precision in COARSE:  # OpenAI's weights are float16 values, so they lose nothing.
            self._decoder.embed_tokens.half()
        use_precision(self._encoder, precision)
        if precision == torch.float16:  # As Whisper was trained: sums and norms too.
            model.half()
        self._embeddings: Tensor = model.proj_out.weight
        self._output = make_linear(self._embeddings, None, precision, torch.float32)
        self._extractor = WhisperFeatureExtractor(feature_size=model.config.num_mel_bins)
        self._mel_filters = torch.from_numpy(self._extractor.mel_filters.T).to(self.device, torch.float32)
        self._hann = torch.hann_window(self._extractor.n_fft, device=self.device)

    def encode_and_measure(self, clip: np.ndarray) -> tuple[Encoded, np.ndarray]:
        """Encode the full window. Also return each frame's largest ratio of its norm to a layer's median."""
        norms: list[Tensor] = []
        with ExitStack() as hooks:
            for layer in self._encoder.layers:
                hooks.enter_context(
                    layer.final_layer_norm.register_forward_pre_hook(
                        lambda _, inputs: norms.append(inputs[0][0].float().norm(dim=-1))
                    )
                )
            encoded = self.encode([clip], FULL_WINDOW)
        return encoded, torch.stack([norm / norm.median() for norm in norms]).amax(0).cpu().numpy()

    def encode(self, clips: Sequence[np.ndarray], plan: FoldPlan) -> Encoded:
        """Encode clips of at most 30 s in one pass."""
        return self.encode_with_states(clips, plan, ())[0]

    def encode_with_states(
        self, clips: Sequence[np.ndarray], plan: FoldPlan, layers: Sequence[int]
    ) -> tuple[Encoded, list[Tensor]]:
        """Encode clips, and also return the hidden states after these layers, which count from 1.

        A clip's own frames come first in its row, followed by those that stand for the padding.
        """
        embedded, bias, counts = self._embed(clips, plan)
        rows = max(ENCODER_FRAMES[self.device.type] // max(counts), 1)
        outputs = []
        for start in range(0, len(clips), rows):
            count = max(counts[start : start + rows])
            hidden, part = embedded[start : start + rows, :count], bias[start : start + rows, ..., :count]
            # CUDA's attention kernels crash on a view that starts unaligned.
            part_bias = None if plan == FULL_WINDOW and part.dtype != torch.bfloat16 else part.clone()
            states = []
            for number, layer in enumerate(self._encoder.layers, start=1):
                hidden = hidden + self_attention(
                    layer.self_attn, layer.self_attn_layer_norm(hidden), part_bias
                )
                hidden = _feed_forward(layer, hidden)
                if number in layers:
                    states.append(hidden)
            states.append(self._encoder.layer_norm(hidden).to(self._float))
            outputs.append([pad(state, (0, 0, 0, max(counts) - count)) for state in states])
        *states, frames = map(torch.cat, zip(*outputs, strict=True))
        return Encoded(frames, bias), states

    def frame_count(self, clip: np.ndarray, plan: FoldPlan) -> int:
        """Return the number of frames that are computed for a clip."""
        count = len(plan.frames(frames_reached(len(clip)))[0])
        return min(count + -count % FRAME_STEP[self.device.type], WINDOW_FRAMES)

    def _embed(self, clips: Sequence[np.ndarray], plan: FoldPlan) -> tuple[Tensor, Tensor, list[int]]:
        """Return each clip's kept frames before the first layer, their attention bias, and their number.

        Before positions are added all padding frames are alike, but for the window's last. So the
        convolutions run over the longest clip, one plain padding frame and that last one.
        """
        reached = [frames_reached(len(clip)) for clip in clips]
        computed = min(max(reached) + 2, WINDOW_FRAMES)
        mel = self._log_mel(clips, computed * SAMPLES_PER_FRAME)
        frames = gelu(self._encoder.conv2(gelu(self._encoder.conv1(mel)))).transpose(1, 2)
        kept = [plan.frames(count) for count in reached]
        sizes = [self.frame_count(clip, plan) for clip in clips]
        table = np.zeros((2, len(clips), max(sizes)), dtype=np.int64)
        for row, (kept_positions, counts) in enumerate(kept):
            table[:, row, : len(kept_positions)] = kept_positions, counts
        positions, stands_for = torch.from_numpy(table).to(self.device)
        source = torch.where(positions == WINDOW_FRAMES - 1, computed - 1, positions.clamp(max=computed - 2))
        rows = torch.arange(len(clips), device=self.device)[:, None]
        embedded = frames[rows, source] + self._encoder.embed_positions.weight[positions]
        # A frame that only fills out the batch stands for none, so nothing attends to it.
        return embedded, stands_for.log().to(self._float)[:, None, None, :], sizes

    def _log_mel(self, clips: Sequence[np.ndarray], samples: int) -> Tensor:
        """Compute the start of Whisper's spectrogram on the device. transformers' extractor uses the CPU."""
        waves, hop = padded_on(self.device, clips, samples), self._extractor.hop_length
        spectra = torch.stft(waves, len(self._hann), hop, window=self._hann, return_complex=True)[..., :-1]
        mel = (self._mel_filters @ spectra.abs().square().contiguous()).clamp(min=1e-10).log10()
        return (mel.maximum(mel.amax((1, 2), keepdim=True) - MEL_RANGE) / 4 + 1).to(self._float)

    def decode(
        self, tokens: Tensor, audio: Encoded, past: Past | None = None, visible: Tensor | None = None
    ) -> Tensor:
        """Return the hidden states of one row of tokens for each clip.

        The tokens follow those of `past`, and are added to it. Alternatively a row is a tree of texts, and
        `visible[row, i, j]` says whether token i follows or is token j.
        """
        if visible is None:
            visible = (past or Past.empty(len(tokens), self.device)).extend(tokens)
        positions = self._decoder.embed_positions.weight
        # What only fills out a row may lie beyond the last position.
        hidden = self._decoder.embed_tokens(tokens) + positions[visible.sum(-1).clamp(max=len(positions)) - 1]
        for i, layer in enumerate(self._decoder.layers):
            remember = partial(past.remember, i) if past else None
            normed = layer.self_attn_layer_norm(hidden)
            hidden = hidden + self_attention(layer.self_attn, normed, visible[:, None], remember)
            hidden = hidden + _attend_to_audio(
                layer.encoder_attn, layer.encoder_attn_layer_norm(hidden), audio
            )
            hidden = _feed_forward(layer, hidden)
        return self._decoder.layer_norm(hidden)

    def logits(self, hidden: Tensor) -> Tensor:
        logits = self._output(hidden)
        if self._precision in COARSE:
            best = logits.topk(EXACT_LOGITS, sorted=False).indices
            logits.scatter_(-1, best, (self._embeddings[best] * hidden[..., None, :]).sum(-1))
        return logits

    def few_logits(self, hidden: Tensor, tokens: slice) -> Tensor:
        return hidden @ self._embeddings[tokens].T.to(hidden.dtype)


def _attend_to_audio(attention: Any, hidden: Tensor, audio: Encoded) -> Tensor:
    """Apply cross-attention without ever computing the frames' keys and values.

    The key projection is applied to the queries instead, and the value projection to the mixed frames. The
    result is the same. But tokens are far fewer than frames, and every layer reads the one small tensor,
    where large-v3's keys and values would take 64 times its memory.
    """
    heads, width = attention.num_heads, hidden.shape[2]
    to_keys, to_values = (
        layer.weight.view(heads, -1, width) for layer in (attention.k_proj, attention.v_proj)
    )
    queries = attention.q_proj(hidden).unflatten(2, (heads, -1)) * (width // heads) ** -0.5
    wide = queries.new_empty(*queries.shape[:3], width)  # einsum would make it by heads, and copy it.
    torch.bmm(queries.flatten(0, 1).transpose(0, 1), to_keys, out=wide.flatten(0, 1).transpose(0, 1))
    weights = torch.baddbmm(audio.bias[:, 0], wide.flatten(1, 2), audio.frames.mT).softmax(-1)
    mixed = (weights @ audio.frames).unflatten(1, (-1, heads))
    return attention.out_proj(
        torch.einsum("bthw,hdw->bthd", mixed, to_values).flatten(2) + attention.v_proj.bias
    )


def _feed_forward(layer: Any, hidden: Tensor) -> Tensor:
    return hidden + layer.fc2(layer.fc1(layer.final_layer_norm(hidden), then_gelu=True))
