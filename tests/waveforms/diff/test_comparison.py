"""Faults are cut into real speech and into other sounds, and must come back to the sample."""

import numpy as np
import pytest
from spliced_waveforms import CLIPS, RATE, loud_place, noisy, slipped, speech

from evalkit.audio.wav import to_pcm16
from evalkit.audio.waveform import read_waveform
from evalkit.errors import InputError
from evalkit.waveforms.diff.comparison import compare
from evalkit.waveforms.diff.difference import DiffLimits

A = speech()
AT = loud_place(A)


def diff(a, b, rate_b=RATE, **limits):
    return compare(read_waveform(a, RATE), read_waveform(b, rate_b), DiffLimits(**limits))


def assert_slips(found, *slips):
    assert [slip.samples for slip in found.slips] == [size for _, size in slips]
    assert [slip.at_s for slip in found.slips] == pytest.approx([at / RATE for at, _ in slips], abs=0.02)
    assert (found.kind, found.head_surplus, found.tail_surplus) == ("shifted", 0, 0)


@pytest.mark.parametrize("size", [1, -1, 2, 109, -240, 555, -555, 2000, -2000])
@pytest.mark.parametrize("treat", [np.copy, noisy])
def test_a_slip_has_its_exact_size_and_its_time(size, treat):
    found = diff(A, treat(slipped(A, AT, size)))
    assert_slips(found, (AT, size))
    assert found.length_delta == size
    assert found.length_delta_ms == pytest.approx(size / 24, abs=1e-5)
    assert found.aligned.relative_l2 == (0 if treat is np.copy else pytest.approx(0.01, rel=0.1))
    assert [span.samples for span in found.lag] == [0, size]
    assert not found.passed


@pytest.mark.parametrize("filling", ["repeat", "zeros"])
@pytest.mark.parametrize("size", [555, 2000])
def test_what_was_inserted_does_not_matter(filling, size):
    assert_slips(diff(A, noisy(slipped(A, AT, size, filling))), (AT, size))


@pytest.mark.parametrize(("first", "second"), [(555, 555), (555, -555), (-555, 555), (-2000, -2000), (1, -1)])
def test_two_slips_80_ms_apart(first, second):
    later = AT + max(-first, 0) + 1920
    found = diff(A, noisy(slipped(slipped(A, later, second), AT, first)))
    assert_slips(found, (AT, first), (later, second))
    assert not found.passed


@pytest.mark.parametrize("size", [555, -555])
def test_a_slip_in_every_codec_frame(size):
    b, places = A, range(6000, len(A) - 6000, 1920)
    for at in reversed(places):
        b = slipped(b, at, size)
    found = diff(A, b)
    assert sum(slip.samples == size for slip in found.slips) >= 0.8 * len(places)
    assert found.kind == "shifted"


def test_very_quiet_16_bit_audio():
    quiet = to_pcm16(A / 100)
    assert_slips(diff(quiet, slipped(quiet, AT, -3)), (AT, -3))


