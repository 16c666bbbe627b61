"""Loading panels, the cache, and the `full` panel's architectures on tiny random checkpoints."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from random_models import VOCABULARY, random_ctc, random_whisper

from evalkit.errors import InputError, ModelError
from evalkit.listeners import device
from evalkit.listeners.whisper.network import WhisperNetwork
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession
from evalkit.workflows.judge.results import load_results


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("models")
    return {
        "forced_model": random_whisper(folder / "forced", 128, 51_866),
        "ci_model": random_whisper(folder / "ci", 80, 51_865),
        "phoneme_model": random_ctc(folder / "espeak", VOCABULARY),
        "progress": False,
    }


@pytest.fixture
def encoder_passes(monkeypatch):
    """The number of clips in each real encoder pass."""
    passes, encode = [], WhisperNetwork.encode_with_states

    def counted(self, clips, *settings):
        passes.append(len(clips))
        return encode(self, clips, *settings)

    monkeypatch.setattr(WhisperNetwork, "encode_with_states", counted)
    return passes


def test_the_full_panels_architectures_run_and_add_to_another_panels_readings(
    models, judge_clips, small_judge, voice, tmp_path
):
    assert len(VOCABULARY) == 392
    judged = judge_clips(
        {"a": (voice.speak("London.", 0), "London")}, using=JudgingSession(JudgeOptions(**models))
    )
    assert [call.passed for call in judged["a"].calls] == [False, False, True, False]
    assert judged["a"].tone_tags is not None
    small_judge.judge(RunFolder.open(tmp_path / "clips"))
    custom, small = load_results(tmp_path / "clips", "custom"), load_results(tmp_path / "clips")
    assert (custom.panel.calibrated, custom.panel.default_rate) == (False, "wrong")
    assert replace(custom.results[0].judgement, unchecked=judged["a"].unchecked) == judged["a"]
    assert (small.panel.name, small.panel.default_rate) == ("small", "garbled")
    assert (small.results[0].judgement.verdict, small.results[0].judgement.tone_tags) == ("correct", None)


def test_the_cache_tells_texts_and_pronunciations_apart(small_judge, judge_clips, voice, encoder_passes):
    small_judge.load()
    encoder_passes.clear()
    audio = voice.speak("Window.", 12345)
    first = judge_clips({"right": (audio, "Window"), "other": (audio, "Basket")})
    assert (first["right"].verdict, first["other"].verdict, encoder_passes) == ("correct", "wrong", [1])
    again = judge_clips({"right2": (audio, "Window"), "other2": (audio, "Basket")})
    assert (list(again.values()), encoder_passes) == (list(first.values()), [1])
    renamed = judge_clips({"own": (audio, "Basket", {"pronunciations": {"basket": ("ˈwɪndoʊ",)}})})
    assert (renamed["own"].verdict, encoder_passes) == ("correct", [1, 1])


def test_the_cache_gives_a_padded_copy_its_own_times(judge_clips, voice):
    audio = voice.speak("Garden.", 0)
    plain = judge_clips({"plain": (audio, "Garden")})["plain"]
    padded = replace(audio, samples=np.pad(audio.samples, audio.rate))
    later = judge_clips({"padded": (padded, "Garden")})["padded"]
    assert later.words[0].start_s == pytest.approx(plain.words[0].start_s + 1, abs=0.03)


def test_no_cache_listens_afresh_and_stores_nothing(
    models, judge_clips, voice, encoder_passes, tmp_path, monkeypatch
):
    monkeypatch.setenv("EVALKIT_CACHE_DIR", str(tmp_path / "cache"))
    judge = JudgingSession(JudgeOptions(**models, cache=False, exact=True))
    judge_clips({"a": (voice.speak("London.", 0), "London")}, using=judge)
    judge.judge(RunFolder.open(tmp_path / "clips"))
    assert encoder_passes == [1] * 6, "Two Whisper models and the head's own, twice."
    assert not (tmp_path / "cache").exists()


def test_the_reference_engine_makes_the_ci_judge_exact(judge_clips, voice, tmp_path):
    judge = JudgingSession(
        JudgeOptions(panel="small", engine="openai-whisper", ci_english=True, progress=False)
    )
    judged = judge_clips({"a": (voice.speak("London.", 0), "London")}, using=judge)
    assert (judged["a"].verdict, judged["a"].ci_judge_pass) == ("correct", True)
    assert load_results(tmp_path / "clips").panel.ci_exact


@pytest.mark.model
@pytest.mark.parametrize(
    ("role", "make", "cause"),
    [
        ("forced_model", lambda folder, models: str(folder), "no config.json"),
        ("forced_model", lambda folder, models: models["phoneme_model"], "takes a Whisper"),
        ("ci_model", lambda folder, models: random_whisper(folder, 80, 51_864), "English-only"),
    ],
)
def test_a_model_that_cannot_be_used_is_an_error_that_names_the_panels(models, tmp_path, role, make, cause):
    with pytest.raises(ModelError, match=f"{cause}.*--panel turbo or --panel small"):
        JudgingSession(JudgeOptions(**models | {role: make(tmp_path, models)})).load()


@pytest.mark.parametrize(
    ("option", "choice"),
    [({"panel": "huge"}, "turbo"), ({"engine": "ggml"}, "openai-whisper"), ({"device": "gpu"}, "cuda:N")],
)
def test_bad_options_name_the_choices(option, choice):
    with pytest.raises(InputError, match=f"must be .*{choice}"):
        JudgeOptions(**option)


def test_a_run_with_no_known_language_is_refused_and_names_a_row(judge_clips, voice):
    with pytest.raises(InputError, match=r"'a'.*no language 'xx'"):
        judge_clips({"a": (voice.speak("London.", 0), "London", {"language": "xx"})})


def test_a_gpu_is_used_only_when_it_has_the_room(monkeypatch):
    free = [2 * device.GIB, 9 * device.GIB]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda index: "GPU")
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda index: (free[index], 0))
    assert device.choose_device("auto", 4 * device.GIB) == (torch.device("cuda", 1), "cuda:1 (GPU)")
    assert (
        device.choose_device("auto", 6 * device.GIB)[1]
        == "cpu (cuda:1 has 9.0 GiB free, and the panel needs 11.0)"
    )
    with pytest.raises(ModelError, match="Cannot listen on cuda:0"):
        device.choose_device("cuda:0", 4 * device.GIB)
