"""Compare the failure rates of two or more runs or counts, pair by pair and case by case."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from evalkit.errors import InputError
from evalkit.gates import Gate
from evalkit.records import Rate
from evalkit.stats.difference import (
    Count,
    Difference,
    Stratum,
    agreeing_with_test,
    holm,
    pooled_rates,
    samples_needed,
    stratified,
    total,
    unpaired,
)
from evalkit.stats.gates.completeness import Completeness
from evalkit.stats.listeners import CiAlarm
from evalkit.stats.pairing import (
    Observation,
    Overlap,
    RunPair,
    case_and_seed,
    corrected,
    find_overlap,
    overlap_notes,
)
from evalkit.stats.rates import wilson
from evalkit.stats.trials import Outcome, Tally, Trials, tally
from evalkit.wording import some_of

SAME_MIX_SHARE = 0.8
"""Two runs have the same mix of cases if the cases' shares of their trials overlap by this much."""


@dataclass(frozen=True)
class ArmRow(Tally):
    """The count of one side of a comparison. A bare count has no run folder and no completeness."""

    name: str
    errors: int = 0
    run: str | None = None
    completeness: Completeness | None = None
    identical_cases: tuple[str, ...] = ()
    ci_judge: CiAlarm | None = None


@dataclass(frozen=True)
class Arm:
    """One side of a comparison, with the trials to pair. A bare count has none."""

    row: ArmRow
    observations: tuple[Observation, ...] = ()


@dataclass(frozen=True)
class CaseDifference(Difference):
    case: str
    a: Count
    b: Count
    """`a` and `b` count only the trials that were compared."""
    adjusted_p_value: float
    """The p-value after correcting for the number of cases, and of pairs of runs."""


@dataclass(frozen=True)
class Pair(RunPair, Difference):
    """B's rate minus A's, overall and for each case."""

    fisher_p_value: float
    """What the test gives without pairing."""
    samples_needed: int | None
    cases: tuple[CaseDifference, ...]


@dataclass(frozen=True)
class Comparison:
    p_value: float | None
    """The smallest adjusted p-value of any pair. None when no pair can be tested."""
    on: Rate | None
    """None when only counts are compared."""
    arms: tuple[ArmRow, ...]
    pairs: tuple[Pair, ...]
    notes: tuple[str, ...]
    gates: tuple[Gate, ...] = ()
    """Empty unless B must be no worse than A. The first is then the gate on the rate."""
    by: str | None = None
    slices: Mapping[str, "Comparison"] = field(default_factory=dict, hash=False)
    """The comparison within each value of `by`."""


def arm_of_count(name: str, failures: int, trials: int) -> Arm:
    return Arm(ArmRow(**vars(wilson(failures, trials)), name=name))


def arm_of_trials(
    name: str,
    trials: Trials,
    failed: Outcome,
    run: str | None = None,
    completeness: Completeness | None = None,
) -> Arm:
    """Make an arm from a run. Its interval is for its own cases, since the runs are compared on those."""
    count = tally(trials, failed)
    bounds = count.these_cases or count
    observations = tuple(
        Observation(result.sample.id, result.sample.case, result.sample.seed, outcome)
        for result in trials.results
        if (outcome := failed(result)) is not None
    )
    figures = count.failures, count.trials, count.rate, bounds.low, bounds.high
    row = ArmRow(*figures, name, len(trials.errors), run, completeness, trials.identical_cases)
    return Arm(row, observations)


def compare_arms(arms: Sequence[Arm], on: Rate | None = None, notes: Iterable[str] = ()) -> Comparison:
    """Test every pair of arms, with Holm's correction over the pairs and, separately, over their cases."""
    if len(arms) < 2:
        raise InputError("A comparison needs at least two runs or counts.")
    tested = [_compare_two(a, b) for a, b in combinations(arms, 2)]
    pairs = corrected([pair for pair, _ in tested if pair])
    by_case = iter(holm([case.p_value for pair in pairs for case in pair.cases]))
    pairs = tuple(
        replace(pair, cases=tuple(replace(case, adjusted_p_value=next(by_case)) for case in pair.cases))
        for pair in pairs
    )
    return Comparison(
        p_value=min((pair.adjusted_p_value for pair in pairs), default=None),
        on=on,
        arms=tuple(arm.row for arm in arms),
        pairs=pairs,
        notes=tuple(dict.fromkeys([*notes, *(note for _, remarks in tested for note in remarks)])),
    )


