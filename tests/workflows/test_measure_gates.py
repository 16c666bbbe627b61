"""`--max-p95` and `--min-mean`: which samples count, what is refused, and every front end."""

import json
from dataclasses import replace
from math import inf, nan
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from judged_runs import result, results, run_of
from nights import Nights, written
from scripted_server import tone, wav

import evalkit
from evalkit.api.results import Report
from evalkit.errors import InputError
from evalkit.nightly.config import load_config
from evalkit.options import Gating
from evalkit.records import Attempt
from evalkit.stats.gates.measures import p95
from evalkit.stats.gates.planned import Requirement
from evalkit.stats.gates.sequential import plan_sequential
from evalkit.workflows.gated import RunningGate
from evalkit.workflows.judge.judging_session import JudgingSession
from evalkit.workflows.summary import summarise

ATTEMPT = Attempt("2026-01-01T00:00:00+00:00", 1)
LATENCY = Gating(max_p95={"first_audio_s": 1})
REQUESTS = {
    "f": ("correct", {"first_audio_s": 0.2}),
    "s": ("correct", {"first_audio_s": 3.0}),
    "e": ("error", {"first_audio_s": 0.01}),
    "n": ("broken", {"audio": None, "audio_sha256": None, "total_s": 0.01}),
    "r": ("correct", {"first_audio_s": 0.2, "attempts": (ATTEMPT, ATTEMPT)}),
    "w": ("wrong", {"first_audio_s": 0.2}),
}


def timed(letters, **sample):
    """Make a sample for each letter: fast, slow, error, no audio, retried or wrong."""
    return [result(n, REQUESTS[one][0], sample=REQUESTS[one][1] | sample) for n, one in enumerate(letters)]


def score_gate(cells, **limits):
    rows = [result(n, case=None, sample={"extra": {"score": cell}}) for n, cell in enumerate(cells)]
    (gate,) = summarise(run_of(rows), Gating(**limits)).gates
    return gate


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=130))
def test_the_percentile_is_numpys_nearest_rank(values):
    assert p95(values) == np.percentile(values, 95, method="inverted_cdf")


@pytest.mark.parametrize(
    ("letters", "status"),
    [
        ("f" * 19 + "s", "passed"),
        ("f" * 18 + "ss", "failed"),
        ("f" * 19, "undecided"),
        ("s" * 19, "undecided"),
        ("f" * 38 + "se", "passed"),
        ("f" * 37 + "sse", "undecided"),
        ("f" * 30 + "e" * 10, "undecided"),
        ("f" * 27 + "sss" + "e" * 10, "failed"),
        ("f" * 18 + "nn", "failed"),
        ("f" * 18 + "rr", "undecided"),
        ("e" * 20, "undecided"),
    ],
)
def test_no_kind_of_request_flatters_a_latency(letters, status):
    (gate,) = summarise(run_of(timed(letters)), LATENCY).gates
    assert gate.status == status


def test_a_killed_run_and_stale_audio_are_undecided():
    run = run_of(timed("f" * 20))
    assert not summarise(replace(run, plan={"london": 40}), LATENCY).gates[0].decided
    assert not summarise(run, LATENCY, stale="the audio is old").gates[0].decided


def test_a_fast_talker_that_says_something_else_fails():
    gates = summarise(run_of(timed("w" * 20)), LATENCY).gates
    assert [(gate.on, gate.status) for gate in gates] == [("wrong", "failed"), ("p95", "passed")]


def test_identical_clips_give_a_timing_each_but_one_score():
    same = timed("f" * 20, seed=None, audio_sha256="same", extra={"score": "4"})
    gating = replace(LATENCY, min_mean={"score": 4})
    assert [(gate.values, gate.passed) for gate in summarise(run_of(same), gating).gates] == [
        (20, True),
        (1, True),
    ]


