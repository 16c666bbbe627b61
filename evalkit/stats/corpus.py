"""Figures over a whole run: pooled error rates, and signs of other languages."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from evalkit.records import Edits, Result, Verdict
from evalkit.text.language_table import find_language


@dataclass(frozen=True)
class EditRate:
    """Total edits over total reference length, so a long clip weighs more. It can exceed 1."""

    errors: int
    length: int
    rate: float | None


@dataclass(frozen=True)
class LanguageSigns:
    """Signs of another language among the clips of one verdict."""

    detected: int
    """The number of clips on which Whisper detected a language."""
    other_languages: Mapping[str, int]
    """How many clips were detected as each language other than their own."""
    tone_measured: int
    """The number of clips read by a phoneme model that has tone tags."""
    tone_tagged: int | None
    """How many of those clips have a tone-tagged phoneme. None if there are no such clips."""


def pool_edits(edits: Iterable[Edits | None]) -> EditRate:
    measured = [edit for edit in edits if edit is not None]
    errors, length = sum(edit.errors for edit in measured), sum(edit.length for edit in measured)
    return EditRate(errors, length, errors / length if length else None)


def language_signs_by_verdict(results: Sequence[Result]) -> dict[Verdict, LanguageSigns]:
    """Count the signs of another language for each verdict that occurs, best verdict first."""
    groups = {v: [r for r in results if r.judgement.verdict is v] for v in reversed(Verdict)}
    return {verdict: _count_signs(group) for verdict, group in groups.items() if group}


def _count_signs(results: list[Result]) -> LanguageSigns:
    languages = [
        (detected, r.sample.language) for r in results if (detected := r.judgement.detected_language)
    ]
    others = Counter(detected for detected, tag in languages if detected != find_language(tag).code)
    tags = [r.judgement.tone_tags for r in results if r.judgement.tone_tags is not None]
    tagged = sum(count > 0 for count in tags) if tags else None
    return LanguageSigns(len(languages), dict(others.most_common()), len(tags), tagged)
