"""Microsoft's Distill-MOS (MIT), from its own package."""

from collections.abc import Sequence

import numpy as np
import torch

from evalkit.audio.speech import Speech
from evalkit.errors import ModelError
from evalkit.listeners.checkpoints import Checkpoint, loading, require_weights
from evalkit.listeners.packaged import DISTILLMOS, weights_file
from evalkit.listeners.roles import Asked
from evalkit.readings import QualityReading

WINDOW_SAMPLES = 122_880


class QualityListener:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.identity = {"model": checkpoint.name, "revision": checkpoint.revision}
        file = weights_file(checkpoint.name)
        if not file.is_file():
            raise ModelError(
                f"cannot load {checkpoint.name}: name {DISTILLMOS}, or a file of weights for it."
            )
        with loading(checkpoint.name):
            from distillmos import ConvTransformerSQAModel

            self._network = ConvTransformerSQAModel(load_weights=False).eval()  # Loading would print.
            state = torch.load(file, map_location="cpu", weights_only=True)["model"]
            require_weights(checkpoint.name, self._network.state_dict().keys() - state.keys())
            self._network.load_state_dict(state)
        self._device = torch.device("cpu")

    def gpu_bytes(self) -> int:
        return sum(weights.nbytes for weights in self._network.parameters())

    def move(self, device: torch.device, precision: torch.dtype) -> None:
        self._network, self._device = self._network.to(device), device

    def read(self, clips: Sequence[Asked]) -> list[list[QualityReading]]:
        return [[self._score(speech)] * len(texts) for speech, texts in clips]

    @torch.inference_mode()
    def _score(self, speech: Speech) -> QualityReading:
        """Average the scores of the fewest windows that cover the clip. The package takes one a second."""
        samples = torch.from_numpy(speech.samples).to(self._device)[None]
        count = -(-len(speech.samples) // WINDOW_SAMPLES)
        starts = np.linspace(0, max(len(speech.samples) - WINDOW_SAMPLES, 0), count).astype(int)
        scores = [self._network(samples[:, start : start + WINDOW_SAMPLES]).item() for start in starts]
        return QualityReading(round(float(np.mean(scores)), 3))
