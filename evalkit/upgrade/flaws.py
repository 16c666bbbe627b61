"""Find the flaws of a clip that 0.2.0 measured as that release did, since it stored only the measures."""

from dataclasses import replace
from functools import partial

from evalkit.records import FlawKind
from evalkit.verdicts.flaws.evidence import Evidence, Unchecked
from evalkit.verdicts.flaws.pace import find_with_limits

TEMPO_LIMITS_NATS = (-2.0, 2.0)
"""0.2.0 had these limits in every language."""
MEASURED_EARLIER = Unchecked("an earlier version measured the clip: judge the run again")
"""It is not marked as fixable, so that a stored run still passes the gates that it passed."""


def upgrade_evidence(clip: Evidence) -> Evidence:
    """Give such a clip that release's check of the pace, and leave out the flaws that it did not measure."""
    if not (clip.signal and clip.signal.speech_s) or clip.signal.second_voice:
        return clip
    unmeasured = dict.fromkeys((FlawKind.CHOPPY, FlawKind.OVERLAP), lambda _: MEASURED_EARLIER)
    pace = partial(find_with_limits, limits_nats=TEMPO_LIMITS_NATS)
    return replace(clip, finders={**unmeasured, FlawKind.PACE: pace})
