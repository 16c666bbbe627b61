"""Find where a recording can be cut, from its level alone."""

from collections.abc import Sequence

import numpy as np

from evalkit.audio.activity import runs_of
from evalkit.audio.frames import decibels
from evalkit.audio.sliding import moving_mean, moving_min
from evalkit.audio.speech import RATE, resample
from evalkit.audio.wav import Audio

STEP_S = 0.01
SMOOTHING_STEPS = 3
SURROUNDING_STEPS = 600
BELOW_SPEECH_DB, ABOVE_FLOOR_DB = 30.0, 6.0
"""A moment is quiet if it is this far below the loudest of its surroundings, or this near their quietest."""
BEFORE_PHONE_S = 0.03
"""With no pause to cut in, a cut comes this long before a phone is heard."""


def powers_of(audio: Audio) -> np.ndarray:
    """Return the power in each step of `STEP_S`."""
    samples, width = resample(audio), round(STEP_S * RATE)
    steps = round(audio.duration_s / STEP_S)
    return np.pad(samples, (0, width))[: steps * width].reshape(steps, width).var(axis=1)


def pauses_before(phones_at_s: Sequence[float], powers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the length of the longest pause before each phone, and the best time to cut there."""
    level_db = decibels(moving_mean(powers, SMOOTHING_STEPS).clip(min=0))
    loudest, quietest = -moving_min(-level_db, SURROUNDING_STEPS), moving_min(level_db, SURROUNDING_STEPS)
    is_quiet = level_db < np.maximum(loudest - BELOW_SPEECH_DB, quietest + ABOVE_FLOOR_DB)
    times_s = np.array(phones_at_s)
    lengths_s, cuts_s = np.zeros(len(times_s)), times_s - BEFORE_PHONE_S
    for start, end in runs_of(is_quiet):
        deepest = np.flatnonzero(level_db[start:end] < level_db[start:end].min() + ABOVE_FLOOR_DB)
        cut_s, length_s = (start + deepest[len(deepest) // 2]) * STEP_S, (end - start) * STEP_S
        phone = np.searchsorted(times_s, (start + end) / 2 * STEP_S)
        if phone < len(times_s) and length_s > lengths_s[phone]:
            lengths_s[phone], cuts_s[phone] = length_s, cut_s
    return lengths_s, np.maximum.accumulate(cuts_s.clip(min=0))
