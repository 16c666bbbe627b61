"""The plan of a comparison: ask two builds for pairs on shared seeds, until the gate on them decides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

from evalkit.errors import EndpointError, InputError, Mention
from evalkit.gates import Gate, Gated, Status
from evalkit.records import JudgedRun, conversations_of
from evalkit.stats.compare import Comparison
from evalkit.stats.gates.completeness import allowed_errors, check_completeness
from evalkit.stats.no_worse import (
    NoWorseGate,
    PairCounts,
    decide,
    pairs_to_settle,
    points,
    require_max_increase,
    why_no_pass,
)
from evalkit.stats.pair_sequence import (
    DECIDING_Z,
    FAIL,
    GROWTH,
    OPEN,
    PASS,
    WAVE,
    default_budget,
    first_decision,
    first_stay,
)
from evalkit.stats.trials import select_trials
from evalkit.wording import count_of
from evalkit.workflows.builds.build_run import BuildRun
from evalkit.workflows.builds.build_sampling import BuildJob, BuildSampling
from evalkit.workflows.collect.sampler import Plan, run_plan
from evalkit.workflows.compare import arms_of, compare_sides
from evalkit.workflows.no_worse_gates import implied_gates, why_flaws_are_unproven

EARLY_STOP = (
    "The gate reads the pairs in order until it can decide, with tests that allow for stopping early. "
    "The other figures count every sample, and their p-values and intervals do not allow for that."
)


@dataclass(frozen=True)
class BuildComparison(Gated):
    """The result of comparing two builds. It is true only if B is shown to be no worse."""

    out: str
    seed: int
    budget: int
    requests: int
    starts: int
    runs: dict[str, JudgedRun]
    comparison: Comparison
    """Its p-values and intervals do not allow for the early stop. The gate does."""
    gate: NoWorseGate

    @property
    def gates(self) -> tuple[Gate, ...]:
        return self.comparison.gates


@dataclass(frozen=True)
class _Evidence:
    """The sequential test's outcome, and the pairs that it read to get there."""

    outcome: int
    counts: PairCounts
    lost: int
    """The most samples of either side that are no trial."""


