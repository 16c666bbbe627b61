"""Check a numeric column against `--max-p95` or `--min-mean`."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, isfinite
from statistics import mean
from typing import Literal

from evalkit.gates import Gate, Status
from evalkit.stats.gates.completeness import Completeness
from evalkit.wording import count_of

Statistic = Literal["p95", "mean"]
FEWEST_FOR_P95 = 20
"""One value in this many may be above the 95th percentile. With fewer, it would only be the maximum."""
Ending = tuple[Status, str]


@dataclass(frozen=True, kw_only=True)
class MeasureGate(Gate):
    """A gate on the 95th percentile or the mean of a column."""

    on: Statistic
    column: str
    limit: float
    value: float | None
    """The statistic of the values that are known. None if there are none, or if it is infinite."""
    values: int
    empty: int
    """Samples that were answered, but have no value."""


@dataclass(frozen=True)
class Measured:
    """What a run shows of one column."""

    column: str
    values: Sequence[float]
    empty: int
    completeness: Completeness
    """Its missing samples and errors are those whose value is unknown, and might be bad."""
    lower_bounds: Sequence[float] = ()
    """Those of `values` that time only the last attempt of a request, so that the real wait was longer."""


def p95(values: Sequence[float]) -> float:
    """Return the lowest of the values that at most 5% of them exceed: the nearest-rank percentile."""
    return sorted(values)[-1 - len(values) // FEWEST_FOR_P95]


def check_measure(measured: Measured, on: Statistic, limit: float) -> MeasureGate:
    """Check that the 95th percentile is at most `limit`, or that the mean is at least `limit`."""
    values, empty = measured.values, measured.empty
    value = None if not values else p95(values) if on == "p95" else mean(values)
    if empty > len(values):
        needed = max(ceil((empty + len(values)) / 2), FEWEST_FOR_P95 if on == "p95" else 1)
        status = Status.UNDECIDED
        reason = f"the column is mostly empty: it has {count_of(len(values), 'value')}, and needs {needed:,}"
    else:
        status, reason = (_decide_p95 if on == "p95" else _decide_mean)(measured, limit)
    return MeasureGate(
        f"{on} of {measured.column} at {'most' if on == 'p95' else 'least'} {limit:.15g}",
        status,
        (reason, f"{count_of(empty, 'sample')} had no value") if empty else (reason,),
        on=on,
        column=measured.column,
        limit=limit,
        value=value if value is not None and isfinite(value) else None,
        values=len(values),
        empty=empty,
    )


def _decide_p95(measured: Measured, limit: float) -> Ending:
    """Fail only if the lost samples could not have saved the run, and pass only if they could not fail it."""
    values, completeness = measured.values, measured.completeness
    lost = completeness.errors + completeness.missing
    total, over = len(values) + lost, sum(value > limit for value in values)
    allowed = total // FEWEST_FOR_P95
    count = f"{over:,}/{total:,} over the limit, where {allowed:,} may be"
    if total >= FEWEST_FOR_P95 and over > allowed:
        figure = f"{p95(values):g}" if isfinite(p95(values)) else "infinite, as when replies have no audio"
        return Status.FAILED, f"it is {figure}, with {count}"
    if not completeness.complete:
        return Status.UNDECIDED, completeness.finding
    if len(values) < FEWEST_FOR_P95:
        return Status.UNDECIDED, f"a 95th percentile needs {FEWEST_FOR_P95} values, and has {len(values)}"
    unknown = lost + sum(value <= limit for value in measured.lower_bounds)
    if over + unknown > allowed:
        return Status.UNDECIDED, f"{count}, but {unknown:,} more failed, went missing or had to be sent again"
    return Status.PASSED, f"it is {p95(values):g}, with {count}"


def _decide_mean(measured: Measured, limit: float) -> Ending:
    if not measured.completeness.complete:
        return Status.UNDECIDED, measured.completeness.finding
    value = mean(measured.values)  # It is exact, so values that all equal the limit pass.
    reason = f"it is {value:g}, over {count_of(len(measured.values), 'value')}"
    return (Status.PASSED if value >= limit else Status.FAILED), reason
