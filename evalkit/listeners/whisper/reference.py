"""The reference engine: the CI judge's transcript, from openai-whisper called as upstream calls it."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from whisper.model import ModelDimensions, Whisper

from evalkit.listeners.checkpoints import Checkpoint
from evalkit.listeners.determinism import deterministic
from evalkit.listeners.weights import Weights, read_settings
from evalkit.listeners.whisper.listener import WhisperListener
from evalkit.listeners.whisper.weights import dimensions

GENERATION_FILE = "generation_config.json"


class ReferenceEngine:
    def __init__(self, listener: WhisperListener, device: torch.device) -> None:
        self._model = as_openai(listener.weights).to(device)
        self.identity: dict[str, Any] = {
            "model": listener.name,
            "revision": listener.revision,
            "device": device.type,
        }
        # Word timestamps decide where the next window starts, and they are read off these heads.
        if heads := _alignment_heads(Checkpoint(listener.name, listener.revision)):
            mask = torch.zeros(self._model.dims.n_text_layer, self._model.dims.n_text_head, dtype=torch.bool)
            mask[tuple(zip(*heads, strict=True))] = True
            self._model.alignment_heads = mask.to_sparse()

    @deterministic()
    def transcribe(self, samples: np.ndarray, language: str | None) -> str:
        """Transcribe a clip as it was received, at 16 kHz. Without a language, Whisper detects one."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="whisper")
            result = self._model.transcribe(
                samples,
                language=language,
                temperature=0.0,
                word_timestamps=True,
                condition_on_previous_text=False,
            )
        return str(result["text"])


def as_openai(weights: Weights) -> Whisper:
    """Put the weights in openai-whisper's model, in float32 as that library loads them."""
    model = Whisper(ModelDimensions(**dimensions(weights)))
    for name, tensor in model.state_dict().items():
        tensor.copy_(weights[name])
    return model.eval()


def _alignment_heads(checkpoint: Checkpoint) -> list[list[int]]:
    if Path(checkpoint.name).is_file() or not checkpoint.has(GENERATION_FILE):
        return []
    return read_settings(checkpoint, GENERATION_FILE).get("alignment_heads", [])
