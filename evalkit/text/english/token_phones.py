"""From a word's readings to their phones: all that a talker may say, and the few that define a homophone."""

from collections.abc import Callable, Container
from dataclasses import replace
from functools import lru_cache

from evalkit.text.english import casual, dictionary
from evalkit.text.english.lexicon import CASUALLY_AMBIGUOUS
from evalkit.text.english.pronounce import pronounce
from evalkit.text.phones import Phones, sound_key, split_phones
from evalkit.text.regexes import compiled
from evalkit.text.tokens import (
    GivenPronunciations,
    SpokenForms,
    Token,
    Word,
    in_one_accent,
    interleaved,
    lookup_key,
)

MAX_PRONUNCIATIONS = 24
WAYS_PER_READING = 3
"""A token with many readings has this many pronunciations for each, if that is more."""
MAX_WORD_LETTERS = 60
"""A longer word is a transcript's loop, and is not worth pronouncing."""

Overrides = tuple[tuple[str, tuple[Phones, ...]], ...]
Ways = tuple[Phones, ...]

# Alone, espeak and the dictionary give these as an article and as initials.
_FIXED = {"A": ("eɪ",), "a": ("ə", "eɪ"), "A's": ("eɪz",), "miz": ("mɪz",), "Z": ("zi", "zɛd")}


def pronounced(token: Token, given: GivenPronunciations) -> Word:
    """Give a token the pronunciations of all its readings, whatever its sentence."""
    if ways := given.get(lookup_key(token.written)):
        return replace(token.as_word(), pronunciations=ways, sounds=tuple(map(sound_key, ways)))
    said = {word for form in token.forms for word in form.split()} if given else ()
    overrides: Overrides = tuple((word, given[word]) for word in sorted(said) if given.get(word))
    ways, sounds = pronunciations_of(token.readings, overrides), _sounds_of(token.readings, overrides)
    return Word(token.written, token.start, token.end, token.forms, ways, sounds, _is_guessed(token, given))


@lru_cache(maxsize=20_000)
def pronunciations_of(readings: SpokenForms, overrides: Overrides) -> Ways:
    """Pronounce the readings, commonest first. Every reading gets one way before any gets a second."""
    given = dict(overrides)
    ways = _of_readings(readings, lambda word: given.get(word.lower()) or _any_accent(word))
    return ways[: max(MAX_PRONUNCIATIONS, WAYS_PER_READING * len(readings))]


@lru_cache(maxsize=20_000)
def _sounds_of(readings: SpokenForms, overrides: Overrides) -> Ways:
    """Return the keys by which homophones are found, from careful American pronunciations only.

    With more, different words would meet: British "court" is American "caught", and unstressed "an" is "in".
    """
    given = dict(overrides)

    def keys(word: str) -> Ways:
        return tuple(dict.fromkeys(map(sound_key, given.get(word.lower()) or _careful(word))))

    return _of_readings(readings, keys)[: max(MAX_PRONUNCIATIONS, len(readings))]


def _is_guessed(token: Token, given: Container[str]) -> bool:
    """Return whether only spelling rules tell how to say a token. `given` holds the user's own words."""
    if token.kind:
        words = token.readings[0].split() if token.kind == "code" else ()
        return not all(len(word) == 1 or dictionary.knows(word) for word in words)
    letters = token.written.replace(".", "")
    if not compiled(r"\p{Latin}").match(letters) or dictionary.knows(letters):
        return False
    listed = (given, _FIXED, casual.PRONUNCIATIONS)
    return all(
        compiled(r"\b[A-Z] [A-Z]\b").search(reading)
        or not all(
            any(word in words for words in listed) or dictionary.knows(word) for word in reading.split()
        )
        for reading in token.readings
        if reading
    )


def _of_readings(readings: SpokenForms, say: Callable[[str], Ways]) -> Ways:
    ways = interleaved(
        in_one_accent([say(word) for word in one.split()], MAX_PRONUNCIATIONS) for one in readings
    )
    return ways if any(ways) else ()


def _any_accent(word: str) -> Ways:
    if word in _FIXED:
        return tuple(map(split_phones, _FIXED[word]))
    is_plain = len(word) <= MAX_WORD_LETTERS and compiled(r"[A-Za-z']+").fullmatch(word)
    return pronounce(word) if is_plain else ()


@lru_cache(maxsize=50_000)
def _careful(word: str) -> Ways:
    ways = _any_accent(word)
    if word in _FIXED or not ways:
        return ways
    listed = [dictionary.entry_phones(entry) for entry in dictionary.entries(word) if "1" in entry]
    return (ways[0], *(listed[:1] if word in CASUALLY_AMBIGUOUS else listed))
