"""The phones that the phoneme head can hear. Every language writes its pronunciations in some of them.

They are broad IPA segments, with no stress, length, tone or palatalisation. Languages share a phone wherever
they have nearly the same sound, so that a language with little training speech gains from the others.
"""

from evalkit.text.phones import CONSONANTS, VOWELS, Phones

ALL_VOWELS: Phones = (*VOWELS, "a", "e", "o", "y", "ʏ", "ø", "œ", "ɐ", "ɨ", "ɯ", "ɤ", "ɑ̃", "ɛ̃", "ɔ̃", "ɐ̃")
ALL_CONSONANTS: Phones = (
    *CONSONANTS,
    *("r", "ʁ", "x", "ç", "ɸ", "ɲ", "ɴ", "ʎ", "ɥ"),
    *("ts", "dz", "ɕ", "tɕ", "dʑ", "ʂ", "ʐ", "tʂ"),
    *("pʰ", "tʰ", "kʰ", "tsʰ", "tɕʰ", "tʂʰ"),
)
ALL_PHONES = ALL_VOWELS + ALL_CONSONANTS

_is_vowel = frozenset(ALL_VOWELS).__contains__


def count_vowels(phones: Phones) -> int:
    return sum(map(_is_vowel, phones))
