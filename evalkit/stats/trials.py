"""Select the samples that count as trials, and compute a rate for each case and for the run."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import get_args

from evalkit.records import FlawKind, Rate, Result, Verdict, VerdictRate
from evalkit.stats.rates import Estimate, clustered, wilson

RATES: tuple[Rate, ...] = get_args(Rate)
DEAD_MIN_TRIALS = 5
"""A case is dead if it fails all its trials and has this many. Fewer can all fail by chance."""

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


class TrialSelection:
    """Sets errors aside, and keeps the first of samples that share their case, seed and audio.

    A sample without a case repeats no prompt, and one without audio has nothing to compare: both count.
    So does every broken clip, since a talker that fails by going silent gives the same bytes each time.
    Results are added one at a time, so a plan that looks after each wave reads none of them twice.
    """

    def __init__(self) -> None:
        self.kept: list[Result] = []
        self.errors: list[Result] = []
        self.duplicates = 0
        self._seeds: dict[str, dict[str, dict[int | None, int]]] = defaultdict(dict)
        """How many samples have each case, audio and seed."""

    def add(self, result: Result) -> bool:
        """Add the next result, and tell whether it is a trial."""
        sample, verdict = result.sample, result.judgement.verdict
        if verdict is Verdict.ERROR:
            self.errors.append(result)
            return False
        if sample.case is not None and sample.audio_sha256 is not None and verdict is not Verdict.BROKEN:
            seeds = self._seeds[sample.case].setdefault(sample.audio_sha256, {})
            seeds[sample.seed] = seeds.get(sample.seed, 0) + 1
            if seeds[sample.seed] > 1:
                self.duplicates += 1
                return False
        self.kept.append(result)
        return True

    def trials(self) -> Trials:
        clips = {case: list(by_audio.values()) for case, by_audio in self._seeds.items()}
        return Trials(
            results=tuple(self.kept),
            errors=tuple(self.errors),
            duplicates=self.duplicates,
            shared_audio=sum(len(seeds) - 1 for of_case in clips.values() for seeds in of_case),
            identical_cases=tuple(
                case for case, of_case in clips.items() if len(of_case) == 1 and sum(of_case[0].values()) > 1
            ),
        )


def select_trials(results: Iterable[Result]) -> Trials:
    """Return the results that count as trials, by the rules of `TrialSelection`."""
    selection = TrialSelection()
    for result in results:
        selection.add(result)
    return selection.trials()


def by_verdict(rate: VerdictRate) -> Outcome:
    """Return a function that tells whether a trial's verdict counts as a failure under `rate`."""
    failing = {verdict for verdict in Verdict if verdict.counts_as(rate)}
    return lambda result: result.judgement.verdict in failing


def by_rate(rate: Rate) -> Outcome:
    """Return a function that tells whether a trial fails under `rate`, which may also be `flawed`."""
    return is_flawed if rate == "flawed" else by_verdict(rate)


def is_flawed(result: Result) -> bool | None:
    """Return whether a clip has a flaw, or None if no check could run except the one for stalls."""
    if result.judgement.flaws:
        return True
    return False if set(FlawKind) - {FlawKind.STALL, *result.judgement.unchecked} else None


def why_unproven(result: Result, on: Rate) -> str | None:
    """Say why a judged sample counts as neither a pass nor a failure in a gate on this rate, if so."""
    judgement = result.judgement
    if on != "flawed" or judgement.flaws:
        return None
    if judgement.lacking or is_flawed(result) is not None:
        return judgement.lacking
    if judgement.verdict is Verdict.BROKEN:
        return "it has no speech to check"
    return judgement.unchecked[FlawKind.PAUSE]


def by_gate(on: Rate) -> Outcome:
    """Return the function of `by_rate`, but leave out clips that missed a check that they needed."""
    failed = by_rate(on)
    return lambda result: None if why_unproven(result, on) else failed(result)


def tally(trials: Trials, failed: Outcome) -> RunTally:
    """Count failures for each case and for the run. A cluster is a conversation, a case, or else a sample."""
    outcomes: dict[str | None, list[bool]] = defaultdict(list)
    for result in trials.results:
        if (outcome := failed(result)) is not None:
            outcomes[result.sample.case].append(outcome)
    identical_cases = set(trials.identical_cases)
    cases = tuple(
        _case_tally(case, of_case, identical=case in identical_cases)
        for case, of_case in outcomes.items()
        if case is not None
    )
    conversation_of = {result.sample.case: result.sample.conversation for result in trials.results}
    clusters: dict[str, list[bool]] = defaultdict(list)
    for case in cases:
        clusters[conversation_of[case.case] or case.case] += outcomes[case.case]
    counts = [(sum(bad), len(bad)) for bad in clusters.values()] + [(int(bad), 1) for bad in outcomes[None]]
    if not counts:
        return RunTally(0, 0, None, None, None, None, ())
    pooled = clustered(counts)
    identical = sum(case.identical for case in cases)
    low, high = (None, None) if identical == len(cases) + len(outcomes[None]) else (pooled.low, pooled.high)
    these_cases = None if identical else wilson(pooled.failures, pooled.trials)
    return RunTally(pooled.failures, pooled.trials, pooled.rate, low, high, these_cases, cases)


def worst_first(count: Tally) -> tuple[float, int]:
    """Give the key that sorts the highest rate first, and among equal rates the one with most trials."""
    return -(count.rate or 0), -count.trials


def _case_tally(case: str, outcomes: list[bool], *, identical: bool) -> CaseTally:
    count = wilson(sum(outcomes), len(outcomes))
    low, high = (None, None) if identical else (count.low, count.high)
    dead = all(outcomes) and len(outcomes) >= DEAD_MIN_TRIALS
    return CaseTally(count.failures, count.trials, count.rate, low, high, case, dead, identical)
