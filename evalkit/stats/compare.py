"""Two or more runs or counts, compared pair by pair and case by case."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from evalkit.errors import InputError
from evalkit.records import Rate
from evalkit.stats.difference import ALPHA, Count, Difference, holm, paired, samples_needed, unpaired
from evalkit.stats.gates.completeness import Completeness
from evalkit.stats.rates import wilson
from evalkit.stats.trials import Tally, Trials, by_rate, tally
from evalkit.wording import some_of

PAIRED_SHARE = 0.8
"""Runs are paired when this share of each one's trials has a partner. Errors leave a few without."""


@dataclass(frozen=True)
class Observation:
    case: str | None
    seed: int | None
    failed: bool


@dataclass(frozen=True)
class Arm:
    """One side of a comparison. A bare count has no observations."""

    name: str
    count: Tally
    observations: tuple[Observation, ...] = ()
    identical_cases: tuple[str, ...] = ()
    errors: int = 0
    run: str | None = None
    """The run folder."""
    completeness: Completeness | None = None


@dataclass(frozen=True)
class ArmRow(Tally):
    name: str
    errors: int
    run: str | None
    completeness: Completeness | None = None
    """None for a bare count."""


@dataclass(frozen=True)
class CaseDifference(Difference):
    case: str
    a: Count
    b: Count
    adjusted_p_value: float
    """Corrected for the number of cases, and of pairs of runs."""


@dataclass(frozen=True)
class Pair(Difference):
    a: str
    b: str
    fisher_p_value: float
    """What the test gives without pairing."""
    adjusted_p_value: float
    """Corrected for the number of pairs of runs."""
    samples_needed: int | None
    cases: tuple[CaseDifference, ...]

    @property
    def different(self) -> bool:
        return self.adjusted_p_value < ALPHA


@dataclass(frozen=True)
class Comparison:
    p_value: float | None
    """The smallest adjusted p-value of any pair. None when no pair can be tested."""
    on: Rate | None
    """None when only counts are compared."""
    arms: tuple[ArmRow, ...]
    pairs: tuple[Pair, ...]
    notes: tuple[str, ...]


def arm_of_count(name: str, failures: int, trials: int) -> Arm:
    return Arm(name, Tally(**vars(wilson(failures, trials))))


def arm_of_trials(
    name: str, trials: Trials, on: Rate, run: str | None = None, completeness: Completeness | None = None
) -> Arm:
    """A run as an arm. Its interval is for its own cases, since those are what the runs are compared on."""
    failed = by_rate(on)
    count = tally(trials, failed)
    bounds = count.these_cases or count
    observations = tuple(
        Observation(result.sample.case, result.sample.seed, outcome)
        for result in trials.results
        if (outcome := failed(result)) is not None
    )
    row = Tally(count.failures, count.trials, count.rate, bounds.low, bounds.high)
    return Arm(name, row, observations, trials.identical_cases, len(trials.errors), run, completeness)


def compare_arms(arms: Sequence[Arm], on: Rate | None = None, notes: Iterable[str] = ()) -> Comparison:
    """Test every pair of arms, with Holm's correction over the pairs and, separately, over their cases."""
    if len(arms) < 2:
        raise InputError("A comparison needs at least two runs or counts.")
    tested = [_compare_two(a, b) for a, b in combinations(arms, 2)]
    found = [pair for pair, _ in tested if pair]
    by_case = iter(holm([case.p_value for pair in found for case in pair.cases]))
    pairs = tuple(
        replace(
            pair,
            adjusted_p_value=adjusted,
            cases=tuple(replace(case, adjusted_p_value=next(by_case)) for case in pair.cases),
        )
        for pair, adjusted in zip(found, holm([pair.p_value for pair in found]), strict=True)
    )
    return Comparison(
        p_value=min((pair.adjusted_p_value for pair in pairs), default=None),
        on=on,
        arms=tuple(
            ArmRow(
                **vars(arm.count),
                name=arm.name,
                errors=arm.errors,
                run=arm.run,
                completeness=arm.completeness,
            )
            for arm in arms
        ),
        pairs=pairs,
        notes=tuple(dict.fromkeys([*notes, *(note for _, remarks in tested for note in remarks)])),
    )


