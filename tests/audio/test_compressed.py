import numpy as np
import pytest
from media_files import write_compressed, write_media
from scipy.signal import chirp, correlate

import evalkit
from evalkit.audio import wav
from evalkit.audio.wav import Span, as_wav, read_audio, read_frames
from evalkit.errors import InputError

RATE = 48_000
SWEEP = 0.5 * chirp(np.arange(8 * RATE) / RATE, 200, 8, 2000)
NAMES = ["a.m4a", "a.aac", "a.webm", "a.mp4"]


def lag_and_likeness(found, wanted):
    products = correlate(found, wanted)
    return products.argmax() - len(wanted) + 1, products.max() / np.linalg.norm(found) / np.linalg.norm(
        wanted
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_file_or_its_bytes_decode_to_the_sound(tmp_path, name):
    path = write_compressed(tmp_path / name, SWEEP)
    audio = read_audio(path)
    lag, likeness = lag_and_likeness(audio.samples, SWEEP)
    assert (audio.rate, lag) == (RATE, 1024 if name == "a.aac" else 0)  # Bare AAC keeps its lead-in.
    assert likeness > 0.99 and len(SWEEP) <= len(audio.samples) <= len(SWEEP) + 2048
    for other in map(read_audio, (path.read_bytes(), as_wav(path))):
        assert other.rate == RATE and np.array_equal(other.samples, audio.samples)
    assert evalkit.diff(path, as_wav(path)).passed


@pytest.mark.parametrize("name", NAMES)
def test_a_segment_of_one_channel_is_cut_within_a_millisecond(tmp_path, name):
    path = write_compressed(tmp_path / name, np.stack([SWEEP[::-1], SWEEP], axis=1))
    whole = read_frames(path)[0]
    for start_s in (0.5, 5.25):
        found = read_audio(as_wav(path, Span(start_s, start_s + 1, channel=1))).samples
        lag, likeness = lag_and_likeness(found, whole[int(start_s * RATE) :][:RATE, 1])
        assert len(found) == RATE and abs(lag) <= RATE / 1000 and likeness > 0.99


def test_a_browsers_recording_states_no_length_and_has_the_same_limit(tmp_path, monkeypatch):
    path = write_compressed(tmp_path / "a.webm", SWEEP, live="1")
    assert read_audio(path).duration_s == pytest.approx(8, abs=0.02)
    monkeypatch.setattr(wav, "MAX_CLIP_S", 5)
    with pytest.raises(InputError, match="lasts 8 s"):
        as_wav(path)
    assert read_audio(as_wav(path, Span(4, 7))).duration_s == 3


def test_aac_after_an_id3_tag_is_not_taken_for_mp3(tmp_path):
    path = write_compressed(tmp_path / "a.aac", SWEEP, write_id3v2="1")
    assert lag_and_likeness(read_audio(path).samples, SWEEP)[1] > 0.99


def test_a_silent_film_and_a_playlist_are_refused(tmp_path):
    with pytest.raises(InputError, match="no audio track"):
        read_audio(write_media(tmp_path) / "e.mp4")
    (tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile a.wav\n")
    with pytest.raises(InputError, match="Cannot decode"):
        read_audio(tmp_path / "list.m4a")


@pytest.mark.parametrize("name", NAMES[:3])
def test_a_damaged_file_is_decoded_or_refused_and_never_crashes(tmp_path, name):
    whole = write_compressed(tmp_path / name, SWEEP[: RATE // 2]).read_bytes()
    random, refused = np.random.default_rng(0), 0
    for trial in range(60):
        data = np.frombuffer(whole, np.uint8)[: random.integers(1, len(whole)) if trial % 2 else None].copy()
        data[random.integers(len(data), size=10)] = random.integers(256, size=10)
        try:
            assert read_audio(data.tobytes()).duration_s < 2
        except InputError:
            refused += 1
    assert refused
