"""Training examples for the phoneme head: speech with faults cut into it, and the phones that are left.

The encoders know their languages well enough to repair a repeated, stuttered or lost word, and so does a head
that was trained without any. The edits are named as in the catalogue of faults. They are made here because an
example has several of them at once. A short pause has the same joins as a fault and changes no phone, so a
join alone gives nothing away.
"""

from collections.abc import Iterator, Sequence
from random import Random

import numpy as np
from utterances import Piece, Utterance

from evalkit.audio.speech import RATE
from evalkit.faults.recording import join_with_fades
from evalkit.listeners.phonemes.columns import BROKEN_OFF
from evalkit.text.phones import Phones

FORMS = {"untouched": 0.33, "edited": 0.42, "one word": 0.25}
EDITS = {
    **{"kept": 0.66, "repeat": 0.07, "stutter": 0.06, "lost": 0.06},
    **{"swapped": 0.03, "blended": 0.04, "short-pause": 0.08},
}
ONE_WORD_EDITS = {"kept": 0.6, "clipped": 0.17, "stutter": 0.08, "repeat": 0.05, "blended": 0.1}
SHARE_WITH_EACH_END_FAULT = 0.18
SHORTEST_SPLIT_SAMPLES = RATE // 6


def example(utterance: Utterance, donor: Utterance, chance: Random) -> tuple[np.ndarray, Phones]:
    """Return an utterance or a word of it, often with faults. Added speech is taken from the donor."""
    form = _draw(FORMS, chance)
    if form == "untouched":
        return utterance.speech.samples, utterance.speech.phones
    pieces = list(_edited(utterance, donor, chance) if form == "edited" else _one_word(utterance, chance))
    fade_s = chance.choice([0.001, 0.004, 0.004, 0.01, 0.02])
    samples = join_with_fades([piece.samples for piece in pieces], fade_s * RATE).astype(np.float32)
    return samples, tuple(phone for piece in pieces for phone in piece.phones)


def _edited(utterance: Utterance, donor: Utterance, chance: Random) -> Iterator[Piece]:
    speech, cursor = utterance.speech, 0
    if chance.random() < SHARE_WITH_EACH_END_FAULT:
        yield from (_stray(donor, chance), _pause(chance))
        cursor = utterance.words[0][0]
    for index, (start, end) in enumerate(utterance.words):
        is_last = index == len(utterance.words) - 1
        if is_last and chance.random() < SHARE_WITH_EACH_END_FAULT:
            yield _broken_off(speech.part(cursor, start + _split_point(utterance.word(index), chance)))
            return
        edit = _draw(EDITS, chance)
        if edit == "repeat":
            yield from (speech.part(cursor, end), _pause(chance))
            cursor = utterance.words[max(index - chance.choice([0, 0, 1]), 0)][0]
        elif edit != "kept" and index > 0:
            yield speech.part(cursor, start)
            yield from _in_place_of(utterance, index, edit, chance)
            cursor = start if edit in ("stutter", "short-pause") else end
    if chance.random() < SHARE_WITH_EACH_END_FAULT:
        yield from (speech.part(cursor, utterance.words[-1][1]), _pause(chance), _stray(donor, chance))
    else:
        yield speech.part(cursor, len(speech.samples))


def _in_place_of(utterance: Utterance, index: int, edit: str, chance: Random) -> Iterator[Piece]:
    """Yield what an edit puts before a word or in its place."""
    word, other = utterance.word(index), _any_word(utterance, chance)
    if edit == "stutter" and len(word.samples) >= SHORTEST_SPLIT_SAMPLES:
        yield from (_broken_off(word.part(0, _split_point(word, chance))), _pause(chance))
    elif edit == "short-pause":
        yield _pause(chance)
    elif edit == "swapped":
        yield other
    elif edit == "blended":
        yield word.part(0, _between_phones(word, chance))
        yield other.part(_between_phones(other, chance), len(other.samples))


def _one_word(utterance: Utterance, chance: Random) -> Iterator[Piece]:
    """Yield a word alone. The last is chosen most, since it has the natural ending of a word said alone."""
    last = len(utterance.words) - 1
    index = last if chance.random() < 0.5 else chance.randint(0, last)
    start, end = utterance.words[index]
    if end - start < SHORTEST_SPLIT_SAMPLES:
        start = utterance.words[max(index - 1, 0)][0]
    word = utterance.speech.part(start, end)
    edit = _draw(ONE_WORD_EDITS, chance)
    if edit in ("clipped", "stutter"):
        yield _broken_off(word.part(0, _split_point(word, chance)))
    elif edit == "repeat":
        yield word
    if edit == "blended":
        yield from _in_place_of(utterance, index, edit, chance)
    elif edit != "clipped":
        yield _pause(chance)
        yield utterance.speech.part(start, len(utterance.speech.samples)) if index == last else word


def _stray(donor: Utterance, chance: Random) -> Piece:
    """Return a word or the start of one, sometimes played backwards."""
    word = _any_word(donor, chance)
    if chance.random() < 0.2:
        return Piece(word.samples[::-1], word.phones[::-1])
    if chance.random() < 0.4 and len(word.samples) >= 2 * SHORTEST_SPLIT_SAMPLES:
        return _broken_off(word.part(0, _split_point(word, chance)))
    return word


def _any_word(utterance: Utterance, chance: Random) -> Piece:
    return utterance.word(chance.randrange(len(utterance.words)))


def _split_point(word: Piece, chance: Random) -> int:
    return round(len(word.samples) * chance.uniform(0.3, 0.68))


def _between_phones(word: Piece, chance: Random) -> int:
    times: Sequence[int] = word.heard_at
    if len(times) < 2:
        return 0
    index = chance.randrange(1, len(times))
    return (times[index - 1] + times[index]) // 2


def _broken_off(piece: Piece) -> Piece:
    return Piece(piece.samples, (*piece.phones, BROKEN_OFF))


def _pause(chance: Random) -> Piece:
    return Piece(np.zeros(round(RATE * 0.3 * chance.random() ** 2), np.float32))


def _draw(shares: dict[str, float], chance: Random) -> str:
    return chance.choices(list(shares), list(shares.values()))[0]
