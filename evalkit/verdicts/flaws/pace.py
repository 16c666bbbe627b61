"""The flaw `pace`: speech that is far too slow or too fast, or that plays at the wrong sample rate."""

from math import log
from typing import Any

from evalkit.audio.activity import Activity
from evalkit.audio.voice_scale import scale_nats
from evalkit.records import Flaw, FlawKind, Verdict
from evalkit.verdicts.flaws.evidence import TOO_SHORT, Check, Clip, Outcome

SHORTEST_SPEECH_S, FEWEST_SYLLABLES = 0.5, 5
SLOWEST_TEMPO, USUAL_TEMPO, FASTEST_TEMPO = 2.0, 5.0, 9.5
"""The range of natural speech and its usual tempo in English, in syllables per second."""
FASTER_LANGUAGES = {"ja": 1.3, "ko": 1.25, "es": 1.25, "it": 1.25, "ru": 1.2, "pt": 1.1}
"""How many times as fast as English these may be spoken. Slow speakers are as slow in any language."""
TEMPO_WEIGHT = 4.0
MOST_TEMPO_NATS, MOST_IF_FAST_NATS, MOST_IF_SLOW_NATS = 2.0, 1.0, 0.5
"""The tempo's share of the evidence for a wrong rate is capped, since good speech varies so much in it."""
SELDOM_SLOW_LANGUAGES = {"en", "de", *FASTER_LANGUAGES}
"""Only in these does a slow tempo count in full. Careful French or Mandarin is as slow as slowed English."""
WRONG_RATE_NATS, EXTRA_NATS_AT_1_S = 0.3, 2.0
"""The evidence that shows a wrong sample rate. Short speech needs more."""
CLEARLY_SLOWED_NATS = 1.0
"""A background alone does not raise `slowed_nats` this far."""


def measure(activity: Activity) -> dict[str, Any]:
    slowed, sped_up = scale_nats(activity.frames)
    return {"slowed_nats": round(slowed, 2), "sped_up_nats": round(sped_up, 2)}


def find(clip: Clip) -> Outcome:
    if_slow = MOST_TEMPO_NATS if clip.sample.language in SELDOM_SLOW_LANGUAGES else MOST_IF_SLOW_NATS
    return find_with_limits(clip, (-if_slow, MOST_IF_FAST_NATS))


def find_with_limits(clip: Clip, limits_nats: tuple[float, float]) -> Outcome:
    """Check the pace, with the tempo's evidence for a wrong sample rate held between these limits."""
    signal = clip.signal
    fewest, most = signal.syllables
    if signal.speech_s < SHORTEST_SPEECH_S or fewest < FEWEST_SYLLABLES:
        return TOO_SHORT
    lowest_tempo, highest_tempo = fewest / signal.speech_s, most / signal.speech_s
    english_tempo = lowest_tempo / FASTER_LANGUAGES.get(clip.sample.language, 1.0)
    needed_nats = WRONG_RATE_NATS + EXTRA_NATS_AT_1_S / signal.speech_s
    says_text = clip.verdict in (Verdict.CORRECT, Verdict.DEGRADED)
    if signal.slowed_nats - _tempo_nats(highest_tempo, *limits_nats) > needed_nats:
        reason = "the voice is slowed and lowered, as by too low a sample rate"
    elif signal.sped_up_nats + _tempo_nats(english_tempo, *limits_nats) > needed_nats:
        reason = "the voice is sped up and raised, as by too high a sample rate"
    elif says_text and highest_tempo < SLOWEST_TEMPO:
        reason = "the speech is far too slow"
    elif says_text and english_tempo > FASTEST_TEMPO:
        reason = "the speech is far too fast"
    else:
        return None
    tempo = f"{(lowest_tempo + highest_tempo) / 2:.1f} syllables per second"
    return Flaw(FlawKind.PACE, 0.0, round(signal.duration_s, 2), f"{reason}: {tempo}")


def is_clearly_slowed(clip: Clip) -> bool:
    """Return whether the clip has this flaw so clearly that a background cannot explain it."""
    return clip.signal.slowed_nats > CLEARLY_SLOWED_NATS and isinstance(clip.outcome_of(CHECK), Flaw)


def _tempo_nats(tempo: float, lowest: float, highest: float) -> float:
    """Return the evidence that speech at this tempo is sped up. It is negative for slow speech."""
    return max(lowest, min(TEMPO_WEIGHT * log(tempo / USUAL_TEMPO), highest))


CHECK = Check(
    FlawKind.PACE,
    find,
    measure,
    hidden_by=(FlawKind.BACKGROUND, FlawKind.OVERLAP),
    hiding_reason="the pace distorts it",
)
