"""Tokens and their spoken forms, before any pronunciation is looked up."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, product

MAX_READINGS = 48

SpokenForms = tuple[str, ...]
"""Ways to read something aloud, commonest first: words between spaces, with a capital for a letter's name."""


@dataclass(frozen=True)
class Token:
    """A written word, or a unit that is read as a whole, and where it stands in its text."""

    written: str
    start: int
    end: int
    readings: SpokenForms

    @property
    def forms(self) -> tuple[str, ...]:
        return unique(reading.lower() for reading in self.readings)


def parse_forms(entries: str) -> dict[str, SpokenForms]:
    """Parse `key key: reading, reading; ...`, where `-` means that the key may go unspoken."""
    rows = (entry.rsplit(": ", 1) for entry in re.split(r";\s", entries.strip()))
    return {
        key: unique("" if reading.strip() == "-" else reading for reading in readings.split(","))
        for keys, readings in rows
        for key in keys.split()
    }


def unique(readings: Iterable[str]) -> SpokenForms:
    """The readings in order, with single spaces and no repeats."""
    return tuple(dict.fromkeys(" ".join(reading.split()) for reading in readings))


def joined(*parts: Sequence[str]) -> SpokenForms:
    """Every combination of one reading from each part, in order. Only the commonest are kept."""
    readings = [(0, "")]
    for part in parts:
        longer = [
            (rarity + rank, f"{head} {tail}")
            for (rarity, head), (rank, tail) in product(readings, enumerate(part))
        ]
        readings = list(islice(sorted(longer, key=lambda pair: pair[0]), MAX_READINGS))
    return unique(reading for _, reading in readings)


def spelled(letters: str) -> str:
    """The reading that names each letter."""
    return " ".join(letter.upper() for letter in letters if letter.isalpha())
