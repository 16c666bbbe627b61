"""English words in another language's sentence. The other languages reach English through this module."""

from functools import lru_cache

import regex

from evalkit.text.english import ENGLISH
from evalkit.text.ipa import inventory_phones
from evalkit.text.phones import Phones
from evalkit.text.tokens import SpokenForms, Token, Word, concatenated, joined

MAX_ENGLISH_PRONUNCIATIONS = 4
COMMON_PHONE_SET = ENGLISH.phone_set
"""A second opinion's tokens are mapped onto these phones, whatever the language."""

is_english_word = ENGLISH.in_dictionary


def english_readings(written: str) -> SpokenForms:
    """Return the readings that a word or a number has in English."""
    return joined(*(token.readings for token in ENGLISH.split(written)))


def english_word(reading: str, heard: bool = False) -> Word:
    """Pronounce one English reading, in which a capital is a letter's name."""
    return ENGLISH.pronounce([Token(reading, 0, len(reading), (reading,))], reading, {}, heard)[0]


@lru_cache(maxsize=20_000)
def english_pronunciations(written: str, heard: bool = False) -> tuple[Phones, ...]:
    """Pronounce a name, an initialism or a CamelCase word in English phones, commonest first.

    `heard` marks a transcript's word. A word with no Latin letters has no English pronunciation.
    """
    if not regex.search(r"\p{Latin}", written):
        return ()
    words = ENGLISH.pronounce(ENGLISH.split(written), written, {}, heard)
    ways = concatenated([word.pronunciations for word in words], MAX_ENGLISH_PRONUNCIATIONS)
    return tuple(filter(None, ways))


def with_accent(phones: Phones, nearest: str) -> Phones:
    """Replace English phones by a language's nearest ones, which `nearest` lists as in `θ=s eɪ=e+j h=`."""
    return inventory_phones(" ".join(phones), nearest)
