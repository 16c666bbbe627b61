"""Run a CTC model on clips, so that each gets the output that it would get alone."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import linear

from evalkit.audio.speech import RATE, Speech
from evalkit.listeners.batches import Batcher, long_enough
from evalkit.listeners.checkpoints import Checkpoint
from evalkit.listeners.layers.builder import Builder
from evalkit.listeners.phonemes.wav2vec2 import Wav2Vec2, is_plain_wav2vec2
from evalkit.listeners.weights import open_weights, read_settings

BATCH_SECONDS = {"cpu": 16, "cuda": 480}


def open_ctc_network(checkpoint: Checkpoint) -> "BatchedWav2Vec2 | OtherCtcModel":
    """Open a model. Its `listen` gives each clip's log-probabilities, of shape (frame, token)."""
    return (BatchedWav2Vec2 if is_plain_wav2vec2(read_settings(checkpoint)) else OtherCtcModel)(checkpoint)


class BatchedWav2Vec2:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._weights = open_weights(checkpoint)
        self._normalises = read_settings(checkpoint, "preprocessor_config.json").get("do_normalize", True)

    def gpu_bytes(self) -> int:
        return self._weights.gpu_bytes

    def move(self, device: torch.device, precision: torch.dtype) -> None:
        builder, self.precision = Builder(self._weights, device, precision), precision
        self._depth = self._weights.config["num_hidden_layers"]
        self._network = Wav2Vec2(builder, self._depth, self._normalises)
        self._output = [builder.tensor(f"lm_head.{part}", torch.float32) for part in ("weight", "bias")]
        self._batcher = Batcher(BATCH_SECONDS[device.type] * RATE)

    def listen(self, speeches: Sequence[Speech]) -> list[np.ndarray]:
        clips = [long_enough(speech).samples for speech in speeches]
        return self._batcher.map(self._listen, clips, list(map(len, clips)))

    def _listen(self, clips: Sequence[np.ndarray]) -> list[np.ndarray]:
        (state,), counts = self._network(clips, [self._depth])
        padded = linear(self._network.output(state).float(), *self._output).log_softmax(-1).cpu().numpy()
        return [logp[:count] for logp, count in zip(padded, counts, strict=True)]


class OtherCtcModel:
    """A model of another architecture runs in transformers, on one clip at a time."""

    precision = torch.float32

    def __init__(self, checkpoint: Checkpoint) -> None:
        from transformers import AutoModelForCTC

        from evalkit.listeners.pretrained import load_pretrained

        self._model, self._extractor = load_pretrained(AutoModelForCTC, checkpoint)

    def gpu_bytes(self) -> int:
        return sum(weights.nbytes for weights in self._model.parameters())

    def move(self, device: torch.device, precision: torch.dtype) -> None:
        self._model.to(device)

    def listen(self, speeches: Sequence[Speech]) -> list[np.ndarray]:
        return [self._listen(long_enough(speech).samples) for speech in speeches]

    def _listen(self, clip: np.ndarray) -> np.ndarray:
        inputs = self._extractor(clip, sampling_rate=RATE, return_tensors="pt").to(self._model.device)
        return self._model(**inputs).logits[0].log_softmax(-1).cpu().numpy()
