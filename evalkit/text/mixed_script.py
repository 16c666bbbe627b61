"""Pronouncing the tokens of a language that has its own script, and writes foreign words in Latin letters."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple

import regex

from evalkit.text.foreign import MAX_ENGLISH_PRONUNCIATIONS, english_readings, english_word, with_accent
from evalkit.text.forms.writing import WordRule, one_of
from evalkit.text.inventory import ALL_VOWELS
from evalkit.text.ipa import without_doubles
from evalkit.text.phones import Phones
from evalkit.text.scripts import normal_spelling
from evalkit.text.tokens import (
    GivenPronunciations,
    SpokenForms,
    Token,
    Word,
    concatenated,
    interleaved,
    lookup_key,
    spelled,
)

MAX_PRONUNCIATIONS = 24
MAX_SPELLED_LETTERS = 5

_PART = regex.compile(r"(?P<latin>\p{Latin}[\p{Latin}' ]*)|[^\p{Latin} ]\P{Latin}*")


class Speech(NamedTuple):
    """The ways to say some text, commonest first. Both fields are empty if they are unknown."""

    pronunciations: tuple[Phones, ...] = ()
    sounds: tuple[Phones, ...] = ()
    """The keys by which homophones are found. They may hold more than the phones do, such as length."""


@dataclass(frozen=True)
class Accent:
    """How a language's speakers say English words."""

    nearest: str
    """The nearest native phones, for `foreign.with_accent`."""
    added_vowels: Mapping[str, str]
    """The vowel that is added to each consonant which cannot end a native syllable."""

    def adapt(self, english: Phones) -> Phones:
        """Return an English pronunciation in native phones and syllables."""
        without_r = [
            phone
            for phone, after in zip_longest(english, english[1:])
            if phone != "ɹ" or after in ALL_VOWELS or len(english) == 1
        ]
        phones = with_accent(tuple(without_r), self.nearest)
        adapted = []
        for phone, after in zip_longest(phones, phones[1:]):
            adapted.append(phone)
            if phone in self.added_vowels and after not in (*ALL_VOWELS, "j", "w"):
                adapted.append(self.added_vowels[phone])
        return tuple(adapted)


def word_rules(
    native: str, read_latin: Callable[[str], SpokenForms], symbols: Mapping[str, SpokenForms]
) -> list[WordRule]:
    """Return the rules for tokens that match `native`, for Latin words, for symbols and for other scripts."""
    return [
        (native, lambda match, _: (normal_spelling(match[0]),)),
        (r"\p{Latin}(?:\p{Latin}|\p{M}|['’](?=\p{Latin}))*", lambda match, _: read_latin(match[0])),
        (one_of(symbols), lambda match, _: symbols[match[0]]),
        (r"\p{Greek}(?!\p{Greek})", lambda match, _: english_readings(match[0])),
        (
            rf"(?:(?!{native}|[0-9\p{{Latin}}])[\p{{L}}\p{{N}}]\p{{M}}*)+",
            lambda match, _: (normal_spelling(match[0]),),
        ),
    ]


def latin_word_reader(letters: Mapping[str, SpokenForms]) -> Callable[[str], SpokenForms]:
    """Return a function that reads a word as in English, and an initialism by these letters too."""

    def read(word: str) -> SpokenForms:
        readings = english_readings(word) if len(word) > 1 else (spelled(word) or word,)
        if regex.fullmatch(rf"[A-Z]{{1,{MAX_SPELLED_LETTERS}}}|[a-z]", word):
            readings += ("".join(letters[letter][0] for letter in word.upper()),)
        return readings

    return read


def in_sequence(parts: Sequence[Speech]) -> Speech:
    """Return the ways to say the parts one after another."""
    ways = concatenated([part.pronunciations for part in parts], MAX_PRONUNCIATIONS)
    sounds = concatenated([part.sounds for part in parts], MAX_PRONUNCIATIONS)
    return Speech(tuple(map(without_doubles, ways)), sounds)


def any_of(choices: Sequence[Speech]) -> Speech:
    """Return the ways to say any one of the choices. Every choice gets one way before any gets a second."""

    def merged(lists: Iterable[tuple[Phones, ...]]) -> tuple[Phones, ...]:
        ways = interleaved(lists)
        return ways[: max(MAX_PRONUNCIATIONS, 2 * len(choices))] if any(ways) else ()

    return Speech(
        merged(choice.pronunciations for choice in choices),
        merged(choice.sounds for choice in choices),
    )


def say_readings(
    readings: Sequence[str], say_native: Callable[[str], Speech], accent: Accent, heard: bool
) -> Speech:
    """Pronounce readings that may mix both scripts. `say_native` is given the words in the language's own."""

    def say(part: regex.Match[str]) -> Speech:
        if part["latin"]:
            return _say_english(part[0].strip(), accent, heard)
        return say_native(part[0].strip())

    return any_of([in_sequence([say(part) for part in _PART.finditer(reading)]) for reading in readings])


def spoken_word(token: Token, speech: Speech, given: GivenPronunciations, heard: bool) -> Word:
    """Make a word of a token and the ways to say it. A pronunciation that the user gave replaces those."""
    if ways := given.get(lookup_key(token.written)):
        return replace(token.as_word(), pronunciations=ways, sounds=ways)
    # Given and foreign words have only phones as their sounds, so a transcript must offer its phones too.
    sounds = speech.sounds + speech.pronunciations if heard else speech.sounds
    foreign = r"\p{Latin}{2}" if token.kind else r"\p{Latin}"  # The names of a code's letters are known.
    guessed = not speech.pronunciations or bool(regex.search(foreign, token.readings[0]))
    return replace(token.as_word(), pronunciations=speech.pronunciations, sounds=sounds, guessed=guessed)


def _say_english(reading: str, accent: Accent, heard: bool) -> Speech:
    word = english_word(reading, heard)
    english = word.pronunciations[:MAX_ENGLISH_PRONUNCIATIONS]
    adapted = tuple(map(accent.adapt, english))
    return any_of([Speech(english, word.sounds), Speech(adapted, adapted)])
