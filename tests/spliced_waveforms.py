"""Real speech, and faults to cut into it."""

from functools import cache
from importlib.resources import files

import numpy as np
from scipy.ndimage import minimum_filter1d
from scipy.signal import resample_poly

from evalkit.audio.speech import power_envelope
from evalkit.audio.wav import read_audio

RATE = 24_000
CLIPS = ("close-the-door-behind-you", "yellow", "table", "meat", "ship")


@cache
def _clip(name):
    audio = read_audio((files("evalkit.listeners.whisper") / "data" / f"{name}.flac").read_bytes())
    samples = resample_poly(audio.samples.astype(np.float64), RATE, audio.rate)
    return 0.5 * samples / np.abs(samples).max()


def speech(names=CLIPS):
    return np.concatenate([_clip(name) for name in names])


def loud_place(samples, after=RATE // 2):
    """Find the middle of the most steadily loud 0.2 s in the second that follows `after`."""
    power = power_envelope(samples[after : after + RATE])
    return after + int(minimum_filter1d(power, RATE // 5, mode="constant").argmax())


def slipped(samples, at, size, filling="stale"):
    """Insert `size` samples at `at`, or remove as many if `size` is negative."""
    if size < 0:
        return np.concatenate([samples[:at], samples[at - size :]])
    back = size if filling == "repeat" else size + 3001
    extra = samples[at - back : at - back + size] * (filling != "zeros")
    return np.concatenate([samples[:at], extra, samples[at:]])


def noisy(samples, down_db=40, seed=0):
    scale = samples.std() * 10 ** (-down_db / 20)
    return samples + np.random.default_rng(seed).normal(0, scale, samples.shape)
