"""Test whether tonight fails more often than earlier nights, and find the night on which a rate shifted."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
import scipy

from evalkit.stats.difference import POWER, Count, exact_tails, total

Counts = Mapping[str, Count]
"""A night's failures and trials, by case."""
TestName = Literal["baseline", "recent", "case"]

ALPHA_SHARES = {"baseline": 0.4, "recent": 0.2, "case": 0.3, "limit": 0.1}
"""The share of alpha for each check that can fail by chance."""
RECENT_NIGHTS = 14
REFERENCE_NIGHTS = 60
"""How many nights before a streak are used to estimate the usual rate. A case has few trials each night."""
DEAD_NIGHTS = 4
"""After failing every clip for this many nights, a case is left out of the other cases' usual rate."""
BORROWED_TRIALS = 10
"""A case's usual rate is estimated as if it also had this many trials at the other cases' rate."""
LEAST_BORROWED_RATE = 0.15
"""A case may be weak though the others never fail. Eight failures in a row are still rare at this rate."""
DIFFERENCE_ALPHA = 0.01
"""The level at which a case counts as weaker than the others, or the cases as unlike each other."""
SHIFT_ALPHA = 0.01


@dataclass(frozen=True)
class Earlier:
    """A valid night before tonight."""

    counts: Counts
    set_aside: bool = False
    """True for a night that is no reference: it was red, or a later pin replaced it."""
    pinned: bool = False
    id: str = ""


@dataclass(frozen=True)
class Streak:
    """Tonight and the bad nights just before it, with the count of the reference nights before those."""

    nights: int
    count: Count
    reference: Count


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
    on: str | None = None
    """The rate that was tested, if it is not the night's gated rate."""

    @property
    def name(self) -> str:
        name = f"case {self.case}" if self.case else self.test
        return f"{name} ({self.on})" if self.on else name

    @property
    def found_dead(self) -> bool:
        """Return whether the test failed, and every clip in it failed too."""
        return self.failed and self.failures == self.trials

    @property
    def never_passed(self) -> bool:
        """Return whether the case has no earlier night with a good clip to compare with."""
        return not self.reference_trials


@dataclass(frozen=True)
class Shift:
    """A change of rate, which begins at `index` in a series."""

    index: int
    span: range
    """The places in the series that `before` and `after` are pooled over."""
    before: Count
    after: Count
    p_value: float


def pooled_tests(
    tonight: Counts, baseline: Counts, earlier: Sequence[Earlier], alpha: float
) -> list[RiseTest]:
    """Test the whole night against the baseline and against the recent nights, where it has them.

    `earlier` is oldest first, here and below.
    """
    references: dict[TestName, Counts] = {"baseline": baseline, "recent": _pooled(_recent(earlier))}
    tests = (pooled_test(name, tonight, references[name], alpha * ALPHA_SHARES[name]) for name in references)
    return [test for test in tests if test]


def case_tests(tonight: Counts, baseline: Counts, earlier: Sequence[Earlier], alpha: float) -> list[RiseTest]:
    """Test each case once: do its failures exceed what its usual rate explains?

    A case with a good clip tonight gets Fisher's test. One with none is tested on all the nights for which
    it has had none. Its own past may be short or empty, so its usual rate borrows from the other cases.
    """
    usual = pool([baseline, _pooled(_recent(earlier))])
    streaks = {
        case: _streak({case: count}, earlier, all_failed)
        for case, count in tonight.items()
        if all_failed(count)
    }
    live = {
        case: total([count, usual.get(case, (0, 0))])
        for case, count in tonight.items()
        if case not in streaks or streaks[case].nights < DEAD_NIGHTS
    }
    tests = []
    for case, count in tonight.items():
        if streak := streaks.get(case):
            others = [live[name] for name in live if name != case]
            p_value = _usual_rate(streak, others) ** streak.count[1]
        elif case in usual and len(tonight) > 1:  # The pooled tests cover a suite's only case.
            streak, p_value = Streak(1, count, usual[case]), _fisher(count, usual[case])
        else:
            continue
        level = alpha * ALPHA_SHARES["case"] / len(tonight)
        counts = (*streak.count, *streak.reference)
        tests.append(RiseTest("case", case, streak.nights, *counts, p_value, level, p_value <= level))
    return tests


