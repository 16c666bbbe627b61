"""The gate behind `--max-wrong` and `--max-garbled`: an observed rate against a limit."""

from dataclasses import dataclass

from evalkit.records import Rate
from evalkit.stats.rates import require_probability
from evalkit.stats.trials import Trials, by_verdict, tally
from evalkit.wording import some_of


@dataclass(frozen=True)
class LimitCheck:
    on: Rate
    limit: float
    passed: bool
    reasons: tuple[str, ...]
    """Why it did not pass."""


def check_limit(trials: Trials, on: Rate, limit: float) -> LimitCheck:
    """Pass when the observed rate is at most `limit`, no case is dead, and the run can show a rate."""
    require_probability(f"The limit on the {on} rate", limit)
    count = tally(trials, by_verdict(on))
    reasons = []
    if count.rate is not None and count.rate > limit:
        reasons.append(f"{count.failures}/{count.trials} is over the limit")
    if dead := [case.case for case in count.cases if case.dead]:
        reasons.append(f"every trial failed in {some_of(dead)}")
    reasons += obstacles(trials)
    return LimitCheck(on, limit, not reasons, tuple(reasons))


def obstacles(trials: Trials) -> list[str]:
    """Why these trials can pass no gate, whatever their verdicts."""
    heard, errors = len(trials.results) + trials.duplicates, len(trials.errors)
    reasons = []
    if not heard:
        reasons.append("there is nothing to count")
    elif errors > heard:
        reasons.append(f"most samples are errors ({errors} of {errors + heard})")
    if trials.identical_cases:
        reasons.append(f"the clips are all the same in {some_of(trials.identical_cases)}")
    return reasons
