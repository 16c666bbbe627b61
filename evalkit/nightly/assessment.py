"""Check a night against its limits, its baseline and the recent nights, and name its outcome."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from evalkit.gates import Gate, Status, conclude
from evalkit.links import counted, joined, linked, separated
from evalkit.nightly.bisect_command import bisect_command
from evalkit.nightly.changes import builds_around, canaries, differences, drift_from, last_counted
from evalkit.nightly.checks import (
    INFRASTRUCTURE,
    limit_gates,
    night_gates,
    over_limit,
    problem_gate,
    rise_tests,
)
from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.counted_nights import link_to_nights, links_of_test
from evalkit.nightly.evidence import Evidence, baseline_notes, recent_notes
from evalkit.nightly.history import Night
from evalkit.nightly.record import Counted, independent
from evalkit.nightly.regression import RiseTest, all_failed, detectable_rate, total
from evalkit.nightly.reports.wording import (
    LOST_PIN,
    TITLES,
    UNPINNED,
    builds_phrase,
    drift_phrase,
    fraction,
    limit_phrase,
    over_limit_sentence,
    reach_sentence,
    rise_phrase,
)
from evalkit.nightly.results import DecidedAgain, NightReport, Outcome
from evalkit.stats.gates.limits import LimitGate
from evalkit.stats.gates.measures import MeasureGate
from evalkit.stats.summary import Summary
from evalkit.wording import NAMED, count_of, percent, some_of

HIGHER_P = 0.1
"""A night that passes is called `higher` if a pooled test's p-value is at most this."""


def assess(
    night: Night,
    summary: Summary | None,
    pinned: Sequence[Night],
    past: Sequence[Night],
    config: NightlyConfig,
    again: Sequence[DecidedAgain] = (),
    *,
    unpinned: str | None = None,
) -> NightReport:
    """Check a night, and return its report.

    `past` is this configuration's history, oldest first, and `again` lists the nights that were judged again.
    `summary` holds the gates of the limits, and `unpinned` says why there is no baseline.
    """
    past = [other for other in past if other.id != night.id and other.collected_at <= night.collected_at]
    report = NightReport(
        outcome=Outcome.INFRASTRUCTURE,
        headline="",
        exit_status=conclude(()).exit_status,
        night=night.id,
        tags=night.tags,
        seed=night.seed,
        rate=config.rate or (summary.default_rate if summary else None),
        baseline=tuple(other.id for other in pinned),
        differences=tuple(differences(night, pinned[-1] if pinned else None, last_counted(past))),
        canary=canaries(night, pinned, past) if night.canary or config.canary_seed is not None else {},
        summary=summary,
        build=night.build,
        collected_at=night.collected_at,
        unpinned=unpinned,
        drift=drift_from(pinned, night),
        gates_on_flaws=config.gates_on_flaws,
    )
    if summary is None:
        return _with_headline(with_gates(report, [problem_gate(INFRASTRUCTURE, night.problems)]))
    if night.problems:
        # An incomplete run fails a limit only if no missing sample could have saved it.
        certain = [] if summary.completeness.complete else [gate for gate in summary.gates if gate.decided]
        gates = [problem_gate(INFRASTRUCTURE, ()), problem_gate("completeness", night.problems), *certain]
        return _with_headline(with_gates(replace(report, limits=tuple(certain)), gates))
    evidence = Evidence(
        night,
        pinned,
        config.rate or summary.default_rate,
        config,
        undecided=[decided for decided in again if decided.after is None],
        past=independent([*past, night])[:-1],
        pin_lost=unpinned == LOST_PIN,
    )
    report = _with_comparisons(report, summary, evidence)
    report = _with_headline(with_gates(report, night_gates(report, evidence)), evidence)
    return replace(report, bisect_command=bisect_command(report, config, night.setup.get("endpoint")))


def _with_comparisons(report: NightReport, summary: Summary, evidence: Evidence) -> NightReport:
    """Add the limits, the tests, the notes and, if anything is worse, the builds around the change."""
    tests, limits = rise_tests(evidence), limit_gates(evidence, summary.gates)
    pinned_over_limit = over_limit(evidence.usable, evidence.past, evidence.config)
    notes = [
        *([over_limit_sentence(pinned_over_limit)] if pinned_over_limit else []),
        *baseline_notes(evidence),
        *recent_notes(evidence),
    ]
    report = replace(
        report,
        summary=replace(summary, gates=limits),
        limits=limits,
        tests=tuple(tests),
        detectable_rate=detectable_rate(tests),
        notes=tuple(notes),
    )
    if conclude(night_gates(report, evidence)).status is Status.FAILED or _rises(report):
        last_pinned = evidence.pinned[-1] if evidence.pinned else None
        builds = builds_around(last_pinned, evidence.since_baseline, evidence.night)
        return replace(report, builds=builds if builds.before or builds.after else None)
    return report


