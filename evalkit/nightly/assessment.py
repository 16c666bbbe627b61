"""Check a night against its limits, its baseline and the recent nights, and name its outcome."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from evalkit.gates import Gate, Status, conclude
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
from evalkit.nightly.evidence import Evidence, baseline_notes, recent_notes
from evalkit.nightly.history import Night
from evalkit.nightly.record import independent
from evalkit.nightly.regression import all_failed, detectable_rate, total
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
from evalkit.wording import count_of, percent, some_of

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
    if conclude(night_gates(report, evidence)).status is Status.FAILED or _describe_rise(report):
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
        return replace(report, headline=f"{report.headline} {_one_line(problem)}")
    report = _with_headline(report)
    if trend := report.trend:
        tonight = replace(trend.nights[-1], outcome=report.outcome.value)
        return replace(report, trend=replace(trend, nights=(*trend.nights[:-1], tonight)))
    return report


def _with_headline(report: NightReport, evidence: Evidence | None = None) -> NightReport:
    """Set the night's outcome and its headline. `evidence` is None for a night that is not valid."""
    outcome, detail = _classify(report, evidence)
    if report.builds and outcome is not Outcome.INFRASTRUCTURE:
        detail += builds_phrase(report.builds)
    sentences = [f"{detail}."]
    if outcome is not Outcome.DRIFT and (drifted := drift_phrase(report)):
        sentences.append(f"Also, {drifted}.")
    if outcome in (Outcome.TALKER_REGRESSION, Outcome.DRIFT) and (over := _describe_failed_limits(report)):
        sentences.append(f"Also, {over}.")
    if outcome is Outcome.OVER_LIMIT and (higher := _describe_rise(report)):
        sentences += [f"{TITLES[Outcome.HIGHER]}: {higher}.", reach_sentence(report)]
    if outcome is Outcome.HIGHER:
        sentences.append(reach_sentence(report))
    if evidence and outcome is not Outcome.OVER_LIMIT and (dead := _dead_cases(evidence)):
        sentences.append(f"Every clip is {evidence.rate} in {some_of(dead)}.")
    sentences += map(_one_line, report.problems[:1])
    if outcome is Outcome.NO_BASELINE and report.unpinned == UNPINNED:
        sentences.append("Pin a night with `evalkit baseline`.")
    elif report.unpinned:
        sentences.append(report.unpinned)
    return replace(
        report, outcome=outcome, headline=f"{TITLES[outcome]}: {' '.join(dict.fromkeys(sentences))}"
    )


def _classify(report: NightReport, evidence: Evidence | None) -> tuple[Outcome, str]:
    """Return the first outcome that applies, and a phrase with the figures behind it."""
    if conclude(report.gates).status is Status.UNDECIDED:
        return Outcome.INFRASTRUCTURE, _one_line(report.problems[0]).rstrip(".")
    failed = [test for test in report.tests if test.failed]
    if risen := [test for test in failed if not test.never_passed]:
        return Outcome.TALKER_REGRESSION, rise_phrase(risen[0], report.rate)
    if failed or any(gate.status is Status.FAILED and gate.on != "thinker_faults" for gate in report.limits):
        dead = some_of([rise_phrase(test, report.rate) for test in failed]) if failed else ""
        return Outcome.OVER_LIMIT, "; ".join(filter(None, [_describe_failed_limits(report), dead]))
    if evidence is None:  # Only the limit on wrong texts is left to have failed an incomplete night.
        return Outcome.THINKER_FAULT, _describe_failed_limits(report)
    if report.gates_on_flaws and (drifted := drift_phrase(report)):
        return Outcome.DRIFT, drifted
    talker_rate = f"{fraction(*evidence.total(evidence.rate))} {evidence.rate}"
    if higher := _describe_rise(report):
        talker_rate = higher
    elif baseline := evidence.baseline(evidence.rate):
        talker_rate += f", against {fraction(*total(baseline.values()))} in the baseline"
    garbled, false_alarms = evidence.total("garbled")[0], evidence.total("false_alarms")[0]
    if wrong_texts := _describe_wrong_texts(report, evidence):
        return Outcome.THINKER_FAULT, f"{wrong_texts}. The talker has {talker_rate}"
    if higher:
        return Outcome.HIGHER, talker_rate
    if evidence.rise("false_alarms") or (false_alarms and not garbled):
        return (
            Outcome.JUDGE_NOISE,
            f"the CI judge failed {count_of(false_alarms, 'good clip')}. The talker has {talker_rate}",
        )
    if not (garbled or evidence.total(evidence.rate)[0]):
        return Outcome.CLEAN, talker_rate
    return Outcome.KNOWN_WEAKNESS if evidence.pinned else Outcome.NO_BASELINE, talker_rate


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _describe_rise(report: NightReport) -> str | None:
    rises = (test for test in report.tests if not test.case and test.p_value <= HIGHER_P)
    return next((rise_phrase(test, report.rate) for test in rises), None)


def _describe_failed_limits(report: NightReport) -> str:
    return "; ".join(limit_phrase(gate) for gate in report.limits if gate.status is Status.FAILED)


def _dead_cases(evidence: Evidence) -> list[str]:
    """List the cases with no good clip tonight, starting with those that failed least in the baseline."""
    usual, tonight = evidence.baseline(evidence.rate), evidence.tonight(evidence.rate)
    dead = [case for case, count in tonight.items() if all_failed(count)]
    dead.sort(key=lambda case: usual.get(case, (0, 0))[0])
    return [
        f"{case} (baseline {usual[case][0]}/{usual[case][1]})" if case in usual else case for case in dead
    ]


def _describe_wrong_texts(report: NightReport, evidence: Evidence) -> str | None:
    """Describe the wrong texts, unless the baseline had them too and some clips are garbled tonight."""
    baseline = evidence.baseline("thinker_faults")
    cases = [case for case, (faults, _) in evidence.tonight("thinker_faults").items() if faults]
    new = [case for case in cases if not baseline.get(case, (0, 0))[0]]
    over = [gate for gate in report.limits if gate.on == "thinker_faults" and gate.status is Status.FAILED]
    if not (new or over or evidence.rise("thinker_faults") or (cases and not evidence.total("garbled")[0])):
        return None
    phrase = f"{fraction(*evidence.total('thinker_faults'))} texts are not an accepted answer"
    phrase += f" ({some_of(list(dict.fromkeys([*new, *cases])))})"
    return f"{phrase}, over the limit of {percent(over[0].limit)}" if over else phrase
