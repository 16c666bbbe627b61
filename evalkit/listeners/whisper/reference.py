"""The reference engine: the CI judge's transcript, from openai-whisper called as upstream calls it."""

import warnings
from typing import Any

import numpy as np
import torch

from evalkit.listeners.determinism import deterministic
from evalkit.listeners.whisper.listener import WhisperListener
from evalkit.listeners.whisper.weights import as_openai


class ReferenceEngine:
    def __init__(self, listener: WhisperListener) -> None:
        self._model = as_openai(listener.model)
        self.identity: dict[str, Any] = listener.identity | {"plan": None, "engine": "openai-whisper"}
        # Word timestamps decide where the next window starts, and they are read off these heads.
        if heads := getattr(listener.model.generation_config, "alignment_heads", None):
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
