import subprocess
import sys
from pathlib import Path

import pytest
from judged_runs import london, result, results, run_of
from matplotlib.figure import Figure

from evalkit import InputError, Report
from evalkit.records import WordVerdict
from evalkit.reporting.plots.run import PLOTS

STORED = Path(__file__).parents[2] / "stored" / "format-1" / "run"


def axes_of(kind, *groups):
    figure = Report(run_of(*groups)).plot(kind)
    assert isinstance(figure, Figure)
    return figure.axes[0]


def labels(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def test_rates_are_drawn_where_the_summary_puts_them():
    axes = axes_of("rates", london())
    assert labels(axes)[:4] == [
        "panel: wrong  4/30",
        "panel: garbled  8/30",
        "panel: flawed  0/30",
        "ci alone  9/30",
    ]
    assert [line.get_xdata()[0] for line in axes.lines[:4]] == pytest.approx([4 / 30, 8 / 30, 0, 9 / 30])
    assert axes.collections[0].get_segments()[0][:, 0] == pytest.approx([0.053, 0.297], abs=1e-3)


def test_the_worst_cases_come_first_and_a_name_is_no_formula():
    axes = axes_of("cases", *(results("cc", f"case-{n}") for n in range(30)), results("ww", r"$\nosuch$"))
    assert (labels(axes)[0], len(labels(axes))) == (r"$\nosuch$  2/2", 20)
    assert "worst 20 of 31" in axes.get_title()
    assert axes.figure._repr_png_().startswith(b"\x89PNG")


def test_listeners_are_set_against_verdicts():
    ci, forced, _ = axes_of("listeners", london()).containers
    assert list(ci.datavalues) == pytest.approx([1 / 22, 1, 1])
    assert list(forced.datavalues) == [0, 0, 1]


def test_the_retry_curve_marks_this_run():
    (mark,) = [line for line in axes_of("retry", london()).lines if "this run" in line.get_label()]
    assert mark.get_xydata()[0] == pytest.approx([8 / 30, 0.908], abs=1e-3)


def test_phoneme_changes_are_counted_in_failing_clips():
    words = (WordVerdict("lot", 0.9, 0, 1, tuple("lɑt"), tuple("wɑt")),)
    rows = [result(n, verdict, words=words) for n, verdict in enumerate(["degraded", "wrong", "correct"])]
    axes = axes_of("phonemes", rows)
    assert (labels(axes), list(axes.containers[0].datavalues)) == (["l → w"], [2])


def test_latency_leaves_out_errors():
    first, whole = axes_of("latency", results("cec", first_audio_s=0.1, total_s=0.5)).lines
    assert (first.get_xydata().tolist(), list(whole.get_ydata())) == ([[0, 0.1], [2, 0.1]], [0.5, 0.5])


@pytest.mark.parametrize("kind", sorted(PLOTS.keys() - {"retry"}))
def test_a_run_of_errors_gets_a_sentence(kind):
    axes = axes_of(kind, results("ee"))
    assert (axes.axison, len(axes.texts)) == (False, 1)


def test_an_unknown_plot_names_the_others():
    with pytest.raises(InputError, match="rates, cases"):
        axes_of("pie", london())


@pytest.mark.process
def test_a_stored_run_is_drawn_without_pyplot_or_torch():
    program = (
        "import sys, evalkit; assert evalkit.load(sys.argv[1]).plot()._repr_png_();"
        "assert not {'matplotlib.pyplot', 'torch', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, STORED], check=True)
