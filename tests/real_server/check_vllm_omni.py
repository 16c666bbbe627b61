"""evalkit against vllm-omni's own serving code: `nox -s vllm_omni`. Plain pytest passes this name over."""

from contextlib import ExitStack

import numpy as np
import pytest
import soundfile
from media_files import CHAT_SUITE, SEED_LIST, write_media
from real_server.omni_server import CHUNK_SAMPLES, DEPLOY_FILES, SPEECH, Engine, SpeechEngine, serving
from vllm.v1.engine.exceptions import EngineDeadError

from evalkit.errors import EndpointError
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect.job import CollectOptions, collect

ROOTS = {
    "qwen3_omni_moe": "Qwen/Qwen3-Omni-30B-A3B-Instruct",
    "qwen2_5_omni": "Qwen/Qwen2.5-Omni-7B",
    "minicpmo_4_5": "openbmb/MiniCPM-o-4_5",
    "mimo_audio": "XiaomiMiMo/MiMo-Audio-7B-Instruct",
    "aura_omni": "aurateam/AURA",
}
TALKERS = {
    "qwen3_omni_moe": "talker",
    "qwen2_5_omni": "talker",
    "minicpmo_4_5": "tts",
    "mimo_audio": "fused_thinker_talker",
    "aura_omni": "qwen3_tts",
}
"""The stage that samples codec tokens, by vllm-omni's name for it."""
both_ways = pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])


@pytest.fixture
def start(tmp_path):
    """Start a server. It gives the engine, and a function that collects two samples from it."""
    with ExitStack() as stack:

        def start(pipeline="qwen3_omni_moe", root=None):
            engine = Engine(pipeline)
            url = stack.enter_context(serving(engine, "served", root or ROOTS[pipeline]))

            def gather(suite="london", **options):
                options = CollectOptions(url, repeats=2, retries=1, progress=False, **options)
                return collect(suite, options, tmp_path)

            return engine, gather

        yield start


@both_ways
def test_the_text_and_every_sample_of_audio_arrive(start, stream):
    _, gather = start()
    run = gather(stream=stream)
    sample = run.samples()[0]
    assert (sample.text, sample.error, sample.talker_fault, run.meta.notes) == ("London", None, None, ())
    assert sample.chunk_samples == (CHUNK_SAMPLES if stream else (len(SPEECH),))
    assert len(sample.chunk_arrivals_s) == len(sample.chunk_samples)
    audio, rate = soundfile.read(run.audio_path(sample))
    assert rate == 24_000
    np.testing.assert_allclose(audio, SPEECH, atol=2**-14)


@both_ways
def test_the_seed_reaches_the_talker_and_all_else_is_as_deployed(start, stream):
    engine, gather = start()
    seeds = [sample.seed for sample in gather(stream=stream).samples()]
    assert [stages["talker"].seed for stages in engine.sampled] == seeds
    assert len(set(seeds)) == 2
    assert engine.sampled[0]["talker"].stop_token_ids == [2150]
    for sent, deployed in zip(engine.sampled[0].values(), engine.default_sampling_params_list, strict=True):
        for name in ("temperature", "top_k", "top_p", "max_tokens", "repetition_penalty"):
            assert getattr(sent, name) == getattr(deployed, name)


@both_ways
@pytest.mark.parametrize("text", ["London", ""])
def test_a_reply_without_audio_is_the_talkers_fault_and_is_sent_once(start, stream, text):
    engine, gather = start()
    engine.text, engine.audio = text, None
    samples = gather(stream=stream).samples()
    assert {(sample.talker_fault, sample.error) for sample in samples} == {("the server sent no audio", None)}
    assert engine.asked == 2


@both_ways
def test_a_failure_in_the_engine_is_retried_and_then_an_error(start, stream):
    engine, gather = start()
    engine.failure = RuntimeError("out of memory")
    sample = gather(stream=stream).samples()[0]
    assert "out of memory" in sample.error
    assert (sample.talker_fault, len(sample.attempts)) == (None, 2)


def test_an_aborted_stream_is_not_judged_as_speech(start):
    engine, gather = start()
    engine.finish_reason = "abort"
    assert "abort" in gather().samples()[0].error


@both_ways
def test_a_dead_engine_stops_the_run_and_stores_no_error(start, stream, tmp_path):
    engine, gather = start()
    engine.failure = EngineDeadError()
    with pytest.raises(EndpointError, match="went down"):
        gather(stream=stream)
    assert RunFolder.open(tmp_path).samples() == []


def test_an_unknown_model_is_refused_by_name(start):
    _, gather = start()
    with pytest.raises(EndpointError, match="It serves served"):
        gather(model="another")


