"""Run a CTC model on batches of clips, so that each gets the output that it would get alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from evalkit.audio.speech import RATE
from evalkit.listeners.batches import Batcher, long_enough
from evalkit.listeners.phonemes.wav2vec2 import Wav2Vec2, is_plain_wav2vec2

BATCH_SECONDS = {"cpu": 16, "cuda": 480}


class CtcNetwork:
    """A model of another architecture than wav2vec2 is left whole, and hears one clip at a time."""

    def __init__(self, model: Any, extractor: Any) -> None:
        self.model, self._extractor = model, extractor
        self.precision = torch.float32
        self._batched: Wav2Vec2 | None = None
        self._batcher = Batcher(0)

    def move(self, device: torch.device, precision: torch.dtype) -> None:
        self.model.to(device)
        if is_plain_wav2vec2(self.model.config):
            self.precision = precision
            self._batched = Wav2Vec2(self.model, self._extractor.do_normalize, precision)
            self._batcher = Batcher(BATCH_SECONDS[device.type] * RATE)

    def listen(self, clips: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return each clip's log-probabilities, of shape (frame, token)."""
        padded = list(map(long_enough, clips))
        return self._batcher.map(self._listen, padded, list(map(len, padded)))

    def _listen(self, clips: Sequence[np.ndarray]) -> list[np.ndarray]:
        logits, counts = self._run(clips)
        padded = logits.log_softmax(-1).cpu().numpy()
        return [logp[:count] for logp, count in zip(padded, counts, strict=True)]

    def _run(self, clips: Sequence[np.ndarray]) -> tuple[Tensor, list[int]]:
        if self._batched:
            logits, _, counts = self._batched(clips)
            return logits, counts
        inputs = self._extractor(clips[0], sampling_rate=RATE, return_tensors="pt").to(self.model.device)
        logits = self.model(**inputs).logits
        return logits, [logits.shape[1]]
