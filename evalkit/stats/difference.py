"""Test whether two failure rates differ, estimate the gap, and count the samples needed to show it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache, reduce
from math import ceil, hypot, sqrt
from statistics import NormalDist
from sys import float_info
from typing import Literal

import numpy as np
import scipy

from evalkit.stats.rates import Z, wilson

ALPHA = 0.05
"""The level of a test. It matches the intervals' confidence, so `Z` serves both."""
POWER = 0.8
DIGITS = 12
"""Small tables can have a p-value of exactly `ALPHA`, which rounding errors must not move to either side."""
MANY_STRATA = 50
MOST_LISTED_TRIALS = 100_000
"""Up to this size, Fisher's test lists every table, which is quicker than importing `scipy.stats`."""
TIE_RATIO = 1 + 1e-8
"""Two tables are equally likely if their computed chances are this close."""
Count = tuple[int, int]
"""Failures, and trials."""
Stratum = tuple[Count, Count]
"""Trials of A and of B that are alike in all but their side. A pair is a stratum of one trial each."""


@dataclass(frozen=True)
class Difference:
    """B's rate minus A's, with its interval and its test."""

    difference: float
    low: float
    high: float
    p_value: float
    test: Literal["fisher", "mcnemar", "stratified"]


def total(counts: Iterable[Count]) -> Count:
    failures = trials = 0
    for count in counts:
        failures, trials = failures + count[0], trials + count[1]
    return failures, trials


def unpaired(a: Count, b: Count) -> Difference:
    """Compare two counts by Fisher's exact test, with Newcombe's hybrid score interval (1998)."""
    first, second = wilson(*a), wilson(*b)
    gap = second.rate - first.rate
    low = gap - hypot(second.rate - second.low, first.high - first.rate)
    high = gap + hypot(second.high - second.rate, first.rate - first.low)
    return Difference(gap, low, high, _rounded(_fisher_p_value(a, b)), "fisher")


def _fisher_p_value(a: Count, b: Count) -> float:
    """Return the chance of a table that is no likelier than this one."""
    if a[1] + b[1] > MOST_LISTED_TRIALS:
        return scipy.stats.fisher_exact([[failures, trials - failures] for failures, trials in (b, a)]).pvalue
    chances = _hypergeometric(a[0] + b[0], a[1], b[1])
    return chances[chances <= chances[a[0]] * TIE_RATIO].sum()


def _rounded(p_value: float) -> float:
    return min(float(f"{p_value:.{DIGITS}g}"), 1.0)


def paired(outcomes: Sequence[tuple[bool, bool]]) -> Difference:
    """Compare `(A failed, B failed)` pairs, as `stratified` does."""
    return stratified([((int(a), 1), (int(b), 1)) for a, b in outcomes])


def stratified(strata: Sequence[Stratum]) -> Difference:
    """Compare A with B within each stratum, and pool the results.

    The difference is Mantel and Haenszel's (1959), and the test is exact. The interval has Sato's variance
    (1989), after one pair that disagrees is added in each direction. With nothing but pairs, these are
    McNemar's exact test and the interval of Bonett and Price (2012).
    """
    rate_a, rate_b = pooled_rates(strata)
    low, high = _interval([*strata, ((1, 1), (0, 1)), ((0, 1), (1, 1))])
    are_pairs = all(trials == 1 for stratum in strata for _, trials in stratum)
    test: Literal["mcnemar", "stratified"] = "mcnemar" if are_pairs else "stratified"
    return Difference(float(rate_b - rate_a), low, high, _rounded(2 * min(exact_tails(strata))), test)


def pooled_rates(strata: Sequence[Stratum]) -> tuple[Fraction, Fraction]:
    """Return A's rate and B's, with each stratum given the same weight on both sides."""
    rate_a = rate_b = total_weight = Fraction()
    for ((failed_a, size_a), (failed_b, size_b)), count in Counter(strata).items():
        weight = count * Fraction(size_a * size_b, size_a + size_b)
        rate_a += weight * failed_a / size_a
        rate_b += weight * failed_b / size_b
        total_weight += weight
    return rate_a / total_weight, rate_b / total_weight


