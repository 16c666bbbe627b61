import pytest
from judged_runs import heard, london, result, results, run_of
from scipy.stats import binom

from evalkit.options import Gating
from evalkit.records import ListenerCall
from evalkit.reporting.results.summary import summary_document
from evalkit.reporting.terminal.render import as_text, terminal_lines
from evalkit.wording import percent
from evalkit.workflows.summary import summarise


def screen(run, width=100, **limits):
    return as_text(summary_document(summarise(run, Gating(**limits))), width)


def test_the_london_run_is_told_in_full():
    text = " ".join(screen(run_of(london())).split())
    for expected in (
        "reports/run",
        "small on cpu",
        "4/30 = 13.3% 95% interval 5.3% to 29.7%",
        "8/30 = 26.7%",
        "9/30 = 30.0% by the chat rule (an estimate): 4 wrong, 4 degraded, 1 judge error",
        "disagreement with the panel",
        "5-concurrent, 10-attempt test passes 90.8%",
        f"29 of 40 without retries passes {binom.cdf(11, 40, 8 / 30):.1%}",
        f"and {binom.cdf(11, 40, 9 / 30):.1%} under the CI judge",
        "2 worth a listen: london-003, london-014",
        "Language other language",
        "tone tags: not measurable",
        "8 of 8 clips",
        "m a5 n d a5 n",
    ):
        assert expected in text
    assert "uncalibrated" not in text


def test_an_exact_ci_judge_is_no_estimate():
    assert "estimate" not in screen(run_of(london(), ci_exact=True))


@pytest.mark.parametrize("width", [80, 100])
def test_the_ci_judges_two_rates_share_a_line(width):
    clips = [
        result(n, calls=(ListenerCall("ci", "", True),), ci_passes={"forced": n > 0, "detected": n > 2})
        for n in range(8)
    ]
    (line,) = (line for line in screen(run_of(clips), width).splitlines() if "one-word test" in line)
    assert "forced 12.5%" in line and "detected 37.5%" in line and line.endswith(")")


@pytest.mark.parametrize("samples", [london(), results("ee"), []])
def test_every_summary_says_when_the_panel_is_uncalibrated(samples):
    assert "is uncalibrated" in screen(run_of(samples, calibrated=False))


@pytest.mark.parametrize(("width", "height"), [(100, 42), (80, 48)])
def test_a_large_troubled_run_fits_the_screen(width, height):
    errors = [result(n, "error", case="down", sample={"error": f"timeout {n} " * 30}) for n in range(30)]
    run = run_of(
        *(london(f"case-{n}") for n in range(38)), results("w" * 30, "mute"), errors, calibrated=False
    )
    lines = terminal_lines(summary_document(summarise(run, Gating(max_wrong=0.5))), width)
    assert len(lines) <= height
    assert max(line.cell_len for line in lines) <= width
    text = screen(run, width)
    assert "mute (always wrong)" in text
    assert "of 334 clips" in text
    assert "evalkit export reports/run" in text


def test_model_text_is_neither_markup_nor_terminal_control():
    text = screen(run_of([heard(0, "wrong", "[/bold]", ":smile:", "\x1b[2Ja\nb", "heard [red]")]))
    assert all(part in text for part in ("[/bold]", ":smile:", "[red]", "[2Ja b"))
    assert "\x1b" not in text


def test_a_long_reading_is_cropped_around_the_fault():
    sentence = "and so on " * 30 + "{} " + "to the end " * 10
    calls = (ListenerCall("forced", sentence.format("box"), False),)
    clip = result(0, "wrong", text=sentence.format("fox"), named_words=("fox",), calls=calls)
    assert all(f"on {word} to" in screen(run_of([clip])) for word in ("fox", "box"))


def test_a_missing_file_is_named():
    missing = result(7, "error", case=None, sample={"error": "clips/gone.wav does not exist"})
    text = screen(run_of(results("cc", None), [missing]))
    assert "1, excluded from rates: clip-007: clips/gone.wav does not exist" in text
    assert "0/2" in text


def test_seeds_that_do_nothing():
    text = screen(run_of(results("c" * 30, audio_sha256="x")), max_wrong=0.5)
    assert all(part in text for part in ("Warning", "0/30 = 0%  no interval", "FAILED"))
    assert "Retries" not in text


def test_a_listener_that_abstains_says_why():
    calls = (ListenerCall("phonemes", "", None, "English only"),)
    assert "phonemes on 1 clip (English only)" in screen(run_of([result(0, calls=calls)]))


@pytest.mark.parametrize(("share", "text"), [(0, "0%"), (0.0002, "0.02%"), (0.9996, ">99.9%"), (1, "100%")])
def test_a_share_is_not_rounded_to_certainty(share, text):
    assert percent(share) == text
