"""A night against its limits, its baseline and the recent nights, and which kind of night it was."""

from collections.abc import Sequence
from dataclasses import replace

from evalkit.errors import EvalkitError
from evalkit.nightly.changes import builds_around, canaries, differences, drift_from, last_counted
from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.evidence import Evidence, baseline_notes, baseline_problem, flaws_problem, recent_notes
from evalkit.nightly.history import Night
from evalkit.nightly.limits import with_streaks
from evalkit.nightly.record import counts_of, independent, stuck_seeds
from evalkit.nightly.regression import RECENT_NIGHTS, Earlier, detectable_rate, rise_tests, total
from evalkit.nightly.reports.wording import (
    LOST_PIN,
    TITLES,
    UNPINNED,
    builds_phrase,
    drift_phrase,
    fraction,
    limit_phrase,
    reach_sentence,
    rise_phrase,
)
from evalkit.nightly.results import RED, DecidedAgain, NightReport, Outcome
from evalkit.stats.summary import Summary
from evalkit.wording import count_of, percent, some_of

GATE_FAILED_STATUS = 1
HIGHER_P = 0.1
"""Up to this p-value, a night that passes is not said to be at the usual rate."""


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
    """`past` is this configuration's history, oldest first. Only nights before this one are used.

    `summary` holds the checks of the limits, and `unpinned` says why there is no baseline.
    """
    past = [other for other in past if other.id != night.id and other.collected_at <= night.collected_at]
    report = NightReport(
        outcome=Outcome.INFRASTRUCTURE,
        headline="",
        exit_status=EvalkitError.exit_status,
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
    )
    if summary and not summary.completeness.complete and any(check.decided for check in summary.gates):
        report = replace(report, limits=tuple(check for check in summary.gates if check.decided))
        return _told(report, Outcome.OVER_LIMIT, _limits_phrase(report), night.problems[:1])
    if night.problems or summary is None:
        return _infrastructure(report, night.problems)
    undecided = [one for one in again if one.after is None]
    evidence = Evidence(night, pinned, config.rate or summary.default_rate, config, undecided)
    earlier = independent([*past, night])[:-1]
    alike = [other for other in earlier if other.judged_by == night.judged_by]
    gates = tuple(with_streaks(check, night, alike) if check.decided else check for check in summary.gates)
    limits = tuple(check for check in gates if check.decided)
    report = replace(report, summary=replace(summary, gates=gates), limits=limits)
    unchecked = flaws_problem(evidence, gates)
    problem = LOST_PIN if unpinned == LOST_PIN else baseline_problem(evidence)
    problem = problem or (unchecked if evidence.rate == "flawed" else None)
    if problem and all(check.passed for check in limits):
        return _infrastructure(report, [problem])
    if problem:
        return _told(report, Outcome.OVER_LIMIT, _limits_phrase(report), [problem])
    report = _gated(report, evidence, earlier)
    if summary.identical_cases and report.outcome not in RED:
        return _infrastructure(report, [stuck_seeds(summary.identical_cases)])
    if unchecked and report.outcome not in RED:
        return _infrastructure(report, [unchecked])
    return replace(report, notes=(*report.notes, unchecked)) if unchecked else report


def _infrastructure(report: NightReport, problems: Sequence[str]) -> NightReport:
    """The report with no conclusion, for these reasons."""
    first = " ".join(problems[0].split()).rstrip(".")
    report = replace(report, problems=tuple(problems), tests=(), limits=(), thinker_gate_passed=None)
    return _told(report, Outcome.INFRASTRUCTURE, first)


def unstored(report: NightReport, problem: str) -> NightReport:
    """A night that could not be stored is infrastructure. What it would have been is kept as a remark."""
    otherwise = f"But for that, the night was: {report.headline}"
    problems = (*report.problems, problem) if report.problems else (problem, otherwise)
    failed = _infrastructure(report, list(dict.fromkeys(problems)))
    if trend := report.trend:
        tonight = replace(trend.nights[-1], outcome=failed.outcome.value)
        return replace(failed, trend=replace(trend, nights=(*trend.nights[:-1], tonight)))
    return failed


def _told(report: NightReport, outcome: Outcome, detail: str, more: Sequence[str] = ()) -> NightReport:
    """The outcome, with the first line and the status that follow from it."""
    drifted = drift_phrase(report) if outcome is not Outcome.DRIFT else ""
    sentences = [f"{detail}.", drifted and f"Also, {drifted}.", *more, report.unpinned or ""]
    if outcome is Outcome.NO_BASELINE and report.unpinned == UNPINNED:
        sentences[-1] = "Pin a night with `evalkit baseline`."
    status = GATE_FAILED_STATUS if outcome in RED or report.thinker_gate_passed is False else 0
    return replace(
        report,
        outcome=outcome,
        headline=f"{TITLES[outcome]}: {' '.join(dict.fromkeys(filter(None, sentences)))}",
        exit_status=EvalkitError.exit_status if report.problems else status,
    )


