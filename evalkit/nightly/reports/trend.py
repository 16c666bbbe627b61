"""A configuration's nights and its baseline, as lines of text."""

from evalkit.nightly.history import Baseline, Tags
from evalkit.nightly.reports.wording import TITLES, configuration, fraction
from evalkit.nightly.results import Trend, TrendNight
from evalkit.wording import NOTHING, count_of, percent, some_of, span

BASELINE_SETTINGS = ("suite", "model", "server version", "voice", "panel", "calibration")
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
            f"beginning on night {shift.night} (p = {shift.p_value:.2g}).{changed}"
        )
    counted = count_of(sum(night.count is not None for night in trend.nights), "night")
    return sentences or [f"No shift in the {trend.rate} rate stands out from chance over {counted}."]


def trend_rows(trend: Trend) -> list[list[str]]:
    """A header, then one row per night."""
    full = max([MIN_FULL_BAR, *(night.count.rate for night in trend.nights if night.count)])
    starts = {shift.night for shift in trend.shifts}
    rows = [["night", trend.rate, "95% interval", "trend", "outcome", "remarks"]]
    for night in trend.nights:
        figures = [NOTHING, NOTHING, ""]
        if count := night.count:
            bar = "#" * round(BAR_WIDTH * count.rate / full)
            figures = [fraction(count.failures, count.trials), span(count.low, count.high), bar]
        outcome = TITLES.get(night.outcome or "", night.outcome or NOTHING).lower()
        rows.append([night.id, *figures, outcome, _remarks(night, night.id in starts)])
    return rows


def trend_text(trend: Trend) -> str:
    rows = trend_rows(trend)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*shift_sentences(trend), "", f"Nights with {configuration(trend.tags)}:", *table, ""])


def baseline_text(baseline: Baseline | None, tags: Tags) -> str:
    if baseline is None:
        return f"No baseline is pinned for {configuration(tags)}. Pin one with --pin NIGHT or --pin-last N.\n"
    cases = [case for night in baseline.nights for case in night.cases.values()]
    trials, setup = sum(case.trials for case in cases), baseline.nights[-1].setup
    lines = [
        f"The baseline for {configuration(tags)}, pinned at {baseline.pinned_at}:",
        f"  nights: {', '.join(night.id for night in baseline.nights)}",
        f"  wrong: {fraction(sum(case.wrong for case in cases), trials)}",
        f"  garbled: {fraction(sum(case.garbled for case in cases), trials)}",
        *(f"  {key}: {setup[key]}" for key in BASELINE_SETTINGS if key in setup),
    ]
    return "\n".join([*lines, ""])


def _remarks(night: TrendNight, shifted: bool) -> str:
    changed = [f"changed: {some_of(night.changes)}"] if night.changes else []
    return "; ".join(["baseline"] * night.baseline + ["shift begins"] * shifted + changed)
