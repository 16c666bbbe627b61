"""A run's summary in the terminal: its order, its length, and what stays in view without --details."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from judged_runs import NO_VOICE, checked, heard, london, result, results, run_of
from nights import Nights, clips
from scipy.stats import binom

from evalkit.gates import Gate, Status
from evalkit.nightly.reports.night import night_document
from evalkit.options import Gating
from evalkit.records import ListenerCall, WordVerdict
from evalkit.reporting.results.summary import next_command, summary_document
from evalkit.reporting.terminal.render import as_text
from evalkit.wording import percent, rough_percent
from evalkit.workflows.summary import summarise


def screen(run, width=100, details=False, by=None, **limits):
    summary = summarise(run, Gating(**limits), by=by)
    return as_text(summary_document(summary).followed_by(next_command(summary)), width, details=details)


def flat(text):
    return " ".join(text.split())


def labels(text):
    body = text.partition("\n\n")[2]
    return [label for line in body.splitlines() if (label := line[:10].strip())]


def test_the_london_run_has_its_parts_in_order_and_no_others():
    text = screen(run_of(london()), max_garbled=0.1)
    assert labels(text) == ["FAILED", "Garbled", "CI judge", "Next"]
    for clip in summarise(run_of(london())).failing:
        assert f"{clip.id} {clip.verdict} {clip.reason}" in flat(text)
    assert re.search(r"1 false alarm.*london-004.*Longan", text)
    assert text.splitlines()[-1].strip() == "evalkit report reports/run"


def test_a_clean_run_has_only_its_conclusion_and_the_next_command():
    assert labels(screen(run_of(results("c" * 30)))) == ["Next"]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 25), st.integers(0, 12), st.integers(0, 12), st.integers(80, 140), st.integers(1, 30))
def test_a_usual_summary_fits_twenty_lines_and_names_ten_failures(caught, missed, alarms, width, words):
    kinds = [("wrong", "Monday")] * caught + [("degraded", "London")] * missed
    kinds += [("correct", f"Longan {n}") for n in range(alarms)] + [("correct", "London")] * 5
    clips = [heard(n, verdict, ci, ci, "l", "a reason " * words) for n, (verdict, ci) in enumerate(kinds)]
    text = screen(run_of(clips), width, max_garbled=0.1)
    lines = text.splitlines()
    assert len(lines) <= 20 and max(map(len, lines)) <= width
    garbled = re.split(r"^(?:CI judge|Next)", text.partition("\n\n")[2], flags=re.MULTILINE)[0]
    assert len(set(re.findall(r"london-\d+", garbled))) == min(caught + missed, 10)
    assert ("false alarm" in text, " miss" in text) == (alarms > 0, missed > 0)


@pytest.mark.parametrize("values", [2, 5, 10, 14])
def test_slices_fit_twenty_lines_with_the_worst_in_view(values):
    cases = [london(f"case-{n}") for n in range(1, values)]
    run = run_of(*cases, results("wwwc" * 5, "worst"))
    text = screen(run, by="case", max_garbled=0.1)
    assert len(text.splitlines()) <= 20 and re.search(r"worst +15/20", text)
    assert len(re.findall(r"case-\d+ +8/30", screen(run, by="case", details=True))) >= values - 1


def test_a_troubled_run_fits_twenty_lines_and_counts_every_trouble():
    wrong_text = [result(n, case="capital", thinker_fault='wrote "Paris"') for n in range(4)]
    errors = [result(n, "error", case="c", sample={"error": f"HTTP 50{n % 2}"}) for n in range(3)]
    run = run_of(london("a"), london("b"), checked("ppcc", "c"), errors, wrong_text, results("w" * 5, "mute"))
    text = screen(run, max_garbled=0.1)
    assert len(text.splitlines()) <= 20
    assert {"FAILED", "CI judge", "Dead", "Flawed", "Thinker", "Errors"} <= set(labels(text))
    assert len(set(re.findall(r"\w+-\d{3}", text.partition("CI judge  ")[0]))) == 10
    assert all(part in text for part in ("Longan", "pause 2", "Paris", "HTTP 500"))
    assert all(part in screen(run, details=True) for part in ("HTTP 501", "3.0 s of <silence>"))


def test_the_details_tell_the_london_run_in_full():
    brief, whole = (flat(screen(run_of(london()), details=details)) for details in (False, True))
    for expected in (
        "small on cpu",
        "4/30 = 13.3%",
        "5.3% to 29.7%",
        "8/30 = 26.7%",
        "9/30 = 30.0% by the chat rule (an estimate): 4 wrong or broken, 4 degraded, 1 false alarm",
        "90.8%",
        f"{binom.cdf(11, 40, 8 / 30):.1%}",
        f"{binom.cdf(11, 40, 9 / 30):.1%} under the CI judge",
        "london-003, london-014",
        "ja 1, ko 1",
        "m a5 n d a5 n",
    ):
        assert expected in whole and expected not in brief
    assert "uncalibrated" not in whole and whole.endswith("evalkit report reports/run")


def test_the_details_list_every_garbled_clip():
    text = screen(run_of(results("w" * 25 + "c")), details=True)
    assert all(f"london-{number:03}" in text for number in range(25))


def test_an_exact_ci_judge_is_no_estimate():
    assert "estimate" not in screen(run_of(london(), ci_exact=True), details=True)


def test_the_details_have_the_ci_judges_rate_under_each_language_setting():
    clips = [
        result(n, calls=(ListenerCall("ci", "", True),), ci_passes={"forced": n > 0, "detected": n > 2})
        for n in range(8)
    ]
    assert re.search(r"12.5% [^%]*forced.*37.5% [^%]*detected", flat(screen(run_of(clips), details=True)))


@pytest.mark.parametrize("samples", [london(), results("ee"), []])
def test_every_summary_says_when_the_panel_is_uncalibrated(samples):
    assert "is uncalibrated" in screen(run_of(samples, calibrated=False))


@pytest.mark.parametrize("width", [80, 100])
def test_a_large_troubled_run_keeps_every_trouble_in_view(width):
    errors = [result(n, "error", case="down", sample={"error": f"timeout {n} " * 30}) for n in range(30)]
    cases = [london(f"case-{n}") for n in range(38)]
    text = screen(run_of(*cases, results("w" * 30, "mute"), errors, checked("pv", "x")), width, max_wrong=0.5)
    assert labels(text) == [
        "UNDECIDED",
        "Garbled",
        "CI judge",
        "Dead",
        "Flawed",
        "Unchecked",
        "Errors",
        "Next",
    ]
    assert len(text.splitlines()) <= 20 and max(map(len, text.splitlines())) <= width
    assert all(
        part in flat(text) for part in ("incomplete", "mute (always wrong)", "garbled 334 of", NO_VOICE)
    )


def test_what_the_user_asked_for_stays_in_view():
    run = run_of(results("wwwc", "a", language="de"), results("cccc", "b"))
    text = screen(run, by="language", max_wrong=0.5, max_errors=0.5)
    assert re.search(r"PASSED .* 3/8", text) and re.search(r"de +3/4", text)
    assert text.endswith("evalkit report reports/run --by language --max-errors 0.5")


def test_model_text_is_neither_markup_nor_terminal_control():
    run = run_of([heard(0, "wrong", "[/bold]", ":smile:", "\x1b[2Ja\nb", "heard [red]")])
    text = screen(run, details=True)
    assert all(part in text for part in ("[/bold]", ":smile:", "[red]", "[2Ja b"))
    assert "\x1b" not in text


def test_a_long_reading_is_cropped_around_the_fault():
    sentence = "and so on " * 30 + "{} " + "to the end " * 10
    calls = (ListenerCall("ci", sentence.format("box"), True),)
    run = run_of([result(0, "wrong", text=sentence.format("fox"), named_words=("fox",), calls=calls)])
    assert "on box to" in flat(screen(run))
    assert "on fox to" in screen(run, details=True)


def test_a_missing_file_is_named():
    missing = result(7, "error", case=None, sample={"error": "clips/gone.wav does not exist"})
    assert "clip-007: clips/gone.wav does not exist" in screen(run_of(results("cc", None), [missing]))


def test_seeds_that_do_nothing():
    run = run_of(results("c" * 30, audio_sha256="x"))
    text = screen(run, max_wrong=0.5)
    assert labels(text)[:2] == ["FAILED", "Warning"] and "likely" not in text
    assert "retrying" not in screen(run, details=True)


def test_a_listener_that_abstains_says_why():
    calls = (ListenerCall("phonemes", "", None, "English only"),)
    assert "phonemes on 1 clip (English only)" in screen(run_of([result(0, calls=calls)]), details=True)


@pytest.mark.parametrize(("share", "text"), [(0, "0%"), (0.0002, "0.02%"), (0.9996, ">99.9%"), (1, "100%")])
def test_a_share_is_not_rounded_to_certainty(share, text):
    assert percent(share) == rough_percent(share) == text


@pytest.mark.parametrize("width", [60, 80])
@pytest.mark.parametrize("measures", [0, 16])
def test_long_ids_and_many_gates_fit_twenty_lines_with_a_failed_gate_in_view(width, measures):
    summary = summarise(run_of(london("a-very-long-name-" * 6)), Gating(max_wrong=0.5, max_garbled=0.1))
    passed = [Gate(f"measure {number}", Status.PASSED) for number in range(measures)]
    document = summary_document(replace(summary, gates=(*passed, *summary.gates)))
    text = as_text(document.followed_by(next_command(summary)), width)
    assert len(text.splitlines()) <= 20 and max(map(len, text.splitlines())) <= width
    assert {"FAILED", "Garbled", "Next"} <= {line[:10].strip() for line in text.splitlines()}
    assert ("PASSED" in text.partition("--details shows")[2]) == bool(measures)


@pytest.mark.parametrize("width", [80, 100, 140])
def test_a_troubled_night_fits_twenty_lines_and_its_details_have_the_rest(tmp_path, width):
    nights = Nights(tmp_path, build="old")
    cases = [f"case-{number}" for number in range(12)]
    nights.pin(*(clips(1, trials=30, case=case) for case in [*cases, "gone"]))
    nights.config = replace(nights.config, build="new")
    changed = {"settings": {f"setting {number}": "x" for number in range(9)}, "endpoint": "http://new:8091"}
    report = nights.add(*(clips(25, trials=30, case=case) for case in cases), london("new"), meta=changed)
    failed = [gate.name for gate in report.gates if not gate.passed]
    text, whole = (as_text(night_document(report), width, details=details) for details in (False, True))
    assert len(text.splitlines()) <= 20 and len(failed) > 12 and report.notes
    assert text.startswith(report.headline) and text.endswith(report.bisect_command)
    assert failed[0] in text and str(len(failed) - text.count("FAILED")) in text and "setting 0" in text
    assert len(set(re.findall(r"\b(?:case-\d+|new)-\d{3}", text.partition("CI judge")[0]))) == 10
    assert all(part in flat(whole) for part in (*failed, *report.notes, "setting 8"))


def troubled_run(name="case"):
    """A run with nearly every kind of trouble, in many cases."""
    errors = [result(n, "error", case="down", sample={"error": f"timeout {n} " * 30}) for n in range(30)]
    guessed = WordVerdict("Niamh", 0.1, guessed=True)
    odd = [
        result(0, case="odd", thinker_fault='wrote "Paris"', words=(guessed,), warnings=("a click",)),
        heard(1, "degraded", "London", "London", "l", "l became w", case="odd"),
    ]
    cases = [london(f"{name}-{n}") for n in range(12)]
    same = results("ccc", "same", audio_sha256="x")
    return run_of(*cases, results("w" * 30, "mute"), errors, odd, same, checked("pv", "x"), calibrated=False)


@pytest.mark.parametrize("width", [80, 100, 140])
@pytest.mark.parametrize("name", ["case", "a-case-with-a-much-longer-name"])
@pytest.mark.parametrize("limits", [{}, {"max_wrong": 0.5}, {"max_wrong": 0.1, "max_flawed": 0.5}])
def test_a_troubled_and_sliced_run_fits_twenty_lines_and_names_what_it_leaves_out(width, name, limits):
    run = troubled_run(name)
    text, whole = (screen(run, width, details, by="case", **limits) for details in (False, True))
    summary = summarise(run, Gating(**limits), by="case")
    assert len(text.splitlines()) <= 20 and max(map(len, text.splitlines())) <= width
    assert text.startswith(whole.partition("\n\n")[0])
    assert all(f"{gate.status.upper()} {gate.name}" in flat(text) for gate in summary.gates)
    garbled = re.search(r"^Garbled.*\n( .*\n)*", text, flags=re.MULTILINE)[0]
    assert sum(clip.id in re.sub(r"\s", "", garbled) for clip in summary.failing) == 10
    assert "mute" in text.partition("\nSlices")[2] and text.endswith("evalkit report reports/run --by case")
    for label in ("Warning", "CI judge", "Dead", "Flawed", "Unchecked", "Thinker", "Errors", "Warned"):
        assert label in labels(whole)
        left_out = flat(text.partition("--details shows")[2])
        assert f"\n{label}" in text or label in left_out or (width == 80 and "…" in left_out)
