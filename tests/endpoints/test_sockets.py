"""The two WebSocket protocols: what they send, and whom each way of failing blames."""

import base64
import io
import json
import socket
import ssl
import subprocess

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.realtime import RealtimeClientEvent
from pydantic import TypeAdapter
from scripted_server import tone, wav
from scripted_socket import FRAMES, ScriptedSocket, answer, done, error, sentence, sound, spoken, words

from evalkit.endpoints import replies, server, websocket
from evalkit.endpoints.refusals import NEVER_STOPPED
from evalkit.endpoints.speech_stream import SpeechStreamReader
from evalkit.errors import EndpointError, InputError
from evalkit.inputs.suites.suite import Suite
from evalkit.records import Case
from evalkit.workflows.collect import CollectOptions, collect

REALTIME, STREAM = "realtime", "vllm-omni-speech-stream"
GOOD = {REALTIME: answer(), STREAM: spoken(*sentence(FRAMES))}
ONE = Suite("one", (Case("city", "Which city?", ("London is large.",)),), system_prompt="Be brief.")
KEY = "sk-test-0123456789abcdef"
both = pytest.mark.parametrize("protocol", GOOD)


@pytest.fixture
def sockets():
    with ScriptedSocket() as scripted:
        yield scripted


@pytest.fixture
def gather(sockets, tmp_path, monkeypatch):
    monkeypatch.setattr(server, "FIRST_BACKOFF_S", 0.01)

    def gather(protocol, *plays, suite=ONE, endpoint=sockets.url, **options):
        sockets.plays = list(plays) or [GOOD[protocol]]
        options = {"repeats": 1, "retries": 1, "progress": False} | options
        return collect(suite, CollectOptions(endpoint, protocol=protocol, **options), tmp_path / "run")

    return gather


def frames_of(run):
    samples, rate = soundfile.read(run.audio_path(run.samples()[0]), dtype="int16")
    return samples.tobytes(), rate


def hang_up(connection):
    connection.close(1011, "restarting")


def drop(connection):
    connection.socket.shutdown(socket.SHUT_RDWR)


def test_a_realtime_reply_is_stored_with_its_text_and_chunks_and_no_seed(gather, sockets):
    run = gather(REALTIME, [words("Lon"), sound(), words("don"), sound(FRAMES[:100]), done()], repeats=2)
    sample = run.samples()[0]
    assert (sample.text, sample.chunk_samples, sample.seed) == ("London", (2400, 50), None)
    assert frames_of(run) == (FRAMES + FRAMES[:100], 24_000)
    assert sample.first_audio_s == sample.chunk_arrivals_s[0] <= sample.total_s
    assert not run.meta.seeded
    assert [visit.texts for visit in sockets.visits] == [[("user", "Which city?")]] * 2
    assert sockets.visits[0].path == "/v1/realtime?model=omni"
    assert sockets.visits[0].events[0]["session"]["instructions"] == "Be brief."


def test_realtime_audio_is_sent_as_24_khz_mono_in_events_that_openais_sdk_accepts(gather, sockets, tmp_path):
    seconds = np.arange(25 * 16_000) / 16_000
    soundfile.write(tmp_path / "q.flac", np.stack([0.3 * np.sin(2 * np.pi * 220 * seconds)] * 2, 1), 16_000)
    (tmp_path / "suite.yaml").write_text("cases:\n- {audio: q.flac, prompt: Answer, history: [Hi, Hello]}\n")
    run = gather(REALTIME, suite=tmp_path / "suite.yaml")
    [visit] = sockets.visits
    for event in visit.events:
        parsed = TypeAdapter(RealtimeClientEvent).validate_python(event, extra="forbid")
        assert parsed.model_dump(exclude_unset=True) == event
    pieces = [base64.b64decode(event["audio"]) for event in visit.of_type("input_audio_buffer.append")]
    heard = np.concatenate([np.frombuffer(piece, "<i2") for piece in pieces]) / 2**15
    wanted = 0.3 * np.sin(2 * np.pi * 220 * np.arange(25 * 24_000) / 24_000)
    np.testing.assert_allclose(heard[100:-100], wanted[100:-100], atol=0.002)
    assert visit.texts == [("user", "Hi"), ("assistant", "Hello"), ("user", "Answer")]
    assert len(visit.of_type("input_audio_buffer.commit")) == 1
    assert len(json.dumps(run.samples()[0].request)) < 1000


