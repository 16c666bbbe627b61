"""The flaw `pause`: a long silence inside the speech."""

import re
from typing import Any

import numpy as np

from evalkit.audio.activity import Activity, runs_of, without_short_runs
from evalkit.records import Flaw, FlawKind
from evalkit.verdicts.flaws.evidence import TOO_SHORT, Check, Clip, Outcome

LONGEST_PAUSE_S = 2.0
PAUSE_DB = -30.0
LOUD_DB, SHORTEST_SYLLABLE_FRAMES = -12.0, 8
"""Sound this loud for this many frames is speech, even when it is too creaky to count as voiced."""

_BREAK = re.compile(r"""<break\b[^<>]{0,40}?time\s*=\s*["']?(\d+(?:\.\d+)?)\s*(ms|s)""", re.IGNORECASE)


def measure(activity: Activity) -> dict[str, Any]:
    """Find the longest silence between the first word and the last. A click or a breath is not a word."""
    loud = without_short_runs(activity.frames.level_db > LOUD_DB, SHORTEST_SYLLABLE_FRAMES)
    spoken = np.flatnonzero(activity.speech if activity.whispered else activity.voiced | loud)
    if not len(spoken):
        return {"pause": None}
    silences = runs_of(~without_short_runs(activity.louder_than(PAUSE_DB)))
    inside = [(start, end) for start, end in silences if spoken[0] < start < end <= spoken[-1]]
    return {"pause": activity.longest(inside)}


def find(clip: Clip) -> Outcome:
    if not clip.signal.speech_s:
        return TOO_SHORT
    pause, limit_s = clip.signal.pause, LONGEST_PAUSE_S + requested_pause_s(clip.sample.text or "")
    if pause is None or pause.length_s <= limit_s:
        return None
    reason = f"{pause.length_s:.1f} s of silence inside the speech, from {pause.start_s:.1f} s"
    return Flaw(FlawKind.PAUSE, pause.start_s, pause.end_s, reason)


def requested_pause_s(text: str) -> float:
    """Return the length of the longest SSML `<break>` in the text, or 0."""
    breaks = _BREAK.findall(text)
    return max((float(number) / (1000 if len(unit) == 2 else 1) for number, unit in breaks), default=0)


CHECK = Check(FlawKind.PAUSE, find, measure)
