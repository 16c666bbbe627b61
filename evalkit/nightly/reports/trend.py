"""A configuration's nights and its baseline, as lines of text."""

from collections.abc import Sequence

from evalkit.nightly.history import Baseline, Night
from evalkit.nightly.reports.wording import (
    SOURCES,
    again_sentences,
    builds_phrase,
    configuration,
    fraction,
    outcome_phrase,
)
from evalkit.nightly.results import DecidedAgain, Trend, TrendNight
from evalkit.wording import NOTHING, count_of, percent, some_of, span

JUDGE_SETTINGS = ("panel", "calibration")
BASELINE_SETTINGS = ("suite", "build", "model", "server version", "voice", *JUDGE_SETTINGS)
BAR_COLUMN = 3
"""The index of the bar among the columns of `trend_rows`."""
BAR_WIDTH = 20
MIN_FULL_BAR = 0.1
"""A full bar is the highest rate shown, or this if that is higher."""


def shift_sentences(trend: Trend) -> list[str]:
    changes = {night.id: night.changes for night in trend.nights}
    sentences = []
    for shift in trend.shifts:
        verb = "rose" if shift.after.rate > shift.before.rate else "fell"
        changed = f" Changed that night: {some_of(changes[shift.night])}." if changes[shift.night] else ""
        sentences.append(
            f"The {trend.rate} rate {verb} from {percent(shift.before.rate)} to {percent(shift.after.rate)}, "
            f"beginning on night {shift.night} (p = {shift.p_value:.2g})"
            f"{builds_phrase(shift.builds)}.{changed}"
        )
    counted = count_of(sum(night.count is not None for night in trend.nights), "night")
    return sentences or [f"No shift in the {trend.rate} rate stands out from chance over {counted}."]


def trend_rows(trend: Trend) -> list[list[str]]:
    """A header, then one row per night."""
    full = max([MIN_FULL_BAR, *(night.count.rate for night in trend.nights if night.count)])
    starts = {shift.night for shift in trend.shifts}
    again = {one.night: _again_remark(one, trend.rate) for one in trend.decided_again}
    rows = [["night", trend.rate, "95% interval", "trend", "outcome", "remarks"]]
    for night in trend.nights:
        figures = [NOTHING, NOTHING, ""]
        if count := night.count:
            bar = "#" * round(BAR_WIDTH * count.rate / full)
            figures = [fraction(count.failures, count.trials), span(count.low, count.high), bar]
        remarks = _remarks(night, night.id in starts, again.get(night.id))
        rows.append([night.id, *figures, outcome_phrase(night.outcome), remarks])
    return rows


def trend_text(trend: Trend) -> str:
    rows = trend_rows(trend)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    sentences = [*shift_sentences(trend), *again_sentences(trend.decided_again)]
    return "\n".join([*sentences, "", f"Nights with {configuration(trend.tags)}:", *table, ""])


def baseline_text(baseline: Baseline, again: Sequence[Night] = ()) -> str:
    """`again` holds the pinned nights that a later judge has decided again."""
    lines = [f"The baseline for {configuration(baseline.tags)}, pinned at {baseline.pinned_at}:"]
    lines += _baseline_lines(baseline.nights, BASELINE_SETTINGS)
    if again:
        lines += ["As the latest night's judge decides it:", *_baseline_lines(again, JUDGE_SETTINGS)]
    return "\n".join([*lines, ""])


def _baseline_lines(nights: Sequence[Night], settings: Sequence[str]) -> list[str]:
    cases = [case for night in nights for case in night.cases.values()]
    trials, setup = sum(case.trials for case in cases), nights[-1].setup
    flawed, checked = sum(case.flawed or 0 for case in cases), sum(case.checked for case in cases)
    return [
        f"  nights: {', '.join(night.id for night in nights)}",
        f"  wrong: {fraction(sum(case.wrong for case in cases), trials)}",
        f"  garbled: {fraction(sum(case.garbled for case in cases), trials)}",
        f"  flawed: {fraction(flawed, checked) if checked else 'not checked'}",
        *(f"  {key}: {setup[key]}" for key in settings if key in setup),
    ]


def _again_remark(one: DecidedAgain, rate: str) -> str:
    if one.source is None:
        return f"not decided again: {one.reason}"
    trials = one.before.checked if rate == "flawed" else one.before.trials
    before = f"{getattr(one.before, rate)}/{trials}" if trials else "not checked"
    return f"decided again {SOURCES[one.source]}, was {before}"


def _remarks(night: TrendNight, shifted: bool, again: str | None) -> str:
    changed = [f"changed: {some_of(night.changes)}"] if night.changes else []
    marks = ["baseline"] * night.baseline + ["shift begins"] * shifted
    build = [f"build {night.build}"] if night.build else []
    return "; ".join(marks + build + changed + ([again] if again else []))
