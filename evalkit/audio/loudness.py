"""Measure a clip's loudness by ITU-R BS.1770."""

from functools import lru_cache
from math import cos, pi, sin, sqrt

import numpy as np

from evalkit.audio.filters import Filter
from evalkit.audio.wav import Audio

BLOCK_S, STEPS_PER_BLOCK = 0.4, 4
OFFSET_DB = -0.691
QUIETEST_LUFS, QUIETEST_LU = -70.0, -10.0
"""A block counts only if it is above the first of these, and above the second relative to all such blocks."""
SHELF_HZ, SHELF_DB, HIGH_PASS_HZ = 1500.0, 4.0, 38.0


def loudness_lufs(audio: Audio) -> float | None:
    """Return the gated loudness, or None for silence. A clip shorter than a block is repeated to fill one."""
    block = BLOCK_S * audio.rate
    samples = audio.samples if len(audio.samples) > block else np.resize(audio.samples, int(block) + 1)
    steps = round((len(samples) / block - 1) * STEPS_PER_BLOCK) + STEPS_PER_BLOCK
    edges = (np.arange(steps + 1) * block / STEPS_PER_BLOCK).astype(int)
    squares = np.square(_k_weighting(audio.rate)(samples[: edges[-1]]), dtype=np.float64)
    powers = np.convolve(np.add.reduceat(squares, edges[:-1]), np.ones(STEPS_PER_BLOCK) / block, "valid")
    powers = powers[powers > 10 ** ((QUIETEST_LUFS - OFFSET_DB) / 10)]
    if not len(powers):
        return None
    return OFFSET_DB + 10 * float(np.log10(powers[powers > powers.mean() * 10 ** (QUIETEST_LU / 10)].mean()))


@lru_cache(maxsize=8)
def _k_weighting(rate: int) -> Filter:
    """Design the standard's high shelf and high-pass filter for any rate."""
    gain, shelf, cut = 10 ** (SHELF_DB / 40), 2 * pi * SHELF_HZ / rate, 2 * pi * HIGH_PASS_HZ / rate

    def shelf_terms(sign: int) -> np.ndarray:
        middle, slope = gain + 1 + sign * (gain - 1) * cos(shelf), sqrt(2 * gain) * sin(shelf)
        return np.array([middle + slope, -2 * (sign * (gain - 1) + (gain + 1) * cos(shelf)), middle - slope])

    high_pass = np.array([0.5, -1, 0.5]) * (1 + cos(cut)), [1 + sin(cut), -2 * cos(cut), 1 - sin(cut)]
    return Filter([[*gain * shelf_terms(1), *shelf_terms(-1)], [*high_pass[0], *high_pass[1]]])
