"""How long a text is when spoken."""

import regex

from evalkit.text.inventory import count_vowels
from evalkit.text.tokenized import TokenizedText
from evalkit.text.tokens import Word

_SYLLABIC = regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]")
LETTERS_PER_SYLLABLE = (4, 2)
"""The most and the fewest, for a word whose pronunciation is unknown."""


def syllable_range(tokenized: TokenizedText) -> tuple[int, int]:
    """Return the fewest and the most syllables that a reading of the text can have."""
    counts = [_counts(word) for word in tokenized.words]
    return round(sum(map(min, counts))), round(sum(map(max, counts)))


def _counts(word: Word) -> list[float]:
    if word.pronunciations:
        return [count_vowels(phones) for phones in word.pronunciations]
    counts = []
    for form in word.forms:
        rest, syllabic = _SYLLABIC.subn("", form)
        counts += [syllabic + len(rest) / letters for letters in LETTERS_PER_SYLLABLE]
    return counts
