"""One pass of Whisper's encoder for two listeners: the phoneme head, and then Whisper's own decoder."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from evalkit.audio.speech import Speech
from evalkit.listeners.batches import on_device
from evalkit.listeners.whisper.folding import FoldPlan
from evalkit.listeners.whisper.network import Encoded, WhisperNetwork


class SharedEncoder:
    """Keeps the output of each pass that gave hidden states, until it is used or its clip is gone.

    Only an output for the same clip under the same plan is used, so sharing changes no reading.
    """

    def __init__(self, network: WhisperNetwork) -> None:
        self._network = network
        self._kept: WeakKeyDictionary[Speech, dict[FoldPlan, tuple[Encoded, int]]] = WeakKeyDictionary()

    def states(
        self, speeches: Sequence[Speech], plan: FoldPlan, layers: Sequence[int], frames: int
    ) -> list[Tensor]:
        """Run the encoder, and return the first `frames` of each layer's output, as (clip, frame, width)."""
        clips = [speech.samples for speech in speeches]
        encoded, states = self._network.encode_with_states(clips, plan, layers, frames)
        for row, speech in enumerate(speeches):
            self._kept[speech] = {plan: (encoded, row)}
        return states

    def encode(self, speeches: Sequence[Speech], plan: FoldPlan) -> Encoded:
        """Return the encoder's output for a batch, computing it only for the clips that have none kept."""
        kept = [self._kept.pop(speech, {}).get(plan) for speech in speeches]
        new = [speech.samples for speech, place in zip(speeches, kept, strict=True) if place is None]
        if len(new) == len(speeches):
            return self._network.encode(new, plan)
        if new:
            encoded, rows = self._network.encode(new, plan), iter(range(len(new)))
            kept = [place or (encoded, next(rows)) for place in kept]
        count = max(self._network.frame_count(speech.samples, plan) for speech in speeches)
        return _gathered(list(filter(None, kept)), count)


def _gathered(places: Sequence[tuple[Encoded, int]], count: int) -> Encoded:
    """Make one batch of `count` frames from rows of others, with one copy from each of those."""
    like = places[0][0].frames
    frames = like.new_zeros(len(places), count, like.shape[2])
    bias = like.new_full((len(places), 1, 1, count), -torch.inf)
    for source in dict.fromkeys(source for source, _ in places):
        moves = [(new, old) for new, (own, old) in enumerate(places) if own is source]
        (to, origin), shared = on_device(like.device, moves).T, min(count, source.frames.shape[1])
        frames[to, :shared] = source.frames[origin, :shared]
        bias[to, ..., :shared] = source.bias[origin, ..., :shared]
    return Encoded(frames, bias)
