"""The part of deciding that weighs no evidence: errors, empty replies, and faults of the thinker."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from evalkit.records import Case, Fault, Judgement, Sample, Verdict
from evalkit.text.answers import thinker_fault
from evalkit.text.markup import plain

NO_WORDS = "the text has no words, so there is nothing to judge the audio against"
EMPTY_REPLY = "the reply is empty: it has neither text nor audio"


class AnyReading(Protocol):
    """What the readings of every release have in common."""

    @property
    def text(self) -> str: ...

    @property
    def words(self) -> Sequence[str]: ...

    @property
    def error(self) -> str | None: ...


def is_heard(sample: Sample, reading: AnyReading) -> bool:
    """Tell whether the listeners' evidence decides this sample. If not, `unheard_judgement` does."""
    return sample.error is None and not reading.error and bool(reading.words)


def unheard_judgement(sample: Sample, reading: AnyReading | None) -> Judgement:
    """Judge a sample that has no reading, or one with no evidence in it."""
    text = None if sample.text is None else plain(sample.text)
    if sample.error is not None:
        return Judgement(Verdict.ERROR, sample.error, text)
    if reading and sample.talker_fault:
        return _broken(sample.talker_fault, reading.text)
    if reading:
        return Judgement(Verdict.ERROR, reading.error or NO_WORDS, reading.text)
    if _is_empty(sample):
        return _broken(EMPTY_REPLY, text)
    if text is not None and not any(map(str.isalnum, text)):
        return Judgement(Verdict.ERROR, NO_WORDS, text)
    return _broken(sample.talker_fault or "no audio", text)


def with_thinker_fault(judgement: Judgement, sample: Sample, case: Case | None) -> Judgement:
    """Add the reason why the sample's text is not an accepted answer, if it is not."""
    if case is None or sample.error is not None:
        return judgement
    fault = thinker_fault(case, sample.text) or ("wrote no words" if _is_empty(sample) else None)
    return replace(judgement, thinker_fault=fault)


def _broken(reason: str, text: str | None) -> Judgement:
    fault = Fault(Verdict.BROKEN.value, Verdict.BROKEN, reason, text=text or "")
    return Judgement(Verdict.BROKEN, reason, text, 1.0, ci_judge_pass=False, faults=(fault,))


def _is_empty(sample: Sample) -> bool:
    blank = sample.text is not None and not sample.text.strip()
    return blank and sample.audio is None and sample.talker_fault is not None
