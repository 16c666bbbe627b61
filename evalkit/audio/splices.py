"""Faults cut into good speech at its word boundaries, and harmless edits that leave every word in place.

The harmless ones have the same joins and fades as the faults, so that a splice alone is no cue.
"""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from random import Random

import numpy as np
import soundfile
from scipy.signal import butter, resample_poly, sosfilt

from evalkit.audio.speech import power_envelope
from evalkit.audio.wav import Audio
from evalkit.records import WordVerdict

FADE_S = 0.004
ENVELOPE_S = 0.015
REACH_S = 0.35
"""How far a word may sound beyond its aligned phones, where no other word is near."""
EDGE_BELOW_DB = 28.0
SHORT_WORD_LETTERS = 2
SHORTEST_STUTTERED_S = 0.2
SHORTEST_ADDED_S = 0.15
CODEC_RATE = 16_000


class Splice(StrEnum):
    REPEAT = "repeat"
    STUTTER = "stutter"
    LEAK = "leak"
    TAIL = "tail"
    CLIPPED = "clipped"
    LOST = "lost"
    LOST_SHORT = "lost-short"
    LOST_DIGIT = "lost-digit"
    SWAPPED = "swapped"
    PAUSE = "pause"
    BREATH = "breath"
    GAIN = "gain"
    CODEC = "codec"

    @property
    def harmless(self) -> bool:
        return self in (Splice.PAUSE, Splice.BREATH, Splice.GAIN, Splice.CODEC)


@dataclass(frozen=True)
class Spliced:
    audio: Audio
    word: int | None = None
    """The word at which the fault is, as an index into the recording's."""
    at_s: float | None = None


class Recording:
    """Good speech, and roughly where its words are."""

    def __init__(self, audio: Audio, words: Sequence[WordVerdict]) -> None:
        self.samples, self.rate = audio.samples.astype(np.float32), audio.rate
        self.words = words
        self._aligned = {
            index: (self.count(word.start_s), self.count(word.end_s))
            for index, word in enumerate(words)
            if word.start_s is not None and word.end_s is not None and word.start_s < word.end_s
        }

    def count(self, seconds: float) -> int:
        return round(seconds * self.rate)

    @cached_property
    def spans(self) -> dict[int, tuple[int, int]]:
        """The samples of each spoken word: to the quietest point before each neighbour, less silence."""
        power = power_envelope(self.samples, self.count(ENVELOPE_S))
        aligned, last = list(self._aligned.values()), len(power) - 1
        between = [(min(a[1], last), min(b[0], last)) for a, b in pairwise(aligned)]
        cuts = [
            0,
            *(low + int(power[low : max(high, low) + 1].argmin()) for low, high in between),
            len(power),
        ]
        spans = {}
        for (index, (start, end)), low, high in zip(self._aligned.items(), cuts, cuts[1:], strict=False):
            low, high = max(low, start - self.count(REACH_S)), min(high, end + self.count(REACH_S))
            if low < high:
                own = power[low:high]
                loud = np.flatnonzero(own >= own.max() * 10 ** (-EDGE_BELOW_DB / 10))
                spans[index] = low + int(loud[0]), low + int(loud[-1]) + 1
        return spans

    def piece(self, index: int) -> np.ndarray:
        return self.samples[slice(*self.spans[index])]

    def lasting(self, seconds: float) -> list[int]:
        return [index for index in self.spans if len(self.piece(index)) >= self.count(seconds)]

    def silence(self, seconds: float) -> np.ndarray:
        return np.zeros(self.count(seconds), np.float32)

    def joined(self, *pieces: np.ndarray, word: int | None = None, at: int | None = None) -> Spliced:
        faded = []
        for piece in pieces:
            distance = np.minimum(np.arange(len(piece)), np.arange(len(piece))[::-1])
            faded.append(piece * np.minimum(distance / self.count(FADE_S), 1))
        audio = Audio(np.concatenate(faded).astype(np.float32), self.rate)
        return Spliced(audio, word, None if at is None else round(at / self.rate, 2))

    def inserted(self, at: int, *pieces: np.ndarray, word: int | None = None) -> Spliced:
        return self.joined(self.samples[:at], *pieces, self.samples[at:], word=word, at=at)


def splice(kind: Splice, speech: Recording, chance: Random, donor: Recording | None = None) -> Spliced | None:
    """None when the clip has no place for this kind. Added speech comes from `donor`, or else from itself."""
    if not speech.spans:
        return None
    if kind in (Splice.LEAK, Splice.TAIL):
        return _add_at_an_end(kind, speech, chance, donor if donor and donor.spans else speech)
    return _EDITS[kind](speech, chance)


def _repeat(speech: Recording, chance: Random) -> Spliced:
    word = chance.choice(list(speech.spans))
    gap = speech.silence(chance.uniform(0, 0.12))
    return speech.inserted(speech.spans[word][1], gap, speech.piece(word), word=word)


def _stutter(speech: Recording, chance: Random) -> Spliced | None:
    if not (words := speech.lasting(SHORTEST_STUTTERED_S)):
        return None
    word = chance.choice(words)
    gap = speech.silence(chance.uniform(0.03, 0.12))
    return speech.inserted(speech.spans[word][0], _about_half(speech.piece(word), chance), gap, word=word)


def _about_half(piece: np.ndarray, chance: Random) -> np.ndarray:
    return piece[: round(len(piece) * chance.uniform(0.4, 0.6))]


