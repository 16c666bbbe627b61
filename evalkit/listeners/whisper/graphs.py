"""CUDA graphs for the decoder on one full window, where launching kernels is nearly all of the time."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from evalkit.listeners.whisper.folding import WINDOW_FRAMES
from evalkit.listeners.whisper.network import Encoded, Past, WhisperNetwork

WIDTHS = (16, 64, 256)
"""A row of tokens is padded to one of these, so that a few graphs serve every text."""


@dataclass(frozen=True)
class _Recording:
    graph: torch.cuda.CUDAGraph
    tokens: Tensor
    sees: Tensor
    audio: Encoded
    hidden: Tensor


class GraphedNetwork(WhisperNetwork):
    """A graph has fixed shapes, so each step decodes all the tokens so far, in place of keeping a past."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self._recordings: dict[int, _Recording] = {}

    def decode(
        self, tokens: Tensor, audio: Encoded, past: Past | None = None, sees: Tensor | None = None
    ) -> Tensor:
        if audio.frames.shape[:2] != (1, WINDOW_FRAMES):
            return super().decode(tokens, audio, past, sees)
        row = tokens if past is None else past.extend(tokens)
        count = row.shape[1]
        if sees is None:
            sees = torch.ones(1, count, count, dtype=torch.bool, device=self.device).tril()
        width = next((width for width in WIDTHS if width >= count), None)
        hidden = self._replay(width, row, audio, sees) if width else super().decode(row, audio, sees=sees)
        return hidden[:, count - tokens.shape[1] : count].clone()

    def _replay(self, width: int, row: Tensor, audio: Encoded, sees: Tensor) -> Tensor:
        with torch.cuda.device(self.device):
            if width not in self._recordings:
                self._recordings[width] = self._record(width, audio)
            recording, count = self._recordings[width], row.shape[1]
            # What earlier calls left beyond `count` is harmless, once these tokens cannot see it.
            recording.tokens[:, :count] = row
            recording.sees[:, :count] = torch.nn.functional.pad(sees, (0, width - count))
            recording.audio.frames.copy_(audio.frames)
            recording.audio.bias.copy_(audio.bias)
            recording.graph.replay()
        return recording.hidden

    def _record(self, width: int, like: Encoded) -> _Recording:
        tokens = torch.zeros(1, width, dtype=torch.long, device=self.device)
        sees = torch.eye(width, dtype=torch.bool, device=self.device)[None]
        audio, graph = like.select([0]), torch.cuda.CUDAGraph()
        super().decode(tokens, audio, sees=sees)  # The libraries set themselves up in a first, plain pass.
        with torch.cuda.graph(graph, stream=torch.cuda.Stream(), capture_error_mode="thread_local"):
            hidden = super().decode(tokens, audio, sees=sees)
        return _Recording(graph, tokens, sees, audio, hidden)
