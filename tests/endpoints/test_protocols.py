"""The other servers, as hand-written replies. OpenAI's own SDK checks those replies, and our requests."""

import base64
import io
from dataclasses import replace

import numpy as np
import openai
import pytest
import soundfile
from openai.types.audio import SpeechCreateParams
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.chat.completion_create_params import (
    CompletionCreateParamsNonStreaming,
    CompletionCreateParamsStreaming,
)
from pydantic import TypeAdapter
from scripted_server import (
    DONE,
    Play,
    b64,
    chat_chunk,
    chunked,
    claiming,
    failure,
    speech_event,
    speech_events,
    tone,
    wav,
    whole,
)

from evalkit.errors import InputError
from evalkit.inputs.suites.suite import Suite, built_in_suites, load_suite
from evalkit.records import Case
from evalkit.text.answers import thinker_fault
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.collect.merge import merge_shards
from evalkit.workflows.collect.request import sample_seed

PARTS = [tone(0.1, hertz) for hertz in (200, 300, 400)]
FRAMES = [part.tobytes() for part in PARTS]
WHOLE = wav(np.concatenate(PARTS))
HEADER = claiming(0xFFFFFFFF, WHOLE)[:44]
SEED = sample_seed(1, "london", 0)
ONE, THREE = (7200,), (2400, 2400, 2400)


def flac():
    buffer = io.BytesIO()
    soundfile.write(buffer, np.concatenate(PARTS), 24_000, format="FLAC")
    return buffer.getvalue()


SPEECH = {
    "a whole file": (Play([WHOLE], headers={"Content-Type": "audio/wav"}), "wav", ONE),
    "bytes after one header": (chunked([HEADER, *FRAMES]), "wav", ONE),
    "bytes with no header": (chunked([FRAMES[0][:3], FRAMES[0][3:], *FRAMES[1:]], "audio/pcm"), "pcm", ONE),
    "events, the header in its own": (Play(speech_events([HEADER, *FRAMES])), "wav", THREE),
    "events, the header in two": (Play(speech_events([HEADER[:9], HEADER[9:], *FRAMES])), "wav", THREE),
    "events, the header with frames": (Play(speech_events([HEADER + FRAMES[0], *FRAMES[1:]])), "wav", THREE),
    "events with no header": (Play(speech_events(FRAMES)), "pcm", THREE),
    "flac": (chunked([flac()], "audio/flac"), "flac", ONE),
}
OPENAI_STREAM = [
    chat_chunk(role="assistant", content=None, audio={"id": "audio-1", "transcript": "Lon"}),
    chat_chunk(audio={"transcript": "don"}),
    *(chat_chunk(audio={"data": b64(frames)}) for frames in FRAMES),
    chat_chunk(audio={"expires_at": 1}),
    DONE,
]
DASHSCOPE_STREAM = [
    chat_chunk(role="assistant", content="London"),
    *(chat_chunk(content=None, audio={"data": b64(frames), "id": "audio-1"}) for frames in FRAMES),
    DONE,
]
AUDIO = {"id": "audio-1", "data": b64(WHOLE), "expires_at": 1, "transcript": "London"}
OPENAI_WHOLE = {"id": "chat-1", "object": "chat.completion", "created": 1, "model": "m"} | {
    "choices": [
        {
            "index": 0,
            "finish_reason": "stop",
            "message": {"role": "assistant", "content": None, "audio": AUDIO},
        }
    ]
}


@pytest.fixture
def gather(scripted, tmp_path):
    def gather(protocol, play, suite="london", out="run", **options):
        scripted.plays = [play]
        options = {"repeats": 1, "seed": 1, "model": "omni", "retries": 0} | options
        return collect(suite, CollectOptions(scripted.url, protocol=protocol, **options), tmp_path / out)

    return gather


@pytest.fixture
def sdk(scripted):
    http = openai.DefaultHttpxClient(trust_env=False)
    with openai.OpenAI(base_url=f"{scripted.url}/v1", api_key="none", http_client=http) as client:
        yield client


