"""The one form in which every listener hears a clip: 16 kHz, trimmed, at a fixed level.

This is why a verdict does not depend on gain, sample rate or silence at either end.
"""

from dataclasses import dataclass

import numpy as np

from evalkit.audio.filters import resampled
from evalkit.audio.sliding import moving_mean, padded
from evalkit.audio.wav import Audio

RATE = 16_000
ENVELOPE_SAMPLES = RATE // 40
TRIM_BELOW_DB = 40.0
MARGIN_SAMPLES = RATE // 10
LOUDEST_RMS = 0.2
SILENT_RMS = 2.0**-15
"""One step of 16-bit audio."""
PAUSE_SAMPLES = RATE // 5


@dataclass(frozen=True, eq=False)
class Speech:
    """Samples at `RATE`, and where they begin on the original clip's clock."""

    samples: np.ndarray
    offset_s: float = 0.0

    @property
    def duration_s(self) -> float:
        return len(self.samples) / RATE


def resample(audio: Audio) -> np.ndarray:
    """Resample a clip to `RATE`. NaN and infinity become zero."""
    return at_rate(np.where(np.isfinite(audio.samples), audio.samples, 0), audio.rate, RATE)


def at_rate(samples: np.ndarray, rate: int, wanted: int) -> np.ndarray:
    return samples.astype(np.float32) if rate == wanted else resampled(samples, rate, wanted)


def power_envelope(samples: np.ndarray, width: int = ENVELOPE_SAMPLES) -> np.ndarray:
    """Return the variance around each sample, so that a constant offset counts as silence."""
    power = moving_mean(np.square(samples, dtype=np.float64), width)
    power -= moving_mean(samples, width) ** 2
    return np.maximum(power, 0.0, out=power)


def prepare(audio: Audio) -> Speech:
    """Resample, trim and level a clip. Silence is left as it is, and NaN counts as zero."""
    border = MARGIN_SAMPLES + ENVELOPE_SAMPLES
    samples = padded(resample(audio), border, border)
    power = power_envelope(samples)
    if (loudest := float(power.max())) < SILENT_RMS**2:
        return Speech(samples[border:-MARGIN_SAMPLES])
    loud = np.flatnonzero(power >= loudest * 10 ** (-TRIM_BELOW_DB / 10))
    start, end = max(int(loud[0]) - MARGIN_SAMPLES, 0), int(loud[-1]) + MARGIN_SAMPLES
    gain = LOUDEST_RMS / np.sqrt(loudest)
    return Speech((samples[start:end] * gain).astype(np.float32), (start - border) / RATE)


def split_at_pauses(speech: Speech, longest_s: float) -> list[Speech]:
    """Split speech at its quietest points into pieces of at most `longest_s`. No sample is left out."""
    longest = int(longest_s * RATE)
    total = len(speech.samples)
    if total <= longest:
        return [speech]
    power = power_envelope(speech.samples, PAUSE_SAMPLES)
    cuts = [0]
    while total - cuts[-1] > longest:
        first = cuts[-1] + longest // 2
        last = min(cuts[-1] + longest, total - longest // 8)
        cuts.append(first + int(power[first:last].argmin()))
    return [
        Speech(speech.samples[start:end], speech.offset_s + start / RATE)
        for start, end in zip(cuts, [*cuts[1:], total], strict=True)
    ]
