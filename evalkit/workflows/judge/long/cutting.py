"""Divide a recording and its script into pieces that belong together.

A piece is a sentence with its audio, a skipped passage, or speech that the script lacks. Whatever is in doubt
stays with its neighbour, where the listeners then judge it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from evalkit.readings import TimedPhones
from evalkit.text.sentences import excerpt, sentences_of
from evalkit.text.tokenized import TokenizedText
from evalkit.workflows.judge.long.alignment import classes_of, match_sentences, sounds_of
from evalkit.workflows.judge.long.pauses import STEP_S, pauses_before

SHORTEST_PAUSE_S = 0.05
"""Two sentences with no such pause between them are heard together, since a cut would damage a word."""
SHORTEST_PAUSE_BY_ADDED_S = 0.1
"""Speech that the script lacks needs a clearer pause, since it may be a long reading of the last word."""
SLACK = 3
"""A pause may lie this many sounds away from where a sentence seems to end, if it is longer by as much."""
FEWEST_SOUNDS = 10
"""Less than this is never called skipped or added without the listeners."""
STRAY_SOUNDS = 3
LONGEST_PIECE_S = 28.0
MARGIN_S = 120.0
"""A piece has at most this much audio on either side of its sounds, which is enough to show a runaway."""
SMALLEST_SHARE = 0.2
"""A piece that is too long is cut so that each side has at least this share of its sounds."""


@dataclass(frozen=True)
class Piece:
    """Some words of a script, and the part of the recording for them. Either may be empty."""

    text: TokenizedText
    start_s: float
    end_s: float

    @property
    def is_skipped(self) -> bool:
        return self.start_s == self.end_s


class _Part(NamedTuple):
    words: range
    sounds: range
    """Its place among the sounds that were heard."""

    def joined(self, later: "_Part") -> "_Part":
        return _Part(range(self.words.start, later.words.stop), range(self.sounds.start, later.sounds.stop))


def cut_into_pieces(
    text: TokenizedText, written: str, heard: TimedPhones, powers: np.ndarray, duration_s: float
) -> list[Piece]:
    """Return pieces that hold every word once, and every second within `MARGIN_S` of a sound, in order.

    `written` has the text's markup.
    """
    if not heard.phones:
        loudest_s = round(int(powers.argmax()) * STEP_S, 2)
        return [Piece(text, max(loudest_s - MARGIN_S, 0.0), min(loudest_s + MARGIN_S, duration_s))]
    cutter = _Cutter(text, heard, powers)
    parts = cutter.at_pauses(list(cutter.matched_parts(cutter.long_enough(sentences_of(text, written)))))
    times_s = [0.0, *cutter.cuts_s[1:].round(2).tolist(), duration_s]

    def piece(words: range, sounds: range) -> Piece:
        start_s, end_s = times_s[sounds.start], times_s[sounds.stop]
        if sounds:
            start_s = max(start_s, round(heard.at_s[sounds[0]] - MARGIN_S, 2))
            end_s = min(end_s, round(heard.at_s[sounds[-1]] + MARGIN_S, 2))
        return Piece(excerpt(text, words), start_s, end_s)

    return [piece(*short) for part in parts for short in cutter.short_enough(part)]


class _Cutter:
    def __init__(self, text: TokenizedText, heard: TimedPhones, powers: np.ndarray) -> None:
        self._text, self._heard, self._at_s = text, classes_of(heard.phones), heard.at_s
        self._word_sounds = list(map(sounds_of, text.words))
        self._pauses_s, self.cuts_s = pauses_before(heard.at_s, powers)

    def long_enough(self, sentences: Sequence[range]) -> list[range]:
        """Join a short sentence to the next, since a few sounds would also match in the wrong place."""
        joined = list(sentences[:1])
        for sentence in sentences[1:]:
            is_short = len(self._sounds(joined[-1])) < FEWEST_SOUNDS
            joined.append(range(joined.pop().start, sentence.stop) if is_short else sentence)
        return joined

    def matched_parts(self, sentences: Sequence[range]) -> Iterator[_Part]:
        """Yield each sentence that was found, and as one part the words and sounds between two of them."""
        matches = match_sentences(list(map(self._sounds, sentences)), self._heard)
        found = [_Part(words, match) for words, match in zip(sentences, matches, strict=True) if match]
        word, sound = 0, 0
        end = _Part(range(len(self._text.words), 0), range(len(self._heard), 0))
        for part in (*found, end):
            words, sounds = range(word, part.words.start), range(sound, part.sounds.start)
            if words or len(sounds) >= FEWEST_SOUNDS:
                yield _Part(words, sounds if len(sounds) > STRAY_SOUNDS or not found else sounds[:0])
            if part is not end:
                yield part
            word, sound = part.words.stop, part.sounds.stop

    def at_pauses(self, parts: Sequence[_Part]) -> list[_Part]:
        """Move the edges between parts to pauses, and join the parts that have no pause between them."""
        spoken = [part for part in parts if part.sounds]
        whole = [_Part(range(0), range(0))]
        for index, part in enumerate(spoken):
            last = whole[-1]
            shortest_s = SHORTEST_PAUSE_S if last.words and part.words else SHORTEST_PAUSE_BY_ADDED_S
            cut = self._pause_between(last.sounds, part.sounds, shortest_s) if index else 0
            if cut is None:
                whole[-1] = last.joined(part)
            else:
                whole[-1] = _Part(last.words, range(last.sounds.start, cut))
                whole.append(_Part(part.words, range(cut, part.sounds.stop)))
        whole[-1] = _Part(whole[-1].words, range(whole[-1].sounds.start, len(self._heard)))
        return self._with_skipped(whole[1:])

    def _with_skipped(self, spoken: Sequence[_Part]) -> list[_Part]:
        """Add the words between these parts: as a part with no sounds, or if they are few, to a neighbour."""
        first = _Part(range(0), range(0))
        last = _Part(range(len(self._text.words), 0), range(len(self._heard), 0))
        parts = list(spoken)
        skipped = []
        for index, (before, after) in enumerate(pairwise([first, *spoken, last])):
            words = range(before.words.stop, after.words.start)
            missing = _Part(words, range(after.sounds.start, after.sounds.start))
            required = [at for at in words if "" not in self._text.words[at].forms]
            if len(self._sounds(required)) >= FEWEST_SOUNDS:
                skipped.append(missing)
            elif index:
                parts[index - 1] = parts[index - 1].joined(missing)
            else:
                parts[0] = missing.joined(parts[0])
        return sorted([*parts, *skipped], key=lambda part: (part.sounds.start, part.sounds.stop))

    def short_enough(self, part: _Part) -> list[_Part]:
        """Cut a part between words, at its best pauses, until each side fits the listeners' window."""
        words, sounds = part
        if not sounds or self._at_s[sounds[-1]] - self._at_s[sounds[0]] <= LONGEST_PIECE_S:
            return [part]
        margin = max(round(SMALLEST_SHARE * len(sounds)), 1)
        middle = range(sounds.start + margin, sounds.stop - margin + 1)
        edges = self._word_edges(part) if words else [(words.start, sound) for sound in middle]
        choices = [
            (self._pauses_s[sound] / (1 + abs(sound - near)), sound == near, word, sound)
            for word, near in edges
            for sound in (near - 1, near, near + 1)
            if sound in middle
        ]
        if not choices:
            return [part]
        *_, word, sound = max(choices)
        before = _Part(range(words.start, word), range(sounds.start, sound))
        after = _Part(range(word, words.stop), range(sound, sounds.stop))
        return self.short_enough(before) + self.short_enough(after)

    def _word_edges(self, part: _Part) -> list[tuple[int, int]]:
        """Return each word of a part but the first, with the sound at which it begins."""
        words, sounds = part
        expected = self._sounds(words)
        places = np.full(len(expected) + 1, len(sounds))
        for block in Levenshtein.opcodes(expected, self._heard[sounds.start : sounds.stop]):
            count = block.src_end - block.src_start
            places[block.src_start : block.src_end] = np.linspace(
                block.dest_start, block.dest_end, count, False
            )
        starts = accumulate(len(self._word_sounds[word]) for word in words[:-1])
        return [(word, sounds.start + int(places[at])) for word, at in zip(words[1:], starts, strict=True)]

    def _pause_between(self, before: range, after: range, shortest_s: float) -> int | None:
        """Return the sound that follows the best pause between two runs of sounds, if there is a pause."""

        def weight(sound: int) -> float:
            return float(self._pauses_s[sound]) / (1 + max(before.stop - sound, sound - after.start, 0))

        near = range(max(before.stop - SLACK, before.start + 1), min(after.start + SLACK + 1, after.stop))
        best = max(near, key=weight, default=None)
        return best if best is not None and weight(best) >= shortest_s else None

    def _sounds(self, words: Sequence[int]) -> str:
        return "".join(self._word_sounds[word] for word in words)
