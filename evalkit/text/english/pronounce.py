"""The ways to say an English word: espeak-ng in two accents, and every entry in CMUdict."""

from functools import lru_cache

from evalkit.text.english import casual
from evalkit.text.english.dictionary import entries, entry_phones
from evalkit.text.espeak import espeak_phones
from evalkit.text.phones import Phones

ACCENTS = ("en-us", "en-gb")


@lru_cache(maxsize=50_000)
def pronounce(word: str) -> tuple[Phones, ...]:
    """Return the pronunciations of one plain word, American first.

    The word has only ASCII letters and apostrophes, so even a transcript's word cannot upset espeak.
    """
    if word in casual.PRONUNCIATIONS:
        return casual.PRONUNCIATIONS[word]
    if word.endswith("in'"):
        return tuple((*phones[:-1], "n") for phones in pronounce(f"{word[:-1]}g"))
    american, british = (espeak_phones(word, accent) for accent in ACCENTS)
    listed = map(entry_phones, entries(word))
    return tuple(dict.fromkeys(phones for phones in (american, *listed, british) if phones))
