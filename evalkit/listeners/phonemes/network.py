"""Running a CTC model on batches of clips, so that each gets the output that it would get alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from evalkit.audio.speech import RATE
from evalkit.listeners.batches import Batcher
from evalkit.listeners.phonemes.head import PhonemeHead, head_features
from evalkit.listeners.phonemes.wav2vec2 import Wav2Vec2, is_plain_wav2vec2
from evalkit.text.phone_set import HeadDesign

SHORTEST_SAMPLES = 1_600
BATCH_SECONDS = {"cpu": 16, "cuda": 480}

_Input = tuple[np.ndarray, HeadDesign]
"""A clip's samples, and the head for its language."""


class PhonemeNetwork(nn.Module):
    """A model of another architecture than wav2vec2 is left whole, and hears one clip at a time."""

    def __init__(self, model: Any, extractor: Any, heads: Sequence[PhonemeHead]) -> None:
        """Wrap a model. `heads` holds every language's head, or is empty if they do not fit the model."""
        super().__init__()
        self._model, self._extractor, self._heads = model, extractor, nn.ModuleList(heads)
        for module in list(model.modules()):
            if parametrize.is_parametrized(module, "weight"):  # Otherwise every pass normalises it.
                parametrize.remove_parametrizations(module, "weight")
        self.precision = torch.float32
        self._batched: Wav2Vec2 | None = None
        self._batcher = Batcher(0)

    def move(self, device: torch.device, precision: torch.dtype) -> None:
        self.to(device)
        if is_plain_wav2vec2(self._model.config):
            self.precision = precision
            self._batched = Wav2Vec2(self._model, self._extractor.do_normalize, precision)
            self._batcher = Batcher(BATCH_SECONDS[device.type] * RATE)

    def listen(self, clips: Sequence[_Input]) -> list[list[np.ndarray]]:
        """Return each clip's log-probabilities of the model's tokens, and then those of its head if any."""
        padded = [(_long_enough(clip), design) for clip, design in clips]
        return self._batcher.map(self._listen, padded, [len(clip) for clip, _ in padded])

    def _listen(self, clips: Sequence[_Input]) -> list[list[np.ndarray]]:
        logits, states, counts = self._run([clip for clip, _ in clips])
        model_logp = logits.log_softmax(-1).cpu().numpy()
        outputs = [[logp[:count]] for logp, count in zip(model_logp, counts, strict=True)]
        heads: dict[object, Any] = {head.design: head for head in self._heads}
        for row, ((_, design), count) in enumerate(zip(clips, counts, strict=True)) if heads else ():
            features = head_features(design, [state[row : row + 1, :count] for state in states])
            outputs[row].append(heads[design](features)[0].cpu().numpy())
        return outputs

    def _run(self, clips: Sequence[np.ndarray]) -> tuple[Tensor, list[Tensor], list[int]]:
        if self._batched:
            return self._batched(clips)
        inputs = self._extractor(clips[0], sampling_rate=RATE, return_tensors="pt").to(self._model.device)
        logits = self._model(**inputs).logits
        return logits, [], [logits.shape[1]]


def _long_enough(clip: np.ndarray) -> np.ndarray:
    return clip if len(clip) >= SHORTEST_SAMPLES else np.pad(clip, (0, SHORTEST_SAMPLES - len(clip)))
