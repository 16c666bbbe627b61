"""How a run's conversations go from turn to turn. These field names are keys of `--json`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import scipy

from evalkit.records import FlawKind, Result
from evalkit.stats.difference import holm
from evalkit.stats.trials import RATES, Outcome, Trials, by_rate

VOICE_FLAWS = {FlawKind.OTHER_VOICE, FlawKind.VOICE_CHANGE}


@dataclass(frozen=True)
class Count:
    failures: int
    trials: int


@dataclass(frozen=True)
class TurnCounts:
    """The replies that have one place in their conversations."""

    turn: int
    faults: Mapping[str, Count]
    """A count for each key of `FAULTS`, over the trials that could be checked for it."""
    errors: int
    median_first_audio_s: float | None


@dataclass(frozen=True)
class Trend:
    """Whether a kind of fault comes late or early in conversations, by a sign test.

    The turns of one conversation are not independent, so each conversation has one vote.
    """

    late: int
    """Conversations whose faults lie after their middle, on average."""
    early: int
    p_value: float
    """Two-sided, and corrected for testing each kind of fault."""


@dataclass(frozen=True)
class ByTurn:
    turns: tuple[TurnCounts, ...]
    trends: Mapping[str, Trend]
    """Only for the faults that could be checked in two turns of some conversation."""


def has_other_voice(result: Result) -> bool | None:
    """Tell whether a reply is, or turns into, another voice. None if it was not compared with any voice."""
    if any(flaw.kind in VOICE_FLAWS for flaw in result.judgement.flaws):
        return True
    return None if FlawKind.OTHER_VOICE in result.judgement.unchecked else False


FAULTS: dict[str, Outcome] = {
    **{rate: by_rate(rate) for rate in RATES},
    "thinker_faults": lambda result: bool(result.judgement.thinker_fault),
    "other_voice": has_other_voice,
}


def by_turn(trials: Trials) -> ByTurn | None:
    """Count the faults at each turn, and test each kind for a trend. None for a run without conversations."""
    numbers = sorted({turn for result in (*trials.results, *trials.errors) if (turn := result.sample.turn)})
    if not numbers:
        return None
    conversations: dict[tuple[str | None, int], list[Result]] = defaultdict(list)
    for result in trials.results:
        if result.sample.turn:
            conversations[result.sample.conversation, result.sample.repeat].append(result)
    votes = {
        name: found for name, failed in FAULTS.items() if (found := _votes(conversations.values(), failed))
    }
    counts = {name: (sum(v > 0 for v in found), sum(v < 0 for v in found)) for name, found in votes.items()}
    p_values = holm([_sign_test(late, early) for late, early in counts.values()])
    trends = {name: Trend(*counts[name], p_value) for name, p_value in zip(counts, p_values, strict=True)}
    return ByTurn(tuple(_turn_counts(number, trials) for number in numbers), trends)


def _turn_counts(number: int, trials: Trials) -> TurnCounts:
    results = [result for result in trials.results if result.sample.turn == number]
    faults = {}
    for name, failed in FAULTS.items():
        outcomes = [outcome for outcome in map(failed, results) if outcome is not None]
        faults[name] = Count(sum(outcomes), len(outcomes))
    waits = [wait for result in results if (wait := result.sample.first_audio_s) is not None]
    errors = sum(result.sample.turn == number for result in trials.errors)
    return TurnCounts(number, faults, errors, round(median(waits), 4) if waits else None)


def _votes(conversations: Iterable[Sequence[Result]], failed: Outcome) -> list[int]:
    """Score each conversation that has two checked turns. A score is positive if the faults come late."""
    votes = []
    for results in conversations:
        outcomes = [outcome for outcome in map(failed, sorted(results, key=_turn)) if outcome is not None]
        if len(outcomes) > 1:
            votes.append(sum(2 * place - (len(outcomes) - 1) for place, bad in enumerate(outcomes) if bad))
    return votes


def _turn(result: Result) -> int:
    return result.sample.turn or 0


def _sign_test(late: int, early: int) -> float:
    return min(2 * float(scipy.special.bdtr(min(late, early), late + early, 0.5)), 1.0)
