"""Sum up faults as a judgement: its verdict, its reason and its failed words all follow from them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from evalkit.records import Fault, Judgement, Verdict, WordVerdict

SHOWN_FAULTS = 3


def failed(
    text: str, faults: Sequence[Fault], p_garbled: float, words: Sequence[WordVerdict] = ()
) -> Judgement:
    """Make the judgement of a clip with these faults, which are given likeliest first."""
    verdict = worst(fault.verdict for fault in faults)
    # The rest of a broken clip is not worth a mention.
    reason, named = summary(faults[:1] if verdict is Verdict.BROKEN else faults)
    at_fault = {index for fault in faults for index in fault.words}
    return Judgement(
        verdict,
        reason,
        text,
        p_garbled,
        words=tuple(replace(word, failed=index in at_fault) for index, word in enumerate(words)),
        named_words=named,
        faults=tuple(sorted(faults, key=lambda fault: (fault.start_s or 0.0, fault.first_word))),
    )


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=list(Verdict).index)


def summary(faults: Sequence[Fault]) -> tuple[str, tuple[str, ...]]:
    """Word the first few faults, with one of the worst among them. Return that, and the words named."""
    named = {fault.reason: fault.named for fault in faults}
    verdict = worst(fault.verdict for fault in faults)
    deciding = next(fault.reason for fault in faults if fault.verdict is verdict)
    shown = list(named)[:SHOWN_FAULTS]
    if deciding not in shown:
        shown[-1] = deciding
    reason = "; ".join(shown)
    if more := len(named) - len(shown):
        reason += f"; and {more} more"
    return reason, tuple(named[one] for one in shown if named[one])