def heard(run):
    [sample] = run.samples()
    assert (sample.error, sample.talker_fault) == (None, None)
    return sample.text, run.audio_path(sample).read_bytes(), sample.chunk_samples


def fits(body, params):
    """Validation drops the keys that the SDK does not know."""
    adapter = TypeAdapter(params)
    return adapter.validate_python(body).keys() == body.keys()


@pytest.mark.parametrize("protocol", ["vllm-omni-speech", "openai-speech"])
@pytest.mark.parametrize("form", SPEECH)
def test_every_form_of_speech_gives_the_same_file(gather, protocol, form):
    play, format_, chunks = SPEECH[form]
    assert heard(gather(protocol, play, extra_body={"response_format": format_})) == ("London", WHOLE, chunks)


def test_frames_without_a_header_have_the_rate_that_was_asked_for(gather):
    extra = {"response_format": "pcm", "sample_rate": 8000}
    run = gather("vllm-omni-speech", Play(speech_events(FRAMES)), extra_body=extra)
    assert heard(run)[1] == wav(np.concatenate(PARTS), 8000)


def test_vllm_omnis_speech_gets_the_answer_and_a_seed_and_nothing_meant_for_qwen3_omni(
    gather, scripted, capsys
):
    run = gather("vllm-omni-speech", chunked([WHOLE]), model=None)
    body = {"model": "omni", "input": "London", "response_format": "wav", "stream": True, "seed": SEED}
    assert (scripted.paths, scripted.bodies) == (["/v1/audio/speech"], [body])
    assert (run.samples()[0].request, run.samples()[0].seed, run.meta.seeded) == (body, SEED, True)
    assert "not sent to this endpoint: system prompt." in capsys.readouterr().err


def test_openais_speech_has_no_seed_and_says_so(gather, scripted, sdk, capsys):
    run = gather("openai-speech", chunked([HEADER, *FRAMES]), system_prompt="Whisper.")
    [body] = scripted.bodies
    assert (body["input"], body["voice"], body["instructions"]) == ("London", "alloy", "Whisper.")
    assert fits(body, SpeechCreateParams)
    assert not fits(body | {"seed": 1}, SpeechCreateParams)
    assert (run.meta.seeded, run.meta.seed, run.samples()[0].seed) == (False, None, None)
    assert "takes no seed" in capsys.readouterr().err
    assert sdk.audio.speech.create(**body).read() == HEADER + b"".join(FRAMES)
    assert scripted.paths == ["/v1/audio/speech"] * 2


def test_a_run_without_seeds_is_sharded_merged_and_resumed(gather, scripted, tmp_path):
    play, options = chunked([WHOLE]), {"repeats": 2, "seed": None}
    shards = [gather("openai-speech", play, out=str(n), shard=f"{n}/2", **options).path for n in (1, 2)]
    assert not merge_shards(shards, tmp_path / "run").meta.seeded
    assert len(gather("openai-speech", play, **options).samples()) == len(scripted.bodies) == 2
    with pytest.raises(InputError, match="protocol is 'openai-speech', not 'vllm-omni-speech'"):
        gather("vllm-omni-speech", play, **options)


@pytest.mark.parametrize(
    ("protocol", "stream", "audio"),
    [
        ("openai-chat", OPENAI_STREAM, {"voice": "alloy", "format": "pcm16"}),
        ("dashscope", DASHSCOPE_STREAM, {"voice": "Cherry", "format": "wav"}),
    ],
)
def test_streamed_chat_is_read_as_the_sdk_reads_it(gather, scripted, sdk, protocol, stream, audio):
    assert heard(gather(protocol, Play(stream))) == ("London", WHOLE, THREE)
    [body] = scripted.bodies
    assert (body["audio"], body["seed"], body["messages"][-1]["content"][:4]) == (audio, SEED, "What")
    assert fits(body, CompletionCreateParamsStreaming)
    chunks = [ChatCompletionChunk.model_validate(c.to_dict()) for c in sdk.chat.completions.create(**body)]
    pieces = [chunk.choices[0].delta.audio for chunk in chunks]
    assert [base64.b64decode(piece.data) for piece in pieces if piece and piece.data] == FRAMES


