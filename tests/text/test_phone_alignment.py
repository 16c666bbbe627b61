"""Properties of the alignment of heard phones with expected ones."""

import random

import pytest
from rapidfuzz.distance import Levenshtein

from evalkit.text.phone_alignment import align_phones

CONSONANTS = ("p", "s", "m", "l", "k")
"""Good speech changes none of these, so every edit costs 1."""


@pytest.mark.parametrize("seed", range(5))
def test_the_edits_cover_both_sides_at_the_least_cost(seed):
    chance = random.Random(seed)
    for _ in range(100):
        expected, heard = (tuple(chance.choices(CONSONANTS, k=chance.randrange(8))) for _ in range(2))
        edits = align_phones(expected, heard)
        assert tuple(edit.expected for edit in edits if edit.expected) == expected
        assert tuple(edit.heard for edit in edits if edit.heard) == heard
        assert sum(edit.cost for edit in edits) == Levenshtein.distance(expected, heard)
