"""Flaws put into a good clip. Every word stays in place, and no alignment is needed."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from random import Random

import numpy as np
from scipy.signal import butter, resample_poly, sosfilt

from evalkit.audio.speech import power_envelope
from evalkit.audio.wav import Audio
from evalkit.records import FlawKind

SILENCE_S = 3.0
RATE_ERROR = 1.5
BACKGROUND_DB = -12.0
BREATHING_S = 3.0
BREATHING_DB = -18.0
LEVEL_DB = -15.0
PEAK = 0.99
FADE_S = 0.005
SOUND_BELOW_DB = 30.0


class Impairment(StrEnum):
    SILENCE = "silence"
    SLOW = "slow"
    FAST = "fast"
    HUM = "hum"
    MUSIC = "music"
    NOISE = "noise"
    BREATHING = "breathing"
    SECOND_SPEAKER = "second-speaker"
    QUIET = "quiet"

    @property
    def flaw(self) -> FlawKind:
        """The flaw that should be found."""
        return _RECIPES[self][0]


@dataclass(frozen=True)
class Impaired:
    audio: Audio
    start_s: float
    end_s: float


def impair(kind: Impairment, audio: Audio, random: Random, other: Audio | None = None) -> Impaired | None:
    """`other` is the same text in another voice, or any speech in one where the words do not matter.

    None for a clip with no sound, and for a second speaker without `other`.
    """
    if not audio.samples.any():
        return None
    return _RECIPES[kind][1](audio, random, other)


def _silence(audio: Audio, random: Random, _: Audio | None) -> Impaired:
    at = _quietest(audio, random.uniform(0.35, 0.65))
    samples = _joined(
        audio.rate, audio.samples[:at], np.zeros(round(SILENCE_S * audio.rate)), audio.samples[at:]
    )
    return Impaired(Audio(samples, audio.rate), at / audio.rate, at / audio.rate + SILENCE_S)


def _at_rate(factor: float) -> Callable[[Audio, Random, Audio | None], Impaired]:
    """It sounds as the samples would under a wrong rate, but keeps its own, as a stream must."""

    def make(audio: Audio, _: Random, __: Audio | None) -> Impaired:
        return _whole(_resampled(Audio(audio.samples, round(audio.rate * factor)), audio.rate), audio.rate)

    return make


def _under(
    sound: Callable[[np.ndarray, Random], np.ndarray],
) -> Callable[[Audio, Random, Audio | None], Impaired]:
    def make(audio: Audio, random: Random, _: Audio | None) -> Impaired:
        added = sound(np.arange(len(audio.samples)) / audio.rate, random)
        return _whole(audio.samples + _scaled(added, _rms(audio.samples), BACKGROUND_DB), audio.rate)

    return make


def _hum(times: np.ndarray, random: Random) -> np.ndarray:
    """Mains hum, from a pure tone to a buzz."""
    hz, harmonics = random.choice((50, 60, 100, 120)), random.choice((1, 3, 8, 20))
    return np.sum(
        [np.sin(2 * np.pi * hz * n * times + random.uniform(0, 6)) / n for n in range(1, harmonics + 1)], 0
    )


def _music(times: np.ndarray, random: Random) -> np.ndarray:
    """Major chords that are struck and die away."""
    beat_s = random.uniform(0.25, 0.7)
    beats = (times / beat_s).astype(int)
    roots = np.array([220 * 2 ** (random.randrange(-5, 12) / 12) for _ in range(beats[-1] + 1)])
    since = times - beats * beat_s
    chord = np.sum([np.sin(2 * np.pi * roots[beats] * ratio * since) for ratio in (1, 1.25, 1.5, 2)], 0)
    return chord * np.exp(-since / beat_s) * np.minimum(1, np.minimum(since, beat_s - since) / FADE_S)


def _noise(times: np.ndarray, random: Random) -> np.ndarray:
    """Between white and pink."""
    spectrum = np.fft.rfft(np.random.default_rng(random.getrandbits(32)).standard_normal(len(times)))
    lowest = 1 + 50 * times[-1]
    tilt = np.maximum(np.arange(len(spectrum)), lowest) ** -random.uniform(0, 0.5)
    return np.fft.irfft(spectrum * tilt, len(times))


def _breathing(audio: Audio, random: Random, _: Audio | None) -> Impaired:
    times = np.arange(round(BREATHING_S * audio.rate)) / audio.rate
    band = butter(
        2, [random.uniform(300, 700), random.uniform(1800, 3500)], "band", fs=audio.rate, output="sos"
    )
    breaths = sosfilt(band, _noise(times, random)) * np.sin(np.pi * times / random.uniform(0.6, 1.5)) ** 2
    samples = _joined(audio.rate, audio.samples, _scaled(breaths, _rms(audio.samples), BREATHING_DB))
    return Impaired(Audio(samples, audio.rate), audio.duration_s, audio.duration_s + BREATHING_S)


def _second_speaker(audio: Audio, random: Random, other: Audio | None) -> Impaired | None:
    """The other voice takes over near the middle, at the same level."""
    if other is None or not other.samples.any():
        return None
    share = random.uniform(0.4, 0.6)
    other = Audio(_scaled(_resampled(other, audio.rate), _rms(audio.samples), 0), audio.rate)
    at = _quietest(audio, share)
    samples = _joined(audio.rate, audio.samples[:at], other.samples[_quietest(other, share) :])
    return Impaired(Audio(samples, audio.rate), at / audio.rate, len(samples) / audio.rate)


def _quiet(audio: Audio, _: Random, __: Audio | None) -> Impaired:
    return _whole(audio.samples * 10 ** (LEVEL_DB / 20), audio.rate)


def _quietest(audio: Audio, share: float) -> int:
    """The quietest sample near this share of the way through the sound."""
    power = power_envelope(audio.samples, audio.rate // 25)
    first, last = np.flatnonzero(power >= power.max() * 10 ** (-SOUND_BELOW_DB / 10))[[0, -1]]
    start, end = (round(first + (last - first) * (share + reach)) for reach in (-0.08, 0.08))
    return start + int(power[start : end + 1].argmin())


def _joined(rate: int, *parts: np.ndarray) -> np.ndarray:
    faded = []
    for part in parts:
        edge = np.minimum(np.arange(len(part)), np.arange(len(part))[::-1])
        faded.append(part * np.minimum(1, edge / (FADE_S * rate)))
    return _unclipped(np.concatenate(faded))


def _whole(samples: np.ndarray, rate: int) -> Impaired:
    return Impaired(Audio(_unclipped(samples), rate), 0.0, len(samples) / rate)


def _unclipped(samples: np.ndarray) -> np.ndarray:
    return (samples / max(1.0, np.abs(samples).max() / PEAK)).astype(np.float32)


def _resampled(audio: Audio, rate: int) -> np.ndarray:
    return resample_poly(audio.samples, rate, audio.rate)


def _scaled(samples: np.ndarray, rms: float, db: float) -> np.ndarray:
    return samples * (rms * 10 ** (db / 20) / max(_rms(samples), 1e-12))


def _rms(samples: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(samples, dtype=np.float64))))


_RECIPES: dict[Impairment, tuple[FlawKind, Callable[[Audio, Random, Audio | None], Impaired | None]]] = {
    Impairment.SILENCE: (FlawKind.PAUSE, _silence),
    Impairment.SLOW: (FlawKind.PACE, _at_rate(1 / RATE_ERROR)),
    Impairment.FAST: (FlawKind.PACE, _at_rate(RATE_ERROR)),
    Impairment.HUM: (FlawKind.BACKGROUND, _under(_hum)),
    Impairment.MUSIC: (FlawKind.BACKGROUND, _under(_music)),
    Impairment.NOISE: (FlawKind.BACKGROUND, _under(_noise)),
    Impairment.BREATHING: (FlawKind.BACKGROUND, _breathing),
    Impairment.SECOND_SPEAKER: (FlawKind.VOICE_CHANGE, _second_speaker),
    Impairment.QUIET: (FlawKind.LEVEL, _quiet),
}
