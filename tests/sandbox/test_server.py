"""The sandbox as the official `openai` client sees it."""

import base64
import io

import httpx
import numpy as np
import openai
import pytest
import soundfile

from evalkit.errors import InputError
from evalkit.inputs.suites.suite import built_in_suites, load_suite
from evalkit.sandbox.model import Question
from evalkit.sandbox.server import Sandbox, SandboxOptions
from evalkit.workflows.collect import CollectOptions, collect

LONDON = "What is the capital of UK? Answer in one word"


def ask(sandbox, prompt=LONDON, *, key="none", model="evalkit-sandbox", extra=None, **options):
    client = openai.OpenAI(base_url=f"{sandbox.url}/v1", api_key=key, max_retries=0)
    messages = [{"role": "user", "content": [{"type": "text", "text": prompt}]}]
    return client.chat.completions.create(model=model, messages=messages, extra_body=extra, **options)


def talker(**entry):
    return {"sampling_params_list": [{"max_tokens": 100}, entry, {"max_tokens": 65536}]}


def decode(data):
    samples, rate = soundfile.read(io.BytesIO(base64.b64decode(data)), dtype="int16")
    assert rate == 24_000
    return samples


def audio(reply):
    return reply.choices[-1].message.audio.data


@pytest.mark.parametrize(
    ("release", "choices", "stops"), [("0.20", 2, 2), ("0.28", 2, 1), ("0.30", 1, 1), ("0.32", 1, 1)]
)
def test_a_stream_holds_the_samples_of_the_whole_reply(start_sandbox, release, choices, stops):
    sandbox = start_sandbox(release=release)
    reply = ask(sandbox)
    assert [choice.index for choice in reply.choices] == [0] * choices
    assert reply.choices[0].message.content == "London"
    *events, usage = ask(sandbox, stream=True, stream_options={"include_usage": True})
    by_modality = {"text": [], "audio": [], None: []}
    for event in events:
        by_modality[getattr(event, "modality", None)].append(event.choices[0].delta.content)
    chunks = [decode(data) for data in by_modality["audio"]]
    assert "".join(by_modality["text"]) == "London"
    assert len(chunks[0]) == 7125
    assert np.array_equal(np.concatenate(chunks), decode(audio(reply)))
    assert sum(event.choices[0].finish_reason == "stop" for event in events) == stops
    assert (usage.choices, usage.usage.completion_tokens) == ([], 1)


def test_only_the_talkers_own_seed_changes_the_audio(sandbox):
    assert audio(ask(sandbox, seed=1)) == audio(ask(sandbox, seed=2))
    first, again, other = (audio(ask(sandbox, extra=talker(seed=s, max_tokens=4096))) for s in (1, 1, 2))
    assert first == again != other


def test_a_partial_stage_entry_cuts_the_audio_short(sandbox):
    reply = ask(sandbox, "Read aloud: The ferry was late again this morning.", extra=talker(seed=1))
    assert reply.choices[0].message.content == "The ferry was late again this morning."
    assert (len(decode(audio(reply))), reply.choices[0].finish_reason) == (16 * 1920, "stop")


def test_speakers_differ_and_audio_voice_is_ignored(sandbox):
    chelsie, ethan, aiden = (audio(ask(sandbox, extra={"speaker": n})) for n in ("chelsie", "Ethan", "AIDEN"))
    assert len({chelsie, ethan, aiden}) == 3
    assert audio(ask(sandbox, audio={"voice": "ethan", "format": "wav"})) == chelsie
    assert audio(ask(sandbox, extra={"speaker": "ethan", "voice": "aiden"})) == aiden


@pytest.mark.parametrize(("release", "speaker"), [("0.30", "chelsie"), ("0.32", "ethan")])
def test_london_names_no_voice_and_gets_the_releases_default(start_sandbox, tmp_path, release, speaker):
    url = start_sandbox(release=release).url
    [unnamed], [named] = (
        collect(
            "london", CollectOptions(url, voice=voice, seed=1, repeats=1), tmp_path / str(voice)
        ).samples()
        for voice in (None, speaker)
    )
    assert not unnamed.request.keys() & {"speaker", "voice"}
    assert unnamed.audio_sha256 == named.audio_sha256


@pytest.mark.parametrize(("release", "rate", "channels"), [("0.30", None, None), ("0.32", "24000", "1")])
def test_speech_states_its_format_in_the_releases_that_do(start_sandbox, release, rate, channels):
    body = {"model": "evalkit-sandbox", "input": "London", "response_format": "pcm"}
    headers = httpx.post(f"{start_sandbox(release=release).url}/v1/audio/speech", json=body).headers
    assert (headers.get("X-Audio-Sample-Rate"), headers.get("X-Audio-Channels")) == (rate, channels)


def test_other_formats_and_text_alone(sandbox):
    samples = decode(audio(ask(sandbox)))
    data = {
        f: audio(ask(sandbox, audio={"voice": "", "format": f})) for f in ("pcm16", "flac", "mp3", "opus")
    }
    assert base64.b64decode(data.pop("pcm16")) == samples.tobytes()
    assert all(len(decode(encoded)) == pytest.approx(len(samples), rel=0.1) for encoded in data.values())
    assert ask(sandbox, modalities=["text"]).choices[0].message.audio is None


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"model": "other"}, openai.NotFoundError),
        ({"extra": {"speaker": "nobody"}}, openai.BadRequestError),
        ({"modalities": ["video"]}, openai.BadRequestError),
        ({"extra": talker(sede=1)}, openai.InternalServerError),
    ],
)
def test_refusals(sandbox, options, error):
    with pytest.raises(error):
        ask(sandbox, **options)


def test_a_key_guards_v1_alone(start_sandbox):
    sandbox = start_sandbox(api_key="right")
    with pytest.raises(openai.AuthenticationError):
        ask(sandbox, key="wrong")
    assert ask(sandbox, key="right").choices[0].message.content == "London"
    assert httpx.get(f"{sandbox.url}/health").json() == {"status": "healthy"}


def test_it_answers_every_built_in_case(sandbox):
    for case in (case for name in built_in_suites() for case in load_suite(name).cases):
        if not case.input_keys:  # The others are asked in test_media.py.
            question = Question(case.prompt, "chelsie", {"max_tokens": 2048}, {})
            assert sandbox.model.think(question).text == case.expect[0]


def test_a_busy_port_is_a_clear_error(sandbox, voice):
    options = SandboxOptions(port=httpx.URL(sandbox.url).port)
    with pytest.raises(InputError, match="--port"), Sandbox(options, voice):
        pass


@pytest.mark.parametrize(
    ("fault", "verdict", "longer"),
    [
        ("repeat", "wrong", True),
        ("stutter", "degraded", True),
        ("leak", "wrong", True),
        ("tail", "wrong", True),
        ("clipped", "degraded", False),
        ("lost", "wrong", False),
    ],
)
def test_a_spliced_fault_changes_the_speech_and_not_the_text(sandbox, start_sandbox, fault, verdict, longer):
    text = "Seven yellow baskets arrived."
    faulty = start_sandbox(garble_rate=1, faults=[fault])
    clean, reply = (ask(server, f"Repeat exactly: {text}") for server in (sandbox, faulty))
    assert reply.choices[0].message.content == clean.choices[0].message.content == text
    added = np.count_nonzero(decode(audio(reply))) - np.count_nonzero(decode(audio(clean)))
    assert (added if longer else -added) > 0.08 * 24_000
    record = faulty.model.spoken[-1].injection
    assert (record.kind, record.verdict) == (fault, verdict)
    assert record.word == text.rstrip(".").split()[record.word_index]
