"""Flaws in Piper's speech, with the real speaker model."""

import json
import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path
from random import Random

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly
from scripted_judges import keep_the_recorded_judge

import evalkit
from evalkit.audio.wav import Audio
from evalkit.faults.catalogue import FAULTS
from evalkit.faults.recording import Recording
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.packaged import weights_file
from evalkit.listeners.recognition import options_naming
from evalkit.records import Judgement, Result, Verdict
from evalkit.sandbox.voice import Voice
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.flaw_finding import profile_of, with_flaws
from evalkit.workflows.judge.importing import import_manifest
from evalkit.workflows.judge.judging_session import JudgingSession
from evalkit.workflows.judge.optional_listening import OptionalListeners
from evalkit.workflows.judge.run_readings import RunReadings

STORED = Path(__file__).parents[2] / "stored" / "format-1" / "run"
TEXT = "The old ferry leaves the harbour at dawn, and returns with the evening tide."


@pytest.fixture(scope="module")
def man(voice):
    return voice.speak(TEXT, 0)


@pytest.fixture(scope="module")
def woman(voice):
    return Voice("en_US-ljspeech-medium").speak(TEXT, 0)


@pytest.fixture
def manifest(tmp_path):
    """Import clips, each an Audio or a pair of it and its reference."""
    numbers = count()

    def save(audio):
        soundfile.write(path := tmp_path / f"{next(numbers)}.wav", audio.samples, audio.rate)
        return path.name

    def make(clips, text=TEXT):
        pairs = [clip if isinstance(clip, tuple) else (clip, None) for clip in clips]
        rows = [
            {"audio": save(own), "text": text, "ref_audio": save(ref) if ref else ""} for own, ref in pairs
        ]
        path = tmp_path / f"{next(numbers)}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return import_manifest(path, path.with_suffix(""))

    return make


def hear(run, recorded=(), **options):
    """Without the panel: each clip is taken to say its text."""
    readings = RunReadings(run, saving=True)
    records = OptionalListeners(JudgeOptions(**options)).listen(readings, run.samples(), dict(recorded))
    results = [Result(sample, Judgement(Verdict.CORRECT, "")) for sample in run.samples()]
    return [own.judgement for own in with_flaws(readings, records, results, whole=True)], records


def kinds(judgement):
    return [flaw.kind for flaw in judgement.flaws]


def test_each_impairment_is_found_as_its_own_flaw_at_its_time(manifest, man, woman):
    faults = [fault for fault in FAULTS.values() if fault.flaw not in (None, "other_voice", "stall")]
    recording = Recording(man, other_voice=lambda: woman)
    made = {fault.name: fault.make(recording, Random(fault.key)) for fault in faults}
    found, _ = hear(manifest([(own.audio, man) for own in made.values()] + [(man, man)] * 3))
    for (kind, own), judgement in zip(made.items(), found, strict=False):
        first, *others = judgement.flaws
        assert first.kind == FAULTS[kind].flaw, kind
        assert not others or kind == "second-speaker", kind
        slack_s = 1.2 if first.kind == "choppy" else 0.6  # A gap in a quiet sound does not show.
        assert (first.start_s, first.end_s) == pytest.approx((own.start_s, own.end_s), abs=slack_s), kind
    assert [kinds(judgement) for judgement in found[-3:]] == [[]] * 3
    long_pause = found[list(made).index("long-pause")]
    assert long_pause.measures["longest_pause_s"] == pytest.approx(3.2, abs=0.3)


