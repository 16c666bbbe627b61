"""A speaker model for transformers, such as WavLMForXVector. It gives one embedding for a clip."""

from collections.abc import Sequence

import numpy as np
from torch import nn

from evalkit.audio.embeddings import pack, unit
from evalkit.audio.speech import RATE, Speech, split_at_pauses
from evalkit.listeners.checkpoints import Checkpoint
from evalkit.readings import VoiceReading, require_finite

LONGEST_S = 30.0
"""Attention's memory grows with the square of the length."""
TRAINING_HEAD = ("classifier.", "objective.")
"""These layers follow the embedding, and serve only to train it."""


class XVector(nn.Module):
    def __init__(self, checkpoint: Checkpoint) -> None:
        from transformers import AutoModelForAudioXVector

        from evalkit.listeners.pretrained import load_pretrained

        super().__init__()
        self.model, self._extractor = load_pretrained(AutoModelForAudioXVector, checkpoint, TRAINING_HEAD)

    def forward(self, speeches: Sequence[Speech]) -> list[VoiceReading]:
        return list(map(self._read, speeches))

    def _read(self, speech: Speech) -> VoiceReading:
        total = 0
        for piece in split_at_pauses(speech, LONGEST_S):
            inputs = self._extractor(piece.samples, sampling_rate=RATE, return_tensors="pt")
            embedding = self.model(**inputs.to(self.model.device)).embeddings[0]
            total = total + unit(embedding.cpu().numpy()) * piece.duration_s
        require_finite(total, "the speaker embedding")
        return VoiceReading(pack(np.asarray(total)), round(speech.duration_s, 2))
