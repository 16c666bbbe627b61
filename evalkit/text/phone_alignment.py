"""Aligning heard phones with expected ones, at no cost for the changes that good speech makes."""

from dataclasses import dataclass
from functools import cache, lru_cache

from evalkit.records import DEFAULT_LANGUAGE
from evalkit.text.inventory import ALL_VOWELS
from evalkit.text.language_table import find_language
from evalkit.text.phones import Phones

NEAR_VOWEL_COST = 0.5

_NEAR_VOWELS = [
    set(group.split())
    for group in (
        *("i ɪ ɨ", "ɪ ɛ e eɪ ə", "ɛ æ ɛ̃", "æ a ɐ ɑ ʌ ə ɐ̃", "ɑ ɔ ʌ ɑ̃", "ɔ o oʊ ɔ̃", "o oʊ ʊ"),
        *("ʊ u ɯ", "ʌ ə ɜ ɚ ɤ", "y ʏ ø", "ø œ ə", "ɨ ɯ ɤ ə", "ɑ̃ ɔ̃ ɛ̃"),
    )
]


@dataclass(frozen=True)
class PhoneEdit:
    """One step of an alignment. A dropped phone has no `heard`, an added one no `expected`."""

    expected: str | None
    heard: str | None
    cost: float
    """0 for what good speech does, 1 for another sound."""


@lru_cache(maxsize=10_000)
def align_phones(expected: Phones, heard: Phones, language: str = DEFAULT_LANGUAGE) -> tuple[PhoneEdit, ...]:
    """Return the cheapest edits that turn the expected phones into the heard ones.

    Edit-distance libraries take one cost for each kind of edit, and here a cost depends on the neighbours.
    """
    phone_set = find_language(language).phone_set
    drops = [0.0 if phone_set.may_drop(expected, index) else 1.0 for index in range(len(expected))]
    changes, totals = [], [[float(count) for count in range(len(heard) + 1)]]
    for index, (wanted, drop) in enumerate(zip(expected, drops, strict=True)):
        accepted = phone_set.accepted(expected, index)
        changes.append([0.0 if phone in accepted else _change_cost(wanted, phone) for phone in heard])
        previous, row = totals[-1], [totals[-1][0] + drop]
        for j, change in enumerate(changes[-1]):
            row.append(min(previous[j] + change, previous[j + 1] + drop, row[j] + 1.0))
        totals.append(row)
    edits, i, j = [], len(expected), len(heard)
    while i or j:
        if i and j and totals[i][j] == totals[i - 1][j - 1] + changes[i - 1][j - 1]:
            i, j = i - 1, j - 1
            edits.append(PhoneEdit(expected[i], heard[j], changes[i][j]))
        elif i and totals[i][j] == totals[i - 1][j] + drops[i - 1]:
            i -= 1
            edits.append(PhoneEdit(expected[i], None, drops[i]))
        else:
            j -= 1
            edits.append(PhoneEdit(None, heard[j], 1.0))
    return tuple(reversed(edits))


@cache
def _change_cost(expected: str, heard: str) -> float:
    if (expected in ALL_VOWELS) != (heard in ALL_VOWELS):
        return 2.0
    return NEAR_VOWEL_COST if any({expected, heard} <= group for group in _NEAR_VOWELS) else 1.0
