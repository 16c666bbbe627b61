"""Keep what the decoder has computed, so that each pass computes only the new tokens."""

from collections.abc import Sequence
from copy import copy
from functools import partial

import numpy as np
from torch import Tensor
from torch.nn.functional import pad

from evalkit.listeners.batches import on_device
from evalkit.listeners.whisper.network import Encoded, WhisperNetwork

ROOM_STEP = 16
"""The cache grows by this many tokens at a time."""


class Past:
    """The accepted tokens of each clip of a batch, with their attention keys, values and final states.

    New tokens are stored after each row's accepted ones, so the next pass overwrites any wrong guess.
    """

    def __init__(self, network: WhisperNetwork, audio: Encoded) -> None:
        self._network, self.audio = network, audio
        self.tokens: list[list[int]] = [[] for _ in range(len(audio.frames))]
        self._cache, self.states = network.empty_cache(len(audio.frames))
        self._open_rows, self._open_audio = list(range(len(self.tokens))), audio

    def decode(self, tokens: np.ndarray, follows: np.ndarray | None = None) -> Tensor:
        """Return the hidden states of tokens that are stored after each open row's accepted ones.

        A token follows all that are stored before it. To decode a tree of texts instead, pass `follows`,
        where `follows[row, i, j]` says whether new token i follows or is the token that is stored at j.
        """
        lengths = np.array([[len(self.tokens[row])] for row in self._open_rows])
        places = lengths + np.arange(tokens.shape[1])
        room = self._make_room(int(places.max()) + 1)
        if follows is None:
            follows = np.arange(room) <= places[..., None]
        device, rows = self._network.device, np.broadcast_to(np.c_[self._open_rows], tokens.shape)
        ids, *stored_at = on_device(device, np.stack([tokens, rows, places]))
        visible = on_device(device, np.pad(follows, ((0, 0), (0, 0), (0, room - follows.shape[2]))))
        with_past = [partial(_store, layer, tuple(stored_at)) for layer in self._cache]
        hidden = self._network.decode(ids, visible, self._open_audio, with_past)
        self.states.index_put_(tuple(stored_at), hidden)
        return hidden

    def accept(self, tokens: Sequence[Sequence[int]]) -> None:
        """Keep these tokens, with which each open row began in the last pass."""
        for row, accepted in zip(self._open_rows, tokens, strict=True):
            self.tokens[row] += accepted

    def keep_open(self, places: Sequence[int]) -> None:
        """Leave only these of the open rows in the later passes. The others keep what they have."""
        self._open_rows = [self._open_rows[place] for place in places]
        self._open_audio = self._open_audio.select(places)

    def copy_of(self, rows: Sequence[int]) -> "Past":
        """Return a copy of these rows, all of them open. A row may be named more than once."""
        other, index = copy(self), on_device(self._network.device, rows)
        other.audio = other._open_audio = self.audio.select(rows)
        other.tokens, other._open_rows = [list(self.tokens[row]) for row in rows], list(range(len(rows)))
        other._cache, other.states = self._cache.index_select(1, index), self.states[index]
        return other

    def _make_room(self, count: int) -> int:
        """Let each row hold at least `count` tokens, and return how many it can hold."""
        if (lacking := count + -count % ROOM_STEP - self.states.shape[1]) > 0:
            self._cache, self.states = (pad(held, (0, 0, 0, lacking)) for held in (self._cache, self.states))
        return self.states.shape[1]


def _store(layer: Tensor, stored_at: tuple[Tensor, ...], new: Tensor) -> Tensor:
    """Put new keys and values into one layer's cache, and return all that their rows now have."""
    whole = layer.unflatten(2, new.shape[2:]).index_put_(stored_at, new)
    return whole.index_select(0, stored_at[0][:, 0])