def compare_builds(job: BuildJob, max_increase: float) -> BuildComparison:
    """Find out whether the second build is no worse than the first.

    Raises EndpointError if either cannot be started or reached.
    """
    require_max_increase(max_increase)
    if len(job.builds) != 2:
        raise InputError(Mention("max_increase"), f" compares two builds, and {len(job.builds)} were given.")
    turns = max(map(len, conversations_of(job.suite.cases)))
    budget = turns * default_budget(max_increase) if job.budget is None else job.budget
    if budget < 2 * turns:
        raise InputError("One pair takes ", Mention("budget", 2 * turns), ". Give at least that.")
    with BuildSampling(job, "compare", shares_seeds=True) as sampling:
        try:
            evidence = run_plan("the comparison", _plan(sampling, max_increase, budget // 2))
        except EndpointError as error:
            raise EndpointError(error, "\nTo resume, use ", Mention("out", str(sampling.out)), ".") from error
    return _result(sampling, evidence, max_increase, budget)


def _plan(sampling: BuildSampling, max_increase: float, limit: int) -> Plan[_Evidence]:
    """Extend the sides in turn, each up to `limit` requests."""
    run, other = sampling.runs
    if not sampling.job.start:
        for one in sampling.runs:  # A dead endpoint is found before anything is sent.
            sampling.connect(one)
    while True:
        yield from sampling.extend(run, WAVE, limit)
        evidence = _weigh(sampling, max_increase)
        if other.judged and _has_enough(sampling, evidence, limit):
            return evidence
        is_hopeless = evidence.lost > allowed_errors(limit, sampling.job.max_errors)
        is_far_enough = is_hopeless or len(run.takes) >= _takes_before_switch(
            sampling, run, other, max_increase
        )
        if other.has_room(limit) and (is_far_enough or not run.has_room(limit)):
            run, other = other, run


def _takes_before_switch(
    sampling: BuildSampling, run: BuildRun, other: BuildRun, max_increase: float
) -> float:
    """Say how far a side goes before the other's turn. A server that was started runs far ahead."""
    if not sampling.job.start:
        return 0
    if other.takes:
        return GROWTH * len(other.takes)
    outcomes = [outcome for outcome in _outcomes(sampling, run) if outcome is not None]
    return float(first_stay(sum(outcomes), len(outcomes), max_increase))


def _outcomes(sampling: BuildSampling, run: BuildRun) -> Sequence[float | None]:
    return run.outcomes(sampling.rate, with_duplicates=False)


def _weigh(sampling: BuildSampling, max_increase: float) -> _Evidence:
    sides = [_outcomes(sampling, run) for run in sampling.runs]
    differences = [b - a for a, b in zip(*sides, strict=False) if a is not None and b is not None]
    outcome, read = map(int, first_decision(differences, max_increase)) if differences else (OPEN, 0)
    better, worse = (sum(max(sign * one, 0) for one in differences[:read]) for sign in (-1, 1))
    return _Evidence(outcome, PairCounts(read, better, worse), max(side.count(None) for side in sides))


def _has_enough(sampling: BuildSampling, evidence: _Evidence, limit: int) -> bool:
    """Tell whether to stop. A pass waits a while for early errors to fall within the allowance."""
    max_errors = sampling.job.max_errors
    if evidence.outcome == FAIL or evidence.lost > allowed_errors(limit, max_errors):
        return True
    if evidence.outcome == PASS:
        sides = (check_completeness(run.results, {}, max_errors, sampling.rate) for run in sampling.runs)
        has_waited = min(len(run.takes) for run in sampling.runs) >= GROWTH * evidence.counts.pairs
        if has_waited or all(side.complete for side in sides):
            return True
    return not any(run.has_room(limit) for run in sampling.runs)


def _result(
    sampling: BuildSampling, evidence: _Evidence, max_increase: float, budget: int
) -> BuildComparison:
    rate, max_errors, counts = sampling.rate, sampling.job.max_errors, evidence.counts
    runs = {run.name: run.judged for run in sampling.runs if run.judged}
    folders = {run.name: run.collected() for run in sampling.runs}
    missing = [*why_no_pass(*arms_of(runs, rate, max_errors)), *why_flaws_are_unproven(runs, rate)]
    missing += [f"in {name}, {folder.stale}" for name, folder in folders.items() if folder.stale]
    for name, run in runs.items():
        if (repeats := select_trials(run.results).duplicates) > allowed_errors(len(run.results), max_errors):
            missing.append(f"in {name}, {repeats:,} clips repeat an earlier one's seed and audio")
    status, needed = (
        {PASS: Status.PASSED, FAIL: Status.FAILED, OPEN: Status.UNDECIDED}[evidence.outcome],
        None,
    )
    if not counts.pairs:
        reason = "no pair could be compared"
    else:
        reason = f"the rate changed by {points(counts.increase)} in {count_of(int(counts.pairs), 'pair')}, "
        reason += {
            PASS: "which rules out an increase at the limit",
            FAIL: "which is more than chance",
            OPEN: f"and the budget of {budget:,} requests is spent",
        }[evidence.outcome]
        if evidence.outcome == OPEN:
            turns = sampling.runs[0].requests / len(sampling.runs[0].takes)
            needed = ceil(turns * pairs_to_settle(counts, max_increase, DECIDING_Z))
    gate = decide(
        rate, max_increase, status, reason, missing, counts.increase if counts.pairs else None, needed
    )
    gates = (gate, *implied_gates(runs, rate, max_increase))
    comparison = compare_sides(
        runs, rate, max_errors=max_errors, notes=_notes(sampling, budget), by=sampling.job.by
    )
    return BuildComparison(
        str(sampling.out),
        sampling.seed,
        budget,
        sampling.requests,
        sampling.starts,
        runs,
        replace(comparison, gates=gates),
        gate,
    )


def _notes(sampling: BuildSampling, budget: int) -> list[str]:
    spent = f"This took {sampling.requests:,} of at most {budget:,} requests. The runs are in {sampling.out}."
    notes = [spent, EARLY_STOP]
    a, b = sampling.job.builds
    if a.endpoint == b.endpoint and not sampling.job.start:
        notes.append("Both sides have the same endpoint, so this compares a talker with itself.")
    if reused := [run.name for run in sampling.runs if run.collected().kept]:
        notes.append(f"The folder already held samples of {' and '.join(reused)}, which were used again.")
    return notes