def test_a_text_is_streamed_in_pieces_and_its_sentences_are_joined_in_the_stated_format(gather, sockets):
    stated = {"sample_rate": 48_000, "channels": 2}
    play = spoken(*sentence(FRAMES[:7], FRAMES[7:], **stated), *sentence(FRAMES, **stated))
    run = gather(STREAM, play, voice="vivian", extra_body={"split_granularity": "sentence"})
    [sample], [visit] = run.samples(), sockets.visits
    assert visit.events[0] == {
        "type": "session.config",
        "model": "omni",
        "voice": "vivian",
        "seed": sample.seed,
        "stream_audio": True,
        "response_format": "pcm",
        "split_granularity": "sentence",
    }
    assert [event["text"] for event in visit.of_type("input.text")] == ["London", " is", " large."]
    assert (sample.text, frames_of(run)) == ("London is large.", (2 * FRAMES, 48_000))


@pytest.mark.parametrize("audio_format", ["wav", "flac"])
def test_sentences_that_come_as_whole_files_are_joined(gather, sockets, audio_format):
    soundfile.write(file := io.BytesIO(), tone(0.1), 16_000, format=audio_format)
    run = gather(STREAM, spoken(*sentence(file.getvalue(), audio_format=audio_format) * 2), stream=False)
    assert frames_of(run) == (2 * FRAMES, 16_000)
    assert not sockets.visits[0].events[0]["stream_audio"]


@settings(derandomize=True, max_examples=200)
@given(st.text())
def test_the_pieces_of_any_text_make_up_that_text(text):
    *pieces, end = SpeechStreamReader({"input": text}).input_events(None)
    assert ("".join(piece["text"] for piece in pieces), end["type"]) == (text, "input.done")


def test_fragments_pings_and_unknown_events_are_read_through(gather):
    event = json.dumps(sound())
    steps = [{"type": "rate_limits.updated"}, lambda peer: peer.ping().wait(30), [event[:9], event[9:]]]
    assert frames_of(gather(REALTIME, [words("London"), *steps, done()])) == (FRAMES, 24_000)