def over_by_chance(tonight: Counts, earlier: Sequence[Earlier], limit: float, alpha: float) -> Streak | None:
    """Return the streak of nights over `limit` if chance explains it, at an earlier rate within the limit."""
    if not exceeds(total(tonight.values()), limit):
        return None
    streak = _streak(tonight, earlier, lambda count: exceeds(count, limit))
    if not streak.reference[1] or exceeds(streak.reference, limit):
        return None
    failures, trials = streak.count
    p_value = scipy.special.bdtrc(failures - 1, trials, streak.reference[0] / streak.reference[1])
    return streak if p_value > alpha * ALPHA_SHARES["limit"] else None


def all_failed(count: Count) -> bool:
    return count[0] == count[1]


def exceeds(count: Count, limit: float) -> bool:
    return count[1] > 0 and count[0] / count[1] > limit


def pooled_test(name: TestName, tonight: Counts, reference: Counts, alpha: float) -> RiseTest | None:
    """Test for a rise over the cases that both sides have. Return None if they share none."""
    pairs = [(count, reference[case]) for case, count in tonight.items() if case in reference]
    if not pairs:
        return None
    tonight_total, reference_total = (total(side) for side in zip(*pairs, strict=True))
    p_value = rise_p_value(pairs)
    return RiseTest(name, None, 1, *tonight_total, *reference_total, p_value, alpha, p_value <= alpha)


def rise_p_value(pairs: Sequence[tuple[Count, Count]]) -> float:
    """Test exactly whether the first count of each case fails more often, whatever the mix of cases."""
    return exact_tails(pairs)[1]


def detectable_rate(tests: Iterable[RiseTest]) -> float | None:
    """Return the lowest true rate that a pooled test would fail with a chance of `POWER`, if there is one.

    The references are taken as they were observed, and all cases are treated as one.
    """
    return min(filter(None, (_detectable(test) for test in tests if not test.case)), default=None)


def _detectable(test: RiseTest) -> float | None:
    trials, reference = test.trials, (test.reference_failures, test.reference_trials)
    fewest = bisect_left(range(trials + 1), True, key=lambda n: _fisher((n, trials), reference) <= test.alpha)
    # The chance of `fewest` failures or more is an incomplete beta function of the rate.
    return float(scipy.special.betaincinv(fewest, trials - fewest + 1, POWER)) if fewest <= trials else None


def pool(nights: Iterable[Counts]) -> dict[str, Count]:
    pooled: dict[str, Count] = {}
    for night in nights:
        for case, (failures, trials) in night.items():
            earlier_failures, earlier_trials = pooled.get(case, (0, 0))
            pooled[case] = (earlier_failures + failures, earlier_trials + trials)
    return pooled


def find_shifts(series: Sequence[Count], alpha: float = SHIFT_ALPHA) -> list[Shift]:
    """Find changes of rate by splitting at the likeliest night, if that is significant, and repeating.

    Fisher's p-value is multiplied by the splits and the two directions that could have been picked, so a
    steady series shows a shift with a chance of `alpha` at most.
    """
    splits = _splits(series, 0, len(series), alpha)
    edges = [0, *(index for index, _ in splits), len(series)]
    return [
        Shift(index, range(start, end), total(series[start:index]), total(series[index:end]), p_value)
        for start, (index, p_value), end in zip(edges, splits, edges[2:], strict=False)
    ]


def _splits(series: Sequence[Count], start: int, end: int, alpha: float) -> list[tuple[int, float]]:
    if end - start < 2:
        return []
    running = np.cumsum(series[start:end], axis=0)
    fit = _log_likelihood(running[:-1]) + _log_likelihood(running[-1] - running[:-1])
    index = start + 1 + int(fit.argmax())
    before, after = total(series[start:index]), total(series[index:end])
    one_sided = min(exact_tails([(after, before)]))
    p_value = one_sided * 2 * (end - start - 1)
    if p_value > alpha:
        return []
    return [*_splits(series, start, index, alpha), (index, p_value), *_splits(series, index, end, alpha)]


