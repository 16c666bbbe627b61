"""`evalkit hunt`, `evalkit pronounce`, the suite `hard`, and guessed words in a run's outputs."""

import json
import shlex
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
from heard_runs import script_judge
from scripted_talker import GOOD, good

import evalkit
from evalkit.inputs.suites.suite import load_suite
from evalkit.store.run_folder import RunFolder

WORDS = ["light", "window", "basket", "London", "garden", "river", "yellow", "seven", "music", "table"]
WEAK = {"light": "white", "London": "Monday"}
HUNT = ("hunt", "words.txt", "--endpoint", GOOD, "--seed", 1)


@pytest.fixture
def weak_talker(command, monkeypatch):
    """Write the list, and have two of its words come out as others for 70% of the seeds."""
    script_judge(monkeypatch, lambda one: [WEAK.get(one.text)] if Random(one.seed).random() < 0.7 else None)
    Path("words.txt").write_text("\n".join([*WORDS, "", "light"]))


def test_a_hunt_confirms_the_weak_words_and_writes_them_as_a_suite(weak_talker, command):
    status, out, _ = command(
        *HUNT, "--budget", 80, "--out", "run", "--pronunciations", "light=LITE", "--json"
    )
    found = json.loads(out)
    assert status == 0 and len(found["words"]) == len(WORDS)
    assert {word["word"] for word in found["words"] if word["confirmed"]} == set(WEAK)
    assert sum(word["trials"] for word in found["words"]) == len(RunFolder.open("run").samples()) == 80
    cases = load_suite(found["suite"]).cases
    assert cases == tuple(case for case in RunFolder.open("run").meta.cases if case.expect[0] in WEAK)
    assert json.loads(command(*shlex.split(found["rerun"])[1:], "--json")[1])["samples"] == 20
    assert evalkit.load("run").summary.completeness.complete


def test_a_hunt_that_was_stopped_or_had_less_budget_ends_as_one_that_was_not(weak_talker):
    calls, stop_at = [], 35

    def talker(text, seed):
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        calls.append(seed)
        return good(text, seed)

    with pytest.raises(KeyboardInterrupt):
        evalkit.hunt(WORDS, talker, budget=50, seed=1, out="run")
    assert not evalkit.judge("run").summary.completeness.complete
    stop_at = None
    evalkit.hunt(WORDS, talker, budget=50, out="run")
    resumed = evalkit.hunt(WORDS, talker, budget=70, out="run")
    assert len(calls) == len(set(calls)) == 70
    assert resumed.words == evalkit.hunt(WORDS, talker, budget=70, seed=1, out="whole").words
    with pytest.raises(evalkit.InputError, match="judge"):
        evalkit.hunt(WORDS, talker, budget=70, out="run", threshold=0.9)


def test_the_cases_of_a_suite_come_back_whole(command, monkeypatch):
    script_judge(monkeypatch, lambda sample: ["Monday"])
    Path("suite.yaml").write_text(
        "cases:\n- {prompt: Which city, expect: [London, Paris], tags: {a: b}}\n- read: 'no'"
    )
    found = evalkit.hunt("suite.yaml", good, budget=40, out="run")
    assert sorted(found.confirmed) == ["London", "no"] and found.requests < 40
    written = load_suite(found.suite).cases
    assert written == load_suite("suite.yaml").cases and written[0].tags == {"a": "b"}


def test_a_word_with_only_errors_leaves_the_hunt_undecided(weak_talker):
    def talker(text, seed):
        if text == "river":
            raise RuntimeError("engine died")
        return good(text, seed)

    with pytest.raises(evalkit.UndecidedError, match="river"):
        evalkit.hunt(WORDS, talker, budget=40)


def test_a_hunt_that_cannot_work_is_refused_before_any_request(weak_talker, command):
    Path("talk.yaml").write_text("cases:\n- turns: [Hello, Goodbye]")
    assert command("hunt", "talk.yaml", "--endpoint", GOOD, "--out", "run")[0] == 2
    assert command(*HUNT, "--budget", len(WORDS), "--out", "run")[0] == 2 and not Path("run").exists()


def test_pronounce_names_each_source(command):
    status, out, _ = command(
        "pronounce", "London", "Niamh", "Zorblaxt", "--pronunciations", "Niamh=neev", "--json"
    )
    words = [(word["word"], word["ipa"], word["source"]) for word in json.loads(out)["words"]]
    assert status == 0 and words[:2] == [("London", "lʌndən", "dictionary"), ("Niamh", "niv", "given")]
    assert words[2][::2] == ("Zorblaxt", "guessed")
    Path("terms.csv").write_text("Word,Language\nHaus,de\n")
    assert [(word.ipa, word.language) for word in evalkit.pronounce("terms.csv").words] == [("haʊs", "de")]
    assert [command("pronounce", *line)[0] for line in (["absent.yaml"], ["huis", "--language", "nl"])] == [
        2,
        2,
    ]


@pytest.mark.process
def test_pronounce_does_not_import_torch():
    code = "import sys, evalkit; print(evalkit.pronounce('Zorblaxt').guessed, 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "['Zorblaxt'] False"


def test_the_hard_suite_is_tagged_and_gives_its_names():
    cases = load_suite("hard").cases
    assert len(cases) >= 100 and len({case.tags["class"] for case in cases}) >= 12
    given = {
        word.word.removesuffix("'s") for word in evalkit.pronounce("hard").words if word.source == "given"
    }
    assert given == {word for case in cases for word in case.pronunciations}


def test_a_run_marks_its_guessed_words_and_exports_its_tags(command, monkeypatch):
    script_judge(monkeypatch, lambda sample: None)
    Path("suite.yaml").write_text(
        "repeats: 1\ncases:\n- {read: Ask Zorblaxt, tags: {class: name}}\n- read: Ask me"
    )
    assert "Zorblaxt" in command("run", "suite.yaml", "--endpoint", GOOD, "--out", "run")[1]
    assert json.loads(command("judge", "run", "--json")[1])["guessed_words"] == ["Zorblaxt"]
    rows = [json.loads(line) for line in command("export", "run")[1].splitlines()]
    assert [(row["guessed_words"], row["class"]) for row in rows] == [(["Zorblaxt"], "name"), ([], None)]
    assert [word["guessed"] for word in rows[0]["words"]] == [False, True]
    report = evalkit.load("run")
    assert "Guessed" in report.write_html().read_text("utf-8")
    assert ["Guessed" in result._repr_html_() for result in report.results] == [True, False]
