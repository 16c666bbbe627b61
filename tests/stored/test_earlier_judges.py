"""A run that stored its verdicts keeps them when the head, the readings or the verdict model change."""

import json
import shutil
from pathlib import Path

import pytest
from todays_runs import script_panel

import evalkit
from evalkit.errors import InputError
from evalkit.listeners import recognition
from evalkit.listeners.panels import PANELS
from evalkit.records import FlawKind
from evalkit.workflows.judge import verdict_models
from evalkit.workflows.judge.calibrations import calibration_for, write_calibration

STORED = Path(__file__).parent / "readings-3/run"
STORED_VERDICTS = [json.loads(line) for line in (STORED / "verdicts.jsonl").read_text("utf-8").splitlines()]
KEY = STORED_VERDICTS[0]["panel"]


@pytest.fixture(params=["head", "readings"])
def run(request, tmp_path, monkeypatch):
    """Copy the stored run, and change one part of the way in which evalkit listens."""
    if request.param == "head":
        monkeypatch.setattr(recognition, "head_revision", lambda: "+head.retrained")
        return shutil.copytree(STORED, tmp_path / "run")
    run = shutil.copytree(STORED, tmp_path / "run")
    edit_record(run, lambda record: record.update(readings_version=recognition.READINGS_VERSION - 1))
    return run


@pytest.fixture
def heard(monkeypatch):
    return script_panel(monkeypatch)


def edit_record(run, change):
    meta = json.loads((run / "run.json").read_text("utf-8"))
    change(meta["panels"][KEY])
    (run / "run.json").write_text(json.dumps(meta), "utf-8")


def assert_has_its_stored_verdicts(run, **options):
    judgements = [result.judgement for result in evalkit.load(run, **options).results]
    assert [(one.verdict, one.reason, one.p_garbled) for one in judgements] == [
        (row["verdict"], row["reason"], row["p_garbled"]) for row in STORED_VERDICTS
    ]


def test_it_opens_with_its_stored_verdicts(run, monkeypatch, command):
    monkeypatch.setattr(verdict_models, "network_revision", lambda: "retrained")
    assert_has_its_stored_verdicts(run)
    assert command("export", run, "--format", "csv")[0] == 0


def test_its_verdicts_stand_when_its_flaws_have_to_be_found_again(run):
    edit_record(run, lambda record: record["optional"].pop("signal"))
    assert_has_its_stored_verdicts(run)


def test_a_kind_of_flaw_that_was_added_since_is_accounted_for():
    assert set(STORED_VERDICTS[-1]["unchecked"]) < set(FlawKind)
    assert set(evalkit.load(STORED).result("missing-file").judgement.unchecked) == set(FlawKind)


def test_todays_verdict_model_never_decides_from_its_readings(run, tmp_path):
    write_calibration(calibration_for(PANELS["small"]), tmp_path / "today.json")
    for options in ({"threshold": 0.9}, {"calibration": tmp_path / "today.json", "threshold": 0.9}):
        with pytest.raises(InputError, match="evalkit judge"):
            evalkit.load(run, **options)


def test_judging_listens_again_and_keeps_the_stored_verdicts(run, heard):
    assert evalkit.judge(run, panel="small").summary.panel.key != KEY
    assert heard == ["good", "other-word"]
    assert_has_its_stored_verdicts(run, panel=KEY)


def test_it_is_compared_with_a_run_of_the_same_judge_without_listening(run, heard, tmp_path):
    comparison = evalkit.compare(run, shutil.copytree(run, tmp_path / "other"))
    assert ([arm.failures for arm in comparison.arms], heard) == ([1, 1], [])


def test_it_is_compared_with_a_run_of_another_judge_by_listening_to_both(run, heard, tmp_path):
    released = shutil.copytree(STORED.parents[1] / "format-1/run", tmp_path / "released")
    newest = json.loads((run / "run.json").read_text("utf-8")) | {"judged_at": "2999-01-01T00:00:00+00:00"}
    (run / "run.json").write_text(json.dumps(newest), "utf-8")
    evalkit.compare(run, released)
    assert sorted(heard) == ["good", "london-000", "london-001", "other-word"]
    assert_has_its_stored_verdicts(run)


def test_its_verdicts_are_not_replaced_by_errors_when_its_audio_is_gone(run, heard, command):
    shutil.rmtree(run / "audio")
    assert command("judge", run, "--panel", "small")[0] == 2
    assert_has_its_stored_verdicts(run)
