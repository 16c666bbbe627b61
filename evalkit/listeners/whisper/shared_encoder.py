"""One pass of Whisper's encoder for two listeners: the phoneme head, and then Whisper's own decoder."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from evalkit.listeners.reading_cache import samples_digest
from evalkit.listeners.whisper.folding import FoldPlan
from evalkit.listeners.whisper.network import Encoded, WhisperNetwork


class SharedEncoder:
    """Keeps the output of each pass that gave hidden states, until it is used or forgotten.

    Only an output of the same samples under the same plan is used, so sharing changes no reading.
    """

    def __init__(self, network: WhisperNetwork) -> None:
        self._network = network
        self._kept: dict[tuple[str, FoldPlan], tuple[Tensor, Tensor]] = {}

    def states(self, clips: Sequence[np.ndarray], plan: FoldPlan, layers: Sequence[int]) -> list[Tensor]:
        """Run the encoder, and return the output of each of `layers`, of shape (clip, frame, width)."""
        encoded, states = self._network.encode_with_states(clips, plan, layers)
        keys = [(samples_digest(clip), plan) for clip in clips]
        self._kept.update(zip(keys, self._rows(encoded, clips, plan), strict=True))
        return states

    def encode(self, clips: Sequence[np.ndarray], plan: FoldPlan) -> Encoded:
        """Return the encoder's output for a batch, computing it only for the clips that have none kept."""
        kept = [self._kept.pop((samples_digest(clip), plan), None) for clip in clips]
        new = [clip for clip, row in zip(clips, kept, strict=True) if row is None]
        computed = iter(self._rows(self._network.encode(new, plan), new, plan) if new else ())
        frames, biases = zip(*(row or next(computed) for row in kept), strict=True)
        bias = pad_sequence(list(biases), batch_first=True, padding_value=-torch.inf)
        return Encoded(pad_sequence(list(frames), batch_first=True), bias[:, None, None])

    def forget(self) -> None:
        self._kept.clear()

    def _rows(
        self, encoded: Encoded, clips: Sequence[np.ndarray], plan: FoldPlan
    ) -> list[tuple[Tensor, Tensor]]:
        """Split a batch into each clip's frames and attention bias, without what only fills the batch."""
        counts = (self._network.frame_count(clip, plan) for clip in clips)
        return [
            (frames[:count], bias[0, 0, :count])
            for frames, bias, count in zip(encoded.frames, encoded.bias, counts, strict=True)
        ]
