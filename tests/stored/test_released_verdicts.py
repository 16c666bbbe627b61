"""Stored runs keep the verdicts that the releases gave them. `record_verdicts.py` wrote those down."""

import json
import shutil
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import pytest

import evalkit

HERE = Path(__file__).parent


def recorded(release):
    """Return a parameter for each run and judge: the run, the options, the label and each judgement."""
    rows = map(json.loads, (HERE / f"release-{release}/said.jsonl").read_text("utf-8").splitlines())
    groups = groupby(rows, lambda row: (row["run"], row["options"], row["label"]))
    return [
        pytest.param(*judge, {row["sample"]: row["judgement"] for row in group}, id=f"{judge[0]} {judge[2]}")
        for judge, group in groups
    ]


def with_paths(options):
    return {name: HERE / value if name == "calibration" else value for name, value in options.items()}


def rounded(value):
    """Round every number, since the last digits depend on the machine's arithmetic."""
    return json.loads(json.dumps(value), parse_float=lambda number: round(float(number), 9))


def without_later_fields(now, then):
    """Leave out the fields that the release did not have, at any depth."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_later_fields(now[key], then[key]) for key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_later_fields, now, then))
    return now


def assert_as_recorded(report, label, judgements):
    assert report.summary.panel.calibration == label
    assert [result.sample.id for result in report.results] == list(judgements)
    for result in report.results:
        then, now = judgements[result.sample.id], asdict(result.judgement)
        assert without_later_fields(rounded(now), then) == rounded(then)


@pytest.mark.parametrize(("run", "options", "label", "judgements"), recorded("0.2.0"))
def test_all_that_0_2_0_said_of_a_run_stands(run, options, label, judgements):
    assert_as_recorded(evalkit.load(HERE / run, **with_paths(options)), label, judgements)


@pytest.mark.parametrize(("run", "options", "label", "judgements"), recorded("0.1.0"))
def test_the_verdicts_of_0_1_0_stand(run, options, label, judgements):
    """0.2.0 reworded some reasons, and gave a user's calibration its checks and so another digest."""
    report = evalkit.load(HERE / run, **with_paths(options))
    assert "calibration" in options or report.summary.panel.calibration == label
    for result in report.results:
        then = judgements[result.sample.id]
        assert result.judgement.verdict == then["verdict"]
        assert result.judgement.p_garbled == pytest.approx(then["p_garbled"])


@pytest.mark.parametrize(("run", "options", "label", "judgements"), recorded("0.2.0"))
def test_the_commands_say_the_same_and_write_nothing(run, options, label, judgements, command, tmp_path):
    copy = shutil.copytree(HERE / run, tmp_path / "run")
    before = {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()}
    flags = [word for name, value in with_paths(options).items() for word in (f"--{name}", value)]
    rows = json.loads(command("export", copy, "--format", "json", *flags)[1])
    assert {row["id"]: (row["verdict"], row["reason"]) for row in rows} == {
        name: (then["verdict"], then["reason"]) for name, then in judgements.items()
    }
    compared = json.loads(command("compare", copy, "0/9", "--on", "garbled", "--json", *flags)[1])
    garbled = sum(then["verdict"] not in ("correct", "error") for then in judgements.values())
    assert compared["arms"][0]["failures"] == garbled
    assert {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()} == before


def test_a_history_of_0_2_0_opens_whole(command, tmp_path):
    """Two nights. The first is pinned, and was decided again under the second's threshold."""
    shutil.copytree(HERE / "release-0.2.0/nightly", tmp_path, dirs_exist_ok=True)
    trend = json.loads(command("history", "nightly.yaml", "--json")[1])
    nights = [(night["outcome"], night["count"]["failures"], night["red"]) for night in trend["nights"]]
    assert nights == [("no_baseline", 1, False), ("judge_noise", 0, False)]
    (again,) = trend["decided_again"]
    assert (again["source"], again["after"]["calibration"]) == ("readings", "small (c16035), threshold 0.9")


def test_a_night_of_0_2_0_is_decided_under_a_label_that_its_history_holds(command, tmp_path):
    shutil.copytree(HERE / "release-0.2.0/nightly", tmp_path, dirs_exist_ok=True)
    decided = tmp_path / "history/decided-again.jsonl"
    then = json.loads(decided.read_text())
    decided.unlink()
    assert command("history", "nightly.yaml")[0] == 0
    now = json.loads(decided.read_text())
    assert (now["judged_by"], now["ci_rule"]) == (then["judged_by"], then["ci_rule"])
    assert now["cases"]["london"].items() >= then["cases"]["london"].items()
