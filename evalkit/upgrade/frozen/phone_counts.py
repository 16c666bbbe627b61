"""What the greedy phoneme string says: a tolerant distance, extra speech, and the changes in words."""

from collections.abc import Sequence

import numpy as np

from evalkit.records import Edits
from evalkit.upgrade.frozen.old_readings import PhonemeReading, WordPhones
from evalkit.upgrade.frozen.phone_facts import NUCLEI, VOWELS, PhoneEdit, align_phones

DISTANCE_LIMIT = 0.75
"""The limit for a text of one word. A similar vowel is within it, and any other changed sound is not."""
LIMIT_PER_DOUBLING = 0.5
"""The more words there are, the more a noisy decoding gets wrong in the worst of them."""
LIMIT_PER_PHONE = 0.125
EXTRA_PHONES_LIMIT = 3.5
EXTRA_VOWELS = 2
SHOWN_CHANGES = 3


def faults(word: WordPhones) -> list[PhoneEdit]:
    """Return the differences between expected and heard phones that good speech does not have."""
    if word.heard == word.expected:
        return []
    return [edit for edit in align_phones(word.expected, word.heard) if edit.cost]


def distance_excess(words: Sequence[WordPhones]) -> np.ndarray:
    """Return how far each word's tolerant distance from its pronunciation exceeds the limit."""
    limits = [max(DISTANCE_LIMIT, LIMIT_PER_PHONE * len(word.expected)) for word in words]
    costs = [sum(edit.cost for edit in faults(word)) for word in words]
    return np.array(costs) - limits - LIMIT_PER_DOUBLING * np.log2(len(words))


def extra_phones(word: WordPhones) -> list[str]:
    """Return the heard phones, in and around a word, that match none of its expected ones."""
    added = [edit.heard for edit in faults(word) if edit.heard and not edit.expected]
    return [*word.stray_before, *added, *word.stray_after]


def extra_excess(words: Sequence[WordPhones]) -> np.ndarray:
    """Return a value above 0 for each word with two syllables of extra speech. A breath has no vowels."""
    extras = [extra_phones(word) for word in words]
    spoken = [len(extra) * (sum(phone in VOWELS for phone in extra) >= EXTRA_VOWELS) for extra in extras]
    return np.array(spoken) - EXTRA_PHONES_LIMIT


def syllables_agree(reading: PhonemeReading) -> bool:
    """Tell whether as many vowels were heard as the text has, and every word has a sound."""
    heard = [
        phone for word in reading.words for phone in (*word.stray_before, *word.heard, *word.stray_after)
    ]
    expected = [phone for word in reading.words for phone in word.expected]
    same_count = sum(phone in NUCLEI for phone in heard) == sum(phone in NUCLEI for phone in expected)
    return same_count and all(word.heard for word in reading.words if word.expected)


def phone_edits(words: Sequence[WordPhones]) -> Edits:
    errors = sum(len(faults(word)) + len(word.stray_before) + len(word.stray_after) for word in words)
    return Edits(errors, sum(len(word.expected) for word in words))


def describe_change(word: WordPhones) -> str | None:
    """Describe the changes that the heard phones show, in their order, as in "l became w".

    The likelihoods choose among too many, and can only call a sound unclear that was heard as expected.
    """
    edits = faults(word)
    rival = word.scores.rival if word.scores and word.scores.margin < 0 else word.expected
    doubted = [edit.expected for edit in align_phones(word.expected, rival) if edit.cost]
    if not edits:
        return f"{doubted[0] or 'a sound'} is unclear" if doubted else None
    distinct = {_describe(edit): edit for edit in edits}
    named = sorted(distinct, key=lambda change: distinct[change].expected not in doubted)[:SHOWN_CHANGES]
    return ", ".join(change for change in distinct if change in named)


def _describe(edit: PhoneEdit) -> str:
    if edit.expected and edit.heard:
        return f"{edit.expected} became {edit.heard}"
    return f"{edit.expected} dropped" if edit.expected else f"{edit.heard} added"
