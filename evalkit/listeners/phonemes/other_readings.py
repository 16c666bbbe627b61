"""How well a word's wrong readings fit the audio, compared with its right ones."""

from torch import Tensor

from evalkit.listeners.phonemes.ctc import likelihoods
from evalkit.readings import OtherReadingFit
from evalkit.text.phone_set import PhoneSet
from evalkit.text.phones import Phones
from evalkit.text.tokens import Word


def fit_other_reading(phone_set: PhoneSet, logp: Tensor, word: Word, said: Phones) -> OtherReadingFit | None:
    """Find a reading that suits another sentence, and fits the audio better than those that suit this one.

    `said` is the word's pronunciation that fits the audio best.
    """
    unsuited = {phones for other in word.other_readings for phones in other.pronunciations}
    suited = [phones for phones in word.pronunciations if phones not in unsuited]
    others = [other for other in word.other_readings if other.pronunciations]
    if not (others and suited):
        return None
    suited_logp, *other_logps = (
        float(likelihoods(logp, [phone_set.accepted_columns(phones) for phones in ways]).max())
        for ways in (suited, *(other.pronunciations for other in others))
    )
    best, other = max(zip(other_logps, others, strict=True), key=lambda pair: pair[0])
    gain = best - suited_logp
    return OtherReadingFit(other.name, other.ruled_out, round(gain, 2)) if gain > 0 else None
