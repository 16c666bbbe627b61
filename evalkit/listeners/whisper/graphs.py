"""CUDA graphs for the decoder on a few clips, where launching kernels is nearly all of the time."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from evalkit.listeners.whisper.folding import WINDOW_FRAMES
from evalkit.listeners.whisper.network import Encoded, Past, WhisperNetwork

SIZES = ((1, 4, 16, 64), (16, 64, 256), (256, 640, WINDOW_FRAMES))
"""Rows, tokens and frames are each padded to one of these, so that a few graphs serve every batch."""
MOST_TOKENS, MOST_FRAMES = 1_024, 24_000
"""Over all rows. With more, a plain pass is as fast."""


@dataclass(frozen=True)
class _Recording:
    graph: torch.cuda.CUDAGraph
    tokens: Tensor
    visible: Tensor
    audio: Encoded
    hidden: Tensor


class GraphedNetwork(WhisperNetwork):
    """A graph has fixed shapes, so each step decodes all the tokens so far, in place of keeping a past."""

    def __init__(self, model: Any) -> None:
        super().__init__(model, torch.float16)
        self._recordings: dict[tuple[int, ...], _Recording] = {}
        self._pool, self._stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream(self.device)
        self._has_room = True

    def decode(
        self, tokens: Tensor, audio: Encoded, past: Past | None = None, visible: Tensor | None = None
    ) -> Tensor:
        earlier = int(past.is_kept.sum(1).max()) if past and past.is_kept.numel() else 0
        shape = self._graph_shape(audio, earlier + tokens.shape[1])
        if shape is None and (past is None or past.layers or not earlier):
            return super().decode(tokens, audio, past, visible)
        rows = tokens
        if visible is None:
            rows, visible = _with_past(past or Past.empty(len(tokens), self.device), tokens, earlier)
        hidden = (
            self._replay(shape, rows, audio, visible)
            if shape
            else super().decode(rows, audio, visible=visible)
        )
        return hidden[: len(rows), earlier : rows.shape[1]].clone()

    def _graph_shape(self, audio: Encoded, tokens: int) -> tuple[int, ...] | None:
        """Return the shape of a graph for this batch, and record one if needed. None if there can be none."""
        shape = _padded(len(audio.frames), tokens, audio.frames.shape[1])
        if shape and self._has_room and shape not in self._recordings:
            try:
                with torch.cuda.device(self.device):
                    self._recordings[shape] = self._record(audio, *shape)
            except torch.OutOfMemoryError:
                self._recordings, self._has_room = {}, False
        return shape if self._has_room else None

    def _replay(self, shape: tuple[int, ...], tokens: Tensor, audio: Encoded, visible: Tensor) -> Tensor:
        with torch.cuda.device(self.device):
            recording, (rows, count), frames = self._recordings[shape], tokens.shape, audio.frames.shape[1]
            # What earlier calls left in the rest is harmless, once these tokens cannot see it.
            recording.tokens[:rows, :count] = tokens
            recording.visible[:rows, :count] = pad(visible, (0, shape[1] - count))
            recording.audio.frames[:rows, :frames] = audio.frames
            recording.audio.bias[:rows] = pad(audio.bias, (0, shape[2] - frames), value=-torch.inf)
            recording.graph.replay()
        return recording.hidden

    def _record(self, like: Encoded, rows: int, width: int, frames: int) -> _Recording:
        tokens = torch.zeros(rows, width, dtype=torch.long, device=self.device)
        visible = torch.eye(width, dtype=torch.bool, device=self.device).repeat(rows, 1, 1)
        audio = Encoded(
            like.frames.new_zeros(rows, frames, like.frames.shape[2]), like.bias.new_zeros(rows, 1, 1, frames)
        )
        super().decode(
            tokens, audio, visible=visible
        )  # The libraries set themselves up in a first, plain pass.
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
            hidden = super().decode(tokens, audio, visible=visible)
        return _Recording(graph, tokens, visible, audio, hidden)


def _padded(*shape: int) -> tuple[int, ...] | None:
    rows, tokens, frames = (
        next((size for size in sizes if size >= needed), MOST_FRAMES)
        for needed, sizes in zip(shape, SIZES, strict=True)
    )
    return (rows, tokens, frames) if rows * tokens <= MOST_TOKENS and rows * frames <= MOST_FRAMES else None


def _with_past(past: Past, tokens: Tensor, earlier: int) -> tuple[Tensor, Tensor]:
    """Return each row's past and new tokens, with discarded ones moved first, and their attention mask."""
    past.extend(tokens)
    past.layers.clear()
    count = earlier + tokens.shape[1]
    order = past.is_kept.byte().argsort(dim=1, stable=True)[:, -count:]
    visible = past.is_kept.gather(1, order)[:, None].expand(-1, count, -1).tril()
    return past.tokens.gather(1, order), visible | torch.eye(count, dtype=torch.bool, device=visible.device)
