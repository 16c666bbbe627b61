"""Frames without a header are stored at the rate and with the channels that the server states."""

import io
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_server import DONE, Play, audio_event, b64, speech_event, text_event, tone, wav, whole

from evalkit.endpoints.speech import SpeechReader
from evalkit.workflows.collect import CollectOptions, collect

STEREO = np.stack([tone(0.2, 200), tone(0.2, 300)], axis=1)
HALVES = [half.tobytes() for half in np.split(STEREO, 2)]
SPEECH = "vllm-omni-speech"
PCM = {"response_format": "pcm"}


def delta(frames, **stated):
    return speech_event("delta", audio=b64(frames), **stated)


def speech_stream(*deltas):
    return Play([*deltas, speech_event("done")])


def metadata(rate, channels):
    return {"format": "pcm", "sample_rate_hz": rate, "channels": channels}


def chat_stream(*formats):
    events = [audio_event(half, audio_metadata=metadata(*f)) for half, f in zip(HALVES, formats, strict=True)]
    return Play([text_event("London"), *events, DONE])


@pytest.fixture
def gather(scripted, tmp_path):
    def gather(protocol, play, extra_body):
        scripted.plays = [play]
        options = CollectOptions(scripted.url, protocol=protocol, extra_body=extra_body, repeats=1, retries=0)
        run = collect("london", options, tmp_path)
        [sample] = run.samples()
        return sample, sample.audio and run.audio_path(sample)

    return gather


EVENTS = [delta(half, **PCM, sample_rate=48_000, channels=2) for half in HALVES]
MESSAGE = {"content": "London", "audio": {"data": b64(STEREO.tobytes())}}
HEADERS = {"Content-Type": "audio/pcm", "X-Audio-Sample-Rate": "48000", "X-Audio-Channels": "2"}
STATED = {
    "speech events": (SPEECH, speech_stream(*EVENTS), PCM),
    "only the first event": (SPEECH, speech_stream(EVENTS[0], delta(HALVES[1])), PCM),
    "another rate than was asked for": (SPEECH, speech_stream(*EVENTS), PCM | {"sample_rate": 8000}),
    "PCM where WAV was asked for": (SPEECH, speech_stream(*EVENTS), {}),
    "headers": (SPEECH, Play(HALVES, headers=HEADERS), PCM),
    "headers, where WAV was asked for": (SPEECH, Play(HALVES, headers=HEADERS), {}),
    "chat events": ("vllm-omni", chat_stream((48_000, 2), (48_000, 2)), {}),
    "a whole chat": (
        "vllm-omni",
        whole({"choices": [{"message": MESSAGE, "audio_metadata": metadata(48_000, 2)}]}),
        {},
    ),
}


@pytest.mark.parametrize("form", STATED)
def test_the_stated_rate_and_channels_are_stored(gather, form):
    sample, path = gather(*STATED[form])
    samples, rate = soundfile.read(path, dtype="int16")
    assert (sample.error, rate, sum(sample.chunk_samples)) == (None, 48_000, len(STEREO))
    np.testing.assert_array_equal(samples, STEREO)


def test_a_wav_header_outranks_what_is_stated(gather):
    _, path = gather(SPEECH, speech_stream(delta(wav(tone(0.1)), sample_rate=48_000, channels=2)), {})
    assert path.read_bytes() == wav(tone(0.1))


@pytest.mark.parametrize(
    ("protocol", "play", "cause"),
    [
        (SPEECH, speech_stream(EVENTS[0], delta(HALVES[1], sample_rate=16_000)), "from 48000 to 16000"),
        (SPEECH, speech_stream(EVENTS[0], delta(HALVES[1], channels=1)), "channels from 2 to 1"),
        (SPEECH, speech_stream(delta(HALVES[0], channels=-1)), "channels"),
        (SPEECH, speech_stream(delta(HALVES[0], channels=[2])), "channels"),
        (SPEECH, speech_stream(delta(HALVES[0], sample_rate="high")), "sample rate"),
        ("vllm-omni", chat_stream((48_000, 2), (48_000, 1)), "channels from 2 to 1"),
    ],
)
def test_a_format_that_changes_or_cannot_be_is_an_error(gather, protocol, play, cause):
    sample, _ = gather(protocol, play, {})
    assert cause in sample.error
    assert sample.talker_fault is None


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.integers(8000, 96_000), st.integers(1, 8), st.lists(st.integers(1, 300), max_size=4), st.booleans())
def test_frames_survive_being_cut_at_any_byte(rate, channels, cuts, is_in_headers):
    frames = np.arange(200 * channels, dtype="<i2").reshape(-1, channels)
    pieces = [frames.tobytes()[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    reader = SpeechReader.for_request(PCM | {"stream": True})
    if is_in_headers:
        reader.read_headers({"X-Audio-Sample-Rate": str(rate), "X-Audio-Channels": str(channels)})
        ending = reader.read("audio/pcm", pieces)
    else:
        play = speech_stream(*(delta(piece, sample_rate=rate, channels=channels) for piece in pieces))
        ending = reader.read("text/event-stream", play.steps)
    reply = reader.reply(ending, 0.0)
    samples, stored_rate = soundfile.read(io.BytesIO(reply.wav), dtype="int16", always_2d=True)
    assert (stored_rate, sum(reply.chunk_samples)) == (rate, len(frames))
    np.testing.assert_array_equal(samples, frames)