def comparable_trials(a: Arm, b: Arm) -> tuple[list[Observation], list[Observation]]:
    """Return each side's trials, without the cases whose clips are all the same on either side."""
    identical = {*a.row.identical_cases, *b.row.identical_cases}
    first, second = ([trial for trial in arm.observations if trial.case not in identical] for arm in (a, b))
    return first, second


def _compare_two(a: Arm, b: Arm) -> tuple[Pair | None, list[str]]:
    first, second = comparable_trials(a, b)
    counts = [_count_of_arm(a, first), _count_of_arm(b, second)]
    notes = [note for arm in (a, b) for note in _arm_notes(arm)]
    if not all(trials for _, trials in counts):
        return None, notes
    difference = fisher = unpaired(counts[0], counts[1])
    overlap = find_overlap(first, second, case_and_seed)
    if overlap.pairs:
        strata, without_partner, left_out = strata_of(overlap), overlap.unpaired, overlap.left_out
        difference = agreeing_with_test(stratified(strata))
    else:
        strata, without_partner, left_out = [(counts[0], counts[1])], (counts[0][1], counts[1][1]), (0, 0)
        if first and second and not same_mix(first, second):
            notes.append(
                f"{a.row.name} and {b.row.name} differ in their mix of cases, which alone can move the rate."
            )
    pair = Pair(
        **vars(difference),
        a=a.row.name,
        b=b.row.name,
        fisher_p_value=fisher.p_value,
        samples_needed=samples_needed(*map(float, pooled_rates(strata))),
        cases=_case_differences(first, second),
        paired=len(overlap.pairs),
        unpaired=without_partner,
        left_out=left_out,
    )
    return pair, [*notes, *overlap_notes(pair.a, pair.b, overlap)]


def _count_of_arm(arm: Arm, kept: list[Observation]) -> Count:
    if not arm.observations:
        return arm.row.failures, arm.row.trials
    return _count([trial.value for trial in kept])


def _arm_notes(arm: Arm) -> list[str]:
    if not arm.row.trials:
        return [f"{arm.row.name} has nothing to count, and is left out of the tests."]
    if arm.row.identical_cases:
        cases = some_of(arm.row.identical_cases, 1)
        return [
            f"In {arm.row.name} the clips are all the same in {cases}: left out of its tests, on both sides."
        ]
    return []


def strata_of(overlap: Overlap) -> list[Stratum]:
    pairs = [((int(a), 1), (int(b), 1)) for a, b in overlap.pairs]
    return [*pairs, *((_count(a), _count(b)) for a, b in overlap.groups)]


def same_mix(first: list[Observation], second: list[Observation]) -> bool:
    """Return whether both sides have the same cases, in about the same shares."""
    a, b = _grouped_by_case(first), _grouped_by_case(second)
    if a.keys() != b.keys():
        return False
    return sum(min(len(a[case]) / len(first), len(b[case]) / len(second)) for case in a) >= SAME_MIX_SHARE


def _case_differences(first: list[Observation], second: list[Observation]) -> tuple[CaseDifference, ...]:
    a, b = _grouped_by_case(first), _grouped_by_case(second)
    if len(a.keys() | b.keys()) < 2:
        return ()
    rows = []
    for case in (case for case in a if case is not None and case in b):
        overlap = find_overlap(a[case], b[case], case_and_seed)
        strata = strata_of(overlap)
        in_a, in_b = (total(side) for side in zip(*strata, strict=True))
        difference = agreeing_with_test(stratified(strata)) if overlap.pairs else unpaired(in_a, in_b)
        rows.append(CaseDifference(**vars(difference), case=case, a=in_a, b=in_b, adjusted_p_value=1.0))
    return tuple(rows)


def _grouped_by_case(observations: list[Observation]) -> dict[str | None, list[Observation]]:
    groups: dict[str | None, list[Observation]] = {}
    for observation in observations:
        groups.setdefault(observation.case, []).append(observation)
    return groups


def _count(values: Sequence[float]) -> Count:
    return int(sum(values)), len(values)
