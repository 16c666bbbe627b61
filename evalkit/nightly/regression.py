"""Whether tonight fails more often than other nights did, and when a rate shifted.

Every test compares two samples, since a baseline is a sample too.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Literal

import numpy as np
from scipy.special import betaincinv, gammaln, xlogy

from evalkit.stats.difference import POWER, Count

Counts = Mapping[str, Count]
"""A night's failures and trials, by case."""
TestName = Literal["baseline", "recent", "case"]

ALPHA_SHARES: Mapping[TestName, float] = {"baseline": 0.4, "recent": 0.3, "case": 0.3}
"""They sum to 1, so the chance that any test fails a steady talker is at most the whole alpha."""
RECENT_NIGHTS = 14
LONGEST_STREAK = 4
"""A case has few samples per night, so one that fails every time is also tested over this many nights."""
SHIFT_ALPHA = 0.01


@dataclass(frozen=True)
class Earlier:
    """A night between the baseline and tonight."""

    counts: Counts
    regressed: bool


@dataclass(frozen=True)
class RiseTest:
    """A one-sided test of `failures` in `trials` against a reference."""

    test: TestName
    case: str | None
    nights: int
    """How many nights, up to tonight, are in `trials`."""
    failures: int
    trials: int
    reference_failures: int
    reference_trials: int
    p_value: float
    alpha: float
    failed: bool


@dataclass(frozen=True)
class Shift:
    """A change of rate, which begins at `index` in a series."""

    index: int
    before: Count
    after: Count
    p_value: float


def rise_tests(
    tonight: Counts, baseline: Counts | None, earlier: Sequence[Earlier], alpha: float
) -> list[RiseTest]:
    """The tests that gate a night. `earlier` is oldest first. A test with no reference is left out."""
    recent = _recent(earlier)
    references: dict[TestName, Counts] = {"baseline": baseline or {}, "recent": recent}
    tests = [
        pooled_test(name, tonight, counts, alpha * ALPHA_SHARES[name]) for name, counts in references.items()
    ]
    if len(tonight) > 1:
        level = alpha * ALPHA_SHARES["case"] / (len(tonight) * LONGEST_STREAK)
        usual = pool([baseline or {}, recent])
        for case, count in tonight.items():
            found = [_case_test(case, 1, count, usual[case], level)] if case in usual else []
            found += _streak_tests(case, count, baseline or {}, earlier, level)
            tests.append(min(found, key=lambda test: test.p_value, default=None))
    return [test for test in tests if test]


def pooled_test(name: TestName, tonight: Counts, reference: Counts, alpha: float) -> RiseTest | None:
    """One test over the cases that both sides have, or None if they share none."""
    pairs = [(count, reference[case]) for case, count in tonight.items() if case in reference]
    if not pairs:
        return None
    ours, theirs = (total(side) for side in zip(*pairs, strict=True))
    p_value = rise_p_value(pairs)
    return RiseTest(name, None, 1, *ours, *theirs, p_value, alpha, p_value <= alpha)


def rise_p_value(pairs: Sequence[tuple[Count, Count]]) -> float:
    """The exact test, stratified by case, that the first of each pair fails more often (Birch 1964).

    Given a case's failures on both sides, the first side's share is hypergeometric, and the test sums these.
    With one case it is Fisher's. A change in the mix of easy and hard cases does not move it.
    """
    chances = (_hypergeometric(ours[0] + theirs[0], ours[1], theirs[1]) for ours, theirs in pairs)
    return min(float(reduce(np.convolve, chances)[sum(ours[0] for ours, _ in pairs) :].sum()), 1.0)


def detectable_rate(tests: Iterable[RiseTest]) -> float | None:
    """The lowest true rate that one of the pooled tests fails with a chance of POWER, if there is one.

    The references count as they were observed, and the cases as one.
    """
    return min(filter(None, (_detectable(test) for test in tests if not test.case)), default=None)


def _detectable(test: RiseTest) -> float | None:
    trials, reference = test.trials, (test.reference_failures, test.reference_trials)
    fewest = bisect_left(range(trials + 1), True, key=lambda n: _fisher((n, trials), reference) <= test.alpha)
    # The chance of `fewest` failures or more is an incomplete beta function of the rate.
    return float(betaincinv(fewest, trials - fewest + 1, POWER)) if fewest <= trials else None


