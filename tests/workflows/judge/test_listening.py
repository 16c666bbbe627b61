"""The fast path of the real `small` panel: rereading, batches, and judging again without a model."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from evalkit.audio.speech import prepare
from evalkit.audio.wav import wav_bytes
from evalkit.errors import InputError
from evalkit.listeners.lanes import Lanes
from evalkit.listeners.reading_cache import ReadingCache
from evalkit.listeners.recognition import recognise
from evalkit.listeners.whisper.folding import FoldPlan
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.text.tokenized import tokenize
from evalkit.workflows.judge import clips
from evalkit.workflows.judge.importing import add_clip
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession
from evalkit.workflows.judge.results import load_results

WITHOUT_MODELS = """
import sys
from evalkit.cli import main
try:
    main()
finally:
    assert not {"torch", "transformers", "huggingface_hub"} & set(sys.modules)
"""


@pytest.fixture
def run(voice, tmp_path):
    run = RunFolder.create(tmp_path / "run", RunMeta())
    for name, said in {"good": "Garden.", "bad": "Pardon."}.items():
        add_clip(run, name, voice.speak(said, 0).samples, "Garden", rate=24_000)
    return run


def sharing_models(judge, **options):
    other = JudgingSession(replace(judge.options, **options))
    other._panel = judge.load()
    return other


def test_a_reading_that_loops_is_replaced_by_the_full_windows(
    small_judge, judge_clips, voice, monkeypatch, tmp_path
):
    whisper = small_judge.load().listeners["forced"]
    # Cutting the padding off, and not folding it, is what makes Whisper loop.
    cut_off, frames = FoldPlan(0), FoldPlan.frames
    monkeypatch.setattr(whisper, "plan", cut_off)
    monkeypatch.setattr(
        FoldPlan, "frames", lambda plan, n: (np.arange(n), np.ones(n)) if plan == cut_off else frames(plan, n)
    )
    spoken = ((voice.speak(f"{word}.", 0), word) for word in ("Garden", "London", "Paris", "Window", "Music"))
    looping = next(own for own in spoken if whisper.read([(prepare(own[0]), [tokenize(own[1])])])[0][0].loops)
    judged = judge_clips({"a": looping})["a"]
    assert (judged.verdict, judged.reread, judged.ci_judge_pass) == ("correct", True, True)
    assert RunFolder.open(tmp_path / "clips").readings()[0]["reread"] == "loop"


def test_the_phoneme_model_hears_a_clip_in_a_batch_as_it_does_alone(float32_judge, voice):
    listener = float32_judge.load().listeners["phonemes"]
    asked = [
        (prepare(voice.speak(text, 0)), [tokenize(text)]) for text in ("Go.", "The ferry was late again.")
    ]
    for clip, (batched,) in zip(asked, listener.read(asked), strict=True):
        ((alone,),) = listener.read([clip])
        assert batched.tokens == alone.tokens
        margins = [[word.scores.margin for word in reading.words] for reading in (batched, alone)]
        assert margins[0] == pytest.approx(margins[1], abs=0.002)


def test_a_judged_run_is_judged_again_under_a_new_threshold_with_no_model(small_judge, run, tmp_path):
    add_clip(run, "lost", np.ones(2400), "Garden", rate=24_000)
    run.audio_path(run.samples()[-1]).unlink()
    first = small_judge.judge(run)
    assert [result.judgement.verdict for result in first.results] == ["correct", "wrong", "error"]
    strict = first.results[0].judgement.p_garbled / 2
    command = [sys.executable, "-c", WITHOUT_MODELS, "judge", run.path, "--panel", "small", "--json"]
    garbled = [
        json.loads(subprocess.check_output([*command, *extra]))["garbled"]["rate"]
        for extra in ([], ["--threshold", str(strict)])
    ]
    assert garbled == [0.5, 1.0]
    assert len(list(run.iter_readings(first.panel.key))) == 3
    assert load_results(run.path).panel.calibration == f"{first.panel.calibration}, threshold {strict}"
    assert load_results(run.path, threshold=0.5) == first


def test_a_run_is_recognised_only_by_the_panel_that_heard_it(small_judge, tmp_path):
    panel, options = small_judge.load().describe(), small_judge.options
    assert panel.fold_checks["openai/whisper-small"]["outcome"] == "folds to 96 padding frames"
    assert recognise([panel], options) == panel
    for change in ({"exact": True}, {"panel": "turbo"}, {"ci_english": True}):
        assert recognise([panel], replace(options, **change)) is None
    other_head = panel.roles | {"phonemes": panel.roles["phonemes"] | {"revision": "abc+head.0"}}
    assert recognise([replace(panel, roles=other_head)], options) is None
    (tmp_path / "ours.pt").write_bytes(b"trained again")
    ours = replace(options, forced_model=str(tmp_path / "ours.pt"))
    retrained = panel.roles | {"forced": {"model": ours.forced_model, "revision": "before"}}
    assert recognise([replace(panel, roles=retrained)], ours) is None


def test_a_gap_at_a_seam_is_a_warning_and_no_verdict(small_judge, voice, tmp_path):
    samples = voice.speak("Garden.", 0).samples
    seam = int(np.abs(samples).argmax())
    run = RunFolder.create(tmp_path, RunMeta())
    for name, own in {"clean": samples, "gap": np.insert(samples, seam, np.zeros(555))}.items():
        sample = Sample(name, "Garden", None, chunk_samples=(seam, len(own) - seam))
        run.add_sample(sample, wav_bytes(own, 24_000))
    clean, gap = (result.judgement for result in small_judge.judge(run).results)
    assert (clean.warnings, len(gap.warnings), gap.verdict) == ((), 1, "correct")


@pytest.mark.parametrize("threshold", [0, 1, 50, float("nan")])
def test_a_threshold_must_be_a_probability(threshold):
    with pytest.raises(InputError, match="above 0 and below 1"):
        JudgingSession(JudgeOptions(threshold=threshold))


def test_workers_hear_what_one_process_does_and_each_file_is_decoded_once(
    small_judge, run, voice, monkeypatch
):
    add_clip(run, "long", voice.speak("The ferry was late again on Tuesday.", 0).samples, "Late", rate=24_000)
    judge, decoded, read = sharing_models(small_judge, cache=False), [], clips.read_audio
    monkeypatch.setattr(judge.load(), "_cache", ReadingCache(enabled=False))
    monkeypatch.setattr(clips, "read_audio", lambda *given: decoded.append(given[1]) or read(*given))
    alone, rows = judge.judge(run), run.readings()
    assert len(decoded) == 3
    assert [row["sample"] for row in rows if row["panel"].startswith("voice")] == ["long"]
    assert sum(row["panel"].startswith("signal") for row in rows) == 3
    monkeypatch.setattr("evalkit.workers.TASK_S", 0)
    monkeypatch.setattr(judge.load(), "workers", 1)
    monkeypatch.setattr(judge.load().listeners["phonemes"], "_workers", 1)
    assert judge.judge(run) == alone
    assert (len(decoded), run.readings()) == (3, rows * 2)


def test_chunks_in_several_lanes_get_the_verdicts_of_one_batch(float32_judge, run, voice, monkeypatch):
    for text in ("Paris", "Seven", "The ferry was late", "Go"):
        add_clip(run, text, voice.speak(f"{text}.", 0).samples, text, rate=24_000)
    judge, panel, heard = sharing_models(float32_judge, cache=False), float32_judge.load(), []
    monkeypatch.setattr(panel, "_cache", ReadingCache(enabled=False))
    for threads in (1, 3):
        with monkeypatch.context() as patch:
            patch.setattr("torch.get_num_threads", lambda threads=threads: threads)
            monkeypatch.setattr(panel, "_lanes", Lanes(panel.device))
        heard.append([result.judgement for result in judge.judge(run).results])
    for one, other in zip(*heard, strict=True):
        assert (one.verdict, one.reason) == (other.verdict, other.reason)
        assert one.p_garbled == pytest.approx(other.p_garbled, abs=1e-3)
