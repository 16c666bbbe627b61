"""A panel calibrates itself on a part of the kit. The session's panel listens under another model's name."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from random_models import VOCABULARY, random_ctc, random_whisper

from evalkit.errors import ModelError
from evalkit.listeners.checkpoints import find
from evalkit.listeners.roles import ROLES
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.wording import judge_identity
from evalkit.workflows.judge.calibrations import calibration_for, write_calibration
from evalkit.workflows.judge.importing import add_clip
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession
from evalkit.workflows.judge.results import load_results
from evalkit.workflows.self_calibration import cached_fit, fit, version
from evalkit.workflows.self_calibration.kit import takes

OURS = JudgeOptions(panel="small", phoneme_model="our/phonemes")
FLAGS = ("--panel", "small", "--phoneme-model")
ANNOUNCEMENT = "calibrating on synthetic speech"
WORDS = 24


@pytest.fixture(scope="module")
def short_kit():
    return [take for take in takes() if take.recording < WORDS]


@pytest.fixture
def fits(short_kit, small_judge, monkeypatch, tmp_path):
    """Each calibration that is made, in a cache of its own. The session's panel keeps its readings."""
    small_judge.load()
    made, fit_to_kit = [], cached_fit.fit_to_kit

    def recorded(clips, start):
        made.append(fit_to_kit(clips, start))
        return made[-1]

    monkeypatch.setattr(cached_fit, "takes", lambda: short_kit)
    monkeypatch.setattr(cached_fit, "fit_to_kit", recorded)
    monkeypatch.setenv("EVALKIT_CACHE_DIR", str(tmp_path / "cache"))
    return made


@pytest.fixture
def make_run(voice, tmp_path):
    def make(name="run"):
        run, audio = RunFolder.create(tmp_path / name, RunMeta()), voice.speak("The window is open.", 0)
        add_clip(run, "good", audio.samples, "The window is open.", rate=audio.rate)
        audio = voice.speak("The basket is empty.", 0)
        add_clip(run, "bad", audio.samples, "The window is open.", rate=audio.rate)
        return run

    return make


@pytest.fixture
def with_random_phonemes(small_judge, shared_panel, monkeypatch, tmp_path):
    """Puts a phoneme model with random weights in the session's panel, and gives its folder."""
    torch.manual_seed(0)
    folder = random_ctc(tmp_path / "random", VOCABULARY)
    listener = ROLES["phonemes"].load(find(folder))
    listener.move(torch.device("cpu"), torch.float32)
    monkeypatch.setitem(small_judge.load().listeners, "phonemes", listener)
    return folder


def verdicts(judged):
    return [result.judgement.verdict for result in judged.results]


def test_the_first_use_calibrates_says_so_and_is_remembered(fits, shared_panel, make_run, capsys):
    judged = JudgingSession(OURS).judge(make_run())
    said = " ".join(capsys.readouterr().err.split())
    assert (ANNOUNCEMENT in said, "done once" in said, "Calibrating" in said) == (True, True, True)
    (made,) = fits
    assert made.fused != calibration_for(OURS.models).fused
    assert (verdicts(judged), judged.panel.self_check) == (["correct", "wrong"], made.self_check)
    assert (JudgingSession(OURS).calibration(), len(fits)) == (made, 1)
    assert ANNOUNCEMENT not in capsys.readouterr().err
    assert load_results(judged.path) == judged


def test_it_is_checked_on_recordings_that_it_did_not_fit(fits, shared_panel, short_kit, monkeypatch):
    fitted, refit = [], fit.refit
    monkeypatch.setattr(fit, "refit", lambda clips, *rest: fitted.extend(clips) or refit(clips, *rest))
    check = JudgingSession(OURS).calibration().self_check
    seen = {int(clip.group) for clip in fitted}
    labels = [one.extra["label"] for take in short_kit if take.recording not in seen for one in take.samples]
    assert (check.good, check.garbled) == (labels.count("correct"), labels.count("garbled"))
    assert (check.good_failed < check.good / 2, check.garbled_passed < check.garbled / 2) == (True, True)
    assert not check.deaf


def test_other_models_or_another_kit_are_calibrated_anew(fits, shared_panel, monkeypatch):
    first = JudgingSession(OURS).calibration()
    JudgingSession(replace(OURS, phoneme_model="their/phonemes")).calibration()
    assert len(fits) == 2
    monkeypatch.setattr(version, "KIT_VERSION", version.KIT_VERSION + 1)
    assert JudgingSession(OURS).calibration().self_check.kit != first.self_check.kit