def test_broken_clips_are_not_dropped_from_a_mean():
    clips = [result(n, measures={"mos": 4.5}) for n in range(8)] + [result(n, "broken") for n in (8, 9)]
    assert not summarise(run_of(clips), Gating(min_mean={"mos": 4})).gates[0].decided


@pytest.mark.parametrize(
    ("cells", "status", "value"),
    [
        (["3,5", "4,500", "4"], "passed", 4),
        (["4.5", "NaN", "", "3.5"], "passed", 4),
        (["3.9", "4"], "failed", 3.95),
        (["\N{MINUS SIGN}1", "4"], "failed", 1.5),
        (["5", "nan", "N/A"], "undecided", 5),
        (["1", "inf"], "undecided", 1),
        (["", ""], "undecided", None),
    ],
)
def test_a_users_column_is_read_as_it_was_meant(cells, status, value):
    gate = score_gate(cells, min_mean={"score": 4})
    assert (gate.status, gate.value) == (status, value)


def test_an_undecided_gate_says_how_many_values_it_needs():
    assert "20" in score_gate(["1"] * 7, max_p95={"score": 4}).reason
    assert "50" in score_gate(["1"] * 30 + [""] * 70, max_p95={"score": 4}).reason


@pytest.mark.parametrize("cells", [["1,250", "900"], ["3,5", "1.250"], ["4", "good"]])
def test_a_cell_that_could_be_misread_is_refused(cells):
    with pytest.raises(InputError, match="clip-00"):
        score_gate(cells, min_mean={"score": 1})


@pytest.mark.parametrize("limit", [0.5, "rtf=1", {"rtf": "1"}, {"rtf": nan}, {"rtf": inf}, {"rtf": True}])
def test_python_refuses_a_limit_that_is_no_number(limit):
    with pytest.raises(InputError, match="max_p95"):
        evalkit.load("anywhere", max_p95=limit)


@pytest.fixture
def no_models(monkeypatch):
    monkeypatch.setattr(JudgingSession, "load", lambda self: pytest.fail("A model was loaded."))


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--max-p95=first_audio=1"], "first_audio_s"),
        (["--max-p95=verdict=1"], "verdict"),
        (["--max-p95=rtf=0,5"], "0,5"),
        (["--max-p95=rtf"], "COLUMN=VALUE"),
        (["--min-mean=mos=3"], "--quality-model"),
        (["--min-mean=speaker_similarity=0.8"], "ref_audio"),
        (["--max-p95=underrun_s=1", "--no-stream"], "--no-stream"),
        (["--max-p95=p_garbled=0.5", "--no-judge"], "p_garbled"),
    ],
)
def test_run_refuses_before_it_contacts_the_talker(command, dead_url, no_models, flags, named):
    status, _, error = command("run", "london", "--endpoint", dead_url, *flags)
    assert status == 2 and named in error
    assert not Path("reports").exists()


@pytest.mark.parametrize(("limit", "named"), [("rtf=1", "imported"), ("scor=1", "score"), ("who=1", "Ann")])
def test_judge_refuses_before_it_loads_a_model(command, no_models, limit, named):
    Path("a.wav").write_bytes(wav(tone(0.5)))
    Path("clips.csv").write_text("audio,text,score,who\na.wav,London,3,Ann\n")
    status, _, error = command("judge", "clips.csv", "--max-p95", limit)
    assert status == 2 and named in error


def test_python_refuses_before_it_calls_the_talker(no_models, tmp_path):
    with pytest.raises(InputError, match="quality_model"):
        evalkit.run("london", lambda text, seed: pytest.fail(), out=tmp_path / "run", min_mean={"mos": 3})