def _add_at_an_end(kind: Splice, speech: Recording, chance: Random, donor: Recording) -> Spliced | None:
    """A word or a syllable. After the text, half of them are played backwards."""
    if not (words := donor.lasting(SHORTEST_ADDED_S)):
        return None
    piece = donor.piece(chance.choice(words))
    if chance.random() < 0.5:
        length = donor.count(chance.uniform(SHORTEST_ADDED_S, 2 * SHORTEST_ADDED_S))
        start = max(int(power_envelope(piece).argmax()) - length // 2, 0)
        piece = piece[start : start + length]
    scale = np.abs(speech.samples).max() / np.abs(donor.samples).max(initial=1e-9)
    piece, gap = (
        resample_poly(piece, speech.rate, donor.rate) * scale,
        speech.silence(chance.uniform(0.02, 0.3)),
    )
    if kind is Splice.LEAK:
        word = min(speech.spans)
        return speech.inserted(speech.spans[word][0], piece, gap, word=word)
    word = max(speech.spans)
    return speech.inserted(speech.spans[word][1], gap, piece[:: chance.choice([1, -1])], word=word)


def _clip(speech: Recording, chance: Random) -> Spliced:
    word = max(speech.spans)
    end = speech.spans[word][0] + len(_about_half(speech.piece(word), chance))
    return speech.joined(speech.samples[:end], speech.silence(chance.choice([0, 0.3])), word=word, at=end)


def _lose(speech: Recording, chance: Random, words: Sequence[int]) -> Spliced | None:
    if not words or len(speech.spans) < 2:
        return None
    word = chance.choice(words)
    return _without(speech, word, *speech.spans[word])


def _without(speech: Recording, word: int, start: int, end: int) -> Spliced:
    return speech.joined(speech.samples[:start], speech.samples[end:], word=word, at=start)


def _lose_short(speech: Recording, chance: Random) -> Spliced | None:
    spelled = {index: speech.words[index].word for index in speech.spans}
    short = [index for index, word in spelled.items() if word.isascii() and len(word) <= SHORT_WORD_LETTERS]
    return _lose(speech, chance, short)


def _lose_digit(speech: Recording, chance: Random) -> Spliced | None:
    """One out of a run of the same digit: from a sound to where the same sounds come again."""
    places = [
        (index, word.heard_at_s[start], word.heard_at_s[start + size])
        for index, word in enumerate(speech.words)
        if re.search(r"(\d)\1", word.word)
        for size in range(2, 6)
        for start in range(len(word.heard_at_s) - 2 * size + 1)
        if word.heard_phones[start : start + size] == word.heard_phones[start + size : start + 2 * size]
        and len(set(word.heard_phones[start : start + size])) >= size - 1
    ]
    if not places:
        return None
    word, start_s, end_s = chance.choice(places)
    return _without(speech, word, speech.count(start_s), speech.count(end_s))


def _swap(speech: Recording, chance: Random) -> Spliced | None:
    """One word in place of another that sounds different."""
    words = speech.lasting(SHORTEST_ADDED_S)
    sounds = {
        index: speech.words[index].expected_phones or speech.words[index].word.lower() for index in words
    }
    if not (pairs := [(word, other) for word in words for other in words if sounds[word] != sounds[other]]):
        return None
    word, other = chance.choice(pairs)
    start, end = speech.spans[word]
    return speech.joined(
        speech.samples[:start], speech.piece(other), speech.samples[end:], word=word, at=start
    )


def _pause(speech: Recording, chance: Random) -> Spliced:
    _, end = chance.choice(list(speech.spans.values()))
    return speech.inserted(end, speech.silence(chance.uniform(0.1, 0.4)))


def _breathe(speech: Recording, chance: Random) -> Spliced:
    """A swell of hiss, before the text, after it or between two words."""
    noise = np.random.default_rng(chance.getrandbits(32)).normal(size=speech.count(chance.uniform(0.2, 0.45)))
    band = butter(
        2, [chance.uniform(300, 900), chance.uniform(2000, 3800)], "band", fs=speech.rate, output="sos"
    )
    breath = sosfilt(band, noise) * np.hanning(len(noise))
    breath *= np.sqrt(power_envelope(speech.samples).max() / power_envelope(breath).max())
    breath *= 10 ** (-chance.uniform(18, 32) / 20)
    starts, ends = zip(*speech.spans.values(), strict=True)
    at = chance.choice([starts[0], chance.choice(ends), ends[-1]])
    return speech.inserted(at, speech.silence(0.05), breath, speech.silence(0.05))


def _change_gain(speech: Recording, chance: Random) -> Spliced:
    peak = 10 ** (-chance.uniform(0, 30) / 20)
    return Spliced(Audio(speech.samples * (peak / np.abs(speech.samples).max(initial=1e-9)), speech.rate))


def _through_codec(speech: Recording, chance: Random) -> Spliced:
    container, codec = chance.choice([("OGG", "OPUS"), ("MP3", "MPEG_LAYER_III"), ("WAV", "ULAW")])
    coded = io.BytesIO()
    samples = resample_poly(speech.samples, CODEC_RATE, speech.rate).clip(-1, 1)
    soundfile.write(coded, samples, CODEC_RATE, codec, format=container)
    return Spliced(Audio(*soundfile.read(io.BytesIO(coded.getvalue()), dtype="float32")))


_EDITS: dict[Splice, Callable[[Recording, Random], Spliced | None]] = {
    Splice.REPEAT: _repeat,
    Splice.STUTTER: _stutter,
    Splice.CLIPPED: _clip,
    Splice.LOST: lambda speech, chance: _lose(speech, chance, list(speech.spans)),
    Splice.LOST_SHORT: _lose_short,
    Splice.LOST_DIGIT: _lose_digit,
    Splice.SWAPPED: _swap,
    Splice.PAUSE: _pause,
    Splice.BREATH: _breathe,
    Splice.GAIN: _change_gain,
    Splice.CODEC: _through_codec,
}
