"""How common words are, from wordfreq's short lists, which hold those that occur once in a million words."""

from functools import lru_cache

VERY_COMMON = 5.0
"""On the Zipf scale. A word this common is the language's own, even if English spells one the same way."""
FAR_COMMONER = 1.3
COMMONER = 0.5
"""By how much a word's Zipf frequency in English exceeds that in the language."""


@lru_cache(maxsize=50_000)
def frequency(word: str, code: str) -> float:
    """Return a word's Zipf frequency in a language: 3 for once in a million words, and 0 if it is rarer."""
    from wordfreq import zipf_frequency

    return zipf_frequency(word, code, wordlist="small")


def is_listed(code: str, word: str) -> bool:
    return frequency(word, code) > 0


def is_english(word: str, code: str) -> bool:
    """Return whether a word is so much commoner in English that it is probably said the English way."""
    return frequency(word, "en") - max(frequency(word, code), 2.5) >= FAR_COMMONER


def may_be_english(word: str, code: str, looks_foreign: bool) -> bool:
    """Return whether a word may be an English loan or name. One that looks foreign needs less evidence."""
    native, english = frequency(word, code), frequency(word, "en")
    if looks_foreign:
        return english >= native - COMMONER
    return is_english(word, code) or (native < VERY_COMMON and english >= native + COMMONER)
