"""Faults that give a good clip a flaw. They keep every word, and do not need the words' times."""

from random import Random

import numpy as np
from scipy.signal import butter, resample_poly, sosfilt

from evalkit.audio.speech import power_envelope
from evalkit.audio.wav import Audio
from evalkit.faults.recording import Faulty, Recording, join_with_fades

LONG_PAUSE_S = 3.0
RATE_ERROR = 1.5
BACKGROUND_DB = -12.0
BREATHING_S = 3.0
BREATHING_DB = -18.0
RISING_FROM_DB = (-60.0, -20.0)
GAP_FADES_S = (0.0, 0.0, 0.002, 0.005)
OVERLAP_DB = (-8.0, -4.0)
ECHO_DELAYS_S = (0.06, 1.5)
QUIET_DB = -15.0
STALL_S = 2.0
PEAK = 0.99
FADE_S = 0.005
SOUND_BELOW_DB = 30.0
"""The speech begins and ends where it comes within this much of its loudest moment."""


def switch_voice(speech: Recording, random: Random) -> Faulty | None:
    """Let the other voice take over near the middle, at the same level."""
    if speech.other_voice is None or not (other := speech.other_voice()).samples.any():
        return None
    share = random.uniform(0.4, 0.6)
    second = _at_level(resample_poly(other.samples, speech.rate, other.rate), speech, 0)
    at = _quiet_point(speech.samples, speech.rate, share)
    audio = _join(speech.rate, speech.samples[:at], second[_quiet_point(second, speech.rate, share) :])
    return Faulty(audio, start_s=at / speech.rate, end_s=audio.duration_s)


def replace_voice(speech: Recording, _: Random) -> Faulty | None:
    if speech.other_voice is None:
        return None
    audio = speech.other_voice()
    return Faulty(audio, start_s=0.0, end_s=audio.duration_s)


def add_long_pause(speech: Recording, random: Random) -> Faulty:
    at = _quiet_point(speech.samples, speech.rate, random.uniform(0.35, 0.65))
    audio = _join(speech.rate, speech.samples[:at], speech.silence(LONG_PAUSE_S), speech.samples[at:])
    return Faulty(audio, start_s=at / speech.rate, end_s=at / speech.rate + LONG_PAUSE_S)


def slow_down(speech: Recording, _: Random) -> Faulty:
    return _at_wrong_rate(speech, 1 / RATE_ERROR)


def speed_up(speech: Recording, _: Random) -> Faulty:
    return _at_wrong_rate(speech, RATE_ERROR)


def _at_wrong_rate(speech: Recording, factor: float) -> Faulty:
    """Make a clip sound as if it were played at `factor` times its rate. The stated rate stays the same."""
    return _whole_clip(resample_poly(speech.samples, speech.rate, round(speech.rate * factor)), speech.rate)


def add_hum(speech: Recording, random: Random) -> Faulty:
    """Add mains hum, from a pure tone to a buzz."""
    times = np.arange(len(speech.samples)) / speech.rate
    hz, count = random.choice((50, 60, 100, 120)), random.choice((1, 3, 8, 20))
    harmonics = [np.sin(2 * np.pi * hz * n * times + random.uniform(0, 6)) / n for n in range(1, count + 1)]
    return _with_background(speech, np.sum(harmonics, 0))


def add_music(speech: Recording, random: Random) -> Faulty:
    """Add major chords that are struck and die away."""
    times = np.arange(len(speech.samples)) / speech.rate
    beat_s = random.uniform(0.25, 0.7)
    beats = (times / beat_s).astype(int)
    roots = np.array([220 * 2 ** (random.randrange(-5, 12) / 12) for _ in range(beats[-1] + 1)])
    since = times - beats * beat_s
    chords = np.sum([np.sin(2 * np.pi * roots[beats] * ratio * since) for ratio in (1, 1.25, 1.5, 2)], 0)
    fades = np.minimum(1, np.minimum(since, beat_s - since) / FADE_S)
    return _with_background(speech, chords * np.exp(-since / beat_s) * fades)


def add_hiss(speech: Recording, random: Random) -> Faulty:
    return _with_background(speech, _noise(np.arange(len(speech.samples)) / speech.rate, random))


def add_rising_noise(speech: Recording, random: Random) -> Faulty:
    """Add noise that grows through the clip to the speech's level, evenly in decibels or in amplitude."""
    count = len(speech.samples)
    noise = _at_level(_noise(np.arange(count) / speech.rate, random), speech, 0)
    ramp = random.choice((np.geomspace, np.linspace))
    gains = ramp(10 ** (random.uniform(*RISING_FROM_DB) / 20), 1, count)
    return _whole_clip(speech.samples + noise * gains, speech.rate)


def _with_background(speech: Recording, sound: np.ndarray) -> Faulty:
    return _whole_clip(speech.samples + _at_level(sound, speech, BACKGROUND_DB), speech.rate)


def _noise(times: np.ndarray, random: Random) -> np.ndarray:
    """Return noise whose colour is between white and pink."""
    spectrum = np.fft.rfft(np.random.default_rng(random.getrandbits(32)).standard_normal(len(times)))
    bin_of_50_hz = 1 + 50 * times[-1]
    tilt = np.maximum(np.arange(len(spectrum)), bin_of_50_hz) ** -random.uniform(0, 0.5)
    return np.fft.irfft(spectrum * tilt, len(times))


