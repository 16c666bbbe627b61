"""The sandbox's two WebSockets, with evalkit's clients and with OpenAI's."""

import pytest
from openai import OpenAI
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import evalkit
from evalkit.errors import EndpointError
from evalkit.inputs.suites.suite import Suite, load_suite
from evalkit.records import Case
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.doctor.checks import check_endpoint

REALTIME, STREAM = "realtime", "vllm-omni-speech-stream"
TEXT = "The kettle is on."
SHORT = Suite("short", (Case("kettle", f"Say: {TEXT}", (TEXT,)),), repeats=2)
both = pytest.mark.parametrize("protocol", [REALTIME, STREAM])


@pytest.fixture
def gather(sandbox, tmp_path):
    def gather(protocol, suite=SHORT, server=sandbox, **options):
        options = CollectOptions(server.url, protocol=protocol, progress=False, **options)
        return collect(suite, options, tmp_path / protocol).samples()

    return gather


def replies_of(samples):
    return [(sample.text, sample.error, sample.audio_sha256) for sample in samples]


def test_realtime_speaks_as_chat_does_with_the_servers_own_seed(gather):
    samples = gather(REALTIME, concurrency=2)
    assert replies_of(samples) == replies_of(gather("vllm-omni", as_deployed=True))
    assert (samples[0].text, len(samples[0].chunk_samples)) == (TEXT, 2)


@pytest.mark.parametrize("stream", [True, False])
def test_the_speech_socket_speaks_as_the_speech_route_does(gather, stream):
    samples = gather(STREAM, seed=1, stream=stream)
    assert replies_of(samples) == replies_of(gather("vllm-omni-speech", seed=1))
    assert len({sample.audio_sha256 for sample in samples}) == 2


def test_realtime_knows_a_suites_spoken_question_and_its_earlier_turns(gather):
    cases = tuple(case for case in load_suite("omni").cases if not case.image)
    assert [sample.text for sample in gather(REALTIME, Suite("omni", cases, 1))] == [
        c.expect[0] for c in cases
    ]


@both
def test_a_reply_without_audio_is_the_talkers_fault(gather, start_sandbox, protocol):
    silent = start_sandbox(garble_rate=1, faults=["no-audio"])
    assert all(sample.talker_fault and not sample.error for sample in gather(protocol, server=silent))


def test_a_socket_needs_the_key(start_sandbox):
    url = start_sandbox(api_key="open-sesame").url.replace("http", "ws")
    with pytest.raises(InvalidStatus, match="401"), connect(f"{url}/v1/realtime", proxy=None):
        pass


def test_an_unknown_voice_stops_a_run_on_the_speech_socket(gather):
    with pytest.raises(EndpointError, match="nobody"):
        gather(STREAM, voice="nobody", repeats=9, retries=0)


def test_every_realtime_event_has_a_type_of_openais_sdk(sandbox, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    client = OpenAI(api_key="unused", websocket_base_url=sandbox.url.replace("http", "ws") + "/v1")
    with client.realtime.connect(model="evalkit-sandbox") as connection:
        connection.session.update(session={"type": "realtime", "max_output_tokens": 1})
        connection.input_audio_buffer.commit()
        connection.input_audio_buffer.append(audio="AAAAAAAA")
        connection.input_audio_buffer.commit()
        content = [{"type": "input_text", "text": "Say: hello there"}]
        connection.conversation.item.create(item={"type": "message", "role": "user", "content": content})
        connection.response.create()
        events = {}
        while "response.done" not in events:
            event = TypeAdapter(RealtimeServerEvent).validate_json(connection.recv_bytes(), extra="forbid")
            events[event.type] = event
    assert {"error", "input_audio_buffer.committed", "response.output_audio.delta"} < events.keys()
    response = events["response.done"].response
    assert (response.status, response.output[0].content[0].transcript) == ("incomplete", "hello")


@both
def test_doctor_parity_determinism_and_replay_work_over_a_socket(sandbox, tmp_path, protocol):
    options = {"protocol": protocol, "progress": False, "suite": SHORT, "repeats": 2}
    assert check_endpoint(CollectOptions(sandbox.url, protocol=protocol), speak=True).status == "ok"
    parity = evalkit.parity(sandbox.url, out=tmp_path / "parity", **options)
    assert parity.passed
    assert [check.name for check in parity.checks] == ["stream", "batch"][protocol == REALTIME :]
    assert not any("differ" in note for check in parity.checks for note in check.notes)
    assert evalkit.determinism(sandbox.url, out=tmp_path / "twice", **options).passed
    assert evalkit.replay(tmp_path / "twice", "kettle-001", sandbox.url, out=tmp_path / "again").matched
