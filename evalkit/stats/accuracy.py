"""Measure a judge against true labels: its error rates, its ranking, and how well it is calibrated."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import hypot, sqrt

import numpy as np
import scipy

from evalkit.records import Result, Verdict
from evalkit.stats.difference import paired
from evalkit.stats.rates import Estimate, Z, wilson

PANEL = "panel"
RELIABILITY_EDGES = (0.0, 0.05, 0.2, 0.5, 0.8, 0.95, 1.0)


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class ErrorRates:
    """A judge's two error rates. Each is None if there is no clip of that kind."""

    false_alarms: Estimate | None
    """Good clips that were failed."""
    misses: Estimate | None
    """Garbled clips that were passed."""


@dataclass(frozen=True)
class ReliabilityBin:
    low: float
    high: float
    predicted: float
    observed: Estimate


def share(outcomes: Iterable[bool]) -> Estimate | None:
    counted = list(outcomes)
    return wilson(sum(counted), len(counted)) if counted else None


def error_rates(calls: Sequence[tuple[bool, bool]]) -> ErrorRates:
    """Count false alarms and misses from pairs of (is garbled, was failed)."""
    return ErrorRates(
        share(failed for garbled, failed in calls if not garbled),
        share(not failed for garbled, failed in calls if garbled),
    )


def judge_errors(results: Iterable[Result], labels: Mapping[str, bool]) -> dict[str, ErrorRates]:
    """Return the error rates of the panel, and then of each listener on the clips that it judged."""
    calls: dict[str, list[tuple[bool, bool]]] = {PANEL: []}
    for result in results:
        garbled, judgement = labels.get(result.sample.id), result.judgement
        if garbled is not None and judgement.verdict is not Verdict.ERROR:
            calls[PANEL].append((garbled, judgement.verdict.counts_as("garbled")))
            for call in judgement.calls:
                if call.passed is not None:
                    calls.setdefault(call.listener, []).append((garbled, not call.passed))
    return {judge: error_rates(pairs) for judge, pairs in calls.items()}


def auc(garbled: Sequence[float], good: Sequence[float]) -> Interval:
    """Estimate the chance that a garbled clip scores above a good one.

    The variance is DeLong's (1988), on the logit scale. At 0 or 1 it vanishes, and Wilson's interval on the
    smaller class stands in.
    """
    rankdata = scipy.stats.rankdata
    ranks = rankdata([*garbled, *good])
    above = (ranks[: len(garbled)] - rankdata(garbled)) / len(good)
    below = (ranks[len(garbled) :] - rankdata(good)) / len(garbled)
    area, fewest = float(above.mean()), min(len(garbled), len(good))
    if area in (0, 1) or fewest < 2:
        bound = wilson(round(area * fewest), fewest)
        return Interval(area, bound.low, bound.high)
    error = sqrt(above.var(ddof=1) / len(garbled) + below.var(ddof=1) / len(good)) / (area * (1 - area))
    low, high = scipy.special.expit(scipy.special.logit(area) + np.array([-1, 1]) * Z * error)
    return Interval(area, float(low), float(high))


def reliability(predictions: Sequence[tuple[float, bool]]) -> list[ReliabilityBin]:
    """Return the share of truly garbled clips in each band of predicted probability."""
    bins = []
    for low, high in pairwise(RELIABILITY_EDGES):
        members = [(p, garbled) for p, garbled in predictions if low < p <= high or p == low == 0]
        if observed := share(garbled for _, garbled in members):
            bins.append(ReliabilityBin(low, high, float(np.mean([p for p, _ in members])), observed))
    return bins


def corrected_rate(failures: int, trials: int, checked: Sequence[tuple[bool, bool]]) -> Interval:
    """Correct the judge's rate with (was failed, is garbled) pairs from a random subset of the trials.

    This is prediction-powered inference (Angelopoulos et al., 2023). Its normal interval collapses when the
    judge makes no error in the subset, so a score interval for each of the two terms is combined instead.
    """
    judged, bias = wilson(failures, trials), paired(checked)
    value = judged.rate + bias.difference
    low = value - hypot(judged.rate - judged.low, bias.difference - bias.low)
    high = value + hypot(judged.high - judged.rate, bias.high - bias.difference)
    return Interval(*(min(max(bound, 0.0), 1.0) for bound in (value, low, high)))
