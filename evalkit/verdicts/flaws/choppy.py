"""The flaw `choppy`: gaps cut into the speech, as by a player that keeps running dry, or by lost packets."""

from bisect import bisect_left
from collections.abc import Sequence
from statistics import median
from typing import Any

from evalkit.audio.activity import Activity
from evalkit.audio.cuts import find_cuts
from evalkit.readings import Stretch
from evalkit.records import Flaw, FlawKind
from evalkit.verdicts.flaws.evidence import TOO_SHORT, Check, Clip, Outcome

WITHIN_S = 4.0
"""Two gaps must come this close together, so that a long recording does not collect them by chance."""
BOTH_IN_DB, ONE_IN_DB = -4.5, -1.0
"""How loud the sound around both of them, or one of them, must be. Some voices cut a quiet sound short."""


def measure(activity: Activity) -> dict[str, Any]:
    return {"cuts": tuple(find_cuts(activity.audio))}


def find(clip: Clip) -> Outcome:
    cuts = clip.signal.cuts
    if not clip.signal.speech_s or cuts is None:
        return TOO_SHORT
    starts_s = [cut.start_s for cut in cuts]
    groups = (cuts[n : bisect_left(starts_s, start_s + WITHIN_S)] for n, start_s in enumerate(starts_s))
    if not (gaps := {cut for group in groups if _is_choppy(group) for cut in group}):
        return None
    start_s, end_s = min(gap.start_s for gap in gaps), max(gap.end_s for gap in gaps)
    reason = (
        f"the speech is cut by at least {len(gaps)} gaps of about "
        f"{1000 * median(gap.length_s for gap in gaps):.0f} ms, from {start_s:.1f} to {end_s:.1f} s"
    )
    return Flaw(FlawKind.CHOPPY, round(start_s, 2), round(end_s, 2), reason)


def _is_choppy(cuts: Sequence[Stretch]) -> bool:
    levels_db = sorted(cut.level_db for cut in cuts)
    return len(cuts) > 1 and (levels_db[-2] > BOTH_IN_DB or levels_db[-1] > ONE_IN_DB)


CHECK = Check(FlawKind.CHOPPY, find, measure, hiding_reason="the gaps distort it")
