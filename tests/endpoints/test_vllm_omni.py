"""The transport against replies written by hand from vllm-omni's protocol."""

import traceback
from contextlib import closing

import numpy as np
import pytest
from scripted_server import (
    DONE,
    Play,
    audio_event,
    b64,
    claiming,
    event,
    failure,
    london,
    text_event,
    tone,
    wav,
    whole,
)

from evalkit.endpoints import replies
from evalkit.endpoints.address import parse_address
from evalkit.endpoints.server import ServerTalker
from evalkit.errors import EndpointError, InputError
from evalkit.workflows.collect import CollectOptions

PARTS = [tone(0.5, hertz) for hertz in (200, 300, 400)]
WHOLE = wav(np.concatenate(PARTS))
AUDIO = {"id": "audio-1", "data": b64(WHOLE), "expires_at": 1, "transcript": ""}
TEXT = [text_event(""), text_event("Lon"), text_event("don")]
METADATA = {"format": "wav", "sample_rate_hz": 24_000, "frame_count": 12_000, "channels": 1}
STREAMS = {
    "every chunk says stop": [*TEXT, *(audio_event(wav(part), "stop") for part in PARTS), DONE],
    "a last event without a modality": [
        *TEXT,
        *(audio_event(wav(part), audio_metadata=METADATA) for part in PARTS),
        event({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}),
        event({"choices": [], "usage": {"completion_tokens": 2}}),
        DONE,
    ],
    "interleaved, with empty content and comments": [
        *TEXT[:2],
        audio_event(wav(PARTS[0])),
        b": ping\r\n\r\n",
        audio_event(b""),
        TEXT[2].replace(b"\n", b"\r\n"),
        *(audio_event(wav(part)) for part in PARTS[1:]),
        b"data:[DONE]",
    ],
    "one header, then raw frames": [
        *TEXT,
        audio_event(claiming(0xFFFFFFFF, wav(PARTS[0]))),
        *(audio_event(part.tobytes()) for part in PARTS[1:]),
        DONE,
    ],
    "raw frames in delta.audio": [
        *TEXT,
        *(event({"choices": [{"delta": {"audio": {"data": b64(part.tobytes())}}}]}) for part in PARTS),
        DONE,
    ],
}
WHOLE_REPLIES = {
    "two choices": [
        {"index": 0, "message": {"content": "London", "audio": None}},
        {"index": 0, "message": {"content": None, "audio": AUDIO}},
    ],
    "one choice": [{"index": 0, "message": {"content": "London", "audio": AUDIO}}],
}


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr("evalkit.endpoints.server.FIRST_BACKOFF_S", 0.01)


def client(url, timeout=20):
    return closing(CollectOptions(url, timeout=timeout, retries=2).open_talker())


def chat(server, *plays, timeout=20):
    server.plays = list(plays)
    with client(server.url, timeout) as talker, talker.conversation() as send:
        return send({"messages": []})


@pytest.mark.parametrize("shape", STREAMS)
def test_streamed_shapes(scripted, shape):
    reply = chat(scripted, Play(STREAMS[shape]))
    assert (reply.text, reply.error, reply.talker_fault) == ("London", None, None)
    assert reply.wav == WHOLE
    assert reply.chunk_samples == (12_000, 12_000, 12_000)


@pytest.mark.parametrize("shape", WHOLE_REPLIES)
def test_whole_shapes(scripted, shape):
    reply = chat(scripted, whole({"choices": WHOLE_REPLIES[shape]}))
    assert (reply.text, reply.wav, reply.chunk_samples) == ("London", WHOLE, (36_000,))


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF, 2_000_000_000])
def test_a_false_header_is_saved_true(scripted, size):
    assert chat(scripted, Play([audio_event(claiming(size, wav(tone(1)))), DONE])).wav == wav(tone(1))


def test_text_survives_a_split_character_and_a_unicode_line_break(scripted):
    data = text_event("런던\u2028ok")
    cut = data.index("런".encode()) + 1
    assert chat(scripted, london(data[:cut], 0.02, data[cut:])).text == "런던\u2028okLondon"


def test_first_audio_is_timed_apart_from_the_end(scripted):
    reply = chat(scripted, Play([*TEXT, 0.1, audio_event(WHOLE), 0.5, DONE]))
    assert 0.1 <= reply.first_audio_s < reply.total_s


@pytest.mark.parametrize(
    "play",
    [
        Play([*TEXT, DONE]),
        Play([*TEXT, audio_event(wav(tone(0))), DONE]),
        whole({"choices": [{"message": {"content": "London"}}]}),
        failure(400, "Audio generation completed but no audio was produced."),
    ],
)
def test_no_audio_is_the_talkers_fault_and_is_not_retried(scripted, play):
    reply = chat(scripted, play, london())
    assert (reply.talker_fault, reply.error, reply.wav) == (replies.NO_AUDIO, None, None)
    assert len(scripted.bodies) == 1


