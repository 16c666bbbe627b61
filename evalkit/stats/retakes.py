"""Group a run's samples into takes, and count what retakes mended."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from evalkit.links import FOR_LINKS
from evalkit.records import Result, Verdict

Take = Sequence[Result]
"""One sample, or the turns of a conversation as they were asked together."""
Takes = Mapping[str, Sequence[Take]]
"""The takes of each case or conversation, in the order of their numbers."""
BEST_FIRST = tuple(reversed(Verdict))


@dataclass(frozen=True)
class RetakeRound:
    """One attempt at the cases that had not passed yet. These field names are keys of `--json`."""

    attempt: int
    """1 for the first takes, however many repeats there are, and 2 for the first retakes."""
    takes: int
    """Errors are left out."""
    passed: int
    rate: float | None
    predicted_rate: float
    """What independent retries predict: the pass rate of the first takes."""
    cases_passed: int
    """The cases that have a good take after this attempt."""
    predicted_cases_passed: float


@dataclass(frozen=True)
class Retakes:
    """What retakes did for a run. A conversation counts as one case."""

    cases: int
    """The cases that have a first take which is no error."""
    mended: tuple[str, ...]
    never_passed: tuple[str, ...]
    """The cases that failed in their first takes and in every retake."""
    not_retaken: tuple[str, ...]
    """The cases that failed, and have no retake that this judge could judge."""
    by_attempt: tuple[RetakeRound, ...]
    failed_ids: Mapping[str, tuple[str, ...]] = field(metadata=FOR_LINKS, repr=False)
    """The samples in the first takes of each case that failed, without the takes that are errors."""
    passed_ids: tuple[str, ...] = field(metadata=FOR_LINKS, repr=False)
    """The samples in the first takes that passed."""


def group_takes(results: Iterable[Result]) -> dict[str, list[Take]]:
    """Group results by conversation or case, and then by repeat. An imported clip stands alone."""
    groups: dict[str, dict[int | str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in sorted(results, key=lambda one: (one.sample.repeat, one.sample.order)):
        sample = result.sample
        take = sample.repeat if sample.conversation else sample.id
        groups[sample.conversation or sample.case or sample.id][take].append(result)
    return {name: list(takes.values()) for name, takes in groups.items()}


def passes(take: Take) -> bool:
    """Tell whether every turn is correct, and says the text that its case expects."""
    return all(one.judgement.verdict is Verdict.CORRECT and not one.judgement.thinker_fault for one in take)


def is_error(take: Take) -> bool:
    return any(one.judgement.verdict is Verdict.ERROR for one in take)


def has_failed(takes: Sequence[Take]) -> bool:
    """Tell whether no take passes. Errors alone are no failure, since they show nothing of the speech."""
    return not any(map(passes, takes)) and not all(map(is_error, takes))


def best_take(takes: Iterable[Take]) -> Take:
    """Prefer a pass, then audio, the expected text, the better verdict, fewer flaws and a lower risk."""

    def badness(take: Take) -> tuple[float, ...]:
        judgements = [one.judgement for one in take]
        return (
            not passes(take),
            sum(one.sample.audio is None for one in take),
            max(one.verdict in (Verdict.ERROR, Verdict.BROKEN) for one in judgements),
            sum(bool(one.thinker_fault) for one in judgements),
            max(BEST_FIRST.index(one.verdict) for one in judgements),
            sum(len(one.flaws) for one in judgements),
            max(one.p_garbled or 0 for one in judgements),
        )

    return min(takes, key=badness)


def count_retakes(first: Takes, again: Takes) -> Retakes | None:
    """Follow the failed cases through their retakes, each up to its first pass. None if there is no take."""
    judged = [[take for take in takes if not is_error(take)] for takes in first.values()]
    tries = [len(takes) for takes in judged if takes]
    if not tries:
        return None
    good = sum(passes(take) for takes in judged for take in takes)
    chance = good / sum(tries)
    failed = waiting = [name for name, takes in first.items() if has_failed(takes)]

    def round_of(retakes: int, takes: int, passed: int, still_failing: int) -> RetakeRound:
        predicted = sum(1 - (1 - chance) ** (count + retakes) for count in tries)
        rate = passed / takes if takes else None
        return RetakeRound(retakes + 1, takes, passed, rate, chance, len(tries) - still_failing, predicted)

    rounds, retaken = [round_of(0, sum(tries), good, len(failed))], set[str]()
    while due := [name for name in waiting if len(again.get(name, ())) >= len(rounds)]:
        asked = {name: take for name in due if not is_error(take := again[name][len(rounds) - 1])}
        retaken.update(asked)
        waiting = [name for name in waiting if not (name in asked and passes(asked[name]))]
        rounds.append(round_of(len(rounds), len(asked), sum(map(passes, asked.values())), len(waiting)))
    unmended = set(waiting)
    return Retakes(
        cases=len(tries),
        mended=tuple(name for name in failed if name not in unmended),
        never_passed=tuple(name for name in waiting if name in retaken),
        not_retaken=tuple(name for name in waiting if name not in retaken),
        by_attempt=tuple(rounds),
        failed_ids={name: _ids(take for take in first[name] if not is_error(take)) for name in failed},
        passed_ids=_ids(take for takes in judged for take in takes if passes(take)),
    )


def _ids(takes: Iterable[Take]) -> tuple[str, ...]:
    return tuple(one.sample.id for take in takes for one in take)
