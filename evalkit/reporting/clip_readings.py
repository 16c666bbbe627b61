"""Choose the garbled clips to list, and the part of each long reading to show."""

import re
from collections.abc import Sequence

from evalkit.records import ListenerCall, Verdict
from evalkit.stats.summary import FailingClip
from evalkit.wording import NOTHING

FAILING_VERDICTS = (Verdict.BROKEN, Verdict.WRONG, Verdict.DEGRADED)


def first_of_each_verdict(clips: Sequence[FailingClip], count: int) -> list[FailingClip]:
    """Choose `count` clips, with a fair share of each verdict, and put the worst verdicts first."""
    groups = [[clip for clip in clips if clip.verdict is verdict] for verdict in FAILING_VERDICTS]
    numbered = [pair for group in groups for pair in enumerate(group[:count])]
    chosen = [clip for _, clip in sorted(numbered, key=lambda pair: pair[0])[:count]]
    return sorted(chosen, key=lambda clip: FAILING_VERDICTS.index(clip.verdict))


def reading_columns(clips: Sequence[FailingClip]) -> tuple[list[str], list[list[str]]]:
    """Return a header, and a row for each clip with its text and what each listener heard."""
    listeners = list(dict.fromkeys(call.listener for clip in clips for call in clip.calls))
    rows = []
    for clip in clips:
        heard = {call.listener: heard_phrase(call) for call in clip.calls}
        rows.append([clip.text or NOTHING, *(heard.get(name, NOTHING) for name in listeners)])
    return ["text", *listeners], rows


def heard_phrase(call: ListenerCall) -> str:
    return "(abstains)" if call.passed is None else call.heard.strip() or "(nothing)"


def excerpt(clip: FailingClip, reading: str, width: int) -> str:
    """Drop the start of a long reading, so that its first `width` characters show the clip's fault."""
    start = min(round(_place_of_fault(clip) * len(reading)) - width // 2, len(reading) - width + 1)
    return reading if start <= 1 else "…" + reading[start:]


def _place_of_fault(clip: FailingClip) -> float:
    """Return how far through the text the first faulty word is, from 0 to 1."""
    if not (clip.text and clip.named_words):
        return 0.0
    match = re.search(rf"(?<!\w){re.escape(clip.named_words[0])}(?!\w)", clip.text, re.IGNORECASE)
    return match.start() / len(clip.text) if match else 0.0