@pytest.mark.parametrize("pipeline", [name for name in ROOTS if name != "qwen3_omni_moe"])
def test_another_model_keeps_its_own_settings(start, pipeline):
    engine, gather = start(pipeline)
    run = gather()
    assert {(sample.seed, sample.error, sample.talker_fault) for sample in run.samples()} == {(None,) * 3}
    assert "--deploy-config" in run.meta.notes[0]
    own = engine.resolve_sampling_params_list(engine.default_sampling_params_list)
    assert [(stage.seed, stage.stop_token_ids) for stage in engine.sampled[0].values()] == [
        (stage.seed, stage.stop_token_ids) for stage in own
    ]


@pytest.mark.parametrize("pipeline", ROOTS)
def test_a_deploy_file_takes_the_seed_to_that_models_talker_alone(start, pipeline):
    engine, gather = start(pipeline, root="/checkpoints/latest")
    sample = gather(deploy_config=DEPLOY_FILES / f"{pipeline}.yaml").samples()[0]
    assert (sample.error, sample.talker_fault) == (None, None)
    stages = engine.sampled[0]
    assert [name for name, stage in stages.items() if stage.seed == sample.seed] == [TALKERS[pipeline]]
    own = engine.resolve_sampling_params_list(engine.default_sampling_params_list)
    assert [(stage.stop_token_ids, stage.max_tokens) for stage in stages.values()] == [
        (stage.stop_token_ids, stage.max_tokens) for stage in own
    ]


@both_ways
def test_a_two_stage_model_under_a_name_that_tells_nothing_stops_the_run_at_once(start, stream):
    engine, gather = start("mimo_audio", root="/checkpoints/latest")
    with pytest.raises(EndpointError, match=r"Expected 2 sampling params.*--deploy-config"):
        gather(stream=stream)
    assert engine.asked == 1


@pytest.fixture
def own(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("SPEAKER_SAMPLES_DIR", str(tmp_path_factory.mktemp("speakers")))
    folder = write_media(tmp_path_factory.mktemp("own"))
    (folder / "chat.yaml").write_text(CHAT_SUITE)
    (folder / "meta.lst").write_text(SEED_LIST)
    return folder


def decoded(prompt, kind):
    return [getattr(one, "media", one) for one in prompt["media"][kind]]


@both_ways
def test_media_and_turns_are_parsed_and_decoded(start, own, stream):
    engine, gather = start()
    assert {(s.error, s.talker_fault) for s in gather(own / "chat.yaml", stream=stream).samples()} == {
        (None, None)
    }
    heard, seen, again, plain = engine.prompts[:4]
    for prompt in (heard, again):
        ((samples, rate),) = decoded(prompt, "audio")
        assert rate == 24_000
        np.testing.assert_allclose(samples, soundfile.read(own / "a.wav")[0], atol=1e-6)
    assert [picture.size for picture in decoded(seen, "image")] == [(40, 30), (20, 50)]
    ((frames, _),) = decoded(seen, "video")
    assert frames.shape == (4, 48, 64, 3)
    assert [(turn["role"], turn["content"]) for turn in again["turns"]] == [
        ("user", "<audio>\nListen"),
        ("assistant", "I have"),
        ("user", "Where was it"),
    ]
    assert plain["media"] is None


def test_the_built_in_suites_media_are_decoded(start):
    engine, gather = start()
    assert not any(sample.error for sample in gather("omni").samples())
    assert [list(prompt["media"] or ()) for prompt in engine.prompts[:3]] == [["audio"], ["image"], []]


@both_ways
def test_a_seed_list_is_cloned_on_the_speech_route(own, tmp_path, stream):
    engine = SpeechEngine()
    with serving(engine, "served", "Qwen/Qwen3-TTS-12Hz-1.7B-Base") as url:
        run = collect(own / "meta.lst", CollectOptions(url, stream=stream, progress=False), tmp_path)
    samples = run.samples()
    assert [(sample.error, sample.talker_fault) for sample in samples] == [(None, None)] * 2
    np.testing.assert_allclose(soundfile.read(run.audio_path(samples[0]))[0], SPEECH, atol=2**-14)
    assert [stages["qwen3_tts"].seed for stages in engine.sampled] == [sample.seed for sample in samples]
    first, second = (prompt["additional_information"] for prompt in engine.prompts)
    assert (first["text"], first["ref_text"]) == (["The kettle is on."], ["Good morning."])
    assert (second["task_type"], second["x_vector_only_mode"]) == (["Base"], [True])
    for given, name in ((first, "a.wav"), (second, "b.flac")):
        np.testing.assert_allclose(given["ref_audio"][0][0], soundfile.read(own / name)[0], atol=1e-6)
