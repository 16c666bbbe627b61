"""Align heard phones with expected ones, by the tolerances of English, which served for every language."""

from dataclasses import dataclass
from functools import lru_cache

from evalkit.upgrade.frozen.old_readings import Phones

VOWELS: Phones = ("i", "ɪ", "eɪ", "ɛ", "æ", "ɑ", "ɔ", "oʊ", "ʊ", "u", "ʌ", "ə", "ɜ", "ɚ", "aɪ", "aʊ", "ɔɪ")
_MANDARIN_FINALS: Phones = (
    *("a", "e", "er", "ai", "ei", "ao", "ou", "an", "en", "ang", "eng", "ong", "-i"),
    *("i", "ia", "ie", "iao", "iou", "ian", "in", "iang", "ing", "iong"),
    *("u", "ua", "uo", "uai", "uei", "uan", "uen", "uang", "ü", "üe", "üan", "ün"),
)
NUCLEI = frozenset(VOWELS + _MANDARIN_FINALS)
NEAR_VOWEL_COST = 0.5

_NEAR_VOWELS = [
    set(group.split())
    for group in ("i ɪ", "ɪ ɛ eɪ ə", "ɛ æ", "æ ɑ ʌ ə", "ɑ ɔ ʌ", "ɔ oʊ", "oʊ ʊ", "ʊ u", "ʌ ə ɜ ɚ")
]
_NEAR_CONSONANTS = [
    set(group.split())
    for group in (
        *("p b", "t d ɾ", "k ɡ", "f v", "θ ð", "s z", "tʃ dʒ ʃ ʒ"),
        *("m n ŋ", "p t k", "b d ɡ", "θ f s t", "ð v d z", "b v", "p f"),
    )
]
_ALWAYS = {"ə": "ɪ ʌ ʊ ɛ ɚ", "ʌ": "ə", "ɑ": "ɔ", "ɔ": "ɑ", "ɚ": "ɜ ə", "ɜ": "ɚ", "ɾ": "t d"}
_BEFORE_R = {"ɔ": "oʊ", "oʊ": "ɔ", "ɪ": "i", "i": "ɪ", "ɛ": "eɪ æ", "æ": "ɛ", "ʊ": "u ɔ"}
_IN_LONGER_WORDS = {"ɪ": "ə i", "i": "ɪ", "ʊ": "ə u"}


@dataclass(frozen=True)
class PhoneEdit:
    """One step of an alignment. A dropped phone has no `heard`, an added one no `expected`."""

    expected: str | None
    heard: str | None
    cost: float
    """0 for what good speech does, 1 for another sound."""


@lru_cache(maxsize=10_000)
def align_phones(expected: Phones, heard: Phones) -> tuple[PhoneEdit, ...]:
    """Return the cheapest edits that turn the expected phones into the heard ones.

    Edit-distance libraries take one cost for each kind of edit, and here a cost depends on the neighbours.
    """
    Path = tuple[float, tuple[PhoneEdit, ...]]

    def step(path: Path, edit: PhoneEdit) -> Path:
        return path[0] + edit.cost, (*path[1], edit)

    row: list[Path] = [(0.0, ())]
    for phone in heard:
        row.append(step(row[-1], PhoneEdit(None, phone, 1.0)))
    for index, wanted in enumerate(expected):
        dropped = PhoneEdit(wanted, None, 0.0 if _may_drop(expected, index) else 1.0)
        accepted = _accepted(expected, index)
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
    if (expected in VOWELS) != (heard in VOWELS):
        return 2.0
    return NEAR_VOWEL_COST if any({expected, heard} <= group for group in _NEAR_VOWELS) else 1.0


def _accepted(phones: Phones, index: int) -> frozenset[str]:
    """Return the phones that good speech may put here: accents, reduced vowels, flaps and assimilation."""
    phone = phones[index]
    before = phones[index - 1] if index else None
    after = phones[index + 1] if index + 1 < len(phones) else None
    also = [phone, _ALWAYS.get(phone, "")]
    if after == "ɹ":
        also.append(_BEFORE_R.get(phone, ""))
    if sum(other in VOWELS for other in phones) > 1:
        also.append(_IN_LONGER_WORDS.get(phone, ""))
    if phone in ("t", "d") and before in (*VOWELS, "ɹ") and after in (*VOWELS, None):
        also.append("ɾ")
    if phone == "n" and after is not None and after not in VOWELS:
        also.append("ŋ m")
    return frozenset(" ".join(also).split())


def _may_drop(phones: Phones, index: int) -> bool:
    """Return whether good speech may leave this phone out: an inner schwa, or a stop between consonants."""
    if not 0 < index < len(phones) - 1:
        return False
    before, phone, after = phones[index - 1 : index + 2]
    return phone == "ə" or (phone in ("t", "d") and before not in VOWELS and after not in (*VOWELS, "ɹ"))
