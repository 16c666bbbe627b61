"""The flaw `voice_change`: a part of a clip is in another voice. The voice listener finds that part."""

from evalkit.records import Flaw, FlawKind
from evalkit.verdicts.flaws.evidence import TOO_SHORT, Check, Clip, Outcome
from evalkit.verdicts.flaws.speaker_model import (
    MISLEADING_FLAWS,
    THRESHOLDS,
    similarity_phrase,
    why_voice_is_unchecked,
)


def find(clip: Clip) -> Outcome:
    thresholds = THRESHOLDS.get(clip.run.voice_revision)
    if clip.voice is None or thresholds is None:
        return why_voice_is_unchecked(clip)
    if (part := clip.voice.contrast) is None:
        return TOO_SHORT
    least = thresholds.least_similarity(thresholds.within_clip, *part.speech_s)
    if part.similarity >= least:
        return None
    reason = (
        f"the voice from {part.start_s:.1f} to {part.end_s:.1f} s is not that of the rest: "
        f"{similarity_phrase(part.similarity, least)}"
    )
    return Flaw(FlawKind.VOICE_CHANGE, part.start_s, part.end_s, reason)


CHECK = Check(FlawKind.VOICE_CHANGE, find, hidden_by=MISLEADING_FLAWS)
