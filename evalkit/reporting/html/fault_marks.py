"""A clip's faults on its card: their places in the script, and over time."""

from dataclasses import dataclass

from evalkit.records import Fault, Flaw, Judgement
from evalkit.reporting.fault_rows import FLAWED, span_of
from evalkit.text.sentences import word_spans


@dataclass(frozen=True)
class Mark:
    """A fault or a flaw, as a card shows it."""

    kind: str
    verdict: str
    reason: str
    start_s: float
    end_s: float

    @property
    def clock(self) -> str:
        minutes, tenths = divmod(round(10 * self.start_s), 600)
        return f"{minutes}:{tenths / 10:04.1f}"


def marks_of(judgement: Judgement, duration_s: float) -> list[Mark]:
    """Return a mark for each fault and flaw, in the order of time."""
    found: list[Fault | Flaw] = [*judgement.faults, *judgement.flaws]
    return sorted((_mark(one, duration_s) for one in found), key=lambda mark: mark.start_s)


def marked_script(judgement: Judgement, duration_s: float) -> list[tuple[str, Mark | None]]:
    """Cut the text at its faults. Extra speech, or a second fault in the same words, gets an empty part."""
    text = judgement.text or ""
    spans = word_spans(text, (word.word for word in judgement.words))
    if not (spans and judgement.faults):
        return []
    parts: list[tuple[str, Mark | None]] = []
    done = 0
    for fault in sorted(judgement.faults, key=lambda fault: (fault.first_word, fault.word_count)):
        start = max(spans[fault.first_word][0] if fault.first_word < len(spans) else len(text), done)
        end = max(spans[fault.words[-1]][1], start) if fault.words else start
        parts += [(text[done:start], None), (text[start:end], _mark(fault, duration_s))]
        done = end
    return [*parts, (text[done:], None)]


def _mark(found: Fault | Flaw, duration_s: float) -> Mark:
    verdict = found.verdict if isinstance(found, Fault) else FLAWED
    return Mark(found.kind, verdict, found.reason, *span_of(found, duration_s))
