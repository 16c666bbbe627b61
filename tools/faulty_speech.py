"""Read speech with words doubled, stuttered and lost, and the phones that it then has.

wav2vec2 has learned English well enough to repair such faults. A head that has met none does the same.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from random import Random

import numpy as np

from evalkit.audio.splices import SHORTEST_STUTTERED_S, Recording
from evalkit.text.english.pronounce import pronounce, pronounce_sentence
from evalkit.text.phones import Phones

PHRASE_WORDS = 9
EDITS = {"kept": 0.6, "repeat": 0.12, "stutter": 0.12, "lost": 0.06, "pause": 0.1}
SHORT_WORD_LETTERS = 3
SHORT_WORD_EDITS = EDITS | {"lost": 0.25, "repeat": 0.2}
"""A pause has the same joins as a fault and changes no phone, so that a join alone is no cue."""


def faulty_phrases(speech: Recording, chance: Random) -> Iterator[tuple[np.ndarray, Phones]]:
    """Each word of `speech` has the times of its letters in `heard_at_s`."""
    words = list(speech.spans)
    for first in range(0, len(words) - 2, PHRASE_WORDS):
        yield _edited(speech, words[first : first + PHRASE_WORDS], chance)


def faulty_words(speech: Recording, chance: Random) -> Iterator[tuple[np.ndarray, Phones]]:
    """Words on their own, each stuttered or said twice."""
    for index in speech.lasting(1.5 * SHORTEST_STUTTERED_S):
        piece, phones = speech.piece(index), pronounce(speech.words[index].word)[0]
        before, said = _start_of(speech, index, chance) if chance.random() < 0.8 else (piece, phones)
        yield speech.joined(before, _gap(speech, chance), piece).audio.samples, said + phones


def _edited(speech: Recording, words: Sequence[int], chance: Random) -> tuple[np.ndarray, Phones]:
    pieces, said = [], []
    cursor, stuttered = speech.spans[words[0]][0], speech.lasting(SHORTEST_STUTTERED_S)
    for index in words:
        word, (start, end) = speech.words[index].word, speech.spans[index]
        edits = SHORT_WORD_EDITS if len(word) <= SHORT_WORD_LETTERS else EDITS
        (edit,) = chance.choices(list(edits), list(edits.values()))
        if edit == "lost" and said:
            pieces.append(speech.samples[cursor:start])
            cursor = end
            continue
        if edit == "repeat":
            pieces += [speech.samples[cursor:end], _gap(speech, chance)]
            cursor = start
            said.append(word)
        elif edit == "stutter" and index in stuttered:
            fragment, phones = _start_of(speech, index, chance)
            pieces += [speech.samples[cursor:start], fragment, _gap(speech, chance)]
            cursor = start
            said.append(phones)
        elif edit == "pause":
            pieces += [speech.samples[cursor:start], speech.silence(chance.uniform(0, 0.3))]
            cursor = start
        said.append(word)
    return speech.joined(*pieces, speech.samples[cursor:end]).audio.samples, _phones(said)


def _start_of(speech: Recording, index: int, chance: Random) -> tuple[np.ndarray, Phones]:
    """A word's start, with as large a share of its phones as it has of its letters."""
    word, piece = speech.words[index], speech.piece(index)
    length = round(len(piece) * chance.uniform(0.3, 0.65))
    share = np.mean([speech.count(at_s) < speech.spans[index][0] + length for at_s in word.heard_at_s])
    phones = pronounce(word.word)[0]
    return piece[:length], phones[: max(round(share * len(phones)), 1)]


def _gap(speech: Recording, chance: Random) -> np.ndarray:
    return speech.silence(chance.uniform(0, 0.15))


def _phones(said: Sequence[str | Phones]) -> Phones:
    """Whole words are pronounced together, with their weak forms."""
    runs = groupby(said, lambda part: isinstance(part, str))
    parts = ([pronounce_sentence(" ".join(run))] if whole else run for whole, run in runs)
    return tuple(phone for run in parts for phones in run for phone in phones)
