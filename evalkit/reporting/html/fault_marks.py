"""A clip's faults on its card: their places in the script, and over time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evalkit.records import Fault, Judgement
from evalkit.reporting.fault_rows import FLAWED, span_of
from evalkit.text.sentences import word_spans

AROUND_FAULT_S = 1.5
LONGEST_EXCERPT_S = 10.0
ROUNDING_S = 0.01

Span = tuple[float, float]


@dataclass(frozen=True)
class Mark:
    """A fault or a flaw, as a card shows it."""

    kind: str
    verdict: str
    reason: str
    start_s: float
    end_s: float
    probability: float | None = None
    """None for a flaw, which is measured and not weighed."""


def marks_of(judgement: Judgement, duration_s: float) -> list[Mark]:
    """Return a mark for each fault and flaw, in the order of time."""
    faults = [_fault_mark(fault, judgement, duration_s) for fault in judgement.faults]
    flaws = [Mark(flaw.kind, FLAWED, flaw.reason, flaw.start_s, flaw.end_s) for flaw in judgement.flaws]
    return sorted([*faults, *flaws], key=lambda mark: mark.start_s)


def marked_script(judgement: Judgement, duration_s: float) -> list[tuple[str, Mark | None]]:
    """Cut the text at its faults. Extra speech, or a second fault in the same words, gets an empty part."""
    if len(judgement.words) < 2 or not judgement.faults:
        return []
    text = judgement.text or ""
    if not (spans := word_spans(text, (word.word for word in judgement.words))):
        return []
    parts: list[tuple[str, Mark | None]] = []
    done = 0
    for fault in sorted(judgement.faults, key=lambda fault: (fault.first_word, fault.word_count)):
        start = max(spans[fault.first_word][0] if fault.first_word < len(spans) else len(text), done)
        end = max(spans[fault.words[-1]][1], start) if fault.words else start
        parts += [(text[done:start], None), (text[start:end], _fault_mark(fault, judgement, duration_s))]
        done = end
    return [*parts, (text[done:], None)]


def excerpt_spans(marks: Sequence[Mark], duration_s: float, held: Sequence[Span] = ()) -> Iterator[Span]:
    """Choose the parts of a long recording that play its marks, faults before flaws.

    A mark that can be heard in an earlier part, or in one that is `held` already, gets no part of its own.
    """
    spans = list(held)
    for mark in sorted(marks, key=lambda mark: mark.verdict == FLAWED):
        if not is_heard_in(spans, mark, duration_s):
            start_s = max(min(mark.start_s, duration_s) - AROUND_FAULT_S, 0.0)
            spans.append((start_s, min(mark.end_s + AROUND_FAULT_S, start_s + LONGEST_EXCERPT_S, duration_s)))
            yield spans[-1]


def is_heard_in(spans: Sequence[Span], mark: Mark, duration_s: float) -> bool:
    """Tell whether one of the spans holds the mark, or as much of it as an excerpt can."""
    first_s = min(mark.start_s, duration_s)
    last_s = min(mark.end_s, first_s + LONGEST_EXCERPT_S - AROUND_FAULT_S, duration_s)
    return any(start_s <= first_s and last_s <= end_s + ROUNDING_S for start_s, end_s in spans)


def _fault_mark(fault: Fault, judgement: Judgement, duration_s: float) -> Mark:
    start_s, end_s = span_of(fault, duration_s)
    if fault.kind == "extra" and not fault.words:
        # Extra speech with no time of its own spans its neighbours, which were said well.
        before, after = judgement.words[: fault.first_word], judgement.words[fault.first_word :]
        if before and before[-1].end_s is not None:
            start_s = max(start_s, before[-1].end_s)
        if after and after[0].start_s is not None:
            end_s = min(end_s, after[0].start_s)
    return Mark(fault.kind, fault.verdict, fault.reason, start_s, max(start_s, end_s), fault.probability)
