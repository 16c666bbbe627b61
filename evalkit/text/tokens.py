"""What splitting a text gives, before any pronunciation is looked up."""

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


def unique(readings: Iterable[str]) -> SpokenForms:
    """The readings in order, with single spaces and no repeats."""
    return tuple(dict.fromkeys(" ".join(reading.split()) for reading in readings))


def joined(*parts: Sequence[str]) -> SpokenForms:
    """The ways to read one part after another. With too many, those nearest the commonest are kept."""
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