def test_two_machines_whose_numbers_differ_are_compared_under_one_calibration(
    fits, shared_panel, make_run, short_kit, command, monkeypatch, tmp_path
):
    here = JudgingSession(OURS).judge(make_run("here"))
    monkeypatch.setenv("EVALKIT_CACHE_DIR", str(tmp_path / "elsewhere"))
    monkeypatch.setattr(cached_fit, "takes", lambda: short_kit[:-3])
    there = JudgingSession(OURS).judge(make_run("there"))
    assert fits[0].fused != fits[1].fused
    assert judge_identity(here.panel) != judge_identity(there.panel)
    status, out, _ = command("compare", "here", "there")
    assert (status, "from its stored readings" in " ".join(out.split()), len(fits)) == (0, True, 2)


def test_concurrent_first_uses_do_it_once(fits, shared_panel, monkeypatch, capsys):
    said, fit_now = [], cached_fit.fit_to_kit

    def fit_once_the_other_waits(clips, start):
        for _ in range(600):
            said.append(capsys.readouterr().err)
            if "Waiting" in "".join(said):
                break
            time.sleep(0.05)
        return fit_now(clips, start)

    monkeypatch.setattr(cached_fit, "fit_to_kit", fit_once_the_other_waits)
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(JudgingSession.calibration, [JudgingSession(OURS), JudgingSession(OURS)])
    assert ([one], [other], "Waiting" in "".join(said)) == (fits, fits, True)


def test_with_the_cache_off_it_is_done_once_for_each_judge(fits, shared_panel, capsys, tmp_path):
    judge = JudgingSession(replace(OURS, cache=False))
    assert [judge.calibration()] == [judge.calibration()] == fits
    assert ("every time" in capsys.readouterr().err, (tmp_path / "cache").exists()) == (True, False)


def test_it_can_be_switched_off(fits, shared_panel, make_run, command):
    _, out, _ = command("judge", make_run().path, *FLAGS, OURS.phoneme_model, "--no-self-calibrate")
    assert (fits, "uncalibrated" in out) == ([], True)


def test_a_users_calibration_and_a_built_in_one_win(fits, shared_panel, tmp_path):
    own = replace(calibration_for(OURS.models), name="ours", labelled=True)
    write_calibration(own, tmp_path / "ours.json")
    assert JudgingSession(replace(OURS, calibration=tmp_path / "ours.json")).calibration() == own
    assert (JudgingSession(JudgeOptions(panel="small")).calibration().name, fits) == ("small", [])


def test_the_summary_tells_its_errors_and_gates_use_the_wrong_rate(fits, shared_panel, make_run, command):
    _, out, _ = command("judge", make_run().path, *FLAGS, OURS.phoneme_model)
    check, summary = fits[0].self_check, " ".join(out.split())
    assert "self-calibrated on synthetic speech" in summary
    assert f"failed {check.good_failed} of {check.good} good clips" in summary
    assert f"passed {check.garbled_passed} of {check.garbled} faults" in summary
    assert load_results("run").panel.default_rate == "wrong"


def test_doctor_calibrates_ahead_of_time_when_asked(fits, shared_panel, command, tmp_path):
    folder = random_ctc(tmp_path / "ours", VOCABULARY)
    assert (command("doctor", *FLAGS, folder)[0], fits) == (0, [])
    status, out, _ = command("doctor", *FLAGS, folder, "--calibrate", "--json")
    (check,) = (check for check in json.loads(out)["checks"] if check["name"] == "calibration")
    assert (status, check["status"], "self-calibrated" in check["detail"]) == (0, "ok", True)
    assert [JudgingSession(replace(OURS, phoneme_model=folder)).calibration()] == fits


def test_a_model_that_cannot_hear_is_named_and_has_no_vote(fits, with_random_phonemes, make_run, command):
    folder = with_random_phonemes
    command("judge", make_run("voting").path, *FLAGS, folder, "--no-self-calibrate")
    assert verdicts(load_results("voting"))[0] != "correct"
    _, out, _ = command("judge", make_run().path, *FLAGS, folder)
    assert verdicts(load_results("run")) == ["correct", "wrong"]
    assert fits[0].self_check.deaf == {"phonemes": folder}
    assert "cannot hear and has no vote" in " ".join(out.split())
    status, out, _ = command("doctor", *FLAGS, folder, "--calibrate", "--json")
    assert (status, f"The phonemes model, {folder}, cannot hear" in out) == (3, True)


def test_a_panel_of_which_no_model_hears_is_refused(fits, tmp_path):
    torch.manual_seed(0)
    whisper, phonemes = random_whisper(tmp_path / "w", 80, 51_865), random_ctc(tmp_path / "p", VOCABULARY)
    options = JudgeOptions(forced_model=whisper, ci_model=whisper, phoneme_model=phonemes, progress=False)
    with pytest.raises(ModelError, match="--no-self-calibrate") as refusal:
        JudgingSession(options).calibration()
    assert f"None of {whisper}, {phonemes} can tell a word" in str(refusal.value)
