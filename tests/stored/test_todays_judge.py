"""What an earlier release stored, where it meets today's judge."""

import json
import shutil
from pathlib import Path

import pytest
from todays_runs import labelled_run, script_panel

import evalkit
from evalkit.errors import InputError
from evalkit.listeners.panels import PANELS, SECOND_OPINIONS
from evalkit.nightly.config import load_config
from evalkit.nightly.history import History
from evalkit.nightly.job import NightlyJob, judge_for
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.calibrations import calibration_for, write_calibration
from evalkit.workflows.judge.recorded_session import session_as_recorded

HERE = Path(__file__).parent
OLD_FILES = [HERE / "format-1/calibration.json", HERE / "release-0.2.0/calibration.json"]


@pytest.fixture
def heard(monkeypatch):
    return script_panel(monkeypatch)


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(HERE / "format-1/run", tmp_path / "old")


def edit_record(run, change):
    meta = json.loads((run / "run.json").read_text())
    change(*meta["panels"].values())
    (run / "run.json").write_text(json.dumps(meta))


def verdicts(run, **options):
    return [result.judgement.verdict for result in evalkit.load(run, **options).results]


def test_judging_again_listens_again_and_keeps_the_earlier_verdicts(old, heard, command):
    earlier = evalkit.load(old).summary.panel
    status, _, err = command("judge", old, "--panel", "small")
    assert (status, len(heard), "earlier release" in " ".join(err.split())) == (0, 2, True)
    assert evalkit.load(old).summary.panel.calibration.startswith("built-in")
    assert verdicts(old, panel=earlier.key) == ["correct", "wrong"]
    assert "earlier" not in command("judge", old, "--panel", "small")[2].replace(str(old), "")


def test_earlier_verdicts_are_not_replaced_by_errors_when_the_audio_is_gone(old, heard, command):
    shutil.rmtree(old / "audio")
    assert command("judge", old, "--panel", "small")[0] == 2
    assert verdicts(old) == ["correct", "wrong"]


@pytest.mark.parametrize("file", OLD_FILES, ids=["format 1", "format 2"])
def test_an_old_calibration_is_refused_before_any_request(file, scripted, command, tmp_path):
    (tmp_path / "night.yaml").write_text(
        f"suite: london\nendpoint: {scripted.url}\npanel: small\ncalibration: {file}\n"
    )
    running = ("run", "london", "--endpoint", scripted.url, "--panel", "small", "--calibration", file)
    for arguments in (running, ("nightly", "night.yaml")):
        status, _, err = command(*arguments)
        assert (status, "evalkit calibrate" in " ".join(err.split())) == (2, True)
    assert not scripted.bodies


def test_a_calibration_and_readings_of_different_releases_are_refused(old, heard, tmp_path):
    new = labelled_run(tmp_path / "new", [("London", "correct")]).path
    evalkit.judge(new, panel="small")
    write_calibration(calibration_for(PANELS["small"]), tmp_path / "new.json")
    for run, file in ((new, OLD_FILES[1]), (old, tmp_path / "new.json")):
        with pytest.raises(InputError, match="evalkit judge"):
            evalkit.load(run, calibration=file)


def test_calibrate_asks_for_todays_readings_first(old, command, tmp_path):
    (tmp_path / "labels.csv").write_text("id,label\nlondon-000,correct\nlondon-001,garbled\n")
    status, _, err = command("calibrate", old, "--labels", "labels.csv")
    assert (status, "evalkit judge" in " ".join(err.split())) == (2, True)


def test_old_runs_of_two_panels_are_compared_by_todays_judge(old, heard, tmp_path):
    other = shutil.copytree(old, tmp_path / "other")
    (key,) = RunFolder.open(other).judges()
    for path in (other / "run.json", other / "readings.jsonl"):
        path.write_text(path.read_text().replace(key, "another"))
    notes = evalkit.compare(old, other).notes
    assert (len(heard), sum("calibration built-in" in note for note in notes)) == (4, 2)
    assert evalkit.load(old).summary.panel.key == key


