"""The socket protocols against vllm-omni's own serving code: `nox -s vllm_omni`."""

import numpy as np
import pytest
import soundfile
import torch
from media_files import write_media
from real_server.omni_server import CHUNK_SAMPLES, RELEASE, SPEECH, Engine, SpeechEngine, serving
from vllm.v1.engine.exceptions import EngineDeadError

from evalkit.endpoints.refusals import NEVER_STOPPED
from evalkit.errors import EndpointError
from evalkit.workflows.collect import CollectOptions, collect

REALTIME, STREAM = "realtime", "vllm-omni-speech-stream"
CLONING = "cases:\n- {read: The kettle is on. The door is shut., ref_audio: a.wav, ref_text: Good morning.}\n"
has_realtime = pytest.mark.skipif(RELEASE < (0, 32), reason="Earlier releases have other events.")


@pytest.fixture
def gather(tmp_path, monkeypatch):
    """Collect a suite, given as YAML, from an engine. The suite can send the files of `write_media`."""
    monkeypatch.setenv("SPEAKER_SAMPLES_DIR", str(tmp_path / "speakers"))
    write_media(tmp_path)

    def gather(engine, protocol, suite=None, **options):
        is_tts = isinstance(engine, SpeechEngine)
        (tmp_path / "suite.yaml").write_text(
            suite or (CLONING if is_tts else "cases:\n- prompt: Which city?\n")
        )
        root = "Qwen/Qwen3-TTS-12Hz-1.7B-Base" if is_tts else "Qwen/Qwen3-Omni-30B-A3B-Instruct"
        with serving(engine, "served", root) as url:
            options = CollectOptions(url, protocol=protocol, **({"repeats": 1, "retries": 1} | options))
            return collect(tmp_path / "suite.yaml", options, tmp_path / protocol)

    return gather


def assert_stored(run, audio, rate=24_000):
    sample = run.samples()[0]
    assert (sample.error, sample.talker_fault) == (None, None)
    stored, stored_rate = soundfile.read(run.audio_path(sample))
    assert stored_rate == rate
    np.testing.assert_allclose(stored.T, audio, atol=2**-13)


def blame(run):
    [sample] = run.samples()
    return bool(sample.error), sample.talker_fault, len(sample.attempts)


def messages_of(prompt):
    return [(turn["role"], turn["content"]) for turn in prompt["turns"]]


@has_realtime
def test_realtime_gives_the_text_and_all_the_audio_and_no_sample_sees_another(gather):
    run = gather(engine := Engine("qwen3_omni_moe"), REALTIME, repeats=2, system_prompt="Be brief.")
    assert_stored(run, SPEECH)
    assert [(s.text, s.chunk_samples, s.seed) for s in run.samples()] == [("London", CHUNK_SAMPLES, None)] * 2
    assert list(map(messages_of, engine.prompts)) == [[("system", "Be brief."), ("user", "Which city?")]] * 2


@has_realtime
def test_realtime_audio_and_history_reach_the_model(gather, tmp_path):
    suite = "cases:\n- {history: [Listen, I will], audio: a.wav, prompt: Where}\n"
    assert_stored(gather(engine := Engine("qwen3_omni_moe"), REALTIME, suite), SPEECH)
    [prompt] = engine.prompts
    assert [text for _, text in messages_of(prompt)] == ["Listen", "I will", "<audio>", "Where"]
    [(samples, rate)] = [getattr(one, "media", one) for one in prompt["media"]["audio"]]
    assert rate == 24_000
    np.testing.assert_allclose(samples, soundfile.read(tmp_path / "a.wav")[0], atol=1e-6)


@has_realtime
@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ({"failure": RuntimeError("out of memory")}, (True, None, 2)),
        ({"audio": None}, (False, "the server sent no audio", 1)),
        ({"text_finish_reason": "length"}, (False, None, 1)),
    ],
    ids=["failed", "no audio", "incomplete"],
)
def test_realtime_blames_as_chat_does(gather, state, expected):
    vars(engine := Engine("qwen3_omni_moe")).update(state)
    assert blame(gather(engine, REALTIME)) == blame(gather(engine, "vllm-omni")) == expected


@has_realtime
def test_a_dead_engine_stops_a_realtime_run(gather):
    (engine := Engine("qwen3_omni_moe")).failure = EngineDeadError()
    with pytest.raises(EndpointError, match="went down"):
        gather(engine, REALTIME)


@pytest.mark.skipif(RELEASE >= (0, 32), reason="Later releases have OpenAI's events.")
def test_the_earlier_realtime_dialect_is_refused_with_the_release_that_is_needed(gather):
    with pytest.raises(EndpointError, match=r"0\.32"):
        gather(Engine("qwen3_omni_moe"), REALTIME)


def test_a_server_without_the_speech_socket_stops_the_run(gather):
    with pytest.raises(EndpointError, match="not available"):
        gather(Engine("qwen3_omni_moe"), STREAM)


@pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])
def test_the_speech_socket_is_given_the_whole_text_the_seed_and_the_voice_to_clone(gather, stream):
    run = gather(engine := SpeechEngine(), STREAM, stream=stream)
    assert_stored(run, SPEECH)
    [sample], [prompt] = run.samples(), engine.prompts
    assert sample.chunk_samples == (CHUNK_SAMPLES if stream else (len(SPEECH),))
    assert engine.sampled[0]["qwen3_tts"].seed == sample.seed
    given = prompt["additional_information"]
    assert (given["text"], given["ref_text"]) == ([sample.text], ["Good morning."])


@pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])
def test_sentences_that_are_spoken_one_by_one_are_joined(gather, stream):
    run = gather(
        engine := SpeechEngine(), STREAM, stream=stream, extra_body={"split_granularity": "sentence"}
    )
    assert_stored(run, torch.cat([SPEECH, SPEECH]))
    assert engine.asked == 2


@pytest.mark.skipif(RELEASE < (0, 32), reason="Earlier releases do not state the format of speech.")
def test_the_speech_sockets_pcm_has_the_rate_and_channels_that_it_states(gather):
    engine = SpeechEngine()
    engine.audio, engine.rate = torch.stack([SPEECH, -SPEECH]), 48_000
    assert_stored(gather(engine, STREAM), engine.audio, 48_000)


@pytest.mark.parametrize(
    ("cause", "options", "expected"),
    [
        ("out of memory", {}, (True, None, 2)),
        ("Qwen3-TTS Base did not emit codec EOS before its token budget", {}, (False, NEVER_STOPPED, 1)),
        (None, {"extra_body": {"speed": 9}}, (True, None, 1)),
    ],
    ids=["failed", "never stopped", "bad request"],
)
def test_the_speech_socket_blames_as_the_speech_route_does(gather, cause, options, expected):
    (engine := SpeechEngine()).failure = cause and RuntimeError(cause)
    assert blame(gather(engine, STREAM, **options)) == expected
    assert blame(gather(engine, "vllm-omni-speech", **options)) == expected


@pytest.mark.parametrize("protocol", ["vllm-omni", pytest.param(REALTIME, marks=has_realtime)])
def test_each_turn_reaches_the_model_after_its_own_replies(gather, protocol):
    suite = "cases:\n- turns: [Where, {audio: a.wav}, Why]\n"
    run = gather(engine := Engine("qwen3_omni_moe"), protocol, suite, repeats=2)
    assert [(sample.turn, sample.error) for sample in run.samples()] == [(1, None), (2, None), (3, None)] * 2
    for last in engine.prompts[2::3]:
        assert [text for _, text in messages_of(last)] == ["Where", "London", "<audio>", "London", "Why"]
