"""Estimate failure rates with intervals, for independent trials and for trials grouped in cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import sqrt
from statistics import NormalDist

import scipy

from evalkit.errors import InputError

CONFIDENCE = 0.95
TAIL = (1 - CONFIDENCE) / 2
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
"""How many standard errors an interval reaches to each side: about 1.96."""


@dataclass(frozen=True)
class Estimate:
    """An observed rate, and an interval for the true one."""

    failures: int
    trials: int
    rate: float
    low: float
    high: float


def require_probability(name: str, value: float, *, strict: bool = False) -> None:
    """Refuse a value outside 0..1, NaN included. With `strict`, refuse 0 and 1 too."""
    if not (0 < value < 1 if strict else 0 <= value <= 1):
        span = "above 0 and below 1" if strict else "from 0 to 1"
        raise InputError(f"{name} must be {span}, not {value:g}. Write 5% as 0.05.")


@lru_cache(maxsize=4096, typed=True)
def wilson(failures: int, trials: int) -> Estimate:
    """Estimate a rate with Wilson's score interval (1927). There must be at least one trial."""
    _require_count(failures, trials)
    centre = (failures + Z**2 / 2) / (trials + Z**2)
    half = Z * sqrt(failures * (trials - failures) / trials + Z**2 / 4) / (trials + Z**2)
    low = 0.0 if failures == 0 else centre - half
    high = 1.0 if failures == trials else centre + half
    return Estimate(failures, trials, failures / trials, low, high)


def clustered(counts: Sequence[tuple[int, int]]) -> Estimate:
    """Pool the `(failures, trials)` of each case, with an interval for other cases like these.

    A variance taken from the cases alone is zero when none of them fails, however few they are. So each
    bound allows for one more case that the suite happened to miss: a dead one for the upper bound, a
    flawless one for the lower. With one case, or one trial per case, this is Wilson's interval, and it is
    never narrower than that.
    """
    for count in counts:
        _require_count(*count)
    pooled = wilson(sum(failures for failures, _ in counts), sum(trials for _, trials in counts))
    if len(counts) in (1, pooled.trials):
        return pooled
    size = max(trials for _, trials in counts)
    low = resampled_quantile([*counts, (0, size)], TAIL) if pooled.low > 0 else 0.0
    high = resampled_quantile([*counts, (size, size)], 1 - TAIL) if pooled.high < 1 else 1.0
    return Estimate(pooled.failures, pooled.trials, pooled.rate, min(low, pooled.low), max(high, pooled.high))


def resampled_quantile(counts: Sequence[tuple[float, float]], level: float) -> float:
    """Approximate a quantile of the pooled rate under a Bayesian bootstrap of the cases, by a beta fit.

    When every case fails always or never, this is the Clopper-Pearson bound on the share of cases.
    """
    total = sum(trials for _, trials in counts)
    mean = sum(failures for failures, _ in counts) / total
    spread = sum((failures - mean * trials) ** 2 for failures, trials in counts) / total**2
    variance = spread * len(counts) / (len(counts) + 1)
    weight = mean * (1 - mean) / variance - 1
    return float(scipy.special.betaincinv(mean * weight, (1 - mean) * weight, level))


def _require_count(failures: int, trials: int) -> None:
    if trials < 1 or not 0 <= failures <= trials:
        raise InputError(
            f"{failures}/{trials} is not a rate: it needs at least one trial, "
            "and no more failures than trials."
        )
