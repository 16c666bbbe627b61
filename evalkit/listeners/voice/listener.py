"""The voice listener, with Resemblyzer's encoder or any x-vector model that transformers can load."""

from collections.abc import Sequence

import torch

from evalkit.listeners.checkpoints import Checkpoint, loading
from evalkit.listeners.packaged import weights_file
from evalkit.listeners.roles import Asked
from evalkit.listeners.voice.encoder import Encoder
from evalkit.listeners.voice.xvector import XVector
from evalkit.readings import VoiceReading


class VoiceListener:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.identity = {"model": checkpoint.name, "revision": checkpoint.revision}
        file = weights_file(checkpoint.name)
        with loading(checkpoint.name):
            self._network = (Encoder(file) if file.is_file() else XVector(checkpoint)).eval()

    def gpu_bytes(self) -> int:
        return sum(weights.nbytes for weights in self._network.parameters())

    def move(self, device: torch.device, precision: torch.dtype) -> None:
        """Move the model to `device`. It stays in float32, so that runs on different machines compare."""
        self._network.to(device)

    @torch.inference_mode()
    def read(self, clips: Sequence[Asked]) -> list[list[VoiceReading]]:
        readings = self._network([speech for speech, _ in clips]) if clips else []
        return [[reading] * len(texts) for reading, (_, texts) in zip(readings, clips, strict=True)]
