"""Turn each check of a night into a gate. A check that does not apply gives no gate."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from evalkit.gates import Gate, Status, gate_from_reasons
from evalkit.links import Link, joined
from evalkit.nightly.changes import baseline_profile
from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.evidence import Evidence, baseline_problems
from evalkit.nightly.history import Night
from evalkit.nightly.limits import allows_for_chance, limits_of
from evalkit.nightly.record import counts_of, independent
from evalkit.nightly.regression import (
    Counts,
    Earlier,
    RiseTest,
    all_failed,
    case_tests,
    exceeds,
    over_by_chance,
    pooled_tests,
    total,
)
from evalkit.nightly.reports.wording import DRIFTS, builds_phrase, fraction, rise_phrase
from evalkit.nightly.results import NightReport
from evalkit.records import FlawKind
from evalkit.stats.gates.limits import LimitedRate, LimitGate
from evalkit.stats.gates.measures import MeasureGate
from evalkit.stats.trials import RATES
from evalkit.wording import kind_of_rate

INFRASTRUCTURE = "infrastructure"


def problem_gate(name: str, problems: Iterable[str]) -> Gate:
    """Return a gate that passes if there are no problems, and is undecided otherwise."""
    return gate_from_reasons(name, missing=[problem.rstrip(".") for problem in problems])


def rise_tests(evidence: Evidence) -> list[RiseTest]:
    """Test the gated rate, as a whole and by case. Under any other limited rate, look only for dead cases."""
    config, rate = evidence.config, evidence.rate
    limited = limits_of(config, evidence.night.default_rate)
    other_rates = [on for on in RATES if on in limited and on != rate]
    alpha_by_rate = config.alpha / (1 + len(other_rates))
    counts = evidence.tonight(rate), evidence.baseline(rate), evidence.earlier(rate)
    tests = [*pooled_tests(*counts, config.alpha), *case_tests(*counts, alpha_by_rate)]
    for on in other_rates:
        by_case = case_tests(evidence.tonight(on), evidence.baseline(on), evidence.earlier(on), alpha_by_rate)
        tests += [replace(test, on=on) for test in by_case if test.found_dead]
    return tests


def lifted_by_chance(gate: LimitGate, tonight: Counts, earlier: Sequence[Earlier], alpha: float) -> LimitGate:
    """Pass a failed default limit if chance explains the night at the talker's usual rate.

    A night without one good clip still cannot pass, so it is undecided.
    """
    streak = over_by_chance(tonight, earlier, gate.limit, alpha)
    if gate.status is not Status.FAILED or streak is None:
        return gate
    count = total(tonight.values())
    reason = joined(
        fraction(*count, Link(kind_of_rate(gate.on))),
        " is over the default limit, but in so few samples chance explains that, at the usual rate of "
        f"{fraction(*streak.reference)}",
    )
    if all_failed(count):
        return replace(
            gate,
            status=Status.UNDECIDED,
            reasons=(reason, "no clip was good, so raise `samples` in the config"),
        )
    return replace(gate, status=Status.PASSED, reasons=(reason,))


def limit_gates(
    evidence: Evidence, gates: Sequence[LimitGate | MeasureGate]
) -> tuple[LimitGate | MeasureGate, ...]:
    """Return the summary's gates, with the default limits allowing for chance."""
    return tuple(
        lifted_by_chance(gate, evidence.tonight(gate.on), evidence.earlier(gate.on), evidence.config.alpha)
        if isinstance(gate, LimitGate) and allows_for_chance(evidence.config, gate.on)
        else gate
        for gate in gates
    )


def night_gates(report: NightReport, evidence: Evidence) -> Iterator[Gate]:
    """Yield the gates of a valid night. Its report must already hold its limits, tests and drift."""
    yield problem_gate(INFRASTRUCTURE, ())
    yield problem_gate("completeness", ())
    if (problems := baseline_problems(evidence)) or evidence.pinned:
        yield problem_gate("usable baseline", problems)
    yield from report.limits
    builds = builds_phrase(report.builds) if report.builds else ""
    for test in report.tests:
        reason = rise_phrase(test, report.rate) + (builds if test.failed else "")
        yield Gate(test.name, Status.FAILED if test.failed else Status.PASSED, (reason,))
    yield from _drift_gates(report, evidence)


def _drift_gates(report: NightReport, evidence: Evidence) -> Iterator[Gate]:
    """Yield gates on drift from the baseline's voice and loudness, if the job gates on flaws."""
    if not (report.drift and report.gates_on_flaws):
        return
    pinned = baseline_profile(evidence.pinned)
    recorded = {
        FlawKind.OTHER_VOICE: pinned.voices,
        FlawKind.LEVEL: pinned.loudness or pinned.run_loudness,
    }
    for kind, name in DRIFTS.items():
        if changes := tuple(reason for changed, reason in report.drift.changes if changed is kind):
            yield Gate(name, Status.FAILED, changes)
        elif kind not in report.drift.unchecked:
            yield Gate(name, Status.PASSED)
        elif recorded[kind]:
            why = f"The {name} could not be compared with the baseline's: {report.drift.unchecked[kind]}"
            yield problem_gate(name, [f"{why}. If a setting was changed on purpose, pin a new night"])


def over_limit(nights: Sequence[Night], past: Sequence[Night], config: NightlyConfig) -> list[str]:
    """Return the ids of the valid nights that have a dead case, or are over the config's limits.

    This uses their counts, and ignores their stored outcomes. `past` is their history, oldest first.
    """
    return [night.id for night in nights if not night.problems and _is_over(night, past, config)]


def _is_over(night: Night, past: Sequence[Night], config: NightlyConfig) -> bool:
    limits: dict[LimitedRate, float] = dict(limits_of(config, night.default_rate))
    limits.setdefault("thinker_faults", min(limits[on] for on in limits if on in ("wrong", "garbled")))
    before = [
        other
        for other in independent(past)
        if other.collected_at < night.collected_at and other.judged_by == night.judged_by
    ]
    for on, limit in limits.items():
        counts = counts_of([night], on, night)
        is_over = exceeds(total(counts.values()), limit)
        if not (is_over or any(map(all_failed, counts.values()))):
            continue
        earlier = [Earlier(counts_of([other], on, night), other.failed) for other in before]
        if is_over and not (
            allows_for_chance(config, on) and over_by_chance(counts, earlier, limit, config.alpha)
        ):
            return True
        tests = case_tests(counts, {}, earlier, config.alpha) if on in RATES else []
        if any(test.found_dead for test in tests):
            return True
    return False