@pytest.mark.parametrize(("repeats", "limit", "expected"), [(20, 600, 0), (20, 0, 1), (5, 600, 3)])
def test_a_latency_is_gated_without_a_judge(command, no_models, repeats, limit, expected):
    Path("gated_talker.py").write_text(
        "import time, numpy\n"
        "def say(text, seed):\n    time.sleep(0.001)\n    return numpy.ones(800) / 9, 16000\n"
    )
    flags = [f"--repeats={repeats}", f"--max-p95=first_audio_s={limit}", "--min-mean=duration_s=0.05"]
    status, out, _ = command(
        "run", "london", "--endpoint=python:gated_talker:say", "--no-judge", "--json", *flags
    )
    latency, length = json.loads(out)["gates"]
    assert (status, latency["column"], latency["values"]) == (expected, "first_audio_s", repeats)
    assert (length["value"], length["passed"]) == (0.05, True)


@pytest.mark.parametrize(
    ("letters", "outcome", "status"),
    [("f" * 20, "clean", 0), ("s" * 20, "over_limit", 1), ("f" * 16, "infrastructure", 3)],
)
def test_a_night_has_the_gate_in_every_report(tmp_path, letters, outcome, status):
    finished = Nights(tmp_path, samples=16, max_p95=LATENCY.max_p95).finish(timed(letters))
    written(finished)
    assert (finished.report.outcome, finished.report.exit_status) == (outcome, status)
    for name in ("nightly.md", "nightly.xml", "nightly.json", "report.html"):
        assert "p95 of first_audio_s" in (finished.folder / name).read_text().replace("\\", ""), name


def test_a_nightly_config_is_read_and_checked_before_the_night(command, dead_url):
    Path("night.yaml").write_text(f"suite: london\nendpoint: {dead_url}\nwait: 0\nmax_p95:\n  rtff: .5\n")
    assert load_config(Path("night.yaml")).max_p95 == {"rtff": 0.5}
    status, _, error = command("nightly", "night.yaml", "--max-p95=total_s=9")
    assert status == 2 and "rtff" in error


def test_baseline_checks_the_pinned_nights_from_their_folders(command, tmp_path):
    nights = Nights(tmp_path / "history", samples=20)
    night = nights.pin(timed("f" * 20)).night
    Path("night.yaml").write_text("suite: london\nhistory: history\nmin_mean: {attempts: 1}\n")
    status, out, _ = command("baseline", "night.yaml", "--min-mean=order=5", "--json")
    gates = json.loads(out)["measures"][night]
    assert status == 0
    assert [(gate["column"], gate["passed"]) for gate in gates] == [("attempts", True), ("order", False)]


def test_a_report_is_false_when_a_measure_fails():
    assert Report(run_of(timed("f" * 20)), LATENCY)
    assert not Report(run_of(timed("s" * 20)), LATENCY)


def test_a_sequential_gate_goes_on_until_a_percentile_can_be_taken():
    plan = plan_sequential(Requirement(0.2, 0.4))
    early, late = (RunningGate(plan, "garbled", fewest_trials=n).read(results("c" * 40)) for n in (0, 20))
    assert len(early.results) < len(late.results) == 20 and late.gate.passed


@pytest.mark.usefixtures("shared_panel")
def test_pytest_gates_calls_and_suite_files(pytester, sandbox):
    pytester.makeini("[pytest]\nspeech_min_mean = duration_s=100")
    pytester.makefile(
        ".speech.yaml", one=json.dumps({"repeats": 1, "cases": [{"id": "a", "read": "London"}]})
    )
    call = "speech.assert_rate('Capital of the UK?', gate='1/2', on='wrong', min_mean={'duration_s': 0.1}"
    pytester.makepyfile(
        f"def test_passes(speech): {call})\ndef test_too_few(speech): {call}, max_p95={{'rtf': 99}})"
    )
    flags = (
        "--speech-panel=small",
        f"--speech-endpoint={sandbox.url}",
        "--speech-seed=1",
        "--junitxml=j.xml",
    )
    outcome = pytester.runpytest(*flags)
    outcome.assert_outcomes(passed=1, failed=1, errors=1)
    outcome.stdout.fnmatch_lines(["*mean of duration_s at least 100*"])
    assert "speech_mean_duration_s" in (pytester.path / "j.xml").read_text()
