"""Work out the odds of a test that sends a burst of requests, needs all to pass, and may try again.

The odds of upstream's newer test are here too. It never retries, and needs a quota of requests to pass.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import comb
from statistics import fmean

from evalkit.errors import InputError
from evalkit.records import Result, Verdict
from evalkit.stats.rates import require_probability, wilson
from evalkit.stats.trials import Outcome, RunTally

NIGHTS_PER_YEAR = 365
UPSTREAM_CONCURRENT = 5
UPSTREAM_ATTEMPTS = 10
QUOTA_REQUESTS = 40
QUOTA_PASSES = 29


@dataclass(frozen=True)
class RetryTest:
    concurrent: int = UPSTREAM_CONCURRENT
    attempts: int = UPSTREAM_ATTEMPTS

    def __post_init__(self) -> None:
        if self.concurrent < 1 or self.attempts < 1:
            raise InputError("A test needs at least one concurrent request and one attempt.")


@dataclass(frozen=True)
class Odds:
    attempt_pass: float
    test_pass: float
    expected_attempts: float
    red_nights_per_year: float


@dataclass(frozen=True)
class QuotaOdds:
    """The odds of a test without retries, in which `min_passes` of the `requests` must pass."""

    requests: int
    min_passes: int
    test_pass: float
    red_nights_per_year: float
    interval: tuple[float, float] | None = None
    """`test_pass` at the ends of a measured rate's interval, the lower first."""


@dataclass(frozen=True)
class Bursts:
    """How often all the requests of a real burst passed, and how often they were predicted to."""

    size: int
    bursts: int
    passed: int
    observed: float
    low: float
    high: float
    predicted: float


@dataclass(frozen=True)
class Outlook(Odds):
    """The odds at one failure rate, and at the ends of its interval when it was measured."""

    rate: float
    same_seeds: Odds
    """The odds when each retry reuses its seeds, and so repeats the first attempt."""
    pass_at_k: Mapping[int, float | None]
    """The chance that at least one of k samples is good. None when a case has fewer than k trials."""
    pass_hat_k: Mapping[int, float | None]
    """The chance that all of k samples are good."""
    quota: QuotaOdds
    failures: int | None = None
    trials: int | None = None
    rate_interval: tuple[float, float] | None = None
    at_low_rate: Odds | None = None
    at_high_rate: Odds | None = None
    bursts: Bursts | None = None


@dataclass(frozen=True)
class RetryReport:
    """One test's outlook at a given rate, or on a run under each judge."""

    test: RetryTest
    outlook: Outlook
    judges: Mapping[str, Outlook]
    """A run's outlook under the panel's `wrong`, `garbled` and `flawed` rates, and under each listener."""
    on: str | None = None
    """The judge that `outlook` belongs to."""
    notes: tuple[str, ...] = ()


def retry_odds(rate: float, test: RetryTest, *, same_seeds: bool = False) -> Odds:
    """Return the test's odds when requests fail independently at `rate`."""
    require_probability("The rate", rate)
    attempt = (1 - rate) ** test.concurrent
    if same_seeds:
        red, expected = 1 - attempt, attempt + (1 - attempt) * test.attempts
    else:
        red = (1 - attempt) ** test.attempts
        # The geometric sum, with the attempt's chance rounded as it was inside `red`.
        expected = (1 - red) / (1 - (1 - attempt)) if red < 1 else float(test.attempts)
    return Odds(attempt, 1 - red, expected, NIGHTS_PER_YEAR * red)


def quota_odds(rate: float, rate_interval: tuple[float, float] | None = None) -> QuotaOdds:
    """Return the odds of the test without retries, when requests fail independently at `rate`."""
    n, allowed = QUOTA_REQUESTS, QUOTA_REQUESTS - QUOTA_PASSES

    def passes(p: float) -> float:
        return min(1.0, sum(comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(allowed + 1)))

    interval = (passes(rate_interval[1]), passes(rate_interval[0])) if rate_interval else None
    return QuotaOdds(n, QUOTA_PASSES, passes(rate), NIGHTS_PER_YEAR * (1 - passes(rate)), interval)


def outlook_at(rate: float, test: RetryTest, ks: Sequence[int] = ()) -> Outlook:
    """Return the outlook at a known failure rate."""
    return Outlook(
        **vars(retry_odds(rate, test)),
        rate=rate,
        same_seeds=retry_odds(rate, test, same_seeds=True),
        pass_at_k={k: 1 - rate**k for k in ks},
        pass_hat_k={k: (1 - rate) ** k for k in ks},
        quota=quota_odds(rate),
    )


def outlook_of_tally(
    count: RunTally, failed: Outcome, test: RetryTest, ks: Sequence[int] = (), sent: Iterable[Result] = ()
) -> Outlook | None:
    """Return the outlook on a run's own prompts, or None if it has no trials. Bursts come from `sent`."""
    if count.rate is None:
        return None
    bounds = count.these_cases or count
    interval = None if bounds.low is None or bounds.high is None else (bounds.low, bounds.high)
    all_bad = {k: _all_of_k(count, k, bad=True) for k in ks}
    return replace(
        outlook_at(count.rate, test),
        pass_at_k={k: None if chance is None else 1 - chance for k, chance in all_bad.items()},
        pass_hat_k={k: _all_of_k(count, k, bad=False) for k in ks},
        quota=quota_odds(count.rate, interval),
        failures=count.failures,
        trials=count.trials,
        rate_interval=interval,
        at_low_rate=retry_odds(interval[0], test) if interval else None,
        at_high_rate=retry_odds(interval[1], test) if interval else None,
        bursts=observed_bursts(sent, failed, count.rate),
    )


def observed_bursts(sent: Iterable[Result], failed: Outcome, rate: float) -> Bursts | None:
    """Count the whole bursts without a failure. Short bursts, and those with an error, are left out."""
    groups: dict[int, list[bool | None]] = defaultdict(list)
    for result in sent:
        if result.sample.burst is not None:
            is_error = result.judgement.verdict is Verdict.ERROR
            groups[result.sample.burst].append(None if is_error else failed(result))
    sizes = Counter(len(group) for group in groups.values())
    size = max(sizes, key=lambda size: (sizes[size], size), default=0)
    whole = [group for group in groups.values() if len(group) == size and None not in group]
    if size < 2 or not whole:
        return None
    passed = sum(not any(group) for group in whole)
    share = wilson(passed, len(whole))
    return Bursts(size, len(whole), passed, share.rate, share.low, share.high, (1 - rate) ** size)


def _all_of_k(count: RunTally, k: int, *, bad: bool) -> float | None:
    """Estimate without bias the chance that k samples of a case are all bad, or all good, over cases."""
    groups = count.cases or (count,)
    if any(group.trials < k for group in groups):
        return None
    return fmean(comb(g.failures if bad else g.trials - g.failures, k) / comb(g.trials, k) for g in groups)
