"""When two stretches of speech are different voices. Limits hold for one model alone."""

from dataclasses import dataclass

import numpy as np

from evalkit.audio.embeddings import unpack
from evalkit.listeners.packaged import RESEMBLYZER_REVISION
from evalkit.readings import VoiceReading
from evalkit.records import Flaw, FlawKind
from evalkit.verdicts.flaws.evidence import TOO_SHORT, Outcome


@dataclass(frozen=True)
class Limits:
    """Cosine distances between long stretches of speech, beyond which they are two voices."""

    within_clip: float
    """Wider than the next, since it is the worst of many pairs."""
    between_clips: float
    between_runs: float
    widest: float
    """However short the speech."""

    def least_similarity(self, distance: float, one_s: float, other_s: float) -> float:
        """Less speech gives a noisier embedding."""
        return 1 - min(distance * (1 + (1 / one_s + 1 / other_s) / 2), self.widest)


LIMITS = {RESEMBLYZER_REVISION: Limits(within_clip=0.26, between_clips=0.2, between_runs=0.1, widest=0.43)}
"""By the model's revision."""


def voice_change(voice: VoiceReading, limits: Limits) -> Outcome:
    if (found := voice.contrast) is None:
        return TOO_SHORT
    least = limits.least_similarity(limits.within_clip, *found.speech_s)
    if found.similarity >= least:
        return None
    reason = f"the voice from {found.start_s:.1f} to {found.end_s:.1f} s is not that of the rest"
    return Flaw(
        FlawKind.VOICE_CHANGE, found.start_s, found.end_s, _with_figures(reason, found.similarity, least)
    )


def other_voice(
    voice: VoiceReading, duration_s: float, wanted: np.ndarray, wanted_s: float, name: str, limits: Limits
) -> Outcome:
    """`wanted` is the embedding of `wanted_s` of speech, and `name` says whose."""
    similarity = float(unpack(voice.embedding) @ wanted)
    least = limits.least_similarity(limits.between_clips, voice.speech_s, wanted_s)
    if similarity >= least:
        return None
    reason = _with_figures(f"the voice is not {name}", similarity, least)
    return Flaw(FlawKind.OTHER_VOICE, 0.0, round(duration_s, 2), reason)


def _with_figures(reason: str, similarity: float, least: float) -> str:
    return f"{reason}: similarity {similarity:.2f}, where one voice has at least {least:.2f}"
