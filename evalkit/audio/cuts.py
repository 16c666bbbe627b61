"""Find the gaps that were cut into speech, to the millisecond.

A voice takes tens of milliseconds to die away, and a stop consonant is seldom empty: it holds a murmur, and
ends in a burst. At a cut, the sound drops at once to the clip's noise floor, and later returns at once.
"""

from collections.abc import Iterator

import numpy as np

from evalkit.audio.filters import Filter
from evalkit.audio.frames import ACTIVE_WITHIN_DB, RATE
from evalkit.audio.sliding import moving_mean, padded, peaks, percentile
from evalkit.audio.speech import at_rate
from evalkit.audio.wav import Audio
from evalkit.readings import Stretch

SHORTEST_MS, LONGEST_MS = 10, 2000
FADE_MS = 2
"""So much of the sound next to a gap is left out of its level, since it may have been faded."""
INSTANT_MS = 6
DROP_DB, RETURN_DB = 16.0, 12.0
"""The least that the level falls within `INSTANT_MS` at a gap's start, and rises at its end."""
SILENCE_DB = -35.0
"""A fall below this level counts for no more, so that a pause of exact zeros is like any other."""
LOWEST_FLOOR_DB, ABOVE_FLOOR_DB = -48.0, 14.0
"""A gap is empty if it stays this near the noise floor. A codec smears a little sound into it."""
MARGIN_MS = 50

_NO_RUMBLE = Filter([[0.944311063, -0.944311063, 0, 1, -0.888622125, 0]])
"""A Butterworth high-pass filter of order 1, from 150 Hz at `RATE`."""


def find_cuts(audio: Audio) -> Iterator[Stretch]:
    """Yield each gap. Its level is that of the sound on either side of it, relative to the speech."""
    power = _power_by_ms(audio)
    window, instant = _means(power, SHORTEST_MS), _decibels(_means(power, INSTANT_MS))
    level = _decibels(window)
    # These are indexed by the moment at which the sound stops, or starts again.
    before, after = np.roll(level, SHORTEST_MS + FADE_MS), np.roll(level, -FADE_MS)
    falls, rises = before - level, after - np.roll(level, SHORTEST_MS)
    floor = percentile(window[MARGIN_MS:-MARGIN_MS], 4) + 10 ** (LOWEST_FLOOR_DB / 10)
    for start in peaks(falls, RETURN_DB, apart=3 * SHORTEST_MS):
        louder = np.flatnonzero(level[start : start + LONGEST_MS] > level[start] + falls[start] / 2)
        if instant[start - INSTANT_MS] - instant[start] < DROP_DB or not len(louder):
            continue
        first = start + max(louder[0], SHORTEST_MS - FADE_MS)
        end = first + int(rises[first : first + SHORTEST_MS + INSTANT_MS].argmax())
        inside = window[start : max(end - SHORTEST_MS, start) + 1].mean()
        if rises[end] >= RETURN_DB and inside < floor * 10 ** (ABOVE_FLOOR_DB / 10):
            start_s, end_s = (int(at - MARGIN_MS) / 1000 for at in (start, end))
            yield Stretch(start_s, end_s, round(float(before[start] + after[end]) / 2, 1))


def _power_by_ms(audio: Audio) -> np.ndarray:
    """Return each millisecond's power relative to the speech's, with a margin of silence at either end."""
    samples = _NO_RUMBLE(at_rate(audio.samples - audio.samples.mean(), audio.rate, RATE))
    per_ms = RATE // 1000
    power = np.square(samples[: len(samples) // per_ms * per_ms]).reshape(-1, per_ms) @ np.full(
        per_ms, 1 / per_ms
    )
    smooth = moving_mean(power, 40)
    speech = smooth[smooth >= percentile(smooth, 99) * 10 ** (-ACTIVE_WITHIN_DB / 10)].mean()
    return padded(power / max(speech, 1e-20), MARGIN_MS, MARGIN_MS)


def _means(power: np.ndarray, width: int) -> np.ndarray:
    """Return the mean of the `width` values that begin at each index."""
    return np.convolve(power, np.ones(width) / width)[width - 1 :]


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + 10 ** (SILENCE_DB / 10))