def agreeing_with_test(gap: Difference) -> Difference:
    """Make the interval hold the difference, and exclude zero just when the test finds a difference.

    The interval is approximate and the test is exact, so the two can disagree near the border. The bound
    that is nearer to zero is then taken from the p-value (Miettinen, 1976).
    """
    gap = replace(gap, low=min(gap.low, gap.difference), high=max(gap.high, gap.difference))
    if (gap.p_value < ALPHA) == (gap.low > 0 or gap.high < 0):
        return gap
    z = -NormalDist().inv_cdf(max(gap.p_value / 2, float_info.min))
    bound = round(gap.difference * (1 - Z / z), DIGITS) if z else 0.0
    if gap.difference > 0:
        return replace(gap, low=max(bound, -1.0))
    return replace(gap, high=min(bound, 1.0))


def _interval(strata: Sequence[Stratum]) -> tuple[float, float]:
    rate_a, rate_b = pooled_rates(strata)
    centre = float(rate_b - rate_a)
    failed_a, size_a, failed_b, size_b = np.array(strata, float).reshape(-1, 4).T
    size = size_a + size_b
    p = (size_b**2 * failed_a - size_a**2 * failed_b + size_a * size_b * (size_a - size_b) / 2) / size**2
    q = (failed_b * (size_a - failed_a) + failed_a * (size_b - failed_b)) / (2 * size)
    error = sqrt(centre * p.sum() + q.sum()) / float((size_a * size_b / size).sum())
    half = Z * error
    return max(centre - half, -1.0), min(centre + half, 1.0)


def exact_tails(strata: Sequence[Stratum]) -> tuple[float, float]:
    """Return the chances that A has at most, and at least, its number of failures (Birch, 1964).

    Each stratum's failures are taken to fall on any of its trials. With one stratum this is Fisher's test.
    """
    chances, observed = np.ones(1), 0
    for ((failed_a, size_a), (failed_b, size_b)), count in Counter(strata).items():
        failed, size = failed_a + failed_b, size_a + size_b
        if failed in (0, size):
            continue
        observed += count * failed_a
        if failed == 1 and count > MANY_STRATA:  # This covers the pairs in one step.
            chances = np.convolve(chances, binomial_chances(count, size_a / size))
        else:
            chances = reduce(np.convolve, [_hypergeometric(failed, size_a, size_b)] * count, chances)
    return min(float(chances[: observed + 1].sum()), 1.0), min(float(chances[observed:].sum()), 1.0)


def binomial_chances(trials: int, rate: float | np.ndarray) -> np.ndarray:
    """Return the chances of 0, 1, 2... failures, along the last axis. A rate must lie between 0 and 1."""
    failures = np.arange(trials + 1)
    log_ways = -np.log(trials + 1) - scipy.special.betaln(failures + 1, trials - failures + 1)
    return np.exp(log_ways + failures * np.log(rate) + (trials - failures) * np.log1p(-rate))


@lru_cache(maxsize=4096)
def _hypergeometric(failures: int, size_a: int, size_b: int) -> np.ndarray:
    """Return the chances that 0, 1, 2... of the failures fall among the trials of side A."""
    in_a = np.arange(min(failures, size_a) + 1)
    in_b = failures - in_a
    # gammaln is infinite where more failures would fall on side B than it has trials.
    logs = -scipy.special.gammaln(np.array([in_a, size_a - in_a, in_b, size_b - in_b]) + 1).sum(axis=0)
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def samples_needed(a: float, b: float) -> int | None:
    """Return the samples per side that Fisher's test needs to tell these rates apart, or None if equal.

    This is the normal approximation with the continuity correction of Casagrande, Pike and Smith (1978).
    """
    gap, mean = abs(a - b), (a + b) / 2
    if gap == 0:
        return None
    null = Z * sqrt(2 * mean * (1 - mean))
    alternative = NormalDist().inv_cdf(POWER) * sqrt(a * (1 - a) + b * (1 - b))
    uncorrected = ((null + alternative) / gap) ** 2
    return ceil(uncorrected / 4 * (1 + sqrt(1 + 4 / (uncorrected * gap))) ** 2)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by Holm's method (1979), which limits the chance of any false finding among them."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min((len(p_values) - rank) * p_values[index], 1.0))
        adjusted[index] = highest
    return adjusted
