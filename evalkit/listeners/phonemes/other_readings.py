"""How well a word's wrong readings fit the audio, compared with its right ones."""

from collections.abc import Sequence
from operator import contains

import numpy as np

from evalkit.listeners.phonemes.forward_sums import likelihoods
from evalkit.readings import OtherReadingFit
from evalkit.text.phone_set import PhoneSet
from evalkit.text.phones import Phones
from evalkit.text.tokens import OtherReading, Word
from evalkit.text.wrong_readings import SPELLED_KINDS, wrong_readings


def fit_other_reading(
    phone_set: PhoneSet, logp: np.ndarray, word: Word, said: Phones
) -> OtherReadingFit | None:
    """Find the word's other reading that fits the audio best, and its gain over the readings that suit.

    `said` is the word's pronunciation that fits the audio best. A reading that is ruled out is returned even
    if it fits worse than the right ones. One that is merely unlikely is returned only if it fits best of all.
    """
    if not (word.source or word.other_readings):
        return None
    if word.source and word.source.token.kind in SPELLED_KINDS:
        phone_set = phone_set.for_spelling
    others = [*word.other_readings, *wrong_readings(word, said)]
    unlikely = {way for other in others if not other.ruled_out for way in other.pronunciations}
    suited = [way for way in word.pronunciations if way not in unlikely]
    if not (others and suited):
        return None
    said_well = [] if said in unlikely else [said, *phone_set.shortenings(said)]
    suited += said_well
    ways = [
        (other, way)
        for other in others
        for way in other.pronunciations
        if not other.ruled_out or _is_distinct(phone_set, way, said_well)
    ]
    if not ways:
        return None
    suited_logp = float(_likelihoods(phone_set, logp, suited).max())
    scores = _likelihoods(phone_set, logp, [way for _, way in ways]).tolist()
    ranked = sorted(zip(scores, ways, strict=True), key=lambda scored: -scored[0])
    for score, (other, way) in ranked:
        if other.ruled_out:
            shortened = [one for one in phone_set.shortenings(way) if one not in suited]
            return _fit(other, float(_likelihoods(phone_set, logp, [way, *shortened]).max()) - suited_logp)
        if score > suited_logp:
            return _fit(other, score - suited_logp)
    return None


def _is_distinct(phone_set: PhoneSet, wrong: Phones, right: Sequence[Phones]) -> bool:
    """Return whether the listener has a wrong reading's phones, and would not accept them as a right one."""
    columns = [phone_set.columns.get(phone) for phone in wrong]
    spellings = (phone_set.accepted_columns(way) for way in right if len(way) == len(wrong))
    return None not in columns and not any(all(map(contains, one, columns)) for one in spellings)


def _likelihoods(phone_set: PhoneSet, logp: np.ndarray, ways: Sequence[Phones]) -> np.ndarray:
    return likelihoods(logp, [phone_set.accepted_columns(way) for way in ways])


def _fit(other: OtherReading, gain: float) -> OtherReadingFit:
    return OtherReadingFit(other.name, other.ruled_out, round(gain, 2), other.instead_of)
