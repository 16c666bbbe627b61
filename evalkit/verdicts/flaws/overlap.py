"""The flaw `overlap`: a second voice, or the same reply again, sounds under the speech."""

from typing import Any

import numpy as np

from evalkit.audio.activity import Activity
from evalkit.audio.echo import strongest_echo
from evalkit.audio.frames import STEP_S
from evalkit.audio.sliding import padded
from evalkit.audio.two_voices import overlap_nats
from evalkit.readings import SecondVoice
from evalkit.records import Flaw, FlawKind
from evalkit.verdicts.flaws.evidence import TOO_SHORT, Check, Clip, Outcome

LOUDEST_ECHO_DB = -12.5
LEAST_EVIDENCE = 1.5
"""The log odds of a second voice, summed over the seconds of a stretch, that make it a flaw."""
NATS_RANGE = (-2.0, 4.0)
"""Each frame's log odds are held to this, so that no single sound makes a stretch or ends one."""


def measure(activity: Activity) -> dict[str, Any]:
    return {"echo": strongest_echo(activity.audio), "second_voice": _likeliest_second_voice(activity)}


def _likeliest_second_voice(activity: Activity) -> SecondVoice:
    """Find the stretch whose frames' log odds have the largest sum. Pauses count for nothing."""
    nats = overlap_nats(activity.frames).clip(*NATS_RANGE) * activity.speech
    sums = np.cumsum(padded(nats, 1, 0), dtype=np.float64)
    end = int((sums - np.minimum.accumulate(sums)).argmax())
    start = end - int(sums[end::-1].argmin())
    seconds = activity.frames.seconds
    return SecondVoice(seconds(start), seconds(end), round(float(sums[end] - sums[start]) * STEP_S, 2))


def find(clip: Clip) -> Outcome:
    echo, voice = clip.signal.echo, clip.signal.second_voice
    if not clip.signal.speech_s or echo is None or voice is None:
        return TOO_SHORT
    if echo.level_db > LOUDEST_ECHO_DB:
        start_s, end_s, sound = echo.start_s, echo.end_s, "an echo"
    elif voice.evidence > LEAST_EVIDENCE:
        start_s, end_s, sound = voice.start_s, voice.end_s, "a second voice, or the same one again,"
    else:
        return None
    reason = f"{sound} sounds under the speech from {start_s:.1f} to {end_s:.1f} s"
    return Flaw(FlawKind.OVERLAP, start_s, end_s, reason)


CHECK = Check(
    FlawKind.OVERLAP,
    find,
    measure,
    hidden_by=(FlawKind.CHOPPY, FlawKind.BACKGROUND),
    hiding_reason="the overlap hides it",
)
