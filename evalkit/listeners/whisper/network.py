"""Whisper's forward pass, for any set of encoder frames.

The libraries' own passes insist on 1,500 frames and take no attention bias, so they cannot fold.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad
from torchaudio.functional import melscale_fbanks

from evalkit.audio.speech import RATE
from evalkit.listeners.batches import on_device, padded_on
from evalkit.listeners.layers.builder import Builder, windows
from evalkit.listeners.layers.launching import launching
from evalkit.listeners.layers.precision import float_type, sum_type
from evalkit.listeners.whisper.blocks import DecoderBlock, EncoderBlock
from evalkit.listeners.whisper.folding import (
    FULL_WINDOW,
    SAMPLES_PER_FRAME,
    WINDOW_FRAMES,
    FoldPlan,
    frames_reached,
)

ENCODER_FRAMES = {"cpu": 800, "cuda": 64_000}
"""The encoder takes a batch this many frames at a time. A CPU is fastest while they fit its cache."""
FRAME_STEP = {"cpu": 1, "cuda": 8}
"""A batch is filled out to a multiple of this many frames, which a GPU's fast kernels need."""
LOGIT_ROWS = {"cpu": 64, "cuda": 2_048}
"""A row of logits takes 200 kB."""
COARSE = (torch.bfloat16, torch.int8)
EXACT_LOGITS = 16
"""These types round a logit by 0.1 nats or so, so this many of the highest are made again in float32."""
FFT_SAMPLES, HOP_SAMPLES = 400, 160
MEL_RANGE = 8.0
"""Whisper's spectrogram stops this many powers of ten below its clip's peak."""
KERNEL_FRAMES = 3


@dataclass(frozen=True, eq=False)
class Encoded:
    """The encoder's output for a batch of clips, and each frame's attention bias."""

    frames: Tensor
    bias: Tensor

    def select(self, clips: Sequence[int]) -> "Encoded":
        rows = on_device(self.frames.device, clips)
        return Encoded(self.frames[rows], self.bias[rows])


