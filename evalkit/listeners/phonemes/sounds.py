"""What the signal shows where a phoneme model may hear nothing: voice between words, and an abrupt end."""

import numpy as np

from evalkit.audio.activity import find_activity
from evalkit.audio.frames import STEP_S
from evalkit.audio.speech import RATE, Speech, power_envelope
from evalkit.audio.wav import Audio
from evalkit.listeners.phonemes.frames import PhoneFrames
from evalkit.readings import Ending, Sound

SYLLABLE_RISE_DB = 8.0
"""A syllable of its own rises this far above the dips on both sides of it."""
END_SAMPLES = RATE // 200
END_FLOOR_DB = -45.0
STILL_LOUD_DB = -15.0
LAST_MOMENT_SAMPLES = RATE // 50


class SoundMeter:
    """Measures the level and the voice in any stretch of one clip."""

    def __init__(self, speech: Speech) -> None:
        self.ending = _ending(speech)
        activity = find_activity(Audio(speech.samples, RATE))
        self._level_db = activity.frames.level_db if activity else np.empty(0)
        self._voiced = activity.voiced if activity else np.empty(0, dtype=bool)

    def measure(self, frames: PhoneFrames, rows: range) -> Sound:
        """Measure the part of the clip that these rows of a phoneme model's output cover."""
        steps = slice(*(round(frames.time_s(row) / STEP_S) for row in (rows.start, rows.stop)))
        level_db, voiced = self._level_db[steps], self._voiced[steps]
        dips_db = np.maximum(np.minimum.accumulate(level_db), np.minimum.accumulate(level_db[::-1])[::-1])
        return Sound(
            level_db=round(float(level_db.max(initial=Sound.level_db)), 1),
            voiced_s=round(float(voiced.sum()) * STEP_S, 2),
            separate_voice_s=round(
                float((voiced & (level_db > dips_db + SYLLABLE_RISE_DB)).sum()) * STEP_S, 2
            ),
            broken_off=round(float(frames.broken_off[rows.start : rows.stop].max(initial=0.0)), 4),
        )


def _ending(speech: Speech) -> Ending:
    """Find when the sound stops, and how. Speech that was cut off ends loud, with no time to fade."""
    power = power_envelope(speech.samples, END_SAMPLES) / (power_envelope(speech.samples).max() + 1e-12)
    end, last_loud = (
        int(np.flatnonzero(power > 10 ** (limit / 10)).max(initial=0))
        for limit in (END_FLOOR_DB, STILL_LOUD_DB)
    )
    last_moment = power[max(end - LAST_MOMENT_SAMPLES, 0) : end + 1].max()
    return Ending(
        at_s=round(speech.offset_s + end / RATE, 2),
        level_db=round(float(10 * np.log10(last_moment + 1e-12)), 1),
        fade_s=round((end - last_loud) / RATE, 3),
    )
