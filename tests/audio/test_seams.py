import numpy as np
import pytest
from spliced_waveforms import RATE, loud_place, slipped, speech

from evalkit.audio.seams import seam_warnings
from evalkit.audio.wav import Audio

A = speech()
AT = loud_place(A)


def warnings_at(samples, seam):
    return seam_warnings(Audio(samples.astype(np.float32), RATE), (seam, len(samples) - seam))


def length_warnings(*chunks):
    return seam_warnings(Audio(np.zeros(sum(chunks), np.float32), RATE), chunks)


def test_clean_seams_seldom_warn_and_lost_samples_mostly_do():
    places = range(AT - 2000, AT + 2000, 40)
    assert sum(bool(warnings_at(A, at)) for at in places) <= 2
    assert sum(bool(warnings_at(slipped(A, at, -555), at)) for at in places) >= 85


@pytest.mark.parametrize("seam", [AT, AT + 555])
@pytest.mark.parametrize(
    ("filling", "words"),
    [("zeros", "A gap of 555 silent samples"), ("repeat", "A repeat of what was played 555")],
)
def test_a_fault_on_either_side_of_the_seam_is_named(seam, filling, words):
    (warning,) = warnings_at(slipped(A, AT, 555, filling), seam)
    assert warning.startswith(words)
    assert warning.endswith(f"at seam 1 ({seam / RATE:.3f} s).")


def test_a_tone_is_no_repeat_and_the_end_of_speech_is_no_gap():
    assert warnings_at(np.tile(np.sin(np.arange(60) * 2 * np.pi / 60), 400), 7125) == ()
    assert warnings_at(np.concatenate([A, np.zeros(RATE), A]), len(A) + 1000) == ()


@pytest.mark.parametrize(
    "chunks",
    [
        (),
        (9000,),
        (7125, 100),
        (7125, 48000, 48000, 13),
        (7125, 48000, 0, 48555),
        (4096, 1400, 977, 2800, 5, 60),
    ],
)
def test_first_last_and_patternless_chunks_may_have_any_length(chunks):
    assert length_warnings(*chunks) == ()


def test_a_chunk_off_the_pattern():
    assert length_warnings(50, 4000, 4001, 4000, 9) == (
        "Chunk 3 has 4,001 samples, +1 off the pattern of 4,000.",
    )
    assert length_warnings(7125, 48555, 9) == ("Chunk 2 has 48,555 samples, +555 off the pattern of 48,000.",)
    assert [text[:7] for text in length_warnings(7125, 48555, 48000, 48555, 9)] == ["Chunk 2", "Chunk 4"]


def test_many_warnings_are_counted():
    assert length_warnings(7125, *[47445] * 9, 1)[5:] == ("There are 4 more seam warnings.",)


def test_chunks_that_do_not_fit_the_audio():
    (warning,) = seam_warnings(Audio(np.zeros(10, np.float32), RATE), (8, 8))
    assert "add up to 16" in warning
