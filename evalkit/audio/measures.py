"""What a clip's signal shows of pauses, background, pace and loudness. Only loudness depends on gain."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pyloudnorm import Meter
from scipy.ndimage import binary_opening, median_filter

from evalkit.audio.checks import SILENT_DBFS
from evalkit.audio.frames import STEP_S, Frames, decibels, frames_of
from evalkit.audio.voice_scale import scale_nats
from evalkit.audio.wav import Audio
from evalkit.readings import SignalReading, Stretch

# Levels are against the speech's.
SPEECH_DB, PAUSE_DB, AUDIBLE_DB, SILENCE_DB = -25.0, -30.0, -40.0, -60.0
ABOVE_NOISE_DB = 6.0
LOUDEST_NOISE_DB = -18.0
VOICED = 0.25
SHORTEST_SOUND = 5
"""In frames. Anything shorter is a click."""
LOUD_DB, SHORTEST_SYLLABLE = -12.0, 8
"""Sound this loud for this many frames is speech, even when it is too creaky to count as voiced."""
FLOOR_FRAMES = 300
"""Speech falls quiet within this many, at a stop consonant if nowhere else."""
AUDIBLE_SHARE = 0.3
WHISPER_VOICED_S = 0.03
"""Speech with less voice than this per syllable is whispered."""
LOUDNESS_BLOCK_S = 0.4
LOWEST_RATE = 4000
"""The loudness filter needs this much."""


def measure(audio: Audio, syllables: tuple[int, int]) -> SignalReading:
    samples = audio.samples
    too_little = audio.duration_s < SHORTEST_SOUND * STEP_S or audio.rate < LOWEST_RATE
    if too_little or not np.isfinite(samples).all() or np.ptp(samples) < 10 ** (SILENT_DBFS / 20):
        return SignalReading(audio.duration_s)
    frames = frames_of(audio)
    level = frames.level_db
    if level.max() < SPEECH_DB:
        return SignalReading(audio.duration_s)
    noise_db = min(float(np.percentile(level, 5)), LOUDEST_NOISE_DB) + ABOVE_NOISE_DB
    speech = level > max(SPEECH_DB, noise_db)
    voiced = _lasting(speech & (median_filter(frames.periodicity, SHORTEST_SOUND) > VOICED))
    whispered = voiced.sum() * STEP_S < WHISPER_VOICED_S * syllables[0]
    spoken = speech if whispered else voiced | _lasting(level > LOUD_DB, SHORTEST_SYLLABLE)
    slowed, sped_up = scale_nats(frames)
    return SignalReading(
        duration_s=audio.duration_s,
        speech_s=round(float(speech.sum()) * STEP_S, 2),
        syllables=syllables,
        loudness_lufs=_loudness(audio),
        pause=_longest_pause(frames, _lasting(level > max(PAUSE_DB, noise_db)), spoken),
        floor=_highest_floor(level),
        voiceless=None
        if whispered
        else _longest_voiceless(frames, voiced, level > max(AUDIBLE_DB, noise_db)),
        slowed_nats=round(slowed, 2),
        sped_up_nats=round(sped_up, 2),
    )


def _loudness(audio: Audio) -> float | None:
    """ITU-R BS.1770. A clip shorter than the standard's block is repeated to fill one."""
    length = max(len(audio.samples), int(LOUDNESS_BLOCK_S * audio.rate) + 1)
    lufs = Meter(audio.rate).integrated_loudness(np.resize(audio.samples, length).astype(np.float64))
    return round(float(lufs), 2) if np.isfinite(lufs) else None


def _longest_pause(frames: Frames, sound: np.ndarray, spoken: np.ndarray) -> Stretch | None:
    """Silence before the first word or after the last is no pause, even up to a click or a breath."""
    at = np.flatnonzero(spoken)
    return _longest(frames, [(a, b) for a, b in _runs(~sound) if len(at) and at[0] < a and b <= at[-1]])


def _longest_voiceless(frames: Frames, voiced: np.ndarray, audible: np.ndarray) -> Stretch | None:
    found = []
    for start, end in _runs(~voiced):
        at = start + np.flatnonzero(audible[start:end])
        if len(at) and len(at) > AUDIBLE_SHARE * (at[-1] - at[0]):
            found.append((at[0], at[-1] + 1))
    return _longest(frames, found)


def _highest_floor(level: np.ndarray) -> Stretch | None:
    """Digital silence at either end is left out, since padding says nothing of what lies under the speech."""
    first, last = np.flatnonzero(level > SILENCE_DB)[[0, -1]] + (SHORTEST_SOUND, -SHORTEST_SOUND)
    if last <= first:
        return None
    width = min(FLOOR_FRAMES, last - first)
    floors = sliding_window_view(level[first:last], width).min(1)
    highest = int(floors.argmax())
    start, end = next((a, b) for a, b in _runs(floors > floors[highest] - ABOVE_NOISE_DB) if a <= highest < b)
    return _stretch(first + start, first + end + width - 1, floors[highest])


def _longest(frames: Frames, runs: list[tuple[int, int]]) -> Stretch | None:
    if not runs:
        return None
    start, end = max(runs, key=lambda run: run[1] - run[0])
    return _stretch(start, end, float(decibels(frames.power[start:end].sum(1).mean())))


def _stretch(start: int, end: int, level_db: float) -> Stretch:
    return Stretch(round(float(start) * STEP_S, 2), round(float(end) * STEP_S, 2), round(float(level_db), 1))


def _lasting(mask: np.ndarray, frames: int = SHORTEST_SOUND) -> np.ndarray:
    return binary_opening(mask, np.ones(frames))


def _runs(mask: np.ndarray) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
