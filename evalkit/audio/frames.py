"""A clip as short frames below 4 kHz, where the voice is: their spectrum, level and periodicity."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalkit.audio.filters import spectra_of
from evalkit.audio.sliding import percentile, windows
from evalkit.audio.speech import at_rate
from evalkit.audio.wav import Audio

RATE = 8000
STEP_S = 0.01
WIDTH, FFT = 320, 512
HZ = np.fft.rfftfreq(FFT, 1 / RATE)
AUDIBLE = HZ > 30
ACTIVE_WITHIN_DB = 25.0
PITCH_LAGS = slice(RATE // 700, RATE // 50)

_WINDOW = np.hanning(WIDTH).astype(np.float32)
_WINDOW_CORRELATION = np.fft.irfft(np.abs(spectra_of(_WINDOW, FFT)) ** 2)
_TAPER = np.sqrt(_WINDOW_CORRELATION[PITCH_LAGS] / _WINDOW_CORRELATION[0])


@dataclass(frozen=True, eq=False)
class Frames:
    power: np.ndarray
    """A row for each frame, and a column for each of `HZ`. The speech's mean power is 1.

    Frame n is centred on n times `STEP_S`.
    """

    @cached_property
    def level_db(self) -> np.ndarray:
        """Each frame's level, relative to the speech's mean."""
        return decibels(self.power.sum(1))

    @cached_property
    def periodicity(self) -> np.ndarray:
        """How periodic each frame is: near 0 for noise. Flattening the spectrum keeps resonance out of it."""
        correlation = np.fft.irfft(np.sqrt(self.power))
        return (correlation[:, PITCH_LAGS] / _TAPER).max(1) / (correlation[:, 0] + 1e-20)

    def mean_level_db(self, start: int, end: int) -> float:
        return float(decibels(self.power[start:end].sum(1).mean()))

    @staticmethod
    def seconds(frames: int) -> float:
        return round(float(frames) * STEP_S, 2)


def frames_of(audio: Audio) -> Frames:
    """Cut a clip into frames. It must not be empty, and its samples must be finite."""
    samples = np.pad(at_rate(audio.samples, audio.rate, RATE), WIDTH // 2, "reflect")
    cut = windows(samples, WIDTH, round(STEP_S * RATE))
    power = np.abs(spectra_of((cut - cut.mean(1, keepdims=True)) * _WINDOW, FFT)) ** 2
    power[:, ~AUDIBLE] = 0
    total = power.sum(1)
    active = total >= percentile(total, 99) * 10 ** (-ACTIVE_WITHIN_DB / 10)
    power /= max(float(total[active].mean()), 1e-20)
    return Frames(power)


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + 1e-10)