def test_a_baseline_survives_the_change_of_judge(heard, tmp_path):
    shutil.copytree(HERE / "format-1/nightly", tmp_path, dirs_exist_ok=True)
    config = load_config(tmp_path / "nightly.yaml")
    latest = RunFolder.open(tmp_path / "history" / History(tmp_path / "history").nights()[-1].run)
    report = NightlyJob(config).judge(latest, judge_for(config)).report
    assert (report.exit_status, [test.reference_trials for test in report.tests]) == (0, [4, 4])
    assert [night.source for night in report.decided_again] == ["audio", "audio"]


@pytest.fixture
def self_calibrated(old):
    """Return the run as 0.2.0's `full` panel would have recorded it, with a CI model that could not hear."""

    def change(record):
        models = PANELS["full"] | {"phonemes": SECOND_OPINIONS["full"]}
        record["name"] = "full"
        for role, model in models.items():
            record["seats"][role]["model"] = model
        check = {"kit": "kit 1", "good": 50, "good_failed": 2, "garbled": 67, "garbled_passed": 3}
        check["deaf"] = {"ci": models["ci"]}
        record["calibration"] |= {"labelled": False, "deaf": ["ci"], "self_check": check, "models": models}

    edit_record(old, change)
    return old


def test_a_self_calibrated_run_opens_with_its_self_check(self_calibrated):
    summary = evalkit.load(self_calibrated).summary
    said = " ".join(summary.warnings)
    assert all(fact in said for fact in ("2 of 50", "3 of 67", "openai/whisper-small"))
    assert (summary.default_rate, verdicts(self_calibrated)) == ("wrong", ["correct", "wrong"])


@pytest.mark.parametrize("flags", [(), ("--panel", "full")])
def test_an_old_full_run_is_measured_as_it_was_judged(self_calibrated, heard, command, tmp_path, flags):
    (tmp_path / "labels.csv").write_text("id,label\nlondon-000,correct\nlondon-001,garbled\n")
    found = json.loads(command("measure", self_calibrated, "--labels", "labels.csv", "--json", *flags)[1])
    assert ("kit 1" in found["panel"]["calibration"], heard) == (True, [])


def test_new_listening_for_an_old_full_run_has_todays_full_panel(self_calibrated, capsys):
    session = session_as_recorded(RunFolder.open(self_calibrated), {})
    assert (session.options.name, session.calibration().name) == ("full", "built-in")
    assert session.options.optional_models["second_opinion"] == SECOND_OPINIONS["full"]
    assert "earlier release" in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"checks": {"hummed": {"weights": {"heard": 1}, "bias": 0, "length_power": 0}}}, "'hummed'"),
        ({"fused": {"weights": {"heard": 1}, "bias": 0, "length_power": 0}}, "must weigh some of"),
        ({"deaf": ["voice"]}, "as deaf"),
        ({"line": 1}, "between 0 and 1"),
    ],
)
def test_a_damaged_old_calibration_is_refused(old, tmp_path, change, message):
    (tmp_path / "ours.json").write_text(json.dumps(json.loads(OLD_FILES[1].read_text()) | change))
    with pytest.raises(InputError, match=message):
        evalkit.load(old, calibration=tmp_path / "ours.json")


def test_a_run_of_another_verdict_model_opens_but_is_not_decided_anew(heard, tmp_path, monkeypatch):
    run = labelled_run(tmp_path / "run", [("London", "correct"), ("Monday", "wrong")]).path
    write_calibration(calibration_for(PANELS["small"]), file := tmp_path / "ours.json")
    evalkit.judge(run, panel="small", calibration=file)
    before = verdicts(run)
    monkeypatch.setattr("evalkit.workflows.judge.verdict_models.network_revision", lambda: "retrained")
    assert verdicts(run) == verdicts(run, calibration=file) == before
    for deciding in (
        lambda: evalkit.load(run, threshold=0.9),
        lambda: evalkit.judge(run, panel="small", calibration=file),
    ):
        with pytest.raises(InputError, match="evalkit calibrate"):
            deciding()
