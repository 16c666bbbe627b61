"""Compare the mean of a numeric column between runs. Field names are JSON keys, so never rename them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import comb, sqrt
from statistics import fmean, median, variance
from typing import Literal

import scipy

from evalkit.links import FOR_LINKS
from evalkit.stats.pairing import (
    Key,
    Observation,
    Overlap,
    RunPair,
    case_and_seed,
    corrected,
    find_overlap,
    overlap_notes,
)
from evalkit.stats.rates import CONFIDENCE

ASSUMED_PAIRS = 4
Pairing = Literal["case and seed", "id"]
Spread = tuple[float, int]
"""What one source adds to an estimate's variance, and its degrees of freedom."""


@dataclass(frozen=True)
class Column:
    """A numeric column of one run. `values` is never empty, and `missing` has the blank cells' ids."""

    run: str
    values: Sequence[Observation]
    missing: Sequence[str]

    @property
    def size(self) -> int:
        return len(self.values) + len(self.missing)

    @property
    def cases(self) -> set[str | None]:
        return {sample.case for sample in self.values}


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
    sample_ids: Sequence[str] = field(metadata=FOR_LINKS, repr=False)
    missing_ids: Sequence[str] = field(metadata=FOR_LINKS, repr=False)


@dataclass(frozen=True)
class MeanPair(RunPair):
    """B's mean minus A's, with its interval and its test."""

    difference: float
    low: float
    high: float
    test: Literal["paired t", "partly paired t", "welch"]
    paired_by: Pairing | None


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
    testable = {name: column for name, column in columns.items() if len(column.values) > 1}
    remarks = [
        f"{name} has one value, and is left out of the tests." for name in columns if name not in testable
    ]
    tested = []
    for (a, first), (b, second) in combinations(testable.items(), 2):
        pair, pairing_notes = _pair(a, b, first, second)
        tested.append(pair)
        remarks += pairing_notes
        if not pair.paired and first.cases != second.cases:
            remarks.append(f"{a} and {b} differ in their cases, which alone can move the mean.")
    pairs = corrected(tested)
    p_value = min((pair.adjusted_p_value for pair in pairs), default=None)
    arms = tuple(_row(name, column) for name, column in columns.items())
    return ColumnComparison(p_value, on, arms, pairs, (*notes, *remarks))


def mean_interval(values: Sequence[float]) -> tuple[float | None, float | None]:
    """Return Student's interval for the mean, or (None, None) for fewer than two values."""
    return _t_test(fmean(values), [_spread(values)], 1.0)[:2] if len(values) > 1 else (None, None)


def _row(name: str, column: Column) -> MeanRow:
    values = [sample.value for sample in column.values]
    bounds = mean_interval(values)
    ids = tuple(sample.id for sample in column.values), tuple(column.missing)
    return MeanRow(name, column.run, len(values), len(ids[1]), median(values), fmean(values), *bounds, *ids)


def _pair(a: str, b: str, first: Column, second: Column) -> tuple[MeanPair, list[str]]:
    """Test two runs, and return the notes on their pairing too."""

    def case_and_id(sample: Observation) -> Hashable:
        # In a collected run an id only numbers the repeats, so pair by id only if the sizes are equal.
        return (sample.case, sample.id) if sample.case is None or first.size == second.size else None

    sides = [[sample.value for sample in column.values] for column in (first, second)]
    keys: dict[Pairing, Key] = {"case and seed": case_and_seed, "id": case_and_id}
    for by, key in keys.items():
        overlap = find_overlap(first.values, second.values, key)
        if (pairs := len(overlap.pairs)) > 1:
            gap, spreads = _paired_gap(overlap, sides)
            low, high, p_value = _t_test(gap, spreads, 2 * 0.5**pairs)
            test: Literal["paired t", "partly paired t"] = "partly paired t" if overlap.groups else "paired t"
            counts = pairs, overlap.unpaired, overlap.left_out
            return MeanPair(a, b, p_value, *counts, gap, low, high, test, by), overlap_notes(a, b, overlap)
    gap, sizes = fmean(sides[1]) - fmean(sides[0]), (len(sides[0]), len(sides[1]))
    low, high, p_value = _t_test(gap, [*map(_spread, sides)], 2 / comb(sum(sizes), sizes[0]))
    return MeanPair(a, b, p_value, 0, sizes, (0, 0), gap, low, high, "welch", None), []


def _paired_gap(overlap: Overlap, sides: Sequence[Sequence[float]]) -> tuple[float, list[Spread]]:
    """Average the pairs' gap and the gap within the groups, each weighted by its precision."""
    gaps = [b - a for a, b in overlap.pairs]
    variances = [variance(side) for side in sides]
    if not (overlap.groups and any(variances)):
        return fmean(gaps), [_spread(gaps)]
    weights = [len(a) * len(b) / (len(a) + len(b)) for a, b in overlap.groups]
    group_gap = fmean([fmean(b) - fmean(a) for a, b in overlap.groups], weights)
    group_variances = []
    for side, side_variance in enumerate(variances):
        terms = (weight**2 / len(group[side]) for weight, group in zip(weights, overlap.groups, strict=True))
        group_variances.append(side_variance * sum(terms) / sum(weights) ** 2)
    # A few pairs can agree by chance, so their weight assumes some more whose two values are unrelated.
    squares = variance(gaps) * (len(gaps) - 1) + ASSUMED_PAIRS * sum(variances)
    pair_variance = squares / (len(gaps) - 1 + ASSUMED_PAIRS) / len(gaps)
    share = pair_variance / (pair_variance + sum(group_variances))
    spreads = [((1 - share) ** 2 * variance(gaps) / len(gaps), len(gaps) - 1)]
    spreads += [(share**2 * part, len(side) - 1) for part, side in zip(group_variances, sides, strict=True)]
    # The weights are estimates too, which adds variance (after Meier, 1953).
    allowance = 1 + 4 * share * (1 - share) / len(gaps)
    gap = (1 - share) * fmean(gaps) + share * group_gap
    return gap, [(allowance * part, freedom) for part, freedom in spreads]


def _spread(values: Sequence[float]) -> Spread:
    return variance(values) / len(values), len(values) - 1


def _t_test(mean: float, spreads: Sequence[Spread], exact_p: float) -> tuple[float, float, float]:
    """Return an estimate's interval and p-value, with the degrees of freedom of Welch's method.

    Values that never vary have no t. Their p-value is the permutation test's, `exact_p`.
    """
    if not (total := sum(part for part, _ in spreads)):
        return mean, mean, exact_p if mean else 1.0
    freedom = 1 / sum((part / total) ** 2 / degrees for part, degrees in spreads)
    half = float(scipy.special.stdtrit(freedom, (1 + CONFIDENCE) / 2)) * sqrt(total)
    return mean - half, mean + half, float(2 * scipy.special.stdtr(freedom, -abs(mean) / sqrt(total)))
