"""What the signal says where a phoneme model may hear nothing: voice between words, and an abrupt end."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import butter, sosfiltfilt

from evalkit.audio.speech import RATE, power_envelope

STEP = RATE // 100
FRAME = 3 * STEP
PITCH_LAGS = slice(RATE // 500, RATE // 70)
PERIODIC = 0.5
AUDIBLE_DB = -25.0
SYLLABLE_RISE_DB = 8.0
"""A syllable of its own rises this far above the dips on both sides of it."""
END_SAMPLES = RATE // 200
END_FLOOR_DB = -45.0
FADE_SAMPLES = RATE // 50
_VOICE_BAND = butter(2, [80, 1500], "band", fs=RATE, output="sos")


class Voicing:
    """A clip's level in the band of the voice, and its periodicity, every 10 ms."""

    def __init__(self, samples: np.ndarray) -> None:
        self.end_s, self.end_level_db = _end_of_sound(samples)
        band = sosfiltfilt(_VOICE_BAND, np.pad(samples, FRAME // 2))
        frames = sliding_window_view(band, FRAME)[::STEP]
        correlation = np.fft.irfft(np.abs(np.fft.rfft(frames, 2 * FRAME)) ** 2)[:, :FRAME] / np.arange(
            FRAME, 0, -1
        )
        power = correlation[:, 0] + 1e-12
        self._level_db = 10 * np.log10(power / power.max())
        self._voiced = (correlation[:, PITCH_LAGS].max(1) > PERIODIC * power) & (self._level_db > AUDIBLE_DB)

    def separate_s(self, start_s: float, stop_s: float) -> float:
        """Return the seconds of voice in this stretch that have a dip in level on both sides."""
        steps = slice(round(start_s * RATE / STEP), round(stop_s * RATE / STEP))
        level = self._level_db[steps]
        dips = np.maximum(np.minimum.accumulate(level), np.minimum.accumulate(level[::-1])[::-1])
        return float((self._voiced[steps] & (level > dips + SYLLABLE_RISE_DB)).sum() * STEP / RATE)


def _end_of_sound(samples: np.ndarray) -> tuple[float, float]:
    """Return when the sound stops, and its level just before then in dB below the peak.

    Speech that was cut off ends loud.
    """
    power = power_envelope(samples, END_SAMPLES) / (power_envelope(samples).max() + 1e-12)
    end = int(np.flatnonzero(power > 10 ** (END_FLOOR_DB / 10)).max(initial=0))
    return end / RATE, float(10 * np.log10(power[max(end - FADE_SAMPLES, 0) : end + 1].max() + 1e-12))
