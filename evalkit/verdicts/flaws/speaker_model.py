"""What the two checks on the voice share: each speaker model's thresholds, and why none may apply."""

from dataclasses import dataclass

from evalkit.errors import Mention
from evalkit.listeners.packaged import RESEMBLYZER_REVISION
from evalkit.listeners.roles import ROLES
from evalkit.records import FlawKind, Verdict
from evalkit.verdicts.flaws.evidence import TOO_SHORT, Clip, Unchecked

MISLEADING_FLAWS = (FlawKind.CHOPPY, FlawKind.BACKGROUND, FlawKind.OVERLAP, FlawKind.PACE)
"""These change what the speaker model hears."""


@dataclass(frozen=True)
class Thresholds:
    """The cosine distances beyond which two long stretches of speech are different voices."""

    within_clip: float
    """This is wider than `between_clips`, since it applies to the worst of many pairs."""
    between_clips: float
    between_runs: float
    widest: float
    """The most that is allowed, however short the speech."""

    def least_similarity(self, distance: float, one_s: float, other_s: float) -> float:
        """Return the similarity that one voice must reach. Less speech gives a noisier embedding."""
        return 1 - min(distance * (1 + (1 / one_s + 1 / other_s) / 2), self.widest)


THRESHOLDS: dict[str | None, Thresholds] = {
    RESEMBLYZER_REVISION: Thresholds(within_clip=0.26, between_clips=0.2, between_runs=0.1, widest=0.43)
}
"""The thresholds by the speaker model's revision. One model's say nothing about another's embeddings."""


def why_voice_is_unchecked(clip: Clip) -> Unchecked:
    """Explain why a clip has no voice reading, or no thresholds for it."""
    no_model = Mention("voice_model", "none")
    if clip.voice:
        problem = f"evalkit has no thresholds for the speaker model {clip.run.voice_model}"
        return Unchecked(f"{problem}: judge with the default one, or with {no_model}", fixable=True)
    if clip.signal.speech_s < ROLES["voice"].shortest_s:
        return TOO_SHORT
    if clip.verdict is Verdict.BROKEN:
        return Unchecked("the clip is broken")
    if error := clip.run.voice_error:
        return Unchecked(f"{error} Fix that and judge again, or give {no_model}", fixable=True)
    return Unchecked("the voice listener was off")


def similarity_phrase(similarity: float, least: float) -> str:
    return f"similarity {similarity:.2f}, where one voice has at least {least:.2f}"
