"""Which runs of words in two texts say the same thing, by spelling or by sound."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

from evalkit.text.given_matching import spelled_by_sound
from evalkit.text.language_table import find_language
from evalkit.text.tokenized import TokenizedText
from evalkit.text.tokens import Word

MAX_RUN_WORDS = 64
"""The most words, on both sides together, that one match may take."""

_UNIT = regex.compile(r"\p{Sc}|(?<=° ?)[CF]|[mM]W")
"""The units that share a reading with another."""

Keys = frozenset[str]
"""A word's readings as strings that can be joined end to end and compared."""


@dataclass(frozen=True)
class Matches:
    """Every match between an expected text and a heard one."""

    single: NDArray[np.bool_]
    """Whether expected word i equals heard word j."""
    runs: dict[int, list[tuple[int, int, int]]]
    """Matches of several words, by where they end in the expected text: (start, heard start, heard end)."""


def find_matches(expected: TokenizedText, heard: TokenizedText) -> Matches:
    single = np.zeros((len(expected.words), len(heard.words)), dtype=bool)
    runs: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
    language = find_language(expected.language)
    for keys_of in (_spelling if language.spells_out_letters else _characters, _sound):
        left, right = ([keys_of(word) for word in side.words] for side in (expected, heard))
        for rows, columns, equal, partial in _related(left, right):
            for i in rows if equal else ():
                single[i].put(columns, True)
            if not partial:
                continue
            for i in rows:
                for j in columns:
                    for end, heard_end in _run_ends(left, right, i, j, partial):
                        runs[end].append((i, j, heard_end))
    for index, start, end in spelled_by_sound(expected.words, heard.words, language.phone_set):
        runs[index + 1].append((index, start, end))
    single &= ~_different_units(expected, heard)
    return Matches(single, dict(runs))


def _different_units(expected: TokenizedText, heard: TokenizedText) -> NDArray[np.bool_]:
    """Mark the pairs written with different units. "20°C" and "20°F" may both be said "twenty degrees"."""
    left, right = (
        np.array(["".join(_UNIT.findall(word.written)[:1]) for word in side.words], str)
        for side in (expected, heard)
    )
    return np.outer(left != "", right != "") & (left[:, None] != right)


def _characters(word: Word) -> Keys:
    """Return a word's keys without spaces, which make no difference to what is said."""
    return frozenset(form.replace(" ", "") for form in word.forms) | {word.written}


def _spelling(word: Word) -> Keys:
    """Return a word's keys with letters' names in capitals, so that "I T" does not match "it"."""
    forms = (
        "".join(part.upper() if len(part) == 1 else part for part in form.split()) for form in word.forms
    )
    return frozenset(forms)


def _sound(word: Word) -> Keys:
    return frozenset(" ".join((*phones, "")) for phones in word.sounds)


# The part of one side's key that is still unmatched, and whether that side is the expected one.
_Remainder = tuple[str, bool]


def _related(
    left: Sequence[Keys], right: Sequence[Keys]
) -> Iterator[tuple[list[int], list[int], bool, set[_Remainder]]]:
    """Find the pairs of words where a key of one equals or begins a key of the other.

    Each result holds their positions on both sides, whether two keys are equal, and the unmatched remainders.
    """
    rows, columns = _positions(left), _positions(right)
    leads: dict[tuple[Keys, Keys], set[_Remainder]] = defaultdict(set)
    for longer, shorter, rest in _prefixes(rows, columns):
        leads[longer, shorter].add((rest, True))
    for longer, shorter, rest in _prefixes(columns, rows):
        leads[shorter, longer].add((rest, False))
    for (left_keys, right_keys), remainders in leads.items():
        partial = {lead for lead in remainders if lead[0]} if left_keys != right_keys else set()
        yield rows[left_keys], columns[right_keys], any(not rest for rest, _ in remainders), partial


def _positions(words: Sequence[Keys]) -> dict[Keys, list[int]]:
    places = defaultdict(list)
    for index, keys in enumerate(words):
        places[keys].append(index)
    return places


def _prefixes(
    longer: dict[Keys, list[int]], shorter: dict[Keys, list[int]]
) -> Iterator[tuple[Keys, Keys, str]]:
    owners = defaultdict(list)
    for keys in shorter:
        for key in keys - {""}:
            owners[key].append(keys)
    sizes = set(map(len, owners))
    for keys in longer:
        for key in keys:
            for size in sizes:
                for owner in owners.get(key[:size], ()) if size <= len(key) else ():
                    yield keys, owner, key[size:]


def _run_ends(
    left: Sequence[Keys], right: Sequence[Keys], i: int, j: int, leads: set[_Remainder]
) -> set[tuple[int, int]]:
    """Find the ends of the shortest equal runs that start at words i and j, of which one is the longer."""
    ends = set()
    states = {(i + 1, j + 1, rest, left_leads) for rest, left_leads in leads}
    for _ in range(MAX_RUN_WORDS):
        following = set()
        for row, column, rest, left_leads in states:
            behind, index = (right, column) if left_leads else (left, row)
            place = (row, column + 1) if left_leads else (row + 1, column)
            for key in behind[index] if index < len(behind) else ():
                if key == rest:
                    ends.add(place)
                elif rest.startswith(key):
                    following.add((*place, rest[len(key) :], left_leads))
                elif key.startswith(rest):
                    following.add((*place, key[len(rest) :], not left_leads))
        if not (states := following):
            break
    return ends
