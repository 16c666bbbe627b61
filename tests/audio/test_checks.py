import numpy as np
import pytest
from scipy.signal import lfilter, resample_poly

from evalkit.audio.checks import signal_fault
from evalkit.audio.speech import RATE, Speech, prepare, split_at_pauses
from evalkit.audio.wav import Audio
from evalkit.sandbox.espeak_voice import cached_espeak_voice
from evalkit.text.syllables import syllable_range
from evalkit.text.tokenized import tokenize

SENTENCE = "Put the big copper pot back on the kitchen table before dinner."
NOISE = np.random.default_rng(0).normal(0, 0.1, 24_000)


def fault(samples, text="London", rate=24_000):
    audio = Audio(np.asarray(samples, np.float32), rate)
    found = signal_fault(audio, prepare(audio), syllable_range(tokenize(text)))
    return found and found.split(":")[0]


@pytest.fixture(scope="module")
def london(voice):
    return voice.speak("London.", 0).samples


@pytest.mark.parametrize(
    ("samples", "kind"),
    [
        ([], "silent"),
        (np.zeros(24_000), "silent"),
        (np.full(24_000, 0.3), "noise"),
        (NOISE / 10_000, "silent"),
        (NOISE, "noise"),
        (NOISE / 100, "noise"),
        (lfilter([0.1], [1, -0.97], NOISE), "noise"),
        (np.sin(np.arange(24_000) * 0.1) / 2, "noise"),
        (NOISE[:500], "cut off"),
        ([0.1, np.nan, np.inf], "corrupt"),
    ],
)
def test_what_is_not_speech_is_broken(samples, kind):
    assert fault(samples) == kind


def test_speech_passes_at_any_gain_and_with_silence_around_it(london):
    for samples in (london, london / 100, london * 1.4, np.pad(london, 48_000), london + 0.05):
        assert fault(samples) is None


def test_clipping_shows_whatever_is_done_to_the_clip_afterwards(london):
    clipped = np.clip(london * 20, -1, 1)
    assert (
        fault(clipped)
        == fault(clipped / 30)
        == fault(resample_poly(clipped, 2, 1), rate=48_000)
        == "clipping"
    )


def test_length_is_judged_against_the_text(voice, london):
    sentence = voice.speak(SENTENCE, 0).samples
    assert fault(sentence, SENTENCE) is None
    assert fault(np.tile(sentence, 2), SENTENCE) is None
    assert fault(np.tile(sentence, 5)) == "runaway"
    assert fault(london, SENTENCE) == "cut off"
    assert fault(np.pad(sentence[: len(sentence) // 2], (0, 240_000)), SENTENCE) == "cut off"


def test_a_fast_language_is_not_cut_off_even_with_an_abrupt_end():
    text = "駅までは歩いてどのくらいかかりますか。"
    audio, syllables = (
        cached_espeak_voice("ja").utterance(text, 0).say().audio,
        syllable_range(tokenize(text, "ja")),
    )
    assert syllables[0] / prepare(audio).duration_s > 5.5
    assert signal_fault(audio, prepare(audio), syllables) is None
    half = Audio(audio.samples[: len(audio.samples) // 2], audio.rate)
    assert signal_fault(half, prepare(half), syllables).startswith("cut off")


def test_every_form_of_a_clip_is_prepared_alike(london):
    plain = prepare(Audio(london, 24_000))
    padded = prepare(Audio(np.pad(london, 24_000) / 32, 24_000))
    np.testing.assert_allclose(padded.samples, plain.samples, atol=1e-4)
    assert padded.offset_s == pytest.approx(plain.offset_s + 1)


def test_long_speech_is_cut_in_its_pauses_and_loses_nothing():
    samples = np.tile(np.concatenate([NOISE[:RATE], np.zeros(RATE // 2)]), 50).astype(np.float32)
    pieces = split_at_pauses(Speech(samples), 30)
    assert np.array_equal(np.concatenate([piece.samples for piece in pieces]), samples)
    assert all(piece.duration_s <= 30 for piece in pieces)
    assert all(samples[round(piece.offset_s * RATE)] == 0 for piece in pieces[1:])