def _gated(report: NightReport, evidence: Evidence, earlier: Sequence[Night]) -> NightReport:
    night, rate = evidence.night, evidence.rate
    last_pinned = evidence.pinned[-1] if evidence.pinned else None
    since = [other for other in earlier if not last_pinned or other.collected_at > last_pinned.collected_at]
    references = [
        Earlier(counts_of([other], rate, night), other.outcome in RED)
        for other in since
        if other.judged_by == night.judged_by
    ]
    tests = rise_tests(evidence.tonight(rate), evidence.baseline(rate), references, evidence.config.alpha)
    report = replace(
        report,
        tests=tuple(tests),
        detectable_rate=detectable_rate(tests),
        thinker_gate_passed=evidence.thinker_gate_passed,
        gates_on_flaws=evidence.config.gates_on_flaws,
        notes=(*baseline_notes(evidence), *recent_notes(night, since[-RECENT_NIGHTS:])),
    )
    outcome, detail = _classify(report, evidence)
    more = []
    if outcome in (*RED, Outcome.HIGHER):
        builds = builds_around(last_pinned, since, night)
        report = replace(report, builds=builds if builds.before or builds.after else None)
        detail += builds_phrase(builds)
    if outcome is Outcome.TALKER_REGRESSION and (over := _limits_phrase(report)):
        more.append(f"Also, {over}.")
    if outcome is Outcome.OVER_LIMIT and (higher := _higher(report)):
        more += [f"{TITLES[Outcome.HIGHER]}: {higher}.", reach_sentence(report)]
    if outcome is Outcome.HIGHER:
        more.append(reach_sentence(report))
    if outcome is not Outcome.OVER_LIMIT and (dead := _dead_cases(evidence)):
        more.append(f"Every clip is {rate} in {some_of(dead)}.")
    return _told(report, outcome, detail, more)


def _classify(report: NightReport, evidence: Evidence) -> tuple[Outcome, str]:
    """The first kind that applies, and the figures that show it."""
    if failed := [test for test in report.tests if test.failed]:
        return Outcome.TALKER_REGRESSION, rise_phrase(failed[0], evidence.rate)
    if over := _limits_phrase(report):
        return Outcome.OVER_LIMIT, over
    if evidence.config.gates_on_flaws and (drifted := drift_phrase(report)):
        return Outcome.DRIFT, drifted
    talker = f"{fraction(*evidence.total(evidence.rate))} {evidence.rate}"
    if higher := _higher(report):
        talker = higher
    elif evidence.pinned:
        talker += f", against {fraction(*total(evidence.baseline(evidence.rate).values()))} in the baseline"
    garbled, alarms = evidence.total("garbled")[0], evidence.total("false_alarms")[0]
    if thinker := _thinker_fault(evidence):
        return Outcome.THINKER_FAULT, f"{thinker}. The talker has {talker}"
    if higher:
        return Outcome.HIGHER, talker
    if evidence.rise("false_alarms") or (alarms and not garbled):
        return (
            Outcome.JUDGE_NOISE,
            f"the CI judge failed {count_of(alarms, 'good clip')}. The talker has {talker}",
        )
    if not (garbled or evidence.total(evidence.rate)[0]):
        return Outcome.CLEAN, talker
    return Outcome.KNOWN_WEAKNESS if evidence.pinned else Outcome.NO_BASELINE, talker


def _higher(report: NightReport) -> str | None:
    rises = (test for test in report.tests if not test.case and test.p_value <= HIGHER_P)
    return next((rise_phrase(test, report.rate) for test in rises), None)


def _limits_phrase(report: NightReport) -> str:
    return "; ".join(limit_phrase(check) for check in report.limits if not check.passed)


def _dead_cases(evidence: Evidence) -> list[str]:
    """Named even when too few nights are known for a test to fail them. The least expected come first."""
    usual, tonight = evidence.baseline(evidence.rate), evidence.tonight(evidence.rate)
    dead = [case for case, (failures, trials) in tonight.items() if failures == trials]
    dead.sort(key=lambda case: usual.get(case, (0, 0))[0])
    return [
        f"{case} (baseline {usual[case][0]}/{usual[case][1]})" if case in usual else case for case in dead
    ]


def _thinker_fault(evidence: Evidence) -> str | None:
    """Faults that the baseline had too lead the report only when nothing else was wrong."""
    usual, limit = evidence.baseline("thinker_faults"), evidence.config.max_thinker_faults
    cases = [case for case, (faults, _) in evidence.tonight("thinker_faults").items() if faults]
    new = [case for case in cases if not usual.get(case, (0, 0))[0]]
    over = evidence.thinker_gate_passed is False
    if not (new or over or evidence.rise("thinker_faults") or (cases and not evidence.total("garbled")[0])):
        return None
    found = f"{fraction(*evidence.total('thinker_faults'))} texts are not an accepted answer"
    return (
        f"{found} ({some_of(list(dict.fromkeys([*new, *cases])))})"
        + over * f", over the limit of {percent(limit)}"
    )
