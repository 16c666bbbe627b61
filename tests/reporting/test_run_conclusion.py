"""The conclusion of a run states its counts, and is true however little the run holds."""

import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from heard_runs import script_judge
from hypothesis import given, settings
from hypothesis import strategies as st
from judged_runs import checked, heard, london, result, results, run_of
from scripted_talker import GOOD

from evalkit.reporting.results.run_conclusion import run_conclusion
from evalkit.workflows.summary import summarise


def conclusion(*groups, **panel):
    return str(run_conclusion(summarise(run_of(*groups, **panel))))


def numbers(text):
    return [int(number) for number in re.findall(r"\d+", text)]


def test_the_london_run_gives_the_talkers_counts_and_then_the_ci_judges():
    talker, ci_judge = conclusion(london()).split("CI judge")
    assert numbers(talker) == [8, 30, 27, 14, 44] and numbers(ci_judge) == [8, 1]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 6), st.integers(0, 6), st.integers(0, 6), st.integers(2, 6))
def test_the_counts_are_those_of_the_clips(caught, missed, alarms, good):
    kinds = [("wrong", "Monday")] * caught + [("degraded", "London")] * missed
    kinds += [("correct", "Longan")] * alarms + [("correct", "London")] * good
    clips = [heard(n, verdict, ci, ci, "l", "why") for n, (verdict, ci) in enumerate(kinds)]
    talker, ci_judge = conclusion(clips).split("CI judge")
    garbled = caught + missed
    assert f"{garbled or 'none'} of {len(clips)} clips" in talker
    assert numbers(ci_judge) == [count for count in (caught * (garbled > 1), alarms) if count]


@pytest.mark.parametrize(("letters", "counts"), [("", []), ("e", []), ("eee", [3])])
def test_a_run_with_nothing_judged_claims_no_rate(letters, counts):
    text = conclusion(results(letters))
    assert text.startswith("Nothing") and "garbled" not in text and numbers(text) == counts


def test_an_incomplete_run_says_so_first():
    run = replace(run_of(results("cccce")), plan={"london": 30})
    first, rest = str(run_conclusion(summarise(run))).split(". ", 1)
    assert "incomplete" in first and numbers(first) == [4, 30] and "none of 4" in rest


@pytest.mark.parametrize(
    ("clips", "word"),
    [
        (checked("ppcc"), "flaws"),
        ([result(n, thinker_fault="wrote Paris" if n < 2 else None) for n in range(4)], "wrong text"),
        (results("ee" + "c" * 60), "errors"),
    ],
)
def test_a_run_with_no_garbled_clip_still_counts_its_other_faults(clips, word):
    first, last = conclusion(clips).split(". ")
    assert "none of" in first and word in last and numbers(last) == [2]


@pytest.mark.parametrize("letters", ["c", "w", "cc", "cw", "wwc"])
def test_imported_clips_blame_no_talker_and_name_no_absent_judge(letters):
    text = conclusion(results(letters, None))
    assert "talker" not in text and "CI judge" not in text
    assert "garbled" in text or letters == "c"


def test_an_uncalibrated_panel_also_gives_the_count_that_its_gates_use():
    assert "2 of them wrong or broken" in conclusion(results("wbdccc"), calibrated=False)


def dead(text, seed):
    raise RuntimeError("engine died")


@pytest.mark.parametrize("flags", [[], ["--threshold", 0.999999, "--by", "language"]])
def test_the_next_command_works_when_pasted_and_concludes_the_same(command, monkeypatch, flags):
    script_judge(monkeypatch, lambda sample: ["Monday"] if sample.order % 3 == 0 else None)
    out = command("run", "london", "--endpoint", GOOD, "--repeats", 6, "--out=-it's a run", *flags)[1]
    program, *arguments = shlex.split(out.splitlines()[-1])
    status, again, _ = command(*arguments, "--json")
    assert (program, status) == ("evalkit", 0) and Path(json.loads(again)["page"]).is_file()
    assert " ".join(out.split()).startswith(json.loads(again)["conclusion"])


def test_the_next_command_of_a_run_of_errors_lists_them(command, monkeypatch):
    script_judge(monkeypatch, lambda sample: None)
    monkeypatch.syspath_prepend(Path(__file__).parent)
    status, out, _ = command("run", "london", "--endpoint", "python:test_run_conclusion:dead", "--repeats", 2)
    listed = command(*shlex.split(out.splitlines()[-1])[1:])
    assert (status, listed[0], listed[1].count("engine died")) == (3, 0, 2)


def test_an_export_to_a_file_counts_its_rows_and_one_to_stdout_is_only_rows(command, monkeypatch):
    script_judge(monkeypatch, lambda sample: ["Monday"] if sample.order % 3 == 0 else None)
    command("run", "london", "--endpoint", GOOD, "--repeats", 6, "--out", "run")
    assert numbers(command("export", "run", "--out", "all.csv")[1]) == [6]
    assert numbers(command("export", "run", "--failing", "--out", "bad.csv")[1]) == [2]
    assert len([json.loads(line) for line in command("export", "run")[1].splitlines()]) == 6