def add_breathing(speech: Recording, random: Random) -> Faulty:
    """Add several breaths after the speech."""
    times = np.arange(speech.samples_in(BREATHING_S)) / speech.rate
    band_hz = [random.uniform(300, 700), random.uniform(1800, 3500)]
    air = sosfilt(butter(2, band_hz, "band", fs=speech.rate, output="sos"), _noise(times, random))
    breaths = air * np.sin(np.pi * times / random.uniform(0.6, 1.5)) ** 2
    audio = _join(speech.rate, speech.samples, _at_level(breaths, speech, BREATHING_DB))
    return Faulty(audio, start_s=speech.audio.duration_s, end_s=audio.duration_s)


def lower_level(speech: Recording, _: Random) -> Faulty:
    return _whole_clip(speech.samples * 10 ** (QUIET_DB / 20), speech.rate)


def delay_second_chunk(speech: Recording, _: Random) -> Faulty:
    return Faulty(speech.audio, stall_s=STALL_S)


def insert_gaps(speech: Recording, random: Random) -> Faulty:
    """Put silence between pieces of the clip, as a player does when it keeps running out of audio."""
    gap_s = random.choice((0.02, 0.04, 0.08, 0.12, 0.2))
    pieces = np.split(speech.samples, _gap_starts(speech, random.uniform(0.16, 0.5), random))
    return _with_gaps(speech, pieces, speech.silence(gap_s), random)


def lose_packets(speech: Recording, random: Random) -> Faulty:
    """Put silence in place of short stretches. They are too short and too few to take a word away."""
    gap = speech.silence(gap_s := random.choice((0.02, 0.03, 0.04)))
    starts = _gap_starts(speech, random.uniform(max(0.15, 5 * gap_s), 0.4), random)
    first, *rest = np.split(speech.samples, starts[starts < len(speech.samples) - len(gap)])
    return _with_gaps(speech, [first, *(piece[len(gap) :] for piece in rest)], gap, random)


def _gap_starts(speech: Recording, every_s: float, random: Random) -> np.ndarray:
    """Return the samples at which gaps begin, at regular or at irregular intervals."""
    spread = random.choice((0.0, 0.6))
    count = int(speech.audio.duration_s / (every_s * (1 - spread)))
    steps = [speech.samples_in(every_s * random.uniform(1 - spread, 1 + spread)) for _ in range(count)]
    starts = np.cumsum(steps, dtype=int)
    return starts[starts < len(speech.samples)]


def _with_gaps(speech: Recording, pieces: list[np.ndarray], gap: np.ndarray, random: Random) -> Faulty:
    parts = [part for piece in pieces for part in (gap, piece)][1:]
    fade = speech.samples_in(random.choice(GAP_FADES_S))
    return _whole_clip(join_with_fades(parts, fade) if fade else np.concatenate(parts), speech.rate)


def add_second_reply(speech: Recording, random: Random) -> Faulty | None:
    """Play other speech under the clip, from some point in its first half. The clip keeps its length."""
    other = speech.donor.audio if speech.donor else speech.other_voice and speech.other_voice()
    if other is None or not other.samples.any():
        return None
    second = resample_poly(other.samples, speech.rate, other.rate)
    second = np.roll(second, -_quiet_point(second, speech.rate, random.uniform(0.1, 0.5)))
    start = round(len(speech.samples) * random.choice((0.0, random.uniform(0.0, 0.5))))
    return _with_overlap(speech, np.resize(second, len(speech.samples)), start, random)


def add_echo(speech: Recording, random: Random) -> Faulty:
    """Play the clip a second time under itself, a little later. The clip keeps its length."""
    delay_s = float(np.exp(random.uniform(*np.log(ECHO_DELAYS_S))))
    start = min(speech.samples_in(delay_s), len(speech.samples) // 3)
    return _with_overlap(speech, speech.samples, start, random)


def _with_overlap(speech: Recording, second: np.ndarray, start: int, random: Random) -> Faulty:
    under = _at_level(second, speech, random.uniform(*OVERLAP_DB))[: len(speech.samples) - start]
    mixed = speech.samples + np.pad(join_with_fades([under], FADE_S * speech.rate), (start, 0))
    audio = _without_clipping(mixed, speech.rate)
    return Faulty(audio, start_s=start / speech.rate, end_s=audio.duration_s)


def _quiet_point(samples: np.ndarray, rate: int, share: float) -> int:
    """Return the index of the quietest sample near this share of the way through the speech."""
    power = power_envelope(samples, rate // 25)
    first, last = np.flatnonzero(power >= power.max() * 10 ** (-SOUND_BELOW_DB / 10))[[0, -1]]
    start, end = (round(first + (last - first) * (share + reach)) for reach in (-0.08, 0.08))
    return start + int(power[start : end + 1].argmin())


def _join(rate: int, *pieces: np.ndarray) -> Audio:
    return _without_clipping(join_with_fades(pieces, FADE_S * rate), rate)


def _whole_clip(samples: np.ndarray, rate: int) -> Faulty:
    return Faulty(_without_clipping(samples, rate), start_s=0.0, end_s=len(samples) / rate)


def _without_clipping(samples: np.ndarray, rate: int) -> Audio:
    return Audio((samples / max(1.0, np.abs(samples).max() / PEAK)).astype(np.float32), rate)


def _at_level(sound: np.ndarray, speech: Recording, db: float) -> np.ndarray:
    """Scale a sound to this level relative to the speech."""
    return sound * (_rms(speech.samples) * 10 ** (db / 20) / max(_rms(sound), 1e-12))


def _rms(samples: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(samples, dtype=np.float64))))