def with_gates(report: NightReport, gates: Iterable[Gate]) -> NightReport:
    """Add gates to a report, replacing any of the same name, and update the fields that depend on them."""
    merged = tuple({gate.name: gate for gate in (*report.gates, *gates)}.values())
    problems = [
        f"{reason}."
        for gate in merged
        if not gate.decided
        for reason in ([limit_phrase(gate)] if isinstance(gate, LimitGate | MeasureGate) else gate.reasons)
    ]
    return replace(
        report,
        gates=merged,
        exit_status=conclude(merged).exit_status,
        problems=tuple(problems),
        thinker_gate_passed=next(
            (gate.passed for gate in report.limits if gate.on == "thinker_faults"), None
        ),
    )


def with_outcome(night: Night, report: NightReport) -> Night:
    """Return the night's row as the history keeps it."""
    return replace(night, outcome=report.outcome.value, failed=conclude(report.gates).status is Status.FAILED)


def unstored(report: NightReport, problem: str) -> NightReport:
    """Record that the night or its reports could not be stored. A failed gate still sets the outcome."""
    earlier_problems = next(gate.reasons for gate in report.gates if gate.name == INFRASTRUCTURE)
    if_stored = (
        [f"Otherwise, the night's result would have been: {report.headline}"]
        if conclude(report.gates).passed
        else []
    )
    problems = dict.fromkeys([*earlier_problems, problem.rstrip("."), *if_stored])
    report = with_gates(report, [problem_gate(INFRASTRUCTURE, problems)])
    if conclude(report.gates).status is Status.FAILED:
        return replace(report, headline=joined(report.headline, " ", _one_line(problem)))
    report = _with_headline(report)
    if trend := report.trend:
        tonight = replace(trend.nights[-1], outcome=report.outcome.value)
        return replace(report, trend=replace(trend, nights=(*trend.nights[:-1], tonight)))
    return report


def _with_headline(report: NightReport, evidence: Evidence | None = None) -> NightReport:
    """Set the night's outcome and its headline. `evidence` is None for a night that is not valid."""
    outcome, detail = _classify(report, evidence)
    if report.builds and outcome is not Outcome.INFRASTRUCTURE:
        detail = joined(detail, builds_phrase(report.builds))
    sentences = [joined(detail, ".")]
    if outcome is not Outcome.DRIFT and (drifted := drift_phrase(report)):
        sentences.append(f"Also, {drifted}.")
    if outcome in (Outcome.TALKER_REGRESSION, Outcome.DRIFT) and (over := _describe_failed_limits(report)):
        sentences.append(joined("Also, ", over, "."))
    if outcome is Outcome.OVER_LIMIT and (higher := _describe_tests(_rises(report)[:1], report, evidence)):
        sentences += [joined(f"{TITLES[Outcome.HIGHER]}: ", higher, "."), reach_sentence(report)]
    if outcome is Outcome.HIGHER:
        sentences.append(reach_sentence(report))
    if evidence and outcome is not Outcome.OVER_LIMIT and (dead := _dead_cases(evidence)):
        sentences.append(joined(f"Every clip is {evidence.rate} in ", some_of(dead), "."))
    sentences += map(_one_line, report.problems[:1])
    if outcome is Outcome.NO_BASELINE and report.unpinned == UNPINNED:
        sentences.append("Pin a night with `evalkit baseline`.")
    elif report.unpinned:
        sentences.append(report.unpinned)
    headline = joined(f"{TITLES[outcome]}: ", separated(" ", dict.fromkeys(sentences)))
    return replace(report, outcome=outcome, headline=headline)


