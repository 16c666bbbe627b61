"""Tokens with their spoken forms, and the words that they become once they are pronounced."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, zip_longest
from operator import itemgetter
from typing import TypeVar

from evalkit.text.phones import Phones

MAX_READINGS = 48

T = TypeVar("T")

SpokenForms = tuple[str, ...]
"""Ways to read something aloud, commonest first: words between spaces, with a capital for a letter's name."""
GivenPronunciations = Mapping[str, tuple[Phones, ...]]
"""The pronunciations that a user gave, by each word's `lookup_key`."""


@dataclass(frozen=True)
class OtherReading:
    """A way to read a word that suits some other sentence, such as "Drive" for the "Dr." of "Dr. Adams"."""

    name: str
    """Completes "WORD was read as ...", quotes included: `"drive"`, or `in "near"`."""
    pronunciations: tuple[Phones, ...]
    ruled_out: bool
    """If true, these are not among the word's pronunciations. If false, they are, but are less likely."""
    instead_of: str = ""
    """The letter or digit that `name` replaces, if the rest of the word is read rightly."""


@dataclass(frozen=True)
class Source:
    """The token that a number or a code was made from, and its place, for `wrong_readings`."""

    language: str
    token: "Token"
    before: str
    after: str


@dataclass(frozen=True)
class Word:
    """One written word, or one unit that is read as a whole, such as "$5" or "3:30"."""

    written: str
    start: int
    end: int
    forms: tuple[str, ...]
    """Every ordinary reading in lower-case words, commonest first. "" when it may go unspoken."""
    pronunciations: tuple[Phones, ...] = ()
    """Those readings in the language's phone set, commonest first. A foreign word may have none."""
    sounds: tuple[Phones, ...] = field(default=(), repr=False)
    """Two words that share one of these are homophones."""
    guessed: bool = False
    """Whether the pronunciations come from spelling rules, where no dictionary and no suite has the word."""
    other_readings: tuple[OtherReading, ...] = ()
    syllables: tuple[str, ...] = field(default=(), repr=False)
    """In a tonal language, the syllables that it may be read as, with a number where the tone is fixed."""
    given: bool = False
    """Whether the pronunciations are the user's own. Whisper cannot be expected to spell such a word."""
    source: Source | None = field(default=None, repr=False)

    def made_optional(self) -> "Word":
        """Return the word with silence as one more reading."""
        ways = tuple(dict.fromkeys((*self.pronunciations, ()))) if self.pronunciations else ()
        return replace(self, forms=unique((*self.forms, "")), pronunciations=ways)


@dataclass(frozen=True)
class Token:
    """A written word, or a unit that is read as a whole, and where it stands in its text."""

    written: str
    start: int
    end: int
    readings: SpokenForms
    misreadings: SpokenForms = ()
    """The readings that the same characters would have in another context."""
    kind: str = ""
    """The class of a spoken form, such as "date" or "code". An ordinary word has none."""

    @property
    def forms(self) -> tuple[str, ...]:
        return _in_lower_case(self.readings)

    def as_word(self) -> Word:
        """Return it as a word with no pronunciation."""
        return Word(self.written, self.start, self.end, self.forms)


@lru_cache(maxsize=20_000)
def _in_lower_case(readings: SpokenForms) -> SpokenForms:
    return unique(reading.casefold() for reading in readings)


def lookup_key(word: str) -> str:
    """Return the spelling under which a word's given pronunciations are kept."""
    return " ".join(unicodedata.normalize("NFC", word).casefold().replace("’", "'").split()).strip(" .")


def join_given_names(tokens: list[Token], text: str, given: GivenPronunciations) -> list[Token]:
    """Join the tokens of a name that was given one pronunciation, such as "Saint-Saëns"."""
    longest = max(map(len, given), default=0)
    kept: list[Token] = []
    for token in tokens:
        kept.append(token)
        first = len(kept) - 2
        while first >= 0 and token.end - (start := kept[first].start) <= longest:
            if lookup_key(written := text[start : token.end]) in given:
                reading = " ".join(part.readings[0] for part in kept[first:])
                kept[first:] = [Token(written, start, token.end, (reading,))]
            first -= 1
    return kept


def parse_forms(entries: str) -> dict[str, SpokenForms]:
    """Parse `key key: reading, reading; ...`, where `-` means that the key may go unspoken."""
    rows = (entry.rsplit(": ", 1) for entry in re.split(r";\s", entries.strip()))
    return {
        key: unique("" if reading.strip() == "-" else reading for reading in readings.split(","))
        for keys, readings in rows
        for key in keys.split()
    }


def unique(readings: Iterable[str]) -> SpokenForms:
    """Return the readings in order, with single spaces and no repeats."""
    return tuple(dict.fromkeys(" ".join(reading.split()) for reading in readings))


def joined(*parts: Sequence[str]) -> SpokenForms:
    """Combine one reading from each part in every way, and keep the commonest combinations."""
    return unique(map(" ".join, commonest_choices(parts, MAX_READINGS)))


def commonest_choices(parts: Iterable[Sequence[T]], limit: int) -> list[tuple[T, ...]]:
    """Choose one item of each part in up to `limit` ways, commonest first. A part's later items are rarer."""
    choices: list[tuple[int, tuple[T, ...]]] = [(0, ())]
    for part in parts:
        if len(part) == 1:
            choices = [(rarity, (*head, part[0])) for rarity, head in choices]
            continue
        longer = [(rarity + rank, head, item) for rarity, head in choices for rank, item in enumerate(part)]
        kept = sorted(longer, key=itemgetter(0))[:limit]
        choices = [(rarity, (*head, item)) for rarity, head, item in kept]
    return [items for _, items in choices]


def concatenated(parts: Iterable[Sequence[Phones]], limit: int) -> tuple[Phones, ...]:
    """Return up to `limit` ways to say parts one after another, those with the fewest rare choices first."""
    return tuple(dict.fromkeys(tuple(chain(*choice)) for choice in commonest_choices(parts, limit)))


def in_one_accent(words: Sequence[Sequence[Phones]], limit: int) -> tuple[Phones, ...]:
    """Return ways to say words one after another, early among them those in which all make the same choice.

    A speaker keeps one accent, so the second way of every word is likelier than most mixtures.
    """
    if len(words) == 1:
        return tuple(dict.fromkeys(words[0][:limit]))
    if not (words and all(words)):
        return concatenated(words, limit)
    uniform = (tuple(chain(*(ways[min(index, len(ways) - 1)] for ways in words))) for index in (0, -1, 1))
    return tuple(dict.fromkeys((*uniform, *concatenated(words, limit))))[:limit]


def spelled(letters: str) -> str:
    """Return the reading that names each letter."""
    return " ".join(letter.upper() for letter in letters if letter.isalpha())


def interleaved(choices: Iterable[Sequence[T]]) -> tuple[T, ...]:
    """Merge lists, so that each list gives one before any gives a second."""
    return tuple(dict.fromkeys(way for way in chain(*zip_longest(*choices)) if way is not None))
