"""The documents of a configuration's nights and of its baseline."""

from collections.abc import Sequence
from pathlib import Path

from evalkit.links import Link, NightCount, about_run, joined, linked
from evalkit.nightly.changes import UNSET
from evalkit.nightly.history import BUILD, Baseline, Night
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
from evalkit.reporting.document import (
    Blank,
    Blocks,
    Bullets,
    Command,
    Document,
    Drawing,
    Paragraph,
    Section,
    Table,
)
from evalkit.stats.rates import Estimate
from evalkit.wording import NOTHING, count_of, kind_of_rate, percent, span

JUDGE_SETTINGS = ("panel", "calibration")
BASELINE_SETTINGS = ("suite", "build", "model", "server version", "voice", *JUDGE_SETTINGS)
LOST_AUDIO = {AudioState.PRUNED: "audio pruned", AudioState.GONE: "run folder gone"}
BAR_WIDTH = 20
LONGEST_REMARKS = 1_500
MIN_FULL_BAR = 0.1
"""A full bar is the highest rate shown, or this if that is higher."""


def night_count(night: TrendNight, rate: str) -> str:
    if (count := night.count) is None:
        return "not counted"
    return fraction(count.failures, count.trials, Link(kind_of_rate(rate), run=night.id))


def _latest_sentence(trend: Trend) -> str:
    night = trend.nights[-1]
    opening = f"{outcome_phrase(night.outcome).capitalize()} on the latest night, {night.id}: "
    return joined(opening, night_count(night, trend.rate), f" {trend.rate}." if night.count else ".")


def shift_sentence(shift: TrendShift, trend: Trend) -> str:
    def pooled(count: Estimate, ids: Sequence[str]) -> str:
        nights = tuple(
            NightCount(night.id, night.count.failures, night.count.trials)
            for night in trend.nights
            if night.count and night.id in ids
        )
        link = Link(kind_of_rate(trend.rate), nights=nights) if nights and count.failures else None
        return linked(f"{count.failures:,} of {count.trials:,}", link)

    before, after = shift.before, shift.after
    return joined(
        f"The {trend.rate} rate {'rose' if after.rate > before.rate else 'fell'} from {percent(before.rate)} "
        f"to {percent(after.rate)}, beginning on night {shift.night} (p = {shift.p_value:.2g})"
        f"{builds_phrase(shift.builds)}. Each rate is pooled over the nights on its side of the shift: ",
        pooled(before, shift.nights_before),
        " clips before, and ",
        pooled(after, shift.nights_after),
        " after.",
    )


def shift_sentences(trend: Trend) -> list[str]:
    sentences = []
    for shift in trend.shifts:
        changes = changes_at(shift)
        sentences.append(shift_sentence(shift, trend) + f" Changed: {_changes(changes)}." * bool(changes))
    counted = count_of(sum(night.count is not None for night in trend.nights), "night")
    return sentences or [f"No shift in the {trend.rate} rate stands out from chance over {counted}."]


def changes_at(shift: TrendShift) -> list[NewValue]:
    """List what changed since the last night at the old rate, the build first."""
    return [*_new_build(shift.builds.before, shift.builds.after), *shift.new_values]


def changes_by_night(trend: Trend) -> dict[str, list[NewValue]]:
    """List for each night what changed since the last one that counted, the build first."""
    changes, last = {}, None
    for night in trend.nights:
        changes[night.id] = [*(_new_build(last.build, night.build) if last else []), *night.new_values]
        last = night if night.count else last
    return changes


def _new_build(before: str | None, after: str | None) -> list[NewValue]:
    return [] if before == after else [NewValue(BUILD, before or UNSET, after or UNSET)]


def remarks_on(night: TrendNight, trend: Trend) -> list[str]:
    """List what is notable about a night, apart from its changed settings."""
    shifted = any(shift.night == night.id for shift in trend.shifts)
    return [
        *["baseline"] * night.baseline,
        *["shift begins"] * shifted,
        *[f"build {night.build}"] * bool(night.build),
        *(_again_remark(again, trend.rate) for again in trend.decided_again if again.night == night.id),
    ]


