"""`evalkit words`, and the worst words and a benchmark's figures in every output."""

import json
import shlex

import pytest
from heard_runs import script_judge
from scripted_server import tone, wav
from scripted_talker import GOOD

import evalkit
from evalkit.inputs.suites.suite import load_suite

SAID = {
    "Take the light": "Take the white",
    "It costs $5 now": "It costs nine now",
    "Say no to it": "Say go to it",
}


@pytest.fixture
def judged(command, monkeypatch, tmp_path):
    script_judge(monkeypatch, lambda sample: [SAID.get(sample.text)] if sample.repeat < 2 else None)
    cases = [{"read": text} for text in (*SAID, "A light rain")]
    suite = {"repeats": 3, "pronunciations": {"light": "laɪt"}, "cases": cases}
    (tmp_path / "suite.yaml").write_text(json.dumps(suite))
    status, out, _ = command("run", "suite.yaml", "--endpoint", GOOD, "--out", "run")
    assert status == 0
    return out


def test_every_output_has_the_worst_words(judged, command):
    assert "light 2/6 33.3% 9.7% to 70.0%" in " ".join(command("judge", "run", "--details")[1].split())
    summary = json.loads(command("judge", "run", "--json")[1])
    assert summary["benchmark"] is None
    assert [word["word"] for word in summary["worst"]["words"]] == ["$5", "no", "light"]
    words = json.loads(command("words", "run", "--json")[1])
    assert "$5" in words.pop("conclusion") and words == summary["worst"]
    assert "word: worst 1 of 3" in command("words", "run", "--top", 1)[1]
    report = evalkit.load("run")
    assert report.words()[["word", "failures", "trials"]].to_numpy().tolist()[2] == ["light", 2, 6]
    assert report.sounds().set_index("sound").loc["l", "became"]["w"] == 2
    assert '<td><span lang="en">light' in report.write_html().read_text("utf-8")


def test_the_suite_runs_with_the_command_that_is_printed(judged, command, tmp_path):
    status, out, _ = command("words", "run", "--out", "new folder/closer.yaml")
    suite = load_suite(tmp_path / "new folder/closer.yaml")
    assert [case.expect for case in suite.cases] == [("$5",), ("no",), ("light",)]
    assert status == 0 and suite.cases[2].pronunciations == {"light": ("laɪt",)}
    status, out, _ = command(*shlex.split(out.splitlines()[-1])[1:], "--json")
    assert (status, json.loads(out)["samples"]) == (0, 30)
    command("words", "run", "--out", "context.yaml", "--in-context", "--top", 1)
    assert [case.expect for case in load_suite("context.yaml").cases] == [("$5",), ("It costs $5 now",)]


def test_no_file_is_overwritten_and_no_empty_suite_written(judged, command, monkeypatch, tmp_path):
    before = (tmp_path / "suite.yaml").read_text()
    assert command("words", "run", "--out", "suite.yaml")[0] == 2
    assert (tmp_path / "suite.yaml").read_text() == before
    assert "as YAML" in command("words", "run", "--out", "words.csv")[2]
    script_judge(monkeypatch, lambda sample: None)
    command("judge", "run")
    assert "No word failed" in command("words", "run")[1]
    assert command("words", "run", "--out", "none.yaml")[0] == 2 and not (tmp_path / "none.yaml").exists()
    assert evalkit.load("run").words().empty


def cloning(text, seed, ref_audio, ref_text):
    return tone(0.1, 200 + seed % 500), 24_000


@pytest.fixture
def listed(tmp_path, monkeypatch):
    heard = {"a": ["Take the white"], "b": [None, "We have 2 cats"], "zh": [None, "小欣看书"]}
    script_judge(monkeypatch, lambda sample: heard.get(sample.case or sample.id))
    (tmp_path / "prompt.wav").write_bytes(wav(tone(1)))
    texts = {"a": "Take the light", "b": "We have two cats", "c": "All is well", "d": "Never spoken"}
    (tmp_path / "meta.lst").write_text("".join(f"{k}|Hi.|prompt.wav|{text}\n" for k, text in texts.items()))
    (tmp_path / "wavs").mkdir()
    for number, name in enumerate(["a", "b", "c", "zh"]):
        (tmp_path / f"wavs/{name}.wav").write_bytes(wav(tone(0.5, 200 + number)))


def test_existing_audio_is_scored_and_a_missing_file_counted(listed, command):
    out = " ".join(command("judge", "meta.lst", "--audio-dir", "wavs", "--out", "run")[1].split())
    assert "WER 39.58% (95% interval" in out and "1 missing clip counted as 100%" in out
    assert "15.8% is the recogniser" in out
    found = json.loads(command("judge", "run", "--json")[1])["benchmark"]
    assert found["wer"]["mean"] == pytest.approx((1 / 3 + 1 / 4 + 0 + 1) / 4)
    report = evalkit.load("run")
    assert report.summary.benchmark.judge_error == 1 / 16
    assert "15.8% is the recogniser" in report.write_html().read_text("utf-8")
    assert "15.8% is the recogniser" in command("judge", "run", "--markdown")[1]


def test_a_chinese_list_is_scored_by_character_without_being_told(listed, command, tmp_path):
    (tmp_path / "meta.lst").write_text("zh|你好|prompt.wav|小心，看书。\n", encoding="utf-8")
    found = json.loads(command("judge", "meta.lst", "--audio-dir", "wavs", "--json")[1])["benchmark"]
    assert (found["languages"], found["wer"]["mean"], found["judge_error_share"]) == (["zh"], 0.25, 1)


def test_a_list_is_spoken_and_scored_and_its_worst_word_keeps_its_voice(
    listed, command, monkeypatch, tmp_path
):
    monkeypatch.syspath_prepend(__file__.rpartition("/")[0])
    out = command("run", "meta.lst", "--endpoint", "python:test_words:cloning", "--out", "run", "--json")[1]
    assert json.loads(out)["benchmark"]["wer"]["mean"] == pytest.approx((1 / 3 + 1 / 4) / 4)
    command("words", "run", "--out", "suites/closer.yaml")
    (case,) = load_suite("suites/closer.yaml").cases
    assert (case.expect, case.ref_text) == (("light",), "Hi.")
    assert case.ref_audio.source.read_bytes() == (tmp_path / "prompt.wav").read_bytes()
