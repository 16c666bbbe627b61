"""The two frozen encoders that the phoneme head reads: whisper-small's, and wav2vec2-base-960h's."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import layer_norm

from evalkit.audio.speech import Speech
from evalkit.errors import ModelError
from evalkit.listeners.batches import long_enough, on_device
from evalkit.listeners.checkpoints import Checkpoint, find
from evalkit.listeners.layers.builder import Builder
from evalkit.listeners.layers.precision import float_type
from evalkit.listeners.panels import CI_MODEL
from evalkit.listeners.phonemes.head import (
    ENCODER_WIDTH,
    FEATURES,
    WAV2VEC2_LAYERS,
    WHISPER_LAYERS,
)
from evalkit.listeners.phonemes.wav2vec2 import Wav2Vec2
from evalkit.listeners.weights import open_weights
from evalkit.listeners.whisper.folding import SAMPLES_PER_FRAME, FoldPlan
from evalkit.listeners.whisper.listener import WhisperListener

WHISPER_FINGERPRINT = "3538cdef83b3c1b1"
"""The `encoder_fingerprint` of whisper-small, on which the head was trained."""
PLAN = FoldPlan(padding_frames=96)
"""The head always reads this folding, which is also the one that whisper-small normally decodes from."""
WAV2VEC2_LANGUAGE = "en"
"""wav2vec2-base-960h was trained on English alone, and adds nothing in other languages."""


class Encoders:
    def __init__(self, wav2vec2: Checkpoint, whispers: Iterable[WhisperListener] = ()) -> None:
        """Load the encoders. If one of `whispers` is whisper-small, it is shared, and its owner moves it."""
        by_size = sorted(whispers, key=WhisperListener.gpu_bytes)  # A larger one then needs no fingerprint.
        shared = next((one for one in by_size if one.encoder_fingerprint == WHISPER_FINGERPRINT), None)
        self.whisper, self._owns_whisper = shared or WhisperListener(find(CI_MODEL)), shared is None
        if self.whisper.encoder_fingerprint != WHISPER_FINGERPRINT:
            raise ModelError(
                f"cannot use {CI_MODEL}: it is not the one that the phoneme head was trained on."
            )
        self._weights = open_weights(wav2vec2)

    def gpu_bytes(self) -> int:
        return self._weights.gpu_bytes + self.whisper.gpu_bytes() * self._owns_whisper

    def move(self, device: torch.device, precision: torch.dtype) -> None:
        if self._owns_whisper:
            self.whisper.move(device, precision)
        self._wav2vec2 = Wav2Vec2(Builder(self._weights, device, precision), depth=max(WAV2VEC2_LAYERS))
        self._device, self._float = device, float_type(precision)

    def features(self, speeches: Sequence[Speech], languages: Sequence[str]) -> tuple[Tensor, list[int]]:
        """Return the head's input for clips of at most 30 s, and each clip's number of frames.

        The input has shape (clip, frame, feature). Where wav2vec2 does not run, its features are zero.
        """
        speeches = list(map(long_enough, speeches))
        counts = [len(speech.samples) // SAMPLES_PER_FRAME - 1 for speech in speeches]
        features = torch.zeros(len(speeches), max(counts), FEATURES, dtype=self._float, device=self._device)
        by_layer = features.split(ENCODER_WIDTH, dim=2)
        for place, state in enumerate(
            self.whisper.encoder.states(speeches, PLAN, WHISPER_LAYERS, max(counts))
        ):
            by_layer[place][:] = layer_norm(state, (ENCODER_WIDTH,))
        if rows := [row for row, language in enumerate(languages) if language == WAV2VEC2_LANGUAGE]:
            states, _ = self._wav2vec2([speeches[row].samples for row in rows], WAV2VEC2_LAYERS)
            count, english = max(counts[row] for row in rows), on_device(self._device, rows)
            for place, state in enumerate(states, len(WHISPER_LAYERS)):
                normalised = layer_norm(state[:, :count], (ENCODER_WIDTH,))
                by_layer[place][english, :count] = normalised.to(self._float)
        return features, counts
