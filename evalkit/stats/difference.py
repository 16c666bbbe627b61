"""Whether two failure rates differ: exact tests, an interval for the gap, and the samples it would take."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, hypot, sqrt
from statistics import NormalDist
from typing import Literal

from scipy.stats import binomtest, fisher_exact

from evalkit.stats.rates import CONFIDENCE, normal_quantile, wilson

ALPHA = 0.05
POWER = 0.8
Count = tuple[int, int]
"""Failures, and trials."""
Alternative = Literal["two-sided", "greater"]
"""`greater` asks only whether B fails more often than A."""


@dataclass(frozen=True)
class Difference:
    """B's rate minus A's, with its interval and its test."""

    difference: float
    low: float
    high: float
    p_value: float
    test: Literal["fisher", "mcnemar"]


def unpaired(
    a: Count, b: Count, confidence: float = CONFIDENCE, alternative: Alternative = "two-sided"
) -> Difference:
    """Fisher's exact test, and Newcombe's hybrid score interval (1998)."""
    first, second = wilson(*a, confidence), wilson(*b, confidence)
    gap = second.rate - first.rate
    low = gap - hypot(second.rate - second.low, first.high - first.rate)
    high = gap + hypot(second.high - second.rate, first.rate - first.low)
    table = [[failures, trials - failures] for failures, trials in (b, a)]
    return Difference(gap, low, high, float(fisher_exact(table, alternative).pvalue), "fisher")


def paired(
    outcomes: Sequence[tuple[bool, bool]],
    confidence: float = CONFIDENCE,
    alternative: Alternative = "two-sided",
) -> Difference:
    """McNemar's exact test on `(A failed, B failed)` pairs, and the interval of Bonett and Price (2012)."""
    only_a = sum(a and not b for a, b in outcomes)
    only_b = sum(b and not a for a, b in outcomes)
    size = len(outcomes) + 2
    centre = (only_b - only_a) / size
    half = normal_quantile(confidence) * sqrt(((only_a + only_b + 2) / size - centre**2) / size)
    p_value = binomtest(only_b, only_a + only_b, alternative=alternative).pvalue if only_a + only_b else 1.0
    gap = (only_b - only_a) / len(outcomes)
    return Difference(gap, max(centre - half, -1.0), min(centre + half, 1.0), float(p_value), "mcnemar")


def samples_needed(a: float, b: float, alpha: float = ALPHA, power: float = POWER) -> int | None:
    """Samples on each side for Fisher's test to distinguish these rates, or None when they are equal.

    The normal approximation with the continuity correction of Casagrande, Pike and Smith (1978).
    """
    gap, mean = abs(a - b), (a + b) / 2
    if gap == 0:
        return None
    null = normal_quantile(1 - alpha) * sqrt(2 * mean * (1 - mean))
    alternative = NormalDist().inv_cdf(power) * sqrt(a * (1 - a) + b * (1 - b))
    plain = ((null + alternative) / gap) ** 2
    return ceil(plain / 4 * (1 + sqrt(1 + 4 / (plain * gap))) ** 2)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment (1979): the chance of any false finding among the tests stays at the level."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min((len(p_values) - rank) * p_values[index], 1.0))
        adjusted[index] = highest
    return adjusted
