"""The gate behind `--max-wrong`, `--max-garbled` and `--max-flawed`: an observed rate against a limit."""

from dataclasses import dataclass

from evalkit.records import Rate
from evalkit.stats.gates.completeness import Completeness
from evalkit.stats.rates import require_probability
from evalkit.stats.trials import Trials, by_gate, tally
from evalkit.wording import some_of


@dataclass(frozen=True)
class LimitCheck:
    on: Rate
    limit: float
    passed: bool
    reasons: tuple[str, ...]
    """Why it did not pass."""
    decided: bool = True
    """False when the run is too incomplete to pass, and the samples that it lacks could have saved it."""


def check_limit(trials: Trials, on: Rate, limit: float, completeness: Completeness) -> LimitCheck:
    """Pass when the run is complete, its rate is at most `limit`, and no case is dead or shows no rate."""
    require_probability(f"The limit on the {on} rate", limit)
    count = tally(trials, by_gate(on))
    if not completeness.complete:
        at_best = count.trials + completeness.errors + completeness.missing
        if count.failures and count.failures / at_best > limit:
            certain = f"{count.failures}/{at_best} is over the limit even if every lost sample was good"
            return LimitCheck(on, limit, False, (certain,))
        return LimitCheck(on, limit, False, completeness.reasons, decided=False)
    reasons = []
    if count.rate is not None and count.rate > limit:
        reasons.append(f"{count.failures}/{count.trials} is over the limit")
    if dead := [case.case for case in count.cases if case.dead]:
        reasons.append(f"every trial failed in {some_of(dead)}")
    if trials.identical_cases:
        reasons.append(same_clips(trials))
    return LimitCheck(on, limit, not reasons, tuple(reasons))


def same_clips(trials: Trials) -> str:
    return f"the clips are all the same in {some_of(trials.identical_cases)}"
