"""Pronunciations that a user gives, in IPA or as a respelling such as za-REL-toe.

Each is stored as one string. Releases stored IPA without its slashes, so a stored string is IPA unless it has
a sign of a respelling: a capital, a hyphen, an accent, a tone number or a letter of another script.
"""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import regex

from evalkit.errors import InputError
from evalkit.records import DEFAULT_LANGUAGE, Pronunciations
from evalkit.text.foreign import english_word, is_english_word
from evalkit.text.language import Language
from evalkit.text.language_table import find_language
from evalkit.text.phones import Phones
from evalkit.text.respelling import respelling_to_ipa
from evalkit.text.tokens import GivenPronunciations, Word, interleaved, lookup_key

MAX_PRONUNCIATIONS = 24
MAX_CHARACTERS = 200
HOW_TO_WRITE = "Write IPA between slashes, as in /niːv/, or a respelling, as in za-REL-toe."

_ONLY_IPA = regex.compile(r"(?V1)[[\u0250-\u02af]--ə]|[ːʰʲᵻᵿæðθ]")
_LETTER = regex.compile(r"[\p{Ll}\p{Lu}]")
_OTHER_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Cyrillic}]")
_RESPELLING_SIGN = regex.compile(r"\p{Lu}|\p{Pd}|[\u0300\u0301\u0304\u0306\u030c′]|[a-z][1-5]")
_IPA = regex.compile(r"(?V1)(?:[[\p{Ll}&&\p{Latin}]βθχʔʕ][\p{M}\p{Lm}˞˥-˩¹-⁵²³]*[1-5]*|[\p{Lm}\s.'’:()|‿-])+")


def stored_pronunciation(written: str, *, is_bare_ipa: bool = False) -> str:
    """Return the string to store for a pronunciation as a user wrote it.

    Without slashes it is a respelling, unless it has a letter that only IPA has. `is_bare_ipa` says that it
    is also IPA if it has no sign of a respelling.
    """
    written = written.strip()
    if len(written) > MAX_CHARACTERS:
        raise InputError(f"it has over {MAX_CHARACTERS} characters. Give one for each word.")
    bare = written.strip("/[]").strip()
    if _OTHER_SCRIPT.search(bare):
        return bare
    if bare != written and written[0] + written[-1] not in ("//", "[]") and not is_bare_ipa:
        raise InputError(f"{written!r} lacks its other slash or bracket. {HOW_TO_WRITE}")
    if bare != written or _ONLY_IPA.search(bare) or (is_bare_ipa and not is_respelling(bare)):
        if not (_IPA.fullmatch(bare) and regex.search(r"\p{Ll}", bare)):
            raise InputError(f"{written!r} is not IPA. {HOW_TO_WRITE}")
        return f"/{bare}/" if is_respelling(bare) else bare
    if not _LETTER.search(bare):
        raise InputError(f"{written!r} has no letters of a respelling. {HOW_TO_WRITE}")
    return bare if is_respelling(bare) else _LETTER.sub(lambda first: first[0].upper(), bare, count=1)


def written_pronunciation(stored: str) -> str:
    """Write a stored pronunciation as a user would, with slashes around IPA."""
    return stored if is_respelling(stored) else f"/{stored.strip('/')}/"


def is_respelling(stored: str) -> bool:
    if stored.startswith("/") or _ONLY_IPA.search(stored):
        return False
    return bool(_OTHER_SCRIPT.search(stored) or _RESPELLING_SIGN.search(unicodedata.normalize("NFD", stored)))


def is_readable(stored: str, tag: str) -> bool:
    """Return whether a stored pronunciation can be read in a language."""
    if not is_respelling(stored) or respelling_to_ipa(stored):
        return True
    return any(find_language(tag).say_respelling(stored))


def given_phones(pronunciations: Pronunciations, tag: str) -> GivenPronunciations:
    """Return the ways to say each word that has stored pronunciations, and its forms such as a possessive."""
    own: dict[str, tuple[Phones, ...]] = {}
    forms: dict[str, tuple[Phones, ...]] = {}
    for word, stored in pronunciations.items():
        if ways := _say(word, tuple(stored), tag):
            own[lookup_key(word)] = ways
            forms |= find_language(tag).inflect_given(lookup_key(word), ways)
    return forms | own


def mark_given(words: Iterable[Word], given: GivenPronunciations) -> tuple[Word, ...]:
    """Mark the words that were pronounced as the user gave them."""
    return tuple(
        replace(word, given=True) if word.pronunciations and lookup_key(word.written) in given else word
        for word in words
    )


@lru_cache(maxsize=20_000)
def _say(word: str, stored: tuple[str, ...], tag: str) -> tuple[Phones, ...]:
    """Pronounce a word. Each of its stored pronunciations gets one way before any gets a second."""
    language = find_language(tag)
    ways = interleaved(
        _say_respelling(one, language) if is_respelling(one) else _say_ipa(one, word, language)
        for one in stored
    )
    return tuple(filter(None, ways))[: max(MAX_PRONUNCIATIONS, len(stored))]


def _say_ipa(ipa: str, word: str, language: Language) -> tuple[Phones, ...]:
    """Pronounce IPA. If it has sounds that the language lacks, it may also be said with an accent."""
    ways = language.say_ipa(ipa.strip("/"), word)
    is_native = set(ways[0]) <= set(language.phone_set.phones)
    return ways if is_native else interleaved([ways, [language.accented(ways[0])]])


def _say_respelling(respelling: str, language: Language) -> tuple[Phones, ...]:
    """Read a respelling by the language's own spelling, and as English with and without an accent."""
    say_english = find_language(DEFAULT_LANGUAGE).say_ipa
    english = interleaved(say_english(ipa, "") for ipa in respelling_to_ipa(respelling, _listed_word))
    return interleaved([language.say_respelling(respelling), list(map(language.accented, english)), english])


def _listed_word(letters: str) -> list[str]:
    """Return the IPA of a respelling's syllable if it is an English word. Shorter ones may be initials."""
    is_word = len(letters) > 2 and is_english_word(letters)
    return ["".join(english_word(letters).pronunciations[0])] if is_word else []
