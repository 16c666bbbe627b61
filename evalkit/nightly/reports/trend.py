"""A configuration's nights and its baseline, as lines of text."""

from collections.abc import Sequence
from pathlib import Path

from evalkit.nightly.history import Baseline, Night
from evalkit.nightly.reports.wording import (
    SOURCES,
    again_sentences,
    builds_phrase,
    configuration,
    fraction,
    outcome_phrase,
)
from evalkit.nightly.results import AudioState, DecidedAgain, NewValue, Trend, TrendNight, TrendShift
from evalkit.reporting.commands import command
from evalkit.wording import NOTHING, count_of, percent, span

JUDGE_SETTINGS = ("panel", "calibration")
BASELINE_SETTINGS = ("suite", "build", "model", "server version", "voice", *JUDGE_SETTINGS)
LOST_AUDIO = {AudioState.PRUNED: "audio pruned", AudioState.GONE: "run folder gone"}
BAR_WIDTH = 20
MIN_FULL_BAR = 0.1
"""A full bar is the highest rate shown, or this if that is higher."""


def latest_sentence(trend: Trend) -> str:
    night = trend.nights[-1]
    count = night.count
    found = f"{fraction(count.failures, count.trials)} {trend.rate}" if count else "not counted"
    return f"{outcome_phrase(night.outcome).capitalize()} on the latest night, {night.id}: {found}."


def shift_sentence(shift: TrendShift, rate: str) -> str:
    verb = "rose" if shift.after.rate > shift.before.rate else "fell"
    return (
        f"The {rate} rate {verb} from {percent(shift.before.rate)} to {percent(shift.after.rate)}, "
        f"beginning on night {shift.night} (p = {shift.p_value:.2g}){builds_phrase(shift.builds)}."
    )


def steady_sentence(trend: Trend) -> str:
    counted = count_of(sum(night.count is not None for night in trend.nights), "night")
    return f"No shift in the {trend.rate} rate stands out from chance over {counted}."


def shift_sentences(trend: Trend) -> list[str]:
    sentences = [
        shift_sentence(shift, trend.rate)
        + f" Changed: {_changes(shift.new_values)}." * bool(shift.new_values)
        for shift in trend.shifts
    ]
    return sentences or [steady_sentence(trend)]


def remarks_on(night: TrendNight, trend: Trend) -> list[str]:
    """All but its changed settings."""
    shifted = any(shift.night == night.id for shift in trend.shifts)
    return [
        *["baseline"] * night.baseline,
        *["shift begins"] * shifted,
        *[f"build {night.build}"] * bool(night.build),
        *(_again_remark(one, trend.rate) for one in trend.decided_again if one.night == night.id),
    ]


def report_command(night: TrendNight, trend: Trend) -> str | None:
    """For a night whose verdicts can be shown."""
    if not (night.judged and night.run) or night.audio is AudioState.GONE:
        return None
    return command("evalkit", "report", Path(trend.history, night.run))


def trend_rows(trend: Trend) -> list[list[str]]:
    """A header, then one row per night."""
    full = max([MIN_FULL_BAR, *(night.count.rate for night in trend.nights if night.count)])
    rows = [["night", trend.rate, "95% interval", "trend", "outcome", "run", "remarks"]]
    for night in trend.nights:
        figures = [NOTHING, NOTHING, ""]
        if count := night.count:
            bar = "#" * round(BAR_WIDTH * count.rate / full)
            figures = [fraction(count.failures, count.trials), span(count.low, count.high), bar]
        remarks = remarks_on(night, trend)
        remarks += [LOST_AUDIO[night.audio]] if night.audio in LOST_AUDIO else []
        remarks += [f"changed: {_changes(night.new_values)}"] * bool(night.new_values)
        outcome = outcome_phrase(night.outcome)
        rows.append([night.id, *figures, outcome, night.run or NOTHING, "; ".join(remarks)])
    return rows


def trend_text(trend: Trend) -> str:
    rows = trend_rows(trend)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    sentences = [latest_sentence(trend), *shift_sentences(trend), *again_sentences(trend.decided_again)]
    commands = [line for night in trend.nights if (line := report_command(night, trend))]
    listen = [f"\nTo listen to a night, report its run, as in: {line}" for line in commands[-1:]]
    return "\n".join([*sentences, "", f"Nights with {configuration(trend.tags)}:", *table, *listen, ""])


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


def _changes(values: Sequence[NewValue]) -> str:
    return ", ".join(f"{one.setting} from {one.before} to {one.after}" for one in values)
