"""The flaw `other_voice`: a clip is not in its reference clip's voice, or without one, in the run's usual."""

from math import inf

from evalkit.audio.embeddings import unpack
from evalkit.records import Flaw, FlawKind
from evalkit.verdicts.flaws.evidence import NEEDS_WHOLE_RUN, Check, Clip, Outcome, Unchecked
from evalkit.verdicts.flaws.speaker_model import (
    MISLEADING_FLAWS,
    THRESHOLDS,
    similarity_phrase,
    why_voice_is_unchecked,
)
from evalkit.verdicts.flaws.usual import FEWEST_CLIPS, voice_setting

BAD_REFERENCE = Unchecked(
    "its reference clip is missing, unreadable or too short: give one with a sentence in it", fixable=True
)


def find(clip: Clip) -> Outcome:
    thresholds = THRESHOLDS.get(clip.run.voice_revision)
    if clip.voice is None or thresholds is None:
        return why_voice_is_unchecked(clip)
    if reference := clip.reference:
        wanted, wanted_s, whose = reference.embedding, reference.speech_s, "that of the reference clip"
    elif clip.sample.ref_audio or clip.sample.extra.get("ref_audio"):
        return BAD_REFERENCE
    elif clip.profile is None:
        return NEEDS_WHOLE_RUN
    elif usual := clip.profile.voices.get(voice_setting(clip.sample)):
        wanted, wanted_s, whose = usual.embedding, inf, "the run's usual one"
    else:
        return Unchecked(f"no reference clip, and no usual voice of {FEWEST_CLIPS} clips or more")
    similarity = float(unpack(clip.voice.embedding) @ unpack(wanted))
    least = thresholds.least_similarity(thresholds.between_clips, clip.voice.speech_s, wanted_s)
    if similarity >= least:
        return None
    reason = f"the voice is not {whose}: {similarity_phrase(similarity, least)}"
    return Flaw(FlawKind.OTHER_VOICE, 0.0, round(clip.signal.duration_s, 2), reason)


CHECK = Check(FlawKind.OTHER_VOICE, find, hidden_by=MISLEADING_FLAWS)
