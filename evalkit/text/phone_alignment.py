"""Aligning heard phones with expected ones, at no cost for the changes that good speech makes."""

from dataclasses import dataclass
from functools import lru_cache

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
_NEAR_CONSONANTS = [
    set(group.split())
    for group in (
        *("p b pʰ", "t d ɾ tʰ", "k ɡ kʰ", "f v ɸ", "θ ð", "s z ts dz tsʰ", "r ɾ ɹ ʁ", "h x ç ʁ", "l ʎ j"),
        "tʃ dʒ ʃ ʒ ɕ tɕ dʑ tɕʰ ʂ ʐ tʂ tʂʰ",
        *("m n ŋ ɲ ɴ", "p t k", "b d ɡ", "θ f s t", "ð v d z", "b v", "p f"),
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
    Path = tuple[float, tuple[PhoneEdit, ...]]

    def step(path: Path, edit: PhoneEdit) -> Path:
        return path[0] + edit.cost, (*path[1], edit)

    row: list[Path] = [(0.0, ())]
    for phone in heard:
        row.append(step(row[-1], PhoneEdit(None, phone, 1.0)))
    for index, wanted in enumerate(expected):
        dropped = PhoneEdit(wanted, None, 0.0 if phone_set.may_drop(expected, index) else 1.0)
        accepted = phone_set.accepted(expected, index)
        previous, row = row, [step(row[0], dropped)]
        for j, phone in enumerate(heard):
            changed = PhoneEdit(wanted, phone, 0.0 if phone in accepted else _change_cost(wanted, phone))
            ways = (
                step(previous[j], changed),
                step(previous[j + 1], dropped),
                step(row[-1], PhoneEdit(None, phone, 1.0)),
            )
            row.append(min(ways, key=lambda path: path[0]))
    return row[-1][1]


def is_distant(edit: PhoneEdit) -> bool:
    """Return whether a phone became one that it is not easily mistaken for."""
    pair = {edit.expected, edit.heard}
    return None not in pair and edit.cost >= 1 and not any(pair <= group for group in _NEAR_CONSONANTS)


def _change_cost(expected: str, heard: str) -> float:
    if (expected in ALL_VOWELS) != (heard in ALL_VOWELS):
        return 2.0
    return NEAR_VOWEL_COST if any({expected, heard} <= group for group in _NEAR_VOWELS) else 1.0
