"""The two frozen encoders that the phoneme head reads: whisper-small's, and wav2vec2-base-960h's."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import layer_norm
from transformers import Wav2Vec2ForCTC

from evalkit.errors import ModelError
from evalkit.listeners.batches import long_enough
from evalkit.listeners.checkpoints import Checkpoint, find, load_pretrained, loading
from evalkit.listeners.layers.precision import float_type
from evalkit.listeners.panels import CI_MODEL
from evalkit.listeners.phonemes.head import (
    ENCODER_WIDTH,
    FEATURES,
    WAV2VEC2_LAYERS,
    WHISPER_FEATURES,
    WHISPER_LAYERS,
)
from evalkit.listeners.phonemes.wav2vec2 import Wav2Vec2
from evalkit.listeners.whisper.folding import SAMPLES_PER_FRAME, FoldPlan
from evalkit.listeners.whisper.listener import WhisperListener

WHISPER_FINGERPRINT = "ba79119d29ea128d"
"""The `encoder_fingerprint` of whisper-small, on which the head was trained."""
PLAN = FoldPlan(padding_frames=96)
"""The head always reads this folding, which is also the one that whisper-small normally decodes from."""
WAV2VEC2_LANGUAGE = "en"
"""wav2vec2-base-960h was trained on English alone, and adds nothing in other languages."""


class Encoders:
    def __init__(self, wav2vec2: Checkpoint, whispers: Iterable[WhisperListener] = ()) -> None:
        """Load the encoders. If one of `whispers` is whisper-small, it is shared, and its owner moves it."""
        shared = next((one for one in whispers if one.encoder_fingerprint == WHISPER_FINGERPRINT), None)
        self.whisper, self._owns_whisper = shared or WhisperListener(find(CI_MODEL)), shared is None
        if self.whisper.encoder_fingerprint != WHISPER_FINGERPRINT:
            raise ModelError(
                f"cannot use {CI_MODEL}: it is not the one that the phoneme head was trained on."
            )
        with loading(wav2vec2.name):
            self._model = load_pretrained(Wav2Vec2ForCTC, wav2vec2, dtype=torch.float32).eval()
        del self._model.wav2vec2.encoder.layers[max(WAV2VEC2_LAYERS) :]

    def gpu_bytes(self) -> int:
        own_bytes = sum(weights.nbytes for weights in self._model.parameters())
        return own_bytes + self.whisper.gpu_bytes() * self._owns_whisper

    def move(self, device: torch.device, precision: torch.dtype) -> None:
        if self._owns_whisper:
            self.whisper.move(device, precision)
        self._wav2vec2 = Wav2Vec2(self._model.to(device), normalises=True, precision=precision)
        self._device, self._float = device, float_type(precision)

    def features(self, clips: Sequence[np.ndarray], languages: Sequence[str]) -> tuple[Tensor, list[int]]:
        """Return the head's input for clips of at most 30 s, and each clip's number of frames.

        The input has shape (clip, frame, feature). Where wav2vec2 does not run, its features are zero.
        """
        clips = list(map(long_enough, clips))
        counts = [len(clip) // SAMPLES_PER_FRAME - 1 for clip in clips]
        features = torch.zeros(len(clips), max(counts), FEATURES, dtype=self._float, device=self._device)
        states = self.whisper.encoder.states(clips, PLAN, WHISPER_LAYERS)
        features[..., :WHISPER_FEATURES] = self._joined(states, max(counts))
        if rows := [row for row, language in enumerate(languages) if language == WAV2VEC2_LANGUAGE]:
            _, states, _ = self._wav2vec2([clips[row] for row in rows])
            count = max(counts[row] for row in rows)
            read = [states[layer - 1] for layer in WAV2VEC2_LAYERS]
            features[rows, :count, WHISPER_FEATURES:] = self._joined(read, count)
        return features, counts

    def _joined(self, states: Sequence[Tensor], count: int) -> Tensor:
        """Normalise the first `count` frames of each layer's state, and put the layers side by side."""
        normalised = [layer_norm(state[:, :count], (ENCODER_WIDTH,)).to(self._float) for state in states]
        return torch.cat(normalised, dim=2)
