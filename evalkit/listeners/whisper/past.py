"""Cache the decoder's attention keys and values, so that each pass computes only the new tokens."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from evalkit.listeners.batches import on_device
from evalkit.listeners.whisper.network import Encoded, WhisperNetwork

ROOM_STEP = 32
"""The cache grows by this many tokens at a time."""


class Past:
    """The cache for one batch of transcripts.

    New tokens are stored after each row's accepted ones, so the next pass overwrites any wrong guess.
    """

    def __init__(self, network: WhisperNetwork, audio: Encoded) -> None:
        self._network, self._audio = network, audio
        self._lengths = np.zeros(len(audio.frames), dtype=np.int64)
        self._cache = network.empty_cache(len(audio.frames), 0)

    def decode(self, tokens: np.ndarray) -> Tensor:
        """Return the hidden states of tokens that follow each row's accepted ones."""
        positions = self._lengths[:, None] + np.arange(tokens.shape[1])
        if (last := int(positions.max())) >= (room := self._cache.shape[2]):
            larger = self._network.empty_cache(len(tokens), last - last % ROOM_STEP + ROOM_STEP)
            larger[:, :, :room] = self._cache
            self._cache = larger
        ids, places = on_device(self._network.device, np.stack([tokens, positions]))
        visible = torch.arange(self._cache.shape[2], device=places.device) <= places[..., None]
        return self._network.decode(ids, places, visible, self._audio, self._cache)

    def accept(self, counts: Sequence[int]) -> None:
        """Keep so many of the tokens that each row had in the last pass."""
        self._lengths += counts

    def keep_rows(self, rows: list[int]) -> None:
        self._lengths = self._lengths[rows]
        self._audio = self._audio.select(rows)
        self._cache = self._cache[:, on_device(self._network.device, rows)]