def test_a_whole_chunk_lost_and_another_sent_twice():
    a = np.concatenate([A, A[::-1], noisy(-A[::2], 20)])
    later = loud_place(a, len(a) - 3 * RATE // 2)
    found = diff(a, slipped(slipped(a, later, RATE, "repeat"), AT, -2 * RATE))
    assert [slip.samples for slip in found.slips] == [-2 * RATE, RATE]
    assert found.aligned.relative_l2 == 0


@pytest.mark.parametrize("size", [1, 555, -555, -2000])
@pytest.mark.parametrize("treat", [np.copy, noisy])
@pytest.mark.parametrize("sound", ["tone", "noise"])
def test_sounds_that_are_not_speech(sound, treat, size):
    a = 0.3 * np.sin(2 * np.pi * 440 * np.arange(2 * RATE) / RATE)
    a = a if sound == "tone" else np.random.default_rng(1).normal(0, 0.1, len(a))
    assert_slips(diff(a, treat(slipped(a, RATE + 7, size, "zeros"))), (RATE + 7, size))
    assert diff(a, treat(a)).passed


def test_in_silence_the_time_is_a_span():
    a = np.concatenate([A[:AT], np.zeros(RATE // 2), A[AT:]])
    (slip,) = diff(a, slipped(a, AT + 3000, 555, "zeros")).slips
    assert (slip.samples, slip.earliest_s, slip.latest_s) == (555, AT / RATE, (AT + RATE // 2) / RATE)


@pytest.mark.parametrize(("head", "tail"), [(555, 0), (0, 1110), (-300, -4000), (RATE, 7), (200, -200)])
def test_length_that_no_slip_explains_is_surplus(head, tail):
    b = np.pad(A[max(-head, 0) : len(A) + min(tail, 0)], (max(head, 0), max(tail, 0)))
    found = diff(A, b)
    assert (found.kind, found.slips, found.head_surplus, found.tail_surplus) == ("shifted", (), head, tail)
    assert not found.passed
    assert diff(A, b, max_length_delta=RATE + 7).passed


def test_the_metrics_are_their_definitions():
    b = noisy(A, 30)
    found = diff(A, b)
    assert found.relative_l2 == pytest.approx(np.linalg.norm(b - A) / np.linalg.norm(A))
    assert found.cosine == pytest.approx(A @ b / np.linalg.norm(A) / np.linalg.norm(b))
    assert found.max_abs_error == np.abs(b - A).max()
    assert (found.kind, found.passed, found.identical) == ("close", True, False)


def test_each_limit_is_an_option():
    assert diff(A, A * 1.099).passed
    assert diff(A, A * 1.101).failures == ("relative L2 is 0.101 (limit 0.1)",)
    assert diff(A, A * 1.101, max_relative_l2=0.2).passed
    assert not diff(A, noisy(A), min_cosine=0.99999).passed
    assert not diff(A, A + 1e-12, identical=True).passed
    assert diff(A, A.copy(), identical=True).passed
    b = slipped(A, AT, 555)
    assert not diff(A, b, max_slips=1).passed
    assert not diff(A, b, max_length_delta=555).passed
    assert diff(A, b, max_slips=1, max_length_delta=555).passed
    with pytest.raises(InputError, match="--max-relative-l2"):
        DiffLimits(max_relative_l2=float("nan"))


def test_a_slip_is_found_under_a_change_of_gain():
    found = diff(A, slipped(A, AT, 555) / 2)
    assert (found.kind, [slip.samples for slip in found.slips]) == ("distorted", [555])
    assert found.aligned.relative_l2 == pytest.approx(0.5)


def test_overwritten_samples_are_a_distortion_and_no_slip():
    b = A.copy()
    b[AT : AT + 1200] = A[AT : AT + 1200][::-1]
    assert diff(A, -A).kind == "distorted"
    assert (diff(A, b).kind, diff(A, b).slips) == ("distorted", ())


def test_other_speech_is_a_different_take():
    found = diff(speech(CLIPS[:1]), speech(CLIPS[1:]))
    assert (found.kind, found.slips, found.lag, found.passed) == ("different takes", (), (), False)


def test_takes_that_begin_alike_and_then_part_are_different():
    assert diff(A, np.concatenate([A[: 2 * len(A) // 3], A[: len(A) // 2]])).kind == "different takes"


def test_channels_are_not_mixed_down():
    a = np.stack([A, -A], axis=1)
    assert_slips(diff(a, slipped(a, AT, 555).T), (AT, 555))
    assert not diff(a, a[:, ::-1]).passed
    assert diff(a, A).kind == "incomparable"


def test_the_hash_is_of_the_samples_whatever_their_type():
    whole = to_pcm16(A)
    found = diff(whole, np.where(whole, whole / np.float32(32768), -0.0))
    assert found.identical and found.a.sha256 == found.b.sha256
    assert not diff(whole, whole, rate_b=16_000).identical


@pytest.mark.parametrize(
    ("a", "b", "kind", "words"),
    [
        (0 * A, 0 * A, "identical", "neither clip has any sound"),
        (0 * A, 0 * A[5:], "shifted", "neither clip has any sound"),
        (A, A[:0], "incomparable", "B is empty"),
        (0 * A, A, "incomparable", "A is silent"),
        (A, 0 * A, "incomparable", "B is silent"),
        (A, np.where(A.max() == A, np.nan, A), "incomparable", "NaN"),
        (A + np.inf, A + np.inf, "incomparable", "infinite"),
        (A[AT : AT + 3], A[AT : AT + 3] * 1.01, "close", "is close to"),
        (np.ones(RATE), np.ones(RATE + 9), "shifted", "neither clip has any sound"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_odd_audio_has_a_defined_answer(a, b, kind, words):
    found = diff(a, b)
    assert (found.kind, found.passed) == (kind, kind == "close")
    assert words in found.summary
