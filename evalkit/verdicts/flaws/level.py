"""The flaw `level`: a clip that is much louder or quieter than the run's others in the same voice."""

from typing import Any

from evalkit.audio.activity import Activity
from evalkit.audio.loudness import loudness_lufs
from evalkit.records import Flaw, FlawKind
from evalkit.verdicts.flaws.evidence import NEEDS_WHOLE_RUN, TOO_SHORT, Check, Clip, Outcome, Unchecked
from evalkit.verdicts.flaws.usual import FEWEST_CLIPS, voice_setting

LIMIT_LU = 9.0
LIMIT_DEVIATIONS = 2.5
"""Where a run's clips differ widely, the limit is this many of their standard deviations instead."""


def measure(activity: Activity) -> dict[str, Any]:
    lufs = loudness_lufs(activity.audio)
    return {"loudness_lufs": None if lufs is None else round(lufs, 2)}


def find(clip: Clip) -> Outcome:
    if clip.signal.loudness_lufs is None:
        return TOO_SHORT
    if clip.profile is None:
        return NEEDS_WHOLE_RUN
    usual = clip.profile.loudness.get(voice_setting(clip.sample), clip.profile.run_loudness)
    if usual is None:
        return Unchecked(f"the run has fewer than {FEWEST_CLIPS} clips with a loudness")
    above_lu = clip.signal.loudness_lufs - usual.lufs
    if abs(above_lu) <= max(LIMIT_LU, LIMIT_DEVIATIONS * usual.deviation_lu):
        return None
    direction = "louder" if above_lu > 0 else "quieter"
    reason = f"{abs(above_lu):.0f} LU {direction} than the run's usual {usual.lufs:.0f} LUFS"
    return Flaw(FlawKind.LEVEL, 0.0, round(clip.signal.duration_s, 2), reason)


CHECK = Check(FlawKind.LEVEL, find, measure)
