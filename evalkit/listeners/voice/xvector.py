"""A speaker model for transformers, such as WavLMForXVector. It gives one embedding for a clip."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from evalkit.audio.embeddings import pack, unit
from evalkit.audio.speech import RATE, Speech, split_at_pauses
from evalkit.errors import ModelError
from evalkit.listeners.checkpoints import Checkpoint
from evalkit.readings import VoiceReading

LONGEST_S = 30.0
"""Attention's memory grows with the square of the length."""


class XVector(nn.Module):
    def __init__(self, checkpoint: Checkpoint) -> None:
        from transformers import AutoFeatureExtractor, AutoModelForAudioXVector

        super().__init__()
        name, revision = checkpoint.name, checkpoint.hub_revision
        self.model, report = AutoModelForAudioXVector.from_pretrained(
            name, revision=revision, dtype=torch.float32, output_loading_info=True
        )
        if any(key.startswith(("tdnn.", "feature_extractor.")) for key in report["missing_keys"]):
            raise ModelError(f"cannot load {name}: it has no x-vector head. Name a speaker model.")
        self._extractor = AutoFeatureExtractor.from_pretrained(name, revision=revision)

    def forward(self, speeches: Sequence[Speech]) -> list[VoiceReading]:
        return list(map(self._read, speeches))

    def _read(self, speech: Speech) -> VoiceReading:
        total = 0
        for piece in split_at_pauses(speech, LONGEST_S):
            inputs = self._extractor(piece.samples, sampling_rate=RATE, return_tensors="pt")
            embedding = self.model(**inputs.to(self.model.device)).embeddings[0]
            total = total + unit(embedding.cpu().numpy()) * piece.duration_s
        return VoiceReading(pack(np.asarray(total)), round(speech.duration_s, 2))
