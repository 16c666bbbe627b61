"""Pronouncing the tokens of a language that has its own script, and writes foreign words in Latin letters."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple

import regex

from evalkit.text.foreign import MAX_ENGLISH_PRONUNCIATIONS, english_word, with_accent
from evalkit.text.inventory import ALL_VOWELS
from evalkit.text.ipa import without_doubles
from evalkit.text.phones import Phones
from evalkit.text.tokens import GivenPronunciations, Token, Word, concatenated, interleaved, lookup_key

MAX_PRONUNCIATIONS = 24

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


def in_sequence(parts: Sequence[Speech]) -> Speech:
    """Return the ways to say the parts one after another."""
    ways = concatenated([part.pronunciations for part in parts], MAX_PRONUNCIATIONS)
    sounds = concatenated([part.sounds for part in parts], MAX_PRONUNCIATIONS)
    return Speech(tuple(map(without_doubles, ways)), sounds)


def any_of(choices: Sequence[Speech]) -> Speech:
    """Return the ways to say any one of the choices. Every choice gets one way before any gets a second."""

    def merged(lists: Iterable[tuple[Phones, ...]]) -> tuple[Phones, ...]:
        ways = interleaved(lists)
        return ways[: max(MAX_PRONUNCIATIONS, len(choices))] if any(ways) else ()

    return Speech(
        merged(choice.pronunciations for choice in choices),
        merged(choice.sounds for choice in choices),
    )


def say_readings(
    readings: Sequence[str], say_native: Callable[[str], Speech], accent: Accent, heard: bool
) -> Speech:
    """Pronounce readings that may mix both scripts. `say_native` is given the text of the language's own."""

    def say(part: regex.Match[str]) -> Speech:
        if part["latin"]:
            return _say_english(part[0].strip(), accent, heard)
        return say_native(part[0].replace(" ", ""))

    return any_of([in_sequence([say(part) for part in _PART.finditer(reading)]) for reading in readings])


def spoken_word(token: Token, speech: Speech, given: GivenPronunciations, heard: bool) -> Word:
    """Make a word of a token and the ways to say it. A pronunciation that the user gave replaces those."""
    if ways := given.get(lookup_key(token.written)):
        return replace(token.as_word(), pronunciations=ways, sounds=ways)
    # Given and foreign words have only phones as their sounds, so a transcript must offer its phones too.
    sounds = speech.sounds + speech.pronunciations if heard else speech.sounds
    guessed = not speech.pronunciations or bool(regex.search(r"\p{Latin}", token.readings[0]))
    return replace(token.as_word(), pronunciations=speech.pronunciations, sounds=sounds, guessed=guessed)


def _say_english(reading: str, accent: Accent, heard: bool) -> Speech:
    word = english_word(reading, heard)
    english = word.pronunciations[:MAX_ENGLISH_PRONUNCIATIONS]
    adapted = tuple(map(accent.adapt, english))
    return any_of([Speech(english, word.sounds), Speech(adapted, adapted)])