def report_command(night: TrendNight, trend: Trend) -> str | None:
    """Return the command that writes a night's report, or None if its verdicts cannot be shown."""
    if not (night.judged and night.run) or night.audio is AudioState.GONE:
        return None
    return command("evalkit", "report", Path(trend.history, night.run))


def nights_table(trend: Trend, last: int = 0) -> Table:
    """Give each night a row, or only the `last` few."""
    full = max([MIN_FULL_BAR, *(night.count.rate for night in trend.nights if night.count)])
    rows = []
    for night in trend.nights[-last:]:
        figures = [NOTHING, NOTHING, ""]
        if count := night.count:
            bar = "#" * round(BAR_WIDTH * count.rate / full)
            figures = [fraction(count.failures, count.trials), span(count.low, count.high), bar]
        remarks = remarks_on(night, trend)
        remarks += [LOST_AUDIO[night.audio]] if night.audio in LOST_AUDIO else []
        remarks += [f"changed: {_changes(night.new_values)}"] * bool(night.new_values)
        outcome = outcome_phrase(night.outcome)
        rows.append([night.id, *figures, outcome, night.run or NOTHING, "; ".join(remarks)])
    header = ["night", trend.rate, "95% interval", "trend", "outcome", "run", "remarks"]
    return Table(header, rows, longest_cell=LONGEST_REMARKS)


def trend_document(trend: Trend, headline: str | None = None) -> Document:
    """Build the history's document. A night's own `headline` replaces the sentence on the latest night."""
    shifts = [Paragraph(sentence, wrap=False) for sentence in shift_sentences(trend)]
    nights: Blocks = [Blank(), Paragraph(f"Nights with {configuration(trend.tags)}:", wrap=False)]
    nights.append(nights_table(trend))
    if commands := [line for night in trend.nights if (line := report_command(night, trend))]:
        nights += [Blank(), Command(commands[-1], "To listen to a night, report its run, as in:")]
    blocks: Blocks = [
        Drawing("chart"),
        *([Drawing("shifts", otherwise=shifts)] if trend.shifts else shifts),
        *(Paragraph(sentence, wrap=False) for sentence in again_sentences(trend.decided_again)),
        Section("Nights", [Drawing("nights", otherwise=nights)], "nights"),
    ]
    opening = about_run(trend.nights[-1].id, headline) if headline else _latest_sentence(trend)
    return Document(opening, blocks, one_line=True)


def baseline_document(baseline: Baseline, decided_again: Sequence[Night] = ()) -> Document:
    """Describe the pinned nights, and also how a later judge has decided them again."""
    nights = count_of(len(baseline.nights), "night")
    conclusion = (
        f"The baseline for {configuration(baseline.tags)} is {nights}, pinned at {baseline.pinned_at}."
    )
    blocks: Blocks = [_baseline_figures(baseline.nights, BASELINE_SETTINGS)]
    if decided_again:
        blocks.append(Paragraph("As the latest night's judge decides it:"))
        blocks.append(_baseline_figures(decided_again, JUDGE_SETTINGS))
    return Document(conclusion, blocks, one_line=True)


def _baseline_figures(nights: Sequence[Night], settings: Sequence[str]) -> Bullets:
    cases = [case for night in nights for case in night.cases.values()]
    trials, setup = sum(case.trials for case in cases), nights[-1].setup
    flawed, checked = sum(case.flawed or 0 for case in cases), sum(case.checked for case in cases)
    lines = [
        f"nights: {', '.join(night.id for night in nights)}",
        f"wrong: {fraction(sum(case.wrong for case in cases), trials)}",
        f"garbled: {fraction(sum(case.garbled for case in cases), trials)}",
        f"flawed: {fraction(flawed, checked) if checked else 'not checked'}",
        *(f"{key}: {setup[key]}" for key in settings if key in setup),
    ]
    return Bullets(lines)


def _again_remark(again: DecidedAgain, rate: str) -> str:
    if again.source is None:
        return f"not decided again: {again.reason}"
    trials = again.before.checked if rate == "flawed" else again.before.trials
    before = f"{getattr(again.before, rate)}/{trials}" if trials else "not checked"
    return f"decided again {SOURCES[again.source]}, was {before}"


def _changes(values: Sequence[NewValue]) -> str:
    return ", ".join(f"{value.setting} from {value.before} to {value.after}" for value in values)