def _classify(report: NightReport, evidence: Evidence | None) -> tuple[Outcome, str]:
    """Return the first outcome that applies, and a phrase with the figures behind it."""
    if conclude(report.gates).status is Status.UNDECIDED:
        return Outcome.INFRASTRUCTURE, _one_line(report.problems[0]).rstrip(".")
    failed = [test for test in report.tests if test.failed]
    if risen := [test for test in failed if not test.never_passed]:
        return Outcome.TALKER_REGRESSION, _describe_tests(risen[:1], report, evidence)
    if failed or any(gate.status is Status.FAILED and gate.on != "thinker_faults" for gate in report.limits):
        dead = _describe_tests(failed, report, evidence)
        return Outcome.OVER_LIMIT, separated("; ", filter(None, [_describe_failed_limits(report), dead]))
    if evidence is None:  # Only the limit on wrong texts is left to have failed an incomplete night.
        return Outcome.THINKER_FAULT, _describe_failed_limits(report)
    if report.gates_on_flaws and (drifted := drift_phrase(report)):
        return Outcome.DRIFT, drifted
    talker_rate = joined(_tonight(evidence, evidence.rate), f" {evidence.rate}")
    if higher := _describe_tests(_rises(report)[:1], report, evidence):
        talker_rate = higher
    elif baseline := evidence.baseline(evidence.rate):
        usual = fraction(*total(baseline.values()), link_to_nights(evidence, evidence.rate, evidence.usable))
        talker_rate = joined(talker_rate, ", against ", usual, " in the baseline")
    garbled, false_alarms = evidence.total("garbled")[0], evidence.total("false_alarms")[0]
    if wrong_texts := _describe_wrong_texts(report, evidence):
        return Outcome.THINKER_FAULT, joined(wrong_texts, ". The talker has ", talker_rate)
    if higher:
        return Outcome.HIGHER, talker_rate
    if evidence.rise("false_alarms") or (false_alarms and not garbled):
        good = counted(false_alarms, count_of(false_alarms, "good clip"), "false alarm")
        return Outcome.JUDGE_NOISE, joined("the CI judge failed ", good, ". The talker has ", talker_rate)
    if not (garbled or evidence.total(evidence.rate)[0]):
        return Outcome.CLEAN, talker_rate
    return Outcome.KNOWN_WEAKNESS if evidence.pinned else Outcome.NO_BASELINE, talker_rate


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _tonight(evidence: Evidence, what: Counted) -> str:
    return fraction(*evidence.total(what), link_to_nights(evidence, what, [evidence.night]))


def _rises(report: NightReport) -> list[RiseTest]:
    return [test for test in report.tests if not test.case and test.p_value <= HIGHER_P]


def _describe_tests(tests: Sequence[RiseTest], report: NightReport, evidence: Evidence | None) -> str:
    """Word the first few tests. Only a valid night, which has `evidence`, has any."""
    if evidence is None:
        return ""
    named = [rise_phrase(test, report.rate, links_of_test(test, evidence)) for test in tests[:NAMED]]
    return some_of([*named, *(test.name for test in tests[NAMED:])])


def _describe_failed_limits(report: NightReport) -> str:
    return separated("; ", (limit_phrase(gate) for gate in report.limits if gate.status is Status.FAILED))


def _dead_cases(evidence: Evidence) -> list[str]:
    """List the cases with no good clip tonight, starting with those that failed least in the baseline."""
    usual, tonight = evidence.baseline(evidence.rate), evidence.tonight(evidence.rate)
    dead = [case for case, count in tonight.items() if all_failed(count)]
    dead.sort(key=lambda case: usual.get(case, (0, 0))[0])

    def named(case: str) -> str:
        name = linked(case, link_to_nights(evidence, evidence.rate, [evidence.night], case))
        if case not in usual:
            return name
        failures, trials = usual[case]
        link = link_to_nights(evidence, evidence.rate, evidence.usable, case) if failures else None
        return joined(name, " (baseline ", linked(f"{failures}/{trials}", link), ")")

    return [*map(named, dead[:NAMED]), *dead[NAMED:]]


def _describe_wrong_texts(report: NightReport, evidence: Evidence) -> str | None:
    """Describe the wrong texts, unless the baseline had them too and some clips are garbled tonight."""
    baseline = evidence.baseline("thinker_faults")
    cases = [case for case, (faults, _) in evidence.tonight("thinker_faults").items() if faults]
    new = [case for case in cases if not baseline.get(case, (0, 0))[0]]
    over = [gate for gate in report.limits if gate.on == "thinker_faults" and gate.status is Status.FAILED]
    if not (new or over or evidence.rise("thinker_faults") or (cases and not evidence.total("garbled")[0])):
        return None
    phrase = f" texts are not an accepted answer ({some_of(list(dict.fromkeys([*new, *cases])))})"
    limit = f", over the limit of {percent(over[0].limit)}" if over else ""
    return joined(_tonight(evidence, "thinker_faults"), phrase, limit)
