"""The flaws that a clip's own signal shows: pause, background and pace."""

import re
from math import log

from evalkit.readings import SignalReading
from evalkit.records import Flaw, FlawKind, Verdict
from evalkit.verdicts.flaws.evidence import TOO_SHORT, Outcome

LONGEST_PAUSE_S = 2.0
HIGHEST_FLOOR_DB = -22.0
LONGEST_VOICELESS_S = 2.2
SHORTEST_FLOOR_S = 1.2
"""A word or two may sound without a break from end to end."""
SHORTEST_PACED_S, FEWEST_PACED_SYLLABLES = 0.5, 5
USUAL_SYLLABLES_PER_S = 5.0
SYLLABLES_PER_S = (2.0, 9.5)
"""Beyond these, speech is too slow or too fast whatever its pitch."""
TEMPO_WEIGHT, MOST_TEMPO_NATS = 4.0, 2.0
"""The tempo alone cannot make a voice scaled, since the audio may not say the text."""
SCALED_NATS, SCALED_NATS_IN_1_S = 0.3, 2.0
CLEARLY_SLOWED_NATS = 1.0

_BREAK = re.compile(r"""<break\b[^<>]{0,40}?time\s*=\s*["']?(\d+(?:\.\d+)?)\s*(ms|s)""", re.IGNORECASE)


def pause(signal: SignalReading, text: str) -> Outcome:
    """The longest `<break>` that the text asks for is allowed on top."""
    if not signal.speech_s:
        return TOO_SHORT
    breaks_s = [float(number) / (1000 if len(unit) == 2 else 1) for number, unit in _BREAK.findall(text)]
    if (found := signal.pause) is None or found.length_s <= LONGEST_PAUSE_S + max(breaks_s, default=0):
        return None
    reason = f"{found.length_s:.1f} s of silence inside the speech, from {found.start_s:.1f} s"
    return Flaw(FlawKind.PAUSE, found.start_s, found.end_s, reason)


def background(signal: SignalReading) -> Outcome:
    floor, voiceless = signal.floor, signal.voiceless
    if floor and floor.length_s >= SHORTEST_FLOOR_S and floor.level_db > HIGHEST_FLOOR_DB:
        reason = (
            f"hum, music or noise from {floor.start_s:.1f} to {floor.end_s:.1f} s, "
            f"about {-floor.level_db:.0f} dB below the speech"
        )
        return Flaw(FlawKind.BACKGROUND, floor.start_s, floor.end_s, reason)
    if voiceless and voiceless.length_s > LONGEST_VOICELESS_S:
        reason = (
            f"{voiceless.length_s:.1f} s of breath or noise with no voice, from {voiceless.start_s:.1f} s"
        )
        return Flaw(FlawKind.BACKGROUND, voiceless.start_s, voiceless.end_s, reason)
    # A short clip that falls quiet has nothing under it. One that does not may be a single sound.
    return None if floor and floor.level_db <= HIGHEST_FLOOR_DB else TOO_SHORT


def pace(signal: SignalReading, verdict: Verdict) -> Outcome:
    fewest, most = signal.syllables
    if signal.speech_s < SHORTEST_PACED_S or fewest < FEWEST_PACED_SYLLABLES:
        return TOO_SHORT
    least_per_s, most_per_s = fewest / signal.speech_s, most / signal.speech_s
    needed = SCALED_NATS + SCALED_NATS_IN_1_S / signal.speech_s
    says_text = verdict in (Verdict.CORRECT, Verdict.DEGRADED)
    if signal.slowed_nats - _tempo_nats(most_per_s) > needed:
        reason = "the voice is slowed and lowered, as by too low a sample rate"
    elif signal.sped_up_nats + _tempo_nats(least_per_s) > needed:
        reason = "the voice is sped up and raised, as by too high a sample rate"
    elif says_text and most_per_s < SYLLABLES_PER_S[0]:
        reason = "the speech is far too slow"
    elif says_text and least_per_s > SYLLABLES_PER_S[1]:
        reason = "the speech is far too fast"
    else:
        return None
    tempo = f"{(least_per_s + most_per_s) / 2:.1f} syllables per second"
    return Flaw(FlawKind.PACE, 0.0, round(signal.duration_s, 2), f"{reason}: {tempo}")


def is_clearly_slowed(signal: SignalReading) -> bool:
    """Beyond what a background does to the measure. Drawn-out vowels can then pass for a hum."""
    return signal.slowed_nats > CLEARLY_SLOWED_NATS


def _tempo_nats(syllables_per_s: float) -> float:
    nats = TEMPO_WEIGHT * log(syllables_per_s / USUAL_SYLLABLES_PER_S)
    return max(-MOST_TEMPO_NATS, min(nats, MOST_TEMPO_NATS))