def test_whole_chat_is_read_as_the_sdk_reads_it(gather, scripted):
    assert ChatCompletion.model_validate(OPENAI_WHOLE).choices[0].message.audio.transcript == "London"
    assert heard(gather("openai-chat", whole(OPENAI_WHOLE), stream=False)) == ("London", WHOLE, ONE)
    assert scripted.bodies[0]["audio"]["format"] == "wav"
    assert fits(scripted.bodies[0], CompletionCreateParamsNonStreaming)


def test_a_hosted_services_list_does_not_choose_the_model(gather):
    assert gather("dashscope", Play(DASHSCOPE_STREAM), model=None).meta.model == "qwen3-omni-flash"
    with pytest.raises(InputError, match="--model"):
        gather("openai-chat", Play(OPENAI_STREAM), out="other", model=None)


def test_a_suites_own_voice_is_sent_and_a_prompt_without_an_answer_is_spoken(gather, scripted):
    suite = Suite("own", (Case("a", "Mind the gap."),), voice="nova")
    gather("openai-speech", chunked([WHOLE]), suite)
    gather("openai-speech", chunked([WHOLE]), replace(suite, voice=None), "other", voice="chelsie")
    assert [(b["input"], b["voice"]) for b in scripted.bodies] == [
        ("Mind the gap.", v) for v in ("nova", "chelsie")
    ]


@pytest.mark.parametrize("name", built_in_suites())
def test_a_built_in_suite_gives_a_speech_endpoint_its_answers(name):
    for case in load_suite(name).cases:
        assert case.text_to_speak != case.prompt
        assert thinker_fault(case, case.text_to_speak) is None


@pytest.mark.parametrize(
    ("play", "message"),
    [
        (Play(speech_events([HEADER, *FRAMES])[:-1]), "broke off"),
        (chunked([HEADER, *FRAMES], cut=True), "the connection failed"),
        (
            Play([*speech_events([WHOLE])[:-1], speech_event("error", error={"message": "died"})]),
            "error: died",
        ),
        (Play([speech_event("error", message="died")]), "error: died"),
        (Play([speech_event("delta", audio="not base64!")]), "not valid base64"),
        (Play(speech_events(FRAMES)), "Cannot decode"),
        (whole({"error": {"message": "no such voice"}}), "no such voice"),
        (Play([b"<html>"], headers={"Content-Type": "text/html"}), "not speech: it is text/html"),
    ],
)
def test_failed_speech_is_an_error_with_its_cause(gather, play, message):
    [sample] = gather("vllm-omni-speech", play).samples()
    assert message in sample.error
    assert sample.talker_fault is None


@pytest.mark.parametrize(
    "play",
    [
        chunked([]),
        chunked([HEADER]),
        Play(speech_events([HEADER])),
        failure(400, "TTS model did not produce audio output."),
    ],
)
def test_speech_without_audio_is_the_talkers_fault(gather, play):
    [sample] = gather("vllm-omni-speech", play).samples()
    assert (sample.text, sample.error, sample.talker_fault) == ("London", None, "the server sent no audio")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "tts"}, "one of vllm-omni, "),
        ({"protocol": "openai-speech", "fixed_seed": 0}, "--fixed-seed does not apply to openai-speech"),
        ({"protocol": "dashscope", "stream": False}, "--no-stream"),
        ({"protocol": "vllm-omni-speech", "talker_temperature": 0}, "--talker-temperature"),
        ({"extra_body": {"seed": 1}}, "cannot set `seed`"),
        ({"extra_body": {"sample_rate": "high"}}, "sample rate"),
        ({"endpoint": "http://localhost/v1/audio/speech"}, "Add --protocol"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        CollectOptions(**{"endpoint": ""} | options)
