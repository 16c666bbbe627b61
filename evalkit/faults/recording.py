"""The good speech that a fault is put into, and the result."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from evalkit.audio.speech import power_envelope
from evalkit.audio.wav import Audio
from evalkit.records import WordVerdict

FADE_S = 0.004
ENVELOPE_S = 0.015
REACH_S = 0.35
"""How far a word may sound beyond its aligned phones, where no other word is near."""
EDGE_BELOW_DB = 28.0
"""A word ends where it falls this far below its loudest moment."""


@dataclass(frozen=True)
class Faulty:
    """A clip with a fault in it, and what is known of the fault's place."""

    audio: Audio
    word: int | None = None
    """The index of the word at which the fault is, among the recording's or the utterance's."""
    start_s: float | None = None
    end_s: float | None = None
    before: str | None = None
    """The phoneme or the word that was replaced, and `after` what was said instead."""
    after: str | None = None
    stall_s: float = 0.0
    """How late the second chunk of the clip's stream is to arrive."""


@dataclass(frozen=True, eq=False)
class Recording:
    """A good clip, with the other material that some faults need."""

    audio: Audio
    words: Sequence[WordVerdict] = ()
    """Its words and their rough times, for splices."""
    donor: "Recording | None" = None
    """Where added words are taken from. Without one, they come from the clip itself."""
    other_voice: Callable[[], Audio] | None = None
    """Returns speech in another voice, if possible of the same text."""

    @cached_property
    def samples(self) -> np.ndarray:
        return self.audio.samples.astype(np.float32)

    @property
    def rate(self) -> int:
        return self.audio.rate

    def samples_in(self, seconds: float) -> int:
        return round(seconds * self.rate)

    @cached_property
    def spans(self) -> dict[int, tuple[int, int]]:
        """The start and end, in samples, of each word that has times, by its index.

        Neighbouring words are parted at the quietest point between them, and then silence is trimmed off.
        """
        aligned = {
            index: (self.samples_in(word.start_s), self.samples_in(word.end_s))
            for index, word in enumerate(self.words)
            if word.start_s is not None and word.end_s is not None and word.start_s < word.end_s
        }
        power = power_envelope(self.samples, self.samples_in(ENVELOPE_S))
        last, reach = len(power) - 1, self.samples_in(REACH_S)
        gaps = [(min(end, last), min(start, last)) for (_, end), (start, _) in pairwise(aligned.values())]
        cuts = [0, *(low + int(power[low : max(high, low) + 1].argmin()) for low, high in gaps), len(power)]
        spans = {}
        for (index, (start, end)), low, high in zip(aligned.items(), cuts, cuts[1:], strict=False):
            low, high = max(low, start - reach), min(high, end + reach)
            if low < high:
                word_power = power[low:high]
                loud = np.flatnonzero(word_power >= word_power.max() * 10 ** (-EDGE_BELOW_DB / 10))
                spans[index] = low + int(loud[0]), low + int(loud[-1]) + 1
        return spans

    def word_samples(self, index: int) -> np.ndarray:
        return self.samples[slice(*self.spans[index])]

    def words_lasting(self, seconds: float) -> list[int]:
        """Return the indices of the words that last at least this long."""
        return [index for index in self.spans if len(self.word_samples(index)) >= self.samples_in(seconds)]

    def silence(self, seconds: float) -> np.ndarray:
        return np.zeros(self.samples_in(seconds), np.float32)

    def join(self, *pieces: np.ndarray) -> Audio:
        """Join pieces into a clip at this recording's rate."""
        return Audio(join_with_fades(pieces, self.samples_in(FADE_S)).astype(np.float32), self.rate)

    def splice(self, start: int, end: int, *pieces: np.ndarray, word: int | None = None) -> Faulty:
        """Put `pieces` in place of the samples from `start` to `end`. If those are equal, insert them."""
        audio = self.join(self.samples[:start], *pieces, self.samples[end:])
        return Faulty(audio, word, round(start / self.rate, 2))


def join_with_fades(pieces: Iterable[np.ndarray], fade_samples: float) -> np.ndarray:
    """Concatenate pieces, each faded in and out so that the joins do not click."""
    faded = []
    for piece in pieces:
        from_edge = np.minimum(np.arange(len(piece)), np.arange(len(piece))[::-1])
        faded.append(piece * np.minimum(from_edge / fade_samples, 1))
    return np.concatenate(faded)
