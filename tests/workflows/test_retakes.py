"""Retakes with a talker that takes no seed, that writes the wrong text, or whose requests fail."""

from collections import Counter

import pytest
from heard_runs import script_judge
from scripted_talker import good

import evalkit
from evalkit.store.run_folder import RunFolder


@pytest.fixture
def run(tmp_path):
    def with_retakes(talker, *cases, retakes=3):
        (tmp_path / "suite.yaml").write_text(f"cases: [{', '.join(cases)}]")
        return evalkit.run(tmp_path / "suite.yaml", talker, repeats=1, retakes=retakes, out=tmp_path / "run")

    return with_retakes


@pytest.fixture
def retaken(tmp_path):
    """Give the stored retakes by their ids."""
    return lambda: {sample.id: sample for sample in RunFolder.open(tmp_path / "run/retakes").samples()}


def counts(report):
    return [(one.passed, one.takes) for one in report.summary.retakes.by_attempt]


def test_a_talker_that_takes_no_seed_is_asked_again_without_one(run, retaken, monkeypatch):
    asked = []

    def talker(text):
        asked.append(text)
        return good(text, len(asked))

    script_judge(monkeypatch, lambda sample: None if sample.id.endswith("retake-2") else ["Monday"])
    report = run(talker, "{id: flaky, read: London}")
    assert asked == ["London"] * 3
    assert report.summary.retakes.mended == ("flaky",)
    assert counts(report) == [(0, 1), (0, 1), (1, 1)]
    assert [(sample.seed, "seed" in sample.request) for sample in retaken().values()] == [(None, False)] * 2


def test_a_clear_take_with_the_wrong_text_is_retaken_and_is_not_the_best(run, retaken, monkeypatch, tmp_path):
    answers = {"window": iter(["Paris", "Paris", "window"]), "light": iter(["Paris"] * 4)}

    def talker(text, seed):
        audio, rate = good(text, seed)
        return {"audio": audio, "sampling_rate": rate, "text": next(answers[text])}

    script_judge(monkeypatch, lambda sample: None)
    report = run(talker, "{id: flaky, read: window}", "{id: dead, read: light}")
    assert [(one.judgement.verdict, bool(one.judgement.thinker_fault)) for one in report.results] == [
        ("correct", True)
    ] * 2
    assert (report.summary.retakes.mended, report.summary.retakes.never_passed) == (("flaky",), ("dead",))
    assert counts(report) == [(0, 2), (0, 2), (1, 2), (0, 1)]
    best = report.export_best(tmp_path / "best")
    mending = tmp_path / "run/retakes" / retaken()["flaky-retake-2"].audio
    assert best.files["flaky"].read_bytes() == mending.read_bytes()
    assert best.no_good_take == ("dead",)


@pytest.mark.filterwarnings("ignore:Nothing was sent")
def test_an_error_is_not_retaken_and_uses_up_a_retake(run, retaken, monkeypatch, tmp_path):
    calls, failing_calls = Counter(), {"window": {1}, "light": {2}, "London": {2, 3}}

    def talker(text, seed):
        calls[text] += 1
        if calls[text] in failing_calls[text]:
            raise RuntimeError("engine died")
        return good(text, seed)

    script_judge(monkeypatch, lambda sample: None if "retake" in sample.id else ["Monday"])
    cases = "{id: flaky, read: light}", "{id: unlucky, read: London}", "{id: lost, read: window}"
    for _ in range(2):  # The second time, nothing is sent.
        report = run(talker, *cases, retakes=2)
        assert calls == {"window": 1, "light": 3, "London": 3}
    passed = {name for name, sample in retaken().items() if sample.error is None}
    assert (len(retaken()), passed) == (4, {"flaky-retake-2"})
    found = report.summary.retakes
    assert (found.cases, found.mended, found.never_passed) == (2, ("flaky",), ())
    assert found.not_retaken == ("unlucky",)
    assert counts(report) == [(0, 2), (0, 0), (1, 1)]
    best = report.export_best(tmp_path / "best")
    assert (set(best.files), best.no_good_take) == ({"flaky", "unlucky"}, ("unlucky", "lost"))
