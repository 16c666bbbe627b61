"""A second phoneme model beside the panel: loading it, storing its readings, and giving it a vote."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from audible_runs import wav
from hand_readings import peaky
from random_models import VOCABULARY, random_ctc
from todays_runs import labelled_run, script_panel

import evalkit
from evalkit.errors import InputError
from evalkit.listeners.checkpoints import digest_files
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.panels import OWN_HEAD, PANELS, SECOND_OPINIONS
from evalkit.listeners.second_opinion.ctc_network import BatchedWav2Vec2
from evalkit.workflows.judge.calibrations import calibration_for, write_calibration

CLIPS = [("London", "correct"), ("Monday", "wrong")]
COLUMNS = ["second_opinion_heard", "second_opinion_pass", "tone_tags"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return random_ctc(tmp_path_factory.mktemp("phonemes"), VOCABULARY)


@pytest.fixture(autouse=True)
def heard(monkeypatch, tmp_path):
    monkeypatch.setenv("EVALKIT_CACHE_DIR", str(tmp_path / "cache"))
    return script_panel(monkeypatch)


@pytest.fixture
def run(tmp_path):
    return labelled_run(tmp_path / "run", CLIPS).path


@pytest.fixture
def voting(model, tmp_path):
    """Write a calibration under which the second opinion's doubts decide."""
    models = PANELS["small"] | {"second_opinion": model}
    calibration = replace(calibration_for(PANELS["small"]), models=models, second_opinion_weight=20.0)
    write_calibration(calibration, tmp_path / "voting.json")
    return tmp_path / "voting.json"


def judge(run, **options):
    return evalkit.judge(run, panel="small", device="cpu", voice_model="none", **options)


def decisions(report):
    return [(result.judgement.verdict, result.judgement.p_garbled) for result in report.results]


@pytest.mark.parametrize(
    ("panel", "named", "second"),
    [
        ("full", None, SECOND_OPINIONS["full"]),
        ("full", "none", None),
        ("full", OWN_HEAD, None),
        ("small", None, None),
        ("turbo", "our/phonemes", "our/phonemes"),
    ],
)
def test_the_head_votes_whatever_phoneme_model_is_named(panel, named, second):
    options = JudgeOptions(panel=panel, phoneme_model=named)
    assert (options.name, options.models["phonemes"]) == (panel, OWN_HEAD)
    assert options.optional_models.get("second_opinion") == second


def test_a_folder_with_the_weights_of_the_heads_base_replaces_it(model, monkeypatch):
    weights = Path(model) / "model.safetensors"
    monkeypatch.setattr("evalkit.listeners.checkpoints.BASE_WEIGHTS_BYTES", weights.stat().st_size)
    assert JudgeOptions(phoneme_model=model).models["phonemes"] == OWN_HEAD
    monkeypatch.setattr("evalkit.listeners.checkpoints.BASE_WEIGHTS_DIGEST", digest_files([weights]))
    options = JudgeOptions(phoneme_model=model)
    assert (options.models["phonemes"], "second_opinion" in options.optional_models) == (model, False)


def test_a_judged_run_gains_it_and_keeps_its_verdicts(run, model, heard):
    before = judge(run)
    assert before.to_pandas()[["tone_tags"]].isna().all(axis=None)
    judge(run, phoneme_model=model)
    after = evalkit.load(run)
    assert (decisions(after), after.summary.panel, len(heard)) == (decisions(before), before.summary.panel, 2)
    assert after.results[0].judgement.review, "random weights dispute the good clip"
    assert list(after.readings().listener).count("second_opinion") == 2


def test_its_call_is_exported_and_shown(run, model, command):
    judge(run, phoneme_model=model)
    rows = json.loads(command("export", run, "--format", "json")[1])
    assert all(row[column] is not None for row in rows for column in COLUMNS)
    assert command("report", run)[0] == 0
    assert "Second opinion" in (run / "report.html").read_text("utf-8")


@pytest.mark.parametrize("kind", ["no config", "letters"])
def test_a_model_that_cannot_be_loaded_is_named_and_judging_goes_on(run, tmp_path, kind):
    (folder := tmp_path / "unusable").mkdir()
    if kind == "letters":
        random_ctc(folder, ["<pad>", *"ABCDEFG"])
    report = judge(run, phoneme_model=str(folder), progress=False)
    assert report.summary.completeness.complete
    assert any(str(folder) in warning for warning in evalkit.load(run).summary.warnings)
    assert not any(str(folder) in warning for warning in judge(run, phoneme_model="none").summary.warnings)


def test_its_failure_on_a_clip_is_an_error_only_if_it_votes(run, model, voting, monkeypatch):
    before = decisions(judge(run))
    monkeypatch.setattr(BatchedWav2Vec2, "listen", lambda network, clips: 1 / 0)
    report = judge(run, phoneme_model=model)
    assert decisions(report) == before
    assert [result.judgement.calls[-1].passed for result in report.results] == [None, None]
    assert judge(run, phoneme_model=model, calibration=voting).summary.verdicts["error"] == 2


def test_a_calibration_that_gives_it_a_vote_never_decides_without_it(run, model, voting):
    judge(run)
    for deciding in (evalkit.load, judge):
        with pytest.raises(InputError, match="phoneme_model"):
            deciding(run, calibration=voting)
    assert judge(run, phoneme_model=model, calibration=voting).summary.garbled.failures == 2


def test_a_comparison_has_it_hear_the_run_that_lacks_it(run, model, voting, heard, tmp_path):
    judge(run)
    other = shutil.copytree(run, tmp_path / "other")
    judge(other, phoneme_model=model, calibration=voting)
    assert [arm.failures for arm in evalkit.compare(run, other).arms] == [2, 2]
    assert (len(heard), evalkit.load(run).summary.garbled.failures) == (2, 1)


def test_labels_that_only_it_explains_give_it_a_vote(model, command, tmp_path, monkeypatch):
    """The panel hears the same in all 30 clips, and the second opinion another word in the longer half."""
    labels = [("London", "correct")] * 15 + [("London", "wrong")] * 15
    run = labelled_run(tmp_path / "run", labels, lambda number: wav(number, times=1 + number // 15)).path

    def listen(network, clips):
        longest = max(clip.duration_s for clip in clips)
        said = ["m i ʃ t u" if clip.duration_s > 0.8 * longest else "l ʌ n d ə n" for clip in clips]
        return [peaky(tokens, VOCABULARY).numpy() for tokens in said]

    monkeypatch.setattr(BatchedWav2Vec2, "listen", listen)
    judge(run, phoneme_model=model)
    status, out, _ = command("calibrate", run, "--json")
    assert (status, json.loads(out)["second_opinion"]) == (0, model)
    report = evalkit.load(run, calibration=run / "calibration.json")
    assert [result.judgement.verdict != "correct" for result in report.results] == [False] * 15 + [True] * 15
