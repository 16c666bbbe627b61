"""How long a text is when spoken."""

import regex

from evalkit.text.language_table import find_language
from evalkit.text.phones import VOWELS, Phones
from evalkit.text.tokenized import TokenizedText
from evalkit.text.tokens import Word

_SYLLABIC = regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]")
LETTERS_PER_SYLLABLE = (4, 2)
"""The most and the fewest, for a word whose pronunciation is unknown."""


def syllable_range(tokenized: TokenizedText) -> tuple[int, int]:
    """Return the fewest and the most syllables that a reading of the text can have."""
    vowels = find_language(tokenized.language).phone_set.vowels
    counts = [_counts(word, vowels) for word in tokenized.words]
    return round(sum(map(min, counts))), round(sum(map(max, counts)))


def _counts(word: Word, vowels: Phones) -> list[float]:
    if word.pronunciations:
        return [sum(phone in vowels for phone in phones) for phones in word.pronunciations]
    if word.sounds:  # A foreign word, whose sounds are in the common phones.
        return [sum(phone in VOWELS for phone in phones) for phones in word.sounds]
    counts = []
    for form in word.forms:
        rest, syllabic = _SYLLABIC.subn("", form)
        counts += [syllabic + len(rest) / letters for letters in LETTERS_PER_SYLLABLE]
    return counts
