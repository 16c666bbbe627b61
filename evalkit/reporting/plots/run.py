"""A run's figures as matplotlib plots. Each reads without colour, and says so when it has nothing to show."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from evalkit.records import Result
from evalkit.reporting.html.run_charts import fails_by_verdict, phone_changes, retry_curve
from evalkit.reporting.plots.figure import new_figure
from evalkit.reporting.safe_text import printable
from evalkit.stats.compare import Comparison
from evalkit.stats.listeners import CI_JUDGE
from evalkit.stats.means import ColumnComparison
from evalkit.stats.rates import wilson
from evalkit.stats.summary import Summary
from evalkit.stats.trials import Tally, select_trials, worst_first
from evalkit.wording import NOTHING, percent

MAX_ROWS = 20
LONGEST_LABEL = 40
HEIGHT_IN = 3.6
ROW_IN = 0.3
MARGINS_IN = 1.2
HATCHES = ("", "//", "..")


def rates_plot(summary: Summary, results: Sequence[Result]) -> Figure:
    rows = [(f"panel: {rate}", count) for rate, count in summary.rates.items()]
    rows += [(f"{name} alone", record.reported) for name, record in summary.listeners.items()]
    return _intervals("Failure rate by judge", rows)


def cases_plot(summary: Summary, results: Sequence[Result]) -> Figure:
    cases = summary.rates[summary.default_rate].cases
    worst = sorted(cases, key=worst_first)[:MAX_ROWS]
    which = f"the worst {len(worst)} of {len(cases):,} cases" if len(worst) < len(cases) else "case"
    title = f"{summary.default_rate.capitalize()} rate by {which}"
    return _intervals(title, [(case.case, case) for case in worst])


def flaws_plot(summary: Summary, results: Sequence[Result]) -> Figure:
    unchecked = Tally(0, 0, None, None, None)
    rows = [
        (kind, Tally(**vars(wilson(count.flawed, count.checked))) if count.checked else unchecked)
        for kind, count in summary.flaws.kinds.items()
    ]
    return _intervals("Flaws, in the clips that were checked for each", rows)


def listeners_plot(summary: Summary, results: Sequence[Result]) -> Figure:
    figure, axes = _axes("What each listener fails, by the panel's verdict")
    if not summary.listeners:
        return _empty(figure, "No listener heard a clip.")
    trials = select_trials(results).results
    width = 0.8 / len(summary.listeners)
    for number, name in enumerate(summary.listeners):
        by_verdict = fails_by_verdict(trials, name)
        counts = by_verdict.values()
        places = np.arange(len(counts)) - 0.4 + (number + 0.5) * width
        shares = [failed / heard if heard else 0 for failed, heard in counts]
        hatch = HATCHES[number % len(HATCHES)]
        bars = axes.bar(places, shares, width, label=name, hatch=hatch, edgecolor="white")
        axes.bar_label(bars, [f"{n}/{of}" if of else NOTHING for n, of in counts], fontsize="small")
    axes.set_xticks(range(len(by_verdict)), list(by_verdict))
    axes.set(ylabel="clips failed", ylim=(0, 1.08))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside right center", frameon=False)
    return figure


def phonemes_plot(summary: Summary, results: Sequence[Result]) -> Figure:
    changes = [c for c in phone_changes(select_trials(results).results) if c.garbled][:MAX_ROWS]
    names = [f"{change.expected or '∅'} → {change.heard or '∅'}" for change in changes]
    figure, axes = _rows("Commonest phoneme changes in failing clips", names)
    if not changes:
        return _empty(figure, "No failing clip has a changed phoneme.")
    axes.barh(range(len(changes)), [change.garbled for change in changes])
    axes.set(xlabel="times", ylabel="expected → heard")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def retry_plot(summary: Summary, results: Sequence[Result]) -> Figure:
    test, on = summary.retry_test, summary.default_rate
    figure, axes = _axes(f"How often a {test.concurrent}-concurrent, {test.attempts}-attempt test passes")
    for same_seeds, style, label in ((False, "-", "new seeds"), (True, ":", "reused seeds")):
        rates, passes = zip(*retry_curve(test, same_seeds=same_seeds), strict=True)
        axes.plot(rates, passes, style, color="grey", label=f"retries with {label}")
    for name, marker, label in ((on, "o", f"this run, {on}"), (CI_JUDGE, "x", "under the CI judge")):
        if outlook := summary.retry.get(name):
            legend = f"{label}: passes {percent(outlook.test_pass)}"
            axes.plot(outlook.rate, outlook.test_pass, marker, markersize=9, label=legend, clip_on=False)
            if name == on and outlook.rate_interval:
                axes.axvspan(*outlook.rate_interval, alpha=0.15, label="its 95% interval")
    axes.set(xlabel="failure rate", ylabel="nights that pass", xlim=(0, 1))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    return figure


def latency_plot(summary: Summary, results: Sequence[Result]) -> Figure:
    figure, axes = _axes("Latency in send order")
    samples = [result.sample for result in results if result.sample.error is None]
    for field, marker, label in (("first_audio_s", ".", "first audio"), ("total_s", "x", "whole reply")):
        if timed := [(s.order, seconds) for s in samples if (seconds := getattr(s, field)) is not None]:
            axes.plot(*zip(*timed, strict=True), marker, label=label)
    if not axes.lines:
        return _empty(figure, "No sample was timed.")
    axes.set(xlabel="request", ylabel="seconds", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right center", frameon=False)
    return figure


def comparison_plot(comparison: Comparison | ColumnComparison) -> Figure:
    if isinstance(comparison, ColumnComparison):
        figure, axes = _rows("Mean, with its 95% interval", [_short(arm.name) for arm in comparison.arms])
        _dots(axes, [(arm.mean, arm.low, arm.high) for arm in comparison.arms])
        axes.set_xlabel(printable(comparison.on), parse_math=False)
        return figure
    title = f"{(comparison.on or 'failure').capitalize()} rate"
    return _intervals(title, [(arm.name, arm) for arm in comparison.arms])


PLOTS: dict[str, Callable[[Summary, Sequence[Result]], Figure]] = {
    "rates": rates_plot,
    "cases": cases_plot,
    "flaws": flaws_plot,
    "listeners": listeners_plot,
    "phonemes": phonemes_plot,
    "retry": retry_plot,
    "latency": latency_plot,
}


def _intervals(title: str, rows: Sequence[tuple[str, Tally]]) -> Figure:
    """Draw a dot for each rate, on the line of its interval."""
    figure, axes = _rows(title, [f"{_short(name)}  {count.failures}/{count.trials}" for name, count in rows])
    if not any(count.trials for _, count in rows):
        return _empty(figure, "There is nothing to count.")
    _dots(axes, [(count.rate, count.low, count.high) for _, count in rows])
    axes.set(xlabel="share of trials, with its 95% interval", xlim=(0, min(axes.get_xlim()[1], 1)))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _dots(axes: Axes, rows: Sequence[tuple[float | None, float | None, float | None]]) -> None:
    for place, (value, low, high) in enumerate(rows):
        if low is not None and high is not None:
            axes.hlines(place, low, high, color="grey")
        if value is not None:
            axes.plot(value, place, "o", color="C0", clip_on=False)


def _short(name: str) -> str:
    """Keep the end of a long name, which is where paths differ."""
    return printable(name if len(name) <= LONGEST_LABEL else f"…{name[-LONGEST_LABEL:]}")


def _rows(title: str, labels: Sequence[str]) -> tuple[Figure, Axes]:
    """Make axes with a row for each label, from the top down. A dollar sign does not start a formula."""
    figure, axes = _axes(title, MARGINS_IN + ROW_IN * len(labels))
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set_ylim(max(len(labels), 1) - 0.5, -0.5)
    return figure, axes


def _axes(title: str, height_in: float = HEIGHT_IN) -> tuple[Figure, Axes]:
    figure = new_figure(height_in)
    axes = figure.add_subplot(title=title)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _empty(figure: Figure, why: str) -> Figure:
    (axes,) = figure.axes
    axes.set_axis_off()
    axes.text(0.5, 0.5, why, ha="center", va="center", transform=axes.transAxes)
    return figure