@pytest.mark.parametrize("rest", [[audio_event(wav(tone(0.1))), 0.05] * 100, [audio_event(WHOLE), 3]])
def test_audio_still_arriving_at_the_limit_is_kept_and_not_retried(scripted, rest):
    reply = chat(scripted, Play([*TEXT, *rest, DONE]), timeout=0.5)
    assert "still arriving" in reply.talker_fault
    assert (reply.text, reply.error, len(scripted.bodies)) == ("London", None, 1)
    assert len(reply.wav) == 44 + 2 * sum(reply.chunk_samples) > 44


def test_endless_audio_is_cut_before_it_fills_memory(scripted, monkeypatch):
    monkeypatch.setattr(replies, "MAX_AUDIO_S", 2)
    reply = chat(scripted, Play([*TEXT, *[audio_event(WHOLE)] * 9, DONE]))
    assert "still arriving" in reply.talker_fault
    assert len(reply.chunk_samples) == 2


def test_a_timeout_after_text_is_not_retried(scripted):
    reply = chat(scripted, Play([*TEXT, 3]), timeout=0.5)
    assert "no audio within" in reply.talker_fault
    assert len(scripted.bodies) == 1


@pytest.mark.parametrize(
    ("play", "status"),
    [
        (failure(429, "busy"), 429),
        (Play([b"<html>Bad Gateway</html>"], 502, {}), 502),
        (Play([*TEXT, event({"error": {"message": "engine died", "code": 500}}), DONE]), 200),
        (Play([*TEXT, audio_event(WHOLE), b'data: {"cho']), 200),
        (Play([3]), 200),
    ],
)
def test_passing_failures_are_retried_and_recorded(scripted, play, status):
    reply = chat(scripted, play, london(), timeout=1)
    assert (reply.text, reply.error, reply.wav) == ("London", None, wav(tone(0.1)))
    assert [(a.status, a.error is None) for a in reply.attempts] == [(status, False), (200, True)]


def test_retries_end_in_an_error(scripted, dead_url):
    reply = chat(scripted, failure(500, "engine died"))
    assert (reply.error, reply.talker_fault, len(reply.attempts)) == ("HTTP 500: engine died", None, 3)
    with (
        client(dead_url) as talker,
        talker.conversation() as send,
        pytest.raises(EndpointError, match="went down"),
    ):
        send({})


def test_backoff_doubles_and_heeds_retry_after(scripted, monkeypatch):
    pauses = []
    monkeypatch.setattr(ServerTalker, "_pause", pauses.append)
    chat(scripted, failure(503, "loading"))
    chat(scripted, failure(429, "busy", **{"Retry-After": "7"}), london())
    assert pauses == [0.01, 0.02, 7]


@pytest.mark.parametrize(
    "play",
    [
        failure(400, "Invalid speaker"),
        failure(400, "Invalid audio format"),
        failure(400, "This server has no audio output"),
        failure(404, "Voice 'nobody' not found"),
        Play([b"<html>Welcome</html>"], 200, {}),
        whole({"hello": "world"}),
        whole({"choices": ["London"]}),
        Play([audio_event(b"this is not a WAV"), DONE]),
    ],
)
def test_other_failures_are_errors_at_once(scripted, play):
    reply = chat(scripted, play, london())
    assert reply.error
    assert (reply.talker_fault, len(reply.attempts)) == (None, 1)


@pytest.mark.parametrize(
    ("play", "message"),
    [
        (whole({"error": "Unauthorized"}, 401), "needs a key"),
        (failure(404, "The model `x` does not exist."), "--model"),
        (whole({"detail": "Not Found"}, 404), "--protocol"),
    ],
)
def test_a_refusal_of_every_request_stops_the_run(scripted, play, message):
    with pytest.raises(EndpointError, match=message):
        chat(scripted, play)


def test_an_echoed_key_is_in_no_traceback(scripted, monkeypatch):
    key = "sk-" + "secret" * 2
    monkeypatch.setenv("EVALKIT_API_KEY", key)
    with pytest.raises(EndpointError, match="redacted") as raised:
        chat(scripted, failure(401, f"{key} is wrong"))
    assert key not in "".join(traceback.format_exception(raised.value))


def test_the_health_wait_ends_when_the_server_is_up(scripted):
    scripted.pages["/health"] = Play([], 503)
    with client(scripted.url) as connection:
        with pytest.raises(EndpointError, match="HTTP 503"):
            connection.wait_until_healthy(0)
        scripted.pages["/health"].steps.append(lambda: scripted.pages.pop("/health"))
        connection.wait_until_healthy(20)
    assert "/health" not in scripted.pages


@pytest.mark.parametrize(
    "url", ["http://h:1", "h:1/", "http://h:1/v1/", "http://u:p@h:1/v1/chat/completions?k=v"]
)
def test_every_form_of_a_url_has_one_root(url):
    assert parse_address(url).root == "http://h:1"


@pytest.mark.parametrize("url", ["", "ftp://h", "http://u:hunter2@h:port", "http://u:12/hunter2@h"])
def test_a_bad_url_is_refused_unquoted(url):
    with pytest.raises(InputError, match="not an HTTP URL") as raised:
        parse_address(url)
    assert "hunter2" not in str(raised.value)