def test_the_time_to_first_audio_leaves_out_the_sessions_set_up(gather, sockets, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    sockets.updated.insert(0, lambda _: now.__setitem__(0, 5.0))
    [sample] = gather(REALTIME, [lambda _: now.__setitem__(0, 7.0), *answer()]).samples()
    assert (sample.first_audio_s, sample.total_s) == (2.0, 2.0)


START = sentence(FRAMES)[:2]
TRANSIENT = {
    "failed": (REALTIME, [sound(), done("failed", error={"type": "server_error"})], "server_error"),
    "cancelled": (REALTIME, [sound(), done("cancelled")], "cancelled"),
    "error event": (REALTIME, [sound(), error("out of memory")], "out of memory"),
    "rate limit": (REALTIME, [error("slow down", "rate_limit_error")], "slow down"),
    "closed": (REALTIME, [sound(), hang_up], "restarting"),
    "dropped": (REALTIME, [sound(), drop], "connection failed"),
    "silent": (REALTIME, [], "no reply within"),
    "stream error": (STREAM, [*START, {"type": "error", "message": "out of memory"}], "out of memory"),
    "stream closed": (STREAM, [*sentence(FRAMES), hang_up], "restarting"),
    "failed sentence": (STREAM, spoken(*START, {"type": "audio.done", "error": True}), "sentence"),
    "lost bytes": (STREAM, spoken(*START, {"type": "audio.done", "total_bytes": 10**6}), "sentence"),
    "cut file": (STREAM, spoken(*sentence(wav(tone(0.1))[:-50], audio_format="wav")), "shorter"),
    "new rate": (STREAM, [*sentence(FRAMES, sample_rate=8000), *sentence(FRAMES, sample_rate=9000)], "rate"),
}


@pytest.mark.parametrize("name", TRANSIENT)
def test_a_failure_of_the_server_is_retried_on_a_new_connection(gather, sockets, name):
    protocol, play, cause = TRANSIENT[name]
    run = gather(protocol, play, GOOD[protocol], timeout=1 if name == "silent" else 60)
    [sample] = run.samples()
    assert cause in sample.attempts[0].error
    assert (sample.error, sample.talker_fault, len(sockets.visits)) == (None, None, 2)
    assert frames_of(run) == (FRAMES, 24_000)


@pytest.mark.parametrize(
    ("protocol", "play", "cause"),
    [
        (REALTIME, [error("too long", "invalid_request_error")], "too long"),
        (REALTIME, ["<html>"], "not a realtime response"),
        (REALTIME, ["[1]"], "another shape"),
        (REALTIME, [{"type": "response.done"}], "another shape"),
        (REALTIME, [FRAMES], "binary"),
        (REALTIME, [sound() | {"delta": "a*b"}], "base64"),
        (REALTIME, [words("x" * 60_000)] * 2, "100,000 characters"),
        (REALTIME, ["x" * 2**21], "limit of"),
        (REALTIME, [{"type": "chatter", "pad": "x" * 2**16}] * 40, "limit of"),
        (STREAM, [{"type": "error", "message": "Invalid session config: speed"}], "speed"),
        (STREAM, [{"choices": []}], "no speech event"),
    ],
    ids=range(11),
)
def test_a_refusal_or_a_reply_outside_the_protocol_is_an_error_at_once(
    gather, monkeypatch, protocol, play, cause
):
    monkeypatch.setattr(websocket, "MAX_REPLY_BYTES", 2**20)
    [sample] = gather(protocol, play).samples()
    assert cause in sample.error
    assert (sample.talker_fault, len(sample.attempts)) == (None, 1)


@pytest.mark.parametrize(
    ("protocol", "play", "fault"),
    [
        (REALTIME, [words("London"), done()], replies.NO_AUDIO),
        (REALTIME, [words("London"), done("incomplete")], replies.NO_AUDIO),
        (REALTIME, [words("London")], "no audio within"),
        (REALTIME, [words("London"), sound()], "still arriving"),
        (REALTIME, [words("London"), *[sound()] * 30, done()], replies.RUNAWAY),
        (STREAM, spoken(*sentence()), replies.NO_AUDIO),
        (STREAM, START, "still arriving"),
        (STREAM, spoken(*sentence(*[FRAMES] * 30)), replies.RUNAWAY),
        (STREAM, [*START, {"type": "error", "message": "Base did not emit codec EOS"}], NEVER_STOPPED),
    ],
    ids=range(9),
)
def test_no_audio_or_no_end_is_the_talkers_fault_and_is_not_retried(
    gather, monkeypatch, protocol, play, fault
):
    monkeypatch.setattr(replies, "MAX_AUDIO_S", 2)
    waits = fault in ("no audio within", "still arriving")
    [sample] = gather(protocol, play, timeout=1 if waits else 60).samples()
    assert fault in sample.talker_fault
    assert (sample.error, len(sample.attempts)) == (None, 1)


def test_a_response_that_met_the_limit_on_its_text_is_kept_to_be_judged(gather):
    [sample] = gather(
        REALTIME, [words("Lon"), sound(), done("incomplete", reason="max_output_tokens")]
    ).samples()
    assert (sample.text, sample.error, sample.talker_fault, sample.chunk_samples) == (
        "Lon",
        None,
        None,
        (2400,),
    )


def test_a_session_in_another_audio_format_is_not_read_as_pcm(gather, sockets):
    sockets.updated[0]["session"]["audio"] = {"output": {"format": {"type": "audio/pcmu"}}}
    assert "audio/pcmu" in gather(REALTIME).samples()[0].error


@both
@pytest.mark.parametrize(
    ("status", "body", "advice"),
    [
        (401, "no", "EVALKIT_API_KEY"),
        (403, "", "--protocol"),
        (404, "?", "--protocol"),
        (200, "", "--protocol"),
    ],
)
def test_a_refused_handshake_stops_the_run(gather, sockets, protocol, status, body, advice):
    sockets.refusal = status, body, {}
    with pytest.raises(EndpointError, match=advice):
        gather(protocol)


@both
def test_a_redirect_is_not_followed(gather, sockets, protocol):
    with ScriptedSocket() as other, pytest.raises(EndpointError, match="307"):
        sockets.refusal = 307, "", {"Location": other.url.replace("http", "ws") + "/v1/realtime"}
        gather(protocol)
    assert other.visits == []


def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(gather, sockets, monkeypatch):
    monkeypatch.setattr(server.ServerTalker, "_pause", (pauses := []).append)
    sockets.refusal = 429, "busy", {"Retry-After": "7"}
    assert (gather(REALTIME).samples()[0].error, pauses) == ("HTTP 429: busy", [7])


def test_a_server_without_a_realtime_api_stops_the_run(gather, sockets):
    sockets.greeting = [{"type": "error", "error": "Realtime API is not available"}, hang_up]
    with pytest.raises(EndpointError, match="not available"):
        gather(REALTIME)


def test_the_key_is_sent_and_is_blanked_wherever_the_server_echoes_it(gather, sockets, monkeypatch):
    monkeypatch.setenv("EVALKIT_API_KEY", KEY)
    plays = [error(f"bad {KEY}")], [lambda peer: peer.close(1011, KEY)], answer(KEY)
    run = gather(REALTIME, *plays, retries=2, endpoint=f"{sockets.url}?token=hunter2hunter2")
    assert sockets.visits[0].authorization == f"Bearer {KEY}"
    assert sockets.visits[0].path == "/v1/realtime?token=hunter2hunter2&model=omni"
    stored = "".join(path.read_text() for path in run.path.glob("*.json*"))
    assert len(run.samples()[0].attempts) == 3
    assert KEY not in stored and "hunter2" not in stored


def test_a_sockets_own_url_is_taken_with_its_password_and_model(gather, sockets):
    url = sockets.url.replace("http://", "ws://me:hunter2@") + "/v1/realtime?model=omni"
    assert gather(REALTIME, endpoint=url).meta.endpoint == sockets.url
    assert sockets.visits[0].path == "/v1/realtime?model=omni"
    assert sockets.visits[0].authorization == f"Basic {base64.b64encode(b'me:hunter2').decode()}"


def test_a_tls_server_is_trusted_only_with_its_certificate(gather, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with ScriptedSocket(tls) as secure:
        url = secure.url.replace("https", "wss")
        with pytest.raises(EndpointError, match="CERTIFICATE_VERIFY_FAILED"):
            gather(REALTIME, endpoint=url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        monkeypatch.setattr(
            "evalkit.endpoints.address.LOOPBACK_HOSTS", ()
        )  # Loopback ignores the environment.
        monkeypatch.setenv("no_proxy", "*")
        assert frames_of(gather(REALTIME, endpoint=url)) == (FRAMES, 24_000)


@pytest.mark.parametrize(
    ("protocol", "options", "named"),
    [
        (REALTIME, {"voice": "ethan"}, "--voice"),
        (REALTIME, {"fixed_seed": 1}, "--fixed-seed"),
        (REALTIME, {"stream": False}, "--no-stream"),
        (REALTIME, {"suite": "omni"}, "image"),
        (REALTIME, {"path": "?model=other", "model": "omni"}, "--model"),
        (STREAM, {"talker_temperature": 0.5}, "--talker-temperature"),
        (STREAM, {"path": "/v1/realtime"}, "--protocol realtime"),
        ("vllm-omni", {"path": "/v1/audio/speech/stream"}, f"--protocol {STREAM}"),
        ("vllm-omni", {"scheme": "ws"}, f"--protocol realtime or --protocol {STREAM}"),
    ],
)
def test_what_a_socket_cannot_carry_is_refused_before_any_request(gather, sockets, protocol, options, named):
    options = dict(options)
    url = sockets.url.replace("http", options.pop("scheme", "http")) + options.pop("path", "")
    with pytest.raises(InputError, match=named):
        gather(protocol, [], endpoint=url, **options)
    assert sockets.visits == []