def _compare_two(a: Arm, b: Arm) -> tuple[Pair | None, list[str]]:
    identical = {*a.identical_cases, *b.identical_cases}
    first, second = ([o for o in arm.observations if o.case not in identical] for arm in (a, b))
    counts = [
        _count(kept) if arm.observations else (arm.count.failures, arm.count.trials)
        for arm, kept in ((a, first), (b, second))
    ]
    notes = [note for arm in (a, b) for note in _arm_notes(arm)]
    if not all(trials for _, trials in counts):
        return None, notes
    fisher = unpaired(counts[0], counts[1])
    matches = _matches(first, second)
    if matches and (alone := len(first) + len(second) - 2 * len(matches)):
        notes.append(f"Between {a.name} and {b.name}, the paired test leaves out {alone} without a partner.")
    if first and second and not _same_mix(first, second):
        notes.append(f"{a.name} and {b.name} differ in their mix of cases, which alone can move the rate.")
    pair = Pair(
        **vars(paired([outcomes for _, outcomes in matches]) if matches else fisher),
        a=a.name,
        b=b.name,
        fisher_p_value=fisher.p_value,
        adjusted_p_value=1.0,
        samples_needed=samples_needed(counts[0][0] / counts[0][1], counts[1][0] / counts[1][1]),
        cases=_by_case(first, second, matches),
    )
    return pair, notes


def _arm_notes(arm: Arm) -> list[str]:
    if not arm.count.trials:
        return [f"{arm.name} has nothing to count, and is left out of the tests."]
    if arm.identical_cases:
        cases = some_of(arm.identical_cases, 1)
        return [f"In {arm.name} the clips are all the same in {cases}: left out of its tests, on both sides."]
    return []


Match = tuple[str | None, tuple[bool, bool]]


def _matches(first: list[Observation], second: list[Observation]) -> list[Match]:
    """Each pair's case and outcomes, or nothing when the runs do not match by case and seed."""
    a, b = (
        {(o.case, o.seed): o.failed for o in side if o.case is not None and o.seed is not None}
        for side in (first, second)
    )
    matches = [(key[0], (failed, b[key])) for key, failed in a.items() if key in b]
    unique = len(a) == len(first) and len(b) == len(second)
    return list(matches) if unique and len(matches) >= PAIRED_SHARE * max(len(a), len(b)) else []


def _same_mix(first: list[Observation], second: list[Observation]) -> bool:
    """Whether the same cases are on both sides, in about the same shares."""
    a, b = _grouped(first), _grouped(second)
    if a.keys() != b.keys():
        return False
    return sum(min(len(a[case]) / len(first), len(b[case]) / len(second)) for case in a) >= PAIRED_SHARE


def _by_case(
    first: list[Observation], second: list[Observation], matches: list[Match]
) -> tuple[CaseDifference, ...]:
    a, b = _grouped(first), _grouped(second)
    if len(a.keys() | b.keys()) < 2:
        return ()
    rows = []
    for case in (case for case in a if case is not None and case in b):
        counts = _count(a[case]), _count(b[case])
        outcomes = [outcomes for name, outcomes in matches if name == case]
        found = paired(outcomes) if outcomes else unpaired(*counts)
        rows.append(CaseDifference(**vars(found), case=case, a=counts[0], b=counts[1], adjusted_p_value=1.0))
    return tuple(rows)


def _grouped(observations: list[Observation]) -> dict[str | None, list[Observation]]:
    groups: dict[str | None, list[Observation]] = {}
    for observation in observations:
        groups.setdefault(observation.case, []).append(observation)
    return groups


def _count(observations: Sequence[Observation]) -> Count:
    return sum(observation.failed for observation in observations), len(observations)
