"""From a run's samples to trials, and from trials to a rate for each case and for the run."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import get_args

from evalkit.records import FlawKind, Rate, Result, Verdict, VerdictRate
from evalkit.stats.rates import Estimate, clustered, wilson

RATES: tuple[Rate, ...] = get_args(Rate)
DEAD_MIN_TRIALS = 5
"""Fewer failures in a row are too likely by chance: at a rate of 0.2, one case in 125 fails three times."""

Outcome = Callable[[Result], bool | None]
"""Whether a trial failed. None leaves it out, as when a listener abstains."""


@dataclass(frozen=True)
class Trials:
    """The samples that count toward a rate, and what was set aside."""

    results: tuple[Result, ...]
    errors: tuple[Result, ...]
    duplicates: int
    """Samples left out because an earlier one has the same case, seed and audio."""
    shared_audio: int
    """Trials whose audio an earlier trial of the same case gave with another seed. They all count."""
    identical_cases: tuple[str, ...]
    """Cases with two or more clips, all the same: the seed does nothing, so they show no rate."""


@dataclass(frozen=True)
class Tally:
    """A count, with its rate and 95% interval where it has them."""

    failures: int
    trials: int
    rate: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class CaseTally(Tally):
    case: str
    dead: bool
    identical: bool


@dataclass(frozen=True)
class RunTally(Tally):
    """A pooled count. `low` and `high` treat cases as clusters."""

    these_cases: Estimate | None
    """The plain interval, for more samples of these very prompts. None if any case's clips are identical."""
    cases: tuple[CaseTally, ...]


def select_trials(results: Iterable[Result]) -> Trials:
    """Set errors aside, and keep the first of samples that share their case, seed and audio.

    A sample without a case repeats no prompt, and one without audio has nothing to compare: both count.
    So does every broken clip, since a talker that fails by going silent gives the same bytes each time.
    """
    kept, errors = [], []
    seeds: dict[str, dict[str, list[int | None]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        sample = result.sample
        if result.judgement.verdict is Verdict.ERROR:
            errors.append(result)
        elif sample.case is None or sample.audio_sha256 is None or result.judgement.verdict is Verdict.BROKEN:
            kept.append(result)
        else:
            earlier = seeds[sample.case][sample.audio_sha256]
            if sample.seed not in earlier:
                kept.append(result)
            earlier.append(sample.seed)
    clips = [used for by_audio in seeds.values() for used in by_audio.values()]
    return Trials(
        results=tuple(kept),
        errors=tuple(errors),
        duplicates=sum(len(used) - len(set(used)) for used in clips),
        shared_audio=sum(len(set(used)) - 1 for used in clips),
        identical_cases=tuple(
            case for case, by_audio in seeds.items() if len(by_audio) == 1 and len(*by_audio.values()) > 1
        ),
    )


def by_verdict(rate: VerdictRate) -> Outcome:
    """The panel's outcome under `rate`."""
    failing = {verdict for verdict in Verdict if verdict.counts_as(rate)}
    return lambda result: result.judgement.verdict in failing


def by_rate(rate: Rate) -> Outcome:
    """The outcome under any of the three rates."""
    return is_flawed if rate == "flawed" else by_verdict(rate)


def is_flawed(result: Result) -> bool | None:
    """None for a clip whose sound could not be checked for any flaw. To arrive on time is not enough."""
    if result.judgement.flaws:
        return True
    return False if set(FlawKind) - {FlawKind.STALL, *result.judgement.unchecked} else None


def why_unproven(result: Result, on: Rate) -> str | None:
    """Why a sample that is no error still shows a gate on this rate neither a pass nor a failure."""
    judgement = result.judgement
    if on != "flawed" or judgement.flaws:
        return None
    if judgement.lacking or is_flawed(result) is not None:
        return judgement.lacking
    return (
        "it has no speech to check"
        if judgement.verdict is Verdict.BROKEN
        else judgement.unchecked[FlawKind.PAUSE]
    )


def by_gate(on: Rate) -> Outcome:
    """As `by_rate`, without the clips that lack a check that they should have had."""
    failed = by_rate(on)
    return lambda result: None if why_unproven(result, on) else failed(result)


def tally(trials: Trials, failed: Outcome) -> RunTally:
    """Count failures for each case and for the run. Each sample without a case is a cluster of its own."""
    outcomes: dict[str | None, list[bool]] = defaultdict(list)
    for result in trials.results:
        if (outcome := failed(result)) is not None:
            outcomes[result.sample.case].append(outcome)
    all_the_same = set(trials.identical_cases)
    cases = tuple(
        _case_tally(case, found, identical=case in all_the_same)
        for case, found in outcomes.items()
        if case is not None
    )
    counts = [(case.failures, case.trials) for case in cases] + [(int(o), 1) for o in outcomes[None]]
    if not counts:
        return RunTally(0, 0, None, None, None, None, ())
    pooled = clustered(counts)
    identical = sum(case.identical for case in cases)
    low, high = (None, None) if identical == len(counts) else (pooled.low, pooled.high)
    plain = None if identical else wilson(pooled.failures, pooled.trials)
    return RunTally(pooled.failures, pooled.trials, pooled.rate, low, high, plain, cases)


def _case_tally(case: str, outcomes: list[bool], *, identical: bool) -> CaseTally:
    found = wilson(sum(outcomes), len(outcomes))
    low, high = (None, None) if identical else (found.low, found.high)
    dead = all(outcomes) and len(outcomes) >= DEAD_MIN_TRIALS
    return CaseTally(found.failures, found.trials, found.rate, low, high, case, dead, identical)
