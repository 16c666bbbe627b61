"""The differences between a word's expected phones and those that were heard."""

from evalkit.readings import PhonemeReading, WordPhones
from evalkit.records import Edits
from evalkit.text.phone_alignment import PhoneEdit, align_phones

SHOWN_CHANGES = 3


def faulty_edits(word: WordPhones, language: str) -> list[PhoneEdit]:
    """Return the differences between expected and heard phones that good speech does not have."""
    if word.heard == word.expected:
        return []
    return [edit for edit in align_phones(word.expected, word.heard, language) if edit.cost]


def phone_edits(reading: PhonemeReading) -> Edits:
    errors = sum(
        len(faulty_edits(word, reading.language)) + len(word.stray_before) + len(word.stray_after)
        for word in reading.words
    )
    return Edits(errors, sum(len(word.expected) for word in reading.words))


def describe_change(word: WordPhones, language: str) -> str | None:
    """Describe the changes that the heard phones show, in their order, as in "l became w".

    The likelihoods choose among too many, and can only call a sound unclear that was heard as expected.
    """
    edits = faulty_edits(word, language)
    rival = word.scores.rival if word.scores and word.scores.margin < 0 else word.expected
    doubted = [edit.expected for edit in align_phones(word.expected, rival, language) if edit.cost]
    if not edits:
        return f"{doubted[0] or 'a sound'} is unclear" if doubted else None
    distinct = {_describe(edit): edit for edit in edits}
    named = sorted(distinct, key=lambda change: distinct[change].expected not in doubted)[:SHOWN_CHANGES]
    return ", ".join(change for change in distinct if change in named)


def _describe(edit: PhoneEdit) -> str:
    if edit.expected and edit.heard:
        return f"{edit.expected} became {edit.heard}"
    return f"{edit.expected} dropped" if edit.expected else f"{edit.heard} added"
