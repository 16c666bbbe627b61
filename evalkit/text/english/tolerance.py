"""What good speech may do to a word's phones, and the alignment that charges only for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from evalkit.text.phones import VOWELS, Phones

NEAR_VOWEL_COST = 0.5

_ALWAYS = {"ə": "ɪ ʌ ʊ ɛ ɚ", "ʌ": "ə", "ɑ": "ɔ", "ɔ": "ɑ", "ɚ": "ɜ ə", "ɜ": "ɚ", "ɾ": "t d"}
_BEFORE_R = {"ɔ": "oʊ", "oʊ": "ɔ", "ɪ": "i", "i": "ɪ", "ɛ": "eɪ æ", "æ": "ɛ", "ʊ": "u ɔ"}
_IN_LONGER_WORDS = {"ɪ": "ə i", "i": "ɪ", "ʊ": "ə u"}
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


@dataclass(frozen=True)
class PhoneEdit:
    """One step of an alignment. A dropped phone has no `heard`, an added one no `expected`."""

    expected: str | None
    heard: str | None
    cost: float
    """0 for what good speech does, 1 for another sound."""


def accepted(phones: Phones, index: int) -> frozenset[str]:
    """The phones that good speech may put at this place: accents, reduced vowels, flaps and assimilation."""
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


def may_drop(phones: Phones, index: int) -> bool:
    """Whether good speech may leave this phone out: an inner schwa, or a stop between consonants."""
    if not 0 < index < len(phones) - 1:
        return False
    before, phone, after = phones[index - 1 : index + 2]
    return phone == "ə" or (phone in ("t", "d") and before not in VOWELS and after not in (*VOWELS, "ɹ"))


def ways_to_say(words: Sequence[Sequence[Phones]]) -> list[list[Phones]]:
    """Each word's pronunciations, then those that it gains from `may_drop` and from its neighbours."""
    edges = [(own[0][:1], own[0][-1:]) for own in words]
    ways = []
    for index, own in enumerate(words):
        before = edges[index - 1][1] if index else ()
        after = edges[index + 1][0] if index + 1 < len(words) else ()
        linked = [way for phones in own for way in _linked(phones, before, after)]
        shortened = [way for phones in own for way in shortenings(phones)]
        ways.append(list(dict.fromkeys([*own, *linked, *shortened])))
    return ways


def shortenings(phones: Phones) -> list[Phones]:
    return [phones[:i] + phones[i + 1 :] for i in range(len(phones)) if may_drop(phones, i)]


def _linked(phones: Phones, before: Phones, after: Phones) -> list[Phones]:
    """In running speech, a sound that two words share is said once, and a last t or d is often lost.

    An r-coloured vowel runs into the next word's vowel through an r of its own.
    """
    if len(phones) < 2:
        return []
    lost_stop = (
        bool(after) and phones[-1] in ("t", "d") and (phones[-2] not in VOWELS or after[0] not in VOWELS)
    )
    starts = (0, 1) if phones[:1] == before else (0,)
    ends = (len(phones), len(phones) - 1) if lost_stop or phones[-1:] == after else (len(phones),)
    linking_r = [(*phones, "ɹ")] * (phones[-1] in ("ɚ", "ɜ") and bool(set(after) & set(VOWELS)))
    return [phones[start:end] for start in starts for end in ends if start < end] + linking_r


@lru_cache(maxsize=10_000)
def align_phones(expected: Phones, heard: Phones) -> tuple[PhoneEdit, ...]:
    """The cheapest way from the expected phones to the heard ones.

    Edit-distance libraries take one cost for each kind of edit, and here a cost depends on the neighbours.
    """
    Path = tuple[float, tuple[PhoneEdit, ...]]

    def step(path: Path, edit: PhoneEdit) -> Path:
        return path[0] + edit.cost, (*path[1], edit)

    row: list[Path] = [(0.0, ())]
    for phone in heard:
        row.append(step(row[-1], PhoneEdit(None, phone, 1.0)))
    for index, wanted in enumerate(expected):
        dropped = PhoneEdit(wanted, None, 0.0 if may_drop(expected, index) else 1.0)
        fine = accepted(expected, index)
        previous, row = row, [step(row[0], dropped)]
        for j, phone in enumerate(heard):
            changed = PhoneEdit(wanted, phone, 0.0 if phone in fine else _change_cost(wanted, phone))
            ways = (
                step(previous[j], changed),
                step(previous[j + 1], dropped),
                step(row[-1], PhoneEdit(None, phone, 1.0)),
            )
            row.append(min(ways, key=lambda path: path[0]))
    return row[-1][1]


def is_distant(edit: PhoneEdit) -> bool:
    """Whether a sound became one that it is not easily taken for."""
    pair = {edit.expected, edit.heard}
    return None not in pair and edit.cost >= 1 and not any(pair <= group for group in _NEAR_CONSONANTS)


def _change_cost(expected: str, heard: str) -> float:
    if (expected in VOWELS) != (heard in VOWELS):
        return 2.0
    return NEAR_VOWEL_COST if any({expected, heard} <= group for group in _NEAR_VOWELS) else 1.0
