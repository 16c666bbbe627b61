"""A language's phones as a model's output columns, with the ways in which good speech may vary them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from evalkit.listeners.phonemes.ctc import Spelling
from evalkit.text.english import tolerance
from evalkit.text.mandarin import phones as mandarin
from evalkit.text.phones import ENGLISH_PHONES, VOWELS, Phones


@dataclass(frozen=True, eq=False)
class SoundSystem:
    phones: Phones
    """In the order of the columns, which follow the blank."""
    vowels: Phones
    accepted: Callable[[Phones, int], frozenset[str]]
    may_drop: Callable[[Phones, int], bool]
    ways_to_say: Callable[[Sequence[Sequence[Phones]]], list[list[Phones]]]

    @cached_property
    def columns(self) -> dict[str, int]:
        return {phone: column for column, phone in enumerate(self.phones, start=1)}

    def spelling(self, phones: Phones) -> Spelling:
        return _spelling(self, phones)


@lru_cache(maxsize=10_000)
def _spelling(system: SoundSystem, phones: Phones) -> Spelling:
    labels = (system.accepted(phones, index) for index in range(len(phones)))
    return tuple(frozenset(system.columns[phone] for phone in label) for label in labels)


ENGLISH = SoundSystem(ENGLISH_PHONES, VOWELS, tolerance.accepted, tolerance.may_drop, tolerance.ways_to_say)
MANDARIN = SoundSystem(
    mandarin.MANDARIN_PHONES,
    mandarin.FINALS,
    mandarin.accepted,
    lambda *_: False,
    lambda words: [list(ways) for ways in words],
)