def test_gain_padding_and_telephone_bandwidth_are_no_flaws(manifest, man, woman):
    clips = []
    for own in (man, woman):
        clips += [Audio(own.samples / 30, own.rate), Audio(np.pad(own.samples, 4 * own.rate), own.rate)]
        clips.append(Audio(resample_poly(own.samples, 1, 3), own.rate // 3))
    assert [kinds(judgement) for judgement in hear(manifest(clips))[0]] == [[]] * 6


def test_a_voice_that_comes_back_is_found_between(manifest, man, woman):
    middle = woman.samples[: 3 * man.rate]
    (found,), _ = hear(manifest([Audio(np.r_[man.samples, middle, man.samples], man.rate)], f"{TEXT} " * 3))
    (flaw,) = found.flaws
    assert flaw.kind == "voice_change"
    assert (flaw.start_s, flaw.end_s) == pytest.approx((man.duration_s, man.duration_s + 3), abs=0.9)


def test_a_clip_is_compared_with_its_reference_or_else_the_usual_voice(manifest, voice, man, woman):
    again, silence = voice.speak(TEXT, 1), Audio(np.zeros(man.rate, np.float32), man.rate)
    found, _ = hear(manifest([(again, man), (woman, man), (man, silence), woman, *[man, again] * 5]))
    assert [kinds(judgement) for judgement in found] == [[], ["other_voice"], [], ["other_voice"]] + [[]] * 10
    same, other, *rest = (judgement.measures.get("speaker_similarity") for judgement in found)
    assert (same > 0.9, other < 0.7, set(rest)) == (True, True, {None})
    assert "reference" in found[2].unchecked["other_voice"]


def test_the_speaker_model_is_not_loaded_for_single_words(manifest, voice):
    (found,), records = hear(manifest([voice.speak("London", 0)], "London"), voice_model="no/such/model")
    assert "voice" not in records
    assert found.unchecked["voice_change"] == "too little speech"


def test_a_listener_that_cannot_load_is_named_and_tried_again_later(manifest, man, tmp_path, capsys):
    run, file = manifest([(man, man)]), tmp_path / "mine.pt"
    file.write_bytes(b"no weights")
    (found,), records = hear(run, voice_model=str(file), progress=True)
    assert "The voice listener cannot load" in capsys.readouterr().err
    assert str(file) in found.unchecked["voice_change"]
    assert "pace" not in found.unchecked

    shutil.copy(weights_file("resemblyzer"), file)
    (found,), records = hear(run, records, voice_model=str(file))
    assert not {"voice_change", "other_voice"} & set(found.unchecked)
    rows = len(run.readings())
    hear(run, records, voice_model=str(file))
    assert len(run.readings()) == rows
    assert len(json.dumps(run.readings())) < 2000


def test_another_speaker_model_gives_similarity_and_no_flaws(manifest, man, woman, tmp_path):
    from transformers import Wav2Vec2FeatureExtractor, WavLMConfig, WavLMForXVector, WavLMModel

    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = WavLMConfig(**sizes, conv_dim=(16,) * 7, tdnn_dim=(16,) * 5, xvector_output_dim=24)
    for kind in (WavLMForXVector, WavLMModel):
        kind(config).save_pretrained(tmp_path / kind.__name__)
        Wav2Vec2FeatureExtractor().save_pretrained(tmp_path / kind.__name__)
    run = manifest([(man, man), (woman, man)])
    (same, other), _ = hear(run, voice_model=str(tmp_path / "WavLMForXVector"))
    assert same.measures["speaker_similarity"] == pytest.approx(1, abs=1e-3)
    assert "speaker_similarity" in other.measures
    assert not other.flaws
    assert "no thresholds" in other.unchecked["other_voice"]
    (headless, _), _ = hear(run, voice_model=str(tmp_path / "WavLMModel"))
    assert "no weights for feature_extractor." in headless.unchecked["other_voice"]


def test_noise_lowers_the_quality_score(manifest, man, capsys):
    run = manifest([man, FAULTS["hiss"].make(Recording(man), Random(0)).audio])
    (clean, noisy), _ = hear(run, quality_model="distillmos", voice_model="none")
    assert 1 <= noisy.measures["mos"] < clean.measures["mos"] - 0.5 < 4.5
    assert clean.unchecked["voice_change"] == "the voice listener was off"
    assert not capsys.readouterr().out


def test_an_old_run_gains_measures_when_judged_again_and_loads_without_its_audio(tmp_path, monkeypatch):
    run = RunFolder.open(shutil.copytree(STORED, tmp_path / "run"))
    ((key, record),) = run.judges().items()
    keep_the_recorded_judge(monkeypatch)
    before = evalkit.load(run.path).to_pandas()
    assert before[["loudness_lufs", "flaws"]].isna().all(axis=None)

    judged = JudgingSession(
        replace(JudgeOptions(**options_naming(record.judge.panel)), progress=False)
    ).judge(run)
    durations = [soundfile.info(run.audio_path(sample)).duration for sample in run.samples()]
    shutil.rmtree(run.path / "audio")
    after = evalkit.load(run.path).to_pandas()
    assert (judged.panel.key, list(after.verdict)) == (key, list(before.verdict))
    assert list(after.duration_s) == pytest.approx(durations, abs=1e-3)
    assert [list(flaws) for flaws in after.flaws] == [[], []]
    assert profile_of(run, judged).run_loudness is None


def test_a_released_run_gains_the_newer_checks_and_keeps_the_flaws_of_deleted_audio(tmp_path):
    run = RunFolder.open(shutil.copytree(STORED.parents[1] / "release-0.2.0" / "run", tmp_path / "run"))
    before = evalkit.load(run.path)
    assert kinds(before.result("pause").judgement) == ["pause"]
    assert {"choppy", "overlap"} <= set(before.result("word").judgement.unchecked)

    (run.path / "audio" / "pause.wav").unlink()
    (record,) = run.judges().values()
    readings, results = RunReadings(run, saving=True), [before.result("pause"), before.result("word")]
    listeners = OptionalListeners(JudgeOptions(panel="small", voice_model="none"))
    records = listeners.listen(readings, [result.sample for result in results], record.optional_listeners)
    after = {one.sample.id: one.judgement for one in with_flaws(readings, records, results, whole=False)}
    assert kinds(after["pause"]) == ["pause"]
    assert not {"choppy", "overlap"} & set(after["word"].unchecked)
