"""evalkit against vllm-omni's own serving code: `nox -s vllm_omni`. Plain pytest passes this name over."""

from contextlib import ExitStack

import numpy as np
import pytest
import soundfile
import torch
from media_files import CHAT_SUITE, SEED_LIST, write_media
from real_server.omni_server import (
    CHUNK_SAMPLES,
    DEPLOY_FILES,
    RELEASE,
    SPEECH,
    Engine,
    SpeechEngine,
    serving,
)
from vllm.v1.engine.exceptions import EngineDeadError

from evalkit.errors import EndpointError
from evalkit.inputs.suites.suite import Suite
from evalkit.records import Case
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.collect.refusal_watch import FAILURES_TO_STOP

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
                options = CollectOptions(url, progress=False, **({"repeats": 2, "retries": 1} | options))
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


@both_ways
@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_text_only_server_stops_the_run_which_is_resumed_once_it_speaks(
    start, stream, concurrency, tmp_path
):
    engine, gather = start()
    engine.output_modalities = ("text",)
    options = {"repeats": 30, "stream": stream, "concurrency": concurrency}
    with pytest.raises(EndpointError, match="Unsupported output modalities audio"):
        gather(**options)
    assert engine.received < FAILURES_TO_STOP + concurrency
    assert not any(sample.talker_fault for sample in RunFolder.open(tmp_path).samples())
    engine.output_modalities = ("text", "audio")
    samples = gather(**options).samples()
    assert [(sample.error, sample.talker_fault) for sample in samples] == [(None, None)] * 30


@both_ways
def test_an_engine_that_fails_every_request_stops_the_run(start, stream):
    engine, gather = start()
    engine.failure = RuntimeError("out of memory")
    with pytest.raises(EndpointError, match="out of memory"):
        gather(stream=stream, repeats=30, retries=0)
    assert engine.asked == FAILURES_TO_STOP


def test_one_case_with_an_unknown_voice_does_not_stop_the_other(start):
    _, gather = start()
    suite = Suite("pair", (Case("refused", "Say: left", voice="nobody"), Case("fine", "Say: right")))
    samples = gather(suite, repeats=8, concurrency=8, bursts=True).samples()
    assert [sample.case for sample in samples if sample.error] == ["refused"] * 8
    assert len(samples) == 16


@pytest.mark.parametrize(("suite", "speaker"), [("london", None), ("one-word", ["chelsie"])])
def test_london_leaves_the_voice_to_the_server(start, suite, speaker):
    engine, gather = start()
    gather(suite, repeats=1)
    assert engine.prompts[0].get("additional_information", {}).get("speaker") == speaker


@pytest.mark.parametrize("pipeline", ["qwen3_omni_moe", "qwen2_5_omni", "minicpmo_4_5", "aura_omni"])
def test_a_model_under_a_name_that_tells_nothing_keeps_its_own_stop_tokens(start, pipeline):
    engine, gather = start(pipeline, root="/checkpoints/latest")
    assert not any(sample.error for sample in gather().samples())
    for stage, required in zip(engine.sampled[0].values(), engine.sampling_constraints_list, strict=True):
        assert stage.stop_token_ids == list(required.get("stop_token_ids", ()))


@pytest.mark.parametrize(
    "root", ["/minicpm-team/Qwen3-Omni-30B/checkpoint-9/", "/hub/models--Qwen--Qwen3-Omni-30B/snapshots/1f"]
)
def test_qwen3_omni_is_seeded_wherever_it_was_loaded_from(start, root):
    engine, gather = start(root=root)
    run = gather()
    assert (engine.sampled[0]["talker"].seed, run.meta.notes) == (run.samples()[0].seed, ())


def assert_stored(run, audio, rate):
    [sample] = run.samples()
    stored, stored_rate = soundfile.read(run.audio_path(sample))
    assert (sample.error, stored_rate) == (None, rate)
    np.testing.assert_allclose(stored.T, audio, atol=2**-14)


@both_ways
def test_chats_pcm_has_the_rate_that_the_server_states(start, stream):
    engine, gather = start()
    engine.rate = 16_000
    assert_stored(gather(stream=stream, repeats=1, extra_body={"audio": {"format": "pcm"}}), SPEECH, 16_000)


@pytest.mark.skipif(RELEASE < (0, 32), reason="Earlier releases do not state the format of speech.")
@pytest.mark.parametrize("audio", [SPEECH, torch.stack([SPEECH, -SPEECH])], ids=["mono", "stereo"])
@pytest.mark.parametrize(
    ("stream", "extra"),
    [(True, {}), (True, {"stream_format": "audio"}), (False, {})],
    ids=["events", "bytes", "whole"],
)
def test_speechs_pcm_has_the_rate_and_channels_that_the_server_states(own, tmp_path, audio, stream, extra):
    engine = SpeechEngine()
    engine.audio, engine.rate = audio, 48_000
    (own / "one.lst").write_text(SEED_LIST.splitlines()[0])
    with serving(engine, "served", "Qwen/Qwen3-TTS-12Hz-1.7B-Base") as url:
        options = CollectOptions(url, stream=stream, extra_body={"response_format": "pcm", **extra})
        assert_stored(collect(own / "one.lst", options, tmp_path), audio, 48_000)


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
        [[waveform, _]] = given["ref_audio"]
        if RELEASE >= (0, 32):
            waveform = np.frombuffer(waveform["data"], waveform["dtype"])
        np.testing.assert_allclose(waveform, soundfile.read(own / name)[0], atol=1e-6)
