"""Check observed rates against `--max-wrong`, `--max-garbled`, `--max-flawed` and `--max-thinker-faults`."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal, get_args

from evalkit.gates import Gate, Status
from evalkit.links import Link, joined, linked
from evalkit.options import Gating
from evalkit.records import FlawKind, JudgedRun, Rate, Result
from evalkit.stats.flaws import count_flaws
from evalkit.stats.gates.completeness import Completeness, check_completeness
from evalkit.stats.rates import require_probability
from evalkit.stats.trials import RunTally, Trials, by_gate, select_trials, tally
from evalkit.wording import kind_of_rate, some_of

LimitedRate = Literal["wrong", "garbled", "flawed", "thinker_faults"]
IMPLIED_MAX_WRONG = 0.5
"""The limit on the wrong rate of a run that is gated only on something else."""
RELATIVE_FLAWS = (FlawKind.OTHER_VOICE, FlawKind.LEVEL)
"""The flaws that compare a clip with its whole run. A test of one clip or one case skips them."""


@dataclass(frozen=True, kw_only=True)
class LimitGate(Gate):
    """A gate on one observed rate."""

    on: LimitedRate
    limit: float


def rate_limits(gating: Gating) -> dict[LimitedRate, float]:
    """Return the limits that are set, by their rate."""
    limits = {on: getattr(gating, f"max_{on}") for on in get_args(LimitedRate)}
    return {on: limit for on, limit in limits.items() if limit is not None}


def limit_gates(
    run: JudgedRun,
    gating: Gating,
    *,
    open_ended: Collection[str] = (),
    fail_dead_cases: bool = True,
) -> tuple[LimitGate, ...]:
    """Check a run against the limits on its rates, and against those that any limit implies.

    A talker must not pass by clearly saying something else. So the strictest limit also holds for wrong
    texts, and most clips must say their text. These implied gates are returned only when they fail.
    `open_ended` names the cases that accept any text.
    """
    trials, limits, max_errors = select_trials(run.results), rate_limits(gating), gating.max_errors
    if not limits:
        if not gating.limits_measures:
            return ()
        # A measure needs no variety among the clips, and says nothing about a single case.
        trials, fail_dead_cases = replace(trials, identical_cases=()), False

    def has_wrong_text(result: Result) -> bool | None:
        is_checked = result.sample.case is not None and result.sample.case not in open_ended
        return result.judgement.thinker_fault is not None if is_checked else None

    def check(on: LimitedRate, limit: float) -> LimitGate:
        if on == "thinker_faults":
            completeness = check_completeness(run.results, run.plan, max_errors)
            count = tally(trials, has_wrong_text)
            doubt = None if count.trials else "no case has an expected answer to check the texts against"
            return _decide_limit(on, limit, count, completeness, [], doubt)
        completeness = check_completeness(run.results, run.plan, max_errors, on)
        return check_limit(trials, on, limit, completeness, fail_dead_cases=fail_dead_cases)

    gates = [check(on, limit) for on, limit in limits.items()]
    on_verdicts = [limit for on, limit in limits.items() if on in ("wrong", "garbled")]
    implied = []
    if "thinker_faults" not in limits:
        implied.append(check("thinker_faults", min(on_verdicts or limits.values() or [IMPLIED_MAX_WRONG])))
    if all(gates) and not on_verdicts:
        implied.append(check("wrong", IMPLIED_MAX_WRONG))
    return (*gates, *(gate for gate in implied if gate.status is Status.FAILED))


def check_limit(
    trials: Trials, on: Rate, limit: float, completeness: Completeness, *, fail_dead_cases: bool = True
) -> LimitGate:
    """Pass a complete run whose rate is at most `limit`, unless a case is dead or has identical clips."""
    count = tally(trials, by_gate(on))
    faults = []
    if fail_dead_cases and (dead := [case.case for case in count.cases if case.dead]):
        faults.append(f"every trial failed in {some_of(dead)}")
    if trials.identical_cases:
        faults.append(same_clips(trials))
    doubt = most_checks_missing(trials.results) if on == "flawed" else None
    return _decide_limit(on, limit, count, completeness, faults, doubt)


def same_clips(trials: Trials) -> str:
    return f"the clips are all the same in {some_of(trials.identical_cases)}"


def most_checks_missing(results: Collection[Result], ignoring: Collection[FlawKind] = ()) -> str | None:
    """Name the checks for flaws that could not run on most clips, if those are most of the checks."""
    kinds = {kind: count for kind, count in count_flaws(list(results)).kinds.items() if kind not in ignoring}
    missing = [
        f"{kind} ({next(iter(count.unchecked))})"
        for kind, count in kinds.items()
        if 2 * count.checked < len(results)
    ]
    if 2 * len(missing) <= len(kinds):
        return None
    return f"{len(missing)} of the {len(kinds)} checks for flaws could not run: {', '.join(missing)}"


def _decide_limit(
    on: LimitedRate,
    limit: float,
    count: RunTally,
    completeness: Completeness,
    faults: list[str],
    doubt: str | None,
) -> LimitGate:
    """Decide a limit. `faults` are other reasons to fail a complete run, and `doubt` prevents a pass."""
    rate = "thinker fault" if on == "thinker_faults" else on
    require_probability(f"The limit on the {rate} rate", limit)

    def gate(status: Status, *reasons: str) -> LimitGate:
        return LimitGate(f"{rate} rate at most {limit * 100:g}%", status, reasons, on=on, limit=limit)

    def over(samples: int) -> str:
        return joined(linked(f"{count.failures}/{samples}", Link(kind_of_rate(on))), " is over the limit")

    if not completeness.complete:
        all_samples = count.trials + completeness.errors + completeness.missing
        if count.failures and count.failures / all_samples > limit:
            return gate(Status.FAILED, joined(over(all_samples), " even if every lost sample was good"))
        return gate(Status.UNDECIDED, *completeness.reasons)
    if count.rate is not None and count.rate > limit:
        return gate(Status.FAILED, over(count.trials), *faults)
    if faults:
        return gate(Status.FAILED, *faults)
    return gate(Status.UNDECIDED, doubt) if doubt else gate(Status.PASSED)
