"""The document of a night. Its first line says which kind of night it was."""

from collections.abc import Iterator, Sequence

from evalkit.nightly.history import BUILD
from evalkit.nightly.regression import RiseTest
from evalkit.nightly.reports.trend import nights_table, shift_sentences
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
from evalkit.reporting.document import (
    LISTED_ROWS,
    Block,
    Blocks,
    Bullets,
    Clips,
    Command,
    Details,
    Document,
    Fact,
    IfRoom,
    Paragraph,
    Section,
    Table,
)
from evalkit.reporting.findings import gate_fact
from evalkit.reporting.results.flaw_summary import flaws_section
from evalkit.reporting.results.judges import ci_judge_facts, ci_mistakes
from evalkit.reporting.results.run_details import panel_fact, rate_facts, sample_listings
from evalkit.reporting.results.summary import other_findings
from evalkit.wording import NOTHING, count_of, some_of

SHOWN_NIGHTS = 14
FEWEST_GATES = 3
HOW_TO_BISECT = (
    "To find the first bad build, add any builds between these two, oldest first. "
    "Replace COMMAND with a command that serves the build in EVALKIT_BUILD."
)


def night_document(report: NightReport) -> Document:
    blocks: Blocks = [
        _gates(report),
        *_differences(report),
        *(Fact("Note", remark) for remark in _remarks(report)),
    ]
    limits = [f"{gate.status.upper()}: {limit_phrase(gate)}" for gate in report.limits]
    details: Blocks = [
        Section(f"Gate on the {report.rate} rate", list(_rise_tests(report))),
        Section("Limits", [Bullets(limits)]),
    ]
    if summary := report.summary:
        blocks += [Clips("Garbled clips", summary.failing), *ci_mistakes(summary), *other_findings(summary)]
        tonight = [panel_fact(summary), *rate_facts(summary), *ci_judge_facts(summary)]
        details += [Section("Tonight's rates", tonight), flaws_section(summary)]
        details += sample_listings(summary)
    if (trend := report.trend) and len(trend.nights) > 1:
        shifts = map(Paragraph, shift_sentences(trend))
        details.append(Section("History", [*shifts, nights_table(trend, SHOWN_NIGHTS)]))
    blocks += [
        Section("The judge has changed", list(_decided_again(report.decided_again))),
        Details(details),
        Section("", list(_origin_and_next_step(report))),
    ]
    return Document(report.headline, blocks, one_line=True, one_screen=True)


def _gates(report: NightReport) -> IfRoom:
    """List the gates that did not pass. Each case has one, so a crowded screen only counts the last."""
    facts = [gate_fact(gate) for gate in report.gates if not gate.passed]
    if len(facts) <= FEWEST_GATES + 1:
        return IfRoom(facts, facts)
    rest = Fact("", f"and {len(facts) - FEWEST_GATES:,} more gates that did not pass", "bad", essential=True)
    return IfRoom(facts, [*facts[:FEWEST_GATES], rest])


def _origin_and_next_step(report: NightReport) -> Iterator[Block]:
    seed = "" if report.seed is None else f", seed {report.seed}"
    build = f", build {report.build}" if report.build else ""
    run = f" Audio and readings: {report.summary.run}" if report.summary else ""
    yield Paragraph(f"Night {report.night}, {configuration(report.tags)}{build}{seed}.{run}", wrap=False)
    if report.bisect_command:
        yield Command(report.bisect_command, HOW_TO_BISECT, "Next")


def _differences(report: NightReport) -> Iterator[Block]:
    if report.differences:
        rows = [
            [c.setting, c.baseline or NOTHING, c.previous or NOTHING, c.tonight] for c in report.differences
        ]
        table = Table(["setting", "baseline", "previous night", "tonight"], rows, "What differs")
        names = sorted((change.setting for change in report.differences), key=lambda name: name != BUILD)
        yield IfRoom([table], [Fact("Differs", ", ".join(names))])
    elif report.baseline and report.summary:
        but = " but the judge" if any(night.baseline for night in report.decided_again) else ""
        yield Paragraph(f"No recorded setting{but} differs from the baseline.")


def _remarks(report: NightReport) -> list[str]:
    warnings = report.summary.warnings if report.summary else ()
    sentences = [uncompared_sentence(report), canary_sentence(report)]
    return [remark for remark in (*report.problems[1:], *report.notes, *warnings, *sentences) if remark]


def _decided_again(again: Sequence[DecidedAgain]) -> Iterator[Block]:
    if again:
        yield Fact("Judge", " ".join(again_sentences(again)))
        shown = [night for night in again if night.baseline or night in again[-SHOWN_NIGHTS:]]
        header = ["night", "first judged by", "wrong", "garbled", "outcome", "decided again"]
        yield Table(header, [_again_row(night) for night in shown])


def _again_row(night: DecidedAgain) -> list[str]:
    sides = [
        [
            f"{figures.wrong}/{figures.trials}",
            f"{figures.garbled}/{figures.trials}",
            outcome_phrase(figures.outcome),
        ]
        for figures in (night.before, night.after or night.before)
    ]
    return [
        night.night + " (baseline)" * night.baseline,
        judge_phrase(night.before),
        *(old if old == new else f"{old} → {new}" for old, new in zip(*sides, strict=True)),
        SOURCES[night.source] if night.source else f"no. {night.reason}",
    ]


def _rise_tests(report: NightReport) -> Iterator[Block]:
    if not report.tests:
        return
    cases = sorted((test for test in report.tests if test.case), key=lambda test: test.p_value)
    pooled = [test for test in report.tests if not test.case]
    worst_cases = [test for test in cases if test.failed][:LISTED_ROWS] or cases[:1]
    rows = [_test_row(test) for test in pooled + worst_cases]
    yield Table(["test", "tonight", "reference", "p", "fails at", "result"], rows)
    if cases:
        yield Paragraph(
            f"Of {count_of(len(cases), 'case')} tested one by one, {sum(test.failed for test in cases)} "
            "failed."
        )
    if pooled:
        yield Paragraph(reach_sentence(report))
    if report.baseline:
        yield Paragraph(f"The baseline is {some_of(report.baseline)}.")


def _test_row(test: RiseTest) -> list[str]:
    return [
        test.name,
        fraction(test.failures, test.trials) + (f" over {test.nights} nights" if test.nights > 1 else ""),
        NOTHING if test.never_passed else fraction(test.reference_failures, test.reference_trials),
        f"{test.p_value:.2g}",
        f"{test.alpha:.2g}",
        "FAILED" if test.failed else "passed",
    ]
