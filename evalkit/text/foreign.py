"""The English pronunciations of a word in Latin letters that stands in another language's sentence."""

from functools import lru_cache

import regex

from evalkit.text.english import ENGLISH
from evalkit.text.ipa import inventory_phones
from evalkit.text.phones import Phones
from evalkit.text.tokens import concatenated

MAX_ENGLISH_PRONUNCIATIONS = 4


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