class WhisperNetwork:
    def __init__(self, builder: Builder) -> None:
        config, precision = builder.weights.config, builder.precision
        self.device, self.vocabulary_size = builder.device, int(config["vocab_size"])
        self._is_coarse = precision in COARSE
        self._float, self._sum = float_type(precision), sum_type(precision)
        bands = melscale_fbanks(
            FFT_SAMPLES // 2 + 1, 0, RATE / 2, config["num_mel_bins"], RATE, "slaney", "slaney"
        )
        self._mel_filters = bands.to(self.device)
        self._hann = torch.hann_window(FFT_SAMPLES, device=self.device)

        self._convolutions = [builder.in_floats().convolution(f"encoder.conv{number}") for number in (1, 2)]
        self._frame_positions = builder.tensor("encoder.positional_embedding")
        self._encoder = builder.each(EncoderBlock, _block_names("encoder", config["encoder_layers"]))
        self._encoder_norm = builder.norm("encoder.ln_post")

        # OpenAI's weights are float16 values, so they lose nothing.
        kind = torch.float16 if self._is_coarse else precision
        self._embeddings = builder.tensor("decoder.token_embedding.weight", kind)
        self._token_positions = builder.tensor("decoder.positional_embedding")
        self._decoder = builder.each(DecoderBlock, _block_names("decoder", config["decoder_layers"]))
        self._decoder_norm = builder.norm("decoder.ln")
        is_tied = config.get("tie_word_embeddings", True)
        self._output_weights = self._embeddings if is_tied else builder.tensor("proj_out.weight", kind)
        self._output = builder.linear("decoder.token_embedding" if is_tied else "proj_out", has_bias=False)

    def encode_and_measure(self, clip: np.ndarray) -> tuple[Encoded, np.ndarray]:
        """Encode the full window. Also return each frame's largest ratio of its norm to a layer's median."""
        layers = range(1, len(self._encoder))
        encoded, states = self.encode_with_states([clip], FULL_WINDOW, layers, WINDOW_FRAMES)
        norms = [state[0].float().norm(dim=-1) for state in states] or [torch.ones(WINDOW_FRAMES)]
        return encoded, torch.stack([norm / norm.median() for norm in norms]).amax(0).cpu().numpy()

    def encode(self, clips: Sequence[np.ndarray], plan: FoldPlan) -> Encoded:
        """Encode clips of at most 30 s in one pass."""
        return self.encode_with_states(clips, plan, (), 0)[0]

    def encode_with_states(
        self, clips: Sequence[np.ndarray], plan: FoldPlan, layers: Sequence[int], state_frames: int
    ) -> tuple[Encoded, list[Tensor]]:
        """Encode clips, and also return the hidden states after these layers, which count from 1.

        A clip's own frames come first in its row, followed by those that stand for the padding. Only the
        first `state_frames` of each state are returned.
        """
        counts = [self.frame_count(clip, plan) for clip in clips]
        at_once = max(ENCODER_FRAMES[self.device.type] // max(counts), 1)
        parts = []
        for start in range(0, len(clips), at_once):
            hidden, bias = self._embed(clips[start : start + at_once], plan)
            states, spare = [], max(counts) - hidden.shape[1]
            with launching(self.device):
                for number, block in enumerate(self._encoder, start=1):
                    hidden = block.feed_forward(block.attend(hidden, bias))
                    if number in layers:
                        states.append(pad(hidden, (0, 0, 0, state_frames - hidden.shape[1])))
            output = self._encoder_norm(hidden).to(self._float)
            parts.append((*states, pad(output, (0, 0, 0, spare)), pad(bias, (0, spare), value=-torch.inf)))
        *states, frames, bias = parts[0] if len(parts) == 1 else map(torch.cat, zip(*parts, strict=True))
        return Encoded(frames, bias), states

    def frame_count(self, clip: np.ndarray, plan: FoldPlan) -> int:
        """Return the number of frames that are computed for a clip."""
        count = len(plan.frames(frames_reached(len(clip)))[0])
        return count + -count % FRAME_STEP[self.device.type]

    def _embed(self, clips: Sequence[np.ndarray], plan: FoldPlan) -> tuple[Tensor, Tensor]:
        """Return each clip's kept frames before the first layer, and their attention bias.

        Before positions are added all padding frames are alike, but for the window's last. So the
        convolutions run over the longest clip, one plain padding frame and that last one.
        """
        reached = [frames_reached(len(clip)) for clip in clips]
        computed = min(max(reached) + 2, WINDOW_FRAMES)
        frames = self._log_mel(clips, computed * SAMPLES_PER_FRAME)
        for convolution, stride in zip(self._convolutions, (1, 2), strict=True):
            frames = convolution(windows(pad(frames, (0, 0, 1, 1)), KERNEL_FRAMES, stride), then_gelu=True)
        table = np.zeros((2, len(clips), self.frame_count(max(clips, key=len), plan)), dtype=np.int64)
        for row, (kept, counts) in enumerate(map(plan.frames, reached)):
            table[0, row, : len(kept)], table[1, row, : len(kept)] = kept, counts
        positions, stands_for = on_device(self.device, table)
        source = torch.where(positions == WINDOW_FRAMES - 1, computed - 1, positions.clamp(max=computed - 2))
        rows = torch.arange(len(clips), device=self.device)[:, None]
        embedded = frames[rows, source].to(self._sum) + self._frame_positions[positions]
        # A frame that only fills out the batch stands for none, so nothing attends to it.
        return embedded, stands_for.log().to(self._float)[:, None, None, :]

    def _log_mel(self, clips: Sequence[np.ndarray], samples: int) -> Tensor:
        """Compute the start of Whisper's spectrogram, of shape (clip, frame, band)."""
        waves = padded_on(self.device, clips, samples)
        transform = torch.stft(waves, FFT_SAMPLES, HOP_SAMPLES, window=self._hann, return_complex=True)
        spectra = transform.mT[:, :-1]
        power = spectra.real.square() + spectra.imag.square()
        mel = (power @ self._mel_filters).clamp(min=1e-10).log10()
        return (mel.maximum(mel.amax((1, 2), keepdim=True) - MEL_RANGE) / 4 + 1).to(self._float)

    def empty_cache(self, rows: int) -> tuple[Tensor, Tensor]:
        """Make tensors with room for no tokens yet: one for keys and values, and one for final states.

        Their shapes are (layer, row, token, 2 * width) and (row, token, width).
        """
        width = self._embeddings.shape[1]
        cache = torch.zeros(len(self._decoder), rows, 0, 2 * width, dtype=self._float, device=self.device)
        return cache, cache.new_zeros(rows, 0, width, dtype=self._sum)

    def decode(
        self, tokens: Tensor, visible: Tensor, audio: Encoded, with_past: Sequence[Callable[[Tensor], Tensor]]
    ) -> Tensor:
        """Return the hidden states of one row of tokens for each clip.

        `with_past` has a function for each layer, which adds the earlier keys and values to the new ones.
        `visible[row, i, j]` says whether token i follows or is the j-th of all those.
        """
        with launching(self.device):
            # What only fills out a row may lie beyond the last position.
            positions = (visible.sum(-1) - 1).clamp(max=len(self._token_positions) - 1)
            hidden = self._embeddings[tokens].to(self._sum) + self._token_positions[positions]
            bias = visible.to(self._float).log()[:, None]
            for block, with_own_past in zip(self._decoder, with_past, strict=True):
                hidden = block.attend(hidden, bias, with_own_past)
                hidden = block.feed_forward(block.attend_to_audio(hidden, audio.frames, audio.bias))
            return self._decoder_norm(hidden)

    def logits(self, hidden: Tensor) -> Tensor:
        logits = self._output(hidden).float()
        if self._is_coarse:
            best = logits.topk(EXACT_LOGITS, sorted=False).indices
            logits.scatter_(-1, best, (self._output_weights[best].float() * hidden[..., None, :]).sum(-1))
        return logits

    def few_logits(self, hidden: Tensor, tokens: slice) -> Tensor:
        return hidden @ self._output_weights[tokens].T.to(hidden.dtype)


def _block_names(half: str, count: int) -> list[str]:
    return [f"{half}.blocks.{number}" for number in range(count)]
