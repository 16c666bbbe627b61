"""Comparing run folders that were judged differently."""

import json
import shutil
from pathlib import Path

import pytest
from scripted_judges import STORED, ScriptedJudges, collected

import evalkit
from evalkit.errors import InputError
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge import deciding


@pytest.fixture
def judges(monkeypatch, tmp_path):
    """Two runs of the same talker: `a` judged by small, and then `b` by turbo, which fails more."""
    monkeypatch.chdir(tmp_path)
    judges = ScriptedJudges(monkeypatch)
    for hour, (name, panel) in enumerate({"a": "small", "b": "turbo"}.items()):
        judges(panel).judge(collected(Path(name), "wstttccccc", hour))
    judges.heard.clear()
    return judges


def failures(*sides, **options):
    return [arm.failures for arm in evalkit.compare(*sides, **options).arms]


@pytest.mark.parametrize("sides", ["ab", "ba"])
def test_the_most_recent_judge_listens_once_and_no_run_opens_otherwise(judges, command, sides):
    for how, heard in (("by listening to its audio", ["a"] * 10), ("from its stored readings", [])):
        found = json.loads(command("compare", *sides, "--json")[1])
        assert ([arm["failures"] for arm in found["arms"]], judges.heard) == ([4, 4], heard)
        assert found["notes"][0].startswith("a was decided again by panel turbo")
        assert f"{how}. That changed 4 of 10 verdicts." in found["notes"][0]
        assert [evalkit.load(name).summary.panel.name for name in "ab"] == ["small", "turbo"]
        judges.heard.clear()


def test_another_threshold_is_decided_from_readings(judges):
    judges("turbo", threshold=1e-12).judge(RunFolder.open("a"))
    for name in "ab":
        shutil.rmtree(f"{name}/audio")
    assert (failures("a", "b"), failures("a", "b", threshold=0.5)) == ([10, 10], [4, 4])
    assert evalkit.load("b").summary.wrong.failures == 4


def test_a_run_that_already_has_the_judge_is_decided_once(judges, monkeypatch):
    Path("b/verdicts.jsonl").unlink()
    decided, decide = [], deciding.decide_samples
    monkeypatch.setattr(
        deciding, "decide_samples", lambda one, *more: decided.append(one.run.path.name) or decide(one, *more)
    )
    assert (failures("a", "b"), sorted(decided)) == ([4, 4], ["a", "b"])


def test_options_choose_the_judge(judges):
    assert (failures("a", "b", mixed_panels=True), judges.heard) == ([2, 4], [])
    fitted_for_small = evalkit.compare("a", "b", calibration=STORED.path.parent / "calibration.json")
    assert "b was decided again by panel small [small-ke], calibration ours" in fitted_for_small.notes[0]
    assert (failures("a", "b", panel="small"), failures("a", "b", panel="full")) == ([2, 2], [1, 1])
    with pytest.raises(InputError, match="not by smal"):
        failures("a", "b", panel="smal")


def test_lost_audio_is_refused_with_a_way_out(judges):
    Path("a/audio/n0.wav").unlink()
    with pytest.raises(InputError, match=r"1 sample is missing.*small-key.*mixed_panels"):
        failures("a", "b")
    assert failures("a", "b", panel="small-key") == [2, 2]


def test_a_panel_that_no_longer_hears_as_it_did_listens_to_every_run(judges):
    judges.revision = "-2"
    assert "as it is now" in evalkit.compare("a", "b").notes[0]
    assert (failures("a", "b"), judges.heard) == ([4, 4], ["a"] * 10 + ["b"] * 10)


def test_a_report_keeps_its_verdicts_and_folders_follow_it(judges):
    a, b = evalkit.load("a"), evalkit.load("b")
    with pytest.raises(InputError, match="A report keeps its verdicts"):
        failures(a, b)
    assert judges.heard == []
    assert (failures(a, "b"), failures(a.path, b.path)) == ([2, 2], [4, 4])
    assert failures(evalkit.load("a", threshold=1e-12), "b") == [10, 10]
