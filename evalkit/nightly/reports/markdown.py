"""A night as Markdown, for a CI job's summary. The first line says which kind of night it was."""

import re
from collections.abc import Iterator, Sequence

from evalkit.nightly.regression import RiseTest
from evalkit.nightly.reports.trend import shift_sentences, trend_rows
from evalkit.nightly.reports.wording import (
    SOURCES,
    again_sentences,
    canary_sentence,
    configuration,
    fraction,
    judge_phrase,
    limit_phrase,
    outcome_phrase,
    reach_sentence,
    uncompared_sentence,
)
from evalkit.nightly.results import DecidedAgain, NightReport
from evalkit.reporting.flaws import kinds_phrase, measures_phrase, reasons_phrase, unchecked_phrases
from evalkit.reporting.safe_text import printable
from evalkit.stats.listeners import CI_JUDGE
from evalkit.stats.summary import Remark, Summary
from evalkit.wording import NOTHING, count_of, percent, reread_phrase, some_of, span

SHOWN_ROWS = 10
SHOWN_NIGHTS = 14
LONGEST_CELL = 160
_OWN_COMMAND = r"`evalkit(?: [a-z-]+)+`"
_INLINE = r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])"
_BARE_LINK = r":(?=//)|(?<=www)\."
_MARKUP = re.compile(f"(?P<command>{_OWN_COMMAND})|{_INLINE}|{_BARE_LINK}", re.IGNORECASE)
_BLOCK_MARK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[#+-]))(.)")


def markdown(report: NightReport) -> str:
    blocks = [
        _prose(report.headline),
        *_differences(report),
        *_remarks(report),
        *_gate(report),
        *_limits(report),
    ]
    blocks += _decided_again(report.decided_again)
    if report.summary:
        blocks += [*_rates(report.summary), *_clips(report.summary)]
    if report.trend and len(report.trend.nights) > 1:
        header, *rows = trend_rows(report.trend)
        blocks += [
            "### History",
            *map(_prose, shift_sentences(report.trend)),
            _table(header, rows[-SHOWN_NIGHTS:]),
        ]
    seed = "" if report.seed is None else f", seed {report.seed}"
    build = f", build {report.build}" if report.build else ""
    run = f" Audio and readings: {report.summary.run}" if report.summary else ""
    blocks.append(_prose(f"Night {report.night}, {configuration(report.tags)}{build}{seed}.{run}"))
    return "\n\n".join(blocks) + "\n"


def _differences(report: NightReport) -> Iterator[str]:
    if report.differences:
        yield "### What differs"
        rows = [
            [c.setting, c.baseline or NOTHING, c.previous or NOTHING, c.tonight] for c in report.differences
        ]
        yield _table(["setting", "baseline", "previous night", "tonight"], rows)
    elif report.baseline and report.summary:
        but = " but the judge" * any(one.baseline for one in report.decided_again)
        yield f"No recorded setting{but} differs from the baseline."


def _remarks(report: NightReport) -> Iterator[str]:
    warnings = report.summary.warnings if report.summary else ()
    remarks = [
        *report.problems[1:],
        *report.notes,
        *warnings,
        uncompared_sentence(report),
        canary_sentence(report),
    ]
    if lines := [f"- {_prose(remark)}" for remark in remarks if remark]:
        yield "\n".join(lines)


def _decided_again(again: Sequence[DecidedAgain]) -> Iterator[str]:
    if again:
        yield "### The judge has changed"
        yield _prose(" ".join(again_sentences(again)))
        shown = [one for one in again if one.baseline or one in again[-SHOWN_NIGHTS:]]
        header = ["night", "first judged by", "wrong", "garbled", "outcome", "decided again"]
        yield _table(header, [_again_row(one) for one in shown])


def _again_row(one: DecidedAgain) -> list[str]:
    sides = [
        [f"{own.wrong}/{own.trials}", f"{own.garbled}/{own.trials}", outcome_phrase(own.outcome)]
        for own in (one.before, one.after or one.before)
    ]
    return [
        one.night + " (baseline)" * one.baseline,
        judge_phrase(one.before),
        *(old if old == new else f"{old} → {new}" for old, new in zip(*sides, strict=True)),
        SOURCES[one.source] if one.source else f"no. {one.reason}",
    ]


def _gate(report: NightReport) -> Iterator[str]:
    if not report.tests:
        return
    cases = sorted((test for test in report.tests if test.case), key=lambda test: test.p_value)
    shown = [test for test in report.tests if not test.case]
    shown += [test for test in cases if test.failed][:SHOWN_ROWS] or cases[:1]
    yield f"### Gate on the {report.rate} rate"
    yield _table(
        ["test", "tonight", "reference", "p", "fails at", "result"], [_test_row(test) for test in shown]
    )
    if cases:
        yield f"Cases tested one by one: {len(cases)}. Failed: {sum(test.failed for test in cases)}."
    yield reach_sentence(report)
    if report.baseline:
        yield _prose(f"The baseline is {some_of(report.baseline)}.")


def _limits(report: NightReport) -> Iterator[str]:
    if report.limits:
        yield "### Limits"
        yield "\n".join(
            f"- {'FAILED: ' * (not check.passed)}{_inline(limit_phrase(check))}" for check in report.limits
        )


def _test_row(test: RiseTest) -> list[str]:
    return [
        f"case {test.case}" if test.case else test.test,
        fraction(test.failures, test.trials) + (f" over {test.nights} nights" if test.nights > 1 else ""),
        fraction(test.reference_failures, test.reference_trials),
        f"{test.p_value:.2g}",
        f"{test.alpha:.2g}",
        "FAILED" if test.failed else "passed",
    ]


def _rates(summary: Summary) -> Iterator[str]:
    tallies = {str(rate): count for rate, count in summary.rates.items() if count.trials or rate != "flawed"}
    if ci := summary.listeners.get(CI_JUDGE):
        tallies["failed by the CI judge" + ("" if summary.panel.ci_exact else " (an estimate)")] = ci.reported
    rows = [
        [name, f"{tally.failures}/{tally.trials}", percent(tally.rate), span(tally.low, tally.high)]
        for name, tally in tallies.items()
    ]
    yield f"### Tonight, by the {_inline(summary.panel.name)} panel"
    yield _table(["rate", "count", "share", "95% interval"], rows)
    if ci:
        alarms, misses = ci.false_alarms["garbled"].count, ci.misses["garbled"].count
        yield (
            f"The CI judge disagrees with the panel in {count_of(alarms, 'false alarm')} "
            f"and {count_of(misses, 'miss')}."
        )
    if kinds := kinds_phrase(summary.flaws):
        yield _prose(f"Flaws: {kinds}.")
    if unchecked := unchecked_phrases(summary.flaws):
        yield _prose(f"Clips not checked for a flaw: {'; '.join(unchecked)}.")
    if summary.measures:
        yield _prose(f"Measures, {measures_phrase(summary.measures)}.")
    if summary.reread:
        yield f"{reread_phrase(summary.reread)}."


def _clips(summary: Summary) -> Iterator[str]:
    rows = [
        [
            clip.id,
            clip.verdict,
            clip.text or NOTHING,
            clip.reason,
            "; ".join(f"{c.listener}: {c.heard}" for c in clip.calls),
        ]
        for clip in summary.failing
    ]
    yield from _listing("Failing clips", ["clip", "verdict", "text", "reason", "heard"], rows)
    flawed = [[clip.id, reasons_phrase(clip.flaws)] for clip in summary.flaws.clips]
    yield from _listing("Flawed clips", ["clip", "flaws"], flawed)
    yield from _listing("Thinker faults", ["sample", "fault"], _remark_rows(summary.thinker_faults))
    yield from _listing("Errors", ["sample", "error"], _remark_rows(summary.errors))
    yield from _listing("Samples with warnings", ["sample", "warning"], _remark_rows(summary.sample_warnings))


def _remark_rows(remarks: Sequence[Remark]) -> list[list[str]]:
    return [[remark.id, remark.reason] for remark in remarks]


def _listing(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    if rows:
        yield f"### {title}: {len(rows)}" + (
            f", the first {SHOWN_ROWS} shown" if len(rows) > SHOWN_ROWS else ""
        )
        yield _table(header, rows[:SHOWN_ROWS])


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [map(_cell, header), ["---"] * len(header), *(map(_cell, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(text: str) -> str:
    return _inline(text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}…")


def _prose(text: str) -> str:
    """Text that starts a line, where it could also open a heading, a list or a rule."""
    return _BLOCK_MARK.sub(r"\1\\\2", _inline(text))


def _inline(text: str) -> str:
    """One line, in which a server's or a model's words cannot act as markup. Our commands stay code."""
    line = " ".join(printable(text).split())
    return _MARKUP.sub(lambda found: found["command"] or f"\\{found[0]}", line)