def pool(nights: Iterable[Counts]) -> dict[str, Count]:
    pooled: dict[str, Count] = {}
    for night in nights:
        for case, (failures, trials) in night.items():
            so_far = pooled.get(case, (0, 0))
            pooled[case] = (so_far[0] + failures, so_far[1] + trials)
    return pooled


def total(counts: Iterable[Count]) -> Count:
    failures = trials = 0
    for count in counts:
        failures, trials = failures + count[0], trials + count[1]
    return failures, trials


def find_shifts(series: Sequence[Count], alpha: float = SHIFT_ALPHA) -> list[Shift]:
    """Change points by binary segmentation: the likeliest split, if significant, then each side again.

    Fisher's p-value is multiplied by the splits and the two directions that could have been picked, so a
    steady series shows a shift with a chance of `alpha` at most.
    """
    splits = _splits(series, 0, len(series), alpha)
    edges = [0, *(index for index, _ in splits), len(series)]
    return [
        Shift(index, total(series[edges[place] : index]), total(series[index : edges[place + 2]]), p_value)
        for place, (index, p_value) in enumerate(splits)
    ]


def _splits(series: Sequence[Count], start: int, end: int, alpha: float) -> list[tuple[int, float]]:
    if end - start < 2:
        return []
    running = np.cumsum(series[start:end], axis=0)
    fit = _log_likelihood(running[:-1]) + _log_likelihood(running[-1] - running[:-1])
    index = start + 1 + int(fit.argmax())
    before, after = total(series[start:index]), total(series[index:end])
    one_sided = min(rise_p_value([(after, before)]), rise_p_value([(before, after)]))
    p_value = one_sided * 2 * (end - start - 1)
    if p_value > alpha:
        return []
    return [*_splits(series, start, index, alpha), (index, p_value), *_splits(series, index, end, alpha)]


def _log_likelihood(counts: np.ndarray) -> np.ndarray:
    failures, trials = counts.T
    return xlogy(failures, failures / trials) + xlogy(trials - failures, 1 - failures / trials)


def _recent(earlier: Sequence[Earlier]) -> dict[str, Count]:
    return pool(_usual_nights(earlier))


def _usual_nights(earlier: Sequence[Earlier]) -> list[Counts]:
    """Nights that failed the gate are left out, or a regression would soon become the usual rate."""
    return [night.counts for night in earlier if not night.regressed][-RECENT_NIGHTS:]


def _streak_tests(
    case: str, streak: Count, baseline: Counts, earlier: Sequence[Earlier], alpha: float
) -> list[RiseTest]:
    """While every trial of the case has failed: those nights together, against the nights before them."""
    tests = []
    for back in range(1, min(LONGEST_STREAK, len(earlier) + 1)):
        if case not in earlier[-back].counts:
            break
        streak = total([streak, earlier[-back].counts[case]])
        if streak[0] < streak[1]:
            break
        usual = total(night[case] for night in (baseline, *_usual_nights(earlier[:-back])) if case in night)
        if usual[1]:
            tests.append(_case_test(case, back + 1, streak, usual, alpha))
    return tests


def _case_test(case: str, nights: int, ours: Count, theirs: Count, alpha: float) -> RiseTest:
    p_value = _fisher(ours, theirs)
    return RiseTest("case", case, nights, *ours, *theirs, p_value, alpha, p_value <= alpha)


@lru_cache(maxsize=4096)
def _fisher(ours: Count, theirs: Count) -> float:
    return rise_p_value([(ours, theirs)])


@lru_cache(maxsize=4096)
def _hypergeometric(failures: int, ours: int, theirs: int) -> np.ndarray:
    """The chance that 0, 1, 2... of the failures fall among our trials."""
    here = np.arange(min(failures, ours) + 1)
    there = failures - here
    # gammaln is infinite where more failures would fall on their side than it has trials.
    logs = -(gammaln(here + 1) + gammaln(ours - here + 1) + gammaln(there + 1) + gammaln(theirs - there + 1))
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()
