"""A language's phones, and the ways in which good speech varies them."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from evalkit.text.inventory import ALL_PHONES, ALL_VOWELS
from evalkit.text.phones import Phones


@dataclass(frozen=True, eq=False, kw_only=True)
class PhoneSet:
    """The phones in which a language's pronunciations are written."""

    phones: Phones
    """Some of `inventory.ALL_PHONES`. In a model's output they follow column 0, which is CTC's blank."""
    vowels: Phones
    accepted: Callable[[Phones, int], frozenset[str]]
    """Return the phones that good speech may put at an index of a pronunciation."""
    may_drop: Callable[[Phones, int], bool] = lambda phones, index: False
    """Return whether good speech may leave out the phone at an index of a pronunciation."""
    linked: Callable[[Phones, Phones, Phones], list[Phones]] = lambda phones, before, after: []
    """Return a pronunciation's variants in running speech, given the phone on either side of it."""

    @classmethod
    def of(cls, used: Container[str], **tolerances: Any) -> "PhoneSet":
        """Make the set of the inventory's phones that a language uses, in the inventory's order."""
        phones, vowels = (tuple(one for one in every if one in used) for every in (ALL_PHONES, ALL_VOWELS))
        return cls(phones=phones, vowels=vowels, **tolerances)

    @cached_property
    def with_all_phones(self) -> "PhoneSet":
        """The same tolerances over the whole inventory, for a text that has foreign sounds."""
        return replace(self, phones=ALL_PHONES, vowels=ALL_VOWELS)

    @cached_property
    def for_spelling(self) -> "PhoneSet":
        """The same tolerances, except that n never becomes m, since that is all that tells N from M."""

        def accepted(phones: Phones, index: int) -> frozenset[str]:
            usual = self.accepted(phones, index)
            return usual - {"m"} if phones[index] == "n" else usual

        return replace(self, accepted=accepted)

    @cached_property
    def columns(self) -> dict[str, int]:
        return {phone: column for column, phone in enumerate(self.phones, start=1)}

    def accepted_columns(self, phones: Phones) -> tuple[frozenset[int], ...]:
        """Return the columns that are accepted at each place of a pronunciation."""
        return _accepted_columns(self, phones)

    def shortenings(self, phones: Phones) -> list[Phones]:
        """Return the pronunciation without each phone that may be dropped, one at a time."""
        return [phones[:i] + phones[i + 1 :] for i in range(len(phones)) if self.may_drop(phones, i)]

    def variants(self, words: Sequence[Sequence[Phones]]) -> list[list[Phones]]:
        """Extend each word's pronunciations with their linked and shortened variants in this sentence."""
        extended = []
        for index, pronunciations in enumerate(words):
            before = words[index - 1][0][-1:] if index else ()
            after = words[index + 1][0][:1] if index + 1 < len(words) else ()
            linked = [variant for phones in pronunciations for variant in self.linked(phones, before, after)]
            shortened = [variant for phones in pronunciations for variant in self.shortenings(phones)]
            extended.append(list(dict.fromkeys([*pronunciations, *linked, *shortened])))
        return extended


@lru_cache(maxsize=10_000)
def _accepted_columns(phone_set: PhoneSet, phones: Phones) -> tuple[frozenset[int], ...]:
    return tuple(_label(phone_set, phone_set.accepted(phones, index)) for index in range(len(phones)))


@lru_cache(maxsize=10_000)
def _label(phone_set: PhoneSet, choices: frozenset[str]) -> frozenset[int]:
    return frozenset(phone_set.columns[phone] for phone in choices if phone in phone_set.columns)
