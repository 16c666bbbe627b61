"""How long a text is when spoken."""

import regex

from evalkit.text.mandarin.phones import FINALS
from evalkit.text.phones import VOWELS, Phones
from evalkit.text.tokenized import TokenizedText, Word

_SYLLABIC = regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]")
LETTERS_PER_SYLLABLE = (4, 2)
"""The most and the fewest, for a word whose pronunciation is unknown."""


def syllable_range(tokenized: TokenizedText) -> tuple[int, int]:
    """The fewest and the most syllables in any reading."""
    counts = [_counts(word, FINALS if tokenized.is_mandarin else VOWELS) for word in tokenized.words]
    return round(sum(map(min, counts))), round(sum(map(max, counts)))


def _counts(word: Word, nuclei: Phones) -> list[float]:
    if word.pronunciations:
        return [sum(phone in nuclei for phone in phones) for phones in word.pronunciations]
    if word.sounds:  # An English word in a Mandarin sentence.
        return [sum(phone in VOWELS for phone in phones) for phones in word.sounds]
    counts = []
    for form in word.forms:
        rest, syllabic = _SYLLABIC.subn("", form)
        counts += [syllabic + len(rest) / letters for letters in LETTERS_PER_SYLLABLE]
    return counts
