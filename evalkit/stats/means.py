"""A numeric column in two or more runs. These field names are keys of `--json`: add, and never rename."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb, sqrt
from statistics import fmean, median, variance
from typing import Literal

from scipy.stats import t as student

from evalkit.stats.compare import PAIRED_SHARE
from evalkit.stats.difference import ALPHA, holm
from evalkit.stats.rates import CONFIDENCE

Pairing = Literal["case and seed", "id"]


@dataclass(frozen=True)
class Value:
    id: str
    case: str | None
    seed: int | None
    value: float


@dataclass(frozen=True)
class Column:
    """One run's values, at least one. `missing` counts its samples without one."""

    run: str
    values: Sequence[Value]
    missing: int


@dataclass(frozen=True)
class MeanRow:
    name: str
    run: str
    samples: int
    missing: int
    median: float
    mean: float
    low: float | None
    """The mean's 95% interval, which needs two values."""
    high: float | None


@dataclass(frozen=True)
class MeanPair:
    """B's mean minus A's, with its interval and its test."""

    a: str
    b: str
    difference: float
    low: float
    high: float
    p_value: float
    adjusted_p_value: float
    """Corrected for the number of pairs of runs."""
    test: Literal["paired t", "welch"]
    paired_by: Pairing | None
    paired: int
    """How many samples have a partner."""

    @property
    def different(self) -> bool:
        return self.adjusted_p_value < ALPHA


@dataclass(frozen=True)
class ColumnComparison:
    p_value: float | None
    """The smallest adjusted p-value of any pair. None when no pair can be tested."""
    on: str
    arms: tuple[MeanRow, ...]
    pairs: tuple[MeanPair, ...]
    notes: tuple[str, ...]


def compare_means(on: str, columns: Mapping[str, Column], notes: Iterable[str] = ()) -> ColumnComparison:
    """Test every pair of runs, with Holm's correction over the pairs."""
    testable = {name: column.values for name, column in columns.items() if len(column.values) > 1}
    remarks = [
        f"{name} has one value, and is left out of the tests." for name in columns if name not in testable
    ]
    found = []
    for (a, first), (b, second) in combinations(testable.items(), 2):
        found.append(pair := _pair(a, b, first, second))
        if pair.paired and (alone := len(first) + len(second) - 2 * pair.paired):
            remarks.append(f"Between {a} and {b}, the paired test leaves out {alone} without a partner.")
        if not pair.paired and {one.case for one in first} != {one.case for one in second}:
            remarks.append(f"{a} and {b} differ in their cases, which alone can move the mean.")
    adjusted = holm([pair.p_value for pair in found])
    pairs = tuple(replace(pair, adjusted_p_value=p) for pair, p in zip(found, adjusted, strict=True))
    arms = tuple(_row(name, column) for name, column in columns.items())
    return ColumnComparison(min(adjusted, default=None), on, arms, pairs, (*notes, *remarks))


def mean_interval(values: Sequence[float]) -> tuple[float | None, float | None]:
    """Student's, which needs two values."""
    return _t_test(fmean(values), [values], 1.0)[:2] if len(values) > 1 else (None, None)


def _row(name: str, column: Column) -> MeanRow:
    values = [one.value for one in column.values]
    bounds = mean_interval(values)
    return MeanRow(name, column.run, len(values), column.missing, median(values), fmean(values), *bounds)


def _pair(a: str, b: str, first: Sequence[Value], second: Sequence[Value]) -> MeanPair:
    pairings: tuple[Pairing, ...] = ("case and seed", "id")
    for by in pairings:
        ours, theirs = (
            {key: one.value for one in side if (key := _key(one, by))} for side in (first, second)
        )
        gaps = [theirs[key] - value for key, value in ours.items() if key in theirs]
        if len(gaps) >= PAIRED_SHARE * max(len(first), len(second)):
            found = _t_test(fmean(gaps), [gaps], 2 * 0.5 ** len(gaps))
            return MeanPair(a, b, fmean(gaps), *found, 1.0, "paired t", by, len(gaps))
    sides = [[one.value for one in side] for side in (first, second)]
    gap = fmean(sides[1]) - fmean(sides[0])
    found = _t_test(gap, sides, 2 / comb(len(first) + len(second), len(first)))
    return MeanPair(a, b, gap, *found, 1.0, "welch", None, 0)


def _key(one: Value, by: Pairing) -> Hashable:
    if by == "id":
        return (one.id,)
    return None if one.case is None or one.seed is None else (one.case, one.seed)


def _t_test(mean: float, groups: Sequence[Sequence[float]], exact_p: float) -> tuple[float, float, float]:
    """The interval and the p-value of one group's mean, or by Welch's method of the gap between two.

    Values that never vary have no t. Their p-value is the permutation test's, `exact_p`.
    """
    parts = [variance(group) / len(group) for group in groups]
    if not (spread := sum(parts)):
        return mean, mean, exact_p if mean else 1.0
    freedom = 1 / sum(
        (part / spread) ** 2 / (len(group) - 1) for part, group in zip(parts, groups, strict=True)
    )
    half = float(student.ppf((1 + CONFIDENCE) / 2, freedom)) * sqrt(spread)
    return mean - half, mean + half, float(2 * student.sf(abs(mean) / sqrt(spread), freedom))
