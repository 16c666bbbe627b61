"""The flawed rate in the summary, its gate, comparisons and retry odds."""

import json
from pathlib import Path

import pytest
from judged_runs import NO_VOICE, checked, result, run_of
from scripted_judges import STORED

from evalkit.api.results import Report
from evalkit.errors import InputError
from evalkit.options import Gating
from evalkit.stats.retry import RetryTest
from evalkit.workflows.compare import compare_sides
from evalkit.workflows.retry import retry_on_run
from evalkit.workflows.summary import summarise


def test_unchecked_clips_are_counted_by_kind_and_never_as_passed():
    report = Report(run_of(checked("ppccssvo")))
    summary, kinds = report.summary, report.summary.flaws.kinds
    assert (summary.flawed.failures, summary.flawed.trials, summary.flaws.unchecked) == (2, 7, 1)
    assert (kinds["pause"].flawed, kinds["pause"].checked, kinds["voice_change"].checked) == (2, 7, 4)
    assert kinds["voice_change"].unchecked == {"too little speech": 2, NO_VOICE: 1, "judge the run again": 1}
    assert (summary.garbled.failures, summary.default_rate) == (0, "garbled")
    text = " ".join(repr(report).split())
    assert all(
        part in text for part in ("Flawed 2 clips", "pause 2", "london-000: pause: 3.0 s of <", NO_VOICE)
    )
    assert report.samples().flawed.tolist()[:3] == [True, True, False]
    assert report.samples().flawed.count() == 7
    assert "pause  2/7" in [label.get_text() for label in report.plot("flaws").axes[0].get_yticklabels()]


@pytest.mark.parametrize(
    ("letters", "passed", "decided"),
    [
        ("pccc", True, True),
        ("psss", True, True),
        ("ppcc", False, True),
        ("vvvv", False, False),
        ("pvvv", False, False),
        ("ppvv", False, True),
        ("oooo", False, False),
    ],
)
def test_the_gate_passes_only_on_checks_that_were_made(letters, passed, decided):
    wrong, flawed = summarise(run_of(checked(letters)), Gating(max_flawed=0.25, max_wrong=0)).gates
    assert (wrong.passed, flawed.passed, flawed.decided) == (True, passed, decided)


def test_a_run_from_before_flaws_has_no_rate_and_passes_no_flawed_gate(command):
    import evalkit

    summary = evalkit.load(STORED.path, max_flawed=1).summary
    assert (summary.flawed.rate, summary.gates_passed) == (None, False)
    assert "judge the run again" in summary.gates[0].reasons[0]
    status, out, _ = command("export", STORED.path)
    assert (status, [json.loads(row)["duration_s"] > 0 for row in out.splitlines()]) == (0, [True, True])
    assert not Path("reports").exists()


def test_the_worst_of_a_measure_is_at_its_bad_end():
    values = [(0.2, 0.9, -20.0), (0.9, 0.8, -35.0), (0.3, 0.5, -19.0)]
    names = ("rtf", "speaker_similarity", "loudness_lufs")
    run = run_of(
        [result(n, measures=dict(zip(names, own, strict=True), flaws=[])) for n, own in enumerate(values)]
    )
    found = {name: (own.median, own.worst) for name, own in summarise(run).measures.items()}
    assert found == dict(zip(names, [(0.3, 0.9), (0.8, 0.5), (-20, -35)], strict=True))


def test_compare_and_retry_use_the_flawed_rate_when_asked():
    runs = {"a": run_of(checked("c" * 20)), "b": run_of(checked("p" * 10 + "c" * 10))}
    assert not compare_sides(runs).pairs[0].different
    (pair,) = compare_sides(runs, "flawed").pairs
    assert (pair.test, pair.difference, pair.different) == ("mcnemar", 0.5, True)
    assert retry_on_run(runs["b"], RetryTest(), on="flawed").outlook.rate == 0.5

    old = run_of(checked("o" * 20))
    found = compare_sides(runs | {"a": old}, "flawed")
    assert (found.pairs, "judge the run again" in found.notes[0]) == ((), True)
    assert (
        "not checked for voice_change"
        in compare_sides(runs | {"a": run_of(checked("ss"))}, "flawed").notes[0]
    )
    with pytest.raises(InputError, match="judge the run again"):
        retry_on_run(old, RetryTest(), on="flawed")
