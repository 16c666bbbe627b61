"""Training examples for the phoneme head: speech with repeated, stuttered and lost words, and its phones.

wav2vec2 knows English well enough to repair such faults, and so does a head that was trained without any.
The edits are named as in the catalogue of faults. They are made here because an example has several of them
at once, and needs the phones that are left.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from random import Random

import numpy as np

from evalkit.faults.recording import Recording
from evalkit.faults.splices import SHORTEST_STUTTERED_S
from evalkit.text.english.pronounce import pronounce
from evalkit.text.espeak import espeak_phones
from evalkit.text.phones import Phones

PHRASE_WORDS = 9
EDITS = {"kept": 0.6, "repeat": 0.12, "stutter": 0.12, "lost": 0.06, "short-pause": 0.1}
SHORT_WORD_LETTERS = 3
SHORT_WORD_EDITS = EDITS | {"lost": 0.25, "repeat": 0.2}
"""A short pause has the same joins as a fault and changes no phone, so a join alone gives nothing away."""


def faulty_phrases(speech: Recording, chance: Random) -> Iterator[tuple[np.ndarray, Phones]]:
    """Yield edited phrases with their phones. Each word needs the times of its letters in `heard_at_s`."""
    words = list(speech.spans)
    for first in range(0, len(words) - 2, PHRASE_WORDS):
        yield _edited(speech, words[first : first + PHRASE_WORDS], chance)


def faulty_words(speech: Recording, chance: Random) -> Iterator[tuple[np.ndarray, Phones]]:
    """Yield single words, each stuttered or said twice, with their phones."""
    for index in speech.words_lasting(1.5 * SHORTEST_STUTTERED_S):
        piece, phones = speech.word_samples(index), pronounce(speech.words[index].word)[0]
        before, said = _start_of(speech, index, chance) if chance.random() < 0.8 else (piece, phones)
        yield speech.join(before, _gap(speech, chance), piece).samples, said + phones


def _edited(speech: Recording, words: Sequence[int], chance: Random) -> tuple[np.ndarray, Phones]:
    pieces, said = [], []
    cursor, stuttered = speech.spans[words[0]][0], speech.words_lasting(SHORTEST_STUTTERED_S)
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
        elif edit == "short-pause":
            pieces += [speech.samples[cursor:start], speech.silence(chance.uniform(0, 0.3))]
            cursor = start
        said.append(word)
    return speech.join(*pieces, speech.samples[cursor:end]).samples, _phones(said)


def _start_of(speech: Recording, index: int, chance: Random) -> tuple[np.ndarray, Phones]:
    """Return the start of a word, with the same share of the word's phones as it has of its letters."""
    word, piece = speech.words[index], speech.word_samples(index)
    length = round(len(piece) * chance.uniform(0.3, 0.65))
    share = np.mean([speech.samples_in(at_s) < speech.spans[index][0] + length for at_s in word.heard_at_s])
    phones = pronounce(word.word)[0]
    return piece[:length], phones[: max(round(share * len(phones)), 1)]


def _gap(speech: Recording, chance: Random) -> np.ndarray:
    return speech.silence(chance.uniform(0, 0.15))


def _phones(said: Sequence[str | Phones]) -> Phones:
    """Return the phones of words and fragments. Whole words are pronounced together, with weak forms."""
    runs = groupby(said, lambda part: isinstance(part, str))
    parts = ([espeak_phones(" ".join(run))] if whole else run for whole, run in runs)
    return tuple(phone for run in parts for phones in run for phone in phones)
