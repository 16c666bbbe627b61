import io
import struct
import wave

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_server import claiming, tone, wav

from evalkit.audio import riff
from evalkit.audio.wav import MAX_CLIP_S, Span, as_wav, read_audio, wav_bytes
from evalkit.errors import InputError

FALSE_SIZES = [0, 0xFFFFFFFF, 2_000_000_000]
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@pytest.mark.parametrize("size", FALSE_SIZES)
@pytest.mark.parametrize("samples", [tone(1), tone(1) * 0], ids=["tone", "silence"])
def test_a_streamed_header_is_mended(size, samples):
    streamed = claiming(size, wav(samples))
    assert read_audio(streamed).duration_s == 1.0
    assert as_wav(streamed) == wav(samples)


def test_metadata_is_never_taken_for_samples():
    note = b"LIST" + struct.pack("<I", 4) + b"INFO"
    assert len(read_audio(wav(tone(0)) + note).samples) == 0
    assert as_wav(wav(tone(0.1)) + note) == wav(tone(0.1)) + note
    assert riff.join_chunks([wav(tone(0.1)) + note] * 2).wav == wav(np.tile(tone(0.1), 2))


def test_raw_chunks_may_split_a_sample():
    data = claiming(0xFFFFFFFF, wav(tone(1)))
    joined = riff.join_chunks([data[:44], data[44:1045], data[1045:]])
    assert joined.wav == wav(tone(1))
    assert joined.chunk_samples == (0, 500, 23_500)


def test_chunks_of_two_rates_are_refused():
    with pytest.raises(InputError, match="chunk 2 has another rate"):
        riff.join_chunks([wav(tone(0.1)), wav(tone(0.1), 16_000)])


def test_24_bits_padded_to_4_bytes():
    format_ = riff.FORMAT.pack(riff.PCM, 1, 8000, 32_000, 4, 24)
    data = riff.wrap(format_, np.array([2**30, -(2**29)], "<i4").tobytes())
    assert read_audio(data).samples.tolist() == [0.5, -0.25]


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_flac_becomes_a_wav_of_the_same_samples(tmp_path, subtype):
    path = tmp_path / "a.flac"
    soundfile.write(path, np.random.default_rng(0).uniform(-1, 1, (500, 2)), 44_100, subtype)
    frames, rate = soundfile.read(io.BytesIO(as_wav(path)))
    assert rate == 44_100
    assert np.array_equal(frames, soundfile.read(path)[0])


def test_floats_keep_nan_and_overshoot():
    samples = np.array([0.25, np.nan, 1.5], np.float32)
    assert np.array_equal(read_audio(wav_bytes(samples, 16_000)).samples, samples, equal_nan=True)


@pytest.mark.parametrize("transpose", [False, True])
def test_channels_are_found_and_averaged(transpose):
    frames = np.stack([np.full(100, 0.5), np.zeros(100)])
    assert read_audio(wav_bytes(frames.T if transpose else frames, 8000)).samples.tolist() == [0.25] * 100


def test_int16_opens_in_the_standard_library():
    with wave.open(io.BytesIO(wav_bytes(tone(0.1), 24_000))) as file:
        assert file.readframes(10**6) == tone(0.1).tobytes()


@pytest.mark.parametrize("data", [b"", b"not audio", wav(tone(1))[:30]])
def test_unreadable_files_are_named(tmp_path, data):
    (tmp_path / "bad.wav").write_bytes(data)
    with pytest.raises(InputError, match=r"Cannot decode .*bad\.wav"):
        read_audio(tmp_path / "bad.wav")


@pytest.mark.parametrize(("container", "subtype"), [("MP3", None), ("OGG", "OPUS"), ("OGG", "VORBIS")])
def test_lossy_formats_whole_and_in_part(tmp_path, monkeypatch, container, subtype):
    monkeypatch.setattr("evalkit.audio.wav.BLOCK_SAMPLES", 10_000)
    sweep = 0.3 * np.sin(np.linspace(50, 150, 96_000) ** 2) * np.hanning(96_000)
    soundfile.write(tmp_path / "clip", sweep, 24_000, subtype, format=container)
    whole = read_audio(as_wav(tmp_path / "clip")).samples
    part = read_audio(as_wav(tmp_path / "clip", Span(2.5, 3))).samples
    assert np.array_equal(whole, read_audio(tmp_path / "clip").samples), "blocks decode as the whole does"
    assert np.abs(whole - sweep).max() < 0.05
    assert np.abs(part - whole[60_000:72_000]).max() < 0.001


