"""A night as Markdown, for a CI job's summary. The first line says which kind of night it was."""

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
from evalkit.reporting.markdown.text import LONGEST_PROSE, SHOWN_ROWS, inline, listing, prose, table
from evalkit.stats.listeners import CI_JUDGE
from evalkit.stats.summary import Remark, Summary
from evalkit.wording import NOTHING, count_of, percent, reread_phrase, some_of, span

SHOWN_NIGHTS = 14


def markdown(report: NightReport) -> str:
    blocks = [
        prose(report.headline),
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
            *map(prose, shift_sentences(report.trend)),
            table(header, rows[-SHOWN_NIGHTS:], LONGEST_PROSE),
        ]
    seed = "" if report.seed is None else f", seed {report.seed}"
    build = f", build {report.build}" if report.build else ""
    run = f" Audio and readings: {report.summary.run}" if report.summary else ""
    blocks.append(prose(f"Night {report.night}, {configuration(report.tags)}{build}{seed}.{run}"))
    return "\n\n".join(blocks) + "\n"


def _differences(report: NightReport) -> Iterator[str]:
    if report.differences:
        yield "### What differs"
        rows = [
            [c.setting, c.baseline or NOTHING, c.previous or NOTHING, c.tonight] for c in report.differences
        ]
        yield table(["setting", "baseline", "previous night", "tonight"], rows)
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
    if lines := [f"- {prose(remark)}" for remark in remarks if remark]:
        yield "\n".join(lines)


def _decided_again(again: Sequence[DecidedAgain]) -> Iterator[str]:
    if again:
        yield "### The judge has changed"
        yield prose(" ".join(again_sentences(again)))
        shown = [one for one in again if one.baseline or one in again[-SHOWN_NIGHTS:]]
        header = ["night", "first judged by", "wrong", "garbled", "outcome", "decided again"]
        yield table(header, [_again_row(one) for one in shown])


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
    yield table(
        ["test", "tonight", "reference", "p", "fails at", "result"], [_test_row(test) for test in shown]
    )
    if cases:
        yield f"Cases tested one by one: {len(cases)}. Failed: {sum(test.failed for test in cases)}."
    if any(not test.case for test in report.tests):
        yield reach_sentence(report)
    if report.baseline:
        yield prose(f"The baseline is {some_of(report.baseline)}.")


def _limits(report: NightReport) -> Iterator[str]:
    if report.limits:
        yield "### Limits"
        yield "\n".join(
            f"- {'' if gate.passed else f'{gate.status.upper()}: '}{inline(limit_phrase(gate))}"
            for gate in report.limits
        )


def _test_row(test: RiseTest) -> list[str]:
    return [
        test.name,
        fraction(test.failures, test.trials) + (f" over {test.nights} nights" if test.nights > 1 else ""),
        NOTHING if test.never_passed else fraction(test.reference_failures, test.reference_trials),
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
    yield f"### Tonight, by the {inline(summary.panel.name)} panel"
    yield table(["rate", "count", "share", "95% interval"], rows)
    if ci:
        alarms, misses = ci.false_alarms["garbled"].count, ci.misses["garbled"].count
        yield (
            f"The CI judge disagrees with the panel in {count_of(alarms, 'false alarm')} "
            f"and {count_of(misses, 'miss')}."
        )
    if kinds := kinds_phrase(summary.flaws):
        yield prose(f"Flaws: {kinds}.")
    if unchecked := unchecked_phrases(summary.flaws):
        yield prose(f"Clips not checked for a flaw: {'; '.join(unchecked)}.")
    if summary.measures:
        yield prose(f"Measures, {measures_phrase(summary.measures)}.")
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
    yield from listing("Failing clips", ["clip", "verdict", "text", "reason", "heard"], rows)
    flawed = [[clip.id, reasons_phrase(clip.flaws)] for clip in summary.flaws.clips]
    yield from listing("Flawed clips", ["clip", "flaws"], flawed)
    yield from listing("Thinker faults", ["sample", "fault"], _remark_rows(summary.thinker_faults))
    yield from listing("Errors", ["sample", "error"], _remark_rows(summary.errors))
    yield from listing("Samples with warnings", ["sample", "warning"], _remark_rows(summary.sample_warnings))


def _remark_rows(remarks: Sequence[Remark]) -> list[list[str]]:
    return [[remark.id, remark.reason] for remark in remarks]