def _log_likelihood(counts: np.ndarray) -> np.ndarray:
    failures, trials = counts.T
    rates = failures / trials
    return scipy.special.xlogy(failures, rates) + scipy.special.xlogy(trials - failures, 1 - rates)


def nights_behind(test: RiseTest, earlier: Sequence[Earlier]) -> tuple[list[Earlier], list[Earlier], bool]:
    """Return the earlier nights in a test's count, and those in its reference.

    The last value says whether the baseline is part of the reference too.
    """
    if test.case and all_failed((test.failures, test.trials)):
        return *_streak_nights([test.case], earlier, all_failed), False
    return [], [] if test.test == "baseline" else _recent(earlier), test.test != "recent"


def _recent(earlier: Sequence[Earlier]) -> list[Earlier]:
    """List the last nights since the baseline. Red ones are left out, or a regression would become usual."""
    return [night for night in earlier if not (night.set_aside or night.pinned)][-RECENT_NIGHTS:]


def _pooled(nights: Iterable[Earlier]) -> dict[str, Count]:
    return pool(night.counts for night in nights)


def _streak(tonight: Counts, earlier: Sequence[Earlier], is_bad: Callable[[Count], bool]) -> Streak:
    """Count tonight's cases over the unbroken run of bad nights that ends tonight, and over those before."""
    bad, reference = (
        [_count_of(tonight, night) for night in nights] for nights in _streak_nights(tonight, earlier, is_bad)
    )
    return Streak(1 + len(bad), total([*tonight.values(), *bad]), total(reference))


def _streak_nights(
    cases: Collection[str], earlier: Sequence[Earlier], is_bad: Callable[[Count], bool]
) -> tuple[list[Earlier], list[Earlier]]:
    """Return the unbroken run of bad nights that leads up to tonight, and earlier nights to compare with.

    Both lists have the latest night first.
    Pinned nights are part of a streak like any others, so a pin cannot make a streak its own reference.
    """
    bad, reference, ended = [], [], False
    for night in reversed(earlier):
        count = _count_of(cases, night)
        if not count[1]:
            continue
        ended = ended or not is_bad(count)
        if not ended:
            bad.append(night)
        elif not night.set_aside:
            reference.append(night)
            if len(reference) == REFERENCE_NIGHTS:
                break
    return bad, reference


def _count_of(cases: Iterable[str], night: Earlier) -> Count:
    return total(night.counts[case] for case in cases if case in night.counts)


def _usual_rate(streak: Streak, others: Sequence[Count]) -> float:
    """Estimate a case's rate before its streak, from its own past and the other cases' counts.

    After `DEAD_NIGHTS`, the other cases' rate caps the estimate, unless the cases are shown to differ.
    """
    (failures, trials), (other_failures, other_trials) = streak.reference, total(others)
    borrowed = max(other_failures / max(other_trials, 1), LEAST_BORROWED_RATE)
    estimate = (failures + borrowed * BORROWED_TRIALS) / (trials + BORROWED_TRIALS)
    is_weaker = failures > 0 and scipy.special.bdtrc(failures - 1, trials, borrowed) <= DIFFERENCE_ALPHA
    if streak.nights < DEAD_NIGHTS or is_weaker or _rates_differ(others):
        return estimate
    return min(estimate, borrowed)


def _rates_differ(counts: Sequence[Count]) -> bool:
    """Test whether cases fail at different rates, by Pearson's chi-squared test."""
    failures, trials = total(counts)
    if len(counts) < 2 or failures in (0, trials):
        return False
    table = [(failed, tried - failed) for failed, tried in counts]
    return bool(scipy.stats.chi2_contingency(table, correction=False).pvalue <= DIFFERENCE_ALPHA)


@lru_cache(maxsize=4096)
def _fisher(count: Count, reference: Count) -> float:
    return rise_p_value([(count, reference)])
