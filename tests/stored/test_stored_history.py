"""Three nights of four clips that release 0.1.0 judged with the small panel. The first is pinned."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from scripted_judges import script_sessions

import evalkit
from evalkit.nightly.config import load_config
from evalkit.nightly.history import History
from evalkit.nightly.job import NightlyJob
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.results import recorded_judge


@pytest.fixture
def runs(tmp_path):
    """The nights' folders, oldest first, in a copy of the history."""
    shutil.copytree(Path(__file__).parent / "format-1/nightly", tmp_path, dirs_exist_ok=True)
    return [tmp_path / "history" / night.run for night in History(tmp_path / "history").nights()]


def judge_as_the_release(monkeypatch, run, **changes):
    """Every session has the release's panel, whatever today's is, and so nothing to listen to."""
    judge = replace(recorded_judge(RunFolder.open(run)), **changes)
    script_sessions(monkeypatch, lambda options: judge, lambda *_: pytest.fail("A clip was listened to."))


def trend(command):
    return [
        night["count"]["failures"]
        for night in json.loads(command("history", "nightly.yaml", "--json")[1])["nights"]
    ]


def test_it_opens_whole(runs, command):
    assert trend(command) == [evalkit.load(run).summary.garbled.failures for run in runs] == [1, 0, 1]
    assert "garbled: 1/4" in command("baseline", "nightly.yaml")[1]


def test_its_nights_keep_their_outcomes(runs, command, tmp_path):
    rows = [json.loads(line) for line in (tmp_path / "history/nights.jsonl").read_text().splitlines()]
    shown = json.loads(command("history", "nightly.yaml", "--json")[1])["nights"]
    assert [(night["outcome"], night["red"]) for night in shown] == [(row["outcome"], False) for row in rows]


def test_its_readings_suffice_for_another_threshold(runs, command, monkeypatch):
    judge_as_the_release(monkeypatch, runs[0], threshold=1e-12)
    for run in runs:
        shutil.rmtree(run / "audio")
    report = json.loads(command("nightly", "nightly.yaml", runs[-1], "--json")[1])
    moved = [
        (own["source"], own["before"]["garbled"], own["after"]["garbled"]) for own in report["decided_again"]
    ]
    assert (report["outcome"], moved) == ("over_limit", [("readings", 1, 4), ("readings", 0, 4)])
    assert trend(command) == [4, 4, 4]


def test_its_nights_meet_a_later_ci_rule_and_a_first_build_as_they_are(runs, command, monkeypatch):
    judge_as_the_release(monkeypatch, runs[0])
    report = json.loads(command("nightly", "nightly.yaml", runs[-1], "--build", "c3", "--json")[1])
    assert (report["exit_status"], report["build"], len(report["tests"])) == (0, "c3", 2)
    assert "rule is one-word, and was 0.1.0" in report["notes"][0] and trend(command) == [1, 0, 1]


def test_another_panel_listens_to_its_audio_once(runs, command, small_judge, tmp_path):
    (key,) = RunFolder.open(runs[0]).judges()
    for path in (*tmp_path.rglob("*.jsonl"), *tmp_path.rglob("run.json")):  # Never today's key.
        path.write_text(path.read_text().replace(key, "of-0.1.0"))
    files = {path: path.read_bytes() for path in tmp_path.rglob("*.jsonl")}
    small_judge.load()
    job = NightlyJob(load_config(tmp_path / "nightly.yaml"))
    report = job.judge(RunFolder.open(runs[-1]), small_judge).report
    assert (report.exit_status, [test.reference_trials for test in report.tests]) == (0, [4, 4])
    assert [(own.source, own.after.wrong) for own in report.decided_again] == [("audio", 1), ("audio", 0)]
    assert all(path.read_bytes().startswith(old) for path, old in files.items())
    assert evalkit.load(runs[0]).summary.panel.key == "of-0.1.0"
    files = {path: path.read_bytes() for path in tmp_path.rglob("*.jsonl")}
    assert job.judge(RunFolder.open(runs[-1]), small_judge).report.tests == report.tests
    assert "from its stored readings" in evalkit.compare(runs[0], runs[-1]).notes[0]
    assert "2 nights by listening to the audio" in command("history", "nightly.yaml")[1]
    assert files == {path: path.read_bytes() for path in tmp_path.rglob("*.jsonl")}
