import numpy as np
import pytest
from scipy.signal import resample_poly

from evalkit.audio.wav import Audio
from evalkit.verdicts.flaws.find import measure_signal

RATE = 24_000


def tone(seconds, rate=RATE):
    return Audio(np.sin(2 * np.pi * 997 * np.arange(int(seconds * rate)) / rate).astype(np.float32), rate)


@pytest.mark.parametrize(("seconds", "rate"), [(2, 48_000), (2, 16_000), (0.2, 24_000)])
def test_a_full_scale_tone_has_the_standards_loudness(seconds, rate):
    assert measure_signal(tone(seconds, rate), (1, 1)).loudness_lufs == pytest.approx(-3.01, abs=0.2)


@pytest.mark.parametrize("samples", [[], [0.5], [0.0] * RATE, [0.3] * RATE, [np.nan, 0.1] * RATE])
def test_a_clip_with_no_sound_has_only_its_duration(samples):
    found = measure_signal(Audio(np.array(samples, np.float32), RATE), (3, 3))
    assert (found.duration_s, found.speech_s, found.loudness_lufs) == (len(samples) / RATE, 0, None)


@pytest.mark.parametrize("at", [0, RATE // 2, RATE - 1])
def test_a_lone_click_has_no_pause(at):
    assert measure_signal(Audio(np.eye(1, RATE, at, dtype=np.float32)[0], RATE), (3, 3)).pause is None


@pytest.mark.parametrize(("down_db", "seconds"), [(5, 3), (20, None)], ids=["a creaky syllable", "a breath"])
def test_silence_before_a_last_sound_with_no_pitch_is_a_pause_if_that_is_loud(down_db, seconds):
    voiced = tone(0.3).samples
    last = resample_poly(
        np.random.default_rng(0).normal(0, voiced.std() * 10 ** (-down_db / 20), 1600), RATE, 8000
    )
    pause = measure_signal(Audio(np.concatenate([voiced, np.zeros(3 * RATE), last]), RATE), (2, 2)).pause
    assert (pause and round(pause.length_s)) == seconds
