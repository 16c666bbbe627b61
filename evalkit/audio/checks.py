"""Checks that find a broken clip from its signal alone. Only the one for silence depends on gain."""

import numpy as np

from evalkit.audio.filters import Filter
from evalkit.audio.frames import Frames, frames_of
from evalkit.audio.sliding import percentile, windows
from evalkit.audio.speech import ENVELOPE_SAMPLES, MARGIN_SAMPLES, RATE, Speech, power_envelope, resample
from evalkit.audio.wav import Audio
from evalkit.wording import count_of

SILENT_DBFS = -78.0
UNVOICED = 0.2
NOISE_RANGE_DB = 20.0
STEADY_RANGE_DB = 3.0
STEADY_FOR_S = 0.6
CLIPPED_SHARE = 0.06
RUNAWAY_S = 10.0
RUNAWAY_S_PER_SYLLABLE = 0.8
SHORTEST_S = 0.16
SENTENCE_SYLLABLES = 6
FASTEST_WORD, FASTEST_SENTENCE, FASTEST_WITH_ABRUPT_END = 9.0, 10.0, 8.0
"""In syllables per second. People who read Spanish or Japanese aloud reach about 9."""
ABRUPT_DB = 12.0

_ENDING_SAMPLES = 640
_EDGE_FRAMES = 2
"""The frames at each end that reach beyond the sound."""
_LOUD_WITHIN_DB = 15.0
_VOICED_FRAMES = 5
_SPEECH_BAND = Filter(
    [
        [0.046582907, 0.093165813, 0.046582907, 1, -0.344035664, 0.08217205],
        [1, 2, 1, 1, -0.317638604, 0.505355894],
        [1, -2, 1, 1, -1.769911603, 0.786005154],
        [1, -2, 1, 1, -1.90899062, 0.92276666],
    ]
)
"""A Butterworth band-pass filter of order 4, from 300 to 3,500 Hz at `RATE`."""


def signal_fault(audio: Audio, speech: Speech, syllables: tuple[int, int]) -> str | None:
    """Say why a clip is broken, or return None. `syllables` is the fewest and most that its text can have."""
    if not len(audio.samples):
        return "silent: the file holds no samples"
    if bad := int(np.count_nonzero(~np.isfinite(audio.samples))):
        return f"corrupt: {bad} of {len(audio.samples)} samples are NaN or infinite"
    if _loudest_power(audio) < 10 ** (SILENT_DBFS / 10):
        return f"silent: {audio.duration_s:.1f} s without a sound"
    sound = speech.samples[MARGIN_SAMPLES:-MARGIN_SAMPLES]
    return _texture_fault(sound) or _length_fault(sound, *syllables)


def _loudest_power(audio: Audio) -> float:
    samples = resample(audio)
    width = min(ENVELOPE_SAMPLES, len(samples))
    return float(windows(samples, width, ENVELOPE_SAMPLES // 2).var(1, dtype=np.float64).max())


def _texture_fault(sound: np.ndarray) -> str | None:
    """Detect noise and clipping. Speech is voiced in places, rises and falls, and is seldom at its peak."""
    if len(sound) < SHORTEST_S * RATE:
        return None
    padded = frames_of(Audio(_SPEECH_BAND(sound), RATE))
    frames = Frames(padded.power[_EDGE_FRAMES:-_EDGE_FRAMES])
    range_db = percentile(frames.level_db, 95) - percentile(frames.level_db, 10)
    if range_db < NOISE_RANGE_DB and not _has_voice(frames):
        return "noise: no voice in it"
    size = np.abs(sound)
    clipped = np.mean(size >= 0.9 * percentile(size, 99.5))
    if range_db < STEADY_RANGE_DB and len(sound) > STEADY_FOR_S * RATE:
        return "noise: one steady sound"
    return f"clipping: {clipped:.0%} of the samples lie at the peak" if clipped > CLIPPED_SHARE else None


def _has_voice(frames: Frames) -> bool:
    """Return whether at least a few of the loud frames are periodic."""
    loud = frames.periodicity[frames.level_db > frames.level_db.max() - _LOUD_WITHIN_DB]
    return bool(np.sort(loud)[-_VOICED_FRAMES:][0] >= UNVOICED)


def runaway_fault(seconds: float, most: int) -> str | None:
    """Say that sound lasts far too long for a text of at most so many syllables, if it does."""
    is_runaway = seconds > RUNAWAY_S + RUNAWAY_S_PER_SYLLABLE * most
    return f"runaway: {seconds:.1f} s of sound for {count_of(most, 'syllable')}" if is_runaway else None


def _length_fault(sound: np.ndarray, fewest: int, most: int) -> str | None:
    seconds = len(sound) / RATE
    if runaway := runaway_fault(seconds, most):
        return runaway
    if seconds < SHORTEST_S or _is_too_fast(sound, fewest):
        return f"cut off: {seconds:.2f} s of sound for {count_of(fewest, 'syllable')}"
    return None


def _is_too_fast(sound: np.ndarray, syllables: int) -> bool:
    """Tell whether a sound is too short to hold this many syllables."""
    tempo = syllables / (len(sound) / RATE)
    if syllables < SENTENCE_SYLLABLES:
        return tempo > FASTEST_WORD
    return tempo > FASTEST_SENTENCE or (tempo > FASTEST_WITH_ABRUPT_END and _ends_abruptly(sound))


def _ends_abruptly(sound: np.ndarray) -> bool:
    power = power_envelope(sound)
    return bool(power[-_ENDING_SAMPLES:].max() > power.max() * 10 ** (-ABRUPT_DB / 10))
