"""Find an exact copy of the speech that follows it closely. A later copy is heard as a second voice.

A copy puts a ripple into the spectrum, which shows in the cepstrum as a peak at its delay. The peak's height
is about the copy's gain.
"""

import numpy as np

from evalkit.audio.activity import runs_of
from evalkit.audio.filters import spectra_of
from evalkit.audio.frames import RATE
from evalkit.audio.sliding import padded, windows
from evalkit.audio.speech import at_rate
from evalkit.audio.wav import Audio
from evalkit.readings import Stretch

DELAYS = slice(RATE * 45 // 1000, RATE * 130 // 1000)
"""In samples. A copy that comes sooner is heard as a part of the room's sound, and not as an echo."""
WIDTH, STEP = 8192, 4096
FLOOR_DB = -45.0
"""Spectra are flat below this level, relative to the clip's mean, so that silence shows no echo."""

_WINDOW = np.hanning(WIDTH).astype(np.float32)


def strongest_echo(audio: Audio) -> Stretch:
    """Return where the likeliest copy sounds, and its level. Speech with no copy gives about -25 dB."""
    samples = padded(at_rate(audio.samples, audio.rate, RATE), STEP, WIDTH)
    power = np.abs(spectra_of(windows(samples, WIDTH, STEP) * _WINDOW)) ** 2
    cepstra = np.fft.irfft(np.log(power + power.mean() * 10 ** (FLOOR_DB / 10) + 1e-20))[:, DELAYS]
    gains = np.abs(cepstra[1:] + cepstra[:-1]) / 2  # A chance peak does not last for two windows.
    at, delay = np.unravel_index(gains.argmax(), gains.shape)
    gain = gains[at, delay]
    start, end = next(run for run in runs_of(gains[:, delay] >= gain / 2) if run[0] <= at < run[1])
    start_s, end_s = (round(min(step * STEP / RATE, audio.duration_s), 2) for step in (start, end))
    return Stretch(start_s, end_s, round(20 * float(np.log10(gain + 1e-5)), 1))