@pytest.mark.parametrize("size", [None, *FALSE_SIZES])
@pytest.mark.parametrize(
    ("span", "start", "end"),
    [
        (Span(), 0, 8),
        (Span(1.5, 2.25), 1.5, 2.25),
        (Span(7, 8.4), 7, 8),
        (Span(0, 7.75), 0, 7.75),
        (Span(0, 7.75, rough_end=True), 0, 8),
        (Span(0, 1000, rough_end=True), 0, 8),
        (Span(0, 2, rough_end=True), 0, 2),
    ],
)
def test_a_span_of_a_long_file(tmp_path, size, span, start, end):
    samples = np.random.default_rng(0).integers(-9999, 9999, 8 * 24_000, np.int16)
    (tmp_path / "a.raw").write_bytes(wav(samples) if size is None else claiming(size, wav(samples)))
    assert as_wav(tmp_path / "a.raw", span) == wav(samples[int(start * 24_000) : int(end * 24_000)])


def test_a_span_picks_a_channel():
    stereo = wav_bytes(np.stack([tone(1) * 0, tone(1)]), 24_000)
    assert as_wav(stereo, Span(channel=1)) == wav(tone(1))


@pytest.mark.parametrize(
    ("span", "message"),
    [(Span(1.1), "lasts 1 s"), (Span(0, 1.6), "runs to 1.6"), (Span(channel=1), "no channel")],
)
def test_a_span_outside_the_recording_is_refused(span, message):
    with pytest.raises(InputError, match=message):
        as_wav(wav(tone(1)), span)


def test_a_clip_may_not_be_too_long_though_its_recording_may():
    long = wav_bytes(np.zeros(MAX_CLIP_S + 1, np.int16), 1)
    with pytest.raises(InputError, match="limit is 3,600 s"):
        read_audio(long)
    assert read_audio(as_wav(long, Span(1))).duration_s == MAX_CLIP_S
    with pytest.raises(InputError, match="Hz, and the limit"):
        read_audio(wav_bytes(tone(0.1), 100_000_007))


@pytest.mark.parametrize(
    ("frames", "message"),
    [(2**35, "lasts 178,957 s"), (6 * 10**8, "samples, and the limit"), (0, "its length")],
)
def test_the_header_decides_before_anything_is_decoded(frames, message):
    flac = io.BytesIO()
    soundfile.write(flac, tone(0.1), 192_000, format="FLAC")
    data = bytearray(flac.getvalue())
    data[21:26] = (data[21] >> 4 << 36 | frames).to_bytes(5)  # STREAMINFO's 36 bits of length
    with pytest.raises(InputError, match=message):
        read_audio(bytes(data))


def encoded(samples, channels, container, subtype):
    file = io.BytesIO()
    soundfile.write(file, np.tile(samples[:, None], channels), 8000, subtype, format=container)
    return file.getvalue()


SAMPLES = st.lists(st.integers(-32768, 32767), min_size=1, max_size=40).map(lambda s: np.array(s) / 32768)
KINDS = st.tuples(
    st.integers(1, 4),
    st.sampled_from(["WAV", "WAVEX", "RF64", "W64", "AIFF"]),
    st.sampled_from(["PCM_16", "PCM_32", "FLOAT", "DOUBLE"]),
)


@SEEDED
@given(SAMPLES, KINDS)
def test_lossless_files_keep_their_samples(samples, kind):
    assert np.array_equal(read_audio(as_wav(encoded(samples, *kind))).samples, samples)


@settings(SEEDED, max_examples=400)
@given(
    SAMPLES,
    st.sampled_from(["PCM_16", "PCM_24", "FLOAT", "ULAW", "IMA_ADPCM"]),
    st.dictionaries(st.integers(0, 43), st.sampled_from([0, 1, 4, 24, 127, 255]), max_size=4),
    st.none() | st.integers(0, 100),
)
def test_a_damaged_wav_is_refused_or_copied_faithfully(samples, subtype, damage, cut):
    whole = encoded(samples, 1, "WAV", subtype)
    data = bytes(damage.get(place, byte) for place, byte in enumerate(whole))[:cut]
    try:
        audio = read_audio(data)
    except InputError as error:
        assert "the audio" in str(error)
    else:
        copy = read_audio(as_wav(data))
        assert (copy.rate, copy.samples.tobytes()) == (audio.rate, audio.samples.tobytes())


@pytest.mark.parametrize(
    ("gains", "offsets", "mixed"),
    [
        ((1, -1), (0, 0), 1),
        ((-0.8, 1), (0, 0), 0.9),
        ((1, -1, 1, -1), (0, 0, 0, 0), 1),
        ((1, 0.5), (0, 0), 0.75),
        ((1, 0), (0, 0), 0.5),
        ((1, 1), (0.4, -0.4), 1),
        ((0, 0), (0, 0), 0),
    ],
)
def test_channels_in_opposite_phase_do_not_cancel(gains, offsets, mixed):
    sound = 0.1 * np.sin(np.arange(2400, dtype=np.float32) / 7)
    audio = read_audio(wav_bytes(np.outer(sound, gains) + offsets, 24_000))
    assert audio.samples == pytest.approx(mixed * sound, abs=1e-6)


def test_unrelated_channels_are_averaged_as_they_are():
    frames = np.random.default_rng(0).uniform(-1, 1, (2400, 2)).astype(np.float32)
    assert np.array_equal(read_audio(wav_bytes(frames, 24_000)).samples, frames.mean(axis=1))
